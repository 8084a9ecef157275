//! What came of a request.

use cheney_vm::{Diagnostic, Error, ErrorKind, Location, Result};
use serde::Serialize;

use crate::editing::Completion;

// The `vm` command's exit statuses.
const USAGE: i32 = 2;
const BAD_PROGRAM: i32 = 65;
const RUNTIME_ERROR: i32 = 70;

#[derive(Default, Serialize)]
pub struct Reply {
    status: i32,
    problems: Vec<Problem>,
    /// The bytecode as text, the trace's page, or the formatted source.
    document: Option<String>,
    completions: Vec<Completion>,
}

/// A compile error, or the error that ended a run.
#[derive(Serialize)]
struct Problem {
    message: String,
    hint: Option<String>,
    /// The message with its trace, laid out as in `--error-format short`.
    report: String,
    /// The wording that that format has for the message of a runtime error.
    book_message: Option<String>,
    place: Option<Place>,
}

/// Columns and lengths count code points.
#[derive(Serialize)]
struct Place {
    line: u32,
    column: u32,
    length: u32,
}

impl Reply {
    pub fn new(outcome: Result<()>, document: Option<String>) -> Reply {
        let Err(error) = outcome else { return Reply { document, ..Reply::default() } };
        let (status, problems) = match error.kind() {
            ErrorKind::Exit(status) => (status, vec![]),
            ErrorKind::Compile => {
                (BAD_PROGRAM, error.diagnostics().iter().map(Problem::compiling).collect())
            }
            _ => (RUNTIME_ERROR, vec![Problem::running(&error)]),
        };
        Reply { status, problems, document, ..Reply::default() }
    }

    pub fn offering(completions: Vec<Completion>) -> Reply {
        Reply { completions, ..Reply::default() }
    }

    pub fn wrong_usage(error: &serde_json::Error) -> Reply {
        let message = format!("Bad request: {error}.");
        let problem = Problem {
            report: message.clone(),
            message,
            hint: None,
            book_message: None,
            place: None,
        };
        Reply { status: USAGE, problems: vec![problem], ..Reply::default() }
    }
}

impl Problem {
    fn compiling(diagnostic: &Diagnostic) -> Problem {
        Problem {
            message: diagnostic.message().into(),
            hint: diagnostic.hint().map(Into::into),
            report: diagnostic.to_string(),
            book_message: None,
            place: Some(Place::new(&diagnostic.location(), diagnostic.length())),
        }
    }

    fn running(error: &Error) -> Problem {
        Problem {
            message: error.message().into(),
            hint: error.hint().map(Into::into),
            report: match error.trace().frames() {
                [] => error.message().into(),
                _ => format!("{}\n{}", error.message(), error.trace()),
            },
            book_message: Some(error.book_message().into()),
            place: error.location().map(|location| Place::new(&location, 0)),
        }
    }
}

impl Place {
    fn new(location: &Location, length: u32) -> Place {
        Place { line: location.line(), column: location.column(), length }
    }
}
