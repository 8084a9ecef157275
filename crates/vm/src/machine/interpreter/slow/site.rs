//! The current operation: its operands, where it came from, and moving on from it.

use cheney_bytecode::Instruction;
use cheney_gc::raw::{Cell, Descriptor};

use crate::machine::interpreter::driver::Step;
use crate::machine::interpreter::{Operation, Source};
use crate::machine::{Machine, Name, Result, Slot};

/// Where the current operation came from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub module: Descriptor,
    /// The index of the function in its module, and of the instruction in that.
    pub function: usize,
    pub index: usize,
}

impl Machine {
    #[inline(always)]
    pub(super) fn operation(&self) -> &Operation {
        self.roots.stack.ip.operation()
    }

    /// A slot of the running frame.
    #[inline(always)]
    pub(super) fn local(&self, index: u32) -> Slot {
        self.roots.stack.base + index as usize
    }

    /// A slot that holds an operand, which is pushed if it is in none.
    #[inline(always)]
    fn operand(&self, source: Source, field: u32) -> Slot {
        match source {
            Source::Slot | Source::Accumulator => self.local(field),
            Source::Constant => self.immediate(self.operation().constant),
            Source::Global => self.cell(Cell(field)).push(),
        }
    }

    #[inline(always)]
    pub(super) fn left_operand(&self) -> Slot {
        self.operand(self.operation().op.form().left, self.operation().left)
    }

    #[inline(always)]
    pub(super) fn right_operand(&self) -> Slot {
        self.operand(self.operation().op.form().right, self.operation().right)
    }

    /// Moves a call's callee or receiver to the base of the new frame, and gives that.
    #[inline(always)]
    pub(super) fn place_callee(&self) -> Slot {
        let operation = self.operation();
        let base = self.local(operation.right);
        match operation.op.form().left {
            Source::Global => self.cell(Cell(operation.left)).store(base),
            _ => self.get(self.local(operation.left)).store(base),
        }
        base
    }

    /// Goes on to the next operation.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Result<Step> {
        let stack = &mut self.roots.stack;
        // SAFETY: only an operation that falls through is advanced from, and none is the last.
        stack.ip = unsafe { stack.ip.add(1) };
        Ok(Step::Continue)
    }

    /// Puts a result in the target slot, and goes on.
    #[inline(always)]
    pub(super) fn deliver(&mut self, result: Slot) -> Result<Step> {
        self.get(result).store(self.local(self.operation().target));
        self.advance()
    }

    /// Takes the operation's jump, which costs fuel if it is backward.
    #[allow(unsafe_code)]
    pub(super) fn jump(&mut self, is_backward: bool) -> Result<Step> {
        self.spend(is_backward.into())?;
        let stack = &mut self.roots.stack;
        // SAFETY: only the slow paths of jumps come here.
        stack.ip = unsafe { stack.ip.jump_target() };
        Ok(Step::Continue)
    }

    pub(super) fn origin(&self) -> Origin {
        let descriptors = &self.roots.descriptors;
        let (function, index) =
            descriptors.locate(self.roots.stack.ip).expect("a script is running");
        let function = descriptors.function(function);
        let index = function.code().sites[index].origin as usize;
        Origin { module: function.module, function: function.index, index }
    }

    pub(super) fn instruction(&self, origin: Origin) -> Instruction {
        self.roots.descriptors.module(origin.module).source().functions[origin.function].code
            [origin.index]
    }

    /// The name that the current operation's instruction uses.
    pub(super) fn name(&self) -> Name {
        use Instruction::*;
        let origin = self.origin();
        match self.instruction(origin) {
            GetGlobal(name)
            | SetGlobal(name)
            | DefineGlobal(name)
            | GetProperty(name)
            | SetProperty(name)
            | GetSuper(name)
            | Invoke(name, _)
            | InvokeSuper(name, _) => {
                self.roots.descriptors.module(origin.module).string(name).clone()
            }
            _ => unreachable!("this instruction has no name"),
        }
    }
}
