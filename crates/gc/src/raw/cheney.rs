//! Cheney's algorithm (1970). Every collector here runs this one loop.
//!
//! A collection copies what is alive from *from-space* to *to-space*, and then drops from-space
//! whole. [`RawHeap::copy_live`] is the algorithm, and [`Copier`] has its three small parts:
//! `forward`, `copy` and `scan`.
//!
//! ```text
//! to-space:  | black: done | grey: copied, not yet scanned | empty
//!            start         scan                            free
//! ```
//!
//! The grey objects are the queue of a breadth-first search, so the search needs no recursion
//! and no memory of its own. What is never copied stays white: it is the garbage, and is never
//! even looked at.
//!
//! Several references may lead to one object, and all must end up at one copy. So once an object is
//! copied, the original's header is overwritten with the address of the copy. This forwarding
//! pointer is called a *broken heart*. Later references to the original take the address from it,
//! which is also why the search ends on cyclic data.

use super::edges::Pass;
use super::from_space::{Condemned, FromSpace};
use super::space::Region;
use super::{Client, Object, RawHeap, Word, os};
use crate::{Collection, Event, Observer};

/// Prefetching slows down a copy that fits in cache.
const MIN_BYTES_TO_PREFETCH: usize = 4 << 20;
/// How many words ahead of `scan` a large collection starts to load what they refer to.
pub(super) const PREFETCH_DISTANCE: usize = 64;

impl RawHeap {
    /// Flips, forwards the roots, and scans until `scan` meets `free`.
    pub(super) fn copy_live<O: Observer + ?Sized>(
        &mut self,
        kind: Collection,
        client: &mut dyn Client,
        observer: &mut O,
    ) {
        let start = self.flip(kind);
        observer.observe(Event::Flip { start });

        let from = Condemned { region: self.condemned(kind), large: &mut self.large };
        let mut pass = Pass {
            copier: Copier { scan: start, free: start, from, observer },
            kind,
            order: self.config.order,
            prefetches: self.spare.used() >= MIN_BYTES_TO_PREFETCH,
            root_table: &mut self.root_table,
            marks: &mut self.marks,
        };
        // SAFETY: `flip` checked the room in to-space. A `Client` traces only current words, and
        // remembered slots belong to old objects or root handles, which are still in place.
        unsafe {
            pass.forward_roots(client, self.remembered.all());
            pass.scan();
            while pass.follow_an_outside_edge(client) {
                pass.scan();
            }
        }

        self.active.free = pass.copier.free;
        observer.observe(Event::Finish { free: self.active.free });
    }

    /// Makes `active` the to-space, and returns the address at which copying starts. A major
    /// collection swaps the halves. A minor collection has the nursery as its from-space, and
    /// copies to the end of the active half.
    fn flip(&mut self, kind: Collection) -> usize {
        let mut worst_case = self.nursery.used();
        if kind == Collection::Major {
            worst_case += self.active.used();
            std::mem::swap(&mut self.active, &mut self.spare);
        }
        assert!(worst_case <= self.active.capacity() - self.active.used());
        os::asan_unpoison(self.active.free, worst_case);
        self.active.free
    }

    /// The region whose objects a collection of this kind either copies or drops.
    pub(super) fn condemned(&self, kind: Collection) -> Region {
        if kind == Collection::Major { Region::EVERYWHERE } else { self.nursery.region() }
    }
}

/// The state of one collection, or of one step.
///
/// All its methods have the same safety requirement: every reference that they meet must point to
/// an object or a broken heart, and to-space must have room for all that from-space holds.
pub(super) struct Copier<'a, F, O: ?Sized> {
    /// The first object whose references have not been forwarded.
    pub(super) scan: usize,
    /// Where the next copy goes.
    pub(super) free: usize,
    pub(super) from: F,
    pub(super) observer: &'a mut O,
}

impl<F: FromSpace, O: Observer + ?Sized> Copier<'_, F, O> {
    /// Points the reference in `slot` at the one copy of its object, copying the object if need be.
    #[inline(always)]
    pub(super) unsafe fn forward(&mut self, slot: *mut Word) {
        // SAFETY: `slot` is valid. If `holds` accepts its word, that is a reference to an object or
        // a broken heart in from-space, which stays mapped until copying ends.
        unsafe {
            if !self.from.holds(*slot) {
                return;
            }
            let object = Object::at(((*slot).0 - Word::TAG) as usize);
            let from = object.address();
            self.observer.observe(Event::Forward { slot: slot.addr(), object: from });

            if let Some(copy) = self.from.broken_heart(object) {
                self.observer.observe(Event::FollowBrokenHeart { from, to: copy.address() });
                *slot = Word::reference(copy);
            } else if self.from.is_large(object) {
                self.observer.observe(Event::KeepLarge { object: from });
                *slot = Word::reference(self.from.keep_large(object));
            } else {
                let copy = self.copy(object);
                self.from.leave_broken_heart(object, copy, self.free - copy.address());
                self.observer.observe(Event::LeaveBrokenHeart { from, to: copy.address() });
                *slot = Word::reference(copy);
            }
        }
    }

    /// Copies an object to `free`, and advances `free`.
    #[inline(always)]
    unsafe fn copy(&mut self, object: Object) -> Object {
        let copy = Object::at(self.free);
        // SAFETY: to-space has room for all of from-space, and the two don't overlap.
        let bytes = unsafe { object.copy_to(copy) };
        self.observer.observe(Event::Copy { from: object.address(), to: self.free, bytes });
        self.free += bytes;
        copy
    }

    /// Scans grey objects until `scan` catches up with `free`. It stops early at an object that
    /// `can_scan` rejects, or when a step's budget is spent.
    #[inline(never)]
    pub(super) unsafe fn scan<const PREFETCH: bool>(&mut self, can_scan: impl Fn(Object) -> bool) {
        while self.scan < self.free {
            let object = Object::at(self.scan);
            if !can_scan(object) || self.from.must_stop(self.scan, self.free) {
                return;
            }
            // SAFETY: whole copies lie end to end from `scan` to `free`, and their slots have not
            // been forwarded or hold references that `forward` leaves alone.
            unsafe {
                let (slots, bytes) = object.slots_and_size();
                for slot in slots {
                    if PREFETCH {
                        self.prefetch(slot.wrapping_add(PREFETCH_DISTANCE));
                    }
                    self.forward(slot);
                    if self.from.is_spent() {
                        return;
                    }
                }
                self.from.scanned(bytes);
                self.observer.observe(Event::Scanned { object: self.scan, bytes });
                self.scan += bytes;
            }
        }
    }

    /// Starts to load the object that a word further on in to-space may refer to.
    #[inline(always)]
    unsafe fn prefetch(&self, ahead: *mut Word) {
        if ahead.addr() < self.free {
            // SAFETY: every word between `scan` and `free` has been written.
            if let Some(object) = unsafe { *ahead }.object() {
                os::prefetch(object.address());
            }
        }
    }
}
