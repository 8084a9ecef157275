//! Where the value of each slot of the stack is, at one point of the translation.

use super::operands::Operand;

/// Only the topmost slots are listed, so nothing here takes longer on a deep stack.
#[derive(Default)]
pub(super) struct Picture {
    /// Every slot below this one holds its own value.
    settled: u32,
    above: Vec<Operand>,
}

impl Picture {
    pub fn depth(&self) -> u32 {
        self.settled + self.above.len() as u32
    }

    /// The first slot that may not hold its own value.
    pub fn settled(&self) -> u32 {
        self.settled
    }

    pub fn get(&self, slot: u32) -> Operand {
        slot.checked_sub(self.settled).map_or(Operand::Slot(slot), |at| self.above[at as usize])
    }

    pub fn holds_own_value(&self, slot: u32) -> bool {
        self.get(slot) == Operand::Slot(slot)
    }

    pub fn push(&mut self, operand: Operand) {
        self.above.push(operand);
    }

    pub fn pop_to(&mut self, depth: u32) {
        self.settled = self.settled.min(depth);
        self.above.truncate((depth - self.settled) as usize);
    }

    /// Records that a slot has been written.
    pub fn written(&mut self, slot: u32) {
        if let Some(at) = slot.checked_sub(self.settled) {
            self.above[at as usize] = Operand::Slot(slot);
        }
    }

    /// Records that every slot below one has been written.
    pub fn written_below(&mut self, end: u32) {
        self.above.drain(..end.saturating_sub(self.settled) as usize);
        self.settled = self.settled.max(end);
    }

    /// Starts afresh with so many slots, all written.
    pub fn reset(&mut self, depth: u32) {
        self.above.clear();
        self.settled = depth;
    }
}
