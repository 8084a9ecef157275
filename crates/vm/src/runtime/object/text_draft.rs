//! Making a short string in one pass. Its bytes are written in the heap's free memory, and the
//! object is allocated around them once its size is known.

use cheney_gc::raw::WORD;

use super::kind;
use super::text::{
    BYTES, MAX_BUMPED_BYTES, SHORT, SIZE, Text, TextSize, TextWriter, layout, set_size,
};
use crate::runtime::{Runtime, Slot};

/// Fills a new string whose size is not yet known. Each method gives up if the string would be
/// long.
pub(crate) struct Draft<'a> {
    writer: TextWriter<'a>,
    /// How many more bytes than characters have been written.
    extra_bytes: usize,
}

impl Draft<'_> {
    /// The room that is kept for the zeros that follow the bytes.
    const SPARE: usize = 2 * WORD;

    #[inline(always)]
    fn make_room(&mut self, size: TextSize) -> Option<()> {
        (size.bytes + Draft::SPARE <= self.writer.room.len()).then_some(())?;
        self.extra_bytes += size.bytes - size.characters;
        Some(())
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) -> Option<()> {
        self.make_room(TextSize::of(text)).map(|()| self.writer.push(text))
    }

    #[inline(always)]
    pub fn push_text(&mut self, text: Text) -> Option<()> {
        self.make_room(text.size()).map(|()| self.writer.push_text(text))
    }

    /// Adds a number's digits. Up to eight are worked out in one word, with no loop.
    #[inline(always)]
    pub fn push_digits(&mut self, number: u32) -> Option<()> {
        let digits = match number {
            ..10_000 => four_digits(number) << 32,
            10_000..100_000_000 => {
                four_digits(number / 10_000) | four_digits(number % 10_000) << 32
            }
            _ => return self.push(itoa::Buffer::new().format(number)),
        };
        let length = 1 + (number | 1).ilog10() as usize;
        self.make_room(TextSize { bytes: length, characters: length })?;
        *self.writer.room.first_chunk_mut()? = (digits >> (8 * (WORD - length))).to_le_bytes();
        self.writer.room.split_off_mut(..length).map(drop)
    }
}

/// The four digits of a number under 10,000, in ASCII, with the first in the lowest byte.
#[inline(always)]
fn four_digits(number: u32) -> u64 {
    let pairs = (number / 100) | (number % 100) << 16;
    // This divides both pairs by ten at once.
    let tens = ((pairs * 103) >> 10) & 0x000F_000F;
    u64::from(tens | (pairs - 10 * tens) << 8 | u32::from_ne_bytes([b'0'; 4]))
}

impl Runtime {
    /// Pushes the string that `fill` writes, without measuring it first, and pays for its bytes. It
    /// does nothing if `fill` gives up, or if the nursery or the slice of fuel is nearly used up.
    #[inline(always)]
    pub fn try_draft(
        &mut self,
        fill: impl FnOnce(&Runtime, &mut Draft) -> Option<()>,
    ) -> Option<Slot> {
        const ROOM: usize = MAX_BUMPED_BYTES + Draft::SPARE;
        let can_pay = self.fuel.slice >= (MAX_BUMPED_BYTES / SHORT) as i64;
        (can_pay && self.heap.has_room_to_bump(BYTES.0 * WORD + ROOM)).then_some(())?;
        // SAFETY: the room is free memory of the heap's, which nothing else refers to, and `fill`
        // can't allocate. The second bump starts at the same place, and is checked to be small. The
        // draft holds only whole `str`s, and zeros follow them up to any milestones.
        unsafe {
            let start = self.heap.bump(0)?.word(BYTES).cast();
            let room = std::slice::from_raw_parts_mut(start, ROOM);
            let mut draft = Draft { writer: TextWriter { room }, extra_bytes: 0 };
            fill(self, &mut draft)?;
            let bytes = ROOM - draft.writer.room.len();
            *draft.writer.room.first_chunk_mut()? = [0; Draft::SPARE];
            let size = TextSize { bytes, characters: bytes - draft.extra_bytes };
            let layout = layout(kind::TEXT, size)?;
            (layout.raw() <= WORD + MAX_BUMPED_BYTES).then_some(())?;
            let fresh = self.heap.bump(layout.bytes())?;
            self.fuel.slice -= (bytes / SHORT) as i64;
            fresh.write_header(layout);
            if size.is_ascii() {
                fresh.set(SIZE, size.word());
            } else {
                fresh.set(SIZE, TextSize::default().word());
                set_size(&mut self.heap, fresh.object(), size);
            }
            Some(self.realm.stack.push(fresh.reference()))
        }
    }
}
