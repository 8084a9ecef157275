//! `io.lines`: a fiber of the prelude, which yields the lines of an open file.
//!
//! An open file is an opaque object whose one slot holds the file. Scripts never see it.

use std::path::Path;
use std::sync::Arc;
use std::{io, iter};

use cheney_files::{Access, Fingerprint, HEAD_BYTES, Kind, Likeness, Mode};

use super::bookmark::{Bookmark, Feed, Fields, Source, bytes_before_wait, write_field};
use super::decoding::{Decoding, encoding_argument};
use super::io::BUFFER_BYTES;
use super::path::{PATH_FUEL, Place};
use super::reader::{Pausing, Reader, read_failure};
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, HostData, HostValue, OpaqueKind, Result, Slot, Val};
use crate::saving::Lacking;

builtins! {
    pub(super) static METHODS {
        /// Yields each line, and then closes the file.
        yieldLines() -> Nil, Calls = PreludeMethod("OpenFileMethods");
        /// Gives the next line, nil at the end, or false if it must be called again.
        nextLine() -> String | Nil | Bool, Io = Native(next_line);
        /// Closes the file.
        close() -> Nil, Io = Native(close);
    }
}

/// The bytes of a file that one unit of fuel pays to check, when a state is restored.
const CHECKED_BYTES_PER_UNIT: u64 = 4096;

struct OpenFile {
    names: Arc<Names>,
    state: State,
}

struct Names {
    /// The path as the script gave it, and the same in quotes.
    given: String,
    quoted: String,
    /// The absolute path, by which a run in another working folder finds the file.
    absolute: String,
}

enum State {
    Open(Box<Reading>),
    /// A copy in a fork, which has been granted no files. It can be saved, but not read.
    Copied(Box<Bookmark>),
    /// A stream in a restored VM. Opening one may wait, so that is left to the next read.
    Unopened(Box<Bookmark>),
    /// Closed. `next_line` also leaves this here while it has taken the `Reading` out.
    Closed,
}

struct Reading {
    names: Arc<Names>,
    feed: Feed,
    decoding: Decoding,
}

impl Names {
    fn new(given: &str, absolute: &str) -> Arc<Names> {
        let quoted = format!("'{given}'");
        Arc::new(Names { given: given.to_owned(), quoted, absolute: absolute.to_owned() })
    }
}

impl State {
    fn open(names: &Arc<Names>, source: Source, decoding: Decoding) -> State {
        State::Open(Box::new(Reading { names: names.clone(), feed: source.buffered(), decoding }))
    }

    fn bookmark(&self) -> Option<Box<Bookmark>> {
        match self {
            State::Open(open) => Some(Box::new(Bookmark::new(&open.feed, &open.decoding, false))),
            State::Copied(bookmark) | State::Unopened(bookmark) => Some(bookmark.clone()),
            State::Closed => None,
        }
    }
}

impl HostData for OpenFile {
    fn duplicate(&self) -> Result<HostValue> {
        let state = self.state.bookmark().map_or(State::Closed, State::Copied);
        Ok(HostValue::new(OpenFile { names: self.names.clone(), state }))
    }

    fn owned_bytes(&self) -> Option<usize> {
        let buffers = match &self.state {
            State::Open(open) => size_of::<Reading>() + BUFFER_BYTES + open.decoding.owned_bytes(),
            State::Copied(bookmark) | State::Unopened(bookmark) => {
                size_of::<Bookmark>() + bookmark.decoding.owned_bytes()
            }
            State::Closed => 0,
        };
        let heads = if buffers > 0 { 2 * HEAD_BYTES } else { 0 };
        Some(2 * self.names.quoted.len() + self.names.absolute.len() + buffers + heads)
    }
}

pub(super) fn open(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "read", Access::Read)?;
    let decoding = Decoding::new(encoding_argument(machine, arguments, 1)?.new_decoder());
    let file = place.open(machine, |_, root, path| root.open(path, Mode::Read))?;
    let absolute = std::path::absolute(&place.name).unwrap_or_default();
    let names = Names::new(&place.name, absolute.to_str().unwrap_or_default());
    let state = State::open(&names, Source::new(file), decoding);
    let opaque = push_file(machine, OpenFile { names, state })?;
    let method = machine.get_property(opaque, "yieldLines", &mut ())?;
    machine.fiber(method)
}

fn push_file(machine: &mut Machine, file: OpenFile) -> Result<Slot> {
    let owned = file.owned_bytes().unwrap_or(0);
    let data = machine.data(HostValue::new(file), owned)?;
    machine.opaque(OpaqueKind::OpenFile, &[data], iter::empty())
}

#[inline(always)]
fn file_in(machine: &mut Machine, data: Slot) -> &mut OpenFile {
    machine.host_data_mut(data).expect("it holds an open file")
}

