//! How large the spaces are. `limit.rs` says how large they may be.

use super::adaptive::MAX_WORK_AT_ONCE;
use super::barrier::RememberedSet;
use super::collect::Request;
use super::headroom::UNCHECKED;
use super::limit::HALF_RESERVE;
use super::linear::Claim;
use super::log::Span;
use super::replica::LARGEST_TO_SPACE;
use super::space::Space;
use super::{RawHeap, WORD, os};
use crate::{Collector, Config, OutOfMemory};

/// Small enough for ten thousand idle heaps.
const FIRST_NURSERY: usize = 16 << 10;
/// Small enough to stay in cache, and for a pause to be well under a millisecond.
const FULL_NURSERY: usize = 1 << 20;
/// Enough for the largest short object to be a small one.
const MIN_NURSERY: usize = 4 << 10;
/// A small heap gets up to this much room beyond twice its live data, as that is cheap.
pub(super) const GENEROUS_ROOM: usize = 8 << 20;
/// Under a lower limit, rounding up to huge pages would waste too much of it.
const MIN_LIMIT_FOR_HUGE_PAGES: usize = 32 << 20;
/// Minor collections never notice that old data has died. So a major collection is due once the
/// program has allocated this many times the heap's size, which is rare enough to cost little.
const TURNOVERS_BETWEEN_MAJORS: u64 = 32;

#[derive(Debug)]
pub(super) struct Sizing {
    /// The size of each half. Both are mapped at least this large.
    pub(super) half: usize,
    /// The bytes that the client has charged.
    pub(super) charged: usize,
    /// The part of `charged` that is for the client's replicas of its root slots.
    pub(super) root_replicas: usize,
    /// The peak of `charged` since the allocator was last trimmed.
    pub(super) peak_charged: usize,
    /// The size from which an object is large.
    pub(super) large_threshold: usize,
    /// The size that the nursery aims for, and in any heap the least allocation between
    /// collections. Unless the client chose it, it starts small, and grows to `max_nursery` as the
    /// program allocates.
    nursery_target: usize,
    pub(super) max_nursery: usize,
    /// The large and charged bytes at which a major collection is due.
    pub(super) outside_trigger: usize,
    /// The large and charged bytes for which the system is known to have room.
    pub(super) checked_outside: usize,
    /// The total bytes allocated as of the last major collection.
    allocated_at_major: u64,
    /// The bytes that the last major collection left free in the active half.
    pub(super) room_at_major: usize,
    /// How much of the nursery is used before it is collected, if not all.
    pub(super) nursery_in_use: usize,
    pub(super) huge_pages: bool,
    /// A request has failed, and the heap has been crowded ever since.
    pub(super) reserve_is_open: bool,
    /// A collection that could not report an error found the heap too near the limit to go on.
    pub(super) failure_is_due: bool,
    /// The bytes that are allowed for now beyond the limit.
    pub(super) overdraft: usize,
    /// The heap's share of linear memory. `None` except in WebAssembly.
    pub(super) claim: Option<Claim>,
}

impl Sizing {
    pub(super) fn new(config: &Config, charged: usize) -> Sizing {
        let incremental = config.collector == Collector::Incremental;
        let generational = config.collector.has_nursery();
        let usual_nursery = (config.max_memory / 16).min(FULL_NURSERY);
        let chosen = config.nursery.filter(|_| generational);
        let chosen = chosen.map(|bytes| bytes.max(FIRST_NURSERY).min(config.max_memory / 4));
        let max_nursery = chosen.unwrap_or(usual_nursery).max(MIN_NURSERY) / WORD * WORD;
        let large_threshold = max_nursery.min(FULL_NURSERY) / 4;
        Sizing {
            half: 0,
            charged,
            root_replicas: 0,
            peak_charged: charged,
            large_threshold: if generational { large_threshold } else { usize::MAX },
            nursery_target: max_nursery.min(chosen.map_or(FIRST_NURSERY, |_| usize::MAX)),
            max_nursery,
            outside_trigger: charged.saturating_add(max_nursery).saturating_mul(2),
            checked_outside: charged.saturating_add(UNCHECKED),
            allocated_at_major: 0,
            room_at_major: usize::MAX,
            nursery_in_use: usize::MAX,
            huge_pages: !incremental && config.max_memory >= MIN_LIMIT_FOR_HUGE_PAGES,
            reserve_is_open: false,
            failure_is_due: false,
            overdraft: 0,
            claim: os::IS_LINEAR.then(|| Claim::new(config.max_memory, charged)),
        }
    }

