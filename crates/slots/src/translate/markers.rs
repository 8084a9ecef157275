//! Markers, which give each statement an operation of its own for a debugger to trap.

use cheney_bytecode::StatementStart;

use super::translator::Translator;
use crate::Operation;

impl<'a> Translator<'a> {
    /// Emits a marker for each statement that starts at the current instruction.
    pub fn mark_statements(&mut self) {
        for _ in self.statements_at(self.offset as u32) {
            self.emit(Operation::MARKER);
        }
    }

    /// Aims each jump from a loop's heading past that heading's other marker, so that a debugger
    /// doesn't stop there twice in a row. A loop may begin by jumping to its test at the bottom, and
    /// `while (true)` jumps back to the instruction at which it began.
    pub fn skip_repeated_markers(&mut self) {
        if self.statements.is_empty() {
            return;
        }
        for index in 0..self.operations.len() {
            let Operation::Jump { mut jump } = self.operations[index] else { continue };
            if self.operations[jump.to.get()] != Operation::MARKER {
                continue;
            }
            let Some(own) = self.statements_through(self.sites[index].offset).last() else {
                continue;
            };
            let mut reached = self.statements_at(self.sites[jump.to.get()].offset);
            if jump.to.get() < index {
                // Each iteration must pass some marker, or the loop could not be paused.
                reached = &reached[..reached.len() - 1];
            }
            if let Some(repeated) = reached.iter().position(|start| start.position == own.position)
            {
                jump.to.0 += repeated as u32 + 1;
                self.operations[index] = Operation::Jump { jump };
            }
        }
    }

    /// The statements that start at or before the instruction at `offset`.
    fn statements_through(&self, offset: u32) -> &'a [StatementStart] {
        &self.statements[..self.statements.partition_point(|start| start.instruction <= offset)]
    }

    fn statements_at(&self, offset: u32) -> &'a [StatementStart] {
        let started = self.statements_through(offset);
        &started[started.partition_point(|start| start.instruction < offset)..]
    }
}
