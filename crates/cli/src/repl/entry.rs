//! Gathering lines until they make something that can run.

use cheney_vm::{Error, ModuleLoader, Program};

use super::outline::Outline;
use crate::snippet::{self, is_incomplete};

/// An entry up to this many bytes is compiled after every line.
const SHORT: usize = 4096;

/// The lines typed since the last entry ran.
#[derive(Default)]
pub struct Entry {
    text: String,
    outline: Outline,
    /// The length of the text when it was last compiled.
    compiled_length: usize,
}

impl Entry {
    /// Whether no line has been added.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The lines so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Adds a line. Returns the program or its errors, or `None` if more lines are needed.
    pub fn add(
        &mut self,
        line: &str,
        loader: &mut dyn ModuleLoader,
    ) -> Option<Result<Program, Error>> {
        if !self.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(line);
        let may_end = self.outline.may_end_with(line);

        // Compiling a long entry after every line would take quadratic time. So it is compiled only
        // when the line may end it, or when it has doubled in length.
        let length = self.text.len();
        if length > SHORT && !may_end && length < 2 * self.compiled_length {
            return None;
        }
        self.compiled_length = length;
        Some(self.compile(loader)).filter(|compiled| !compiled.as_ref().is_err_and(is_incomplete))
    }

    /// Compiles the lines so far.
    pub fn compile(&self, loader: &mut dyn ModuleLoader) -> Result<Program, Error> {
        snippet::compile(super::NAME, &self.text, loader)
    }
}
