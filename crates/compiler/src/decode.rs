//! Turning a file's bytes into source text.

use std::sync::Arc;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::diagnostic::{Diagnostic, Problem};
use crate::lexer::Cursor;
use crate::limits::MAX_SOURCE_BYTES;

/// Decodes a source file: UTF-8, or UTF-16 with a byte order mark. Any mark is dropped.
///
/// # Errors
///
/// Names the first bytes that can't be decoded, and their place.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    let mut decoder = UTF_8.new_decoder();
    // ASCII takes twice the room in UTF-16. `compile` applies the exact limit.
    let capacity = decoder
        .max_utf8_buffer_length_without_replacement(bytes.len())
        .filter(|_| bytes.len() <= 2 * MAX_SOURCE_BYTES + 2)
        .ok_or_else(|| too_large(name.into()))?;
    let mut text = String::with_capacity(capacity);
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        (DecoderResult::OutputFull, _) => Err(too_large(name.into())),
        (DecoderResult::Malformed(length, read_after), read) => {
            let end = read - usize::from(read_after);
            let culprit = &bytes[end.saturating_sub(length.into())..end];
            Err(malformed(name, &text, decoder.encoding(), culprit))
        }
    }
}

fn malformed(name: &str, before: &str, encoding: &'static Encoding, bytes: &[u8]) -> Diagnostic {
    let source = normalize(&format!("{before}{}", char::REPLACEMENT_CHARACTER));
    let start = source.len() - char::REPLACEMENT_CHARACTER.len_utf8();
    let shown: Vec<String> = bytes.iter().map(|byte| format!("0x{byte:02X}")).collect();
    let message =
        format!("The file is not valid {}: can't decode {}.", encoding.name(), shown.join(" "));
    let position = Cursor::default().advance(&source, start);
    let problem = Problem {
        hint: Some("Save the file as UTF-8."),
        ..Problem::in_text(position, start..source.len(), message)
    };
    Diagnostic::new(name.into(), Some(source), problem)
}

/// Drops a byte order mark, and reads CRLF as LF. In a file with no LF, so is CR.
pub(crate) fn normalize(source: &str) -> Arc<str> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    if !source.contains('\r') {
        return source.into();
    }
    // Otherwise a file whose lines all end in a bare CR would be lost in its first comment.
    let line_end = if source.contains('\n') { "\r\n" } else { "\r" };
    source.replace(line_end, "\n").into()
}

pub(crate) fn too_large(name: Arc<str>) -> Diagnostic {
    let limit = MAX_SOURCE_BYTES >> 20;
    Diagnostic::in_file(name, format!("Source file is too large: the limit is {limit} MiB."))
}
