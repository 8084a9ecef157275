//! `for ... in`.
//!
//! A loop's state is three slots, starting at the left operand: the collection, a cursor and a
//! mark. A map's mark is its count of additions. The mark of a string that is not all ASCII is the
//! cursor's offset in bytes. Each iteration checks the cursor and the mark, since hand-written
//! bytecode may have put anything there. The item, or the key and the item, go in the next slots.

use cheney_gc::raw::{Object, Word};

use super::bytes::byte_at;
use super::indexes::{character, wide_character};
use super::*;
use crate::runtime::object::array::{FIRST, follow};
use crate::runtime::object::fiber::{self, State};
use crate::runtime::object::{bytes, kind, list, map, range, text};
use crate::runtime::value::{ABSENT, Bits};

/// Stores the cursor and the item, and jumps to the loop's body.
#[inline(always)]
unsafe fn advance(
    registers: &mut Registers,
    cursor: Word,
    key: impl FnOnce() -> Word,
    item: Word,
) -> Option<Flow> {
    // SAFETY: the translator keeps the loop's state and its item slots inside the frame, and the
    // operation has a jump.
    unsafe {
        let operation = registers.operation();
        let state = registers.slot(operation.left_slot());
        registers.jump::<true>()?;
        *state.add(1) = cursor;
        *state.add(3) = item;
        if operation.count() == 2 {
            *state.add(3) = key();
            *state.add(4) = item;
        }
    }
    Some(Flow::Jumped)
}

/// Ends the loop, by skipping the two operations that are for fibers.
#[inline(always)]
unsafe fn finish(registers: &mut Registers) -> Option<Flow> {
    // SAFETY: the translator emits those two, and the code does not end with them.
    registers.ip = unsafe { registers.ip.add(3) };
    Some(Flow::Jumped)
}

#[inline(always)]
unsafe fn cursor(registers: &Registers) -> Word {
    // SAFETY: the translator keeps the three slots of the loop's state inside the frame.
    unsafe { *registers.slot(registers.operation().left_slot()).add(1) }
}

fn position(index: u64) -> Word {
    Word((index as i64 as f64).to_bits())
}

/// Moves to the next character of a string that is not all ASCII.
#[inline(always)]
unsafe fn next_in_wide_text(registers: &mut Registers, string: Object, index: u64) -> Option<Flow> {
    // SAFETY: the caller has checked that it is a string. The mark is a slot of the frame, and the
    // offset in it is checked against the string's length.
    unsafe {
        if index >= text::size(string).characters as u64 {
            return finish(registers);
        }
        let mark = registers.slot(registers.operation().left_slot()).add(2);
        let offset = usize::try_from((*mark).0).ok()?;
        registers.require_fuel()?;
        let (item, bytes) = match text::bytes(string).get(offset)?.is_ascii() {
            true => (character(registers, string, offset)?, 1),
            false => wide_character(registers, string, offset)?,
        };
        *mark = Word::from_count(offset + bytes);
        advance(registers, Word(index + 1), || position(index), item)
    }
}

handlers! {
    /// Passes through any built-in kind of object. For the rest, the slow path calls `iterator()`.
    fn Iterable(r) {
        let iterable = r.left::<F>();
        require(object(iterable)?.header().descriptor().index() < kind::COUNT)?;
        r.give(iterable)
    }

    fn StartIteration(r) {
        let (state, source) = (r.slot(r.operation().left_slot()), object(r.left::<F>())?);
        (*state.add(1), *state.add(2)) = match source.header() {
            kind::LIST | kind::RANGE | kind::TEXT | kind::PREFIX | kind::FIBER => (Word(0), Word(0)),
            kind::BYTES => (Word(0), Word(0)),
            kind::MAP => (*source.word(map::FIRST_LIVE), *source.word(map::ADDITIONS)),
            _ => return None,
        };
        Some(Flow::Next)
    }

    fn NextInList(r) {
        let (list, Word(index)) = (object_with(r.left::<F>(), kind::LIST)?, cursor(r));
        if index >= (*list.word(list::LENGTH)).0 {
            return finish(r);
        }
        let item = *follow(list, list::ARRAY).word(FIRST + index as usize);
        advance(r, Word(index + 1), || position(index), item)
    }

    fn NextInBytes(r) {
        let (source, Word(index)) = (object_with(r.left::<F>(), kind::BYTES)?, cursor(r));
        if index >= source.get(bytes::LENGTH).0 {
            return finish(r);
        }
        advance(r, Word(index + 1), || position(index), byte_at(source, index as usize))
    }

    /// The cursor is the number of items taken, as a float.
    fn NextInRange(r) {
        let (range, steps) = (object_with(r.left::<F>(), kind::RANGE)?, cursor(r).float());
        let part = |word| (*range.word(word)).float();
        if steps < part(range::LENGTH) {
            // The start and the step are finite, and the step is not zero, so this is never NaN.
            let item = part(range::START) + steps * part(range::STEP);
            return advance(r, Word((steps + 1.0).to_bits()), || Word(steps.to_bits()), Word(item.to_bits()));
        }
        finish(r)
    }

    fn NextInMap(r) {
        let (map, Word(index)) = (object_with(r.left::<F>(), kind::MAP)?, cursor(r));
        require(*map.word(map::ADDITIONS) == *r.slot(r.operation().left_slot()).add(2))?;
        if index >= (*map.word(map::USED)).0 {
            return finish(r);
        }
        let entry = map::table_of(map)?.key(index as usize);
        require(*entry != ABSENT)?;
        let item = *entry.add(usize::from(r.operation().count()) - 1);
        advance(r, Word(index + 1), || *entry, item)
    }

    /// The cursor counts characters.
    fn NextInText(r) {
        let (string, Word(index)) = (object(r.left::<F>())?, cursor(r));
        require(kind::is_text(string.header()))?;
        if !text::size(string).is_ascii() {
            return next_in_wide_text(r, string, index);
        }
        if index >= text::size(string).bytes as u64 {
            return finish(r);
        }
        let item = character(r, string, index as usize)?;
        advance(r, Word(index + 1), || position(index), item)
    }

    /// Runs after the fiber has been resumed, and has left what it yielded in the item's slot.
    fn TakeYielded(r) {
        let (fiber, steps) = (object_with(r.left::<F>(), kind::FIBER)?, cursor(r).float());
        if *fiber.word(fiber::STATE) == State::Done.word() {
            return Some(Flow::Next);
        }
        let item = *r.base();
        advance(r, Word::number(steps + 1.0), || Word::number(steps), item)
    }
}
