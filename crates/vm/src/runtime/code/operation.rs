//! One packed operation. Only this file knows what its fields hold.

use cheney_gc::raw::{Header, RootHandle, Word, WordIndex};
use cheney_slots::{Slot, WINDOW};

use super::table::TableView;
use super::{Family, Form, Found, Ip, Op, Source};
use crate::machine::Machine;

/// A handler as a function, in a build that dispatches by sibling calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry(#[cfg(sibling_calls)] pub Option<Function>);

impl Entry {
    /// The entry for `op` in `entries`, which is empty in a build without sibling calls.
    pub const fn of(op: Op, entries: &[Entry]) -> Entry {
        if entries.is_empty() { Entry::NONE } else { entries[op as usize] }
    }

    const NONE: Entry = Entry(
        #[cfg(sibling_calls)]
        None,
    );
}

/// A handler's signature. The arguments are the interpreter's registers.
#[cfg_attr(not(sibling_calls), allow(dead_code))]
type Function = unsafe extern "C" fn(Ip, *mut Word, *mut Machine, i64, *mut Ip, f64);

/// Where an operand is, or where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Slot(Slot),
    Constant(Word),
    RootHandle(RootHandle),
}

impl Location {
    pub(super) fn source(self) -> Source {
        match self {
            Location::Slot(_) => Source::Slot,
            Location::Constant(_) => Source::Constant,
            Location::RootHandle(_) => Source::Global,
        }
    }
}

/// An operation in 40 bytes. The fields are shared between uses, so its family says which accessors
/// apply to it. Each accessor has a `with_` method that sets what it reads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Operation {
    /// The handler of `fused`.
    entry: Entry,
    /// A constant operand, or what a cache has found, or the address of its table.
    payload: u64,
    /// The slot or root handle for the result, the slot of a value to store, or the bytes to jump.
    target: u32,
    /// A slot or a root handle.
    left: u32,
    /// A slot or a root handle. For a call, the low half is the base, and the high half is a mask
    /// of the dead slots below the base.
    right: u32,
    /// A cache's header or its table's multiplier, a closure's header, a capture's word, or a
    /// constant index.
    key: u32,
    op: Op,
    fused: Op,
    depth: u16,
    count: u8,
    /// A cache's count of misses or its table's shift, or whether to jump on NaN.
    extra: u8,
}

const _: () = assert!(WINDOW <= u16::BITS);

/// What all operations have.
impl Operation {
    /// A blank operation, which can't be dispatched until it has been given a handler.
    pub(super) const fn new(op: Op) -> Operation {
        Operation {
            entry: Entry::NONE,
            payload: 0,
            target: 0,
            left: 0,
            right: 0,
            key: 0,
            op,
            fused: op,
            depth: 0,
            count: 0,
            extra: 0,
        }
    }

    /// An operation that reads only slots.
    pub const fn of(family: Family) -> Operation {
        let op = Op::new(family, Form::of(Source::Slot, Source::Slot));
        Operation::new(op.expect("the family reads slots"))
    }

    #[inline(always)]
    pub fn op(&self) -> Op {
        self.op
    }

    #[inline(always)]
    pub fn family(&self) -> Family {
        self.op.family()
    }

    /// Moves it to another family with the same forms.
    pub(super) fn with_family(self, family: Family) -> Operation {
        let op = Op::new(family, self.op.form()).expect("a family has the forms of its relatives");
        Operation { op, ..self }
    }

    /// What is dispatched: its own op, or a fusion that starts with it.
    #[inline(always)]
    pub fn fused(&self) -> Op {
        self.fused
    }

    #[inline(always)]
    #[cfg(sibling_calls)]
    pub fn entry(&self) -> Entry {
        self.entry
    }

    pub const fn with_handler(self, fused: Op, entry: Entry) -> Operation {
        Operation { fused, entry, ..self }
    }

    /// Whether it goes to the JIT or the debugger, instead of to its handler.
    #[inline(always)]
    pub fn is_trapped(&self) -> bool {
        self.fused == Op::TrapS
    }

    /// How many of the frame's slots are in use before it runs.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.depth.into()
    }

    pub const fn with_depth(self, depth: u32) -> Operation {
        Operation { depth: depth as u16, ..self }
    }
}

/// Operands and results.
impl Operation {
    #[inline(always)]
    fn locate(&self, source: Source, field: u32) -> Location {
        match source {
            Source::Slot | Source::Accumulator => Location::Slot(Slot(field)),
            Source::Constant => Location::Constant(Word(self.payload)),
            Source::Global => Location::RootHandle(RootHandle(field)),
        }
    }

    fn field_for(&mut self, location: Location) -> u32 {
        match location {
            Location::Slot(Slot(index)) | Location::RootHandle(RootHandle(index)) => index,
            Location::Constant(word) => {
                self.payload = word.0;
                0
            }
        }
    }

    /// The left operand, given the op's `form`. In a handler the form is a constant, so the match
    /// folds away.
    #[inline(always)]
    pub fn left(&self, form: Form) -> Location {
        self.locate(form.left, self.left)
    }

    /// The left operand of a family that has it in a slot.
    #[inline(always)]
    pub fn left_slot(&self) -> Slot {
        Slot(self.left)
    }

