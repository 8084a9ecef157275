//! Routines: the functions that machine code calls directly. They are the very functions that the
//! interpreter's slow paths call. `runtime/attempt.rs` tells how they run without collecting.

use cheney_gc::raw::{Descriptor, Word};
use cheney_jit::abi::DECLINED;
use cheney_jit::{Routine, Work};
use cheney_slots::Operation;

use crate::machine::Machine;
use crate::runtime::native::LibraryFunction;
use crate::runtime::{Arguments, Builtin, Definition, Effects, Result, Slot};

/// The routine for a builtin, if its effects allow an attempt.
pub(super) fn of_builtin(
    definition: &Definition,
    native: Descriptor,
    is_method: bool,
) -> Option<Routine> {
    let Builtin::Native(body) = definition.builtin else { return None };
    definition.effects.allows_attempt().then_some(Routine {
        body: (body as *const ()).expose_provenance(),
        native,
        takes_receiver: is_method,
        edits: definition.effects == Effects::Edits,
    })
}

pub(super) fn of_work(work: Work) -> Routine {
    let body: LibraryFunction = match work {
        Work::Concat => {
            |machine, parts| (machine.library().concat)(machine, parts.this() + 1, parts.count())
        }
        Work::Join => |machine, operands| machine.join_texts(operands.at(0), operands.at(1)),
        Work::GetEntry => |machine, operands| {
            Ok(machine.map_get(operands.at(0), operands.at(1))?.unwrap_or_else(|| machine.nil()))
        },
        Work::SetEntry => |machine, operands| {
            machine.map_set(operands.at(0), operands.at(1), operands.at(2)).map(|()| operands.at(2))
        },
        Work::NewMap => |machine, entries| {
            let (first, count) = (entries.this() + 1, entries.count() / 2);
            let map = machine.map(count)?;
            machine.add_entries(map, first, count).map(|()| map)
        },
    };
    let body = (body as *const ()).expose_provenance();
    Routine { body, native: Descriptor(0), takes_receiver: false, edits: work == Work::SetEntry }
}

impl Machine {
    /// A profiler needs each builtin to go through the interpreter, which knows the line that called.
    pub(super) fn allows_routines(&self) -> bool {
        !self.is_sampling()
    }

    /// Calls a routine whose attempt was declined, and puts its result in the slot `result`. The
    /// arguments are copied from `base` to the top of the stack, above all that the unit has saved.
    pub(super) fn complete_routine(
        &mut self,
        routine: Routine,
        base: Slot,
        count: u8,
        result: Slot,
        before_collecting: impl FnOnce(&mut Machine),
    ) -> Result<()> {
        if self.word(result) != Word(DECLINED) {
            before_collecting(self);
            return Ok(());
        }
        let top = self.top();
        (0..=count.into()).for_each(|argument| _ = self.get(base + argument).push());
        before_collecting(self);
        // SAFETY: the only routines are those that this module made, each of such a function.
        let body = unsafe {
            std::mem::transmute::<*const (), LibraryFunction>(std::ptr::with_exposed_provenance(
                routine.body,
            ))
        };
        let outcome = body(self, Arguments::new(top, count, routine.native));
        let outcome = outcome.map(|made| self.get(made).store(result));
        self.pop_to(top);
        outcome
    }

    /// Finishes the current operation, whose routine gave the value in the slot `result`.
    pub(super) fn finish_routine(&mut self, result: Slot) {
        let finished = match self.here().operation() {
            Operation::SetIndex { .. } => self.advance(),
            _ => self.deliver_anywhere(result),
        };
        debug_assert!(finished.is_ok());
        self.find_top();
    }
}
