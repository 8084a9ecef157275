//! The part of a source line that an error shows.

use std::ops::Range;

/// How many characters are kept before the error's start, and from there on.
const BEFORE: usize = 80;
const AFTER: usize = 80;
const CUT: &str = "...";

/// A line, or the part of a long one that lies around an error.
#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The text, which is safe to show on a terminal.
    pub text: String,
    /// The bytes of `text` to underline.
    pub span: Range<usize>,
}

impl Excerpt {
    /// Cuts out the text around the `length` characters at `line` and `column`, which count from 1.
    pub fn new(source: &str, line: usize, column: usize, length: usize) -> Option<Excerpt> {
        let line = source.split('\n').nth(line.checked_sub(1)?)?;
        let line = line.strip_suffix('\r').unwrap_or(line);
        let start = column.saturating_sub(1);
        let skipped = start.saturating_sub(BEFORE);
        let mut characters = line.chars().skip(skipped).map(printable);

        let mut text = String::from(if skipped > 0 { CUT } else { "" });
        text.extend(characters.by_ref().take(start - skipped));
        let span_start = text.len();
        text.extend(characters.by_ref().take(length.min(AFTER)));
        let span = span_start..text.len();
        text.extend(characters.by_ref().take(AFTER.saturating_sub(length)));
        if characters.next().is_some() {
            text.push_str(CUT);
        }
        Some(Excerpt { text, span })
    }
}

/// Replaces a character that a terminal would obey rather than show.
pub fn printable(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\t' | '\n' => character,
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(character)).unwrap_or(' '),
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}
