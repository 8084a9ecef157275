//! What the machine does for machine code that means to go on: slow paths, calls that it could not
//! finish, and making sure of fuel and memory. If the code must leave instead, the machine is
//! left ready for the interpreter.

use cheney_gc::Collection;
use cheney_gc::raw::Descriptor;
use cheney_jit::{Need, Request, Service, Site};
use cheney_slots::OperationIndex;

use super::crossing::{Point, Resume, UnitFrame};
use super::enter::Anchors;
use super::units::Call;
use crate::machine::code::Ip;
use crate::machine::{Machine, Result, Slot};

/// A call from machine code to the interpreter is this much heat. That is more than it costs, but
/// code that has come this far is likely to go on calling.
const CALL_HEAT: u64 = 128;

impl Machine {
    /// Runs the current operation, with all that it calls. Gives the index of the next.
    #[inline]
    pub(super) fn run_slowly(&mut self, point: Point) -> Resume {
        let call = self.jit.units[point.unit()].calls[point.index()];
        let (anchors, depth) = (self.anchors(), self.realm.stack.calls.len());
        if call.point.lookup != 0 {
            self.note_lookup(call.point.lookup);
        }
        if self.run_one_handler() {
            self.count_detour(point.unit(), call.point.lookup != 0);
        } else {
            self.run_for_code(Machine::slow_path_apart);
        }
        self.go_on_after(&call, depth, anchors)
            .map_or(Resume::Interpreter, |next| Resume::Unit(next.into()))
    }

    /// The callee has left its frame to the interpreter. Gives its result.
    pub(super) fn finish_interpreted_call(&mut self, point: Point, frame: UnitFrame) -> Resume {
        let call = self.jit.units[point.unit()].calls[point.index()];
        let (anchors, depth) = (self.anchors(), frame.depth + call.point.depth as usize);
        match self.go_on_after(&call, depth, anchors) {
            Some(_) => Resume::Unit(self.word(self.local(call.target.expect("it is a call"))).0),
            None => Resume::Interpreter,
        }
    }

    /// The callee has returned, but the code lacks something that it needs next.
    pub(super) fn finish_returned_call(
        &mut self,
        point: Point,
        frame: UnitFrame,
        result: Slot,
    ) -> Resume {
        self.run_for_code(|machine, _| machine.deliver(result));
        self.finish_interpreted_call(point, frame)
    }

    /// Interprets what a call has started. Gives the index of the operation at which the unit goes
    /// on, if it can.
    #[inline(always)]
    fn go_on_after(&mut self, call: &Call, depth: usize, anchors: Anchors) -> Option<u32> {
        if self.realm.stack.calls.len() > depth {
            self.interpret_down_to(depth);
        }
        if self.jit.running.stopped.is_some() {
            return None;
        }
        self.find_top();
        let stack = &self.realm.stack;
        let is_back = stack.calls.len() == depth && !self.jit.running.is_unwinding;
        let next = call.ways_on.iter().find(|way| is_back && way.0 == stack.ip).map(|way| way.1);
        let next = next.filter(|_| self.meet(call.point.need, true));
        let next = self.can_go_back(anchors).then_some(next?);
        debug_assert!(next.is_none() || self.has(call.point.need));
        next
    }

    /// Makes sure of what code needs, and tells whether it could.
    #[inline]
    fn meet(&mut self, need: Need, may_collect: bool) -> bool {
        if self.fuel.slice < 0 || self.fuel.is_interrupted() {
            return false;
        }
        if self.fuel.slice < need.fuel.into() && !self.top_up(need) {
            return false;
        }
        if self.sampler.is_some() && self.leaves_for_sample(need.bytes) {
            return false;
        }
        let lacks_room = need.bytes > 0 && !self.heap.has_room_to_bump(need.bytes as usize);
        !may_collect || !(lacks_room || self.heap.wants_collection()) || self.make_room(need)
    }

    #[cold]
    fn top_up(&mut self, need: Need) -> bool {
        self.install_finished();
        self.fuel.top_up(need.fuel.into(), self.jit.schedule.sample_interval(self.fuel.used()));
        self.heap.tick();
        self.fuel.slice >= need.fuel.into()
    }

