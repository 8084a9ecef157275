//! Writes low-level code, one block at a time.

use cheney_layout::object::WORD;

use super::code::{Block, Instruction, Operands};
use super::{
    Address, Class, Code, Condition, Convention, FloatOp, IntegerOp, Label, Op, Operand, Register,
    STACK, SideExit, UnaryOp, Width,
};

/// How many instructions are searched for the load of a register.
const RECENT: usize = 12;

/// The code so far. Each block must be ended before the next is entered.
pub struct Writer {
    pub(super) code: Code,
}

impl Writer {
    /// Starts a function. The parameters of the first block to be entered are the function's.
    pub fn new(convention: Convention) -> Writer {
        let code = Code {
            convention,
            blocks: Vec::new(),
            written: Vec::new(),
            instructions: Vec::new(),
            registers: Register::PHYSICAL,
            frame_words: 0,
            side_exit: None,
        };
        Writer { code }
    }

    pub fn finish(self, side_exit: Option<SideExit>) -> Code {
        Code { side_exit, ..self.code }
    }

    pub fn register(&mut self, class: Class) -> Register {
        let register = Register::new(class, self.code.registers as u32 / 2);
        self.code.registers += 2;
        register
    }

    /// Adds a word to the native frame.
    pub fn frame_word(&mut self) -> Address {
        self.code.frame_words += 1;
        STACK.at((self.code.frame_words - 1) as i32 * WORD as i32)
    }

    /// Makes a block. A cold one is placed out of the way, and has no say in the choice of registers.
    pub fn block_with(&mut self, is_cold: bool) -> Label {
        self.code.blocks.push(Block { is_cold, ..Block::default() });
        Label(self.code.blocks.len() as u32 - 1)
    }

    /// Makes a block that is as cold as the current one.
    pub fn block(&mut self) -> Label {
        self.block_with(self.code.written.last().is_some_and(|&label| self.code[label].is_cold))
    }

    pub fn cold_block(&mut self) -> Label {
        self.block_with(true)
    }

    pub fn param(&mut self, label: Label, class: Class) -> Register {
        let param = self.register(class);
        self.code[label].params.push(param);
        param
    }

    /// Whether any code so far goes to a block.
    pub fn is_target(&self, label: Label) -> bool {
        self.code[label].is_target
    }

    pub fn enter(&mut self, label: Label) {
        let start = self.code.instructions.len();
        self.code[label].body = start..start;
        self.code.written.push(label);
    }

    pub(super) fn push(&mut self, op: Op, result: Option<Register>, operands: Operands) {
        self.code.instructions.push(Instruction { op, result, operands });
        let current = *self.code.written.last().expect("a block has been entered");
        self.code[current].body.end += 1;
    }

    /// Adds an instruction whose result goes to a register that exists.
    pub fn assign(&mut self, result: Register, op: Op, operands: &[Operand]) {
        self.push(op, Some(result), Operands::from_slice(operands));
    }

    fn compute(&mut self, class: Class, op: Op, operands: &[Operand]) -> Register {
        let result = self.register(class);
        self.assign(result, op, operands);
        result
    }

    pub fn copy(&mut self, class: Class, operand: impl Into<Operand>) -> Register {
        self.compute(class, Op::MOVE, &[operand.into()])
    }

    pub fn load(&mut self, address: Address) -> Register {
        self.copy(Class::General, address)
    }

    /// An operand in a register of some class, to which it is moved if need be.
    pub fn in_register(&mut self, class: Class, operand: impl Into<Operand>) -> Register {
        match operand.into() {
            Operand::Register(register) if register.class() == class => register,
            Operand::Register(register) => {
                // A second load is quicker than a move between the classes.
                let source = self.just_loaded(register).map_or(register.into(), Operand::from);
                self.copy(class, source)
            }
            other => self.copy(class, other),
        }
    }

    /// Where a register has just been loaded from, if that address is sure to have the same word still.
    fn just_loaded(&self, register: Register) -> Option<Address> {
        let body = self.code.body(*self.code.written.last()?);
        let recent = &body[body.len().saturating_sub(RECENT)..];
        let place = recent.iter().rposition(|instruction| instruction.result == Some(register))?;
        let (Op::MOVE, &[Operand::Memory(from)]) = (recent[place].op, &recent[place].operands[..])
        else {
            return None;
        };
        let is_harmless = |later: &Instruction| {
            !matches!(later.op, Op::Store(_) | Op::Call { .. })
                && later.result.is_none_or(|result| !Operand::Memory(from).reads(result))
        };
        recent[place..].iter().all(is_harmless).then_some(from)
    }

