//! Runs a program through the `vm` binary in each configuration, for the language, differential
//! and format tests.

mod configuration;
mod difference;
mod process;

pub use configuration::{CONFIGURATIONS, Configuration};
pub use difference::first_difference;
#[allow(unused_imports, reason = "each test target uses some")]
pub use process::{Inputs, Outcome, run, run_counting, setting};
