//! Lists, maps and templates.

use super::{Expected, Parsed, Parser};
use crate::arena::List;
use crate::lexer::Kind;
use crate::symbols::Symbol;
use crate::tree::{Expression, ExpressionId};

impl Parser<'_> {
    /// Adds an expression to the open list, and returns whether a comma followed it.
    pub(super) fn item(&mut self) -> Parsed<bool> {
        let item = self.nested_expression()?;
        self.expressions.push(item);
        Ok(self.take(Kind::Comma))
    }

    pub(super) fn close_list(&mut self, start: usize) -> List<ExpressionId> {
        self.tree.expression_lists.add_tail(&mut self.expressions, start)
    }

    pub(super) fn list(&mut self) -> Parsed<ExpressionId> {
        let token = self.advance();
        let start = self.expressions.len();
        while !self.at(Kind::RightBracket) && self.item()? {}
        if !self.take(Kind::RightBracket) {
            return Err(self.fail_expecting(Expected::ListEnd, "Expect ']' after list items."));
        }
        let items = self.close_list(start);
        Ok(self.add_expression(token, Expression::List(items)))
    }

    pub(super) fn map(&mut self) -> Parsed<ExpressionId> {
        let token = self.advance();
        let start = self.expressions.len();
        while !self.at(Kind::RightBrace) {
            self.key()?;
            if !self.item()? {
                break;
            }
        }
        self.expect(Kind::RightBrace, "Expect '}' after map entries.")?;
        let entries = self.close_list(start);
        Ok(self.add_expression(token, Expression::Map(entries)))
    }

    /// Adds a key to the open list, and reads its colon.
    fn key(&mut self) -> Parsed<()> {
        let key = if self.take(Kind::LeftBracket) {
            let key = self.nested_expression()?;
            self.expect(Kind::RightBracket, "Expect ']' after map key.")?;
            key
        } else {
            self.constant_key()?
        };
        self.expressions.push(key);
        self.expect(Kind::Colon, "Expect ':' after map key.").map(drop)
    }

    fn constant_key(&mut self) -> Parsed<ExpressionId> {
        let negated = matches!(self.peek(1).kind, Kind::Decimal | Kind::Hexadecimal)
            && self.take(Kind::Minus);
        let token = self.current();
        let kind = match token.kind {
            Kind::Decimal | Kind::Hexadecimal => Expression::Number { negated },
            Kind::Nil | Kind::True | Kind::False => return self.primary(),
            Kind::String => Expression::String(token.symbol),
            _ if self.tokens.is_name_or_keyword(token) => Expression::String(token.symbol),
            _ => return Err(self.fail("Expect map key.")),
        };
        let token = self.advance();
        Ok(self.add_expression(token, kind))
    }

    pub(super) fn template(&mut self) -> Parsed<ExpressionId> {
        let token = self.here();
        let start = self.expressions.len();
        while self.template_text() {
            let value = self.nested_expression()?;
            self.close_hole(value)?;
        }
        self.protect_holes(start);
        let parts = self.close_list(start);
        Ok(self.add_expression(token, Expression::Template(parts)))
    }

    /// Adds a piece of text to the open list, and returns whether a hole follows it.
    fn template_text(&mut self) -> bool {
        let piece = self.current();
        let token = self.advance();
        if piece.symbol != Symbol::EMPTY {
            let text = self.add_expression(token, Expression::String(piece.symbol));
            self.expressions.push(text);
        }
        piece.kind != Kind::TemplateEnd
    }

    fn close_hole(&mut self, value: ExpressionId) -> Parsed<()> {
        if !matches!(self.current().kind, Kind::TemplateMiddle | Kind::TemplateEnd) {
            return Err(self.fail("Expect '}' after template expression."));
        }
        let hole = Expression::Hole { value, at_once: false };
        let hole = self.add_expression(self.here(), hole);
        self.expressions.push(hole);
        Ok(())
    }

    /// Marks the holes that come before a call or assignment, to be converted to text at once. In
    /// `${stack} gives ${stack.pop()}`, the first hole must show the list as it was.
    fn protect_holes(&mut self, start: usize) {
        for &part in &self.expressions[start..] {
            let node = &mut self.tree.expressions[part];
            if let Expression::Hole { at_once, .. } = &mut node.kind {
                *at_once = node.token.index() < self.last_effect;
            }
        }
    }
}
