//! The operations on paths from which all use of files is built.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Where a path is looked up.
#[derive(Clone)]
pub(crate) enum Root {
    /// Anywhere that the process can reach.
    Whole,
}

/// How a file is opened.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// To write to a file that exists, which is left as it is.
    Change,
    /// To write to the end of a file, which is made if need be.
    Append,
    /// To write to a file that is emptied or made.
    Create,
    /// To write to a file that must not exist yet. No other user can open a private one.
    New { is_private: bool },
}

impl Root {
    pub fn open(&self, path: &Path, mode: Mode) -> io::Result<File> {
        let mut options = File::options();
        match mode {
            Mode::Change => options.write(true),
            Mode::Append => options.append(true).create(true),
            Mode::Create => options.write(true).create(true).truncate(true),
            Mode::New { .. } => options.write(true).create_new(true),
        };
        #[cfg(unix)]
        if let Mode::New { is_private: true } = mode {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        options.open(path)
    }

    /// What a symbolic link holds, if the path names one.
    pub fn link(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }
}
