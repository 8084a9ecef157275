//! Routines: the functions that machine code calls directly. They are the very functions that the
//! interpreter's slow paths call. `runtime/attempt.rs` tells how they run without collecting.

use std::any::Any;

use cheney_gc::raw::{Descriptor, Word};
use cheney_jit::abi::DECLINED;
use cheney_jit::{Routine, Work};
use cheney_slots::Operation;

use super::helpers::attempt_closure;
use crate::machine::Machine;
use crate::runtime::native::LibraryFunction;
use crate::runtime::{Arguments, Attempted, Builtin, Definition, Effects, Result, Slot};

/// The routine for a builtin, if its effects allow an attempt.
pub(super) fn of_builtin(
    definition: &Definition,
    native: Descriptor,
    is_method: bool,
) -> Option<Routine> {
    let (Builtin::Native(body) | Builtin::Getter(body)) = definition.builtin else { return None };
    definition.effects.allows_attempt().then_some(Routine {
        body: (body as *const ()).expose_provenance(),
        attempt: None,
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
    Routine {
        body,
        attempt: None,
        native: Descriptor(0),
        takes_receiver: false,
        edits: work == Work::SetEntry,
    }
}

/// A closure of the host's, as machine code calls it.
pub(crate) struct HostRoutine {
    attempt: usize,
    closure: Box<dyn Any + Send + Sync>,
}

impl HostRoutine {
    /// `closure` must not unwind. Without the `jit` feature there is no routine.
    pub fn new<F>(closure: F) -> Option<HostRoutine>
    where
        F: Fn(&mut Machine, Arguments) -> Attempted + Send + Sync + 'static,
    {
        let attempt = (attempt_closure::<F> as *const ()).expose_provenance();
        Some(HostRoutine { attempt, closure: Box::new(closure) })
    }

    /// The addresses stay valid for as long as `native`, which owns the routine, is alive.
    pub(super) fn describe(&self, native: Descriptor, takes_receiver: bool) -> Routine {
        let body = std::ptr::from_ref(&*self.closure).cast::<()>().expose_provenance();
        Routine { body, attempt: Some(self.attempt), native, takes_receiver, edits: false }
    }
}

impl Machine {
    /// The result of an attempt at a host's closure. Without one, [`Machine::complete_routine`] is
    /// the next thing that the unit calls.
    #[inline(always)]
    pub(super) fn settle_attempt(&mut self, attempted: Attempted) -> Option<Slot> {
        match attempted {
            Attempted::Done(result) => return Some(result),
            Attempted::Deferred(rest) => self.tiering.running.deferred = Some(rest),
            Attempted::Declined => {}
        }
        None
    }

    /// A profiler needs each builtin to go through the interpreter, which knows the line that called.
    pub(super) fn allows_routines(&self) -> bool {
        !self.is_sampling()
    }

    /// Calls or finishes a routine whose attempt gave no result, and puts its result in the slot `result`. The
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
        let arguments = Arguments::new(top, count, routine.native);
        let outcome = match (self.tiering.running.deferred.take(), routine.attempt) {
            (Some(rest), _) => rest(self, arguments),
            // The closure takes no context, so it needs no state.
            (None, Some(_)) => self.run_native(routine.native, top, count, &mut ()),
            (None, None) => {
                let body = std::ptr::with_exposed_provenance(routine.body);
                // SAFETY: this module made the routine, of such a function.
                unsafe { std::mem::transmute::<*const (), LibraryFunction>(body)(self, arguments) }
            }
        };
        let outcome = outcome.map(|made| self.get(made).store(result));
        self.pop_to(top);
        outcome
    }

    /// Finishes the current operation, whose routine gave the value in the slot `result`.
    pub(super) fn finish_routine(&mut self, result: Slot) {
        let finished = match self.here().operation() {
            Operation::SetIndex { .. } | Operation::SetProperty { .. } => self.advance(),
            _ => self.deliver_anywhere(result),
        };
        debug_assert!(finished.is_ok());
        self.find_top();
    }
}
