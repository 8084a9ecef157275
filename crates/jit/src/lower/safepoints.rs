//! Reservations, and the instructions that may make a safepoint request.

use cheney_layout::list;
use cheney_layout::object::Extent;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};

use super::values::{TRUSTED, offset, word_offset};
use super::{Lowering, Pointer};
use crate::ir::{End, Value};
use crate::{Representation, Request, Reservation, Routine, Safepoint};

/// The slots above a unit's frames that are kept ready for a routine's own use.
const ROUTINE_SLOTS: u32 = 64;

impl Lowering<'_> {
    /// Branches to `other` unless `value` compares by `order` with a field of the machine.
    fn check_against(&mut self, value: clif::Value, order: IntCC, field: i32, other: clif::Block) {
        let bound = self.field(field);
        let holds = self.out.ins().icmp(order, value, bound);
        self.continue_if(holds, true, other);
    }

    /// Branches to `other` unless all that a reservation covers is available.
    pub fn check_reservation(&mut self, reservation: Reservation, other: clif::Block) {
        let fields = &self.abi.machine;
        // The heap lowers its limit to zero when it wants a collection, as it does once a barrier's
        // buffer is nearly full.
        if reservation.may_collect() {
            let free = self.field(fields.free);
            let end = self.plus(free, reservation.bytes.into());
            self.check_against(end, IntCC::UnsignedLessThanOrEqual, fields.limit, other);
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
            let frame = self.pointer(Pointer::Frame);
            self.check_against(frame, IntCC::UnsignedLessThan, fields.frames_end, slow);
            if self.graph.depth > 0 {
                let end = self.word_from(Pointer::Calls, self.graph.depth);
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
        if !self.out.is_unreachable() {
            self.request_safepoint(if is_entry { Request::Enter } else { Request::Poll });
        }
        // By way of the loop's entrance, the request is no part of the loop, and has no say in
        // which values get its registers.
        let block = &self.graph[self.block];
        match block.end {
            End::Jump { to, ref args, paid: 0 }
                if block.body.last() == Some(&self.current) && self.entrances.contains_key(&to) =>
            {
                self.jump(self.entrances[&to], to, args)
            }
            _ => drop(self.out.ins().jump(done, &[])),
        }
        self.enter(done);
    }

    pub fn grow(&mut self, list: Value) {
        let (full, done) = (self.cold_block(), self.out.create_block());
        let object = self.address(list);
        let has_room = self.has_room(object);
        self.out.ins().brif(has_room, done, &[], full, &[]);

        self.enter(full);
        let args = [self.pointer(Pointer::Machine), object, self.reserved_bytes()];
        self.call_preserving(self.abi.helpers.grow_list, &args);
        let has_room = self.has_room(object);
        self.continue_if(has_room, false, done);
        self.request_safepoint(Request::GrowList(self.saved_slot(list)));
        self.out.ins().jump(done, &[]);
        self.enter(done);
    }

    /// Whether a list's array has room for another item.
    fn has_room(&mut self, list: clif::Value) -> clif::Value {
        let length = self.load(list, word_offset(list::LENGTH));
        let array = self.load(list, word_offset(list::ARRAY));
        let array = self.untagged(array);
        let extent = self.out.ins().uload32(TRUSTED, array, Extent::SLOTS_OFFSET as i32);
        let capacity = self.out.ins().band_imm_u(extent, i64::from(Extent::MAX_SLOTS));
        self.out.ins().icmp(IntCC::UnsignedLessThan, length, capacity)
    }

    /// The memory that the code after the current instruction counts on.
    pub fn reserved_bytes(&mut self) -> clif::Value {
        self.int(self.graph.reservations[&self.current].bytes.into())
    }

    /// Attempts a routine. If that is declined, or leaves too little for the code that follows, a
    /// safepoint does the rest.
    pub fn call_routine(&mut self, routine: Routine, first: u32, values: usize) -> clif::Value {
        let (base, count) =
            if routine.takes_receiver { (first, values - 1) } else { (first - 1, values) };
        let count = u8::try_from(count).expect("no routine has more arguments than a call");
        self.write_frames();
        let args = [
            self.pointer(Pointer::Machine),
            self.word_from(Pointer::Frame, base),
            self.pay_what_is_owed(),
            self.int(routine.body as i64),
            self.int(routine.native.0.into()),
            self.int(count.into()),
        ];
        let mut attempt = self.abi.helpers.attempt;
        attempt.address = routine.attempt.unwrap_or(attempt.address);
        let results = self.call_helper(attempt, &args);
        let (slow, done) = (self.cold_block(), self.out.create_block());
        self.unless_deoptimised(&results, slow);
        self.check_reservation(self.graph.reservations[&self.current], slow);
        self.out.ins().jump(done, &[BlockArg::Value(results[0])]);

        self.enter(slow);
        let slot = self.graph.extent + self.input.plans.of[&self.current].saved.len() as u32;
        self.compiled.slots = self.compiled.slots.max(slot + ROUTINE_SLOTS);
        self.store_at(Pointer::Frame, offset(slot), results[0]);
        self.request_safepoint(Request::Routine { routine, base, count });
        let frame = self.pointer(Pointer::Frame);
        let result = self.load(frame, offset(slot));
        self.out.ins().jump(done, &[BlockArg::Value(result)]);

        let result = self.out.append_block_param(done, I64);
        self.enter(done);
        result
    }

    /// The slot in which the current instruction saves a value.
    pub fn saved_slot(&self, value: Value) -> u32 {
        let index =
            self.input.plans.of[&self.current].saved.iter().position(|&saved| saved == value);
        self.graph.extent + index.expect("the collection to grow is saved") as u32
    }

    /// Makes a safepoint request, and reloads the values that it may have moved.
    pub fn request_safepoint(&mut self, request: Request) {
        let plan = &self.input.plans.of[&self.current];
        let mut exit = plan.exit.clone();
        let reservation = self.graph.reservations[&self.current];
        if matches!(request, Request::Poll | Request::Routine { .. }) {
            exit.owed = 0;
        }
        exit.saved
            .extend(matches!(request, Request::Routine { .. }).then_some(Representation::Word));
        self.save(&plan.saved);
        let point = self.point(self.compiled.safepoints.len());
        self.compiled.safepoints.push(Safepoint {
            request,
            reservation,
            exit,
            live_slots: plan.live_slots(),
        });
        let args = self.helper_args(point);
        self.call_preserving(self.abi.helpers.safepoint, &args);
        let fuel = self.field(self.abi.machine.safepoint_fuel);
        let bailout = self.bailout_block();
        let must_exit = self.out.ins().icmp_imm_s(IntCC::SignedLessThan, fuel, 0);
        self.continue_if(must_exit, false, bailout);
        self.out.def_var(self.fuel, fuel);
        self.reload();
    }
}
