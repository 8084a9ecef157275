//! A backward liveness analysis, which finds the values to reload after each call and safepoint.

use fixedbitset::FixedBitSet;

use super::exits::{of_constant, save};
use super::{Home, Plan, Plans};
use crate::ir::{BlockId, Graph, Op, Type, Value};
use crate::{Flow, Source};

/// Fills in each plan's reloads, and finds the slots that need not be loaded.
pub fn add_reloads(graph: &Graph, flow: &Flow, plans: &mut Plans) -> Result<(), String> {
    let mut live = FixedBitSet::with_capacity(graph.instructions.len());
    let mut at_start = vec![FixedBitSet::new(); graph.blocks.len()];
    let mut has_converged = !flow.order().iter().any(|&block| flow.is_head(block));
    loop {
        let is_last = std::mem::replace(&mut has_converged, true);
        for block in flow.order().iter().rev().map(|&block| BlockId(block)) {
            live.clear();
            for to in graph[block].end.successors() {
                live.union_with(&at_start[to.0 as usize]);
            }
            want(graph, graph[block].end.args().iter().copied(), &mut live);
            for &value in graph[block].body.iter().rev() {
                let is_wanted = live.contains(value.0 as usize);
                live.remove(value.0 as usize);
                plans.unread[value.0 as usize] =
                    !is_wanted && matches!(graph[value].op, Op::Slot(_));
                if let Some(id) = plans.id(value) {
                    step(graph, value, &mut plans.list[id as usize], &mut live, is_last)?;
                }
                want(graph, graph[value].args.iter().copied(), &mut live);
            }
            graph[block].phis.iter().for_each(|phi| live.remove(phi.0 as usize));
            has_converged &= live == at_start[block.0 as usize];
            at_start[block.0 as usize].clone_from(&live);
        }
        if is_last {
            return Ok(());
        }
    }
}

fn want(graph: &Graph, values: impl Iterator<Item = Value>, live: &mut FixedBitSet) {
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
    live: &mut FixedBitSet,
    is_last: bool,
) -> Result<(), String> {
    let op = graph[value].op;
    if op.flushes_frames() {
        plan.reloads.clear();
        for wanted in live.ones().map(|index| Value(index as u32)) {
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
        plan.reloads.iter().for_each(|(reloaded, _)| live.remove(reloaded.0 as usize));
    } else if op.is_safepoint()
        && is_last
        && (graph.reservations[&value].may_collect() || !matches!(op, Op::Poll { .. }))
    {
        // An instruction that grows a collection is retried, so its own arguments are live too.
        let retried = if matches!(op, Op::Routine { .. }) { &[][..] } else { &graph[value].args };
        want(graph, retried.iter().copied(), live);
        let live_values = live.ones().map(|index| Value(index as u32));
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
