//! Pointers to operations.

use std::ptr::{self, NonNull};

use cheney_gc::raw::Word;

use super::{Family, Operation};

/// The address of an operation. It is kept only in frames and caches, and only while its code is
/// alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Ip(NonNull<Operation>);

// SAFETY: it points into its machine's own code, which goes wherever the machine goes, or to a
// static, which never changes.
unsafe impl Send for Ip {}

impl Ip {
    /// Where a machine is while nothing runs. That operation is never dispatched.
    pub const fn idle() -> Ip {
        static IDLE: [Operation; 1] = [Operation::of(Family::Finish)];
        Ip::first_in(&IDLE)
    }

    /// The first of `operations`, which are never rewritten.
    pub const fn first_in(operations: &'static [Operation]) -> Ip {
        assert!(!operations.is_empty());
        Ip(NonNull::from_ref(operations).cast())
    }

    #[allow(clippy::ptr_arg, reason = "a pointer from a slice would not survive a rewrite")]
    pub(super) fn first_of(operations: &Vec<Operation>) -> Ip {
        assert!(!operations.is_empty());
        Ip(NonNull::new(operations.as_ptr().cast_mut()).expect("a vector is never at null"))
    }

    /// # Safety
    /// Its code stays alive for `'a`, and is not rewritten meanwhile.
    #[inline(always)]
    pub unsafe fn operation<'a>(self) -> &'a Operation {
        // SAFETY: the caller keeps the code alive and unchanged for as long as the reference lasts.
        unsafe { self.0.as_ref() }
    }

    /// The operation that is `count` further on.
    ///
    /// # Safety
    /// The code has an operation there.
    #[inline(always)]
    pub unsafe fn add(self, count: usize) -> Ip {
        // SAFETY: the caller has an operation there, so the offset stays within one allocation.
        Ip(unsafe { self.0.add(count) })
    }

    /// The operation that this one jumps to.
    ///
    /// # Safety
    /// It is a jump, in code that is alive.
    #[inline(always)]
    pub unsafe fn jump_target(self) -> Ip {
        // SAFETY: the translator aims each jump at an operation of the same code.
        Ip(unsafe { self.0.byte_offset(self.operation().jump_bytes()) })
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
        // SAFETY: the word is the exposed address of a live operation, so it is not null.
        Ip(unsafe { NonNull::new_unchecked(ptr::with_exposed_provenance_mut(word.0 as usize)) })
    }
}
