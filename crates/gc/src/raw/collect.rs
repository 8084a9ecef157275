//! Minor and major collections: what surrounds Cheney's loop.

use std::ptr;
use std::time::Instant;

use super::cheney::Copier;
use super::depth_first::forward_deeply;
use super::space::{Region, objects_between};
use super::{Cell, Cells, Client, Descriptor, Marks, Object, RawHeap, Tracer, Word, os};
use crate::{Collection, CopyOrder, Event, Observer, Report};

/// Prefetching slows down a copy that fits in cache.
const LEAST_TO_PREFETCH: usize = 4 << 20;

impl RawHeap {
    /// Collects now. A minor collection becomes a major one if it would not do.
    pub fn collect(&mut self, kind: Collection, client: &mut dyn Client) {
        // A program may fill the remembered set every time, and so never fill the nursery.
        let asked = self.wants_collection();
        if asked {
            self.sizing.lengthen_stride(0);
        }
        let kind = if self.minor_will_do() { kind } else { Collection::Major };
        self.collect_for(kind, 0, client);
        if asked && kind == Collection::Major {
            self.fail_soon_if_full();
        }
    }

    /// Collects, and sizes the halves for a request that is waiting.
    pub(super) fn collect_for(
        &mut self,
        kind: Collection,
        request: usize,
        client: &mut dyn Client,
    ) {
        self.verify_if_asked(client);
        client.before_collection(kind, self);
        // Half a collection is no heap at all, so nothing may run after one.
        let unwinding = AbortOnDrop;
        let started = Instant::now();
        let before = self.in_use();
        self.stats.allocated += (before - self.survived) as u64;
        self.pause_allocation();

        let old = self.active.used();
        let copied = match kind {
            Collection::Minor => self.minor(client),
            Collection::Major => self.major(request, client),
        };
        self.resume_allocation();

        self.survived = self.in_use();
        let gained = self.active.used().saturating_sub(old);
        let report = Report {
            kind,
            before,
            after: self.survived,
            copied,
            promoted: if self.is_generational() { gained } else { 0 },
            footprint: self.footprint(),
            pause: started.elapsed(),
        };
        self.stats.record(&report);
        std::mem::forget(unwinding);
        self.verify_if_asked(client);
        client.after_collection(&report, self);
    }

    /// Copies what lives in the nursery to the end of the active half.
    fn minor(&mut self, client: &mut dyn Client) -> usize {
        let copied = self.evacuate(Collection::Minor, self.nursery.region(), client);
        self.empty_nursery();
        copied
    }

    /// Flips the halves, and copies all that lives.
    fn major(&mut self, request: usize, client: &mut dyn Client) -> usize {
        self.prepare_to_space(request);
        std::mem::swap(&mut self.active, &mut self.spare);
        self.marks.clear();
        let copied = self.evacuate(Collection::Major, Region::EVERYWHERE, client);

        self.large.sweep();
        self.sizing.charged -= client.sweep(&self.marks, &mut self.cells);
        let poison = self.poisons();
        // SAFETY: every reference to from-space that will be used again has been forwarded.
        unsafe { self.spare.clear(poison) };
        self.empty_nursery();
        self.resize_halves(request);
        copied
    }

    fn empty_nursery(&mut self) {
        let poison = self.poisons();
        // SAFETY: every reference to the nursery that will be used again has been forwarded.
        unsafe { self.nursery.clear(poison) };
        self.remembered.slots.clear();
        self.remembered.overflowed = false;
        self.large.age();
        self.resize_nursery();
    }

    fn poisons(&self) -> bool {
        cfg!(debug_assertions) || self.config.verify || self.config.stress > 0
    }

    /// Copies the live condemned objects to the end of the active half, and gives their bytes.
    fn evacuate(&mut self, kind: Collection, condemned: Region, client: &mut dyn Client) -> usize {
        let start = self.active.free;
        let worst_case = self.spare.used() + self.nursery.used();
        assert!(worst_case <= self.active.capacity() - self.active.used());
        os::permit(start, worst_case);
        self.active.free = match self.observer.take() {
            None => self.copy_live(kind, condemned, client, &mut ()),
            Some(mut observer) => {
                let free = self.copy_live(kind, condemned, client, &mut *observer);
                self.observer = Some(observer);
                free
            }
        };
        // SAFETY: copying is over, and nothing has been freed yet.
        self.sizing.charged -= unsafe { self.watchlist.sweep(kind, condemned, client) };
        self.active.free - start
    }

