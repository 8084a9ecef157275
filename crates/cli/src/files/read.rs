//! Reading programs and listings, up to a size.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cheney_vm::{HostError, ModuleLoader, Program, Vm, decode_source};

use super::{is_standard_stream, name_of, protect};
use crate::report::Usage;
use crate::snippet;

/// The compiler's own limit, which is applied here too so that a larger file is never read.
pub const MAX_SOURCE_BYTES: u64 = 32 << 20;

/// The limit on bytecode, and on its text form.
const MAX_BYTES: u64 = 512 << 20;

/// Enough of a file to tell whether it is bytecode or a saved state.
const START_BYTES: u64 = 64;

/// A program, and the files that it came from.
pub struct Loaded {
    /// The program, verified.
    pub program: Program,
    /// The files that no output may overwrite.
    pub in_use: Vec<PathBuf>,
}

impl Loaded {
    /// Refuses an output path that names a file that is in use.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        self.in_use.iter().try_for_each(|kept| protect(kept, output))
    }
}

/// A loader that records the name of each file that is imported.
pub struct Recording<'a> {
    /// The loader that does the work.
    pub loader: &'a mut dyn ModuleLoader,
    /// The files that it has been asked for.
    pub files: Vec<PathBuf>,
}

impl ModuleLoader for Recording<'_> {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, HostError> {
        self.loader.resolve(importer, path)
    }

    fn identity(&mut self, name: &str) -> String {
        self.loader.identity(name)
    }

    fn load(&mut self, name: &str) -> Result<String, HostError> {
        self.files.push(name.into());
        self.loader.load(name)
    }
}

/// What a program's file holds.
pub enum Contents {
    /// Text, which has not been compiled.
    Source(String),
    /// Bytecode, which has been verified.
    Bytecode(Program),
}

/// What there is to run.
pub enum Input {
    /// A program, from its start.
    Program(Loaded),
    /// A saved state, which is yet to be read.
    State(StateFile),
}

/// A saved state whose start has been read.
pub struct StateFile(io::Chain<io::Cursor<Vec<u8>>, Box<dyn Read>>);

impl StateFile {
    /// Whether `bytes` have this state's header. The header has a checksum, so it identifies the
    /// state.
    pub fn starts_as(&self, bytes: &[u8]) -> bool {
        bytes.starts_with(self.0.get_ref().0.get_ref())
    }
}

impl Read for StateFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Input {
    /// The program, for a command that has no use for a state.
    pub fn program(self, path: &Path) -> Result<Loaded> {
        match self {
            Input::Program(loaded) => Ok(loaded),
            Input::State(_) => Err(unwanted_state(path)),
        }
    }
}

fn unwanted_state(path: &Path) -> anyhow::Error {
    let name = name_of(path);
    Usage::new(format!("{name} is a saved state, and only a program will do here")).into()
}

/// Reads source or bytecode, told apart by the magic number.
pub fn read_program(path: &Path) -> Result<Contents> {
    let file = Opened::new(path)?;
    if file.is_state() { Err(unwanted_state(path)) } else { contents_of(file) }
}

fn contents_of(file: Opened) -> Result<Contents> {
    let name = name_of(file.path);
    let limit = if Program::is_bytecode(&file.start) { MAX_BYTES } else { MAX_SOURCE_BYTES };
    let bytes = file.read_within(limit)?;
    Ok(if Program::is_bytecode(&bytes) {
        Contents::Bytecode(
            Program::from_bytes(&bytes).with_context(|| format!("can't load {name}"))?,
        )
    } else {
        Contents::Source(decode_source(&name, &bytes)?)
    })
}

/// Loads source and its imports, or bytecode.
pub fn load(path: &Path, loader: &mut dyn ModuleLoader) -> Result<Loaded> {
    open(path, loader)?.program(path)
}

/// Like [`load`], for a file that may also be a saved state.
pub fn open(path: &Path, loader: &mut dyn ModuleLoader) -> Result<Input> {
    let file = Opened::new(path)?;
    if file.is_state() {
        let rest = file.rest.unwrap_or_else(|| Box::new(io::empty()));
        return Ok(Input::State(StateFile(io::Cursor::new(file.start).chain(rest))));
    }
    let mut loader = Recording { loader, files: vec![path.to_owned()] };
    let program = match contents_of(file)? {
        Contents::Source(source) => Program::compile_with(&name_of(path), &source, &mut loader)?,
        Contents::Bytecode(program) => program,
    };
    Ok(Input::Program(Loaded { program, in_use: loader.files }))
}

/// Loads the code of `-e`, and its imports.
pub fn load_code(code: &str, loader: &mut dyn ModuleLoader) -> Result<Loaded> {
    let mut loader = Recording { loader, files: Vec::new() };
    let program = snippet::compile("<code>", code, &mut loader)?;
    Ok(Loaded { program, in_use: loader.files })
}

/// Reads a file that must be source, without decoding it.
pub fn read_source(path: &Path) -> Result<Vec<u8>> {
    let file = Opened::new(path)?;
    if file.is_state() || Program::is_bytecode(&file.start) {
        return Err(Usage::new(format!("{} is not source code", name_of(path))).into());
    }
    file.read_within(MAX_SOURCE_BYTES)
}

/// Reads a file, or standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    Opened::new(path)?.read_within(MAX_BYTES)
}

/// A file whose start has been read.
struct Opened<'p> {
    path: &'p Path,
    start: Vec<u8>,
    /// The unread part, or `None` if the file ended within `start`. A terminal that has reported
    /// its end once would block if it were read again.
    rest: Option<Box<dyn Read>>,
    /// The file's size, or 0 if that is unknown.
    size: u64,
}

impl Opened<'_> {
    fn new(path: &Path) -> Result<Opened<'_>> {
        let open = || {
            let (size, mut rest): (u64, Box<dyn Read>) = match is_standard_stream(path) {
                true => (0, Box::new(io::stdin())),
                false => {
                    File::open(path).and_then(|it| Ok((it.metadata()?.len(), Box::new(it) as _)))?
                }
            };
            let mut start = Vec::new();
            let length = rest.by_ref().take(START_BYTES).read_to_end(&mut start)? as u64;
            io::Result::Ok(Opened {
                path,
                start,
                rest: (length == START_BYTES).then_some(rest),
                size,
            })
        };
        open().with_context(|| format!("can't read {}", name_of(path)))
    }

    /// A file of one byte matches both magic numbers. It counts as truncated bytecode.
    fn is_state(&self) -> bool {
        Vm::is_saved_state(&self.start) && !Program::is_bytecode(&self.start)
    }

    fn read_within(self, limit: u64) -> Result<Vec<u8>> {
        let Opened { path, start: mut bytes, rest, size } = self;
        let read = || {
            if size > limit {
                return Err(too_large(limit));
            }
            if let Some(rest) = rest {
                bytes.try_reserve_exact(size.saturating_sub(START_BYTES) as usize)?;
                rest.take(limit + 1 - START_BYTES).read_to_end(&mut bytes)?;
            }
            if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
        };
        read().with_context(|| format!("can't read {}", name_of(path)))
    }
}

/// The error for input of more than `limit` bytes.
pub fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20))
}
