//! Why a text was not formatted.

use std::fmt;

use cheney_syntax::{MAX_SOURCE_BYTES, Problem};

/// Why a text was not formatted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It has these syntax errors. Their offsets are into the [normalised](cheney_syntax::normalize) text.
    Syntax(Vec<Problem>),
    /// The result would be too large to compile.
    TooLarge,
    /// The result would not have had the same tokens and comments, which is a bug in the formatter.
    Changed,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(problems) => {
                let lines = problems.iter().map(|problem| {
                    format!("[line {}] Error: {}", problem.position.line, problem.message)
                });
                formatter.write_str(&lines.collect::<Vec<_>>().join("\n"))
            }
            Self::TooLarge => {
                let limit = MAX_SOURCE_BYTES >> 20;
                write!(formatter, "the result would be larger than the limit of {limit} MiB")
            }
            Self::Changed => {
                formatter.write_str("the code would have changed, which is a bug in the formatter")
            }
        }
    }
}

impl std::error::Error for Error {}
