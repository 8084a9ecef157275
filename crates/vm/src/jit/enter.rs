//! Entering machine code from the interpreter, and running the interpreter for machine code.
//!
//! # The contract
//!
//! Machine code relies on these invariants, and a helper restores them before it resumes a unit:
//!
//! - Everything in its unit's assumptions holds.
//! - The operand stack, the return addresses and the root handles have not moved since it started.
//! - The bounds are current, and the watermark is no higher than the lowest frame in machine code.
//! - The reservation of its last poll or call is available.
//!
//! If a helper can't keep the first two, every unit on the native stack deoptimises. That loses
//! nothing, since each unit flushed its frames to the operand stack before it called.

use std::any::Any;
use std::panic::resume_unwind;
use std::ptr::NonNull;

use cheney_gc::raw::Word;
use cheney_jit::Site;
use cheney_jit::abi::{DEOPTIMISED, STUB_ARGUMENTS};

use super::Tiering;
use super::crossing::{OpaqueMachine, Registers, Reply};
use super::profiling::site_of;
use crate::interpreter::Control;
use crate::machine::Machine;
use crate::runtime::attempt::Deferred;
use crate::runtime::code::Family;
use crate::runtime::{Cause, Fault, Result, Slot};

/// How much of the native stack machine code may use. Past that, every unit deoptimises, and the
/// interpreter continues the innermost frame. So the native stack never bounds a recursion.
const NATIVE_STACK: usize = 32 << 10;
/// Entering a unit and returning takes as long as interpreting this much fuel.
const ENTRY_COST: u64 = 4;
/// Deoptimising instead of returning adds this much.
const EXIT_COST: u64 = 4;
/// The hotness that an entry adds to its caller.
const ENTRY_HOTNESS: u64 = 24;

/// The state of the machine code that is on the native stack.
#[derive(Default)]
pub(super) struct Running {
    /// Machine code uses these three fields, which [`cheney_jit::abi::MachineOffsets`] describes.
    pub native_end: usize,
    pub countdown: u64,
    pub stub_arguments: [u64; STUB_ARGUMENTS],
    /// The depth and the base of the lowest frame that is in machine code.
    lowest: Option<(usize, Slot)>,
    /// The state that the host has lent to the innermost call.
    state: Option<NonNull<dyn Any>>,
    /// Whether every unit on the native stack must deoptimise, and return to the driver.
    pub is_unwinding: bool,
    /// The error or the step that the driver must then handle.
    pub stopped: Option<Result<Control>>,
    /// The rest of a call of the host's, between its attempt and the safepoint that follows.
    pub deferred: Option<Deferred>,
    pub panic: Option<Box<dyn Any + Send>>,
    /// Whether the next trap must interpret its operation, and not enter a unit. Otherwise a unit
    /// that exits at its very start could be entered for ever.
    pub has_just_exited: bool,
    /// The fuel that the interpreter has used on behalf of machine code.
    interpreted_fuel: u64,
    /// How often a `catch` or a fiber has gone on in the interpreter, beneath machine code.
    resumptions: u32,
    /// How often machine code has called a function that has no unit.
    pub interpreted_calls: u32,
}

// SAFETY: `state` is the only field that is not `Send`. It is set only inside `enter_unit`, which
// borrows the machine, so it is `None` whenever the machine moves to another thread.
unsafe impl Send for Running {}

impl Running {
    pub fn is_active(&self) -> bool {
        self.lowest.is_some()
    }
}

/// What must not change while a unit runs: three addresses, and the count of dropped units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PinnedState {
    slots: usize,
    calls: usize,
    handles: usize,
    epoch: u64,
}

impl Machine {
    /// The driver's entry to the JIT: runs the current operation, which is trapped.
    #[inline(never)]
    pub(crate) fn trap(&mut self, state: &mut dyn Any) -> Result<Control> {
        let step = self.run_trapped(state);
        self.tiering.running.is_unwinding = false;
        step
    }

