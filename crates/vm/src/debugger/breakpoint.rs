//! Breakpoints, as a host describes them.

use std::fmt;

/// Identifies a breakpoint within its [`Control`](super::Control). Numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BreakpointId(pub u32);

/// A place at which to stop, and when.
#[derive(Clone, Debug)]
#[must_use]
pub struct Breakpoint {
    pub(crate) target: Target,
    pub(super) condition: Option<String>,
    pub(super) ignored_hits: u64,
    pub(super) message: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Target {
    Line { file: String, line: u32, column: Option<u32> },
    Function(String),
}

impl Breakpoint {
    fn new(target: Target) -> Breakpoint {
        Breakpoint { target, condition: None, ignored_hits: 0, message: None }
    }

    /// Stops whenever control comes to a line, which counts from 1. If no statement starts there, it
    /// is the next line on which one does. `file` is the name that the file was compiled under.
    pub fn line(file: impl Into<String>, line: u32) -> Breakpoint {
        Breakpoint::new(Target::Line { file: file.into(), line, column: None })
    }

    /// Like [`Breakpoint::line`], for the one statement at a column, in code points from 1.
    pub fn statement(file: impl Into<String>, line: u32, column: u32) -> Breakpoint {
        Breakpoint::new(Target::Line { file: file.into(), line, column: Some(column) })
    }

    /// Stops at the start of each function or method with this name, which may be `Class.method`.
    pub fn function(name: impl Into<String>) -> Breakpoint {
        Breakpoint::new(Target::Function(name.into()))
    }

    /// Stops only if `condition`, an expression that is evaluated in the frame, is truthy.
    pub fn when(self, condition: impl Into<String>) -> Breakpoint {
        Breakpoint { condition: Some(condition.into()), ..self }
    }

    /// Passes over the first `count` hits. Only those at which the condition holds are counted.
    pub fn ignoring(self, count: u64) -> Breakpoint {
        Breakpoint { ignored_hits: count, ..self }
    }

    /// Logs `message` instead of stopping. Each `{expression}` in it is replaced by its value.
    pub fn logging(self, message: impl Into<String>) -> Breakpoint {
        Breakpoint { message: Some(message.into()), ..self }
    }
}

/// Such as `main.lox:12 if total > 9`.
impl fmt::Display for Breakpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Line { file, line, column: None } => write!(formatter, "{file}:{line}")?,
            Target::Line { file, line, column: Some(column) } => {
                write!(formatter, "{file}:{line}:{column}")?;
            }
            Target::Function(name) => formatter.write_str(name)?,
        }
        if self.ignored_hits > 0 {
            write!(formatter, " after {}", self.ignored_hits)?;
        }
        if let Some(condition) = &self.condition {
            write!(formatter, " if {condition}")?;
        }
        self.message.iter().try_for_each(|message| write!(formatter, " logging {message}"))
    }
}
