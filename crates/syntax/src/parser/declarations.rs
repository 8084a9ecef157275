//! Declarations of variables, functions and imports.

use super::lists::PARAMETERS;
use super::{Expected, Mark, Parser, Rule};
use crate::kind::NodeKind;
use crate::lexer::TokenKind;
use crate::symbols::Symbol;

pub const UNFINISHED_VARIABLE: &str = "Expect ';' after variable declaration.";

impl<'a> Parser<'a> {
    /// One of the declarations and statements of a file or a block. It takes at least one token.
    pub(super) fn declaration(&mut self) {
        self.muted = false;
        self.declaration_rule()(self);
    }

    fn declaration_rule(&self) -> Rule<'a> {
        match self.current().kind {
            TokenKind::Var => Self::variable_declaration,
            TokenKind::Class => Self::class_declaration,
            TokenKind::Fun if self.peek(1).kind != TokenKind::LeftParen => {
                Self::function_declaration
            }
            _ => self.statement_rule().unwrap_or(Self::stray_tokens),
        }
    }

    /// Reads the name of a new variable.
    pub(super) fn new_name(&mut self, message: &'static str) {
        if !self.at(TokenKind::Identifier) {
            return self.missing(Expected::Other, message);
        }
        let name = self.current().symbol;
        if matches!(name, Symbol::BREAK | Symbol::CONTINUE | Symbol::THROW)
            && !self.declared_words.contains(&name)
        {
            self.declared_words.push(name);
        }
        self.leaf(NodeKind::Name);
    }

    fn variable_declaration(&mut self) {
        let mark = self.open();
        self.new_target();
        self.initial_value();
        self.finish(mark, NodeKind::Var, UNFINISHED_VARIABLE);
    }

    pub(super) fn initial_value(&mut self) {
        let is_pattern = self.builder.latest().kind == NodeKind::Pattern;
        if self.take(TokenKind::Equal) {
            self.expression();
        } else if is_pattern {
            self.missing(Expected::Other, "Expect '=' after pattern.");
        }
    }

    fn function_declaration(&mut self) {
        let mark = self.open();
        self.new_name("Expect function name.");
        self.parameters();
        self.function_body();
        self.close_after_braces(mark, NodeKind::Function);
    }

    pub(super) fn lambda(&mut self) {
        let mark = self.open();
        self.parameters();
        if self.take(TokenKind::Arrow) {
            self.nested_expression();
        } else {
            self.function_body();
        }
        self.close(mark, NodeKind::Lambda);
    }

    pub(super) fn parameters(&mut self) {
        if self.at(TokenKind::LeftParen) {
            self.list(&PARAMETERS);
        } else {
            self.missing(Expected::Other, "Expect '(' after function name.");
        }
    }

    pub(super) fn parameter(&mut self) {
        const NO_NAME: &str = "Expect parameter name.";
        if !self.at(TokenKind::Identifier) {
            return self.fail(Expected::Other, NO_NAME);
        }
        let mark = self.mark();
        self.new_name(NO_NAME);
        if self.take(TokenKind::Equal) {
            self.nested_expression();
        }
        self.close(mark, NodeKind::Parameter);
    }

    pub(super) fn function_body(&mut self) {
        self.required_block("Expect '{' before function body.");
    }

    pub(super) fn import(&mut self) {
        let mark = self.open();
        self.leaf(NodeKind::Literal);
        if self.take_word(Symbol::AS) {
            self.new_name("Expect module name after 'as'.");
        } else {
            self.missing(Expected::Other, "Expect 'as' after import path.");
        }
        self.finish_import(mark);
    }

    fn finish_import(&mut self, mark: Mark) {
        self.finish(mark, NodeKind::Import, "Expect ';' after import.");
        if self.nesting > 0 {
            self.report(mark.token, "Can't import outside of top-level code.");
        }
    }
}
