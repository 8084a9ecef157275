//! What the benchmark is doing, on standard error.

use std::io::{self, IsTerminal, Write};

use crate::report;

/// The width of the line on a terminal, which must not wrap if it is to be rewritten.
const WIDTH: usize = 79;
const NAME_WIDTH: usize = 22;

/// On a terminal, one line that each run rewrites. Elsewhere, a line for each stage.
pub struct Progress {
    prefix: String,
    stage: String,
    is_terminal: bool,
}

impl Progress {
    /// Starts to report on the program at `index` among `count`.
    pub fn new(name: &str, index: usize, count: usize) -> Progress {
        let is_terminal = io::stderr().is_terminal();
        let name = report::sanitize(name);
        let skipped = if is_terminal { name.chars().count().saturating_sub(NAME_WIDTH) } else { 0 };
        let name: String = name.chars().skip(skipped).collect();
        let place = if count > 1 { format!("[{}/{count}] ", index + 1) } else { String::new() };
        Progress { prefix: place + &name, stage: String::new(), is_terminal }
    }

    pub fn begin_stage(&mut self, stage: String) {
        self.stage = stage;
        if !self.is_terminal {
            report::to_stderr(&format!("{}: {}", self.prefix, self.stage));
        }
    }

    pub fn begin_run(&self, run: &str) {
        self.rewrite(&format!("{}: {}: {run}", self.prefix, self.stage));
    }

    fn rewrite(&self, line: &str) {
        if self.is_terminal {
            // Progress is not worth stopping for if it can't be shown.
            let _ = io::stderr().write_all(format!("\r{line:WIDTH$.WIDTH$}\r").as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.rewrite("");
    }
}
