//! How large the spaces are, and when to collect.
//!
//! The memory limit is held against the *footprint*: both halves at their full size, the nursery
//! and its remembered set, large objects, and what the client has charged. So the room that a
//! collection needs is always paid for, and mapped, before it starts.

use super::barrier::Remembered;
use super::os::HUGE_PAGE;
use super::space::Space;
use super::{Client, RawHeap, WORD};
use crate::{Collection, Collector, Config, OutOfMemory};

/// Small enough for ten thousand idle heaps.
const FIRST_NURSERY: usize = 16 << 10;
/// Small enough to stay in cache, and for a pause to be well under a millisecond.
const FULL_NURSERY: usize = 1 << 20;
/// Enough for the largest short object to be a small one.
const LEAST_NURSERY: usize = 4 << 10;
/// A small heap gets up to this much room beyond twice its live data, as that is cheap.
const GENEROUS_ROOM: usize = 16 << 20;
/// Under a lower limit, rounding up to huge pages would waste too much of it.
const LEAST_LIMIT_FOR_HUGE_PAGES: usize = 32 << 20;
/// A full collection that leaves less than this share of the limit free counts as a failure,
/// since the next would follow at once, and the next.
const LEAST_FREE_SHARE: usize = 32;
/// This share of the limit is held back until a request has failed, so that the client can still
/// report the failure and run something that lets go of memory.
const RESERVE_SHARE: usize = 64;

#[derive(Debug)]
pub(super) struct Sizing {
    /// The size of each half. Both are mapped at least this large.
    pub(super) half: usize,
    /// What the client holds outside the heap.
    pub(super) charged: usize,
    /// The size from which an object is large.
    pub(super) large_threshold: usize,
    /// How much is allocated between collections at least: the size that the nursery aims for.
    /// It starts small and grows as the program shows that it allocates.
    stride: usize,
    full_stride: usize,
    /// The large and charged bytes at which a major collection is due.
    outside_trigger: usize,
    huge_pages: bool,
    reserve_is_open: bool,
}

impl Sizing {
    pub(super) fn new(config: &Config, charged: usize) -> Sizing {
        let full_stride = (config.max_memory / 16).clamp(LEAST_NURSERY, FULL_NURSERY) / WORD * WORD;
        let generational = config.collector == Collector::Generational;
        Sizing {
            half: 0,
            charged,
            large_threshold: if generational { full_stride / 4 } else { usize::MAX },
            stride: FIRST_NURSERY.min(full_stride),
            full_stride,
            outside_trigger: 2 * charged + 2 * full_stride,
            huge_pages: config.max_memory >= LEAST_LIMIT_FOR_HUGE_PAGES,
            reserve_is_open: false,
        }
    }
}

impl RawHeap {
    /// What counts against the memory limit.
    pub fn footprint(&self) -> usize {
        2 * self.sizing.half + self.beside_halves()
    }

    fn outside(&self) -> usize {
        self.large.bytes() + self.sizing.charged
    }

    fn beside_halves(&self) -> usize {
        self.nursery.capacity() + Remembered::cost(self.nursery.capacity()) + self.outside()
    }

    /// The largest that the halves may be if `extra` more bytes are to be taken beside them.
    fn affordable_half(&self, extra: usize) -> Option<usize> {
        let limit = self.config.max_memory;
        let reserve = if self.sizing.reserve_is_open { 0 } else { limit / RESERVE_SHARE };
        // The last huge page of each half is resident even if little of it is used.
        let rounding = if self.sizing.huge_pages { 2 * HUGE_PAGE } else { 0 };
        let taken = (self.beside_halves() + reserve + rounding).checked_add(extra)?;
        Some(limit.checked_sub(taken)? / 2 / WORD * WORD)
    }

    /// The size of half that suits this much live data.
    fn wanted_half(&self, live: usize) -> usize {
        if let Collector::Fixed(both) = self.config.collector {
            return both / 2 / WORD * WORD;
        }
        // A major collection also scans the large objects and the client's tables, so they too
        // should earn it a longer rest.
        let work = live.saturating_add(self.outside() / 2);
        let room = work.saturating_add(work.saturating_mul(2).min(GENEROUS_ROOM));
        let strides = if self.is_generational() { 3 } else { 1 };
        let wanted = live.saturating_add(room).saturating_add(strides * self.sizing.stride);
        wanted.min(self.config.max_memory / 2) / WORD * WORD
    }

    fn is_fixed(&self) -> bool {
        matches!(self.config.collector, Collector::Fixed(_))
    }

    pub(super) fn map_first_spaces(&mut self, live: usize) -> Result<(), OutOfMemory> {
        self.resize_nursery();
        if self.is_generational() && self.nursery.capacity() == 0 {
            return Err(OutOfMemory::Limit);
        }
        // Little room at first, so that a heap made from an image costs little more than its copy.
        let wanted = if self.is_fixed() { self.wanted_half(0) } else { live + self.wanted_half(0) };
        let half = wanted.min(self.affordable_half(0).ok_or(OutOfMemory::Limit)?);
        if half < live || (self.is_fixed() && half < wanted) {
            return Err(OutOfMemory::Limit);
        }
        let map = || Space::new(half, self.sizing.huge_pages).ok_or(OutOfMemory::System);
        (self.active, self.spare) = (map()?, map()?);
        self.sizing.half = half;
        Ok(())
    }

