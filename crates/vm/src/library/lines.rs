//! `io.lines`: a fiber of the prelude, which yields the lines of an open file.
//!
//! An open file is an opaque object whose one slot holds the file. Scripts never see it.

use std::fs::File;
use std::io::BufReader;
use std::iter;
use std::sync::Arc;

use super::decoding::{Decoding, MOST_TEXT_BYTES, encoding_argument};
use super::definitions::native;
use super::files::{Access, Mode};
use super::io::BUFFER_BYTES;
use super::path::Place;
use super::reader::Reader;
use crate::machine::{
    Arguments, Builtin, Definition, Fault, HostData, Machine, OpaqueKind, Result, Slot,
};

pub(super) static METHODS: [Definition; 3] = [
    Definition { name: "yieldLines", builtin: Builtin::PreludeMethod("OpenFileMethods", 0, 0) },
    native("nextLine", 0, 0, next_line),
    native("close", 0, 0, close),
];

struct OpenFile {
    /// In quotes.
    name: Arc<str>,
    /// It is taken out while it is being read.
    source: Option<Box<Source>>,
}

struct Source {
    name: Arc<str>,
    file: BufReader<File>,
    decoding: Decoding,
}

impl HostData for OpenFile {
    /// A fork has been granted nothing, and must not move its parent's place in the file.
    fn duplicate(&self) -> Result<Box<dyn HostData>> {
        Ok(Box::new(OpenFile { name: self.name.clone(), source: None }))
    }

    fn owned_bytes(&self) -> Option<usize> {
        let buffers = size_of::<Source>() + BUFFER_BYTES + MOST_TEXT_BYTES;
        Some(2 * self.name.len() + self.source.as_ref().map_or(0, |_| buffers))
    }
}

/// `io.lines(path[, encoding])`.
pub(super) fn open(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let place = Place::from_argument(machine, arguments, 0, "read", Access::Read)?;
    let decoding = Decoding::new(encoding_argument(machine, arguments, 1)?.new_decoder());
    let file = place.open(machine, |_, root, path| root.open(path, Mode::Read))?;
    let file = BufReader::with_capacity(BUFFER_BYTES, file);
    let name = Arc::<str>::from(format!("'{}'", place.name));
    let source = Box::new(Source { name: name.clone(), file, decoding });
    let file = OpenFile { name, source: Some(source) };
    let owned = file.owned_bytes().unwrap_or(0);
    let data = machine.data(Box::new(file), owned)?;
    let opaque = machine.opaque(OpaqueKind::OpenFile, &[data], iter::empty())?;
    let method = machine.get_property(opaque, "yieldLines", &mut ())?;
    machine.fiber(method)
}

#[inline(always)]
fn file_in(machine: &mut Machine, data: Slot) -> &mut OpenFile {
    machine.host_data_mut(data).expect("it holds an open file")
}

fn next_line(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let data = machine.opaque_at(arguments.this()).get(0).push();
    let file = file_in(machine, data);
    let Some(mut source) = file.source.take() else {
        let name = &file.name;
        return Err(Fault::runtime(format!("Can't read {name}: it was opened in another VM.")));
    };
    let advise = |fault: &mut Fault| {
        fault.message += " An encoding can be named, as in io.lines(path, \"latin1\").";
    };
    let Source { name, file, decoding } = &mut *source;
    let line = Reader { name, source: file, decoding, advise, is_shared: false }.line(machine);
    file_in(machine, data).source = Some(source);
    line
}

fn close(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let data = machine.opaque_at(arguments.this()).get(0).push();
    file_in(machine, data).source = None;
    machine.note_host_change(data);
    machine.settle_hosts()?;
    Ok(machine.nil())
}
