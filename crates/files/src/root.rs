//! The operations on paths from which all use of files is built.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

#[cfg(folders)]
use crate::folder::reworded;

/// Where a path is looked up.
#[derive(Clone)]
pub enum Root {
    /// Anywhere that the process can reach.
    Whole,
    /// In a folder, which the path can't leave.
    #[cfg(folders)]
    Folder(std::sync::Arc<cap_std::fs::Dir>),
}

/// How a file is opened.
#[derive(Clone, Copy)]
pub enum Mode {
    /// To read.
    Read,
    /// To write to a file that exists, which is left as it is.
    Change,
    /// To write to the end of a file, which is made if need be.
    Append,
    /// To write to a file that is emptied or made.
    Create,
    /// To write to a file that must not exist yet.
    New(#[cfg_attr(not(unix), allow(dead_code))] Privacy),
}

/// Who may open a new file. On Windows its folder decides that.
#[derive(Clone, Copy)]
pub enum Privacy {
    /// Whoever the umask allows.
    Usual,
    /// Only its owner.
    OwnerOnly,
}

impl Privacy {
    #[cfg(unix)]
    pub(crate) fn unix_mode(self) -> u32 {
        match self {
            Privacy::Usual => 0o666,
            Privacy::OwnerOnly => 0o600,
        }
    }
}

/// What a path leads to, once links have been followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A plain file.
    File {
        /// Its length in bytes.
        size: u64,
    },
    /// A folder.
    Folder,
    /// A device, a pipe or a socket.
    Other,
}

impl Kind {
    fn new(is_file: bool, is_folder: bool, size: u64) -> Kind {
        match (is_file, is_folder) {
            (true, _) => Kind::File { size },
            (_, true) => Kind::Folder,
            _ => Kind::Other,
        }
    }
}

/// How a path ends. Rust's `Path` hides this, but a path that ends in a slash or a dot names a folder.
#[cfg(folders)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    Name,
    Slash,
    /// In `.` or `..`, which can't be renamed or removed.
    Dot,
}

#[cfg(folders)]
impl Ending {
    pub fn of(path: &Path) -> Ending {
        let is_separator = |&byte: &u8| std::path::is_separator(byte.into());
        let bytes = path.as_os_str().as_encoded_bytes();
        match bytes.rsplit(is_separator).find(|name| !name.is_empty()) {
            Some(b"." | b"..") => Ending::Dot,
            _ if bytes.last().is_some_and(is_separator) => Ending::Slash,
            _ => Ending::Name,
        }
    }
}

/// A path without the slash at its end, which cap-std would take for `/.`.
#[cfg(folders)]
fn without_slash(path: &Path) -> &Path {
    if Ending::of(path) == Ending::Slash { path.components().as_path() } else { path }
}

/// Fails as the system would, unless a path names a folder that is no link.
#[cfg(folders)]
fn require_folder(root: &cap_std::fs::Dir, path: &Path) -> io::Result<()> {
    if root.symlink_metadata(path).map_err(reworded)?.is_dir() {
        return Ok(());
    }
    #[cfg(unix)]
    return Err(rustix::io::Errno::NOTDIR.into());
    #[cfg(not(unix))]
    Err(io::ErrorKind::NotADirectory.into())
}

/// The options for a mode. `std` and cap-std have the same methods for them, but share no trait.
macro_rules! options {
    ($options:ty, $unix:path, $mode:expr) => {{
        let mut options = <$options>::new();
        match $mode {
            Mode::Read => options.read(true),
            Mode::Change => options.write(true),
            Mode::Append => options.append(true).create(true),
            Mode::Create => options.write(true).create(true).truncate(true),
            Mode::New(_) => options.write(true).create_new(true),
        };
        #[cfg(unix)]
        if let Mode::New(privacy) = $mode {
            <$options as $unix>::mode(&mut options, privacy.unix_mode());
        }
        options
    }};
}

