//! The errors of files, streams and malformed text, which scripts tell apart by their class.

use std::io::{self, ErrorKind};

use super::table::builtins;
use crate::runtime::{ErrorClass, Fault};

builtins! {
    pub(super) static GLOBALS {
        /// Gives an Error of a file or a stream, whose field kind names the cause.
        IoError(message) -> Instance, Pure = Prelude;
        /// Gives an Error for text that is not the JSON, time or pattern that it should be.
        ParseError(message) -> Instance, Pure = Prelude;
    }
}

/// The `kind` of an `IoError` for bytes that are not text in the expected encoding.
pub(super) const ENCODING: &str = "encoding";

/// The `kind` of an `IoError` for what the system or the host's grants forbid.
pub(super) const DENIED: &str = "denied";

impl Fault {
    /// Makes this an `IoError` of a kind.
    pub(super) fn of_kind(mut self, kind: &'static str) -> Fault {
        self.class = ErrorClass::Io { kind };
        self
    }

    /// An `IoError` that says what was being attempted, as in "Can't read 'a'", and why it failed.
    #[cold]
    pub(super) fn io(attempt: &str, error: &io::Error) -> Fault {
        Fault::runtime(format!("{attempt}: {error}.")).of_kind(kind_of(error))
    }

    /// A `ParseError`.
    #[cold]
    pub(super) fn parse(message: String) -> Fault {
        let mut fault = Fault::runtime(message);
        fault.class = ErrorClass::Parse;
        fault
    }
}

fn kind_of(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::NotFound => "notFound",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => DENIED,
        ErrorKind::AlreadyExists => "exists",
        ErrorKind::IsADirectory => "isFolder",
        ErrorKind::NotADirectory => "notFolder",
        ErrorKind::DirectoryNotEmpty => "notEmpty",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => "full",
        ErrorKind::InvalidFilename => "badPath",
        ErrorKind::InvalidData => ENCODING,
        _ => "other",
    }
}
