//! The two dispatchers, which run the same handlers over the same code.
//!
//! With *sibling calls*, each handler is a function that ends by calling the next. The compiler
//! makes that a jump, and the registers are the arguments. With *match*, a loop chooses the
//! handler, which works on any target and at any level of optimisation.

use std::sync::atomic::{AtomicBool, Ordering};

use super::registers::{Bounds, Flow, Handler, Registers};
use crate::machine::Machine;
use crate::runtime::code::{Dispatch, Entry, Family, Ip, Op, Operation};
use crate::runtime::{Options, Slot};

/// The handler of each op, generated from the list of ops.
mod table {
    use super::super::handlers::*;
    use super::super::registers::{Registers, Then};
    use super::run_handler;
    use crate::runtime::code::form::*;
    use crate::runtime::code::{Entry, Op, with_ops};

    /// The handler that runs the given ops in turn.
    macro_rules! fusion_of {
        ($last:ident) => { $last };
        ($first:ident $($rest:ident)+) => { Then<$first, fusion_of!($($rest)+)> };
    }

    macro_rules! declare_handlers {
        ({ $($family:ident [$($form:ident)+])+ } { $([$first:ident $($rest:ident)+])* }) => { pastey::paste! {
            $($(type [<$family $form>] = $family<$form>;)+)+

            /// The handlers by op, each as a function that ends by calling the next.
            #[cfg(sibling_calls)]
            pub(super) const ENTRIES: &[Entry] = &[
                $($(Entry(Some(super::sibling::threaded::<[<$family $form>]>)),)+)+
                $(Entry(Some(super::sibling::threaded::<fusion_of!($first $($rest)+)>)),)*
            ];

            /// Runs the handler of `op`, which must suit the current operation, and returns whether
            /// it finished.
            #[inline(always)]
            pub(super) unsafe fn run_op(op: Op, registers: &mut Registers) -> bool {
                // SAFETY: each op is paired with its own handler, and the caller passes the current
                // operation's op with valid registers.
                unsafe {
                    match op {
                        $($(Op::[<$family $form>] => run_handler::<[<$family $form>]>(registers),)+)+
                        $(Op::[<$first $($rest)+>] => run_handler::<fusion_of!($first $($rest)+)>(registers),)*
                    }
                }
            }
        }};
    }

    with_ops!(declare_handlers);

    #[cfg(not(sibling_calls))]
    pub(super) const ENTRIES: &[Entry] = &[];
}

/// The handlers that a machine gives to its code.
pub(crate) fn dispatch_for(options: &Options) -> &'static Dispatch {
    static FUSED: Dispatch = Dispatch { entries: table::ENTRIES, fuses: true };
    static SINGLE: Dispatch = Dispatch { entries: table::ENTRIES, fuses: false };
    if options.fusion { &FUSED } else { &SINGLE }
}

/// The code that appears to have called the bottom frame of a segment. Its first operation stands
/// for the call and never runs; it only directs the result to slot 0. The second ends the segment.
pub(crate) fn launch() -> Ip {
    const FINISH: Operation = Operation::of(Family::Finish).with_depth(1);
    const ENTRY: Entry = Entry::of(Op::FinishS, table::ENTRIES);
    static LAUNCH: [Operation; 2] =
        [Operation::of(Family::Finish), FINISH.with_handler(Op::FinishS, ENTRY)];
    Ip::first_in(&LAUNCH)
}

/// Set once sibling calls have been seen to grow the native stack. Rust does not promise to turn
/// them into jumps, so this guards against a future compiler.
static CALLS_NEST: AtomicBool = AtomicBool::new(false);

/// Whether machines use sibling calls by default.
pub(crate) fn uses_sibling_calls() -> bool {
    cfg!(sibling_calls) && !CALLS_NEST.load(Ordering::Relaxed)
}

/// Runs the handler `H` and moves to the next operation. Returns false if `H` bailed out.
#[cfg_attr(optimised, inline(always))]
unsafe fn run_handler<H: Handler>(registers: &mut Registers) -> bool {
    // SAFETY: the caller chose `H` for the operation at `ip`. An operation that falls through, or
    // that is returned to, is never the last of its code.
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
    // SAFETY: the handlers have stopped, so nothing else borrows the machine.
    let machine = unsafe { &mut *registers.machine };
    machine.realm.stack.ip = registers.ip;
    machine.fuel.slice = registers.fuel;
    machine.interpreter.bounds.exit_frame = registers.frame;
    machine.interpreter.bounds.exit_calls = registers.calls;
}

