//! Making one string of several values, for templates and `str`.

use super::number::Digits;
use super::scratch::with_scratch;
use super::show::write_value;
use crate::machine::Machine;
use crate::runtime::value::{Bits, whole};
use crate::runtime::{Result, Slot, TextSize, Val};

/// A first part of this many bytes may be a string that a loop keeps appending to. It is extended
/// with `join_texts`, so that the loop takes linear time.
const LONG_START: usize = 192;

/// With more bytes of strings than this, a result is written straight into the heap.
const MOST_BUFFERED: usize = 1024;

/// Pushes the values in a row of slots as one string, each as `print` shows it.
#[inline]
pub(crate) fn concat(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    let start = (count > 0).then(|| machine.get(first).as_text()).flatten();
    match start.map(|start| start.size().bytes) {
        Some(_) if count == 1 => Ok(machine.get(first).push()),
        Some(LONG_START..) => {
            let rest = concat_afresh(machine, first + 1, count - 1)?;
            machine.join_texts(first, rest)
        }
        _ => concat_afresh(machine, first, count),
    }
}

#[inline]
fn concat_afresh(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    let drafted = machine.try_draft(|machine, draft| {
        for part in (0..count).map(|part| machine.get(first + part)) {
            if let Some(text) = part.as_text() {
                draft.push_text(text)?;
            } else if let Some(number) = natural(part) {
                draft.push_digits(number)?;
            } else {
                draft.push(Digits::new().of(part.as_number()?))?;
            }
        }
        Some(())
    });
    drafted.map_or_else(|| concat_measured(machine, first, count), Ok)
}

/// Like [`concat_afresh`], for a result of any length.
#[inline(never)]
fn concat_measured(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    let add = |size, part| Some(size + plain_size(machine.get(first + part))?);
    let Some(size) = (0..count).try_fold(TextSize::default(), add) else {
        return concat_shown(machine, first, count);
    };
    machine.build_text(size, |machine, writer| {
        for part in (0..count).map(|part| machine.get(first + part)) {
            match part.as_text() {
                Some(text) => writer.push_text(text),
                None => writer.push(itoa::Buffer::new().format(natural(part).unwrap_or(0))),
            }
        }
    })
}

/// The size of a string, or of the digits of a small whole number. Most parts are one of those.
#[inline(always)]
fn plain_size(part: Val) -> Option<TextSize> {
    if let Some(text) = part.as_text() {
        return Some(text.size());
    }
    let digits = 1 + natural(part)?.checked_ilog10().unwrap_or(0) as usize;
    Some(TextSize { bytes: digits, characters: digits })
}

#[inline(always)]
fn natural(value: Val) -> Option<u32> {
    // Whatever is not a number reads as NaN, which is not whole.
    let number = value.word().float();
    if number.is_sign_positive() { whole(number)?.try_into().ok() } else { None }
}

/// Like [`concat_afresh`], for values of any type.
#[inline(never)]
fn concat_shown(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    let texts = (0..count).filter_map(|part| machine.get(first + part).as_text());
    if texts.fold(TextSize::default(), |size, text| size + text.size()).bytes <= MOST_BUFFERED {
        return concat_buffered(machine, first, count);
    }
    machine.reserve_slots(count)?;
    let (parts, mut size) = (machine.top(), TextSize::default());
    for part in 0..count {
        let text = text_of(machine, first + part)?;
        size = size + machine.text_at(machine.collapse(parts + part, text)).size();
    }
    machine.build_text(size, |machine, writer| {
        (0..count).for_each(|part| writer.push(machine.text_at(parts + part).as_str()));
    })
}

#[inline]
fn concat_buffered(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    with_scratch(machine, |machine, scratch| {
        (0..count).try_for_each(|part| write_value(machine, scratch, first + part))?;
        scratch.finish(machine)
    })
}

/// Pushes a value as a string.
pub(super) fn text_of(machine: &mut Machine, value: Slot) -> Result<Slot> {
    match machine.get(value).as_text() {
        Some(_) => Ok(machine.get(value).push()),
        None => concat_buffered(machine, value, 1),
    }
}
