//! Entering machine code, and running the interpreter beneath it.
//!
//! # The contract
//!
//! Machine code relies on these, and the helpers keep them true each time that they return to it:
//!
//! - Everything in its unit's assumptions holds.
//! - The operand stack, the return addresses and the cells are where they were when it started.
//! - The bounds are current, and the watermark is no higher than the lowest frame in machine code.
//! - What its last poll or call needs is at hand.
//!
//! If a helper can't keep the first two, it has every frame on the native stack return. Nothing is
//! lost by that, since each one has written its frames to the operand stack before it called.

use std::any::Any;
use std::panic::resume_unwind;
use std::ptr::NonNull;

use cheney_gc::raw::Word;
use cheney_jit::Site;
use cheney_jit::layout::LEFT;

use super::crossing::{OpaqueMachine, Reply};
use super::helpers::UnitFunction;
use crate::machine::code::Family;
use crate::machine::interpreter::Step;
use crate::machine::{Machine, Result, Slot};

/// How much of the native stack machine code may use. Past that, its frames return, and the
/// interpreter goes on from the innermost. So the native stack never bounds a recursion.
const NATIVE_STACK: usize = 32 << 10;
/// Entering and leaving costs as much as the interpreter takes for this much fuel.
const ENTRY_COST: u64 = 6;

/// What is kept while machine code is on the native stack.
#[derive(Default)]
pub(super) struct Running {
    /// These three are for machine code: see [`cheney_jit::layout::MachineLayout`].
    pub native_end: usize,
    pub answer: i64,
    pub countdown: u64,
    /// The depth and the base of the lowest frame that is in machine code.
    lowest: Option<(usize, Slot)>,
    /// What the host has lent to the innermost call.
    state: Option<NonNull<dyn Any>>,
    /// Whether every frame in machine code must return, down to the driver.
    pub is_unwinding: bool,
    /// What the driver is then to deal with.
    pub stopped: Option<Result<Step>>,
    pub panic: Option<Box<dyn Any + Send>>,
    pub has_just_left: bool,
    /// How often machine code has called a function that has none.
    pub interpreted_calls: u32,
}

// SAFETY: the pointer is set only while machine code runs, and the machine is borrowed throughout.
unsafe impl Send for Running {}

impl Running {
    pub fn is_active(&self) -> bool {
        self.lowest.is_some()
    }
}

/// What machine code takes to be fixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Anchors {
    slots: usize,
    calls: usize,
    cells: usize,
    epoch: u64,
}

impl Machine {
    /// Does the current operation, which is trapped.
    #[inline(never)]
    pub(in crate::machine) fn trap(&mut self, state: &mut dyn Any) -> Result<Step> {
        let step = self.run_trapped(state);
        self.jit.running.is_unwinding = false;
        step
    }

    /// Runs a unit that starts at the current operation.
    pub(super) fn enter_unit(
        &mut self,
        site: Site,
        number: u32,
        state: &mut dyn Any,
    ) -> Result<Step> {
        self.assert_position();
        let (marker, stack) = (0_u8, &self.realm.stack);
        let (here, running) = ((&raw const marker).addr(), &mut self.jit.running);
        if running.is_active() && here < running.native_end {
            running.is_unwinding = true;
            return self.step(state);
        }
        let (depth, base, fuel) = (stack.calls.len(), stack.base, self.fuel.used());
        let (outer_state, outer_lowest) =
            (running.state.replace(NonNull::from(state)), running.lowest);
        if outer_lowest.is_none() {
            (running.lowest, running.native_end) =
                (Some((depth, base)), here.saturating_sub(NATIVE_STACK));
        }
        if running.countdown == 0 {
            running.countdown = self.jit.options.exit_interval.into();
        }
        self.set_bounds();
        let code = self.jit.units[number].code.as_ref().expect("it is installed").addresses().start;
        let (frame, calls) = (
            self.realm.stack.first_slot().wrapping_add(base.0),
            self.realm.stack.calls.as_mut_ptr().wrapping_add(depth),
        );
        let slice = self.fuel.slice;
        // SAFETY: the code is a unit that starts at this operation, and the contract holds. It is
        // not freed while `lowest` is set. Only it and its helpers use the machine until it returns.
        let Reply { value, fuel: left } = unsafe {
            let unit = std::mem::transmute::<*const (), UnitFunction>(
                std::ptr::with_exposed_provenance(code),
            );
            unit(OpaqueMachine::new(self), frame, calls, slice, site.function.0.into())
        };
        (self.jit.running.state, self.jit.running.lowest) = (outer_state, outer_lowest);
        if value != LEFT {
            self.fuel.slice = left;
            // SAFETY: the return addresses below its own are as they were, and its result is current.
            let result = unsafe {
                self.realm.stack.calls.set_len(depth);
                self.realm.stack.base = base;
                self.realm.stack.set_top(base + 1);
                self.realm.stack.push(Word(value))
            };
            self.jit.running.stopped = Some(self.return_with(result));
        }
        let running = &self.jit.running;
        if matches!(running.stopped, None | Some(Ok(Step::Continue))) && running.panic.is_none() {
            self.find_top();
            self.account_for_entry(site, number, (self.fuel.used() - fuel) as u64, value != LEFT);
        }
        if outer_lowest.is_none() {
            self.jit.units.free_dropped();
        }
        if let Some(panic) = self.jit.running.panic.take() {
            self.jit.running.is_unwinding = false;
            resume_unwind(panic);
        }
        self.jit.running.stopped.take().unwrap_or(Ok(Step::Continue))
    }

