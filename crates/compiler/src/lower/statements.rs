//! Lowers statements.

use cheney_syntax::{Node, NodeKind, Parts, TokenId, TokenKind, View};

use super::Lowerer;
use crate::arena::List;
use crate::tree::{Clause, Expression, Loop, Role, Statement, StatementId};

/// The most tokens in a test whose code is written twice, with those of the heading around it.
const SHORT_TEST: usize = 32;

impl Lowerer<'_> {
    pub(super) fn lower_statement(&mut self, node: Node, view: View) -> StatementId {
        let token = node.token();
        let kind = match view {
            View::Var { name, value } => return self.leave_variable(name, value),
            View::Function(parts) => return self.leave_function_declaration(node, parts),
            View::Class { name, methods, .. } => return self.leave_class(name, methods),
            View::Import { path, name } => return self.import(node, path, name),
            View::Block(statements) => {
                self.resolver.end();
                Statement::Block(self.statement_list(statements))
            }
            View::ExpressionStatement(value) => Statement::Expression(self.expression(value)),
            View::Print(value) => Statement::Print(self.expression(value)),
            View::Throw(value) => Statement::Throw(self.expression(value)),
            View::Return(value) => self.return_statement(token, value),
            View::Break => {
                self.check_in_loop(node, "Can't use 'break' outside of a loop.");
                Statement::Break
            }
            View::Continue => {
                self.check_in_loop(node, "Can't use 'continue' outside of a loop.");
                Statement::Continue
            }
            View::If { test, then, otherwise } => Statement::If {
                test: self.expression(test),
                then: self.statement(then),
                otherwise: otherwise.map(|otherwise| self.statement(otherwise)),
            },
            View::While { test, body } => {
                self.resolver.end();
                Statement::Loop(Loop {
                    test: self.expression(test),
                    repeat_test: self.is_repeatable(token, body.start()),
                    increment: None,
                    body: self.statement(body),
                })
            }
            View::For { initializer, test, increment, body } => {
                let repetition = self.for_loop(token, test, increment, body);
                return self.loop_block(node, initializer, repetition);
            }
            View::ForIn { first, second, sequence, body } => {
                let repetition = self.for_in(token, [Some(first), second], sequence, body);
                return self.loop_block(node, None, repetition);
            }
            View::Try { body, clauses } => return self.try_statement(token, body, clauses),
            _ => unreachable!("{node:?} is no statement"),
        };
        self.add_statement(token, kind)
    }

    pub(super) fn gather_statements(&mut self, nodes: Parts) {
        for node in nodes {
            let statement = self.statement(node);
            self.statements.push(statement);
        }
    }

    pub(super) fn statement_list(&mut self, nodes: Parts) -> List<StatementId> {
        self.gather_statements(nodes);
        self.tree.statement_lists.add_all(&mut self.statements)
    }

    fn return_statement(&mut self, keyword: TokenId, value: Option<Node>) -> Statement {
        match self.resolver.context.function {
            None => self.report(keyword, "Can't return from top-level code."),
            Some(Role::Initializer) if value.is_some_and(|it| it.kind() != NodeKind::Missing) => {
                self.report(keyword, "Can't return a value from an initializer.");
            }
            Some(_) => {}
        }
        Statement::Return(value.map(|value| self.expression(value)))
    }

    fn check_in_loop(&mut self, exit: Node, message: &'static str) {
        let is_whole = self.tokens[exit.start().next()].kind == TokenKind::Semicolon;
        if is_whole && !self.resolver.context.in_loop {
            self.report(exit.token(), message);
        }
    }

    /// Whether the loop test among these tokens can be emitted twice: it is short and has no `fun`.
    fn is_repeatable(&self, start: TokenId, end: TokenId) -> bool {
        let test = &self.tokens.list[start.index()..end.index()];
        test.len() <= SHORT_TEST && test.iter().all(|token| token.kind != TokenKind::Fun)
    }

    fn for_loop(
        &mut self,
        keyword: TokenId,
        test: Option<Node>,
        increment: Option<Node>,
        body: Node,
    ) -> StatementId {
        let parts = Loop {
            test: match test {
                Some(test) => self.expression(test),
                None => self.add_expression(keyword, Expression::Bool(true)),
            },
            repeat_test: test
                .is_none_or(|test| self.is_repeatable(test.start(), test.end().next())),
            increment: increment.map(|increment| self.expression(increment)),
            body: self.statement(body),
        };
        self.add_statement(keyword, Statement::Loop(parts))
    }

    /// Declares the variables of a `for`-`in` or a `catch`, which are in scope only in its body.
    pub(super) fn bind_before_body(&mut self, node: Node) {
        let is_target = |part: &Node| matches!(part.kind(), NodeKind::Name | NodeKind::Pattern);
        for target in node.parts().take_while(is_target) {
            self.declare_target(target);
        }
        self.resolver.initialize();
    }

    fn for_in(
        &mut self,
        keyword: TokenId,
        targets: [Option<Node>; 2],
        sequence: Node,
        body: Node,
    ) -> StatementId {
        let targets = targets.map(|target| Some(self.declared_target(target?)));
        self.expressions.extend(targets.into_iter().flatten());
        let kind = Statement::ForIn {
            targets: self.tree.expression_lists.add_all(&mut self.expressions),
            iterable: self.expression(sequence),
            body: self.statement(body),
        };
        self.add_statement(keyword, kind)
    }

    /// Ends a `for` of either kind, as a block that holds any initialiser and then the loop.
    fn loop_block(
        &mut self,
        node: Node,
        initializer: Option<Node>,
        repetition: StatementId,
    ) -> StatementId {
        self.resolver.end();
        let initializer = initializer.map(|initializer| self.statement(initializer));
        self.statements.extend(initializer);
        self.statements.push(repetition);
        let statements = self.tree.statement_lists.add_all(&mut self.statements);
        self.add_statement(node.start(), Statement::Block(statements))
    }

    /// A `finally` wraps the body with all its `catch` clauses.
    fn try_statement(&mut self, keyword: TokenId, body: Node, parts: Parts) -> StatementId {
        let mut body = self.statement(body);
        let first = self.tree.clauses.len();
        for part in parts.clone() {
            if let View::Catch { name, class, body: handler } = part.view() {
                let clause = Clause {
                    class: class.map(|class| self.expression(class)),
                    variable: name.and_then(|name| self.local(name)),
                    handler: self.statement(handler),
                };
                self.tree.clauses.add(clause);
            }
        }
        let clauses = self.tree.clauses.since(first);
        if !clauses.is_empty() {
            body = self.add_statement(keyword, Statement::Catch { body, clauses });
        }
        if let Some(last) = parts.last()
            && let View::Finally(cleanup) = last.view()
        {
            let cleanup = self.statement(cleanup);
            body = self.add_statement(last.token(), Statement::Finally { body, cleanup });
        }
        body
    }
}
