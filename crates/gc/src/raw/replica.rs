//! Replicas: copies that are made while the program goes on using the originals.
//!
//! The program still reads an original's header, so a broken heart can't replace all of it. The
//! header's upper half holds the replica's *number*: its offset in to-space in words, plus one. The
//! hash that was there is kept in the replica.
//!
//! A large object's slots refer to from-space, so it needs a replica too, in a block of its own.
//! That replica is filled a piece at a time, as if the program had written to the whole object.

use super::from_space::FromSpace;
use super::large::LargeSpace;
use super::log::Span;
use super::space::{Region, objects_between};
use super::{Object, RawHeap, WORD, Word, WordIndex};

/// Replica numbers from this one up are indexes into the list of large replicas.
const FIRST_LARGE: u32 = (1 << 31) - (1 << 24);
/// The largest to-space in which every offset has a replica number.
pub(super) const LARGEST_TO_SPACE: u64 = (FIRST_LARGE as u64 - 1) * WORD as u64;

/// The budget that following a reference uses, for its cache miss. Copying a byte uses 1.
pub(super) const REFERENCE_COST: usize = 32;
/// The budget that getting a block from the system uses.
const BLOCK_COST: usize = 8 << 10;

/// Maps originals to their replicas.
#[derive(Debug, Default)]
pub(super) struct Replicas {
    /// The start of to-space.
    pub(super) start: usize,
    large: Vec<LargeReplica>,
}

#[derive(Debug)]
struct LargeReplica {
    object: Object,
    /// How many words at its start have been copied.
    filled: usize,
}

impl Replicas {
    pub(super) fn new(start: usize) -> Replicas {
        Replicas { start, large: Vec::new() }
    }

    /// # Safety
    /// The object is current, or was so before a flip whose from-space has not yet been dropped.
    #[inline(always)]
    pub(super) unsafe fn of(&self, object: Object) -> Option<Object> {
        // SAFETY: the object's header is still mapped, whether or not the flip has happened.
        let number = unsafe { *object.upper_half() };
        if number as i32 <= 0 {
            None
        } else if number < FIRST_LARGE {
            Some(Object::at(self.start + (number as usize - 1) * WORD))
        } else {
            self.large.get((number - FIRST_LARGE) as usize).map(|large| large.object)
        }
    }

    /// How many words of a current object's replica have been filled, if that is a large one.
    #[inline(always)]
    pub(super) unsafe fn filled(&mut self, object: Object) -> Option<&mut usize> {
        // SAFETY: the object is current.
        let number = unsafe { *object.upper_half() };
        self.large.get_mut(number.checked_sub(FIRST_LARGE)? as usize).map(|large| &mut large.filled)
    }
}

/// What one step may still do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// The time left, counted in bytes of copying. The step stops when it reaches zero.
    pub(super) cost: isize,
    /// The step also stops when `scan + free`, as offsets in to-space, reaches this value. Work
    /// outside to-space lowers it.
    pub(super) goal: isize,
}

impl Budget {
    #[inline(always)]
    pub(super) fn spend(&mut self, cost: usize) {
        self.cost -= cost as isize;
    }
}

/// From-space, as a step sees it: everything but to-space, and all of it still in use.
pub(super) struct Originals<'a> {
    pub(super) to_space: Region,
    pub(super) replicas: &'a mut Replicas,
    /// The spans that are yet to be copied from originals to their replicas.
    pub(super) dirty: &'a mut Vec<Span>,
    pub(super) large: &'a mut LargeSpace,
    pub(super) large_threshold: usize,
    /// The bytes that the limit leaves for large replicas.
    pub(super) allowance: usize,
    pub(super) huge_pages: bool,
    pub(super) budget: Budget,
    /// An allocation failed, so the cycle can't be finished.
    pub(super) has_failed: bool,
}

