//! The heap, and allocation in it.

use std::time::Duration;

use super::adaptive::{MAX_WORK_AT_ONCE, Mode};
use super::barrier::RememberedSet;
use super::cycle::Cycle;
use super::large::LargeSpace;
use super::linear::block_failure;
use super::log::Log;
use super::pace::Pacer;
use super::pretenure::Pretenuring;
use super::sizing::Sizing;
use super::space::{Space, objects_between};
use super::stress::Aids;
use super::weak::WeakList;
use super::{Client, Fresh, Layout, Marks, Object, RootTable, WORD, Word, os};
use crate::timer::{Timer, system_timer};
use crate::{Cause, Collection, Config, Observer, OutOfMemory, Stats};

/// A garbage-collected heap that hands out bare addresses. Its users must keep them current.
pub struct RawHeap {
    /// Where the next object goes: in the nursery as a rule, and otherwise at the end of `active`.
    pub(super) free: usize,
    /// How far [`RawHeap::bump`] may go. Zero if every allocation must take the slow path.
    pub(super) limit: usize,
    /// How far allocation may go before a collection.
    pub(super) end: usize,
    pub(super) remembered: RememberedSet,
    pub(super) log: Log,
    pub(super) root_table: RootTable,
    pub(super) nursery: Space,
    /// The half in use. It becomes from-space at the next flip.
    pub(super) active: Space,
    /// The half that is empty, except during a cycle. It is always large enough for all that
    /// `active` and the nursery hold.
    pub(super) spare: Space,
    pub(super) large: LargeSpace,
    pub(super) weak_list: WeakList,
    pub(super) marks: Marks,
    pub(super) sizing: Sizing,
    pub(super) mode: Mode,
    pub(super) pretenuring: Pretenuring,
    pub(super) cycle: Cycle,
    pub(super) pace: Pacer,
    pub(super) config: Config,
    pub(super) observer: Option<Box<dyn Observer + Send>>,
    pub(super) stats: Stats,
    /// The size of all objects after the last collection.
    pub(super) survived: usize,
    pub(super) aids: Aids,
    pub(super) timer: Timer,
}

impl RawHeap {
    pub fn new(config: Config) -> Result<RawHeap, OutOfMemory> {
        RawHeap::with_room_for(config, 0, 0)
    }

