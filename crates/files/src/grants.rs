//! Which files a script may use.

use std::io;
use std::path::{Path, PathBuf};

#[cfg(folders)]
use crate::folder::{self, Folder};
use crate::root::Root;

/// What the host has granted of the system's files.
#[derive(Default)]
pub struct Grants {
    /// Whether scripts may read and write any file that the process can.
    pub anywhere: bool,
    /// Whether scripts may read any file that the process can.
    pub reads_anywhere: bool,
    /// The folders that scripts may use.
    #[cfg(folders)]
    pub folders: Vec<Folder>,
}

/// What is to be done with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// To read what the path leads to.
    Read,
    /// To write what the path leads to.
    Write,
    /// To look at the path's last name itself, even if that is a link.
    ReadEntry,
    /// To make, rename or remove the path's last name itself, even if that is a link.
    WriteEntry,
}

impl Access {
    pub(crate) fn is_change(self) -> bool {
        matches!(self, Access::Write | Access::WriteEntry)
    }
}

/// Whether an error is a refusal by the grants, which has no code from the system.
pub fn is_not_granted(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}

impl Grants {
    /// Whether anything has been granted.
    pub fn reach_any_file(&self) -> bool {
        #[cfg(folders)]
        if !self.folders.is_empty() {
            return true;
        }
        self.anywhere || self.reads_anywhere
    }

    /// Gives the root in which to look up a script's path, and the path within that root.
    pub fn reach(&self, path: &Path, access: Access) -> io::Result<(Root, PathBuf)> {
        if self.anywhere || self.reads_anywhere && !access.is_change() {
            return Ok((Root::Whole, path.to_owned()));
        }
        #[cfg(folders)]
        return folder::reach(&self.folders, path, access);
        #[cfg(not(folders))]
        Err(io::ErrorKind::PermissionDenied.into())
    }
}