    /// Runs a unit that starts at the current operation. At a loop head, this is on-stack replacement.
    pub(super) fn enter_unit(&mut self, number: u32, state: &mut dyn Any) -> Result<Control> {
        self.assert_position();
        let fuel = self.fuel_in_machine_code();
        let (marker, stack) = (0_u8, &self.runtime.realm.stack);
        let (here, running) = ((&raw const marker).addr(), &mut self.runtime.tiering.running);
        if running.is_active() && here < running.native_end {
            running.is_unwinding = true;
            return self.run_one_operation(state);
        }
        let depth = stack.calls.len();
        let base = stack.base;

        let outer_state = running.state.replace(NonNull::from(state));
        let outer_lowest = running.lowest;
        if outer_lowest.is_none() {
            running.lowest = Some((depth, base));
            running.native_end = here.saturating_sub(NATIVE_STACK);
        }
        if running.countdown == 0 {
            running.countdown = self.runtime.tiering.options.exit_interval.into();
        }
        self.set_bounds();
        let unit = &self.tiering.units[number];
        let (site, code) =
            (unit.start, unit.code.as_ref().expect("it is installed").addresses().start);
        let frame = self.realm.stack.first_slot().wrapping_add(base.0);
        let calls = self.realm.stack.calls.as_mut_ptr().wrapping_add(depth);
        let registers = Registers { frame, calls, fuel: self.fuel.slice };
        // SAFETY: the code is a unit that starts at this operation, and the contract holds. It is
        // not freed while `lowest` is set. Only it and its helpers use the machine until it returns.
        let Reply { value, fuel: left } =
            unsafe { OpaqueMachine::new(self).run_unit(code, registers) };
        self.tiering.running.state = outer_state;
        self.tiering.running.lowest = outer_lowest;
        if value != DEOPTIMISED {
            self.fuel.slice = left;
            // SAFETY: the unit has returned, so the return addresses below `depth` are unchanged,
            // its frame has room for the result, and nothing has collected since.
            let result = unsafe {
                self.realm.stack.calls.set_len(depth);
                self.realm.stack.base = base;
                self.realm.stack.set_top(base + 1);
                self.realm.stack.push(Word(value))
            };
            self.tiering.running.stopped = Some(self.return_with(result));
        }
        let running = &self.tiering.running;
        if matches!(running.stopped, None | Some(Ok(Control::Continue))) && running.panic.is_none()
        {
            self.find_top();
            let used = self.fuel_in_machine_code().wrapping_sub(fuel);
            self.account_for_entry(site, number, used, value != DEOPTIMISED);
        }
        if outer_lowest.is_none() {
            self.tiering.units.free_dropped();
        }
        if let Some(panic) = self.tiering.running.panic.take() {
            self.tiering.running.is_unwinding = false;
            resume_unwind(panic);
        }
        self.tiering.running.stopped.take().unwrap_or(Ok(Control::Continue))
    }

    /// A count, which wraps, of the fuel used by all but the callees that units have had interpreted.
    #[inline(always)]
    fn fuel_in_machine_code(&self) -> u64 {
        (self.fuel.used() as u64).wrapping_sub(self.tiering.running.interpreted_fuel)
    }

    /// Entering a unit from the interpreter is slow. So some entries raise the caller's hotness, to
    /// get the caller compiled too. If short visits go on costing more than they gain, the
    /// interpreter stops entering the unit.
    fn account_for_entry(&mut self, site: Site, number: u32, fuel: u64, has_returned: bool) {
        let Tiering { schedule, units, .. } = &mut self.tiering;
        let (period, unit) = (schedule.entries_per_sample, &mut units[number]);
        unit.entries += 1;
        let is_sampled = unit.entries == period && (has_returned || site.index.0 != 0);
        if unit.entries == period {
            unit.entries = 0;
        }
        let cost = if has_returned { ENTRY_COST } else { ENTRY_COST + EXIT_COST };
        unit.overhead = (unit.overhead + cost).saturating_sub(fuel);
        if unit.overhead > schedule.max_overhead && !unit.is_dropped {
            let ip = unit.ip;
            let start = units.starts.get_mut(&ip.address());
            start.expect("a unit is listed until it is dropped").is_entered = false;
        }
        if is_sampled {
            self.install_finished();
            self.add_hotness_to_frames(u64::from(period) * ENTRY_HOTNESS);
        }
    }

