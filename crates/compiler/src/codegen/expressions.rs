//! Code for expressions, as values and as conditions.

use cheney_bytecode::Instruction;
use cheney_syntax::{Symbol, TokenId};

use super::Action::{Bind, Branch, Emit, EmitAt, Value, Values};
use super::frame::Label;
use super::patterns::Purpose;
use super::{Action, Generator};
use crate::arena::List;
use crate::tree::{Expression, ExpressionId, Node};

/// How many of a literal's values are on the stack at once. It is even, for a map's pairs.
pub const CHUNK: usize = 32;

/// A literal that is built a chunk at a time.
#[derive(Clone, Copy)]
pub enum Literal {
    List,
    Map,
    Template,
}

impl Literal {
    fn start(self, count: u8) -> Instruction {
        match self {
            Self::List => Instruction::NewList(count),
            Self::Map => Instruction::NewMap(count / 2),
            Self::Template => Instruction::Concat(count),
        }
    }

    fn extend(self, count: u8) -> Instruction {
        match self {
            Self::List => Instruction::AppendList(count),
            Self::Map => Instruction::AppendMap(count / 2),
            Self::Template => Instruction::Concat(count + 1),
        }
    }
}

impl Generator<'_> {
    pub(super) fn value(&mut self, expression: ExpressionId) {
        let Node { kind, token } = self.tree.expressions[expression];
        let at = |instruction| EmitAt(instruction, token);
        self.token = token;
        match kind {
            Expression::Nil => self.emit(Instruction::Nil),
            Expression::Bool(true) => self.emit(Instruction::True),
            Expression::Bool(false) => self.emit(Instruction::False),
            Expression::Number { negated } => {
                let number = self.tokens.number(token);
                self.emit_number(if negated { -number } else { number });
            }
            Expression::String(text) => {
                let text = self.constants.string(text);
                self.emit(Instruction::String(text));
            }
            Expression::Variable(variable) => {
                let read = self.read(variable);
                self.emit(read);
            }
            Expression::Group(inner) => self.schedule([Value(inner)]),
            Expression::Negate(operand) => self.schedule([Value(operand), at(Instruction::Negate)]),
            Expression::Not(operand) => self.schedule([Value(operand), at(Instruction::Not)]),
            Expression::Binary(operator, left, right) => {
                self.schedule([Value(left), Value(right), at(operator)]);
            }
            Expression::Logical { decider, left, right } => self.logical(decider, left, right),
            Expression::Conditional { test, then, otherwise } => {
                self.choose(test, Value(then), Value(otherwise), 1);
            }
            Expression::Assign { target, value, .. } if self.parts_of(target).is_some() => {
                let unpack = Action::Unpack(target, Purpose::Assign);
                self.schedule([Value(value), Emit(Instruction::Dup), unpack]);
            }
            Expression::Assign { target, operator, value } => {
                self.assign(target, operator.map(at), Value(value));
            }
            Expression::Pattern { .. } => unreachable!("a pattern is only ever a target"),
            Expression::Property(object, name) => {
                let name = self.constants.string(name);
                self.schedule([Value(object), at(Instruction::GetProperty(name))]);
            }
            Expression::Index(collection, index) => {
                self.schedule([Value(collection), Value(index), at(Instruction::GetIndex)]);
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments, token),
            Expression::Super { this, superclass, method } => {
                let method = Instruction::GetSuper(self.constants.string(method));
                for instruction in [self.read(this), self.read(superclass), method] {
                    self.emit(instruction);
                }
            }
            Expression::Function(function) => self.begin_function(function),
            Expression::List(items) => self.literal(Literal::List, items, token),
            Expression::Map(entries) => self.literal(Literal::Map, entries, token),
            Expression::Template(parts) => self.literal(Literal::Template, parts, token),
            Expression::Hole { value, at_once } => self.hole(value, at_once),
        }
    }

    pub(super) fn emit_number(&mut self, number: f64) {
        let number = self.constants.number(number);
        self.emit(Instruction::Number(number));
    }

    pub(super) fn values(&mut self, list: List<ExpressionId>) {
        let lists = &self.tree.expression_lists;
        self.actions.extend(list.ids().rev().map(|item| Value(lists[item])));
    }

    fn logical(&mut self, decider: bool, left: ExpressionId, right: ExpressionId) {
        let end = self.frame.label(1);
        let jump = if decider {
            Instruction::JumpIfTrueOrPop(end)
        } else {
            Instruction::JumpIfFalseOrPop(end)
        };
        self.schedule([Value(left), Emit(jump), Value(right), Bind(end)]);
    }

    /// Emits a two-way branch on `test`. Each arm pushes `results` values.
    pub(super) fn choose(
        &mut self,
        test: ExpressionId,
        then: Action,
        otherwise: Action,
        results: u32,
    ) {
        let second = self.frame.label(0);
        let end = self.frame.label(results);
        self.schedule([
            Branch(test, false, second),
            then,
            Emit(Instruction::Jump(end)),
            Bind(second),
            otherwise,
            Bind(end),
        ]);
    }

    /// Jumps to `target` if the truth of `test` is `when`, making no boolean for `and`, `or` or `!`.
    pub(super) fn branch(&mut self, test: ExpressionId, when: bool, target: Label) {
        let Node { kind, token } = self.tree.expressions[test];
        match kind {
            Expression::Bool(truth) if truth == when => {
                self.emit_at(Instruction::Jump(target), token)
            }
            Expression::Bool(_) => {}
            Expression::Group(inner) => self.schedule([Branch(inner, when, target)]),
            Expression::Not(inner) => self.schedule([Branch(inner, !when, target)]),
            Expression::Logical { decider, left, right } => {
                let end = self.frame.label(0);
                let decided = if decider == when { target } else { end };
                self.schedule([
                    Branch(left, decider, decided),
                    Branch(right, when, target),
                    Bind(end),
                ]);
            }
            _ if when => self.schedule([Value(test), Emit(Instruction::JumpIfTrue(target))]),
            _ => self.schedule([Value(test), Emit(Instruction::JumpIfFalse(target))]),
        }
    }

    pub(super) fn assign(&mut self, target: ExpressionId, operator: Option<Action>, value: Action) {
        let Node { kind, token } = self.tree.expressions[target];
        self.token = token;
        let (read, write) = match kind {
            Expression::Variable(variable) => (self.read(variable), self.write(variable)),
            Expression::Property(_, name) => self.property_access(name),
            _ => (Instruction::GetIndex, Instruction::SetIndex),
        };
        self.schedule([EmitAt(write, token)]);
        match operator {
            Some(operator) => self.schedule([EmitAt(read, token), value, operator]),
            None => self.schedule([value]),
        }
        let keep = |copy| operator.map(|_| Emit(copy));
        match kind {
            Expression::Property(object, _) => {
                self.actions.extend(keep(Instruction::Dup));
                self.schedule([Value(object)]);
            }
            Expression::Index(collection, index) => {
                self.actions.extend(keep(Instruction::Dup2));
                self.schedule([Value(collection), Value(index)]);
            }
            _ => {}
        }
    }

    fn property_access(&mut self, name: Symbol) -> (Instruction, Instruction) {
        let name = self.constants.string(name);
        (Instruction::GetProperty(name), Instruction::SetProperty(name))
    }

    fn call(&mut self, callee: ExpressionId, arguments: List<ExpressionId>, parenthesis: TokenId) {
        let Node { kind, token } = self.tree.expressions[callee];
        let count = arguments.len() as u8;
        match kind {
            Expression::Property(object, name) => {
                let invoke = Instruction::Invoke(self.constants.string(name), count);
                self.schedule([Value(object), Values(arguments), EmitAt(invoke, token)]);
            }
            Expression::Super { this, superclass, method } => {
                let invoke = Instruction::InvokeSuper(self.constants.string(method), count);
                let (this, superclass) = (self.read(this), self.read(superclass));
                self.schedule([
                    EmitAt(this, token),
                    Values(arguments),
                    EmitAt(superclass, token),
                    Emit(invoke),
                ]);
            }
            _ => {
                let call = EmitAt(Instruction::Call(count), parenthesis);
                self.schedule([Value(callee), Values(arguments), call]);
            }
        }
    }

    fn literal(&mut self, literal: Literal, items: List<ExpressionId>, token: TokenId) {
        let (chunk, rest) = items.split(CHUNK);
        let start = EmitAt(literal.start(chunk.len() as u8), token);
        self.schedule([Values(chunk), start, Action::Append(literal, rest, token)]);
    }

    pub(super) fn append(&mut self, literal: Literal, items: List<ExpressionId>, token: TokenId) {
        if !items.is_empty() {
            let (chunk, rest) = items.split(CHUNK);
            let extend = EmitAt(literal.extend(chunk.len() as u8), token);
            self.schedule([Values(chunk), extend, Action::Append(literal, rest, token)]);
        }
    }

    fn hole(&mut self, value: ExpressionId, at_once: bool) {
        let Node { kind, token } = self.tree.expressions[value];
        // Operators give only booleans, numbers and strings, which can't change.
        if at_once && !matches!(kind, Expression::Binary(..) | Expression::Negate(_)) {
            self.schedule([Emit(Instruction::Concat(1))]);
        }
        self.schedule([Value(value), EmitAt(Instruction::ToString, token)]);
    }
}
