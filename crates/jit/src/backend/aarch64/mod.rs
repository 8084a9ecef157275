//! The encoder for AArch64. It leaves alone `x18`, which some systems reserve, and the frame pointer.

mod assembler;
mod opcodes;

use self::assembler::{Assembler, Flag, ZERO};
use self::opcodes::*;
use super::code::Test;
use super::emission::{self, Encoder};
use super::target::{RegisterSet, Target, numbered};
use super::{
    Address, Class, Code, FloatOp, IntegerOp, Label, Op, Operand, Register, Relation, UnaryOp,
    Width,
};

/// For each class, the scratch registers for a left and a right operand.
const SCRATCH: [[Register; 2]; 2] =
    [numbered(Class::General, [16, 17]), numbered(Class::Float, [30, 31])];
/// Holds an address, or a double's bits, for a moment.
const SPARE: u32 = 16;
/// Every function saves this register, so it serves as one more scratch.
const LINK: u32 = 30;
const STACK: Register = Register::new(Class::General, ZERO);

#[rustfmt::skip]
pub const TARGET: Target = Target {
    allocatable: [
        &numbered(Class::General, [
            0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 22, 23, 24, 25, 26, 27, 28,
        ]),
        &numbered(Class::Float, [
            0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29,
        ]),
    ],
    preserved: RegisterSet::of(&numbered(Class::General, [19, 20, 21, 22, 23, 24, 25, 26, 27, 28])),
    arguments: [&numbered(Class::General, [0, 1, 2, 3, 4, 5]), &numbered(Class::Float, [0, 1])],
    results: [&numbered(Class::General, [0, 1]), &numbered(Class::Float, [0])],
    callee: Register::new(Class::General, 9),
    scratch: [SCRATCH[0][1], SCRATCH[1][1]],
    machine: Register::new(Class::General, 19),
    frame: Register::new(Class::General, 20),
    fuel: Register::new(Class::General, 21),
    stack: STACK,
    link: Some(Register::new(Class::General, LINK)),
    temporaries: |_, _| RegisterSet::EMPTY,
    emit,
};

fn emit(code: &Code) -> Result<Vec<u8>, String> {
    let mut encoder = Arm::default();
    emission::emit(code, &TARGET, &mut encoder);
    encoder.out.finish(code.blocks.len())
}

#[derive(Default)]
struct Arm {
    out: Assembler,
}

impl Encoder for Arm {
    fn bind(&mut self, label: Label) {
        self.out.bind(label);
    }

    fn encode(&mut self, op: Op, result: Option<Register>, operands: &[Operand]) {
        match (op, result, operands) {
            (Op::Unary(op), Some(to), &[from]) => self.unary(op, to, from),
            (Op::Integer(op, width), Some(to), &[left, right]) => {
                self.integer(op, width, to.number(), left, right)
            }
            (Op::Float(op), Some(to), &[left, right]) => self.float(op, to.number(), left, right),
            (Op::Store(width), _, &[Operand::Memory(address), value]) => {
                let value = match value {
                    Operand::Register(register) => register,
                    _ => self.fetch(value, Width::Word, SCRATCH[0][1]),
                };
                self.out.access(store(value.class(), width), value.number(), address, SPARE);
            }
            (Op::Set(test), Some(to), &[left, right]) => {
                let Flag(fails) = self.test(!test, left, right);
                self.out.instruction(SELECT_OR_INCREMENT | fails << 12, to.number(), ZERO, ZERO);
            }
            (Op::Select(test), Some(to), &[left, right, yes, no]) => {
                let Flag(passes) = self.test(test, left, right);
                let [yes, no] = self.fetch_both(Class::General, Width::Word, yes, no);
                self.out.instruction(SELECT | passes << 12, to.number(), yes, no);
            }
            (Op::JumpIf(test, to), _, &[left, right]) => {
                let flag = self.test(test, left, right);
                self.out.jump(Some(flag), to);
            }
            (Op::Jump(to), ..) => self.out.jump(None, to),
            (Op::Call { .. }, _, &[callee]) => {
                let callee = self.fetch(callee, Width::Word, SCRATCH[0][0]);
                self.out.instruction(CALL, 0, callee.number(), 0);
            }
            (Op::Return, ..) => self.out.instruction(RETURN, 0, LINK, 0),
            _ => unreachable!("no encoder is given {op:?} in this form"),
        }
    }
}

/// The opcode that adds a constant, with the constant in it, if that fits.
fn adding(constant: i64) -> Option<u32> {
    let opcode = if constant > 0 { ADD_CONSTANT } else { SUBTRACT_CONSTANT };
    let size = constant.unsigned_abs();
    (size < 1 << 12).then_some(opcode | (size as u32) << 10)
}

impl Arm {
    /// Moves 64 bits, and leaves the flags as they are.
    fn copy(&mut self, to: Register, from: Operand) {
        let (out, number) = (&mut self.out, to.number());
        match (to.class(), from) {
            (_, Operand::Memory(address)) => self.load(Width::Word, to, address),
            (Class::General, Operand::Constant(constant)) => out.constant(number, constant),
            (Class::Float, Operand::Constant(bits)) => {
                out.constant(SPARE, bits);
                out.instruction(FLOAT_OF_BITS, number, SPARE, 0);
            }
            (_, Operand::Register(STACK)) => out.instruction(ADD_CONSTANT, number, ZERO, 0),
            (class, Operand::Register(from)) => match (class, from.class()) {
                (Class::General, Class::General) => {
                    out.instruction(OR, number, ZERO, from.number())
                }
                (Class::General, _) => out.instruction(BITS_OF_FLOAT, number, from.number(), 0),
                (_, Class::General) => out.instruction(FLOAT_OF_BITS, number, from.number(), 0),
                _ => out.instruction(COPY_FLOAT, number, from.number(), 0),
            },
        }
    }

