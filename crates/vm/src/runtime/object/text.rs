//! Strings. [`cheney_layout::text`] draws their layout.

use std::marker::PhantomData;
use std::ops;

use cheney_gc::OutOfMemory;
use cheney_gc::raw::{Fresh, Header, Layout, Object, RawHeap, RootHandle, WORD, Word, WordIndex};
pub use cheney_layout::text::*;

use super::array::follow;
use super::short_text::short_part;
use super::{LANES, Vector, kind};
use crate::runtime::{Result, Runtime, Slot, Val};

/// The most bytes in a string. No size is then mistaken for a reference.
pub(crate) const MAX_TEXT: usize = 2_000_000_000;

/// The most bytes in a string that is allocated by a bump alone. Such a string is never a large
/// object.
pub(super) const MAX_BUMPED_BYTES: usize = 8 * super::list::MAX_INLINE_ITEMS - WORD;

const ASCII: u32 = 128;

/// The root handles of the strings of one ASCII character, which are made once. They are a VM's
/// first root handles, so a character's code is the number of its handle.
pub(crate) fn character_roots() -> impl Iterator<Item = RootHandle> {
    (0..ASCII).map(RootHandle)
}

/// The length of a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TextSize {
    pub bytes: usize,
    pub characters: usize,
}

impl TextSize {
    #[inline]
    pub fn of(text: &str) -> TextSize {
        let characters = if text.is_ascii() { text.len() } else { text.chars().count() };
        TextSize { bytes: text.len(), characters }
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.bytes == self.characters
    }

    /// The size of the string when it is repeated `times` times.
    #[inline]
    pub fn repeated(self, times: usize) -> TextSize {
        TextSize {
            bytes: self.bytes.saturating_mul(times),
            characters: self.characters.saturating_mul(times),
        }
    }

    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        Word(size_word(self.bytes, self.characters))
    }
}

impl ops::Add for TextSize {
    type Output = TextSize;

    #[inline(always)]
    fn add(self, other: TextSize) -> TextSize {
        TextSize {
            bytes: self.bytes.saturating_add(other.bytes),
            characters: self.characters.saturating_add(other.characters),
        }
    }
}

/// # Safety
/// The object is a current text, buffer, prefix or bigint.
#[inline(always)]
pub unsafe fn size(object: Object) -> TextSize {
    // SAFETY: each of those kinds has its size in this word.
    let word = unsafe { (*object.word(SIZE)).0 };
    let (bytes, characters) = split_size_word(word);
    TextSize { bytes, characters }
}

/// The text or buffer that holds a string's bytes.
///
/// # Safety
/// As for [`size`].
#[inline(always)]
pub unsafe fn storage(object: Object) -> Object {
    // SAFETY: a prefix always has its buffer.
    unsafe { if object.header() == kind::PREFIX { follow(object, BUFFER) } else { object } }
}

/// # Safety
/// As for [`size`], for all of `'a`.
#[inline(always)]
pub unsafe fn bytes<'a>(object: Object) -> &'a [u8] {
    // SAFETY: the storage has at least that many bytes, and they never change.
    unsafe { std::slice::from_raw_parts(storage(object).word(BYTES).cast(), size(object).bytes) }
}

/// # Safety
/// As for [`bytes`].
#[inline(always)]
pub unsafe fn as_str<'a>(object: Object) -> &'a str {
    // SAFETY: strings are made only from `str`s.
    unsafe { str::from_utf8_unchecked(bytes(object)) }
}

/// The offset in bytes of character number `character` of `string`, which must be at least that
/// long.
///
/// # Safety
/// As for [`size`]. The string is not all ASCII.
#[inline(always)]
pub unsafe fn offset_of(string: Object, character: usize) -> usize {
    let (number, rest) = (character / MILESTONE_INTERVAL, character % MILESTONE_INTERVAL);
    // SAFETY: a string that is not ASCII has a milestone for every `MILESTONE_INTERVAL` characters,
    // and each is the offset of a character.
    unsafe {
        let storage = storage(string);
        let milestones = storage.word(WordIndex::HEADER).cast::<u32>();
        let offset_at = |number| *milestones.byte_add(milestone(storage, number).start) as usize;
        let start = if number == 0 { 0 } else { offset_at(number) };
        // Mostly, all the characters up to the next milestone, or to the end, are ASCII.
        let (whole, passed) = (size(string), character - rest);
        let is_ascii = match whole.characters - passed {
            MILESTONE_INTERVAL.. => offset_at(number + 1) - start == MILESTONE_INTERVAL,
            last => whole.bytes - start == last,
        };
        if is_ascii {
            return start + rest;
        }
        start + skip(as_str(string).get_unchecked(start..), rest)
    }
}

