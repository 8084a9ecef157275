//! The two back ends, which run the same handlers over the same code.
//!
//! With *sibling calls*, each handler is a function that ends by calling the next. The compiler
//! makes that a jump, and the registers are the arguments. With *match*, a loop chooses the
//! handler, which works on any target and at any level of optimisation.

use std::sync::atomic::{AtomicBool, Ordering};

use super::registers::{Flow, Handler, Registers};
use super::{Op, ops};
use crate::machine::{Machine, Slot};

/// Set if sibling calls have been seen to use up the native stack. Rust does not promise that they
/// won't, so this is a guard against a future compiler.
static CALLS_NEST: AtomicBool = AtomicBool::new(false);

/// Whether machines that are not told otherwise use sibling calls.
pub(crate) fn uses_sibling_calls() -> bool {
    cfg!(sibling_calls) && !CALLS_NEST.load(Ordering::Relaxed)
}

/// Runs a handler and moves on, or tells that it could not finish.
#[cfg_attr(optimised, inline(always))]
pub(super) unsafe fn step<H: Handler>(registers: &mut Registers) -> bool {
    // SAFETY: the contract in `registers.rs`.
    unsafe {
        match H::run(registers) {
            Some(Flow::Next | Flow::Returned) => registers.ip = registers.ip.add(1),
            Some(Flow::Jumped) => {}
            None => return false,
        }
    }
    true
}

#[inline(always)]
unsafe fn save(registers: Registers) {
    // SAFETY: the contract in `registers.rs`. The handlers are done with the machine.
    let machine = unsafe { &mut *registers.machine };
    (machine.roots.stack.ip, machine.fuel.slice) = (registers.ip, registers.fuel);
    (machine.bounds.left_frame, machine.bounds.left_calls) = (registers.frame, registers.calls);
}

#[inline(never)]
unsafe fn run_by_match(registers: &Registers) {
    // A copy whose address is never taken, so that it can live in the processor's registers.
    let mut registers = Registers { ..*registers };
    // SAFETY: the contract in `registers.rs`.
    unsafe {
        while ops::step_by_match(&mut registers) {}
        save(registers);
    }
}

#[cfg(sibling_calls)]
pub(super) use sibling::{Function, threaded};

#[cfg(sibling_calls)]
mod sibling {
    use cheney_gc::raw::Word;

    use super::*;
    use crate::machine::interpreter::Ip;

    /// How far below their caller's frame handlers may leave from.
    const MOST_NATIVE_STACK: usize = 1024;

    pub(in crate::machine::interpreter) type Function =
        unsafe extern "C" fn(Ip, *mut Word, *mut Machine, i64, *mut Ip, f64);

    #[inline(always)]
    unsafe fn call(function: Function, registers: Registers) {
        let Registers { ip, frame, machine, fuel, calls, accumulator } = registers;
        // SAFETY: the contract in `registers.rs`.
        unsafe { function(ip, frame, machine, fuel, calls, accumulator) }
    }

    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    pub(in crate::machine::interpreter) unsafe extern "C" fn threaded<H: Handler>(
        ip: Ip,
        frame: *mut Word,
        machine: *mut Machine,
        fuel: i64,
        calls: *mut Ip,
        accumulator: f64,
    ) {
        let mut registers = Registers { ip, frame, machine, fuel, calls, accumulator };
        // SAFETY: the contract in `registers.rs`.
        unsafe {
            match H::run(&mut registers) {
                Some(Flow::Next | Flow::Returned) => {
                    registers.ip = registers.ip.add(1);
                    call(registers.operation().entry.0, registers);
                }
                Some(Flow::Jumped) => {
                    let next = registers.operation().entry.0;
                    // The two ways on must not share one indirect jump, which would predict worse.
                    std::arch::asm!("/* {0} */", in(reg) next, options(nomem, nostack, preserves_flags));
                    call(next, registers);
                }
                None => {
                    leave(registers.ip, registers.frame, machine, registers.fuel, registers.calls)
                }
            }
        }
    }

    /// The one way out.
    #[cold]
    #[inline(never)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    unsafe extern "C" fn leave(
        ip: Ip,
        frame: *mut Word,
        machine: *mut Machine,
        fuel: i64,
        calls: *mut Ip,
    ) {
        let marker = 0_u8;
        // SAFETY: the contract in `registers.rs`.
        unsafe {
            (*machine).bounds.left_from = (&raw const marker).addr();
            save(Registers { ip, frame, machine, fuel, calls, accumulator: f64::NAN });
        }
    }

    #[inline(always)]
    pub(super) unsafe fn run(registers: Registers) {
        let (machine, marker) = (registers.machine, 0_u8);
        // SAFETY: the contract in `registers.rs`.
        unsafe {
            call(registers.operation().entry.0, registers);
            if (&raw const marker).addr().abs_diff((*machine).bounds.left_from) > MOST_NATIVE_STACK
            {
                std::hint::cold_path();
                CALLS_NEST.store(true, Ordering::Relaxed);
            }
        }
    }
}

/// The function for an op, in a build that has such things.
#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Entry(#[cfg(sibling_calls)] Function);

impl Entry {
    pub(super) const fn of(_op: Op) -> Entry {
        Entry(
            #[cfg(sibling_calls)]
            ops::ENTRIES[_op as usize],
        )
    }
}

impl Machine {
    /// Runs handlers until one can't finish its operation, which is then the current one.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn run_handlers(&mut self) {
        let most_calls = self.most_calls();
        let stack = &mut self.roots.stack;
        let (ready, slots) = (stack.slots().len(), stack.first_slot());
        let calls = stack.calls.as_mut_ptr();
        (self.bounds.first_slot, self.bounds.first_call) = (slots, calls);
        // The margin may have grown since the running frame was made, so this may lie below it.
        self.bounds.frames_end = slots.wrapping_add(ready).wrapping_sub(stack.margin);
        self.bounds.calls_end = calls.wrapping_add(stack.calls.capacity().min(most_calls));
        self.bounds.watermark = calls.wrapping_add(stack.clean_calls);
        let registers = Registers {
            ip: stack.ip,
            frame: slots.wrapping_add(stack.base.0),
            calls: calls.wrapping_add(stack.calls.len()),
            fuel: self.fuel.slice,
            accumulator: f64::NAN,
            machine: self,
        };
        // SAFETY: the driver keeps the contract in `registers.rs`. Handlers leave the frame within
        // the stack, and a return address in each place below `calls`.
        unsafe {
            #[cfg(sibling_calls)]
            if uses_sibling_calls() && !(*registers.machine).options.match_dispatch {
                sibling::run(registers);
            } else {
                run_by_match(&registers);
            }
            #[cfg(not(sibling_calls))]
            run_by_match(&registers);

            let stack = &mut self.roots.stack;
            stack.base = Slot(self.bounds.left_frame.offset_from_unsigned(slots));
            stack.calls.set_len(self.bounds.left_calls.offset_from_unsigned(calls));
        }
    }
}
