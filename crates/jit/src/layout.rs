//! Where machine code finds things: the VM describes itself with a [`Layout`].
//!
//! # Calling a unit
//!
//! Each unit is a function `(machine, frame, calls, fuel, descriptor) -> (result, fuel)`, by the
//! System V convention on x86-64 and the standard one on AArch64. `frame` is the address of slot 0,
//! and `calls` is where the next return address goes. A result of [`LEFT`] means that the function
//! has not returned: its state is in the machine, for the interpreter to go on from.

use cheney_layout::object::Header;
use cheney_layout::value::ABSENT;

use crate::helpers::Helpers;

/// What a unit gives when it has left its frame to the interpreter.
pub const LEFT: u64 = ABSENT;
/// What a helper gives in place of a value, when the interpreter must do the operation.
pub const DECLINED: u64 = ABSENT;

/// The number of lookups in the VM's table.
pub const LOOKUPS: usize = 1 << LOOKUP_BITS;
pub(crate) const LOOKUP_BITS: u32 = 11;
pub(crate) const LOOKUP_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// What an operation found for a header: the word of a field, or the descriptor of a method with
/// the cell of its class above that.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Lookup {
    pub(crate) tag: u64,
    pub(crate) found: u64,
}

impl Lookup {
    /// A lookup, and its place in the table.
    pub fn new(key: u32, header: Header, found: u64) -> (usize, Lookup) {
        let tag = u64::from(key) << 32 | u64::from(header.0);
        let place = tag.wrapping_mul(LOOKUP_MULTIPLIER) >> (u64::BITS - LOOKUP_BITS);
        (place as usize, Lookup { tag, found })
    }
}

/// How machine code calls the function that has some descriptor.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Entry {
    /// The address of a unit, or of something that is called in the same way.
    pub code: usize,
    /// Its number of parameters, if its closures may be called through this entry.
    pub arity: u64,
}

/// All that machine code knows of the VM.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each type explains itself")]
pub struct Layout {
    pub machine: MachineLayout,

    pub helpers: Helpers,
}

/// What differs from one VM to another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether a store of a reference needs the generational barrier.
    pub has_nursery: bool,
    /// Whether every write to an object must be logged if the object has a replica.
    pub has_replicas: bool,
    /// For tests: each guard also counts down [`MachineLayout::countdown`], and fails at zero.
    pub forces_exits: bool,
    /// Whether to keep the text of the code after each pass.
    pub shows_passes: bool,
}

/// Offsets in bytes from the start of the machine, each of a 64-bit word.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the collector documents its own")]
pub struct MachineLayout {
    pub free: i32,
    pub limit: i32,
    pub young_first: i32,
    pub young_bytes: i32,
    pub remembered_next: i32,
    pub remembered_end: i32,
    pub log_next: i32,
    pub log_end: i32,
    pub cells: i32,
    /// A frame must start below this.
    pub frames_end: i32,
    /// A return address must go below this.
    pub calls_end: i32,
    /// A unit that calls must start with the native stack above this.
    pub native_end: i32,
    /// The address of an [`Entry`] for each descriptor, and how many there are.
    pub entries: i32,
    pub entry_count: i32,
    /// The address of the table of [`Lookup`]s.
    pub lookups: i32,
    /// Where a service leaves the fuel, which is negative if the unit must return [`LEFT`].
    pub answer: i32,
    pub countdown: i32,
}
