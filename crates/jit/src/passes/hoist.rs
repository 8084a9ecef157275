//! Loop-invariant code motion, for guards, loads and arithmetic.
//!
//! A hoisted guard deoptimises to the start of the loop, and may fail although its operation would
//! never have run. If that keeps happening, the next compilation leaves the guard in the loop.
//!
//! Nothing is hoisted out of a loop that calls, since it would have to be saved around each call.

use super::{loop_writes, preheader};
use crate::ir::{BlockId, Graph, Hoisting, Value};
use crate::{Flow, Options};

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    let (writes, predecessors) = (loop_writes(graph, flow), graph.predecessors());
    let heads = flow.order().iter().rev().copied().filter(|&block| flow.is_head(block));
    for head in heads.filter(|&head| !writes[head as usize].flushes_frames) {
        let (outside, snapshot) = preheader(graph, flow, &predecessors, head);
        let mut varies = vec![false; graph.instructions.len()];
        for block in flow.body(head).map(BlockId) {
            graph[block].phis.iter().for_each(|phi| varies[phi.0 as usize] = true);
            for value in std::mem::take(&mut graph[block].body) {
                let instruction = &graph[value];
                let is_written = |area| writes[head as usize].areas.contains(&area);
                let is_same = instruction.args.iter().all(|arg| !varies[arg.0 as usize])
                    && !instruction.op.reads().is_some_and(is_written);
                if is_same && !graph[block].is_cold && may_move(graph, value) {
                    graph[value].snapshot = snapshot;
                    graph[value].hoisting = Hoisting::Done;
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
    !instruction.op.is_pinned() && instruction.hoisting != Hoisting::Refused
}

#[cfg(test)]
mod tests {
    use cheney_layout::object::WordIndex;

    use super::*;
    use crate::ir::fixture::Fixture;
    use crate::ir::{Area, Op, Type};

    #[test]
    fn what_is_the_same_on_every_pass_moves_and_exits_to_the_start() {
        let (mut unit, first, second) = Fixture::new();
        unit.repeat(second, |unit, phi| {
            unit.snapshot(&[first, phi], 0);
            let list = unit.list(first);
            unit.add(Op::Load(WordIndex(2), Area::Lengths), Type::Word, &[list]);
            unit.add(Op::Store(WordIndex(1), Area::Boxes), Type::None, &[list, phi]);
            unit.add(Op::Load(WordIndex(1), Area::Boxes), Type::Word, &[list])
        });
        unit.after(run).expect(&[
            "BeforeLoop @s0",
            "v4: Object = Check[305] v0 @s0",
            "v5: Word = Load(2, Lengths) v4",
            "jump b1(v1)",
            "b1(v3: Word):",
            "Store(1, Boxes) v4, v3",
            "v7: Word = Load(1, Boxes) v4",
            "jump b1(v7)",
        ]);
    }

    #[test]
    fn what_rests_on_a_branch_or_has_failed_stays() {
        let (mut unit, first, second) = Fixture::new();
        unit.repeat(second, |unit, _| {
            let refused = unit.list(second);
            unit.graph[refused].hoisting = Hoisting::Refused;
            let object = unit.add(Op::AssumeObject, Type::Object, &[first]);
            unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[object])
        });
        unit.after(run).expect(&[
            "BeforeLoop @s0",
            "jump b1(v1)",
            "b1(v3: Word):",
            "v4: Object = Check[305] v1 @s0",
            "v5: Object = AssumeObject v0",
            "v6: Word = Load(1, Fixed) v5",
            "jump b1(v6)",
        ]);
    }
}