/// How many milestones a string of this size has, if it has any. The start alone would tell nothing.
#[inline(always)]
fn milestone_count(size: TextSize) -> usize {
    let last = size.characters / MILESTONE_INTERVAL;
    last + last.min(1)
}

/// The room that `bytes` bytes of a string take, with the zeros that fill their last word.
#[inline(always)]
pub(super) fn padded(bytes: usize) -> usize {
    (bytes + (WORD - 1)) & !(WORD - 1)
}

/// The layout of a text or buffer that can hold a string of size `room`.
#[inline(always)]
pub fn layout(header: Header, room: TextSize) -> Option<Layout> {
    let has_milestones = header == kind::BUFFER || !room.is_ascii();
    let milestones = if has_milestones { milestone_count(room) } else { 0 };
    let raw = (room.bytes <= MAX_TEXT).then(|| WORD + padded(room.bytes) + 4 * milestones);
    Layout::long(header.descriptor(), 0, raw?)
}

/// The bytes of `storage` that hold milestone `number`, which is for character `number *
/// MILESTONE_INTERVAL`.
unsafe fn milestone(storage: Object, number: usize) -> ops::Range<usize> {
    // SAFETY: the caller's object is current and long.
    let start = unsafe { storage.long_layout().bytes() } - (number + 1) * size_of::<u32>();
    start..start + size_of::<u32>()
}

/// Records that a text or buffer has grown to `after`, and sets the milestones that it passed.
///
/// # Safety
/// The object is current, was laid out with room for `after`, and has those bytes in place.
#[inline(always)]
pub(super) unsafe fn set_size(heap: &mut RawHeap, storage: Object, after: TextSize) {
    // SAFETY: the storage is current, so it has a size word, and its layout has room for the
    // milestones of `after`.
    unsafe {
        let before = size(storage);
        heap.store_plain(storage, SIZE, after.word());
        // A buffer has room for milestones, but needs none while it is all ASCII.
        let marked = if before.is_ascii() { TextSize::default() } else { before };
        if !after.is_ascii() && milestone_count(marked) < milestone_count(after) {
            set_milestones(heap, storage, marked, after);
        }
    }
}

/// Gives an empty buffer a string's bytes, and its milestones, which are slow to find again.
///
/// # Safety
/// Both are current, and the buffer was laid out with room for the string.
pub(super) unsafe fn copy_into(heap: &mut RawHeap, buffer: Object, string: Object) {
    // SAFETY: both objects are current, and the buffer has room for the string's bytes and for all
    // the milestones that a string of that size has.
    unsafe {
        let size = size(string);
        let room = BYTES.0 * WORD..BYTES.0 * WORD + size.bytes;
        heap.bytes_mut(buffer, room).copy_from_slice(bytes(string));
        heap.store_plain(buffer, SIZE, size.word());
        let count = if size.is_ascii() { 0 } else { milestone_count(size) };
        let length = count * size_of::<u32>();
        let [from, to] = [storage(string), buffer].map(|holder| milestone(holder, 0).end - length);
        let from = storage(string).word(WordIndex::HEADER).cast::<u8>().add(from);
        heap.bytes_mut(buffer, to..to + length).as_mut_ptr().copy_from_nonoverlapping(from, length);
    }
}

unsafe fn set_milestones(heap: &mut RawHeap, storage: Object, before: TextSize, after: TextSize) {
    let numbers = milestone_count(before)..milestone_count(after);
    let mut reached = if numbers.start == 0 { TextSize::default() } else { before };
    // SAFETY: the layout has room for every milestone of `after`, and the bytes are UTF-8.
    unsafe {
        let text = str::from_utf8_unchecked(bytes(storage));
        for number in numbers {
            let step = number * MILESTONE_INTERVAL - reached.characters;
            reached.bytes += skip(&text[reached.bytes..], step);
            reached.characters += step;
            let offset = (reached.bytes as u32).to_ne_bytes();
            heap.bytes_mut(storage, milestone(storage, number)).copy_from_slice(&offset);
        }
    }
}

