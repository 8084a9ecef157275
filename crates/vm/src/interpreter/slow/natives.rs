//! Calls of the library's functions and the host's.

use std::any::Any;

use cheney_gc::raw::Descriptor;

use crate::interpreter::driver::{Control, Outcome};
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::{Arguments, Body, Cause, Fault, Native, Result, Slot};

impl Native {
    /// The family of this function's intrinsic, if it has one for a `site` of `count` arguments.
    /// `site` is `Call` or `Invoke`.
    pub(super) fn intrinsic_family(&self, site: Family, count: u8) -> Option<Family> {
        let (least, most) = self.arity;
        let intrinsic = self.definition?.intrinsic.filter(|_| (least..=most).contains(&count))?;
        Family::for_intrinsic(intrinsic, count).filter(|family| family.uncached() == Some(site))
    }
}

impl Machine {
    /// Calls a native function. The common case is inlined, and the rest go to `call_any_native`.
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
        Fault::check_arity(&function.name, function.arity, count)
            .map_err(|fault| fault.hinting(function.usage()))?;
        self.spend(1)?;
        let argument = (count > 0).then(|| base + 1);
        match self.realm.descriptors.native(native).body {
            Body::Close => self.close_fiber(base),
            Body::Resume => self.resume_fiber(base, argument, state),
            Body::Yield => self.yield_fiber(base, argument.unwrap_or_else(|| self.nil())),
            _ => {
                let outcome = self.run_native(native, base, count, state);
                self.finish_native(outcome, base, state)
            }
        }
    }

    #[inline(never)]
    fn finish_native(
        &mut self,
        outcome: Result<Slot>,
        base: Slot,
        state: &mut dyn Any,
    ) -> Result<Control> {
        match outcome {
            // The function has left a callee and its arguments in its frame, to be called in its
            // place.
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
    pub(crate) fn run_native(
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
