//! Folders that a host has granted.
//!
//! Each path is looked up from a folder's open handle by cap-std, which refuses any component that would
//! leave it, even while links are changing. `resolve.rs` chooses the folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;

use crate::grants::{Access, is_not_granted};
use crate::resolve::resolve;
use crate::root::{Kind, Mode, Root};

/// A folder and all that is beneath it, which `Builder::allow_folder` grants to scripts.
///
/// A script names its files as it would any others: by an absolute path, or from the process's
/// working folder. `..` and symbolic links work as usual, so long as the path ends in a granted
/// folder and passes through no other. Clones share one open handle.
#[derive(Clone, Debug)]
pub struct Folder {
    handle: Arc<Dir>,
    /// Its absolute path, with no links in it.
    real: PathBuf,
    /// Its absolute path as the host gave it, if that is different.
    alias: Option<PathBuf>,
    is_writable: bool,
}

impl Folder {
    /// Opens a folder in which scripts may read.
    pub fn read_only(path: impl AsRef<Path>) -> io::Result<Folder> {
        let (real, given) = (fs::canonicalize(&path)?, absolute(path.as_ref())?);
        let handle = Arc::new(Dir::open_ambient_dir(&real, cap_std::ambient_authority())?);
        Ok(Folder { handle, alias: (given != real).then_some(given), real, is_writable: false })
    }

    /// Opens a folder in which scripts may read and write.
    pub fn writable(path: impl AsRef<Path>) -> io::Result<Folder> {
        Ok(Folder { is_writable: true, ..Folder::read_only(path)? })
    }

    pub(crate) fn handle(&self) -> &Dir {
        &self.handle
    }

    pub(crate) fn real(&self) -> &Path {
        &self.real
    }

    pub(crate) fn alias(&self) -> Option<&Path> {
        self.alias.as_deref()
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.is_writable
    }
}

/// Whether a path leads into one of `folders`, whether or not anything is there.
pub fn is_in(folders: &[Folder], path: &Path) -> bool {
    resolve(folders, path, Access::Read).is_ok()
}

/// Opens a plain file in one of `folders`, to read it.
pub fn open_in(folders: &[Folder], path: &Path) -> io::Result<File> {
    let (root, rest) = reach(folders, path, Access::Read)?;
    match root.look(&rest)? {
        Kind::File { .. } => root.open(&rest, Mode::Read),
        _ => Err(io::Error::other("not a file")),
    }
}

/// The absolute path of something in one of `folders`, with no links in it.
pub fn canonical_in(folders: &[Folder], path: &Path) -> io::Result<PathBuf> {
    let (folder, rest) = resolve(folders, path, Access::Read)?;
    Ok(folder.real.join(folder.handle.canonicalize(rest).map_err(reworded)?))
}

/// Makes a path absolute. The working folder's path has no links, so each `..` at the start can be
/// taken off it. Windows takes off every one by the text alone.
pub(crate) fn absolute(path: &Path) -> io::Result<PathBuf> {
    if cfg!(windows) {
        return std::path::absolute(path);
    }
    if !path.is_relative() {
        return Ok(path.to_owned());
    }
    let (mut start, mut rest) = (std::env::current_dir()?, path.components().peekable());
    while let Some(step) = rest.next_if(|it| matches!(it, Component::CurDir | Component::ParentDir))
    {
        if step == Component::ParentDir {
            start.pop();
        }
    }
    start.extend(rest);
    Ok(start)
}

/// Chooses the folder for a path, and gives the rest of the path.
pub(crate) fn reach(
    folders: &[Folder],
    path: &Path,
    access: Access,
) -> io::Result<(Root, PathBuf)> {
    let (folder, rest) = resolve(folders, path, access)?;
    Ok((Root::Folder(folder.handle.clone()), rest))
}

pub(crate) fn refusal(reason: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, reason)
}

pub(crate) fn outside() -> io::Error {
    refusal("it is outside the folders that the host has granted")
}

/// Gives a refusal by cap-std the same wording as one by `resolve.rs`.
pub(crate) fn reworded(error: io::Error) -> io::Error {
    if is_not_granted(&error) { outside() } else { error }
}
