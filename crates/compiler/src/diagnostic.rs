//! Compile errors, and warnings.

use std::fmt;
use std::sync::Arc;

use cheney_bytecode::Position;
use cheney_syntax::{Problem, Subject};

/// A compile error.
///
/// It displays in the short form of *Crafting Interpreters*, such as
/// `[line 3] Error at ';': Expect expression.` The accessors give what a richer form needs.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostic {
    file: Arc<str>,
    source: Option<Arc<str>>,
    problem: Problem,
}

impl Diagnostic {
    /// For the checker, whose warnings are shown as errors are.
    #[doc(hidden)]
    pub fn new(file: Arc<str>, source: Option<Arc<str>>, problem: Problem) -> Self {
        Self { file, source, problem }
    }

    /// An error about a file as a whole.
    pub(crate) fn in_file(file: Arc<str>, message: String) -> Self {
        let start = Position { line: 1, column: 1 };
        Self::new(file, None, Problem::in_text(start, 0..0, message))
    }

    /// Replaces the message and drops the hint, keeping the position.
    pub(crate) fn reword(&mut self, message: String) {
        let problem = Problem::in_text(self.position(), self.problem.bytes.clone(), message);
        self.problem = Problem { is_warning: self.problem.is_warning, ..problem };
    }

    /// The name of the file that holds the error.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The file's text, unless the error is about the file as a whole.
    ///
    /// For a file that can't be decoded, this is the text as far as the error.
    pub fn source_text(&self) -> Option<&Arc<str>> {
        self.source.as_ref()
    }

    /// Where the error starts.
    pub fn position(&self) -> Position {
        self.problem.position
    }

    /// How many code points the error covers. It is 0 at the end of the input.
    pub fn length(&self) -> u32 {
        self.text().chars().count() as u32
    }

    /// What is wrong. Errors that plain Lox has are in the book's words.
    pub fn message(&self) -> &str {
        &self.problem.message
    }

    /// Advice on what was probably meant.
    pub fn hint(&self) -> Option<&str> {
        self.problem.hint.as_deref()
    }

    /// Whether the error is only that the input ended early, so that more input might mend it.
    pub fn is_incomplete(&self) -> bool {
        self.problem.incomplete
    }

    fn text(&self) -> &str {
        let source = self.source.as_deref().unwrap_or_default();
        source.get(self.problem.bytes.clone()).unwrap_or_default()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.problem.is_warning { "Warning" } else { "Error" };
        write!(formatter, "[line {}] {level}", self.position().line)?;
        match self.problem.subject {
            Subject::Text => {}
            Subject::Token => write!(formatter, " at '{}'", self.text())?,
            Subject::End => formatter.write_str(" at end")?,
        }
        write!(formatter, ": {}", self.message())
    }
}

/// Leaves out the source, which may be huge.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Diagnostic")
            .field("file", &self.file)
            .field("position", &self.position())
            .field("message", &self.message())
            .field("hint", &self.hint())
            .finish_non_exhaustive()
    }
}

impl std::error::Error for Diagnostic {}
