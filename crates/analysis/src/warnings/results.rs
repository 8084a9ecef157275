//! Calls whose result is unused though they have no effects, or is used though they give none.

use cheney_syntax::{Node, NodeKind, TokenKind, View};

use super::Check;
use crate::value::{Type, Value};

impl<'a> Check<'_, 'a> {
    pub(super) fn result(&mut self, call: Node<'a>, callee: Node<'a>, arguments: Node<'a>) {
        let Type::Declared(id) = self.sure_type(callee) else { return };
        let (function, token) = (&self.program.environment[id], callee.token());
        let Some(parent) = call.parent() else { return };
        // A wrong number of arguments has a warning of its own.
        if !function.arity.is_some_and(|arity| arity.allows(arguments.parts().count())) {
            return;
        }
        if function.gives == Value::NIL && needs_value(parent, call) {
            self.warn(token, |check| {
                let message =
                    format!("'{}' gives nil, so its result is of no use.", check.text(token));
                let help = &function.declaration.help;
                (
                    message,
                    Some(format!("{help} Call it in a statement of its own.").trim().to_owned()),
                )
            });
        } else if function.declaration.is_pure
            && parent.kind() == NodeKind::ExpressionStatement
            // `super.init(...)` sets the fields of `this`, even if calling the class is pure.
            && callee.kind() != NodeKind::Super
            && !self.may_expect_error(call)
        {
            self.warn(token, |check| {
                let message = format!("The result of '{}' is not used.", check.text(token));
                (message, Some("The call changes nothing, and only gives a value.".to_owned()))
            });
        }
    }
}

/// Whether a node has a use for its part's value. A result may be returned, passed on or compared
/// just to make the call, or to see that it is `nil`.
fn needs_value(parent: Node, part: Node) -> bool {
    use TokenKind::{And, BangEqual, EqualEqual, Or};
    match parent.view() {
        View::Binary { operator, .. } => !matches!(operator, And | Or | EqualEqual | BangEqual),
        View::Var { name, .. } => !name.text().starts_with('_'),
        View::ForIn { sequence, .. } => sequence == part,
        View::Assign { .. }
        | View::Index { .. }
        | View::Property { .. }
        | View::Print(_)
        | View::Template(_)
        | View::If { .. }
        | View::While { .. } => true,
        _ => false,
    }
}
