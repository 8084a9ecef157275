//! The opcodes that the encoder uses, each with its mnemonic.

use super::assembler::{Flag, Opcode};
use crate::backend::{FloatOp, Relation};

pub const LOAD: Opcode = Opcode(None, 0x8B); // mov
pub const LOAD_BYTE: Opcode = Opcode(None, 0x0FB6); // movzx
pub const LOAD_CONSTANT: u8 = 0xB8; // mov
pub const STORE: Opcode = Opcode(None, 0x89); // mov
pub const STORE_BYTE: Opcode = Opcode(None, 0x88); // mov
pub const STORE_CONSTANT: Opcode = Opcode(None, 0xC7); // mov
pub const SIGN_EXTEND: Opcode = Opcode(None, 0x63); // movsxd
pub const ADDRESS_OF: Opcode = Opcode(None, 0x8D); // lea
pub const WITH_BYTE: Opcode = Opcode(None, 0x83); // any of `Group`
pub const WITH_CONSTANT: Opcode = Opcode(None, 0x81); // any of `Group`
pub const TEST: Opcode = Opcode(None, 0x85); // test
pub const MULTIPLY: Opcode = Opcode(None, 0x0FAF); // imul
pub const MULTIPLY_BY_CONSTANT: Opcode = Opcode(None, 0x69); // imul
pub const ON_PAIR: Opcode = Opcode(None, 0xF7); // mul, div
pub const SHIFT: Opcode = Opcode(None, 0xD3); // shl, shr, sar
pub const SHIFT_BY_CONSTANT: Opcode = Opcode(None, 0xC1); // shl, shr, sar
pub const CALL: Opcode = Opcode(None, 0xFF); // call
pub const RETURN: u8 = 0xC3; // ret
pub const BOTH_EQUAL_AND_ORDERED: [u8; 5] = [0x0F, 0x9B, 0xC4, 0x84, 0xE0]; // setnp ah; test al, ah

pub const LOAD_FLOAT: Opcode = Opcode(Some(0xF2), 0x0F10); // movsd
pub const STORE_FLOAT: Opcode = Opcode(Some(0xF2), 0x0F11); // movsd
pub const COPY_FLOAT: Opcode = Opcode(None, 0x0F28); // movaps
pub const FLOAT_OF_BITS: Opcode = Opcode(Some(0x66), 0x0F6E); // movq
pub const BITS_OF_FLOAT: Opcode = Opcode(Some(0x66), 0x0F7E); // movq
pub const TO_FLOAT: Opcode = Opcode(Some(0xF2), 0x0F2A); // cvtsi2sd
pub const TO_INTEGER: Opcode = Opcode(Some(0xF2), 0x0F2C); // cvttsd2si
pub const AND_FLOAT: Opcode = Opcode(None, 0x0F54); // andps
pub const XOR_FLOAT: Opcode = Opcode(None, 0x0F57); // xorps
pub const SQRT: Opcode = Opcode(Some(0xF2), 0x0F51); // sqrtsd
pub const ROUND: Opcode = Opcode(Some(0x66), 0x0F3A0B); // roundsd
pub const COMPARE_FLOATS: Opcode = Opcode(Some(0x66), 0x0F2E); // ucomisd

pub fn of_float(op: FloatOp) -> Opcode {
    let bytes = match op {
        FloatOp::Add => 0x0F58,
        FloatOp::Multiply => 0x0F59,
        FloatOp::Subtract => 0x0F5C,
        FloatOp::Min => 0x0F5D,
        FloatOp::Divide => 0x0F5E,
        FloatOp::Max => 0x0F5F,
    };
    Opcode(Some(0xF2), bytes)
}

/// The integer instructions that share their forms, with their numbers.
#[derive(Clone, Copy)]
pub enum Group {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

impl Group {
    /// The form whose left operand may be in memory.
    pub fn to_memory(self) -> Opcode {
        Opcode(None, (self as u32) << 3 | 0x01)
    }

    /// The form whose right operand may be in memory.
    pub fn to_register(self) -> Opcode {
        Opcode(None, (self as u32) << 3 | 0x03)
    }
}

pub const EQUAL: Flag = Flag(0x4);
pub const PARITY: Flag = Flag(0xA);

impl Flag {
    /// The flag that is set if this one has the given truth.
    pub fn is(self, truth: bool) -> Flag {
        Flag(self.0 ^ u8::from(!truth))
    }
}

/// The flag that is set after the encoder has tested a relation that holds.
pub fn of_relation(relation: Relation) -> Flag {
    match relation {
        Relation::ProductOverflows => Flag(0x0),
        Relation::Below => Flag(0x2),
        Relation::FloatGreaterEqual => Flag(0x3),
        Relation::Equal => EQUAL,
        Relation::FloatEqual => EQUAL.is(false),
        Relation::Above | Relation::FloatGreater => Flag(0x7),
        Relation::Unordered => PARITY,
        Relation::Less => Flag(0xC),
        Relation::Greater => Flag(0xF),
    }
}

/// `cmov`.
pub fn move_if(flag: Flag) -> Opcode {
    Opcode(None, 0x0F40 | u32::from(flag.0))
}

/// `set`.
pub fn set_if(flag: Flag) -> Opcode {
    Opcode(None, 0x0F90 | u32::from(flag.0))
}
