//! Replicas: copies that are made while the program goes on using the originals.
//!
//! The program still reads an original's header, so a broken heart can't take all of it. It takes
//! the upper half, as the *number* of the replica: its place in to-space in words, plus one. The
//! hash that was there is kept in the replica.
//!
//! A large object's slots refer to from-space, so it needs a replica too, in a block of its own.
//! That is filled a piece at a time, as if the program had written to all of it.

use super::from_space::FromSpace;
use super::large::LargeSpace;
use super::log::Span;
use super::space::{Region, objects_between};
use super::{Object, RawHeap, WORD, Word, WordIndex};

/// Numbers from here on are those of large replicas.
const FIRST_LARGE: u32 = (1 << 31) - (1 << 24);
/// The largest to-space in which every place has a number.
pub(super) const LARGEST_TO_SPACE: u64 = (FIRST_LARGE as u64 - 1) * WORD as u64;

/// What following a reference costs, beside the one for each byte that is copied. It is likely to
/// miss the cache.
pub(super) const REFERENCE_COST: usize = 32;
/// What getting a block from the system costs.
const BLOCK_COST: usize = 8 << 10;

/// Leads from originals to their replicas.
#[derive(Debug, Default)]
pub(super) struct Replicas {
    /// The start of to-space.
    pub(super) start: usize,
    large: Vec<Object>,
}

impl Replicas {
    pub(super) fn new(start: usize) -> Replicas {
        Replicas { start, large: Vec::new() }
    }

    /// # Safety
    /// The object is current, or was so before a flip whose from-space has not yet been dropped.
    #[inline(always)]
    pub(super) unsafe fn of(&self, object: Object) -> Option<Object> {
        // SAFETY: as the caller promises.
        let number = unsafe { *object.upper_half() };
        if number.wrapping_sub(1) < FIRST_LARGE - 1 {
            Some(Object::at(self.start + (number as usize - 1) * WORD))
        } else {
            self.large.get(number.wrapping_sub(FIRST_LARGE) as usize).copied()
        }
    }
}

/// What one step may still do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// The step stops when this is used up. It stands for time, counted in bytes of copying.
    pub(super) cost: isize,
    /// It also stops when `scan + free`, counted from the start of to-space, gets this far. Work
    /// outside to-space brings it nearer.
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
    /// What has yet to be copied from originals to their replicas.
    pub(super) stale: &'a mut Vec<Span>,
    pub(super) large: &'a mut LargeSpace,
    pub(super) large_threshold: usize,
    /// What the limit leaves for large replicas.
    pub(super) allowance: usize,
    pub(super) budget: Budget,
    /// There was no memory for something, so the cycle can't be finished.
    pub(super) has_failed: bool,
}

impl Originals<'_> {
    #[cold]
    unsafe fn replicate_large(&mut self, object: Object) -> Option<Object> {
        // SAFETY: the caller's object is current.
        let layout = unsafe { object.layout() };
        let number = u32::try_from(self.replicas.large.len()).ok().filter(|&it| it < 1 << 24)?;
        self.allowance = self.allowance.checked_sub(LargeSpace::cost(layout.bytes()))?;
        self.replicas.large.try_reserve(1).and_then(|()| self.stale.try_reserve(1)).ok()?;
        let replica = self.large.allocate_replica(layout.bytes())?;
        // SAFETY: the block is as large as the original. The rest is filled before the flip.
        unsafe {
            replica.describe(layout);
            replica.set_large(true);
            *replica.upper_half() = object.upper_half().replace(FIRST_LARGE + number);
        }
        self.replicas.large.push(replica);
        self.stale.push(Span::new(object, WordIndex::HEADER, layout.words()));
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
            // One that is only bytes can stay as it is.
            if object.is_large() && (object.layout().slots() == 0 || self.large.is_reached(object))
            {
                self.large.reach(object);
                return object;
            }
            self.replicate_large(object).unwrap_or_else(|| {
                (self.has_failed, self.budget.cost) = (true, 0);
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
    /// The object whose header holds an object's hash: itself, or else its replica.
    #[inline(always)]
    pub(super) unsafe fn keeper_of_hash(&self, object: Object) -> Object {
        // SAFETY: the caller's object is current.
        unsafe {
            if !object.has_replica() {
                return object;
            }
            std::hint::cold_path();
            self.cycle.replicas.of(object).unwrap_or(object)
        }
    }

    /// Gives every original its hash back, so that it no longer has a replica.
    pub(super) fn disown_replicas(&mut self) {
        // SAFETY: the half is full of current objects, and so is the list of large ones. Young
        // objects have no replicas.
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
