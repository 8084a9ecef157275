//! The bodies of the functions that machine code calls. [`cheney_jit::with_helpers`] lists and
//! documents them.
//!
//! # Safety
//! Each body is unsafe in the same way. Its caller is a unit that runs under the contract in
//! `enter.rs`, so each `Word` and `Object` that it is given is current, an `Object` is of the kind
//! that its name says, and a `Point` is where the unit is.

use cheney_gc::raw::{Descriptor, Object, Word, WordIndex};
use cheney_jit::abi::{DECLINED, DEOPTIMISED};
use cheney_jit::helpers::{Equality, Helpers, Insertion, Order};

use super::crossing::{OpaqueMachine, Point, Position, Registers, Reply, Resume};
use super::fibers;
use crate::machine::Machine;
use crate::runtime::code::Ip;
use crate::runtime::native::LibraryFunction;
use crate::runtime::object::short_text::{self, join_short, slice_short};
use crate::runtime::object::text_join::append_in_place;
use crate::runtime::object::{kind, list, map, text};
use crate::runtime::value::{self, Bits};
use crate::runtime::{Arguments, Attempted};

type FramePointer = *mut Word;
type CallsPointer = *mut Ip;
type SlotPointer = *mut Word;
type NumericFunction = fn(f64, f64) -> f64;

/// A value, or [`DECLINED`] if the helper did nothing and the interpreter must do the operation.
#[repr(transparent)]
struct MaybeWord(u64);

impl From<Option<Word>> for MaybeWord {
    #[inline(always)]
    fn from(word: Option<Word>) -> MaybeWord {
        MaybeWord(word.map_or(DECLINED, |word| word.0))
    }
}

/// An object's address, or zero if the helper did nothing and the interpreter must do the operation.
#[repr(transparent)]
struct MaybeObject(usize);

impl From<Option<Object>> for MaybeObject {
    #[inline(always)]
    fn from(object: Option<Object>) -> MaybeObject {
        MaybeObject(object.map_or(0, Object::address))
    }
}

/// Wraps each body in a function with the calling convention that machine code uses on every system.
macro_rules! define_functions {
    (@abi $abi:literal $($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ident),*) $(-> $result:ident)?;)+) => {
        pub(super) type Gateway =
            unsafe extern $abi fn(OpaqueMachine, FramePointer, CallsPointer, i64, usize) -> Reply;

        /// The `attempt` helper for one closure of the host's, which is inlined in it.
        ///
        /// # Safety
        /// As for any helper. `closure` is the `body` of the routine.
        pub(super) unsafe extern $abi fn attempt_closure<F: Fn(&mut Machine, Arguments) -> Attempted>(
            machine: OpaqueMachine,
            base: SlotPointer,
            fuel: i64,
            closure: &F,
            native: u64,
            count: u64,
        ) -> Reply {
            let (native, count) = (Descriptor(native as u32), count as u8);
            let routine = |machine: &mut Machine, base| {
                let attempted = closure(machine, Arguments::new(base, count, native));
                machine.settle_attempt(attempted)
            };
            // SAFETY: the unit has written the arguments, and the slots above them are dead.
            unsafe { machine.attempt(base, count, fuel, routine) }
        }

        mod wrappers {
            use super::*;
            $(
                #[allow(improper_ctypes_definitions, reason = "machine code only passes these on")]
                pub(super) unsafe extern $abi fn $name($($parameter: $type),*) $(-> $result)? {
                    // SAFETY: only units are given this address, and they call it by the same table.
                    unsafe { super::$name($($parameter),*) }
                }
            )+
        }

        pub(super) fn addresses() -> Helpers {
            Helpers::at([$((wrappers::$name as *const ()).expose_provenance()),+])
        }
    };
    ($($rows:tt)+) => {
        #[cfg(target_arch = "x86_64")]
        define_functions! { @abi "sysv64" $($rows)+ }
        #[cfg(not(target_arch = "x86_64"))]
        define_functions! { @abi "C" $($rows)+ }
    };
}

cheney_jit::with_helpers!(define_functions);

#[inline(always)]
unsafe fn deoptimise(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    guard: Point,
) {
    let registers = Registers { frame, calls, fuel };
    // SAFETY: a side exit calls this with the unit's registers, once it has saved its live values.
    unsafe {
        machine.cross(registers, Position::Guard(guard), |machine, frame| {
            machine.fail_guard(guard, frame);
            Resume::Interpreter
        });
    }
}

