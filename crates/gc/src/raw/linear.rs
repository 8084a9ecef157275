//! Keeping WebAssembly's linear memory near the limit, although it never shrinks.
//!
//! Elsewhere a page costs nothing until it is touched, and can be handed back. Here all that was
//! ever taken counts. So the halves are kept at just the size that they need, they grow where they
//! lie, and a request is refused if the holes would add more than an eighth to the limit.

use super::collect::Request;
use super::headroom::{LEAST_HEADROOM, UNCHECKED};
use super::limit::{HALF_RESERVE, RESERVE_SHARE};
use super::os;
use super::pool::Share;
use super::space::Space;
use super::{Client, Object, RawHeap, WORD};
use crate::{Collection, OutOfMemory};

/// The share of the limit that holes may add to it.
const HOLES_SHARE: usize = 8;
/// So much can always be charged, as a share of the limit, however large the pool has grown.
const ASSURED_CHARGE_SHARE: usize = 16;
/// A buffer that grows by half may need a new block of three times the growth, and leaves holes
/// that come to three times its size with it.
const MOST_WASTE: usize = 3;
/// What the allocator grows the memory by for any heap: the headroom, and some pages.
const LEAST_GROWTH: u64 = LEAST_HEADROOM as u64 + (256 << 10);

/// A heap's part of the pool's allowance.
#[derive(Debug)]
pub(super) struct Claim {
    share: Share,
    /// The most that has been charged, for which the allocator has been left with room.
    peak: usize,
    /// What earlier heaps had left unused in the pool. It must not count against this one's charges.
    inherited: usize,
    /// A charge has been refused, so a little more than the peak is allowed, as in `limit.rs`.
    reserve_is_open: bool,
}

impl Claim {
    pub(super) fn new(limit: usize, charged: usize) -> Claim {
        let allowance = limit as u64 + (limit / HOLES_SHARE) as u64 + LEAST_GROWTH;
        let inherited = os::pool().unused();
        let mut claim =
            Claim { share: Share::default(), peak: 0, inherited, reserve_is_open: false };
        claim.set_share(Share { allowance, liability: 0 });
        claim.set_peak(charged);
        // If the allocator has its headroom first, it need not grow later, in the way of the halves.
        os::would_give(LEAST_HEADROOM);
        claim
    }

    fn set_share(&mut self, share: Share) {
        os::pool().replace_share(std::mem::replace(&mut self.share, share), share);
    }

    fn set_peak(&mut self, peak: usize) {
        self.peak = peak;
        let liability = MOST_WASTE as u64 * peak as u64 + LEAST_GROWTH;
        self.set_share(Share { liability, ..self.share });
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.set_share(Share::default());
    }
}

/// Why a block that the limit allows could not be had.
pub(super) fn why_no_block() -> OutOfMemory {
    let is_own_doing = os::IS_LINEAR && os::pool().has_met_allowance;
    if is_own_doing { OutOfMemory::Limit } else { OutOfMemory::System }
}

impl RawHeap {
    /// Makes both halves this large, or as near as the pool allows. The empty one may move.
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

    /// Before a flip. If the lower half is in use, both can grow without leaving a hole. If not,
    /// they can once it is over.
    pub(super) fn grow_halves_in_place(&mut self, wanted: usize) {
        let wanted = wanted.min(self.affordable_half(0, true).unwrap_or(0));
        if self.active.start() < self.spare.start() && wanted > self.sizing.half {
            self.fit_halves(wanted);
        }
    }

    /// After a major collection: whether the half in use has too little room for `bytes` and to go
    /// on, because it could not grow where it lies. Another collection will then move it.
    pub(super) fn is_hemmed_in(&self, bytes: usize) -> bool {
        let needed = (self.movable() + self.movable() / 8).saturating_add(bytes);
        self.active.capacity() < self.spare.capacity() && self.sizing.half < needed
    }

    /// After a major collection, when no hole will take a large object: takes room from the halves
    /// for it, and moves them out of its way.
    pub(super) fn allocate_between_halves(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Option<(Object, bool)> {
        for collections in 0..3 {
            if collections > 0 {
                self.collect_for(Collection::Major, Request::Outside, client);
                self.large.keep_dead(0);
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
        self.collect_for_outside(bytes, client)?;
        let answer = self.claim_charge(bytes);
        if let Some(claim) = &mut self.sizing.claim {
            claim.reserve_is_open |= answer.is_err();
        }
        answer
    }

    /// The same, without collecting. The allocator can't use the pool's holes.
    pub(super) fn claim_charge(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let Some(claim) = &mut self.sizing.claim else { return Ok(()) };
        let (limit, charged) = (self.config.max_memory, self.sizing.charged.saturating_add(bytes));
        let reserve = (limit / RESERVE_SHARE).max(2 * HALF_RESERVE);
        claim.reserve_is_open &= charged.saturating_add(reserve) > claim.peak;
        if charged.saturating_sub(claim.peak) <= if claim.reserve_is_open { reserve } else { 0 } {
            return Ok(());
        }
        let is_assured = charged <= limit / ASSURED_CHARGE_SHARE;
        let growth = bytes.saturating_mul(MOST_WASTE).min(charged);
        if !is_assured && !os::pool().may_grow(growth, claim.inherited) {
            return Err(OutOfMemory::Limit);
        }
        if bytes > UNCHECKED && !os::would_give(bytes) {
            return Err(OutOfMemory::System);
        }
        claim.set_peak(charged);
        Ok(())
    }
}
