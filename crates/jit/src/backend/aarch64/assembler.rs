//! The words of AArch64 instructions: constants, addresses and branches.

use crate::backend::{Address, Label, Register};

/// In most places this number means a register that reads as zero. In the rest it is the stack pointer.
pub const ZERO: u32 = 31;
pub const ADD: u32 = 0x8B00_0000;
const MOVE_INVERTED: u32 = 0x9280_0000;
const MOVE_ZEROING: u32 = 0xD280_0000;
const MOVE_KEEPING: u32 = 0xF280_0000;
const BRANCH: u32 = 0x1400_0000;
const BRANCH_IF: u32 = 0x5400_0000;
/// A conditional branch goes at most this many instructions each way.
const REACH: usize = 1 << 18;

/// The number of a condition. Its lowest bit negates it.
#[derive(Clone, Copy)]
pub struct Flag(pub u32);

/// A load or a store, in its form with an unscaled offset. The top two bits give its size.
#[derive(Clone, Copy)]
pub struct Access(pub u32);

#[derive(Default)]
pub struct Assembler {
    words: Vec<u32>,
    labels: Vec<(Label, usize)>,
    branches: Vec<(usize, Option<Flag>, Label)>,
}

impl Assembler {
    /// Adds an instruction with a destination and up to two sources.
    pub fn instruction(&mut self, opcode: u32, to: u32, left: u32, right: u32) {
        self.words.push(opcode | right << 16 | left << 5 | to);
    }

    pub fn bind(&mut self, label: Label) {
        self.labels.push((label, self.words.len()));
    }

    pub fn jump(&mut self, flag: Option<Flag>, to: Label) {
        self.branches.push((self.words.len(), flag, to));
        self.words.push(0);
    }

    /// Builds a constant from 16 bits at a time, and skips those that are all zeros or all ones.
    pub fn constant(&mut self, to: u32, constant: i64) {
        let parts = [0, 1, 2, 3].map(|place| (place, (constant >> (16 * place)) as u16));
        let count = |filler| parts.iter().filter(|&&(_, part)| part == filler).count();
        let (filler, opcode) =
            if count(u16::MAX) > count(0) { (u16::MAX, MOVE_INVERTED) } else { (0, MOVE_ZEROING) };
        let mut needed = parts.into_iter().filter(|&(_, part)| part != filler);
        let (place, first) = needed.next().unwrap_or((0, filler));
        self.instruction(opcode | place << 21, to, (first ^ filler).into(), 0);
        for (place, part) in needed {
            self.instruction(MOVE_KEEPING | place << 21, to, part.into(), 0);
        }
    }

    /// Adds `index << shift` to a register that is not the stack pointer.
    pub fn add_shifted(&mut self, to: u32, base: u32, index: Register, shift: u8) {
        self.instruction(ADD | u32::from(shift) << 10, to, base, index.number());
    }

    /// Loads or stores `register`. It may overwrite `spare`, which is no part of the address.
    pub fn access(&mut self, Access(opcode): Access, register: u32, at: Address, spare: u32) {
        const SCALED_OFFSET: u32 = 1 << 24;
        const REGISTER_OFFSET: u32 = 0x0020_6800;
        let size = 1 << (opcode >> 30);
        let mut base = at.base.number();
        let offset = match at.offset {
            0.. if at.offset % size == 0 && at.offset / size < 1 << 12 => {
                SCALED_OFFSET | ((at.offset / size) as u32) << 10
            }
            -256..256 => (at.offset as u32 & 0x1FF) << 12,
            _ => {
                self.constant(spare, at.offset.into());
                at.index
                    .into_iter()
                    .for_each(|index| self.add_shifted(spare, spare, index, at.shift));
                return self.instruction(opcode | REGISTER_OFFSET, register, base, spare);
            }
        };
        if let Some(index) = at.index {
            self.add_shifted(spare, base, index, at.shift);
            base = spare;
        }
        self.instruction(opcode | offset, register, base, 0);
    }

    pub fn finish(mut self, labels: usize) -> Result<Vec<u8>, String> {
        if self.words.len() >= REACH {
            return Err("the code is too long for its branches".to_owned());
        }
        let mut places = vec![0; labels];
        self.labels.iter().for_each(|&(label, place)| places[label.0 as usize] = place);
        for (at, flag, to) in self.branches {
            let distance = places[to.0 as usize].wrapping_sub(at) as u32;
            self.words[at] = match flag {
                None => BRANCH | distance & 0x3FF_FFFF,
                Some(Flag(flag)) => BRANCH_IF | (distance & 0x7_FFFF) << 5 | flag,
            };
        }
        Ok(self.words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}
