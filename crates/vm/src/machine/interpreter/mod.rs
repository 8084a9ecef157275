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
mod slow;

pub(crate) use dispatch::uses_sibling_calls;
pub(super) use dispatch::{dispatch_for, launch};
#[cfg(feature = "jit")]
pub(super) use driver::Step;
pub(crate) use driver::{Outcome, Request};
pub(super) use registers::Bounds;
pub(super) use sampler::Sampler;
#[cfg(feature = "compiler")]
pub(crate) use slow::hints::method_for;
