//! `json.parse`, which builds its values straight in the heap.
//!
//! It reads the text itself. A JSON crate would round large integers before the VM saw them, or
//! change its results with the features that some other crate in the host's build turns on.

use std::ops::Range;

use crate::library::byte_search::{WINDOW, has_before, places};
use crate::library::scratch::{Scratch, refused, with_scratch};
use crate::library::show::places_to_escape;
use crate::library::string_search::BYTE_ORDER_MARK;
use crate::machine::Machine;
use crate::runtime::{Arguments, BYTES_PER_UNIT, Fault, Result, Slot, Vector};

/// How deep arrays and objects may nest. The parser recurses, so this bounds the native stack:
/// an unoptimised build takes up to 1 KiB for each level, and must fit in 256 KiB.
pub(super) const MAX_DEPTH: usize = 128;

/// An integer of up to this many digits is below 2^53, and so is exact as a number.
const MOST_PLAIN_DIGITS: usize = 15;

/// The same few keys mostly recur, so the parser keeps this many to use again. That saves making
/// and hashing them, and the memory for each copy.
const KEPT_KEYS: usize = 64;

/// A shorter text has too few keys for that to be worth while.
const SHORTEST_WITH_KEPT_KEYS: usize = 512;

pub(super) fn parse(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.text_argument(arguments, 0)?;
    parse_json(machine, arguments.at(0))
}

/// Pushes the value of the JSON in the string that a slot holds.
pub(crate) fn parse_json(machine: &mut Machine, source: Slot) -> Result<Slot> {
    with_scratch(machine, |machine, scratch| {
        // The string may move while values are made, so the parser reads a copy.
        scratch.copy(machine, source)?;
        machine.spend_on_bytes(scratch.text.len())?;
        let copy = std::mem::take(&mut scratch.text);
        let text = copy.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&copy);
        let unescaped = String::new();
        let (skipped, keys) = (copy.len() - text.len(), None);
        let mut parser =
            Parser { machine, scratch, source, skipped, text, at: 0, depth: 0, keys, unescaped };
        let value = parser.document();
        scratch.text = copy;
        value
    })
}

