//! Calling the VM for an operation that machine code does not do itself.

use cheney_slots::{Comparison, Jump, Operation, OperationIndex, Slot};
use smallvec::SmallVec;

use super::Builder;
use crate::ir::{Interval, Kept, Op, Type};
use crate::{Kinds, Reason};

impl Builder<'_> {
    /// Has the VM run the operation in hand, and ends the path wherever that leads.
    pub fn slow(&mut self) {
        self.slow_noting(0);
    }

    /// Like [`Builder::slow`], and the VM notes what it finds under a key.
    pub fn slow_noting(&mut self, lookup: u32) {
        let (at, code, operation) =
            (self.frame().at, self.frame().function.code.clone(), self.operation());
        let ways = self.ways_on(operation);
        if ways.is_empty() {
            return self.exit(Reason::Throw);
        }
        self.make_all_real();
        self.take_snapshot(at);

        // The slots from this one up may be written, or die and be cleared.
        let (before, target) = (code.site(at), operation.target());
        let written = match operation {
            Operation::StartIteration { state } => Some(state + 1),
            Operation::Next { step, .. } | Operation::TakeYielded { step, .. } => {
                Some(step.state + 1)
            }
            _ => operation.call().map(|call| call.base),
        };
        let first = self.first_to_die(&ways).into_iter().chain(written).min();
        let first = first.unwrap_or(Slot(before.depth));
        let base = self.frame().base;
        let kept = Kept { below: base + first.0, target: target.map(|target| base + target.0) };
        let next = self.emit_int(Op::Slow { kept, lookup }, Interval::UNSIGNED, &[]);
        self.after_leaving_frames(kept);

        let arrive = |builder: &mut Self, to: OperationIndex| {
            builder.read_again(to, |slot| slot >= first || Some(slot) == target);
            builder.go_to(Jump { to, costs_fuel: false });
        };
        let (&last, others) = ways.split_last().expect("there is a way on");
        for &to in others {
            let index = self.int(to.0);
            let is_next = self.emit(Op::Compare(Comparison::Equal), Type::Bool, &[next, index]);
            let _ = self.when(is_next, true, |builder| arrive(builder, to));
        }
        arrive(self, last);
    }

    /// The lowest slot that is live now, and dead at one of some operations. A collection there
    /// clears it.
    pub fn first_to_die(&self, ways: &[OperationIndex]) -> Option<Slot> {
        let code = &self.frame().function.code;
        let dies = |&slot: &Slot| ways.iter().any(|&to| !code.site(to).is_live(slot));
        code.site(self.frame().at).live().find(dies)
    }

    /// Reads from the stack some of the slots that are live at an operation.
    pub fn read_again(&mut self, at: OperationIndex, is_wanted: impl Fn(Slot) -> bool) {
        let (code, base) = (self.frame().function.code.clone(), self.frame().base);
        for slot in code.site(at).live().filter(|&slot| is_wanted(slot)) {
            let value = self.emit(Op::Slot(base + slot.0), Type::Word, &[]);
            self.set(slot, value);
        }
    }

    fn ways_on(&self, operation: Operation) -> SmallVec<[OperationIndex; 3]> {
        let next = operation.falls_through().then_some(self.ahead(1).to);
        let mut ways: SmallVec<_> = operation.jumps_from(self.frame().at).chain(next).collect();
        ways.sort_unstable();
        ways.dedup();
        ways
    }

    /// Forgets what other code may have changed.
    pub fn after_leaving_frames(&mut self, kept: Kept) {
        self.state.slots.truncate(kept.below as usize);
        self.state.owed = 0;
        self.state.forget_shapes();
    }

    /// Whether the first operands were only ever seen to be of some kinds, and may be taken to be.
    pub fn expects(&self, values: &[crate::ir::Value], kinds: Kinds) -> bool {
        !self.seen().avoids_exits
            && values.iter().enumerate().all(|(at, &value)| self.kinds(value, at).is_only(kinds))
    }
}
