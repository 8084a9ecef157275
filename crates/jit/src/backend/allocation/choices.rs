//! Which register a value should get, and which value should lose one.

use super::{Allocator, class_of};
use crate::backend::liveness::NEVER;
use crate::backend::target::RegisterSet;
use crate::backend::{Class, Op, Operand, Register};

/// How many parameters a value is followed through, to find a register that it should end up in.
const MAX_PARTNERS: usize = 3;
/// A read after the current loop counts as this much further away, for each loop that it leaves.
const LOOP_DISTANCE: u64 = 1 << 32;

impl Allocator<'_> {
    /// Notes where calls and jumps want their operands.
    pub fn find_preferences(&mut self) {
        let (code, hot) = (self.code, &self.order.labels[..self.order.hot_blocks]);
        for instruction in hot.iter().flat_map(|&label| code.body(label)) {
            match instruction.op {
                Op::Jump(to) => {
                    for (&arg, &param) in instruction.operands.iter().zip(&code[to].params) {
                        if let Operand::Register(value) = arg {
                            self.values[value.index()].partner = Some(param);
                        }
                    }
                }
                Op::Call { .. } => {
                    let args = &instruction.operands[1..];
                    let wanted = self.target.registers_for(args.iter().map(class_of));
                    let wanted = [self.target.callee].into_iter().chain(wanted);
                    for (&arg, register) in instruction.operands.iter().zip(wanted) {
                        if let Operand::Register(value) = arg {
                            self.values[value.index()].preferred.get_or_insert(register);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// Records a value's register, so that it and its parameter get the same one on other paths.
    pub fn note_choice(&mut self, value: Register, register: Register) {
        self.values[value.index()].preferred = Some(register);
        if let Some(partner) = self.values[value.index()].partner {
            self.values[partner.index()].preferred.get_or_insert(register);
        }
    }

    /// The best free register for a value. `handy` would save a move now.
    pub fn free_register(&self, value: Register, handy: Option<Register>) -> Option<Register> {
        let class = value.class();
        let free = self.allocatable[class as usize] & !self.state.occupied();
        let preserved = free & self.target.preserved;
        let wanted = if preserved != RegisterSet::EMPTY && self.outlives_a_call(value) {
            preserved
        } else {
            free
        };
        let partners = std::iter::successors(Some(value), |from| self.values[from.index()].partner);
        let preferred =
            partners.take(1 + MAX_PARTNERS).filter_map(|it| self.values[it.index()].preferred);
        let mut hints = preferred.chain(handy);
        hints.find(|&hint| wanted.contains(hint)).or_else(|| self.first_free(class, wanted))
    }

    pub fn first_free(&self, class: Class, among: RegisterSet) -> Option<Register> {
        let free = among & !self.state.occupied();
        self.target.allocatable[class as usize].iter().copied().find(|&it| free.contains(it))
    }

    /// Whether a value seems to be needed after the next call, within the hot code.
    fn outlives_a_call(&self, value: Register) -> bool {
        let call = self.liveness.next_call(self.position + 1);
        let hot_end = self.liveness.starts[self.order.hot_blocks];
        let mut ahead = self.ahead(value).iter();
        let after = (call < hot_end).then(|| ahead.find(|it| it.position > call || it.is_last));
        after.flatten().is_some_and(|it| (call + 1..hot_end).contains(&it.position))
    }

    /// How far it is to the next read of a value, which may be in the next pass of a loop. It is
    /// zero for the operands of the current instruction, which keeps them from being evicted.
    pub fn distance(&self, value: Register) -> u64 {
        let next = self.ahead(value).first().map_or(NEVER, |occurrence| occurrence.next_read);
        let mut left_loops = 0;
        for around in self.loops.iter().rev() {
            if next < around.end {
                break;
            }
            let first = self.liveness.within(value, around).first();
            if let Some(first) = first.filter(|first| first.next_read < around.end) {
                let wrapped = (around.end - self.position) + (first.next_read - around.start);
                return left_loops + u64::from(wrapped);
            }
            left_loops += LOOP_DISTANCE;
        }
        left_loops + u64::from(next - self.position)
    }
}
