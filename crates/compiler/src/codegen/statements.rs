//! Code for statements.

use cheney_bytecode::{Instruction, TryKind};
use cheney_syntax::TokenId;

use super::Action::{Bind, BindBody, Branch, Emit, EmitAt, MarkClause, Value};
use super::exits::Exit;
use super::patterns::Purpose;
use super::{Action, Generator};
use crate::arena::List;
use crate::tree::{
    ClassId, Expression, ExpressionId, Loop, Node, Statement, StatementId, Variable,
};

/// The slots that `IterStart` fills.
const ITERATOR_SLOTS: u32 = 3;

impl Generator<'_> {
    pub(super) fn statements(&mut self, list: List<StatementId>) {
        if let Some((first, rest)) = list.split_first() {
            self.schedule([Action::Statements(rest)]);
            self.statement(self.tree.statement_lists[first]);
        }
    }

    pub(super) fn statement(&mut self, statement: StatementId) {
        let Node { kind, token } = self.tree.statements[statement];
        let at = |instruction| EmitAt(instruction, token);
        self.token = token;
        self.mark_statement(statement);
        match kind {
            Statement::Expression(value) => self.effect(value),
            Statement::Print(value) => self.schedule([Value(value), at(Instruction::Print)]),
            Statement::Throw(value) => self.schedule([Value(value), at(Instruction::Throw)]),
            Statement::Define(variable, value) => {
                let is_function =
                    matches!(self.tree.expressions[value].kind, Expression::Function(_));
                self.prepare(variable, is_function);
                self.schedule([Value(value), Action::Define(variable, token)]);
            }
            Statement::DefinePattern(pattern, value) => self.define_pattern(pattern, value),
            Statement::Class(class) => self.class(class, token),
            Statement::Import(import, name) => {
                self.emit(Instruction::Import(import));
                self.define(Variable::Global(name), token);
            }
            Statement::Block(list) => {
                self.schedule([Action::Statements(list), Action::EndScope(self.frame.depth)]);
            }
            Statement::If { test, then, otherwise } => self.if_statement(test, then, otherwise),
            Statement::Loop(parts) => self.test_loop(parts),
            Statement::ForIn { targets, iterable, body } => {
                self.for_in(token, targets, iterable, body);
            }
            Statement::Break => self.exit(Exit::Break),
            Statement::Continue => self.exit(Exit::Continue),
            Statement::Return(Some(value)) => self.schedule([Value(value), Action::Return(token)]),
            Statement::Return(None) => self.return_nothing(token),
            Statement::Catch { body, clauses } => {
                let takes_all =
                    clauses.ids().any(|clause| self.tree.clauses[clause].class.is_none());
                let kind = if takes_all { TryKind::Catch } else { TryKind::Match };
                self.begin_try(kind, statement, body);
            }
            Statement::Finally { body, .. } => self.begin_try(TryKind::Finally, statement, body),
        }
    }

    fn class(&mut self, id: ClassId, token: TokenId) {
        let class = self.tree.classes[id];
        self.prepare(class.variable, false);
        self.schedule([
            Action::Class(id),
            Action::EndClass(id, token),
            Action::Define(class.variable, token),
        ]);
        self.actions.extend(class.superclass.map(|(superclass, _)| Value(superclass)));
    }

    fn if_statement(
        &mut self,
        test: ExpressionId,
        then: StatementId,
        otherwise: Option<StatementId>,
    ) {
        let then = Action::Statement(then);
        if let Some(otherwise) = otherwise {
            return self.choose(test, then, Action::Statement(otherwise), 0);
        }
        let end = self.frame.label(0);
        self.schedule([Branch(test, false, end), then, Bind(end)]);
    }

    /// Emits a loop with its test at the bottom, so that each iteration takes one jump. The first
    /// iteration runs a copy of a short test, or jumps to a long one.
    fn test_loop(&mut self, parts: Loop) {
        let [top, next, test, end] = [0; 4].map(|extra| self.frame.label(extra));
        self.begin_loop(self.frame.depth, next, end);
        self.schedule([
            Bind(test),
            MarkClause(parts.test),
            Branch(parts.test, true, top),
            Bind(end),
        ]);
        if let Some(increment) = parts.increment {
            self.schedule([MarkClause(increment), Action::Effect(increment)]);
        }
        self.schedule([Action::Statement(parts.body), Action::EndLoop, Bind(next)]);
        if parts.repeat_test {
            self.schedule([Branch(parts.test, false, end), Bind(top)]);
        } else {
            self.schedule([Emit(Instruction::Jump(test)), BindBody(top, test)]);
        }
    }

    fn for_in(
        &mut self,
        token: TokenId,
        targets: List<ExpressionId>,
        iterable: ExpressionId,
        body: StatementId,
    ) {
        let outside = self.frame.depth;
        let top = self.frame.label(ITERATOR_SLOTS + targets.len() as u32);
        let [test, end] = [ITERATOR_SLOTS; 2].map(|extra| self.frame.label(extra));
        let next = match targets.len() {
            1 => Instruction::IterNext(top),
            _ => Instruction::IterNextPair(top),
        };
        self.begin_loop(outside + ITERATOR_SLOTS, test, end);
        self.schedule([
            Value(iterable),
            EmitAt(Instruction::IterStart, token),
            Emit(Instruction::Jump(test)),
            BindBody(top, test),
            Action::Targets(targets, Purpose::Define),
            Action::Statement(body),
            Action::EndScope(outside + ITERATOR_SLOTS),
            Action::EndLoop,
            Bind(test),
            MarkClause(iterable),
            EmitAt(next, token),
            Bind(end),
            Action::EndScope(outside),
        ]);
    }
}
