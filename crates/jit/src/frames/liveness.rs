//! Finds the values that are wanted in registers after each call and each service.

use cranelift_bitset::CompoundBitSet;
use foldhash::HashMap;

use super::exits::{of_constant, save};
use super::{Home, Plan};
use crate::ir::{BlockId, Graph, Op, Type, Value};
use crate::{Flow, Source};

/// Fills in each plan's reloads. Gives, for each value, whether it is a slot that need not be read.
pub fn add_reloads(
    graph: &Graph,
    flow: &Flow,
    plans: &mut HashMap<Value, Plan>,
) -> Result<Vec<bool>, String> {
    let mut at_start = vec![CompoundBitSet::new(); graph.blocks.len()];
    let mut unread = vec![false; graph.instructions.len()];
    let mut has_settled = !flow.order().iter().any(|&block| flow.is_head(block));
    loop {
        let is_last = std::mem::replace(&mut has_settled, true);
        for block in flow.order().iter().rev().map(|&block| BlockId(block)) {
            let mut live = CompoundBitSet::with_capacity(graph.instructions.len());
            let later = graph[block]
                .end
                .successors()
                .into_iter()
                .flat_map(|to| at_start[to.0 as usize].iter());
            later.for_each(|value| _ = live.insert(value));
            want(graph, graph[block].end.args().iter().copied(), &mut live);
            for &value in graph[block].body.iter().rev() {
                let is_wanted = live.remove(value.0 as usize);
                unread[value.0 as usize] = !is_wanted && matches!(graph[value].op, Op::Slot(_));
                if let Some(plan) = plans.get_mut(&value) {
                    step(graph, value, plan, &mut live, is_last)?;
                }
                want(graph, graph[value].args.iter().copied(), &mut live);
            }
            graph[block].phis.iter().for_each(|phi| _ = live.remove(phi.0 as usize));
            has_settled &= live.len() == at_start[block.0 as usize].len();
            at_start[block.0 as usize] = live;
        }
        if is_last {
            return Ok(unread);
        }
    }
}

fn want(graph: &Graph, values: impl Iterator<Item = Value>, live: &mut CompoundBitSet) {
    for value in values.filter(|&value| graph.as_constant(value).is_none()) {
        live.insert(value.0 as usize);
    }
}

fn home(graph: &Graph, value: Value, plan: &Plan) -> Option<Home> {
    let origin = graph.origin(value);
    match graph.as_constant(origin).map(of_constant) {
        Some(Source::Cell(cell)) => Some(Home::Cell(cell)),
        _ => plan
            .homes
            .iter()
            .position(|&held| held == Some(origin))
            .map(|slot| Home::Slot(slot as u32)),
    }
}

/// Goes backward over an instruction that has a plan.
fn step(
    graph: &Graph,
    value: Value,
    plan: &mut Plan,
    live: &mut CompoundBitSet,
    is_last: bool,
) -> Result<(), String> {
    let op = graph[value].op;
    if op.leaves_frames() {
        plan.reloads.clear();
        for wanted in live.iter().map(|index| Value(index as u32)) {
            match (graph[wanted].of_type, home(graph, wanted, plan)) {
                // No register keeps a double across a call, so its home is as good a place as any.
                (Type::Word | Type::Object | Type::Float, Some(home)) => {
                    plan.reloads.push((wanted, home))
                }
                // A constant is never a stale reference, however it is converted.
                _ if graph.as_constant(graph.origin(wanted)).is_some() => {}
                (Type::Word | Type::Object, None) => {
                    return Err(format!("v{} has no home during v{}", wanted.0, value.0));
                }
                _ => {}
            }
        }
        plan.reloads.iter().for_each(|(reloaded, _)| _ = live.remove(reloaded.0 as usize));
    } else if op.may_ask()
        && is_last
        && (graph.needs[&value].may_collect() || !matches!(op, Op::Poll { .. }))
    {
        // It tries again afterwards, so its own arguments are wanted too.
        want(graph, graph[value].args.iter().copied(), live);
        for wanted in
            live.iter().map(|index| Value(index as u32)).filter(|&it| graph[it].of_type.may_move())
        {
            let home =
                home(graph, wanted, plan).filter(|_| graph[value].args.first() != Some(&wanted));
            let home = home.unwrap_or_else(|| {
                Home::Slot(save(graph, wanted, &mut plan.saved, &mut plan.exit.saved))
            });
            plan.reloads.push((wanted, home));
        }
    }
    want(
        graph,
        plan.writes.iter().map(|&(_, value)| value).chain(plan.saved.iter().copied()),
        live,
    );
    Ok(())
}
