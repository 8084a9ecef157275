//! What operators give.

use cheney_syntax::TokenKind;

use super::{Round, usable};
use crate::value::{Type, Value};

impl Round<'_, '_> {
    pub(super) fn unary(&self, operator: TokenKind, operand: Value) -> Value {
        match operator {
            TokenKind::Bang => Value::certain(self.program.environment.types.bool),
            _ => self.binary(operand, TokenKind::Minus, operand),
        }
    }

    /// Whether an operand is surely no object of a host's, whose operators may give anything.
    pub(super) fn is_plain_operand(&self, operand: Value) -> bool {
        let types = &self.program.environment.types;
        self.program.is_closed || [types.number, types.string].contains(&operand.sure_type())
    }

    pub(super) fn binary(&self, left: Value, operator: TokenKind, right: Value) -> Value {
        use TokenKind::*;
        let types = &self.program.environment.types;
        let is_basic = |value: &Value| value.of == types.number || value.of == types.string;
        let result = match operator {
            And | Or => return left.or(right),
            EqualEqual | BangEqual | Less | LessEqual | Greater | GreaterEqual => {
                return Value::certain(types.bool);
            }
            // Both operands have the result's type, so the one that is better known tells it.
            Plus => {
                match [left, right].into_iter().filter(is_basic).max_by_key(|it| it.certainty) {
                    Some(operand) => Value { certainty: usable(operand), ..operand },
                    None => return Value::UNKNOWN,
                }
            }
            _ => Value::certain(types.number),
        };
        // An operand of another type has a warning of its own, and needs no more.
        let fits = |operand: Value| {
            self.is_plain_operand(operand)
                && [result.of, Type::Unknown].contains(&operand.sure_type())
        };
        if fits(left) && fits(right) { result } else { result.as_guess() }
    }
}
