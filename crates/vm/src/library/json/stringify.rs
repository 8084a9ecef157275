//! `json.stringify`.

use super::parse::MAX_DEPTH;
use crate::library::number::Digits;
use crate::library::scratch::{Scratch, with_scratch};
use crate::library::show::{Escapes, LONGEST_ESCAPE, escape, leaf_text, write_quoted};
use crate::library::walk::{Container, Event, Instances, walk};
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot, View};

const ESCAPES: Escapes = Escapes { before: "\\u00", after: "" };

const MOST_INDENT: u32 = 16;

struct Writer {
    arguments: Arguments,
    /// What each level is indented by. It is empty for compact text.
    indent: String,
    /// Whether the next value is a key.
    is_at_key: bool,
}

pub(super) fn stringify(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let mut writer = Writer { arguments, indent: indent(machine, arguments)?, is_at_key: false };
    with_scratch(machine, |machine, scratch| {
        walk(machine, scratch, arguments.at(0), Instances::Entered, |machine, scratch, event| {
            writer.write(machine, scratch, event)
        })?;
        scratch.finish(machine)
    })
}

fn indent(machine: &Machine, arguments: Arguments) -> Result<String> {
    let is_blank = |text: &str| {
        text.len() <= MOST_INDENT as usize && text.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
    };
    Ok(match arguments.optional(1).map(|indent| machine.get(indent).view()) {
        None | Some(View::Nil) => String::new(),
        Some(View::Text(text)) if is_blank(text.as_str()) => text.as_str().to_owned(),
        _ => {
            let wanted = "an indent of up to 16 spaces or tabs";
            " ".repeat(machine.bounded_argument(arguments, 1, wanted, MOST_INDENT)? as usize)
        }
    })
}

/// The number which, as a key, is written just as this string is.
fn number_written_as(key: &str) -> Option<f64> {
    const LONGEST_NUMBER: usize = 32;
    let starts_well = matches!(key.as_bytes(), [b'0'..=b'9' | b'-', ..] | b"inf");
    let may_be_number = starts_well && key.len() <= LONGEST_NUMBER && key != "-0";
    let number = may_be_number.then(|| key.parse().ok()).flatten()?;
    (Digits::new().of(number) == key).then_some(number)
}

/// Writes in quotes the name of the field that an instance has at `position`.
fn write_field_name(
    machine: &mut Machine,
    scratch: &mut Scratch,
    instance: Slot,
    position: usize,
) -> Result<()> {
    fn name_at(machine: &Machine, instance: Slot, mut position: usize) -> &str {
        machine.instance_at(instance).field_from(&mut position).expect("the walk found it").0
    }
    let length = name_at(machine, instance, position).len();
    scratch.reserve_text(machine, length * LONGEST_ESCAPE + 2)?;
    scratch.text.push('"');
    escape(name_at(machine, instance, position), &ESCAPES, &mut scratch.text);
    scratch.text.push('"');
    Ok(())
}

impl Writer {
    fn write(&mut self, machine: &mut Machine, scratch: &mut Scratch, event: Event) -> Result<()> {
        let text = match event {
            Event::Leaf(value) => return self.write_leaf(machine, scratch, value),
            Event::Cycle(Container::List) => {
                return Err(self.refusal(machine, "a list that contains itself"));
            }
            Event::Cycle(Container::Map) => {
                return Err(self.refusal(machine, "a map that contains itself"));
            }
            Event::Cycle(Container::Instance) => {
                return Err(self.refusal(machine, "an instance that contains itself"));
            }
            Event::Open { depth: MAX_DEPTH.., .. } => {
                return Err(
                    self.refusal(machine, &format!("a value nested more than {MAX_DEPTH} deep"))
                );
            }
            Event::Open { container: Container::List, .. } => "[",
            Event::Open { .. } => "{",
            Event::Item { of, key, is_first, depth } => {
                key.map_or(Ok(()), |key| self.begin_key(machine, of, key))?;
                scratch.write(machine, if is_first { "" } else { "," })?;
                return self.start_line(machine, scratch, depth);
            }
            Event::Field { of, position, is_first, depth } => {
                scratch.write(machine, if is_first { "" } else { "," })?;
                self.start_line(machine, scratch, depth)?;
                write_field_name(machine, scratch, of, position)?;
                self.colon()
            }
            Event::Colon => self.colon(),
            Event::Close { container, is_empty, depth } => {
                if !is_empty {
                    self.start_line(machine, scratch, depth)?;
                }
                if container == Container::List { "]" } else { "}" }
            }
        };
        scratch.write(machine, text)
    }

    fn colon(&self) -> &'static str {
        if self.indent.is_empty() { ":" } else { ": " }
    }

    fn begin_key(&mut self, machine: &mut Machine, map: Slot, key: Slot) -> Result<()> {
        self.is_at_key = true;
        let twin = match machine.get(key).view() {
            View::Text(text) => number_written_as(text.as_str()).map(|it| machine.number(it)),
            View::Number(_) => None,
            // A bigint key looks for its string twin, and not the reverse, so that a string key
            // never has to allocate a bigint.
            View::BigInt(_) => Some(with_scratch(machine, |machine, digits| {
                digits.copy_digits(machine, key)?;
                digits.finish(machine)
            })?),
            _ => {
                let what = format!("{} as a key", machine.get(key).described());
                return Err(self.refusal(machine, &what));
            }
        };
        let Some(twin) = twin else { return Ok(()) };
        if machine.map_get(map, twin)?.is_some() {
            let integer = if machine.get(key).as_text().is_some() { twin } else { key };
            let key = leaf_text(machine.get(integer));
            return Err(
                self.refusal(machine, &format!("both {key} and \"{key}\" as keys of one map"))
            );
        }
        machine.pop_to(twin);
        Ok(())
    }

    fn start_line(&self, machine: &mut Machine, scratch: &mut Scratch, depth: usize) -> Result<()> {
        if !self.indent.is_empty() {
            scratch.reserve_text(machine, 1 + depth * self.indent.len())?;
            scratch.text.push('\n');
            (0..depth).for_each(|_| scratch.text.push_str(&self.indent));
        }
        Ok(())
    }

    fn write_leaf(
        &mut self,
        machine: &mut Machine,
        scratch: &mut Scratch,
        value: Slot,
    ) -> Result<()> {
        let is_key = std::mem::take(&mut self.is_at_key);
        let mut digits = Digits::new();
        let text = match machine.get(value).view() {
            View::Nil => "null",
            View::Bool(true) => "true",
            View::Bool(false) => "false",
            View::Number(number) if is_key => &format!("\"{}\"", digits.of(number)),
            View::Number(number) if number.is_finite() => digits.of(number),
            View::Number(number) => return Err(self.refusal(machine, digits.of(number))),
            View::BigInt(_) => {
                let quote = if is_key { "\"" } else { "" };
                scratch.write(machine, quote)?;
                scratch.copy_digits(machine, value)?;
                quote
            }
            View::Text(_) => return write_quoted(machine, scratch, value, &ESCAPES),
            _ => return Err(self.refusal(machine, &machine.get(value).described())),
        };
        scratch.write(machine, text)
    }

    #[cold]
    fn refusal(&self, machine: &Machine, what: &str) -> Fault {
        machine.complaint(self.arguments, &format!("can't write {what}"))
    }
}
