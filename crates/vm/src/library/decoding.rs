//! Reading bytes as text, in UTF-8 or a named encoding. A byte order mark overrules both, and is
//! dropped.

use std::collections::VecDeque;
use std::io::{self, BufRead};

use encoding_rs::{Decoder, DecoderResult, Encoding, ISO_2022_JP, UTF_8};

use crate::machine::Machine;
use crate::runtime::{Arguments, Result};

/// The most bytes that are decoded at once.
const PIECE_BYTES: usize = 8 << 10;

/// The most room that a piece's text takes: a byte may become three, and room doubles.
const MOST_TEXT_BYTES: usize = 2 * 3 * PIECE_BYTES;

/// How many bytes at the end of a piece are decoded one by one. It is at least twice the length of
/// a character, even one that follows a byte order mark.
const TAIL_BYTES: usize = 8;

/// The byte with which ISO-2022-JP starts the three that change its character set.
const ESCAPE: u8 = 0x1b;

/// How far a source of bytes has been read.
pub(super) struct Decoding {
    decoder: Decoder,
    /// The latest piece, and how much of it has been used.
    text: String,
    used: usize,
    /// The count of bytes that the decoder has been given.
    offset: u64,
    /// The last bytes that the decoder was given, if they don't yet make a character. A `Decoder`
    /// can't be saved, so a restored one is given these again.
    held: Vec<u8>,
    /// In ISO-2022-JP, the escape sequence that chose the current character set.
    shift: Vec<u8>,
    /// Bytes that were taken from the source and put back. They follow `text` and `flaw`.
    pub unread: VecDeque<u8>,
    /// The decoding error, if any, in the bytes that follow `text`.
    flaw: Option<String>,
    /// Whether the last byte that was decoded ended a line, or there has been none.
    is_at_line_start: bool,
    has_ended: bool,
}

/// A [`Decoding`] as plain data, with the bytes that its decoder held among the unread ones.
#[derive(Clone)]
pub(super) struct Mark {
    pub encoding: &'static Encoding,
    pub text: String,
    pub offset: u64,
    pub shift: Vec<u8>,
    pub unread: Vec<u8>,
    pub flaw: Option<String>,
    pub is_at_line_start: bool,
    pub has_ended: bool,
}

impl Mark {
    /// Prepares for another source, which may have its own byte order mark.
    pub fn start_afresh(&mut self) {
        if self.unread.is_empty() {
            self.encoding = UTF_8;
            self.offset = 0;
        }
    }

    /// Whether it holds input that has been taken from the source and not yet used.
    pub fn has_input_left(&self) -> bool {
        !self.text.is_empty() || !self.unread.is_empty() || self.flaw.is_some()
    }

    pub fn owned_bytes(&self) -> usize {
        self.text.len() + self.unread.len() + self.flaw.as_ref().map_or(0, String::len)
    }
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

/// A decoder for the bytes from `offset` on, which must be where a character starts.
fn decoder_at(encoding: &'static Encoding, offset: u64, shift: &[u8]) -> Decoder {
    let mut decoder = match offset {
        0 => encoding.new_decoder(),
        _ => encoding.new_decoder_without_bom_handling(),
    };
    if !shift.is_empty() {
        // Two escapes in a row are an error, so this one is followed by text, which is dropped.
        let primer = [shift, b"!!"].concat();
        let _ = decoder.decode_to_utf8_without_replacement(&primer, &mut [0; 32], false);
    }
    decoder
}

impl Default for Decoding {
    fn default() -> Decoding {
        Decoding::new(UTF_8.new_decoder())
    }
}

impl Decoding {
    pub fn new(decoder: Decoder) -> Decoding {
        Decoding {
            decoder,
            text: String::new(),
            used: 0,
            offset: 0,
            held: Vec::new(),
            shift: Vec::new(),
            unread: VecDeque::new(),
            flaw: None,
            is_at_line_start: true,
            has_ended: false,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            encoding: self.decoder.encoding(),
            text: self.ready().to_owned(),
            offset: self.offset - self.held.len() as u64,
            shift: self.shift.clone(),
            unread: self.held.iter().chain(&self.unread).copied().collect(),
            flaw: self.flaw.clone(),
            is_at_line_start: self.is_at_line_start,
            has_ended: self.has_ended,
        }
    }

    pub fn resume(mark: Mark) -> Decoding {
        let Mark { encoding, text, offset, shift, unread, flaw, is_at_line_start, has_ended } =
            mark;
        let unread = unread.into();
        let fresh = Decoding::new(decoder_at(encoding, offset, &shift));
        Decoding { text, offset, shift, unread, flaw, is_at_line_start, has_ended, ..fresh }
    }

