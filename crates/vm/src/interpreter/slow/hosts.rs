//! The operators of host types. The other slow paths try these before they report an error.

use std::any::Any;

use cheney_gc::raw::Descriptor;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::{Cause, Fault, HostType, Operator, Result, Slot, Use, Val};

impl<'m> Val<'m> {
    /// The host type whose overloads a call of this value chooses among, and which set of them.
    fn as_host_callee(self) -> Option<(&'m HostType, Use)> {
        self.realm().descriptors.host_callee(self.tag())
    }

    /// The arities of the functions that calling a host object or a host type may run.
    pub fn host_arities(self) -> impl Iterator<Item = (u8, u8)> + 'm {
        let all = self.as_host_callee().into_iter().flat_map(|(host, it)| host.overloads(it));
        all.map(|overload| overload.arity)
    }
}

impl Machine {
    /// Pushes the result of an arithmetic operator, unless neither operand's type has it.
    pub(super) fn host_arithmetic(
        &mut self,
        operator: Operator,
        operands: [Slot; 2],
        state: &mut dyn Any,
    ) -> Result<Option<Slot>> {
        let base = self.nil();
        let [left, right] = operands.map(|operand| self.get(operand));
        left.push();
        right.push();
        let descriptors = &self.realm.descriptors;
        if let Some(native) = descriptors.arithmetic_overload(operator, [left.tag(), right.tag()]) {
            return self.run_in_place("An operator", native, base, 2, state).map(Some);
        }
        let mut hosts = left.as_host().into_iter().chain(right.as_host());
        match hosts.find_map(|host| host.overloads(Use::Operator(operator)).next()) {
            Some(any) => Err(self.no_suitable_overload(any.native, base, 2)),
            None => Ok(None),
        }
    }

    /// Pushes the result of any other operator, unless the first operand's type lacks it.
    pub(super) fn host_operator(
        &mut self,
        operator: Operator,
        operands: &[Slot],
        state: &mut dyn Any,
    ) -> Result<Option<Slot>> {
        let Some(host) = self.get(operands[0]).as_host() else { return Ok(None) };
        let (base, count) = (self.top(), operands.len() as u8 - 1);
        for &operand in operands {
            self.get(operand).push();
        }
        let native = self.choose_overload(host, Use::Operator(operator), base, count)?;
        let Some(native) = native else { return Ok(None) };
        let function = self.realm.descriptors.native(native);
        Fault::check_arity(&function.name, function.arity, count)?;
        self.run_in_place("An operator", native, base, count, state).map(Some)
    }

    /// Calls a host object or a host type. Any other value that gets here is not callable.
    pub(super) fn call_host(
        &mut self,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Control> {
        let uncallable = || self.not_callable(base);
        let (host, used_for) = self.get(base).as_host_callee().ok_or_else(uncallable)?;
        match self.choose_overload(host, used_for, base, count)? {
            Some(native) => self.call_native(native, base, count, state),
            None if used_for == Use::Construction => {
                Err(Fault::runtime(format!("{} has no constructor.", host.name)))
            }
            None => Err(uncallable()),
        }
    }

    /// Chooses the overload for the arguments above `base`, unless the type has none for this use.
    fn choose_overload(
        &self,
        host: &HostType,
        used_for: Use,
        base: Slot,
        count: u8,
    ) -> Result<Option<Descriptor>> {
        let Some(first) = host.overloads(used_for).next() else { return Ok(None) };
        let tags = (0..count.into()).map(|index: usize| self.get(base + 1 + index).tag());
        let suitable = || self.realm.descriptors.suitable_overload(host, used_for, tags);
        let chosen = host.lone_overload(used_for).or_else(suitable);
        chosen.map(Some).ok_or_else(|| self.no_suitable_overload(first.native, base, count))
    }

    #[cold]
    fn no_suitable_overload(&self, native: Descriptor, base: Slot, count: u8) -> Fault {
        let given: Vec<_> = (1..=count).map(|it| self.get(base + it.into()).described()).collect();
        let given = if count == 0 { "no arguments".to_owned() } else { given.join(" and ") };
        let name = &self.realm.descriptors.native(native).name;
        Fault::runtime(format!("No {name}() takes {given}."))
    }

    /// Runs a native function for an operation that is not a call, and so can't be suspended part
    /// way. `role` names the function in errors.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn run_in_place(
        &mut self,
        role: &str,
        native: Descriptor,
        base: Slot,
        count: u8,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        self.spend(1)?;
        match self.run_native(native, base, count, state) {
            Ok(Slot::CALL_INSTEAD) => Err(Fault::runtime(format!("{role} can't return a Call."))),
            Err(fault) if fault.cause == Cause::Suspend => {
                Err(Fault::runtime(format!("{role} can't suspend a task.")))
            }
            result => result,
        }
    }
}