    pub(super) fn add_charge(&mut self, bytes: usize) {
        self.charged += bytes;
        self.peak_charged = self.peak_charged.max(self.charged);
    }

    /// Raises the nursery's target size, to at least what an object of `bytes` needs.
    pub(super) fn raise_nursery_target(&mut self, bytes: usize) {
        self.nursery_target =
            self.nursery_target.max(bytes).saturating_mul(4).min(self.max_nursery) / WORD * WORD;
    }
}

impl RawHeap {
    /// The size of each half, if the client chose it.
    pub(super) fn fixed_half(&self) -> Option<usize> {
        match self.config.collector {
            Collector::Fixed(both) => Some(both / 2 / WORD * WORD),
            _ => None,
        }
    }

    /// The size of half that suits `live` bytes of live data.
    fn wanted_half(&self, live: usize) -> usize {
        // A major collection also scans the large objects and the client's tables, so their size
        // also lengthens the time until the next one.
        let work = live.saturating_add(self.outside() / 2);
        let room = work.saturating_add(work.saturating_mul(2).min(GENEROUS_ROOM));
        let nurseries = if self.is_generational() { 3 } else { 1 };
        let wanted =
            live.saturating_add(room).saturating_add(nurseries * self.sizing.nursery_target);
        self.fixed_half().unwrap_or(wanted.min(self.present_limit() / 2) / WORD * WORD)
    }

    /// The first touch of a huge page can take longer than the incremental collector's whole step.
    pub(super) fn allows_huge_pages(&self) -> bool {
        self.config.collector != Collector::Incremental
    }

    /// The size at which to map a half of `wanted` bytes. The old space grows during a cycle, when
    /// it can't be remapped, so a heap that may take steps maps more if the system can spare it.
    fn mapping_for(&self, wanted: usize) -> usize {
        let has_spare = || self.leaves_headroom(wanted.saturating_mul(6));
        if self.is_incremental() || self.may_change_to_steps() && has_spare() {
            wanted.saturating_mul(2).min(self.present_limit() / 2).max(wanted)
        } else {
            wanted
        }
    }

    fn map_half(&self, half: usize) -> Option<Space> {
        Space::new(half.checked_add(HALF_RESERVE)? / WORD * WORD, self.sizing.huge_pages)
    }

    /// The address space that an incremental heap reserves for each half, since it can't remap
    /// either during a cycle. That is all that a half could ever use, if the system can easily
    /// spare it.
    fn reservation(&self) -> usize {
        if !self.is_incremental() || !os::HAS_MAPPINGS {
            return 0;
        }
        let most = (self.config.max_memory as u64 / 2).min(LARGEST_TO_SPACE) as usize;
        let mut sizes = std::iter::successors(Some(most), |&size| (size > 0).then_some(size / 2));
        sizes.find(|&size| self.leaves_headroom(size.saturating_mul(4))).unwrap_or(0)
    }

    /// After each collection of an incremental heap: lets the halves grow as far as a cycle could
    /// need, and sets the nursery's length.
    pub(super) fn make_room_for_steps(&mut self, request: usize) {
        let used = self.active.used();
        let needed = (used + 2 * self.sizing.nursery_target).saturating_add(used / 2) / WORD * WORD;
        if self.max_half(self.large.dead_footprint()) < Some(used + self.sizing.nursery_target) {
            self.large.trim_dead_to(0);
        }
        let greatest = self.max_half(self.large.dead_footprint()).unwrap_or(0);
        let half = needed.min(greatest);
        self.sizing.half = self.sizing.half.max(half);
        self.sizing.nursery_in_use = self.pace.nursery.max(request);
    }

    /// Returns the write log's soft limit and capacity, in entries.
    pub(super) fn log_size(&self) -> (usize, usize) {
        let capacity = RememberedSet::cost(self.nursery.capacity()) / 2 / size_of::<Span>();
        (self.buffer_soft_limit((capacity * 3 / 4).min(self.pace.max_writes())), capacity)
    }

