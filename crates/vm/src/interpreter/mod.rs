//! The interpreter.
//!
//! Each operation of slot code has a *handler* for its common case, and a *slow path* for every
//! case. Handlers run one after another with their state in registers. They never collect, fail
//! or unwind: one that can't finish changes nothing and leaves to the *driver*, which runs the
//! slow path. That does the whole operation, and may rewrite it so that its handler does better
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

pub(crate) use dispatch::uses_sibling_calls;
pub(crate) use dispatch::{dispatch_for, launch};
pub(crate) use driver::Control;
pub(crate) use driver::{Outcome, Request};
#[cfg(feature = "compiler")]
pub(crate) use slow::messages::method_for;

/// The interpreter's state, which is private to it.
#[derive(Default)]
pub(crate) struct Interpreter {
    bounds: registers::Bounds,
    sampler: Option<Box<sampler::Sampler>>,
    /// What the native function that is suspending its task has asked for.
    request: Option<Request>,
    /// How many calls from the host are under way.
    host_calls: usize,
}
