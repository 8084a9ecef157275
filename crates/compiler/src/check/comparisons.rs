//! Warns of operators applied to an uncalled function, and of `indexOf` compared with -1.

use cheney_bytecode::Instruction::{self, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};

use super::{Environment, File, StaticType};
use crate::tree::{Expression, ExpressionId};

impl File<'_> {
    pub(super) fn check_comparisons(&mut self) {
        for node in self.tree.expressions.iter() {
            let Expression::Binary(operator, left, right) = node.kind else { continue };
            let sides = [(left, operator, right), (right, mirrored(operator), left)];
            for (operand, operator, other) in sides {
                let number = self.number(other);
                // Functions can be compared with each other, and with `nil`.
                if number.is_some() || !matches!(operator, Equal | NotEqual) {
                    self.check_uncalled(operand);
                }
                let looks_for_minus_one = matches!(
                    (operator, number),
                    (Equal | NotEqual | Greater | LessEqual, Some(-1.0))
                        | (Less | GreaterEqual, Some(0.0))
                );
                if looks_for_minus_one
                    && matches!(self.bindings.type_of(operand), StaticType::Position)
                {
                    self.warn(node.token, |_| {
                        let message = "'indexOf' gives nil when it finds nothing, and never -1.";
                        (
                            message.to_owned(),
                            Some("Compare with nil, or use 'contains'.".to_owned()),
                        )
                    });
                }
            }
        }
    }

    fn check_uncalled(&mut self, operand: ExpressionId) {
        let node = self.tree.expressions[operand];
        let is_function = match (node.kind, self.bindings.type_of(operand)) {
            (Expression::Property(receiver, _), StaticType::Unknown) => {
                // Of an unknown receiver, only a method that all the collections have is suspect.
                let name = self.text(node.token);
                let Environment { list, map, string, .. } = self.bindings.environment;
                [list, map, string].iter().all(|collection| collection.member(name).is_some())
                    && !self.bindings.may_be_field(name)
                    && matches!(self.bindings.type_of(receiver), StaticType::Unknown)
            }
            (Expression::Variable(_) | Expression::Property(..), known) => {
                matches!(known.arity(), Some((0, _)))
            }
            _ => false,
        };
        if is_function {
            self.warn(node.token, |file| {
                let name = file.text(node.token);
                let message = format!("'{name}' is not called, so this is the function itself.");
                (message, Some(format!("Write '{name}()'.")))
            });
        }
    }

    fn number(&self, expression: ExpressionId) -> Option<f64> {
        let node = self.tree.expressions[expression];
        let Expression::Number { negated } = node.kind else { return None };
        Some(self.tokens.number(node.token) * if negated { -1.0 } else { 1.0 })
    }
}

/// The comparison that says the same with its operands swapped.
fn mirrored(operator: Instruction) -> Instruction {
    match operator {
        Less => Greater,
        LessEqual => GreaterEqual,
        Greater => Less,
        GreaterEqual => LessEqual,
        other => other,
    }
}
