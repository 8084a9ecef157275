//! What the allocator needs to know of a processor.

use std::ops::{BitAnd, BitOr, Not};

use super::code::Instruction;
use super::{Class, Code, Convention, IntegerOp, Op, Operand, Register, aarch64, x86_64};

/// This processor. Both are always compiled, so that both are checked.
pub const HOST: &Target =
    if cfg!(target_arch = "aarch64") { &aarch64::TARGET } else { &x86_64::TARGET };

/// The register that has the address of the machine, in every unit and stub.
pub const MACHINE: Register = HOST.machine;
/// The register that has the address of the running unit's slot 0.
pub const FRAME: Register = HOST.frame;
/// The register that has the rest of the slice of fuel.
pub const FUEL: Register = HOST.fuel;
/// The native stack pointer.
pub const STACK: Register = HOST.stack;

/// A processor. Each array has an item for each [`Class`].
pub struct Target {
    /// The registers that hold values, best first.
    pub allocatable: [&'static [Register]; 2],
    /// The registers that the system's convention preserves.
    pub preserved: RegisterSet,
    pub arguments: [&'static [Register]; 2],
    pub results: [&'static [Register]; 2],
    /// Holds the address that a call goes to. It holds no argument.
    pub callee: Register,
    /// These hold no value between instructions. Of the moves, only one to memory changes the general
    /// one, and none changes the other.
    pub scratch: [Register; 2],
    pub machine: Register,
    pub frame: Register,
    pub fuel: Register,
    pub stack: Register,
    /// The register in which a call leaves the return address, unless it pushes that.
    pub link: Option<Register>,
    /// The allocatable registers that an operation overwrites, given its right operand.
    pub temporaries: fn(IntegerOp, Operand) -> RegisterSet,
    pub emit: fn(&Code) -> Result<Vec<u8>, String>,
}

impl Target {
    /// The allocatable registers that a call may overwrite.
    pub fn clobbered_by(&self, convention: Convention) -> RegisterSet {
        let all = self.allocatable.map(RegisterSet::of);
        match convention {
            Convention::System => (all[0] | all[1]) & !self.preserved,
            Convention::Unit => all[0] | all[1],
            Convention::Preserving => RegisterSet::EMPTY,
        }
    }

    /// The allocatable registers that an instruction may overwrite, besides its result.
    pub fn clobbered_in(&self, instruction: &Instruction) -> RegisterSet {
        match instruction.op {
            Op::Call { convention, .. } => self.clobbered_by(convention),
            Op::Integer(op, _) => (self.temporaries)(op, instruction.operands[1]),
            _ => RegisterSet::EMPTY,
        }
    }

    /// The register for each of some arguments, given their classes.
    pub fn registers_for(
        &self,
        classes: impl Iterator<Item = Class>,
    ) -> impl Iterator<Item = Register> {
        let mut unused = self.arguments.map(<[Register]>::iter);
        classes.map(move |class| *unused[class as usize].next().expect("arguments are few"))
    }
}

/// Some of the processor's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);

    pub const fn of(mut registers: &[Register]) -> RegisterSet {
        let mut bits = 0;
        while let [first, rest @ ..] = registers {
            bits |= 1 << first.index();
            registers = rest;
        }
        RegisterSet(bits)
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.index() & 1 == 1
    }

    /// Adds a register if `is_in`, and otherwise removes it.
    pub fn put(&mut self, register: Register, is_in: bool) {
        self.0 = self.0 & !(1 << register.index()) | u64::from(is_in) << register.index();
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }
}

impl Iterator for RegisterSet {
    type Item = Register;

    fn next(&mut self) -> Option<Register> {
        let lowest = (self.0 != 0).then(|| Register(self.0.trailing_zeros()))?;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl Not for RegisterSet {
    type Output = RegisterSet;

    fn not(self) -> RegisterSet {
        RegisterSet(!self.0)
    }
}

/// The registers of one class that have these numbers.
pub const fn numbered<const COUNT: usize>(
    class: Class,
    numbers: [u32; COUNT],
) -> [Register; COUNT] {
    let (mut registers, mut index) = ([Register(0); COUNT], 0);
    while index < COUNT {
        registers[index] = Register::new(class, numbers[index]);
        index += 1;
    }
    registers
}