#[inline(always)]
unsafe fn safepoint(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    point: Point,
) -> i64 {
    let registers = Registers { frame, calls, fuel };
    let position = Position::Safepoint(point);
    let serve = |machine: &mut Machine, frame| machine.serve_safepoint(point, frame);
    // SAFETY: a safepoint calls this with the unit's registers, once it has saved its live values.
    let reply = unsafe { machine.cross(registers, position, serve) };
    debug_assert!(reply.value == DEOPTIMISED || reply.fuel >= 0);
    if reply.value == DEOPTIMISED { -1 } else { reply.fuel }
}

#[inline(always)]
unsafe fn run_operation(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    call: Point,
) -> Reply {
    let registers = Registers { frame, calls, fuel };
    // SAFETY: a unit calls this with its own registers, once it has flushed its frames.
    unsafe {
        machine.cross(registers, Position::Call(call), |machine, _| machine.run_operation(call))
    }
}

#[inline(always)]
unsafe fn resume(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    call: Point,
) -> Reply {
    // SAFETY: a unit calls this as it would `run_operation`, once it has also written the fiber and
    // the value.
    unsafe {
        let reply = fibers::resume(machine, Registers { frame, calls, fuel }, call);
        reply.unwrap_or_else(|| wrappers::run_operation(machine, frame, calls, fuel, call))
    }
}

#[inline(always)]
unsafe fn suspend(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    call: Point,
) {
    // SAFETY: a unit calls this as it would `run_operation`, once it has also written the value. A
    // `yield` never goes on to the next operation, so the machine is left for the interpreter.
    unsafe {
        if fibers::suspend(machine, Registers { frame, calls, fuel }, call).is_none() {
            let reply = wrappers::run_operation(machine, frame, calls, fuel, call);
            debug_assert_eq!(reply.value, DEOPTIMISED);
        }
    }
}

#[inline(always)]
unsafe fn throw(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    call: Point,
) {
    let registers = Registers { frame, calls, fuel };
    // SAFETY: a unit calls this with its own registers, once it has flushed its frames.
    unsafe { machine.cross(registers, Position::Call(call), |machine, _| machine.run_throw()) };
}

#[inline(always)]
unsafe fn finish_call(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    call: Point,
    returned: u64,
) -> Reply {
    let registers = Registers { frame, calls, fuel };
    // SAFETY: the unit flushed its frames before the call, and passes its own registers. Nothing
    // has collected since the callee returned, so a result is current.
    unsafe {
        if returned == DEOPTIMISED {
            return machine.follow_callee(registers, |machine, frame| {
                machine.finish_interpreted_call(call, frame)
            });
        }
        machine.cross(registers, Position::Call(call), |machine, frame| {
            let result = machine.realm.stack.push(Word(returned));
            machine.finish_returned_call(call, frame, result)
        })
    }
}

#[inline(always)]
unsafe fn interpret(
    machine: OpaqueMachine,
    frame: FramePointer,
    calls: CallsPointer,
    fuel: i64,
    function: u64,
) -> Reply {
    let registers = Registers { frame, calls, fuel };
    let function = Descriptor(function as u32);
    // SAFETY: this is called as a unit is, so `frame` holds the arguments of `function`.
    unsafe {
        machine.cross(registers, Position::Entry(function), |machine, _| {
            machine.start_interpreting();
            Resume::Interpreter
        })
    }
}

#[inline(always)]
unsafe fn attempt(
    machine: OpaqueMachine,
    base: SlotPointer,
    fuel: i64,
    body: LibraryFunction,
    native: u64,
    count: u64,
) -> Reply {
    let (native, count) = (Descriptor(native as u32), count as u8);
    let routine = |machine: &mut Machine, base| {
        machine.attempt(|machine| body(machine, Arguments::new(base, count, native)))
    };
    // SAFETY: the unit has written the arguments, and the slots above them are dead.
    unsafe { machine.attempt(base, count, fuel, routine) }
}

#[inline(always)]
unsafe fn map_get(machine: OpaqueMachine, map: Object, key: Word, missing: Word) -> MaybeWord {
    const { assert!(DECLINED == value::ABSENT.0) };
    // SAFETY: the map and the key are current.
    unsafe {
        let (heap, hasher) = machine.heap();
        MaybeWord(map::get(map, [key, missing], hasher, heap).0)
    }
}

/// The barriers' buffers may be nearly full, but this stores anyway. The unit's next poll collects.
#[inline(always)]
unsafe fn map_set(
    machine: OpaqueMachine,
    map: Object,
    key: Word,
    value: Word,
    reserved: usize,
) -> Insertion {
    // SAFETY: the map, the key and the value are current, and `cheap_key` makes the key canonical.
    unsafe {
        let Some(key) = map::cheap_key(key) else { return Insertion::Declined };
        let (heap, hasher) = machine.heap();
        match map::put(map, [key, value], hasher, heap, reserved) {
            Ok(()) => Insertion::Stored,
            Err(map::Full) => Insertion::Full,
        }
    }
}

