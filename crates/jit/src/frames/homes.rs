//! A forward data-flow analysis of what each operand stack slot holds, to avoid redundant stores.

use super::{Plan, PlanId, Plans, exits};
use crate::ir::{BlockId, Graph, Op, Snapshot, SnapshotId, Value};
use crate::{Flow, Site};

#[derive(Clone, Default, PartialEq)]
struct Stacks {
    /// The origin of what each slot is sure to hold.
    slots: Vec<Option<Value>>,
    /// The return addresses that are sure to be above the unit's own.
    addresses: Vec<Site>,
    /// The latest guard's snapshot and plan, unless a slot has changed since.
    latest: Option<(SnapshotId, PlanId)>,
}

pub fn plan(graph: &Graph, flow: &Flow, plans: &mut Plans) {
    let predecessors = graph.predecessors();
    let mut at_end: Vec<Option<Stacks>> = vec![None; graph.blocks.len()];
    // The first round assumes that loops write no slots. Plans are made in one more round at the
    // fixpoint.
    let mut has_converged = false;
    let has_loops = flow.order().iter().any(|&block| flow.is_head(block));
    loop {
        let is_last = has_converged || !has_loops;
        has_converged = true;
        for &block in flow.order() {
            let before = predecessors[block as usize].iter();
            let mut before = before.filter_map(|from| at_end[from.0 as usize].as_ref());
            let empty = || Stacks { slots: vec![None; graph.extent as usize], ..Stacks::default() };
            let mut stacks = before.next().map_or_else(empty, Stacks::clone);
            before.for_each(|other| stacks.meet(other));
            for &value in &graph[BlockId(block)].body {
                stacks.step(graph, flow, BlockId(block), value, is_last.then_some(plans));
            }
            // Meeting with the previous round means that facts only shrink, so the iteration ends.
            if !is_last && let Some(previous) = &at_end[block as usize] {
                stacks.meet(previous);
            }
            has_converged &= at_end[block as usize].as_ref() == Some(&stacks);
            at_end[block as usize] = Some(stacks);
        }
        if is_last {
            return;
        }
    }
}

impl Stacks {
    fn meet(&mut self, other: &Stacks) {
        for (own, &other) in self.slots.iter_mut().zip(&other.slots) {
            *own = own.filter(|_| *own == other);
        }
        let common =
            self.addresses.iter().zip(&other.addresses).take_while(|(own, other)| own == other);
        self.addresses.truncate(common.count());
        self.latest = None;
    }

    /// Follows an instruction, and adds its plan to `plans`, if they are given.
    fn step(
        &mut self,
        graph: &Graph,
        flow: &Flow,
        block: BlockId,
        value: Value,
        plans: Option<&mut Plans>,
    ) {
        let op = graph[value].op;
        if let Op::Slot(slot) = op {
            self.slots[slot as usize] = Some(value);
            self.latest = None;
        }
        let is_guard = !(op.flushes_frames() || op.is_safepoint() || matches!(op, Op::BeforeLoop));
        let Some(snapshot) = graph.snapshot_used_by(value).filter(|_| !is_guard || plans.is_some())
        else {
            return;
        };
        let shared = self.latest.filter(|&(id, _)| is_guard && Some(id) == graph[value].snapshot);
        let plan = match shared {
            Some(_) => None,
            None => Some(self.plan_for(graph, flow, block, value, snapshot, plans.is_some())),
        };
        let Some(plans) = plans else { return };
        let id = shared.map_or(plans.list.len() as PlanId, |(_, id)| id);
        plans.list.extend(plan);
        plans.ids[value.0 as usize] = Some(id);
        self.latest = graph[value].snapshot.filter(|_| is_guard).map(|snapshot| (snapshot, id));
    }

    fn plan_for(
        &mut self,
        graph: &Graph,
        flow: &Flow,
        block: BlockId,
        value: Value,
        snapshot: &Snapshot,
        wants_exit: bool,
    ) -> Plan {
        let (op, mut plan) = (graph[value].op, Plan::default());
        let inlined = snapshot.frames.len() - 1;
        match op {
            Op::BeforeLoop => self.before_loop(graph, flow, block, snapshot, &mut plan),
            Op::Call { preserved, .. } | Op::RuntimeCall { preserved, .. } => {
                self.write(graph, snapshot.slots.iter().copied(), &mut plan);
                let addresses = if matches!(op, Op::Call { .. }) { inlined + 1 } else { inlined };
                self.write_addresses(snapshot, addresses, &mut plan);
                self.keep_only(graph, snapshot, |slot| {
                    slot < preserved.below && Some(slot) != preserved.target
                });
                // A runtime call may have pushed a return address of its own.
                self.addresses.truncate(addresses);
            }
            _ => {
                if let Op::Routine { first, .. } = op {
                    self.write(graph, (first..).zip(graph[value].args.iter().copied()), &mut plan);
                }
                if op.is_safepoint() {
                    self.keep_only(graph, snapshot, |_| true);
                }
                if wants_exit {
                    (plan.exit, plan.saved) = exits::plan(graph, snapshot, &self.slots);
                }
            }
        }
        if op.flushes_frames() || op.is_safepoint() {
            plan.homes = self.slots.clone();
        }
        plan
    }

    /// Writes in the preheader the slots that a loop would otherwise write in each iteration, or
    /// would keep in registers only for its side exits.
    fn before_loop(
        &mut self,
        graph: &Graph,
        flow: &Flow,
        block: BlockId,
        snapshot: &Snapshot,
        plan: &mut Plan,
    ) {
        let end = &graph[block].end;
        let Some(head) =
            end.successors().first().map(|head| head.0).filter(|&head| flow.is_head(head))
        else {
            return;
        };
        let mut body = flow.body(head).flat_map(|block| &graph[BlockId(block)].body);
        let calls = body.any(|&value| graph[value].op.flushes_frames());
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
                // A constant is read from its root handle again, and so needs no register.
                let is_constant = matches!(graph[graph.origin(value)].op, Op::Constant(_));
                plan.writes.push((slot, if is_constant { graph.origin(value) } else { value }));
            }
        }
    }

    fn write_addresses(&mut self, snapshot: &Snapshot, count: usize, plan: &mut Plan) {
        for (depth, frame) in snapshot.frames[..count].iter().enumerate() {
            if self.addresses.get(depth) != Some(&frame.site) {
                self.addresses.truncate(depth);
                self.addresses.push(frame.site);
                plan.addresses.push((depth as u32, frame.site));
            }
        }
    }

    /// Forgets every slot that is dead or not preserved, since a collection may clear those.
    fn keep_only(
        &mut self,
        graph: &Graph,
        snapshot: &Snapshot,
        is_preserved: impl Fn(u32) -> bool,
    ) {
        let before = std::mem::replace(&mut self.slots, vec![None; graph.extent as usize]);
        for &(slot, value) in snapshot.slots.iter().filter(|&&(slot, _)| is_preserved(slot)) {
            self.slots[slot as usize] =
                before[slot as usize].filter(|&held| held == graph.origin(value));
        }
    }
}
