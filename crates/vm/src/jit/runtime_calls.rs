//! What the runtime does for a unit that means to resume: runtime calls, unfinished calls and
//! safepoint requests. If the unit must deoptimise instead, the machine is left ready for the
//! interpreter.

use cheney_jit::{CallPoint, Request, Reservation, Safepoint};

use super::Tiering;
use super::crossing::{Point, Resume, UnitFrame};
use super::enter::PinnedState;
use super::profiling::site_of;
use super::units::Call;
use crate::machine::Machine;
use crate::runtime::code::Ip;
use crate::runtime::{Result, Slot};

/// The hotness that a call from machine code to the interpreter adds to its callee. It is more than
/// the call costs, because compiled code is likely to keep calling.
const CALL_HOTNESS: u64 = 128;

impl Machine {
    /// Serves a runtime call: runs the current operation to completion, and gives the index of the
    /// next.
    #[inline]
    pub(super) fn run_operation(&mut self, point: Point) -> Resume {
        let lookup = self.call_at_point(point).point.lookup;
        let (pinned, depth) = (self.pinned_state(), self.realm.stack.calls.len());
        if lookup != 0 {
            self.cache_lookup(lookup);
        }
        if !self.run_one_handler() {
            self.run_for_code(Machine::outlined_slow_path);
        }
        self.count_runtime_call(point.unit(), lookup != 0);
        if self.realm.stack.calls.len() == depth + 1 && self.tiering.running.stopped.is_none() {
            self.count_interpreted_call();
        }
        self.resume_after(point, depth, pinned)
            .map_or(Resume::Interpreter, |next| Resume::Unit(next.into()))
    }

    /// Runs the current operation, which throws, and leaves the machine at the `catch`.
    pub(super) fn run_throw(&mut self) -> Resume {
        let pinned = self.pinned_state();
        self.run_for_code(Machine::throw_for_code);
        self.prepare_to_resume(pinned);
        Resume::Interpreter
    }

    #[inline(always)]
    pub(super) fn call_at_point(&self, point: Point) -> &Call {
        &self.tiering.units[point.unit()].calls[point.index()]
    }

    /// Interprets a callee that has deoptimised, and gives its result to the calling unit.
    pub(super) fn finish_interpreted_call(&mut self, point: Point, frame: UnitFrame) -> Resume {
        let &Call { point: CallPoint { depth, .. }, target, .. } = self.call_at_point(point);
        let pinned = self.pinned_state();
        match self.resume_after(point, frame.depth + depth as usize, pinned) {
            Some(_) => Resume::Unit(self.word(self.local(target.expect("it is a call"))).0),
            None => Resume::Interpreter,
        }
    }

    /// Serves a `resume` whose fiber is no longer in machine code. Mostly it has yielded already.
    #[inline(always)]
    pub(super) fn finish_resume(&mut self, point: Point, frame: UnitFrame) -> Resume {
        let (call, stack) = (self.call_at_point(point), &self.realm.stack);
        let ((next, index), depth) = (call.successors[0], frame.depth + call.point.depth as usize);
        let is_back = stack.ip == next && stack.calls.len() == depth;
        if is_back && self.is_reserved(call.point.reservation) && !self.heap.wants_collection() {
            return Resume::Unit(index.into());
        }
        self.finish_resume_slowly(point, depth)
    }

    #[inline(never)]
    fn finish_resume_slowly(&mut self, point: Point, depth: usize) -> Resume {
        let pinned = self.pinned_state();
        let next = self.resume_after(point, depth, pinned);
        next.map_or(Resume::Interpreter, |next| Resume::Unit(next.into()))
    }

    /// Now and then, raises the hotness of the operation at which a fiber goes on with no unit.
    pub(super) fn count_interpreted_resumption(&mut self) {
        let pinned = self.pinned_state();
        self.count_resumption();
        self.prepare_to_resume(pinned);
    }

