//! Conditions that are always true, because only `nil` and `false` count as false.

use cheney_syntax::{Node, NodeKind, TokenKind, View};

use super::{Check, ungrouped};
use crate::value::Type;

impl<'a> Check<'_, 'a> {
    /// Checks the part of a node whose truth is tested, if it has one.
    pub(super) fn conditions_in(&mut self, node: Node<'a>) {
        use NodeKind::{Binary, Conditional, For, If, Unary, While};
        if !matches!(node.kind(), If | While | For | Conditional | Unary | Binary) {
            return;
        }
        match node.view() {
            View::If { test, .. }
            | View::While { test, .. }
            | View::For { test: Some(test), .. }
            | View::Conditional { test, .. }
            | View::Unary { operator: TokenKind::Bang, operand: test } => {
                self.condition(last_operand(test))
            }
            View::Binary { left, operator: TokenKind::And | TokenKind::Or, .. } => {
                self.condition(ungrouped(left));
            }
            _ => {}
        }
    }

    /// A literal is tested on purpose, as in `while (1)`.
    fn condition(&mut self, test: Node<'a>) {
        use NodeKind::{Assign, Binary, Call, Property, Variable};
        let is_logical =
            matches!(test.view(), View::Binary { operator: TokenKind::And | TokenKind::Or, .. });
        if is_logical || !matches!(test.kind(), Assign | Binary | Call | Property | Variable) {
            return;
        }
        let tested = self.certain_type(test);
        let hint = match tested {
            Type::Function(function)
                if self.program[function].site.node.kind() == NodeKind::Method =>
            {
                return self.not_called(test);
            }
            Type::Declared(id) if self.program.environment[id].owner.is_some() => {
                return self.uncalled(test);
            }
            _ if test.kind() == Assign && tested != self.types.bool => "To compare, write '=='.",
            _ if tested == self.types.number => {
                "Even 0 counts as true, so compare it, as in 'n > 0'."
            }
            _ => "Even an empty one counts as true, so write 'len() > 0'.",
        };
        if ![self.types.number, self.types.string, self.types.list, self.types.map]
            .contains(&tested)
        {
            return;
        }
        let token = match test.view() {
            View::Call { callee, .. } => callee.token(),
            _ => test.token(),
        };
        self.warn(token, |check| {
            let message = format!("This is {}, so it is always true.", check.described(tested));
            (message, Some(hint.to_owned()))
        });
    }
}

/// The last operand of a chain of `and` and `or`. Each of the others is tested by its operator.
fn last_operand(test: Node<'_>) -> Node<'_> {
    let mut test = ungrouped(test);
    while let View::Binary { operator: TokenKind::And | TokenKind::Or, right, .. } = test.view() {
        test = ungrouped(right);
    }
    test
}
