//! Reading text and bytes from standard input or a file.

use std::collections::VecDeque;
use std::io::{self, BufRead, ErrorKind, Read};

use super::decoding::{Decoding, Progress};
use super::flush;
use super::scratch::{PAYMENT_BYTES, Scratch, with_scratch};
use super::string_search::line_end;
use crate::machine::Machine;
use crate::runtime::{BYTES_PER_UNIT, Cause, Fault, Result, Slot};

/// A source of bytes, with the state that is needed to read it as text.
pub(super) struct Reader<'a> {
    /// The source's name, for error messages.
    pub name: &'a str,
    pub source: &'a mut dyn BufRead,
    pub decoding: &'a mut Decoding,
    /// Adds to the error for undecodable text how an encoding can be named.
    pub advise: fn(&mut Fault),
    /// Whether the host may read the source too, so that nothing past the end of a line may be
    /// taken.
    pub is_shared: bool,
    pub pausing: Pausing,
    /// How many more bytes the source has at hand. When they are used up a read may wait, so the
    /// output is flushed first. It is `None` if no flush is due.
    pub until_flush: Option<usize>,
}

/// What a read does if its task is asked to pause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pausing {
    /// The read runs to its end, since it can't be restarted.
    Refused,
    /// The read puts back what it has taken, and fails.
    Allowed,
    /// The read has paused, and must be repeated when the task resumes.
    Happened,
}

/// A source whose reads fail with `Interrupted` after an interrupt or a request to pause.
///
/// Ctrl-C also kills whatever writes to a pipe, and a hang-up ends a terminal's input. So an end or
/// a failure that comes with such a request is not the input's own, and is not passed on.
struct Interruptible<'a> {
    source: &'a mut dyn BufRead,
    machine: &'a Machine,
    can_pause: bool,
    /// At 0, a read fails in the same way, so that the reader can flush the output.
    until_flush: &'a mut Option<usize>,
}

impl BufRead for Interruptible<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let fuel = &self.machine.fuel;
        let is_stopping = fuel.signals.is_raised() || (self.can_pause && fuel.is_pause_requested());
        if is_stopping || *self.until_flush == Some(0) {
            return Err(ErrorKind::Interrupted.into());
        }
        match self.source.fill_buf() {
            Ok([]) | Err(_) if fuel.signals.is_raised() => Err(ErrorKind::Interrupted.into()),
            outcome => outcome,
        }
    }

    fn consume(&mut self, count: usize) {
        *self.until_flush = self.until_flush.map(|bytes| bytes.saturating_sub(count));
        self.source.consume(count);
    }
}

impl Read for Interruptible<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// The fault for a failed read of the source `name`. A script can't catch the refusal of a source
/// that is not the one it was reading, since it would then finish with only a part of its input.
#[cold]
pub(super) fn read_failure(machine: &mut Machine, name: &str, error: &io::Error) -> Fault {
    let mut fault = unreadable(name, error);
    if cheney_files::is_wrong_input(error) {
        fault.cause = Cause::WrongInput;
    }
    machine.halt(fault)
}

fn unreadable(name: &str, error: &io::Error) -> Fault {
    Fault::io(&format!("Can't read {name}"), error)
}

