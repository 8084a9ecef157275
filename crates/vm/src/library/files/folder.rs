//! Folders that a host has granted.
//!
//! A path's text only chooses the folder. The rest of it is looked up from that folder's open
//! handle by cap-std, which refuses any step that would leave it, even while links are changing.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;

use super::grants::Access;
use super::root::{Kind, Mode, Root};

/// A folder and all that is beneath it, to [grant](crate::Builder::allow_folder) to scripts.
///
/// A script names its files as it would any others: by an absolute path, or from the process's
/// working folder. Neither `..` nor a symbolic link can lead out of it, and a link that holds an
/// absolute path is not followed. Clones share one open handle.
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

    /// What is left of an absolute path that starts with this folder, and whether that is so only
    /// by its alias.
    fn rest<'a>(&self, path: &'a Path) -> Option<(&'a Path, bool)> {
        let by_alias = self.alias.as_ref().and_then(|alias| path.strip_prefix(alias).ok());
        by_alias.map(|rest| (rest, true)).or(path.strip_prefix(&self.real).ok().zip(Some(false)))
    }

    /// Whether a path starts with this folder, by its text alone.
    #[doc(hidden)]
    pub fn contains(&self, path: &Path) -> bool {
        absolute(path).is_ok_and(|path| self.rest(&path).is_some())
    }

    /// Opens a plain file in this folder, to read it.
    #[doc(hidden)]
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let (root, rest) = reach(std::slice::from_ref(self), path, Access::Read)?;
        match root.look(&rest)? {
            Kind::File { .. } => root.open(&rest, Mode::Read),
            _ => Err(io::Error::other("not a file")),
        }
    }

    /// The absolute path of something in this folder, with no links in it.
    #[doc(hidden)]
    pub fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        let (_, rest) = reach(std::slice::from_ref(self), path, Access::Read)?;
        Ok(self.real.join(self.handle.canonicalize(rest).map_err(reworded)?))
    }
}

/// Makes a path absolute. The working folder's path has no links, so each `..` at the start can be
/// taken off it.
fn absolute(path: &Path) -> io::Result<PathBuf> {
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
pub(super) fn reach(
    folders: &[Folder],
    path: &Path,
    access: Access,
) -> io::Result<(Root, PathBuf)> {
    if path.as_os_str().is_empty() {
        return Err(ErrorKind::NotFound.into());
    }
    let path = absolute(path)?;
    let around = || folders.iter().filter_map(|folder| Some((folder, folder.rest(&path)?)));
    // An alias may be a link that leaves the other folders. After that, the outermost reaches most.
    let chosen = around()
        .filter(|(folder, _)| folder.is_writable || access == Access::Read)
        .max_by_key(|&(_, (rest, is_by_alias))| (is_by_alias, rest.as_os_str().len()));
    let Some((folder, (rest, _))) = chosen else {
        let read_only = "the host has granted its folder only for reading";
        return Err(around().next().map_or_else(outside, |_| refusal(read_only)));
    };
    let rest = if rest.as_os_str().is_empty() { Path::new(".") } else { rest };
    Ok((Root::Folder(folder.handle.clone()), rest.to_owned()))
}

fn refusal(reason: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, reason)
}

fn outside() -> io::Error {
    refusal("it is outside the folders that the host has granted")
}

/// Puts cap-std's own refusal, which has no code from the system, in the same words as ours.
pub(super) fn reworded(error: io::Error) -> io::Error {
    let is_escape = error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none();
    if is_escape { outside() } else { error }
}
