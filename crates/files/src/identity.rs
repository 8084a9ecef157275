//! Telling whether a pipe is the one that an earlier run was reading, with nothing lost since.
//!
//! An inode number is not enough. A named pipe keeps its number when its last user closes it and
//! its bytes are dropped, and any pipe keeps it when a run takes bytes and then fails. On Linux a
//! pipe's capacity lasts exactly as long as its bytes do, and is harmless to raise. So a save raises
//! the capacity above the default, and a run that takes bytes and isn't saved raises it again.

use std::fs::File;

/// The capacity that a save gives a pipe. It is twice the default.
const SAVED_CAPACITY: usize = 128 << 10;

/// The identity of a pipe that the system can't tell from any other.
const UNKNOWN: u64 = 0;

/// How a pipe is related to the one that a state was reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Same,
    /// It is that pipe, but a run that wasn't saved has taken bytes from it.
    Overtaken,
    Other,
}

/// Readies a pipe to be recognised by a later run, and gives its identity. The low 32 bits are a
/// digest of its inode, and the rest are the logarithm of its capacity.
pub(crate) fn stamp(pipe: &File) -> u64 {
    if capacity(pipe) < SAVED_CAPACITY {
        set_capacity(pipe, SAVED_CAPACITY);
    }
    identity(pipe)
}

/// Records in a stamped pipe that it has moved on from every saved state.
pub(crate) fn overtake(pipe: &File) {
    let capacity = capacity(pipe);
    if capacity >= SAVED_CAPACITY {
        set_capacity(pipe, 2 * capacity);
    }
}

/// Compares a pipe with what [`stamp`] gave in an earlier run.
pub(crate) fn relation(pipe: &File, saved: u64) -> Relation {
    let now = identity(pipe);
    if now == UNKNOWN || now as u32 != saved as u32 || now < saved {
        Relation::Other
    } else if now == saved {
        Relation::Same
    } else {
        Relation::Overtaken
    }
}

fn identity(pipe: &File) -> u64 {
    let generation = capacity(pipe).checked_ilog2().unwrap_or(0);
    inode_digest(pipe).map_or(UNKNOWN, |digest| u64::from(generation) << 32 | u64::from(digest))
}

#[cfg(unix)]
fn inode_digest(pipe: &File) -> Option<u32> {
    use std::os::unix::fs::MetadataExt;
    let about = pipe.metadata().ok()?;
    let numbers = [about.dev().to_le_bytes(), about.ino().to_le_bytes()];
    Some(crc32fast::hash(numbers.as_flattened()))
}

#[cfg(not(unix))]
fn inode_digest(_: &File) -> Option<u32> {
    None
}

/// The bytes that a pipe can hold, or 0 if the system doesn't say.
#[cfg(target_os = "linux")]
fn capacity(pipe: &File) -> usize {
    rustix::pipe::fcntl_getpipe_size(pipe).unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
fn capacity(_: &File) -> usize {
    0
}

/// If the system refuses, the pipe is known by its inode alone.
#[cfg(target_os = "linux")]
fn set_capacity(pipe: &File, bytes: usize) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
}

#[cfg(not(target_os = "linux"))]
fn set_capacity(_: &File, _: usize) {}
