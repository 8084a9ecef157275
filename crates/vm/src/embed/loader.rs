//! Modules from files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use cheney_compiler::{Loader, MAX_SOURCE_BYTES, NoImports};

#[cfg(feature = "folders")]
use super::Folder;
use super::{HostError, ModuleLoader, Result, decode_source};

/// Reads modules from files. A script can name any file that the process can read, so this is for
/// trusted scripts.
///
/// A path is relative to where the importing file really is, once links have been followed.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileLoader;

impl ModuleLoader for FileLoader {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, HostError> {
        resolve(importer, path, |path| fs::canonicalize(path).ok())
    }

    fn identity(&mut self, name: &str) -> String {
        identity(name, fs::canonicalize(name).ok())
    }

    fn load(&mut self, name: &str) -> Result<String, HostError> {
        // A device or a pipe might never end, so only a plain file is opened.
        let file = fs::metadata(name).and_then(|metadata| match metadata.is_file() {
            true => File::open(name),
            false => Err(io::Error::other("not a file")),
        });
        read(name, file)
    }
}

/// Reads modules as [`FileLoader`] does, but only from some folders, which neither `..` nor a link
/// can leave. Its errors don't reveal whether a path outside them exists.
///
/// ```
/// use cheney_vm::{Folder, FolderLoader, Program};
///
/// let mut loader = FolderLoader::new([Folder::read_only("src")?]);
/// let source = r#"import "../secret.lox" as secret;"#;
/// let error = Program::compile_with("src/main.lox", source, &mut loader).unwrap_err();
/// assert!(error.message().contains("outside the folders"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[cfg(feature = "folders")]
#[derive(Clone, Debug)]
pub struct FolderLoader(Vec<Folder>);

#[cfg(feature = "folders")]
impl FolderLoader {
    /// A loader for these folders, and all that is beneath them.
    pub fn new(folders: impl IntoIterator<Item = Folder>) -> FolderLoader {
        FolderLoader(folders.into_iter().collect())
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        cheney_files::canonical_in(&self.0, path).ok()
    }
}

#[cfg(feature = "folders")]
impl ModuleLoader for FolderLoader {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, HostError> {
        let name = resolve(importer, path, |path| self.real_path(path))?;
        // If the importer was named through a link, report a missing file as missing, and not as
        // outside.
        let target = real_target(importer, path);
        let is_inside = |path: &Path| cheney_files::is_in(&self.0, path);
        if !is_inside(name.as_ref()) && is_inside(&target) { name_of(&target) } else { Ok(name) }
    }

    fn identity(&mut self, name: &str) -> String {
        identity(name, self.real_path(name.as_ref()))
    }

    fn load(&mut self, name: &str) -> Result<String, HostError> {
        read(name, cheney_files::open_in(&self.0, name.as_ref()))
    }
}

/// Names the module that `importer` means by `path`. `real_path` follows every link in a path, and
/// gives `None` for a path that is missing or not allowed.
fn resolve(
    importer: &str,
    path: &str,
    real_path: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<String, HostError> {
    let written = NoImports.resolve(importer, path)?;
    let target = real_target(importer, path);
    let real = real_path(&target);
    // Errors show the name as it was written, provided that it leads to the right file.
    if real_path(written.as_ref()) == real { Ok(written) } else { name_of(&real.unwrap_or(target)) }
}

/// Joins a path to the folder in which the importer really is. That folder's own path has no links,
/// so each `..` at the start can be taken off it.
fn real_target(importer: &str, path: &str) -> PathBuf {
    let Ok(mut target) = fs::canonicalize(importer) else {
        return Path::new(importer).parent().unwrap_or(Path::new("")).join(path);
    };
    target.pop();
    let mut components =
        Path::new(path).components().filter(|&it| it != Component::CurDir).peekable();
    while components.next_if_eq(&Component::ParentDir).is_some() {
        target.pop();
    }
    target.extend(components);
    target
}

/// The name to show for a real path. It is relative to the current folder, if the file is beneath
/// that.
fn name_of(real: &Path) -> Result<String, HostError> {
    let current = fs::canonicalize(".").unwrap_or_default();
    let name = real.strip_prefix(current).unwrap_or(real).to_str();
    Ok(name.ok_or("the path that its link leads to is not valid Unicode")?.to_owned())
}

fn identity(name: &str, real: Option<PathBuf>) -> String {
    real.map_or_else(|| NoImports.identity(name), |path| path.to_string_lossy().into_owned())
}

fn read(name: &str, file: io::Result<File>) -> Result<String, HostError> {
    let bytes = file.and_then(read_bytes).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => "no such file".to_owned(),
        _ if error.get_ref().is_some() => error.to_string(),
        kind => kind.to_string(),
    })?;
    decode_source(name, &bytes).map_err(|error| error.message().trim_end_matches('.').into())
}

fn read_bytes(file: File) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MAX_SOURCE_BYTES as u64);
    // A file may hold more than its size says.
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}
