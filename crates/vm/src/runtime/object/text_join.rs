//! Joining strings, so that `s = s + x` in a loop takes linear time.
//!
//! A long result is a prefix of a buffer with room to spare. When a prefix that reaches the end
//! of its buffer's bytes is added to, the new bytes go in that room, and the result is a longer
//! prefix of the same buffer. The shorter one still sees just its own bytes.
//!
//! If the buffer's bytes already go on as the addition does, they are used again. So a loop may try
//! `s + x` before it does `s += x`. Any other addition to the shorter prefix copies it.

use cheney_gc::raw::{Layout, Object, WORD, Word};

use super::text::{self, BUFFER, BYTES, MAX_TEXT, SIZE, Text, TextSize};
use super::{LANES, kind};
use crate::runtime::{Result, Runtime, Slot};

/// A shorter string is copied whole. So every short string is a plain text.
const SHORTEST_PREFIX: usize = 192;

/// How many bytes `buffer` can hold. Its raw part is a size word, those bytes, a 4-byte
/// milestone for every 32 of them, and one for the start.
unsafe fn capacity(buffer: Object) -> usize {
    // SAFETY: the caller's buffer is current.
    (unsafe { buffer.long_layout().raw() } - WORD) / 36 * 32
}

/// The commonest case of [`Runtime::join_texts`], which needs no collection and no fuel: a short
/// string is added to a prefix that reaches the end of its buffer's bytes, and there is room.
///
/// # Safety
/// Both values are current.
#[inline(always)]
pub unsafe fn append_in_place(
    heap: &mut cheney_gc::raw::RawHeap,
    left: Word,
    right: Word,
) -> Option<Word> {
    // SAFETY: both headers and the room are checked. The addition is a text, so it is not in the buffer.
    unsafe {
        let first = left.object().filter(|it| it.header() == kind::PREFIX)?;
        let second = right.object().filter(|it| it.header() == kind::TEXT)?;
        let (buffer, before, addition) =
            (text::storage(first), text::size(first), text::bytes(second));
        let after = before + text::size(second);
        let is_cheap = (1..text::SHORT).contains(&addition.len());
        (is_cheap && text::size(buffer) == before && after.bytes <= capacity(buffer))
            .then_some(())?;
        let layout = Layout::short(kind::PREFIX);
        let prefix = heap.bump(layout.bytes())?;
        prefix.write_header(layout);
        prefix.set(BUFFER, Word::reference(buffer));
        prefix.set(SIZE, after.word());
        let room = BYTES.0 * WORD + before.bytes..BYTES.0 * WORD + after.bytes;
        heap.bytes_mut(buffer, room).copy_from_slice(addition);
        text::set_size(heap, buffer, after);
        Some(prefix.reference())
    }
}

/// Copies a string so that it ends at `end`, and gives where it starts. It is quickest for up to
/// `USUAL` bytes.
///
/// # Safety
/// There is room for the string, and the 16 bytes before that may be overwritten.
#[inline(always)]
unsafe fn copy_before<const USUAL: usize>(text: Text, end: *mut u8) -> *mut u8 {
    let length = text.as_str().len();
    // SAFETY: the room is the caller's, and is no part of the string.
    unsafe {
        let start = end.sub(length);
        if length <= USUAL {
            text.copy_short::<USUAL>(0..length, start);
        } else {
            std::hint::cold_path();
            start.copy_from_nonoverlapping(text.as_str().as_ptr(), length);
        }
        start
    }
}

impl Runtime {
    /// Pushes one string followed by another, and pays for the bytes copied.
    #[inline]
    pub fn join_texts(&mut self, left: Slot, right: Slot) -> Result<Slot> {
        let (first, second) = (self.text_at(left).size(), self.text_at(right).size());
        if first.bytes == 0 || second.bytes == 0 {
            return Ok(self.get(if first.bytes == 0 { right } else { left }).push());
        }
        let size = first + second;
        if first.bytes < SHORTEST_PREFIX || first.bytes <= second.bytes || size.bytes > MAX_TEXT {
            return self.build_text(size, |runtime, writer| {
                writer.push_text(runtime.text_at(left));
                writer.push_text(runtime.text_at(right));
            });
        }
        self.extend_text(left, right, size)
    }

    /// Pushes a list's items with `separator` between them, if they are all strings, and pays for
    /// the bytes.
    #[inline]
    pub fn join_list(&mut self, list: Slot, separator: Slot) -> Option<Result<Slot>> {
        let items = self.list_at(list);
        let mut size = self.text_at(separator).size().repeated(items.len().saturating_sub(1));
        for item in items.iter() {
            size = size + item.as_text()?.size();
        }
        let write = |runtime: &Runtime, start: *mut u8, _| {
            let separator = runtime.text_at(separator);
            let mut texts = runtime.list_at(list).iter().rev().filter_map(|item| item.as_text());
            // SAFETY: the pieces fill the room, as they have been measured. Each spoils only the 16
            // bytes before it, which are those of an earlier piece, or the two words that are
            // saved.
            unsafe {
                // As two loads, these can be forwarded from the stores that have just made them.
                let saved = [1, 2].map(|back| start.cast::<Word>().sub(back).read_volatile());
                let mut end = start.add(size.bytes);
                if let Some(last) = texts.next() {
                    end = copy_before::<{ text::SHORT }>(last, end);
                }
                for text in texts {
                    end = copy_before::<LANES>(separator, end);
                    end = copy_before::<{ text::SHORT }>(text, end);
                }
                start.cast::<Word>().sub(1).write_volatile(saved[0]);
                start.cast::<Word>().sub(2).write_volatile(saved[1]);
            }
        };
        // SAFETY: whole strings are written, whose sizes add up to `size`.
        Some(unsafe { self.write_text(kind::TEXT, size, write) })
    }

