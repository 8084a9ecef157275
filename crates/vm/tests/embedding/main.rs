//! The embedding API, as a host uses it.

#[cfg(all(folders, feature = "regex", feature = "time"))]
mod arguments;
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
#[cfg(feature = "regex")]
mod patterns;
mod reloads;
mod saving;
mod saving_hosts;
#[cfg(feature = "serde")]
mod serde;
mod shuffles;
mod sweeps;
mod tasks;
mod values;