    /// Finishes a call whose callee has returned, when the caller's reservation is not available.
    pub(super) fn finish_returned_call(
        &mut self,
        point: Point,
        frame: UnitFrame,
        result: Slot,
    ) -> Resume {
        self.run_for_code(|machine, _| machine.deliver(result));
        self.finish_interpreted_call(point, frame)
    }

    /// Interprets any frames that a call has pushed. Returns the index of the operation at which
    /// the unit resumes, or `None` if it must deoptimise.
    #[inline(always)]
    fn resume_after(&mut self, point: Point, depth: usize, pinned: PinnedState) -> Option<u32> {
        if self.realm.stack.calls.len() > depth {
            self.interpret_down_to(depth);
        }
        if self.tiering.running.stopped.is_some() {
            return None;
        }
        self.find_top();
        let (stack, call) = (&self.realm.stack, self.call_at_point(point));
        let is_back = stack.calls.len() == depth && !self.tiering.running.is_unwinding;
        let next = call.successors.iter().find(|way| is_back && way.0 == stack.ip).map(|way| way.1);
        let reservation = call.point.reservation;
        let next = next.filter(|_| self.reserve(reservation, true));
        let next = self.prepare_to_resume(pinned).then_some(next?);
        debug_assert!(next.is_none() || self.is_reserved(reservation));
        next
    }

    /// Makes a reservation available, and returns whether it could.
    #[inline]
    fn reserve(&mut self, reservation: Reservation, may_collect: bool) -> bool {
        if self.fuel.slice < 0 || self.fuel.is_interrupted() {
            return false;
        }
        if self.fuel.slice < reservation.fuel.into() && !self.top_up(reservation) {
            return false;
        }
        if self.deoptimises_for_sample(reservation.bytes) {
            return false;
        }
        let lacks_room =
            reservation.may_collect() && !self.heap.has_room_to_bump(reservation.bytes as usize);
        // Code that can't survive a collection leaves one that is due to the interpreter.
        !(lacks_room || self.heap.wants_collection()) || may_collect && self.make_room(reservation)
    }

    #[cold]
    fn top_up(&mut self, reservation: Reservation) -> bool {
        self.install_finished();
        let interval = self.tiering.schedule.sample_interval(self.fuel.used());
        self.fuel.top_up(reservation.fuel.into(), interval);
        self.heap.tick();
        self.fuel.slice >= reservation.fuel.into()
    }

    #[cold]
    fn make_room(&mut self, reservation: Reservation) -> bool {
        self.realm.clear_before_operation();
        let bytes = reservation.bytes as usize;
        let has_room = self.with_heap(|heap, client| heap.make_room_to_bump(bytes, client));
        self.aim_at_next_allocation(reservation.bytes);
        has_room
    }

    /// Hands the interpreter a frame that machine code has made for a function with no unit.
    pub(super) fn start_interpreting(&mut self) {
        let pinned = self.pinned_state();
        self.count_interpreted_call();
        self.make_room_for_frame(0);
        self.prepare_to_resume(pinned);
    }

    /// Now and then, raises the hotness of the running function, which machine code has called.
    #[inline(always)]
    fn count_interpreted_call(&mut self) {
        let Tiering { running, schedule, .. } = &mut self.tiering;
        running.interpreted_calls = running.interpreted_calls.wrapping_add(1);
        if schedule.samples_call(running.interpreted_calls) {
            self.sample_interpreted_call();
        }
    }

    #[cold]
    fn sample_interpreted_call(&mut self) {
        let located = self.realm.descriptors.locate(self.realm.stack.ip);
        if let Some(site) = located.map(site_of).filter(|site| site.index.0 == 0) {
            self.find_top();
            self.install_finished();
            self.add_hotness(
                site,
                CALL_HOTNESS * u64::from(self.tiering.schedule.calls_per_sample),
            );
        }
    }

