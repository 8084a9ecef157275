//! The table of helpers: the VM's functions that machine code calls.
//!
//! To add a helper, add a row here and write its body in the VM's `helpers.rs`. From the row, the VM
//! makes the function and takes its address, and this crate learns how to call it.

use crate::backend::Class;

/// Passes the table to a macro. The VM defines the types that the rows name.
///
/// A helper that takes `frame`, `calls` and `fuel` may do anything that the interpreter does. The
/// others are *leaves*: they never collect or fail. Only `attempt` spends fuel, or can reach the
/// operand stack.
#[macro_export]
macro_rules! with_helpers {
    ($define:ident) => {
        $define! {
            /// Rebuilds the interpreter's frames after a guard has failed.
            fn deoptimise(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, guard: Point);
            /// Serves a safepoint request. Gives the fuel, or a negative number if the unit must return.
            fn safepoint(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, safepoint: Point) -> i64;
            /// Has the interpreter run one operation, and gives the index of the next.
            fn run_operation(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, call: Point) -> Reply;
            /// Like `run_operation`, for a `resume` whose fiber and value are in its first two slots.
            fn resume(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, call: Point) -> Reply;
            /// Runs a `yield` whose value is in its second slot. The unit must then return.
            fn suspend(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, call: Point);
            /// Runs a `throw`. The unit must then return.
            fn throw(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, call: Point);
            /// Finishes a call whose callee went on in the interpreter, or after which the caller
            /// lacks fuel or memory. Gives the call's result.
            fn finish_call(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, call: Point, returned: u64) -> Reply;
            /// Is called in place of a unit, for a function that has no machine code.
            fn interpret(machine: OpaqueMachine, frame: FramePointer, calls: CallsPointer, fuel: i64, function: u64) -> Reply;

            /// Attempts a routine, whose receiver or callee is at `base`. Gives its result, or declines.
            fn attempt(machine: OpaqueMachine, base: SlotPointer, fuel: i64, body: LibraryFunction, native: u64, count: u64) -> Reply;

            /// The value for a key, or else `missing`.
            fn map_get(machine: OpaqueMachine, map: Object, key: Word, missing: Word) -> MaybeWord;
            /// Adds or replaces an entry. It may grow the map, but leaves `reserved` bytes to allocate.
            fn map_set(machine: OpaqueMachine, map: Object, key: Word, value: Word, reserved: usize) -> Insertion;
            /// Grows a full list, unless that would leave fewer than `reserved` bytes to allocate.
            fn grow_list(machine: OpaqueMachine, list: Object, reserved: usize);
            /// The offset in bytes of the character at a position of a string that is not ASCII.
            fn offset_of(string: Object, position: usize) -> usize;
            /// A new string of the character at an offset in bytes, if it is not ASCII.
            fn wide_character(machine: OpaqueMachine, string: Object, offset: usize) -> MaybeObject;
            /// Whether two values that are not both numbers are equal.
            fn equality(left: Word, right: Word) -> Equality;
            /// The order of two strings.
            fn order(left: Word, right: Word) -> Order;
            /// Concatenates two ASCII strings, if the result is short.
            fn join(machine: OpaqueMachine, left: Word, right: Word) -> MaybeObject;
            /// A part of an ASCII string, if it is short.
            fn slice(machine: OpaqueMachine, string: Object, start: i64, end: i64) -> MaybeObject;
            /// Concatenates two strings, if that costs no fuel.
            fn append(machine: OpaqueMachine, left: Word, right: Word) -> MaybeWord;
            /// Calls a Rust function of two doubles.
            fn numeric(x: f64, y: f64, function: NumericFunction) -> f64;
            /// The language's `%`.
            fn modulo(x: f64, y: f64) -> f64;
            /// Adds a slot to a remembered set that is nearly full.
            fn remember(machine: OpaqueMachine, slot: SlotPointer);
            /// Adds a write to a log that is nearly full.
            fn log(machine: OpaqueMachine, object: Object, word: usize);
        }
    };
}

/// What `map_set` did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i64)]
pub enum Insertion {
    /// The map now has the entry.
    Stored = 0,
    /// The key is new, and there is no memory at hand to make room for it. Nothing has changed.
    Full,
    /// The key is NaN or costs fuel, so the interpreter must do it. Nothing has changed.
    Declined,
}

/// What `equality` found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i64)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Equality {
    Equal = 0,
    Different,
    /// Comparing costs fuel or runs a host's code, so the interpreter must do it.
    Declined,
}

/// What `order` found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i64)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Order {
    Less = -1,
    Equal,
    Greater,
    /// One value is no string, or comparing costs fuel, so the interpreter must do it.
    Declined,
}

/// A helper's address and signature.
#[derive(Clone, Copy, Debug, Default)]
pub struct Helper {
    pub(crate) address: usize,
    pub(crate) parameters: &'static [Class],
    pub(crate) results: &'static [Class],
}

macro_rules! register {
    (f64) => {
        Class::Float
    };
    ($other:ident) => {
        Class::General
    };
}

macro_rules! results {
    (Reply) => {
        &[Class::General, Class::General]
    };
    ($($single:ident)?) => {
        &[$(register!($single))?]
    };
}

macro_rules! define_signatures {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ident: $type:ident),*) $(-> $result:ident)?;)+) => {
        /// Every helper.
        #[derive(Clone, Debug, Default)]
        pub struct Helpers {
            $($(#[$doc])* pub $name: Helper,)+
        }

        impl Helpers {
            /// Takes the helpers' addresses, in the order of the table.
            pub fn at(addresses: [usize; [$(stringify!($name)),+].len()]) -> Helpers {
                let [$($name),+] = addresses;
                Helpers {
                    $($name: Helper {
                        address: $name,
                        parameters: &[$(register!($type)),*],
                        results: results!($($result)?),
                    },)+
                }
            }
        }
    };
}

with_helpers!(define_signatures);
