//! Blocks, and the statements other than declarations and loops.

use super::{Parsed, Parser};
use crate::arena::List;
use crate::lexer::{Kind, TokenId};
use crate::linker::Mode;
use crate::resolver::Scope;
use crate::symbols::Symbol;
use crate::tree::{ExpressionId, LocalId, Role, Statement, StatementId};

type Rule<'a> = fn(&mut Parser<'a>) -> Parsed<StatementId>;

impl<'a> Parser<'a> {
    pub(super) fn statement(&mut self) -> Parsed<StatementId> {
        self.statement_rule()(self)
    }

    fn statement_rule(&self) -> Rule<'a> {
        let token = self.current();
        match (token.kind, token.symbol) {
            (Kind::LeftBrace, _) => Self::block,
            (Kind::If, _) => Self::if_statement,
            (Kind::While, _) => Self::while_statement,
            (Kind::For, _) => Self::for_statement,
            (Kind::Print, _) => Self::print_statement,
            (Kind::Return, _) => Self::return_statement,
            (Kind::Identifier, word) => match word {
                // No Lox statement starts with a name and then a brace or a string.
                Symbol::TRY if self.peek(1).kind == Kind::LeftBrace => Self::try_statement,
                Symbol::IMPORT if self.peek(1).kind == Kind::String => Self::import,
                _ if self.declared_words.contains(&word) => Self::expression_statement,
                Symbol::BREAK | Symbol::CONTINUE => Self::loop_exit,
                Symbol::THROW => Self::throw_statement,
                _ => Self::expression_statement,
            },
            _ => Self::expression_statement,
        }
    }

    /// The body of an `if` or a loop. It is one level of nesting, with or without braces.
    pub(super) fn body(&mut self) -> Parsed<StatementId> {
        if self.at(Kind::LeftBrace) {
            return self.block();
        }
        self.descend()?;
        let body = self.statement();
        self.nesting -= 1;
        body
    }

    fn block(&mut self) -> Parsed<StatementId> {
        let token = self.here();
        self.resolver.begin(Scope::Block);
        let statements = self.braces("Expect '{' before block.")?;
        self.resolver.end(self.here());
        Ok(self.add_statement(token, Statement::Block(statements)))
    }

    /// Declarations between braces, in the scope that is already open.
    pub(super) fn braces(&mut self, message: &'static str) -> Parsed<List<StatementId>> {
        let start = self.open_braces(message)?;
        while !matches!(self.current().kind, Kind::RightBrace | Kind::End) {
            self.declaration_or_recover();
        }
        self.close_braces(start)
    }

    fn open_braces(&mut self, message: &'static str) -> Parsed<usize> {
        self.expect(Kind::LeftBrace, message)?;
        self.descend()?;
        Ok(self.statements.len())
    }

    fn close_braces(&mut self, start: usize) -> Parsed<List<StatementId>> {
        self.nesting -= 1;
        self.expect(Kind::RightBrace, "Expect '}' after block.")?;
        Ok(self.close_statements(start))
    }

    pub(super) fn close_statements(&mut self, start: usize) -> List<StatementId> {
        self.tree.statement_lists.add_tail(&mut self.statements, start)
    }

    /// Makes a block of the open list's statements from `start` on.
    pub(super) fn add_block(&mut self, token: TokenId, start: usize) -> StatementId {
        let statements = self.close_statements(start);
        self.add_statement(token, Statement::Block(statements))
    }

    /// Reads a statement's semicolon.
    fn finish(
        &mut self,
        token: TokenId,
        kind: Statement,
        message: &'static str,
    ) -> Parsed<StatementId> {
        self.expect(Kind::Semicolon, message)?;
        Ok(self.add_statement(token, kind))
    }

    pub(super) fn expression_statement(&mut self) -> Parsed<StatementId> {
        let token = self.here();
        let kind = Statement::Expression(self.expression()?);
        if self.is_end_of_evaluation() {
            return Ok(self.add_statement(token, kind));
        }
        self.finish(token, kind, "Expect ';' after expression.")
    }

    fn is_end_of_evaluation(&self) -> bool {
        self.mode == Mode::Eval && self.at(Kind::End) && self.nesting == 0
    }

    fn print_statement(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let value = self.expression()?;
        self.finish(keyword, Statement::Print(value), "Expect ';' after value.")
    }

    fn throw_statement(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let value = self.expression()?;
        self.finish(keyword, Statement::Throw(value), "Expect ';' after thrown value.")
    }

    fn return_statement(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let has_value = !self.at(Kind::Semicolon);
        match self.resolver.context.function {
            None => self.report(keyword, "Can't return from top-level code."),
            Some(Role::Initializer) if has_value => {
                self.report(keyword, "Can't return a value from an initializer.");
            }
            Some(_) => {}
        }
        let value = if has_value { Some(self.expression()?) } else { None };
        self.finish(keyword, Statement::Return(value), "Expect ';' after return value.")
    }

    fn loop_exit(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let (kind, misplaced, unfinished) = match self.tokens[keyword].symbol {
            Symbol::BREAK => (
                Statement::Break,
                "Can't use 'break' outside of a loop.",
                "Expect ';' after 'break'.",
            ),
            _ => (
                Statement::Continue,
                "Can't use 'continue' outside of a loop.",
                "Expect ';' after 'continue'.",
            ),
        };
        let statement = self.finish(keyword, kind, unfinished)?;
        if !self.resolver.context.in_loop {
            self.report(keyword, misplaced);
        }
        Ok(statement)
    }

    /// Parses a chain of `else if` in a loop, attaching each `if` to the one before.
    fn if_statement(&mut self) -> Parsed<StatementId> {
        let first = self.if_link()?;
        let mut last = first;
        while self.take(Kind::Else) {
            let continues = self.at(Kind::If);
            let next = if continues { self.if_link() } else { self.body() }?;
            if let Statement::If { otherwise, .. } = &mut self.tree.statements[last].kind {
                *otherwise = Some(next);
            }
            if !continues {
                break;
            }
            last = next;
        }
        Ok(first)
    }

    fn if_link(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let test = self.condition("Expect '(' after 'if'.")?;
        let then = self.body()?;
        Ok(self.add_statement(keyword, Statement::If { test, then, otherwise: None }))
    }

    pub(super) fn condition(&mut self, unopened: &'static str) -> Parsed<ExpressionId> {
        self.expect(Kind::LeftParen, unopened)?;
        let test = self.nested_expression()?;
        self.expect(Kind::RightParen, "Expect ')' after condition.")?;
        Ok(test)
    }

    fn try_statement(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let mut body = self.block()?;
        if self.take_word(Symbol::CATCH) {
            body = self.catch_clause(keyword, body)?;
        } else if !self.at_finally() {
            return Err(self.fail("Expect 'catch' or 'finally' after try block."));
        }
        if self.at_finally() {
            return self.finally_clause(body);
        }
        Ok(body)
    }

    fn at_finally(&self) -> bool {
        self.current().is_word(Symbol::FINALLY)
            && matches!(self.peek(1).kind, Kind::LeftBrace | Kind::End)
    }

    fn catch_clause(&mut self, keyword: TokenId, body: StatementId) -> Parsed<StatementId> {
        self.resolver.begin(Scope::Block);
        let variable = self.catch_variable()?;
        let handler = self.block()?;
        self.resolver.end(self.here());
        Ok(self.add_statement(keyword, Statement::Catch { body, variable, handler }))
    }

    fn catch_variable(&mut self) -> Parsed<Option<LocalId>> {
        if self.at(Kind::LeftBrace) {
            return Ok(None);
        }
        self.expect(Kind::LeftParen, "Expect '(' after 'catch'.")?;
        let name = self.new_name("Expect variable name.")?;
        self.expect(Kind::RightParen, "Expect ')' after catch variable.")?;
        Ok(Some(self.bind(name)))
    }

    fn finally_clause(&mut self, body: StatementId) -> Parsed<StatementId> {
        let keyword = self.advance();
        let cleanup = self.block()?;
        Ok(self.add_statement(keyword, Statement::Finally { body, cleanup }))
    }
}
