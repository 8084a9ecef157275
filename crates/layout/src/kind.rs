//! The fixed kinds of object, and their headers.

use crate::object::{Descriptor, Header};

// The two kinds of string come first and bigints next, so that one comparison finds either group.
pub const TEXT: Header = Header::long(Descriptor(0));
pub const PREFIX: Header = Header::short(Descriptor(1), 2);
pub const BIGINT: Header = Header::long(Descriptor(2));
pub const LIST: Header = Header::short(Descriptor(3), 2);
pub const ARRAY: Header = Header::long(Descriptor(4));
pub const MAP: Header = Header::short(Descriptor(5), 5);
pub const TABLE: Header = Header::long(Descriptor(6));
/// Holds a variable that is both captured and assigned. The assembler calls it a cell.
pub const BOX: Header = Header::short(Descriptor(7), 1);
pub const BOUND: Header = Header::short(Descriptor(8), 3);
pub const RANGE: Header = Header::short(Descriptor(9), 4);
pub const FIBER: Header = Header::short(Descriptor(10), 5);
pub const TASK: Header = Header::short(Descriptor(11), 5);
pub const FRAMES: Header = Header::long(Descriptor(12));
pub const WEAK: Header = Header::long(Descriptor(13));
/// A thrown value and its origin, while a `finally` block runs.
pub const PENDING: Header = Header::short(Descriptor(14), 2);
/// Where an error was first thrown: its Rust value, and the modules in its trace.
pub const ORIGIN: Header = Header::short(Descriptor(15), 2);
/// An object that is waiting for a descriptor of its own.
pub const UNNAMED: Descriptor = Descriptor(16);
pub const BYTES: Header = Header::short(Descriptor(17), 2);
pub const BYTE_STORE: Header = Header::long(Descriptor(18));
pub const REGEX: Header = Header::long(Descriptor(19));
pub const MATCH: Header = Header::long(Descriptor(20));
pub const OPEN_FILE: Header = Header::long(Descriptor(21));
/// A Rust value of the library's.
pub const DATA: Header = Header::short(Descriptor(22), 1);
pub const BUFFER: Header = Header::long(Descriptor(23));

const NAMES: [&str; 24] = [
    "string",
    "string",
    "bigint",
    "list",
    "array",
    "map",
    "map table",
    "box",
    "bound method",
    "range",
    "fiber",
    "task",
    "saved frames",
    "weakref",
    "pending throw",
    "error origin",
    "unfinished object",
    "bytes",
    "byte store",
    "regex",
    "match",
    "open file",
    "library data",
    "string buffer",
];

pub const COUNT: usize = NAMES.len();

pub fn name(descriptor: Descriptor) -> &'static str {
    NAMES[descriptor.index()]
}

#[inline(always)]
pub fn is_text(header: Header) -> bool {
    header.0 <= PREFIX.0
}

/// Whether it is a string or a bigint. The functions of `text.rs` read the size and the bytes of both.
#[inline(always)]
pub fn is_compared_by_bytes(header: Header) -> bool {
    header.0 <= BIGINT.0
}
