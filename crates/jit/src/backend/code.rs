//! Low-level code: instructions that are close to any 64-bit processor's.
//!
//! A virtual register may be assigned more than once, as a reference is when it is reloaded after a
//! collection. Any operand may be a register, a constant or a word in memory, and each processor's
//! encoder uses its scratch registers for the forms that it lacks.

use std::ops::{Index, IndexMut, Not, Range};

use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Float,
}

/// One of the processor's registers, or a virtual one. The lowest bit is its class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register(pub(super) u32);

impl Register {
    /// The indexes below this are the processor's.
    pub(super) const PHYSICAL: usize = 64;

    pub(super) const fn new(class: Class, number: u32) -> Register {
        Register(number << 1 | class as u32)
    }

    pub const fn class(self) -> Class {
        if self.0 & 1 == 0 { Class::General } else { Class::Float }
    }

    /// The register's number within its class.
    pub(super) const fn number(self) -> u32 {
        self.0 >> 1
    }

    /// The register's place in a table of both classes.
    pub(super) const fn index(self) -> usize {
        self.0 as usize
    }

    pub(super) const fn is_virtual(self) -> bool {
        self.index() >= Register::PHYSICAL
    }

    /// The address that is `offset` bytes past the one in this register.
    pub const fn at(self, offset: i32) -> Address {
        Address { base: self, index: None, shift: 0, offset }
    }
}

/// `base + (index << shift) + offset`, where `shift` is at most 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Register,
    pub index: Option<Register>,
    pub shift: u8,
    pub offset: i32,
}

impl Address {
    #[must_use]
    pub fn plus(self, bytes: i32) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}

/// A constant that is used as a double has the double's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Constant(i64),
    Memory(Address),
}

impl Operand {
    /// The registers that are read to get the operand.
    pub(super) fn registers(self) -> impl Iterator<Item = Register> {
        let (first, second) = match self {
            Operand::Register(register) => (Some(register), None),
            Operand::Constant(_) => (None, None),
            Operand::Memory(address) => (Some(address.base), address.index),
        };
        first.into_iter().chain(second)
    }

    pub(super) fn reads(self, register: Register) -> bool {
        self.registers().any(|read| read == register)
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<i64> for Operand {
    fn from(constant: i64) -> Operand {
        Operand::Constant(constant)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Operand {
        Operand::Memory(address)
    }
}

/// How many of the low bits an instruction uses. The higher bits of its result are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Only for loads and stores.
    Byte,
    Half,
    Word,
}

/// Division and the high product are unsigned. A shift's distance is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The left operand if it is less, and otherwise the right.
    Min,
    /// The left operand if it is greater, and otherwise the right.
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// Copies 64 bits, to a register of either class.
    Move,
    /// Reads a byte from memory.
    LoadByte,
    /// Takes the low 32 bits of a register, or 32 bits from memory.
    ZeroExtend,
    SignExtend,
    /// Computes the address of a memory operand.
    AddressOf,
    ToFloat,
    /// Rounds towards zero. For NaN or a double out of range, the result depends on the processor.
    ToInteger,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
}

/// What may be true of two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Less,
    Greater,
    /// Less, as unsigned numbers.
    Below,
    Above,
    /// Their signed product does not fit in 64 bits.
    ProductOverflows,
    FloatEqual,
    FloatGreater,
    FloatGreaterEqual,
    /// One is NaN.
    Unordered,
}

/// Whether a relation holds, or whether it does not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Test {
    pub relation: Relation,
    pub width: Width,
    pub holds: bool,
}

impl Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        Test { holds: !self.holds, ..self }
    }
}

/// A test with its operands. It is computed by each instruction that uses it.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub(super) test: Test,
    pub(super) operands: [Operand; 2],
}

impl Relation {
    /// The condition that the relation holds between two words.
    pub fn of(self, left: impl Into<Operand>, right: impl Into<Operand>) -> Condition {
        let test = Test { relation: self, width: Width::Word, holds: true };
        Condition { test, operands: [left.into(), right.into()] }
    }
}

