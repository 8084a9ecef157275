//! Calls of other units and of the runtime.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

use super::values::offset;
use super::{Lowering, Pointer, stubs};
use crate::abi::{DEOPTIMISED, Entry};
use crate::helpers::Helper;
use crate::ir::{Service, Value};
use crate::{CallPoint, Site};

/// The calling convention of units and of helpers, on every system.
pub const CONVENTION: CallConv = CallConv::SystemV;

/// The signature of a unit.
pub fn signature() -> Signature {
    signature_of(CONVENTION, [I64; 5], &[I64; 2])
}

pub fn signature_of(
    call_conv: CallConv,
    params: impl IntoIterator<Item = clif::Type>,
    returns: &[clif::Type],
) -> Signature {
    let returns = returns.iter().copied().map(AbiParam::new).collect();
    Signature { params: params.into_iter().map(AbiParam::new).collect(), returns, call_conv }
}

type Results = SmallVec<[clif::Value; 2]>;

impl Lowering<'_> {
    fn call(
        &mut self,
        convention: CallConv,
        code: clif::Value,
        args: &[clif::Value],
        returns: &[clif::Type],
    ) -> Results {
        let params = args.iter().map(|&arg| self.out.func.dfg.value_type(arg));
        let signature = signature_of(convention, params, returns);
        let imported = self.signatures.entry(signature);
        let signature = *imported.or_insert_with_key(|key| self.out.import_signature(key.clone()));
        let call = self.out.ins().call_indirect(signature, code, args);
        self.pointers.forget();
        self.out.inst_results(call).into()
    }

    pub fn call_helper(&mut self, helper: Helper, args: &[clif::Value]) -> Results {
        let given = args.iter().map(|&arg| self.out.func.dfg.value_type(arg));
        assert!(given.eq(helper.parameters.iter().copied()), "a helper was called wrongly");
        let code = self.int(helper.address as i64);
        self.call(CONVENTION, code, args, helper.results)
    }

    /// Calls a helper that takes an object and a position in it.
    pub fn call_on_position(&mut self, helper: Helper, args: &[Value]) -> clif::Value {
        let args = [self.address(args[0]), self.bits(args[1])];
        self.call_helper(helper, &args)[0]
    }

    /// Calls a helper that has no result, by way of the stub that preserves every register.
    pub fn call_preserving(&mut self, helper: Helper, args: &[clif::Value]) {
        assert_eq!(args.len(), helper.parameters.len(), "a helper was called wrongly");
        let address = self.int(helper.address as i64);
        self.call_stub(self.input.stubs.preserving, &[&[address], &args[1..]].concat());
    }

    /// Calls a stub. Stubs preserve every register and take their arguments in the machine, so the
    /// code around the call need not move or spill anything.
    pub fn call_stub(&mut self, stub: usize, args: &[clif::Value]) {
        let machine = self.pointer(Pointer::Machine);
        stubs::store_arguments(&mut self.out, self.abi, machine, args);
        let code = self.int(stub as i64);
        self.call(CallConv::PreserveAll, code, &[machine], &[]);
    }

    pub fn point(&mut self, index: usize) -> clif::Value {
        self.int(i64::from(self.input.number) << 32 | index as i64)
    }

    pub fn helper_args(&mut self, point: clif::Value) -> [clif::Value; 5] {
        [
            self.pointer(Pointer::Machine),
            self.pointer(Pointer::Frame),
            self.pointer(Pointer::Calls),
            self.out.use_var(self.fuel),
            point,
        ]
    }

    /// Subtracts `units` from the fuel, and returns the remainder.
    pub fn pay(&mut self, units: u32) -> clif::Value {
        let mut fuel = self.out.use_var(self.fuel);
        if units > 0 {
            fuel = self.out.ins().iadd_imm_s(fuel, -i64::from(units));
            self.out.def_var(self.fuel, fuel);
        }
        fuel
    }

    pub fn pay_what_is_owed(&mut self) -> clif::Value {
        self.pay(self.graph.snapshot_used_by(self.current).map_or(0, |snapshot| snapshot.owed))
    }

    /// Writes the slots and return addresses that the current instruction needs. Gives the address
    /// of the table of entries, if it had to load that.
    pub fn write_frames(&mut self) -> Option<clif::Value> {
        let plan = &self.input.plans.of[&self.current];
        for &(slot, value) in &plan.writes {
            let boxed = self.boxed(value);
            self.store_at(Pointer::Frame, offset(slot), boxed);
        }
        let entries = (!plan.addresses.is_empty()).then(|| self.field(self.abi.machine.entries))?;
        for &(depth, site) in &plan.addresses {
            let address = self.return_address(entries, site);
            self.store_at(Pointer::Calls, offset(depth), address);
        }
        Some(entries)
    }

    /// The address of an operation, given the address of the table of entries.
    pub fn return_address(&mut self, entries: clif::Value, site: Site) -> clif::Value {
        let entry = site.function.index() * size_of::<Entry>();
        let first = self.load(entries, (entry + offset_of!(Entry, operations)) as i32);
        let distance = site.index.get() * self.abi.operation_bytes;
        self.plus(first, distance as i64)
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

    /// Takes the fuel from a call's results, and branches to `other` if the result is [`DEOPTIMISED`].
    pub fn unless_deoptimised(&mut self, results: &[clif::Value], other: clif::Block) {
        self.out.def_var(self.fuel, results[1]);
        let has_deoptimised =
            self.out.ins().icmp_imm_s(IntCC::Equal, results[0], DEOPTIMISED as i64);
        self.continue_if(has_deoptimised, false, other);
    }

    pub fn call_runtime(&mut self, service: Service) -> Option<clif::Value> {
        self.write_frames();
        self.pay_what_is_owed();
        let helpers = &self.abi.helpers;
        let (helper, lookup) = match service {
            Service::Operation => (helpers.run_operation, 0),
            Service::Lookup(key) => (helpers.run_operation, key),
            Service::Resume => (helpers.resume, 0),
            Service::Yield => (helpers.suspend, 0),
        };
        let (index, _) = self.call_point(lookup);
        let point = self.point(index);
        let (args, bailout) = (self.helper_args(point), self.bailout_block());
        let results = self.call_helper(helper, &args);
        if service == Service::Yield {
            self.out.ins().jump(bailout, &[]);
            return None;
        }
        self.unless_deoptimised(&results, bailout);
        self.reload();
        Some(results[0])
    }

    pub fn call_unit(&mut self, base: u32, function: Value) -> clif::Value {
        let entries = self.write_frames();
        let fuel = self.pay_what_is_owed();
        let (index, point) = self.call_point(0);
        let descriptor = self.get(function);
        let code = match self.graph.as_number(function) {
            Some(known) => {
                let entries = entries.unwrap_or_else(|| self.field(self.abi.machine.entries));
                let entry = known as usize * size_of::<Entry>();
                self.load(entries, (entry + offset_of!(Entry, code)) as i32)
            }
            None => {
                let entry = self.table_entry::<Entry>(self.abi.machine.entries, descriptor);
                self.load(entry, offset_of!(Entry, code) as i32)
            }
        };
        let frame = self.word_from(Pointer::Frame, base);
        let calls = self.word_from(Pointer::Calls, point.depth + 1);
        let machine = self.pointer(Pointer::Machine);
        let results =
            self.call(CONVENTION, code, &[machine, frame, calls, fuel, descriptor], &[I64; 2]);

        // The VM finishes the call if the callee deoptimised, or if the next reservation is not
        // available.
        let (finishing, done) = (self.cold_block(), self.out.create_block());
        self.unless_deoptimised(&results, finishing);
        self.check_reservation(point.reservation, finishing);
        self.out.ins().jump(done, &[BlockArg::Value(results[0])]);
        self.enter(finishing);
        let point = self.point(index);
        let (args, bailout) = (self.helper_args(point), self.bailout_block());
        let results =
            self.call_helper(self.abi.helpers.finish_call, &[&args[..], &results[..1]].concat());
        self.unless_deoptimised(&results, bailout);
        self.out.ins().jump(done, &[BlockArg::Value(results[0])]);
        let result = self.out.append_block_param(done, I64);
        self.enter(done);
        self.reload();
        result
    }
}
