//! Putting off the writing of slots, and choosing where operations read and write.
//!
//! A slot whose write has been put off must be written before what it stands for can change: a
//! local before that local is assigned, and a global before it is assigned or other code runs.

use cheney_bytecode::Instruction;
use cheney_gc::raw::{Cell, Word};

use super::translator::{Link, Translator};
use crate::machine::interpreter::{Family, Form, Op, Operation, Source};

/// Only this many of the topmost slots may be unwritten. That keeps translation linear, and lets
/// a call list them in one word.
const WINDOW: u32 = 32;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    /// In a slot that holds its own value: this one, or one below it.
    Slot(u32),
    /// Nowhere: it is no reference, so it can go in an operation.
    Constant(Word),
    /// In a global that is sure to be defined.
    Global(Cell),
    /// In a cell that never changes: a string, which may be too short for work on it to cost fuel.
    Literal { cell: Cell, is_short: bool },
}

/// An operand that has been popped, and the slot that is its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Popped {
    pub operand: Operand,
    pub home: u32,
}

impl Operand {
    fn source(self) -> Source {
        match self {
            Operand::Slot(_) => Source::Slot,
            Operand::Constant(_) => Source::Constant,
            Operand::Global(_) | Operand::Literal { .. } => Source::Global,
        }
    }

    /// Puts the operand in an operation, and gives what goes in its own field.
    fn encode(self, operation: &mut Operation) -> u32 {
        match self {
            Operand::Slot(index)
            | Operand::Global(Cell(index))
            | Operand::Literal { cell: Cell(index), .. } => index,
            Operand::Constant(word) => {
                operation.constant = word;
                0
            }
        }
    }
}

impl Translator<'_> {
    pub fn push(&mut self, operand: Operand) {
        self.stack.push(operand);
        let window = if self.writes_every_slot { 0 } else { WINDOW };
        self.settle_below(self.stack.depth().saturating_sub(window));
    }

    /// Records that the slots from the top of the stack up to `end` have been written.
    pub fn push_written_up_to(&mut self, end: u32) {
        (self.stack.depth()..end).for_each(|slot| self.push(Operand::Slot(slot)));
    }

    pub fn pop(&mut self) -> Popped {
        let popped = self.top();
        self.stack.pop_to(popped.home);
        popped
    }

    pub fn top(&self) -> Popped {
        let home = self.stack.depth() - 1;
        Popped { operand: self.stack.get(home), home }
    }

    /// Writes the topmost slots and pops them. Gives the first.
    pub fn pop_written(&mut self, count: u32) -> u32 {
        let end = self.stack.depth();
        (self.stack.settled().max(end - count)..end).for_each(|slot| self.settle(slot));
        self.stack.pop_to(end - count);
        end - count
    }

    /// Writes a slot, if that has been put off.
    pub fn settle(&mut self, slot: u32) {
        if !self.stack.holds_own_value(slot) {
            self.emit_move(slot, self.stack.get(slot));
            self.stack.written(slot);
        }
    }

    pub fn settle_below(&mut self, end: u32) {
        (self.stack.settled()..end).for_each(|slot| self.settle(slot));
        self.stack.written_below(end);
    }

    pub fn settle_all(&mut self) {
        self.settle_below(self.stack.depth());
    }

    /// Writes the slots that stand for something which is about to change.
    pub fn settle_where(&mut self, changes: impl Fn(Operand) -> bool) {
        for slot in self.stack.settled()..self.stack.depth() {
            if changes(self.stack.get(slot)) {
                self.settle(slot);
            }
        }
    }

    pub fn emit_move(&mut self, target: u32, value: Operand) {
        let op =
            Op::new(Family::Move, Form::of(value.source(), Source::Slot)).expect("any value moves");
        let mut operation = Operation { target, ..Operation::new(op) };
        operation.left = value.encode(&mut operation);
        self.overwrite(target);
        self.emit(operation);
    }

    /// Records that an operation is about to write a slot.
    pub fn overwrite(&mut self, slot: u32) {
        self.accumulator = self.accumulator.filter(|&held| held != slot);
    }

    /// A slot that holds a popped value, which is written if there is none.
    pub fn in_slot(&mut self, popped: Popped) -> u32 {
        if let Operand::Slot(slot) = popped.operand {
            return slot;
        }
        self.emit_move(popped.home, popped.operand);
        popped.home
    }

    /// The operation of a family on one operand.
    pub fn unary(&mut self, family: Family, operand: Popped) -> Operation {
        self.binary(family, operand, Popped { operand: Operand::Slot(0), home: 0 })
    }

    /// The operation of a family that reads two operands most directly. One that it can't read
    /// from where it is gets written to its own slot first.
    pub fn binary(&mut self, family: Family, mut left: Popped, mut right: Popped) -> Operation {
        let sources = |popped: Popped| match popped.operand {
            Operand::Slot(slot) if self.accumulator == Some(slot) => {
                [Source::Accumulator, Source::Slot]
            }
            operand => [operand.source(), Source::Slot],
        };
        let (lefts, rights) = (sources(left), sources(right));
        let mut forms =
            lefts.into_iter().flat_map(|left| rights.map(|right| Form::of(left, right)));
        let op = forms.find_map(|form| Op::new(family, form)).expect("every family reads slots");
        for (popped, source) in [(&mut left, op.form().left), (&mut right, op.form().right)] {
            if source == Source::Slot {
                popped.operand = Operand::Slot(self.in_slot(*popped));
            }
        }
        let mut operation = Operation::new(op);
        operation.left = left.operand.encode(&mut operation);
        operation.right = right.operand.encode(&mut operation);
        operation
    }

    /// The slot for the result of an instruction whose operands have been popped: the local that
    /// the next instruction would store it to, or else the top of the stack.
    pub fn choose_target(&mut self) -> u32 {
        let Some(Instruction::SetLocal(local)) = self.peek() else {
            return self.stack.depth();
        };
        let slot = self.slot_of(local);
        self.next += 1;
        self.settle(slot);
        self.settle_where(|operand| operand == Operand::Slot(slot));
        slot
    }

    /// Emits an operation that makes one value, and pushes that.
    pub fn produce(&mut self, operation: Operation) -> u32 {
        let target = self.choose_target();
        self.emit(Operation { target, ..operation });
        self.overwrite(target);
        self.push(Operand::Slot(target));
        target
    }

    /// The global that an instruction names, and whether it is sure to be defined.
    pub fn global(&self, instruction: usize) -> (Cell, bool) {
        let Link::Global { cell, is_defined } = self.links[instruction] else {
            unreachable!("the loader links every global");
        };
        (cell, is_defined || self.defined.contains(&cell))
    }
}
