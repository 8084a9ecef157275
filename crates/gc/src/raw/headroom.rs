//! Staying clear of the system's own limit, such as `ulimit -v`.
//!
//! What the client charges for comes from Rust's allocator, which ends the process if it is
//! refused. So the heap takes nothing, and allows no charge, that would not leave the system some
//! *headroom*. It finds out by mapping that much, untouched, and unmapping it.

use super::RawHeap;
use super::os;

/// In linear memory it is not only mapped, but spent.
pub(super) const LEAST_HEADROOM: usize = if os::IS_LINEAR { 1 << 20 } else { 4 << 20 };
/// How much may be taken without a check. It comes out of the headroom.
pub(super) const UNCHECKED: usize = LEAST_HEADROOM / 8;
/// What a client gets after a refusal, to report it and to run something that lets go of memory.
const LAST_RESORT: usize = 32 << 10;

impl RawHeap {
    /// Whether the system would give `bytes`, and still have the headroom.
    pub(super) fn leaves_headroom(&self, bytes: usize) -> bool {
        // The pool answers for a large object, and `claim_charge` for a charge.
        let bytes = if os::IS_LINEAR { 0 } else { bytes };
        // The client's tables double in one step, so larger ones need more.
        os::would_give(bytes.saturating_add(LEAST_HEADROOM + self.sizing.charged / 4))
    }

    /// Whether the system lets `bytes` be taken outside the halves.
    pub(super) fn system_allows(&mut self, bytes: usize) -> bool {
        let after = self.outside().saturating_add(bytes);
        if after > self.sizing.checked_outside && self.leaves_headroom(bytes) {
            self.sizing.checked_outside = after.saturating_add(UNCHECKED);
        }
        after <= self.sizing.checked_outside
    }

    /// After the system has not allowed something.
    pub(super) fn allow_last_resort(&mut self) {
        if os::would_give(LEAST_HEADROOM / 2) {
            self.sizing.checked_outside = self.outside().saturating_add(LAST_RESORT);
        }
    }
}
