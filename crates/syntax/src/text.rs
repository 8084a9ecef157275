//! Line endings, and places in text.

use std::borrow::Cow;

use cheney_bytecode::Position;

use crate::lexer::Cursor;

/// Drops a byte order mark, and turns CRLF into LF. In a file with no LF, it turns CR into LF.
///
/// This is the text that the compiler parses. Every character keeps its line and column.
pub fn normalize(source: &str) -> Cow<'_, str> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    if !source.contains('\r') {
        return source.into();
    }
    // Otherwise a file whose lines all end in a bare CR would be lost in its first comment.
    let line_end = if source.contains('\n') { "\r\n" } else { "\r" };
    source.replace(line_end, "\n").into()
}

/// The line and column of the byte at `offset`. It reads all the text before it.
pub fn position_at(source: &str, offset: usize) -> Position {
    Cursor::default().advance(source, offset)
}
