//! The buffers that the barriers push on.

use std::marker::PhantomData;
use std::ptr;

use super::os::Block;

/// A list that never grows, kept as plain addresses so that machine code can push on it.
#[derive(Debug)]
pub(super) struct Buffer<T> {
    /// Where the next entry goes.
    pub(super) next: usize,
    /// The soft limit, at which [`Buffer::try_push`] refuses. The room beyond it is for writes that
    /// can't be retried after a collection.
    pub(super) nearly_full: usize,
    block: Block,
    entries: PhantomData<T>,
}

/// An empty buffer with no room. It is never nearly full, and `try_push` must not be used on it.
impl<T> Default for Buffer<T> {
    fn default() -> Buffer<T> {
        Buffer { next: 0, nearly_full: 1, block: Block::default(), entries: PhantomData }
    }
}

impl<T: Copy> Buffer<T> {
    /// Makes a buffer for `capacity` entries, which is nearly full at `soft_limit` entries.
    pub(super) fn new(soft_limit: usize, capacity: usize) -> Option<Buffer<T>> {
        assert!(0 < soft_limit && soft_limit <= capacity);
        let block = Block::new(capacity * size_of::<T>(), false)?;
        let (next, nearly_full) = (block.start(), block.start() + soft_limit * size_of::<T>());
        Some(Buffer { next, nearly_full, block, entries: PhantomData })
    }

    #[inline(always)]
    pub(super) fn is_nearly_full(&self) -> bool {
        self.next >= self.nearly_full
    }

    /// Pushes `entry` and returns true, unless the buffer is nearly full.
    ///
    /// # Safety
    /// The buffer was made by [`Buffer::new`].
    #[inline(always)]
    pub(super) unsafe fn try_push(&mut self, entry: T) -> bool {
        if self.is_nearly_full() {
            std::hint::cold_path();
            return false;
        }
        // SAFETY: `nearly_full` is within the block.
        unsafe { ptr::with_exposed_provenance_mut::<T>(self.next).write(entry) };
        self.next += size_of::<T>();
        true
    }

    pub(super) fn bytes(&self) -> usize {
        self.block.bytes()
    }

    pub(super) fn room(&self) -> usize {
        (self.block.start() + self.block.bytes() - self.next) / size_of::<T>()
    }

    /// Pushes `entry` and returns true, unless the buffer is full.
    pub(super) fn push(&mut self, entry: T) -> bool {
        let has_room = self.room() > 0;
        if has_room {
            // SAFETY: `room` found space for a whole entry at `next`.
            unsafe { ptr::with_exposed_provenance_mut::<T>(self.next).write(entry) };
            self.next += size_of::<T>();
        }
        has_room
    }

    fn raw_entries(&self) -> *mut [T] {
        let first = ptr::NonNull::new(ptr::with_exposed_provenance_mut(self.block.start()));
        let length = (self.next - self.block.start()) / size_of::<T>();
        ptr::slice_from_raw_parts_mut(first.unwrap_or(ptr::NonNull::dangling()).as_ptr(), length)
    }

    pub(super) fn entries(&self) -> &[T] {
        // SAFETY: every entry below `next` has been written.
        unsafe { &*self.raw_entries() }
    }

    pub(super) fn entries_mut(&mut self) -> &mut [T] {
        // SAFETY: every entry below `next` has been written, and the block is this buffer's own.
        unsafe { &mut *self.raw_entries() }
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.next = self.next.min(self.block.start() + length * size_of::<T>());
    }
}
