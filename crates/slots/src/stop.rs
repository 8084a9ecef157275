//! Where a frame has stopped, in terms of the stack code alone.
//!
//! A saved frame takes this form, because slot code differs from one translation to the next.

use std::collections::HashMap;

use crate::{Code, Operand, Operation, OperationIndex, Slot};

/// How far a frame has got with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// It has not started. The frame has all its operands.
    Before,
    /// It is waiting for a call to return. The frame has the values below the call's operands.
    Calling,
    /// The call that an `iter_start` or an `iter_next` made has returned. The frame has the values
    /// below the call's operands, and then the result.
    Returned,
}

/// A point in a function's stack code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stop {
    /// The index of the instruction.
    pub offset: u32,
    /// How far it has got.
    pub phase: Phase,
}

/// A frame as the stack code has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stopped {
    /// Where it is.
    pub stop: Stop,
    /// Where each of its values is to be found, from slot 0 up.
    pub values: Vec<Operand>,
    /// Where a method's class is, if it uses its captures.
    pub class: Option<Operand>,
}

/// Where a frame resumes in slot code after a [`Stop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resumption {
    /// Its operation.
    pub index: OperationIndex,
    /// How many slots must be filled: the stack code's values, and the [class](Code::class_place).
    pub slots: u32,
}

impl Code {
    /// The slot that has a method's class once its first instruction has been reached.
    pub fn class_place(&self) -> Option<Slot> {
        self.class_slot.map(|_| Slot(self.first_shifted))
    }

    /// Describes a frame that is waiting for the call at `index`, unless that operation makes no
    /// call.
    pub fn stopped_in_call(&self, index: OperationIndex) -> Option<Stopped> {
        let (site, base) = (self.site(index), self.operation(index).call()?.base);
        let values = (0..base.0).map(|slot| site.value_of(Slot(slot))).collect::<Option<_>>()?;
        Some(self.stopped(Stop { offset: site.offset, phase: Phase::Calling }, values))
    }

    /// Describes a frame that is about to run the operation at `index`.
    pub fn stopped_before(&self, mut index: OperationIndex) -> Stopped {
        // A move may be the last part of an instruction. It changes only the frame, so it is
        // treated as done, and the value that it writes is read from its source instead.
        let mut moved = HashMap::new();
        let source = |moved: &HashMap<_, _>, operand| *moved.get(&operand).unwrap_or(&operand);
        while let Operation::Move { target, value } = self.operation(index) {
            moved.insert(Operand::Slot(target), source(&moved, value));
            index.0 += 1;
        }
        let site = self.site(index);
        let (offset, phase) = match self.operation(index) {
            Operation::StartIteration { .. } | Operation::TakeYielded { .. } => {
                (site.offset, Phase::Returned)
            }
            // This operation also covers the `get_capture` instruction before it.
            Operation::InvokeSuper { .. } => (site.offset - 1, Phase::Before),
            _ => (site.offset, Phase::Before),
        };
        let values = (0..site.depth).filter_map(|slot| site.value_of(Slot(slot)));
        self.stopped(Stop { offset, phase }, values.map(|it| source(&moved, it)).collect())
    }

    fn stopped(&self, stop: Stop, mut values: Vec<Operand>) -> Stopped {
        let class = self.class_place().map(|slot| values.remove(slot.0 as usize));
        Stopped { stop, values, class }
    }

    /// Where to resume in or after the call that the instruction at `stop` makes, if it makes one.
    pub(crate) fn resumption_of_call(&self, stop: Stop) -> Option<Resumption> {
        let first = self.sites.partition_point(|site| site.offset < stop.offset);
        let own = (first as u32..self.operations.len() as u32).map(OperationIndex);
        let mut own = own.take_while(|&index| self.site(index).offset == stop.offset);
        let (index, call) = own.find_map(|index| Some((index, self.operation(index).call()?)))?;
        match (stop.phase, self.operation(index)) {
            (Phase::Calling, _) => Some(Resumption { index, slots: call.base.0 }),
            (_, Operation::Iterable { .. } | Operation::ResumeFiber { .. }) => {
                Some(Resumption { index: OperationIndex(index.0 + 1), slots: call.base.0 + 1 })
            }
            _ => None,
        }
    }
}
