//! Register allocation, in one pass over the blocks.
//!
//! The allocator keeps a [`State`]: which *value*, or virtual register, each of the processor's
//! registers holds. A live value that none holds is in its *spill slot*. When registers run out, it
//! evicts the value that will be read last, by Belady's rule. Each block starts in a state that
//! `joins` chooses from the blocks before it, and `edges` adds the moves that lead to that state.
//! Cold blocks come last, so they adapt to hot code and never the other way round.

mod choices;
mod edges;
mod joins;
mod moves;
mod slots;
mod state;

use std::ops::Range;

use self::edges::{Edge, Failure};
use self::slots::Slots;
use self::state::State;
use super::code::{Instruction, Operands};
use super::liveness::{Liveness, NEVER, Occurrence};
use super::order::Order;
use super::target::{RegisterSet, Target};
use super::{Address, Class, Code, Op, Operand, Register, Writer};

struct Allocator<'a> {
    code: &'a Code,
    order: &'a Order,
    liveness: &'a Liveness,
    target: &'a Target,
    /// For each class, the registers that hold values.
    allocatable: [RegisterSet; 2],
    out: Writer,
    state: State,
    position: u32,
    /// The positions of the loops around the current block, outermost first.
    loops: Vec<Range<u32>>,
    values: Vec<ValueInfo>,
    slots: Slots,
    /// For each rank so far, the state at the block's start.
    entries: Vec<State>,
    /// For each rank so far, how the block ends.
    edges: Vec<Edge>,
    failures: Vec<Failure>,
}

/// What the allocator keeps for each value.
#[derive(Clone, Copy, Default)]
struct ValueInfo {
    /// How many of its occurrences have been passed.
    passed: u32,
    /// The register that would save a move.
    preferred: Option<Register>,
    /// A parameter that it is passed to.
    partner: Option<Register>,
}

/// Gives the same code with no virtual registers, parameters or guards, and its blocks in the order
/// in which to lay them out.
pub fn allocate(code: &Code, order: &Order, liveness: &Liveness, target: &Target) -> Code {
    let mut out = Writer::new(code.convention);
    code.blocks.iter().for_each(|block| _ = out.block_with(block.is_cold));
    out.code.instructions.reserve(2 * code.instructions.len());
    let mut allocator = Allocator {
        code,
        order,
        liveness,
        target,
        allocatable: target.allocatable.map(RegisterSet::of),
        out,
        state: State::default(),
        position: 0,
        loops: Vec::new(),
        values: vec![ValueInfo::default(); code.registers],
        slots: Slots::new(code, target.stack),
        entries: Vec::with_capacity(order.labels.len()),
        edges: Vec::with_capacity(order.labels.len()),
        failures: Vec::new(),
    };
    allocator.find_preferences();
    for (rank, &label) in order.labels.iter().enumerate() {
        allocator.out.enter(label);
        allocator.start_block(rank);
        for instruction in code.body(label) {
            allocator.position += 1;
            allocator.instruction(instruction);
        }
    }
    let written = allocator.connect_blocks();
    Code { written, frame_words: allocator.slots.frame_words(), ..allocator.out.finish(None) }
}