/// A recursive-descent parser. Each method that gives a slot pushes just that value.
struct Parser<'a> {
    machine: &'a mut Machine,
    scratch: &'a mut Scratch,
    /// The string, and how many of its first bytes `text` leaves out.
    source: Slot,
    skipped: usize,
    text: &'a str,
    /// The offset of the next byte.
    at: usize,
    depth: usize,
    /// The first of the slots that hold the kept keys, or `nil`.
    keys: Option<Slot>,
    /// Room for a string that has escapes.
    unescaped: String,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<Slot> {
        let base = self.machine.top();
        if self.text.len() >= SHORTEST_WITH_KEPT_KEYS {
            self.machine.reserve_slots(KEPT_KEYS)?;
            (0..KEPT_KEYS).for_each(|_| _ = self.machine.nil());
            self.keys = Some(base);
        }
        let value = self.value()?;
        match self.skip_space() {
            None => Ok(self.machine.collapse(base, value)),
            Some(_) => Err(self.invalid("trailing characters")),
        }
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Steps over a byte, if it is next.
    #[inline]
    fn skip(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    /// Steps over white space, and gives the byte after it.
    #[inline]
    fn skip_space(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = self.peek() {
            self.at += 1;
        }
        self.peek()
    }

    fn value(&mut self) -> Result<Slot> {
        self.machine.spend(1)?;
        match self.skip_space() {
            Some(b'"') => self.string(Self::plain_string),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'[') => self.array(),
            Some(b'{') => self.object(),
            Some(b'n') => self.word("null").map(|()| self.machine.nil()),
            Some(b't') => self.word("true").map(|()| self.machine.boolean(true)),
            Some(b'f') => self.word("false").map(|()| self.machine.boolean(false)),
            _ => Err(self.invalid("expected value")),
        }
    }

    fn word(&mut self, word: &str) -> Result<()> {
        if word.bytes().all(|byte| self.skip(byte)) {
            Ok(())
        } else {
            Err(self.invalid("expected ident"))
        }
    }

    fn array(&mut self) -> Result<Slot> {
        let mut has_more = self.open(b']')?;
        let list = self.machine.list(0)?;
        while has_more {
            let item = self.value()?;
            self.machine.move_to_list(list, item)?;
            has_more = self.separator(b']')?;
        }
        self.depth -= 1;
        Ok(list)
    }

    fn object(&mut self) -> Result<Slot> {
        let mut has_more = self.open(b'}')?;
        let map = self.machine.map(0)?;
        while has_more {
            let key = self.key()?;
            let value = self.value()?;
            self.machine.map_set(map, key, value)?;
            self.machine.pop_to(key);
            has_more = self.separator(b'}')?;
        }
        self.depth -= 1;
        Ok(map)
    }

    /// Steps over an opening bracket, and tells whether an item comes before `closer`.
    fn open(&mut self, closer: u8) -> Result<bool> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.invalid(&format!("nested more than {MAX_DEPTH} deep")));
        }
        self.machine.reserve_slots(2)?;
        self.at += 1;
        self.skip_space();
        Ok(!self.skip(closer))
    }

    /// Steps over the comma or the `closer` after an item, and tells whether another item follows.
    #[inline]
    fn separator(&mut self, closer: u8) -> Result<bool> {
        self.skip_space();
        if self.skip(closer) {
            Ok(false)
        } else if !self.skip(b',') {
            Err(self.invalid(if closer == b']' {
                "expected `,` or `]`"
            } else {
                "expected `,` or `}`"
            }))
        } else if self.skip_space() == Some(closer) {
            Err(self.invalid("trailing comma"))
        } else {
            Ok(true)
        }
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Result<Slot> {
        if self.peek() != Some(b'"') {
            return Err(self.invalid("key must be a string"));
        }
        self.machine.spend(1)?;
        let key = self.string(Self::plain_key)?;
        self.skip_space();
        if self.skip(b':') { Ok(key) } else { Err(self.invalid("expected `:`")) }
    }

    fn number(&mut self) -> Result<Slot> {
        let start = self.at;
        let is_negative = self.skip(b'-');
        let first_digit = self.at;
        if !self.skip(b'0') {
            self.digits()?;
        } else if let Some(b'0'..=b'9') = self.peek() {
            return Err(self.invalid("invalid number"));
        }
        let end = self.at;
        let digits = &self.text[first_digit..end];
        let is_long = digits.len() > MOST_PLAIN_DIGITS;
        if let Some(b'.' | b'e' | b'E') = self.peek() {
            self.fraction_and_exponent()?;
            // Some writers put `.0` or `e0` after every integer.
            let is_whole = || self.text[end..self.at].bytes().all(|byte| b".0eE+-".contains(&byte));
            if !(is_long && is_whole()) {
                return self.float(start);
            }
        }
        if is_long {
            return self.machine.integer_from_digits(&self.text[start..end]);
        }
        let size = digits.bytes().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0')) as f64;
        Ok(self.machine.number(if is_negative { -size } else { size }))
    }

    fn fraction_and_exponent(&mut self) -> Result<()> {
        if self.skip(b'.') {
            self.digits()?;
        }
        if self.skip(b'e') || self.skip(b'E') {
            if !self.skip(b'+') {
                self.skip(b'-');
            }
            self.digits()?;
        }
        Ok(())
    }

    /// Pushes the number nearest to the one that has been stepped over from `start`.
    fn float(&mut self, start: usize) -> Result<Slot> {
        let number: f64 = self.text[start..self.at].parse().expect("Rust reads all JSON's numbers");
        if number.is_infinite() {
            self.at = start;
            return Err(self.invalid("number out of range"));
        }
        Ok(self.machine.number(number))
    }

    /// Steps over one digit or more.
    #[inline]
    fn digits(&mut self) -> Result<()> {
        let start = self.at;
        while let Some(b'0'..=b'9') = self.peek() {
            self.at += 1;
        }
        if self.at > start { Ok(()) } else { Err(self.invalid("invalid number")) }
    }

    /// Reads a string. If it has no escapes, `plain` makes it from its place in the source.
    #[inline]
    fn string(&mut self, plain: impl Fn(&mut Self, Range<usize>) -> Result<Slot>) -> Result<Slot> {
        self.at += 1;
        let start = self.at;
        self.plain_characters()?;
        if self.skip(b'"') {
            return plain(self, self.skipped + start..self.skipped + self.at - 1);
        }
        self.escaped_string(start)
    }

    fn plain_string(&mut self, place: Range<usize>) -> Result<Slot> {
        self.machine.substring(self.source, place)
    }

    fn plain_key(&mut self, place: Range<usize>) -> Result<Slot> {
        let source = self.machine.text_at(self.source);
        let key = &source.as_str().as_bytes()[place.clone()];
        // A long key is never kept, because making it costs fuel.
        let (Some(keys), &[first, .., last], ..BYTES_PER_UNIT) = (self.keys, key, key.len()) else {
            return self.plain_string(place);
        };
        let slot = keys + (9 * usize::from(first) + 5 * usize::from(last) + key.len()) % KEPT_KEYS;
        if let Some(kept) = self.machine.get(slot).as_text()
            && kept.as_str().len() == key.len()
            && has_before(source, place.end, kept)
        {
            return Ok(self.machine.get(slot).push());
        }
        self.plain_string(place).inspect(|&key| self.machine.get(key).store(slot))
    }

    /// Steps over the characters of a string that stand for themselves, to a quote or a backslash.
    #[inline]
    fn plain_characters(&mut self) -> Result<()> {
        // Most strings end within one vector.
        let first = self.text.as_bytes()[self.at..].first_chunk();
        self.at = match first.map_or(0, |&bytes| places_to_escape(Vector::new(bytes))) {
            0 => self.end_of_plain_characters(),
            places => self.at + places.trailing_zeros() as usize,
        };
        if let Some(b'"' | b'\\') = self.peek() {
            return Ok(());
        }
        Err(self.invalid("control character (\\u0000-\\u001F) found while parsing a string"))
    }

    /// The offset of the next byte that must be escaped, or of the end.
    #[inline(never)]
    fn end_of_plain_characters(&self) -> usize {
        let source = self.machine.text_at(self.source);
        for start in (self.at..self.text.len()).step_by(WINDOW) {
            let places = places(source, self.skipped + start, places_to_escape);
            if places != 0 {
                return start + places.trailing_zeros() as usize;
            }
        }
        self.text.len()
    }

    /// Goes on from the first backslash of the string whose characters began at `start`.
    fn escaped_string(&mut self, mut start: usize) -> Result<Slot> {
        self.unescaped.clear();
        loop {
            let plain = &self.text[start..self.at];
            self.reserve_unescaped(plain.len() + char::MAX.len_utf8())?;
            self.unescaped.push_str(plain);
            if self.skip(b'"') {
                return self.machine.text(&self.unescaped);
            }
            let character = self.escape()?;
            self.unescaped.push(character);
            start = self.at;
            self.plain_characters()?;
        }
    }

    fn reserve_unescaped(&mut self, more: usize) -> Result<()> {
        let (length, before) = (self.unescaped.len(), self.unescaped.capacity());
        if more > before - length {
            let capacity = (length + more).max(before + before / 2).max(128);
            self.scratch.take(self.machine, capacity - before)?;
            self.unescaped
                .try_reserve_exact(capacity - length)
                .map_err(|_| refused(self.machine))?;
        }
        Ok(())
    }

    /// Reads an escape, from its backslash.
    fn escape(&mut self) -> Result<char> {
        self.at += 1;
        let character = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.invalid("invalid escape")),
        };
        self.at += 1;
        Ok(character)
    }

    /// Reads `uXXXX`, and the second half that follows the first half of a surrogate pair.
    fn unicode_escape(&mut self) -> Result<char> {
        self.at += 1;
        let first = self.code_unit()?;
        let is_pair = (0xD800..0xDC00).contains(&first) && self.skip(b'\\') && self.skip(b'u');
        let second = if is_pair { Some(self.code_unit()?) } else { None };
        match char::decode_utf16([first].into_iter().chain(second)).next() {
            Some(Ok(character)) => Ok(character),
            _ => {
                Err(self
                    .invalid("a \\u escape gives half of a surrogate pair, without the other half"))
            }
        }
    }

    fn code_unit(&mut self) -> Result<u16> {
        let mut unit = 0;
        for _ in 0..4 {
            let digit = self.peek().and_then(|byte| char::from(byte).to_digit(16));
            unit = unit << 4 | digit.ok_or_else(|| self.invalid("invalid escape"))? as u16;
            self.at += 1;
        }
        Ok(unit)
    }

    /// The error for what is wrong at the next byte.
    #[cold]
    fn invalid(&self, reason: &str) -> Fault {
        let (before, rest) = self.text.split_at(self.at);
        let reason = if rest.is_empty() { "the text ends too soon" } else { reason };
        let line = 1 + before.matches('\n').count();
        let column = 1 + before.chars().rev().take_while(|&it| it != '\n').count();
        let habit = habit(rest).map(|habit| format!(" ({habit})")).unwrap_or_default();
        Fault::parse(format!("Invalid JSON at line {line}, column {column}: {reason}{habit}."))
    }
}

/// Advice for an error, if the text there is something that other formats allow.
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
