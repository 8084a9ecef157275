//! The memory limit: which requests are met, and which are refused.
//!
//! The limit is held against the *footprint*: both halves at their full size, the nursery and its
//! remembered set, large objects, and what the client has charged. So the room that a collection
//! needs is always paid for, and mapped, before it starts.
//!
//! A *reserve* is held back until a request fails, so that the client can still report the
//! failure and run something that lets go of memory.

use super::barrier::Remembered;
use super::collect::Request;
use super::linear::why_no_block;
use super::os::{self, HUGE_PAGE};
use super::{Client, RawHeap, WORD};
use crate::{Collection, OutOfMemory};

/// A full collection that leaves less than this share of the limit free counts as a failure,
/// since the next would follow at once, and the next.
const LEAST_FREE_SHARE: usize = 32;
/// The share of the limit that is in the reserve.
pub(super) const RESERVE_SHARE: usize = 64;
/// What each half has mapped beyond its size. It is the reserve of a heap that can't grow,
/// because it is fixed or because the system refuses.
pub(super) const HALF_RESERVE: usize = 4 << 10;

impl RawHeap {
    /// What counts against the memory limit.
    pub fn footprint(&self) -> usize {
        let nursery = self.nursery.capacity();
        2 * self.sizing.half
            + nursery
            + Remembered::cost(nursery)
            + self.outside()
            + self.large.dead_footprint()
    }

    /// The large and the charged bytes.
    pub(super) fn outside(&self) -> usize {
        self.large.footprint() + self.sizing.charged
    }

    /// The largest that the limit lets the halves be, with `extra` more bytes beside them.
    pub(super) fn affordable_half(&self, extra: usize, with_reserve: bool) -> Option<usize> {
        let limit = self.config.max_memory;
        let reserve = (limit / RESERVE_SHARE).max((limit / 8).min(2 * HALF_RESERVE));
        let held_back = if with_reserve { 0 } else { reserve };
        // The last huge page of each half is resident even if little of it is used.
        let rounding = if self.sizing.huge_pages { 2 * HUGE_PAGE } else { 0 };
        let nursery = if self.is_generational() { self.sizing.full_stride } else { 0 };
        let overhead = held_back + rounding + nursery + Remembered::cost(nursery);
        let left = self.present_limit().checked_sub(overhead)?;
        Some(left.checked_sub(self.outside())?.checked_sub(extra)? / 2 / WORD * WORD)
    }

    pub(super) fn present_limit(&self) -> usize {
        self.config.max_memory + self.sizing.overdraft
    }

    /// Doubles the limit until [`RawHeap::end_overdraft`], for work that needs scaffolding.
    pub fn begin_overdraft(&mut self) {
        self.sizing.overdraft = self.config.max_memory.min(usize::MAX - self.config.max_memory);
    }

    /// Goes back to the limit, collecting if need be. If what lives is too much, the overdraft stays.
    pub fn end_overdraft(&mut self, client: &mut dyn Client) -> Result<(), OutOfMemory> {
        let overdraft = self.sizing.overdraft;
        if !self.squeeze(overdraft) {
            self.collect_for(Collection::Major, Request::Outside, client);
        }
        if !self.squeeze(overdraft) {
            return Err(OutOfMemory::Limit);
        }
        self.sizing.overdraft = 0;
        Ok(())
    }

    /// What the limit leaves unused, with the halves as they are and `extra` more bytes beside them.
    pub(super) fn slack(&self, extra: usize) -> usize {
        2 * self.affordable_half(extra, false).unwrap_or(0).saturating_sub(self.sizing.half)
    }

    /// What the limit leaves for replicas of large objects, if the halves shrink as far as they can.
    pub(super) fn room_for_replicas(&self) -> usize {
        let least = self.movable() + self.sizing.full_stride;
        2 * self.affordable_half(0, false).unwrap_or(0).saturating_sub(least)
    }

    /// The largest that their mappings let the halves be.
    fn mapped_half(&self, with_reserve: bool) -> usize {
        let held_back = if with_reserve { 0 } else { HALF_RESERVE };
        self.active.capacity().min(self.spare.capacity()) - held_back
    }

    /// The largest that the halves can be now, with `extra` more bytes beside them.
    pub(super) fn greatest_half(&self, extra: usize) -> Option<usize> {
        let open = self.sizing.reserve_is_open;
        Some(self.affordable_half(extra, open)?.min(self.mapped_half(open)))
    }

    /// Whether `live` bytes in the halves and `extra` more beside them leave room to work in.
    pub(super) fn is_under_limit(&self, live: usize, extra: usize) -> bool {
        let margin = self.config.max_memory / LEAST_FREE_SHARE;
        let affordable = self.affordable_half(extra.saturating_add(margin), false);
        affordable.is_some_and(|half| half >= self.fixed_half().unwrap_or(live))
    }

    /// Whether, with this much live data, even a small request might need the reserve.
    pub(super) fn is_crowded(&self, live: usize) -> bool {
        let mapped = self.mapped_half(false);
        !self.is_under_limit(live, 0) || live + HALF_RESERVE.min(mapped / 2) > mapped
    }

