//! Runs low-level code, before or after allocation, and records all that it does.

use std::collections::HashMap;

use crate::backend::code::{Instruction, Test};
use crate::backend::target::Target;
use crate::backend::*;

/// The stack starts here, and the tests' own memory is far below it.
const STACK_START: i64 = 1 << 40;
/// What a register holds once something has overwritten it.
const GARBAGE: i64 = 0x0BAD_0BAD_0BAD;

#[derive(Debug, PartialEq)]
pub enum Event {
    Store(i64, i64),
    Call(Vec<i64>),
    Return(i64),
}

struct Simulator<'a> {
    code: &'a Code,
    /// The processor, if the code has been allocated.
    target: Option<&'a Target>,
    registers: HashMap<usize, i64>,
    memory: HashMap<i64, i64>,
    events: Vec<Event>,
}

/// Every call has these arguments.
pub const ARGUMENTS: [Class; 4] = [Class::General, Class::Float, Class::General, Class::General];

pub fn run(code: &Code, target: &Target, is_allocated: bool) -> Vec<Event> {
    let registers = HashMap::from([(target.stack.index(), STACK_START), (target.frame.index(), 0)]);
    let target = is_allocated.then_some(target);
    let mut simulator =
        Simulator { code, target, registers, memory: HashMap::new(), events: Vec::new() };
    let mut next = Some(code.written[0]);
    while let Some(label) = next {
        next = code.body(label).iter().find_map(|it| simulator.step(it)).expect("a block ends");
    }
    simulator.events
}

impl Simulator<'_> {
    fn address(&self, at: Address) -> i64 {
        let index = at.index.map_or(0, |index| self.read(index.into()) << at.shift);
        self.read(at.base.into()) + index + i64::from(at.offset)
    }

    fn read(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Register(register) => self.registers[&register.index()],
            Operand::Constant(constant) => constant,
            Operand::Memory(at) => self.memory.get(&self.address(at)).copied().unwrap_or(7),
        }
    }

    fn write(&mut self, register: Register, value: i64) {
        assert!(self.target.is_none() || !register.is_virtual(), "{register:?} was not allocated");
        self.registers.insert(register.index(), value);
    }

    fn store(&mut self, at: Address, value: i64) {
        let address = self.address(at);
        self.memory.insert(address, value);
        self.events.extend((address < STACK_START).then_some(Event::Store(address, value)));
    }

    fn exit(&mut self, number: u32, saved: &[i64]) -> Label {
        let exit = self.code.side_exit.unwrap();
        self.store(exit.number, number.into());
        (0..).zip(saved).for_each(|(index, &value)| self.store(exit.saved.plus(8 * index), value));
        exit.block
    }

    /// Returns where to go on, if the instruction leaves its block.
    fn step(&mut self, instruction: &Instruction) -> Option<Option<Label>> {
        let values: Vec<i64> = instruction.operands.iter().map(|&it| self.read(it)).collect();
        let passes = |test: Test| (values[0] < values[1]) == test.holds;
        let result = match instruction.op {
            Op::Unary(UnaryOp::Move) => values[0],
            Op::Unary(_) => values[0].rotate_left(7),
            Op::Integer(IntegerOp::And, _) => values[0] & values[1],
            Op::Integer(IntegerOp::Add, _) => values[0].wrapping_add(values[1]),
            Op::Integer(..) | Op::Float(_) => values[0].wrapping_mul(31).wrapping_sub(values[1]),
            Op::Set(test) => passes(test).into(),
            Op::Select(test) => values[if passes(test) { 2 } else { 3 }],
            Op::Store(_) => {
                let Operand::Memory(at) = instruction.operands[0] else { panic!("no address") };
                self.store(at, values[1]);
                // A constant or a word from memory goes by way of a register.
                if let (Some(target), false) =
                    (self.target, matches!(instruction.operands[1], Operand::Register(_)))
                {
                    self.write(target.scratch[0], GARBAGE);
                }
                return None;
            }
            Op::Call { .. } => self.call(values),
            Op::Guard(test, number) => {
                return (!passes(test)).then(|| Some(self.exit(number, &values[2..])));
            }
            Op::Exit(number) => return Some(Some(self.exit(number, &values))),
            Op::JumpIf(test, to) => return passes(test).then_some(Some(to)),
            Op::Branch(test, yes, no) => return Some(Some(if passes(test) { yes } else { no })),
            Op::Jump(to) => {
                self.code[to].params.iter().zip(values).for_each(|(&it, arg)| self.write(it, arg));
                return Some(Some(to));
            }
            Op::Return => {
                let result = self.target.map(|target| self.read(target.results[0][0].into()));
                self.events.push(Event::Return(result.unwrap_or_else(|| values[0])));
                return Some(None);
            }
        };
        let mut to = instruction.result;
        if let Some(target) = self.target {
            target.clobbered_in(instruction).for_each(|register| self.write(register, GARBAGE));
            to = to.or(Some(target.results[0][0]));
        }
        self.write(to.unwrap(), result);
        None
    }

    fn call(&mut self, mut values: Vec<i64>) -> i64 {
        if let Some(target) = self.target {
            values
                .extend(target.registers_for(ARGUMENTS.into_iter()).map(|it| self.read(it.into())));
        }
        let result = values.iter().fold(0_i64, |sum, value| sum.rotate_left(5) ^ value);
        self.events.push(Event::Call(values));
        result
    }
}
