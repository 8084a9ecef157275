//! Primary expressions, and the calls, properties and indexes that follow them.

use super::lists::{ARGUMENTS, ENTRIES, ITEMS};
use super::recovery::Until;
use super::{Expected, Parser, Rule};
use crate::kind::NodeKind;
use crate::lexer::TokenKind;

impl<'a> Parser<'a> {
    pub(super) fn primary(&mut self) {
        self.primary_rule().unwrap_or(Self::missing_expression)(self);
    }

    fn primary_rule(&self) -> Option<Rule<'a>> {
        use TokenKind::*;
        Some(match self.current().kind {
            Identifier => |parser| parser.leaf(NodeKind::Variable),
            This => |parser| parser.leaf(NodeKind::This),
            Nil | True | False | Decimal | Hexadecimal | String => {
                |parser| parser.leaf(NodeKind::Literal)
            }
            LeftParen => Self::group,
            LeftBracket => |parser| parser.list(&ITEMS),
            HashBrace => |parser| parser.list(&ENTRIES),
            TemplateStart => Self::template,
            Fun if self.peek(1).kind == LeftParen => Self::lambda,
            Super => Self::super_method,
            _ => return None,
        })
    }

    pub(super) fn at_expression(&self) -> bool {
        self.primary_rule().is_some() || self.at(TokenKind::Minus) || self.at(TokenKind::Bang)
    }

    pub(super) fn missing_expression(&mut self) {
        self.missing(Expected::Expression, "Expect expression.");
    }

    fn group(&mut self) {
        self.bracketed(NodeKind::Group, TokenKind::RightParen, "Expect ')' after expression.");
    }

    /// A node that is one expression between brackets.
    pub(super) fn bracketed(&mut self, kind: NodeKind, closer: TokenKind, unclosed: &'static str) {
        let mark = self.open();
        self.nested_expression();
        self.expect_or_skip(closer, unclosed, Until::Closer(closer));
        self.close(mark, kind);
    }

    fn template(&mut self) {
        let mark = self.open();
        loop {
            self.nested_expression();
            if !self.close_hole() {
                return self.close(mark, NodeKind::Template);
            }
        }
    }

    /// Reads the text after a hole, and returns whether another hole follows it.
    fn close_hole(&mut self) -> bool {
        if !self.at(TokenKind::TemplateMiddle) && !self.at(TokenKind::TemplateEnd) {
            self.fail(Expected::Other, "Expect '}' after template expression.");
            self.skip(Until::Closer(TokenKind::TemplateEnd));
        }
        !self.take(TokenKind::TemplateEnd) && self.take(TokenKind::TemplateMiddle)
    }

    fn super_method(&mut self) {
        let mark = self.open();
        if self.expect(TokenKind::Dot, "Expect '.' after 'super'.") {
            self.expect(TokenKind::Identifier, "Expect superclass method name.");
        }
        self.close_at(mark, NodeKind::Super, self.here().previous());
    }

    pub(super) fn suffixes(&mut self) {
        loop {
            match self.current().kind {
                TokenKind::LeftParen => self.call(),
                TokenKind::LeftBracket => self.index(),
                TokenKind::Dot => self.property(),
                _ => return,
            }
        }
    }

    fn call(&mut self) {
        let mark = self.builder.mark_latest();
        let parenthesis = self.here();
        self.list(&ARGUMENTS);
        self.close_at(mark, NodeKind::Call, parenthesis);
    }

    fn index(&mut self) {
        let mark = self.builder.mark_latest();
        let bracket = self.advance();
        self.nested_expression();
        let closer = TokenKind::RightBracket;
        self.expect_or_skip(closer, "Expect ']' after index.", Until::Closer(closer));
        self.close_at(mark, NodeKind::Index, bracket);
    }

    pub(super) fn property(&mut self) {
        let mark = self.builder.mark_latest();
        self.advance();
        self.expect(TokenKind::Identifier, "Expect property name after '.'.");
        self.close_at(mark, NodeKind::Property, self.here().previous());
    }
}
