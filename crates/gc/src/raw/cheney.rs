//! Cheney's algorithm (1970). Both collectors run this one loop.
//!
//! ```text
//! to-space:  | black: done | grey: copied, not yet scanned | empty
//!            start         scan                            free
//! ```
//!
//! The grey objects are the queue of a breadth-first search, so the search needs no recursion
//! and no memory of its own. What is never copied stays white: it is the garbage, and is never
//! even looked at.

use super::large::GreyLarge;
use super::space::Region;
use super::{Object, Word, os};
use crate::{Event, Observer};

/// How many words ahead of `scan` a large collection starts to load what they refer to.
const PREFETCH_DISTANCE: usize = 64;

/// The state of one collection.
///
/// Its methods are unsafe for one reason: every reference that they meet must name an object
/// or a broken heart, and to-space must have room for all the condemned objects.
pub(super) struct Copier<'a, O: ?Sized = ()> {
    /// The first object whose references have not been forwarded.
    pub(super) scan: usize,
    /// Where the next copy goes.
    pub(super) free: usize,
    /// What is being collected: the nursery, or everything.
    pub(super) condemned: Region,
    pub(super) large: GreyLarge,
    pub(super) observer: &'a mut O,
}

impl<'a, O: Observer + ?Sized> Copier<'a, O> {
    /// Starts to copy into to-space at `start`.
    pub(super) fn flip(condemned: Region, start: usize, observer: &'a mut O) -> Self {
        observer.observe(Event::Flip { start });
        Copier { scan: start, free: start, condemned, large: GreyLarge::default(), observer }
    }

    /// Makes the reference in a slot name the one copy of its object.
    #[inline(always)]
    pub(super) unsafe fn forward(&mut self, slot: *mut Word) {
        // SAFETY: see `Copier`. Only references pass the test against `condemned`.
        unsafe {
            if !self.condemned.is_target_of(*slot) {
                return;
            }
            let object = Object::at(((*slot).0 - Word::TAG) as usize);
            let from = object.address();
            self.observer.observe(Event::Forward { slot: slot.addr(), object: from });

            if let Some(copy) = object.broken_heart() {
                self.observer.observe(Event::FollowBrokenHeart { from, to: copy.address() });
                *slot = Word::reference(copy);
            } else if object.is_large() {
                self.observer.observe(Event::KeepLarge { object: from });
                self.large.reach(object);
            } else {
                let copy = self.copy(object);
                object.leave_broken_heart(copy);
                self.observer.observe(Event::LeaveBrokenHeart { from, to: copy.address() });
                *slot = Word::reference(copy);
            }
        }
    }

    /// Copies an object to `free`, and advances `free`.
    #[inline(always)]
    unsafe fn copy(&mut self, object: Object) -> Object {
        let copy = Object::at(self.free);
        // SAFETY: see `Copier`. The two spaces don't overlap.
        let bytes = unsafe { object.copy_to(copy) };
        self.observer.observe(Event::Copy { from: object.address(), to: self.free, bytes });
        self.free += bytes;
        copy
    }

    /// Scans the grey objects, and those that this makes grey, until `scan` catches up with
    /// `free`. It stops early, and gives the object at `scan`, if that one is not `familiar`.
    #[inline(never)]
    pub(super) unsafe fn scan<const PREFETCH: bool>(
        &mut self,
        familiar: impl Fn(Object) -> bool,
    ) -> Option<Object> {
        while self.scan < self.free {
            let object = Object::at(self.scan);
            if !familiar(object) {
                return Some(object);
            }
            // SAFETY: see `Copier`. Copies lie end to end from `scan` to `free`.
            unsafe {
                let (slots, bytes) = object.slots_and_size();
                for slot in slots {
                    if PREFETCH {
                        self.prefetch(slot.wrapping_add(PREFETCH_DISTANCE));
                    }
                    self.forward(slot);
                }
                self.observer.observe(Event::Scanned { object: self.scan, bytes });
                self.scan += bytes;
            }
        }
        None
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
