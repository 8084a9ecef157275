//! `io` and `getc`: standard input, and files.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::Path;

use super::decoding::{Decoding, Progress, encoding_argument};
use super::definitions::native;
use super::files::{self, Access, Mode, Root};
use super::path::Place;
use super::scratch::with_scratch;
use super::string_search::line_end;
use super::{flush, output};
use crate::machine::{Arguments, Definition, Fault, Machine, Result, Slot};

pub(super) static MEMBERS: [Definition; 6] = [
    native("readLine", 0, 0, |machine, arguments| read_input(machine, arguments, read_line)),
    native("readAll", 0, 0, |machine, arguments| read_input(machine, arguments, read_all)),
    native("write", 1, 1, output::write),
    native("readFile", 1, 2, read_file),
    native("writeFile", 2, 2, |machine, arguments| write_file(machine, arguments, files::write)),
    native("appendFile", 2, 2, |machine, arguments| write_file(machine, arguments, files::append)),
];

/// Bytes that are being read as text.
struct Reader<'a> {
    /// As an error message names it.
    name: &'a str,
    source: &'a mut dyn BufRead,
    decoding: &'a mut Decoding,
}

fn unreadable(name: &str, reason: impl Display) -> Fault {
    Fault::runtime(format!("Can't read {name}: {reason}."))
}

impl Reader<'_> {
    fn advance(&mut self, machine: &mut Machine, by_line: bool) -> Result<Progress> {
        loop {
            match self.decoding.advance(self.source, by_line) {
                Err(error) if error.kind() == ErrorKind::Interrupted => machine.poll_interrupt()?,
                progress => return progress.map_err(|error| unreadable(self.name, error)),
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
            Progress::Undecodable(reason) => Err(unreadable(self.name, reason)),
        }
    }
}

/// Lends standard input to a function, once any prompt has been shown.
fn read_input(
    machine: &mut Machine,
    arguments: Arguments,
    read: fn(&mut Machine, &mut Reader) -> Result<Slot>,
) -> Result<Slot> {
    flush(machine)?;
    let source = machine.world.input.take();
    let mut source = source.ok_or_else(|| machine.not_granted(arguments, "standard input"))?;
    let mut decoding = machine.world.decoding.take().unwrap_or_default();
    let mut reader =
        Reader { name: "standard input", source: &mut source, decoding: &mut decoding };
    let result = read(machine, &mut reader);
    (machine.world.input, machine.world.decoding) = (Some(source), Some(decoding));
    result
}

/// A line that can't be decoded is read to its end all the same, so that a script which catches
/// the error goes on from the next.
fn read_line(machine: &mut Machine, reader: &mut Reader) -> Result<Slot> {
    with_scratch(machine, |machine, scratch| {
        let (mut flaw, mut ending) = (None, None);
        while ending.is_none() {
            match reader.advance(machine, true)? {
                Progress::Ended => break,
                Progress::Undecodable(reason) => {
                    machine.spend(1)?;
                    flaw.get_or_insert(reason);
                }
                Progress::Ready => {
                    let ready = reader.decoding.ready();
                    let length = line_end(ready).unwrap_or(ready.len());
                    scratch.write(machine, &ready[..length])?;
                    ending = ready[length..].chars().next();
                    reader.decoding.consume(length + ending.map_or(0, char::len_utf8));
                }
            }
        }
        if ending == Some('\r') {
            reader.skip_line_feed(machine)?;
        }
        scratch.reserve_text(machine, 0)?;
        match flaw {
            Some(reason) => Err(unreadable(reader.name, reason)),
            None if ending.is_none() && scratch.text.is_empty() => Ok(machine.nil()),
            None => scratch.finish(machine),
        }
    })
}

fn read_all(machine: &mut Machine, reader: &mut Reader) -> Result<Slot> {
    with_scratch(machine, |machine, scratch| {
        while reader.has_text(machine, false)? {
            scratch.write(machine, reader.decoding.ready())?;
            reader.decoding.consume(reader.decoding.ready().len());
        }
        scratch.finish(machine)
    })
}

pub(super) fn getc(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    read_input(machine, arguments, |machine, reader| {
        reader.has_text(machine, true)?;
        let next = reader.decoding.ready().chars().next();
        reader.decoding.consume(next.map_or(0, char::len_utf8));
        Ok(machine.number(next.map_or(-1.0, |character| u32::from(character).into())))
    })
}

fn read_file(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "read", Access::Read)?;
    let decoding = &mut Decoding::new(encoding_argument(machine, arguments, 1)?.new_decoder());
    let file = place.open(machine, |_, root, path| root.open(path, Mode::Read))?;
    let (name, source) = (&format!("'{}'", place.name), &mut BufReader::new(file));
    read_all(machine, &mut Reader { name, source, decoding })
}

fn write_file(
    machine: &mut Machine,
    arguments: Arguments,
    write: fn(&Root, &Path, &[u8]) -> io::Result<()>,
) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "write", Access::Write)?;
    machine.spend_on_bytes(machine.text_argument(arguments, 1)?.size().bytes)?;
    place.open(machine, |machine, root, path| {
        write(root, path, machine.text_at(arguments.at(1)).as_str().as_bytes())
    })?;
    Ok(machine.nil())
}
