//! The system's files, as Cheney's scripts and its `vm` command use them.
//!
//! [`Grants`] turns a script's path into a [`Root`] and a path within it. [`write()`] replaces a file
//! without losing the old one on a failure. [`PlainFile`] and [`Pipe`] let a resumed job recognise
//! the input that it was reading.

#![forbid(unsafe_code)]

mod draft;
#[cfg(folders)]
mod folder;
mod grants;
mod identity;
mod in_place;
mod pipe;
mod plain;
#[cfg(folders)]
mod resolve;
mod root;
mod stream;
mod write;

#[cfg(folders)]
pub use folder::{Folder, canonical_in, is_in, open_in};
pub use grants::{Access, Grants, is_not_granted};
pub use pipe::{HEAD_BYTES, History, Pipe, PipeMark, Remainder, is_wrong_input, wrong_input};
pub use plain::{Fingerprint, Likeness, PlainFile};
pub use root::{Kind, Mode, Privacy, Root};
pub use stream::has_other_names;
pub use write::{append, create, try_writing, write, write_durably};
