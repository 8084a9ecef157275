//! The raw layer: bare addresses, for an interpreter's hot paths.
//!
//! It is outside the compatibility promise. Start reading at `cheney.rs`.
//!
//! Three terms are used throughout:
//!
//! - An object or a word is *current* if it was allocated, or read from a root or from a current
//!   object, since the heap last collected. An incremental step counts as a collection.
//! - The *client* is the runtime that owns the heap's roots. See [`Client`].
//! - A *charge* counts memory that the client holds outside the heap against the heap's limit.

mod adaptive;
mod barrier;
mod buffer;
mod cause;
mod cheney;
mod client;
mod collect;
mod cycle;
mod depth_first;
mod edges;
mod from_space;
mod headroom;
mod heap;
mod image;
pub mod inline;
mod large;
mod limit;
mod linear;
mod log;
mod object;
mod os;
mod pace;
mod pool;
mod pretenure;
mod replica;
mod root_table;
mod sizing;
mod space;
mod step;
mod stress;
mod verify;
mod weak;
mod word;
mod write;

pub use cheney_layout::object::{Descriptor, Header, SlotIndex, WORD, WordIndex};
pub use client::{Client, Freed, Marks, Tracer};
pub use heap::RawHeap;
pub use image::Image;
pub use object::{Layout, Object};
pub use pace::IdleTime;
pub use root_table::{RootHandle, RootTable};
pub use word::Word;
pub use write::{Edit, Fresh};