    pub(super) fn with_left(mut self, left: Location) -> Operation {
        self.left = self.field_for(left);
        self
    }

    #[inline(always)]
    pub fn right(&self, form: Form) -> Location {
        self.locate(form.right, self.right)
    }

    pub(super) fn with_right(mut self, right: Location) -> Operation {
        self.right = self.field_for(right);
        self
    }

    /// The slot for the result.
    #[inline(always)]
    pub fn target(&self) -> Slot {
        Slot(self.target)
    }

    pub(super) fn with_target(self, Slot(target): Slot) -> Operation {
        Operation { target, ..self }
    }

    /// The global that it assigns.
    #[inline(always)]
    pub fn assigned_global(&self) -> RootHandle {
        RootHandle(self.target)
    }

    pub(super) fn with_assigned_global(self, RootHandle(target): RootHandle) -> Operation {
        Operation { target, ..self }
    }

    /// The slot of the value that it stores at an index.
    #[inline(always)]
    pub fn stored(&self) -> Slot {
        Slot(self.target)
    }

    pub(super) fn with_stored(self, Slot(target): Slot) -> Operation {
        Operation { target, ..self }
    }

    /// A constant index as an integer, or else a number past the end of any list.
    #[inline(always)]
    pub fn constant_index(&self) -> usize {
        self.key as usize
    }

    pub(super) fn with_constant_index(self, index: Option<u32>) -> Operation {
        Operation { key: index.unwrap_or(u32::MAX), ..self }
    }

    /// The word of the closure or class that holds its capture.
    #[inline(always)]
    pub fn capture(&self) -> WordIndex {
        WordIndex(self.key as usize)
    }

    pub(super) fn with_capture(self, word: WordIndex) -> Operation {
        Operation { key: word.0 as u32, ..self }
    }

    /// The header of the closures that it makes.
    #[inline(always)]
    pub fn closure_header(&self) -> Header {
        Header(self.key)
    }

    pub(super) fn with_closure_header(self, Header(key): Header) -> Operation {
        Operation { key, ..self }
    }
}

/// Calls, and other operations on a row of slots.
impl Operation {
    /// The base of a call's new frame, or the first slot of the row.
    #[inline(always)]
    pub fn base(&self) -> Slot {
        Slot((self.right as u16).into())
    }

    /// The number of arguments, items or entries.
    #[inline(always)]
    pub fn count(&self) -> u8 {
        self.count
    }

    pub(super) fn with_row(self, Slot(right): Slot, count: u8) -> Operation {
        Operation { right, count, ..self }
    }

    /// The slots below a call's base whose writes are deferred.
    #[inline(always)]
    pub fn dead_slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let (base, mut mask) = (self.base().0, self.right >> u16::BITS);
        std::iter::from_fn(move || {
            let below = (mask != 0).then(|| mask.trailing_zeros())?;
            mask &= mask - 1;
            Some(Slot(base - 1 - below))
        })
    }

    pub(super) fn with_dead_slots(self, dead: impl Iterator<Item = Slot>) -> Operation {
        let base = self.base();
        let bits = dead.filter(|&slot| slot < base).map(|slot| 1 << (base.0 - 1 - slot.0));
        Operation { right: self.right | bits.sum::<u32>() << u16::BITS, ..self }
    }
}

/// Jumps.
impl Operation {
    #[inline(always)]
    pub(super) fn jump_bytes(&self) -> isize {
        self.target as i32 as isize
    }

    /// Makes it jump `distance` operations, unless that is too far to encode.
    pub(super) fn with_jump(self, distance: isize) -> Option<Operation> {
        let bytes = i32::try_from(distance.checked_mul(size_of::<Operation>() as isize)?).ok()?;
        Some(Operation { target: bytes as u32, ..self })
    }

    /// Whether a jump on `<` or `<=` is taken when an operand is NaN.
    pub fn jumps_on_nan(&self) -> bool {
        self.extra != 0
    }

    pub(super) fn with_jump_on_nan(self, jumps: bool) -> Operation {
        Operation { extra: jumps.into(), ..self }
    }
}

/// Caches.
impl Operation {
    /// The header for which its cache holds. An empty cache has a header that no object has.
    #[inline(always)]
    pub fn key(&self) -> Header {
        Header(self.key)
    }

    #[inline(always)]
    pub fn found(&self) -> Found {
        Found(self.payload)
    }

    /// How many headers its cache has held.
    pub(super) fn misses(&self) -> u8 {
        self.extra
    }

    pub(super) fn with_cache(self, Header(key): Header, found: Found, misses: u8) -> Operation {
        Operation { key, payload: found.0, extra: misses, ..self }
    }

    /// The table of a family that has one.
    #[inline(always)]
    pub fn table(&self) -> TableView {
        let ways = std::ptr::with_exposed_provenance(self.payload as usize);
        TableView { ways, multiplier: self.key, shift: self.extra }
    }

    pub(super) fn with_table(self, table: TableView) -> Operation {
        let payload = table.ways.expose_provenance() as u64;
        Operation { payload, key: table.multiplier, extra: table.shift, ..self }
    }
}
