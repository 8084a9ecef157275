//! Lines and columns.

use cheney_bytecode::Position;

/// Converts increasing offsets to positions, reading each byte once however long the line.
pub struct Cursor {
    offset: usize,
    position: Position,
}

impl Default for Cursor {
    fn default() -> Self {
        Self { offset: 0, position: Position { line: 1, column: 1 } }
    }
}

impl Cursor {
    pub fn advance(&mut self, source: &str, offset: usize) -> Position {
        let Position { mut line, mut column } = self.position;
        for &byte in &source.as_bytes()[self.offset..offset] {
            if byte == b'\n' {
                line += 1;
                column = 1;
            } else {
                let starts_character = byte & 0xc0 != 0x80;
                column += u32::from(starts_character);
            }
        }
        self.offset = offset;
        self.position = Position { line, column };
        self.position
    }
}
