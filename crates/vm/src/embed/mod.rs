//! The public API, in safe Rust over the core.

mod access;
mod arguments;
mod builder;
mod bytes;
mod callback;
#[cfg(feature = "compiler")]
mod check;
mod collections;
#[cfg(feature = "compiler")]
mod compile;
pub(crate) mod container;
mod context;
mod convert;
#[cfg(feature = "debugger")]
pub mod debug;
#[cfg(feature = "compiler")]
pub(crate) mod declarations;
mod error;
mod fuel;
mod function;
mod future;
mod grants;
mod guard;
mod host_error;
mod id;
#[cfg(feature = "jit")]
mod jit;
#[cfg(feature = "compiler")]
mod loader;
mod members;
mod module;
mod object;
mod parameter;
mod path;
mod position;
mod program;
mod reload;
mod saving;
#[cfg(feature = "serde")]
mod serde;
mod signature;
mod snapshot;
mod stats;
mod task;
mod value;
mod vm;

#[cfg(feature = "serde")]
pub use self::serde::{Record, Serde};
pub use crate::runtime::{Operator, TaskState};
pub use arguments::{IntoArguments, Rest};
pub use builder::{Builder, Collector};
pub use bytes::Bytes;
pub use callback::Call;
#[cfg(feature = "compiler")]
pub use check::Checker;
pub use cheney_gc::{Cause as CollectionCause, Stage};
#[cfg(feature = "compiler")]
pub use compile::{ModuleLoader, decode_source};
pub use context::Context;
pub use convert::{FromValue, IntoValue};
pub use error::{Error, ErrorKind, Result};
pub use function::NativeFunction;
#[cfg(folders)]
pub use grants::Folder;
pub use host_error::HostError;
pub use id::Id;
#[cfg(feature = "jit")]
pub use jit::{Jit, JitEvent, JitStats};
#[cfg(feature = "compiler")]
pub use loader::FileLoader;
#[cfg(all(feature = "compiler", feature = "folders"))]
pub use loader::FolderLoader;
pub use members::Members;
pub use object::HostObject;
pub use position::{Diagnostic, Frame, Location, Trace};
pub use program::Program;
pub use reload::Reload;
pub use snapshot::Snapshot;
pub use stats::{CollectionReport, GcStats};
pub use task::{Step, Suspend, Task};
pub use value::Value;
pub use vm::{Interrupter, Vm, dispatch};