    fn load(&mut self, width: Width, to: Register, address: Address) {
        // A left operand may be waiting in the spare register.
        let spare = if to == SCRATCH[0][1] { to.number() } else { SPARE };
        self.out.access(load(to.class(), width), to.number(), address, spare);
    }

    /// The register that has an operand, which is `scratch` unless it is in one already.
    fn fetch(&mut self, operand: Operand, width: Width, scratch: Register) -> Register {
        match operand {
            Operand::Register(register) if register != STACK => return register,
            Operand::Memory(address) => self.load(width, scratch, address),
            _ => self.copy(scratch, operand),
        }
        scratch
    }

    fn fetch_both(
        &mut self,
        class: Class,
        width: Width,
        left: Operand,
        right: Operand,
    ) -> [u32; 2] {
        let [first, second] = SCRATCH[class as usize];
        [self.fetch(left, width, first).number(), self.fetch(right, width, second).number()]
    }

    fn unary(&mut self, op: UnaryOp, to: Register, from: Operand) {
        match (op, from) {
            (UnaryOp::Move, _) => self.copy(to, from),
            (UnaryOp::LoadByte, Operand::Memory(address)) => self.load(Width::Byte, to, address),
            (UnaryOp::ZeroExtend, Operand::Memory(address)) => self.load(Width::Half, to, address),
            (UnaryOp::AddressOf, Operand::Memory(Address { mut base, index, shift, offset })) => {
                if let Some(index) = index {
                    self.out.add_shifted(to.number(), base.number(), index, shift);
                    base = to;
                }
                let offset = i64::from(offset).into();
                self.integer(IntegerOp::Add, Width::Word, to.number(), base.into(), offset);
            }
            _ => {
                let (opcode, class) = of_unary(op);
                let from = self.fetch(from, Width::Word, SCRATCH[class as usize][0]);
                self.out.instruction(opcode, to.number(), from.number(), 0);
            }
        }
    }

    fn integer(&mut self, op: IntegerOp, width: Width, to: u32, left: Operand, right: Operand) {
        let with_constant = match (op, right) {
            (IntegerOp::Add, Operand::Constant(constant)) => adding(constant),
            (IntegerOp::Subtract, Operand::Constant(constant)) => adding(constant.wrapping_neg()),
            _ => None,
        };
        if let (Some(opcode), Operand::Register(left)) = (with_constant, left) {
            return self.out.instruction(sized(opcode, width), to, left.number(), 0);
        }
        let [left, right] = self.fetch_both(Class::General, width, left, right);
        if op == IntegerOp::Remainder {
            self.out.instruction(sized(of_integer(op), width), LINK, left, right);
            self.out.instruction(sized(MULTIPLY_SUBTRACT, width) | left << 10, to, LINK, right);
        } else {
            self.out.instruction(sized(of_integer(op), width), to, left, right);
        }
    }

    fn float(&mut self, op: FloatOp, to: u32, left: Operand, right: Operand) {
        let [left, right] = self.fetch_both(Class::Float, Width::Word, left, right);
        let opcode = of_float(op).unwrap_or_else(|| {
            let (high, low) = if op == FloatOp::Max { (left, right) } else { (right, left) };
            self.out.instruction(COMPARE_FLOATS, 0, high, low);
            SELECT_FLOAT | of_relation(Relation::FloatGreater).0 << 12
        });
        self.out.instruction(opcode, to, left, right);
    }

    /// Makes a test, and returns the flag that is set if it passes.
    fn test(
        &mut self,
        Test { relation, width, holds }: Test,
        left: Operand,
        right: Operand,
    ) -> Flag {
        use Relation::*;
        match (relation, right) {
            (FloatEqual | FloatGreater | FloatGreaterEqual | Unordered, _) => {
                let [left, right] = self.fetch_both(Class::Float, width, left, right);
                self.out.instruction(COMPARE_FLOATS, 0, left, right);
            }
            (ProductOverflows, _) => {
                let [left, right] = self.fetch_both(Class::General, width, left, right);
                self.out.instruction(MULTIPLY_HIGH_SIGNED, LINK, left, right);
                self.out.instruction(of_integer(IntegerOp::Multiply), SPARE, left, right);
                self.out.instruction(SUBTRACT | SETS_FLAGS | RIGHT_SIGN, ZERO, LINK, SPARE);
            }
            (_, Operand::Constant(constant))
                if let Some(opcode) = adding(constant.wrapping_neg()) =>
            {
                let left = self.fetch(left, width, SCRATCH[0][0]);
                self.out.instruction(sized(opcode | SETS_FLAGS, width), ZERO, left.number(), 0);
            }
            _ => {
                let [left, right] = self.fetch_both(Class::General, width, left, right);
                self.out.instruction(sized(SUBTRACT | SETS_FLAGS, width), ZERO, left, right);
            }
        }
        Flag(of_relation(relation).0 ^ u32::from(!holds))
    }
}
