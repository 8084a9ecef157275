//! Giving a text back its byte order mark and its line endings.

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Undoes `normalize` for `text`, which came from `original`. Every line ends as the first one did.
pub fn restore(text: &str, original: &str) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let lines = match original.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => text.replace('\n', "\r\n"),
        None if original.contains('\r') => text.replace('\n', "\r"),
        // A string's own CR needs another after it, or it would read as part of a line's ending.
        _ => text.replace("\r\n", "\r\r\n"),
    };
    format!("{mark}{lines}")
}
