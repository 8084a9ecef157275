//! Calls of other units and of the VM, and the polls between them.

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
use crate::helpers::Helper;
use crate::ir::Value;
use crate::layout::{Entry, LEFT};
use crate::{CallPoint, Need, Request, Service};

/// That of units and of helpers, on every system.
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
        let signature = signature_of(
            convention,
            args.iter().map(|&arg| self.out.func.dfg.value_type(arg)),
            returns,
        );
        let imported = self.signatures.entry(signature);
        let signature = *imported.or_insert_with_key(|it| self.out.import_signature(it.clone()));
        let call = self.out.ins().call_indirect(signature, code, args);
        self.out.inst_results(call).into()
    }

    pub fn call_helper(&mut self, helper: Helper, args: &[clif::Value]) -> Results {
        let given = args.iter().map(|&arg| self.out.func.dfg.value_type(arg));
        assert!(given.eq(helper.parameters.iter().copied()), "a helper was called wrongly");
        let code = self.int(helper.address as i64);
        self.call(CONVENTION, code, args, helper.results)
    }

    /// Calls code that preserves every register, and so costs the paths around it nothing.
    pub fn call_routine(&mut self, routine: usize, args: &[clif::Value]) {
        let code = self.int(routine as i64);
        self.call(CallConv::PreserveAll, code, args, &[]);
    }

    pub fn point(&mut self, index: usize) -> clif::Value {
        self.int(i64::from(self.input.number) << 32 | index as i64)
    }

    pub fn helper_args(&mut self, point: clif::Value) -> [clif::Value; 5] {
        [self.machine, self.frame, self.calls, self.out.use_var(self.fuel), point]
    }

    /// Takes from the fuel, and gives what is left.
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

    /// Goes on if `value` is in some order to a word of the machine.
    fn check_against(&mut self, value: clif::Value, order: IntCC, field: i32, other: clif::Block) {
        let bound = self.field(field);
        let holds = self.out.ins().icmp(order, value, bound);
        self.go_on_if(holds, true, other);
    }

    /// Goes on if a need is met, and otherwise to another block.
    fn check_need(&mut self, need: Need, other: clif::Block) {
        let (fields, options) = (&self.layout.machine, self.input.options);
        if need.bytes > 0 {
            let free = self.field(fields.free);
            let end = self.out.ins().iadd_imm_u(free, i64::from(need.bytes));
            self.check_against(end, IntCC::UnsignedLessThanOrEqual, fields.limit, other);
        }
        let buffers = [
            (options.has_nursery, fields.remembered_next, fields.remembered_end),
            (options.has_replicas, fields.log_next, fields.log_end),
        ];
        for (_, next, end) in buffers.into_iter().filter(|&(is_used, ..)| is_used && need.writes) {
            let next = self.field(next);
            self.check_against(next, IntCC::UnsignedLessThan, end, other);
        }
        if need.fuel > 0 {
            let fuel = self.out.use_var(self.fuel);
            let is_enough = self.out.ins().icmp_imm_s(
                IntCC::SignedGreaterThanOrEqual,
                fuel,
                i64::from(need.fuel),
            );
            self.go_on_if(is_enough, true, other);
        }
    }

    pub fn poll(&mut self, is_entry: bool) {
        let (asking, done, fields) =
            (self.cold_block(), self.out.create_block(), &self.layout.machine);
        self.pay_what_is_owed();
        if is_entry {
            self.check_against(self.frame, IntCC::UnsignedLessThan, fields.frames_end, asking);
            if self.graph.depth > 0 {
                let end =
                    self.out.ins().iadd_imm_s(self.calls, i64::from(offset(self.graph.depth)));
                self.check_against(end, IntCC::UnsignedLessThanOrEqual, fields.calls_end, asking);
            }
            if self.graph.needs.keys().any(|&value| self.graph[value].op.leaves_frames()) {
                let native = self.out.ins().get_stack_pointer(I64);
                self.check_against(native, IntCC::UnsignedGreaterThan, fields.native_end, asking);
            }
        }
        self.check_need(self.graph.needs[&self.current], asking);
        self.out.ins().jump(done, &[]);
        self.enter(asking);
        if self.out.is_unreachable() {
            self.out.ins().jump(done, &[]);
        } else {
            self.ask(if is_entry { Request::Enter } else { Request::Poll }, done);
        }
        self.enter(done);
    }

    pub fn grow(&mut self, list: Value) {
        let object = self.address(list);
        let (length, array) = (
            self.load(object, word_offset(list::LENGTH)),
            self.load(object, word_offset(list::ARRAY)),
        );
        let array = self.untagged(array);

        let extent = self.out.ins().uload32(TRUSTED, array, Extent::SLOTS_OFFSET as i32);
        let capacity = self.out.ins().band_imm_u(extent, i64::from(Extent::MAX_SLOTS));
        let has_room = self.out.ins().icmp(IntCC::UnsignedLessThan, length, capacity);
        let (asking, done) = (self.cold_block(), self.out.create_block());
        self.out.ins().brif(has_room, done, &[], asking, &[]);
        self.enter(asking);
        self.ask(Request::GrowList(self.saved_slot(list)), done);
        self.enter(done);
    }

    /// The slot in which the instruction in hand saves a value.
    pub fn saved_slot(&self, value: Value) -> u32 {
        let index = self.input.plans.of[&self.current].saved.iter().position(|&it| it == value);
        self.graph.extent + index.expect("a service's subject is saved") as u32
    }

    /// Ends a block by asking for a service, and then going to another.
    pub fn ask(&mut self, request: Request, then: clif::Block) {
        let plan = &self.input.plans.of[&self.current];
        let (mut exit, need) = (plan.exit.clone(), self.graph.needs[&self.current]);
        if request == Request::Poll {
            exit.owed = 0;
        }
        self.save(&plan.saved);
        let point = self.point(self.compiled.services.len());
        self.compiled.services.push(Service { request, need, exit, kept: plan.kept() });
        let (helper, args) =
            (self.int(self.layout.helpers.safepoint.address as i64), self.helper_args(point));
        self.call_routine(self.input.routines.preserving, &[&args[..], &[helper]].concat());
        let (fuel, left) = (self.field(self.layout.machine.answer), self.left());
        let must_leave = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, fuel, 0);
        self.go_on_if(must_leave, false, left);
        self.out.def_var(self.fuel, fuel);
        self.reload();
        self.out.ins().jump(then, &[]);
    }

    /// Writes the slots and return addresses that the instruction in hand needs.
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

    /// Records the instruction in hand as a call, and gives its index and that record.
    fn call_point(&mut self, lookup: u32) -> (usize, CallPoint) {
        let frames = &self.graph.snapshot_used_by(self.current).expect("a call has one").frames;
        let (depth, need) = (frames.len() - 1, self.graph.needs[&self.current]);
        let point = CallPoint {
            site: frames[depth].site,
            base: frames[depth].base,
            depth: depth as u32,
            need,
            lookup,
        };
        self.compiled.calls.push(point);
        (self.compiled.calls.len() - 1, point)
    }

    /// Takes what a unit or a helper gave, and goes to another block if that is [`LEFT`].
    fn unless_left(&mut self, results: &Results, other: clif::Block) {
        self.out.def_var(self.fuel, results[1]);
        let has_left = self.out.ins().icmp_imm_s(IntCC::Equal, results[0], LEFT as i64);
        self.go_on_if(has_left, false, other);
    }

    pub fn call_slow_path(&mut self, lookup: u32) -> clif::Value {
        self.write_frames();
        self.pay_what_is_owed();
        let (index, _) = self.call_point(lookup);
        let point = self.point(index);
        let (args, left) = (self.helper_args(point), self.left());
        let results = self.call_helper(self.layout.helpers.run_operation, &args);
        self.unless_left(&results, left);
        self.reload();
        results[0]
    }

    pub fn call_unit(&mut self, base: u32, function: Value) -> clif::Value {
        self.write_frames();
        let (fuel, (index, point), descriptor) =
            (self.pay_what_is_owed(), self.call_point(0), self.get(function));
        let code = match self.graph.as_number(function) {
            Some(known) => {
                let entries = self.field(self.layout.machine.entries);
                self.load(
                    entries,
                    (known as usize * size_of::<Entry>() + offset_of!(Entry, code)) as i32,
                )
            }
            None => {
                let entry = self.table_entry::<Entry>(self.layout.machine.entries, descriptor);
                self.load(entry, offset_of!(Entry, code) as i32)
            }
        };
        let frame = self.out.ins().iadd_imm_s(self.frame, i64::from(offset(base)));
        let calls = self.out.ins().iadd_imm_s(self.calls, i64::from(offset(point.depth + 1)));
        let results =
            self.call(CONVENTION, code, &[self.machine, frame, calls, fuel, descriptor], &[I64; 2]);

        // The VM finishes the call if the callee left, or if what comes next lacks something.
        let (finishing, done) = (self.cold_block(), self.out.create_block());
        self.unless_left(&results, finishing);
        self.check_need(point.need, finishing);
        self.out.ins().jump(done, &[BlockArg::Value(results[0])]);
        self.enter(finishing);
        let point = self.point(index);
        let (args, left) = (self.helper_args(point), self.left());
        let results =
            self.call_helper(self.layout.helpers.finish_call, &[&args[..], &results[..1]].concat());
        self.unless_left(&results, left);
        self.out.ins().jump(done, &[BlockArg::Value(results[0])]);
        let result = self.out.append_block_param(done, I64);
        self.enter(done);
        self.reload();
        result
    }
}
