//! The bytes of x86-64 instructions, and the distances to labels and constants.

use crate::backend::{Address, Label, Operand, Register};

/// The prefix that an instruction needs, if any, and its opcode's bytes, highest first.
#[derive(Clone, Copy)]
pub struct Opcode(pub Option<u8>, pub u32);

/// What a REX prefix must say, besides the registers' high bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rex {
    Plain,
    /// The operands have 64 bits.
    Wide,
    /// Register numbers 4 to 7 mean the low bytes of those registers.
    Bytes,
}

/// The number of a condition, as jumps, `set` and `cmov` encode it. Its lowest bit negates it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flag(pub u8);

const SHORT_JUMP: usize = 2;
const LONGEST_JUMP: usize = 6;

/// Something at a place in the code that depends on the final layout.
#[derive(Clone, Copy)]
enum Mark {
    Label(Label),
    /// A jump, whose bytes are left out until its length is known.
    Jump(Option<Flag>, Label),
    /// The four bytes before the place are the distance to this constant.
    Constant(usize),
}

#[derive(Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    marks: Vec<(usize, Mark)>,
    /// These follow the code.
    constants: Vec<i64>,
}

impl Assembler {
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn bind(&mut self, label: Label) {
        self.marks.push((self.bytes.len(), Mark::Label(label)));
    }

    pub fn jump(&mut self, flag: Option<Flag>, to: Label) {
        self.marks.push((self.bytes.len(), Mark::Jump(flag, to)));
    }

    fn rex(&mut self, rex: Rex, [field, index, base]: [u32; 3]) {
        let bits = u32::from(rex == Rex::Wide) << 3 | field >> 3 << 2 | index >> 3 << 1 | base >> 3;
        if bits != 0 || rex == Rex::Bytes {
            self.bytes.push(0x40 | bits as u8);
        }
    }

    /// Adds an instruction whose register is in the low bits of its opcode.
    pub fn short_form(&mut self, rex: Rex, opcode: u8, register: Register) {
        self.rex(rex, [0, 0, register.number()]);
        self.bytes.push(opcode | register.number() as u8 & 7);
    }

    /// Adds an instruction that has a ModRM byte. `field` is a register's number, or more of the
    /// opcode. A constant is read from memory, and then no immediate may follow.
    pub fn instruction(&mut self, rex: Rex, opcode: Opcode, field: u32, operand: Operand) {
        let (index, base) = match operand {
            Operand::Register(register) => (0, register.number()),
            Operand::Memory(at) => (at.index.map_or(0, Register::number), at.base.number()),
            Operand::Constant(_) => (0, 0),
        };
        self.bytes.extend(opcode.0);
        self.rex(rex, [field, index, base]);
        let length = opcode.1.ilog2() / u8::BITS + 1;
        (0..length).rev().for_each(|place| self.bytes.push((opcode.1 >> (place * u8::BITS)) as u8));
        match operand {
            Operand::Register(_) => self.fields(0b11, field, base),
            Operand::Memory(address) => self.address(field, address),
            Operand::Constant(constant) => {
                const RELATIVE: u32 = 0b101;
                self.fields(0b00, field, RELATIVE);
                self.bytes(&[0; 4]);
                let known = self.constants.iter().position(|&other| other == constant);
                let index = known.unwrap_or(self.constants.len());
                self.constants.extend(known.is_none().then_some(constant));
                self.marks.push((self.bytes.len(), Mark::Constant(index)));
            }
        }
    }

    /// Adds a ModRM or a SIB byte.
    fn fields(&mut self, high: u32, middle: u32, low: u32) {
        self.bytes.push((high << 6 | (middle & 7) << 3 | low & 7) as u8);
    }

    fn address(&mut self, field: u32, Address { base, index, shift, offset }: Address) {
        // As a base this means that a SIB byte follows, and as an index that there is none.
        const ESCAPE: u32 = 0b100;
        const NEEDS_OFFSET: u32 = 0b101;
        let (mode, offset_bytes) = match i8::try_from(offset) {
            Ok(0) if base.number() & 7 != NEEDS_OFFSET => (0b00, 0),
            Ok(_) => (0b01, 1),
            Err(_) => (0b10, 4),
        };
        if index.is_some() || base.number() & 7 == ESCAPE {
            self.fields(mode, field, ESCAPE);
            self.fields(shift.into(), index.map_or(ESCAPE, Register::number), base.number());
        } else {
            self.fields(mode, field, base.number());
        }
        self.bytes(&offset.to_le_bytes()[..offset_bytes]);
    }

    /// Lays out the code. A jump is short if it would reach even were all jumps long.
    pub fn finish(self, labels: usize) -> Vec<u8> {
        let (mut furthest, mut jumps) = (vec![0; labels], 0);
        for &(at, mark) in &self.marks {
            match mark {
                Mark::Label(label) => furthest[label.0 as usize] = at + jumps * LONGEST_JUMP,
                Mark::Jump(..) => jumps += 1,
                Mark::Constant(_) => {}
            }
        }
        let mut code = Vec::with_capacity(self.bytes.len() + jumps * LONGEST_JUMP);
        let (mut places, mut distances) = (vec![0; labels], Vec::new());
        let (mut copied, mut jumps) = (0, 0);
        for &(at, mark) in &self.marks {
            code.extend_from_slice(&self.bytes[copied..at]);
            copied = at;
            match mark {
                Mark::Label(label) => places[label.0 as usize] = code.len(),
                Mark::Constant(_) => distances.push((code.len(), size_of::<i32>(), mark)),
                Mark::Jump(flag, to) => {
                    let span = furthest[to.0 as usize].abs_diff(at + jumps * LONGEST_JUMP);
                    let is_short = span + SHORT_JUMP <= i8::MAX as usize;
                    jumps += 1;
                    match (flag, is_short) {
                        (None, true) => code.extend([0xEB, 0]),
                        (None, false) => code.extend([0xE9, 0, 0, 0, 0]),
                        (Some(Flag(flag)), true) => code.extend([0x70 | flag, 0]),
                        (Some(Flag(flag)), false) => code.extend([0x0F, 0x80 | flag, 0, 0, 0, 0]),
                    }
                    distances.push((code.len(), if is_short { 1 } else { 4 }, mark));
                }
            }
        }
        code.extend_from_slice(&self.bytes[copied..]);

        const BREAKPOINT: u8 = 0xCC;
        let first_constant = code.len().next_multiple_of(size_of::<i64>());
        code.resize(first_constant, BREAKPOINT);
        code.extend(self.constants.iter().flat_map(|constant| constant.to_le_bytes()));
        for (end, length, mark) in distances {
            let place = match mark {
                Mark::Label(label) | Mark::Jump(_, label) => places[label.0 as usize],
                Mark::Constant(index) => first_constant + index * size_of::<i64>(),
            };
            let distance = place.wrapping_sub(end).to_le_bytes();
            code[end - length..end].copy_from_slice(&distance[..length]);
        }
        code
    }
}