impl Allocator<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        let &Instruction { op, result, .. } = instruction;
        let operands = self.locate_operands(instruction);
        let mut dying = RegisterSet::EMPTY;
        for value in instruction.operands.iter().flat_map(|operand| operand.registers()) {
            if value.is_virtual()
                && self.pass(value).is_last
                && let Some(register) = self.state.register_of(value)
            {
                dying.put(register, true);
            }
        }
        self.vacate(self.target.clobbered_in(instruction), dying);
        dying.for_each(|register| self.state.release(register));

        match op {
            Op::Call { .. } => self.call(instruction, &operands),
            Op::Guard(..) | Op::Exit(_) | Op::Jump(_) | Op::Branch(..) | Op::Return => {
                self.transfer(op, operands)
            }
            _ => {
                let first = operands.first().and_then(|operand| operand.registers().next());
                let result = result.map(|value| self.define(value, first));
                if op != Op::MOVE || result.map(Operand::Register) != Some(operands[0]) {
                    self.out.push(op, result, operands);
                }
            }
        }
    }

    /// Moves on from a value's next occurrence, and returns that.
    fn pass(&mut self, value: Register) -> Occurrence {
        let passed = &mut self.values[value.index()].passed;
        *passed += 1;
        self.liveness.occurrences(value)[*passed as usize - 1]
    }

    /// The occurrences of a value that have not been passed.
    fn ahead(&self, value: Register) -> &[Occurrence] {
        &self.liveness.occurrences(value)[self.values[value.index()].passed as usize..]
    }

    /// An instruction's operands, in terms of the processor's registers and of spill slots.
    fn locate_operands(&mut self, instruction: &Instruction) -> Operands {
        let mut operands = Operands::from_slice(&instruction.operands);
        for operand in &mut operands {
            if let Operand::Memory(Address { base, index, .. }) = operand {
                *base = self.in_register(*base);
                *index = index.map(|index| self.in_register(index));
            }
        }
        let may_load = match instruction.op {
            Op::Call { .. } | Op::Jump(_) | Op::Return => 0,
            op => op.first_saved(),
        };
        for (place, operand) in operands.iter_mut().enumerate() {
            if let Operand::Register(value) = *operand
                && value.is_virtual()
            {
                if place < may_load {
                    self.load_if_worthwhile(value);
                }
                *operand = self.location(value);
            }
        }
        operands
    }

    fn location(&mut self, value: Register) -> Operand {
        match self.state.register_of(value) {
            Some(register) => register.into(),
            None => self.slot(value).into(),
        }
    }

    fn slot(&mut self, value: Register) -> Address {
        self.slots.of(value, &self.liveness.spans[value.index()])
    }

    /// The register that holds a value, which is loaded if need be.
    fn in_register(&mut self, value: Register) -> Register {
        if !value.is_virtual() {
            return value;
        }
        self.state.register_of(value).unwrap_or_else(|| {
            let register =
                self.free_register(value, None).unwrap_or_else(|| self.evict(value.class()));
            self.load(value, register);
            register
        })
    }

    /// Loads a spilled value if a register is free, and if it will be read again.
    fn load_if_worthwhile(&mut self, value: Register) {
        if self.state.register_of(value).is_none()
            && let [now, later, ..] = self.ahead(value)
            && (!now.is_last && later.next_read != NEVER)
            && let Some(register) = self.free_register(value, None)
        {
            self.load(value, register);
        }
    }

    fn load(&mut self, value: Register, register: Register) {
        let slot = self.slot(value);
        self.out.assign(register, Op::MOVE, &[slot.into()]);
        self.state.hold(register, value, false);
    }

    /// Chooses the register for a result. `operand` is a register that would save a move if it is free.
    fn define(&mut self, value: Register, operand: Option<Register>) -> Register {
        if !value.is_virtual() {
            return value;
        }
        let is_dead = self.pass(value).is_last;
        let register =
            self.free_register(value, operand).unwrap_or_else(|| self.evict(value.class()));
        self.note_choice(value, register);
        if !is_dead {
            self.state.hold(register, value, true);
        }
        register
    }

    /// Frees the register whose value is needed least.
    fn evict(&mut self, class: Class) -> Register {
        let registers = self.target.allocatable[class as usize].iter().copied();
        let register = registers.max_by_key(|&register| self.distance(self.state.holder(register)));
        let register = register.expect("each class has registers");
        self.spill(register);
        register
    }

    fn spill(&mut self, register: Register) {
        if self.state.is_dirty(register) {
            let slot = self.slot(self.state.holder(register));
            self.out.store(slot, register);
        }
        self.state.release(register);
    }

    /// Moves the values that stay live out of the registers that an instruction overwrites.
    fn vacate(&mut self, clobbered: RegisterSet, dying: RegisterSet) {
        let mut threatened = self.state.occupied() & clobbered & !dying;
        while let Some(register) =
            threatened.min_by_key(|&register| self.distance(self.state.holder(register)))
        {
            let Some(refuge) = self.first_free(register.class(), !clobbered) else {
                // No other value of this class will find a register either.
                for other in threatened.filter(|other| other.class() == register.class()) {
                    self.spill(other);
                    threatened.put(other, false);
                }
                continue;
            };
            self.out.assign(refuge, Op::MOVE, &[register.into()]);
            self.state.hold(refuge, self.state.holder(register), self.state.is_dirty(register));
            self.state.release(register);
            threatened.put(register, false);
        }
    }

    fn call(&mut self, call: &Instruction, operands: &[Operand]) {
        let Op::Call { convention, returns_fuel } = call.op else { unreachable!("it is a call") };
        let (target, args) = (self.target, &operands[1..]);
        let is_direct = matches!(operands[0], Operand::Constant(_));
        let callee = if is_direct { operands[0] } else { target.callee.into() };
        let registers = target.registers_for(call.operands[1..].iter().map(class_of));
        let pairs = registers.map(Operand::from).zip(args.iter().copied());
        self.move_in_parallel(pairs.chain([(callee, operands[0])]).collect());
        self.out.call(convention, &[callee], &[]);
        if returns_fuel {
            let fuel = target.results[Class::General as usize][1];
            self.out.assign(target.fuel, Op::MOVE, &[fuel.into()]);
        }
        if let Some(value) = call.result {
            let returned = target.results[value.class() as usize][0];
            let register = self.define(value, Some(returned));
            if register != returned && self.state.register_of(value).is_some() {
                self.out.assign(register, Op::MOVE, &[returned.into()]);
            }
        }
    }
}

/// The class of the register in which a call passes an operand.
fn class_of(operand: &Operand) -> Class {
    if let Operand::Register(register) = operand { register.class() } else { Class::General }
}
