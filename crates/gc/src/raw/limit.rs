//! The memory limit: which requests are met, and which are refused.
//!
//! The limit is held against the *footprint*: both halves at their full size, the nursery and its
//! remembered set, large objects, and what the client has charged. So the room that a collection
//! needs is always paid for, and mapped, before it starts.
//!
//! A *reserve* is held back until a request fails, so that the client can still report the failure
//! and run code that frees memory.
//!
//! Memory *outside* the halves means large objects and charges.

use super::barrier::RememberedSet;
use super::collect::Request;
use super::linear::block_failure;
use super::os::{self, HUGE_PAGE};
use super::{Client, RawHeap, WORD};
use crate::{Cause, Collection, OutOfMemory};

/// A major collection fails if it leaves under 1/32 of the limit free, as the heap would thrash.
const MIN_FREE_DIVISOR: usize = 32;
/// The reserve is the limit divided by this.
pub(super) const RESERVE_DIVISOR: usize = 64;
/// The bytes that each half has mapped beyond its size. They are the reserve of a heap that can't
/// grow, because it is fixed or because the system refuses.
pub(super) const HALF_RESERVE: usize = 4 << 10;

impl RawHeap {
    /// What counts against the memory limit.
    pub fn footprint(&self) -> usize {
        let nursery = self.nursery.capacity();
        2 * self.sizing.half
            + nursery
            + RememberedSet::cost(nursery)
            + self.outside()
            + self.large.dead_footprint()
    }

    /// Follows whatever may have raised the footprint, other than a collection.
    pub(super) fn note_peak_footprint(&mut self) {
        self.stats.peak_footprint = self.stats.peak_footprint.max(self.footprint());
    }

    /// The bytes outside the halves: large objects and charges.
    pub(super) fn outside(&self) -> usize {
        self.large.footprint() + self.sizing.charged
    }

    /// The largest size of a half that the limit allows, with `extra` more bytes outside.
    pub(super) fn affordable_half(&self, extra: usize, with_reserve: bool) -> Option<usize> {
        let limit = self.config.max_memory;
        let reserve = (limit / RESERVE_DIVISOR).max((limit / 8).min(2 * HALF_RESERVE));
        let held_back = if with_reserve { 0 } else { reserve };
        // The last huge page of each half is resident even if little of it is used.
        let rounding = if self.sizing.huge_pages { 2 * HUGE_PAGE } else { 0 };
        let nursery = if self.is_generational() { self.sizing.max_nursery } else { 0 };
        let overhead = held_back + rounding + nursery + RememberedSet::cost(nursery);
        let left = self.present_limit().checked_sub(overhead)?;
        Some(left.checked_sub(self.outside())?.checked_sub(extra)? / 2 / WORD * WORD)
    }

    pub(super) fn present_limit(&self) -> usize {
        self.config.max_memory + self.sizing.overdraft
    }

    /// Doubles the limit until [`RawHeap::end_overdraft`], for work that needs temporary objects.
    pub fn begin_overdraft(&mut self) {
        self.sizing.overdraft = self.config.max_memory.min(usize::MAX - self.config.max_memory);
    }

    /// Restores the limit, collecting if need be. On failure the overdraft stays.
    pub fn end_overdraft(&mut self, client: &mut dyn Client) -> Result<(), OutOfMemory> {
        let overdraft = self.sizing.overdraft;
        if !self.fit_outside(overdraft) {
            self.collect_for(Collection::Major, Request::Outside, Cause::Limit, client);
        }
        if !self.fit_outside(overdraft) {
            return Err(OutOfMemory::Limit);
        }
        self.sizing.overdraft = 0;
        Ok(())
    }

    /// The bytes under the limit that are unused, with `extra` more bytes outside.
    pub(super) fn slack(&self, extra: usize) -> usize {
        2 * self.affordable_half(extra, false).unwrap_or(0).saturating_sub(self.sizing.half)
    }

    /// What the limit leaves for large replicas, if the halves shrink as far as they can.
    pub(super) fn room_for_replicas(&self) -> usize {
        let least = self.movable() + self.sizing.max_nursery;
        2 * self.affordable_half(0, false).unwrap_or(0).saturating_sub(least)
    }

    /// The largest size of a half that both mappings can hold.
    fn mapped_half(&self, with_reserve: bool) -> usize {
        let held_back = if with_reserve { 0 } else { HALF_RESERVE };
        self.active.capacity().min(self.spare.capacity()) - held_back
    }

    /// The largest size of a half that the limit and the mappings allow, with `extra` more outside.
    pub(super) fn max_half(&self, extra: usize) -> Option<usize> {
        let open = self.sizing.reserve_is_open;
        Some(self.affordable_half(extra, open)?.min(self.mapped_half(open)))
    }

