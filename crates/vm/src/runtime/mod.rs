//! The lowest layer: values, objects, the operand stack, and the limits on memory and fuel.
//!
//! Two types make a moving heap safe to use. A [`Val`] is a value that borrows the [`Runtime`].
//! Anything that may collect needs `&mut Runtime`, so no `Val` outlives a collection. A [`Slot`] is
//! a place on the operand stack, which is a root, so it keeps a value across one. `docs/objects.md`
//! describes the whole object model.

pub mod attempt;
mod builtin;
pub mod cleanup;
#[allow(unsafe_code)]
mod client;
pub mod code;
pub mod descriptors;
pub mod fault;
pub mod fuel;
pub mod handles;
mod host_signature;
pub mod listeners;
#[allow(unsafe_code)]
mod memory;
pub mod native;
#[allow(unsafe_code)]
pub mod object;
mod options;
pub mod program;
#[allow(unsafe_code)]
pub mod realm;
pub mod roots;
#[allow(unsafe_code)]
pub mod stack;
mod state;
pub mod suggestion;
pub mod trace;
#[allow(unsafe_code)]
pub mod value;

pub(crate) use attempt::Attempted;
pub(crate) use builtin::{Builtin, Definition, Effects, Intrinsic, Type};
pub(crate) use fault::{Cause, ErrorClass, Fault, Result};
pub(crate) use fuel::{BYTES_PER_UNIT, Budget};
pub(crate) use handles::Handle;
pub use host_signature::Gives;
pub(crate) use host_signature::{Description, HostSignature};
pub(crate) use native::{Arguments, Body, Library, Native, NumericFunction};
pub(crate) use object::{
    HostData, HostType, HostTypeId, HostValue, Inline, Instance, LANES, MAX_TEXT, Opaque,
    OpaqueKind, Range, Saving, Text, TextSize, Use, Vector,
};
pub use object::{Operator, TaskState, Wanted};
pub(crate) use options::Options;
pub(crate) use stack::Slot;
pub(crate) use state::{Name, Runtime};
pub(crate) use trace::{Trace, TraceFrame};
pub(crate) use value::{Val, View};
