//! Cheney's copying garbage collector, plain, generational and incremental, for language runtimes.
//!
//! An object in a [`Heap`] has a *tag* that says what it is, *slots* that hold [`Value`]s, and
//! *bytes* that the collector doesn't look at. Objects move, so there are two ways to name one:
//!
//! - A [`Root`] keeps its object alive, and follows it, until the root is dropped.
//! - A [`View`] reads an object at no cost, but borrows the heap. Every method that can collect
//!   takes `&mut Heap`, so the compiler rejects a view that might have gone stale.
//!
//! ```
//! use cheney_gc::{Collection, Config, Heap, Value};
//!
//! const PAIR: u16 = 0;
//! const TEXT: u16 = 1;
//!
//! let mut heap = Heap::new(Config::default())?;
//! let text = heap.allocate(TEXT, &[], b"hello")?;
//! let pair = heap.allocate(PAIR, &[Value::Object(&text), Value::Int(7)], &[])?;
//! drop(text); // The pair keeps it alive.
//!
//! heap.collect(Collection::Major);
//!
//! let pair = heap.view(&pair)?;
//! assert_eq!(pair.get(0)?.object().map(|text| text.bytes()), Some(&b"hello"[..]));
//! assert_eq!(pair.get(1)?, Value::Int(7));
//! # Ok::<(), cheney_gc::Error>(())
//! ```
//!
//! `examples/lisp` is a whole interpreter written this way, with no `unsafe`.
//!
//! # Features
//!
//! `portable` takes all memory from `std::alloc`, as the crate does on systems other than Linux.

mod config;
mod observer;
// For Cheney's own crates, and outside the compatibility promise.
#[doc(hidden)]
pub mod raw;
mod safe;
mod stats;
mod timer;

pub use config::{Collector, Config, CopyOrder, OutOfMemory};
pub use observer::{Event, Observer};
pub use safe::{Error, Heap, Root, Value, View};
pub use stats::{Cause, Collection, Report, Stage, Stats};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
