//! The functions that machine code calls.
//!
//! Each is unsafe in the same way: its caller is a unit, running under the contract in `enter.rs`,
//! which passes what [`cheney_jit::layout::Helpers`] says. No panic leaves any of them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cheney_gc::raw::{Descriptor, Object, Word, WordIndex};
use cheney_jit::layout::{self, FULL, Helpers, LEFT};

use crate::machine::code::Ip;
use crate::machine::interpreter::{get_entry, set_entry};
use crate::machine::object::short_text::{join_short, slice_short};
use crate::machine::object::text_join::append_in_place;
use crate::machine::object::{kind, text};
use crate::machine::value::{ABSENT, Bits, modulo};
use crate::machine::{Machine, Slot};

/// A result, or [`LEFT`], and what is left of the slice of fuel.
#[repr(C)]
pub(super) struct Answer {
    pub value: u64,
    pub fuel: i64,
}

/// Declares functions with the convention that machine code uses on every system.
macro_rules! for_machine_code {
    ($($(#[$doc:meta])* fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)+) => {
        #[cfg(target_arch = "x86_64")]
        for_machine_code! { @with "sysv64" $($(#[$doc])* fn $name $parameters $(-> $result)? $body)+ }
        #[cfg(not(target_arch = "x86_64"))]
        for_machine_code! { @with "C" $($(#[$doc])* fn $name $parameters $(-> $result)? $body)+ }
    };
    (@with $abi:literal $($(#[$doc:meta])* fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)+) => {
        pub(super) type UnitFunction = unsafe extern $abi fn(*mut Machine, *mut Word, *mut Ip, i64, u64) -> Answer;
        $(
            $(#[$doc])*
            #[allow(improper_ctypes_definitions, reason = "machine code only passes these on")]
            unsafe extern $abi fn $name $parameters $(-> $result)? {
                // SAFETY: the caller is a unit, as the top of this file says.
                unsafe { $body }
            }
        )+
    };
}

pub(super) fn addresses() -> Helpers {
    let address = |function: *const ()| function.expose_provenance();
    Helpers {
        exit: address(exit as _),
        serve: address(serve as _),
        slow: address(slow as _),
        finish_call: address(finish_call as _),
        get_entry: address(get as _),
        set_entry: address(set as _),
        compare_objects: address(compare_objects as _),
        join: address(join as _),
        slice: address(slice as _),
        append: address(append as _),
        numeric: address(numeric as _),
        modulo: address(modulo as _),
        remember: address(remember as _),
        log: address(log as _),
    }
}

/// What is called in place of a unit, for a function that has none.
pub(super) fn interpreted() -> usize {
    (call_interpreted as UnitFunction as *const ()).expose_provenance()
}

/// The unit's frame, as the helpers are told it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub base: Slot,
    pub depth: usize,
}

/// Takes the unit's registers into the machine, and does some work. Work that gives `None` has left
/// the frame to the interpreter.
#[inline(always)]
unsafe fn help(
    machine: *mut Machine,
    (frame, calls, fuel): (*mut Word, *mut Ip, i64),
    work: impl FnOnce(&mut Machine, Place) -> Option<u64>,
) -> Answer {
    // SAFETY: the unit has the only use of the machine, and both addresses are within its stacks.
    let (machine, place) = unsafe {
        let stack = &mut (*machine).realm.stack;
        let base = Slot(frame.offset_from_unsigned(stack.first_slot()));
        let depth = calls.offset_from_unsigned(stack.calls.as_ptr());
        stack.calls.set_len(depth);
        (&mut *machine, Place { base, depth })
    };
    (machine.realm.stack.base, machine.fuel.slice) = (place.base, fuel);
    finish(machine, |machine| work(machine, place))
}

#[inline(always)]
fn finish(machine: &mut Machine, work: impl FnOnce(&mut Machine) -> Option<u64>) -> Answer {
    let floor = machine.realm.stack.floor;
    let value = catch_unwind(AssertUnwindSafe(|| work(machine))).unwrap_or_else(|panic| {
        machine.realm.stack.floor = floor;
        (machine.jit.running.panic, machine.jit.running.is_unwinding) = (Some(panic), true);
        None
    });
    Answer { value: value.unwrap_or(LEFT), fuel: machine.fuel.slice }
}

/// A unit's number, and the index of one of its guards, services or calls.
fn split(point: u64) -> (u32, usize) {
    ((point >> 32) as u32, point as u32 as usize)
}

for_machine_code! {
    fn exit(machine: *mut Machine, frame: *mut Word, calls: *mut Ip, fuel: i64, point: u64) {
        let (unit, guard) = split(point);
        help(machine, (frame, calls, fuel), |machine, place| {
            machine.fail_guard(unit, guard, place);
            None
        });
    }

    fn serve(machine: *mut Machine, frame: *mut Word, calls: *mut Ip, fuel: i64, point: u64) {
        let (unit, service) = split(point);
        let answer = help(machine, (frame, calls, fuel), |machine, place| machine.serve(unit, service, place));
        (*machine).jit.running.answer = if answer.value == LEFT { -1 } else { answer.fuel };
    }

    fn slow(machine: *mut Machine, frame: *mut Word, calls: *mut Ip, fuel: i64, point: u64) -> Answer {
        let (unit, index) = split(point);
        help(machine, (frame, calls, fuel), |machine, place| {
            let call = machine.jit.units[unit].calls[index];
            machine.go_to_call(&call, place);
            machine.run_slowly(unit, &call)
        })
    }

    fn finish_call(machine: *mut Machine, frame: *mut Word, calls: *mut Ip, fuel: i64, point: u64, result: Word) -> Answer {
        let ((unit, index), stack) = (split(point), &mut (*machine).realm.stack);
        if result.0 != LEFT {
            return help(machine, (frame, calls, fuel), |machine, place| {
                let call = machine.jit.units[unit].calls[index];
                machine.go_to_call(&call, place);
                machine.finish_returned_call(&call, machine.realm.stack.push(result))
            });
        }
        // The machine has the state, and while frames unwind the stacks may be somewhere else.
        if (*machine).jit.running.is_unwinding {
            return Answer { value: LEFT, fuel };
        }
        let depth = calls.offset_from_unsigned(stack.calls.as_ptr());
        finish(&mut *machine, |machine| {
            let call = machine.jit.units[unit].calls[index];
            machine.finish_interpreted_call(&call, depth + call.point.depth as usize)
        })
    }

    fn call_interpreted(machine: *mut Machine, frame: *mut Word, calls: *mut Ip, fuel: i64, function: u64) -> Answer {
        help(machine, (frame, calls, fuel), |machine, _| {
            machine.start_interpreting(Descriptor(function as u32));
            None
        })
    }

    fn get(machine: *mut Machine, map: Object, key: Word, missing: Word) -> Word {
        get_entry(machine, map, key, missing)
    }

    fn set(machine: *mut Machine, map: Object, key: Word, value: Word) -> u64 {
        match set_entry(machine, map, key, value) {
            true => 0,
            // The map or a buffer is full, unless the key is one that it would refuse anyway.
            false if get_entry(machine, map, key, Word(0)) == ABSENT => layout::ABSENT,
            false => FULL,
        }
    }

    fn compare_objects(left: Word, right: Word, is_order: u64) -> i64 {
        let objects = left.object().zip(right.object());
        let sign = match objects.filter(|(a, b)| kind::is_text(a.header()) && kind::is_text(b.header())) {
            Some((a, b)) if is_order == 0 && text::size(a) != text::size(b) => Some(1),
            Some((a, b)) if text::size(a).bytes.min(text::size(b).bytes) >= text::SHORT => None,
            Some((a, b)) if is_order == 0 => Some((!text::are_equal_and_short(a, b)).into()),
            Some((a, b)) => Some(text::bytes(a).cmp(text::bytes(b)) as i64),
            None if is_order != 0 => None,
            // Two host objects of one type may have an equality of their own.
            None if left != right && objects.is_some_and(|(a, b)| a.header() == b.header()) => None,
            None => Some((left != right).into()),
        };
        sign.unwrap_or(layout::ABSENT as i64)
    }

    fn join(machine: *mut Machine, left: Word, right: Word) -> usize {
        join_short(&mut (*machine).heap, left, right).map_or(0, Object::address)
    }

    fn slice(machine: *mut Machine, string: Object, start: i64, end: i64) -> usize {
        slice_short(&mut (*machine).heap, string, start, end).map_or(0, Object::address)
    }

    fn append(machine: *mut Machine, left: Word, right: Word) -> Word {
        append_in_place(&mut (*machine).heap, left, right).unwrap_or(ABSENT)
    }

    fn numeric(x: f64, y: f64, function: *const ()) -> f64 {
        Word::number(std::mem::transmute::<*const (), fn(f64, f64) -> f64>(function)(x, y)).float()
    }

    fn remember(machine: *mut Machine, slot: *mut Word) {
        (*machine).heap.remember_slot(slot);
    }

    fn log(machine: *mut Machine, object: Object, word: usize) {
        (*machine).heap.edit(object, WordIndex(word), 1);
    }
}

impl Machine {
    /// Makes the operation of a call the current one.
    ///
    /// # Safety
    /// The unit is at that call, so has written the return addresses of its inlined frames.
    #[inline(always)]
    unsafe fn go_to_call(&mut self, call: &super::units::Call, place: Place) {
        let stack = &mut self.realm.stack;
        // SAFETY: as the caller promises. The unit checked their room when it started.
        unsafe { stack.calls.set_len(place.depth + call.point.depth as usize) };
        (stack.base, stack.ip) = (place.base + call.point.base as usize, call.ip);
        self.find_top();
    }
}