/// The number of bytes in the first `characters` characters of `text`.
#[inline]
fn skip(text: &str, characters: usize) -> usize {
    const LOW_BITS: u64 = u64::from_ne_bytes([1; 8]);
    let (mut offset, mut left) = (0, characters);
    // Counts the bytes that start a character, which are all but `10xxxxxx`, eight at a time.
    for chunk in text.as_bytes().as_chunks::<8>().0 {
        let word = u64::from_le_bytes(*chunk);
        // Each byte of this counts the starts up to and including its own.
        let totals = ((!word >> 7 | word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS);
        let starts = (totals >> 56) as usize;
        if starts > left {
            let past = (totals + (0x7F - left as u64) * LOW_BITS) & LOW_BITS << 7;
            return offset + past.trailing_zeros() as usize / 8;
        }
        offset += 8;
        left -= starts;
    }
    let mut starts = (offset..text.len()).filter(|&offset| text.is_char_boundary(offset));
    starts.nth(left).unwrap_or(text.len())
}

/// A string.
#[derive(Clone, Copy)]
pub(crate) struct Text<'m> {
    pub(super) object: Object,
    /// The address of the first byte. It is not a `&str`, because the words before it are read too.
    start: *const u8,
    length: usize,
    borrow: PhantomData<&'m str>,
}

impl<'m> Text<'m> {
    /// # Safety
    /// The object is a string, and is current for all of `'m`.
    #[inline(always)]
    pub(super) unsafe fn new(object: Object) -> Text<'m> {
        // SAFETY: the object is a current string.
        let (storage, size) = unsafe { (storage(object), size(object)) };
        Text { object, start: storage.word(BYTES).cast(), length: size.bytes, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn as_str(self) -> &'m str {
        // SAFETY: the bytes are current and never change, and strings are made only from `str`s.
        unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(self.start, self.length)) }
    }

    /// The 16 bytes just before the offset `end`, of which any before the start mean nothing. So
    /// even the shortest string can be read with no branch on its length.
    #[inline(always)]
    pub fn vector_before(self, end: usize) -> Vector {
        const { assert!(LANES <= BYTES.0 * WORD) };
        assert!(end <= self.length);
        // SAFETY: the storage has the bytes up to `end`, and more than 16 before the first.
        unsafe { self.start.add(end).sub(LANES).cast::<Vector>().read_unaligned() }
    }

    /// Copies `part`, of up to `MOST` bytes, with no branch on its length.
    ///
    /// # Safety
    /// The part is within the string. There is room for it at `to`, and the 16 bytes before that
    /// may be overwritten.
    #[inline(always)]
    pub(super) unsafe fn copy_short<const MOST: usize>(self, part: ops::Range<usize>, to: *mut u8) {
        for back in (0..MOST / LANES).map(|vector| vector * LANES) {
            let end = (part.end - part.start).saturating_sub(back);
            // SAFETY: each vector ends within the part, or at its start. The storage has more than
            // 16 bytes before its first.
            unsafe {
                let from = self.start.add(part.start + end).cast::<Vector>().sub(1);
                to.add(end).cast::<Vector>().sub(1).write_unaligned(from.read_unaligned());
            }
        }
    }

    /// Like [`Text::vector_before`], for 8 bytes, with the first in the lowest bits.
    ///
    /// # Safety
    /// `end` is within the string.
    #[inline(always)]
    pub(super) unsafe fn word_before(self, end: usize) -> u64 {
        // SAFETY: the storage has the bytes up to `end`, and more than 8 before the first.
        u64::from_le(unsafe { self.start.add(end).cast::<u64>().sub(1).read_unaligned() })
    }

    #[inline(always)]
    pub fn size(self) -> TextSize {
        // SAFETY: a `Text` is a current string.
        unsafe { size(self.object) }
    }

    /// Whether it has the same characters as another. For a short string it makes no call.
    #[inline(always)]
    pub fn equals(self, other: Text) -> bool {
        // SAFETY: a `Text` is a current string.
        unsafe { are_equal(self.object, other.object) }
    }

    /// The offset in bytes of a character, or of the end if there are not that many.
    #[inline]
    pub fn offset(self, character: usize) -> usize {
        let character = character.min(self.size().characters);
        if self.size().is_ascii() {
            return character;
        }
        // SAFETY: a `Text` is a current string.
        unsafe { offset_of(self.object, character) }
    }

    /// The character that starts at an offset in bytes.
    pub fn position(self, offset: usize) -> usize {
        if self.size().is_ascii() {
            return offset;
        }
        let (mut low, mut high) = (0, self.size().characters / MILESTONE_INTERVAL);
        while low < high {
            let middle = (low + high).div_ceil(2);
            let is_before = self.offset(middle * MILESTONE_INTERVAL) <= offset;
            (low, high) = if is_before { (middle, high) } else { (low, middle - 1) };
        }
        let passed = low * MILESTONE_INTERVAL;
        passed + self.as_str()[self.offset(passed)..offset].chars().count()
    }
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub fn as_text(self) -> Option<Text<'m>> {
        let object = self.word().object()?;
        // SAFETY: a `Val` is current, and the header says that it is a string.
        unsafe { if kind::is_text(object.header()) { Some(Text::new(object)) } else { None } }
    }

    /// How many bytes must be read to hash or compare the value, if it is a string or a bigint.
    #[inline(always)]
    pub fn compared_bytes(self) -> Option<usize> {
        let object = self.word().object()?;
        // SAFETY: a `Val` is current, and its size is read only if it has one.
        unsafe { kind::is_compared_by_bytes(object.header()).then(|| size(object).bytes) }
    }
}

