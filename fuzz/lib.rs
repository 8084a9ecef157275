//! What the fuzz targets share with the robustness tests.

#[path = "../tests/robustness/checksum.rs"]
pub mod checksum;
#[path = "../tests/robustness/generate/mod.rs"]
pub mod generate;
#[path = "../tests/robustness/outcome.rs"]
pub mod outcome;
#[path = "../tests/robustness/states.rs"]
pub mod states;