/// Runs handlers until one bails out, or only the current one if `is_single`. Returns whether the
/// last one finished.
#[inline(never)]
unsafe fn run_by_match(registers: &Registers, is_single: bool) -> bool {
    // A copy whose address is never taken, so that it can live in the processor's registers.
    let mut registers = Registers { ..*registers };
    // SAFETY: the registers are valid, every handler keeps them so, and each op is read from the
    // operation at `ip`.
    unsafe {
        let mut op =
            if is_single { registers.operation().op() } else { registers.operation().fused() };
        let has_finished = loop {
            let has_finished = table::run_op(op, &mut registers);
            op = registers.operation().fused();
            // A thunk belongs to no function, so execution must not stop at one.
            if !has_finished || (is_single && op != Op::EnterMethodG) {
                break has_finished;
            }
        };
        save(registers);
        has_finished
    }
}

/// A second copy of the loop, for WebAssembly. Its engines keep a large loop's variables on the
/// native stack, and copy them all wherever paths meet. Without the test of `is_single`, each arm
/// jumps straight to the next dispatch.
#[inline(never)]
unsafe fn run_by_match_on_wasm(registers: &Registers) {
    let mut registers = Registers { ..*registers };
    // SAFETY: the registers are valid, every handler keeps them so, and each op is read from the
    // operation at `ip`.
    unsafe {
        while table::run_op(registers.operation().fused(), &mut registers) {}
        save(registers);
    }
}

#[cfg(sibling_calls)]
mod sibling {
    use cheney_gc::raw::Word;

    use super::*;

    /// The most native stack that handlers can be using when they bail out, if their calls are
    /// jumps.
    const MOST_NATIVE_STACK: usize = 1024;

    type Function = unsafe extern "C" fn(Ip, *mut Word, *mut Machine, i64, *mut Ip, f64);

    /// The handler of the current operation.
    #[inline(always)]
    unsafe fn handler(registers: &Registers) -> Function {
        // SAFETY: `ip` points into live code, and every operation that can run has been given a
        // handler.
        unsafe { registers.operation().entry().0.unwrap_unchecked() }
    }

    #[inline(always)]
    unsafe fn call(function: Function, registers: Registers) {
        let Registers { ip, frame, machine, fuel, calls, accumulator } = registers;
        // SAFETY: the caller passes the handler of the operation at `ip`, with valid registers.
        unsafe { function(ip, frame, machine, fuel, calls, accumulator) }
    }

    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    pub(super) unsafe extern "C" fn threaded<H: Handler>(
        ip: Ip,
        frame: *mut Word,
        machine: *mut Machine,
        fuel: i64,
        calls: *mut Ip,
        accumulator: f64,
    ) {
        let mut registers = Registers { ip, frame, machine, fuel, calls, accumulator };
        // SAFETY: `H` is the handler that was chosen for the operation at `ip`, and it leaves the
        // registers valid. An operation that falls through is never the last of its code.
        unsafe {
            match H::run(&mut registers) {
                Some(Flow::Next | Flow::Returned) => {
                    registers.ip = registers.ip.add(1);
                    call(handler(&registers), registers);
                }
                Some(Flow::Jumped) => {
                    let next = handler(&registers);
                    // This stops the compiler from merging the two indirect jumps, which would
                    // predict worse as one.
                    std::arch::asm!("/* {0} */", in(reg) next, options(nomem, nostack, preserves_flags));
                    call(next, registers);
                }
                None => bail_out(
                    registers.ip,
                    registers.frame,
                    machine,
                    registers.fuel,
                    registers.calls,
                ),
            }
        }
    }

