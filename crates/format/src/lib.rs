//! Formats Lox source in one style. [`format()`] is all there is to call.
//!
//! `layout` goes over the syntax tree and writes a *document*: the tokens and comments in order,
//! with the places where a line may break. `printer` chooses among those places, as in Wadler's
//! "A prettier printer". `formatting` runs the two, and checks that no token or comment was lost.

#![forbid(unsafe_code)]

mod document;
mod endings;
mod error;
mod formatting;
mod layout;
mod printer;

pub use error::Error;
pub use formatting::format;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
