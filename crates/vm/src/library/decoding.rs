//! Reading bytes as text, in UTF-8 or a named encoding. A byte order mark overrules both, and is
//! dropped.

use std::io::{self, BufRead};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use crate::machine::{Arguments, Machine, Result};

/// The most bytes that are decoded at once.
const PIECE_BYTES: usize = 8 << 10;

/// The most room that a piece's text takes: a byte may become three, and room doubles.
pub(super) const MOST_TEXT_BYTES: usize = 2 * 3 * PIECE_BYTES;

/// How far a source of bytes has been read.
pub(super) struct Decoding {
    decoder: Decoder,
    /// The latest piece, and how much of it has been used.
    text: String,
    used: usize,
    /// The bytes that have been taken from the source.
    offset: usize,
    /// What is wrong with the bytes that follow `text`.
    flaw: Option<String>,
    has_ended: bool,
}

/// The outcome of asking for more text.
pub(super) enum Progress {
    /// There is text to use.
    Ready,
    /// Some bytes were skipped, for this reason.
    Undecodable(String),
    Ended,
}

/// The encoding that an optional argument names.
pub(super) fn encoding_argument(
    machine: &Machine,
    arguments: Arguments,
    index: usize,
) -> Result<&'static Encoding> {
    const LONGEST_LABEL: usize = 40;
    if index >= arguments.count() {
        return Ok(UTF_8);
    }
    let label = machine.text_argument(arguments, index)?.as_str();
    let label = &label[..label.floor_char_boundary(LONGEST_LABEL)];
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let predicate =
            format!("expects an encoding such as \"latin1\" or \"shift_jis\", not {label:?}");
        machine.complaint(arguments, &predicate)
    })
}

impl Default for Decoding {
    fn default() -> Decoding {
        Decoding::new(UTF_8.new_decoder())
    }
}

impl Decoding {
    pub fn new(decoder: Decoder) -> Decoding {
        Decoding { decoder, text: String::new(), used: 0, offset: 0, flaw: None, has_ended: false }
    }

    /// The text that has been decoded but not used.
    pub fn ready(&self) -> &str {
        &self.text[self.used..]
    }

    /// Whether it has taken bytes from the source that come after the last whole line used.
    pub fn is_within_line(&self) -> bool {
        let is_at_start = self.offset == 0 || self.text.ends_with('\n');
        !self.ready().is_empty() || self.flaw.is_some() || !(is_at_start || self.has_ended)
    }

    pub fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }

    /// Makes the next [`Decoding::advance`] tell of a flaw again.
    pub fn put_back(&mut self, flaw: String) {
        self.flaw = Some(flaw);
    }

    /// Reads until there is something to tell. With `by_line`, it takes nothing past the end of a
    /// line, so that the host can go on from there.
    pub fn advance(&mut self, source: &mut dyn BufRead, by_line: bool) -> io::Result<Progress> {
        while self.ready().is_empty() {
            if let Some(flaw) = self.flaw.take() {
                return Ok(Progress::Undecodable(flaw));
            }
            if self.has_ended {
                return Ok(Progress::Ended);
            }
            let bytes = source.fill_buf()?;
            let bytes = &bytes[..bytes.len().min(PIECE_BYTES)];
            let line_end = if by_line { memchr::memchr(b'\n', bytes) } else { None };
            let read = self.decode(line_end.map_or(bytes, |end| &bytes[..=end]));
            source.consume(read);
        }
        Ok(Progress::Ready)
    }

    /// Replaces the text with that of some bytes, or of the end if there are none. Gives how many
    /// it read.
    fn decode(&mut self, bytes: &[u8]) -> usize {
        self.text.clear();
        self.used = 0;
        let room = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        self.text.reserve(room.expect("a piece is short"));
        let is_last = bytes.is_empty();
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last);
        self.offset += read;
        match result {
            DecoderResult::InputEmpty => self.has_ended = is_last,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(length, after) => {
                let offset = self.offset.saturating_sub(usize::from(length + after));
                let encoding = self.decoder.encoding().name();
                self.flaw = Some(format!("it is not valid {encoding} at byte offset {offset}"));
            }
        }
        read
    }
}
