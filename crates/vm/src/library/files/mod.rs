//! The system's files, as scripts and the `vm` command reach them. Nothing here knows of the heap.

mod draft;
#[cfg(folders)]
mod folder;
mod grants;
mod in_place;
mod pipe;
mod plain;
#[cfg(folders)]
mod resolve;
mod root;
mod stream;
mod write;

#[cfg(folders)]
pub use folder::Folder;
pub(crate) use grants::{Access, Grants, is_not_granted};
pub(crate) use pipe::{HEAD_BYTES, History, Pipe, PipeMark};
pub(crate) use plain::{Fingerprint, Likeness, PlainFile};
pub(crate) use root::{Kind, Mode, Privacy, Root};
pub(crate) use write::{append, create, try_writing, write, write_durably};