impl Reader<'_> {
    fn undecodable(&self, reason: String) -> Fault {
        let mut fault = unreadable(self.name, &io::Error::new(ErrorKind::InvalidData, reason));
        (self.advise)(&mut fault);
        fault
    }

    /// Handles a failed read. `Ok` means that the read should be tried again.
    #[cold]
    fn recover(&mut self, machine: &mut Machine, error: &io::Error) -> Result<()> {
        if error.kind() != ErrorKind::Interrupted {
            return Err(read_failure(machine, self.name, error));
        }
        if self.until_flush.take_if(|bytes| *bytes == 0).is_some() {
            flush(machine)?;
        }
        machine.poll_interrupt()?;
        if self.pausing == Pausing::Allowed && machine.fuel.is_pause_requested() {
            self.pausing = Pausing::Happened;
            return Err(read_failure(machine, self.name, error));
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self, machine: &mut Machine, by_line: bool) -> Result<Progress> {
        loop {
            let can_pause = self.pausing == Pausing::Allowed;
            let source = &mut Interruptible {
                source: self.source,
                machine,
                can_pause,
                until_flush: &mut self.until_flush,
            };
            match self.decoding.advance(source, by_line && self.is_shared) {
                Ok(progress) => return Ok(progress),
                Err(error) => self.recover(machine, &error)?,
            }
        }
    }

    /// Waits until the source has bytes or has ended, and gives how many it has ready.
    pub fn await_source(&mut self, machine: &mut Machine) -> Result<usize> {
        loop {
            let can_pause = self.pausing == Pausing::Allowed;
            let mut source = Interruptible {
                source: self.source,
                machine,
                can_pause,
                until_flush: &mut self.until_flush,
            };
            match source.fill_buf().map(<[u8]>::len) {
                Ok(length) => return Ok(length),
                Err(error) => self.recover(machine, &error)?,
            }
        }
    }

    /// Whether a read has failed only because the program is stopping. What it had gathered must
    /// then be put back, for a later run or a `finally` block to read.
    fn is_stopping(&self, fault: &Fault) -> bool {
        self.pausing == Pausing::Happened
            || matches!(fault.cause, Cause::Interrupted | Cause::Output)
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
        if is_return && let Err(fault) = self.skip_line_feed(machine) {
            if self.is_stopping(&fault) {
                self.decoding.put_back_text(&format!("{}\r", machine.text_at(line).as_str()));
            }
            return Err(fault);
        }
        Ok(line)
    }

    /// Reads a line in pieces. A line that can't be decoded is still read to its end, so that a
    /// script which catches the error goes on from the next line.
    fn gather_line(&mut self, machine: &mut Machine) -> Result<Slot> {
        with_scratch(machine, |machine, scratch| {
            let mut line = PartialLine::default();
            if let Err(fault) = self.read_to_line_end(machine, scratch, &mut line) {
                match line.flaw {
                    _ if !self.is_stopping(&fault) => {}
                    Some(flaw) => self.decoding.put_back(flaw),
                    None => {
                        self.decoding.put_back_text(&String::from_iter(line.ending));
                        self.decoding.put_back_text(&scratch.text);
                    }
                }
                return Err(fault);
            }
            scratch.reserve_text(machine, 0)?;
            match line.flaw {
                Some(reason) => Err(self.undecodable(reason)),
                None if line.ending.is_none() && scratch.text.is_empty() => Ok(machine.nil()),
                None => scratch.finish(machine),
            }
        })
    }

    fn read_to_line_end(
        &mut self,
        machine: &mut Machine,
        scratch: &mut Scratch,
        line: &mut PartialLine,
    ) -> Result<()> {
        while line.ending.is_none() {
            match self.advance(machine, true)? {
                Progress::Ended => break,
                Progress::Undecodable(reason) => {
                    machine.spend(1)?;
                    line.flaw.get_or_insert(reason);
                }
                Progress::Ready => {
                    let ready = self.decoding.ready();
                    let length = line_end(ready).unwrap_or(ready.len());
                    scratch.write(machine, &ready[..length])?;
                    line.ending = ready[length..].chars().next();
                    self.decoding.consume(length + line.ending.map_or(0, char::len_utf8));
                }
            }
        }
        if line.ending == Some('\r') {
            if line.flaw.is_some() {
                // A decoding error can be put back only at the start of an unfinished line.
                self.pausing = Pausing::Refused;
            }
            self.skip_line_feed(machine)?;
        }
        Ok(())
    }

    /// Pushes all the text that is left.
    pub fn all(&mut self, machine: &mut Machine) -> Result<Slot> {
        with_scratch(machine, |machine, scratch| match self.read_to_end(machine, scratch) {
            Ok(()) => scratch.finish(machine),
            Err(fault) => {
                if self.is_stopping(&fault) {
                    self.decoding.put_back_text(&scratch.text);
                }
                Err(fault)
            }
        })
    }

    fn read_to_end(&mut self, machine: &mut Machine, scratch: &mut Scratch) -> Result<()> {
        while self.has_text(machine, false)? {
            scratch.write(machine, self.decoding.ready())?;
            self.decoding.consume(self.decoding.ready().len());
        }
        Ok(())
    }

    /// Pushes the next code point, or -1.
    pub fn code_point(&mut self, machine: &mut Machine) -> Result<Slot> {
        self.has_text(machine, true)?;
        let next = self.decoding.ready().chars().next();
        self.decoding.consume(next.map_or(0, char::len_utf8));
        Ok(machine.number(next.map_or(-1.0, |character| u32::from(character).into())))
    }

    /// Pushes all the bytes that are left. `expected` is their likely number.
    pub fn bytes(&mut self, machine: &mut Machine, expected: usize) -> Result<Slot> {
        machine.spend_on_bytes(expected)?;
        let bytes = machine.bytes(expected)?;
        let outcome = self.append_rest(machine, bytes, expected / BYTES_PER_UNIT);
        if outcome.as_ref().is_err_and(|fault| self.is_stopping(fault)) {
            self.decoding.put_back_bytes(machine.bytes_at(bytes));
        }
        outcome.map(|()| bytes)
    }

    fn append_rest(&mut self, machine: &mut Machine, bytes: Slot, mut paid: usize) -> Result<()> {
        // The rest of a line that was begun as text has been taken from the source already.
        while self.decoding.is_within_line() && self.has_text(machine, true)? {
            machine.bytes_append(bytes, self.decoding.ready().as_bytes())?;
            self.decoding.consume(self.decoding.ready().len());
        }
        machine.bytes_append(bytes, self.decoding.unread.make_contiguous())?;
        self.decoding.unread = VecDeque::new();
        loop {
            // The total depends only on the length, and not on the pieces that it came in.
            let due = paid.max(machine.bytes_at(bytes).len() / BYTES_PER_UNIT);
            machine.spend(due - std::mem::replace(&mut paid, due))?;
            let length = self.await_source(machine)?;
            if length == 0 {
                return Ok(());
            }
            // The piece is in the source's buffer, so this doesn't wait.
            machine.bytes_append(bytes, self.source.fill_buf().unwrap_or_default())?;
            self.source.consume(length);
            self.until_flush = self.until_flush.map(|bytes| bytes.saturating_sub(length));
        }
    }
}

/// What is known of a line that is being gathered, besides its text.
#[derive(Default)]
struct PartialLine {
    flaw: Option<String>,
    ending: Option<char>,
}
