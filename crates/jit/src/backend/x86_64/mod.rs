//! The encoder for x86-64. It needs SSE2, and SSE4.1 for rounding.

mod assembler;
mod opcodes;

use self::assembler::{Assembler, Flag, Rex};
use self::opcodes::*;
use super::code::Test;
use super::emission::{self, Encoder};
use super::target::{RegisterSet, Target, numbered};
use super::{
    Address, Class, Code, FloatOp, IntegerOp, Label, Op, Operand, Register, Relation, UnaryOp,
    Width,
};

const GENERAL: [Register; 16] =
    numbered(Class::General, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
const RAX: Register = GENERAL[0];
const RCX: Register = GENERAL[1];
const RDX: Register = GENERAL[2];
const XMM15: Register = Register::new(Class::Float, 15);

pub const TARGET: Target = Target {
    allocatable: [
        &numbered(Class::General, [6, 7, 8, 9, 10, 11, 1, 2, 5, 12, 13]),
        &numbered(Class::Float, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]),
    ],
    preserved: RegisterSet::of(&numbered(Class::General, [3, 5, 12, 13, 14, 15])),
    arguments: [&numbered(Class::General, [7, 6, 2, 1, 8, 9]), &numbered(Class::Float, [0, 1])],
    results: [&[RAX, RDX], &numbered(Class::Float, [0])],
    callee: GENERAL[11],
    scratch: [RAX, XMM15],
    machine: GENERAL[15],
    frame: GENERAL[3],
    fuel: GENERAL[14],
    stack: GENERAL[4],
    link: None,
    temporaries,
    emit,
};

fn temporaries(op: IntegerOp, right: Operand) -> RegisterSet {
    use IntegerOp::*;
    RegisterSet::of(match (op, right) {
        (Divide | Remainder, _) => &[RCX, RDX],
        (MultiplyHigh, _) => &[RDX],
        (ShiftLeft | ShiftRight | ShiftRightSigned, Operand::Constant(_)) => &[],
        (ShiftLeft | ShiftRight | ShiftRightSigned, _) => &[RCX],
        _ => &[],
    })
}

fn emit(code: &Code) -> Result<Vec<u8>, String> {
    let mut encoder = X86::default();
    emission::emit(code, &TARGET, &mut encoder);
    #[cfg(target_arch = "x86_64")]
    if encoder.rounds && !std::is_x86_feature_detected!("sse4.1") {
        return Err("this processor lacks an instruction that the code needs".to_owned());
    }
    Ok(encoder.out.finish(code.blocks.len()))
}

#[derive(Default)]
struct X86 {
    out: Assembler,
    rounds: bool,
}

impl Encoder for X86 {
    fn bind(&mut self, label: Label) {
        self.out.bind(label);
    }

    fn encode(&mut self, op: Op, result: Option<Register>, operands: &[Operand]) {
        match (op, result, operands) {
            (Op::Unary(op), Some(to), &[from]) => self.unary(op, to, from),
            (Op::Integer(op, width), Some(to), &[left, right]) => {
                self.integer(op, width, to, left, right)
            }
            (Op::Float(op), Some(to), &[left, right]) => {
                let commutes = matches!(op, FloatOp::Add | FloatOp::Multiply);
                self.in_place(to, left, right, commutes, |this, to, right| {
                    this.out.instruction(Rex::Plain, of_float(op), to.number(), right)
                });
            }
            (Op::Store(width), _, &[place, value]) => self.store(width, place, value),
            (Op::Set(test), Some(to), &[left, right]) => {
                let flag = self.test(test, left, right);
                self.set(flag);
                self.out.instruction(Rex::Plain, LOAD_BYTE, to.number(), RAX.into());
            }
            (Op::Select(test), Some(to), &[left, right, yes, no]) => {
                let is_inverted = yes == to.into();
                let flag = self.test(if is_inverted { !test } else { test }, left, right);
                let (yes, no) = if is_inverted { (no, yes) } else { (yes, no) };
                self.copy(to, no);
                self.out.instruction(Rex::Wide, move_if(flag), to.number(), yes);
            }
            (Op::JumpIf(test, to), _, &[left, right]) => {
                if test.relation == Relation::FloatEqual && !test.holds {
                    self.compare_floats(left, right);
                    self.out.jump(Some(PARITY), to);
                    return self.out.jump(Some(EQUAL.is(false)), to);
                }
                let flag = self.test(test, left, right);
                self.out.jump(Some(flag), to);
            }
            (Op::Jump(to), ..) => self.out.jump(None, to),
            (Op::Call { .. }, _, &[callee]) => self.out.instruction(Rex::Plain, CALL, 2, callee),
            (Op::Return, ..) => self.out.bytes(&[RETURN]),
            _ => unreachable!("no encoder is given {op:?} in this form"),
        }
    }
}