    /// Whether `live` bytes in the halves and `extra` more beside them leave room to work in.
    pub(super) fn is_under_limit(&self, live: usize, extra: usize) -> bool {
        let margin = self.config.max_memory / MIN_FREE_DIVISOR;
        let affordable = self.affordable_half(extra.saturating_add(margin), false);
        affordable.is_some_and(|half| half >= self.fixed_half().unwrap_or(live))
    }

    /// Whether, with `live` bytes in the halves, even a small request might need the reserve.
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

    /// Like [`RawHeap::make_room`], but a failure does not open the reserve.
    pub(super) fn collect_to_bump(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        self.sizing.raise_nursery_target(bytes);
        if !self.minor_suffices() || self.major_is_due() {
            self.change_to_steps_if_large(0);
        }
        if self.minor_suffices() && !self.major_is_due() {
            self.collect_for(Collection::Minor, Request::Halves(bytes), Cause::NurseryFull, client);
            if bytes <= self.end - self.free {
                return Ok(());
            }
        }
        let cause = self.cause_of_major();
        self.collect_for(Collection::Major, Request::Halves(bytes), cause, client);
        if os::IS_LINEAR && self.is_growth_blocked(bytes) {
            self.collect_for(Collection::Major, Request::Halves(bytes), cause, client);
        }
        let live = self.movable();
        let fits = bytes <= self.end - self.free;
        if self.fixed_half().is_some() {
            if fits { Ok(()) } else { Err(OutOfMemory::HalfFull) }
        } else if !self.is_under_limit(live.saturating_add(bytes), 0) {
            Err(OutOfMemory::Limit)
        } else if !fits || self.sizing.half - live < live / MIN_FREE_DIVISOR / 2 {
            // The limit would have allowed more, so a mapping must have failed.
            Err(block_failure())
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
        if due {
            self.change_to_steps_if_large(0);
        }
        if self.takes_steps() {
            self.pace_outside(bytes, client);
            due = false;
        }
        if !due && self.fit_outside(bytes) && self.system_allows(bytes) {
            return Ok(());
        }
        self.collect_for_outside(bytes, if due { Cause::Outside } else { Cause::Limit }, client)
    }

    /// Makes a major collection, so that `bytes` can be taken outside the halves.
    pub(super) fn collect_for_outside(
        &mut self,
        bytes: usize,
        cause: Cause,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        self.collect_for(Collection::Major, Request::Outside, cause, client);
        if !self.is_under_limit(self.movable(), bytes) || !self.fit_outside(bytes) {
            return Err(self.refuse(OutOfMemory::Limit));
        }
        if !self.system_allows(bytes) {
            self.large.trim_dead_to(0);
        }
        if !self.system_allows(bytes) {
            self.allow_last_resort();
            return Err(OutOfMemory::System);
        }
        self.sizing.outside_trigger = self.sizing.outside_trigger.saturating_add(bytes);
        Ok(())
    }

    /// Shrinks the halves if need be, so that `bytes` more fit outside. Returns whether they fit.
    pub(super) fn fit_outside(&mut self, bytes: usize) -> bool {
        if self.large.dead_footprint() > 0 {
            self.large.trim_dead_to(self.slack(bytes));
        }
        let Some(greatest) = self.max_half(bytes) else { return false };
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

    /// Once much of the limit has been refunded, asks the allocator to release its free pages. It
    /// would otherwise keep them, while the heap spends the same allowance on mappings.
    pub(super) fn trim_allocator(&mut self) {
        let refunded = self.sizing.peak_charged - self.sizing.charged;
        if refunded > (self.config.max_memory / 16).max(HUGE_PAGE) {
            os::trim_allocator();
            self.sizing.peak_charged = self.sizing.charged;
        }
    }

    /// Fails a request that a major collection could not meet, and opens the reserve if needed.
    fn refuse(&mut self, cause: OutOfMemory) -> OutOfMemory {
        self.large.trim_dead_to(0);
        if !self.sizing.reserve_is_open && self.is_crowded(self.movable()) {
            self.sizing.reserve_is_open = true;
            self.pause_allocation();
            self.resize_halves(self.active.used(), Request::Explicit);
            self.resume_allocation();
            self.note_peak_footprint();
        }
        cause
    }

    /// Closes the reserve if the heap has room without it, ready for the next failure.
    pub(super) fn close_reserve(&mut self) {
        if self.sizing.reserve_is_open && !self.is_crowded(self.movable()) {
            self.sizing.reserve_is_open = false;
            self.fit_outside(0);
        }
    }

    /// Makes the next allocation fail if the heap is at its limit. This follows a major collection
    /// that can't report an error, such as one for a full remembered set. Without it, such
    /// collections might repeat for ever.
    pub(super) fn fail_soon_if_full(&mut self) {
        if !self.sizing.reserve_is_open && !self.is_under_limit(self.movable(), 0) {
            self.sizing.failure_is_due = true;
            self.end = self.free;
            self.set_limit();
        }
    }
}
