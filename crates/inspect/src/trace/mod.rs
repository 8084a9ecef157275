//! Recording collections step by step.
//!
//! The `recording` listens to the collector. For each collection it keeps a `log` of *acts*, such
//! as copying one object, on a census of the heap. `scene` and `sentences` turn the log into the
//! `data` that `formats` writes, where the acts are called "steps". Each step of an incremental
//! cycle counts as a collection, and hands its `replicas` to the next.

mod chart;
mod cycle_sentences;
mod data;
mod folding;
mod formats;
mod log;
mod place;
mod recording;
mod replicas;
mod scene;
mod sentences;
mod tracer;

pub use data::Trace;
pub use tracer::Tracer;
