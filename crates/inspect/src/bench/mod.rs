//! The results of `vm bench`: their statistics, and their JSON and page. The command makes the runs.
//!
//! This module is outside the compatibility promise.

mod data;
mod formats;
mod timeline;
mod verdict;

pub use data::{Benchmark, Figures, Memory, Program, Setting};
pub use timeline::{Pause, Timeline};
pub use verdict::{Verdict, Verdicts};
