//! Warns of unreachable code. Any condition may go either way, except a loop's literal `true`.

use cheney_syntax::{Node, Parts, TokenKind, View};

use super::Check;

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

impl<'a> Check<'_, 'a> {
    pub(super) fn flow(&mut self) {
        let nodes = self.file.source.tree.nodes();
        let mut exits = Vec::with_capacity(nodes.len());
        for node in nodes {
            exits.push(self.exits_of(node, &exits));
        }
    }

    /// `known` has the exits of the node's children.
    fn exits_of(&mut self, node: Node<'a>, known: &[Exits]) -> Exits {
        let of = |part: Node| known[part.id().index()];
        let of_loop = |test: Option<Node>, body| {
            let is_endless =
                test.is_none_or(|test| matches!(test.view(), View::Literal(TokenKind::True)));
            Exits { falls_through: !is_endless || of(body).breaks, breaks: false }
        };
        match node.view() {
            View::File(statements) | View::Block(statements) => self.sequence(statements, known),
            View::If { then, otherwise, .. } => {
                of(then).or(otherwise.map_or(Exits::FALLS_THROUGH, of))
            }
            View::While { test, body } => of_loop(Some(test), body),
            View::For { test, body, .. } => of_loop(test, body),
            View::Try { body, clauses } => {
                clauses.fold(of(body), |exits, clause| match clause.view() {
                    View::Catch { body, .. } => exits.or(of(body)),
                    View::Finally(cleanup) => exits.and(of(cleanup)),
                    _ => exits,
                })
            }
            View::Break => Exits { falls_through: false, breaks: true },
            View::Continue | View::Return(_) | View::Throw(_) => Exits::default(),
            _ => Exits::FALLS_THROUGH,
        }
    }

    /// Warns of the first statement that can't be reached, and returns the exits of those before it.
    fn sequence(&mut self, statements: Parts<'a>, known: &[Exits]) -> Exits {
        let mut exits = Exits::FALLS_THROUGH;
        let mut last_line = 0;
        for statement in statements {
            if !exits.falls_through {
                self.warn(statement.start(), |_| {
                    let hint = format!("Nothing gets past the statement on line {last_line}.");
                    ("This code can't be reached.".to_owned(), Some(hint))
                });
                break;
            }
            exits = exits.and(known[statement.id().index()]);
            last_line = self.line(statement.start());
        }
        exits
    }
}
