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
//! | Give scripts functions and types | [`NativeFunction`], [`Context`], [`HostObject`] |
//! | Pause, suspend or await a call | [`Vm::spawn`], [`Suspend`], [`Vm::drive`] |
//! | Copy a VM | [`Vm::snapshot`], [`Builder::fork`] |
//!
//! The `compiler` feature, on by default, compiles source; without it the crate runs `.bc` files.
//! The `serde` feature adds `Serde`, which converts any data that serde can.

#![deny(unsafe_code)]
#![allow(dead_code, unused_imports)]

mod embed;
#[doc(hidden)]
pub mod inspect;
mod library;
mod machine;

pub use embed::*;

/// Makes the manual's examples tests.
#[cfg(all(doctest, feature = "compiler"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct Manual;

#[doc(hidden)]
pub fn run_for_now(program: cheney_bytecode::Verified, flags: &[String]) -> i32 {
    let has = |flag: &str| flags.iter().any(|it| it == flag);
    let mut options = machine::Options::default();
    (options.match_dispatch, options.fusion, options.caches) =
        (has("match"), !has("--no-fusion"), !has("--no-caches"));
    (options.heap.verify, options.heap.stress) = (has("--gc-verify"), has("--gc-stress").into());
    if has("semispace") {
        options.heap.collector = cheney_gc::Collector::Semispace;
    }
    let mut machine = machine::Machine::new(options, library::World::default()).unwrap();
    let script = machine.load(&std::sync::Arc::new(program)).unwrap();
    let Err(fault) = machine.call(script, 0, &mut ()) else { return 0 };
    eprintln!("{}\n{}", fault.message, fault.trace.clone().unwrap_or_default());
    70
}
