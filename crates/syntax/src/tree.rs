//! The flat storage of a tree, and the ways to find a node in it.

use std::num::NonZeroU32;

use crate::kind::NodeKind;
use crate::lexer::{TokenId, Tokens};
use crate::node::Node;
use crate::problem::Problem;

/// A node's place in its tree. Children come before their parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    /// Counts from one, so that an `Option<NodeId>` is no larger.
    pub(crate) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// A number below the count of nodes, by which to keep facts about each node in a list.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(crate) struct NodeData {
    pub kind: NodeKind,
    pub token: TokenId,
    /// Its first token, and the one after its last.
    pub start: TokenId,
    pub end: TokenId,
    pub parent: Option<NodeId>,
    pub first_child: Option<NodeId>,
    pub next_sibling: Option<NodeId>,
}

/// A file's tokens, comments, nodes and syntax errors.
pub struct SyntaxTree<'source> {
    pub(crate) tokens: Tokens<'source>,
    /// In post-order, so the root is last. A flat tree is dropped without recursion.
    pub(crate) nodes: Vec<NodeData>,
    pub(crate) problems: Vec<Problem>,
}

impl<'source> SyntaxTree<'source> {
    /// The text, its tokens and its comments.
    #[inline]
    pub fn tokens(&self) -> &Tokens<'source> {
        &self.tokens
    }

    /// Drops all but the tokens.
    pub fn into_tokens(self) -> Tokens<'source> {
        self.tokens
    }

    /// The syntax errors, in the order of the text. Not many more than
    /// [`MAX_ERRORS`](crate::MAX_ERRORS) are kept.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The [`NodeKind::File`].
    pub fn root(&self) -> Node<'_> {
        self.node(NodeId::new(self.nodes.len() - 1))
    }

    /// The node of this tree that has `id`.
    #[inline]
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, id }
    }

    /// Every node, each after its children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + ExactSizeIterator {
        (0..self.nodes.len()).map(|index| self.node(NodeId::new(index)))
    }

    /// The innermost node that covers `token`. For the end of the file, that is the root.
    pub fn owner(&self, token: TokenId) -> Node<'_> {
        // Nodes are stored as they end, so the first to end after the token is the owner, or is
        // inside it.
        let index = self.nodes.partition_point(|node| node.end <= token);
        let later = self.node(NodeId::new(index.min(self.nodes.len() - 1)));
        later.ancestors().find(|node| node.start() <= token).unwrap_or(self.root())
    }
}
