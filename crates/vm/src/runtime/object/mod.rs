//! The kinds of object. Each file has one kind's layout, its safe view, and the functions that make
//! and change it.
//!
//! Constants such as `list::LENGTH` are indexes of words, and the header is word 0. Code that has
//! checked an object's header may rely on the layout that [`cheney_layout`] or the kind's file
//! draws, so whatever could break a layout is `unsafe`. A reference is *current* if no collection
//! has happened since it was read from a root.

pub(crate) mod array;
mod bigint;
pub(crate) mod bound;
pub(crate) mod bytes;
mod children;
pub(crate) mod class;
pub(crate) mod closure;
pub(crate) mod dictionary;
pub(crate) mod fiber;
mod field_key;
mod hash;
mod host;
mod initializer;
mod inline;
mod instance;
mod journal;
pub(crate) mod list;
pub(crate) mod map;
mod member;
mod methods;
mod opaque;
mod operator;
mod owned;
pub(crate) mod range;
mod redefinition;
mod replacement;
mod restoration;
mod shape;
pub(crate) mod short_text;
pub(crate) mod table;
mod task;
pub(crate) mod text;
mod text_draft;
pub(crate) mod text_join;
mod vector;
mod weak;

pub(crate) use bigint::BigInt;
pub(crate) use cheney_layout::kind;
pub(crate) use children::{Edge, FieldStorage, Mutability, Role};
pub(crate) use class::{Class, ClassInfo};
pub(crate) use field_key::FieldKey;
pub(crate) use hash::Hasher;
pub(crate) use host::{HostData, HostTable, HostType, HostTypeId, HostValue, Saving};
pub(crate) use inline::Inline;
pub(crate) use instance::Instance;
pub(crate) use journal::Journal;
pub(crate) use list::List;
pub(crate) use map::Map;
pub(crate) use member::Member;
pub(crate) use methods::Method;
pub(crate) use opaque::{Opaque, OpaqueKind};
pub use operator::{Operator, Wanted};
pub(crate) use operator::{Overload, Use};
pub(crate) use range::Range;
pub(crate) use redefinition::Definition;
pub(crate) use shape::{Place, Shape};
pub use task::TaskState;
pub(crate) use text::{MAX_TEXT, Text, TextSize, character_roots};
pub(crate) use vector::{LANES, Vector};
