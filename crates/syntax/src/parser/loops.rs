//! `while`, `for` and `for`-`in`.

use super::declarations::UNFINISHED_VARIABLE;
use super::recovery::Until;
use super::{Mark, Parser};
use crate::kind::NodeKind;
use crate::lexer::{TokenId, TokenKind};
use crate::symbols::Symbol;

impl Parser<'_> {
    pub(super) fn while_statement(&mut self) {
        let mark = self.open();
        self.condition("Expect '(' after 'while'.");
        self.body();
        self.close(mark, NodeKind::While);
    }

    pub(super) fn for_statement(&mut self) {
        let mark = self.open();
        let (kind, token) = self.for_heading(mark);
        self.body();
        self.close_at(mark, kind, token);
    }

    /// Returns the kind of loop, and its main token.
    fn for_heading(&mut self, mark: Mark) -> (NodeKind, TokenId) {
        self.expect(TokenKind::LeftParen, "Expect '(' after 'for'.");
        self.descend();
        let heading = if self.at_for_in() {
            (NodeKind::ForIn, self.for_in_clauses())
        } else {
            self.for_clauses();
            (NodeKind::For, mark.token)
        };
        self.nesting -= 1;
        let unclosed = "Expect ')' after for clauses.";
        self.expect_or_skip(TokenKind::RightParen, unclosed, Until::ClausesEnd);
        heading
    }

    /// If a clause's `;` can't be found, the clauses after it are taken to be left out.
    fn for_clauses(&mut self) {
        let mut goes_on = self.for_initializer();
        self.clause(goes_on && !self.at(TokenKind::Semicolon));
        goes_on = goes_on && self.end_clause("Expect ';' after loop condition.");
        self.clause(goes_on && !self.at(TokenKind::RightParen));
    }

    fn for_initializer(&mut self) -> bool {
        let mark = self.mark();
        let (kind, unfinished) = if self.take(TokenKind::Var) {
            self.new_target();
            self.initial_value();
            (NodeKind::Var, UNFINISHED_VARIABLE)
        } else if self.at_expression() {
            self.expression();
            (NodeKind::ExpressionStatement, "Expect ';' after expression.")
        } else {
            self.clause(!self.at(TokenKind::Semicolon));
            return self.end_clause("Expect expression.");
        };
        let goes_on = self.end_clause(unfinished);
        self.close(mark, kind);
        goes_on
    }

    fn clause(&mut self, is_present: bool) {
        if is_present {
            self.expression();
        } else {
            self.placeholder(NodeKind::Empty);
        }
    }

    fn end_clause(&mut self, unfinished: &'static str) -> bool {
        self.expect_or_skip(TokenKind::Semicolon, unfinished, Until::HeadingEnd)
    }

    fn at_for_in(&self) -> bool {
        if !self.at(TokenKind::Var) {
            return false;
        }
        let mut distance = self.after_target(1);
        if self.peek(distance).kind == TokenKind::Comma {
            distance = self.after_target(distance + 1);
        }
        self.peek(distance).is_word(Symbol::IN)
    }

    /// Returns the `in`, or after an error, the token before where it should be.
    fn for_in_clauses(&mut self) -> TokenId {
        self.advance();
        self.new_target();
        if self.take(TokenKind::Comma) {
            self.new_target();
        }
        let has_keyword = self.take_word(Symbol::IN);
        let keyword = self.here().previous();
        if has_keyword {
            self.expression();
        } else {
            self.missing_expression();
        }
        keyword
    }
}
