//! The passes, each of which rewrites the graph in one way.

mod bounds;
mod dead;
mod globals;
mod hoist;
mod integers;
mod intervals;
mod nan_checks;
mod phis;
mod redundancy;
mod reservations;

use foldhash::HashSet;
use smallvec::SmallVec;

use crate::ir::{Area, BlockId, Graph, Op, SnapshotId};
use crate::{Flow, Options};

/// No pass changes the control-flow graph, so they all share one [`Flow`].
pub type Pass = fn(&mut Graph, &Flow, Options);

/// The passes in order, with their names for `--jit-dump`. Loads are forwarded and hoisted before
/// integers are chosen, since that choice follows values from their definitions to their uses.
pub const PASSES: [(&str, Pass); 13] = [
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
    ("nans", nan_checks::run),
    ("needs", reservations::run),
];

/// A loop's preheader, and the snapshot for a guard that is added to its end.
fn preheader(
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
    flushes_frames: bool,
}

/// For each block, what its loop may change if it is the head of one.
fn loop_writes(graph: &Graph, flow: &Flow) -> Vec<Writes> {
    let mut writes: Vec<Writes> = graph.blocks.iter().map(|_| Writes::default()).collect();
    for &block in flow.order() {
        for head in flow.loops_around(block) {
            for op in graph[BlockId(block)].body.iter().map(|&value| graph[value].op) {
                writes[head as usize].areas.extend(op.writes());
                writes[head as usize].flushes_frames |= op.flushes_frames();
            }
        }
    }
    writes
}
