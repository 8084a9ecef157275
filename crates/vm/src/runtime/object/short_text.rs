//! Making short strings quickly, with no collection and no fuel.

use std::ops::Range;

use cheney_gc::raw::{Object, RawHeap, RootHandle, WORD, Word};

use super::kind;
use super::text::{BYTES, SHORT, SIZE, Text, TextSize, as_str, layout, padded, size};
use crate::runtime::value::NIL;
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
        let whole = size(string).is_ascii().then(|| Text::new(string))?;
        let length = whole.as_str().len() as i64;
        let [start, end] =
            [start, end].map(|at| if at < 0 { at + length } else { at }.clamp(0, length) as usize);
        match end.saturating_sub(start) {
            SHORT.. => None,
            length if length == whole.as_str().len() => Some(string),
            length => short_part(heap, whole, start..start + length),
        }
    }
}

/// A string of some bytes of another, if that needs no collection.
///
/// # Safety
/// The range is within the string, and its bytes are few and all ASCII.
#[inline(always)]
pub(super) unsafe fn short_part(
    heap: &mut RawHeap,
    string: Text,
    part: Range<usize>,
) -> Option<Object> {
    let length = part.end - part.start;
    if length == 1 {
        // SAFETY: the string has that byte.
        let code = unsafe { *string.as_str().as_bytes().get_unchecked(part.start) };
        return heap.root_value(RootHandle(code.into())).object();
    }
    let size = TextSize { bytes: length, characters: length };
    let layout = layout(kind::TEXT, size)?;
    // SAFETY: the new string has room for the bytes and their padding. What the copy spoils before
    // them is the extent and the size, which are written afterwards.
    unsafe {
        let fresh = heap.bump(layout.bytes())?;
        // Each word is written whole, so that the processor can forward it to a load.
        let whole_words = part.start..part.end - length % WORD;
        string.copy_short::<SHORT>(whole_words, fresh.word(BYTES).cast());
        let last = string.word_before(part.end) >> (8 * (padded(length) - length));
        // An empty string has no bytes, so this writes to its size word.
        fresh.set(SIZE + padded(length) / WORD, Word(last.to_le()));
        fresh.write_header(layout);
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
        mut cut: impl FnMut(&Runtime, Text, usize) -> Option<(Range<usize>, usize)>,
    ) -> Result<()> {
        // Short parts are gathered here, and pass the list's write barrier together.
        let mut batch = [NIL; 64];
        let mut start = 0;
        loop {
            // SAFETY: the string comes from a root, and is not used after anything that may
            // collect.
            let whole = unsafe { Text::new(self.text_at(text).object) };
            let is_ascii = whole.size().is_ascii();
            let room = self.list_at(list).room();
            let affordable = self.fuel.slice.clamp(0, batch.len() as i64) as usize;
            let (most, mut count) = (affordable.min(room.len()), 0);
            let unmade = loop {
                let Some((part, next)) = cut(self, whole, start) else { break None };
                start = next;
                let bytes = &whole.as_str().as_bytes()[part.clone()];
                if count >= most || bytes.len() >= SHORT || !(is_ascii || bytes.is_ascii()) {
                    break Some(part);
                }
                // SAFETY: the part has been checked.
                match unsafe { short_part(&mut self.heap, whole, part.clone()) } {
                    Some(made) => batch[count] = Word::reference(made),
                    None => break Some(part),
                }
                count += 1;
            };
            if count > 0 {
                // SAFETY: nothing has collected since the room was found and the parts were made.
                unsafe { room.extend(&mut self.heap, &batch[..count]) };
                self.fuel.slice -= count as i64;
            }
            let Some(part) = unmade else { return Ok(()) };
            self.spend(1)?;
            let part = self.substring(text, part)?;
            self.list_push(list, part)?;
            self.pop_to(part);
        }
    }
}
