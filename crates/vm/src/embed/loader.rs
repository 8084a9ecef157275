//! Modules from files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cheney_compiler::{Loader, MAX_SOURCE_BYTES, NoImports};

use super::{HostError, ModuleLoader, Result, decode_source};

/// Reads modules from files. A script can name any file that the process can read, so this is for
/// trusted scripts.
///
/// A path is relative to where the importing file really is, once links have been followed. If no
/// file is there, it is relative to the importer's name.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileLoader;

impl ModuleLoader for FileLoader {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, HostError> {
        let written = NoImports.resolve(importer, path)?;
        let importer = fs::canonicalize(importer).unwrap_or_else(|_| importer.into());
        let real = fs::canonicalize(importer.parent().unwrap_or(Path::new("")).join(path));
        match real.ok().filter(|real| real.is_file()) {
            // Errors show the name as it was written, for as long as that leads to the right file.
            Some(real) if fs::canonicalize(&written).ok().as_ref() != Some(&real) => name_of(real),
            _ => Ok(written),
        }
    }

    fn identity(&mut self, name: &str) -> String {
        fs::canonicalize(name)
            .map_or_else(|_| NoImports.identity(name), |path| path.to_string_lossy().into_owned())
    }

    fn load(&mut self, name: &str) -> Result<String, HostError> {
        let bytes = read_file(name).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => "no such file".to_owned(),
            io::ErrorKind::Other => error.to_string(),
            kind => kind.to_string(),
        })?;
        decode_source(name, &bytes).map_err(|error| error.message().trim_end_matches('.').into())
    }
}

/// The name of a file with no links in its path: from the current folder, if it lies there.
fn name_of(real: PathBuf) -> Result<String, HostError> {
    let current = env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
    let name = real.strip_prefix(current).unwrap_or(&real).to_str();
    Ok(name.ok_or("the path that its link leads to is not valid Unicode")?.to_owned())
}

/// A device or a pipe might never end, so only a plain file is read.
fn read_file(name: &str) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(name)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a file"));
    }
    if metadata.len() > MAX_SOURCE_BYTES as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    fs::read(name)
}