    pub fn unary(&mut self, op: UnaryOp, operand: impl Into<Operand>) -> Register {
        use UnaryOp::*;
        let class = match op {
            Move | LoadByte | ZeroExtend | SignExtend | AddressOf | ToInteger => Class::General,
            ToFloat | Negate | Abs | Sqrt | Floor | Ceil | Trunc => Class::Float,
        };
        self.compute(class, Op::Unary(op), &[operand.into()])
    }

    pub fn integer(
        &mut self,
        op: IntegerOp,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Register {
        self.integer_of(Width::Word, op, left.into(), right.into())
    }

    pub fn integer_of(
        &mut self,
        width: Width,
        op: IntegerOp,
        left: Operand,
        right: Operand,
    ) -> Register {
        self.compute(Class::General, Op::Integer(op, width), &[left, right])
    }

    pub fn add(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Register {
        self.integer(IntegerOp::Add, left, right)
    }

    pub fn subtract(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Register {
        self.integer(IntegerOp::Subtract, left, right)
    }

    /// Adds a constant to a register, in place.
    pub fn increase(&mut self, register: Register, by: i64) {
        if by != 0 {
            let add = Op::Integer(IntegerOp::Add, Width::Word);
            self.assign(register, add, &[register.into(), by.into()]);
        }
    }

    pub fn float(&mut self, op: FloatOp, left: Operand, right: Operand) -> Register {
        self.compute(Class::Float, Op::Float(op), &[left, right])
    }

    pub fn store(&mut self, address: Address, value: impl Into<Operand>) {
        self.store_of(Width::Word, address, value.into());
    }

    pub fn store_of(&mut self, width: Width, address: Address, value: Operand) {
        self.push(Op::Store(width), None, Operands::from_buf([address.into(), value]));
    }

    /// Gives 1 if a condition holds, and otherwise 0.
    pub fn set(&mut self, condition: Condition) -> Register {
        self.compute(Class::General, Op::Set(condition.test), &condition.operands)
    }

    /// Chooses between two general registers or constants, without a branch.
    pub fn select(
        &mut self,
        Condition { test, operands: [left, right] }: Condition,
        yes: impl Into<Operand>,
        no: impl Into<Operand>,
    ) -> Register {
        self.compute(Class::General, Op::Select(test), &[left, right, yes.into(), no.into()])
    }

    /// Calls the address in `operands[0]` with the other operands, none of which is in memory. A
    /// constant is passed in a general register.
    pub fn call(
        &mut self,
        convention: Convention,
        operands: &[Operand],
        results: &[Class],
    ) -> Option<Register> {
        let result = results.first().map(|&class| self.register(class));
        let call = Op::Call { convention, returns_fuel: results.len() > 1 };
        self.push(call, result, Operands::from_slice(operands));
        result
    }

    /// Takes the side exit unless a condition holds.
    pub fn guard(&mut self, condition: Condition, number: u32, saved: &[Operand]) {
        let mut operands = Operands::from_buf(condition.operands);
        operands.extend_from_slice(saved);
        self.push(Op::Guard(condition.test, number), None, operands);
    }

    /// Ends the block with the side exit.
    pub fn exit(&mut self, number: u32, saved: &[Operand]) {
        self.push(Op::Exit(number), None, Operands::from_slice(saved));
    }

    /// Ends the block. No argument is in memory.
    pub fn jump(&mut self, to: Label, args: &[Operand]) {
        self.code[to].is_target = true;
        self.push(Op::Jump(to), None, Operands::from_slice(args));
    }

    pub fn branch(&mut self, condition: Condition, yes: Label, no: Label) {
        self.code[yes].is_target = true;
        self.code[no].is_target = true;
        self.push(Op::Branch(condition.test, yes, no), None, condition.operands.into());
    }

    /// Continues in a new block if a condition holds, and otherwise branches to `other`.
    pub fn continue_if(&mut self, condition: Condition, other: Label) {
        let next = self.block();
        self.branch(condition, next, other);
        self.enter(next);
    }

    /// Ends the block. The results go in general registers.
    pub fn return_with(&mut self, results: &[Operand]) {
        self.push(Op::Return, None, Operands::from_slice(results));
    }
}