    fn extend_text(&mut self, left: Slot, right: Slot, size: TextSize) -> Result<Slot> {
        let (first, second) = (self.text_at(left), self.text_at(right));
        // SAFETY: the string is current, and so is its storage.
        let (storage, fits, has_room) = unsafe {
            let storage = text::storage(first.object);
            let tail = &text::bytes(storage)[first.size().bytes..];
            let known = tail.len().min(second.size().bytes);
            let fits = storage.header() == kind::BUFFER
                && tail[..known] == second.as_str().as_bytes()[..known];
            (storage, fits, fits && size.bytes <= capacity(storage))
        };
        let buffer = if has_room {
            // SAFETY: nothing has collected since `storage` was read.
            unsafe { self.realm.stack.push(Word::reference(storage)) }
        } else {
            // A string that has outgrown one buffer is likely to go on growing.
            self.new_buffer(left, size.bytes + size.bytes / if fits { 2 } else { 8 })?
        };
        self.spend_on_bytes(self.text_at(right).size().bytes)?;
        self.fill_buffer(buffer, right, size);
        // SAFETY: the buffer has just been filled to `size`, which is not short.
        unsafe { self.prefix_of(buffer, size) }
    }

    /// Pushes the first `bytes` bytes of `string`. A long result shares the string's buffer, and
    /// for that the slot `string` may be given an equal string that has one.
    pub(crate) fn text_start(&mut self, string: Slot, bytes: usize) -> Result<Slot> {
        let whole = self.text_at(string);
        if bytes < SHORTEST_PREFIX {
            return self.substring(string, 0..bytes);
        }
        assert!(whole.as_str().is_char_boundary(bytes));
        let (all, size) = (whole.size(), TextSize { bytes, characters: whole.position(bytes) });
        // SAFETY: the buffer has the whole string, and both sizes end between its characters.
        unsafe {
            if self.get(string).header() != Some(kind::PREFIX) {
                let buffer = self.new_buffer(string, all.bytes)?;
                self.prefix_of(buffer, all).map(|shared| self.get(shared).store(string))?;
                self.pop_to(buffer);
            }
            self.prefix_of(self.get(string).part_at(BUFFER).push(), size)
        }
    }

    /// Replaces the buffer in a slot by a prefix of it.
    ///
    /// # Safety
    /// `size` is the size of some of the buffer's first characters, and is not short.
    #[inline]
    unsafe fn prefix_of(&mut self, buffer: Slot, size: TextSize) -> Result<Slot> {
        let prefix = self.allocate(Layout::short(kind::PREFIX))?;
        // SAFETY: the prefix was just made, and the buffer, which has `size` bytes, is in a root.
        let prefix = unsafe {
            prefix.set(BUFFER, self.word(buffer));
            prefix.set(SIZE, size.word());
            self.realm.stack.push(prefix.reference())
        };
        Ok(self.collapse(buffer, prefix))
    }

    /// Pushes a buffer that starts with `string`, and has room for `bytes` bytes.
    fn new_buffer(&mut self, string: Slot, bytes: usize) -> Result<Slot> {
        let (length, bytes) =
            (self.text_at(string).size().bytes, bytes.next_multiple_of(32).min(MAX_TEXT));
        assert!(length <= bytes);
        self.spend_on_bytes(length)?;
        let buffer =
            self.allocate_sized(text::layout(kind::BUFFER, TextSize { bytes, characters: bytes }))?;
        let string = self.text_at(string).object;
        // SAFETY: the buffer was just made, with room for the string.
        unsafe {
            text::copy_into(&mut self.heap, buffer.object(), string);
            Ok(self.realm.stack.push(buffer.reference()))
        }
    }

    /// Extends `buffer` to the size `after`, with as much of the end of `addition` as it lacks.
    fn fill_buffer(&mut self, buffer: Slot, addition: Slot, after: TextSize) {
        let buffer = self.get(buffer).object_with(kind::BUFFER).expect("it is a buffer");
        let addition = self.text_at(addition).object;
        // SAFETY: the room is checked. No string reaches past the buffer's bytes, so the addition
        // does not overlap the room, even if it is a prefix of this buffer.
        unsafe {
            let (before, addition) = (text::size(buffer), text::bytes(addition));
            if before.bytes < after.bytes {
                assert!(after.bytes <= capacity(buffer));
                let lacking = &addition[addition.len() - (after.bytes - before.bytes)..];
                let room = BYTES.0 * WORD + before.bytes..BYTES.0 * WORD + after.bytes;
                self.heap.bytes_mut(buffer, room).copy_from_slice(lacking);
                text::set_size(&mut self.heap, buffer, after);
            }
        }
    }
}
