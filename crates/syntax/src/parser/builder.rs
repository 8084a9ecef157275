//! Builds a tree from the bottom up.
//!
//! A node is made only when it ends, from the nodes that were made since its mark. So the parser
//! can wrap an operand in its operator after reading it.

use crate::kind::NodeKind;
use crate::lexer::TokenId;
use crate::tree::{NodeData, NodeId};

/// The start of a node that has not ended yet.
#[derive(Clone, Copy)]
pub struct Mark {
    pub token: TokenId,
    /// How many nodes were then waiting for a parent.
    waiting: u32,
}

pub struct Builder {
    nodes: Vec<NodeData>,
    /// The nodes that have no parent yet, in the order of the text.
    waiting: Vec<NodeId>,
}

impl Builder {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), waiting: Vec::new() }
    }

    pub fn mark(&self, token: TokenId) -> Mark {
        Mark { token, waiting: self.waiting.len() as u32 }
    }

    /// The node that ended last.
    pub fn latest(&self) -> &NodeData {
        self.nodes.last().expect("a rule has just added a node")
    }

    pub fn latest_id(&self) -> NodeId {
        NodeId::new(self.nodes.len() - 1)
    }

    pub fn node(&self, id: NodeId) -> &NodeData {
        &self.nodes[id.index()]
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.node(id).first_child, |&child| self.node(child).next_sibling)
    }

    pub fn change_kind(&mut self, id: NodeId, kind: NodeKind) {
        self.nodes[id.index()].kind = kind;
    }

    /// A mark for a node whose first child is the latest node.
    pub fn mark_latest(&self) -> Mark {
        Mark { token: self.latest().start, waiting: self.waiting.len() as u32 - 1 }
    }

    pub fn close(&mut self, mark: Mark, kind: NodeKind, token: TokenId, end: TokenId) {
        let id = NodeId::new(self.nodes.len());
        let mut first_child = None;
        while self.waiting.len() > mark.waiting as usize
            && let Some(child) = self.waiting.pop()
        {
            let data = &mut self.nodes[child.index()];
            data.parent = Some(id);
            data.next_sibling = first_child.replace(child);
        }
        self.nodes.push(NodeData {
            kind,
            token,
            start: mark.token,
            end,
            parent: None,
            first_child,
            next_sibling: None,
        });
        self.waiting.push(id);
    }

    pub fn finish(self) -> Vec<NodeData> {
        self.nodes
    }
}
