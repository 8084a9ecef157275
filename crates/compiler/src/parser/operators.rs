//! Prefix and infix operators. They wait on a stack, so a chain of them needs no recursion.

use cheney_bytecode::Instruction;

use super::{Parsed, Parser};
use crate::lexer::{Kind, TokenId};
use crate::tree::{Expression, ExpressionId, Variable};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Assignment,
    Conditional,
    Or,
    And,
    Equality,
    Comparison,
    Term,
    Factor,
    Prefix,
}

/// An operator with all but its last operand.
#[derive(Clone, Copy)]
enum Partial {
    Negate,
    Not,
    Binary(Instruction, ExpressionId),
    Logical(bool, ExpressionId),
    Conditional(ExpressionId, ExpressionId),
    Assign(ExpressionId, Option<Instruction>),
}

pub struct PendingOperator {
    partial: Partial,
    precedence: Precedence,
    token: TokenId,
}

/// An infix operator's precedence, and the instruction that it computes with, if any.
fn infix(kind: Kind) -> Option<(Precedence, Option<Instruction>)> {
    use Precedence::*;
    Some(match kind {
        Kind::Equal => (Assignment, None),
        Kind::PlusEqual => (Assignment, Some(Instruction::Add)),
        Kind::MinusEqual => (Assignment, Some(Instruction::Subtract)),
        Kind::StarEqual => (Assignment, Some(Instruction::Multiply)),
        Kind::SlashEqual => (Assignment, Some(Instruction::Divide)),
        Kind::PercentEqual => (Assignment, Some(Instruction::Modulo)),
        Kind::Question => (Conditional, None),
        Kind::Or => (Or, None),
        Kind::And => (And, None),
        Kind::EqualEqual => (Equality, Some(Instruction::Equal)),
        Kind::BangEqual => (Equality, Some(Instruction::NotEqual)),
        Kind::Less => (Comparison, Some(Instruction::Less)),
        Kind::LessEqual => (Comparison, Some(Instruction::LessEqual)),
        Kind::Greater => (Comparison, Some(Instruction::Greater)),
        Kind::GreaterEqual => (Comparison, Some(Instruction::GreaterEqual)),
        Kind::Plus => (Term, Some(Instruction::Add)),
        Kind::Minus => (Term, Some(Instruction::Subtract)),
        Kind::Star => (Factor, Some(Instruction::Multiply)),
        Kind::Slash => (Factor, Some(Instruction::Divide)),
        Kind::Percent => (Factor, Some(Instruction::Modulo)),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExpressionId> {
        let base = self.operators.len();
        loop {
            self.prefixes();
            let operand = self.primary()?;
            if let Some(whole) = self.after_primary(base, operand)? {
                return Ok(whole);
            }
        }
    }

    /// An expression inside brackets of some kind.
    pub(super) fn nested_expression(&mut self) -> Parsed<ExpressionId> {
        self.descend()?;
        let expression = self.expression();
        self.nesting -= 1;
        expression
    }

    fn prefixes(&mut self) {
        loop {
            let partial = match self.current().kind {
                Kind::Minus => Partial::Negate,
                Kind::Bang => Partial::Not,
                _ => return,
            };
            let token = self.advance();
            self.push_operator(partial, Precedence::Prefix, token);
        }
    }

    fn push_operator(&mut self, partial: Partial, precedence: Precedence, token: TokenId) {
        self.operators.push(PendingOperator { partial, precedence, token });
    }

    /// Reads as far as the next operand. If there is none, gives the whole expression.
    fn after_primary(
        &mut self,
        base: usize,
        primary: ExpressionId,
    ) -> Parsed<Option<ExpressionId>> {
        let operand = self.suffixes(primary)?;
        let Some((precedence, instruction)) = infix(self.current().kind) else {
            return Ok(Some(self.reduce(base, None, operand)));
        };
        let left = self.reduce(base, Some(precedence), operand);
        let token = self.advance();
        let partial = match (precedence, instruction) {
            (Precedence::Assignment, _) => self.assignment(left, instruction),
            (Precedence::Conditional, _) => Partial::Conditional(left, self.then_branch()?),
            (_, Some(instruction)) => Partial::Binary(instruction, left),
            (_, None) => Partial::Logical(precedence == Precedence::Or, left),
        };
        self.push_operator(partial, precedence, token);
        Ok(None)
    }

    fn then_branch(&mut self) -> Parsed<ExpressionId> {
        let then = self.nested_expression()?;
        self.expect(Kind::Colon, "Expect ':' after then branch of '?'.")?;
        Ok(then)
    }

    fn assignment(&mut self, target: ExpressionId, operator: Option<Instruction>) -> Partial {
        let node = self.tree.expressions[target];
        let is_this = self.tokens[node.token].kind == Kind::This;
        match node.kind {
            Expression::Variable(variable) if !is_this => {
                if let Variable::Local(local) = variable {
                    self.resolver.locals[local].assigned = true;
                }
            }
            Expression::Property(..) | Expression::Index(..) => {}
            _ => self.report(self.previous(), "Invalid assignment target."),
        }
        self.last_effect = self.next;
        Partial::Assign(target, operator)
    }

    /// Applies the waiting operators that bind more tightly than the next one.
    ///
    /// `and` and `or` associate to the right. The result is the same, and the operand that
    /// short-circuits can jump straight to the end.
    fn reduce(
        &mut self,
        base: usize,
        next: Option<Precedence>,
        mut operand: ExpressionId,
    ) -> ExpressionId {
        let binds_first = |pending: &mut PendingOperator| {
            let precedence = Some(pending.precedence);
            precedence > next || (precedence == next && pending.precedence > Precedence::And)
        };
        while self.operators.len() > base
            && let Some(pending) = self.operators.pop_if(binds_first)
        {
            operand = self.complete(pending, operand);
        }
        operand
    }

    fn complete(&mut self, pending: PendingOperator, last: ExpressionId) -> ExpressionId {
        let kind = match pending.partial {
            Partial::Negate => match &mut self.tree.expressions[last].kind {
                Expression::Number { negated } => {
                    *negated = !*negated;
                    return last;
                }
                _ => Expression::Negate(last),
            },
            Partial::Not => Expression::Not(last),
            Partial::Binary(instruction, left) => Expression::Binary(instruction, left, last),
            Partial::Logical(decider, left) => Expression::Logical { decider, left, right: last },
            Partial::Conditional(test, then) => {
                Expression::Conditional { test, then, otherwise: last }
            }
            Partial::Assign(target, operator) => {
                Expression::Assign { target, operator, value: last }
            }
        };
        self.add_expression(pending.token, kind)
    }
}
