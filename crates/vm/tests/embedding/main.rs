//! The embedding API, as a host uses it.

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
mod objects;
mod panics;
#[cfg(feature = "serde")]
mod serde;
mod shuffles;
mod sweeps;
mod tasks;
mod values;
