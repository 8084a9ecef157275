//! Traces and heap reports, through the public interface.

mod cycle;
mod heap;
mod model;
mod names;
mod profile;
mod replay;
mod trace;

use cheney_inspect::{Trace, Tracer};
use cheney_vm::{Builder, Collector, Program, Vm};

const NODE: &str = "class Node { init(value, next) { this.value = value; this.next = next; } }\n";

/// A program whose first line declares `Node`.
fn program(source: &str) -> Program {
    Program::compile("test.lox", &format!("{NODE}{source}")).unwrap()
}

fn semispace() -> Builder {
    Vm::builder().collector(Collector::Semispace)
}

fn record(builder: Builder, tracer: Tracer, source: &str) -> Trace {
    tracer.run(&mut builder.gc_verify(true).build().unwrap(), &program(source)).1
}

fn json(trace: &Trace) -> serde_json::Value {
    serde_json::from_str(&trace.to_json()).unwrap()
}
