//! `io` and `getc`: standard input, and whole files.

use std::io::{self, BufReader};
use std::path::Path;

use super::decoding::{Decoding, encoding_argument};
use super::definitions::native;
use super::files::{self, Access, Mode, Root};
use super::path::Place;
use super::reader::{Pausing, Reader};
use super::{flush, lines, output};
use crate::machine::Machine;
use crate::runtime::{Arguments, Definition, Fault, Result, Slot};

pub(super) static MEMBERS: [Definition; 9] = [
    native("readLine", 0, 0, |machine, arguments| {
        read_input(machine, arguments, |reader, machine| reader.line(machine))
    }),
    native("readAll", 0, 0, |machine, arguments| {
        read_input(machine, arguments, |reader, machine| reader.all(machine))
    }),
    native("write", 1, 1, output::write),
    native("readFile", 1, 2, read_file),
    native("readBytes", 0, 1, read_bytes),
    native("lines", 1, 2, lines::open),
    native("writeFile", 2, 2, |machine, arguments| write_file(machine, arguments, files::write)),
    native("writeBytes", 2, 2, |machine, arguments| {
        machine.bytes_argument(arguments, 1)?;
        write_file(machine, arguments, files::write)
    }),
    native("appendFile", 2, 2, |machine, arguments| write_file(machine, arguments, files::append)),
];

/// How much of a file is asked for at once.
pub(super) const BUFFER_BYTES: usize = 32 << 10;

/// Lends standard input to a function, once any prompt has been shown.
fn read_input(
    machine: &mut Machine,
    arguments: Arguments,
    read: fn(&mut Reader, &mut Machine) -> Result<Slot>,
) -> Result<Slot> {
    flush(machine)?;
    let source = machine.world.input.take();
    let mut source = source.ok_or_else(|| machine.not_granted(arguments, "standard input"))?;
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
    };
    let result = read(&mut reader, machine);
    let has_paused = reader.pausing == Pausing::Happened;
    (machine.world.input, machine.world.decoding) = (Some(source), Some(decoding));
    if has_paused {
        machine.pop_to(arguments.this() + 1);
        return machine.call_again(arguments);
    }
    result
}

pub(super) fn getc(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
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
    let mut reader = Reader { name, source, decoding, advise, is_shared: false, pausing };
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
