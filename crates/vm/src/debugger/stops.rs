//! Deciding whether to stop at a trap or an error, and handing the stop to the host.

use std::any::Any;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cheney_slots::Operation;

use super::catching::Thrown;
use super::{BreakpointId, ErrorStops, Event, Resume};
use crate::library;
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::{Cause, Fault, Result};

/// How many more calls an evaluation may make, even if the program has overflowed its stack.
const SPARE_DEPTH: usize = 1000;

impl Machine {
    /// Stops before the current operation, which is trapped, if there is a reason to.
    pub(super) fn reach_trap(&mut self, state: &mut dyn Any) -> Result<()> {
        let (realm, session) = (&self.runtime.realm, self.runtime.debugging.session_mut());
        if session.is_program_aside {
            return Ok(());
        }
        let (ip, depth) = (realm.stack.ip, realm.stack.calls.len());
        let at = realm.descriptors.locate(ip).expect("only a function has traps");
        let known = session.modules.get(at.module, &session.settings);
        let place = known.place_of(at);
        let breakpoints = place.and_then(|place| known.breakpoints.get(&place)).cloned();
        let mut event = match session.stepping.ends_at(ip, depth, place) {
            _ if session.stepping.is_pausing && place.is_some() => Some(Event::Pause),
            true => Some(Event::Step),
            false => None,
        };
        // Each is tested, so that it counts its hit or logs. The first that stops is the reason.
        let mut hit = None;
        for id in breakpoints.unwrap_or_default() {
            hit = hit.or(self.with_program_aside(|machine| machine.reach_breakpoint(id, state))?);
        }
        event = hit.or(event);
        event.map_or(Ok(()), |event| self.stop_for_debugger(event, state))
    }

    fn reach_breakpoint(&mut self, id: BreakpointId, state: &mut dyn Any) -> Result<Option<Event>> {
        let breakpoint = self.session().settings.breakpoints[&id].clone();
        let frame = self.innermost_activation();
        if let Some(condition) = &breakpoint.condition {
            match self.evaluate(frame, condition, state) {
                Ok(value) if self.get(value).is_truthy() => {}
                Ok(_) => return Ok(None),
                Err(fault) => return Ok(Some(Event::BadCondition(id, fault))),
            }
        }
        let hits = self.session_mut().hits.entry(id).or_default();
        *hits += 1;
        if *hits <= breakpoint.ignored_hits {
            return Ok(None);
        }
        let Some(message) = &breakpoint.message else { return Ok(Some(Event::Breakpoint(id))) };
        let message = self.interpolate(frame, message, state);
        self.flush_for_debugger();
        self.session_mut().frontend.as_mut().expect("no stop is under way").log(&message)?;
        Ok(None)
    }

    /// Stops before a `throw` if the settings ask for that. After it, the frames may be gone.
    pub(super) fn reach_throw(&mut self, state: &mut dyn Any) -> Result<()> {
        let Operation::Throw { value } = self.here().operation() else { return Ok(()) };
        let value = self.local(value);
        let Some(is_caught) = self.wants_error(Cause::Runtime, Thrown::Value(value), state) else {
            return Ok(());
        };
        let fault = self.with_program_aside(|machine| machine.uncaught(value, None));
        self.stop_for_debugger(
            Event::Error { fault: fault.unwrap_or_else(|limit| limit), is_caught },
            state,
        )
    }

    /// Stops at the operation that has just failed, if the settings ask for that.
    pub(super) fn reach_fault(&mut self, fault: &Fault, state: &mut dyn Any) -> Result<()> {
        // A thrown value has had its chance before the `throw`. A fault that has a trace has had its
        // chance in a call beneath a native function.
        let is_thrown = fault.cause == Cause::Runtime
            && matches!(self.operation().family(), Family::Throw | Family::Rethrow);
        if is_thrown || fault.trace.is_some() {
            return Ok(());
        }
        let Some(is_caught) = self.wants_error(fault.cause, Thrown::Error(fault.class), state)
        else {
            return Ok(());
        };
        self.stop_for_debugger(Event::Error { fault: fault.clone(), is_caught }, state)
    }

    /// If an error here is to stop the program, tells whether a script will catch it.
    fn wants_error(&mut self, cause: Cause, thrown: Thrown, state: &mut dyn Any) -> Option<bool> {
        let errors = self.session().settings.errors;
        if errors == ErrorStops::Never || self.session().is_program_aside {
            return None;
        }
        self.script_frames().next()?;
        let is_caught = match cause {
            Cause::Runtime => self.will_be_caught(thrown, state),
            Cause::StackOverflow | Cause::OutOfFuel | Cause::OutOfMemory => false,
            _ => return None,
        };
        (!is_caught || errors == ErrorStops::All).then_some(is_caught)
    }

    /// Calls the frontend, and then does as it says.
    fn stop_for_debugger(&mut self, mut event: Event, state: &mut dyn Any) -> Result<()> {
        if let Event::Error { fault, .. } = &mut event {
            fault.trace.get_or_insert_with(|| self.trace());
        }
        self.end_step();
        let session = self.session_mut();
        session.control.take_pause();
        let mut frontend = session.frontend.take().expect("stops don't nest");
        let resume = self.with_program_aside(|machine| {
            machine.flush_for_debugger();
            frontend.stopped(machine, state, event)
        });
        let session = self.session_mut();
        session.frontend = Some(frontend);
        session.expressions.clear();
        match resume? {
            Resume::Interrupt => self.stop_or_defer(Fault::new(Cause::Interrupted, "Interrupted.")),
            resume => {
                self.begin_step(resume);
                Ok(())
            }
        }
    }

    /// Shows what the program has printed so far. If that fails, so will the program's next write.
    pub(super) fn flush_for_debugger(&mut self) {
        let _ = library::flush(self);
    }

    /// Runs the debugger's own `work` with fuel and limits of its own, so that the program can't tell
    /// that it has happened. It pops whatever `work` has pushed.
    pub(super) fn with_program_aside<T>(&mut self, work: impl FnOnce(&mut Machine) -> T) -> T {
        let fuel = mem::take(&mut self.fuel);
        let (halted, cancellation) = (self.halted.take(), self.cancellation.take());
        let (top, max_depth) = (self.top(), self.options.max_depth);
        self.options.max_depth = max_depth.max(self.realm.stack.calls.len() + SPARE_DEPTH);
        self.session_mut().is_program_aside = true;

        // A host's destructor may panic, and a host that catches that must still have its limits.
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));

        self.session_mut().is_program_aside = false;
        self.options.max_depth = max_depth;
        self.pop_to(top);
        self.halted = halted;
        self.cancellation = cancellation;
        self.fuel = fuel;
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
