//! The opcodes that the encoder uses, each with its mnemonic. Integer opcodes are for 64 bits.

use super::assembler::{ADD, Access, Flag, ZERO};
use crate::backend::{Class, FloatOp, IntegerOp, Relation, UnaryOp, Width};

pub const SUBTRACT: u32 = 0xCB00_0000; // sub
pub const ADD_CONSTANT: u32 = 0x9100_0000; // add
pub const SUBTRACT_CONSTANT: u32 = 0xD100_0000; // sub
/// Makes any of the above set the flags.
pub const SETS_FLAGS: u32 = 1 << 29;
/// Makes `sub` use the sign of its right operand.
pub const RIGHT_SIGN: u32 = 0x0080_FC00; // asr #63
pub const OR: u32 = 0xAA00_0000; // orr
pub const MULTIPLY_SUBTRACT: u32 = 0x9B00_8000; // msub
pub const MULTIPLY_HIGH_SIGNED: u32 = 0x9B40_7C00; // smulh
pub const SIGN_EXTEND: u32 = 0x9340_7C00; // sxtw
pub const SELECT: u32 = 0x9A80_0000; // csel
pub const SELECT_OR_INCREMENT: u32 = 0x9A80_0400; // csinc
pub const CALL: u32 = 0xD63F_0000; // blr
pub const RETURN: u32 = 0xD65F_0000; // ret

pub const COPY_FLOAT: u32 = 0x1E60_4000; // fmov
pub const FLOAT_OF_BITS: u32 = 0x9E67_0000; // fmov
pub const BITS_OF_FLOAT: u32 = 0x9E66_0000; // fmov
pub const COMPARE_FLOATS: u32 = 0x1E60_2000; // fcmp
pub const SELECT_FLOAT: u32 = 0x1E60_0C00; // fcsel

/// An integer opcode for either width.
pub fn sized(opcode: u32, width: Width) -> u32 {
    if width == Width::Word { opcode } else { opcode & !(1 << 31) }
}

/// For a remainder, this gives the quotient.
pub fn of_integer(op: IntegerOp) -> u32 {
    match op {
        IntegerOp::Add => ADD,
        IntegerOp::Subtract => SUBTRACT,
        IntegerOp::Multiply => 0x9B00_0000 | ZERO << 10, // madd
        IntegerOp::MultiplyHigh => 0x9BC0_7C00,          // umulh
        IntegerOp::Divide | IntegerOp::Remainder => 0x9AC0_0800, // udiv
        IntegerOp::And => 0x8A00_0000,
        IntegerOp::Or => OR,
        IntegerOp::Xor => 0xCA00_0000,
        IntegerOp::ShiftLeft => 0x9AC0_2000,
        IntegerOp::ShiftRight => 0x9AC0_2400,
        IntegerOp::ShiftRightSigned => 0x9AC0_2800,
    }
}

/// There is none for the minimum or the maximum, as the processor's treat NaN and zeros otherwise.
pub fn of_float(op: FloatOp) -> Option<u32> {
    match op {
        FloatOp::Multiply => Some(0x1E60_0800),
        FloatOp::Divide => Some(0x1E60_1800),
        FloatOp::Add => Some(0x1E60_2800),
        FloatOp::Subtract => Some(0x1E60_3800),
        FloatOp::Min | FloatOp::Max => None,
    }
}

/// The opcode for an operation on a register, and the class of that register.
pub fn of_unary(op: UnaryOp) -> (u32, Class) {
    match op {
        UnaryOp::ZeroExtend => (0x5300_7C00, Class::General), // ubfm
        UnaryOp::SignExtend => (SIGN_EXTEND, Class::General),
        UnaryOp::ToFloat => (0x9E62_0000, Class::General), // scvtf
        UnaryOp::ToInteger => (0x9E78_0000, Class::Float), // fcvtzs
        UnaryOp::Abs => (0x1E60_C000, Class::Float),
        UnaryOp::Negate => (0x1E61_4000, Class::Float),
        UnaryOp::Sqrt => (0x1E61_C000, Class::Float),
        UnaryOp::Ceil => (0x1E64_C000, Class::Float), // frintp
        UnaryOp::Floor => (0x1E65_4000, Class::Float), // frintm
        UnaryOp::Trunc => (0x1E65_C000, Class::Float), // frintz
        UnaryOp::Move | UnaryOp::LoadByte | UnaryOp::AddressOf => {
            unreachable!("it has its own rule")
        }
    }
}

pub fn store(class: Class, width: Width) -> Access {
    Access(match (class, width) {
        (Class::Float, _) => 0xFC00_0000,
        (_, Width::Byte) => 0x3800_0000,
        (_, Width::Half) => 0xB800_0000,
        (_, Width::Word) => 0xF800_0000,
    })
}

pub fn load(class: Class, width: Width) -> Access {
    Access(store(class, width).0 | 1 << 22)
}

/// The flag that is set after the encoder has tested a relation that holds.
pub fn of_relation(relation: Relation) -> Flag {
    Flag(match relation {
        Relation::Equal | Relation::FloatEqual => 0x0,
        Relation::ProductOverflows => 0x1,
        Relation::Below => 0x3,
        Relation::Unordered => 0x6,
        Relation::Above => 0x8,
        Relation::FloatGreaterEqual => 0xA,
        Relation::Less => 0xB,
        Relation::Greater | Relation::FloatGreater => 0xC,
    })
}
