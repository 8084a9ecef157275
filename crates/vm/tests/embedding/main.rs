//! The embedding API, as a host uses it.

mod callbacks;
mod careless;
mod conversions;
mod errors;
mod fixture;
mod forks;
mod functions;
#[cfg(all(feature = "folders", feature = "time", unix))]
mod grants;
mod limits;
mod memory;
mod modules;
mod objects;
mod operators;
mod panics;
mod reloads;
#[cfg(feature = "serde")]
mod serde;
mod shuffles;
mod sweeps;
mod tasks;
mod values;
