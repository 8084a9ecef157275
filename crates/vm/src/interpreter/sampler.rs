//! Sampling a running program. Another thread counts ticks, and each is put down to some stack.
//!
//! - A tick that comes during a slow path belongs to that operation.
//! - Handlers and machine code can stop only where they spend fuel, at calls and at the ends of
//!   loops, so most lines would never be seen. After a tick there, the program is stopped at a
//!   random unit of fuel, and then *walked* a random number of operations further.
//! - Allocation is sampled by bytes. The heap's fast path is made to fail at a random byte, which
//!   sends the operation that allocates it to its slow path.
//!
//! Machine code leaves to the interpreter for each sample, which makes the frames of its inlined
//! calls. None of this changes what the program does, or the fuel that it uses.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::driver::Control;
use crate::interpreter::samples::{Cost, Recorder, Samples};
use crate::machine::Machine;
use crate::runtime::Result;
use crate::runtime::code::Ip;
use crate::runtime::fuel::Fuel;
use crate::runtime::fuel::StopPlanner;

/// The most operations in a walk.
const LONGEST_WALK: u64 = 512;

/// The mean gap between samples of allocation is this part of all that has been allocated, within
/// these bounds. So a short run has enough samples, and a long one not too many.
const GAPS_IN_ALL: u64 = 96;
const LEAST_GAP: u64 = 1 << 10;
const MOST_GAP: u64 = 1 << 19;

pub(crate) struct Sampler {
    recorder: Recorder,
    /// The operations that are left of a walk, if one is under way.
    walk: Option<u64>,
    /// The count of allocated bytes up to which samples have been taken, and that of the next.
    sampled_bytes: u64,
    next_byte: u64,
    /// The heap's count of slow requests when its fast path was made to fail at that byte. Any later
    /// request undoes that.
    aimed_at: Option<u64>,
    /// How often machine code has left so that the interpreter could allocate that byte.
    leaves: u8,
}

impl Sampler {
    /// What the chosen bytes up to a count stand for: each, the gap before it.
    fn take_bytes(&mut self, allocated: u64, fuel: &mut Fuel) -> u64 {
        let before = self.sampled_bytes;
        while self.next_byte < allocated {
            let gap = (self.next_byte / GAPS_IN_ALL).clamp(LEAST_GAP, MOST_GAP);
            (self.sampled_bytes, self.leaves) = (self.next_byte, 0);
            self.next_byte += gap / 2 + fuel.draw(gap);
        }
        self.sampled_bytes - before
    }
}

impl Machine {
    /// Starts to sample. Whoever keeps time adds to `ticks` at a steady rate.
    pub fn start_sampling(&mut self, ticks: Arc<AtomicU32>) {
        let (recorder, bytes) = (Recorder::new(ticks.clone()), self.runtime.heap.allocated());
        self.runtime.listeners.add(recorder.clone());
        self.interpreter.sampler = Some(Box::new(Sampler {
            recorder,
            walk: None,
            sampled_bytes: bytes,
            next_byte: bytes,
            aimed_at: None,
            leaves: 0,
        }));
        self.runtime.fuel.set_stop_planner(Some(StopPlanner::new(ticks)));
        self.aim_at_next_allocation(0);
    }

    /// Stops sampling, and gives what was found.
    pub fn stop_sampling(&mut self) -> Samples {
        self.runtime.fuel.set_stop_planner(None);
        self.interpreter.sampler.take().map(|sampler| sampler.recorder.finish()).unwrap_or_default()
    }

    /// Runs a slow path, and puts down to its operation the ticks and the bytes that fall within it.
    #[inline(never)]
    pub(super) fn sampled_slow_path(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (ip, depth) = (self.runtime.realm.stack.ip, self.runtime.realm.stack.calls.len());
        let before = self.unclaimed_ticks();
        let step = self.unsampled_slow_path(state);
        let ticks = self.unclaimed_ticks().saturating_sub(before);
        if ticks > 0
            || self
                .interpreter
                .sampler
                .as_ref()
                .is_some_and(|it| it.aimed_at != Some(self.slow_requests()) || it.walk.is_some())
        {
            self.sample_operation(ip, depth, ticks);
        }
        step
    }

    #[inline(always)]
    fn unclaimed_ticks(&self) -> u32 {
        self.interpreter
            .sampler
            .as_ref()
            .map_or(0, |sampler| sampler.recorder.ticks.load(Ordering::Relaxed))
    }

