//! The public API, in safe Rust over the core.

mod access;
mod arguments;
mod borrowed;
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
#[cfg(feature = "derive")]
#[doc(hidden)]
pub mod derived;
mod direct;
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
mod outcome;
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
/// Implements [`HostObject`](trait@HostObject). Doc comments become the help that editors show.
///
/// | `#[host(...)]` on the type | Gives |
/// | --- | --- |
/// | `get`, `set` | A getter or a setter for every field |
/// | `constructor` | A constructor that takes every field |
/// | `inline`, `equality`, `ordering` | What [`Members`] does by these names |
/// | `duplicate` | Copies for forks, by `Clone` |
/// | `saving` | A place in saved states, by serde |
/// | `name = "Name"`, `slots = 1`, `owned_bytes = Self::function` | Those items of the trait |
///
/// A field may have `get`, `set`, `skip` and `name = "name"`. Its getter gives a clone. Names such as
/// `max_speed` become `maxSpeed`. The type's functions come from a [`members`] block.
///
/// A field that scripts can't be given is an error:
///
/// ```compile_fail,E0277
/// #[derive(cheney_vm::HostObject)]
/// struct Log {
///     #[host(get)]
///     started: std::time::Instant,
/// }
/// ```
#[cfg(feature = "derive")]
pub use cheney_derive::HostObject;
/// Gives scripts the functions of one `impl` block, of a type that derives
/// [`HostObject`](derive@HostObject).
///
/// | The function has | It is |
/// | --- | --- |
/// | `self`, `&self` or `&mut self` | A method |
/// | `#[host(getter)]`, `#[host(setter)]` | A property. A setter's name loses its `set_` |
/// | The name `new`, or `#[host(constructor)]` | A constructor |
/// | `#[host(operator = Add)]` | That [`Operator`] |
/// | `#[host(skip)]` | Not for scripts |
///
/// Each is a [`NativeFunction`], and `#[host(name = "name")]` renames it. A result that borrows, such as
/// a `&str` or an iterator over a field, is copied.
///
/// ```
/// use cheney_vm::{HostObject, Vm, members};
///
/// #[derive(HostObject)]
/// struct Counter {
///     #[host(get)]
///     count: u32,
/// }
///
/// #[members]
/// impl Counter {
///     fn new(count: u32) -> Counter {
///         Counter { count }
///     }
///
///     /// Adds to the count.
///     fn step_by(&mut self, step: u32) {
///         self.count += step;
///     }
/// }
///
/// let mut vm = Vm::new()?;
/// vm.register_type::<Counter>()?;
/// # #[cfg(feature = "compiler")]
/// assert_eq!(vm.eval::<u32>("var c = Counter(40); c.stepBy(2); c.count")?, 42);
/// # Ok::<(), cheney_vm::Error>(())
/// ```
///
/// Two members with one name are an error:
///
/// ```compile_fail,E0592
/// #[derive(cheney_vm::HostObject)]
/// #[host(get)]
/// struct Queue {
///     size: u32,
/// }
///
/// #[cheney_vm::members]
/// impl Queue {
///     fn size(&self) -> u32 {
///         self.size
///     }
/// }
/// ```
#[cfg(feature = "derive")]
pub use cheney_derive::members;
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