    /// Makes every unit on the native stack deoptimise, and hands `step` to the driver.
    pub(super) fn stop(&mut self, step: Result<Control>) {
        self.tiering.running.stopped = Some(step);
        self.tiering.running.is_unwinding = true;
    }

    /// Sends a fault to its `catch`. Each unit above that finds that it can't resume, and returns.
    /// If there is no `catch`, every unit deoptimises, and the driver gets the fault.
    #[cold]
    pub(super) fn raise(&mut self, fault: Fault) {
        match self.catch(fault) {
            Ok(()) => self.count_resumption(),
            Err(fault) => self.stop(Err(fault)),
        }
    }

    /// Now and then, raises the hotness of the current operation, which a throw or a `resume` has
    /// just reached.
    pub(super) fn count_resumption(&mut self) {
        self.find_top();
        let running = &mut self.tiering.running;
        running.has_just_exited = false;
        running.resumptions = running.resumptions.wrapping_add(1);
        if self.tiering.schedule.samples_call(self.tiering.running.resumptions)
            && let Some(located) = self.realm.descriptors.locate(self.realm.stack.ip)
        {
            self.add_hotness_to_resumption(site_of(located));
        }
    }

    pub(super) fn throw_for_code(&mut self, state: &mut dyn Any) -> Result<Control> {
        self.outlined_slow_path(state).inspect(|_| self.count_resumption())
    }

    /// Runs one step of the interpreter on behalf of machine code.
    #[inline(always)]
    pub(super) fn run_for_code(
        &mut self,
        step: impl FnOnce(&mut Machine, &mut dyn Any) -> Result<Control>,
    ) {
        let mut state = self.tiering.running.state.expect("machine code is running");
        // SAFETY: `enter_unit` took this from a `&mut`, which it does not use until the unit returns.
        match step(self, unsafe { state.as_mut() }) {
            Ok(Control::Continue) => {}
            Err(fault) if fault.cause == Cause::Runtime && !self.tiering.running.is_unwinding => {
                self.raise(fault)
            }
            other => self.stop(other),
        }
    }

    /// Interprets until only `depth` return addresses remain, or until every unit must deoptimise.
    #[inline(never)]
    pub(super) fn interpret_down_to(&mut self, depth: usize) {
        let outer_floor = std::mem::replace(&mut self.realm.stack.floor, depth + 1);
        let fuel = self.fuel_in_machine_code();
        while self.realm.stack.calls.len() > depth && !self.tiering.running.is_unwinding {
            self.run_for_code(|machine, state| {
                if machine.is_safepoint_due() {
                    return machine.safepoint();
                }
                if !machine.operation().is_trapped() {
                    machine.run_handlers();
                }
                machine.find_top();
                let family = machine.operation().family();
                if machine.operation().is_trapped() {
                    return machine.run_trapped(state);
                }
                match family {
                    // These may have bailed out only because of the floor.
                    Family::Return | Family::Yield => machine.run_one_operation(state),
                    Family::Throw | Family::Rethrow => machine.throw_for_code(state),
                    _ => machine.outlined_slow_path(state),
                }
            });
        }
        self.realm.stack.floor = outer_floor;
        self.tiering.running.interpreted_fuel = (self.fuel.used() as u64).wrapping_sub(fuel);
    }

    #[inline]
    pub(super) fn pinned_state(&mut self) -> PinnedState {
        let stack = &mut self.realm.stack;
        let (slots, calls) = (stack.first_slot().addr(), stack.calls.as_ptr().addr());
        let handles = self.heap.root_table_address();
        PinnedState { slots, calls, handles, epoch: self.tiering.units.epoch }
    }

    /// Restores the contract before a unit resumes. Returns false if the unit must deoptimise instead.
    #[inline]
    pub(super) fn prepare_to_resume(&mut self, before: PinnedState) -> bool {
        self.tiering.running.is_unwinding |= self.pinned_state() != before;
        let (depth, base) = self.tiering.running.lowest.expect("machine code is running");
        if self.realm.stack.clean_calls > depth {
            self.realm.stack.lower_watermark_to(depth, base);
        }
        self.set_bounds();
        !self.tiering.running.is_unwinding
    }
}