/// Fills a new string.
pub(crate) struct TextWriter<'a> {
    /// The rest of the string's bytes, and then any that may be overwritten with zeros.
    pub(super) room: &'a mut [u8],
}

impl TextWriter<'_> {
    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        let filled = self.room.split_off_mut(..text.len()).expect("the size was given wrongly");
        copy_bytes(text.as_bytes(), filled);
    }

    /// Like [`TextWriter::push`], but it copies a short string as whole words. That takes no branch
    /// on the string's length, which a processor can seldom predict.
    #[inline(always)]
    pub fn push_text(&mut self, text: Text) {
        const WORDS: usize = 4;
        let length = text.as_str().len();
        let last = length.wrapping_sub(1) / WORD;
        if last >= WORDS || (last + 1) * WORD > self.room.len() {
            return self.push(text.as_str());
        }
        for word in (0..WORDS).map(|word| word.min(last)) {
            // SAFETY: so short a string is a text, which is padded to a whole word with zeros. The
            // room for its last word has been checked.
            unsafe {
                let place = self.room.as_mut_ptr().cast::<Word>().add(word);
                place.write_unaligned(text.object.get(BYTES + word));
            }
        }
        self.room = &mut std::mem::take(&mut self.room)[length..];
    }
}

/// Copies bytes. Most parts of strings are so short that a call of `memcpy` would cost more than the
/// copying, so those are copied as two pieces that may overlap.
#[inline(always)]
fn copy_bytes(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..]);
    }
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => copy_ends::<2>(from, to),
        4..8 => copy_ends::<4>(from, to),
        8..=16 => copy_ends::<8>(from, to),
        _ => to.copy_from_slice(from),
    }
}

impl Runtime {
    pub(crate) fn reserve_characters(&mut self) -> Result<()> {
        character_roots().try_for_each(|_| self.new_prepaid_root().map(drop))
    }

