//! Deferring and materialising slots, and choosing where operations read and write.
//!
//! A deferred slot must be materialised before its source can change: before a local is assigned,
//! and for a global, before it is assigned or other code runs.

use cheney_bytecode::Instruction;

use super::translator::Translator;
use crate::{Operand, Operation, Row, Slot, StringIndex};

/// A popped operand, with the slot in which the stack code has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Popped {
    pub operand: Operand,
    pub home: Slot,
}

impl<'a> Translator<'a> {
    pub fn pop(&mut self) -> Popped {
        let popped = self.top();
        self.stack.pop_to(popped.home);
        popped
    }

    pub fn top(&self) -> Popped {
        self.at(Slot(self.stack.end().0 - 1))
    }

    pub fn at(&self, home: Slot) -> Popped {
        Popped { operand: self.stack.get(home), home }
    }

    /// Materialises the topmost `count` slots and pops them.
    pub fn pop_row(&mut self, count: u32) -> Row {
        let end = self.stack.end();
        let first = Slot(end.0 - count);
        (self.stack.materialised().max(first).0..end.0)
            .for_each(|slot| self.materialise(Slot(slot)));
        self.stack.pop_to(first);
        Row { first, count }
    }

    /// Pops a value, and materialises it unless it is in some slot.
    pub fn pop_slot(&mut self) -> Slot {
        let popped = self.pop();
        self.in_slot(popped)
    }

    /// Pops a value, and materialises it if it is a constant.
    pub fn pop_subject(&mut self) -> Operand {
        let popped = self.pop();
        self.not_constant(popped)
    }

    /// Pops the operands of a binary operator. If both are constants, the left is materialised.
    pub fn pop_pair(&mut self) -> (Operand, Operand) {
        let right = self.pop().operand;
        match right {
            Operand::Constant(_) => (self.pop_subject(), right),
            _ => (self.pop().operand, right),
        }
    }

    /// A slot that holds the popped value. If none does, the value is written to its home.
    pub fn in_slot(&mut self, popped: Popped) -> Slot {
        if let Operand::Slot(slot) = popped.operand {
            return slot;
        }
        self.emit_move(popped.home, popped.operand);
        if popped.home < self.stack.end() {
            self.stack.written(popped.home);
        }
        popped.home
    }

    pub fn not_constant(&mut self, popped: Popped) -> Operand {
        match popped.operand {
            Operand::Constant(_) => Operand::Slot(self.in_slot(popped)),
            operand => operand,
        }
    }

    /// Emits the write to `slot`, if it is deferred.
    pub fn materialise(&mut self, slot: Slot) {
        let value = self.stack.get(slot);
        if value != Operand::Slot(slot) {
            self.emit_move(slot, value);
            self.stack.written(slot);
        }
    }

    pub fn materialise_below(&mut self, end: Slot) {
        (self.stack.materialised().0..end.0).for_each(|slot| self.materialise(Slot(slot)));
        self.stack.written_below(end);
    }

    pub fn materialise_all(&mut self) {
        self.materialise_below(self.stack.end());
    }

    /// Materialises the slots whose source `changes` says is about to change.
    pub fn materialise_where(&mut self, changes: impl Fn(Operand) -> bool) {
        for slot in (self.stack.materialised().0..self.stack.end().0).map(Slot) {
            if changes(self.stack.get(slot)) {
                self.materialise(slot);
            }
        }
    }

    /// Materialises the deferred reads of a global that is about to be assigned.
    pub fn materialise_global(&mut self, name: StringIndex) {
        let strings = &self.module.strings;
        self.materialise_where(|operand| {
            matches!(operand, Operand::Global(it) if strings[it.get()] == strings[name.get()])
        });
    }

    pub fn emit_move(&mut self, target: Slot, value: Operand) {
        self.emit(Operation::Move { target, value });
    }

    /// The slot for the result of an instruction whose operands have been popped: the local that
    /// the next instruction would store it to, or else the top of the stack.
    fn choose_target(&mut self) -> Slot {
        let Some(Instruction::SetLocal(local)) = self.peek() else {
            return self.stack.end();
        };
        let slot = self.slot_of(local);
        self.next += 1;
        self.materialise(slot);
        self.materialise_where(|operand| operand == Operand::Slot(slot));
        slot
    }

    /// Emits an operation that makes one value, given the slot for it, and pushes that.
    pub fn produce(&mut self, operation: impl FnOnce(Slot) -> Operation) {
        let target = self.choose_target();
        self.emit(operation(target));
        self.stack.push(Operand::Slot(target));
    }

    pub fn text(&self, index: StringIndex) -> &'a str {
        &self.module.strings[index.get()]
    }

    /// Whether a global is sure to be defined at this point.
    pub fn is_defined(&self, name: StringIndex) -> bool {
        (self.was_defined)(name) || self.defined.contains(self.text(name))
    }
}
