//! Packed code: a function's slot code in the form that the interpreter runs.
//!
//! Each operation of slot code becomes one packed [`Operation`], at the same index. Packing chooses
//! an [`Op`] according to where the operands are, and replaces names with root handles. As the
//! program runs, an operation is rewritten to cache what it has looked up. This module depends on
//! no handler and no object layout.

mod cache;
mod callee;
pub(crate) mod form;
#[allow(unsafe_code)]
mod function;
mod fusions;
#[allow(unsafe_code)]
mod ip;
mod operation;
mod ops;
mod pack;
mod table;

pub(crate) use cache::{Cache, Field, Found};
pub(crate) use callee::{Callee, Thunks};
pub(crate) use form::{Form, Source};
pub(crate) use function::{Code, Dispatch};
pub(crate) use fusions::with_fusions;
pub(crate) use ip::Ip;
pub(crate) use operation::{Entry, Location, Operation};
pub(crate) use ops::{Family, Op, with_ops};
pub(crate) use pack::{Links, word_of};
