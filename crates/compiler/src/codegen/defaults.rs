//! Default parameters.
//!
//! A function with defaults becomes one function for each count of arguments that it takes, and each
//! names the next *shorter* one. So every call has exactly the arguments of the code that it runs,
//! and neither the interpreter nor the JIT has to ask which were left out.
//!
//! The code is written once, for the fewest arguments: it pushes each default in turn, and then
//! comes the body. Each longer function is a copy of it from the end of one default on.

use cheney_bytecode::{Function, Instruction, TryRange, Variable};

use super::Generator;
use crate::limits::MAX_COPIED_INSTRUCTIONS;
use crate::tree::LocalId;

impl Generator<'_> {
    /// Makes the top of the stack a parameter, and notes where a call that passes it would start.
    pub(super) fn end_default(&mut self, parameter: LocalId) {
        self.bind_slot(parameter, self.frame.depth - 1);
        self.frame.parameters.push(parameter);
        let cells: Vec<u32> =
            self.frame.parameters.iter().filter_map(|&local| self.slot_of_cell(local)).collect();
        if cells.is_empty() {
            return self.frame.entries.push(self.frame.next());
        }
        // Such a call has not yet put its parameters in their cells.
        let join = self.frame.label(0);
        self.emit(Instruction::Jump(join));
        self.frame.reachable = true;
        self.frame.entries.push(self.frame.next());
        cells.into_iter().for_each(|slot| self.move_into_cell(slot));
        self.frame.bind(join);
    }

    /// Adds the shorter functions to the module, and returns the one that takes every argument.
    /// That is to be the module's function `index`.
    pub(super) fn add_shorter(
        &mut self,
        index: usize,
        shortest: Function,
        entries: &[u32],
    ) -> Function {
        self.copied_instructions += shortest.code.len() * entries.len();
        if self.copied_instructions > MAX_COPIED_INSTRUCTIONS {
            self.report_limit(
                "Too much code in functions with default parameters.",
                "Each default copies its function, and a file can have 4,000,000 instructions in such copies.",
            );
            return shortest;
        }
        let (mut function, mut start) = (shortest, 0);
        for &entry in entries {
            let shorter = self.module.functions.len();
            let mut longer = tail_of(&function, entry - start);
            longer.arity += 1;
            longer.shorter = Some(shorter as u32);
            self.copy_starts(index, shorter, entry - start);
            self.module.functions.push(std::mem::replace(&mut function, longer));
            start = entry;
        }
        function
    }
}

/// A copy of `function` without its first `count` instructions, to which none of the others jump.
fn tail_of(function: &Function, count: u32) -> Function {
    let mut tail = function.clone();
    tail.code.drain(..count as usize);
    tail.positions.drain(..count as usize);
    for instruction in &mut tail.code {
        if let Some(target) = instruction.target() {
            *instruction = instruction.with_target(target - count);
        }
    }
    for TryRange { start, end, handler, .. } in &mut tail.tries {
        for offset in [start, end, handler] {
            *offset -= count;
        }
    }
    for Variable { start, end, .. } in &mut tail.variables {
        for offset in [start, end] {
            *offset = offset.saturating_sub(count);
        }
    }
    tail
}
