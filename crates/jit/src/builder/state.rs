//! What the builder knows at one point of one path, and snapshots of that.

use cheney_slots::{OperationIndex, Slot};

use super::Builder;
use crate::Site;
use crate::ir::{
    BlockId, Frame, Headers, Hoisting, Op, Snapshot, SnapshotId, Type, Value, Values, Virtual,
};

/// Older facts are forgotten, so that looking one up stays quick.
const MAX_FACTS: usize = 48;

#[derive(Clone, Debug, Default)]
pub struct State {
    /// Where the next instruction goes.
    pub block: BlockId,
    /// The slots of all the activations. A dead one holds nothing.
    pub slots: Vec<Option<Value>>,
    pub facts: Vec<Fact>,
    pub virtuals: Vec<Virtual>,
    /// The virtual objects that the current operation has materialised, each with its real object.
    pub materialised: Vec<(Value, Value)>,
    /// The latest snapshot, unless there has been an effect since.
    pub snapshot: Option<SnapshotId>,
    /// The fuel that has been used, but not yet subtracted from the fuel register.
    pub owed: u32,
}

/// What a check has shown of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    /// The value's origin.
    pub about: Value,
    /// The same value as a number, a character, an address or a constant.
    pub refined: Value,
    /// For an object, the headers that it may have.
    pub headers: Option<Headers>,
}

impl State {
    /// Forgets the headers of instances, after something that may have added a field to any of them.
    pub fn forget_shapes(&mut self) {
        self.facts.retain(|fact| !fact.headers.is_some_and(|set| set.may_change));
    }

    pub fn set(&mut self, slot: u32, value: Value) {
        self.slots.resize(self.slots.len().max(slot as usize + 1), None);
        self.slots[slot as usize] = Some(value);
    }
}

impl Builder<'_> {
    pub fn get(&self, slot: Slot) -> Value {
        self.state.slots[(self.frame().base + slot.0) as usize].expect("only live slots are read")
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        let value = self.current(value);
        self.state.set(self.frame().base + slot.0, value);
    }

    /// Empties the slots that are dead at an operation.
    pub fn drop_dead_slots(&mut self, at: OperationIndex) {
        let frame = self.activations.last().expect("something is being built");
        let (site, slots) = (frame.function.code.site(at), &mut self.state.slots);
        slots.resize((frame.base + site.depth) as usize, None);
        for deferred in site.deferred.iter().filter(|deferred| deferred.slot.0 < site.depth) {
            slots[(frame.base + deferred.slot.0) as usize] = None;
        }
    }

    /// Adds an instruction to the current block, after materialising any virtual argument.
    pub fn emit(&mut self, op: Op, of_type: Type, args: &[Value]) -> Value {
        let mut args = Values::from_slice(args);
        args.iter_mut().for_each(|arg| *arg = self.materialise(*arg));
        let value = self.graph.add(op, of_type, &args, self.site());
        self.graph[value].snapshot = self.state.snapshot;
        if self.feedback().avoids_hoisting {
            self.graph[value].hoisting = Hoisting::Refused;
        }
        self.graph[self.state.block].body.push(value);
        let may_repeat = op.writes().is_empty() || op == Op::Grow;
        if !may_repeat || op.flushes_frames() || matches!(op, Op::Routine { .. }) {
            self.state.snapshot = None;
        }
        value
    }

    /// Snapshots the current state, so that later guards deoptimise to the operation `at`.
    pub fn take_snapshot(&mut self, at: OperationIndex) {
        let frames = self.activations.iter().enumerate().flat_map(|(depth, frame)| {
            let index = if depth + 1 == self.activations.len() { at } else { frame.at };
            let launch = frame.fiber.as_ref().map(|_| Site::LAUNCH);
            let sites = launch.into_iter().chain([Site { function: frame.id, index }]);
            sites.map(|site| Frame { site, base: frame.base })
        });
        let frames = frames.collect();
        let mut slots = Vec::with_capacity(self.state.slots.len());
        slots.extend((0..).zip(&self.state.slots).filter_map(|(slot, &held)| Some((slot, held?))));
        self.size.slots += slots.len();
        self.state.virtuals = self.reachable_virtuals(&self.state);
        let (virtuals, owed) = (self.state.virtuals.clone(), self.state.owed);
        self.state.snapshot = Some(SnapshotId(self.graph.snapshots.len() as u32));
        self.graph.snapshots.push(Snapshot { frames, slots, virtuals, owed });
    }

    /// Records that a value has been checked, and gives its refined form.
    pub fn record_fact(&mut self, refined: Value, headers: Option<Headers>) -> Value {
        let (about, facts) = (self.graph.origin(refined), &mut self.state.facts);
        facts.retain(|fact| fact.about != about);
        if facts.len() >= MAX_FACTS {
            facts.remove(0);
        }
        facts.push(Fact { about, refined, headers });
        refined
    }

    pub fn fact_in(&self, state: &State, value: Value) -> Option<Fact> {
        let about = self.graph.origin(value);
        state.facts.iter().rfind(|fact| fact.about == about).copied()
    }

    /// The most specific form of a value that is known on this path.
    pub fn refined(&self, value: Value) -> Value {
        let value = self.current(value);
        self.fact_in(&self.state, value).map_or(value, |fact| fact.refined)
    }
}
