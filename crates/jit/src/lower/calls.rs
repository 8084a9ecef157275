//! Calls of other units and of the runtime.

use std::mem::offset_of;

use smallvec::SmallVec;

use super::values::{offset, slot};
use super::{Lowering, stubs};
use crate::abi::{DEOPTIMISED, Entry};
use crate::backend::{
    Class, Convention, FRAME, FUEL, Label, MACHINE, Operand, Register, Relation, Writer,
};
use crate::helpers::Helper;
use crate::ir::{Service, Value};
use crate::{CallPoint, Site};

/// Calls a helper. If it replies with fuel, that goes in the fuel's register.
pub fn call_helper(out: &mut Writer, helper: Helper, args: &[Operand]) -> Option<Register> {
    assert_eq!(args.len(), helper.parameters.len(), "a helper was called wrongly");
    let mut operands = SmallVec::<[Operand; 8]>::from_elem((helper.address as i64).into(), 1);
    operands.extend(args.iter().zip(helper.parameters).map(|(&arg, &class)| match (arg, class) {
        (Operand::Constant(_), Class::General) => arg,
        _ => out.in_register(class, arg).into(),
    }));
    out.call(Convention::System, &operands, helper.results)
}

impl Lowering<'_> {
    /// Calls a helper that has a result.
    pub fn ask(&mut self, helper: Helper, args: &[Operand]) -> Register {
        call_helper(&mut self.out, helper, args).expect("the helper has a result")
    }

    pub fn call_stub(&mut self, stub: usize, args: &[Operand]) {
        stubs::call(&mut self.out, self.abi, stub, 0, args);
    }

    /// Names one of the unit's guards, safepoints or calls to the VM.
    pub fn point(&self, index: usize) -> i64 {
        i64::from(self.input.number) << 32 | index as i64
    }

    /// The arguments of a helper that crosses into the runtime.
    pub fn helper_args(&mut self, point: impl Into<Operand>) -> [Operand; 5] {
        [MACHINE.into(), FRAME.into(), self.calls.into(), FUEL.into(), point.into()]
    }

    /// Where the return address goes that is `depth` places after the unit's first.
    pub fn calls_at(&mut self, depth: u32) -> Register {
        self.out.add(self.calls, i64::from(offset(depth)))
    }

    pub fn pay(&mut self, units: u32) {
        self.out.increase(FUEL, -i64::from(units));
    }

    pub fn pay_what_is_owed(&mut self) {
        self.pay(self.graph.snapshot_used_by(self.current).map_or(0, |snapshot| snapshot.owed))
    }

    /// Writes the slots and return addresses that the current instruction needs. Gives the address
    /// of the table of entries, if it had to load that.
    pub fn write_frames(&mut self) -> Option<Register> {
        let plan = &self.input.plans[self.current];
        for &(index, value) in &plan.writes {
            let boxed = self.boxed(value);
            self.out.store(slot(index), boxed);
        }
        let entries = (!plan.addresses.is_empty()).then(|| self.field(self.abi.machine.entries))?;
        let calls = self.out.load(self.calls);
        for &(depth, site) in &plan.addresses {
            let address = self.return_address(entries, site);
            self.out.store(calls.at(offset(depth)), address);
        }
        Some(entries)
    }

    /// The address of an operation, given the address of the table of entries.
    pub fn return_address(&mut self, entries: Register, site: Site) -> Register {
        let entry = site.function.index() * size_of::<Entry>();
        let first = entries.at((entry + offset_of!(Entry, operations)) as i32);
        self.out.add(first, (site.index.get() * self.abi.operation_bytes) as i64)
    }

    /// Records the current instruction as a call, and returns the record with its index.
    fn call_point(&mut self, lookup: u32) -> (usize, CallPoint) {
        let frames = &self.graph.snapshot_used_by(self.current).expect("a call has one").frames;
        let depth = frames.len() - 1;
        let reservation = self.graph.reservations[&self.current];
        let point = CallPoint {
            site: frames[depth].site,
            base: frames[depth].base,
            depth: depth as u32,
            reservation,
            lookup,
        };
        self.compiled.calls.push(point);
        (self.compiled.calls.len() - 1, point)
    }

    /// Branches to `other` if the result of a call is [`DEOPTIMISED`].
    pub fn unless_deoptimised(&mut self, result: Register, other: Label) {
        self.out.continue_if(!Relation::Equal.of(result, DEOPTIMISED as i64), other);
    }

    pub fn call_runtime(&mut self, service: Service) -> Option<Register> {
        self.write_frames();
        self.pay_what_is_owed();
        let helpers = &self.abi.helpers;
        let (helper, lookup) = match service {
            Service::Operation => (helpers.run_operation, 0),
            Service::Lookup(key) => (helpers.run_operation, key),
            Service::Resume => (helpers.resume, 0),
            Service::Yield => (helpers.suspend, 0),
            Service::Throw => (helpers.throw, 0),
        };
        let (index, _) = self.call_point(lookup);
        let args = self.helper_args(self.point(index));
        let Some(next) = call_helper(&mut self.out, helper, &args) else {
            self.out.jump(self.bailout, &[]);
            return None;
        };
        self.unless_deoptimised(next, self.bailout);
        self.reload();
        Some(next)
    }

    pub fn call_unit(&mut self, base: u32, function: Value) -> Register {
        let entries = self.write_frames();
        self.pay_what_is_owed();
        let (index, point) = self.call_point(0);
        let descriptor = self.get(function);
        let entries = entries.unwrap_or_else(|| self.field(self.abi.machine.entries));
        let entry = self.table_entry::<Entry>(entries, descriptor);
        let code = self.out.load(entry.plus(offset_of!(Entry, code) as i32));
        let operands = [code.into(), self.calls_at(point.depth + 1).into(), descriptor];
        self.out.increase(FRAME, offset(base).into());
        let result = self.out.call(Convention::Unit, &operands, &[Class::General]);
        let result = result.expect("a unit has a result");
        self.out.increase(FRAME, (-offset(base)).into());

        // The VM finishes the call if the callee deoptimised, or if the next reservation is not
        // available.
        let (finishing, done) = (self.out.cold_block(), self.out.block());
        self.unless_deoptimised(result, finishing);
        self.check_reservation(point.reservation, finishing);
        self.give(done, result);
        self.out.enter(finishing);
        let [machine, frame, calls, fuel, point] = self.helper_args(self.point(index));
        let args = [machine, frame, calls, fuel, point, result.into()];
        let result = self.ask(self.abi.helpers.finish_call, &args);
        self.unless_deoptimised(result, self.bailout);
        self.give(done, result);
        let result = self.receive(done, Class::General);
        self.reload();
        result
    }
}
