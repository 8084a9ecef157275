//! Staying clear of the system's own limit, such as `ulimit -v`.
//!
//! Memory that the client charges for comes from Rust's allocator, which aborts the process if the
//! system refuses. So the heap allows no allocation or charge that would not leave some *headroom*.
//! It tests for headroom by mapping that much, untouched, and unmapping it.

use super::RawHeap;
use super::os;

/// Smaller in WebAssembly, where the test grows linear memory for good.
pub(super) const MIN_HEADROOM: usize = if os::IS_LINEAR { 1 << 20 } else { 4 << 20 };
/// The bytes that may be taken between two tests. They come out of the headroom.
pub(super) const UNCHECKED: usize = MIN_HEADROOM / 8;
/// The bytes that a client may take after a refusal, to report it and to free memory.
const LAST_RESORT: usize = 32 << 10;

impl RawHeap {
    /// Whether the system would give `bytes`, and still have the headroom.
    pub(super) fn leaves_headroom(&self, bytes: usize) -> bool {
        // In WebAssembly, the pool checks large objects and `claim_charge` checks charges.
        let bytes = if os::IS_LINEAR { 0 } else { bytes };
        // The client's tables grow by doubling, so the headroom grows with the charges.
        os::system_has(bytes.saturating_add(MIN_HEADROOM + self.sizing.charged / 4))
    }

    /// Whether the system lets `bytes` be taken outside the halves.
    pub(super) fn system_allows(&mut self, bytes: usize) -> bool {
        let after = self.outside().saturating_add(bytes);
        if after > self.sizing.checked_outside && self.leaves_headroom(bytes) {
            self.sizing.checked_outside = after.saturating_add(UNCHECKED);
        }
        after <= self.sizing.checked_outside
    }

    /// After a refusal by the system, lets the client take [`LAST_RESORT`] more bytes.
    pub(super) fn allow_last_resort(&mut self) {
        if os::system_has(MIN_HEADROOM / 2) {
            self.sizing.checked_outside = self.outside().saturating_add(LAST_RESORT);
        }
    }
}
