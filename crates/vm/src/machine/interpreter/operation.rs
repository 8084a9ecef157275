//! One operation of slot code, and a pointer to one.

use std::ptr::{self, NonNull};

use cheney_gc::raw::Word;

use super::dispatch::Entry;
use super::{Family, Form, Op, Source};
use crate::machine::value::{Bits, whole};

/// What the fields mean is up to the family; this is the usual meaning. For a call, `left` is the
/// callee and `right` the base of the new frame.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(in crate::machine) struct Operation {
    /// The handler of `fused`.
    pub entry: Entry,
    /// A constant operand, or what a cache has found.
    pub constant: Word,
    /// Where the result goes, or how many bytes to jump.
    pub target: u32,
    pub left: u32,
    pub right: u32,
    /// The header for which the cache holds, or zero.
    pub key: u32,
    pub op: Op,
    /// What is dispatched: `op`, or a run of operations that starts with it.
    pub fused: Op,
    /// How many of the frame's slots are in use before it runs.
    pub depth: u16,
    /// The number of arguments or items.
    pub count: u8,
    /// A cache's count of misses, or the mask of its table. For a jump, whether to jump on NaN.
    pub extra: u8,
}

impl Operation {
    pub const fn new(op: Op) -> Operation {
        Operation {
            entry: Entry::of(op),
            constant: Word(0),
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
    pub const fn plain(family: Family) -> Operation {
        Operation::new(
            Op::new(family, Form::of(Source::Slot, Source::Slot))
                .expect("every family reads slots"),
        )
    }

    #[inline(always)]
    pub fn family(&self) -> Family {
        self.op.family()
    }

    /// Makes it jump so many operations, if that is not too far.
    pub fn set_jump(&mut self, distance: isize) -> Option<()> {
        self.target =
            i32::try_from(distance.checked_mul(size_of::<Operation>() as isize)?).ok()? as u32;
        Some(())
    }

    /// Puts a constant index in `key` as an integer, or else a number past the end of any list.
    pub fn with_index_hint(self) -> Operation {
        let index = whole(self.constant.float()).and_then(|index| u32::try_from(index).ok());
        Operation { key: index.unwrap_or(u32::MAX), ..self }
    }

    /// The two halves of the constant, for a cache that holds two numbers.
    #[inline(always)]
    pub fn halves(constant: Word) -> (usize, u32) {
        (constant.0 as u32 as usize, (constant.0 >> 32) as u32)
    }

    pub fn from_halves(low: usize, high: u32) -> Word {
        Word(u64::from(high) << 32 | low as u64)
    }
}

/// What the bottom frame of a fiber or of a call from the host seems to have been called by. The
/// first operation never runs: it is the call, whose result goes to slot 0.
static LAUNCH: [Operation; 2] =
    [Operation::plain(Family::Finish), Operation { depth: 1, ..Operation::plain(Family::Finish) }];

/// The address of an operation. One is kept only in a frame or a cache, whose code is alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(in crate::machine) struct Ip(NonNull<Operation>);

// SAFETY: it points into its machine's own code, which goes wherever the machine goes, or to
// `LAUNCH`, which never changes.
unsafe impl Send for Ip {}

impl Ip {
    pub const fn launch() -> Ip {
        Ip(NonNull::from_ref(&LAUNCH).cast())
    }

    #[allow(clippy::ptr_arg, reason = "a pointer from a slice would not survive a rewrite")]
    pub(super) fn first_of(operations: &Vec<Operation>) -> Ip {
        assert!(!operations.is_empty());
        Ip(NonNull::new(operations.as_ptr().cast_mut()).expect("a vector is never at null"))
    }

    #[inline(always)]
    pub fn operation<'a>(self) -> &'a Operation {
        // SAFETY: its code is alive, and no caller keeps the reference while code is rewritten.
        unsafe { self.0.as_ref() }
    }

    /// The operation so many further on.
    ///
    /// # Safety
    /// The code has one there.
    #[inline(always)]
    pub(super) unsafe fn add(self, count: usize) -> Ip {
        // SAFETY: as the caller promises.
        Ip(unsafe { self.0.add(count) })
    }

    /// Where it jumps to.
    ///
    /// # Safety
    /// It is a jump.
    #[inline(always)]
    pub(super) unsafe fn jump_target(self) -> Ip {
        // SAFETY: the translator aims each jump at an operation of the same code.
        Ip(unsafe { self.0.byte_offset(self.operation().target as i32 as isize) })
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    #[inline(always)]
    pub fn word(self) -> Word {
        Word(self.0.as_ptr().expose_provenance() as u64)
    }

    /// # Safety
    /// The word came from [`Ip::word`], and that code is still alive.
    #[inline(always)]
    pub unsafe fn from_word(word: Word) -> Ip {
        // SAFETY: as the caller promises.
        Ip(unsafe { NonNull::new_unchecked(ptr::with_exposed_provenance_mut(word.0 as usize)) })
    }
}
