//! Lowers the IR to the backend's low-level code, with one rule for each instruction.

mod calls;
mod conditions;
mod guards;
mod maps;
mod memory;
mod numbers;
mod registers;
mod safepoints;
mod selects;
mod strings;
mod stubs;
mod values;

use cheney_layout::kind;
use smallvec::SmallVec;

use self::registers::Form;
pub use self::stubs::{Stub, Stubs};
use crate::backend::{
    Address, Class, Code, Condition, Convention, Label, Operand, Register, Writer,
};
use crate::frames::Plans;
use crate::ir::{BlockId, End, Graph, Op, Type, Value};
use crate::{Abi, Compiled, Flow, Options};

/// All that lowering reads.
pub struct Input<'a> {
    pub graph: &'a Graph,
    pub flow: &'a Flow,
    pub plans: &'a Plans,
    pub abi: &'a Abi,
    pub stubs: Stubs,
    pub options: Options,
    pub number: u32,
}

struct Lowering<'a> {
    input: &'a Input<'a>,
    graph: &'a Graph,
    abi: &'a Abi,
    out: Writer,
    compiled: Compiled,
    labels: Vec<Label>,
    /// The virtual register of each value.
    bindings: Vec<Option<Register>>,
    /// Whether each value is reloaded after a collection, and so needs a register of its own.
    is_reloaded: Vec<bool>,
    forms: Vec<Form>,
    /// Whether each block has been lowered as part of the branch to it.
    is_lowered: Vec<bool>,
    /// The word of the native frame that says where the unit's first return address goes.
    calls: Address,
    /// The address of the root handles, if it is worth keeping while the unit runs.
    handles: Option<Register>,
    /// Where the next object goes, if this block has just made one.
    free: Option<Register>,
    /// The truth values that this block has just computed, which a branch can test directly.
    conditions: Vec<(Value, Condition)>,
    /// The instruction that is being lowered.
    current: Value,
    /// For each plan, the index of its side exit, once a guard has needed that.
    exits: Vec<Option<u32>>,
    /// The block that returns [`DEOPTIMISED`](crate::abi::DEOPTIMISED).
    bailout: Label,
}

/// Returns a unit's code and its side tables.
pub fn lower<'a>(input: &'a Input<'a>) -> (Code, Compiled) {
    let graph = input.graph;
    let mut out = Writer::new(Convention::Unit);
    let labels = graph.blocks.iter().map(|block| out.block_with(block.is_cold)).collect();
    let mut is_reloaded = vec![false; graph.instructions.len()];
    for &(value, _) in input.plans.all().iter().flat_map(|plan| &plan.reloads) {
        is_reloaded[value.0 as usize] = true;
    }
    let compiled = Compiled {
        extent: graph.extent,
        slots: graph.extent,
        depth: graph.depth,
        gateways: input.stubs.gateways,
        ..Compiled::default()
    };
    let mut lowering = Lowering {
        input,
        graph,
        abi: input.abi,
        compiled,
        labels,
        bindings: vec![None; graph.instructions.len()],
        is_reloaded,
        forms: registers::choose(graph),
        is_lowered: vec![false; graph.blocks.len()],
        calls: out.frame_word(),
        handles: None,
        free: None,
        conditions: Vec::new(),
        current: Value(0),
        exits: vec![None; input.plans.all().len()],
        bailout: out.cold_block(),
        out,
    };
    lowering.unit();
    let side_exit = lowering.finish_exits();
    (lowering.out.finish(side_exit), lowering.compiled)
}