    /// Samples the operation that has just run beneath so many return addresses.
    #[cold]
    fn sample_operation(&mut self, ip: Ip, depth: usize, ticks: u32) {
        let (Some(sampler), stack) = (&mut self.interpreter.sampler, &self.runtime.realm.stack)
        else {
            return;
        };
        let bytes = sampler.take_bytes(self.runtime.heap.allocated(), &mut self.runtime.fuel);
        if ticks > 0 || bytes > 0 {
            // After a return or a yield, what is running now is the caller.
            let running = if stack.calls.len() < depth { &[stack.ip, ip][..] } else { &[ip] };
            let cost = Cost { ticks: ticks.into(), bytes, ..Cost::default() };
            sampler.recorder.ticks.fetch_sub(ticks, Ordering::Relaxed);
            sampler.recorder.add(&self.runtime.realm, running, depth.min(stack.calls.len()), cost);
        }
        if sampler.walk.is_some() {
            self.runtime.fuel.set_stop_due(true);
        }
        self.aim_at_next_allocation(0);
    }

    /// Makes the heap's fast path fail at the next byte that is to be sampled, but not within the
    /// bytes that machine code has been promised.
    #[inline(always)]
    pub(crate) fn aim_at_next_allocation(&mut self, promised: u32) {
        if let Some(sampler) = &mut self.interpreter.sampler {
            let gap = sampler.next_byte.saturating_sub(self.runtime.heap.allocated());
            self.runtime.heap.stop_bumping_after(gap.max(promised.into()) as usize);
            sampler.aimed_at = (gap >= promised.into()).then(|| self.runtime.slow_requests());
        }
    }

    /// Whether machine code that may next allocate so many bytes is to leave to the interpreter.
    ///
    /// It leaves a few times for each sample, in the hope that the interpreter meets the chosen byte. If
    /// machine code does instead, the sample is taken where it next stops.
    #[inline]
    pub(crate) fn deoptimises_for_sample(&mut self, bytes: u32) -> bool {
        const MOST_LEAVES: u8 = 8;
        let Some(sampler) = &mut self.interpreter.sampler else { return false };
        if sampler.aimed_at == Some(self.runtime.slow_requests())
            && self.runtime.heap.has_room_to_bump(bytes as usize)
        {
            return false;
        }
        let Some(gap) = sampler.next_byte.checked_sub(self.runtime.heap.allocated()) else {
            sampler.walk = Some(0);
            self.runtime.fuel.set_stop_due(true);
            return true;
        };
        if gap < bytes.into() && sampler.leaves < MOST_LEAVES {
            sampler.leaves += 1;
            return true;
        }
        self.aim_at_next_allocation(bytes);
        false
    }

    /// Starts a walk or goes on with one, and at its end takes a sample. An operation that needs its
    /// slow path is left to the driver, and the program is stopped again after it.
    #[cold]
    pub(super) fn walk(&mut self) {
        let Some(sampler) = &mut self.interpreter.sampler else { return };
        let mut left = sampler.walk.take().unwrap_or_else(|| self.runtime.fuel.draw(LONGEST_WALK));
        let (ticks, recorder) =
            (sampler.recorder.ticks.swap(0, Ordering::Relaxed), sampler.recorder.clone());
        let bytes = sampler.take_bytes(self.runtime.heap.allocated(), &mut self.runtime.fuel);
        if bytes > 0 {
            let (stack, cost) = (&self.runtime.realm.stack, Cost { bytes, ..Cost::default() });
            recorder.add(&self.runtime.realm, &[stack.ip], stack.calls.len(), cost);
        }
        self.aim_at_next_allocation(0);
        // With no ticks waiting, the slice that starts now has no stop in it.
        self.runtime.fuel.set_stop_due(false);
        while left > 0 && self.runtime.fuel.slice >= 0 && self.run_one_handler() {
            left -= 1;
        }
        if left == 0 {
            let (stack, cost) =
                (&self.runtime.realm.stack, Cost { ticks: ticks.into(), ..Cost::default() });
            recorder.add(&self.runtime.realm, &[stack.ip], stack.calls.len(), cost);
        } else if let Some(sampler) = &mut self.interpreter.sampler {
            recorder.ticks.fetch_add(ticks, Ordering::Relaxed);
            sampler.walk = Some(left - 1);
        }
    }
}
