//! Making short strings quickly, with no collection and no fuel.

use std::ops::Range;

use cheney_gc::raw::{Object, RawHeap, RootHandle, WORD, Word};

use super::kind;
use super::text::{BYTES, SHORT, SIZE, TextSize, as_str, bytes, layout, size, storage};
use crate::runtime::{Result, Runtime, Slot};

/// Joins two ASCII strings, if the result is short and can be allocated without collecting.
///
/// # Safety
/// Both values are current.
#[cfg_attr(not(feature = "jit"), allow(dead_code))]
#[inline(always)]
pub unsafe fn join_short(heap: &mut RawHeap, left: Word, right: Word) -> Option<Object> {
    // SAFETY: both are checked to be texts, whose bytes are padded to a whole word with zeros. The
    // new one has a word for each that is written, and its last is padded likewise.
    unsafe {
        let [first, second] =
            [left, right].map(|word| word.object().filter(|it| it.header() == kind::TEXT));
        let (first, second) = (first?, second?);
        let (before, sum) = (size(first).bytes, size(first) + size(second));
        (sum.bytes < SHORT && sum.is_ascii()).then_some(())?;
        if before == 0 || before == sum.bytes {
            return Some(if before == 0 { second } else { first });
        }
        let layout = layout(kind::TEXT, sum)?;
        let fresh = heap.bump(layout.bytes())?;
        fresh.write_header(layout);
        fresh.set(SIZE, sum.word());
        let (whole, shift) = (before / WORD, before % WORD * 8);
        (0..whole).for_each(|word| fresh.set(BYTES + word, first.get(BYTES + word)));
        let mut carried = if shift == 0 { 0 } else { first.get(BYTES + whole).0 };
        for word in 0..sum.bytes.div_ceil(WORD) - whole {
            let next =
                if word * WORD < sum.bytes - before { second.get(BYTES + word).0 } else { 0 };
            fresh.set(BYTES + whole + word, Word(carried | next << shift));
            carried = next >> 1 >> (63 - shift);
        }
        Some(fresh.object())
    }
}

/// Does `string.slice(start, end)`, if the string is ASCII and the result is short and can be
/// allocated without collecting.
///
/// # Safety
/// The object is a current string.
#[cfg_attr(not(feature = "jit"), allow(dead_code))]
#[inline(always)]
pub unsafe fn slice_short(
    heap: &mut RawHeap,
    string: Object,
    start: i64,
    end: i64,
) -> Option<Object> {
    // SAFETY: the string is current and ASCII, and the part is short and within it.
    unsafe {
        let whole = size(string).is_ascii().then(|| bytes(string))?;
        let length = whole.len() as i64;
        let [start, end] =
            [start, end].map(|at| if at < 0 { at + length } else { at }.clamp(0, length) as usize);
        match end.saturating_sub(start) {
            SHORT.. => None,
            length if length == whole.len() => Some(string),
            length => short_part(heap, string, start..start + length),
        }
    }
}

/// A string of some bytes of another, if that needs no collection.
///
/// # Safety
/// The object is a current string. The range is within it, and its bytes are few and all ASCII.
#[inline(always)]
pub(super) unsafe fn short_part(
    heap: &mut RawHeap,
    string: Object,
    part: Range<usize>,
) -> Option<Object> {
    let length = part.end - part.start;
    if length == 1 {
        // SAFETY: the string is current, and has that byte.
        let code = unsafe { *bytes(string).get_unchecked(part.start) };
        return heap.root_value(RootHandle(code.into())).object();
    }
    const { assert!(SHORT == 8 * WORD) };
    let size = TextSize { bytes: length, characters: length };
    let layout = layout(kind::TEXT, size)?;
    // SAFETY: both strings have a size word just before their bytes. Each word that is read or
    // written ends within the bytes or their padding, and so starts no earlier than that word.
    unsafe {
        let fresh = heap.bump(layout.bytes())?;
        fresh.write_header(layout);
        let first = storage(string).word(BYTES).byte_add(part.start);
        // Copying some bytes twice costs less than a loop whose length can't be predicted.
        let copy = |word: usize| {
            let end = length.min((word + 1) * WORD);
            let bytes = first.byte_add(end).sub(1).read_unaligned();
            fresh.word(BYTES).byte_add(end).sub(1).write_unaligned(bytes);
        };
        if length > SHORT / 2 {
            [6, 5, 4, 3].into_iter().for_each(copy);
        }
        [2, 1, 0].into_iter().for_each(copy);
        let last = u64::from_le(first.byte_add(length).sub(1).read_unaligned().0);
        let padding = length.wrapping_neg() % WORD;
        // An empty string has no bytes, so this writes to its size word, which is set last.
        fresh.set(SIZE + length.div_ceil(WORD), Word((last >> (8 * padding)).to_le()));
        fresh.set(SIZE, size.word());
        Some(fresh.object())
    }
}

/// A new string of the character at an offset in bytes, if it is not ASCII and can be allocated
/// without collecting.
///
/// # Safety
/// The object is a current string.
#[inline(always)]
pub unsafe fn wide_character(heap: &mut RawHeap, string: Object, offset: usize) -> Option<Object> {
    // SAFETY: the string is current, and the new one has room for a word of bytes.
    unsafe {
        let character = as_str(string).get(offset..)?.chars().next().filter(|it| !it.is_ascii())?;
        let mut bytes = [0; WORD];
        let size = TextSize { bytes: character.encode_utf8(&mut bytes).len(), characters: 1 };
        let layout = layout(kind::TEXT, TextSize { bytes: WORD, characters: 1 })?;
        let fresh = heap.bump(layout.bytes())?;
        fresh.write_header(layout);
        fresh.set(SIZE, size.word());
        fresh.set(BYTES, Word(u64::from_ne_bytes(bytes)));
        Some(fresh.object())
    }
}

impl Runtime {
    /// Adds parts of a string to a list, for a unit of fuel each. Given the offset that it has
    /// reached, `cut` gives the next part and the offset to go on from.
    #[inline(always)]
    pub fn push_parts(
        &mut self,
        list: Slot,
        text: Slot,
        mut cut: impl FnMut(&Runtime, &str, usize) -> Option<(Range<usize>, usize)>,
    ) -> Result<()> {
        let mut start = 0;
        loop {
            let string = self.text_at(text).object;
            let is_ascii = self.text_at(text).size().is_ascii();
            let mut room = self.list_at(list).room();
            // Until something needs a collection, the string and the list stay where they are.
            let part = loop {
                // SAFETY: the string came from a root, and nothing has collected since.
                let whole = unsafe { as_str(string) };
                let Some((part, next)) = cut(self, whole, start) else { return Ok(()) };
                start = next;
                let bytes = &whole.as_bytes()[part.clone()];
                let is_plain = bytes.len() < SHORT && (is_ascii || bytes.is_ascii());
                if !is_plain || room.is_empty() || self.fuel.slice <= 0 {
                    break part;
                }
                // SAFETY: the part has been checked, and the string and the list are still current.
                unsafe {
                    let Some(made) = short_part(&mut self.heap, string, part.clone()) else {
                        break part;
                    };
                    room.push(&mut self.heap, Word::reference(made));
                }
                self.fuel.slice -= 1;
            };
            self.spend(1)?;
            let part = self.substring(text, part)?;
            self.list_push(list, part)?;
            self.pop_to(part);
        }
    }
}
