//! Lines from a pipe or a file. Like source, they are UTF-8, or UTF-16 with a byte order mark.

use std::io::{self, BufRead, ErrorKind};

use anyhow::{Context, Result};
use cheney_vm::decode_source;

use super::NAME;
use super::input::Line;
use crate::files::{self, MOST_SOURCE_BYTES};
use crate::signals;

/// How a line of UTF-16 is decoded, and how it ends.
#[derive(Clone, Copy)]
struct Utf16 {
    mark: &'static [u8],
    line_feed: &'static [u8],
}

const BYTE_ORDERS: [Utf16; 2] = [
    Utf16 { mark: b"\xff\xfe", line_feed: b"\n\0" },
    Utf16 { mark: b"\xfe\xff", line_feed: b"\0\n" },
];

/// Standard input, when it is no terminal.
#[derive(Default)]
pub struct Pipe {
    has_begun: bool,
    utf16: Option<Utf16>,
}

impl Pipe {
    /// Reads a line of an entry.
    pub fn read_line(&mut self) -> Result<Line> {
        let bytes = match self.read_bytes() {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(Line::Cancelled),
            bytes => bytes.context("can't read a line of <stdin>")?,
        };
        Ok(match decode_source(NAME, &bytes) {
            Ok(text) if text.is_empty() => Line::End,
            Ok(text) => {
                let line = text.strip_suffix('\n').unwrap_or(&text);
                Line::Text(line.strip_suffix('\r').unwrap_or(line).to_owned())
            }
            Err(error) => Line::Undecodable(error.into()),
        })
    }

    /// Reads no further than the end of a line. UTF-16 is given as UTF-8.
    pub fn read_for_script(&mut self) -> io::Result<Vec<u8>> {
        if self.utf16.is_some() {
            let text = decode_source(NAME, &self.read_bytes()?);
            return Ok(text.map_err(|_| io::Error::other("it is not valid UTF-16"))?.into());
        }
        let mut piece = Vec::new();
        read_piece(&mut piece, usize::MAX)?;
        Ok(piece)
    }

    /// The bytes of a line and its ending, after the input's byte order mark if it is UTF-16.
    fn read_bytes(&mut self) -> io::Result<Vec<u8>> {
        let mut line = self.utf16.map_or(Vec::new(), |utf16| utf16.mark.to_vec());
        while !self.is_whole(&line) {
            // In UTF-16 the byte 10 may be half of anything, so the other half is read alone.
            let most = if line.ends_with(b"\n") && line.len() % 2 == 1 { 1 } else { usize::MAX };
            match read_piece(&mut line, most) {
                Ok(0) => break,
                Err(error) if is_final(&error) => return Err(error),
                _ if line.len() as u64 > MOST_SOURCE_BYTES => {
                    return Err(files::too_large(MOST_SOURCE_BYTES));
                }
                _ => {}
            }
            if !self.has_begun {
                self.utf16 = BYTE_ORDERS.into_iter().find(|order| line.starts_with(order.mark));
            }
        }
        self.has_begun = true;
        Ok(line)
    }

    fn is_whole(&self, line: &[u8]) -> bool {
        match self.utf16 {
            Some(utf16) => line.len().is_multiple_of(2) && line.ends_with(utf16.line_feed),
            None => line.ends_with(b"\n"),
        }
    }
}

/// Whether a failed read should not be tried again.
fn is_final(error: &io::Error) -> bool {
    error.kind() != ErrorKind::Interrupted || signals::received().is_some()
}

/// Adds up to `most` of the bytes that have come, as far as a byte 10, and gives their count. Unlike
/// `read_until`, it returns when a signal comes.
fn read_piece(line: &mut Vec<u8>, most: usize) -> io::Result<usize> {
    let mut input = io::stdin().lock();
    let ready = input.fill_buf()?;
    let count = (&ready[..ready.len().min(most)]).read_until(b'\n', line)?;
    input.consume(count);
    Ok(count)
}
