//! What the processor's registers hold at one point.

use crate::backend::Register;
use crate::backend::target::RegisterSet;

#[derive(Clone)]
pub struct State {
    holders: [Register; Register::PHYSICAL],
    occupied: RegisterSet,
    /// The registers whose values are not also in their spill slots.
    dirty: RegisterSet,
}

impl Default for State {
    fn default() -> State {
        let holders = [Register(0); Register::PHYSICAL];
        State { holders, occupied: RegisterSet::EMPTY, dirty: RegisterSet::EMPTY }
    }
}

impl State {
    pub fn occupied(&self) -> RegisterSet {
        self.occupied
    }

    /// The value in a register that is occupied.
    pub fn holder(&self, register: Register) -> Register {
        self.holders[register.index()]
    }

    pub fn register_of(&self, value: Register) -> Option<Register> {
        self.occupied().find(|&register| self.holder(register) == value)
    }

    pub fn is_dirty(&self, register: Register) -> bool {
        self.dirty.contains(register)
    }

    /// Whether a live value is in its spill slot.
    pub fn is_in_slot(&self, value: Register) -> bool {
        self.register_of(value).is_none_or(|register| !self.is_dirty(register))
    }

    pub fn hold(&mut self, register: Register, value: Register, is_dirty: bool) {
        self.holders[register.index()] = value;
        self.occupied.put(register, true);
        self.dirty.put(register, is_dirty);
    }

    pub fn release(&mut self, register: Register) {
        self.occupied.put(register, false);
    }
}
