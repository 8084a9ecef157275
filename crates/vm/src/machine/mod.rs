//! The core of the VM: values, objects, the loader and the interpreter.
//!
//! What it shows the rest of the crate is safe, by two types. A [`Val`] is a look at a value, and
//! borrows the [`Machine`]; anything that may collect needs `&mut Machine`, so no `Val` outlives
//! a collection. A [`Slot`] is a place on the operand stack, which is a root, and so is how a
//! value is kept across one.

pub(crate) mod census;
mod cleanup;
#[allow(unsafe_code)]
mod client;
mod code;
mod descriptors;
mod fault;
mod fuel;
mod handles;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod load;
#[allow(unsafe_code)]
mod memory;
mod native;
#[allow(unsafe_code)]
mod object;
mod program;
#[allow(unsafe_code)]
mod realm;
mod reload;
mod roots;
pub(crate) mod samples;
mod saved;
mod snapshot;
#[allow(unsafe_code)]
mod stack;
mod state;
mod stops;
mod suggestion;
mod trace;
#[allow(unsafe_code)]
mod value;
mod watchers;

pub(crate) use fault::{Cause, Fault, Result};
pub(crate) use fuel::BYTES_PER_UNIT;
pub(crate) use fuel::Budget;
pub(crate) use handles::Handle;
pub(crate) use interpreter::{Outcome, Request, uses_sibling_calls};
#[cfg(feature = "jit")]
pub use jit::{JitEvent, JitStats};
#[cfg(feature = "jit")]
pub(crate) use jit::{JitListener, JitMode, JitOptions};
pub(crate) use native::{Arguments, Body, Builtin, Definition, Library, Native};
pub(crate) use object::{
    HostData, HostType, HostTypeId, Instance, MAX_TEXT, Opaque, OpaqueKind, Range, Saving, Text,
    TextSize, Use,
};
pub use object::{Operator, TaskState, Wanted};
pub(crate) use reload::Changes;
pub(crate) use saved::{HEADER_BYTES, Header, Lacking, Refusal, Remaker, is_saved_state};
pub(crate) use snapshot::Snapshot;
pub(crate) use stack::Slot;
pub(crate) use state::{Machine, Name, Options};
pub(crate) use trace::{Trace, TraceFrame};
pub(crate) use value::{Val, View};
#[cfg(feature = "compiler")]
pub(crate) use {interpreter::method_for, load::globals::word_for, load::outline::Registered};
