//! Saved states: a machine as its program sees it, in a file that every later release can read.
//!
//! `docs/state-format.md` has the format. It holds no layouts, hashes, addresses or slot code.
//! Writing and reading are both Cheney's loop. The first mention of an object gives its *shell*,
//! which is enough to make it empty, and puts it in a queue. Its *contents* follow when its turn
//! comes. So cycles need no special case, and nothing recurses.
//!
//! The reader trusts nothing. It makes objects with the ordinary constructors, and lets them hold
//! any values, since hand-written bytecode could do the same. The invariants that the handlers do
//! rely on are checked in `read/tables.rs`, for code and classes, and in `read/frames.rs`.

mod bytes;
mod format;
mod header;
mod kept;
mod names;
mod read;
mod registered;
mod write;

pub(crate) use header::{HEADER_BYTES, Header, is_saved_state};
pub(crate) use kept::{all_kept, keep, kept, stop_keeping};
pub(crate) use read::{Lacking, Refusal, restore};
pub(crate) use registered::register_data;
pub(crate) use write::save;

use crate::machine::Machine;
use crate::runtime::{OpaqueKind, Result, Slot};

/// How the library makes its own kinds of object again.
pub(crate) struct Remaker {
    /// Pushes a regex of the pattern in a slot.
    pub regex: fn(&mut Machine, Slot) -> Result<Slot>,
    /// Pushes a match of a regex in a string, with the offsets of its groups.
    pub found: RemakeMatch,
    /// Pushes an open file from what was stored of it, unless that is malformed.
    pub open_file: fn(&mut Machine, &[u8], Lacking) -> Result<Option<Slot>>,
}

type RemakeMatch = fn(&mut Machine, [Slot; 2], &[Option<usize>]) -> Result<Slot>;

impl OpaqueKind {
    /// The library's global that a build must have in order to restore an object of this kind.
    fn maker(self) -> Option<&'static str> {
        matches!(self, OpaqueKind::Regex | OpaqueKind::Match).then_some("Regex")
    }
}
