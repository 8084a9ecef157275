//! Whatever has commas between brackets: arguments, parameters, lists, patterns and maps.
//!
//! A list that must break has an item on each line, and a trailing comma. But short constants and
//! names fill their lines, and a call's parentheses may hug one argument that breaks by itself.

use cheney_syntax::{Node, NodeKind, TokenKind, View};

use super::Layout;
use crate::document::{Element, GroupId, Overflow, Place};

/// The most bytes in a constant or a name that shares its line with others.
const SHORT_ITEM: usize = 16;

impl Layout<'_> {
    pub(super) fn list(&mut self, node: Node) {
        self.items(node, None, Overflow::Hug);
    }

    /// Returns the place at which the parentheses hug an argument, if they prefer to.
    pub(super) fn arguments(&mut self, node: Node) -> Option<Place> {
        let only = node.parts().next().filter(|first| first.next_sibling().is_none());
        if only.is_some_and(is_short_atom) && !self.has_comment(node.end().previous()) {
            let start = self.document.here();
            self.list(node);
            self.document.flatten_since(start);
            None
        } else if only.is_some_and(is_plain_call) {
            self.items(node, only, Overflow::MoveDownOrHug);
            None
        } else {
            self.items(node, hugged_argument(node), Overflow::Hug)
        }
    }

    /// Returns the place after the opening bracket of `hugged`, unless a comment is in the way.
    fn items(
        &mut self,
        node: Node,
        mut hugged: Option<Node>,
        overflow: fn(Place) -> Overflow,
    ) -> Option<Place> {
        if node.parts().next().is_none() && !self.has_comment(node.end().previous()) {
            self.tokens_until(node.end());
            return None;
        }
        let (group, opening) = self.open_bracket();
        // A list or a map that was broken after its opening bracket stays broken.
        let is_expanded =
            matches!(node.kind(), NodeKind::List | NodeKind::Map) && self.starts_line();
        let is_filled = node.kind() == NodeKind::List && node.parts().all(is_short_atom);
        let mut hug = None;
        self.separate(if is_expanded { Element::Newline } else { Element::SoftLine(group) });
        for item in node.parts() {
            if is_expanded {
                self.keep_blank_line();
            }
            self.expression(item);
            if hugged == Some(item) {
                hug = Some(self.latest_opening);
            }
            if item.next_sibling().is_some() {
                self.token();
                hugged = hugged.filter(|_| !self.has_remark(self.next_token));
                self.between_items(group, is_filled, is_expanded);
            } else {
                self.trailing_comma(group);
            }
        }
        let hug = hug.filter(|_| hugged.is_some() && !self.has_remark(self.next_token));
        self.close_bracket(group, Element::SoftLine(group));
        self.document.end(group, hug.map_or(Overflow::Break, overflow));
        self.latest_opening = opening;
        hug
    }

    /// Whether the next token is on a later line than the one before it.
    fn starts_line(&self) -> bool {
        let previous = &self.tokens[self.next_token.previous()];
        self.tokens[self.next_token].position.line > previous.position.line
    }

    /// A table that the writer has broken into rows keeps those rows.
    fn between_items(&mut self, group: GroupId, is_filled: bool, is_expanded: bool) {
        if !is_filled || (is_expanded && self.starts_line()) {
            return self.separate(Element::Line(group));
        }
        let gap = self.begin();
        self.separate(Element::Line(gap));
        self.end(gap);
    }

    fn trailing_comma(&mut self, group: GroupId) {
        let is_written = self.at(TokenKind::Comma);
        if self.keeps_commas {
            if is_written {
                self.token();
            }
            return;
        }
        if is_written {
            self.next_token = self.next_token.next();
        }
        self.document.push(Element::TrailingComma(group));
    }
}

/// Whether `item` is a short constant or name, perhaps with a sign.
fn is_short_atom(item: Node) -> bool {
    let atom = match item.view() {
        View::Unary { operand, .. } => operand,
        _ => item,
    };
    matches!(atom.kind(), NodeKind::Literal | NodeKind::Variable)
        && atom.range().len() <= SHORT_ITEM
}

/// Whether `node` is a call with arguments, of a name or a path such as `this.rows.push`.
fn is_plain_call(node: Node) -> bool {
    let View::Call { callee, arguments } = node.view() else { return false };
    callee.tokens().iter().all(|token| token.kind.is_word() || token.kind == TokenKind::Dot)
        && arguments.parts().any(|argument| !is_short_atom(argument))
}

/// Whether an expression ends in brackets that can open on one line and close on another.
pub fn is_huggable(mut node: Node) -> bool {
    while let View::Lambda(parts) = node.view() {
        node = parts.body;
    }
    match node.kind() {
        NodeKind::Block | NodeKind::List | NodeKind::Map => node.parts().next().is_some(),
        _ => false,
    }
}

/// The one argument that may break while the others stay on the lines of the parentheses. It is
/// the last, or a function that only a name or a constant follows.
fn hugged_argument(arguments: Node) -> Option<Node> {
    let last = arguments.parts().last()?;
    if is_huggable(last) {
        let is_alike =
            |other: Node| other != last && other.kind() == last.kind() && is_huggable(other);
        return (!arguments.parts().any(is_alike)).then_some(last);
    }
    let first = arguments.parts().next()?;
    let is_function = first.kind() == NodeKind::Lambda && is_huggable(first);
    (is_function && first.next_sibling() == Some(last) && last.parts().next().is_none())
        .then_some(first)
}
