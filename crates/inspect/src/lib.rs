//! Collection traces, heap reports and profiles for the Cheney virtual machine.
//!
//! A [`Trace`] is the real collector's work on a program, one act at a time. A [`HeapReport`] says
//! what is alive, which lines allocated it, and why it can't be collected. A [`Profile`] says
//! where the time goes. A VM pays for none of them until one is asked for.
//!
//! ```
//! use cheney_inspect::HeapReport;
//! use cheney_vm::{Program, Vm};
//!
//! let source = "class Node {} var cache = [nil, Node()];";
//! let mut vm = Vm::builder().build()?;
//! HeapReport::track_lines(&mut vm);
//! vm.run(&Program::compile("leak.lox", source)?)?;
//!
//! let report = HeapReport::now(&mut vm);
//! assert_eq!(report.why("Node").unwrap().expression(), "cache[1]");
//! # Ok::<(), cheney_vm::Error>(())
//! ```

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod bench;
mod heap;
mod names;
mod page;
mod profile;
mod trace;
mod wording;

pub use heap::{HeapReport, Path, Usage};
pub use profile::Profile;
pub use trace::{Trace, Tracer};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
