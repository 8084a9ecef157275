//! The compiler's limits. The bytecode crate sets those on one function's locals and captures.

pub use cheney_syntax::{MAX_ERRORS, MAX_NESTING, MAX_SOURCE_BYTES};

/// The most modules in a program, counting the entry.
pub const MAX_MODULES: usize = 10_000;

/// The most captures of all the functions and classes in one file.
///
/// Every function between a variable and its use captures it, so one name can cost hundreds.
pub(crate) const MAX_CAPTURES_IN_FILE: usize = 4_000_000;

/// The most instructions in one file's copies of functions, of which each default parameter makes one.
pub(crate) const MAX_COPIED_INSTRUCTIONS: usize = 4_000_000;
