//! `io` and `getc`: standard input, and whole files.

use std::io::{self, BufReader};
use std::path::Path;

use cheney_files::{self as files, Access, Mode, Root};

use super::bookmark::bytes_before_wait;
use super::decoding::{Decoding, encoding_argument};
use super::path::Place;
use super::reader::{Pausing, Reader};
use super::table::builtins;
use super::{flush, lines, output};
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// The standard streams, and whole files.
        io -> Module, Pure = Namespace(MEMBERS);
        /// Gives the next code point of standard input, or -1.
        getc() -> Number, Io = Native(getc);
        /// Writes as print does, to standard error.
        print_error(value) -> Nil, Io = Native(output::print_error);
    }

    static MEMBERS {
        /// Gives the next line of standard input without its ending, or nil at the end.
        readLine() -> String | Nil, Io = Native(read_line);
        /// Gives the rest of standard input.
        readAll() -> String, Io = Native(read_all);
        /// Writes as print does, without the line feed.
        write(value) -> Nil, Io = Native(output::write);
        /// Gives a file's text.
        readFile(path [, encoding]) -> String, Io = Native(read_file);
        /// Gives a file's bytes, or the rest of standard input.
        readBytes([path]) -> Bytes, Io = Native(read_bytes);
        /// Gives a fiber that yields a file's lines.
        lines(path [, encoding]) -> Fiber, Io = Native(lines::open);
        /// Creates or replaces a file, with text in UTF-8.
        writeFile(path, text) -> Nil, Io =
            Native(|machine, arguments| write_file(machine, arguments, files::write));
        /// Creates or replaces a file, with bytes.
        writeBytes(path, bytes) -> Nil, Io = Native(write_bytes);
        /// Adds text or bytes to the end of a file, which it creates if need be.
        appendFile(path, contents) -> Nil, Io =
            Native(|machine, arguments| write_file(machine, arguments, files::append));
    }
}

/// How much of a file is asked for at once.
pub(super) const BUFFER_BYTES: usize = 32 << 10;

/// Lends standard input to a function. Any prompt is shown before a read waits.
fn read_input(
    machine: &mut Machine,
    arguments: Arguments,
    read: fn(&mut Reader, &mut Machine) -> Result<Slot>,
) -> Result<Slot> {
    let until_flush = machine.world.feed().and_then(bytes_before_wait);
    // Nothing tells whether a host's reader would wait.
    if machine.world.feed().is_none() {
        flush(machine)?;
    }
    let source = machine.world.grants.input.take();
    let mut source = source.ok_or_else(|| machine.io_not_granted(arguments, "standard input"))?;
    let mut decoding = machine.world.decoding.take().unwrap_or_default();
    let advise = |fault: &mut Fault| {
        let hint = "An encoding can be named, as in io.readBytes().decode(\"latin1\").";
        fault.hint = Some(hint.to_owned());
    };
    let mut reader = Reader {
        name: "standard input",
        source: &mut *source,
        decoding: &mut decoding,
        advise,
        is_shared: true,
        pausing: Pausing::Allowed,
        until_flush,
    };
    let result = read(&mut reader, machine);
    let has_paused = reader.pausing == Pausing::Happened;
    machine.world.grants.input = Some(source);
    machine.world.decoding = Some(decoding);
    if has_paused {
        machine.pop_to(arguments.this() + 1);
        return machine.call_again(arguments, None);
    }
    result
}

fn read_line(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    match machine.world.take_buffered_line(&mut machine.runtime) {
        Some(line) => line,
        None => read_input(machine, arguments, |reader, machine| reader.line(machine)),
    }
}

fn read_all(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    read_input(machine, arguments, |reader, machine| reader.all(machine))
}

fn getc(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    read_input(machine, arguments, |reader, machine| reader.code_point(machine))
}

/// Lends a file to a function, which is also told its size.
fn read_path(
    machine: &mut Machine,
    arguments: Arguments,
    read: fn(&mut Reader, &mut Machine, usize) -> Result<Slot>,
) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "read", Access::Read)?;
    let decoding = &mut Decoding::new(encoding_argument(machine, arguments, 1)?.new_decoder());
    let file = place.open(machine, |_, root, path| root.open(path, Mode::Read))?;
    let size = file.metadata().ok().filter(|about| about.is_file()).map_or(0, |about| about.len());
    let name = &format!("'{}'", place.name);
    let source = &mut BufReader::with_capacity(BUFFER_BYTES, file);
    let advise = |fault: &mut Fault| {
        let hint = "An encoding can be named, as in io.readFile(path, \"latin1\").";
        fault.hint = Some(hint.to_owned());
    };
    let pausing = Pausing::Refused;
    let mut reader =
        Reader { name, source, decoding, advise, is_shared: false, pausing, until_flush: None };
    read(&mut reader, machine, usize::try_from(size).unwrap_or(usize::MAX))
}

fn read_file(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    read_path(machine, arguments, |reader, machine, _| reader.all(machine))
}

fn read_bytes(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    match arguments.count() {
        0 => read_input(machine, arguments, |reader, machine| reader.bytes(machine, 0)),
        _ => read_path(machine, arguments, |reader, machine, size| reader.bytes(machine, size)),
    }
}

fn write_bytes(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.bytes_argument(arguments, 1)?;
    write_file(machine, arguments, files::write)
}

fn write_file(
    machine: &mut Machine,
    arguments: Arguments,
    write: fn(&Root, &Path, &[u8]) -> io::Result<()>,
) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "write", Access::Write)?;
    let contents = arguments.at(1);
    let length = machine.get(contents).as_bytes_or_text().map(<[u8]>::len);
    let length = length.ok_or_else(|| machine.wrong_type(arguments, "a string", contents))?;
    machine.spend_on_bytes(length)?;
    place.open(machine, |machine, root, path| {
        write(root, path, machine.get(contents).as_bytes_or_text().unwrap_or_default())
    })?;
    Ok(machine.nil())
}
