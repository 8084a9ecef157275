//! Tests of the `vm` binary, as its users meet it.

mod benchmarking;
mod bytecode;
mod checking;
#[cfg(unix)]
mod cleanup;
mod collections;
mod debugging;
mod declarations;
mod errors;
#[cfg(target_os = "linux")]
mod files;
#[cfg(unix)]
mod filters;
mod formatting;
mod grants;
mod help;
#[cfg(unix)]
mod imports;
mod incremental;
mod inspecting;
#[cfg(target_os = "linux")]
mod jobs;
#[cfg(target_os = "linux")]
mod language_server;
mod memory;
mod overwriting;
#[cfg(target_os = "linux")]
mod permissions;
mod profiling;
mod programs;
mod repl;
mod running;
mod sandbox;
mod saving;
#[cfg(unix)]
mod signals;
#[cfg(target_os = "linux")]
mod terminal;
mod testing;
mod text;
mod warnings;
mod watching;
#[cfg(unix)]
mod writing;
