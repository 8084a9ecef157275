//! Where the value of each slot of the stack is, at one point of the translation.

use crate::{Deferred, Operand, Slot};

/// Only the topmost slots are listed, so no method is slower on a deep stack.
#[derive(Default)]
pub(super) struct VirtualStack {
    /// Every slot below this one holds its own value.
    materialised: u32,
    above: Vec<Operand>,
}

impl VirtualStack {
    /// The slot that the next push will fill.
    pub fn end(&self) -> Slot {
        Slot(self.materialised + self.above.len() as u32)
    }

    /// The first slot that may not hold its own value.
    pub fn materialised(&self) -> Slot {
        Slot(self.materialised)
    }

    pub fn get(&self, slot: Slot) -> Operand {
        slot.0
            .checked_sub(self.materialised)
            .map_or(Operand::Slot(slot), |at| self.above[at as usize])
    }

    /// The slots that don't hold their own values.
    pub fn deferred(&self) -> impl Iterator<Item = Deferred> {
        let all = (self.materialised..).map(Slot).zip(&self.above);
        all.map(|(slot, &value)| Deferred { slot, value })
            .filter(|it| it.value != Operand::Slot(it.slot))
    }

    pub fn push(&mut self, operand: Operand) {
        self.above.push(operand);
    }

    pub fn pop_to(&mut self, end: Slot) {
        self.materialised = self.materialised.min(end.0);
        self.above.truncate((end.0 - self.materialised) as usize);
    }

    /// Records that a slot has been written. It may be the one just past the top.
    pub fn written(&mut self, slot: Slot) {
        if slot == self.end() {
            self.push(Operand::Slot(slot));
        } else if let Some(at) = slot.0.checked_sub(self.materialised) {
            self.above[at as usize] = Operand::Slot(slot);
        }
    }

    /// Records that every slot below `end` has been written.
    pub fn written_below(&mut self, end: Slot) {
        self.above.drain(..end.0.saturating_sub(self.materialised) as usize);
        self.materialised = self.materialised.max(end.0);
    }

    /// Starts afresh, with every slot below `end` written.
    pub fn reset(&mut self, end: Slot) {
        self.above.clear();
        self.materialised = end.0;
    }

    /// Becomes a copy of `other`, without allocating.
    pub fn copy_from(&mut self, other: &VirtualStack) {
        self.materialised = other.materialised;
        self.above.clone_from(&other.above);
    }
}
