//! The methods of strings that look for one string in another. Each takes linear time.

use std::ops::Range;

use memchr::{memchr2, memmem};

use super::byte_search::{Separators, count_byte, count_bytes, find, has_before};
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Runtime, Slot, Text, TextSize};

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";
/// A list of more parts than this grows as they are paid for.
const MOST_EXPECTED_PARTS: usize = 4096;

/// Finds the first argument in the receiver, and pays for the bytes that it looked at.
#[inline]
fn search(machine: &mut Machine, arguments: Arguments, start: usize) -> Result<Option<usize>> {
    let (text, part) = (machine.text_at(arguments.this()), machine.text_argument(arguments, 0)?);
    let found = find(text, part, start);
    let end = found.map_or(text.size().bytes, |offset| offset + part.size().bytes);
    machine.spend_on_bytes(end - start)?;
    Ok(found)
}

pub(super) fn contains(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = search(machine, arguments, 0)?;
    Ok(machine.boolean(found.is_some()))
}

pub(super) fn index_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = machine.text_at(arguments.this());
    let skipped = machine.clamped_argument(arguments, 1, text.size().characters)?.unwrap_or(0);
    let start = text.offset(skipped);
    let found = search(machine, arguments, start)?;
    let text = machine.text_at(arguments.this());
    let position = |offset| match text.size().is_ascii() {
        true => offset,
        false => skipped + text.as_str()[start..offset].chars().count(),
    };
    Ok(machine.count_or_nil(found.map(position)))
}

pub(super) fn last_index_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = machine.text_at(arguments.this());
    let (part, length) = (machine.text_argument(arguments, 0)?.as_str(), text.size().characters);
    let latest = machine.clamped_argument(arguments, 1, length)?.unwrap_or(length);
    let (start, whole) = (text.offset(latest), text.as_str());
    let before = &whole.as_bytes()[..whole.len().min(start + part.len())];
    let found =
        (part.len() <= before.len()).then(|| memmem::rfind(before, part.as_bytes())).flatten();
    let position = found.map(|offset| latest - whole[offset..start].chars().count());
    machine.runtime.spend_on_bytes(before.len() - found.unwrap_or(0))?;
    Ok(machine.count_or_nil(position))
}

/// How many times `part` occurs, without overlapping.
#[inline]
fn count_of(text: Text, part: Text) -> usize {
    match part.as_str().as_bytes() {
        [] => text.size().characters + 1,
        &[byte] => count_byte(byte, text),
        _ => count_bytes(text, part),
    }
}

pub(super) fn count(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.spend_on_bytes(machine.text_at(arguments.this()).size().bytes)?;
    let count = count_of(machine.text_at(arguments.this()), machine.text_argument(arguments, 0)?);
    machine.spend_on_values(count)?;
    Ok(machine.number(count as f64))
}

pub(super) fn starts_with(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    test_end(machine, arguments, |_, part| part.size().bytes)
}

pub(super) fn ends_with(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    test_end(machine, arguments, |text, _| text.size().bytes)
}

/// Tells whether the first argument is in the receiver, ending at the offset that `end` gives.
#[inline(always)]
fn test_end(
    machine: &mut Machine,
    arguments: Arguments,
    end: impl FnOnce(Text, Text) -> usize,
) -> Result<Slot> {
    let (text, part) = (machine.text_at(arguments.this()), machine.text_argument(arguments, 0)?);
    let holds = has_before(text, end(text, part), part);
    machine.runtime.spend_on_bytes(part.size().bytes)?;
    Ok(machine.boolean(holds))
}

/// Pushes a list of the parts of a string that `cut` gives, as [`Runtime::push_parts`] describes.
/// If they are all parted by one `byte`, the list is made with just the room that it needs.
#[inline(always)]
fn cut_up(
    machine: &mut Machine,
    text: Slot,
    byte: Option<u8>,
    cut: impl FnMut(&Runtime, Text, usize) -> Option<(Range<usize>, usize)>,
) -> Result<Slot> {
    machine.runtime.spend_on_bytes(machine.text_at(text).size().bytes)?;
    let count = byte.map_or(4, |byte| 1 + count_byte(byte, machine.text_at(text)));
    let parts = machine.list(count.min(MOST_EXPECTED_PARTS))?;
    machine.push_parts(parts, text, cut).map(|()| parts)
}

