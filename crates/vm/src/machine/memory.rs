//! The machine's dealings with its heap. Every point at which it may collect is in this file.

use cheney_gc::raw::{Cell, Layout, Object, Word};
use cheney_gc::{Collection, OutOfMemory, Stats};

use super::census::Reason;
use super::value::{ABSENT, NIL};
use super::{Machine, Result, Slot, Val};

impl Machine {
    /// Makes an object whose slots are `nil`. They need no barrier until the next allocation.
    #[inline(always)]
    pub(super) fn allocate(&mut self, layout: Layout) -> Result<Object> {
        let object =
            self.heap.allocate(layout, NIL, &mut self.roots).map_err(|why| self.halt(why))?;
        self.roots.allocated(object);
        Ok(object)
    }

    /// Like [`Machine::allocate`], for a layout that may have been too large to describe.
    #[inline(always)]
    pub(super) fn allocate_sized(&mut self, layout: Option<Layout>) -> Result<Object> {
        let layout = layout.ok_or_else(|| self.halt(OutOfMemory::TooLarge))?;
        self.allocate(layout)
    }

    /// Counts memory that is about to be taken outside the heap against the limit.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.try_charge(bytes).map_err(|why| self.halt(why))
    }

    /// Like [`Machine::charge`], but a refusal does not halt the script.
    pub(super) fn try_charge(&mut self, bytes: usize) -> std::result::Result<(), OutOfMemory> {
        self.heap.charge(bytes, &mut self.roots)
    }

    /// Undoes a charge.
    pub fn refund(&mut self, bytes: usize) {
        self.heap.refund(bytes);
    }

    /// Makes room for the collector to keep watch on one more object.
    pub(super) fn reserve_watch(&mut self) -> Result<()> {
        self.heap.reserve_watch(&mut self.roots).map_err(|why| self.halt(why))
    }

    pub fn collect(&mut self, kind: Collection) {
        if let Some(probe) = &self.roots.probe {
            probe.set_reason(Reason::Request);
        }
        self.heap.collect(kind, &mut self.roots);
    }

    pub fn gc_stats(&self) -> Stats {
        self.heap.stats()
    }

    /// Runs the heap verifier now.
    pub fn verify_heap(&mut self) -> std::result::Result<(), String> {
        self.heap.verify(&mut self.roots)
    }

    /// For tests: makes the Nth allocation from now fail.
    pub fn fail_allocation(&mut self, countdown: Option<u64>) {
        self.heap.fail_allocation(countdown);
    }

    /// Charges `cost` and makes an empty cell. Its owner must trace it, free it, and refund that.
    pub(super) fn new_cell(&mut self, cost: usize) -> Result<Cell> {
        self.charge(cost)?;
        self.new_prepaid_cell().inspect_err(|_| self.refund(cost))
    }

    /// Makes an empty cell without collecting.
    pub(super) fn new_prepaid_cell(&mut self) -> Result<Cell> {
        // SAFETY: the value is no reference.
        unsafe { self.heap.new_cell(ABSENT) }.map_err(|why| self.halt(why))
    }

    #[inline]
    pub(super) fn cell(&self, cell: Cell) -> Val<'_> {
        // SAFETY: a cell is traced by its owner, or else freed, so what it holds is current.
        unsafe { self.roots.val(self.heap.cells.get(cell)) }
    }

    #[inline]
    pub(super) fn set_cell(&mut self, cell: Cell, value: Slot) {
        let value = self.word(value);
        // SAFETY: only the owner of a cell has its number, and the value comes from a root.
        unsafe { self.heap.set_cell(cell, value) }
    }

    pub(super) fn clear_cell(&mut self, cell: Cell) {
        // SAFETY: only the owner of a cell has its number, and the value is no reference.
        unsafe { self.heap.set_cell(cell, ABSENT) }
    }

    /// Stores to a word of an object, through the write barrier.
    ///
    /// # Safety
    /// The object and the value are current, and that word is one of the object's slots.
    #[inline(always)]
    pub(super) unsafe fn store(&mut self, object: Object, index: usize, value: Word) {
        // SAFETY: as the caller promises.
        unsafe {
            debug_assert!(index - object.layout().first_slot() < object.layout().slots());
            self.heap.store(object.word(index), value);
        }
    }
}
