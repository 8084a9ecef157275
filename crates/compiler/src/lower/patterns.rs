//! Lowers what `var` and `for`-`in` declare, which is a name or a pattern, and the patterns of assignments.

use cheney_syntax::{Event, Node, NodeKind};
use foldhash::HashSet;

use super::{Lowerer, Outcome};
use crate::tree::{Expression, ExpressionId, Variable};

impl Lowerer<'_> {
    /// Declares each name in `target`. None has a value yet.
    pub(super) fn declare_target(&mut self, target: Node) {
        if target.kind() != NodeKind::Pattern {
            return self.declare(target);
        }
        // A global may be declared again, but not by the same pattern.
        let mut globals = HashSet::default();
        for name in target.descendants().filter(|part| part.kind() == NodeKind::Name) {
            self.declare(name);
            if self.resolver.depth() == 0 && !globals.insert(self.symbol(name)) {
                self.report(name.token(), "Already a variable with this name in this pattern.");
            }
        }
    }

    /// The expression for a `target` that has been declared.
    pub(super) fn declared_target(&mut self, target: Node) -> ExpressionId {
        for event in target.walk() {
            let Event::Leave(node) = event else { continue };
            let kind = match self.outcome(node) {
                Outcome::Variable(variable) => Expression::Variable(variable),
                _ if node.kind() == NodeKind::Pattern => self.pattern(node),
                _ => continue,
            };
            let expression = self.add_expression(node.token(), kind);
            self.set_outcome(node, Outcome::Expression(expression));
        }
        self.expression(target)
    }

    pub(super) fn pattern(&mut self, node: Node) -> Expression {
        let mut has_rest = false;
        for part in node.parts() {
            has_rest = part.kind() == NodeKind::Rest;
            let target = if has_rest { part.parts().next().unwrap_or(part) } else { part };
            let target = self.target(target);
            self.expressions.push(target);
        }
        let targets = self.tree.expression_lists.add_all(&mut self.expressions);
        Expression::Pattern { targets, has_rest }
    }

    /// The expression for `node`, which is given a value. If it names a local, that is assigned.
    pub(super) fn target(&mut self, node: Node) -> ExpressionId {
        let target = self.expression(node);
        if node.kind() == NodeKind::Variable
            && let Expression::Variable(Variable::Local(local)) = self.tree.expressions[target].kind
        {
            self.resolver.locals[local].assigned = true;
        }
        target
    }
}
