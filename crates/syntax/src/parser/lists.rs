//! Whatever has commas between brackets: arguments, parameters, lists, patterns and maps.

use super::recovery::Until;
use super::{Expected, Parser};
use crate::kind::NodeKind;
use crate::lexer::{TokenId, TokenKind};

/// The most arguments or parameters.
const MAX_ARITY: usize = u8::MAX as usize;

/// One kind of list.
pub struct ListRule {
    kind: NodeKind,
    item: fn(&mut Parser<'_>),
    closer: TokenKind,
    /// The error when neither a comma nor the closer follows an item.
    unclosed: &'static str,
    /// The error for more than [`MAX_ARITY`] items, if that is one.
    too_long: Option<&'static str>,
}

pub const ARGUMENTS: ListRule = ListRule {
    kind: NodeKind::Arguments,
    item: |parser| parser.nested_expression(),
    closer: TokenKind::RightParen,
    unclosed: "Expect ')' after arguments.",
    too_long: Some("Can't have more than 255 arguments."),
};

pub const PARAMETERS: ListRule = ListRule {
    kind: NodeKind::Parameters,
    item: |parser| parser.parameter(),
    closer: TokenKind::RightParen,
    unclosed: "Expect ')' after parameters.",
    too_long: Some("Can't have more than 255 parameters."),
};

pub const ITEMS: ListRule = ListRule {
    kind: NodeKind::List,
    item: |parser| parser.list_item(),
    closer: TokenKind::RightBracket,
    unclosed: "Expect ']' after list items.",
    too_long: None,
};

pub const PATTERN: ListRule = ListRule {
    kind: NodeKind::Pattern,
    item: |parser| parser.declared_item(),
    closer: TokenKind::RightBracket,
    unclosed: "Expect ']' after pattern.",
    too_long: None,
};

pub const ENTRIES: ListRule = ListRule {
    kind: NodeKind::Map,
    item: |parser| parser.entry(),
    closer: TokenKind::RightBrace,
    unclosed: "Expect '}' after map entries.",
    too_long: None,
};

impl Parser<'_> {
    /// Reads a list from its opening bracket on.
    pub(super) fn list(&mut self, rule: &ListRule) {
        let mark = self.open();
        let mut count = 0;
        while !self.at(rule.closer) {
            let start = self.here();
            (rule.item)(self);
            count += 1;
            if !self.after_item(rule, start, count) {
                break;
            }
        }
        self.take(rule.closer);
        self.close(mark, rule.kind);
    }

    /// Reads what follows the item at `start`, and returns whether the list may go on.
    fn after_item(&mut self, rule: &ListRule, start: TokenId, count: usize) -> bool {
        if let Some(message) = rule.too_long.filter(|_| count == MAX_ARITY + 1) {
            self.report(start, message);
        }
        if self.take(TokenKind::Comma) || self.at(rule.closer) {
            return true;
        }
        let is_list = rule.kind == NodeKind::List;
        self.fail(if is_list { Expected::ListEnd } else { Expected::Other }, rule.unclosed);
        if rule.kind == NodeKind::Parameters {
            self.skip(Until::ParameterEnd);
        } else if self.here() > start && self.at_expression() {
            // Only the comma is missing.
            return true;
        } else {
            self.skip(Until::ItemEnd(rule.closer));
        }
        self.take(TokenKind::Comma)
    }

    fn entry(&mut self) {
        let mark = self.mark();
        if !self.key() {
            return self.fail(Expected::Other, "Expect map key.");
        }
        if self.expect(TokenKind::Colon, "Expect ':' after map key.") || self.at_expression() {
            self.nested_expression();
        } else {
            self.placeholder(NodeKind::Missing);
        }
        self.close(mark, NodeKind::Entry);
    }

    /// Returns whether there was a key.
    fn key(&mut self) -> bool {
        use TokenKind::*;
        match self.current().kind {
            LeftBracket => {
                self.bracketed(NodeKind::ComputedKey, RightBracket, "Expect ']' after map key.");
            }
            Nil | True | False | Decimal | Hexadecimal | String => self.leaf(NodeKind::Literal),
            Minus if matches!(self.peek(1).kind, Decimal | Hexadecimal) => {
                let mark = self.open();
                self.leaf(NodeKind::Literal);
                self.close(mark, NodeKind::Unary);
            }
            kind if kind.is_word() => self.leaf(NodeKind::WordKey),
            _ => return false,
        }
        true
    }
}
