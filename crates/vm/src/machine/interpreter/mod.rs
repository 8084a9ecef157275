//! The interpreter.
//!
//! Each operation of slot code has a *handler* for its common case, and a *slow path* for every
//! case. Handlers run one after another with their state in registers. They never collect, fail
//! or unwind: one that can't finish changes nothing and leaves to the *driver*, which runs the
//! slow path. That does the whole operation, and may rewrite it so that its handler does better
//! the next time.

#[allow(unsafe_code)]
mod code;
#[allow(unsafe_code)]
mod dispatch;
mod driver;
mod form;
#[allow(unsafe_code)]
mod handlers;
#[allow(unsafe_code)]
mod operation;
#[allow(unsafe_code)]
mod ops;
#[allow(unsafe_code)]
mod registers;
mod runs;
mod slow;

pub(super) use code::{Callee, Code, Thunks};
pub(crate) use dispatch::uses_sibling_calls;
pub(crate) use driver::Outcome;
pub(super) use form::{Form, Source};
pub(super) use operation::{Ip, Operation};
pub(super) use ops::{Family, Op};
pub(super) use registers::Bounds;
