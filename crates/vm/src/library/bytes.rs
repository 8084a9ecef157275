//! `Bytes`, and their methods. Reading and writing numbers has a file of its own.

use std::ops::Range;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use memchr::memmem;

use super::bytes_number as number;
use super::decoding::{Decoding, Progress, encoding_argument};
use super::scratch::with_scratch;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot, TextSize, View};

builtins! {
    pub(super) static GLOBALS {
        /// Gives bytes: that many zeros, a list's numbers, or a copy of other bytes.
        Bytes([source]) -> Bytes, Pure = Native(new);
    }

    pub(super) static METHODS {
        /// Gives the number of bytes.
        len() -> Number, Pure, Length =
            Native(|machine, arguments| Ok(machine.number(length(machine, arguments) as f64)));
        /// Adds a byte to the end.
        push(byte) -> Nil, Edits, PushByte = Native(push);
        /// Removes the last byte and gives it.
        pop() -> Number, Edits = Native(pop);
        /// Removes every byte.
        clear() -> Nil, Mutates = Native(clear);
        /// Adds other bytes to the end.
        extend(bytes) -> Nil, Edits = Native(extend);
        /// Gives new bytes from start up to, but not including, end.
        slice([start, end]) -> Bytes, Pure = Native(slice);
        /// Gives new bytes with the contents of both.
        concat(bytes) -> Bytes, Pure = Native(concat);
        /// Tells whether a byte, or a run of bytes, is there.
        contains(part) -> Bool, Pure = Native(contains);
        /// Gives the first position of a byte or a run of bytes from start on, or nil.
        indexOf(part [, start]) -> Position | Nil, Pure = Native(index_of);
        /// Reads a number of a kind such as u32le.
        get(kind, offset) -> Number | BigInt, Pure = Native(number::get);
        /// Writes a number of a kind such as u32le.
        set(kind, offset, x) -> Nil, Edits = Native(number::set);
        /// Appends a number of a kind such as u32le.
        add(kind, x) -> Nil, Edits = Native(number::add);
        /// Gives two lower-case hexadecimal digits for each byte.
        hex() -> String, Pure = Native(hex);
        /// Gives the text in the bytes, which is UTF-8 unless an encoding is named.
        decode([encoding]) -> String, Validates = Native(decode);
    }
}

impl Machine {
    /// The length of an argument that is bytes.
    pub(super) fn bytes_argument(&self, arguments: Arguments, index: usize) -> Result<usize> {
        let slot = arguments.at(index);
        Ok(self
            .get(slot)
            .as_bytes()
            .ok_or_else(|| self.wrong_type(arguments, "bytes", slot))?
            .len())
    }

    /// Pushes new bytes, copied from a part of a string or of bytes, and pays for them.
    fn copy_bytes(&mut self, source: Slot, part: Range<usize>) -> Result<Slot> {
        self.spend_on_bytes(part.len())?;
        let copy = self.bytes(part.len())?;
        self.bytes_extend(copy, source, part)?;
        Ok(copy)
    }
}

#[inline]
fn length(machine: &Machine, arguments: Arguments) -> usize {
    machine.bytes_at(arguments.this()).len()
}

fn new(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let Some(source) = arguments.optional(0) else { return machine.bytes(0) };
    match machine.get(source).view() {
        View::Number(_) => {
            let length = machine.count_argument(arguments, 0)?;
            machine.spend_on_bytes(length)?;
            machine.zero_bytes(length)
        }
        View::List(list) => from_list(machine, source, list.len()),
        View::Bytes(bytes) => machine.copy_bytes(source, 0..bytes.len()),
        view => {
            let mut fault = machine.wrong_type(arguments, "a length, a list or bytes", source);
            fault.hint = matches!(view, View::Text(_))
                .then(|| "For a string's UTF-8, use text.encode().".to_owned());
            Err(fault)
        }
    }
}

fn from_list(machine: &mut Machine, list: Slot, length: usize) -> Result<Slot> {
    machine.spend_on_values(length)?;
    let bytes = machine.bytes(length)?;
    for index in 0..length {
        let item = machine.push_item(list, index);
        machine.runtime.bytes_append(bytes, &[machine.byte(item)?])?;
        machine.pop_to(item);
    }
    Ok(bytes)
}

