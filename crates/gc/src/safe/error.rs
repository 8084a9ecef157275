//! Why a heap refuses a call.

use std::fmt;

use crate::OutOfMemory;

/// A call was refused. No object has changed, and the heap is still sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// There is no room, even after a full collection.
    OutOfMemory(OutOfMemory),
    /// A root was given to a heap that did not make it.
    ForeignRoot,
    /// An object that owns no Rust value was given where a host object is needed.
    NotHost,
    /// An index lies beyond an object's slots.
    NoSuchSlot {
        /// The index.
        index: usize,
        /// How many slots the object has.
        slots: usize,
    },
}

impl From<OutOfMemory> for Error {
    fn from(cause: OutOfMemory) -> Error {
        Error::OutOfMemory(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::OutOfMemory(cause) => write!(formatter, "Out of memory. {cause}"),
            Error::ForeignRoot => formatter.write_str("The root belongs to another heap."),
            Error::NotHost => formatter.write_str("The object owns no host value."),
            Error::NoSuchSlot { index, slots } => {
                write!(formatter, "There is no slot {index} in an object of {slots}.")
            }
        }
    }
}

impl std::error::Error for Error {}
