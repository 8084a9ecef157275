//! The library: a file for each area, with a table of its builtins. `table.rs` explains a row.
//!
//! Whatever calls back into script is in `prelude.lox`, and the rest is safe Rust. Each function
//! spends fuel by the size of its work, and counts any large working memory against the limit.

mod arguments;
mod bigint;
mod bits;
mod bookmark;
mod byte_search;
mod bytes;
mod bytes_number;
mod concat;
mod decoding;
mod definitions;
mod equal;
mod failure;
mod fs;
mod gc;
mod general;
mod input;
mod inspect;
mod io;
mod json;
mod lines;
mod list;
mod map;
mod math;
mod number;
mod os;
mod output;
mod path;
mod random;
mod reader;
mod reflect;
#[cfg(feature = "regex")]
mod regex;
mod remaker;
mod reserved;
mod scratch;
mod show;
mod sort;
mod sort_lists;
mod string;
mod string_case;
mod string_class;
mod string_search;
mod table;
#[cfg(feature = "time")]
mod time;
mod walk;
mod world;

pub(crate) use definitions::LIBRARY;
pub(crate) use inspect::inspected;
#[cfg(feature = "serde")]
pub(crate) use json::parse_json;
pub(crate) use number::number_text;
pub(crate) use output::flush;
pub(crate) use random::Random;
pub(crate) use remaker::REMAKER;
pub(crate) use show::{leaf_text, show};
pub(crate) use world::{Grants, World};