fn rex(width: Width) -> Rex {
    match width {
        Width::Byte => Rex::Bytes,
        Width::Half => Rex::Plain,
        Width::Word => Rex::Wide,
    }
}

/// An operand as the 32 bits of an immediate, if it is a constant that fits.
fn immediate(width: Width, operand: Operand) -> Option<i32> {
    match operand {
        Operand::Constant(constant) if width == Width::Word => i32::try_from(constant).ok(),
        Operand::Constant(constant) => Some(constant as i32),
        _ => None,
    }
}

impl X86 {
    /// Moves 64 bits, and leaves the flags as they are.
    fn copy(&mut self, to: Register, from: Operand) {
        let out = &mut self.out;
        match (to.class(), from) {
            _ if from == to.into() => {}
            (Class::General, Operand::Constant(constant)) if u32::try_from(constant).is_ok() => {
                out.short_form(Rex::Plain, LOAD_CONSTANT, to);
                out.bytes(&(constant as u32).to_le_bytes());
            }
            (Class::General, Operand::Constant(constant)) if i32::try_from(constant).is_ok() => {
                out.instruction(Rex::Wide, STORE_CONSTANT, 0, to.into());
                out.bytes(&(constant as i32).to_le_bytes());
            }
            (Class::General, Operand::Register(float)) if float.class() == Class::Float => {
                out.instruction(Rex::Wide, BITS_OF_FLOAT, float.number(), to.into())
            }
            (Class::General, _) => out.instruction(Rex::Wide, LOAD, to.number(), from),
            (Class::Float, Operand::Register(register)) => match register.class() {
                Class::General => out.instruction(Rex::Wide, FLOAT_OF_BITS, to.number(), from),
                Class::Float => out.instruction(Rex::Plain, COPY_FLOAT, to.number(), from),
            },
            (Class::Float, Operand::Constant(0)) => {
                out.instruction(Rex::Plain, XOR_FLOAT, to.number(), to.into())
            }
            (Class::Float, _) => out.instruction(Rex::Plain, LOAD_FLOAT, to.number(), from),
        }
    }

    /// The register that has an operand, which is `scratch` unless it is in one already.
    fn fetch(&mut self, operand: Operand, scratch: Register) -> Register {
        let Operand::Register(register) = operand else {
            self.copy(scratch, operand);
            return scratch;
        };
        register
    }

    fn store(&mut self, width: Width, place: Operand, value: Operand) {
        if let Some(constant) = immediate(width, value).filter(|_| width != Width::Byte) {
            self.out.instruction(rex(width), STORE_CONSTANT, 0, place);
            return self.out.bytes(&constant.to_le_bytes());
        }
        let value = self.fetch(value, RAX);
        match (value.class(), width) {
            (Class::Float, _) => {
                self.out.instruction(Rex::Plain, STORE_FLOAT, value.number(), place)
            }
            (_, Width::Byte) => self.out.instruction(Rex::Bytes, STORE_BYTE, value.number(), place),
            _ => self.out.instruction(rex(width), STORE, value.number(), place),
        }
    }

