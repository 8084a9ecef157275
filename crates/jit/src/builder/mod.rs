//! Builds the IR from slot code.
//!
//! The builder interprets abstractly the operations that have run, in reverse postorder. It keeps a
//! [`State`]: which value each slot holds, and what is known of those values. That knowledge lets
//! it inline a call, omit a guard or keep an object virtual. Each operation's rule takes the
//! current state, and passes it on with [`Builder::go_to`] once for each successor.

mod arithmetic;
mod calls;
mod comparisons;
mod dispatch;
mod fibers;
mod hosts;
mod indexes;
mod intrinsics;
mod iteration;
mod loops;
mod members;
mod merge;
mod operations;
mod paths;
mod routines;
mod runtime_calls;
mod state;
mod strings;
mod type_tests;
mod values;
mod virtuals;

use std::collections::BTreeMap;

use cheney_layout::object::Descriptor;
use cheney_slots::{Constant as Literal, Operand, Operation, OperationIndex};
use foldhash::HashMap;

pub use self::calls::MAX_INLINED;
use self::fibers::InlinedFiber;
use self::loops::{Corrections, Loop};
use self::state::State;
use crate::ir::{Graph, Op, Type, Value};
use crate::{Feedback, Function, Known, Program, Reason, Site};

/// No unit has more operations than this. Any others become side exits.
const MAX_OPERATIONS: usize = 2000;
/// Nor do its snapshots have more slots in all, since the code for each may save every one.
const MAX_SNAPSHOT_SLOTS: usize = 24_000;
/// Saving this many slots takes as long to compile as a typical operation does.
const SLOTS_PER_OPERATION: usize = 8;
/// Up to this many paths each get their own copy of a simple test, which a path can often fold.
const MAX_COPIES: usize = 4;

/// A call whose operations are being built: the unit's own, or one that is inlined.
struct Activation {
    id: Descriptor,
    function: Function,
    base: u32,
    /// The current operation, and its feedback.
    at: OperationIndex,
    feedback: Feedback,
    /// For on-stack replacement, the head of the loop that the unit covers.
    region: Option<u32>,
    /// The heads of the loops that the unit starts in the middle of, outermost first. The rest of
    /// such a loop's first pass is built before its head, as if it came before the loop.
    unopened: Vec<u32>,
    /// The paths that have reached later operations, keyed by each operation's rank.
    waiting: BTreeMap<u32, Vec<State>>,
    /// The loops that have been started, by their heads.
    loops: BTreeMap<OperationIndex, Loop>,
    /// The paths that have returned, with their results.
    returns: Vec<(State, Value)>,
    /// The inlined fiber whose bottom frame this is.
    fiber: Option<InlinedFiber>,
}

impl Activation {
    /// Notes that building starts inside whatever loops the current operation is in.
    fn start_in_the_middle(&mut self) {
        self.unopened.extend(self.function.flow.loops_around(self.at.0));
        self.unopened.reverse();
    }

    /// Takes the paths that wait at the next operation to build, with that operation's rank.
    fn take_next(&mut self) -> Option<(u32, Vec<State>)> {
        let flow = &self.function.flow;
        while let Some(&head) = self.unopened.last() {
            let is_inside = |&rank: &u32| {
                let at = flow.order()[rank as usize];
                at != head && flow.is_within(at, head)
            };
            match self.waiting.keys().copied().find(is_inside) {
                Some(rank) => return self.waiting.remove_entry(&rank),
                None => self.unopened.pop(),
            };
        }
        self.waiting.pop_first()
    }
}

struct Builder<'a> {
    program: &'a mut dyn Program,

    corrections: &'a mut Corrections,
    graph: Graph,
    state: State,
    /// Outermost first.
    activations: Vec<Activation>,
    /// What is known of the object in each constant root handle.
    handles: HashMap<u32, Known>,
    /// The operation that allocates each virtual object.
    allocation_sites: HashMap<Value, Site>,
    size: Size,
}

/// The size of a unit, including what is inlined in it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// The operations that have run.
    pub operations: usize,
    /// How many of those operations cost fuel.
    pub charges: usize,
    /// The slots of all its snapshots.
    slots: usize,
}

impl Size {
    /// How many typical operations take as long to compile.
    pub fn effort(self) -> usize {
        self.operations.max(self.slots / SLOTS_PER_OPERATION)
    }

    fn is_too_large(self) -> bool {
        self.operations > MAX_OPERATIONS || self.slots > MAX_SNAPSHOT_SLOTS
    }
}

/// Builds the loop whose head is `start`, or else all that follows `start` in its function.
pub fn build(program: &mut dyn Program, start: Site, is_loop: bool) -> Option<(Graph, Size)> {
    let mut corrections = Corrections::default();
    loop {
        let function = program.function(start.function)?;
        let mut builder = Builder {
            program,
            corrections: &mut corrections,
            graph: Graph::default(),
            state: State::default(),
            activations: Vec::new(),
            handles: HashMap::default(),
            allocation_sites: HashMap::default(),
            size: Size::default(),
        };
        builder.build_unit(start, function, is_loop);
        let built = (builder.graph, builder.size);
        if !corrections.needs_another_attempt() {
            return Some(built);
        }
    }
}