    pub(super) fn map_first_spaces(&mut self, live: usize) -> Result<(), OutOfMemory> {
        let affordable = self.affordable_half(0, false).ok_or(OutOfMemory::Limit)?;
        if affordable < self.fixed_half().unwrap_or(live) {
            return Err(OutOfMemory::Limit);
        }
        // Little room at first, so that a heap made from an image costs little more than its copy.
        let half = self.fixed_half().unwrap_or((live + self.wanted_half(0)).min(affordable));
        if half < live {
            return Err(OutOfMemory::HalfFull);
        }
        let will_change = self.may_change_to_steps() && live > MAX_WORK_AT_ONCE / 2;
        let for_steps = if will_change { self.mapping_for(self.wanted_half(live)) } else { 0 };
        let capacity = half.max(self.reservation()).max(for_steps);
        self.active = self.map_half(capacity).ok_or(OutOfMemory::System)?;
        self.spare = self.map_half(capacity).ok_or(OutOfMemory::System)?;
        self.pace.trigger = self.wanted_half(live) / 4 * 3 + 2 * self.sizing.max_nursery;
        self.sizing.half = half;
        self.resize_nursery();
        if self.is_incremental() {
            self.sizing.nursery_in_use = self.pace.nursery;
        }
        let missing = self.is_generational() && self.nursery.capacity() == 0;
        if missing { Err(OutOfMemory::System) } else { Ok(()) }
    }

    /// Makes the empty half as large as `wanted`, or as near to it as the system allows. The old
    /// mapping goes only once a new one is in hand.
    fn grow_spare(&mut self, wanted: usize) {
        let capacity = self.spare.capacity() - HALF_RESERVE;
        if wanted <= capacity {
            return;
        }
        // Ask for more: address space is cheap, and a mapping that is kept has its pages ready.
        let mut growth = wanted.saturating_add(wanted / 2) - capacity;
        while growth > capacity / 16 {
            if let Some(mut space) = self.map_half(capacity + growth)
                && (space.capacity() < UNCHECKED || self.leaves_headroom(0))
            {
                self.spare.give_pages(0, &mut space, usize::MAX, usize::MAX);
                self.spare = space;
                return;
            }
            growth /= 2;
        }
    }

    /// Before a flip: maps a to-space with room to grow even if everything lives.
    pub(super) fn prepare_to_space(&mut self, request: usize) {
        let request = if self.is_under_limit(request, 0) { request } else { 0 };
        let wanted = self.wanted_half(self.movable().saturating_add(request));
        if os::IS_LINEAR {
            self.grow_halves_in_place(wanted);
        } else {
            self.grow_spare(self.mapping_for(wanted));
        }
    }

    /// The size of half that suits `live` bytes of live data and a waiting `request`.
    fn suitable_half(&self, live: usize, request: usize) -> usize {
        let needed = live.saturating_add(request);
        // A request that is going to be refused must not leave the halves swollen.
        self.wanted_half(if self.is_under_limit(needed, 0) { needed } else { live })
    }

    /// [`RawHeap::suitable_half`], as far as the limit and the mappings allow.
    pub(super) fn half_for(&self, live: usize, request: usize) -> usize {
        let greatest = self.max_half(0).unwrap_or(0);
        let wanted = self.fixed_half().map_or(self.suitable_half(live, request), |_| greatest);
        wanted.min(greatest).max(self.active.used())
    }

    /// How much of the active and the spare half should stay resident. The next copy will need
    /// about as much as the last, and a small half keeps all its pages.
    pub(super) fn pages_to_keep(&self, half: usize) -> [usize; 2] {
        // The old space goes on growing during a cycle.
        let active = if self.is_incremental() { half.saturating_add(half / 4) } else { half };
        let greatest = self.max_half(0).unwrap_or(0).max(half);
        [active.min(greatest), half.min(self.active.used() + GENEROUS_ROOM)]
    }

