//! Lowers the IR to Cranelift's, with one rule for each instruction.

mod calls;
mod conditions;
mod guards;
mod maps;
mod memory;
mod numbers;
mod pointers;
mod registers;
mod safepoints;
mod strings;
mod stubs;
mod values;

use cheney_layout::kind;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};
use cranelift_frontend::{FunctionBuilder, Variable};
use foldhash::HashMap;

pub use self::calls::signature;
use self::pointers::{Pointer, Pointers};
use self::registers::Register;
pub use self::stubs::{Stub, Stubs};
use crate::frames::Plans;
use crate::ir::{BlockId, End, Graph, Op, Type, Value};
use crate::{Abi, Compiled, Exit, Flow, Options};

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

/// Where the Cranelift value for one of ours is.
#[derive(Clone, Copy)]
enum Binding {
    Undefined,
    Fixed(clif::Value),
    /// The value is reloaded after a collection, so it has several definitions.
    Reloaded(Variable),
}

struct Lowering<'a> {
    input: &'a Input<'a>,
    graph: &'a Graph,
    abi: &'a Abi,
    out: FunctionBuilder<'a>,
    compiled: Compiled,
    blocks: Vec<clif::Block>,
    /// For each loop head, the block through which it is entered, and resumed after a safepoint.
    entrances: HashMap<BlockId, clif::Block>,
    bindings: Vec<Binding>,
    registers: Vec<Register>,
    pointers: Pointers,
    fuel: Variable,
    /// The address of the root handles, if it can't change while the unit runs.
    handles: Option<clif::Value>,
    /// Where the next object goes, if this block has just made one.
    free: Option<clif::Value>,
    /// The instruction that is being lowered.
    current: Value,
    block: BlockId,
    /// Each guard's failure block, with the block of its side exit. Both are filled last.
    failures: Vec<(clif::Block, clif::Block)>,
    exits: HashMap<(&'a Exit, &'a [Value]), (u32, clif::Block)>,
    bailout: Option<clif::Block>,
    signatures: HashMap<clif::Signature, clif::SigRef>,
}

/// Fills a function that has the [`signature`] of a unit, and returns the unit's side tables.
pub fn lower<'a>(
    input: &'a Input<'a>,
    mut out: FunctionBuilder<'a>,
) -> (FunctionBuilder<'a>, Compiled) {
    let graph = input.graph;
    let blocks: Vec<clif::Block> = graph.blocks.iter().map(|_| out.create_block()).collect();
    let start = out.create_block();
    out.append_block_params_for_function_params(start);
    out.switch_to_block(start);
    out.seal_block(start);
    let &[machine, frame, calls, given, _] = out.block_params(start) else {
        unreachable!("a unit has five parameters");
    };
    let pointers = Pointers::new(&mut out, [machine, frame, calls]);
    let fuel = out.declare_var(I64);
    out.def_var(fuel, given);
    let compiled = Compiled {
        extent: graph.extent,
        slots: graph.extent,
        depth: graph.depth,
        ..Compiled::default()
    };
    let mut lowering = Lowering {
        input,
        graph,
        abi: input.abi,
        out,
        compiled,
        blocks,
        entrances: HashMap::default(),
        bindings: vec![Binding::Undefined; graph.instructions.len()],
        registers: registers::choose(graph),
        pointers,
        fuel,
        handles: None,
        free: None,
        current: Value(0),
        block: BlockId(0),
        failures: Vec::new(),
        exits: HashMap::default(),
        bailout: None,
        signatures: HashMap::default(),
    };
    lowering.unit();
    (lowering.out, lowering.compiled)
}

