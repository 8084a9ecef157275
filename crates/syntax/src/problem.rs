//! An error or a warning about a place in the text.

use std::borrow::Cow;
use std::ops::Range;

use cheney_bytecode::Position;

use crate::limits::MAX_SOURCE_BYTES;

/// How the short form of a message names its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// `Error:`
    Text,
    /// `Error at 'x':`
    Token,
    /// `Error at end:`
    End,
}

/// An error or a warning, before it is tied to its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// How to name its place.
    pub subject: Subject,
    /// Where it starts.
    pub position: Position,
    /// The text that it is about.
    pub bytes: Range<usize>,
    /// What is wrong.
    pub message: Cow<'static, str>,
    /// Advice on what was probably meant.
    pub hint: Option<Cow<'static, str>>,
    /// The input only ended early, so more input might mend it.
    pub incomplete: bool,
    /// The code compiles all the same.
    pub is_warning: bool,
}

impl Problem {
    /// The error for a file of more than [`MAX_SOURCE_BYTES`].
    pub fn too_large() -> Self {
        let limit = MAX_SOURCE_BYTES >> 20;
        let message = format!("Source file is too large: the limit is {limit} MiB.");
        Self::in_text(Position { line: 1, column: 1 }, 0..0, message)
    }

    /// An error about some text, which need not be a token.
    pub fn in_text(
        position: Position,
        bytes: Range<usize>,
        message: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            subject: Subject::Text,
            position,
            bytes,
            message: message.into(),
            hint: None,
            incomplete: false,
            is_warning: false,
        }
    }
}