    /// The memory that it holds or may come to hold.
    pub fn owned_bytes(&self) -> usize {
        self.text.capacity().max(MOST_TEXT_BYTES) + self.unread.capacity()
    }

    /// The text that has been decoded but not used.
    pub fn ready(&self) -> &str {
        &self.text[self.used..]
    }

    /// Whether it has taken bytes from the source that come after the last whole line used.
    pub fn is_within_line(&self) -> bool {
        !self.ready().is_empty()
            || self.flaw.is_some()
            || !(self.is_at_line_start || self.has_ended)
    }

    /// Whether the source's next bytes start a line of UTF-8, and nothing comes before them. Such a
    /// line needs no decoder, once the place for a byte order mark has been passed.
    #[inline]
    pub fn is_between_utf8_lines(&self) -> bool {
        self.is_at_line_start
            && self.used == self.text.len()
            && self.held.is_empty()
            && self.unread.is_empty()
            && self.flaw.is_none()
            && !self.has_ended
            && self.offset > TAIL_BYTES as u64
            && self.decoder.encoding() == UTF_8
    }

    /// Counts the bytes of a whole line that was taken from the source without the decoder.
    #[inline]
    pub fn skip_line(&mut self, bytes: usize) {
        self.offset += bytes as u64;
    }

    pub fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }

    /// Makes the next [`Decoding::advance`] report a decoding error again.
    pub fn put_back(&mut self, flaw: String) {
        self.flaw = Some(flaw);
    }

    /// Makes text that has been used ready again.
    pub fn put_back_text(&mut self, text: &str) {
        self.text.replace_range(..self.used, text);
        self.used = 0;
    }

    /// Puts back bytes that were not read as text. They come before any that the decoder holds.
    pub fn put_back_bytes(&mut self, bytes: &[u8]) {
        let mut mark = self.mark();
        mark.unread.splice(..0, bytes.iter().chain(mark.text.as_bytes()).copied());
        mark.text.clear();
        mark.is_at_line_start = true;
        *self = Decoding::resume(mark);
    }

    /// Reads until there is text, a decoding error or the end. With `by_line`, it takes nothing
    /// past the end of a line, so that the host can go on from there.
    pub fn advance(&mut self, source: &mut dyn BufRead, by_line: bool) -> io::Result<Progress> {
        while self.ready().is_empty() {
            if let Some(flaw) = self.flaw.take() {
                return Ok(Progress::Undecodable(flaw));
            }
            if self.has_ended {
                return Ok(Progress::Ended);
            }
            if self.unread.is_empty() {
                self.decode_from(source, by_line)?;
            } else {
                let mut unread = std::mem::take(&mut self.unread);
                self.decode_from(&mut unread, by_line)?;
                self.unread = unread;
            }
            if self.flaw.is_some() && !self.held.is_empty() {
                self.release_held();
            }
        }
        Ok(Progress::Ready)
    }

    /// Restarts the decoder on the bytes that follow a decoding error. The old decoder may have
    /// made a whole character of them, which it would output with a later byte, and `held` would
    /// then be wrong.
    fn release_held(&mut self) {
        self.offset -= self.held.len() as u64;
        self.held.drain(..).rev().for_each(|byte| self.unread.push_front(byte));
        self.decoder = decoder_at(self.decoder.encoding(), self.offset, &self.shift);
    }

    /// Replaces the text with that of the source's next piece, or of its end.
    fn decode_from(&mut self, source: &mut dyn BufRead, by_line: bool) -> io::Result<()> {
        let bytes = source.fill_buf()?;
        let bytes = &bytes[..bytes.len().min(PIECE_BYTES)];
        let line_end = if by_line { memchr::memchr(b'\n', bytes) } else { None };
        let bytes = line_end.map_or(bytes, |end| &bytes[..=end]);
        self.text.clear();
        self.text.shrink_to(MOST_TEXT_BYTES);
        self.used = 0;
        let room = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        self.text.reserve(room.expect("a piece is short"));

        let start = self.offset;
        let (bulk, tail) = bytes.split_at(bytes.len() - self.tail_of(bytes));
        let bulk = (!bulk.is_empty() || tail.is_empty()).then_some(bulk);
        for part in bulk.into_iter().chain(tail.chunks(1)) {
            if !self.decode(part, part.len() == 1 || tail.is_empty()) {
                break;
            }
        }
        self.is_at_line_start = self.text.ends_with('\n');
        source.consume((self.offset - start) as usize);
        Ok(())
    }