    #[cold]
    fn make_room(&mut self, need: Need) -> bool {
        self.realm.clear_before_operation();
        let has_room = if need.bytes == 0 {
            self.collect(Collection::Minor);
            true
        } else {
            self.with_heap(|heap, client| heap.make_room_to_bump(need.bytes as usize, client))
        };
        self.aim_at_next_allocation(need.bytes);
        has_room
    }

    /// Machine code has made a frame for a function that has none of its own.
    pub(super) fn start_interpreting(&mut self, function: Descriptor) {
        let period = self.jit.schedule.calls_per_sample;
        let (anchors, running) = (self.anchors(), &mut self.jit.running);
        running.interpreted_calls = running.interpreted_calls.wrapping_add(1);
        // Calls that come in a fixed cycle must not always be sampled at the same point of it.
        if running.interpreted_calls.wrapping_mul(0x9E37_79B9) <= u32::MAX / period {
            self.install_finished();
            let site = Site { function, index: OperationIndex(0) };
            self.heat(site, CALL_HEAT * u64::from(period));
        }
        self.make_room_for_frame(0);
        self.can_go_back(anchors);
    }

    /// Makes room for the running frame, which has not started, and tells whether there is room for
    /// so many more return addresses.
    fn make_room_for_frame(&mut self, calls: usize) -> bool {
        // Only its arguments are sure to be within the stack, so no collection may look for more.
        let (ip, ready) = (
            std::mem::replace(&mut self.realm.stack.ip, Ip::idle()),
            self.realm.stack.slots().len(),
        );
        self.pop_to(Slot(ready));
        let fits = self.realm.stack.calls.len() + calls <= self.most_calls();
        let reserved = self.reserve_stack(self.realm.stack.base, if fits { calls } else { 0 });
        self.realm.stack.ip = ip;
        self.find_top();
        reserved.map_err(|fault| self.stop(Err(fault))).is_ok() && fits
    }

    pub(super) fn serve(&mut self, point: Point, frame: UnitFrame) -> Resume {
        let number = point.unit();
        let (anchors, maps) = (self.anchors(), self.jit.units[number].maps.clone());
        let service = &maps.services[point.index()];
        if service.request == Request::Enter {
            return self.serve_entry(service.need, maps.depth as usize, anchors);
        }
        let may_collect = service.request != Request::Poll || service.need.may_collect();
        let is_served = self.keeping_assumptions(number, may_collect, |machine| {
            if may_collect {
                machine.clear_all_but(&service.kept, maps.extent, frame);
            }
            machine.grant(service, frame) && machine.meet(service.need, may_collect)
        });
        if self.can_go_back(anchors) && is_served {
            debug_assert!(self.has(service.need));
            return Resume::Unit(0);
        }
        self.take_exit(number, &service.exit, frame);
        self.can_go_back(anchors);
        Resume::Interpreter
    }

    /// Makes room for a unit that has only just started, and that pushes so many return addresses.
    fn serve_entry(&mut self, need: Need, calls: usize, anchors: Anchors) -> Resume {
        let marker = 0_u8;
        self.jit.running.is_unwinding |= (&raw const marker).addr() <= self.jit.running.native_end;
        let is_ready = self.make_room_for_frame(calls) && self.meet(need, true);
        // Installing other code may have made every frame need more room.
        let is_ready = is_ready && self.make_room_for_frame(calls) && self.has(need);
        self.jit.running.has_just_left = !(self.can_go_back(anchors) && is_ready);
        if self.jit.running.has_just_left { Resume::Interpreter } else { Resume::Unit(0) }
    }

    /// Whether the fuel and the memory that code needs are at hand.
    fn has(&self, need: Need) -> bool {
        self.fuel.slice >= need.fuel.into()
            && (need.bytes == 0 || self.heap.has_room_to_bump(need.bytes as usize))
    }

    /// A refusal is forgotten, since the interpreter will meet it again at the right operation.
    fn grant(&mut self, service: &Service, frame: UnitFrame) -> bool {
        let (halted, top) = (self.halted.clone(), self.top());
        let granted: Result<()> = match service.request {
            Request::GrowList(slot) => self.list_make_room(frame.base + slot as usize),
            Request::GrowMap(slot) => self.map_make_room(frame.base + slot as usize),
            Request::Enter | Request::Poll => Ok(()),
        };
        self.halted = halted;
        self.pop_to(top);
        granted.is_ok()
    }
}
