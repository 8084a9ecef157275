//! The text of values, as `print` shows them.

use super::byte_search::{WINDOW, places};
use super::number::{Digits, number_text};
use super::scratch::{Scratch, with_scratch};
use super::walk::{Container, Event, Instances, walk};
use crate::machine::Machine;
use crate::runtime::{Range, Result, Slot, Val, Vector, View};

const MOST_MESSAGE_BYTES: usize = 1 << 20;

/// A value as `print` shows it.
pub(crate) fn show(machine: &mut Machine, value: Slot) -> Result<String> {
    with_scratch(machine, |machine, scratch| {
        write_value(machine, scratch, value)?;
        Ok(std::mem::take(&mut scratch.text))
    })
}

/// A value as an error's message. Messages don't count against the memory limit, so a long one is
/// cut.
pub(super) fn message_of(machine: &mut Machine, value: Slot) -> Result<String> {
    with_scratch(machine, |machine, scratch| {
        let whole = match machine.get(value).as_text() {
            Some(_) => machine.text_at(value).as_str(),
            None => write_value(machine, scratch, value).map(|()| scratch.text.as_str())?,
        };
        let (kept, rest) = whole.split_at(whole.floor_char_boundary(MOST_MESSAGE_BYTES));
        let message = [kept, if rest.is_empty() { "" } else { "..." }].concat();
        machine.spend_on_bytes(message.len())?;
        Ok(message)
    })
}

/// The message for a thrown value that nothing caught.
pub(crate) fn uncaught_message(machine: &mut Machine, value: Slot) -> Result<String> {
    let is_error = machine.is_error(value)?;
    let error = machine.get(value).as_instance().filter(|_| is_error);
    let message = error.and_then(|error| error.field("message"));
    message_of(machine, message.map_or(value, |message| message.push()))
}

/// Adds a value to the scratch text, as `print` shows it.
#[inline]
pub(super) fn write_value(machine: &mut Machine, scratch: &mut Scratch, value: Slot) -> Result<()> {
    let shown = machine.get(value);
    if let Some(number) = shown.as_number() {
        scratch.write(machine, Digits::new().of(number))
    } else if shown.as_text().is_some() {
        scratch.copy(machine, value)
    } else if Container::of(shown).is_some() {
        walk(machine, scratch, value, Instances::Leaves, write_event)
    } else {
        write_leaf(machine, scratch, value)
    }
}

fn write_event(machine: &mut Machine, scratch: &mut Scratch, event: Event) -> Result<()> {
    let text = match event {
        Event::Leaf(value) => return write_leaf(machine, scratch, value),
        Event::Cycle(Container::List) => "[...]",
        Event::Cycle(_) => "#{...}",
        Event::Open { container: Container::List, .. } => "[",
        Event::Open { .. } => "#{",
        Event::Item { is_first: true, .. } => "",
        Event::Item { is_first: false, .. } => ", ",
        Event::Colon => ": ",
        Event::Close { container: Container::List, .. } => "]",
        Event::Close { .. } => "}",
        Event::Field { .. } => unreachable!("print doesn't enter instances"),
    };
    scratch.write(machine, text)
}

fn write_leaf(machine: &mut Machine, scratch: &mut Scratch, value: Slot) -> Result<()> {
    match machine.get(value).view() {
        View::Nil => scratch.write(machine, "nil"),
        View::Bool(truth) => scratch.write(machine, if truth { "true" } else { "false" }),
        View::Number(number) => scratch.write(machine, Digits::new().of(number)),
        View::BigInt(_) => scratch.copy_digits(machine, value),
        View::Text(_) => write_quoted(machine, scratch, value, &SHOWN_ESCAPES),
        View::Bytes(_) => write_bytes(machine, scratch, value),
        _ => scratch.write(machine, &leaf_text(machine.get(value))),
    }
}

fn write_bytes(machine: &mut Machine, scratch: &mut Scratch, bytes: Slot) -> Result<()> {
    scratch.write(machine, "Bytes([")?;
    for index in 0..machine.bytes_at(bytes).len() {
        let byte = machine.bytes_at(bytes)[index];
        scratch.write(machine, if index == 0 { "" } else { ", " })?;
        scratch.write(machine, Digits::new().of(byte.into()))?;
    }
    scratch.write(machine, "])")
}

