//! Calls, and the other instructions that may run script.

use cheney_bytecode::{FunctionKind, Instruction};

use super::operands::Operand;
use super::translator::Translator;
use crate::machine::interpreter::{Family, Operation};

impl Translator<'_> {
    /// Emits an operation that may run other code, which may assign any global.
    pub fn run_other_code(&mut self, operation: Operation) {
        self.settle_where(|operand| matches!(operand, Operand::Global(_)));
        self.emit_call(operation);
    }

    /// Emits a call whose operands have been popped, and pushes its result.
    fn finish_call(&mut self, operation: Operation) {
        let right = self.stack.depth();
        let target = self.choose_target();
        self.run_other_code(Operation { target, right, ..operation });
        self.push(Operand::Slot(target));
    }

    /// The operation itself moves the callee or the receiver to the base of the new frame.
    pub fn call(&mut self, family: Family, count: u8) {
        self.pop_written(count.into());
        let callee = self.pop();
        let operation = self.unary(family, callee);
        self.finish_call(Operation { count, ..operation });
    }

    pub fn convert_to_string(&mut self) {
        if !matches!(self.top().operand, Operand::Constant(_) | Operand::Literal { .. }) {
            self.call(Family::ToString, 0);
        }
    }

    /// Translates `super.method(...)` in the usual case, when a method's own `this` and one of its
    /// captures are the receiver and the superclass. Tells whether this is that case.
    pub fn invoke_own_super(&mut self, capture: u32) -> bool {
        let Some(Instruction::InvokeSuper(_, count)) = self.peek() else { return false };
        let receiver = self.stack.get(self.stack.depth() - 1 - u32::from(count));
        if self.function.kind != FunctionKind::Method
            || receiver != Operand::Slot(0)
            || self.captures_slot == 0
        {
            return false;
        }
        (self.origin, self.next) = (self.next, self.next + 1);
        self.pop_written(count.into());
        self.pop();
        let operation = self.on_capture(Family::InvokeSuper, capture);
        self.finish_call(Operation { count, key: 0, ..operation });
        true
    }

    pub fn invoke_any_super(&mut self, count: u8) {
        self.pop_written(u32::from(count) + 2);
        self.finish_call(Operation { count, ..Operation::plain(Family::InvokeAnySuper) });
    }

    pub fn import(&mut self) {
        let base = self.depth;
        self.run_other_code(Operation {
            target: base,
            right: base,
            ..Operation::plain(Family::RunModule)
        });
        self.produce(Operation::plain(Family::GetModule));
    }
}
