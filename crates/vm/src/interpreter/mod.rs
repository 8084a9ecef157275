//! The interpreter.
//!
//! An operation of slot code has a *handler* for its common case and a *slow path* for the rest. A
//! few, such as `Move`, have only a handler, and a few, such as `Throw`, only a slow path. Handlers
//! run one after another with their state in registers, and never collect, fail or unwind. A
//! handler that can't finish changes nothing and *bails out* to the *driver*, which runs the slow
//! path. The slow path does the whole operation, and may rewrite it so that its handler succeeds
//! the next time.

mod cancellation;
#[allow(unsafe_code)]
mod dispatch;
mod driver;
#[allow(unsafe_code)]
mod handlers;
#[allow(unsafe_code)]
mod registers;
mod sampler;
pub mod samples;
mod slow;
#[cfg(feature = "jit")]
#[allow(unsafe_code)]
mod switch;

pub(crate) use dispatch::{dispatch_for, launch, uses_sibling_calls};
pub(crate) use driver::{Control, Outcome, Request};
#[cfg(feature = "compiler")]
pub(crate) use slow::messages::method_for;
#[cfg(feature = "jit")]
pub(crate) use switch::Switch;

/// The interpreter's private state.
#[derive(Default)]
pub(crate) struct Interpreter {
    bounds: registers::Bounds,
    sampler: Option<Box<sampler::Sampler>>,
    /// The request of the native function that is suspending its task.
    request: Option<Request>,
    /// How many calls from the host are under way.
    host_calls: usize,
}
