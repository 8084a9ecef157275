//! A space: a block that fills with objects from its start.

use super::os::{self, Block, CHUNK};
use super::{Object, WORD, Word};

/// A range of addresses. `first` is tagged as a reference, so one comparison tells both that a word
/// is a reference and that it points into the range.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Region {
    pub(super) first: u64,
    pub(super) bytes: u64,
}

impl Region {
    pub(super) const EVERYWHERE: Region = Region { first: Word::TAG, bytes: 1 << 48 };

    pub(super) fn is_empty(self) -> bool {
        self.bytes == 0
    }

    #[inline(always)]
    pub(super) fn is_target_of(self, word: Word) -> bool {
        word.0.wrapping_sub(self.first) < self.bytes
    }

    #[inline(always)]
    pub(super) fn holds(self, slot: *mut Word) -> bool {
        (slot.addr() as u64).wrapping_add(Word::TAG).wrapping_sub(self.first) < self.bytes
    }
}

/// One half of the heap, or the nursery.
#[derive(Debug, Default)]
pub(super) struct Space {
    block: Block,
    /// The end of the objects. While the space is being allocated in, `RawHeap::free` replaces it.
    pub(super) free: usize,
    /// The length of the prefix that has been written, and so is resident.
    touched: usize,
}

impl Space {
    pub(super) fn new(capacity: usize, huge_pages: bool) -> Option<Space> {
        let block = Block::new(capacity, huge_pages)?;
        Some(Space { free: block.start(), block, touched: 0 })
    }

    /// See [`Block::resize_pair`]. The objects of `active` must fit, and `spare` must have none.
    pub(super) fn resize_pair(active: &mut Space, spare: &mut Space, capacity: usize) -> bool {
        assert!(active.used() < capacity && spare.used() == 0);
        let has_resized = Block::resize_pair(&mut active.block, &mut spare.block, capacity);
        spare.free = spare.start();
        has_resized
    }

    pub(super) fn start(&self) -> usize {
        self.block.start()
    }

    pub(super) fn capacity(&self) -> usize {
        self.block.bytes()
    }

    pub(super) fn used(&self) -> usize {
        self.free - self.start()
    }

    pub(super) fn region(&self) -> Region {
        Region { first: self.start() as u64 | Word::TAG, bytes: self.capacity() as u64 }
    }

    /// Drops every object at once.
    ///
    /// # Safety
    /// No reference to those objects is used again.
    pub(super) unsafe fn clear(&mut self, poison: bool) {
        if poison {
            let first = Object::at(self.start());
            for index in 0..self.used() / WORD {
                // SAFETY: the used part lies in the block, and the caller is done with it.
                unsafe { first.place(index).write(Word::POISON) }
            }
            os::asan_poison(self.start(), self.used());
        }
        self.touched = self.touched.max(self.used());
        self.free = self.start();
    }

    /// Makes the next `bytes` resident, but not in a space that is still small.
    pub(super) fn prefault(&mut self, bytes: usize) {
        let (from, to) = (self.touched.max(self.used()), self.used().saturating_add(bytes));
        if from < to && bytes < self.used() / 16 {
            self.touched = to.min(self.capacity());
            self.block.populate(from..to);
        }
    }

    /// Moves about `most` bytes of the resident pages that lie beyond the objects and the first
    /// `keep` bytes to `other`, as far as its first `wanted` bytes lack them. That is many times
    /// quicker than releasing pages here and faulting them in there. Returns whether any moved.
    pub(super) fn give_pages(
        &mut self,
        keep: usize,
        other: &mut Space,
        wanted: usize,
        most: usize,
    ) -> bool {
        let mut moved = 0;
        while moved < most
            && let Some(from) = (self.touched / CHUNK * CHUNK).checked_sub(CHUNK)
            && from >= keep.max(self.used())
            && let to = other.touched.max(other.used()).next_multiple_of(CHUNK)
            && to + CHUNK <= wanted.min(other.capacity())
            // SAFETY: in both spaces, the chunk lies beyond every object.
            && unsafe { self.block.move_chunk(from, &mut other.block, to) }
        {
            // SAFETY: every object lies below the chunk.
            unsafe { self.block.release(from + CHUNK..self.touched) };
            self.touched = from;
            other.touched = to + CHUNK;
            moved += CHUNK;
        }
        moved > 0
    }

    /// Releases the resident pages beyond the objects and the first `keep` bytes.
    pub(super) fn release_beyond(&mut self, keep: usize) {
        let keep = keep.max(self.used());
        if self.touched > keep {
            // SAFETY: every object lies below `used`.
            unsafe { self.block.release(keep..self.capacity()) };
            self.touched = keep;
        }
    }

    /// Like [`Space::release_beyond`], for about `most` bytes. Returns whether there were any.
    pub(super) fn release_some(&mut self, keep: usize, most: usize) -> bool {
        let lowest = self.touched.saturating_sub(most) / os::MIN_RELEASE * os::MIN_RELEASE;
        let (from, to) = (keep.max(self.used()).max(lowest), self.touched);
        if from < to {
            // SAFETY: every object lies below `used`, and nothing is resident beyond `touched`.
            unsafe { self.block.release(from..to) };
            self.touched = from;
        }
        from < to
    }
}

/// The objects that lie end to end in a range of addresses.
///
/// # Safety
/// The range is filled with current objects, for as long as the iterator is used.
pub(super) unsafe fn objects_between(start: usize, end: usize) -> impl Iterator<Item = Object> {
    let mut next = start;
    std::iter::from_fn(move || {
        let object = (next < end).then_some(Object::at(next))?;
        // SAFETY: each object ends where the next begins.
        next += unsafe { object.layout().bytes() };
        Some(object)
    })
}
