//! Records the places at which a debugger can stop: each statement that does something, each part
//! of a loop's heading, and the closing brace of a function. None of this changes the code.

use cheney_bytecode::StatementStart;
use cheney_syntax::TokenId;

use super::Generator;
use crate::tree::{Expression, ExpressionId, Node, Statement, StatementId};

#[derive(Default)]
pub struct Starts {
    /// The starts so far in each function that is open, from the top level inwards.
    open: Vec<Vec<StatementStart>>,
    /// The starts of each function that has ended, with its index in the module.
    ended: Vec<(usize, Vec<StatementStart>)>,
    /// Whether the latest start is that of a whole loop.
    is_entering_loop: bool,
}

impl Starts {
    /// The starts of each of the module's `count` functions.
    pub fn finish(mut self, count: usize) -> Vec<Vec<StatementStart>> {
        let mut functions = vec![Vec::new(); count];
        functions[0] = self.open.pop().unwrap_or_default();
        for (index, starts) in self.ended {
            functions[index] = starts;
        }
        functions
    }
}

impl Generator<'_> {
    pub(super) fn mark_statement(&mut self, statement: StatementId) {
        if self.starts.is_none() {
            return;
        }
        let Node { kind, token } = self.tree.statements[statement];
        match kind {
            Statement::Block(_) | Statement::Catch { .. } | Statement::Finally { .. } => {}
            // The token of a declaration is the one after its keyword.
            Statement::Define(..) | Statement::Class(_) | Statement::Import(..) => {
                self.mark(TokenId::new(token.index().saturating_sub(1)));
            }
            Statement::Loop(parts) => {
                self.mark_clause(parts.test);
                self.starts
                    .iter_mut()
                    .for_each(|starts| starts.is_entering_loop = self.frame.reachable);
            }
            Statement::ForIn { iterable, .. } => self.mark_clause(iterable),
            _ => self.mark(token),
        }
    }

    /// Marks the first token of `clause`.
    pub(super) fn mark_clause(&mut self, mut clause: ExpressionId) {
        if self.starts.is_none() {
            return;
        }
        while let Expression::Binary(_, first, _)
        | Expression::Logical { left: first, .. }
        | Expression::Conditional { test: first, .. }
        | Expression::Assign { target: first, .. }
        | Expression::Property(first, _)
        | Expression::Index(first, _)
        | Expression::Call(first, _) = self.tree.expressions[clause].kind
        {
            clause = first;
        }
        self.mark(self.tree.expressions[clause].token);
    }

    /// Marks `last`, the last token of the module's function `index`, and closes that function.
    pub(super) fn mark_end(&mut self, index: usize, last: TokenId) {
        self.mark(last);
        if let Some(starts) = &mut self.starts {
            starts.open.resize_with(self.enclosing.len() + 1, Vec::new);
            starts.ended.extend(starts.open.pop().map(|ended| (index, ended)));
        }
    }

    /// Gives the starts of the function `index`, which has just ended, to the function `shorter`. Its
    /// own code is about to lose its first `count` instructions.
    pub(super) fn copy_starts(&mut self, index: usize, shorter: usize, count: u32) {
        let Some(Starts { ended, .. }) = &mut self.starts else { return };
        let Some((_, starts)) = ended.pop() else { return };
        let moved = |start: &StatementStart| StatementStart {
            instruction: start.instruction - count,
            ..*start
        };
        let own = starts.iter().map(moved).collect();
        ended.extend([(shorter, starts), (index, own)]);
    }

    /// Notes that the next instruction starts the code for `token`.
    fn mark(&mut self, token: TokenId) {
        let Some(starts) = self.starts.as_mut().filter(|_| self.frame.reachable) else { return };
        let (level, instruction) = (self.enclosing.len(), self.frame.next());
        starts.open.resize_with(level + 1, Vec::new);
        // A statement with no code, such as `if (true) {}`, gives way to the next. `while (true)` shares
        // its instruction with its body instead, so that a debugger can stop on entering the loop.
        if !std::mem::take(&mut starts.is_entering_loop) {
            starts.open[level].pop_if(|last| last.instruction == instruction);
        }
        let position = self.tokens[token].position;
        starts.open[level].push(StatementStart { instruction, position });
    }
}