    /// After a flip: fits the spaces to the live data and a request that is waiting.
    pub(super) fn resize_halves(&mut self, live: usize, request: Request) {
        let is_filling = matches!(request, Request::Halves(_));
        let (used, request) = (self.active.used(), request.in_halves());
        if self.fixed_half().is_none() {
            let wanted = self.mapping_for(self.suitable_half(live, request));
            let half = wanted.min(self.affordable_half(0, true).unwrap_or(0)).max(used);
            if os::IS_LINEAR { self.fit_halves(half) } else { self.remap_spare(half) }
        }
        self.sizing.reserve_is_open &= self.is_crowded(used);
        self.sizing.half = self.half_for(live, request);
        let [active, spare] = self.pages_to_keep(self.sizing.half);
        if is_filling {
            self.spare.give_pages(spare, &mut self.active, active, usize::MAX);
        }
        self.active.release_beyond(active);
        self.spare.release_beyond(spare);

        let rest = live + 2 * self.sizing.max_nursery;
        self.sizing.outside_trigger = self.outside().saturating_mul(2).saturating_add(rest);
        // The halves may have taken the memory that dead objects released.
        self.sizing.checked_outside = self.sizing.checked_outside.min(self.outside() + UNCHECKED);
        self.sizing.allocated_at_major = self.stats.allocated;
        self.sizing.room_at_major = self.sizing.half - used;
        self.sizing.failure_is_due = false;
        if self.is_incremental() {
            self.sizing.room_at_major = self.room_for_cycle();
            let least = used + used / 8 + self.sizing.max_nursery;
            self.pace.trigger = self.trigger_for(self.wanted_half(live)).max(least);
        }
    }

    /// The size of the old space at which to start a cycle, so that it ends near `half`. An adaptive
    /// heap also allows for its large replicas, so that steps don't raise its peak.
    fn trigger_for(&self, half: usize) -> usize {
        match self.config.collector {
            Collector::Adaptive => (half / 16 * 15).saturating_sub(self.large.bytes_with_slots()),
            _ => half / 8 * 7,
        }
    }

    fn remap_spare(&mut self, half: usize) {
        self.grow_spare(half);
        if (self.spare.capacity() - HALF_RESERVE) / 8 > half
            && !(self.is_incremental() && os::HAS_MAPPINGS)
            && let Some(smaller) = self.map_half(2 * half)
        {
            self.spare = smaller;
        }
    }

    /// Grows the empty nursery to its target size, for which the limit always leaves room, and fits
    /// the remembered set to it.
    pub(super) fn resize_nursery(&mut self) {
        let size = self.sizing.nursery_target;
        let (bytes, max_soft_limit) = match self.is_incremental() {
            true => (RememberedSet::cost(size) / 2, 2 * self.pace.max_writes()),
            // Until the first collection only root handles are old, and many heaps never collect.
            false if size == FIRST_NURSERY && size < self.sizing.max_nursery => {
                (RememberedSet::cost(size) / 2, usize::MAX)
            }
            false => (RememberedSet::cost(size), usize::MAX),
        };
        // A change to steps makes the set smaller, to leave room for the log.
        if self.is_generational()
            && (size > self.nursery.capacity() || bytes < self.remembered.slots.bytes())
            && let Some(nursery) = Space::new(size, false)
            && let Some(remembered) =
                RememberedSet::new(nursery.region(), bytes, self.buffer_soft_limit(max_soft_limit))
        {
            self.nursery = nursery;
            self.remembered = remembered;
        }
    }

    /// Whether a minor collection is sure to leave the old space room for a full nursery. Near the
    /// limit there may never be that much room, so a minor collection also suffices until half of
    /// the room left by the last major collection is used.
    pub(super) fn minor_suffices(&self) -> bool {
        // The halves of an incremental heap grow without a major collection.
        let reach = if self.is_incremental() { self.room_to_grow() } else { 0 };
        let half = self.sizing.half.max(self.movable() + reach);
        let is_roomy = self.movable() + self.sizing.nursery_target <= half;
        let is_no_tighter = half - self.active.used() > self.sizing.room_at_major / 2;
        let has_overflowed = self.remembered.overflowed || self.log.overflowed;
        self.is_generational() && !has_overflowed && (is_roomy || is_no_tighter)
    }

    /// Whether to make a major collection even though a minor one would suffice.
    pub(super) fn major_is_due(&self) -> bool {
        self.sizing.failure_is_due || self.has_turned_over() && !self.takes_steps()
    }

    pub(super) fn has_turned_over(&self) -> bool {
        let held = (self.movable() + self.outside()).max(4 * FULL_NURSERY) as u64;
        let allocated = self.stats.allocated - self.sizing.allocated_at_major;
        allocated / TURNOVERS_BETWEEN_MAJORS > held
    }
}
