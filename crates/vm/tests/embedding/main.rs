//! The embedding API, as a host uses it.

mod errors;
mod fixture;
mod forks;
mod functions;
mod limits;
mod objects;
#[cfg(feature = "serde")]
mod serde;
mod sweeps;
mod tasks;
mod values;