    /// Makes the empty half as large as `wanted`, or as near to it as the system allows. The old
    /// mapping goes only once a new one is in hand.
    fn grow_spare(&mut self, wanted: usize) {
        let capacity = self.spare.capacity();
        if wanted <= capacity {
            return;
        }
        // Ask for more: address space is cheap, and a mapping that is kept has its pages ready.
        let mut growth = wanted.saturating_add(wanted / 2) - capacity;
        while growth > capacity / 16 {
            if let Some(space) =
                Space::new((capacity + growth) / WORD * WORD, self.sizing.huge_pages)
            {
                self.spare = space;
                return;
            }
            growth /= 2;
        }
    }

    /// Before a flip: maps a to-space with room to grow even if everything lives.
    pub(super) fn prepare_to_space(&mut self, request: usize) {
        self.grow_spare(self.wanted_half(self.movable().saturating_add(request)));
    }

    /// After a flip: fits the spaces to the live data and a request that is waiting.
    pub(super) fn resize_halves(&mut self, request: usize) {
        let live = self.active.used();
        let wanted = self.wanted_half(live.saturating_add(request));
        if !self.is_fixed() {
            let half = wanted.min(self.affordable_half(0).unwrap_or(0)).max(live);
            self.grow_spare(half);
            if self.spare.capacity() / 8 > half
                && let Some(smaller) = Space::new(2 * half, self.sizing.huge_pages)
            {
                self.spare = smaller;
            }
            self.sizing.half = half.min(self.active.capacity()).min(self.spare.capacity());
            self.active.release_beyond(self.sizing.half);
            // The next copy will need about as much as this one. A small half keeps all its pages.
            self.spare.release_beyond(self.sizing.half.min(live + GENEROUS_ROOM));
        }
        let outside = self.outside();
        self.sizing.outside_trigger = 2 * outside + live + 2 * self.sizing.full_stride;
    }

    /// While the nursery is empty: grows it to the stride, if that can be afforded.
    pub(super) fn resize_nursery(&mut self) {
        let (size, before) = (self.sizing.stride, self.nursery.capacity());
        if !self.is_generational() || size <= before {
            return;
        }
        let growth = size - before + Remembered::cost(size) - Remembered::cost(before);
        if self.affordable_half(growth).is_some_and(|half| half >= self.sizing.half)
            && let Some(nursery) = Space::new(size, false)
            && let Some(remembered) = Remembered::new(nursery.region(), size)
        {
            (self.nursery, self.remembered) = (nursery, remembered);
        }
    }

    /// Whether a minor collection is sure to leave the old space room for a full nursery.
    pub(super) fn minor_will_do(&self) -> bool {
        self.is_generational()
            && !self.remembered.overflowed
            && self.movable() + self.sizing.stride <= self.sizing.half
    }

    /// Collects so that `bytes` can be bumped.
    pub(super) fn make_room(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        let sizing = &mut self.sizing;
        sizing.stride = (4 * sizing.stride.max(bytes.min(FULL_NURSERY))).min(sizing.full_stride);
        if self.minor_will_do() {
            self.collect(Collection::Minor, client);
            if bytes <= self.end - self.free {
                return Ok(());
            }
        }
        self.collect_for(Collection::Major, bytes, client);
        if self.is_generational() && bytes > self.nursery.capacity() {
            // The halves took the room that the nursery needs.
            self.squeeze(2 * self.sizing.stride);
            self.collect(Collection::Minor, client);
        }
        let fits = bytes <= self.end - self.free;
        if self.is_fixed() {
            return if fits { Ok(()) } else { Err(OutOfMemory::HalfFull) };
        }
        self.check_progress(bytes, 0)?;
        let room = self.sizing.half - self.movable();
        if fits && room >= self.movable() / LEAST_FREE_SHARE / 2 {
            Ok(())
        } else {
            Err(OutOfMemory::System)
        }
    }

    /// Makes sure that `bytes` can be taken outside the halves, collecting if that is due.
    pub(super) fn make_room_outside(
        &mut self,
        bytes: usize,
        client: &mut dyn Client,
    ) -> Result<(), OutOfMemory> {
        let due = self.outside().saturating_add(bytes) > self.sizing.outside_trigger;
        if !due && self.squeeze(bytes) {
            return Ok(());
        }
        self.collect(Collection::Major, client);
        self.check_progress(0, bytes)?;
        if !self.squeeze(bytes) {
            return Err(OutOfMemory::Limit);
        }
        self.sizing.outside_trigger = self.sizing.outside_trigger.saturating_add(bytes);
        Ok(())
    }

    /// Shrinks the halves, if need be and they can, so that `bytes` fit beside them.
    pub(super) fn squeeze(&mut self, bytes: usize) -> bool {
        let Some(half) = self.affordable_half(bytes) else { return false };
        if half >= self.sizing.half {
            return true;
        }
        if self.is_fixed() || half < self.movable() {
            return false;
        }
        self.pause_allocation();
        self.sizing.half = half;
        self.active.release_beyond(half);
        self.spare.release_beyond(half);
        self.resume_allocation();
        true
    }

    /// After a full collection: fails if a request would leave too little of the limit free.
    fn check_progress(&mut self, inside: usize, outside: usize) -> Result<(), OutOfMemory> {
        let was_open = std::mem::replace(&mut self.sizing.reserve_is_open, false);
        let needed = if self.is_fixed() { self.sizing.half } else { self.movable() + inside };
        let margin = self.config.max_memory / LEAST_FREE_SHARE;
        if self.affordable_half(outside.saturating_add(margin)).is_some_and(|half| half >= needed) {
            return Ok(());
        }
        self.sizing.reserve_is_open = true;
        if !was_open {
            self.pause_allocation();
            self.resize_halves(0);
            self.resume_allocation();
        }
        Err(OutOfMemory::Limit)
    }
}
