//! Keeping WebAssembly's linear memory near the limit, although it never shrinks.
//!
//! On other targets a page costs nothing until it is touched, and can be released. In linear memory
//! every page ever taken counts. So the halves are kept at just the size that they need, they grow
//! in place, and a request is refused if fragmentation would add more than an eighth to the limit.

use super::collect::Request;
use super::headroom::{MIN_HEADROOM, UNCHECKED};
use super::limit::{HALF_RESERVE, RESERVE_DIVISOR};
use super::os;
use super::pool::Share;
use super::space::Space;
use super::{Client, Object, RawHeap, WORD};
use crate::{Cause, Collection, OutOfMemory};

/// Holes may add the limit divided by this.
const HOLES_DIVISOR: usize = 8;
/// Charges up to the limit divided by this are always allowed, however large the pool has grown.
const ASSURED_CHARGE_DIVISOR: usize = 16;
/// The most that a charged byte can grow the memory by. A buffer that grows by half may need a new
/// block of three times the growth, and with the holes that it leaves takes three times its size.
const MAX_WASTE: usize = 3;
/// The bytes by which the allocator grows the memory for any heap: the headroom, and some pages.
const MIN_GROWTH: u64 = MIN_HEADROOM as u64 + (256 << 10);

/// A heap's part of the pool's allowance.
#[derive(Debug)]
pub(super) struct Claim {
    share: Share,
    /// The most that has been charged at once. The allocator still has room for that much.
    peak: usize,
    /// The bytes that earlier heaps left unused in the pool. They don't count against this heap.
    inherited: usize,
    /// A charge has been refused, so a little more than the peak is allowed, as in `limit.rs`.
    reserve_is_open: bool,
}

impl Claim {
    pub(super) fn new(limit: usize, charged: usize) -> Claim {
        let allowance = limit as u64 + (limit / HOLES_DIVISOR) as u64 + MIN_GROWTH;
        let inherited = os::pool().unused();
        let mut claim =
            Claim { share: Share::default(), peak: 0, inherited, reserve_is_open: false };
        claim.set_share(Share { allowance, liability: 0 });
        claim.set_peak(charged);
        // Give the allocator its headroom now, so that it won't grow later and block the halves.
        os::system_has(MIN_HEADROOM);
        claim
    }

    fn set_share(&mut self, share: Share) {
        os::pool().replace_share(std::mem::replace(&mut self.share, share), share);
    }

    fn set_peak(&mut self, peak: usize) {
        self.peak = peak;
        let liability = MAX_WASTE as u64 * peak as u64 + MIN_GROWTH;
        self.set_share(Share { liability, ..self.share });
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.set_share(Share::default());
    }
}

/// The reason why allocating a block failed, although the limit allowed it.
pub(super) fn block_failure() -> OutOfMemory {
    let is_own_doing = os::IS_LINEAR && os::pool().has_met_allowance;
    if is_own_doing { OutOfMemory::Limit } else { OutOfMemory::System }
}

impl RawHeap {
    /// Resizes both halves to `wanted`, or as near as the pool allows. The spare half may move.
    pub(super) fn fit_halves(&mut self, wanted: usize) {
        let present = self.active.capacity().min(self.spare.capacity());
        let wanted = (wanted + HALF_RESERVE) / WORD * WORD;
        let mut capacity = wanted;
        while !Space::resize_pair(&mut self.active, &mut self.spare, capacity)
            && capacity > present + present / 64
        {
            capacity -= (capacity - present).div_ceil(8).next_multiple_of(WORD);
        }
    }

    /// Before a flip, grows the halves if the lower one is active, as that leaves no hole.
    /// Otherwise the lower half is active after the flip, and they grow then.
    pub(super) fn grow_halves_in_place(&mut self, wanted: usize) {
        let wanted = wanted.min(self.affordable_half(0, true).unwrap_or(0));
        if self.active.start() < self.spare.start() && wanted > self.sizing.half {
            self.fit_halves(wanted);
        }
    }

    /// After a major collection, whether the active half could not grow in place, and lacks room
    /// for `bytes` and some more. Another collection then moves the objects to the larger half.
    pub(super) fn is_growth_blocked(&self, bytes: usize) -> bool {
        let needed = (self.movable() + self.movable() / 8).saturating_add(bytes);
        self.active.capacity() < self.spare.capacity() && self.sizing.half < needed
    }

    /// Allocates a large object that fits no hole, by shrinking the halves and by collecting to
    /// move them out of its way.
    pub(super) fn allocate_between_halves(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Option<(Object, bool)> {
        for collections in 0..3 {
            if collections > 0 {
                self.collect_for(Collection::Major, Request::Outside, Cause::Limit, client);
                self.large.trim_dead_to(0);
            }
            let mut allocation = self.large.allocate(bytes, false);
            while allocation.is_none() && self.shrink_halves() {
                allocation = self.large.allocate(bytes, false);
            }
            if allocation.is_some() {
                return allocation;
            }
        }
        None
    }

    /// Gives up half of the room that the halves have, unless that is little.
    fn shrink_halves(&mut self) -> bool {
        let used = self.movable();
        let room = self.active.capacity().min(self.spare.capacity()).saturating_sub(used);
        if self.fixed_half().is_some() || room < 4 * HALF_RESERVE {
            return false;
        }
        let half = (used + room / 2) / WORD * WORD;
        self.pause_allocation();
        let has_shrunk = Space::resize_pair(&mut self.active, &mut self.spare, half + HALF_RESERVE);
        self.sizing.half = self.sizing.half.min(half);
        self.resume_allocation();
        has_shrunk
    }

    /// Makes sure that the allocator may be asked for `bytes` more, collecting if that might help.
    pub(super) fn make_room_in_allocator(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        if self.claim_charge(bytes).is_ok() {
            return Ok(());
        }
        self.collect_for_outside(bytes, Cause::Limit, client)?;
        let answer = self.claim_charge(bytes);
        if let Some(claim) = &mut self.sizing.claim {
            claim.reserve_is_open |= answer.is_err();
        }
        answer
    }

    /// Like [`RawHeap::make_room_in_allocator`], but never collects. Charges come from Rust's
    /// allocator, which can't use the pool's holes.
    pub(super) fn claim_charge(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let Some(claim) = &mut self.sizing.claim else { return Ok(()) };
        let limit = self.config.max_memory;
        let charged = self.sizing.charged.saturating_add(bytes);
        let reserve = (limit / RESERVE_DIVISOR).max(2 * HALF_RESERVE);
        claim.reserve_is_open &= charged.saturating_add(reserve) > claim.peak;
        if charged.saturating_sub(claim.peak) <= if claim.reserve_is_open { reserve } else { 0 } {
            return Ok(());
        }
        let is_assured = charged <= limit / ASSURED_CHARGE_DIVISOR;
        let growth = bytes.saturating_mul(MAX_WASTE).min(charged);
        if !is_assured && !os::pool().may_grow(growth, claim.inherited) {
            return Err(OutOfMemory::Limit);
        }
        if bytes > UNCHECKED && !os::system_has(bytes) {
            return Err(OutOfMemory::System);
        }
        claim.set_peak(charged);
        Ok(())
    }
}
