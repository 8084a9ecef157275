//! Tests of the `vm` binary, as its users meet it.

mod bytecode;
mod errors;
#[cfg(unix)]
mod imports;
mod inspecting;
#[cfg(target_os = "linux")]
mod memory;
mod programs;
mod repl;
mod running;
mod sandbox;
#[cfg(unix)]
mod signals;
#[cfg(target_os = "linux")]
mod terminal;
mod text;
#[cfg(unix)]
mod writing;
