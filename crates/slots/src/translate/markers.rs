//! Markers, which give each statement an operation of its own for a debugger to trap.

use super::translator::Translator;
use crate::Operation;

impl Translator<'_> {
    /// Emits a marker if a statement starts at the current instruction.
    pub fn mark_statement(&mut self) {
        let offset = self.offset as u32;
        if self.statements.binary_search_by_key(&offset, |start| start.instruction).is_ok() {
            self.emit(Operation::MARKER);
        }
    }

    /// A loop may begin by jumping to its test, which is at the bottom. The jump and the test are
    /// then one place in the source, so the jump is aimed past the test's marker. Otherwise a debugger
    /// would stop there twice before the first iteration.
    pub fn skip_repeated_markers(&mut self) {
        let statements = self.statements;
        if statements.is_empty() {
            return;
        }
        let position_at = |offset: u32| {
            let started = statements.partition_point(|start| start.instruction <= offset);
            statements[..started].last().map(|start| start.position)
        };
        for index in 0..self.operations.len() {
            let Operation::Jump { mut jump } = self.operations[index] else { continue };
            let target = jump.to.get();
            if target > index
                && self.operations[target] == Operation::MARKER
                && position_at(self.sites[index].offset) == position_at(self.sites[target].offset)
            {
                jump.to.0 += 1;
                self.operations[index] = Operation::Jump { jump };
            }
        }
    }
}
