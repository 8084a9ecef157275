//! Warns of unreachable code. Any condition may go either way, except a loop's literal `true`.

use super::File;
use crate::arena::List;
use crate::tree::{Expression, Loop, Statement, StatementId, Tree};

/// How a statement may end, besides by `continue`, `return` and `throw`.
#[derive(Clone, Copy, Default)]
struct Exits {
    falls_through: bool,
    breaks: bool,
}

impl Exits {
    const FALLS_THROUGH: Exits = Exits { falls_through: true, breaks: false };

    /// The exits of two statements, either of which runs.
    fn or(self, other: Exits) -> Exits {
        Exits {
            falls_through: self.falls_through || other.falls_through,
            breaks: self.breaks || other.breaks,
        }
    }

    /// The exits of two statements that both run.
    fn and(self, other: Exits) -> Exits {
        Exits { falls_through: self.falls_through && other.falls_through, ..self.or(other) }
    }
}

impl File<'_> {
    pub(super) fn check_flow(&mut self) {
        let tree = self.tree;
        let mut bodies = vec![tree.top_level.clone()];
        bodies.extend(tree.functions.iter().map(|function| items(tree, function.body).collect()));
        // `order` lists each statement before its parts, so the reverse pass sees the parts first.
        let mut order = bodies.concat();
        let mut next = 0;
        while let Some(&statement) = order.get(next) {
            add_parts(tree, statement, &mut order);
            next += 1;
        }
        let mut exits = vec![Exits::default(); tree.statements.len()];
        for &statement in order.iter().rev() {
            exits[statement.index()] = self.exits_of(statement, &exits);
        }
        for body in bodies {
            self.check_sequence(body.into_iter(), &exits);
        }
    }

    fn exits_of(&mut self, statement: StatementId, known: &[Exits]) -> Exits {
        let of = |part: StatementId| known[part.index()];
        match self.tree.statements[statement].kind {
            Statement::Block(block) => self.check_sequence(items(self.tree, block), known),
            Statement::If { then, otherwise, .. } => {
                of(then).or(otherwise.map_or(Exits::FALLS_THROUGH, of))
            }
            Statement::Loop(Loop { test, body, .. }) => {
                let is_endless = matches!(self.tree.expressions[test].kind, Expression::Bool(true));
                Exits { falls_through: !is_endless || of(body).breaks, breaks: false }
            }
            Statement::Catch { body, handler, .. } => of(body).or(of(handler)),
            Statement::Finally { body, cleanup } => of(body).and(of(cleanup)),
            Statement::Break => Exits { falls_through: false, breaks: true },
            Statement::Continue | Statement::Return(_) | Statement::Throw(_) => Exits::default(),
            _ => Exits::FALLS_THROUGH,
        }
    }

    /// Warns of the first statement that can't be reached, and returns the exits of those before it.
    fn check_sequence(
        &mut self,
        statements: impl Iterator<Item = StatementId>,
        known: &[Exits],
    ) -> Exits {
        let mut exits = Exits::FALLS_THROUGH;
        let mut last_line = 0;
        for statement in statements {
            let node = self.tree.statements[statement];
            let token = match node.kind {
                Statement::Finally { body, .. } => self.tree.statements[body].token,
                _ => node.token,
            };
            if !exits.falls_through {
                self.warn(token, |_| {
                    let hint = format!("Nothing gets past the statement on line {last_line}.");
                    ("This code can't be reached.".to_owned(), Some(hint))
                });
                break;
            }
            exits = exits.and(known[statement.index()]);
            last_line = self.tokens[token].position.line;
        }
        exits
    }
}

fn items(tree: &Tree, list: List<StatementId>) -> impl Iterator<Item = StatementId> {
    list.ids().map(|id| tree.statement_lists[id])
}

fn add_parts(tree: &Tree, statement: StatementId, parts: &mut Vec<StatementId>) {
    match tree.statements[statement].kind {
        Statement::Block(block) => parts.extend(items(tree, block)),
        Statement::If { then, otherwise, .. } => parts.extend([then].into_iter().chain(otherwise)),
        Statement::Loop(Loop { body, .. }) | Statement::ForIn { body, .. } => parts.push(body),
        Statement::Catch { body, handler: other, .. }
        | Statement::Finally { body, cleanup: other } => parts.extend([body, other]),
        _ => {}
    }
}