fn next_line(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let data = machine.opaque_at(arguments.this()).get(0).push();
    let mut open = match std::mem::replace(&mut file_in(machine, data).state, State::Closed) {
        State::Open(open) => open,
        other => {
            file_in(machine, data).state = other;
            return open_stream(machine, data).map(|()| machine.boolean(false));
        }
    };
    let advise = |fault: &mut Fault| {
        fault.message += " An encoding can be named, as in io.lines(path, \"latin1\").";
    };
    let Reading { names, feed: source, decoding } = &mut *open;
    let is_unproven = source.get_ref().is_unproven();
    let until_flush = bytes_before_wait(source);
    let (name, pausing) = (&names.quoted, Pausing::Allowed);
    let mut reader =
        Reader { name, source, decoding, advise, is_shared: false, pausing, until_flush };
    // What was read ahead must not be used if the rest will be refused.
    let proof = if is_unproven { reader.await_source(machine) } else { Ok(0) };
    let line = proof.and_then(|_| reader.line(machine));
    let has_paused = reader.pausing == Pausing::Happened;
    file_in(machine, data).state = State::Open(open);
    if has_paused { Ok(machine.boolean(false)) } else { line }
}

/// Opens a restored stream, unless a pause comes first. Any other file that isn't open is an error.
#[cold]
fn open_stream(machine: &mut Machine, data: Slot) -> Result<()> {
    let file = file_in(machine, data);
    let names = file.names.clone();
    let State::Unopened(bookmark) = &file.state else {
        let why = io::Error::other("it was opened in another VM");
        return Err(read_failure(machine, &names.quoted, &why));
    };
    let bookmark = bookmark.clone();
    let is_rest = machine.world.is_input_the_rest;
    let source = match bookmark.decoding.has_ended {
        true => Ok(Source::Stream(Box::new(io::empty()))),
        false => open_granted(machine, &names.given, false)
            .and_then(|it| it.after_stream(&bookmark, is_rest)),
    };
    let source = match source {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => {
            return machine.poll_interrupt();
        }
        source => source.map_err(|error| read_failure(machine, &names.quoted, &error))?,
    };
    set_state(machine, data, State::open(&names, source, Decoding::resume(bookmark.decoding)))
}

fn close(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let data = machine.opaque_at(arguments.this()).get(0).push();
    set_state(machine, data, State::Closed)?;
    Ok(machine.nil())
}

fn set_state(machine: &mut Machine, data: Slot, state: State) -> Result<()> {
    file_in(machine, data).state = state;
    machine.note_host_change(data);
    machine.flush_host_charges()
}

/// What a saved state holds of an open file: its paths and, unless it is closed, its bookmark.
pub(super) fn stored(data: Val) -> io::Result<Vec<u8>> {
    let file: &OpenFile = data.host_data().expect("it holds an open file");
    let mut bytes = Vec::new();
    write_field(&mut bytes, file.names.given.as_bytes());
    write_field(&mut bytes, file.names.absolute.as_bytes());
    file.state.bookmark().map_or(Ok(()), |bookmark| bookmark.write(&mut bytes))?;
    Ok(bytes)
}

/// Pushes the open file that was [stored]. Gives `None` if the bytes are malformed.
pub(super) fn remake(
    machine: &mut Machine,
    stored: &[u8],
    lacking: Lacking,
) -> Result<Option<Slot>> {
    let mut fields = Fields(stored);
    let Some((given, absolute)) = fields.text().zip(fields.text()) else { return Ok(None) };
    let names = Names::new(given, absolute);
    let state = if fields.0.is_empty() || lacking == Lacking::Placeholder {
        State::Closed
    } else {
        let Some(bookmark) = Bookmark::read(fields) else { return Ok(None) };
        reopen(machine, &names, bookmark)?
    };
    push_file(machine, OpenFile { names, state }).map(Some)
}

fn reopen(machine: &mut Machine, names: &Arc<Names>, bookmark: Bookmark) -> Result<State> {
    let refusal = |why| Fault::runtime(format!("Can't reopen {}: {why}.", names.quoted));
    let Some((fingerprint, offset)) = bookmark.place().map_err(refusal)? else {
        machine.world.grants.files.reach(Path::new(&names.given), Access::Read).map_err(refusal)?;
        return Ok(State::Unopened(Box::new(bookmark)));
    };
    machine.spend_any(PATH_FUEL as u64 + fingerprint.length / CHECKED_BYTES_PER_UNIT)?;
    let find = |path| find_file(machine, path, fingerprint, offset);
    let source = find(&names.given).or_else(|first| find(&names.absolute).map_err(|_| first));
    Ok(State::open(names, source.map_err(refusal)?, Decoding::resume(bookmark.decoding)))
}

/// Opens a file at an offset, if it has the contents that it had.
fn find_file(machine: &Machine, path: &str, old: Fingerprint, offset: u64) -> io::Result<Source> {
    match open_granted(machine, path, true)? {
        Source::File(file, _) if file.compare(old)? == Likeness::Same => {
            Ok(Source::File(file, offset))
        }
        _ => Err(io::Error::other("it has changed since the program was saved")),
    }
}

fn open_granted(machine: &Machine, path: &str, must_be_plain: bool) -> io::Result<Source> {
    if !machine.world.grants.files.reach_any_file() {
        return Err(io::Error::other("the host has not granted access to files"));
    }
    let (root, path) = machine.world.grants.files.reach(Path::new(path), Access::Read)?;
    // Opening a pipe would wait for its writer.
    if must_be_plain && !matches!(root.look(&path)?, Kind::File { .. }) {
        return Err(io::Error::other("it is no longer a plain file"));
    }
    root.open(&path, Mode::Read).map(Source::new)
}
