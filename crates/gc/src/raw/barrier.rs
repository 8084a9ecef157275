//! The write barrier and its remembered set.
//!
//! A minor collection does not look at old objects, so it must be told where they refer to young
//! ones. The invariant: every slot outside the nursery that refers into it is in the set, or in
//! a fresh large object. The set holds slots, not objects, so one store into a huge list is cheap.

use super::space::Region;
use super::{Cell, RawHeap, WORD, Word};
use crate::OutOfMemory;

/// The addresses of slots outside the nursery that may refer into it.
#[derive(Debug, Default)]
pub(super) struct Remembered {
    /// The nursery. Empty for a semispace heap, whose barrier therefore does nothing.
    pub(super) young: Region,
    /// It never grows between collections, so the barrier never allocates.
    pub(super) slots: Vec<usize>,
    /// The length at which the set asks for a collection.
    nearly_full: usize,
    /// A slot did not fit. Only a major collection, which needs no set, is then safe.
    pub(super) overflowed: bool,
}

impl Remembered {
    /// The bytes that the set for a nursery takes.
    pub(super) const fn cost(nursery: usize) -> usize {
        nursery / 4
    }

    pub(super) fn new(young: Region, nursery: usize) -> Option<Remembered> {
        let mut slots = Vec::new();
        slots.try_reserve_exact(Remembered::cost(nursery) / WORD).ok()?;
        Some(Remembered { young, nearly_full: slots.capacity() * 3 / 4, slots, overflowed: false })
    }

    /// Whether a store would make a reference from old to young that the set doesn't know of.
    /// A slot that holds a young reference already is known.
    #[inline(always)]
    unsafe fn must_learn(&self, slot: *mut Word, value: Word) -> bool {
        let young = self.young;
        // SAFETY: the caller is about to store to the slot.
        young.is_target_of(value) && !young.holds(slot) && !young.is_target_of(unsafe { *slot })
    }

    fn learn(&mut self, slot: *mut Word) {
        if self.slots.len() < self.slots.capacity() {
            self.slots.push(slot.expose_provenance());
        } else {
            self.overflowed = true;
        }
    }
}

impl RawHeap {
    /// Stores through the write barrier. It never collects or fails.
    ///
    /// # Safety
    /// The slot is a cell or belongs to a current object, and the value is current.
    #[inline(always)]
    pub unsafe fn store(&mut self, slot: *mut Word, value: Word) {
        // SAFETY: as the caller promises.
        unsafe {
            if self.remembered.must_learn(slot, value) {
                self.remembered.learn(slot);
            }
            *slot = value;
        }
    }

    /// Like [`RawHeap::store`], but it calls nothing, and does nothing if it would add to a set
    /// that is nearly full. Tells whether it stored.
    ///
    /// # Safety
    /// As for [`RawHeap::store`].
    #[inline(always)]
    #[must_use]
    pub unsafe fn try_store(&mut self, slot: *mut Word, value: Word) -> bool {
        let set = &mut self.remembered;
        // SAFETY: as the caller promises. `nearly_full` is within the set's capacity.
        unsafe {
            if set.must_learn(slot, value) {
                let length = set.slots.len();
                if length >= set.nearly_full {
                    std::hint::cold_path();
                    return false;
                }
                set.slots.as_mut_ptr().add(length).write(slot.expose_provenance());
                set.slots.set_len(length + 1);
            }
            *slot = value;
        }
        true
    }

    /// Moves a run of slots within one object, through the write barrier.
    ///
    /// # Safety
    /// Both runs are slots of one current object.
    pub unsafe fn move_slots(&mut self, from: *mut Word, to: *mut Word, count: usize) {
        let set = &self.remembered;
        // With nothing remembered, an old object holds nothing young that the barrier must follow.
        let needs_barrier = !set.slots.is_empty() && !set.young.holds(to);
        // SAFETY: as the caller promises. Each slot is read before it is overwritten.
        unsafe {
            if !needs_barrier {
                to.copy_from(from, count);
            } else if to < from {
                (0..count).for_each(|index| self.store(to.add(index), *from.add(index)));
            } else {
                (0..count).rev().for_each(|index| self.store(to.add(index), *from.add(index)));
            }
        }
    }

    /// Whether the client should collect at its next safe point, as the set is nearly full.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.remembered.slots.len() >= self.remembered.nearly_full.max(1)
    }

    /// Makes a cell. It never collects: the client charges [`super::Cells::COST`] beforehand.
    ///
    /// # Safety
    /// The value is current.
    pub unsafe fn new_cell(&mut self, value: Word) -> Result<Cell, OutOfMemory> {
        let before = self.cells.words.as_ptr_range();
        let before = before.start.addr()..before.end.addr();
        let cell = self.cells.take().ok_or(OutOfMemory::System)?;
        let start = self.cells.words.as_mut_ptr().expose_provenance();
        if start != before.start {
            for slot in self.remembered.slots.iter_mut().filter(|slot| before.contains(slot)) {
                *slot = *slot - before.start + start;
            }
        }
        // SAFETY: as the caller promises.
        unsafe { self.set_cell(cell, value) };
        Ok(cell)
    }

    /// # Safety
    /// The cell is in use, and the value is current.
    #[inline]
    pub unsafe fn set_cell(&mut self, cell: Cell, value: Word) {
        let slot = self.cells.slot(cell);
        // SAFETY: as the caller promises.
        unsafe { self.store(slot, value) }
    }
}