/// `text.encode()`.
pub(super) fn encode(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.copy_bytes(arguments.this(), 0..machine.text_at(arguments.this()).size().bytes)
}

fn push(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.runtime.bytes_append(arguments.this(), &[machine.byte(arguments.at(0))?])?;
    Ok(machine.nil())
}

fn pop(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let last = machine.bytes_at(arguments.this()).last().copied();
    let last = last.ok_or_else(|| Fault::runtime("Can't pop from empty bytes."))?;
    machine.runtime.bytes_truncate(arguments.this(), length(machine, arguments) - 1);
    Ok(machine.number(last.into()))
}

fn clear(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.bytes_clear(arguments.this())?;
    Ok(machine.nil())
}

fn extend(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let more = machine.bytes_argument(arguments, 0)?;
    machine.spend_on_bytes(more)?;
    machine.bytes_extend(arguments.this(), arguments.at(0), 0..more)?;
    Ok(machine.nil())
}

fn slice(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let part = machine.slice_arguments(arguments, length(machine, arguments))?;
    machine.copy_bytes(arguments.this(), part)
}

fn concat(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (first, second) = (length(machine, arguments), machine.bytes_argument(arguments, 0)?);
    machine.spend_on_bytes(first + second)?;
    let both = machine.bytes(first + second)?;
    machine.bytes_extend(both, arguments.this(), 0..first)?;
    machine.bytes_extend(both, arguments.at(0), 0..second)?;
    Ok(both)
}

fn contains(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = find(machine, arguments)?;
    Ok(machine.boolean(found.is_some()))
}

fn index_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = find(machine, arguments)?;
    Ok(machine.count_or_nil(found))
}

/// Finds one byte, or a run of them.
fn find(machine: &mut Machine, arguments: Arguments) -> Result<Option<usize>> {
    let start = machine.clamped_argument(arguments, 1, length(machine, arguments))?.unwrap_or(0);
    let wanted = match machine.get(arguments.at(0)).as_bytes() {
        Some(run) => run,
        None => &[machine.byte(arguments.at(0))?],
    };
    let rest = &machine.bytes_at(arguments.this())[start..];
    let found = (wanted.len() <= rest.len()).then(|| memmem::find(rest, wanted)).flatten();
    machine.runtime.spend_on_bytes(found.map_or(rest.len(), |offset| offset + wanted.len()))?;
    Ok(found.map(|offset| start + offset))
}

fn hex(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    const DIGITS: &str = "0123456789abcdef";
    let digits = length(machine, arguments).saturating_mul(2);
    machine.build_text(TextSize { bytes: digits, characters: digits }, |machine, writer| {
        let halves = machine.bytes_at(arguments.this()).iter().flat_map(|it| [it / 16, it % 16]);
        halves.map(usize::from).for_each(|half| writer.push(&DIGITS[half..=half]));
    })
}

fn decode(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let encoding = encoding_argument(machine, arguments, 0)?;
    // In another encoding, what looks like a byte order mark may be data.
    let mut decoding = Decoding::new(match [UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
        true => encoding.new_decoder(),
        false => encoding.new_decoder_without_bom_handling(),
    });
    let mut left = length(machine, arguments);
    machine.spend_on_bytes(left)?;
    with_scratch(machine, |machine, scratch| {
        loop {
            let whole = machine.bytes_at(arguments.this());
            let mut rest = &whole[whole.len() - left..];
            let progress = decoding.advance(&mut rest, false).expect("reading a slice can't fail");
            left = rest.len();
            match progress {
                Progress::Ready => scratch.write(machine, decoding.ready())?,
                Progress::Ended => return scratch.finish(machine),
                Progress::Undecodable(reason) => {
                    let advice = "An encoding can be named, as in decode(\"latin1\").";
                    let message = format!("Can't decode the data: {reason}. {advice}");
                    return Err(Fault::runtime(message).of_kind(super::failure::ENCODING));
                }
            }
            decoding.consume(decoding.ready().len());
        }
    })
}
