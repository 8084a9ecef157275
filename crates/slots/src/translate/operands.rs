//! Putting off the writing of slots, and choosing where operations read and write.
//!
//! A slot whose write has been deferred must be written before what it stands for can change: a
//! local before that local is assigned, and a global before it is assigned or other code runs.

use cheney_bytecode::Instruction;

use super::translator::Translator;
use crate::{Operand, Operation, Row, Slot, StringIndex};

/// An operand that has been popped, and the slot that is its own.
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

    /// Writes the topmost slots and pops them.
    pub fn pop_row(&mut self, count: u32) -> Row {
        let end = self.stack.end();
        let first = Slot(end.0 - count);
        (self.stack.settled().max(first).0..end.0).for_each(|slot| self.settle(Slot(slot)));
        self.stack.pop_to(first);
        Row { first, count }
    }

    /// Pops a value, which is written if it is in no slot.
    pub fn pop_slot(&mut self) -> Slot {
        let popped = self.pop();
        self.in_slot(popped)
    }

    /// Pops a value, which is written if it is a constant.
    pub fn pop_subject(&mut self) -> Operand {
        let popped = self.pop();
        self.not_constant(popped)
    }

    /// Pops the operands of a binary operator. If both are constants, the left is written.
    pub fn pop_pair(&mut self) -> (Operand, Operand) {
        let right = self.pop().operand;
        match right {
            Operand::Constant(_) => (self.pop_subject(), right),
            _ => (self.pop().operand, right),
        }
    }

    /// A slot that holds a value, which is written to its own if there is none.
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

    /// Writes a slot, if that has been deferred.
    pub fn settle(&mut self, slot: Slot) {
        let value = self.stack.get(slot);
        if value != Operand::Slot(slot) {
            self.emit_move(slot, value);
            self.stack.written(slot);
        }
    }

    pub fn settle_below(&mut self, end: Slot) {
        (self.stack.settled().0..end.0).for_each(|slot| self.settle(Slot(slot)));
        self.stack.written_below(end);
    }

    pub fn settle_all(&mut self) {
        self.settle_below(self.stack.end());
    }

    /// Writes the slots that stand for something which is about to change.
    pub fn settle_where(&mut self, changes: impl Fn(Operand) -> bool) {
        for slot in (self.stack.settled().0..self.stack.end().0).map(Slot) {
            if changes(self.stack.get(slot)) {
                self.settle(slot);
            }
        }
    }

    /// Writes the slots that stand for a global which is about to be assigned.
    pub fn settle_global(&mut self, name: StringIndex) {
        let strings = &self.module.strings;
        self.settle_where(|operand| {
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
        self.settle(slot);
        self.settle_where(|operand| operand == Operand::Slot(slot));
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
