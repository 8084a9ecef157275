//! The passes, each of which rewrites the graph in one way.

mod dead;
mod globals;
mod hoist;
mod integers;
mod intervals;
mod needs;
mod phis;
mod redundancy;

use foldhash::HashSet;
use smallvec::SmallVec;

use crate::ir::{Area, BlockId, Graph, Op, SnapshotId};
use crate::{Flow, Options};

/// No pass changes which blocks lead to which, so they all share one flow.
pub type Pass = fn(&mut Graph, &Flow, Options);

/// In the order in which they run. Loads are forwarded and hoisted before integers are chosen, since
/// that choice follows values from where they are made to where they are used.
pub const PASSES: [(&str, Pass); 12] = [
    ("phis", phis::run),
    ("redundancy", redundancy::run),
    ("globals", globals::run),
    ("phis", phis::run),
    ("hoist", hoist::run),
    ("integers", integers::run),
    ("phis", phis::run),
    ("hoist", hoist::run),
    ("redundancy", redundancy::run),
    ("intervals", intervals::run),
    ("dead", dead::run),
    ("needs", needs::run),
];

/// The block from which a loop is entered, and the snapshot for a guard that is put at its end.
fn entrance(
    graph: &Graph,
    flow: &Flow,
    predecessors: &[SmallVec<[BlockId; 2]>],
    head: u32,
) -> (BlockId, Option<SnapshotId>) {
    let outside = predecessors[head as usize].iter().find(|from| !flow.is_within(from.0, head));
    let outside = *outside.expect("a loop is entered");
    let marker = graph[outside].body.iter().rfind(|&&value| graph[value].op == Op::BeforeLoop);
    (outside, graph[*marker.expect("a loop has a marker")].snapshot)
}

/// What a loop may change.
#[derive(Default)]
struct Writes {
    areas: HashSet<Area>,
    leaves_frames: bool,
}

/// For each block, what its loop may change if it is the head of one.
fn loop_writes(graph: &Graph, flow: &Flow) -> Vec<Writes> {
    let mut writes: Vec<Writes> = graph.blocks.iter().map(|_| Writes::default()).collect();
    for &block in flow.order() {
        for head in flow.loops_around(block) {
            for op in graph[BlockId(block)].body.iter().map(|&value| graph[value].op) {
                writes[head as usize].areas.extend(op.writes());
                writes[head as usize].leaves_frames |= op.leaves_frames();
            }
        }
    }
    writes
}
