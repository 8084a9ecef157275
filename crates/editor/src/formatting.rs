//! Formats a file, as one edit.

use crate::document::{Position, Span};
use crate::workspace::{Refusal, Workspace};

/// Text to put in the place of some other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What to replace. It is made of whole lines.
    pub span: Span,
    /// What to write there, with the file's own line endings.
    pub text: String,
}

impl Workspace {
    /// The edit that makes a file what `vm fmt` would, if it isn't already. It leaves out the lines
    /// at each end that stay the same, so that the editor's marks in them stay too.
    pub fn format(&mut self, name: &str) -> Result<Option<Edit>, Refusal> {
        let document = self.document(name)?;
        let formatted =
            cheney_format::format(&document.original).map_err(|it| Refusal(it.to_string()))?;
        if formatted == document.original {
            return Ok(None);
        }
        let old: Vec<_> = document.original.split_inclusive('\n').collect();
        let new: Vec<_> = formatted.split_inclusive('\n').collect();
        let is_same = |(old, new): &(&&str, &&str)| old == new && old.ends_with('\n');
        let head = old.iter().zip(&new).take_while(is_same).count();
        let tail =
            old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
        let line_start = |line: usize| Position { line: line as u32, column: 0 };
        let end = match tail {
            0 => document.position(document.text().len()),
            _ => line_start(old.len() - tail),
        };
        Ok(Some(Edit {
            span: Span { start: line_start(head), end },
            text: new[head..new.len() - tail].concat(),
        }))
    }
}
