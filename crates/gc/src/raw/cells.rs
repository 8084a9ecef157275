//! Cells: numbered slots outside the spaces, by which a client's tables refer to objects.
//!
//! To a minor collection a cell is like a field of an old object: the write barrier tells it
//! which to look at. A major collection forwards only those that the client names, so what a
//! dead table entry held can die too.

use super::Word;

/// The number of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell(pub u32);

/// All the cells. A free one holds the number of the next free one, plus one.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    pub(super) words: Vec<Word>,
    first_free: Option<Cell>,
}

impl Cells {
    /// What a client should charge for each cell, allowing for the table's spare room.
    pub const COST: usize = 16;

    #[inline(always)]
    pub fn get(&self, cell: Cell) -> Word {
        self.words[cell.0 as usize]
    }

    /// The address of a cell, which holds until another cell is made.
    #[inline(always)]
    pub fn slot(&mut self, cell: Cell) -> *mut Word {
        debug_assert!((cell.0 as usize) < self.words.len());
        self.words.as_mut_ptr().wrapping_add(cell.0 as usize)
    }

    /// The address of a cell, as an observer is told it.
    pub fn address(&self, cell: Cell) -> usize {
        std::ptr::from_ref(&self.words[cell.0 as usize]).addr()
    }

    /// Gives up a cell, which must not be used or freed again.
    pub fn free(&mut self, cell: Cell) {
        let next = self.first_free.replace(cell);
        self.words[cell.0 as usize] = Word(next.map_or(0, |next| u64::from(next.0) + 1));
    }

    /// Takes a cell that holds no reference. This may move the table.
    pub(super) fn take(&mut self) -> Option<Cell> {
        if let Some(cell) = self.first_free {
            self.first_free = self.get(cell).0.checked_sub(1).map(|next| Cell(next as u32));
            return Some(cell);
        }
        let cell = Cell(u32::try_from(self.words.len()).ok()?);
        self.words.try_reserve(1).ok()?;
        self.words.push(Word(0));
        Some(cell)
    }
}
