//! A backward liveness analysis, which finds the values to reload after each call and safepoint.

use cranelift_bitset::CompoundBitSet;
use foldhash::HashMap;

use super::exits::{of_constant, save};
use super::{Home, Plan};
use crate::ir::{BlockId, Graph, Op, Type, Value};
use crate::{Flow, Source};

/// Fills in each plan's reloads. Returns which values are slots that need not be loaded.
pub fn add_reloads(
    graph: &Graph,
    flow: &Flow,
    plans: &mut HashMap<Value, Plan>,
) -> Result<Vec<bool>, String> {
    let mut at_start = vec![CompoundBitSet::new(); graph.blocks.len()];
    let mut unread = vec![false; graph.instructions.len()];
    let mut has_converged = !flow.order().iter().any(|&block| flow.is_head(block));
    loop {
        let is_last = std::mem::replace(&mut has_converged, true);
        for block in flow.order().iter().rev().map(|&block| BlockId(block)) {
            let mut live = CompoundBitSet::with_capacity(graph.instructions.len());
            for to in graph[block].end.successors() {
                at_start[to.0 as usize].iter().for_each(|value| _ = live.insert(value));
            }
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
            has_converged &= live.len() == at_start[block.0 as usize].len();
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
        Some(Source::Handle(handle)) => Some(Home::Handle(handle)),
        _ => {
            let slot = plan.homes.iter().position(|&held| held == Some(origin))?;
            Some(Home::Slot(slot as u32))
        }
    }
}

/// Updates `live` from after an instruction to before it, and records the instruction's reloads.
fn step(
    graph: &Graph,
    value: Value,
    plan: &mut Plan,
    live: &mut CompoundBitSet,
    is_last: bool,
) -> Result<(), String> {
    let op = graph[value].op;
    if op.flushes_frames() {
        plan.reloads.clear();
        for wanted in live.iter().map(|index| Value(index as u32)) {
            match (graph[wanted].of_type, home(graph, wanted, plan)) {
                // No register keeps a double across a call, so reloading it from its home saves a
                // spill.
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
    } else if op.is_safepoint()
        && is_last
        && (graph.reservations[&value].may_collect() || !matches!(op, Op::Poll { .. }))
    {
        // An instruction that grows a collection is retried, so its own arguments are live too.
        let retried = if matches!(op, Op::Routine { .. }) { &[][..] } else { &graph[value].args };
        want(graph, retried.iter().copied(), live);
        let live_values = live.iter().map(|index| Value(index as u32));
        for wanted in live_values.filter(|&other| graph[other].of_type.may_move()) {
            let home = home(graph, wanted, plan).filter(|_| retried.first() != Some(&wanted));
            let home = home.unwrap_or_else(|| {
                Home::Slot(save(graph, wanted, &mut plan.saved, &mut plan.exit.saved))
            });
            plan.reloads.push((wanted, home));
        }
    }
    want(graph, plan.writes.iter().map(|&(_, value)| value), live);
    want(graph, plan.saved.iter().copied(), live);
    Ok(())
}