    fn unary(&mut self, op: UnaryOp, to: Register, from: Operand) {
        let (rex, opcode) = match op {
            UnaryOp::Move => return self.copy(to, from),
            UnaryOp::LoadByte => (Rex::Plain, LOAD_BYTE),
            UnaryOp::ZeroExtend => (Rex::Plain, LOAD),
            UnaryOp::SignExtend => (Rex::Wide, SIGN_EXTEND),
            UnaryOp::AddressOf => (Rex::Wide, ADDRESS_OF),
            UnaryOp::ToInteger => (Rex::Wide, TO_INTEGER),
            UnaryOp::ToFloat => {
                // The conversion keeps half of the register, and so would wait for its last writer.
                self.copy(to, 0.into());
                (Rex::Wide, TO_FLOAT)
            }
            _ => return self.on_one_float(op, to, from),
        };
        self.out.instruction(rex, opcode, to.number(), from);
    }

    fn on_one_float(&mut self, op: UnaryOp, to: Register, from: Operand) {
        self.copy(to, from);
        let mode = match op {
            UnaryOp::Sqrt => return self.out.instruction(Rex::Plain, SQRT, to.number(), to.into()),
            UnaryOp::Floor => 1,
            UnaryOp::Ceil => 2,
            UnaryOp::Trunc => 3,
            _ => {
                let (opcode, mask) =
                    if op == UnaryOp::Abs { (AND_FLOAT, i64::MAX) } else { (XOR_FLOAT, i64::MIN) };
                self.copy(XMM15, mask.into());
                return self.out.instruction(Rex::Plain, opcode, to.number(), XMM15.into());
            }
        };
        self.rounds = true;
        self.out.instruction(Rex::Plain, ROUND, to.number(), to.into());
        self.out.bytes(&[mode]);
    }

    /// Computes `to = left op right`, by an instruction that overwrites its left operand.
    fn in_place(
        &mut self,
        to: Register,
        mut left: Operand,
        mut right: Operand,
        commutes: bool,
        operate: impl FnOnce(&mut X86, Register, Operand),
    ) {
        if commutes && (right == to.into() || matches!(left, Operand::Constant(_))) {
            std::mem::swap(&mut left, &mut right);
        }
        let loses_right = left != to.into() && right.reads(to);
        let work = if loses_right { TARGET.scratch[to.class() as usize] } else { to };
        self.copy(work, left);
        operate(self, work, right);
        self.copy(to, work.into());
    }

    fn integer(
        &mut self,
        op: IntegerOp,
        width: Width,
        to: Register,
        left: Operand,
        right: Operand,
    ) {
        use IntegerOp::*;
        let group = match (op, left, right, immediate(width, right)) {
            (Add, Operand::Register(base), _, Some(offset)) if base != to => {
                return self.out.instruction(
                    rex(width),
                    ADDRESS_OF,
                    to.number(),
                    base.at(offset).into(),
                );
            }
            (Add, Operand::Register(base), Operand::Register(index), _)
                if base != to && index != to =>
            {
                let sum = Address { index: Some(index), ..base.at(0) };
                return self.out.instruction(rex(width), ADDRESS_OF, to.number(), sum.into());
            }
            (Multiply, Operand::Register(_), _, Some(factor)) => {
                self.out.instruction(rex(width), MULTIPLY_BY_CONSTANT, to.number(), left);
                return self.out.bytes(&factor.to_le_bytes());
            }
            (Multiply, ..) => {
                return self.in_place(to, left, right, true, |this, to, right| {
                    this.out.instruction(rex(width), MULTIPLY, to.number(), right)
                });
            }
            (MultiplyHigh | Divide | Remainder, ..) => {
                return self.on_pair(op, width, to, left, right);
            }
            (ShiftLeft | ShiftRight | ShiftRightSigned, ..) => {
                return self.shift(op, width, to, left, right);
            }
            (Add, ..) => Group::Add,
            (Subtract, ..) => Group::Subtract,
            (And, ..) => Group::And,
            (Or, ..) => Group::Or,
            (Xor, ..) => Group::Xor,
        };
        self.in_place(to, left, right, op != Subtract, |this, to, right| {
            this.arithmetic(group, width, to.into(), right)
        });
    }

