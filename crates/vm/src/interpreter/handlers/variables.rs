//! Slots, globals, boxes and captures, and the closures that hold those.

use cheney_gc::raw::{Fresh, Header, Word, WordIndex};

use super::*;
use crate::runtime::object::{closure, kind};
use crate::runtime::value::ABSENT;

/// The capture that the operation names. Its left slot always holds the closure or the class.
#[inline(always)]
unsafe fn capture(registers: &Registers) -> Word {
    // SAFETY: no code can store to the left slot, so it holds the closure or the class. The
    // verifier checked the capture's index.
    unsafe {
        let operation = registers.operation();
        (*registers.slot(operation.left_slot()))
            .object()
            .unwrap_unchecked()
            .get(operation.capture())
    }
}

/// Finishes with a new short object that holds `values`.
#[inline(always)]
unsafe fn give_record<const N: usize>(
    registers: &mut Registers,
    header: Header,
    values: [Word; N],
) -> Option<Flow> {
    // SAFETY: the caller passes a header with `N` slots, and the operation has a target slot.
    unsafe {
        let fresh = new_record(registers, header, values)?;
        registers.give(fresh.reference())
    }
}

/// Makes a short object that holds `values`. `header` must have exactly `N` slots.
#[inline(always)]
pub(super) unsafe fn new_record<const N: usize>(
    registers: &mut Registers,
    header: Header,
    values: [Word; N],
) -> Option<Fresh> {
    debug_assert_eq!(header.short_slots(), N);
    // SAFETY: `bump` reserves a header and `N` slots, and all of them are written here.
    unsafe {
        let fresh = registers.heap().bump((1 + N) * size_of::<Word>())?;
        fresh.set(WordIndex::HEADER, Word(header.0.into()));
        fresh.word(WordIndex(1)).cast::<[Word; N]>().write(values);
        Some(fresh)
    }
}

handlers! {
    fn Move(r) {
        r.give(r.left::<F>())
    }

    /// For a global that may not have been defined.
    fn GetGlobal(r) {
        let value = r.left::<F>();
        require(value != ABSENT)?;
        r.give(value)
    }

    fn SetGlobal(r) {
        let (root, value) = (r.operation().assigned_global(), r.left::<F>());
        require(*r.root_value(root) != ABSENT)?;
        r.heap().try_set_root(root, value).then_some(Flow::Next)
    }

    fn NewBox(r) {
        give_record(r, kind::BOX, [r.left::<F>()])
    }

    fn GetBox(r) {
        r.give(*object_with(r.left::<F>(), kind::BOX)?.word(closure::VALUE))
    }

    fn SetBox(r) {
        r.store(object_with(r.left::<F>(), kind::BOX)?, closure::VALUE, r.right::<F>())
    }

    fn GetCapture(r) {
        r.give(capture(r))
    }

    fn GetCapturedBox(r) {
        r.give(*object_with(capture(r), kind::BOX)?.word(closure::VALUE))
    }

    fn SetCapturedBox(r) {
        r.store(object_with(capture(r), kind::BOX)?, closure::VALUE, r.right::<F>())
    }

    fn NewClosureOfOne(r) {
        give_record(r, r.operation().closure_header(), [r.left::<F>()])
    }

    fn NewClosureOfTwo(r) {
        give_record(r, r.operation().closure_header(), [r.left::<F>(), r.right::<F>()])
    }

    /// The captures are in a row, from the base on.
    fn NewClosure(r) {
        let header = r.operation().closure_header();
        require(!header.is_long())?;
        let closure = r.allocate(header)?;
        copy_words(r.base(), closure.word(WordIndex(1)), header.short_slots());
        r.give(closure.reference())
    }
}

/// Copies a few words in a plain loop, which is faster than the `memcpy` or the vector code that
/// the compiler would choose.
#[inline(always)]
pub(super) unsafe fn copy_words(source: *const Word, target: *mut Word, count: usize) {
    for index in 0..count {
        // SAFETY: the caller has `count` words at each address.
        unsafe { target.add(index).write(*source.add(index)) };
        crate::interpreter::registers::keep_branch();
    }
}

/// Fills a few words in a plain loop, for the same reason as [`copy_words`].
#[inline(always)]
pub(super) unsafe fn fill_words(target: *mut Word, count: usize, value: Word) {
    for index in 0..count {
        // SAFETY: the caller has `count` words at `target`.
        unsafe { target.add(index).write(value) };
        crate::interpreter::registers::keep_branch();
    }
}
