//! An error that gathers its path on the way out.

use std::fmt;

use super::MAX_DEPTH;
use crate::Error;
use crate::library::number_text;
use crate::machine::{Fault, Val, View};

/// The most characters of a key that a path shows.
const LONGEST_KEY: usize = 64;

pub(super) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure {
    error: Error,
    path: String,
}

impl Failure {
    /// The depth one level down, if that is allowed.
    pub fn check_depth(depth: usize) -> Result<usize> {
        if depth < MAX_DEPTH {
            return Ok(depth + 1);
        }
        let message = format!("The data contains itself, or nests more than {MAX_DEPTH} deep.");
        Err(Error::runtime(message).into())
    }

    pub fn at_index(self, index: impl fmt::Display) -> Failure {
        Failure { path: format!("[{index}]{}", self.path), ..self }
    }

    pub fn at_field(self, name: &str) -> Failure {
        let name = &name[..name.floor_char_boundary(LONGEST_KEY)];
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || it == '_') {
            return self.at_index(format_args!("{name:?}"));
        }
        Failure { path: format!(".{name}{}", self.path), ..self }
    }

    pub fn at_key(self, key: Val) -> Failure {
        match key.view() {
            View::Text(name) => self.at_field(name.as_str()),
            View::Number(number) => self.at_index(number_text(number)),
            View::Bool(value) => self.at_index(value),
            _ => self.at_index(key.type_name()),
        }
    }

    pub fn into_error(self) -> Error {
        match self.path.trim_start_matches('.') {
            "" => self.error,
            path => self.error.within(format_args!("{path}")),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { error, path: String::new() }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        Error::from(fault).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        Error::runtime(message.to_string()).into()
    }
}

impl serde::de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        serde::ser::Error::custom(message)
    }
}
