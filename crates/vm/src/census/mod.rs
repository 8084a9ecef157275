//! Looking at the whole heap, for the tools that trace collections and report on memory.
//!
//! A [`Census`] is plain data, so the reports that are made from one can be safe code in another
//! crate.

mod births;
mod data;
#[allow(unsafe_code)]
mod objects;
mod probe;
#[allow(unsafe_code)]
mod roots;

pub use data::{Census, Field, Group, Kind, Label, Line, Object, Root, Running, Space, Value};
pub use probe::{Listener, Moment, Reason};
pub(crate) use probe::{Probe, collect_and_take_census};