    /// Makes room for the running frame, which has not started. Returns whether there is also room
    /// for `calls` more return addresses.
    fn make_room_for_frame(&mut self, calls: usize) -> bool {
        // Only the frame's arguments are sure to be within the stack, so a collection must see no more.
        let ip = std::mem::replace(&mut self.realm.stack.ip, Ip::idle());
        let ready = self.realm.stack.slots().len();
        self.pop_to(Slot(ready));
        let fits = self.realm.stack.calls.len() + calls <= self.max_calls();
        let reserved =
            self.runtime.reserve_stack(self.realm.stack.base, if fits { calls } else { 0 });
        self.realm.stack.ip = ip;
        self.find_top();
        reserved.map_err(|fault| self.stop(Err(fault))).is_ok() && fits
    }

    pub(super) fn serve_safepoint(&mut self, point: Point, frame: UnitFrame) -> Resume {
        let number = point.unit();
        let pinned = self.pinned_state();
        let maps = self.tiering.units[number].maps.clone();
        let safepoint = &maps.safepoints[point.index()];
        if safepoint.request == Request::Enter {
            return self.serve_entry(safepoint.reservation, maps.depth as usize, pinned);
        }
        let may_collect = safepoint.request != Request::Poll || safepoint.reservation.may_collect();
        // The result of a routine is the last value that the unit has saved.
        let result = Slot(self.top().0 - 1);
        let served = self.keeping_assumptions(number, may_collect, |machine| {
            let clear = |machine: &mut Machine| {
                if may_collect {
                    machine.clear_all_but(&safepoint.live_slots, maps.extent, frame);
                }
            };
            if let Request::Routine { routine, base, count } = safepoint.request {
                machine.complete_routine(
                    routine,
                    frame.base + base as usize,
                    count,
                    result,
                    clear,
                )?;
            } else {
                clear(machine);
            }
            Ok(machine.grow_collection(safepoint, frame)
                && machine.reserve(safepoint.reservation, may_collect))
        });
        if self.prepare_to_resume(pinned) && matches!(served, Ok(true)) {
            debug_assert!(self.is_reserved(safepoint.reservation));
            return Resume::Unit(0);
        }
        self.take_exit(number, &safepoint.exit, frame);
        if matches!(safepoint.request, Request::Routine { .. })
            && self.tiering.running.stopped.is_none()
        {
            self.tiering.running.has_just_exited = false;
            match served {
                Ok(_) => self.finish_routine(result),
                Err(fault) => self.run_for_code(|_, _| Err(fault)),
            }
        }
        self.prepare_to_resume(pinned);
        Resume::Interpreter
    }

    /// Makes room for a unit that has only just started, and that may push `calls` return addresses.
    fn serve_entry(&mut self, wanted: Reservation, calls: usize, pinned: PinnedState) -> Resume {
        let marker = 0_u8;
        self.tiering.running.is_unwinding |=
            (&raw const marker).addr() <= self.tiering.running.native_end;
        let is_ready = self.make_room_for_frame(calls) && self.reserve(wanted, true);
        // Installing other code may have made every frame need more room.
        let is_ready = is_ready && self.make_room_for_frame(calls) && self.is_reserved(wanted);
        self.tiering.running.has_just_exited = !(self.prepare_to_resume(pinned) && is_ready);
        if self.tiering.running.has_just_exited { Resume::Interpreter } else { Resume::Unit(0) }
    }

    /// Whether a reservation's fuel and memory are available.
    fn is_reserved(&self, reservation: Reservation) -> bool {
        self.fuel.slice >= reservation.fuel.into()
            && (reservation.bytes == 0 || self.heap.has_room_to_bump(reservation.bytes as usize))
    }

    /// Grows the list or the map that a request names. A failure is discarded, since the unit then
    /// deoptimises and the interpreter meets the same failure at the right operation.
    fn grow_collection(&mut self, safepoint: &Safepoint, frame: UnitFrame) -> bool {
        let (halted, top) = (self.halted.clone(), self.top());
        let granted: Result<()> = match safepoint.request {
            Request::GrowList(slot) => self.list_make_room(frame.base + slot as usize),
            Request::GrowMap(slot) => self.map_make_room(frame.base + slot as usize),
            Request::Enter | Request::Poll | Request::Routine { .. } => Ok(()),
        };
        self.halted = halted;
        self.pop_to(top);
        granted.is_ok()
    }
}
