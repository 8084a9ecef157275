//! The kinds of object, one to a file: the layout, the safe view, and what makes and changes one.
//!
//! Constants such as `list::LENGTH` are indexes of words, the header being word 0. Whoever has
//! checked an object's header may rely on the layout that [`cheney_layout`] or its file draws, so
//! whatever could break a layout is `unsafe`.

pub(super) mod array;
pub(super) mod bag;
mod bigint;
pub(super) mod bound;
pub(super) mod bytes;
pub(super) mod class;
pub(super) mod closure;
pub(super) mod fiber;
mod hash;
mod host;
mod initializer;
mod instance;
mod journal;
pub(super) mod list;
pub(super) mod map;
mod member;
mod methods;
mod opaque;
mod operator;
mod owned;
pub(super) mod range;
mod redefinition;
mod replacement;
mod restoration;
mod shape;
#[cfg(feature = "jit")]
pub(super) mod short_text;
pub(super) mod table;
mod task;
pub(super) mod text;
pub(super) mod text_join;
mod weak;

pub(crate) use bigint::BigInt;
pub(super) use cheney_layout::kind;
pub(crate) use class::Class;
pub(super) use class::ClassInfo;
pub(super) use hash::Hasher;
pub(super) use host::HostTable;
pub(crate) use host::{HostData, HostType, HostTypeId, Saving};
pub(crate) use instance::Instance;
pub(super) use journal::Journal;
pub(crate) use list::List;
pub(crate) use map::Map;
pub(super) use member::Member;
pub(super) use methods::Method;
pub(crate) use opaque::{Opaque, OpaqueKind};
pub use operator::{Operator, Wanted};
pub(crate) use operator::{Overload, Use};
pub(crate) use range::Range;
pub(super) use redefinition::Definition;
pub(super) use shape::{Place, Shape};
pub use task::TaskState;
pub(super) use text::character_cells;
pub(crate) use text::{MAX_TEXT, Text, TextSize};
