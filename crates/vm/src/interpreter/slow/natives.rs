//! Calls of the library's functions and the host's.

use std::any::Any;

use cheney_gc::raw::Descriptor;

use crate::interpreter::driver::{Control, Outcome};
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::{Arguments, Body, Cause, Fault, Native, Result, Slot};

impl Native {
    /// The family whose handler stands in for it, at a `Call` or an `Invoke` of so many arguments.
    pub(super) fn stand_in(&self, site: Family, count: u8) -> Option<Family> {
        let (least, most) = self.arity;
        let intrinsic = self.definition?.intrinsic.filter(|_| (least..=most).contains(&count))?;
        Family::for_intrinsic(intrinsic, count).filter(|family| family.uncached() == Some(site))
    }
}

impl Machine {
    /// Most calls need no more than this.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn call_native(
        &mut self,
        native: Descriptor,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let Native { arity, body, .. } = self.realm.descriptors.native(native);
        let is_plain = matches!(body, Body::Library(_) | Body::Numeric(_) | Body::Host(_));
        if !is_plain || !(arity.0..=arity.1).contains(&count) || self.fuel.slice < 1 {
            return self.call_any_native(native, base, count, state);
        }
        self.fuel.slice -= 1;
        match self.run_native(native, base, count, state) {
            Ok(result) if result != Slot::CALL_INSTEAD => self.deliver(result),
            outcome => self.finish_native(outcome, base, state),
        }
    }

    #[inline(never)]
    fn call_any_native(
        &mut self,
        native: Descriptor,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let function = self.realm.descriptors.native(native);
        let (is_resume, is_yield) =
            (matches!(function.body, Body::Resume), matches!(function.body, Body::Yield));
        let is_close = matches!(function.body, Body::Close);
        Fault::check_arity(&function.name, function.arity, count)
            .map_err(|fault| fault.hinting(function.usage()))?;
        self.spend(1)?;
        if is_close {
            return self.close_fiber(base);
        }
        if is_resume || is_yield {
            let value = if count == 0 { self.nil() } else { base + 1 };
            return if is_resume {
                self.resume_fiber(base, value, state)
            } else {
                self.yield_fiber(base, value)
            };
        }
        let outcome = self.run_native(native, base, count, state);
        self.finish_native(outcome, base, state)
    }

    #[inline(never)]
    fn finish_native(
        &mut self,
        outcome: Result<Slot>,
        base: Slot,
        state: &mut dyn Any,
    ) -> Result<Control> {
        match outcome {
            // It has left a callee and its arguments in its frame.
            Ok(Slot::CALL_INSTEAD) => {
                self.call_value(base, (self.top().0 - base.0 - 1) as u8, state)
            }
            Ok(result) => self.deliver(result),
            Err(fault) if fault.cause == Cause::Suspend => self.stop_task(base, Outcome::Suspended),
            Err(fault) => Err(fault),
        }
    }

    /// Runs a function of the library or the host, whose arity has been checked.
    #[allow(unsafe_code)]
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn run_native(
        &mut self,
        native: Descriptor,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        let arguments = Arguments::new(base, count, native);
        let function: *const Native = self.realm.descriptors.native(native);
        // SAFETY: the function is behind an `Arc` that its descriptor holds, and that is kept alive
        // while it runs: the library's always are, and the host's are listed as running.
        match unsafe { &(*function).body } {
            &Body::Library(body) => {
                body(self, arguments).inspect(|&result| self.debug_check_result(arguments, result))
            }
            &Body::Numeric(function) => (self.library().call_numeric)(self, arguments, function),
            Body::Host(body) => {
                self.realm.roots.running.push(native);
                let result = body(self, state, arguments);
                self.realm.roots.running.pop();
                self.check_halted().and(result)
            }
            Body::Resume | Body::Yield | Body::Close => {
                unreachable!("the interpreter does these itself")
            }
        }
    }

    #[inline]
    pub(super) fn invoke_native(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (base, operation) = (self.place_callee(), self.operation());
        if self.cache_key(base) != operation.key() {
            return self.invoke_member(state);
        }
        self.call_native(operation.found().native(), base, operation.count(), state)
    }
}
