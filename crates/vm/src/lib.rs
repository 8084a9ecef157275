//! A fast, embeddable Lox virtual machine with limits that hold.

#![deny(unsafe_code)]
#![allow(dead_code, unused_imports)]

mod embed;
#[doc(hidden)]
pub mod inspect;
mod library;
mod machine;

pub use embed::*;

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
