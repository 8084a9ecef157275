//! The system's files, as scripts and the `vm` command reach them. Nothing here knows of the heap.

mod root;
mod stream;
mod write;

pub(crate) use root::Root;
pub(crate) use write::{create, write};
