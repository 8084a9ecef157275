//! Expressions, other than lists and chains of calls.

use cheney_syntax::{Node, NodeKind, Precedence, TokenKind, View};

use super::Layout;
use super::lists::is_huggable;
use crate::document::{Element, GroupId, Overflow};

impl Layout<'_> {
    pub(super) fn expression(&mut self, node: Node) {
        use NodeKind::*;
        match node.kind() {
            Group | ComputedKey => self.bracketed(node),
            Unary => self.prefixes(node),
            Binary => self.operands(node, true),
            Conditional => self.conditional(node),
            Assign => self.assignment(node),
            Call | Index | Property => self.chain(node),
            Lambda => self.function(node),
            Rest => self.rest(node),
            Parameter => self.parameter(node),
            List | Map | Pattern => self.list(node),
            Entry => self.entry(node),
            Template => self.template(node),
            _ => self.tokens_until(node.end()),
        }
    }

    /// The last part of `node`, between brackets that never break.
    pub(super) fn bracketed(&mut self, node: Node) {
        self.token();
        self.expression(node.parts().last().expect("brackets hold an expression"));
        self.token();
    }

    fn rest(&mut self, node: Node) {
        self.token();
        node.parts().for_each(|target| self.expression(target));
    }

    fn parameter(&mut self, node: Node) {
        self.token();
        if let View::Parameter { default: Some(default), .. } = node.view() {
            self.infix();
            self.expression(default);
        }
    }

    fn entry(&mut self, node: Node) {
        if let View::Entry { key, value } = node.view() {
            self.expression(key);
            self.word();
            self.expression(value);
        }
    }

    /// An expression that starts an indented line if it must break, so its operators need no more.
    pub(super) fn indented_expression(&mut self, node: Node) {
        match node.kind() {
            NodeKind::Binary => self.operands(node, false),
            _ => self.expression(node),
        }
    }

    fn prefixes(&mut self, mut node: Node) {
        while let View::Unary { operand, .. } = node.view() {
            self.token();
            node = operand;
        }
        self.expression(node);
    }

    /// A run of operators of one precedence. If it must break, each operator starts a line.
    fn operands(&mut self, node: Node, is_indented: bool) {
        let mut operands = flatten_operands(node).into_iter();
        let group = self.begin();
        self.expression(operands.next().expect("an operator has operands"));
        if is_indented {
            self.indent(group);
        }
        for operand in operands {
            self.leading_operator(group);
            self.expression(operand);
        }
        if is_indented {
            self.dedent(group);
        }
        self.end(group);
    }

    /// An operator that starts a line if `group` breaks. The remarks after it move before it.
    fn leading_operator(&mut self, group: GroupId) {
        self.remarks(self.next_token.next());
        self.document.push(Element::Line(group));
        self.word();
    }

    /// One `?` breaks before each branch. A chain of them breaks into a table, with a test and its
    /// result on each line.
    fn conditional(&mut self, mut node: Node) {
        let is_chain = node.parts().last().is_some_and(|last| last.kind() == NodeKind::Conditional);
        let group = self.begin();
        let mut is_first = true;
        while let View::Conditional { test, then, otherwise } = node.view() {
            let row = if is_chain { self.begin() } else { group };
            self.expression(test);
            self.indent(row);
            self.leading_operator(row);
            self.expression(then);
            self.dedent(row);
            self.end(row);
            if std::mem::take(&mut is_first) {
                self.indent(group);
            }
            self.leading_operator(group);
            node = otherwise;
        }
        self.expression(node);
        self.dedent(group);
        self.end(group);
    }

    fn assignment(&mut self, mut node: Node) {
        while let View::Assign { target, value, .. } = node.view() {
            self.expression(target);
            if value.kind() != NodeKind::Assign {
                return self.assigned_value(value);
            }
            self.infix();
            node = value;
        }
    }

    /// An `=` or a `=>`, and the value after it. That moves to the next line if it then fits whole,
    /// or is a run of operators.
    pub(super) fn assigned_value(&mut self, value: Node) {
        self.infix();
        let has_remark = self.has_remark(self.next_token);
        if is_huggable(value) && !has_remark {
            return self.expression(value);
        }
        let start = self.document.here();
        let group = self.document.begin();
        self.indent(group);
        self.separate(Element::Line(group));
        self.indented_expression(value);
        self.dedent(group);
        let must_move = has_remark || value.kind() == NodeKind::Binary;
        let overflow = if must_move { Overflow::Break } else { Overflow::MoveDownOrHug(start) };
        self.document.end(group, overflow);
    }

    /// A template's holes are tidied, but never broken. If a hole spans lines, or has a comment or a
    /// block, the template is left as it is.
    fn template(&mut self, node: Node) {
        self.all_comments();
        let last = node.end().previous();
        let is_simple = |hole: Node| {
            let (opening, closing) =
                (&self.tokens[hole.start().previous()], &self.tokens[hole.end()]);
            !self.tokens.source[opening.end as usize..closing.start as usize].contains('\n')
                && hole.tokens().iter().all(|token| token.kind != TokenKind::LeftBrace)
        };
        if self.has_comment(last) || !node.parts().all(is_simple) {
            self.document.push(Element::Text(&self.tokens.source[node.range()]));
            self.skip_comments(last);
            self.next_token = node.end();
            return;
        }
        let start = self.document.here();
        for hole in node.parts() {
            self.token();
            self.expression(hole);
        }
        self.token();
        self.document.flatten_since(start);
    }
}

/// The operands of `node`, and of the operators of the same precedence below it, in order.
fn flatten_operands(node: Node) -> Vec<Node> {
    let precedence = |node: Node| match node.view() {
        View::Binary { operator, .. } => Precedence::of_infix(operator),
        _ => None,
    };
    let mut operands = Vec::new();
    let mut unvisited = vec![node];
    while let Some(next) = unvisited.pop() {
        match next.view() {
            View::Binary { left, right, .. } if precedence(next) == precedence(node) => {
                unvisited.extend([right, left]);
            }
            _ => operands.push(next),
        }
    }
    operands
}
