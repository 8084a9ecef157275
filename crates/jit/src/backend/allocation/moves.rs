//! Puts in sequence some moves that must seem to happen at once.

use smallvec::SmallVec;

use super::Allocator;
use crate::backend::{Class, Op, Operand};

/// Each destination, with its source. A destination is a register or a spill slot.
pub type Moves = SmallVec<[(Operand, Operand); 8]>;

impl Allocator<'_> {
    pub fn move_in_parallel(&mut self, mut moves: Moves) {
        moves.retain(|(to, from)| to != from);
        while !moves.is_empty() {
            let is_read = |place: Operand| moves.iter().any(|&(_, from)| from == place);
            if let Some(index) = moves.iter().position(|&(to, _)| !is_read(to)) {
                let (to, from) = moves.swap_remove(index);
                self.move_one(to, from);
                continue;
            }
            // Only cycles are left, so one is broken by way of a scratch register.
            let is_general =
                |place| matches!(place, Operand::Register(it) if it.class() == Class::General);
            let are_general = moves.iter().all(|&(to, _)| is_general(to));
            let class = if are_general { Class::General } else { Class::Float };
            let scratch = self.target.scratch[class as usize].into();
            self.move_one(scratch, moves[0].1);
            moves[0].1 = scratch;
        }
    }

    fn move_one(&mut self, to: Operand, from: Operand) {
        match to {
            Operand::Register(register) => self.out.assign(register, Op::MOVE, &[from]),
            Operand::Memory(slot) => self.out.store(slot, from),
            Operand::Constant(_) => unreachable!("nothing is moved to a constant"),
        }
    }
}
