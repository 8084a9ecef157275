//! Primary expressions, and the calls, properties and indexes that follow them.

use super::{Expected, Parsed, Parser};
use crate::lexer::{Kind, TokenId};
use crate::symbols::Symbol;
use crate::tree::{Expression, ExpressionId, Variable};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Parsed<ExpressionId> {
        match self.current().kind {
            Kind::LeftParen => self.group(),
            Kind::LeftBracket => self.list(),
            Kind::HashBrace => self.map(),
            Kind::TemplateStart => self.template(),
            Kind::Fun if self.peek(1).kind == Kind::LeftParen => self.function_literal(),
            Kind::Super => self.super_method(),
            _ => self.atom(),
        }
    }

    fn atom(&mut self) -> Parsed<ExpressionId> {
        let token = self.current();
        let kind = match token.kind {
            Kind::Nil => Expression::Nil,
            Kind::True => Expression::Bool(true),
            Kind::False => Expression::Bool(false),
            Kind::Decimal | Kind::Hexadecimal => Expression::Number { negated: false },
            Kind::String => Expression::String(token.symbol),
            Kind::Identifier => Expression::Variable(self.resolve(token.symbol, self.here())),
            Kind::This => {
                if !self.resolver.context.in_class {
                    self.report(self.here(), "Can't use 'this' outside of a class.");
                }
                Expression::Variable(self.resolve(Symbol::THIS, self.here()))
            }
            _ => return Err(self.fail_expecting(Expected::Expression, "Expect expression.")),
        };
        let token = self.advance();
        Ok(self.add_expression(token, kind))
    }

    pub(super) fn resolve(&mut self, name: Symbol, token: TokenId) -> Variable {
        self.resolver.resolve(name).unwrap_or_else(|| {
            self.report(token, "Can't read local variable in its own initializer.");
            Variable::Global(name)
        })
    }

    fn group(&mut self) -> Parsed<ExpressionId> {
        let token = self.advance();
        let inner = self.nested_expression()?;
        self.expect(Kind::RightParen, "Expect ')' after expression.")?;
        Ok(self.add_expression(token, Expression::Group(inner)))
    }

    fn super_method(&mut self) -> Parsed<ExpressionId> {
        let keyword = self.advance();
        self.expect(Kind::Dot, "Expect '.' after 'super'.")?;
        let name = self.expect(Kind::Identifier, "Expect superclass method name.")?;
        if !self.resolver.context.in_class {
            self.report(keyword, "Can't use 'super' outside of a class.");
        } else if !self.resolver.context.in_subclass {
            self.report(keyword, "Can't use 'super' in a class with no superclass.");
        }
        let kind = Expression::Super {
            this: self.resolve(Symbol::THIS, keyword),
            superclass: self.resolve(Symbol::SUPER, keyword),
            method: self.tokens[name].symbol,
        };
        Ok(self.add_expression(name, kind))
    }

    pub(super) fn suffixes(&mut self, mut operand: ExpressionId) -> Parsed<ExpressionId> {
        loop {
            operand = match self.current().kind {
                Kind::LeftParen => self.call(operand),
                Kind::LeftBracket => self.index(operand),
                Kind::Dot => self.property(operand),
                _ => return Ok(operand),
            }?;
        }
    }

    fn call(&mut self, callee: ExpressionId) -> Parsed<ExpressionId> {
        let token = self.advance();
        let start = self.expressions.len();
        while !self.at(Kind::RightParen) {
            if self.expressions.len() - start == usize::from(u8::MAX) {
                self.report(self.here(), "Can't have more than 255 arguments.");
            }
            if !self.item()? {
                break;
            }
        }
        self.expect(Kind::RightParen, "Expect ')' after arguments.")?;
        self.last_effect = self.next;
        let arguments = self.close_list(start);
        Ok(self.add_expression(token, Expression::Call(callee, arguments)))
    }

    fn index(&mut self, collection: ExpressionId) -> Parsed<ExpressionId> {
        let token = self.advance();
        let index = self.nested_expression()?;
        self.expect(Kind::RightBracket, "Expect ']' after index.")?;
        Ok(self.add_expression(token, Expression::Index(collection, index)))
    }

    pub(super) fn property(&mut self, object: ExpressionId) -> Parsed<ExpressionId> {
        self.advance();
        let name = self.expect(Kind::Identifier, "Expect property name after '.'.")?;
        Ok(self.add_expression(name, Expression::Property(object, self.tokens[name].symbol)))
    }
}
