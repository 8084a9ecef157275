//! `upper` and `lower`. They work a piece at a time, so that fuel or an interrupt can stop them.

use super::scratch::with_scratch;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot};

const PIECE_BYTES: usize = 1024;

/// Changing a character's case multiplies its bytes by at most this.
const MOST_GROWTH: usize = 3;

struct Case {
    change_ascii: fn(&mut str),
    change: fn(&str) -> String,
    /// Gives the first place, from an offset on, at which a piece may end.
    cut: fn(&str, usize) -> usize,
}

pub(super) fn upper(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (change_ascii, change) = (str::make_ascii_uppercase, str::to_uppercase);
    Case { change_ascii, change, cut: str::ceil_char_boundary }.apply(machine, arguments.this())
}

pub(super) fn lower(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let (change_ascii, change) = (str::make_ascii_lowercase, str::to_lowercase);
    let text = machine.text_at(arguments.this());
    // The lower case of a sigma depends on its place in the word, so pieces must end between words.
    let has_sigma = !text.size().is_ascii() && text.as_str().contains('Σ');
    let cut = if has_sigma { end_of_word } else { str::ceil_char_boundary };
    Case { change_ascii, change, cut }.apply(machine, arguments.this())
}

fn end_of_word(text: &str, offset: usize) -> usize {
    let mut rest = text.as_bytes().iter().skip(offset);
    rest.position(u8::is_ascii_whitespace).map_or(text.len(), |length| offset + length)
}

impl Case {
    fn apply(&self, machine: &mut Machine, text: Slot) -> Result<Slot> {
        let size = machine.text_at(text).size();
        with_scratch(machine, |machine, scratch| {
            if size.is_ascii() {
                scratch.copy(machine, text)?;
                (self.change_ascii)(&mut scratch.text);
                return scratch.finish(machine);
            }
            let (mut start, mut longest) = (0, 0);
            while start < size.bytes {
                let end = (self.cut)(machine.text_at(text).as_str(), start + PIECE_BYTES);
                if end - start > longest {
                    scratch.take(machine, (end - start - longest).saturating_mul(MOST_GROWTH))?;
                    longest = end - start;
                }
                let changed = (self.change)(&machine.text_at(text).as_str()[start..end]);
                scratch.write(machine, &changed)?;
                start = end;
            }
            scratch.finish(machine)
        })
    }
}