impl Condition {
    /// The same comparison of integers, on 32 bits.
    #[must_use]
    pub fn on_halves(self) -> Condition {
        Condition { test: Test { width: Width::Half, ..self.test }, ..self }
    }

    /// The condition that this one has the given truth.
    #[must_use]
    pub fn is(self, truth: bool) -> Condition {
        if truth { self } else { !self }
    }
}

impl Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition { test: !self.test, ..self }
    }
}

/// Which registers a function preserves. All take their arguments in the system's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// System V on x86-64, whatever the system, and the standard one on AArch64.
    System,
    /// It preserves only the registers for the machine and the frame.
    Unit,
    /// It preserves every register that holds a value, and takes no arguments.
    Preserving,
}

/// The number of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub(super) u32);

/// An opcode. If it has a test, its first two operands are the test's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Unary(UnaryOp),
    Integer(IntegerOp, Width),
    Float(FloatOp),
    /// Writes its second operand to its first.
    Store(Width),
    /// Gives 1 if the test passes, and otherwise 0.
    Set(Test),
    /// Gives its third operand if the test passes, and otherwise its fourth.
    Select(Test),
    /// Calls its first operand with the others. If it `returns_fuel`, that is a second result.
    Call {
        convention: Convention,
        returns_fuel: bool,
    },
    /// Unless the test passes, takes the [`SideExit`] with this number and its other operands.
    Guard(Test, u32),
    /// Leaves its block if the test passes. It is only in code that has been allocated.
    JumpIf(Test, Label),

    /// Takes the [`SideExit`] with this number and its operands.
    Exit(u32),
    /// Gives its operands to a block's parameters.
    Jump(Label),
    /// Goes to the first block if the test passes. Neither block has parameters.
    Branch(Test, Label, Label),
    Return,
}

impl Op {
    pub const MOVE: Op = Op::Unary(UnaryOp::Move);

    /// The place of the first operand that only a side exit reads.
    pub(super) fn first_saved(self) -> usize {
        match self {
            Op::Guard(..) => 2,
            Op::Exit(_) => 0,
            _ => usize::MAX,
        }
    }
}

pub type Operands = SmallVec<[Operand; 2]>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<Register>,
    pub operands: Operands,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: SmallVec<[Register; 4]>,
    /// The block's instructions. Only the last ends it.
    pub body: Range<usize>,
    pub is_cold: bool,
    pub is_target: bool,
}

/// Where a failed guard goes. Until then, the values that it saves may be anywhere, so they never
/// compete with others for registers.
#[derive(Clone, Copy, Debug)]
pub struct SideExit {
    /// A block that uses no value from any other.
    pub block: Label,
    /// Gets the guard's number, as 32 bits.
    pub number: Address,
    /// Gets the first saved value, and the others follow it.
    pub saved: Address,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Code {
    pub(super) convention: Convention,
    pub(super) blocks: Vec<Block>,
    /// The blocks in the order of writing, from the entry on. Only a loop's edge goes backwards.
    pub(super) written: Vec<Label>,
    pub(super) instructions: Vec<Instruction>,
    /// One more than the highest index of a register.
    pub(super) registers: usize,
    /// How many words the code uses at the stack pointer.
    pub(super) frame_words: u32,
    pub(super) side_exit: Option<SideExit>,
}

impl Code {
    pub(super) fn body(&self, label: Label) -> &[Instruction] {
        &self.instructions[self[label].body.clone()]
    }

    pub(super) fn successors(&self, label: Label) -> impl Iterator<Item = Label> {
        let (first, second) = match self.instructions[self[label].body.end - 1].op {
            Op::Jump(to) => (Some(to), None),
            Op::Branch(_, yes, no) => (Some(yes), Some(no)),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }
}

impl Index<Label> for Code {
    type Output = Block;

    fn index(&self, label: Label) -> &Block {
        &self.blocks[label.0 as usize]
    }
}

impl IndexMut<Label> for Code {
    fn index_mut(&mut self, label: Label) -> &mut Block {
        &mut self.blocks[label.0 as usize]
    }
}
