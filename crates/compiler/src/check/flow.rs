//! Code that can't be reached. A condition is taken to go either way, unless it is a loop's `true`.

use super::File;
use crate::arena::List;
use crate::tree::{Expression, Loop, Statement, StatementId, Tree};

/// How a statement may end, besides by `continue`, `return` and `throw`.
#[derive(Clone, Copy, Default)]
struct Exits {
    goes_on: bool,
    breaks: bool,
}

impl Exits {
    const ONWARD: Exits = Exits { goes_on: true, breaks: false };

    /// Of two statements, of which either runs.
    fn or(self, other: Exits) -> Exits {
        Exits { goes_on: self.goes_on || other.goes_on, breaks: self.breaks || other.breaks }
    }

    /// Of two statements that both run.
    fn and(self, other: Exits) -> Exits {
        Exits { goes_on: self.goes_on && other.goes_on, ..self.or(other) }
    }
}

impl File<'_> {
    pub(super) fn check_flow(&mut self) {
        let tree = self.tree;
        let mut bodies = vec![tree.top_level.clone()];
        bodies.extend(tree.functions.iter().map(|function| items(tree, function.body).collect()));
        // Each statement comes before its parts, so they are all known when this is read backwards.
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
                of(then).or(otherwise.map_or(Exits::ONWARD, of))
            }
            Statement::Loop(Loop { test, body, .. }) => {
                let is_endless = matches!(self.tree.expressions[test].kind, Expression::Bool(true));
                Exits { goes_on: !is_endless || of(body).breaks, breaks: false }
            }
            Statement::Catch { body, handler, .. } => of(body).or(of(handler)),
            Statement::Finally { body, cleanup } => of(body).and(of(cleanup)),
            Statement::Break => Exits { goes_on: false, breaks: true },
            Statement::Continue | Statement::Return(_) | Statement::Throw(_) => Exits::default(),
            _ => Exits::ONWARD,
        }
    }

    /// Warns of the first statement that can't be reached, and gives the exits of those before it.
    fn check_sequence(
        &mut self,
        statements: impl Iterator<Item = StatementId>,
        known: &[Exits],
    ) -> Exits {
        let (mut exits, mut last_line) = (Exits::ONWARD, 0);
        for statement in statements {
            let node = self.tree.statements[statement];
            let token = match node.kind {
                Statement::Finally { body, .. } => self.tree.statements[body].token,
                _ => node.token,
            };
            if !exits.goes_on {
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