#[inline(always)]
unsafe fn grow_list(machine: OpaqueMachine, list: Object, reserved: usize) {
    // SAFETY: the unit has checked that it is a list.
    unsafe { list::try_grow(machine.heap().0, list, reserved) };
}

#[inline(always)]
unsafe fn offset_of(string: Object, position: usize) -> usize {
    // SAFETY: the unit has checked that it is a string that is not ASCII, and that it has a
    // character there.
    unsafe { text::offset_of(string, position) }
}

#[inline(always)]
unsafe fn wide_character(machine: OpaqueMachine, string: Object, offset: usize) -> MaybeObject {
    // SAFETY: the unit has checked that `string` is a string, and a leaf helper never collects.
    unsafe { short_text::wide_character(machine.heap().0, string, offset).into() }
}

/// The two objects, if both values are strings.
#[inline(always)]
unsafe fn strings(left: Word, right: Word) -> Option<(Object, Object)> {
    // SAFETY: the unit passes current values, and they stay current as a leaf helper never collects.
    let is_text = |object: &Object| kind::is_text(unsafe { object.header() });
    left.object().filter(is_text).zip(right.object().filter(is_text))
}

#[inline(always)]
unsafe fn equality(left: Word, right: Word) -> Equality {
    // SAFETY: both values are current, and only strings are read as strings.
    let are_equal = unsafe {
        let are_of_one_kind = |(a, b): (Object, Object)| a.header() == b.header();
        match strings(left, right) {
            Some((a, b)) if text::size(a) != text::size(b) => false,
            Some((a, _)) if text::size(a).bytes >= text::SHORT => return Equality::Declined,
            Some((a, b)) => text::are_equal_and_short(a, b),
            None if left == right => true,
            // Two host objects of one type may have an equality of their own.
            None if left.object().zip(right.object()).is_some_and(are_of_one_kind) => {
                return Equality::Declined;
            }
            None => false,
        }
    };
    if are_equal { Equality::Equal } else { Equality::Different }
}

#[inline(always)]
unsafe fn order(left: Word, right: Word) -> Order {
    // SAFETY: both values are current, and only strings are read as strings.
    let bytes = unsafe { strings(left, right).map(|(a, b)| (text::bytes(a), text::bytes(b))) };
    match bytes.filter(|(a, b)| a.len().min(b.len()) < text::SHORT).map(|(a, b)| a.cmp(b)) {
        Some(std::cmp::Ordering::Less) => Order::Less,
        Some(std::cmp::Ordering::Equal) => Order::Equal,
        Some(std::cmp::Ordering::Greater) => Order::Greater,
        None => Order::Declined,
    }
}

#[inline(always)]
unsafe fn join(machine: OpaqueMachine, left: Word, right: Word) -> MaybeObject {
    // SAFETY: the unit passes current values, and they stay current as a leaf helper never collects.
    unsafe { join_short(machine.heap().0, left, right).into() }
}

#[inline(always)]
unsafe fn slice(machine: OpaqueMachine, string: Object, start: i64, end: i64) -> MaybeObject {
    // SAFETY: the unit has checked that `string` is a string, and a leaf helper never collects.
    unsafe { slice_short(machine.heap().0, string, start, end).into() }
}

#[inline(always)]
unsafe fn append(machine: OpaqueMachine, left: Word, right: Word) -> MaybeWord {
    // SAFETY: the unit passes current values, and they stay current as a leaf helper never collects.
    unsafe {
        let heap = machine.heap().0;
        let short = |heap| join_short(heap, left, right).map(Word::reference);
        append_in_place(heap, left, right).or_else(|| short(heap)).into()
    }
}

#[inline(always)]
unsafe fn numeric(x: f64, y: f64, function: NumericFunction) -> f64 {
    Word::number(function(x, y)).float()
}

#[inline(always)]
unsafe fn modulo(x: f64, y: f64) -> f64 {
    Word::number(value::modulo(x, y)).float()
}

#[inline(always)]
unsafe fn remember(machine: OpaqueMachine, slot: SlotPointer) {
    // SAFETY: the barrier has found the slot to be outside the nursery.
    unsafe { machine.heap().0.remember_slot(slot) }
}

#[inline(always)]
unsafe fn log(machine: OpaqueMachine, object: Object, word: usize) {
    // SAFETY: the object is current, and the unit is about to write that word of it.
    unsafe { machine.heap().0.edit(object, WordIndex(word), 1) };
}
