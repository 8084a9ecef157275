//! Lines and columns.

use cheney_bytecode::Position;

/// Converts increasing offsets to positions, in time that is linear however long the line.
pub struct Cursor {
    offset: usize,
    position: Position,
    /// From `offset` to here, each byte is one column.
    plain_end: usize,
}

impl Default for Cursor {
    fn default() -> Self {
        Self { offset: 0, position: Position { line: 1, column: 1 }, plain_end: 0 }
    }
}

impl Cursor {
    #[inline]
    pub fn advance(&mut self, source: &str, offset: usize) -> Position {
        while self.plain_end < offset {
            self.pass_special_byte(source.as_bytes());
        }
        self.position.column += (offset - self.offset) as u32;
        self.offset = offset;
        self.position
    }

    /// Moves past the byte at `plain_end`, and finds the next line feed or byte outside ASCII.
    fn pass_special_byte(&mut self, source: &[u8]) {
        self.position.column += (self.plain_end - self.offset) as u32;
        let byte = source[self.plain_end];
        let starts_character = byte & 0xc0 != 0x80;
        if byte == b'\n' {
            self.position = Position { line: self.position.line + 1, column: 1 };
        } else if starts_character {
            self.position.column += 1;
        }
        self.offset = self.plain_end + 1;
        // As signed numbers, bytes outside ASCII are negative, so one comparison finds both.
        let is_plain = |byte: &&u8| byte.cast_signed() > b'\n'.cast_signed();
        self.plain_end = self.offset + source[self.offset..].iter().take_while(is_plain).count();
    }
}