    /// The string that must be in a slot.
    #[inline(always)]
    pub fn text_at(&self, slot: Slot) -> Text<'_> {
        self.get(slot).as_text().expect("the slot was known to hold a string")
    }

    /// Pushes a string.
    #[inline]
    pub fn text(&mut self, text: &str) -> Result<Slot> {
        match text.as_bytes() {
            &[character] => self.character(character),
            _ => self.copy_of(text),
        }
    }

    /// Pushes a string of some bytes, if they are UTF-8. Mostly they are ASCII, which is far quicker
    /// to check.
    #[inline]
    pub fn text_from_utf8(&mut self, bytes: &[u8]) -> Option<Result<Slot>> {
        if bytes.len() == 1 || !bytes.is_ascii() {
            return str::from_utf8(bytes).ok().map(|text| self.text(text));
        }
        // SAFETY: ASCII is UTF-8.
        let text = unsafe { str::from_utf8_unchecked(bytes) };
        let size = TextSize { bytes: text.len(), characters: text.len() };
        Some(self.build_text(size, |_, writer| writer.push(text)))
    }

    #[inline(never)]
    fn copy_of(&mut self, text: &str) -> Result<Slot> {
        self.build_text(TextSize::of(text), |_, writer| writer.push(text))
    }

    /// Starts a text of ASCII and pays for it, if that needs neither a collection nor a new slice of
    /// fuel. All but its bytes are filled, and the word after it is free.
    #[inline(always)]
    fn try_bump_ascii(&mut self, size: TextSize) -> Option<Fresh> {
        let cost = (size.bytes / SHORT) as i64;
        (size.is_ascii() && size.bytes <= MAX_BUMPED_BYTES && cost <= self.fuel.slice)
            .then_some(())?;
        let layout = layout(kind::TEXT, size)?;
        self.heap.has_room_to_bump(layout.bytes() + WORD).then_some(())?;
        // SAFETY: the object is small, and has no slots. The word that is cleared is its last,
        // which pads the bytes or, if there are none, is their size.
        unsafe {
            let fresh = self.heap.bump(layout.bytes())?;
            self.fuel.slice -= cost;
            fresh.write_header(layout);
            fresh.set(SIZE + padded(size.bytes) / WORD, Word(0));
            fresh.set(SIZE, size.word());
            Some(fresh)
        }
    }

    /// Pushes the string of one ASCII character.
    #[inline]
    pub(crate) fn character(&mut self, code: u8) -> Result<Slot> {
        assert!(code.is_ascii());
        let root = RootHandle(code.into());
        if !self.root_value(root).is_absent() {
            return Ok(self.root_value(root).push());
        }
        let size = TextSize { bytes: 1, characters: 1 };
        let mut buffer = [0; 4];
        let text = &*char::from(code).encode_utf8(&mut buffer);
        let slot = self.build_text(size, |_, writer| writer.push(text))?;
        self.set_root(root, slot);
        Ok(slot)
    }

    /// Pushes part of a string, given as offsets in bytes.
    #[inline]
    pub fn substring(&mut self, text: Slot, range: ops::Range<usize>) -> Result<Slot> {
        let whole = self.text_at(text);
        let part = &whole.as_str()[range.clone()];
        let size = match part.as_bytes() {
            &[character] => return self.character(character),
            _ if whole.size().is_ascii() => TextSize { bytes: part.len(), characters: part.len() },
            _ => TextSize::of(part),
        };
        if size.is_ascii() && size.bytes < SHORT {
            let (string, part) = (whole.object, range.clone());
            // SAFETY: the string comes from a root, and indexing it has checked the range.
            if let Some(made) = unsafe { short_part(&mut self.heap, Text::new(string), part) } {
                // SAFETY: the string is new, or comes from a root handle.
                return Ok(unsafe { self.realm.stack.push(Word::reference(made)) });
            }
        }
        self.build_text(size, |runtime, writer| writer.push(&runtime.text_at(text).as_str()[range]))
    }

    /// Pushes a string of a known size that `fill` writes straight into the heap, and pays for
    /// its bytes.
    #[inline]
    pub fn build_text(
        &mut self,
        size: TextSize,
        fill: impl FnOnce(&Runtime, &mut TextWriter),
    ) -> Result<Slot> {
        self.build_as_text(kind::TEXT, size, fill)
    }

    /// Pays for an object that has room for a string of this size, and makes it.
    #[inline(never)]
    fn allocate_text(&mut self, header: Header, size: TextSize) -> Result<Fresh> {
        let layout = layout(header, size).ok_or_else(|| self.halt(OutOfMemory::TooLarge))?;
        self.spend_on_bytes(size.bytes)?;
        self.allocate(layout)
    }

    /// Like [`Runtime::build_text`], for a text or a bigint, as `header` says.
    #[inline(always)]
    pub(super) fn build_as_text(
        &mut self,
        header: Header,
        size: TextSize,
        fill: impl FnOnce(&Runtime, &mut TextWriter),
    ) -> Result<Slot> {
        let write = |runtime: &Runtime, start: *mut u8, spare: usize| {
            // SAFETY: the new object has this room, and nothing else refers to it.
            let room = unsafe { std::slice::from_raw_parts_mut(start, size.bytes + spare) };
            let mut writer = TextWriter { room };
            fill(runtime, &mut writer);
            assert!(writer.room.len() == spare, "the size was given wrongly");
        };
        // SAFETY: the writer takes only whole `str`s, and is checked to be full.
        unsafe { self.write_text(header, size, write) }
    }

    /// Pushes a text or a bigint, and pays for its bytes. `write` is given their address, and how
    /// many more after them it may overwrite with zeros.
    ///
    /// # Safety
    /// `write` puts a `str` of that size there, and leaves the rest of the object as it was.
    #[inline(always)]
    pub(super) unsafe fn write_text(
        &mut self,
        header: Header,
        size: TextSize,
        write: impl FnOnce(&Runtime, *mut u8, usize),
    ) -> Result<Slot> {
        assert!(matches!(header, kind::TEXT | kind::BIGINT));
        let bumped = if header == kind::TEXT { self.try_bump_ascii(size) } else { None };
        let fresh = bumped.map_or_else(|| self.allocate_text(header, size), Ok)?;
        let object = fresh.object();
        write(self, fresh.word(BYTES).cast(), if bumped.is_some() { WORD } else { 0 });
        // SAFETY: the object was just made with room for `size`, and `write` can't collect.
        unsafe {
            if bumped.is_none() {
                set_size(&mut self.heap, object, size);
            }
            debug_assert_eq!(size, TextSize::of(str::from_utf8_unchecked(bytes(object))));
            Ok(self.realm.stack.push(Word::reference(object)))
        }
    }
}

