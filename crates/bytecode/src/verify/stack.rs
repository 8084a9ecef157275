//! Follows every path through a function, to find the stack's depth before each instruction.

use super::fault::{Fault, Part, require};
use crate::definition::{Flow, Operand};
use crate::{Function, MAX_STACK};

const UNREACHED: u16 = 0;
const _: () = assert!(MAX_STACK <= u16::MAX as u32);

/// How a function uses its frame.
#[derive(Debug)]
pub(super) struct Frame {
    pub(super) depths: Vec<u16>,
    pub(super) max_depth: u32,
}

/// Finds the stack depths. The operands must have been checked. See `tries::floors` for `floors`.
pub(super) fn check(function: &Function, floors: &[u32]) -> Result<Frame, Fault> {
    let mut walk = Walk {
        function,
        floors,
        depths: vec![UNREACHED; function.code.len()],
        pending: Vec::new(),
    };
    walk.reach(0, 1 + u32::from(function.arity)).map_err(|cause| Part::Whole.blame(cause))?;
    walk.finish_pending()?;
    for (index, range) in function.tries.iter().enumerate() {
        walk.reach(range.handler as usize, range.depth + 1)
            .map_err(|cause| Part::Try(index).blame(cause))?;
        walk.finish_pending()?;
    }
    let depths = walk.depths;
    let max_depth = depths.iter().copied().max().unwrap_or(0).into();
    Ok(Frame { depths, max_depth })
}

struct Walk<'a> {
    function: &'a Function,
    floors: &'a [u32],
    depths: Vec<u16>,
    /// Instructions that have a depth but have not been checked. Each comes here at most once.
    pending: Vec<usize>,
}

impl Walk<'_> {
    fn finish_pending(&mut self) -> Result<(), Fault> {
        while let Some(index) = self.pending.pop() {
            self.check_instruction(index).map_err(|cause| Part::Instruction(index).blame(cause))?;
        }
        Ok(())
    }

    fn check_instruction(&mut self, index: usize) -> Result<(), String> {
        let instruction = &self.function.code[index];
        let depth = u32::from(self.depths[index]);
        let pops = instruction.pops();
        require!(
            pops < depth,
            "stack underflow: it takes {pops} of the {} values above slot 0",
            depth - 1
        );
        let untouched = depth - pops;
        let floor = self.floors.get(index).copied().unwrap_or(0);
        require!(
            untouched >= floor,
            "it takes the stack down to depth {untouched} in a try range that keeps {floor} slots"
        );

        let flow = instruction.definition().flow;
        let after = untouched + instruction.pushes();
        for (kind, value) in instruction.operands() {
            match (kind, flow) {
                (Operand::Slot | Operand::AssignedSlot, _) => require!(
                    value < untouched,
                    "it uses slot {value}, but only slots below {untouched} are in reach"
                ),
                (Operand::Target, Flow::Branch(more)) => {
                    self.reach(value as usize, after + more)?;
                }
                (Operand::Target, _) => self.reach(value as usize, after)?,
                _ => {}
            }
        }
        if instruction.falls_through() {
            require!(index + 1 < self.depths.len(), "control runs off the end of the function");
            self.reach(index + 1, after)?;
        }
        Ok(())
    }

    #[inline]
    fn reach(&mut self, index: usize, depth: u32) -> Result<(), String> {
        require!(depth <= MAX_STACK, "the frame needs more than {MAX_STACK} slots");
        let known = self.depths[index];
        if known == UNREACHED {
            self.depths[index] = depth as u16;
            self.pending.push(index);
            return Ok(());
        }
        require!(
            u32::from(known) == depth,
            "it reaches instruction {index} at depth {depth}, but another path does at depth {known}"
        );
        Ok(())
    }
}
