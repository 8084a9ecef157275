//! Cheney's copying garbage collector, plain and generational.

mod config;
mod observer;
#[doc(hidden)]
pub mod raw;
mod stats;

pub use config::{Collector, Config, CopyOrder, OutOfMemory};
pub use observer::{Event, Observer};
pub use stats::{Collection, Report, Stats};
