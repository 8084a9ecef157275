//! `while`, `for` and `for`-`in`.

use super::{Parsed, Parser};
use crate::lexer::{Kind, TokenId};
use crate::resolver::Scope;
use crate::symbols::Symbol;
use crate::tree::{Expression, ExpressionId, Loop, Statement, StatementId};

/// The most tokens in a test whose code is written twice.
const SHORT_TEST: usize = 32;

impl Parser<'_> {
    pub(super) fn while_statement(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let test = self.condition("Expect '(' after 'while'.")?;
        let repeat_test = self.is_repeatable(keyword);
        let body = self.loop_body()?;
        let kind = Loop { test, repeat_test, increment: None, body };
        Ok(self.add_statement(keyword, Statement::Loop(kind)))
    }

    fn loop_body(&mut self) -> Parsed<StatementId> {
        self.resolver.begin(Scope::Loop);
        let body = self.body()?;
        self.resolver.end(self.here());
        Ok(body)
    }

    /// Whether the loop test read since `start` can be emitted twice: it is short and has no `fun`.
    fn is_repeatable(&self, start: TokenId) -> bool {
        let test = &self.tokens.list[start.index()..self.next];
        test.len() <= SHORT_TEST && test.iter().all(|token| token.kind != Kind::Fun)
    }

    /// Returns a block that holds any initialiser and then the loop.
    pub(super) fn for_statement(&mut self) -> Parsed<StatementId> {
        let start = self.statements.len();
        let keyword = self.advance();
        let Ok(statement) = self.for_heading(keyword) else {
            return Err(self.skip_for_heading(keyword));
        };
        let body = self.loop_body()?;
        self.close_for(statement, body);
        Ok(self.add_block(keyword, start))
    }

    fn for_heading(&mut self, keyword: TokenId) -> Parsed<StatementId> {
        self.expect(Kind::LeftParen, "Expect '(' after 'for'.")?;
        self.resolver.begin(Scope::Block);
        self.descend()?;
        let statement =
            if self.at_for_in() { self.for_in_clauses() } else { self.for_clauses(keyword) };
        self.nesting -= 1;
        statement
    }

    fn close_for(&mut self, statement: StatementId, parsed_body: StatementId) {
        if let Statement::Loop(Loop { body, .. }) | Statement::ForIn { body, .. } =
            &mut self.tree.statements[statement].kind
        {
            *body = parsed_body;
        }
        self.statements.push(statement);
        self.resolver.end(self.here());
    }

    /// A placeholder for a loop's body until that has been parsed.
    fn empty_body(&mut self) -> StatementId {
        self.add_block(self.here(), self.statements.len())
    }

    fn for_clauses(&mut self, keyword: TokenId) -> Parsed<StatementId> {
        self.for_initializer()?;
        let start = self.here();
        let test = self.clause(Kind::Semicolon, "Expect ';' after loop condition.")?;
        let repeat_test = self.is_repeatable(start);
        let increment = self.clause(Kind::RightParen, "Expect ')' after for clauses.")?;
        let kind = Loop {
            test: test.unwrap_or_else(|| self.add_expression(keyword, Expression::Bool(true))),
            repeat_test,
            increment,
            body: self.empty_body(),
        };
        Ok(self.add_statement(keyword, Statement::Loop(kind)))
    }

    fn for_initializer(&mut self) -> Parsed<()> {
        if self.take(Kind::Semicolon) {
            return Ok(());
        }
        let initializer = if self.at(Kind::Var) {
            self.variable_declaration()
        } else {
            self.expression_statement()
        }?;
        self.statements.push(initializer);
        Ok(())
    }

    /// An optional expression, and the token that ends it.
    fn clause(&mut self, end: Kind, message: &'static str) -> Parsed<Option<ExpressionId>> {
        let clause = if self.at(end) { None } else { Some(self.expression()?) };
        self.expect(end, message)?;
        Ok(clause)
    }

    fn at_for_in(&self) -> bool {
        let is_in = |distance| self.peek(distance).is_word(Symbol::IN);
        self.at(Kind::Var) && (is_in(2) || (self.peek(2).kind == Kind::Comma && is_in(4)))
    }

    fn for_in_clauses(&mut self) -> Parsed<StatementId> {
        self.advance();
        let first = self.new_name("Expect variable name.")?;
        let has_second = self.take(Kind::Comma);
        let second = has_second.then(|| self.new_name("Expect variable name.")).transpose()?;
        let keyword = self.advance();
        let iterable = self.expression()?;
        self.expect(Kind::RightParen, "Expect ')' after for clauses.")?;
        let start = self.resolver.locals.len();
        for name in std::iter::once(first).chain(second) {
            self.bind(name);
        }
        let kind = Statement::ForIn {
            variables: self.resolver.locals.since(start),
            iterable,
            body: self.empty_body(),
        };
        Ok(self.add_statement(keyword, kind))
    }
}
