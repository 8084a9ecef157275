//! Jumps, comparisons and loops.

use cheney_bytecode::Instruction;

use super::operands::{Operand, Popped};
use super::translator::Translator;
use crate::machine::interpreter::{Family, Op, Operation};
use crate::machine::value::Bits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Less,
    LessEqual,
    Equal,
    NotEqual,
}

/// The jumps on being equal to an operand, and on not being.
fn equality_jumps(operand: Operand) -> [Family; 2] {
    match operand {
        // All constants but zero and NaN are equal to just their own bits.
        Operand::Constant(word) if !word.is_number() || word.float().abs() > 0.0 => {
            [Family::JumpIfSame, Family::JumpIfNotSame]
        }
        Operand::Literal { is_short: true, .. } => [Family::JumpIfText, Family::JumpIfNotText],
        _ => [Family::JumpIfEqual, Family::JumpIfNotEqual],
    }
}

impl Translator<'_> {
    /// Emits a jump, once the slots that stay have been written. A backward one costs fuel.
    pub fn jump(&mut self, mut operation: Operation, target: u32) {
        self.settle_all();
        if target as usize <= self.origin {
            let backward = Op::new(operation.family().backward(), operation.op.form());
            operation.op = backward.expect("every jump has the same forms in both directions");
        }
        self.furthest_target = self.furthest_target.max(target as usize);
        self.jumps.push((self.output.operations.len(), target));
        self.emit(operation);
    }

    /// Jumps on the truth of the top value, which the jump may keep.
    pub fn test(&mut self, family: Family, target: u32, keeps: bool) {
        if keeps {
            self.settle_all();
        }
        let value = if keeps { self.top() } else { self.pop() };
        let operation = self.unary(family, value);
        self.jump(operation, target);
        self.stack.pop_to(value.home);
    }

    /// Translates a comparison, with the jump that follows it if there is one.
    pub fn compare(&mut self, comparison: Comparison, is_swapped: bool) {
        let (mut right, mut left) = (self.pop(), self.pop());
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if is_swapped
            || (is_equality
                && matches!(left.operand, Operand::Constant(_) | Operand::Literal { .. }))
        {
            (left, right) = (right, left);
        }
        match self.peek() {
            Some(Instruction::JumpIfTrue(target)) => {
                self.branch(comparison, [left, right], true, target)
            }
            Some(Instruction::JumpIfFalse(target)) => {
                self.branch(comparison, [left, right], false, target)
            }
            _ => {
                let family = match comparison {
                    Comparison::Less => Family::Less,
                    Comparison::LessEqual => Family::LessEqual,
                    Comparison::Equal => Family::Equal,
                    Comparison::NotEqual => Family::NotEqual,
                };
                let operation = self.binary(family, left, right);
                self.produce(operation);
            }
        }
    }

    fn branch(
        &mut self,
        comparison: Comparison,
        [left, right]: [Popped; 2],
        when: bool,
        target: u32,
    ) {
        self.next += 1;
        let [if_equal, if_not_equal] = equality_jumps(right.operand);
        // Between ordered values, "not less" is "at least". Handlers leave NaN to the slow path,
        // which is told whether to jump on it.
        let (family, left, right) = match (comparison, when) {
            (Comparison::Less, true) => (Family::JumpIfLess, left, right),
            (Comparison::Less, false) => (Family::JumpIfLessEqual, right, left),
            (Comparison::LessEqual, true) => (Family::JumpIfLessEqual, left, right),
            (Comparison::LessEqual, false) => (Family::JumpIfLess, right, left),
            (Comparison::Equal, true) | (Comparison::NotEqual, false) => (if_equal, left, right),
            (Comparison::Equal, false) | (Comparison::NotEqual, true) => {
                (if_not_equal, left, right)
            }
        };
        let operation = self.binary(family, left, right);
        self.jump(Operation { extra: u8::from(!when), ..operation }, target);
    }

    pub fn start_iteration(&mut self) {
        let iterable = self.pop();
        let operation = self.unary(Family::Iterable, iterable);
        let state = iterable.home;
        self.run_other_code(Operation { target: state, right: state, ..operation });
        self.emit(Operation { left: state, ..Operation::plain(Family::StartIteration) });
        self.depth = state + 3;
        self.push_written_up_to(state + 3);
    }

    /// The first operation steps over the other two, unless it finds a fiber.
    pub fn iterate(&mut self, target: u32, count: u8) {
        self.settle_all();
        let (state, item) = (self.depth - 3, self.depth);
        let on_state =
            |family| Operation { left: state, right: item, count, ..Operation::plain(family) };
        self.furthest_target = self.furthest_target.max(target as usize);
        self.jumps.push((self.output.operations.len(), target));
        self.emit(on_state(Family::NextInList));
        self.emit_call(Operation { target: item, ..on_state(Family::NextInFiber) });
        self.depth += 1;
        self.jumps.push((self.output.operations.len(), target));
        self.emit(on_state(Family::TakeYielded));
    }
}
