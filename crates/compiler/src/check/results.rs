//! Warns of a call that has no effects, and whose result is unused.

use cheney_syntax::TokenId;

use super::{File, StaticType};
use crate::tree::{Expression, Statement};

impl File<'_> {
    pub(super) fn check_unused_results(&mut self) {
        let tree = self.tree;
        let may_expect_error = self.tokens_that_may_expect_errors();
        for statement in tree.statements.iter() {
            if let Statement::Expression(call) = statement.kind
                && let Expression::Call(callee, arguments) = tree.expressions[call].kind
                // `super.init(...)` sets the fields of `this`, even if calling the class is pure.
                && !matches!(tree.expressions[callee].kind, Expression::Super { .. })
                && let StaticType::Builtin { arity: (least, most), is_pure: true, .. } = self.bindings.type_of(callee)
                // A wrong number of arguments has a warning of its own.
                && (usize::from(least)..=usize::from(most)).contains(&arguments.len())
                && let token = tree.expressions[callee].token
                && !may_expect_error[token.index()]
            {
                self.warn(token, |file| {
                    let message = format!("The result of '{}' is not used.", file.text(token));
                    (message, Some("The call changes nothing, and only gives a value.".to_owned()))
                });
            }
        }
    }

    /// For each token, whether a call there may be made just for its error: under a `catch`, or in
    /// a function without parameters that is passed to another, as to a test's helper.
    fn tokens_that_may_expect_errors(&self) -> Vec<bool> {
        let tree = self.tree;
        // Each region adds one to the depth where it starts, and takes it away where it ends.
        let mut changes = vec![0_i32; self.tokens.list.len()];
        let mut add_region = |start: TokenId, end: TokenId| {
            changes[start.index()] += 1;
            changes[end.index()] -= 1;
        };
        for statement in tree.statements.iter() {
            if let Statement::Catch { body, handler, .. } = statement.kind {
                add_region(tree.statements[body].token, tree.statements[handler].token);
            }
        }
        for expression in tree.expressions.iter() {
            let Expression::Call(_, arguments) = expression.kind else { continue };
            for argument in arguments.ids().map(|id| tree.expression_lists[id]) {
                if let Expression::Function(function) = tree.expressions[argument].kind
                    && let function = &tree.functions[function]
                    && function.parameters.is_empty()
                {
                    add_region(function.start, function.end);
                }
            }
        }
        let mut depth = 0;
        let is_inside = |change| {
            depth += change;
            depth > 0
        };
        changes.into_iter().map(is_inside).collect()
    }
}
