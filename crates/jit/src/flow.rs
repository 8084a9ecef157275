//! The shape of a control-flow graph: an order for its nodes, their dominators, and its loops.
//!
//! The nodes are numbered from 0, which is the entry. They are operations of slot code for the
//! builder, and blocks of the IR for the passes.

use cheney_slots::{Code, OperationIndex};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

type Nodes = SmallVec<[u32; 2]>;

/// The results of control-flow analysis.
#[derive(Debug)]
pub struct Flow {
    /// The reachable nodes, in reverse postorder.
    order: Vec<u32>,
    rank: Vec<u32>,
    dominator: Vec<u32>,
    /// The head of the innermost loop that each node is in. A head is in its own loop.
    head: Vec<u32>,
    /// For each loop head, the head of the enclosing loop.
    outer: Vec<u32>,
    /// Whether each node has several predecessors.
    is_join: Vec<bool>,
}

impl Flow {
    /// The flow of a function's slot code. Each `catch` is taken to follow the start of its `try`.
    pub fn of(code: &Code) -> Flow {
        let successors = code.iter().map(|(index, operation)| {
            let next = operation.falls_through().then_some(OperationIndex(index.0 + 1));
            next.into_iter().chain(operation.jumps_from(index)).map(|to| to.0).collect()
        });
        let mut successors: Vec<Nodes> = successors.collect();
        for catch in code.catches().iter().filter(|catch| !catch.covers.is_empty()) {
            successors[catch.covers.start.get()].push(catch.to.0);
        }
        Flow::new(&successors)
    }

    pub(crate) fn new(successors: &[Nodes]) -> Flow {
        let (order, unknown) = (reverse_postorder(successors), vec![NONE; successors.len()]);
        let mut rank = unknown.clone();
        let mut predecessors = vec![Nodes::new(); successors.len()];
        for (position, &node) in order.iter().enumerate().rev() {
            rank[node as usize] = position as u32;
            successors[node as usize].iter().for_each(|&to| predecessors[to as usize].push(node));
        }
        let is_join = predecessors.iter().map(|from| from.len() > 1).collect();
        let (dominator, head) = (unknown.clone(), unknown.clone());
        let mut flow = Flow { order, rank, dominator, head, outer: unknown, is_join };
        flow.find_dominators(&predecessors);
        flow.find_loops(&predecessors);
        flow
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self, predecessors: &[Nodes]) {
        self.dominator[0] = 0;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for position in 1..self.order.len() {
                let node = self.order[position] as usize;
                let known = predecessors[node].iter().copied();
                let known = known.filter(|&from| self.dominator[from as usize] != NONE);
                let common = known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
                has_changed |= std::mem::replace(&mut self.dominator[node], common) != common;
            }
        }
    }

    fn common_dominator(&self, mut a: u32, mut b: u32) -> u32 {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.dominator[*later as usize];
        }
        a
    }

    /// Finds each natural loop by walking backwards from its back edges, inner loops first.
    fn find_loops(&mut self, predecessors: &[Nodes]) {
        for position in (0..self.order.len()).rev() {
            let head = self.order[position];
            let closing = predecessors[head as usize].iter().copied();
            let mut waiting: Vec<u32> =
                closing.filter(|&from| self.dominates(head, from)).collect();
            if !waiting.is_empty() {
                self.head[head as usize] = head;
            }
            while let Some(node) = waiting.pop() {
                let node = self.loops_around(node).last().unwrap_or(node);
                if node != head {
                    let links = if self.is_head(node) { &mut self.outer } else { &mut self.head };
                    links[node as usize] = head;
                    waiting.extend(&predecessors[node as usize]);
                }
            }
        }
    }

    pub(crate) fn order(&self) -> &[u32] {
        &self.order
    }

    /// The same order, but with the nodes of each loop next to each other.
    pub(crate) fn order_by_loops(&self) -> Vec<u32> {
        let mut order = self.order.clone();
        order.sort_by_cached_key(|&node| {
            let around = std::iter::once(node).chain(self.loops_around(node));
            let mut ranks: SmallVec<[u32; 4]> = around.map(|node| self.rank(node)).collect();
            ranks.reverse();
            ranks
        });
        order
    }

    /// A node's place in the order.
    pub(crate) fn rank(&self, node: u32) -> u32 {
        self.rank[node as usize]
    }

    /// Whether every path to `node` passes through `first`.
    pub(crate) fn dominates(&self, first: u32, mut node: u32) -> bool {
        while self.rank(node) > self.rank(first) {
            node = self.dominator[node as usize];
        }
        node == first
    }

    /// Whether a node is the one through which a loop is entered.
    pub fn is_head(&self, node: u32) -> bool {
        self.head[node as usize] == node
    }

    /// Whether paths meet at a node.
    pub fn is_join(&self, node: u32) -> bool {
        self.is_join[node as usize]
    }

    /// The heads of the loops that a node is in, innermost first.
    pub fn loops_around(&self, node: u32) -> impl Iterator<Item = u32> {
        let known = |head: u32| (head != NONE).then_some(head);
        let first = known(self.head[node as usize]);
        std::iter::successors(first, move |&head| known(self.outer[head as usize]))
    }

    /// The nodes of a loop, in order, with those of its inner loops.
    pub fn body(&self, head: u32) -> impl Iterator<Item = u32> {
        let later = self.order[self.rank(head) as usize..].iter().copied();
        later.filter(move |&node| self.is_within(node, head))
    }

    /// Whether a node is in the loop that has this head.
    pub fn is_within(&self, node: u32, head: u32) -> bool {
        self.loops_around(node).any(|around| around == head)
    }

    /// Whether loops nest more than `most` deep.
    pub fn nests_past(&self, most: usize) -> bool {
        self.order.iter().any(|&node| self.loops_around(node).nth(most).is_some())
    }

    /// How much memory a `Flow` takes for each node.
    pub const BYTES_PER_NODE: usize = 5 * size_of::<u32>() + size_of::<bool>();
}

fn reverse_postorder(successors: &[Nodes]) -> Vec<u32> {
    let mut is_seen = vec![false; successors.len()];
    let (mut finished, mut path) = (Vec::new(), vec![(0, successors[0].iter())]);
    is_seen[0] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.next_back() {
            Some(&next) if std::mem::replace(&mut is_seen[next as usize], true) => {}
            Some(&next) => path.push((next, successors[next as usize].iter())),
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished.reverse();
    finished
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flow(successors: &[&[u32]]) -> Flow {
        Flow::new(&successors.iter().map(|&to| to.into()).collect::<Vec<_>>())
    }

    #[test]
    fn finds_nested_loops() {
        let flow = flow(&[&[1], &[2, 5], &[3, 4], &[2], &[1], &[]]);
        assert_eq!(flow.loops_around(3).collect::<Vec<_>>(), [2, 1]);
        assert_eq!(flow.loops_around(4).collect::<Vec<_>>(), [1]);
        assert_eq!(flow.loops_around(5).count(), 0);
        assert!(flow.dominates(2, 4) && !flow.dominates(3, 4));
    }

    #[test]
    fn a_cycle_with_two_ways_in_is_no_loop() {
        let flow = flow(&[&[1, 2], &[2], &[1]]);
        assert!(!flow.is_head(1) && !flow.is_head(2));
    }
}
