//! The embedding API, as a host uses it.

#[cfg(all(folders, feature = "regex", feature = "time"))]
mod arguments;
mod callbacks;
mod cancelling;
mod careless;
mod closing;
mod conversions;
#[cfg(feature = "derive")]
mod derives;
mod errors;
mod fixture;
mod forks;
mod functions;
#[cfg(all(feature = "folders", feature = "time", unix))]
mod grants;
mod inline;
mod json;
mod limits;
mod memory;
mod modules;
mod objects;
mod operators;
mod order;
mod panics;
mod parameters;
#[cfg(feature = "regex")]
mod patterns;
mod random;
mod reloads;
mod saving;
mod saving_hosts;
mod saving_registered;
#[cfg(feature = "serde")]
mod serde;
mod shuffles;
mod sweeps;
mod tasks;
mod values;
