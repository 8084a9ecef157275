//! The intermediate representation, on which the passes work.

#[cfg(test)]
pub mod fixture;
mod graph;
mod interval;
mod op;
mod text;
mod verify;

pub use graph::{
    BlockId, End, Frame, Graph, Hoisting, Replacements, Snapshot, SnapshotId, Value, Values,
    Virtual,
};
pub use interval::Interval;
pub use op::{Area, Constant, Headers, Op, Preserved, Rounding, Service, Type};
pub use verify::verify;
