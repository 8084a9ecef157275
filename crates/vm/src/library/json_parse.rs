//! `json.parse`, which builds its values straight in the heap.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::scratch::with_scratch;
use super::string_search::BYTE_ORDER_MARK;
use crate::machine::{Arguments, Fault, Machine, Result, Slot};

/// How deep arrays and objects may nest. The parser recurses, so this bounds the native stack:
/// an unoptimised build takes over 1 KiB for each level, and must fit in 256 KiB.
pub(super) const MAX_DEPTH: usize = 128;

pub(super) fn parse(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.text_argument(arguments, 0)?;
    with_scratch(machine, |machine, scratch| {
        // The string may move while values are made, so the parser reads a copy.
        scratch.copy(machine, arguments.at(0))?;
        machine.spend_on_bytes(scratch.text.len())?;
        scratch.take(machine, parser_bytes(&scratch.text))?;
        let text = scratch.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&scratch.text);

        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        let mut builder = Builder { machine, depth: 0, fault: None };
        let value = builder.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
        value.map_err(|error| builder.fault.unwrap_or_else(|| invalid(text, &error)))
    })
}

/// A bound on the parser's own buffer, which holds one string or number, and grows by doubling.
fn parser_bytes(text: &str) -> usize {
    let (mut longest, mut start, mut is_in_string) = (0, 0, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b',' if !is_in_string => (longest, start) = (longest.max(offset - start), offset),
            _ => {}
        }
    }
    2 * longest.max(text.len() - start)
}

fn invalid(text: &str, error: &serde_json::Error) -> Fault {
    // The parser counts columns in bytes.
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let column = line.char_indices().take_while(|&(offset, _)| offset < error.column()).count();
    let message = error.to_string();
    let reason = match message.rsplit_once(" at line ") {
        _ if error.is_eof() => "the text ends too soon",
        // Both of the parser's messages about surrogates end so, and neither tells the cause.
        Some((reason, _)) if reason.ends_with("hex escape") => {
            "a \\u escape gives half of a surrogate pair, without the other half"
        }
        Some((reason, _)) => reason,
        None => &message,
    };
    let column = if error.is_eof() { column + 1 } else { column.max(1) };
    let rest = line.char_indices().nth(column - 1).map_or("", |(offset, _)| &line[offset..]);
    let habit = habit(rest).map(|habit| format!(" ({habit})")).unwrap_or_default();
    let line = error.line();
    Fault::runtime(format!("Invalid JSON at line {line}, column {column}: {reason}{habit}."))
}

/// What to say of the text at an error, if it is something that other formats allow.
fn habit(text: &str) -> Option<&'static str> {
    let habits: [(&[&str], &str); 5] = [
        (&["//", "/*", "#"], "JSON has no comments"),
        (&["'", "‘", "“"], "JSON's strings are in straight double quotes"),
        (&["NaN", "Infinity"], "JSON's numbers are finite"),
        (&["```"], "this is Markdown"),
        (&["\u{a0}"], "this is a non-breaking space"),
    ];
    let is_here = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    habits.into_iter().find(|(starts, _)| is_here(starts)).map(|(_, habit)| habit)
}

/// Pushes each value that the parser finds.
struct Builder<'m> {
    machine: &'m mut Machine,
    depth: usize,
    /// Why the machine stopped the parse, if it did.
    fault: Option<Fault>,
}

type Parsed<T, E> = std::result::Result<T, E>;

impl Builder<'_> {
    #[inline]
    fn attempt<T, E: de::Error>(
        &mut self,
        action: impl FnOnce(&mut Machine) -> Result<T>,
    ) -> Parsed<T, E> {
        action(self.machine).map_err(|fault| {
            self.fault = Some(fault);
            E::custom("stopped")
        })
    }

    fn enter<E: de::Error>(
        &mut self,
        make: fn(&mut Machine, usize) -> Result<Slot>,
    ) -> Parsed<Slot, E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(E::custom(format_args!("nested more than {MAX_DEPTH} deep")));
        }
        self.attempt(|machine| machine.reserve_slots(2).and_then(|()| make(machine, 0)))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Slot;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Parsed<Slot, D::Error> {
        self.attempt(|machine| machine.spend(1))?;
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Slot;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Parsed<Slot, E> {
        Ok(self.machine.nil())
    }

    fn visit_bool<E>(self, value: bool) -> Parsed<Slot, E> {
        Ok(self.machine.boolean(value))
    }

    fn visit_i64<E>(self, number: i64) -> Parsed<Slot, E> {
        Ok(self.machine.number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Parsed<Slot, E> {
        Ok(self.machine.number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Parsed<Slot, E> {
        Ok(self.machine.number(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Parsed<Slot, E> {
        self.attempt(|machine| machine.text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Parsed<Slot, A::Error> {
        let list = self.enter(Machine::list)?;
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.attempt(|machine| machine.move_to_list(list, item))?;
        }
        self.depth -= 1;
        Ok(list)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Parsed<Slot, A::Error> {
        let map = self.enter(Machine::map)?;
        while let Some(key) = entries.next_key_seed(&mut *self)? {
            let value = entries.next_value_seed(&mut *self)?;
            self.attempt(|machine| machine.map_set(map, key, value))?;
            self.machine.pop_to(key);
        }
        self.depth -= 1;
        Ok(map)
    }
}
