//! Reading programs, and writing results.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cheney_vm::{FileLoader, ModuleLoader, Program, decode_source};

use crate::report::Usage;
use crate::size;

/// Enough for the largest source that compiles, saved as UTF-16.
const MOST_BYTES: u64 = 512 << 20;

/// A program, and the files that it came from.
pub struct Loaded {
    /// The program, verified.
    pub program: Program,
    sources: Vec<PathBuf>,
}

impl Loaded {
    /// Refuses an output path that names one of the program's own files.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        self.sources.iter().try_for_each(|source| protect(source, output))
    }
}

/// Notes the name of each file that is imported.
struct RecordingLoader(Vec<PathBuf>);

impl ModuleLoader for RecordingLoader {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        FileLoader.resolve(importer, path)
    }

    fn identity(&mut self, name: &str) -> String {
        FileLoader.identity(name)
    }

    fn load(&mut self, name: &str) -> Result<String, String> {
        self.0.push(name.into());
        FileLoader.load(name)
    }
}

/// Whether a path is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input file.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Loads source or bytecode, told apart by the magic number.
pub fn load(path: &Path) -> Result<Loaded> {
    let name = name_of(path);
    let bytes = read(path)?;
    let mut loader = RecordingLoader(vec![path.to_owned()]);
    let program = if Program::is_bytecode(&bytes) {
        Program::from_bytes(&bytes).with_context(|| format!("can't load {name}"))?
    } else {
        Program::compile_with(&name, &decode_source(&name, &bytes)?, &mut loader)?
    };
    Ok(Loaded { program, sources: loader.0 })
}

/// Reads a file, or standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = if is_standard_stream(path) {
        read_bounded(io::stdin().lock(), 0)
    } else {
        File::open(path).and_then(|file| read_bounded(&file, file.metadata()?.len()))
    };
    bytes.with_context(|| format!("can't read {}", name_of(path)))
}

fn read_bounded(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if expected <= MOST_BYTES {
        bytes.try_reserve_exact(expected as usize)?;
        if reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is larger than the limit of {}", size::show(MOST_BYTES))))
}

/// Refuses an output path that names the same file as `input`.
pub fn protect(input: &Path, output: &Path) -> Result<()> {
    // Comparing opens both files, which would block on a named pipe.
    let is_file = |path: &Path| !is_standard_stream(path) && path.is_file();
    if is_file(input) && is_file(output) && same_file::is_same_file(input, output).unwrap_or(false)
    {
        let input = input.display();
        bail!(Usage::new(format!("the output would overwrite the input {input}")));
    }
    Ok(())
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).context("can't write the output")
}

/// Writes a file whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_stream(path) {
        return print(bytes);
    }
    replace(path, bytes).with_context(|| format!("can't write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // Renaming would replace a device or a pipe, not write to it.
        return fs::write(path, bytes);
    }
    // A symbolic link stays one.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(target).map(drop).map_err(|failure| failure.error)
}