/// The text of a value that holds nothing long: not of a string, a list, a map or bytes. A
/// very long bigint is cut short.
pub(crate) fn leaf_text(value: Val) -> String {
    const MOST_DIGITS: usize = 1000;
    match value.view() {
        View::Nil => "nil".to_owned(),
        View::Bool(truth) => truth.to_string(),
        View::Number(number) => number_text(number),
        View::BigInt(bigint) => match bigint.digits().split_at_checked(MOST_DIGITS) {
            Some((kept, rest)) if !rest.is_empty() => format!("{kept}..."),
            _ => bigint.digits().to_owned(),
        },
        #[cfg(feature = "regex")]
        View::Opaque(opaque) if let Some(part) = super::regex::shown_part(opaque) => {
            const MOST_BYTES: usize = 200;
            let (kept, rest) = part.split_at(part.floor_char_boundary(MOST_BYTES));
            let mut text = format!("<{} \"", opaque.kind.name());
            escape(kept, &SHOWN_ESCAPES, &mut text);
            text + if rest.is_empty() { "\">" } else { "\"...>" }
        }
        View::Range(range) => range_text(range),
        View::Instance(instance) => format!("{} instance", instance.class().name()),
        View::Host(host) => format!("{} instance", host.name),
        View::Class(class) => class.name().to_owned(),
        View::Function("") => "<fn>".to_owned(),
        View::Function(name) => format!("<fn {name}>"),
        View::Native(_) => "<native fn>".to_owned(),
        View::Module(name) if value.as_host_class().is_some() => name.to_owned(),
        View::Module(name) => format!("<module {name}>"),
        _ => format!("<{}>", value.type_name()),
    }
}

fn range_text(range: Range) -> String {
    let [start, end, step] = [range.start, range.end, range.step].map(number_text);
    match range.step {
        1.0 => format!("range({start}, {end})"),
        _ => format!("range({start}, {end}, {step})"),
    }
}

/// What goes around the two hexadecimal digits of a control character that has no short escape.
pub(super) struct Escapes {
    pub before: &'static str,
    pub after: &'static str,
}

/// The most bytes that escaping makes of one.
pub(super) const LONGEST_ESCAPE: usize = 6;

pub(super) const SHOWN_ESCAPES: Escapes = Escapes { before: "\\u{", after: "}" };

/// A bit for each byte that must be escaped between quotes.
#[inline(always)]
pub(super) fn places_to_escape(bytes: Vector) -> u16 {
    let controls = bytes.and(Vector::filled(!0x1F)).places_of(0);
    controls | bytes.places_of(b'"') | bytes.places_of(b'\\')
}

/// Adds the string in a slot to the scratch text, in quotes and with escapes.
pub(super) fn write_quoted(
    machine: &mut Machine,
    scratch: &mut Scratch,
    text: Slot,
    escapes: &Escapes,
) -> Result<()> {
    const PIECE_BYTES: usize = 256;

    let (mut start, length) = (0, machine.text_at(text).size().bytes);
    if length <= WINDOW && places(machine.text_at(text), 0, places_to_escape) == 0 {
        scratch.reserve_text(machine, length + 2)?;
        scratch.text.push('"');
        scratch.text.push_str(machine.text_at(text).as_str());
        scratch.text.push('"');
        return Ok(());
    }
    scratch.write(machine, "\"")?;
    while start < length {
        let end = machine.text_at(text).as_str().ceil_char_boundary(start + PIECE_BYTES);
        scratch.reserve_text(machine, (end - start) * LONGEST_ESCAPE)?;
        escape(&machine.text_at(text).as_str()[start..end], escapes, &mut scratch.text);
        start = end;
    }
    scratch.write(machine, "\"")
}

pub(super) fn escape(mut text: &str, escapes: &Escapes, output: &mut String) {
    while let Some(at) = text.bytes().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        output.push_str(&text[..at]);
        match text.as_bytes()[at] {
            b'"' => output.push_str("\\\""),
            b'\\' => output.push_str("\\\\"),
            b'\n' => output.push_str("\\n"),
            b'\r' => output.push_str("\\r"),
            b'\t' => output.push_str("\\t"),
            byte => {
                let digits = [byte / 16, byte % 16];
                output.push_str(escapes.before);
                output.extend(digits.iter().filter_map(|&it| char::from_digit(it.into(), 16)));
                output.push_str(escapes.after);
            }
        }
        text = &text[at + 1..];
    }
    output.push_str(text);
}
