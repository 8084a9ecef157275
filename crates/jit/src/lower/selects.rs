//! Replaces a branch by conditional moves, if each of its ways only computes a value or two.
//!
//! Such a branch mostly depends on data, as in a heap or a binary search, and so is often
//! mispredicted. Running both ways takes far less time than that.

use cheney_slots::{Arithmetic, Comparison};
use smallvec::SmallVec;

use super::Lowering;
use crate::backend::{FloatOp, Operand};
use crate::ir::{BlockId, End, Op, Type, Value};

/// The most instructions on each way.
const MAX_INSTRUCTIONS: usize = 2;
/// The most phis for which the ways may have different values.
const MAX_MOVES: usize = 2;

/// A block's jump.
struct Way<'a> {
    to: BlockId,
    args: &'a [Value],
    paid: u32,
}

impl<'a> Lowering<'a> {
    /// Lowers a branch together with both its successors, if it can.
    pub fn select_between(&mut self, condition: Value, blocks: [BlockId; 2]) -> Option<()> {
        let (yes, no) = (self.as_way(condition, blocks[0])?, self.as_way(condition, blocks[1])?);
        let inputs = || self.graph[yes.to].phis.iter().zip(yes.args.iter().zip(no.args));
        let inputs: SmallVec<[_; 8]> = inputs().map(|(&phi, (&a, &b))| (phi, [a, b])).collect();
        let mut moves = inputs.iter().filter(|(_, [a, b])| a != b);
        let suits = (yes.to, yes.paid) == (no.to, no.paid)
            && moves.clone().count() <= MAX_MOVES
            && moves.all(|&(phi, both)| {
                self.graph[phi].of_type != Type::Float || self.as_extreme(condition, both).is_some()
            });
        suits.then_some(())?;

        for block in blocks {
            self.body(block);
            self.is_lowered[block.0 as usize] = true;
        }
        self.pay(yes.paid);
        let given = inputs.into_iter().map(|(phi, both)| self.choose(condition, phi, both));
        let given: SmallVec<[Operand; 8]> = given.collect();
        self.out.jump(self.label(yes.to), &given);
        Some(())
    }

    /// A block's jump, if the block is cheap and harmless to run whichever way its branch goes. An
    /// overflow on the other way takes a needless side exit, whose snapshot must precede the branch.
    fn as_way(&self, condition: Value, id: BlockId) -> Option<Way<'a>> {
        let block = &self.graph[id];
        let End::Jump { to, ref args, paid } = block.end else { return None };
        let is_harmless = |&value: &Value| {
            let instruction = &self.graph[value];
            let is_sum = matches!(
                instruction.op,
                Op::Step | Op::Arithmetic(Arithmetic::Add | Arithmetic::Subtract)
            );
            let exits_early = self.graph.snapshot_used_by(value).is_none()
                || instruction.snapshot == self.graph[condition].snapshot;
            is_sum && instruction.of_type == Type::Int && exits_early
        };
        let is_cheap = block.body.len() <= MAX_INSTRUCTIONS && block.body.iter().all(is_harmless);
        (is_cheap && !block.is_cold).then_some(Way { to, args, paid })
    }

    /// If a condition chooses the lesser or the greater of the two doubles that it compares, which.
    fn as_extreme(&self, condition: Value, both: [Value; 2]) -> Option<FloatOp> {
        let (Op::Compare(comparison), &[left, right]) =
            (self.graph[condition].op, &self.graph[condition].args[..])
        else {
            return None;
        };
        let [low, high] = match comparison {
            Comparison::Less => [left, right],
            Comparison::Greater => [right, left],
            _ => return None,
        };
        let [low, high, yes, no] = [low, high, both[0], both[1]].map(|it| self.graph.origin(it));
        match [yes, no] {
            chosen if chosen == [low, high] => Some(FloatOp::Min),
            chosen if chosen == [high, low] => Some(FloatOp::Max),
            _ => None,
        }
    }

    /// The value for a phi: the first of `both` if the condition holds, and otherwise the second.
    fn choose(&mut self, condition: Value, phi: Value, both: [Value; 2]) -> Operand {
        let yes = self.argument_for(phi, both[0]);
        if both[0] == both[1] {
            return yes;
        }
        let no = self.argument_for(phi, both[1]);
        match self.as_extreme(condition, both).filter(|_| self.graph[phi].of_type == Type::Float) {
            Some(extreme) => self.out.float(extreme, yes, no).into(),
            None => {
                let condition = self.condition(condition);
                self.out.select(condition, yes, no).into()
            }
        }
    }
}
