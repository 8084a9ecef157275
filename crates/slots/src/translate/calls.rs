//! Calls, and the other instructions that may run script.

use cheney_bytecode::{FunctionKind, Instruction};

use super::translator::{Operators, Translator};
use crate::{Call, CaptureIndex, ModuleIndex, Operand, Operation, Slot, StringIndex};

impl Translator<'_> {
    /// Materialises the deferred reads of globals, since other code is about to run and may assign
    /// them.
    pub fn materialise_globals(&mut self) {
        self.materialise_where(|operand| matches!(operand, Operand::Global(_)));
    }

    /// Prepares for an operation that a host type may overload. Its operands must have been popped.
    pub fn allow_for_overload(&mut self) {
        if self.operators == Operators::Overloaded {
            self.materialise_globals();
        }
    }

    /// Emits a call whose operands have been popped, and pushes its result.
    fn finish_call(&mut self, count: u8, operation: impl FnOnce(Call) -> Operation) {
        let base = self.stack.end();
        self.materialise_globals();
        self.produce(|target| operation(Call { target, base, count }));
    }

    /// Emits a call, given its callee or receiver.
    pub fn call(&mut self, count: u8, operation: impl FnOnce(Call, Operand) -> Operation) {
        self.pop_row(count.into());
        let first = self.pop_subject();
        self.finish_call(count, |call| operation(call, first));
    }

    pub fn convert_to_string(&mut self) {
        if !matches!(self.top().operand, Operand::Constant(_) | Operand::String(_)) {
            self.call(0, |call, subject| Operation::ToString { call, subject });
        }
    }

    /// Translates `super.method(...)` in the usual case, where the receiver is a method's own
    /// `this` and the superclass is one of its captures. Returns whether this is that case.
    pub fn invoke_own_super(&mut self, capture: CaptureIndex) -> bool {
        let Some(Instruction::InvokeSuper(name, count)) = self.peek() else { return false };
        let receiver = self.stack.get(Slot(self.stack.end().0 - 1 - u32::from(count)));
        let (owner, name) = (self.owner, StringIndex(name));
        if self.function.kind != FunctionKind::Method
            || receiver != Operand::Slot(Slot(0))
            || owner == Slot(0)
        {
            return false;
        }
        self.offset = self.next;
        self.next += 1;
        self.pop_row(count.into());
        self.pop();
        self.finish_call(count, |call| Operation::InvokeSuper { call, owner, capture, name });
        true
    }

    pub fn invoke_any_super(&mut self, name: StringIndex, count: u8) {
        self.pop_row(u32::from(count) + 2);
        self.finish_call(count, |call| Operation::InvokeAnySuper { call, name });
    }

    pub fn import(&mut self, module: ModuleIndex) {
        let base = self.stack.end();
        self.materialise_globals();
        self.emit(Operation::RunModule { call: Call { target: base, base, count: 0 }, module });
        self.produce(|target| Operation::GetModule { target, module });
    }
}
