//! Compiles Lox source to Cheney's bytecode.
//!
//! ```
//! use cheney_compiler::{Mode, NoImports, compile};
//!
//! assert!(compile("hello.lox", "print 1 + 2;", Mode::Script, &mut NoImports).is_ok());
//!
//! let errors = compile("hello.lox", "print 1 +;", Mode::Script, &mut NoImports).unwrap_err();
//! assert_eq!(errors.to_string(), "[line 1] Error at ';': Expect expression.");
//! assert_eq!(errors[0].position().column, 10);
//! ```
//!
//! Each file goes through three passes, all linear. `cheney-syntax` parses it. Lowering makes a
//! simpler tree of that one, and ties each name to its variable. The code generator walks the
//! lowered tree. The linker does this for every file that is imported, and orders the modules.
//!
//! Only the parser recurses, and only into brackets and bodies, as far as [`MAX_NESTING`].

#![forbid(unsafe_code)]

mod arena;
mod codegen;
mod decode;
mod diagnostic;
mod errors;
mod limits;
mod linker;
mod loader;
mod lower;
mod starts;
mod tree;

pub use decode::decode;
pub use diagnostic::Diagnostic;
pub use errors::Errors;
pub use limits::{MAX_ERRORS, MAX_MODULES, MAX_NESTING, MAX_SOURCE_BYTES};
pub use linker::{Mode, compile};
#[doc(hidden)]
pub use linker::{Source, check, errors_in};
pub use loader::{Loader, NoImports};
#[doc(hidden)]
pub use starts::statement_starts;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
