//! Runtime calls, for the operations that machine code does not do itself.

use cheney_slots::{Comparison, Jump, Operation, OperationIndex, Slot};
use smallvec::SmallVec;

use super::Builder;
use crate::ir::{Interval, Op, Preserved, Service, Type};
use crate::{Kinds, Reason};

impl Builder<'_> {
    /// Has the runtime execute the current operation, and continues at each of its successors.
    pub fn call_runtime(&mut self) {
        self.call_runtime_for(Service::Operation);
    }

    pub fn call_runtime_for(&mut self, service: Service) {
        let at = self.frame().at;
        let code = self.frame().function.code.clone();
        let operation = self.operation();
        let successors = self.successors(operation);
        // A call would rule out inlining a fiber, which a side exit does not.
        let throws = matches!(operation, Operation::Throw { .. } | Operation::Rethrow { .. })
            && self.activations.iter().all(|frame| frame.fiber.is_none());
        if successors.is_empty() && !throws {
            self.take_snapshot(at);
            return self.exit(Reason::Throw);
        }
        let service = if throws { Service::Throw } else { service };
        self.note_real_call();
        self.materialise_all();
        self.take_snapshot(at);

        // The call may write the slots from `first` up, or a collection may clear them once they die.
        let (before, target) = (code.site(at), operation.target());
        let written = match operation {
            Operation::StartIteration { state } => Some(state + 1),
            Operation::Next { iteration, .. } | Operation::TakeYielded { iteration, .. } => {
                Some(iteration.state + 1)
            }
            _ => operation.call().map(|call| call.base),
        };
        let first = self.first_to_die(&successors).into_iter().chain(written).min();
        let first = first.unwrap_or(Slot(before.depth));
        let base = self.frame().base;
        let preserved =
            Preserved { below: base + first.0, target: target.map(|target| base + target.0) };
        let next = self.emit_int(Op::RuntimeCall { preserved, service }, Interval::UNSIGNED, &[]);
        if matches!(service, Service::Yield | Service::Throw) {
            return;
        }
        self.after_call(preserved);

        let arrive = |builder: &mut Self, to: OperationIndex| {
            builder.reload_slots(to, |slot| slot >= first || Some(slot) == target);
            builder.go_to(Jump { to, costs_fuel: false });
        };
        let (&last, others) = successors.split_last().expect("there is a way on");
        for &to in others {
            let index = self.int(to.0);
            let is_next = self.emit(Op::Compare(Comparison::Equal), Type::Bool, &[next, index]);
            let _ = self.when(is_next, true, |builder| arrive(builder, to));
        }
        arrive(self, last);
    }

    /// The lowest slot that is live now but dead at one of `successors`, so may be cleared.
    pub fn first_to_die(&self, successors: &[OperationIndex]) -> Option<Slot> {
        let code = &self.frame().function.code;
        let dies = |&slot: &Slot| successors.iter().any(|&to| !code.site(to).is_live(slot));
        code.site(self.frame().at).live().find(dies)
    }

    /// Reloads from the operand stack the slots that are live at `at` and that `is_wanted` accepts.
    pub fn reload_slots(&mut self, at: OperationIndex, is_wanted: impl Fn(Slot) -> bool) {
        let (code, base) = (self.frame().function.code.clone(), self.frame().base);
        for slot in code.site(at).live().filter(|&slot| is_wanted(slot)) {
            let value = self.emit(Op::Slot(base + slot.0), Type::Word, &[]);
            self.set(slot, value);
        }
    }

    fn successors(&self, operation: Operation) -> SmallVec<[OperationIndex; 3]> {
        let next = operation.falls_through().then_some(self.ahead(1).to);
        let mut successors: SmallVec<_> =
            operation.jumps_from(self.frame().at).chain(next).collect();
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    /// Forgets whatever a call may have changed.
    pub fn after_call(&mut self, preserved: Preserved) {
        self.state.slots.truncate(preserved.below as usize);
        self.state.owed = 0;
        self.state.forget_shapes();
    }

    /// Whether the builder may speculate that the leading operands, `values`, are all of `kinds`.
    pub fn expects(&self, values: &[crate::ir::Value], kinds: Kinds) -> bool {
        !self.feedback().avoids_exits
            && values.iter().enumerate().all(|(at, &value)| self.kinds(value, at).is_only(kinds))
    }
}
