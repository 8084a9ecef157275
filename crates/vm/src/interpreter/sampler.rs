//! Sampling a running program. Another thread counts ticks, and each is attributed to a call stack.
//!
//! - A tick that comes during a slow path belongs to that operation.
//! - Handlers and machine code can stop only where they spend fuel, at calls and at the ends of
//!   loops, so most lines would never be seen. After a tick there, the program is stopped at a
//!   random unit of fuel, and then *walked* a random number of operations further.
//! - Allocation is sampled by bytes. The heap's fast path is made to fail at a random byte, which
//!   sends the operation that allocates it to its slow path.
//!
//! Machine code deoptimises for each sample, which materialises the frames of its inlined calls.
//! None of this changes what the program does, or the fuel that it uses.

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

/// The mean gap between allocation samples is all the bytes allocated so far divided by
/// `GAPS_IN_ALL`, clamped to these bounds. So a short run has enough samples, and a long one not
/// too many.
const GAPS_IN_ALL: u64 = 96;
const LEAST_GAP: u64 = 1 << 10;
const MOST_GAP: u64 = 1 << 19;

pub(crate) struct Sampler {
    recorder: Recorder,
    /// How many operations of the current walk remain, if one is under way.
    walk: Option<u64>,
    /// The positions of the last sampled byte and of the next, in the count of all allocated bytes.
    sampled_bytes: u64,
    next_byte: u64,
    /// The heap's count of slow requests when its fast path was set to fail at `next_byte`. Any
    /// later request cancels that setting.
    aimed_at: Option<u64>,
    /// How often machine code has deoptimised so that the interpreter could allocate `next_byte`.
    deoptimisations: u8,
}

impl Sampler {
    /// Takes the samples that fall below `allocated`, and returns the bytes that they represent.
    /// Each represents the gap before it.
    fn take_bytes(&mut self, allocated: u64, fuel: &mut Fuel) -> u64 {
        let before = self.sampled_bytes;
        while self.next_byte < allocated {
            let gap = (self.next_byte / GAPS_IN_ALL).clamp(LEAST_GAP, MOST_GAP);
            self.sampled_bytes = self.next_byte;
            self.deoptimisations = 0;
            self.next_byte += gap / 2 + fuel.draw(gap);
        }
        self.sampled_bytes - before
    }
}

impl Machine {
    /// Starts sampling. The caller's timer must increment `ticks` at a steady rate.
    pub fn start_sampling(&mut self, ticks: Arc<AtomicU32>) {
        let (recorder, bytes) = (Recorder::new(ticks.clone()), self.runtime.heap.allocated());
        self.runtime.listeners.add(recorder.clone());
        self.interpreter.sampler = Some(Box::new(Sampler {
            recorder,
            walk: None,
            sampled_bytes: bytes,
            next_byte: bytes,
            aimed_at: None,
            deoptimisations: 0,
        }));
        self.runtime.fuel.set_stop_planner(Some(StopPlanner::new(ticks)));
        self.aim_at_next_allocation(0);
    }

    #[cfg(feature = "jit")]
    pub(crate) fn is_sampling(&self) -> bool {
        self.interpreter.sampler.is_some()
    }

    /// Stops sampling, and returns the samples.
    pub fn stop_sampling(&mut self) -> Samples {
        self.runtime.fuel.set_stop_planner(None);
        self.interpreter.sampler.take().map(|sampler| sampler.recorder.finish()).unwrap_or_default()
    }

    /// Runs a slow path, and attributes to its operation the ticks and the bytes that fall within
    /// it.
    #[inline(never)]
    pub(super) fn sampled_slow_path(&mut self, state: &mut dyn Any) -> Result<Control> {
        let (ip, depth) = (self.runtime.realm.stack.ip, self.runtime.realm.stack.calls.len());
        let before = self.unclaimed_ticks();
        let control = self.unsampled_slow_path(state);
        let ticks = self.unclaimed_ticks().saturating_sub(before);
        let has_work = |sampler: &Sampler| {
            sampler.aimed_at != Some(self.slow_requests()) || sampler.walk.is_some()
        };
        if ticks > 0 || self.interpreter.sampler.as_deref().is_some_and(has_work) {
            self.sample_operation(ip, depth, ticks);
        }
        control
    }

    #[inline(always)]
    fn unclaimed_ticks(&self) -> u32 {
        self.interpreter
            .sampler
            .as_ref()
            .map_or(0, |sampler| sampler.recorder.ticks.load(Ordering::Relaxed))
    }

    /// Samples the operation at `ip`, which has just run with `depth` return addresses on the
    /// stack.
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

    /// Makes the heap's fast path fail at the next byte to be sampled, but not within the
    /// `promised` bytes that machine code has reserved.
    #[inline(always)]
    pub(crate) fn aim_at_next_allocation(&mut self, promised: u32) {
        if let Some(sampler) = &mut self.interpreter.sampler {
            let gap = sampler.next_byte.saturating_sub(self.runtime.heap.allocated());
            self.runtime.heap.stop_bumping_after(gap.max(promised.into()) as usize);
            sampler.aimed_at = (gap >= promised.into()).then(|| self.runtime.slow_requests());
        }
    }

    /// Whether machine code that is about to reserve `bytes` should deoptimise instead.
    ///
    /// It deoptimises a few times for each sample, so that the interpreter is likely to allocate
    /// the chosen byte. If machine code allocates that byte anyway, the sample is taken where it
    /// next stops.
    #[inline]
    pub(crate) fn deoptimises_for_sample(&mut self, bytes: u32) -> bool {
        const MOST_DEOPTIMISATIONS: u8 = 8;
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
        if gap < bytes.into() && sampler.deoptimisations < MOST_DEOPTIMISATIONS {
            sampler.deoptimisations += 1;
            return true;
        }
        self.aim_at_next_allocation(bytes);
        false
    }

    /// Starts or continues a walk, and takes a sample at its end. An operation that needs its slow
    /// path is left to the driver, which stops the program again afterwards.
    #[cold]
    pub(super) fn walk(&mut self) {
        let Some(sampler) = &mut self.interpreter.sampler else { return };
        let mut left = sampler.walk.take().unwrap_or_else(|| self.runtime.fuel.draw(LONGEST_WALK));
        let recorder = sampler.recorder.clone();
        let ticks = recorder.ticks.swap(0, Ordering::Relaxed);
        let bytes = sampler.take_bytes(self.runtime.heap.allocated(), &mut self.runtime.fuel);
        if bytes > 0 {
            recorder.add_here(&self.runtime.realm, Cost { bytes, ..Cost::default() });
        }
        self.aim_at_next_allocation(0);
        // With no ticks waiting, the slice that starts now has no stop in it.
        self.runtime.fuel.set_stop_due(false);
        while left > 0 && self.runtime.fuel.slice >= 0 && self.run_one_handler() {
            left -= 1;
        }
        if left == 0 {
            recorder.add_here(&self.runtime.realm, Cost { ticks: ticks.into(), ..Cost::default() });
        } else if let Some(sampler) = &mut self.interpreter.sampler {
            recorder.ticks.fetch_add(ticks, Ordering::Relaxed);
            sampler.walk = Some(left - 1);
        }
    }
}
