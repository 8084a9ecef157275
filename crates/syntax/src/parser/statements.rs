//! Blocks, and the statements other than declarations and loops.

use super::recovery::Until;
use super::{Expected, Mark, Parser, Rule};
use crate::kind::NodeKind;
use crate::lexer::TokenKind;
use crate::symbols::Symbol;

impl<'a> Parser<'a> {
    /// The rule for the statement that starts here, if one does.
    pub(super) fn statement_rule(&self) -> Option<Rule<'a>> {
        let token = self.current();
        Some(match (token.kind, token.symbol) {
            (TokenKind::LeftBrace, _) => Self::block,
            (TokenKind::If, _) => Self::if_statement,
            (TokenKind::While, _) => Self::while_statement,
            (TokenKind::For, _) => Self::for_statement,
            (TokenKind::Print, _) => Self::print_statement,
            (TokenKind::Return, _) => Self::return_statement,
            (TokenKind::Identifier, word) => match word {
                // No Lox statement starts with a name and then a brace or a string.
                Symbol::TRY if self.peek(1).kind == TokenKind::LeftBrace => Self::try_statement,
                Symbol::IMPORT if self.peek(1).kind == TokenKind::String => Self::import,
                _ if self.declared_words.contains(&word) => Self::expression_statement,
                Symbol::BREAK => Self::break_statement,
                Symbol::CONTINUE => Self::continue_statement,
                Symbol::THROW => Self::throw_statement,
                _ => Self::expression_statement,
            },
            _ if self.at_expression() => Self::expression_statement,
            _ => return None,
        })
    }

    /// The body of an `if` or a loop. It is one level of nesting, with or without braces.
    pub(super) fn body(&mut self) {
        if self.at(TokenKind::LeftBrace) && !self.at_misplaced_brace() {
            return self.block();
        }
        self.descend();
        self.body_rule()(self);
        self.nesting -= 1;
    }

    fn body_rule(&self) -> Rule<'a> {
        match self.statement_rule() {
            Some(rule) if !self.at_misplaced_brace() => rule,
            _ => |parser| {
                parser.missing_expression();
                parser.skip_statement();
            },
        }
    }

    pub(super) fn block(&mut self) {
        let was_muted = self.muted;
        let mark = self.open();
        self.open_braces += 1;
        self.descend();
        while !self.at(TokenKind::RightBrace) && !self.at(TokenKind::End) {
            self.declaration();
        }
        self.close_block(mark);
        self.muted |= was_muted;
    }

    fn close_block(&mut self, mark: Mark) {
        self.nesting -= 1;
        self.open_braces -= 1;
        self.muted = false;
        self.expect(TokenKind::RightBrace, "Expect '}' after block.");
        self.close(mark, NodeKind::Block);
    }

    /// A block, where the grammar allows nothing else.
    pub(super) fn required_block(&mut self, unopened: &'static str) {
        if self.find_brace(unopened) {
            self.block();
        }
    }

    /// Reads a statement's semicolon, and ends its node.
    pub(super) fn finish(&mut self, mark: Mark, kind: NodeKind, unfinished: &'static str) {
        if !self.expect(TokenKind::Semicolon, unfinished) {
            self.skip_statement();
        }
        self.close(mark, kind);
    }

    fn expression_statement(&mut self) {
        let mark = self.mark();
        self.expression();
        if self.is_snippet && self.at(TokenKind::End) && self.nesting == 0 {
            return self.close(mark, NodeKind::ExpressionStatement);
        }
        self.finish(mark, NodeKind::ExpressionStatement, "Expect ';' after expression.");
    }

    fn print_statement(&mut self) {
        let mark = self.open();
        self.expression();
        self.finish(mark, NodeKind::Print, "Expect ';' after value.");
    }

    fn throw_statement(&mut self) {
        let mark = self.open();
        self.expression();
        self.finish(mark, NodeKind::Throw, "Expect ';' after thrown value.");
    }

    fn return_statement(&mut self) {
        let mark = self.open();
        if !self.at(TokenKind::Semicolon) {
            self.expression();
        }
        self.finish(mark, NodeKind::Return, "Expect ';' after return value.");
    }

    fn break_statement(&mut self) {
        let mark = self.open();
        self.finish(mark, NodeKind::Break, "Expect ';' after 'break'.");
    }

    fn continue_statement(&mut self) {
        let mark = self.open();
        self.finish(mark, NodeKind::Continue, "Expect ';' after 'continue'.");
    }

    /// Parses a chain of `else if` in a loop. All of its nodes end together, the last one first.
    fn if_statement(&mut self) {
        let mut links = Vec::new();
        loop {
            links.push(self.open());
            self.condition("Expect '(' after 'if'.");
            self.body();
            if !self.take(TokenKind::Else) {
                break;
            }
            self.muted = false;
            if !self.at(TokenKind::If) {
                self.body();
                break;
            }
        }
        self.close_links(&links);
    }

    fn close_links(&mut self, links: &[Mark]) {
        for &link in links.iter().rev() {
            self.close(link, NodeKind::If);
        }
    }

    pub(super) fn condition(&mut self, unopened: &'static str) {
        self.expect(TokenKind::LeftParen, unopened);
        self.nested_expression();
        self.close_heading("Expect ')' after condition.");
    }

    /// Reads the `)` before a body.
    pub(super) fn close_heading(&mut self, unclosed: &'static str) {
        self.expect_or_skip(TokenKind::RightParen, unclosed, Until::HeadingEnd);
    }

    fn try_statement(&mut self) {
        let mark = self.open();
        self.block();
        if self.current().is_word(Symbol::CATCH) {
            self.catch_clauses();
        } else if !self.at_finally() {
            self.fail(Expected::Other, "Expect 'catch' or 'finally' after try block.");
            self.skip_statement();
        }
        if self.at_finally() {
            self.finally_clause();
        }
        self.close(mark, NodeKind::Try);
    }

    fn at_finally(&self) -> bool {
        self.current().is_word(Symbol::FINALLY)
            && matches!(self.peek(1).kind, TokenKind::LeftBrace | TokenKind::End)
    }

    fn catch_clauses(&mut self) {
        loop {
            let has_class = self.catch_clause();
            // After a clause that takes everything, `catch` may be an ordinary name.
            if !self.current().is_word(Symbol::CATCH) || !(has_class || self.at_catch_heading()) {
                return;
            }
            if !has_class {
                self.report(self.here(), "Can't have a 'catch' after one with no class.");
            }
        }
    }

    /// Whether the tokens after a `catch` can only be a clause's, and not an expression's.
    fn at_catch_heading(&self) -> bool {
        use TokenKind::*;
        matches!(
            [1, 2, 3, 4].map(|distance| self.peek(distance).kind),
            [LeftBrace, ..]
                | [LeftParen, Identifier, Colon, _]
                | [LeftParen, Identifier, RightParen, LeftBrace]
        )
    }

    /// Returns whether the clause names a class.
    fn catch_clause(&mut self) -> bool {
        let mark = self.open();
        let has_class = !self.at(TokenKind::LeftBrace) && self.catch_heading();
        self.required_block("Expect '{' before block.");
        self.close_after_braces(mark, NodeKind::Catch);
        has_class
    }

    fn catch_heading(&mut self) -> bool {
        self.expect(TokenKind::LeftParen, "Expect '(' after 'catch'.");
        self.new_name("Expect variable name.");
        let has_class = self.take(TokenKind::Colon);
        if has_class {
            self.class_path("Expect class name after ':'.");
        }
        self.close_heading("Expect ')' after catch variable.");
        has_class
    }

    fn finally_clause(&mut self) {
        let mark = self.open();
        self.required_block("Expect '{' before block.");
        self.close_after_braces(mark, NodeKind::Finally);
    }

    /// Ends a statement whose last part is in braces. If that part is missing, skips the rest.
    pub(super) fn close_after_braces(&mut self, mark: Mark, kind: NodeKind) {
        if self.builder.latest().kind == NodeKind::Missing {
            self.skip_statement();
        }
        self.close(mark, kind);
    }
}