    /// Collects so that `bytes` can be bumped.
    pub(super) fn make_room(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        self.collect_to_bump(bytes, client).map_err(|cause| self.refuse(cause))
    }

    /// Like [`RawHeap::make_room`], but a failure leaves the reserve shut.
    pub(super) fn collect_to_bump(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        self.sizing.lengthen_stride(bytes);
        if self.minor_will_do() && !self.major_is_due() {
            self.collect_for(Collection::Minor, Request::Halves(bytes), client);
            if bytes <= self.end - self.free {
                return Ok(());
            }
        }
        self.collect_for(Collection::Major, Request::Halves(bytes), client);
        if os::IS_LINEAR && self.is_hemmed_in(bytes) {
            self.collect_for(Collection::Major, Request::Halves(bytes), client);
        }
        let (live, fits) = (self.movable(), bytes <= self.end - self.free);
        if self.fixed_half().is_some() {
            if fits { Ok(()) } else { Err(OutOfMemory::HalfFull) }
        } else if !self.is_under_limit(live.saturating_add(bytes), 0) {
            Err(OutOfMemory::Limit)
        } else if !fits || self.sizing.half - live < live / LEAST_FREE_SHARE / 2 {
            // The limit would have allowed more, so a mapping must have failed.
            Err(why_no_block())
        } else {
            Ok(())
        }
    }

    /// Makes sure that `bytes` can be taken outside the halves, collecting if that is due.
    pub(super) fn make_room_outside(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        let mut due = self.outside().saturating_add(bytes) > self.sizing.outside_trigger;
        if self.takes_steps() {
            self.pace_outside(bytes, client);
            due = false;
        }
        if !due && self.squeeze(bytes) && self.system_allows(bytes) {
            return Ok(());
        }
        self.collect_for_outside(bytes, client)
    }

    /// Makes a major collection, so that `bytes` can be taken outside the halves.
    pub(super) fn collect_for_outside(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        self.collect_for(Collection::Major, Request::Outside, client);
        if !self.is_under_limit(self.movable(), bytes) || !self.squeeze(bytes) {
            return Err(self.refuse(OutOfMemory::Limit));
        }
        if !self.system_allows(bytes) {
            self.large.keep_dead(0);
        }
        if !self.system_allows(bytes) {
            self.allow_last_resort();
            return Err(OutOfMemory::System);
        }
        self.sizing.outside_trigger = self.sizing.outside_trigger.saturating_add(bytes);
        Ok(())
    }

    /// Shrinks the halves, if need be and they can, so that `bytes` fit beside them.
    pub(super) fn squeeze(&mut self, bytes: usize) -> bool {
        if self.large.dead_footprint() > 0 {
            self.large.keep_dead(self.slack(bytes));
        }
        let Some(greatest) = self.greatest_half(bytes) else { return false };
        if greatest >= self.sizing.half {
            return true;
        }
        let least = self.movable().max(self.fixed_half().unwrap_or(0));
        let Some(slack) = greatest.checked_sub(least) else { return false };
        // Give up more than is asked, or each of many small charges would call the system.
        let half = greatest - slack / 16 / WORD * WORD;
        self.pause_allocation();
        self.sizing.half = half;
        self.active.release_beyond(half);
        self.spare.release_beyond(half);
        self.resume_allocation();
        true
    }

    /// Once much of the limit has been refunded, has the allocator hand that memory back. It would
    /// otherwise keep it, while the heap spends the same allowance on mappings.
    pub(super) fn trim_allocator(&mut self) {
        let refunded = self.sizing.most_charged - self.sizing.charged;
        if refunded > (self.config.max_memory / 16).max(HUGE_PAGE) {
            os::trim_allocator();
            self.sizing.most_charged = self.sizing.charged;
        }
    }

    /// After a major collection that did not help: opens the reserve if it will be needed.
    fn refuse(&mut self, cause: OutOfMemory) -> OutOfMemory {
        self.large.keep_dead(0);
        if !self.sizing.reserve_is_open && self.is_crowded(self.movable()) {
            self.sizing.reserve_is_open = true;
            self.pause_allocation();
            self.resize_halves(self.active.used(), 0);
            self.resume_allocation();
        }
        cause
    }

    /// Holds the reserve back again if there is room without it, ready for the next failure.
    pub(super) fn close_reserve(&mut self) {
        if self.sizing.reserve_is_open && !self.is_crowded(self.movable()) {
            self.sizing.reserve_is_open = false;
            self.squeeze(0);
        }
    }

    /// After a major collection at a point where nothing can fail, as for the remembered set. If
    /// the heap is at its limit the next allocation does, or such collections might never end.
    pub(super) fn fail_soon_if_full(&mut self) {
        if !self.sizing.reserve_is_open && !self.is_under_limit(self.movable(), 0) {
            self.sizing.failure_is_due = true;
            self.end = self.free;
            self.set_limit();
        }
    }
}
