//! The binary interface between machine code and the VM.
//!
//! # Calling a unit
//!
//! A *unit* is the machine code for one function or one loop. Three registers always have the
//! machine, the address of the unit's slot 0, and the fuel. A unit's arguments are where its first
//! return address goes, and its function's descriptor. It preserves no other register, so Rust
//! calls it through [`Gateways::enter`]. Helpers have the System V convention on x86-64, and the
//! standard one on AArch64.

use cheney_layout::object::Header;
use cheney_layout::value::ABSENT;

use crate::helpers::Helpers;

/// What a unit returns when its function has not finished, and the interpreter must continue it.
pub const DEOPTIMISED: u64 = ABSENT;
/// What a helper returns in place of a value, when the interpreter must do the operation.
pub const DECLINED: u64 = ABSENT;

/// The most arguments that a stub takes.
pub const STUB_ARGUMENTS: usize = 3;

/// The addresses of the stubs that translate between the two calling conventions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gateways {
    /// Calls a unit. Its signature is `(machine, frame, calls, fuel, code) -> (result, fuel)`, by
    /// the convention of helpers.
    pub enter: usize,
    /// Is called in place of a unit, and calls the `interpret` helper.
    pub interpret: usize,
}

/// The number of entries in the VM's lookup cache.
pub const LOOKUPS: usize = 1 << LOOKUP_BITS;
pub(crate) const LOOKUP_BITS: u32 = 11;
pub(crate) const LOOKUP_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// An entry of the lookup cache, which serves megamorphic sites. Its lower and upper halves hold a
/// field's word and any header that a store gives the instance, or else a method's descriptor and its
/// class's root handle.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Lookup {
    pub(crate) tag: u64,
    pub(crate) found: u64,
}

impl Lookup {
    /// Returns the entry for a site's `key` and a receiver's `header`, with its index in the cache.
    pub fn new(key: u32, header: Header, found: u64) -> (usize, Lookup) {
        let tag = u64::from(key) << 32 | u64::from(header.0);
        let place = tag.wrapping_mul(LOOKUP_MULTIPLIER) >> (u64::BITS - LOOKUP_BITS);
        (place as usize, Lookup { tag, found })
    }
}

/// How machine code calls the function that has some descriptor.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Entry {
    /// The address of the function's unit, or [`Gateways::interpret`] if it has none.
    pub code: usize,
    /// The function's [`Entry::signature`], if any closure of it, or any bound method, may be called
    /// through this entry.
    pub signature: u64,
    /// The address of the function's first operation, once it has been profiled. Code computes
    /// return addresses from it, and so can be shared by forks.
    pub operations: u64,
}

impl Entry {
    /// A number that tells functions apart by how they must be called.
    pub fn signature(arity: u8, is_method: bool) -> u16 {
        u16::from_le_bytes([arity, is_method.into()])
    }
}

/// All that machine code knows of the VM.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each type explains itself")]
pub struct Abi {
    pub machine: MachineOffsets,
    /// The distance between the return addresses of two neighbouring operations.
    pub operation_bytes: usize,
    pub helpers: Helpers,
}

/// What differs from one VM to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whether a store of a reference needs the generational barrier.
    pub has_nursery: bool,
    /// Whether every write to an object must be logged if the object has a replica.
    pub has_replicas: bool,
    /// For tests: each guard also decrements [`MachineOffsets::countdown`], and fails at zero.
    pub forces_exits: bool,
    /// Whether to keep the text of the code after each pass.
    pub shows_passes: bool,
}

/// Offsets in bytes from the start of the machine, each of a 64-bit word.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the collector documents its own")]
pub struct MachineOffsets {
    pub free: i32,
    pub limit: i32,
    pub young_first: i32,
    pub young_bytes: i32,
    pub remembered_next: i32,
    pub remembered_end: i32,
    pub log_next: i32,
    pub log_end: i32,
    pub handles: i32,
    /// A frame must start below this.
    pub frames_end: i32,
    /// A return address must go below this.
    pub calls_end: i32,
    /// A unit that makes calls must start with the native stack pointer above this.
    pub native_end: i32,
    /// The address of an [`Entry`] for each descriptor, and how many there are.
    pub entries: i32,
    pub entry_count: i32,
    /// The address of the lookup cache.
    pub lookups: i32,
    pub countdown: i32,
    /// The first of [`STUB_ARGUMENTS`] words.
    pub stub_arguments: i32,
}