    /// Saves the registers, and returns to the driver.
    #[cold]
    #[inline(never)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    unsafe extern "C" fn bail_out(
        ip: Ip,
        frame: *mut Word,
        machine: *mut Machine,
        fuel: i64,
        calls: *mut Ip,
    ) {
        let marker = 0_u8;
        // SAFETY: `machine` is the pointer that the driver lent, and the handler that borrowed
        // parts of it has ended.
        unsafe {
            (*machine).interpreter.bounds.exit_stack_pointer = (&raw const marker).addr();
            save(Registers { ip, frame, machine, fuel, calls, accumulator: f64::NAN });
        }
    }

    #[inline(always)]
    pub(super) unsafe fn run(registers: Registers) {
        let (machine, marker) = (registers.machine, 0_u8);
        // SAFETY: the driver passes valid registers, and lends the machine until this returns.
        unsafe {
            call(handler(&registers), registers);
            if (&raw const marker).addr().abs_diff((*machine).interpreter.bounds.exit_stack_pointer)
                > MOST_NATIVE_STACK
            {
                std::hint::cold_path();
                CALLS_NEST.store(true, Ordering::Relaxed);
            }
        }
    }
}

impl Machine {
    /// The offsets of the two bounds that machine code checks.
    pub const FRAMES_END: usize = std::mem::offset_of!(Machine, interpreter.bounds.frames_end);
    pub const CALLS_END: usize = std::mem::offset_of!(Machine, interpreter.bounds.calls_end);

    /// Computes the limits that handlers and machine code check.
    #[inline(always)]
    pub(crate) fn set_bounds(&mut self) {
        let max_calls = self.max_calls();
        let stack = &mut self.runtime.realm.stack;
        let ready = stack.slots().len();
        let (slots, calls) = (stack.first_slot(), stack.calls.as_mut_ptr());
        let bounds = &mut self.interpreter.bounds;
        bounds.first_slot = slots;
        bounds.first_call = calls;
        // The margin may have grown since the running frame was made, so this may lie below it.
        bounds.frames_end = slots.wrapping_add(ready).wrapping_sub(stack.margin);
        bounds.calls_end = calls.wrapping_add(stack.calls.capacity().min(max_calls));
        bounds.watermark = calls.wrapping_add(stack.clean_calls.max(stack.floor));
    }

    /// Lends the machine to a dispatcher, with the registers for the current operation.
    #[cfg_attr(optimised, inline(always))]
    fn with_registers<T>(&mut self, run: impl FnOnce(Registers) -> T) -> T {
        self.set_bounds();
        let Bounds { first_slot: slots, first_call: calls, .. } = self.interpreter.bounds;
        let stack = &self.runtime.realm.stack;
        let result = run(Registers {
            ip: stack.ip,
            frame: slots.wrapping_add(stack.base.0),
            calls: calls.wrapping_add(stack.calls.len()),
            fuel: self.fuel.slice,
            accumulator: f64::NAN,
            machine: self,
        });
        // SAFETY: handlers leave the frame within the stack, and a return address in each place
        // below `calls`.
        unsafe {
            let stack = &mut self.runtime.realm.stack;
            stack.base = Slot(self.interpreter.bounds.exit_frame.offset_from_unsigned(slots));
            stack.calls.set_len(self.interpreter.bounds.exit_calls.offset_from_unsigned(calls));
        }
        result
    }

    /// Runs handlers until one bails out. Its operation is then the current one.
    #[cfg_attr(optimised, inline(always))]
    pub(crate) fn run_handlers(&mut self) {
        // SAFETY: `with_registers` has just made the registers from the running frame, and lends
        // the machine for as long as the dispatcher runs.
        self.with_registers(|registers| unsafe {
            #[cfg(sibling_calls)]
            if uses_sibling_calls() && !(*registers.machine).runtime.options.match_dispatch {
                return sibling::run(registers);
            }
            if cfg!(target_family = "wasm") {
                return run_by_match_on_wasm(&registers);
            }
            run_by_match(&registers, false);
        });
    }

    /// Runs the current operation's own handler, without fusion, and returns whether it finished.
    /// Since it stops after that, it may go back to a frame below the floor.
    #[inline]
    pub(crate) fn run_one_handler(&mut self) -> bool {
        if self.operation().family().has_no_handler() {
            return false;
        }
        let floor = std::mem::take(&mut self.realm.stack.floor);
        // SAFETY: `with_registers` makes the registers from the running frame, and lends the
        // machine for as long as the dispatcher runs.
        let has_finished =
            self.with_registers(|registers| unsafe { run_by_match(&registers, true) });
        self.realm.stack.floor = floor;
        has_finished
    }
}
