//! Turning a file's bytes into source text.

use std::sync::Arc;

use cheney_syntax::{Problem, normalize, position_at};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::diagnostic::Diagnostic;

/// Decodes a source file: UTF-8, or UTF-16 with a byte order mark. Any mark is dropped.
///
/// # Errors
///
/// Names the first bytes that can't be decoded, and their place.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    let mut decoder = UTF_8.new_decoder();
    let mut text = String::new();
    // The limit on source is left to `compile`, since a listing of bytecode may be far larger.
    let no_room = || Diagnostic::in_file(name.into(), "The file does not fit in memory.".into());
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    capacity.and_then(|capacity| text.try_reserve_exact(capacity).ok()).ok_or_else(no_room)?;
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        (DecoderResult::OutputFull, _) => Err(no_room()),
        (DecoderResult::Malformed(length, read_after), read) => {
            let end = read - usize::from(read_after);
            let culprit = &bytes[end.saturating_sub(length.into())..end];
            Err(malformed(name, &text, decoder.encoding(), culprit))
        }
    }
}

fn malformed(name: &str, before: &str, encoding: &'static Encoding, bytes: &[u8]) -> Diagnostic {
    let source: Arc<str> = normalize(&format!("{before}{}", char::REPLACEMENT_CHARACTER)).into();
    let start = source.len() - char::REPLACEMENT_CHARACTER.len_utf8();
    let shown: Vec<String> = bytes.iter().map(|byte| format!("0x{byte:02X}")).collect();
    let message =
        format!("The file is not valid {}: can't decode {}.", encoding.name(), shown.join(" "));
    let position = position_at(&source, start);
    let problem = Problem {
        hint: Some("Save the file as UTF-8.".into()),
        ..Problem::in_text(position, start..source.len(), message)
    };
    Diagnostic::new(name.into(), Some(source), problem)
}