impl Originals<'_> {
    #[cold]
    unsafe fn replicate_large(&mut self, object: Object) -> Option<Object> {
        // SAFETY: the caller's object is current.
        let layout = unsafe { object.layout() };
        let number =
            u32::try_from(self.replicas.large.len()).ok().filter(|&count| count < 1 << 24)?;
        self.allowance = self.allowance.checked_sub(LargeSpace::cost(layout.bytes()))?;
        self.replicas.large.try_reserve(1).and_then(|()| self.dirty.try_reserve(1)).ok()?;
        let replica = self.large.allocate_replica(layout.bytes(), self.huge_pages)?;
        // SAFETY: the block is as large as the original. The rest is filled before the flip.
        unsafe {
            replica.write_header(layout);
            replica.set_large(true);
            *replica.upper_half() = object.upper_half().replace(FIRST_LARGE + number);
        }
        self.replicas.large.push(LargeReplica { object: replica, filled: 0 });
        self.dirty.push(Span::new(object, WordIndex::HEADER, layout.words()));
        self.budget.spend(BLOCK_COST);
        Some(replica)
    }
}

impl FromSpace for Originals<'_> {
    #[inline(always)]
    fn holds(&self, word: Word) -> bool {
        word.object().is_some() && !self.to_space.is_target_of(word)
    }

    #[inline(always)]
    unsafe fn broken_heart(&mut self, object: Object) -> Option<Object> {
        // SAFETY: the caller's object is current.
        unsafe { self.replicas.of(object) }.inspect(|_| self.budget.spend(REFERENCE_COST))
    }

    #[inline(always)]
    unsafe fn leave_broken_heart(&mut self, object: Object, copy: Object, bytes: usize) {
        let number = (copy.address() - self.replicas.start) / WORD + 1;
        // SAFETY: the caller's object is current, and its copy has its hash.
        unsafe { *object.upper_half() = number as u32 };
        self.budget.spend(REFERENCE_COST + bytes);
    }

    /// A heap that was started from an image has objects of any size in its half.
    #[inline(always)]
    unsafe fn is_large(&self, object: Object) -> bool {
        // SAFETY: the caller's object is current.
        unsafe {
            object.header().is_long()
                && (object.is_large() || object.long_layout().bytes() >= self.large_threshold)
        }
    }

    #[inline(always)]
    unsafe fn keep_large(&mut self, object: Object) -> Object {
        // SAFETY: the caller's object is current, or a large replica.
        unsafe {
            // A large object without slots needs no replica, and a replica is kept as it is.
            if object.is_large() && (object.layout().slots() == 0 || self.large.is_reached(object))
            {
                self.large.reach(object);
                return object;
            }
            self.replicate_large(object).unwrap_or_else(|| {
                self.has_failed = true;
                self.budget.cost = 0;
                object
            })
        }
    }

    #[inline(always)]
    fn must_stop(&self, scan: usize, free: usize) -> bool {
        let start = self.replicas.start;
        self.is_spent() || (scan - start + (free - start)) as isize >= self.budget.goal
    }

    #[inline(always)]
    fn is_spent(&self) -> bool {
        self.budget.cost <= 0
    }

    #[inline(always)]
    fn scanned(&mut self, bytes: usize) {
        self.budget.spend(bytes / 4);
    }
}

impl RawHeap {
    /// The object whose header holds the hash: the replica if there is one, or else `object`.
    #[inline(always)]
    pub(super) unsafe fn hash_holder(&self, object: Object) -> Object {
        // SAFETY: the caller's object is current.
        unsafe {
            if !object.has_replica() {
                return object;
            }
            std::hint::cold_path();
            self.cycle.replicas.of(object).unwrap_or(object)
        }
    }

    /// Moves every hash back from its replica, which unlinks the originals from their replicas.
    pub(super) fn unlink_replicas(&mut self) {
        // SAFETY: the active half and the large space hold only current objects.
        unsafe {
            let old = objects_between(self.active.start(), self.active.free);
            for object in old.chain(self.large.objects()) {
                if let Some(replica) = self.cycle.replicas.of(object) {
                    *object.upper_half() = *replica.upper_half();
                }
            }
        }
    }
}
