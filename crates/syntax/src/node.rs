//! A handle to one node, and the ways to go from it to others.

use std::fmt;
use std::ops::Range;

use crate::kind::NodeKind;
use crate::lexer::{Token, TokenId};
use crate::tree::{NodeData, NodeId, SyntaxTree};

/// A node of a [`SyntaxTree`].
#[derive(Clone, Copy)]
pub struct Node<'tree> {
    pub(crate) tree: &'tree SyntaxTree<'tree>,
    pub(crate) id: NodeId,
}

impl<'tree> Node<'tree> {
    #[inline]
    fn data(self) -> &'tree NodeData {
        &self.tree.nodes[self.id.index()]
    }

    #[inline]
    fn follow(self, link: Option<NodeId>) -> Option<Self> {
        link.map(|id| self.tree.node(id))
    }

    /// Its place in the tree.
    #[inline]
    pub fn id(self) -> NodeId {
        self.id
    }

    /// The tree that it is in.
    pub fn tree(self) -> &'tree SyntaxTree<'tree> {
        self.tree
    }

    /// What it is.
    #[inline]
    pub fn kind(self) -> NodeKind {
        self.data().kind
    }

    /// The token that says most about it, such as its operator. See [`NodeKind`].
    #[inline]
    pub fn token(self) -> TokenId {
        self.data().token
    }

    /// Its first token, or if it has none, the token that follows it.
    #[inline]
    pub fn start(self) -> TokenId {
        self.data().start
    }

    /// The token after its last.
    #[inline]
    pub fn end(self) -> TokenId {
        self.data().end
    }

    /// All of its tokens, with those of its children.
    pub fn tokens(self) -> &'tree [Token] {
        &self.tree.tokens.list[self.start().index()..self.end().index()]
    }

    /// The bytes from its first token to its last. A node with no tokens lies at the end of the
    /// token before it, and the root covers the whole text.
    pub fn range(self) -> Range<usize> {
        let tokens = &self.tree.tokens;
        if self.kind() == NodeKind::File {
            return 0..tokens.source.len();
        }
        let end = tokens[self.end().previous()].end as usize;
        self.tokens().first().map_or(end, |first| first.start as usize)..end
    }

    /// The text of its [range](Self::range).
    pub fn text(self) -> &'tree str {
        &self.tree.tokens.source[self.range()]
    }

    /// The node that it is a child of. Only the root has none.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        self.follow(self.data().parent)
    }

    /// The node itself, then its parent, and so on to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// Its parent, or for a target in a pattern, the parent of the whole pattern.
    pub fn holder(self) -> Option<Self> {
        let is_of_pattern = |node: &Self| matches!(node.kind(), NodeKind::Pattern | NodeKind::Rest);
        self.ancestors().skip(1).find(|node| !is_of_pattern(node))
    }

    /// Its parent's next child.
    #[inline]
    pub fn next_sibling(self) -> Option<Self> {
        self.follow(self.data().next_sibling)
    }

    /// Its children in the order of the text, with any [`NodeKind::Error`]s.
    #[inline]
    pub fn children(self) -> Children<'tree> {
        Children(self.follow(self.data().first_child))
    }

    /// Its children, without the [`NodeKind::Error`]s.
    #[inline]
    pub fn parts(self) -> Parts<'tree> {
        Parts(self.children())
    }

    /// Enters and leaves this node and all below it, in the order of the text, with no recursion.
    pub fn walk(self) -> Walk<'tree> {
        Walk { root: self.id, next: Some(Event::Enter(self)) }
    }

    /// This node and all below it, each before its children.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.walk().filter_map(|event| match event {
            Event::Enter(node) => Some(node),
            Event::Leave(_) => None,
        })
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.tree, other.tree)
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}@{:?}", self.kind(), self.range())
    }
}

/// The iterator of [`Node::children`].
#[derive(Clone, Debug)]
pub struct Children<'tree>(Option<Node<'tree>>);

impl<'tree> Iterator for Children<'tree> {
    type Item = Node<'tree>;

    #[inline]
    fn next(&mut self) -> Option<Node<'tree>> {
        let child = self.0?;
        self.0 = child.next_sibling();
        Some(child)
    }
}

/// The iterator of [`Node::parts`].
#[derive(Clone, Debug)]
pub struct Parts<'tree>(Children<'tree>);

impl<'tree> Iterator for Parts<'tree> {
    type Item = Node<'tree>;

    #[inline]
    fn next(&mut self) -> Option<Node<'tree>> {
        self.0.find(|child| child.kind() != NodeKind::Error)
    }
}

/// A step of a [`Walk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'tree> {
    /// The node's children come next.
    Enter(Node<'tree>),
    /// The node's children are done.
    Leave(Node<'tree>),
}

/// The iterator of [`Node::walk`].
#[derive(Clone, Debug)]
pub struct Walk<'tree> {
    root: NodeId,
    next: Option<Event<'tree>>,
}

impl<'tree> Walk<'tree> {
    /// Goes straight on to leaving `node`, which has been entered.
    pub fn skip_children(&mut self, node: Node<'tree>) {
        self.next = Some(Event::Leave(node));
    }
}

impl<'tree> Iterator for Walk<'tree> {
    type Item = Event<'tree>;

    #[inline]
    fn next(&mut self) -> Option<Event<'tree>> {
        let event = self.next?;
        self.next = match event {
            Event::Enter(node) => match node.children().next() {
                Some(child) => Some(Event::Enter(child)),
                None => Some(Event::Leave(node)),
            },
            Event::Leave(node) if node.id == self.root => None,
            Event::Leave(node) => match node.next_sibling() {
                Some(sibling) => Some(Event::Enter(sibling)),
                None => node.parent().map(Event::Leave),
            },
        };
        Some(event)
    }
}
