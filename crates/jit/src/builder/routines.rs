//! Direct calls of the VM's routines: the bodies of builtins, and the work of a few operations.

use cheney_slots::{Call, Slot};

use super::Builder;
use crate::ir::{Op, Type, Value, Values};
use crate::{Builtin, Intrinsic, Routine, Work};

impl Builder<'_> {
    /// Ends the path with a call of a builtin, in the quickest way that suits its arguments.
    pub fn call_builtin(&mut self, call: Call, this: Value, builtin: Builtin) {
        let inline = match builtin.intrinsic {
            Some(test @ (Intrinsic::Type | Intrinsic::IsInstance | Intrinsic::HasField)) => {
                return self.test_type(test, call, builtin.routine);
            }
            Some(Intrinsic::PushByte) => return self.push_byte(call, this, builtin.routine),
            Some(switch @ (Intrinsic::Resume | Intrinsic::Yield)) => {
                let value = self.row(call.arguments()).first().copied().unwrap_or(self.nil());
                match switch {
                    Intrinsic::Resume => self.resume(call, this, value),
                    _ => self.suspend(call, value),
                };
                return;
            }
            Some(Intrinsic::ExpectFunction) => {
                self.expect_function(call, builtin.routine);
                return;
            }
            Some(Intrinsic::Ord) => {
                self.ord(call, builtin.routine);
                return;
            }
            Some(Intrinsic::Chr) => return self.chr(call, builtin.routine),
            Some(intrinsic) => self.intrinsic(intrinsic, this, call),
            None => None,
        };
        match inline {
            Some(result) => self.answer(call, result),
            None => self.call_body(call, Some(this), builtin.routine),
        }
    }

    /// Ends the path with the result of a builtin that was done inline.
    pub fn answer(&mut self, call: Call, result: Value) {
        self.state.owed += 1;
        self.produce(call.target, result);
    }

    /// Ends the path with a call of a builtin's body: directly if it has a routine.
    pub fn call_body(&mut self, call: Call, this: Option<Value>, routine: Option<Routine>) {
        let Some(routine) = routine else { return self.call_runtime() };
        let receiver = this.filter(|_| routine.takes_receiver);
        let values: Values = receiver.into_iter().chain(self.row(call.arguments())).collect();
        let first = if routine.takes_receiver { call.base } else { call.base + 1 };
        self.state.owed += 1;
        let result = self.call_routine(routine, first, &values);
        self.produce(call.target, result);
    }

    /// Does some work on operands that it copies to the slots above those in use.
    pub fn work_on(&mut self, work: Work, operands: &[Value]) -> Option<Value> {
        self.work_in(work, self.first_free_slot(), operands)
    }

    /// Does some work on operands that go in the slots from `first` on, which then die.
    pub fn work_in(&mut self, work: Work, first: Slot, operands: &[Value]) -> Option<Value> {
        let routine = self.program.routine(work).filter(|_| operands.len() <= u8::MAX.into())?;
        Some(self.call_routine(routine, first, operands))
    }

    /// Calls a function of the host's, with operands that it copies to the slots above those in use.
    pub fn call_above(&mut self, routine: Routine, operands: &[Value]) -> Value {
        self.state.owed += 1;
        self.call_routine(routine, self.first_free_slot(), operands)
    }

    fn first_free_slot(&self) -> Slot {
        Slot(self.frame().function.code.site(self.frame().at).depth)
    }

    fn call_routine(&mut self, routine: Routine, first: Slot, values: &[Value]) -> Value {
        let values: Values = values.iter().map(|&value| self.materialise(value)).collect();
        let first = self.frame().base + first.0;
        self.graph.extent = self.graph.extent.max(first + values.len() as u32);
        self.state.slots.truncate(first as usize);
        self.take_snapshot(self.frame().at);
        let result = self.emit(Op::Routine { routine, first }, Type::Word, &values);
        self.state.owed = 0;
        result
    }
}