impl Lowering<'_> {
    fn unit(&mut self) {
        let (graph, flow) = (self.graph, self.input.flow);
        for &(value, _) in self.input.plans.of.values().flat_map(|plan| &plan.reloads) {
            if let Binding::Undefined = self.bindings[value.0 as usize] {
                self.bindings[value.0 as usize] =
                    Binding::Reloaded(self.out.declare_var(self.register(value)));
            }
        }
        for (index, block) in graph.blocks.iter().enumerate() {
            for &phi in &block.phis {
                self.out.append_block_param(self.blocks[index], self.register(phi));
            }
        }
        for head in flow.order().iter().copied().filter(|&id| flow.is_head(id)).map(BlockId) {
            let entrance = self.out.create_block();
            for &phi in &graph[head].phis {
                self.out.append_block_param(entrance, self.register(phi));
            }
            self.entrances.insert(head, entrance);
        }
        let ops =
            || graph.blocks.iter().flat_map(|block| &block.body).map(|&value| graph[value].op);
        if !ops().any(Op::flushes_frames)
            && ops().filter(|op| matches!(op, Op::Global(_))).count() > 2
        {
            self.handles = Some(self.field(self.abi.machine.handles));
        }
        self.out.ins().jump(self.blocks[0], &[]);
        self.pointers.carry(self.out.current_block(), self.blocks[0]);
        for &id in flow.order() {
            self.block(BlockId(id));
        }
        self.finish_exits();
        self.out.seal_all_blocks();
    }

    fn block(&mut self, id: BlockId) {
        let (block, own) = (&self.graph[id], self.blocks[id.0 as usize]);
        if let Some(&entrance) = self.entrances.get(&id) {
            self.out.switch_to_block(entrance);
            let args = self.out.block_params(entrance).iter().map(|&param| BlockArg::Value(param));
            let args: Vec<BlockArg> = args.collect();
            self.out.ins().jump(own, &args);
        }
        self.out.switch_to_block(own);
        self.block = id;
        if !self.input.flow.is_head(id.0) {
            self.out.seal_block(own);
        }
        if block.is_cold && id.0 != 0 {
            self.out.set_cold_block(own);
        }
        self.free = None;
        for (index, &phi) in block.phis.iter().enumerate() {
            self.bind(phi, self.out.block_params(own)[index]);
        }
        for &value in block.body.iter().filter(|value| !self.input.plans.unread[value.0 as usize]) {
            self.current = value;
            self.force_exit();
            if let Some(result) = self.instruction(self.graph[value].op, &self.graph[value].args) {
                self.bind(value, result);
            }
        }
        self.end(&block.end);
    }

    fn instruction(&mut self, op: Op, args: &[Value]) -> Option<clif::Value> {
        Some(match op {
            Op::Constant(_) | Op::Virtual | Op::Phi => unreachable!("it is in no block's body"),
            Op::Number { .. }
            | Op::Integer
            | Op::Low32
            | Op::Character
            | Op::Check(_)
            | Op::Index { .. } => self.checked(op, args),
            Op::Address | Op::AssumeObject => self.address(args[0]),
            Op::AssumeIndex | Op::Count | Op::Raw | Op::Ordinal => self.bits(args[0]),
            Op::ToFloat | Op::AssumeNumber => self.double(args[0]),
            Op::Step => {
                let (integer, step) = (self.get(args[0]), self.get(args[1]));
                self.out.ins().iadd(integer, step)
            }
            Op::Select => {
                let [condition, yes, no] =
                    [self.get(args[0]), self.word(args[1]), self.word(args[2])];
                self.out.ins().select(condition, yes, no)
            }
            Op::Half { .. } | Op::Descriptor | Op::Bits(_) => self.on_bits(op, args),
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
            | Op::Both
            | Op::IsNumber
            | Op::IsObject
            | Op::IsImmediate
            | Op::IsIn(_)
            | Op::IsPlain
            | Op::CompareObjects { .. } => self.test(op, args),
            Op::Slot(_)
            | Op::Header
            | Op::Load(..)
            | Op::Item(..)
            | Op::Byte(..)
            | Op::Storage
            | Op::Global(_)
            | Op::Handle
            | Op::Lookup(_)
            | Op::Takes(_) => self.read(op, args),
            Op::New(header) => self.new_object(header, args, 0),
            Op::NewTable(raw) => self.new_object(kind::TABLE, args, raw),
            Op::Join | Op::Slice | Op::WideCharacter => self.new_text(op, args),
            Op::Append => self.append(args),
            Op::Offset => self.offset_in_text(args),
            Op::SkipRemoved => self.skip_removed(args),
            Op::Routine { routine, first } => self.call_routine(routine, first, args.len()),
            Op::GetEntry(entry) => self.get_entry(entry, args),
            Op::Call { base, .. } => self.call_unit(base, args[0]),
            Op::RuntimeCall { service, .. } => return self.call_runtime(service),
            Op::ReturnAddress(site) => {
                let entries = self.field(self.abi.machine.entries);
                self.return_address(entries, site)
            }
            _ => {
                self.effect(op, args);
                return None;
            }
        })
    }

    fn effect(&mut self, op: Op, args: &[Value]) {
        match op {
            Op::Guard(expected, reason) => {
                let condition = self.get(args[0]);
                self.guard_that(condition, expected, reason);
            }
            Op::Exit(reason) => {
                let failure = self.failure(reason);
                self.out.ins().jump(failure, &[]);
            }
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
                let is_back_edge = self.input.flow.is_within(self.block.0, to.0);
                let entrance = self.entrances.get(&to).filter(|_| !is_back_edge);
                self.jump(*entrance.unwrap_or(&self.blocks[to.0 as usize]), to, args);
            }
            End::Branch { condition, yes, no } => {
                let depth = |block: BlockId| self.input.flow.loops_around(block.0).count();
                let stays_if_true = depth(yes) > depth(no);
                let [yes, no] = [yes, no].map(|block| self.blocks[block.0 as usize]);
                let condition = self.get(condition);
                // Cranelift lays out the second successor first, and a loop's blocks should be
                // contiguous.
                match stays_if_true.then(|| self.opposite(condition)).flatten() {
                    Some(opposite) => self.out.ins().brif(opposite, no, &[], yes, &[]),
                    None => self.out.ins().brif(condition, yes, &[], no, &[]),
                };
            }
            End::Return { value, paid } => {
                let results = [self.word(value), self.pay(paid)];
                self.return_with(results);
            }
            End::Exit => {}
        }
    }

    /// Jumps to `target`, which has a parameter for each phi of the block `to`.
    fn jump(&mut self, target: clif::Block, to: BlockId, args: &[Value]) {
        let given = self.graph[to].phis.iter().zip(args).map(|(&phi, &arg)| {
            BlockArg::Value(match self.graph[phi].of_type {
                Type::Word => self.word(arg),
                Type::Float => self.double(arg),
                _ => self.get(arg),
            })
        });
        let given: Vec<BlockArg> = given.collect();
        self.out.ins().jump(target, &given);
    }

    /// The kind of register that holds a value.
    fn register(&self, value: Value) -> clif::Type {
        match (self.graph[value].of_type, self.registers[value.0 as usize]) {
            (Type::Float, Register::Usual) | (_, Register::Double) => F64,
            (Type::Bool, _) => clif::types::I8,
            _ => I64,
        }
    }

    /// Continues in a new block if `condition` equals `expected`, and otherwise branches to `other`.
    fn continue_if(&mut self, condition: clif::Value, expected: bool, other: clif::Block) {
        let next = self.out.create_block();
        // Cranelift orders the first successor last. Its register allocator takes any block that
        // comes before a back edge to be in the loop, and would keep registers for its sake.
        let opposite = expected.then(|| self.opposite(condition)).flatten();
        let (yes, no) = if expected && opposite.is_none() { (next, other) } else { (other, next) };
        let condition = opposite.unwrap_or(condition);
        let is_cold =
            self.out.current_block().is_some_and(|block| self.out.func.layout.is_cold(block));
        self.out.ins().brif(condition, yes, &[], no, &[]);
        self.pointers.carry(self.out.current_block(), next);
        self.enter(next);
        if is_cold {
            self.out.set_cold_block(next);
        }
    }

    /// Switches to a block whose predecessors are all known, and seals it.
    fn enter(&mut self, block: clif::Block) {
        self.out.switch_to_block(block);
        self.out.seal_block(block);
    }

    fn cold_block(&mut self) -> clif::Block {
        let block = self.out.create_block();
        self.out.set_cold_block(block);
        block
    }
}