    /// A heap whose active half can take `live` bytes, with `charged` bytes counted already.
    pub(super) fn with_room_for(
        config: Config,
        live: usize,
        charged: usize,
    ) -> Result<RawHeap, OutOfMemory> {
        let mut heap = RawHeap {
            free: 0,
            limit: 0,
            end: 0,
            remembered: RememberedSet::default(),
            log: Log::default(),
            root_table: RootTable::default(),
            nursery: Space::default(),
            active: Space::default(),
            spare: Space::default(),
            large: LargeSpace::default(),
            weak_list: WeakList::default(),
            marks: Marks::default(),
            sizing: Sizing::new(&config, charged),
            mode: Mode::first(&config),
            pretenuring: Pretenuring::default(),
            cycle: Cycle::default(),
            pace: Pacer::new(&config),
            config,
            observer: None,
            stats: Stats::default(),
            survived: live,
            aids: Aids::default(),
            timer: system_timer,
        };
        heap.map_first_spaces(live)?;
        heap.resume_allocation();
        heap.note_peak_footprint();
        Ok(heap)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub(super) fn is_generational(&self) -> bool {
        self.config.collector.has_nursery()
    }

    /// Sets the observer of all collections. While there is one, [`RawHeap::bump`] always fails, so
    /// that the client sees every allocation on its slow path.
    pub fn set_observer(&mut self, observer: Option<Box<dyn Observer + Send>>) {
        // The old observer is dropped last, in case its destructor panics.
        let _old = std::mem::replace(&mut self.observer, observer);
        self.pause_allocation();
        self.close_window();
        self.resume_allocation();
    }

    /// Sets the clock that measures pauses. `timer` returns the time since some fixed moment.
    pub fn set_timer(&mut self, timer: fn() -> Duration) {
        self.timer = timer;
    }

    /// Makes [`RawHeap::bump`] fail after `bytes` more, so that a client can sample allocations.
    /// This lasts until the heap's next slow path, and does not change when collections happen.
    pub fn stop_bumping_after(&mut self, bytes: usize) {
        if self.config.stress == 0 {
            self.limit = self.limit.min(self.free.saturating_add(bytes));
        }
    }

    /// Lets the descriptors below `count` be marked, and so be found dead.
    pub fn declare_descriptors(&mut self, count: usize) -> Result<(), OutOfMemory> {
        self.marks.declare(count).ok_or(OutOfMemory::System)
    }

    /// The fast path of allocation: takes `bytes`, a small multiple of a word, if they fit.
    ///
    /// # Safety
    /// The caller fills them with whole objects before the heap is used again.
    #[inline(always)]
    pub unsafe fn bump(&mut self, bytes: usize) -> Option<Fresh> {
        let start = self.free;
        if start + bytes > self.limit {
            std::hint::cold_path();
            return None;
        }
        self.free = start + bytes;
        Some(Fresh(Object::at(start)))
    }

    /// Allocates an object, collecting first if need be. Its raw bytes are zero, and its slots hold
    /// `fill`, which must not be a reference.
    #[inline(always)]
    pub fn allocate(
        &mut self,
        layout: Layout,
        fill: Word,
        client: &mut dyn Client,
    ) -> Result<Fresh, OutOfMemory> {
        if let Some(fresh) = self.try_allocate(layout, fill) {
            return Ok(fresh);
        }
        let (object, is_zeroed) = self.allocate_slowly(layout, client)?;
        // SAFETY: `layout.bytes()` were just allocated, and `fill` has been checked.
        unsafe {
            let fresh = initialise(object, layout, fill, is_zeroed);
            if self.is_large(layout) {
                object.set_large(true);
            }
            Ok(fresh)
        }
    }

    /// Like [`RawHeap::allocate`], but returns `None` unless bumping `free` is enough.
    #[inline(always)]
    pub fn try_allocate(&mut self, layout: Layout, fill: Word) -> Option<Fresh> {
        assert!(fill.object().is_none());
        let is_small = !self.is_large(layout) && layout.bytes() <= self.end - self.free;
        if !is_small || self.config.stress > 0 {
            return None;
        }
        // SAFETY: the bytes are filled at once.
        unsafe { Some(initialise(self.bump(layout.bytes())?.object(), layout, fill, false)) }
    }

    #[inline(always)]
    fn is_large(&self, layout: Layout) -> bool {
        layout.header().is_long() && layout.bytes() >= self.sizing.large_threshold
    }

    /// Finds room for an object. Also returns whether that memory is already zeroed.
    #[inline(never)]
    fn allocate_slowly(
        &mut self,
        layout: Layout,
        client: &mut dyn Client,
    ) -> Result<(Object, bool), OutOfMemory> {
        let bytes = layout.bytes();
        self.apply_test_aids(client)?;
        if self.wants_collection() {
            self.collect(Collection::Minor, client);
        } else if self.outgrows_small_start(bytes) {
            let cause = if self.is_generational() { Cause::NurseryFull } else { Cause::HalfFull };
            self.collect_because(Collection::Minor, cause, client);
        }
        if self.is_large(layout) {
            return self.allocate_large(layout, client);
        }
        if bytes > self.end - self.free {
            self.make_room(bytes, client)?;
        }
        let object = Object::at(self.free);
        self.free += bytes;
        os::asan_unpoison(object.address(), bytes);
        self.set_limit();
        if self.config.stress > 0 {
            self.open_stress_window();
        }
        Ok((object, false))
    }

    fn allocate_large(
        &mut self,
        layout: Layout,
        client: &mut dyn Client,
    ) -> Result<(Object, bool), OutOfMemory> {
        let bytes = layout.bytes();
        if layout.slots() > MAX_WORK_AT_ONCE / 2 {
            self.change_to_steps_if_large(layout.slots());
        }
        let (is_incremental, huge_pages) = (self.is_incremental(), self.allows_huge_pages());
        // Empty the nursery, so that the new object can't be filled with young references. No minor
        // collection then has to scan it whole, which could exceed the pause target.
        if is_incremental && layout.slots() > 0 && !self.is_nursery_empty() {
            self.collect_because(Collection::Minor, Cause::Pacing, client);
        }
        self.make_room_outside(LargeSpace::cost(bytes), client)?;
        let mut allocation = self.large.allocate(bytes, huge_pages);
        if allocation.is_none() {
            self.collect_for_outside(LargeSpace::cost(bytes), Cause::Limit, client)?;
            self.large.trim_dead_to(0);
            allocation = match os::IS_LINEAR {
                true => self.allocate_between_halves(bytes, client),
                false => self.large.allocate(bytes, huge_pages),
            };
        }
        if is_incremental {
            self.large.clear_fresh();
        }
        if allocation.is_some() && layout.slots() > 0 {
            self.large.add_slots(bytes);
        }
        self.note_peak_footprint();
        allocation.ok_or_else(block_failure)
    }

    /// Counts memory that the client is about to take against the limit. It may collect.
    pub fn charge(&mut self, bytes: usize, client: &mut dyn Client) -> Result<(), OutOfMemory> {
        self.apply_test_aids(client)?;
        self.make_room_outside(bytes, client)?;
        if os::IS_LINEAR {
            self.make_room_in_allocator(bytes, client)?;
        }
        self.sizing.add_charge(bytes);
        self.note_peak_footprint();
        Ok(())
    }

    /// Like [`RawHeap::charge`], but it refuses rather than collect.
    #[must_use]
    pub fn try_charge(&mut self, bytes: usize) -> bool {
        let fits = self.fit_outside(bytes)
            && self.system_allows(bytes)
            && (!os::IS_LINEAR || self.claim_charge(bytes).is_ok());
        if fits {
            self.sizing.add_charge(bytes);
            self.note_peak_footprint();
        }
        fits
    }

    /// Undoes a charge.
    pub fn refund(&mut self, bytes: usize) {
        self.sizing.charged -= bytes;
        self.close_reserve();
    }

    /// Writes `free` back to the space that is being allocated in.
    pub(super) fn pause_allocation(&mut self) {
        if self.pretenuring.is_on {
            self.pretenuring.used = self.free - self.active.free;
        } else if self.is_generational() {
            self.nursery.free = self.free;
        } else {
            self.active.free = self.free;
        }
    }

    /// Sets `free` and `end` so that allocation stops while all objects still fit in one half.
    pub(super) fn resume_allocation(&mut self) {
        let room = (self.sizing.half - self.active.used()) / WORD * WORD;
        (self.free, self.end) = if self.is_generational() {
            let length = room.min(self.nursery.capacity()).min(self.sizing.nursery_in_use);
            let used = self.nursery.used() + self.pretenuring.used;
            (self.start_of_new() + used, self.start_of_new() + length)
        } else {
            (self.active.free, self.active.free + room)
        };
        debug_assert!(self.free <= self.end);
        self.set_limit();
    }

    pub(super) fn set_limit(&mut self) {
        let slow =
            self.config.stress > 0 || self.intercepts_allocations() || self.wants_collection();
        self.limit = if slow { 0 } else { self.end };
        if !slow {
            os::asan_unpoison(self.free, self.end - self.free);
        }
    }

    /// Where the objects made since the last collection start, in a heap that has a nursery.
    fn start_of_new(&self) -> usize {
        if self.pretenuring.is_on { self.active.free } else { self.nursery.start() }
    }

    /// The addresses of the objects in the nursery or the window that stands in for it, and of the
    /// others in the active half.
    pub fn ranges(&self) -> [std::ops::Range<usize>; 2] {
        if self.is_generational() {
            [self.start_of_new()..self.free, self.active.start()..self.active.free]
        } else {
            [0..0, self.active.start()..self.free]
        }
    }

    pub(super) fn is_nursery_empty(&self) -> bool {
        self.ranges()[0].is_empty()
    }

    /// The size of all objects that a major collection may have to copy.
    pub(super) fn movable(&self) -> usize {
        self.ranges().iter().map(ExactSizeIterator::len).sum()
    }

    /// The size of all objects, alive or dead.
    pub fn in_use(&self) -> usize {
        self.movable() + self.large.bytes()
    }

    /// The size of each half.
    pub fn half(&self) -> usize {
        self.sizing.half
    }

    /// The addresses of the slots in the remembered set.
    pub fn remembered(&self) -> &[usize] {
        self.remembered.slots.entries()
    }

    /// Every object, alive or dead: the old, the young, and then the large.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let [young, old] = self.ranges();
        // SAFETY: both ranges are full of objects, and the borrow keeps collections away.
        let movable = unsafe {
            objects_between(old.start, old.end).chain(objects_between(young.start, young.end))
        };
        movable.chain(self.large.objects())
    }

    /// All that has been allocated, in bytes.
    pub fn allocated(&self) -> u64 {
        self.stats.allocated + (self.in_use() - self.survived) as u64
    }

    pub fn stats(&self) -> Stats {
        let mut stats = self.stats.clone();
        stats.in_use = self.in_use();
        stats.allocated = self.allocated();
        stats.footprint = self.footprint();
        stats.peak_in_use = stats.peak_in_use.max(stats.in_use);
        stats
    }
}

/// # Safety
/// `layout.bytes()` were just allocated at `object`, and `fill` is not a reference.
#[inline(always)]
unsafe fn initialise(object: Object, layout: Layout, fill: Word, is_zeroed: bool) -> Fresh {
    let raw = layout.first_raw().0;
    // SAFETY: every write lies within `layout.bytes()`, to which nothing else refers yet.
    unsafe {
        object.write_header(layout);
        (layout.first_slot().0..raw).for_each(|index| object.place(index).write(fill));
        if !is_zeroed {
            object.place(raw).write_bytes(0, layout.words() - raw);
        }
    }
    Fresh(object)
}
