//! Operators that always fail or always give the same answer, and operands that should be calls.

use cheney_syntax::TokenKind::{
    self, And, BangEqual, Decimal, Equal, EqualEqual, Greater, GreaterEqual, Hexadecimal, Less,
    LessEqual, Minus, Or, Plus, PlusEqual, Star, StarEqual,
};
use cheney_syntax::{Node, NodeKind, View};

use super::{Check, capitalised, ungrouped};
use crate::value::{Certainty, Type};

impl<'a> Check<'_, 'a> {
    /// Checks a binary operator, or an assignment.
    pub(super) fn operands(
        &mut self,
        node: Node<'a>,
        left: Node<'a>,
        operator: TokenKind,
        right: Node<'a>,
    ) {
        let is_equality = matches!(operator, EqualEqual | BangEqual);
        match operator {
            And | Or | Equal => return,
            _ if is_equality => self.never_equal(node, left, right),
            _ => self.wrong_types(node, left, operator, right),
        }
        for (operand, operator, other) in
            [(left, operator, right), (right, mirrored(operator), left)]
        {
            let number = number_in(other);
            // Functions can be compared with each other, and with `nil`.
            if number.is_some() || !is_equality {
                self.uncalled(operand);
            }
            let looks_for_minus_one = matches!(
                (operator, number),
                (EqualEqual | BangEqual | Greater | LessEqual, Some(-1.0))
                    | (Less | GreaterEqual, Some(0.0))
            );
            if looks_for_minus_one && self.sure_type(operand) == Type::Position {
                self.warn(node.token(), |_| {
                    let message = "'indexOf' gives nil when it finds nothing, and never -1.";
                    (message.to_owned(), Some("Compare with nil, or use 'contains'.".to_owned()))
                });
            }
        }
    }

    fn never_equal(&mut self, node: Node<'a>, left: Node<'a>, right: Node<'a>) {
        let sides = [left, right].map(ungrouped);
        let answer = if self.text(node.token()) == "==" { "false" } else { "true" };
        if let Some(&new) =
            sides.iter().find(|it| matches!(it.kind(), NodeKind::List | NodeKind::Map))
        {
            return self.warn(node.token(), |check| {
                let kind = if new.kind() == NodeKind::List { "list" } else { "map" };
                let hint = match new.parts().next() {
                    None => "To tell whether one is empty, compare its 'len()' with 0.",
                    Some(_) => "To compare what they hold, use 'equal(a, b)'.",
                };
                let operator = check.text(node.token());
                let message = format!(
                    "A new {kind} equals nothing else, so '{operator}' is always {answer}."
                );
                (message, Some(hint.to_owned()))
            });
        }
        let [one, other] = sides.map(|side| self.certain_type(side));
        if one != other
            && self.is_basic(one)
            && self.is_basic(other)
            && sides.iter().any(|side| side.kind() != NodeKind::Literal)
        {
            self.warn(node.token(), |check| {
                let (one, other) = (capitalised(&check.described(one)), check.described(other));
                let operator = check.text(node.token());
                let message =
                    format!("{one} never equals {other}, so '{operator}' is always {answer}.");
                (message, Some("Nothing is converted implicitly.".to_owned()))
            });
        }
    }

    fn wrong_types(
        &mut self,
        node: Node<'a>,
        left: Node<'a>,
        operator: TokenKind,
        right: Node<'a>,
    ) {
        let (one, other) = (self.sure_type(left), self.sure_type(right));
        let (number, string) = (self.types.number, self.types.string);
        let takes_strings =
            matches!(operator, Plus | PlusEqual | Less | LessEqual | Greater | GreaterEqual);
        let is_right = one == other && (one == number || (one == string && takes_strings));
        if is_right || !self.is_basic(one) || !self.is_basic(other) || self.may_expect_error(node) {
            return;
        }
        self.warn(node.token(), |check| {
            let hint = match operator {
                Plus | PlusEqual if one == string || other == string => {
                    Some("Use a template, as in `n = ${n}`, or convert with 'str' or 'num'.")
                }
                Plus | PlusEqual if one == check.types.list => Some("Use 'concat' or 'push'."),
                Star | StarEqual if one == string => Some("Use 'repeat'."),
                _ => None,
            };
            let (one, other) = (check.described(one), check.described(other));
            let operator = check.text(node.token());
            (format!("'{operator}' always fails on {one} and {other}."), hint.map(str::to_owned))
        });
    }

    fn is_basic(&self, operand: Type) -> bool {
        let types = &self.types;
        [types.number, types.string, types.bool, types.list, types.map].contains(&operand)
    }

    /// Warns if an operand names a function that could be called with no arguments.
    pub(super) fn uncalled(&mut self, operand: Node<'a>) {
        let is_function = match (operand.view(), self.sure_type(operand)) {
            (View::Property { object, name: Some(name) }, Type::Unknown) => {
                // Of an unknown receiver, only a method that all the collections have is suspect.
                let name = self.text(name);
                self.file.value(object).certainty == Certainty::Likely
                    && self.program.environment.is_on_all_collections(name)
                    && !self.program.may_be_field(name)
            }
            (View::Variable | View::Property { .. }, known) => {
                self.program.arity(known).is_some_and(|arity| arity.allows(0))
            }
            _ => false,
        };
        if is_function {
            self.not_called(operand);
        }
    }

    pub(super) fn not_called(&mut self, function: Node<'a>) {
        self.warn(function.token(), |check| {
            let name = check.text(function.token());
            let message = format!("'{name}' is not called, so this is the function itself.");
            (message, Some(format!("Write '{name}()'.")))
        });
    }
}

/// The value of a number that is written out, with any minus sign.
fn number_in(node: Node) -> Option<f64> {
    let (sign, digits) = match node.view() {
        View::Unary { operator: Minus, operand } => (-1.0, operand),
        _ => (1.0, node),
    };
    let is_number = matches!(digits.view(), View::Literal(Decimal | Hexadecimal));
    is_number.then(|| sign * digits.tree().tokens().number(digits.token()))
}

/// The comparison that says the same with its operands swapped.
fn mirrored(operator: TokenKind) -> TokenKind {
    match operator {
        Less => Greater,
        LessEqual => GreaterEqual,
        Greater => Less,
        GreaterEqual => LessEqual,
        other => other,
    }
}
