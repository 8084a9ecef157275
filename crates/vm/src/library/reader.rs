//! Reading text and bytes from standard input or a file.

use std::io::{self, BufRead, ErrorKind, Read};

use super::decoding::{Decoding, Progress};
use super::scratch::{PAYMENT_BYTES, with_scratch};
use super::string_search::line_end;
use crate::machine::{BYTES_PER_UNIT, Fault, Machine, Result, Slot};

/// Bytes that are being read.
pub(super) struct Reader<'a> {
    /// As an error message names it.
    pub name: &'a str,
    pub source: &'a mut dyn BufRead,
    pub decoding: &'a mut Decoding,
    /// Adds to the error for undecodable text how an encoding can be named.
    pub advise: fn(&mut Fault),
    /// Whether someone else may go on reading from the end of a line.
    pub is_shared: bool,
}

/// A source that fails if a signal comes while it is waiting for its first bytes, when to give up
/// loses nothing.
pub(super) struct Impatient<'a> {
    pub source: &'a mut dyn BufRead,
    pub is_untouched: bool,
    pub has_given_up: bool,
}

impl BufRead for Impatient<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match (self.source.fill_buf(), std::mem::take(&mut self.is_untouched)) {
            (Err(error), true) if error.kind() == ErrorKind::Interrupted => {
                self.has_given_up = true;
                Err(ErrorKind::Other.into())
            }
            (outcome, _) => outcome,
        }
    }

    fn consume(&mut self, count: usize) {
        self.source.consume(count);
    }
}

impl Read for Impatient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Reader<'_> {
    fn unreadable(&self, reason: impl std::fmt::Display) -> Fault {
        Fault::runtime(format!("Can't read {}: {reason}.", self.name))
    }

    fn undecodable(&self, reason: String) -> Fault {
        let mut fault = self.unreadable(reason);
        (self.advise)(&mut fault);
        fault
    }

    #[inline]
    fn advance(&mut self, machine: &mut Machine, by_line: bool) -> Result<Progress> {
        loop {
            match self.decoding.advance(self.source, by_line && self.is_shared) {
                Err(error) if error.kind() == ErrorKind::Interrupted => machine.poll_interrupt()?,
                progress => return progress.map_err(|error| self.unreadable(error)),
            }
        }
    }

    /// Takes the LF of a CRLF, if that is what comes next.
    fn skip_line_feed(&mut self, machine: &mut Machine) -> Result<()> {
        match self.advance(machine, true)? {
            Progress::Ready if self.decoding.ready().starts_with('\n') => self.decoding.consume(1),
            Progress::Undecodable(reason) => self.decoding.put_back(reason),
            Progress::Ready | Progress::Ended => {}
        }
        Ok(())
    }

    /// Tells whether there is more text, and fails if what comes next can't be decoded.
    fn has_text(&mut self, machine: &mut Machine, by_line: bool) -> Result<bool> {
        match self.advance(machine, by_line)? {
            Progress::Ready => Ok(true),
            Progress::Ended => Ok(false),
            Progress::Undecodable(reason) => Err(self.undecodable(reason)),
        }
    }

    /// Pushes the next line, or `nil`.
    pub fn line(&mut self, machine: &mut Machine) -> Result<Slot> {
        // Most lines have been decoded whole. Gathering a short one would cost no more fuel.
        let ready = self.decoding.ready();
        let Some(length) = line_end(ready).filter(|&length| length < PAYMENT_BYTES) else {
            return self.gather_line(machine);
        };
        let (line, is_return) =
            (machine.text(&ready[..length])?, ready.as_bytes()[length] == b'\r');
        self.decoding.consume(length + 1);
        if is_return {
            self.skip_line_feed(machine)?;
        }
        Ok(line)
    }

    /// A line that can't be decoded is read to its end all the same, so that a script which catches
    /// the error goes on from the next.
    fn gather_line(&mut self, machine: &mut Machine) -> Result<Slot> {
        with_scratch(machine, |machine, scratch| {
            let (mut flaw, mut ending) = (None, None);
            while ending.is_none() {
                match self.advance(machine, true)? {
                    Progress::Ended => break,
                    Progress::Undecodable(reason) => {
                        machine.spend(1)?;
                        flaw.get_or_insert(reason);
                    }
                    Progress::Ready => {
                        let ready = self.decoding.ready();
                        let length = line_end(ready).unwrap_or(ready.len());
                        scratch.write(machine, &ready[..length])?;
                        ending = ready[length..].chars().next();
                        self.decoding.consume(length + ending.map_or(0, char::len_utf8));
                    }
                }
            }
            if ending == Some('\r') {
                self.skip_line_feed(machine)?;
            }
            scratch.reserve_text(machine, 0)?;
            match flaw {
                Some(reason) => Err(self.undecodable(reason)),
                None if ending.is_none() && scratch.text.is_empty() => Ok(machine.nil()),
                None => scratch.finish(machine),
            }
        })
    }

    /// Pushes all the text that is left.
    pub fn all(&mut self, machine: &mut Machine) -> Result<Slot> {
        with_scratch(machine, |machine, scratch| {
            while self.has_text(machine, false)? {
                scratch.write(machine, self.decoding.ready())?;
                self.decoding.consume(self.decoding.ready().len());
            }
            scratch.finish(machine)
        })
    }

    /// Pushes the next code point, or -1.
    pub fn code_point(&mut self, machine: &mut Machine) -> Result<Slot> {
        self.has_text(machine, true)?;
        let next = self.decoding.ready().chars().next();
        self.decoding.consume(next.map_or(0, char::len_utf8));
        Ok(machine.number(next.map_or(-1.0, |character| u32::from(character).into())))
    }

    /// Pushes all the bytes that are left, of which there are likely to be so many.
    pub fn bytes(&mut self, machine: &mut Machine, expected: usize) -> Result<Slot> {
        machine.spend_on_bytes(expected)?;
        let (bytes, mut paid) = (machine.bytes(expected)?, expected / BYTES_PER_UNIT);
        // The rest of a line that was begun as text has been taken from the source already.
        while self.decoding.is_within_line() && self.has_text(machine, true)? {
            machine.bytes_append(bytes, self.decoding.ready().as_bytes())?;
            self.decoding.consume(self.decoding.ready().len());
        }
        loop {
            // The total depends only on the length, and not on the pieces that it came in.
            let due = paid.max(machine.bytes_at(bytes).len() / BYTES_PER_UNIT);
            machine.spend(due - std::mem::replace(&mut paid, due))?;
            match self.source.fill_buf() {
                Ok([]) => return Ok(bytes),
                Ok(piece) => {
                    let length = piece.len();
                    machine.bytes_append(bytes, piece)?;
                    self.source.consume(length);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => machine.poll_interrupt()?,
                Err(error) => return Err(self.unreadable(error)),
            }
        }
    }
}
