//! Keeps in a register each global to which a loop assigns only numbers, as it would a local.
//!
//! The global is read once before the loop, and a phi carries it wherever paths meet. Every
//! assignment still writes its root handle, so a side exit has nothing to write back.

use super::{loop_writes, preheader};
use crate::ir::{Area, BlockId, End, Graph, Hoisting, Interval, Op, Replacements, Type, Value};
use crate::{Flow, Options, Site};

/// More would not fit in the processor's registers.
const MAX_PER_LOOP: usize = 8;

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    let (writes, predecessors) = (loop_writes(graph, flow), graph.predecessors());
    let heads = flow.order().iter().copied().filter(|&block| flow.is_head(block));
    for head in heads.filter(|&head| !writes[head as usize].flushes_frames) {
        let blocks: Vec<BlockId> = flow.body(head).map(BlockId).collect();
        let (outside, snapshot) = preheader(graph, flow, &predecessors, head);
        let mut replacements = Replacements::default();
        for (handle, check) in worth_keeping(graph, &blocks, &writes[head as usize].areas) {
            let (site, seen) = (graph[check].site, graph[check].interval);
            let read = graph.add(Op::Global(handle), Type::Word, &[], site);
            let first = graph.add(Op::NUMBER_NOT_NAN, Type::Float, &[read], site);
            graph[first].interval = seen.map(|seen| match Interval::SIGNED.contains(seen) {
                true => Interval::SIGNED,
                false => Interval::EXACT,
            });
            graph[first].snapshot = snapshot;
            graph[first].hoisting = Hoisting::Done;
            graph[outside].body.extend([read, first]);

            let mut at_end = vec![None; graph.blocks.len()];
            at_end[outside.0 as usize] = Some(first);
            for &block in &blocks {
                let mut held = match predecessors[block.0 as usize][..] {
                    [only] => at_end[only.0 as usize].expect("it comes earlier in the loop"),
                    _ => add_phi(graph, block),
                };
                for &value in &graph[block].body {
                    if graph[value].op == Op::Global(handle) {
                        replacements.add(value, held);
                    } else if graph[value].op == Op::SetGlobal(handle) {
                        held = graph[value].args[0];
                    }
                }
                at_end[block.0 as usize] = Some(held);
            }
            for paths in blocks.iter().map(|block| &predecessors[block.0 as usize]) {
                for &from in paths.iter().filter(|_| paths.len() > 1) {
                    let End::Jump { args, .. } = &mut graph[from].end else {
                        unreachable!("only jumps lead to where paths meet");
                    };
                    args.push(at_end[from.0 as usize].expect("it is in the loop, or enters it"));
                }
            }
        }
        graph.replace(&replacements);
    }
}

fn add_phi(graph: &mut Graph, block: BlockId) -> Value {
    let phi = graph.add(Op::Phi, Type::Float, &[], Site::NOWHERE);
    graph[block].phis.push(phi);
    phi
}

/// The globals that a loop assigns only numbers and reads as numbers, each with one of its guards.
fn worth_keeping(
    graph: &Graph,
    blocks: &[BlockId],
    written: &foldhash::HashSet<Area>,
) -> Vec<(u32, Value)> {
    let mut found = Vec::<(u32, Value)>::new();
    let mut refused = foldhash::HashSet::default();
    for &block in blocks {
        for &value in &graph[block].body {
            let Some(first) = graph[value].args.first().map(|&arg| &graph[arg]) else { continue };
            match (graph[value].op, first.op) {
                (Op::SetGlobal(handle), _) if !first.of_type.is_number() => {
                    _ = refused.insert(handle)
                }
                (Op::NUMBER_NOT_NAN, Op::Global(handle))
                    if graph[value].hoisting == Hoisting::Refused =>
                {
                    refused.insert(handle);
                }
                (Op::NUMBER_NOT_NAN, Op::Global(handle)) if !graph[block].is_cold => {
                    found.push((handle, value))
                }
                _ => {}
            }
        }
    }
    found.retain(|&(handle, _)| written.contains(&Area::Global(handle)) && refused.insert(handle));
    found.truncate(MAX_PER_LOOP);
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::fixture::Fixture;

    fn adding_to_a_global(then: impl FnOnce(&mut Fixture, Value)) -> Fixture {
        let (mut unit, first, _) = Fixture::new();
        let one = unit.float(1.0);
        unit.repeat(first, |unit, phi| {
            let read = unit.add(Op::Global(9), Type::Word, &[]);
            let count = unit.number(read);
            let sum = unit.sum(Type::Float, count, one);
            unit.add(Op::SetGlobal(9), Type::None, &[sum]);
            then(unit, phi);
            phi
        });
        unit
    }

    #[test]
    fn a_count_is_read_once_and_written_on_each_pass() {
        adding_to_a_global(|_, _| {}).after(run).expect(&[
            "BeforeLoop @s0",
            "v9: Word = Global(9)",
            "v10: Float = Number v9 @s0",
            "jump b1(v0, v10)",
            "b1(v4: Word, v11: Float):",
            "v6: Float = Number v11 @s0",
            "v7: Float = Arithmetic(Add) v6, 1.0",
            "SetGlobal(9) v7",
            "jump b1(v4, v7)",
        ]);
    }

    #[test]
    fn one_that_may_be_given_something_else_stays_in_its_handle() {
        adding_to_a_global(|unit, any| _ = unit.add(Op::SetGlobal(9), Type::None, &[any]))
            .after(run)
            .expect(&[
                "BeforeLoop @s0",
                "jump b1(v0)",
                "b1(v4: Word):",
                "v5: Word = Global(9)",
                "v6: Float = Number v5 @s0",
                "v7: Float = Arithmetic(Add) v6, 1.0",
                "SetGlobal(9) v7",
                "SetGlobal(9) v4",
                "jump b1(v4)",
            ]);
    }
}
