//! The limits on source text.

/// How deeply brackets, blocks and bodies may nest.
///
/// Compiling at this depth fits a native stack of 256 KiB, even in an unoptimised build. Chains
/// of operators, calls or `else if` are not nesting, and have no limit.
pub const MAX_NESTING: usize = 256;

/// The most errors that are reported. If there are more, one last diagnostic says so.
pub const MAX_ERRORS: usize = 100;

/// The size of the largest source file, as UTF-8.
///
/// The densest source takes over 100 times its size to compile.
pub const MAX_SOURCE_BYTES: usize = 32 << 20;
