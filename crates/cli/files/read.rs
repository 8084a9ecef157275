//! Reading programs and listings, up to a size.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cheney_vm::{HostError, ModuleLoader, Program, decode_source};

use super::{is_standard_stream, name_of, protect};
use crate::snippet;

/// The compiler's own limit, which is applied here too so that a larger file is never read.
pub const MOST_SOURCE_BYTES: u64 = 32 << 20;

/// The limit on bytecode, and on its text form.
const MOST_BYTES: u64 = 512 << 20;

/// Enough of a file to tell whether it is bytecode.
const START_BYTES: u64 = 64;

/// A program, and the files that it came from.
pub struct Loaded {
    /// The program, verified.
    pub program: Program,
    /// What no output may overwrite.
    pub in_use: Vec<PathBuf>,
}

impl Loaded {
    /// Refuses an output path that names a file that is in use.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        self.in_use.iter().try_for_each(|kept| protect(kept, output))
    }
}

/// Notes the name of each file that is imported.
struct Recording<'a> {
    loader: &'a mut dyn ModuleLoader,
    files: Vec<PathBuf>,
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

/// Reads source or bytecode, told apart by the magic number.
pub fn read_program(path: &Path) -> Result<Contents> {
    let name = name_of(path);
    let bytes = read_within(path, |start| match Program::is_bytecode(start) {
        true => MOST_BYTES,
        false => MOST_SOURCE_BYTES,
    })?;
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
    let mut loader = Recording { loader, files: vec![path.to_owned()] };
    let program = match read_program(path)? {
        Contents::Source(source) => Program::compile_with(&name_of(path), &source, &mut loader)?,
        Contents::Bytecode(program) => program,
    };
    Ok(Loaded { program, in_use: loader.files })
}

/// Loads the code of `-e`, and its imports.
pub fn load_code(code: &str, loader: &mut dyn ModuleLoader) -> Result<Loaded> {
    let mut loader = Recording { loader, files: Vec::new() };
    let program = snippet::compile("<code>", code, &mut loader)?;
    Ok(Loaded { program, in_use: loader.files })
}

/// Reads a file, or standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_within(path, |_| MOST_BYTES)
}

/// Reads up to a limit, which may depend on how the file starts.
fn read_within(path: &Path, limit: fn(&[u8]) -> u64) -> Result<Vec<u8>> {
    let bytes = if is_standard_stream(path) {
        read_bounded(io::stdin().lock(), 0, limit)
    } else {
        File::open(path).and_then(|file| read_bounded(&file, file.metadata()?.len(), limit))
    };
    bytes.with_context(|| format!("can't read {}", name_of(path)))
}

fn read_bounded(reader: impl Read, expected: u64, limit: fn(&[u8]) -> u64) -> io::Result<Vec<u8>> {
    let (mut bytes, mut reader) = (Vec::new(), reader.take(START_BYTES));
    let start = reader.read_to_end(&mut bytes)? as u64;
    let limit = limit(&bytes);
    if expected > limit {
        return Err(too_large(limit));
    }
    // A terminal that has reported the end once would wait if it were asked again.
    if start == START_BYTES {
        bytes.try_reserve_exact(expected.saturating_sub(start) as usize)?;
        reader.set_limit(limit + 1 - start);
        reader.read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

/// The error for input of more than `limit` bytes.
pub fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20))
}
