//! Reservations, and the instructions that may make a safepoint request.

use cheney_layout::list;
use cheney_layout::object::Extent;

use super::Lowering;
use super::calls::call_helper;
use super::values::{slot, word_offset};
use crate::backend::Relation::{Above, Below, Less};
use crate::backend::{
    Class, Condition, FRAME, FUEL, IntegerOp, Label, MACHINE, Operand, Register, STACK, UnaryOp,
};
use crate::ir::Value;
use crate::{Representation, Request, Reservation, Routine, Safepoint};

/// The slots above a unit's frames that are kept ready for a routine's own use.
const ROUTINE_SLOTS: u32 = 64;

impl Lowering<'_> {
    /// Branches to `other` unless all that a reservation covers is available.
    pub fn check_reservation(&mut self, reservation: Reservation, other: Label) {
        let fields = &self.abi.machine;
        // The heap lowers its limit to zero when it wants a collection, as it does once a barrier's
        // buffer is nearly full.
        if reservation.may_collect() {
            let end = match reservation.bytes {
                0 => self.field(fields.free),
                bytes => self.out.add(MACHINE.at(fields.free), i64::from(bytes)),
            };
            self.out.continue_if(!Above.of(end, MACHINE.at(fields.limit)), other);
        }
        if reservation.fuel > 0 {
            self.out.continue_if(!Less.of(FUEL, i64::from(reservation.fuel)), other);
        }
    }

    pub fn poll(&mut self, is_entry: bool) {
        let (slow, done) = (self.out.cold_block(), self.out.block());
        let fields = &self.abi.machine;
        self.pay_what_is_owed();
        if is_entry {
            self.out.continue_if(Below.of(FRAME, MACHINE.at(fields.frames_end)), slow);
            if self.graph.depth > 0 {
                let end = self.calls_at(self.graph.depth);
                self.out.continue_if(!Above.of(end, MACHINE.at(fields.calls_end)), slow);
            }
            if self.graph.reservations.keys().any(|&value| self.graph[value].op.flushes_frames()) {
                self.out.continue_if(Above.of(STACK, MACHINE.at(fields.native_end)), slow);
            }
        }
        self.check_reservation(self.graph.reservations[&self.current], slow);
        if self.out.is_target(slow) {
            self.out.jump(done, &[]);
            self.out.enter(slow);
            self.request_safepoint(if is_entry { Request::Enter } else { Request::Poll });
            self.rejoin(done);
        }
    }

    pub fn grow(&mut self, list: Value) {
        let (full, done) = (self.out.cold_block(), self.out.block());
        let object = self.address(list);
        let has_room = self.has_room(object);
        self.out.branch(has_room, done, full);

        self.out.enter(full);
        let args = [MACHINE.into(), object.into(), self.reserved_bytes()];
        call_helper(&mut self.out, self.abi.helpers.grow_list, &args);
        let has_room = self.has_room(object);
        self.out.continue_if(!has_room, done);
        self.request_safepoint(Request::GrowList(self.saved_slot(list)));
        self.rejoin(done);
    }

    /// Whether a list's array has room for another item.
    fn has_room(&mut self, list: Register) -> Condition {
        let array = self.untagged(list.at(word_offset(list::ARRAY)));
        let extent = self.out.unary(UnaryOp::ZeroExtend, array.at(Extent::SLOTS_OFFSET as i32));
        let capacity = self.out.integer(IntegerOp::And, extent, i64::from(Extent::MAX_SLOTS));
        Above.of(capacity, list.at(word_offset(list::LENGTH)))
    }

    /// The memory that the code after the current instruction counts on.
    pub fn reserved_bytes(&self) -> Operand {
        i64::from(self.graph.reservations[&self.current].bytes).into()
    }

    /// Attempts a routine. If that is declined, or leaves too little for the code that follows, a
    /// safepoint does the rest.
    pub fn call_routine(&mut self, routine: Routine, first: u32, values: usize) -> Register {
        let (base, count) =
            if routine.takes_receiver { (first, values - 1) } else { (first - 1, values) };
        let count = u8::try_from(count).expect("no routine has more arguments than a call");
        self.write_frames();
        self.pay_what_is_owed();
        let args = [
            MACHINE.into(),
            self.out.unary(UnaryOp::AddressOf, slot(base)).into(),
            FUEL.into(),
            (routine.body as i64).into(),
            i64::from(routine.native.0).into(),
            i64::from(count).into(),
        ];
        let mut attempt = self.abi.helpers.attempt;
        attempt.address = routine.attempt.unwrap_or(attempt.address);
        let result = self.ask(attempt, &args);
        let (slow, done) = (self.out.cold_block(), self.out.block());
        self.unless_deoptimised(result, slow);
        self.check_reservation(self.graph.reservations[&self.current], slow);
        self.give(done, result);

        self.out.enter(slow);
        let index = self.graph.extent + self.input.plans[self.current].saved.len() as u32;
        self.compiled.slots = self.compiled.slots.max(index + ROUTINE_SLOTS);
        self.out.store(slot(index), result);
        self.request_safepoint(Request::Routine { routine, base, count });
        let result = self.out.load(slot(index));
        self.give(done, result);
        self.receive(done, Class::General)
    }

    /// The slot in which the current instruction saves a value.
    pub fn saved_slot(&self, value: Value) -> u32 {
        let index = self.input.plans[self.current].saved.iter().position(|&saved| saved == value);
        self.graph.extent + index.expect("the collection to grow is saved") as u32
    }

    /// Makes a safepoint request, and reloads the values that it may have moved.
    pub fn request_safepoint(&mut self, request: Request) {
        let plan = &self.input.plans[self.current];
        let mut exit = plan.exit.clone();
        let reservation = self.graph.reservations[&self.current];
        if matches!(request, Request::Poll | Request::Routine { .. }) {
            exit.owed = 0;
        }
        exit.saved
            .extend(matches!(request, Request::Routine { .. }).then_some(Representation::Word));
        for (index, value) in (self.graph.extent..).zip(self.saved()) {
            self.out.store(slot(index), value);
        }
        let point = self.point(self.compiled.safepoints.len());
        self.compiled.safepoints.push(Safepoint {
            request,
            reservation,
            exit,
            live_slots: plan.live_slots(),
        });
        self.call_stub(self.input.stubs.safepoint, &[self.calls.into(), point.into()]);
        self.out.continue_if(!Less.of(FUEL, 0), self.bailout);
        self.reload();
    }
}
