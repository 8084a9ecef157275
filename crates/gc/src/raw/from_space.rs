//! What Cheney's loop needs to know of from-space.

use super::large::LargeSpace;
use super::space::Region;
use super::{Object, Word};

/// The objects that are being collected. [`Condemned`] is the textbook from-space. `Originals` in
/// `replica.rs` is the incremental one, whose objects stay in use while they are copied.
///
/// The unsafe methods require an object whose reference [`FromSpace::holds`] accepts.
pub(super) trait FromSpace {
    /// Whether `word` is a reference into from-space.
    fn holds(&self, word: Word) -> bool;

    /// An object's copy, if it has one.
    unsafe fn broken_heart(&mut self, object: Object) -> Option<Object>;

    unsafe fn leave_broken_heart(&mut self, object: Object, copy: Object, bytes: usize);

    /// Whether an object is not to be copied to to-space.
    unsafe fn is_large(&self, object: Object) -> bool;

    /// Keeps a large object alive, and returns the object that references to it should point to.
    unsafe fn keep_large(&mut self, object: Object) -> Object;

    /// Whether the loop should stop before the next object.
    #[inline(always)]
    fn must_stop(&self, _scan: usize, _free: usize) -> bool {
        false
    }

    /// Whether the loop must stop even within an object, which is then scanned again later.
    #[inline(always)]
    fn is_spent(&self) -> bool {
        false
    }

    /// Called when the loop has finished scanning an object.
    #[inline(always)]
    fn scanned(&mut self, _bytes: usize) {}
}

/// From-space while the program is stopped: the nursery, or the whole heap.
pub(super) struct Condemned<'a> {
    pub(super) region: Region,
    pub(super) large: &'a mut LargeSpace,
}

impl FromSpace for Condemned<'_> {
    #[inline(always)]
    fn holds(&self, word: Word) -> bool {
        self.region.is_target_of(word)
    }

    #[inline(always)]
    unsafe fn broken_heart(&mut self, object: Object) -> Option<Object> {
        // SAFETY: from-space stays mapped until the collection is over.
        unsafe { object.broken_heart() }
    }

    #[inline(always)]
    unsafe fn leave_broken_heart(&mut self, object: Object, copy: Object, _: usize) {
        // SAFETY: nothing but the collector reads the original again.
        unsafe { object.leave_broken_heart(copy) }
    }

    #[inline(always)]
    unsafe fn is_large(&self, object: Object) -> bool {
        // SAFETY: the loop asks only of an object that has no broken heart.
        unsafe { object.is_large() }
    }

    #[inline(always)]
    unsafe fn keep_large(&mut self, object: Object) -> Object {
        // SAFETY: the loop asks only of a large object.
        unsafe { self.large.reach(object) };
        object
    }
}