/// The two objects, if they are both strings or both bigints.
///
/// # Safety
/// Both values are current.
#[inline(always)]
unsafe fn compared_by_bytes(left: Word, right: Word) -> Option<(Object, Object)> {
    let (left, right) = (left.object()?, right.object()?);
    // SAFETY: both objects are current.
    let (first, second) = unsafe { (left.header(), right.header()) };
    let are_alike = if kind::is_text(first) {
        kind::is_text(second)
    } else {
        first == kind::BIGINT && second == kind::BIGINT
    };
    if are_alike { Some((left, right)) } else { None }
}

/// Whether two values are equal strings, or equal bigints.
///
/// # Safety
/// Both are current.
#[inline(always)]
pub(super) unsafe fn have_same_bytes(left: Word, right: Word) -> bool {
    // SAFETY: both are current, and have bytes if their headers say so.
    unsafe { compared_by_bytes(left, right).is_some_and(|(left, right)| are_equal(left, right)) }
}

/// Like [`have_same_bytes`], but it never makes a call.
///
/// # Safety
/// Both are current. If `left` is a string or a bigint, it is short.
#[inline(always)]
pub(super) unsafe fn have_same_few_bytes(left: Word, right: Word) -> bool {
    // SAFETY: both are current, and have bytes if their headers say so. Their sizes are checked to
    // be the same, so both are short.
    unsafe {
        let Some((left, right)) = compared_by_bytes(left, right) else { return false };
        left.get(SIZE) == right.get(SIZE) && are_equal_and_short(left, right)
    }
}

/// Whether two strings have the same bytes. For short strings it makes no call.
///
/// # Safety
/// Both are current strings or bigints.
#[inline(always)]
pub unsafe fn are_equal(left: Object, right: Object) -> bool {
    // SAFETY: both objects are current and have a size word. The short comparison is used only for
    // equal sizes under `SHORT`.
    unsafe {
        let length = size(left).bytes;
        if *left.word(SIZE) != *right.word(SIZE) {
            false
        } else if length < SHORT {
            are_equal_and_short(left, right)
        } else {
            bytes(left) == bytes(right)
        }
    }
}

/// # Safety
/// Both are current strings or bigints of one size, which is under [`SHORT`].
#[inline(always)]
pub unsafe fn are_equal_and_short(left: Object, right: Object) -> bool {
    // SAFETY: a short string is a text, whose bytes are padded to a whole word with zeros.
    unsafe {
        let mut offset = 0;
        while offset < size(left).bytes {
            if *left.word(BYTES).byte_add(offset) != *right.word(BYTES).byte_add(offset) {
                return false;
            }
            offset += WORD;
        }
        true
    }
}
