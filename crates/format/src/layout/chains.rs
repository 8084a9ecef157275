//! Runs of calls, properties and indexes, such as `rows.filter(f).map(g)[0]`.

use cheney_syntax::{Node, NodeKind, View};

use super::Layout;
use crate::document::{Element, Overflow, Place};

/// A statement that starts with a receiver this short keeps its first call on that line. Otherwise
/// the next line's dot would be almost where this one was.
const SHORT_RECEIVER: usize = 4;

impl Layout<'_> {
    /// A chain with two or more calls of methods may break before each. If its last call can hug
    /// an argument, that is tried first.
    pub(super) fn chain(&mut self, node: Node) {
        let (receiver, links) = flatten_links(node);
        let first_break = self.first_break(receiver, &links);
        let group = self.begin();
        self.receiver(receiver);
        let mut hugged = None;
        for (index, &link) in links.iter().enumerate() {
            if first_break == Some(index) {
                self.indent(group);
            }
            if first_break.is_some_and(|first| {
                index == first || (index > first && starts_step(&links, index))
            }) {
                self.separate(Element::SoftLine(group));
            }
            hugged = self.link(link);
        }
        if first_break.is_some() {
            self.dedent(group);
        }
        self.document.end(group, hugged.map_or(Overflow::Break, Overflow::Hug));
    }

    /// Operators in parentheses break onto lines of their own, so that the links have room after them.
    fn receiver(&mut self, node: Node) {
        match node.view() {
            View::Group(inner)
                if matches!(inner.kind(), NodeKind::Binary | NodeKind::Conditional) =>
            {
                self.parenthesised(inner);
            }
            _ => self.expression(node),
        }
    }

    /// The index of the first link that may start a line, if any may.
    fn first_break(&self, receiver: Node, links: &[Node]) -> Option<usize> {
        let has_remark = |link: Node| {
            let dot = link.token().previous();
            link.kind() == NodeKind::Property && !self.tokens.comments_before(dot).is_empty()
        };
        let mut methods = (0..links.len()).filter(|&index| is_method(links, index));
        let (first, second) = (methods.next()?, methods.next());
        if has_remark(links[first]) {
            return Some(first);
        }
        let parent = links[links.len() - 1].parent();
        let is_statement = parent.is_some_and(|it| it.kind() == NodeKind::ExpressionStatement);
        let is_short = first == 0
            && receiver.range().len() <= SHORT_RECEIVER
            && (is_statement || receiver.kind() == NodeKind::This);
        second?;
        if is_short {
            (1..links.len()).find(|&index| starts_step(links, index))
        } else {
            Some(first)
        }
    }

    /// Returns the place at which the link hugs an argument, if it does.
    fn link(&mut self, link: Node) -> Option<Place> {
        match link.view() {
            View::Call { arguments, .. } => return self.arguments(arguments),
            View::Index { .. } => self.bracketed(link),
            _ => self.tokens_until(link.end()),
        }
        None
    }
}

/// What a chain starts from, and its links in the order of the text.
fn flatten_links(mut node: Node) -> (Node, Vec<Node>) {
    let mut links = Vec::new();
    while let View::Call { callee: inner, .. }
    | View::Index { collection: inner, .. }
    | View::Property { object: inner, .. } = node.view()
    {
        links.push(node);
        node = inner;
    }
    links.reverse();
    (node, links)
}

/// Whether the link is a property that is called.
fn is_method(links: &[Node], index: usize) -> bool {
    links[index].kind() == NodeKind::Property
        && links.get(index + 1).is_some_and(|next| next.kind() == NodeKind::Call)
}

/// Whether the link, which is not the first, is a property of what a call or an index gave.
fn starts_step(links: &[Node], index: usize) -> bool {
    links[index].kind() == NodeKind::Property && links[index - 1].kind() != NodeKind::Property
}