pub(super) fn split(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if arguments.count() == 0 {
        return cut_up(machine, arguments.this(), None, |_, text, start| {
            let text = text.as_str();
            let start = start + text[start..].find(|it: char| !it.is_whitespace())?;
            let end = text[start..].find(char::is_whitespace).map_or(text.len(), |at| start + at);
            Some((start..end, end))
        });
    }
    if machine.text_argument(arguments, 0)?.as_str().is_empty() {
        return cut_up(machine, arguments.this(), None, |_, text, start| {
            let end = start + text.as_str()[start..].chars().next()?.len_utf8();
            Some((start..end, end))
        });
    }
    if let &[byte] = machine.text_at(arguments.at(0)).as_str().as_bytes() {
        let mut separators = Separators::new(byte);
        return cut_up(machine, arguments.this(), Some(byte), |_, text, start| {
            let end = separators.next(text).unwrap_or(text.as_str().len());
            (start <= end).then_some((start..end, end + 1))
        });
    }
    cut_up(machine, arguments.this(), None, |machine, text, start| {
        (start <= text.size().bytes).then(|| {
            let separator = machine.text_at(arguments.at(0));
            let end = find(text, separator, start).unwrap_or(text.size().bytes);
            (start..end, end + separator.size().bytes)
        })
    })
}

pub(super) fn lines(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    cut_up(machine, arguments.this(), Some(b'\n'), |_, text, start| {
        let text = text.as_str();
        let has_mark = start == 0 && text.starts_with(BYTE_ORDER_MARK);
        let start = if has_mark { BYTE_ORDER_MARK.len() } else { start };
        let end = line_end(&text[start..]).map_or(text.len(), |length| start + length);
        let ending = if text[end..].starts_with("\r\n") { 2 } else { 1 };
        (start < text.len()).then(|| (start..end, text.len().min(end + ending)))
    })
}

/// The offset of the first LF or CR.
pub(super) fn line_end(text: &str) -> Option<usize> {
    memchr2(b'\n', b'\r', text.as_bytes())
}

/// The occurrence of `part` that follows the one at `offset`, without overlapping it. An empty part
/// occurs around each character.
#[inline(always)]
fn next_occurrence(text: Text, part: Text, offset: usize) -> Option<usize> {
    match part.as_str().len() {
        0 => Some(offset + text.as_str()[offset..].chars().next()?.len_utf8()),
        length => find(text, part, offset + length),
    }
}

pub(super) fn replace(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (text, old) = (machine.text_at(arguments.this()), machine.text_argument(arguments, 0)?);
    machine.text_argument(arguments, 1)?;
    let length = text.as_str().len();
    if old.as_str().len() > length {
        return Ok(arguments.this());
    }
    let first = find(text, old, 0);
    machine.spend_on_bytes(length)?;
    first.map_or(Ok(arguments.this()), |first| replace_from(machine, arguments, first))
}

/// Does `replace`, given the offset of the first occurrence. Most calls find none.
#[inline(never)]
fn replace_from(machine: &mut Machine, arguments: Arguments, first: usize) -> Result<Slot> {
    let slots = [arguments.this(), arguments.at(0), arguments.at(1)];
    let [text, old, new] = slots.map(|slot| machine.text_at(slot));
    let count = count_of(text, old);
    let (size, lost) = (text.size(), old.size().repeated(count));
    let kept =
        TextSize { bytes: size.bytes - lost.bytes, characters: size.characters - lost.characters };
    let size = kept + new.size().repeated(count);
    machine.spend_on_values(count)?;
    machine.build_text(size, |machine, writer| {
        let [text, old, new] = slots.map(|slot| machine.text_at(slot));
        let (mut start, mut offset) = (0, first);
        for left in (0..count).rev() {
            writer.push(&text.as_str()[start..offset]);
            writer.push_text(new);
            start = offset + old.as_str().len();
            if left > 0 {
                offset = next_occurrence(text, old, offset).expect("they have been counted");
            }
        }
        writer.push(&text.as_str()[start..]);
    })
}