    /// Many short visits to machine code are slower than the interpreter. So now and then one heats
    /// the code that made it, to get that compiled too. If it is not compiled in time, they stop.
    fn account_for_entry(&mut self, site: Site, number: u32, fuel: u64, has_returned: bool) {
        let period = self.jit.schedule.entries_per_sample;
        let unit = &mut self.jit.units[number];
        unit.entries = unit.entries.wrapping_add(1);
        let is_sampled = unit.entries.is_multiple_of(period) && (has_returned || site.index.0 != 0);
        if let Some(start) = self.jit.start_mut(site) {
            start.debt = (start.debt + ENTRY_COST).saturating_sub(fuel);
        }
        if is_sampled {
            self.install_finished();
            self.heat_frames(u64::from(period) * ENTRY_COST * 4);
        }
    }

    /// Has every frame in machine code return, and then the driver deal with a step.
    pub(super) fn stop(&mut self, step: Result<Step>) {
        (self.jit.running.stopped, self.jit.running.is_unwinding) = (Some(step), true);
    }

    /// Runs one step for machine code.
    #[inline(always)]
    pub(super) fn run_for_code(
        &mut self,
        step: impl FnOnce(&mut Machine, &mut dyn Any) -> Result<Step>,
    ) {
        let mut state = self.jit.running.state.expect("machine code is running");
        // SAFETY: whoever entered the code lent this, and does not use it until the code returns.
        match step(self, unsafe { state.as_mut() }) {
            Ok(Step::Continue) => {}
            other => self.stop(other),
        }
    }

    /// Interprets the frames above the one with so many return addresses, until they have gone.
    #[inline(never)]
    pub(super) fn interpret_down_to(&mut self, depth: usize) {
        let outer_floor = std::mem::replace(&mut self.realm.stack.floor, depth + 1);
        while self.realm.stack.calls.len() > depth && !self.jit.running.is_unwinding {
            self.run_for_code(|machine, state| {
                if machine.is_due() {
                    return machine.attend();
                }
                machine.run_handlers();
                machine.find_top();
                // A throw may land anywhere, even in a frame whose code is waiting for a result.
                let throws =
                    matches!(machine.operation().family(), Family::Throw | Family::Rethrow);
                let step = match machine.operation().is_trapped() {
                    true => machine.run_trapped(state),
                    false => machine.slow_path_apart(state),
                };
                machine.jit.running.is_unwinding |= throws;
                step
            });
        }
        self.realm.stack.floor = outer_floor;
    }

    #[inline]
    pub(super) fn anchors(&mut self) -> Anchors {
        let stack = &mut self.realm.stack;
        let (slots, calls) = (stack.first_slot().addr(), stack.calls.as_ptr().addr());
        Anchors { slots, calls, cells: self.heap.cells_address(), epoch: self.jit.units.epoch }
    }

    /// Makes the contract true for going back to machine code, and tells whether it could.
    #[inline]
    pub(super) fn can_go_back(&mut self, before: Anchors) -> bool {
        self.jit.running.is_unwinding |= self.anchors() != before;
        let (depth, base) = self.jit.running.lowest.expect("machine code is running");
        if self.realm.stack.clean_calls > depth {
            self.realm.stack.lower_watermark_to(depth, base);
        }
        self.set_bounds();
        !self.jit.running.is_unwinding
    }
}