    /// How many bytes at the end of a piece must be decoded one by one, to learn which are held.
    fn tail_of(&self, piece: &[u8]) -> usize {
        let encoding = self.decoder.encoding();
        let is_known = self.offset > TAIL_BYTES as u64;
        if encoding == ISO_2022_JP {
            piece.len()
        } else if is_known && encoding == UTF_8 && piece.last().is_some_and(u8::is_ascii) {
            0
        } else {
            piece.len().min(TAIL_BYTES)
        }
    }

    /// Adds the text of some bytes, or of the end if there are none. Tells whether it took them all
    /// and found no flaw. With `is_exact`, any text shows that the decoder holds no more bytes.
    fn decode(&mut self, bytes: &[u8], is_exact: bool) -> bool {
        let (is_last, length) = (bytes.is_empty(), self.text.len());
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last);
        self.offset += read as u64;
        self.held.extend_from_slice(&bytes[read.saturating_sub(TAIL_BYTES)..read]);
        if let [ESCAPE, b'(', b'B' | b'I' | b'J', ..] | [ESCAPE, b'$', b'@' | b'B', ..] = *self.held
            && self.decoder.encoding() == ISO_2022_JP
        {
            self.shift = self.held.drain(..3).collect();
        }
        match result {
            DecoderResult::Malformed(length, after) => {
                let offset = self.offset.saturating_sub(u64::from(length + after));
                let encoding = self.decoder.encoding().name();
                self.flaw = Some(format!("it is not valid {encoding} at byte offset {offset}"));
                self.held.drain(..self.held.len().saturating_sub(after.into()));
            }
            _ if is_exact && self.text.len() > length => self.held.clear(),
            _ => {}
        }
        self.has_ended = is_last && result == DecoderResult::InputEmpty;
        result == DecoderResult::InputEmpty
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, GB18030, SHIFT_JIS, UTF_16BE};

    use super::*;

    /// A source that has nothing yet.
    struct Stalled;

    impl io::Read for Stalled {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::WouldBlock.into())
        }
    }

    /// All the text and the flaws, until the source ends or stalls.
    fn transcript(decoding: &mut Decoding, source: &mut dyn BufRead) -> String {
        let mut text = String::new();
        loop {
            match decoding.advance(source, false) {
                Ok(Progress::Ready) => text += decoding.ready(),
                Ok(Progress::Undecodable(reason)) => text += &format!("<{reason}>"),
                Ok(Progress::Ended) | Err(_) => return text,
            }
            decoding.consume(decoding.ready().len());
        }
    }

    #[test]
    fn decoding_goes_on_from_a_mark_at_any_byte() {
        let text = "日本語\nplain ¥ text, and more\r\n漢字😀字a\n".repeat(2);
        let utf16 = |to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("\u{feff}😀{text}").encode_utf16().flat_map(to_bytes).collect()
        };
        let mut cases = vec![
            (UTF_8, format!("\u{feff}{text}\u{feff}").into_bytes()),
            (UTF_8, utf16(u16::to_le_bytes)),
            (UTF_16BE, utf16(u16::to_be_bytes)),
            (UTF_8, b"\xef\xbbsome text\xe6\x97 then\xff\xf0\x9f\x98\x80\xf0\x9f".to_vec()),
            (UTF_16BE, b"\0a\0b\0c\0d\0e\xd8\x3d\xd8\x3d\xde\x00\xd8\x3d\0f\0".to_vec()),
            (GB18030, b"some text\x81\x30\x81z\x81\x30z and more".to_vec()),
        ];
        for encoding in [SHIFT_JIS, GB18030, BIG5, ISO_2022_JP] {
            cases.push((encoding, encoding.encode(&text).0.into_owned()));
        }
        for (encoding, bytes) in cases {
            let whole = transcript(&mut Decoding::new(encoding.new_decoder()), &mut &bytes[..]);
            for cut in 0..=bytes.len() {
                let mut first = Decoding::new(encoding.new_decoder());
                let mut source = io::BufReader::new(io::Read::chain(&bytes[..cut], Stalled));
                let start = transcript(&mut first, &mut source);
                let rest = transcript(&mut Decoding::resume(first.mark()), &mut &bytes[cut..]);
                assert_eq!(start + &rest, whole, "{} at {cut}", encoding.name());
            }
        }
    }
}
