//! Regular expressions whose work and memory are counted, so that a limit can stop them.
//!
//! The regex crate's own parts parse a pattern and build its NFA. The searching is done here, since
//! one search can take as long as the pattern times the text, and those parts can't be stopped.
//! [`compile()`] gives a [`Matcher`], whose searches count their work on a [`Meter`].

#![forbid(unsafe_code)]

mod automaton;
mod backtracker;
mod byte_set;
mod compile;
mod matcher;
mod meter;
mod nfa;
mod threads;

pub use compile::{BadPattern, Budget, LONGEST_PATTERN, compile};
pub use matcher::Matcher;
pub use meter::{Meter, Metered, Stop};
pub use nfa::{Offsets, UNSET};
