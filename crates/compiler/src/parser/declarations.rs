//! Declarations of variables, functions and imports.

use super::{Parsed, Parser};
use crate::arena::List;
use crate::lexer::{Kind, TokenId};
use crate::resolver::Scope;
use crate::symbols::Symbol;
use crate::tree::{
    Expression, ExpressionId, Function, FunctionId, LocalId, Role, Statement, StatementId, Variable,
};

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Parsed<StatementId> {
        match self.current().kind {
            Kind::Var => self.variable_declaration(),
            Kind::Class => self.class_declaration(),
            Kind::Fun if self.peek(1).kind != Kind::LeftParen => self.function_declaration(),
            _ => self.statement(),
        }
    }

    /// Reads the name of a new variable.
    pub(super) fn new_name(&mut self, message: &'static str) -> Parsed<TokenId> {
        let token = self.expect(Kind::Identifier, message)?;
        let name = self.tokens[token].symbol;
        if matches!(name, Symbol::BREAK | Symbol::CONTINUE | Symbol::THROW)
            && !self.declared_words.contains(&name)
        {
            self.declared_words.push(name);
        }
        Ok(token)
    }

    fn declare(&mut self, token: TokenId) -> Variable {
        if self.resolver.depth() == 0 {
            return Variable::Global(self.tokens[token].symbol);
        }
        Variable::Local(self.declare_local(token))
    }

    fn declare_local(&mut self, token: TokenId) -> LocalId {
        let name = self.tokens[token].symbol;
        if self.resolver.is_taken(name) {
            self.report(token, "Already a variable with this name in this scope.");
        }
        self.resolver.declare(name, token)
    }

    /// Declares a local that has its value from the start.
    pub(super) fn bind(&mut self, token: TokenId) -> LocalId {
        let local = self.declare_local(token);
        self.resolver.initialize();
        local
    }

    /// Declares `this` or `super`.
    pub(super) fn bind_keyword(&mut self, name: Symbol) -> LocalId {
        let local = self.resolver.declare(name, self.previous());
        self.resolver.initialize();
        local
    }

    /// Reads a declaration's keyword and name.
    pub(super) fn declared_variable(
        &mut self,
        message: &'static str,
    ) -> Parsed<(TokenId, Variable)> {
        self.advance();
        let name = self.new_name(message)?;
        Ok((name, self.declare(name)))
    }

    pub(super) fn variable_declaration(&mut self) -> Parsed<StatementId> {
        let (name, variable) = self.declared_variable("Expect variable name.")?;
        let value = if self.take(Kind::Equal) {
            self.expression()?
        } else {
            self.add_expression(name, Expression::Nil)
        };
        self.expect(Kind::Semicolon, "Expect ';' after variable declaration.")?;
        Ok(self.define(name, variable, value))
    }

    fn function_declaration(&mut self) -> Parsed<StatementId> {
        let (name, variable) = self.declared_variable("Expect function name.")?;
        let function = self.function(Role::Function)?;
        let value = self.add_expression(name, Expression::Function(function));
        Ok(self.define(name, variable, value))
    }

    fn define(&mut self, name: TokenId, variable: Variable, value: ExpressionId) -> StatementId {
        if let Expression::Function(function) = self.tree.expressions[value].kind {
            self.tree.functions[function].name = self.tokens[name].symbol;
        }
        self.resolver.initialize();
        self.add_statement(name, Statement::Define(variable, value))
    }

    pub(super) fn function_literal(&mut self) -> Parsed<ExpressionId> {
        let token = self.advance();
        let function = self.function(Role::Function)?;
        Ok(self.add_expression(token, Expression::Function(function)))
    }

    /// Reads a function from its parameters on.
    pub(super) fn function(&mut self, role: Role) -> Parsed<FunctionId> {
        let is_literal = self.tokens[self.previous()].kind == Kind::Fun;
        let function = self.function_heading(role)?;
        let body = if is_literal && self.at(Kind::Arrow) {
            self.arrow_body()
        } else {
            self.braces("Expect '{' before function body.")
        }?;
        Ok(self.close_function(function, body))
    }

    fn function_heading(&mut self, role: Role) -> Parsed<FunctionId> {
        let start = self.previous();
        let first_local = self.resolver.locals.len();
        self.resolver.begin(Scope::Function(role));
        let name = if role == Role::Function {
            Symbol::EMPTY
        } else {
            self.bind_keyword(Symbol::THIS);
            self.tokens[self.previous()].symbol
        };
        self.expect(Kind::LeftParen, "Expect '(' after function name.")?;
        self.parameters()?;
        Ok(self.tree.functions.add(Function {
            name,
            role,
            parameters: self.resolver.locals.since(first_local),
            body: List::default(),
            start,
            end: self.here(),
        }))
    }

    fn parameters(&mut self) -> Parsed<TokenId> {
        let mut count = 0;
        while !self.at(Kind::RightParen) {
            if count == usize::from(u8::MAX) {
                self.report(self.here(), "Can't have more than 255 parameters.");
            }
            let name = self.new_name("Expect parameter name.")?;
            self.bind(name);
            count += 1;
            if !self.take(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen, "Expect ')' after parameters.")
    }

    fn arrow_body(&mut self) -> Parsed<List<StatementId>> {
        let arrow = self.advance();
        let value = self.nested_expression()?;
        let statement = self.add_statement(arrow, Statement::Return(Some(value)));
        self.statements.push(statement);
        Ok(self.close_statements(self.statements.len() - 1))
    }

    fn close_function(&mut self, id: FunctionId, body: List<StatementId>) -> FunctionId {
        self.resolver.end(self.here());
        let end = self.previous();
        let function = &mut self.tree.functions[id];
        function.body = body;
        function.end = end;
        id
    }

    pub(super) fn import(&mut self) -> Parsed<StatementId> {
        let keyword = self.advance();
        let path = self.advance();
        if !self.take_word(Symbol::AS) {
            return Err(self.fail("Expect 'as' after import path."));
        }
        let name = self.new_name("Expect module name after 'as'.")?;
        self.expect(Kind::Semicolon, "Expect ';' after import.")?;
        let index = self.tree.imports.len() as u32;
        if self.nesting == 0 {
            self.tree.imports.push(path);
        } else {
            self.report(keyword, "Can't import outside of top-level code.");
        }
        Ok(self.add_statement(path, Statement::Import(index, self.tokens[name].symbol)))
    }
}
