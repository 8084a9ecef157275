//! The error that serde sees, which keeps serde's traits off the public one.

use std::fmt;

use crate::Error;
use crate::runtime::Fault;

/// How much of each end of a long message is kept.
const KEPT_BYTES: usize = 300;

pub(super) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(error)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        Error::from(fault).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Failure {}

impl serde::ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        let mut message = message.to_string();
        // Serde quotes a wrong string whole, and then says what it expected.
        if message.len() > 3 * KEPT_BYTES {
            let end = message.ceil_char_boundary(message.len() - KEPT_BYTES);
            let start = &message[..message.floor_char_boundary(KEPT_BYTES)];
            message = format!("{start}...{}", &message[end..]);
        }
        Error::runtime(message).into()
    }
}

impl serde::de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Failure {
        serde::ser::Error::custom(message)
    }
}