impl Lowering<'_> {
    fn unit(&mut self) {
        let graph = self.graph;
        let start = self.out.block();
        let calls = self.out.param(start, Class::General);
        self.out.enter(start);
        self.out.store(self.calls, calls);
        let ops =
            || graph.blocks.iter().flat_map(|block| &block.body).map(|&value| graph[value].op);
        if !ops().any(Op::flushes_frames)
            && ops().filter(|op| matches!(op, Op::Global(_))).count() > 2
        {
            self.handles = Some(self.handles());
        }
        self.out.jump(self.labels[0], &[]);
        for id in self.input.flow.order_by_loops() {
            if !self.is_lowered[id as usize] {
                self.block(BlockId(id));
            }
        }
    }

    fn block(&mut self, id: BlockId) {
        let (block, label) = (&self.graph[id], self.label(id));
        self.out.enter(label);
        self.free = None;
        self.conditions.clear();
        for &phi in &block.phis {
            let param = self.out.param(label, self.class(phi));
            self.bindings[phi.0 as usize] = Some(param);
        }
        self.body(id);
        self.end(&block.end);
    }

    fn body(&mut self, id: BlockId) {
        let body = self.graph[id].body.iter();
        for &value in body.filter(|value| !self.input.plans.unread[value.0 as usize]) {
            self.current = value;
            self.force_exit();
            if let Some(result) = self.instruction(self.graph[value].op, &self.graph[value].args) {
                self.bind(value, result);
            }
        }
    }

    fn label(&self, block: BlockId) -> Label {
        self.labels[block.0 as usize]
    }

    fn instruction(&mut self, op: Op, args: &[Value]) -> Option<Operand> {
        let result = match op {
            Op::Constant(_) | Op::Virtual | Op::Phi => unreachable!("it is in no block's body"),
            Op::Number { .. } | Op::Index { .. } => return Some(self.checked_number(op, args)),
            Op::AssumeIndex | Op::Count | Op::Raw | Op::Ordinal => return Some(self.bits(args[0])),
            Op::ToFloat | Op::AssumeNumber => return Some(self.double(args[0])),
            Op::Integer | Op::Low32 | Op::Character | Op::Check(_) => self.checked(op, args[0]),
            Op::Address | Op::AssumeObject => self.address(args[0]),
            Op::Step => {
                let (integer, step) = (self.get(args[0]), self.get(args[1]));
                self.out.add(integer, step)
            }
            Op::Select => {
                let (yes, no) = (self.word(args[1]), self.word(args[2]));
                let condition = self.condition(args[0]);
                self.out.select(condition, yes, no)
            }
            Op::Half { .. } | Op::Descriptor | Op::Bits(_) | Op::Both => self.on_bits(op, args),
            Op::Arithmetic(_)
            | Op::Quotient
            | Op::Negate
            | Op::Abs
            | Op::Min
            | Op::Max
            | Op::Sqrt
            | Op::Round(_)
            | Op::Numeric(_) => self.on_numbers(op, args),
            Op::Compare(_)
            | Op::Same
            | Op::Below
            | Op::Truthy
            | Op::Not
            | Op::IsNumber
            | Op::IsObject
            | Op::IsImmediate
            | Op::IsIn(_)
            | Op::IsPlain
            | Op::Takes(_) => self.truth(op, args),
            Op::CompareObjects { is_order } => self.compare_objects(is_order, args),
            Op::Slot(_)
            | Op::Header
            | Op::Load(..)
            | Op::Item(..)
            | Op::Byte(..)
            | Op::Storage
            | Op::Global(_)
            | Op::Handle
            | Op::Lookup(_) => self.read(op, args),
            Op::New(header) => self.new_object(header, args, 0),
            Op::NewTable(raw) => self.new_object(kind::TABLE, args, raw),
            Op::Join | Op::Slice | Op::WideCharacter => self.new_text(op, args),
            Op::Append => self.append(args),
            Op::Offset => self.offset_in_text(args),
            Op::SkipRemoved(most) => self.skip_removed(most, args),
            Op::Routine { routine, first } => self.call_routine(routine, first, args.len()),
            Op::GetEntry(entry) => self.get_entry(entry, args),
            Op::Call { base, .. } => self.call_unit(base, args[0]),
            Op::RuntimeCall { service, .. } => self.call_runtime(service)?,
            Op::ReturnAddress(site) => {
                let entries = self.field(self.abi.machine.entries);
                self.return_address(entries, site)
            }
            _ => {
                self.effect(op, args);
                return None;
            }
        };
        Some(result.into())
    }

    fn effect(&mut self, op: Op, args: &[Value]) {
        match op {
            Op::Guard(expected, reason) => {
                let condition = self.condition(args[0]);
                self.guard(condition.is(expected), reason);
            }
            Op::Exit(reason) => self.exit(reason),
            Op::Poll { is_entry } => self.poll(is_entry),
            Op::Keep => {}
            Op::BeforeLoop => _ = self.write_frames(),
            Op::Grow => self.grow(args[0]),
            Op::SetEntry(entry) => self.set_entry(entry, args),
            _ => self.write(op, args),
        }
    }

    fn end(&mut self, end: &End) {
        match *end {
            End::Jump { to, ref args, paid } => {
                self.pay(paid);
                let phis = self.graph[to].phis.iter().zip(args);
                let given = phis.map(|(&phi, &arg)| self.argument_for(phi, arg));
                let given: SmallVec<[Operand; 8]> = given.collect();
                self.out.jump(self.label(to), &given);
            }
            End::Branch { condition, yes, no } => {
                if self.select_between(condition, [yes, no]).is_none() {
                    let condition = self.condition(condition);
                    self.out.branch(condition, self.label(yes), self.label(no));
                }
            }
            End::Return { value, paid } => {
                let result = self.boxed(value);
                self.pay(paid);
                self.out.return_with(&[result]);
            }
            End::Exit => {}
        }
    }

    /// A value in the representation of the phi that it is given to.
    fn argument_for(&mut self, phi: Value, arg: Value) -> Operand {
        match self.graph[phi].of_type {
            Type::Word => self.word(arg),
            Type::Float => self.double(arg),
            _ => self.get(arg),
        }
    }

    /// The class of register that holds a value.
    fn class(&self, value: Value) -> Class {
        match (self.graph[value].of_type, self.forms[value.0 as usize]) {
            (Type::Float, Form::Usual) => Class::Float,
            _ => Class::General,
        }
    }

    /// Ends one of the paths that meet at `done`, with a result for its parameter.
    fn give(&mut self, done: Label, result: impl Into<Operand>) {
        self.out.jump(done, &[result.into()]);
    }

    /// Continues at `done`, and returns the result that each path has given it.
    fn receive(&mut self, done: Label, class: Class) -> Register {
        self.out.enter(done);
        self.out.param(done, class)
    }

    /// Ends the last of the paths that meet at `done`, and continues there.
    fn rejoin(&mut self, done: Label) {
        self.out.jump(done, &[]);
        self.out.enter(done);
    }
}
