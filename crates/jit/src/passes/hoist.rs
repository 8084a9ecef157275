//! Moves out of each loop what would be the same on every pass: checks, loads and arithmetic.
//!
//! A guard that is moved exits to the start of the loop, and may do so although its operation would
//! never have run. If that keeps happening, the VM has it stay where it is the next time.
//!
//! Nothing is moved out of a loop that calls, as it would only have to be saved around each call.

use super::loop_writes;
use crate::ir::{BlockId, Graph, Hoisting, Op, Value};
use crate::{Flow, Options, Reason};

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    let (writes, predecessors) = (loop_writes(graph, flow), graph.predecessors());
    let heads = flow.order().iter().rev().copied().filter(|&block| flow.is_head(block));
    for head in heads.filter(|&head| !writes[head as usize].leaves_frames) {
        let outside = predecessors[head as usize].iter().find(|from| !flow.is_within(from.0, head));
        let outside = *outside.expect("a loop is entered");
        let marker = graph[outside].body.iter().rfind(|&&value| graph[value].op == Op::BeforeLoop);
        let snapshot = graph[*marker.expect("a loop has a marker")].snapshot;

        let mut varies = vec![false; graph.instructions.len()];
        for block in flow.body(head).map(BlockId) {
            graph[block].phis.iter().for_each(|phi| varies[phi.0 as usize] = true);
            for value in std::mem::take(&mut graph[block].body) {
                let instruction = &graph[value];
                let is_same = instruction.args.iter().all(|arg| !varies[arg.0 as usize])
                    && instruction
                        .op
                        .reads()
                        .is_none_or(|it| !writes[head as usize].areas.contains(&it));
                if is_same && !graph[block].is_cold && may_move(graph, value) {
                    (graph[value].snapshot, graph[value].hoisting) = (snapshot, Hoisting::Done);
                    graph[outside].body.push(value);
                } else {
                    varies[value.0 as usize] = true;
                    graph[block].body.push(value);
                }
            }
        }
    }
}

fn may_move(graph: &Graph, value: Value) -> bool {
    let instruction = &graph[value];
    let ends_a_loop = matches!(instruction.op, Op::Guard(_, Reason::LoopEnded));
    !instruction.op.is_pinned() && instruction.hoisting != Hoisting::Refused && !ends_a_loop
}
