//! What a host is promised holds while machine code runs. `tests/README.md` describes these tests.

#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

mod applications;
mod bounds;
#[path = "../robustness/generate/mod.rs"]
mod bytecode;
mod command;
mod direct_calls;
mod forks;
mod generated;
mod guards;
mod hosts;
#[path = "../differential/hot/mod.rs"]
mod hot;
mod limits;
mod schedules;
mod subject;
mod switches;
mod worker;