    fn copy_live<O: Observer + ?Sized>(
        &mut self,
        kind: Collection,
        condemned: Region,
        client: &mut dyn Client,
        observer: &mut O,
    ) -> usize {
        let mut pass = Pass {
            copier: Copier::flip(condemned, self.active.free, observer),
            order: self.config.order,
            kind,
            cells: &mut self.cells,
            marks: &mut self.marks,
        };
        client.trace_roots(kind, &mut pass);
        // SAFETY: `evacuate` checked the room in to-space. The client answers for its roots, and
        // the barrier for the remembered slots, which are still there as old objects don't move.
        unsafe {
            if kind == Collection::Minor {
                for &slot in &self.remembered.slots {
                    pass.forward(ptr::with_exposed_provenance_mut(slot));
                }
                self.large.fresh().for_each(|object| pass.scan_large(object));
                pass.finish::<false>(client);
            } else if self.spare.used() < LEAST_TO_PREFETCH {
                pass.finish::<false>(client);
            } else {
                pass.finish::<true>(client);
            }
        }
        pass.copier.observer.observe(Event::Finish { free: pass.copier.free });
        pass.copier.free
    }
}

/// A [`Copier`], with the edges that lie outside to-space: cells, descriptors and large objects.
struct Pass<'a, O: ?Sized> {
    copier: Copier<'a, O>,
    order: CopyOrder,
    kind: Collection,
    cells: &'a mut Cells,
    marks: &'a mut Marks,
}

impl<O: Observer + ?Sized> Pass<'_, O> {
    #[inline(always)]
    unsafe fn forward(&mut self, slot: *mut Word) {
        // SAFETY: the caller's slot holds a word that was current before the flip.
        unsafe {
            match self.order {
                CopyOrder::BreadthFirst => self.copier.forward(slot),
                CopyOrder::DepthFirst => self.forward_deeply(slot),
            }
        }
    }

    #[cold]
    unsafe fn forward_deeply(&mut self, slot: *mut Word) {
        // SAFETY: as for `forward`. It leaves whole copies from `scan` to `free`, all black.
        unsafe {
            forward_deeply(&mut self.copier, slot);
            for object in objects_between(self.copier.scan, self.copier.free) {
                self.descriptor(object.header().descriptor());
            }
        }
        self.copier.scan = self.copier.free;
    }

    unsafe fn scan_large(&mut self, object: Object) {
        // SAFETY: the caller's object is large and not yet swept, so it is still in place.
        let layout = unsafe {
            object.slots().for_each(|slot| self.forward(slot));
            object.layout()
        };
        self.descriptor(layout.header().descriptor());
        let (object, bytes) = (object.address(), layout.bytes());
        self.copier.observer.observe(Event::Scanned { object, bytes });
    }

    /// Scans until nothing is grey. The first object with each descriptor leads on to whatever
    /// the client keeps for that descriptor.
    unsafe fn finish<const PREFETCH: bool>(&mut self, client: &mut dyn Client) {
        // SAFETY: the caller has forwarded the roots, and the loop gives only whole copies.
        unsafe {
            if self.kind == Collection::Minor {
                self.copier.scan::<false>(|_| true);
                return;
            }
            loop {
                while let Some(descriptor) = self.marks.take_unasked() {
                    client.trace_descriptor(descriptor, self);
                }
                let marks = &*self.marks;
                let familiar = |object: Object| marks.is_marked(object.header().descriptor());
                if let Some(stranger) = self.copier.scan::<PREFETCH>(familiar) {
                    self.descriptor(stranger.header().descriptor());
                } else if let Some(object) = self.copier.large.take() {
                    self.scan_large(object);
                } else {
                    return;
                }
            }
        }
    }
}

impl<O: Observer + ?Sized> Tracer for Pass<'_, O> {
    fn slots(&mut self, slots: &mut [Word]) {
        for slot in slots {
            // SAFETY: a `Client` shows only current words, and each slot once.
            unsafe { self.forward(slot) }
        }
    }

    fn cell(&mut self, cell: Cell) {
        assert!((cell.0 as usize) < self.cells.words.len());
        let slot = self.cells.slot(cell);
        // SAFETY: cells hold only current words, and a `Client` shows each once.
        unsafe { self.forward(slot) }
    }

    fn descriptor(&mut self, descriptor: Descriptor) {
        if self.kind == Collection::Major {
            self.marks.mark(descriptor);
        }
    }
}

struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
    }
}
