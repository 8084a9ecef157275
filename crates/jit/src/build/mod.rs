//! From slot code to the IR.
//!
//! The builder goes through the operations that have run, in an order in which each comes after
//! those that lead to it. It keeps a [`State`]: which value each slot holds, and what is known of
//! those values. That knowledge is what lets it inline a call, drop a check or leave an object
//! unmade. Each operation takes the current state and hands it on with [`Builder::go_to`], once for
//! each way that it can end.

mod arithmetic;
mod calls;
mod comparisons;
mod dispatch;
mod indexes;
mod intrinsics;
mod iteration;
mod loops;
mod members;
mod merge;
mod operations;
mod paths;
mod slow;
mod state;
mod values;
mod virtuals;

use std::collections::BTreeMap;

use cheney_layout::object::Descriptor;
use cheney_slots::{Constant as Literal, Operand, Operation, OperationIndex};
use foldhash::HashMap;

pub use self::calls::LARGEST_INLINED;
use self::loops::{Lessons, Loop};
use self::state::State;
use crate::ir::{Graph, Op, Type, Value};
use crate::{Function, Known, Observed, Program, Reason, Site};

/// No unit has more operations than this. Any beyond are exits.
const MOST_OPERATIONS: usize = 2000;
/// With no more paths than this, each gets its own copy of a test, which it can often decide.
const MOST_COPIES: usize = 4;

/// A call whose operations are being built: the unit's own, or one that is inlined.
struct Activation {
    id: Descriptor,
    function: Function,
    base: u32,
    /// The operation in hand, and what it was seen to do.
    at: OperationIndex,
    seen: Observed,
    /// The head of the loop to keep within, if the unit is only that loop.
    region: Option<u32>,
    /// The paths that have arrived at later operations, by the rank of those.
    waiting: BTreeMap<u32, Vec<State>>,
    loops: HashMap<OperationIndex, Loop>,
    /// The paths that have returned, with their results.
    returns: Vec<(State, Value)>,
}

struct Builder<'a> {
    program: &'a mut dyn Program,

    lessons: &'a mut Lessons,
    graph: Graph,
    state: State,
    /// Outermost first.
    activations: Vec<Activation>,
    /// What is known of the object in each constant cell.
    cells: HashMap<u32, Known>,
    /// Where each virtual object came from.
    births: HashMap<Value, Site>,
    size: Size,
}

/// How much a unit holds, with what is inlined in it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// Its operations that have run.
    pub operations: usize,
    /// Those of them that cost fuel.
    pub charges: usize,
}

/// Builds a whole function if `start` is its first operation, and otherwise the loop with that head.
pub fn build(program: &mut dyn Program, start: Site) -> Option<(Graph, Size)> {
    let mut lessons = Lessons::default();
    loop {
        let function = program.function(start.function)?;
        let mut builder = Builder {
            program,
            lessons: &mut lessons,
            graph: Graph::default(),
            state: State::default(),
            activations: Vec::new(),
            cells: HashMap::default(),
            births: HashMap::default(),
            size: Size::default(),
        };
        builder.build_unit(start, function);
        let built = (builder.graph, builder.size);
        if !lessons.start_again() {
            return Some(built);
        }
    }
}

impl Builder<'_> {
    fn build_unit(&mut self, start: Site, function: Function) {
        self.graph.needs_every_object = self.program.needs_every_object();
        self.state.block = self.graph.add_block();
        self.activate(start, function.clone(), 0);
        self.frame_mut().region = Some(start.index.0).filter(|&head| head != 0);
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
        // Two more, for a class beside a call's arguments, and for what a loop's step writes.
        self.graph.extent = self.graph.extent.max(base + function.code.slots() + 2);
        self.activations.push(Activation {
            id: start.function,
            function,
            base,
            at: start.index,
            seen: Observed::default(),
            region: None,
            waiting: BTreeMap::new(),
            loops: HashMap::default(),
            returns: Vec::new(),
        });
    }

    /// Builds the innermost activation, from the current state. Gives the paths that return.
    fn run(&mut self) -> Vec<(State, Value)> {
        self.wait_at(self.frame().at);
        while let Some((rank, paths)) = self.frame_mut().waiting.pop_first() {
            let at = OperationIndex(self.frame().function.flow.order()[rank as usize]);
            self.frame_mut().at = at;
            self.frame_mut().seen = self.program.observed(self.site()).clone();
            let is_head = self.frame().function.flow.is_head(at.0);
            if !is_head && paths.len() <= MOST_COPIES && is_simple_test(self.operation()) {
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
        self.activations.pop().expect("it was activated").returns
    }

    fn build_operation(&mut self) {
        let operation = self.frame().function.code.operation(self.frame().at);
        let costs_fuel =
            operation.call().is_some() || operation.jump().is_some_and(|jump| jump.costs_fuel);
        self.size.operations += 1;
        self.size.charges += usize::from(costs_fuel);
        self.graph[self.state.block].is_cold |=
            self.graph[self.state.block].body.is_empty() && self.seen().is_rare();
        self.state.made.clear();
        if self.state.snapshot.is_none() {
            self.take_snapshot(self.frame().at);
        }
        match self.seen().runs {
            0 => self.exit(Reason::NeverRan),
            _ if self.size.operations > MOST_OPERATIONS => self.exit(Reason::TooLarge),
            _ => self.operation_rule(),
        }
    }

    fn frame(&self) -> &Activation {
        self.activations.last().expect("something is being built")
    }

    fn frame_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("something is being built")
    }

    fn site(&self) -> Site {
        self.site_of(self.frame().at)
    }

    fn site_of(&self, index: OperationIndex) -> Site {
        Site { function: self.frame().id, index }
    }

    fn seen(&self) -> &Observed {
        &self.frame().seen
    }

    fn operation(&self) -> Operation {
        self.frame().function.code.operation(self.frame().at)
    }
}

fn is_simple_test(operation: Operation) -> bool {
    let nil = Operand::Constant(Literal::Nil);
    matches!(operation, Operation::Test { .. })
        || matches!(operation, Operation::Branch { right, .. } if right == nil)
}
