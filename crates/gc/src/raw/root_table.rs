//! Root handles: numbered slots outside the spaces, by which a client's tables refer to objects.
//!
//! A minor collection treats a root handle like a field of an old object, and finds it through the
//! write barrier. A major collection forwards only the handles that the client traces, so the
//! object of a dead table entry can die too. The other handles are cleared, so **every root handle
//! holds a current word**, whatever the client does.

use super::{RawHeap, WORD, Word};
use crate::OutOfMemory;

/// A root handle: an index into [`RootTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RootHandle(pub u32);

#[derive(Clone, Copy, Debug, Default)]
struct State {
    /// The handle is in use, and has not been sealed.
    is_writable: bool,
    is_free: bool,
    /// The client has traced the handle in the major collection under way.
    is_traced: bool,
}

/// The table of root handles. A free entry holds the index of the next free entry, plus one.
#[derive(Debug, Default)]
pub struct RootTable {
    /// The address of `words`, for machine code.
    pub(super) start: usize,
    pub(super) words: Vec<Word>,
    states: Vec<State>,
    first_free: Option<RootHandle>,
}

impl Clone for RootTable {
    fn clone(&self) -> RootTable {
        let mut words = self.words.clone();
        let start = words.as_mut_ptr().expose_provenance();
        RootTable { start, words, states: self.states.clone(), first_free: self.first_free }
    }
}

impl RootTable {
    /// The bytes that a client should charge for each handle, allowing for the table's spare room.
    pub const COST: usize = 16;

    #[inline(always)]
    pub fn get(&self, root: RootHandle) -> Word {
        self.words[root.0 as usize]
    }

    pub fn free(&mut self, root: RootHandle) {
        let state = &mut self.states[root.0 as usize];
        assert!(!state.is_free, "a root handle was freed twice");
        *state = State { is_free: true, ..State::default() };
        let next = self.first_free.replace(root);
        self.words[root.0 as usize] = Word(next.map_or(0, |next| u64::from(next.0) + 1));
    }

    /// The address of a handle's slot, valid until another handle is made.
    #[inline(always)]
    pub(super) fn slot(&self, root: RootHandle) -> *mut Word {
        debug_assert!((root.0 as usize) < self.words.len());
        std::ptr::with_exposed_provenance_mut(self.start + root.0 as usize * WORD)
    }

    /// Marks a handle as traced in this major collection. Returns false if it already was.
    pub(super) fn mark_traced(&mut self, root: RootHandle) -> bool {
        !std::mem::replace(&mut self.states[root.0 as usize].is_traced, true)
    }

    pub(super) fn is_traced(&self, root: RootHandle) -> bool {
        self.states[root.0 as usize].is_traced
    }

    pub(super) fn is_writable(&self, root: RootHandle) -> bool {
        self.states[root.0 as usize].is_writable
    }

    pub(super) fn forget_traced(&mut self) {
        self.states.iter_mut().for_each(|state| state.is_traced = false);
    }

    /// At the end of a major collection, clears the references that were not forwarded.
    pub(super) fn clear_untraced(&mut self) {
        for (word, state) in self.words.iter_mut().zip(&mut self.states) {
            if !std::mem::take(&mut state.is_traced) && word.object().is_some() {
                *word = Word(0);
            }
        }
    }

    /// Allocates a handle that holds no reference. This may move the table.
    fn take(&mut self) -> Option<RootHandle> {
        let taken = State { is_writable: true, ..State::default() };
        if let Some(root) = self.first_free {
            self.first_free = self.get(root).0.checked_sub(1).map(|next| RootHandle(next as u32));
            self.states[root.0 as usize] = taken;
            return Some(root);
        }
        let root = RootHandle(u32::try_from(self.words.len()).ok()?);
        self.states.try_reserve(1).and_then(|()| self.words.try_reserve(1)).ok()?;
        self.words.push(Word(0));
        self.states.push(taken);
        self.start = self.words.as_mut_ptr().expose_provenance();
        Some(root)
    }
}

impl RawHeap {
    /// Makes a root handle. It never collects: the client charges [`RootTable::COST`] beforehand.
    ///
    /// # Safety
    /// The value is current.
    pub unsafe fn new_root(&mut self, value: Word) -> Result<RootHandle, OutOfMemory> {
        let before =
            self.root_table.start..self.root_table.start + self.root_table.words.len() * WORD;
        let root = self.root_table.take().ok_or(OutOfMemory::System)?;
        if self.root_table.start != before.start {
            let remembered = self.remembered.slots.entries_mut();
            for slot in remembered.iter_mut().filter(|slot| before.contains(slot)) {
                *slot = *slot - before.start + self.root_table.start;
            }
        }
        // SAFETY: `value` is still current, as nothing above collects.
        unsafe { self.set_root(root, value) };
        Ok(root)
    }

    /// The word in a root handle, which is always current.
    #[inline(always)]
    pub fn root_value(&self, root: RootHandle) -> Word {
        self.root_table.get(root)
    }

    /// The address of a root handle's slot, valid until another handle is made.
    #[inline(always)]
    pub fn root_address(&self, root: RootHandle) -> *const Word {
        self.root_table.slot(root)
    }

    /// Makes a root handle read-only, so that the client can rely on what it holds.
    pub fn seal_root(&mut self, root: RootHandle) {
        self.root_table.states[root.0 as usize].is_writable = false;
    }

    /// Stores `value` in a root handle. Panics if the handle is free or sealed.
    ///
    /// # Safety
    /// The value is current.
    #[inline]
    pub unsafe fn set_root(&mut self, root: RootHandle, value: Word) {
        assert!(
            self.root_table.states[root.0 as usize].is_writable,
            "this root handle is free or sealed"
        );
        // SAFETY: the assertion found the handle in the table, and `value` is current.
        unsafe { self.store_and_remember(self.root_table.slot(root), value) }
    }

    /// Stores `value` and returns true, unless the remembered set is nearly full.
    ///
    /// # Safety
    /// The handle is in use and not sealed, and `value` is current.
    #[inline(always)]
    #[must_use]
    pub unsafe fn try_set_root(&mut self, root: RootHandle, value: Word) -> bool {
        debug_assert!(self.root_table.states[root.0 as usize].is_writable);
        // SAFETY: a handle that is in use has a slot in the table, and `value` is current.
        unsafe { self.remembered.try_store(self.root_table.slot(root), value) }
    }

    /// # Safety
    /// The handle is in use and not sealed, and `value` is not a reference.
    #[inline(always)]
    pub unsafe fn set_root_plain(&mut self, root: RootHandle, value: Word) {
        debug_assert!(
            self.root_table.states[root.0 as usize].is_writable && value.object().is_none()
        );
        // SAFETY: the slot is in the table, and only references need the barrier.
        unsafe { *self.root_table.slot(root) = value }
    }
}
