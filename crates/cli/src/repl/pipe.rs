//! Lines from a pipe or a file. Like source, they are UTF-8, or UTF-16 with a byte order mark.

use std::io::{self, BufRead, ErrorKind};

use anyhow::{Context, Result};
use cheney_vm::decode_source;

use super::NAME;
use super::input::Line;
use crate::files::{self, MAX_SOURCE_BYTES};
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

/// Standard input, when it is not a terminal.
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

    /// Reads for a script, no further than the end of a line. UTF-16 is converted to UTF-8.
    pub fn read_for_script(&mut self) -> io::Result<Vec<u8>> {
        if self.utf16.is_some() {
            let text = decode_source(NAME, &self.read_bytes()?);
            return Ok(text.map_err(|_| io::Error::other("it is not valid UTF-16"))?.into());
        }
        let mut piece = Vec::new();
        read_piece(&mut piece, usize::MAX)?;
        Ok(piece)
    }

    /// Reads a line with its ending. A UTF-16 line gets the input's byte order mark in front, so
    /// that it can be decoded by itself.
    fn read_bytes(&mut self) -> io::Result<Vec<u8>> {
        let mut line = self.utf16.map_or(Vec::new(), |utf16| utf16.mark.to_vec());
        while !self.is_whole(&line) {
            // In UTF-16, a `\n` byte may be half of any code unit. The other half is read alone, so
            // that the read can't pass the end of the line.
            let limit = if line.ends_with(b"\n") && line.len() % 2 == 1 { 1 } else { usize::MAX };
            match read_piece(&mut line, limit) {
                Ok(0) => break,
                Err(error) if is_final(&error) => return Err(error),
                _ if line.len() as u64 > MAX_SOURCE_BYTES => {
                    return Err(files::too_large(MAX_SOURCE_BYTES));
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

/// Appends up to `limit` available bytes to `line`, stopping after a `\n` byte, and returns their
/// count. Unlike `read_until`, it returns when a signal arrives.
fn read_piece(line: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    let mut input = io::stdin().lock();
    let ready = input.fill_buf()?;
    let count = (&ready[..ready.len().min(limit)]).read_until(b'\n', line)?;
    input.consume(count);
    Ok(count)
}
