//! A fast, embeddable Lox virtual machine with limits that hold.
//!
//! ```
//! # #[cfg(feature = "compiler")] {
//! use cheney_vm::{Program, Vm};
//!
//! let mut vm = Vm::builder().fuel(10_000).max_memory(8 << 20).build()?;
//! vm.register("shout", |text: &str| text.to_uppercase())?;
//! vm.run(&Program::compile("hello.lox", "fun greet(name) { return shout(name); }")?)?;
//!
//! let greet = vm.global("greet")?;
//! assert_eq!(vm.call::<String>(&greet, ("host",))?, "HOST");
//! # }
//! # Ok::<(), cheney_vm::Error>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | Compile or load a script | [`Program`] |
//! | Set limits, and grant the outside world | [`Builder`] |
//! | Pass values | [`Value`], [`IntoValue`], [`FromValue`] |
//! | Give scripts functions and types | [`NativeFunction`], [`Context`], [`HostObject`], [`Members`] |
//! | Call back into script, within its budget | [`Call`] |
//! | Give scripts a module, or each its own globals | [`Vm::register_in`], [`Vm::run_module`] |
//! | Pause, suspend or await a call | [`Vm::spawn`], [`Suspend`], [`Vm::drive`] |
//! | Give a running VM edited source | [`Vm::reload`] |
//! | Copy a VM | [`Vm::snapshot`], [`Builder::fork`] |
//! | Save a VM, and go on in another process | [`Vm::save`], [`Builder::restore`], [`Vm::keep`] |
//!
//! The `compiler` feature, on by default, compiles source; without it the crate runs `.bc` files.
//! The `serde` feature adds `Serde`, which converts any data that serde can. The `jit` feature adds
//! `Builder::jit`, which compiles hot code to machine code. The `declarations` feature adds
//! `Vm::declarations`, which tells editors of the host's names. The `debugger` feature adds the `debug`
//! module, and `Vm::attach_debugger`. The `derive` feature adds macros that write a host type's glue.
//!
//! Hidden items are for Cheney's own crates, and may change.

#![deny(unsafe_code)]
// The lower layers have some functions that only the JIT calls.
#![cfg_attr(not(feature = "jit"), allow(dead_code))]

mod census;
#[cfg_attr(not(feature = "debugger"), path = "debugger/absent.rs")]
mod debugger;
mod embed;
#[doc(hidden)]
pub mod inspect;
mod interpreter;
#[cfg_attr(not(feature = "jit"), path = "jit/absent.rs")]
mod jit;
mod library;
mod loader;
mod machine;
mod reload;
mod runtime;
mod saving;
mod snapshot;

pub use embed::*;

/// Makes the manual's examples tests.
#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!(env!("CHENEY_EMBEDDING_MANUAL"))]
struct Manual;

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!(env!("CHENEY_PROJECT_README"))]
struct ProjectReadme;

#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../README.md")]
struct Readme;
