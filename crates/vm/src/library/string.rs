//! The methods of strings. Searching, classing and changing case have files of their own.

use super::arguments::is_whole;
use super::table::builtins;
use super::{string_case as case, string_class as class, string_search as search};
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot, TextSize};

builtins! {
    pub(super) static GLOBALS {
        /// Gives the string of one code point.
        chr(code) -> String, Pure, Chr = Native(chr);
        /// Gives the code point of a string of one character.
        ord(character) -> Number, Pure, Ord = Native(ord);
    }

    pub(super) static METHODS {
        /// Gives the number of code points.
        len() -> Number, Pure, Length = Native(len);
        /// Gives the part from start up to, but not including, end.
        slice([start, end]) -> String, Pure, Slice = Native(slice);
        /// Tells whether the part is there.
        contains(part) -> Bool, Pure = Native(search::contains);
        /// Gives the part's first position from start on, or nil.
        indexOf(part [, start]) -> Position | Nil, Pure = Native(search::index_of);
        /// Gives the part's last position that is not after start, or nil.
        lastIndexOf(part [, start]) -> Position | Nil, Pure = Native(search::last_index_of);
        /// Gives how many times the part is there, without overlapping.
        count(part) -> Number, Pure = Native(search::count);
        /// Tells whether the string starts with the part.
        startsWith(part) -> Bool, Pure = Native(search::starts_with);
        /// Tells whether the string ends with the part.
        endsWith(part) -> Bool, Pure = Native(search::ends_with);
        /// Gives a list of the parts between separators, or between runs of white space.
        split([separator]) -> List, Pure = Native(search::split);
        /// Gives a list of the lines, without their endings.
        lines() -> List, Pure = Native(search::lines);
        /// Gives the string with every old replaced by new.
        replace(old, new) -> String, Pure = Native(search::replace);
        /// Gives the string without white space at either end.
        trim() -> String, Pure =
            Native(|machine, arguments| trim(machine, arguments, str::trim_start, str::trim_end));
        /// Gives the string without white space at its start.
        trimStart() -> String, Pure =
            Native(|machine, arguments| trim(machine, arguments, str::trim_start, |text| text));
        /// Gives the string without white space at its end.
        trimEnd() -> String, Pure =
            Native(|machine, arguments| trim(machine, arguments, |text| text, str::trim_end));
        /// Tells whether the string has characters, and all are 0 to 9.
        isDigit() -> Bool, Pure = Native(class::is_digit);
        /// Tells whether the string has characters, and all are letters or combining marks.
        isAlpha() -> Bool, Pure = Native(class::is_alpha);
        /// Tells whether the string has characters, and all are white space.
        isSpace() -> Bool, Pure = Native(class::is_space);
        /// Gives the string in upper case.
        upper() -> String, Pure = Native(case::upper);
        /// Gives the string in lower case.
        lower() -> String, Pure = Native(case::lower);
        /// Gives the string's UTF-8, as bytes.
        encode() -> Bytes, Pure = Native(super::bytes::encode);
        /// Gives the string n times.
        repeat(n) -> String, Pure = Native(repeat);
        /// Gives the string brought up to a width, with the fill (a space) before it.
        padStart(width [, fill]) -> String, Pure =
            Native(|machine, arguments| pad(machine, arguments, Side::Start));
        /// Gives the string brought up to a width, with the fill (a space) after it.
        padEnd(width [, fill]) -> String, Pure =
            Native(|machine, arguments| pad(machine, arguments, Side::End));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Start,
    End,
}

fn chr(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let wanted = "a code point that is not a surrogate";
    let code = machine.bounded_argument(arguments, 0, wanted, char::MAX.into())?;
    let character = char::from_u32(code);
    let character =
        character.ok_or_else(|| machine.wrong_number(arguments, wanted, arguments.at(0)))?;
    machine.text(character.encode_utf8(&mut [0; 4]))
}

fn ord(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = machine.text_argument(arguments, 0)?;
    match (text.as_str().chars().next(), text.size().characters) {
        (Some(character), 1) => Ok(machine.number(u32::from(character).into())),
        (_, length) => {
            let predicate = format!("expects one character, not a string of length {length}");
            Err(machine.complaint(arguments, &predicate))
        }
    }
}

fn len(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.number(machine.text_at(arguments.this()).size().characters as f64))
}

fn slice(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = machine.text_at(arguments.this());
    let characters = machine.slice_arguments(arguments, text.size().characters)?;
    if characters.len() == text.size().characters {
        return Ok(arguments.this());
    }
    machine
        .runtime
        .substring(arguments.this(), text.offset(characters.start)..text.offset(characters.end))
}

#[inline]
fn trim(
    machine: &mut Machine,
    arguments: Arguments,
    trim_start: fn(&str) -> &str,
    trim_end: fn(&str) -> &str,
) -> Result<Slot> {
    let text = machine.text_at(arguments.this()).as_str();
    let from_start = trim_start(text);
    let (start, kept) = (text.len() - from_start.len(), trim_end(from_start).len());
    if kept == text.len() {
        return Ok(arguments.this());
    }
    machine.runtime.spend_on_bytes(text.len() - kept)?;
    machine.substring(arguments.this(), start..start + kept)
}

fn repeat(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let times = machine.count_argument(arguments, 0)?;
    let size = machine.text_at(arguments.this()).size().repeated(times);
    machine.build_text(size, |machine, writer| {
        cycle(machine.text_at(arguments.this()).as_str(), size.bytes, |part| writer.push(part));
    })
}

/// Writes `text` repeatedly, up to a length of `bytes`, which must end on a whole character.
fn cycle(text: &str, mut bytes: usize, mut write: impl FnMut(&str)) {
    const BLOCK_BYTES: usize = 256;
    if bytes == 0 {
        return;
    }
    // Copying a few bytes at a time is slow, so a long run is made of blocks.
    let block = (bytes > 4 * BLOCK_BYTES && text.len() < BLOCK_BYTES / 2)
        .then(|| text.repeat(BLOCK_BYTES / text.len()));
    let text = block.as_deref().unwrap_or(text);
    while bytes >= text.len() {
        write(text);
        bytes -= text.len();
    }
    write(&text[..bytes]);
}

fn pad(machine: &mut Machine, arguments: Arguments, side: Side) -> Result<Slot> {
    let size = machine.text_at(arguments.this()).size();
    let width = machine.number_where(arguments, 0, "a whole number", is_whole)?;
    let missing = (width as usize).saturating_sub(size.characters);
    let fill_slot = arguments.optional(1).map_or_else(|| machine.text(" "), Ok)?;
    let fill = machine.get(fill_slot).as_text();
    let fill = fill.ok_or_else(|| machine.wrong_type(arguments, "a string", fill_slot))?;
    let unit = fill.size();
    if unit.bytes == 0 {
        return Err(machine.complaint(arguments, "expects a fill, not an empty string"));
    }
    if missing == 0 {
        return Ok(arguments.this());
    }
    let characters = missing % unit.characters;
    let part = TextSize { bytes: fill.offset(characters), characters };
    let padding = unit.repeated(missing / unit.characters) + part;
    machine.build_text(size + padding, |machine, writer| {
        let text = machine.text_at(arguments.this()).as_str();
        let (before, after) = if side == Side::Start { ("", text) } else { (text, "") };
        writer.push(before);
        cycle(machine.text_at(fill_slot).as_str(), padding.bytes, |part| writer.push(part));
        writer.push(after);
    })
}
