//! The compiler's limits. The bytecode crate sets those on one function's locals and captures.

/// How deeply brackets, blocks and bodies may nest.
///
/// Compiling at this depth fits a native stack of 256 KiB, even in an unoptimised build. Chains
/// of operators, calls or `else if` are not nesting, and have no limit.
pub const MAX_NESTING: usize = 256;

/// The most errors that are reported. If there are more, one last diagnostic says so.
pub const MAX_ERRORS: usize = 100;

/// The most modules in a program, counting the entry.
pub const MAX_MODULES: usize = 10_000;

/// The size of the largest source file, as UTF-8.
///
/// The densest source takes over 100 times its size to compile.
pub const MAX_SOURCE_BYTES: usize = 32 << 20;

/// The most captures of all the functions and classes in one file.
///
/// Every function between a variable and its use captures it, so one name can cost hundreds.
pub(crate) const MAX_CAPTURES_IN_FILE: usize = 4_000_000;
