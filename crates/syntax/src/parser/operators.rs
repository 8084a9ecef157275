//! Prefix and infix operators. They wait on a stack, so a chain of them needs no recursion.

use super::{Mark, Parser};
use crate::kind::NodeKind;
use crate::lexer::{TokenId, TokenKind};

/// How tightly an operator binds, from the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// `=` `+=` `-=` `*=` `/=` `%=`
    Assignment,
    /// `?`
    Conditional,
    /// `or`
    Or,
    /// `and`
    And,
    /// `==` `!=`
    Equality,
    /// `<` `<=` `>` `>=`
    Comparison,
    /// `+` `-`
    Term,
    /// `*` `/` `%`
    Factor,
    /// `-` `!`
    Prefix,
}

impl Precedence {
    /// The precedence of a token between two operands, if it is an operator there.
    pub fn of_infix(kind: TokenKind) -> Option<Self> {
        use TokenKind::*;
        Some(match kind {
            Equal | PlusEqual | MinusEqual | StarEqual | SlashEqual | PercentEqual => {
                Self::Assignment
            }
            Question => Self::Conditional,
            Or => Self::Or,
            And => Self::And,
            EqualEqual | BangEqual => Self::Equality,
            Less | LessEqual | Greater | GreaterEqual => Self::Comparison,
            Plus | Minus => Self::Term,
            Star | Slash | Percent => Self::Factor,
            _ => return None,
        })
    }

    fn node_kind(self) -> NodeKind {
        match self {
            Self::Assignment => NodeKind::Assign,
            Self::Conditional => NodeKind::Conditional,
            Self::Prefix => NodeKind::Unary,
            _ => NodeKind::Binary,
        }
    }
}

/// An operator with all but its last operand.
pub struct PendingOperator {
    mark: Mark,
    precedence: Precedence,
    token: TokenId,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) {
        let base = self.operators.len();
        loop {
            self.prefixes();
            self.primary();
            if !self.after_primary(base) {
                return self.reduce(base, None);
            }
        }
    }

    /// An expression inside brackets of some kind.
    pub(super) fn nested_expression(&mut self) {
        self.descend();
        self.expression();
        self.nesting -= 1;
    }

    fn prefixes(&mut self) {
        while matches!(self.current().kind, TokenKind::Minus | TokenKind::Bang) {
            self.push_operator(self.mark(), Precedence::Prefix);
        }
    }

    fn push_operator(&mut self, mark: Mark, precedence: Precedence) {
        let token = self.advance();
        self.operators.push(PendingOperator { mark, precedence, token });
    }

    /// Reads as far as the next operand, and returns whether there is one.
    fn after_primary(&mut self, base: usize) -> bool {
        if self.builder.latest().kind == NodeKind::Missing {
            return false;
        }
        self.suffixes();
        match self.infix(base) {
            Some(Precedence::Conditional) => self.then_branch(),
            precedence => precedence.is_some(),
        }
    }

    fn infix(&mut self, base: usize) -> Option<Precedence> {
        let precedence = Precedence::of_infix(self.current().kind)?;
        self.reduce(base, Some(precedence));
        if precedence == Precedence::Assignment {
            self.check_target();
        }
        self.push_operator(self.builder.mark_latest(), precedence);
        Some(precedence)
    }

    /// Returns whether the other branch follows.
    fn then_branch(&mut self) -> bool {
        self.nested_expression();
        let has_colon = self.expect(TokenKind::Colon, "Expect ':' after then branch of '?'.");
        if !has_colon {
            self.placeholder(NodeKind::Missing);
        }
        has_colon
    }

    /// Completes the waiting operators that bind more tightly than the next one.
    ///
    /// `and` and `or` associate to the right. The result is the same, and the operand that
    /// short-circuits can jump straight to the end.
    fn reduce(&mut self, base: usize, next: Option<Precedence>) {
        let binds_first = |pending: &mut PendingOperator| {
            let precedence = Some(pending.precedence);
            precedence > next || (precedence == next && pending.precedence > Precedence::And)
        };
        while self.operators.len() > base
            && let Some(pending) = self.operators.pop_if(binds_first)
        {
            self.close_at(pending.mark, pending.precedence.node_kind(), pending.token);
        }
    }
}
