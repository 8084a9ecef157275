//! Follows what each slot of the operand stack holds, so that none is written twice with one value.

use foldhash::HashMap;

use super::{Plan, exits};
use crate::Flow;
use crate::ir::{BlockId, Graph, Op, Snapshot, Value};

#[derive(Clone, Default, PartialEq)]
struct Stacks {
    /// The origin of what each slot is sure to hold.
    slots: Vec<Option<Value>>,
    /// The return addresses that are sure to be above the unit's own.
    addresses: Vec<u64>,
}

pub fn plan(graph: &Graph, flow: &Flow) -> HashMap<Value, Plan> {
    let predecessors = graph.predecessors();
    let mut at_end: Vec<Option<Stacks>> = vec![None; graph.blocks.len()];
    let mut plans = HashMap::default();
    // It starts by trusting each loop to leave the slots alone, and makes plans once it has settled.
    let (mut has_settled, has_loops) =
        (false, flow.order().iter().any(|&block| flow.is_head(block)));
    loop {
        let is_last = has_settled || !has_loops;
        has_settled = true;
        for &block in flow.order() {
            let before = predecessors[block as usize]
                .iter()
                .filter_map(|from| at_end[from.0 as usize].clone());
            let empty =
                || Stacks { slots: vec![None; graph.extent as usize], addresses: Vec::new() };
            let mut stacks = before.reduce(Stacks::meet).unwrap_or_else(empty);
            for &value in &graph[BlockId(block)].body {
                let plan = stacks.step(graph, flow, BlockId(block), value, is_last);
                plans.extend(plan.filter(|_| is_last).map(|plan| (value, plan)));
            }
            // What is sure only ever shrinks, so this ends.
            let stacks = at_end[block as usize]
                .clone()
                .filter(|_| !is_last)
                .into_iter()
                .fold(stacks, Stacks::meet);
            has_settled &= at_end[block as usize].as_ref() == Some(&stacks);
            at_end[block as usize] = Some(stacks);
        }
        if is_last {
            return plans;
        }
    }
}

impl Stacks {
    fn meet(mut self, other: Stacks) -> Stacks {
        self.slots
            .iter_mut()
            .zip(other.slots)
            .for_each(|(own, other)| *own = own.filter(|_| *own == other));
        let common =
            self.addresses.iter().zip(other.addresses).take_while(|(own, other)| *own == other);
        self.addresses.truncate(common.count());
        self
    }

    fn step(
        &mut self,
        graph: &Graph,
        flow: &Flow,
        block: BlockId,
        value: Value,
        wants_exit: bool,
    ) -> Option<Plan> {
        let (op, mut plan) = (graph[value].op, Plan::default());
        if let Op::Slot(slot) = op {
            self.slots[slot as usize] = Some(value);
        }
        let snapshot = graph.snapshot_used_by(value)?;
        let inlined = snapshot.frames.len() - 1;
        match op {
            Op::BeforeLoop => self.before_loop(graph, flow, block, snapshot, &mut plan),
            Op::Call { kept, .. } | Op::Slow { kept, .. } => {
                self.write(graph, snapshot.slots.iter().copied(), &mut plan);
                let is_call = matches!(op, Op::Call { .. });
                self.write_addresses(
                    snapshot,
                    if is_call { inlined + 1 } else { inlined },
                    &mut plan,
                );
                self.keep_only(graph, snapshot, |slot| {
                    slot < kept.below && Some(slot) != kept.target
                });
                // A slow path may have pushed a return address of its own.
                self.addresses.truncate(if is_call { inlined + 1 } else { inlined });
            }
            _ => {
                if op.may_ask() {
                    self.keep_only(graph, snapshot, |_| true);
                }
                if wants_exit {
                    (plan.exit, plan.saved) = exits::plan(graph, snapshot, &self.slots);
                }
            }
        }
        if op.leaves_frames() || op.may_ask() {
            plan.homes = self.slots.clone();
        }
        Some(plan)
    }

    /// Writes once what the loop would otherwise write on each pass, or keep only for its exits.
    fn before_loop(
        &mut self,
        graph: &Graph,
        flow: &Flow,
        block: BlockId,
        snapshot: &Snapshot,
        plan: &mut Plan,
    ) {
        let end = &graph[block].end;
        let Some(head) = end.successors().first().map(|head| head.0).filter(|&it| flow.is_head(it))
        else {
            return;
        };
        let mut body = flow.body(head).flat_map(|block| &graph[BlockId(block)].body);
        let calls = body.any(|&value| graph[value].op.leaves_frames());
        let is_wanted = |&(_, value): &(u32, Value)| {
            let is_carried = end.args().iter().any(|&arg| graph.origin(arg) == graph.origin(value));
            match graph[value].op {
                Op::Virtual => false,
                Op::Constant(_) => calls,
                _ => !is_carried,
            }
        };
        if calls || flow.loops_around(block.0).next().is_none() {
            self.write(graph, snapshot.slots.iter().copied().filter(is_wanted), plan);
        }
        if calls {
            self.write_addresses(snapshot, snapshot.frames.len() - 1, plan);
        }
    }

    fn write(&mut self, graph: &Graph, slots: impl Iterator<Item = (u32, Value)>, plan: &mut Plan) {
        for (slot, value) in slots {
            if self.slots[slot as usize].replace(graph.origin(value)) != Some(graph.origin(value)) {
                plan.writes.push((slot, value));
            }
        }
    }

    fn write_addresses(&mut self, snapshot: &Snapshot, count: usize, plan: &mut Plan) {
        for (depth, frame) in snapshot.frames[..count].iter().enumerate() {
            if self.addresses.get(depth) != Some(&frame.address) {
                self.addresses.truncate(depth);
                self.addresses.push(frame.address);
                plan.addresses.push((depth as u32, frame.address));
            }
        }
    }

    /// A collection may clear any slot that is dead, so that it keeps nothing alive.
    fn keep_only(&mut self, graph: &Graph, snapshot: &Snapshot, is_kept: impl Fn(u32) -> bool) {
        let before = std::mem::replace(&mut self.slots, vec![None; graph.extent as usize]);
        for &(slot, value) in snapshot.slots.iter().filter(|&&(slot, _)| is_kept(slot)) {
            self.slots[slot as usize] =
                before[slot as usize].filter(|&held| held == graph.origin(value));
        }
    }
}
