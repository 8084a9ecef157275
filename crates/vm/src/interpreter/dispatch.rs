//! The two back ends, which run the same handlers over the same code.
//!
//! With *sibling calls*, each handler is a function that ends by calling the next. The compiler
//! makes that a jump, and the registers are the arguments. With *match*, a loop chooses the
//! handler, which works on any target and at any level of optimisation.

use std::sync::atomic::{AtomicBool, Ordering};

use super::registers::{Flow, Handler, Registers};
use crate::machine::Machine;
use crate::runtime::code::{Dispatch, Entry, Family, Ip, Op, Operation};
use crate::runtime::{Options, Slot};

/// The handler of each op, made from the list of ops.
mod table {
    use super::super::handlers::*;
    use super::super::registers::{Registers, Then};
    use super::step;
    use crate::runtime::code::form::*;
    use crate::runtime::code::{Entry, Op, with_ops};

    /// The handler that runs some ops in turn.
    macro_rules! fusion_of {
        ($last:ident) => { $last };
        ($first:ident $($rest:ident)+) => { Then<$first, fusion_of!($($rest)+)> };
    }

    macro_rules! declare_handlers {
        ({ $($family:ident [$($form:ident)+])+ } { $([$first:ident $($rest:ident)+])* }) => { pastey::paste! {
            $($(type [<$family $form>] = $family<$form>;)+)+

            /// Each as a function that ends by calling the next.
            #[cfg(sibling_calls)]
            pub(super) const ENTRIES: &[Entry] = &[
                $($(Entry(Some(super::sibling::threaded::<[<$family $form>]>)),)+)+
                $(Entry(Some(super::sibling::threaded::<fusion_of!($first $($rest)+)>)),)*
            ];

            /// Runs the handler of an op, which must suit the current operation. Tells whether it
            /// finished.
            #[inline(always)]
            pub(super) unsafe fn step_by_match(op: Op, registers: &mut Registers) -> bool {
                // SAFETY: each op gets its own handler, and the caller answers for the registers.
                unsafe {
                    match op {
                        $($(Op::[<$family $form>] => step::<[<$family $form>]>(registers),)+)+
                        $(Op::[<$first $($rest)+>] => step::<fusion_of!($first $($rest)+)>(registers),)*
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

/// What the bottom frame of a segment seems to have been called by. The first operation never
/// runs: it is the call, whose result goes to slot 0.
pub(crate) fn launch() -> Ip {
    const FINISH: Operation = Operation::of(Family::Finish).with_depth(1);
    const ENTRY: Entry = Entry::of(Op::FinishS, table::ENTRIES);
    static LAUNCH: [Operation; 2] =
        [Operation::of(Family::Finish), FINISH.with_handler(Op::FinishS, ENTRY)];
    Ip::first_in(&LAUNCH)
}

/// Set if sibling calls have been seen to use up the native stack. Rust does not promise that they
/// won't, so this is a guard against a future compiler.
static CALLS_NEST: AtomicBool = AtomicBool::new(false);

/// Whether machines that are not told otherwise use sibling calls.
pub(crate) fn uses_sibling_calls() -> bool {
    cfg!(sibling_calls) && !CALLS_NEST.load(Ordering::Relaxed)
}

/// Runs a handler and moves on, or tells that it could not finish.
#[cfg_attr(optimised, inline(always))]
unsafe fn step<H: Handler>(registers: &mut Registers) -> bool {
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
    (machine.realm.stack.ip, machine.fuel.slice) = (registers.ip, registers.fuel);
    (machine.interpreter.bounds.left_frame, machine.interpreter.bounds.left_calls) =
        (registers.frame, registers.calls);
}

/// Tells whether the last handler finished, as it can have only if just one is asked for.
#[inline(never)]
unsafe fn run_by_match(registers: &Registers, is_single: bool) -> bool {
    // A copy whose address is never taken, so that it can live in the processor's registers.
    let mut registers = Registers { ..*registers };
    // SAFETY: the contract in `registers.rs`.
    unsafe {
        let mut op =
            if is_single { registers.operation().op() } else { registers.operation().fused() };
        let has_finished = loop {
            let has_finished = table::step_by_match(op, &mut registers);
            op = registers.operation().fused();
            // Nothing may stop at a thunk, which is in no function.
            if !has_finished || (is_single && op != Op::EnterMethodG) {
                break has_finished;
            }
        };
        save(registers);
        has_finished
    }
}

/// A second copy of the loop, for WebAssembly. Its engines keep a large loop's variables on the native
/// stack, and copy them all wherever paths meet. With no test for a single step, each arm leads
/// straight to the next turn.
#[inline(never)]
unsafe fn run_on_by_match(registers: &Registers) {
    let mut registers = Registers { ..*registers };
    // SAFETY: the contract in `registers.rs`.
    unsafe {
        while table::step_by_match(registers.operation().fused(), &mut registers) {}
        save(registers);
    }
}

#[cfg(sibling_calls)]
mod sibling {
    use cheney_gc::raw::Word;

    use super::*;

    /// How far below their caller's frame handlers may leave from.
    const MOST_NATIVE_STACK: usize = 1024;

    type Function = unsafe extern "C" fn(Ip, *mut Word, *mut Machine, i64, *mut Ip, f64);

    /// The handler of the current operation.
    #[inline(always)]
    unsafe fn handler(registers: &Registers) -> Function {
        // SAFETY: the contract in `registers.rs`. Every operation that can run has been given one.
        unsafe { registers.operation().entry().0.unwrap_unchecked() }
    }

    #[inline(always)]
    unsafe fn call(function: Function, registers: Registers) {
        let Registers { ip, frame, machine, fuel, calls, accumulator } = registers;
        // SAFETY: the contract in `registers.rs`.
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
        // SAFETY: the contract in `registers.rs`.
        unsafe {
            match H::run(&mut registers) {
                Some(Flow::Next | Flow::Returned) => {
                    registers.ip = registers.ip.add(1);
                    call(handler(&registers), registers);
                }
                Some(Flow::Jumped) => {
                    let next = handler(&registers);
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
            (*machine).interpreter.bounds.left_from = (&raw const marker).addr();
            save(Registers { ip, frame, machine, fuel, calls, accumulator: f64::NAN });
        }
    }

    #[inline(always)]
    pub(super) unsafe fn run(registers: Registers) {
        let (machine, marker) = (registers.machine, 0_u8);
        // SAFETY: the contract in `registers.rs`.
        unsafe {
            call(handler(&registers), registers);
            if (&raw const marker).addr().abs_diff((*machine).interpreter.bounds.left_from)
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

    /// Works out the limits that handlers and machine code check.
    #[inline(always)]
    pub(crate) fn set_bounds(&mut self) {
        let max_calls = self.max_calls();
        let stack = &mut self.runtime.realm.stack;
        let (ready, slots) = (stack.slots().len(), stack.first_slot());
        let calls = stack.calls.as_mut_ptr();
        (self.interpreter.bounds.first_slot, self.interpreter.bounds.first_call) = (slots, calls);
        // The margin may have grown since the running frame was made, so this may lie below it.
        self.interpreter.bounds.frames_end = slots.wrapping_add(ready).wrapping_sub(stack.margin);
        self.interpreter.bounds.calls_end =
            calls.wrapping_add(stack.calls.capacity().min(max_calls));
        self.interpreter.bounds.watermark = calls.wrapping_add(stack.clean_calls.max(stack.floor));
    }

    /// Lends the machine to a back end, with the registers for the current operation.
    #[cfg_attr(optimised, inline(always))]
    fn with_registers<T>(&mut self, run: impl FnOnce(Registers) -> T) -> T {
        self.set_bounds();
        let (slots, calls, stack) = (
            self.interpreter.bounds.first_slot,
            self.interpreter.bounds.first_call,
            &self.runtime.realm.stack,
        );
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
            stack.base = Slot(self.interpreter.bounds.left_frame.offset_from_unsigned(slots));
            stack.calls.set_len(self.interpreter.bounds.left_calls.offset_from_unsigned(calls));
        }
        result
    }

    /// Runs handlers until one can't finish its operation, which is then the current one.
    #[cfg_attr(optimised, inline(always))]
    pub(crate) fn run_handlers(&mut self) {
        // SAFETY: the driver keeps the contract in `registers.rs`.
        self.with_registers(|registers| unsafe {
            #[cfg(sibling_calls)]
            if uses_sibling_calls() && !(*registers.machine).runtime.options.match_dispatch {
                return sibling::run(registers);
            }
            if cfg!(target_family = "wasm") {
                return run_on_by_match(&registers);
            }
            run_by_match(&registers, false);
        });
    }

    /// Runs the current operation's own handler, and tells whether it finished.
    #[inline]
    pub(crate) fn run_one_handler(&mut self) -> bool {
        // SAFETY: the driver keeps the contract in `registers.rs`.
        !self.operation().family().has_no_handler()
            && self.with_registers(|registers| unsafe { run_by_match(&registers, true) })
    }
}
