//! Indexing of lists, maps and strings.

use cheney_gc::raw::{Object, RootHandle, Word, WordIndex};

use super::variables::{copy_words, fill_words};
use super::*;
use crate::machine::Machine;

use crate::runtime::code::Source;
use crate::runtime::object::array::{FIRST, follow};
use crate::runtime::object::{kind, list, map, short_text, text};
use crate::runtime::value::{ABSENT, Bits, NIL, whole};

/// The right operand as an index below `length`. A negative index counts from the end.
#[inline(always)]
pub(super) unsafe fn index<F: Operands>(registers: &Registers, length: usize) -> Option<usize> {
    // SAFETY: `ip` points into live code.
    let constant = unsafe { registers.operation() }.constant_index();
    if F::FORM.right == Source::Constant && constant < length {
        return Some(constant);
    }
    // SAFETY: the handler passes its own form as `F`.
    let index = whole(unsafe { registers.numbers::<F>() }.1)? as u64;
    if index < length as u64 {
        return Some(index as usize);
    }
    std::hint::cold_path();
    let index = index.wrapping_add(length as u64);
    (index < length as u64).then_some(index as usize)
}

#[inline(always)]
unsafe fn item<F: Operands>(registers: &Registers, list: Object) -> Option<(Object, WordIndex)> {
    // SAFETY: the caller has checked that it is a list, whose array is at least as long as it is.
    unsafe {
        let index = index::<F>(registers, (*list.word(list::LENGTH)).count())?;
        Some((follow(list, list::ARRAY), FIRST + index))
    }
}

/// The shared string of the ASCII character at the byte offset `index`. Bails out if the character
/// is not ASCII, or if its string has not been made yet.
#[inline(always)]
pub(super) unsafe fn character(
    registers: &Registers,
    string: Object,
    index: usize,
) -> Option<Word> {
    // SAFETY: the caller has checked the string and the index. The first 128 root handles are
    // reserved for the ASCII characters.
    unsafe {
        let code = *text::bytes(string).get_unchecked(index);
        require(code.is_ascii())?;
        Some(*registers.root_value(RootHandle(code.into())))
            .filter(|&character| character != ABSENT)
    }
}

/// A new string of the non-ASCII character at the byte `offset`, and its size in bytes.
#[inline(always)]
pub(super) unsafe fn wide_character(
    registers: &Registers,
    string: Object,
    offset: usize,
) -> Option<(Word, usize)> {
    // SAFETY: the caller has checked that it is a string, and the new one is one too.
    unsafe {
        let character = short_text::wide_character(registers.heap(), string, offset)?;
        Some((Word::reference(character), text::size(character).bytes))
    }
}

#[inline(always)]
unsafe fn get_character<F: Operands>(registers: &mut Registers, string: Object) -> Option<Flow> {
    // SAFETY: `string` is current, its header is checked first, and `index` keeps within its
    // length.
    unsafe {
        require(kind::is_text(string.header()) && text::size(string).is_ascii())?;
        let index = index::<F>(registers, text::size(string).bytes)?;
        registers.give(character(registers, string, index)?)
    }
}

/// [`text::offset_of`] as a call, so that the handlers which use it stay small.
#[inline(never)]
unsafe fn offset_of(string: Object, character: usize) -> usize {
    // SAFETY: the caller has checked that it is a string, and not ASCII.
    unsafe { text::offset_of(string, character) }
}

/// The value for `key`, or `missing` if the map lacks it, or [`ABSENT`] if the handler must bail
/// out. It is not inlined, so that the handlers which use it stay small.
#[inline(never)]
pub(super) unsafe fn get_entry(
    machine: *const Machine,
    map: Object,
    key: Word,
    missing: Word,
) -> Word {
    // SAFETY: the caller has checked that it is a map. The key is current, and the machine's hasher
    // and heap are only read.
    unsafe { map::get(map, [key, missing], &(*machine).runtime.hasher, &(*machine).runtime.heap) }
}

/// Stores an entry, and returns whether it could. If not, the slow path collects or grows the map.
#[inline(never)]
unsafe fn set_entry(machine: *mut Machine, map: Object, key: Word, value: Word) -> bool {
    // SAFETY: the operands are current, and the caller has checked that the object is a map.
    unsafe {
        let (heap, hasher) = (&mut (*machine).runtime.heap, &mut (*machine).runtime.hasher);
        let key = map::cheap_key(key).filter(|_| !heap.wants_collection());
        key.is_some_and(|key| map::put(map, [key, value], hasher, heap, 0).is_ok())
    }
}

handlers! {
    fn GetItem(r) {
        let (array, index) = item::<F>(r, object_with(r.left::<F>(), kind::LIST)?)?;
        r.give(array.get(index))
    }

    fn GetEntry(r) {
        let value = get_entry(r.machine, object_with(r.left::<F>(), kind::MAP)?, r.right::<F>(), NIL);
        require(value != ABSENT)?;
        r.give(value)
    }

    fn GetCharacter(r) {
        get_character::<F>(r, object(r.left::<F>())?)
    }

    /// Indexes any string. Finding the character takes a call, which [`GetCharacter`] avoids.
    fn GetWideCharacter(r) {
        let string = object(r.left::<F>())?;
        require(kind::is_text(string.header()))?;
        let size = text::size(string);
        let index = index::<F>(r, size.characters)?;
        let offset = if size.is_ascii() { index } else { offset_of(string, index) };
        if text::bytes(string).get_unchecked(offset).is_ascii() {
            return r.give(character(r, string, offset)?);
        }
        r.give(wide_character(r, string, offset)?.0)
    }

    fn GetAnyIndex(r) {
        match object(r.left::<F>())?.header() {
            kind::LIST => GetItem::<F>::run(r),
            kind::MAP => GetEntry::<F>::run(r),
            kind::BYTES => GetByte::<F>::run(r),
            _ => GetWideCharacter::<F>::run(r),
        }
    }

    fn SetItem(r) {
        let (array, index) = item::<F>(r, object_with(r.left::<F>(), kind::LIST)?)?;
        r.store(array, index, *r.slot(r.operation().stored()))
    }

    fn SetEntry(r) {
        let map = object_with(r.left::<F>(), kind::MAP)?;
        set_entry(r.machine, map, r.right::<F>(), *r.slot(r.operation().stored())).then_some(Flow::Next)
    }

    fn SetAnyIndex(r) {
        match object(r.left::<F>())?.header() {
            kind::LIST => SetItem::<F>::run(r),
            kind::BYTES => SetByte::<F>::run(r),
            _ => SetEntry::<F>::run(r),
        }
    }

    /// The items are in a row, from the base on.
    fn NewList(r) {
        let count = usize::from(r.operation().count());
        require(count <= list::MAX_INLINE_ITEMS)?;
        let (outer, inner) = list::layouts(r.operation().count())?;
        let list = r.heap().bump(outer.bytes() + inner.bytes())?;
        let array = list.after(outer);
        list.write_header(outer);
        list.set(list::ARRAY, array.reference());
        list.set(list::LENGTH, Word::from_count(count));
        array.write_header(inner);
        copy_words(r.base(), array.word(FIRST), count);
        fill_words(array.word(FIRST + count), inner.slots() - count, NIL);
        r.give(list.reference())
    }
}
