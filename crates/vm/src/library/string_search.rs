//! The methods of strings that look for one string in another. Each takes linear time.

use std::ops::Range;

use memchr::{memchr2, memmem};

use super::byte_search::{Separators, find_byte};
use super::string::repeated;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Runtime, Slot, TextSize};

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";
/// A list of more parts than this grows as they are paid for.
const MOST_EXPECTED_PARTS: usize = 4096;

/// The offset of the first occurrence of `part` from `start` on.
#[inline]
fn find(text: &str, part: &str, start: usize) -> Option<usize> {
    let rest = &text.as_bytes()[start..];
    let found = match part.as_bytes() {
        &[byte] => find_byte(byte, rest),
        part if part.len() > rest.len() => None,
        part => memmem::find(rest, part),
    };
    found.map(|offset| start + offset)
}

/// Finds the first argument in the receiver, and pays for the bytes that it looked at.
#[inline]
fn search(machine: &mut Machine, arguments: Arguments, start: usize) -> Result<Option<usize>> {
    let text = machine.text_at(arguments.this()).as_str();
    let part = machine.text_argument(arguments, 0)?.as_str();
    let found = find(text, part, start);
    machine
        .runtime
        .spend_on_bytes(found.map_or(text.len(), |offset| offset + part.len()) - start)?;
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

pub(super) fn count(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.spend_on_bytes(machine.text_at(arguments.this()).size().bytes)?;
    let text = machine.text_at(arguments.this());
    let count = match machine.text_argument(arguments, 0)?.as_str().as_bytes() {
        [] => text.size().characters + 1,
        part if part.len() > text.size().bytes => 0,
        &[byte] => memchr::memchr_iter(byte, text.as_str().as_bytes()).count(),
        part => memmem::find_iter(text.as_str().as_bytes(), part).count(),
    };
    machine.spend_on_values(count)?;
    Ok(machine.number(count as f64))
}

pub(super) fn starts_with(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    test_end(machine, arguments, |text, part| text.get(..part.len()))
}

pub(super) fn ends_with(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    test_end(machine, arguments, |text, part| text.get(text.len().checked_sub(part.len())?..))
}

/// Tells whether the first argument is the piece of the receiver that `end` picks out.
#[inline(always)]
fn test_end(
    machine: &mut Machine,
    arguments: Arguments,
    end: impl for<'t> FnOnce(&'t [u8], &[u8]) -> Option<&'t [u8]>,
) -> Result<Slot> {
    let part = machine.text_argument(arguments, 0)?.as_str().as_bytes();
    let end = end(machine.text_at(arguments.this()).as_str().as_bytes(), part);
    // Mostly the first bytes differ, which saves a call of `memcmp`.
    let holds = end.is_some_and(|end| end.first() == part.first() && end == part);
    machine.runtime.spend_on_bytes(part.len())?;
    Ok(machine.boolean(holds))
}

/// Pushes a list of the parts of a string that `cut` gives, as [`Runtime::push_parts`] describes.
/// If they are all parted by one `byte`, the list is made with just the room that it needs.
#[inline(always)]
fn cut_up(
    machine: &mut Machine,
    text: Slot,
    byte: Option<u8>,
    cut: impl FnMut(&Runtime, &str, usize) -> Option<(Range<usize>, usize)>,
) -> Result<Slot> {
    machine.runtime.spend_on_bytes(machine.text_at(text).size().bytes)?;
    let whole = machine.text_at(text).as_str().as_bytes();
    let count = byte.map_or(4, |byte| 1 + memchr::memchr_iter(byte, whole).count());
    let parts = machine.list(count.min(MOST_EXPECTED_PARTS))?;
    machine.push_parts(parts, text, cut).map(|()| parts)
}

pub(super) fn split(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if arguments.count() == 0 {
        return cut_up(machine, arguments.this(), None, |_, text, start| {
            let start = start + text[start..].find(|it: char| !it.is_whitespace())?;
            let end = text[start..].find(char::is_whitespace).map_or(text.len(), |at| start + at);
            Some((start..end, end))
        });
    }
    if machine.text_argument(arguments, 0)?.as_str().is_empty() {
        return cut_up(machine, arguments.this(), None, |_, text, start| {
            let end = start + text[start..].chars().next()?.len_utf8();
            Some((start..end, end))
        });
    }
    if let &[byte] = machine.text_at(arguments.at(0)).as_str().as_bytes() {
        let mut separators = Separators::new(byte);
        return cut_up(machine, arguments.this(), Some(byte), |_, text, start| {
            let end = separators.next(text.as_bytes()).unwrap_or(text.len());
            (start <= end).then_some((start..end, end + 1))
        });
    }
    cut_up(machine, arguments.this(), None, |machine, text, start| {
        (start <= text.len()).then(|| {
            let separator = machine.text_at(arguments.at(0)).as_str();
            let end = find(text, separator, start).unwrap_or(text.len());
            (start..end, end + separator.len())
        })
    })
}

pub(super) fn lines(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    cut_up(machine, arguments.this(), Some(b'\n'), |_, text, start| {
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

/// The offsets at which `part` occurs, without overlapping. An empty part occurs around each
/// character.
fn occurrences<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = usize> {
    memmem::find_iter(text.as_bytes(), part).filter(|&offset| text.is_char_boundary(offset))
}

pub(super) fn replace(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let size = machine.text_at(arguments.this()).size();
    let old = machine.text_argument(arguments, 0)?.size();
    let new = machine.text_argument(arguments, 1)?.size();
    if old.bytes > size.bytes {
        return Ok(arguments.this());
    }
    machine.spend_on_bytes(size.bytes)?;
    let text = machine.text_at(arguments.this()).as_str();
    let part = machine.text_at(arguments.at(0)).as_str();
    // Most calls replace nothing, and one search needs less preparing than a count does.
    let Some(first) = find(text, part, 0) else { return Ok(arguments.this()) };
    let count = occurrences(&text[first..], part).count();
    machine.spend_on_values(count)?;
    let lost = repeated(old, count);
    let kept =
        TextSize { bytes: size.bytes - lost.bytes, characters: size.characters - lost.characters };
    machine.build_text(kept + repeated(new, count), |machine, writer| {
        let [text, old, new] = [arguments.this(), arguments.at(0), arguments.at(1)]
            .map(|slot| machine.text_at(slot).as_str());
        let mut start = 0;
        for offset in occurrences(text, old) {
            writer.push(&text[start..offset]);
            writer.push(new);
            start = offset + old.len();
        }
        writer.push(&text[start..]);
    })
}
