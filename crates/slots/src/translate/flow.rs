//! Jumps, comparisons and loops.

use cheney_bytecode::Instruction;

use super::translator::Translator;
use crate::{Call, Comparison, Iteration, Jump, Operand, Operation, OperationIndex, Slot};

impl Translator<'_> {
    /// A jump to the instruction `target`. Every slot is materialised first, since paths meet
    /// there.
    pub fn jump_to(&mut self, target: u32) -> Jump {
        self.materialise_all();
        self.furthest_target = self.furthest_target.max(target as usize);
        Jump { to: OperationIndex(target), costs_fuel: target as usize <= self.offset }
    }

    /// Jumps if the truth of the top value is `when`. With `keeps`, the value stays on the stack if
    /// it jumps.
    pub fn test(&mut self, when: bool, target: u32, keeps: bool) {
        if keeps {
            self.materialise_all();
        }
        let subject = self.pop_subject();
        let jump = self.jump_to(target);
        self.emit(Operation::Test { subject, when, jump });
    }

    /// Translates a comparison, with the jump that follows it if there is one.
    pub fn compare(&mut self, operator: Comparison) {
        let (left, right) = self.pop_pair();
        let (when, target) = match self.peek() {
            Some(Instruction::JumpIfTrue(target)) => (true, target),
            Some(Instruction::JumpIfFalse(target)) => (false, target),
            _ => {
                return self.produce(|target| Operation::Compare { operator, target, left, right });
            }
        };
        self.next += 1;
        let jump = self.jump_to(target);
        self.emit(Operation::Branch { operator, left, right, when, jump });
    }

    pub fn start_iteration(&mut self) {
        let subject = self.pop_subject();
        let state = self.stack.end();
        self.materialise_globals();
        let call = Call { target: state, base: state, count: 0 };
        self.emit(Operation::Iterable { call, subject });
        self.emit(Operation::StartIteration { state });
        (0..3).for_each(|offset| self.stack.push(Operand::Slot(state + offset)));
    }

    pub fn iterate(&mut self, target: u32, is_pair: bool) {
        let body = Jump { costs_fuel: true, ..self.jump_to(target) };
        let iteration = Iteration { state: Slot(self.stack.end().0 - 3), is_pair };
        self.emit(Operation::Next { iteration, body });
        self.emit(Operation::ResumeFiber { iteration });
        self.emit(Operation::TakeYielded { iteration, body });
    }
}
