//! `inspect`: a value's text with its instances' fields, cut short where it is long.
//!
//! The cuts bound the depth and the length, so unlike `print` it can recurse, and allocates
//! nothing in the heap as it goes.

use std::fmt::Write;

use super::show::{SHOWN_ESCAPES, escape, leaf_text};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot, Val, View};

builtins! {
    pub(super) static GLOBALS {
        /// Gives text that shows a value, with the fields of instances.
        inspect(value) -> String, Pure = Native(inspect);
    }
}

/// The most levels, items of one value, and characters of one string that are shown.
const MOST_DEPTH: usize = 12;
const MOST_ITEMS: usize = 100;
const MOST_CHARACTERS: usize = 1000;

/// No more items are begun once the text is this long.
const MOST_BYTES: usize = 10_000;

fn inspect(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let text = inspected(machine, arguments.at(0))?;
    machine.text(&text)
}

/// What `inspect` gives.
pub(crate) fn inspected(machine: &mut Machine, value: Slot) -> Result<String> {
    inspected_within(machine, value, MOST_BYTES)
}

/// What `inspect` gives, cut at about `room` bytes.
pub(super) fn inspected_within(machine: &mut Machine, value: Slot, room: usize) -> Result<String> {
    let mut writer = Writer { text: String::new(), room, inside: Vec::new(), values: 0, gaps: 0 };
    writer.value(machine.get(value));
    machine.spend(writer.values)?;
    machine.spend_on_values(writer.gaps)?;
    machine.spend_on_bytes(writer.text.len())?;
    Ok(writer.text)
}

struct Writer {
    text: String,
    room: usize,
    /// The addresses of the values that are being written, outermost first.
    inside: Vec<Option<usize>>,
    /// The values written, and the removed entries stepped over.
    values: usize,
    gaps: usize,
}

impl Writer {
    fn value(&mut self, value: Val) {
        self.values += 1;
        match value.view() {
            View::Text(text) => self.quoted(text.as_str()),
            View::List(list) => {
                self.items(value, ["[", "]"], list.len(), list.iter(), Writer::value)
            }
            View::Bytes(bytes) => {
                self.items(value, ["Bytes([", "])"], bytes.len(), bytes.iter(), |writer, byte| {
                    _ = write!(writer.text, "{byte}");
                });
            }
            View::Map(map) => {
                self.gaps += map.positions().len() - map.len();
                let entries = map.positions().filter_map(|position| map.entry(position));
                self.items(value, ["#{", "}"], map.len(), entries, |writer, (key, value)| {
                    writer.value(key);
                    writer.text.push_str(": ");
                    writer.value(value);
                });
            }
            View::Instance(instance) => {
                self.text.push_str(instance.class().name());
                let (count, fields) = (instance.fields().count(), instance.fields());
                self.gaps += count;
                self.items(value, [" {", "}"], count, fields, |writer, (name, value)| {
                    _ = write!(writer.text, "{name}: ");
                    writer.value(value);
                });
            }
            _ => self.text.push_str(&leaf_text(value)),
        }
    }

    fn quoted(&mut self, text: &str) {
        let most = MOST_CHARACTERS.min(self.room);
        let end = text.char_indices().nth(most).map_or(text.len(), |(offset, _)| offset);
        self.text.push('"');
        escape(&text[..end], &SHOWN_ESCAPES, &mut self.text);
        self.text.push_str(if end < text.len() { "\"..." } else { "\"" });
    }

    fn items<T>(
        &mut self,
        holder: Val,
        [open, close]: [&str; 2],
        count: usize,
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Writer, T),
    ) {
        self.text.push_str(open);
        if count > 0 && (self.inside.len() >= MOST_DEPTH || self.inside.contains(&holder.address()))
        {
            self.text.push_str("...");
        } else {
            self.inside.push(holder.address());
            for (index, item) in items.enumerate() {
                self.text.push_str(if index == 0 { "" } else { ", " });
                if index == MOST_ITEMS || self.text.len() >= self.room {
                    _ = write!(self.text, "... {} more", count - index);
                    break;
                }
                write(self, item);
            }
            self.inside.pop();
        }
        self.text.push_str(close);
    }
}
