//! Calls of other units and of the runtime, and the safepoints between them.

use std::mem::offset_of;

use cheney_layout::list;
use cheney_layout::object::Extent;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

use super::Lowering;
use super::values::{TRUSTED, offset, word_offset};
use crate::abi::{DEOPTIMISED, Entry};
use crate::helpers::Helper;
use crate::ir::Value;
use crate::{CallPoint, Request, Reservation, Safepoint};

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
        self.out.inst_results(call).into()
    }

    pub fn call_helper(&mut self, helper: Helper, args: &[clif::Value]) -> Results {
        let given = args.iter().map(|&arg| self.out.func.dfg.value_type(arg));
        assert!(given.eq(helper.parameters.iter().copied()), "a helper was called wrongly");
        let code = self.int(helper.address as i64);
        self.call(CONVENTION, code, args, helper.results)
    }

    /// Calls a stub. Stubs preserve every register, so the code around the call spills nothing.
    pub fn call_stub(&mut self, stub: usize, args: &[clif::Value]) {
        let code = self.int(stub as i64);
        self.call(CallConv::PreserveAll, code, args, &[]);
    }

    pub fn point(&mut self, index: usize) -> clif::Value {
        self.int(i64::from(self.input.number) << 32 | index as i64)
    }

    pub fn helper_args(&mut self, point: clif::Value) -> [clif::Value; 5] {
        [self.machine, self.frame, self.calls, self.out.use_var(self.fuel), point]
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

    fn pay_what_is_owed(&mut self) -> clif::Value {
        self.pay(self.graph.snapshot_used_by(self.current).map_or(0, |snapshot| snapshot.owed))
    }

    /// Branches to `other` unless `value` compares by `order` with a field of the machine.
    fn check_against(&mut self, value: clif::Value, order: IntCC, field: i32, other: clif::Block) {
        let bound = self.field(field);
        let holds = self.out.ins().icmp(order, value, bound);
        self.continue_if(holds, true, other);
    }

    /// Branches to `other` unless all that a reservation covers is available.
    fn check_reservation(&mut self, reservation: Reservation, other: clif::Block) {
        let (fields, options) = (&self.abi.machine, self.input.options);
        if reservation.bytes > 0 {
            let free = self.field(fields.free);
            let end = self.out.ins().iadd_imm_u(free, i64::from(reservation.bytes));
            self.check_against(end, IntCC::UnsignedLessThanOrEqual, fields.limit, other);
        }
        let buffers = [
            (options.has_nursery, fields.remembered_next, fields.remembered_end),
            (options.has_replicas, fields.log_next, fields.log_end),
        ];
        for (_, next, end) in
            buffers.into_iter().filter(|&(is_used, ..)| is_used && reservation.writes)
        {
            let next = self.field(next);
            self.check_against(next, IntCC::UnsignedLessThan, end, other);
        }
        if reservation.fuel > 0 {
            let fuel = self.out.use_var(self.fuel);
            let least = i64::from(reservation.fuel);
            let is_enough = self.out.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, fuel, least);
            self.continue_if(is_enough, true, other);
        }
    }

    pub fn poll(&mut self, is_entry: bool) {
        let slow = self.cold_block();
        let done = self.out.create_block();
        let fields = &self.abi.machine;
        self.pay_what_is_owed();
        if is_entry {
            self.check_against(self.frame, IntCC::UnsignedLessThan, fields.frames_end, slow);
            if self.graph.depth > 0 {
                let end =
                    self.out.ins().iadd_imm_s(self.calls, i64::from(offset(self.graph.depth)));
                self.check_against(end, IntCC::UnsignedLessThanOrEqual, fields.calls_end, slow);
            }
            if self.graph.reservations.keys().any(|&value| self.graph[value].op.flushes_frames()) {
                let native = self.out.ins().get_stack_pointer(I64);
                self.check_against(native, IntCC::UnsignedGreaterThan, fields.native_end, slow);
            }
        }
        self.check_reservation(self.graph.reservations[&self.current], slow);
        self.out.ins().jump(done, &[]);
        self.enter(slow);
        if self.out.is_unreachable() {
            self.out.ins().jump(done, &[]);
        } else {
            self.request_safepoint(if is_entry { Request::Enter } else { Request::Poll }, done);
        }
        self.enter(done);
    }

    pub fn grow(&mut self, list: Value) {
        let object = self.address(list);
        let length = self.load(object, word_offset(list::LENGTH));
        let array = self.load(object, word_offset(list::ARRAY));
        let array = self.untagged(array);

        let extent = self.out.ins().uload32(TRUSTED, array, Extent::SLOTS_OFFSET as i32);
        let capacity = self.out.ins().band_imm_u(extent, i64::from(Extent::MAX_SLOTS));
        let has_room = self.out.ins().icmp(IntCC::UnsignedLessThan, length, capacity);
        let (slow, done) = (self.cold_block(), self.out.create_block());
        self.out.ins().brif(has_room, done, &[], slow, &[]);
        self.enter(slow);
        self.request_safepoint(Request::GrowList(self.saved_slot(list)), done);
        self.enter(done);
    }

    /// The slot in which the current instruction saves a value.
    pub fn saved_slot(&self, value: Value) -> u32 {
        let index =
            self.input.plans.of[&self.current].saved.iter().position(|&saved| saved == value);
        self.graph.extent + index.expect("the collection to grow is saved") as u32
    }

    /// Ends the block with a safepoint request, and resumes at `then`.
    pub fn request_safepoint(&mut self, request: Request, then: clif::Block) {
        let plan = &self.input.plans.of[&self.current];
        let mut exit = plan.exit.clone();
        let reservation = self.graph.reservations[&self.current];
        if request == Request::Poll {
            exit.owed = 0;
        }
        self.save(&plan.saved);
        let point = self.point(self.compiled.safepoints.len());
        self.compiled.safepoints.push(Safepoint {
            request,
            reservation,
            exit,
            live_slots: plan.live_slots(),
        });
        let helper = self.int(self.abi.helpers.safepoint.address as i64);
        let args = self.helper_args(point);
        self.call_stub(self.input.stubs.preserving, &[&args[..], &[helper]].concat());
        let fuel = self.field(self.abi.machine.safepoint_fuel);
        let bailout = self.bailout_block();
        let must_exit = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, fuel, 0);
        self.continue_if(must_exit, false, bailout);
        self.out.def_var(self.fuel, fuel);
        self.reload();
        self.out.ins().jump(then, &[]);
    }

    /// Writes the slots and return addresses that the current instruction needs.
    pub fn write_frames(&mut self) {
        let plan = &self.input.plans.of[&self.current];
        for &(slot, value) in &plan.writes {
            let boxed = self.boxed(value);
            self.out.ins().store(TRUSTED, boxed, self.frame, offset(slot));
        }
        for &(depth, address) in &plan.addresses {
            let address = self.int(address as i64);
            self.out.ins().store(TRUSTED, address, self.calls, offset(depth));
        }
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
    fn unless_deoptimised(&mut self, results: &Results, other: clif::Block) {
        self.out.def_var(self.fuel, results[1]);
        let has_deoptimised =
            self.out.ins().icmp_imm_s(IntCC::Equal, results[0], DEOPTIMISED as i64);
        self.continue_if(has_deoptimised, false, other);
    }

    pub fn call_runtime(&mut self, lookup: u32) -> clif::Value {
        self.write_frames();
        self.pay_what_is_owed();
        let (index, _) = self.call_point(lookup);
        let point = self.point(index);
        let (args, bailout) = (self.helper_args(point), self.bailout_block());
        let results = self.call_helper(self.abi.helpers.run_operation, &args);
        self.unless_deoptimised(&results, bailout);
        self.reload();
        results[0]
    }

    pub fn call_unit(&mut self, base: u32, function: Value) -> clif::Value {
        self.write_frames();
        let fuel = self.pay_what_is_owed();
        let (index, point) = self.call_point(0);
        let descriptor = self.get(function);
        let code = match self.graph.as_number(function) {
            Some(known) => {
                let entries = self.field(self.abi.machine.entries);
                let entry = known as usize * size_of::<Entry>();
                self.load(entries, (entry + offset_of!(Entry, code)) as i32)
            }
            None => {
                let entry = self.table_entry::<Entry>(self.abi.machine.entries, descriptor);
                self.load(entry, offset_of!(Entry, code) as i32)
            }
        };
        let frame = self.out.ins().iadd_imm_s(self.frame, i64::from(offset(base)));
        let calls = self.out.ins().iadd_imm_s(self.calls, i64::from(offset(point.depth + 1)));
        let results =
            self.call(CONVENTION, code, &[self.machine, frame, calls, fuel, descriptor], &[I64; 2]);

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