    /// Encodes one of a group of instructions that have the same forms. One operand is a register,
    /// or else the right is an immediate.
    fn arithmetic(&mut self, group: Group, width: Width, left: Operand, right: Operand) {
        let rex = rex(width);
        match (left, right, immediate(width, right)) {
            (_, _, Some(constant)) if i8::try_from(constant).is_ok() => {
                self.out.instruction(rex, WITH_BYTE, group as u32, left);
                self.out.bytes(&[constant as u8]);
            }
            (_, _, Some(constant)) => {
                self.out.instruction(rex, WITH_CONSTANT, group as u32, left);
                self.out.bytes(&constant.to_le_bytes());
            }
            (Operand::Register(to), ..) => {
                self.out.instruction(rex, group.to_register(), to.number(), right)
            }
            _ => {
                let right = self.fetch(right, RAX);
                self.out.instruction(rex, group.to_memory(), right.number(), left);
            }
        }
    }

    /// The instructions that work on `rdx` and `rax` as one number.
    fn on_pair(
        &mut self,
        op: IntegerOp,
        width: Width,
        to: Register,
        left: Operand,
        right: Operand,
    ) {
        self.copy(RAX, left);
        if op == IntegerOp::MultiplyHigh {
            self.out.instruction(rex(width), ON_PAIR, 4, right);
        } else {
            self.copy(RCX, right);
            self.copy(RDX, 0.into());
            self.out.instruction(rex(width), ON_PAIR, 6, RCX.into());
        }
        self.copy(to, if op == IntegerOp::Divide { RAX } else { RDX }.into());
    }

    fn shift(&mut self, op: IntegerOp, width: Width, to: Register, left: Operand, right: Operand) {
        let field = match op {
            IntegerOp::ShiftLeft => 4,
            IntegerOp::ShiftRight => 5,
            _ => 7,
        };
        if let Operand::Constant(distance) = right {
            self.copy(to, left);
            self.out.instruction(rex(width), SHIFT_BY_CONSTANT, field, to.into());
            return self.out.bytes(&[distance as u8]);
        }
        self.copy(RAX, left);
        self.copy(RCX, right);
        self.out.instruction(rex(width), SHIFT, field, RAX.into());
        self.copy(to, RAX.into());
    }

    /// Sets the low byte of `rax` from a flag.
    fn set(&mut self, flag: Flag) {
        self.out.instruction(Rex::Plain, set_if(flag), 0, RAX.into());
    }

    fn compare_floats(&mut self, left: Operand, right: Operand) {
        let left = self.fetch(left, XMM15);
        self.out.instruction(Rex::Plain, COMPARE_FLOATS, left.number(), right);
    }

    /// Makes a test, and returns the flag that is set if it passes.
    fn test(&mut self, test: Test, left: Operand, right: Operand) -> Flag {
        use Relation::*;
        match test.relation {
            Equal | Less | Greater | Below | Above => match (left, right) {
                (Operand::Register(register), Operand::Constant(0)) => {
                    self.out.instruction(rex(test.width), TEST, register.number(), left)
                }
                (Operand::Constant(_), _) => {
                    self.copy(RAX, left);
                    self.arithmetic(Group::Compare, test.width, RAX.into(), right);
                }
                _ => self.arithmetic(Group::Compare, test.width, left, right),
            },
            ProductOverflows => {
                self.copy(RAX, left);
                self.out.instruction(Rex::Wide, MULTIPLY, RAX.number(), right);
            }
            FloatGreater | FloatGreaterEqual | Unordered => self.compare_floats(left, right),
            FloatEqual => {
                // NaN sets the flag for equality too.
                self.compare_floats(left, right);
                self.set(EQUAL);
                self.out.bytes(&BOTH_EQUAL_AND_ORDERED);
            }
        }
        of_relation(test.relation).is(test.holds)
    }
}
