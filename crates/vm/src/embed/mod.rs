//! The public API, in safe Rust over the core.

mod access;
mod builder;
#[cfg(feature = "compiler")]
mod compile;
mod context;
mod convert;
mod error;
mod guard;
mod position;
mod program;
mod stats;
mod value;
mod vm;

pub use builder::{Builder, Collector};
#[cfg(feature = "compiler")]
pub use compile::{FileLoader, ModuleLoader, decode_source};
pub use context::Context;
pub use convert::{FromValue, IntoArguments, IntoValue};
pub use error::{Error, ErrorKind, Result};
pub use position::{Diagnostic, Frame, Location, Trace};
pub use program::Program;
pub use stats::{CollectionReport, GcStats};
pub use value::Value;
pub use vm::{Interrupter, Vm, dispatch};
