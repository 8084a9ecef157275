//! What the machine does for machine code that means to go on: slow paths, calls that it could not
//! finish, and making sure of fuel and memory. Each gives `None` if the code must leave instead,
//! and the machine is then ready for the interpreter.

use cheney_gc::Collection;
use cheney_gc::raw::Descriptor;
use cheney_jit::{FunctionId, Need, Request, Service, Site};
use cheney_slots::OperationIndex;

use super::enter::Anchors;
use super::helpers::Place;
use super::units::Call;
use crate::machine::code::Ip;
use crate::machine::{Machine, Result, Slot};

/// A call from machine code to the interpreter is this much heat. That is more than it costs, but
/// code that has come this far is likely to go on calling.
const CALL_HEAT: u64 = 128;
const CALLS_PER_SAMPLE: u32 = 16;

impl Machine {
    /// Runs the current operation, with all that it calls. Gives the index of the next.
    #[inline]
    pub(super) fn run_slowly(&mut self, unit: u32, call: &Call) -> Option<u64> {
        let (anchors, depth) = (self.anchors(), self.realm.stack.calls.len());
        if call.point.lookup != 0 {
            self.note_lookup(call.point.lookup);
        }
        if self.run_one_handler() {
            self.count_detour(unit, call.point.lookup != 0);
        } else {
            self.run_for_code(Machine::slow_path_apart);
        }
        self.go_on_after(call, depth, anchors).map(u64::from)
    }

    /// The callee has left its frame to the interpreter. Gives its result.
    pub(super) fn finish_interpreted_call(&mut self, call: &Call, depth: usize) -> Option<u64> {
        let anchors = self.anchors();
        self.go_on_after(call, depth, anchors)?;
        Some(self.word(self.local(self.target_of(call))).0)
    }

    /// The callee has returned, but the code lacks something that it needs next.
    pub(super) fn finish_returned_call(&mut self, call: &Call, result: Slot) -> Option<u64> {
        self.run_for_code(|machine, _| machine.deliver(result));
        self.finish_interpreted_call(call, self.realm.stack.calls.len())
    }

    fn target_of(&self, call: &Call) -> cheney_slots::Slot {
        call.target.expect("a call has a target")
    }

    #[inline(always)]
    fn go_on_after(&mut self, call: &Call, depth: usize, anchors: Anchors) -> Option<u32> {
        if self.realm.stack.calls.len() > depth {
            self.interpret_down_to(depth);
        }
        let (stack, is_unwinding) = (&self.realm.stack, self.jit.running.is_unwinding);
        let way = call
            .ways_on
            .iter()
            .find(|way| way.0 == stack.ip)
            .filter(|_| stack.calls.len() == depth);
        let next = way.filter(|_| !is_unwinding).map(|way| way.1).filter(|_| {
            self.find_top();
            self.meet(call.point.need, true)
        });
        self.can_go_back(anchors).then_some(next?)
    }

    /// Makes sure of what code needs, and tells whether it could. The top of the stack must be set.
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
        self.fuel.top_up(need.fuel.into());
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
        self.realm.stack.ip = self.realm.descriptors.function(function).code().entry();
        let (anchors, running) = (self.anchors(), &mut self.jit.running);
        running.interpreted_calls = running.interpreted_calls.wrapping_add(1);
        // Calls that come in a fixed cycle must not always be sampled at the same point of it.
        if running.interpreted_calls.wrapping_mul(0x9E37_79B9) < u32::MAX / CALLS_PER_SAMPLE
            && !self.jit.is_eager()
        {
            self.install_finished();
            let site = Site { function: FunctionId(function.0), index: OperationIndex(0) };
            self.heat(site, CALL_HEAT * u64::from(CALLS_PER_SAMPLE));
        }
        self.make_room_for_frame(0);
        self.can_go_back(anchors);
    }

    /// Makes room for the running frame, which has not started, and tells whether there is room for
    /// so many more return addresses.
    fn make_room_for_frame(&mut self, calls: usize) -> bool {
        // Only its arguments are sure to be within the stack, so no collection may look for more.
        self.find_top();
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

    pub(super) fn serve(&mut self, number: u32, index: usize, place: Place) -> Option<u64> {
        let (anchors, maps) = (self.anchors(), self.jit.units[number].maps.clone());
        let service = &maps.services[index];
        if service.request == Request::Enter {
            self.realm.stack.ip = self.ip_of(service.exit.frames[0].0);
            let marker = 0_u8;
            self.jit.running.is_unwinding |=
                (&raw const marker).addr() <= self.jit.running.native_end;
            let is_ready =
                self.make_room_for_frame(maps.depth as usize) && self.meet(service.need, true);
            // Installing other code may have made every frame need more room.
            let is_ready = is_ready
                && self.make_room_for_frame(maps.depth as usize)
                && self.has_room(service.need);
            self.jit.running.has_just_left = !(self.can_go_back(anchors) && is_ready);
            return (!self.jit.running.has_just_left).then_some(0);
        }
        let may_collect = service.request != Request::Poll || service.need.may_collect();
        self.take_saved(&maps, &service.exit, place);
        let is_served = self.keeping_assumptions(number, may_collect, |machine| {
            if may_collect {
                machine.clear_all_but(&service.kept, maps.extent, place);
            }
            machine.grant(service, place) && machine.meet(service.need, may_collect)
        });
        if self.can_go_back(anchors) && is_served {
            return Some(0);
        }
        self.take_exit(number, &service.exit, place);
        self.can_go_back(anchors);
        None
    }

    fn has_room(&self, need: Need) -> bool {
        need.bytes == 0 || self.heap.has_room_to_bump(need.bytes as usize)
    }

    /// A refusal is forgotten, since the interpreter will meet it again at the right operation.
    fn grant(&mut self, service: &Service, place: Place) -> bool {
        let (halted, top) = (self.halted.clone(), self.top());
        let granted: Result<()> = match service.request {
            Request::GrowList(slot) => self.list_make_room(place.base + slot as usize),
            Request::GrowMap(slot) => self.map_make_room(place.base + slot as usize),
            Request::Enter | Request::Poll => Ok(()),
        };
        self.halted = halted;
        self.pop_to(top);
        granted.is_ok()
    }
}