impl Builder<'_> {
    fn build_unit(&mut self, start: Site, function: Function, is_loop: bool) {
        self.graph.allocations_are_visible = self.program.allocations_are_visible();
        self.state.block = self.graph.add_block();
        self.activate(start, function.clone(), 0);
        match is_loop {
            true => self.frame_mut().region = Some(start.index.0),
            false => self.frame_mut().start_in_the_middle(),
        }
        self.take_snapshot(start.index);
        self.emit(Op::Poll { is_entry: true }, Type::None, &[]);
        self.state.snapshot = None;
        for slot in function.code.site(start.index).live() {
            let value = self.emit(Op::Slot(slot.0), Type::Word, &[]);
            self.set(slot, value);
        }
        self.run();
    }

    fn activate(&mut self, start: Site, function: Function, base: u32) {
        // A call may put a class after its arguments, and a loop's step writes past the live slots.
        self.graph.extent = self.graph.extent.max(base + function.code.slots() + 2);
        self.activations.push(Activation {
            id: start.function,
            function,
            base,
            at: start.index,
            feedback: Feedback::default(),
            region: None,
            unopened: Vec::new(),
            waiting: BTreeMap::new(),
            loops: BTreeMap::new(),
            returns: Vec::new(),
            fiber: None,
        });
    }

    /// Builds the innermost activation, from the current state. Gives the paths that return.
    fn run(&mut self) -> Vec<(State, Value)> {
        self.wait_at(self.frame().at);
        self.build_waiting_paths().returns
    }

    /// Builds the rest of the innermost activation, and removes it.
    fn build_waiting_paths(&mut self) -> Activation {
        while let Some((rank, paths)) = self.frame_mut().take_next() {
            let at = OperationIndex(self.frame().function.flow.order()[rank as usize]);
            self.move_to(at);
            let is_head = self.frame().function.flow.is_head(at.0);
            if !is_head && paths.len() <= MAX_COPIES && self.is_simple_test(&paths) {
                for path in paths {
                    self.state = path;
                    self.build_operation();
                }
                continue;
            }
            self.merge(paths);
            if is_head {
                self.open_loop();
            }
            self.build_operation();
        }
        while let Some(&head) = self.frame().loops.keys().next() {
            self.move_to(head);
            self.close_loop();
        }
        self.activations.pop().expect("it was activated")
    }

    fn move_to(&mut self, at: OperationIndex) {
        self.frame_mut().at = at;
        self.frame_mut().feedback = self.program.feedback(self.site()).clone();
    }

    fn build_operation(&mut self) {
        self.size.operations += 1;
        self.size.charges += usize::from(self.operation().costs_fuel());
        self.graph[self.state.block].is_cold |=
            self.graph[self.state.block].body.is_empty() && self.feedback().is_rare();
        self.state.materialised.clear();
        if self.state.snapshot.is_none() {
            self.take_snapshot(self.frame().at);
        }
        match self.feedback().runs {
            0 => self.exit(Reason::NeverRan),
            _ if self.size.is_too_large() => self.exit(Reason::TooLarge),
            _ => self.operation_rule(),
        }
    }

    fn frame(&self) -> &Activation {
        self.activations.last().expect("something is being built")
    }

    fn frame_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("something is being built")
    }

    /// How many frames the interpreter would have. A fiber has one more, for its launch.
    fn frame_count(&self) -> u32 {
        self.activations.iter().map(|frame| 1 + u32::from(frame.fiber.is_some())).sum()
    }

    fn site(&self) -> Site {
        self.site_of(self.frame().at)
    }

    fn site_of(&self, index: OperationIndex) -> Site {
        Site { function: self.frame().id, index }
    }

    fn feedback(&self) -> &Feedback {
        &self.frame().feedback
    }

    fn operation(&self) -> Operation {
        self.frame().function.code.operation(self.frame().at)
    }

    /// Whether the current operation is a test that is small, or that some of `paths` can fold.
    fn is_simple_test(&self, paths: &[State]) -> bool {
        match self.operation() {
            Operation::Test { .. } => true,
            // An inlined return has no code, and its caller may test the result.
            Operation::Return { value: Operand::Slot(_) } => self.activations.len() > 1,
            Operation::Branch { right: Operand::Constant(Literal::Nil), .. } => true,
            Operation::Branch { left: Operand::Slot(slot), right: Operand::String(_), .. } => {
                let held = paths
                    .iter()
                    .filter_map(|path| path.slots[(self.frame().base + slot.0) as usize]);
                let is_plain = |value: Value| {
                    self.graph.as_constant(value).is_some()
                        || self.graph[value].of_type == Type::Char
                };
                held.filter(|&value| !is_plain(value)).count() <= 1
            }
            _ => false,
        }
    }
}