impl Root {
    /// Opens a file.
    pub fn open(&self, path: &Path, mode: Mode) -> io::Result<File> {
        match self {
            // Opening a pipe waits for its other end, and `std` would go on waiting after a signal.
            #[cfg(unix)]
            Root::Whole if matches!(mode, Mode::Read | Mode::Change) => {
                use rustix::fs::OFlags;
                let flags =
                    if matches!(mode, Mode::Read) { OFlags::RDONLY } else { OFlags::WRONLY };
                Ok(rustix::fs::open(path, flags | OFlags::CLOEXEC, rustix::fs::Mode::empty())?
                    .into())
            }
            Root::Whole => {
                options!(fs::OpenOptions, std::os::unix::fs::OpenOptionsExt, mode).open(path)
            }
            #[cfg(folders)]
            Root::Folder(folder) => {
                let options = options!(cap_std::fs::OpenOptions, cap_std::fs::OpenOptionsExt, mode);
                folder.open_with(path, &options).map(cap_std::fs::File::into_std).map_err(reworded)
            }
        }
    }

    /// Opens the folder that holds a path. Only Unix can open a folder as a file.
    pub(crate) fn open_parent(&self, path: &Path) -> io::Result<File> {
        // The final `.` keeps anything but a folder from being opened.
        self.open(&path.parent().unwrap_or(path).join("."), Mode::Read)
    }

    /// Finds what a path leads to, following links.
    pub fn look(&self, path: &Path) -> io::Result<Kind> {
        match self {
            Root::Whole => {
                let about = fs::metadata(path)?;
                Ok(Kind::new(about.is_file(), about.is_dir(), about.len()))
            }
            #[cfg(folders)]
            Root::Folder(folder) => {
                let about = folder.metadata(path).map_err(reworded)?;
                Ok(Kind::new(about.is_file(), about.is_dir(), about.len()))
            }
        }
    }

    /// What a symbolic link holds. For anything else, the error's kind is `InvalidInput`.
    pub fn link(&self, path: &Path) -> io::Result<PathBuf> {
        match self {
            Root::Whole => fs::read_link(path),
            #[cfg(folders)]
            Root::Folder(folder) => folder.read_link_contents(path).map_err(reworded),
        }
    }

    /// The names in a folder, in no order.
    pub fn names(&self, path: &Path) -> io::Result<Box<dyn Iterator<Item = io::Result<OsString>>>> {
        Ok(match self {
            Root::Whole => Box::new(fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()))),
            #[cfg(folders)]
            Root::Folder(folder) => {
                let entries = folder.read_dir(path).map_err(reworded)?;
                Box::new(entries.map(|entry| Ok(entry?.file_name())))
            }
        })
    }

    /// Makes one folder, whose parent must exist.
    pub fn make_folder(&self, path: &Path) -> io::Result<()> {
        match self {
            Root::Whole => fs::create_dir(path),
            #[cfg(folders)]
            Root::Folder(folder) => folder.create_dir(path).map_err(reworded),
        }
    }

    /// Moves `from` to the path `to` in `root`.
    pub fn rename(&self, from: &Path, root: &Root, to: &Path) -> io::Result<()> {
        match (self, root) {
            (Root::Whole, Root::Whole) => fs::rename(from, to),
            #[cfg(folders)]
            (Root::Folder(old), Root::Folder(new)) => {
                // cap-std drops a slash at the end, and would give a file the name of a missing folder.
                if [from, to].into_iter().any(|path| Ending::of(path) == Ending::Slash) {
                    require_folder(old, without_slash(from))?;
                }
                old.rename(from, new, to).map_err(reworded)
            }
            #[cfg(folders)]
            _ => Err(io::ErrorKind::CrossesDevices.into()),
        }
    }

    /// Removes a file or a link.
    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        match self {
            Root::Whole => fs::remove_file(path),
            #[cfg(folders)]
            // cap-std would follow a link before a slash.
            Root::Folder(folder) if Ending::of(path) == Ending::Slash => {
                require_folder(folder, without_slash(path))?;
                Err(io::ErrorKind::IsADirectory.into())
            }
            #[cfg(folders)]
            Root::Folder(folder) => folder.remove_file(path).map_err(reworded),
        }
    }

    /// Removes an empty folder.
    pub fn remove_folder(&self, path: &Path) -> io::Result<()> {
        match self {
            Root::Whole => fs::remove_dir(path),
            #[cfg(folders)]
            Root::Folder(folder) => folder.remove_dir(without_slash(path)).map_err(reworded),
        }
    }
}
