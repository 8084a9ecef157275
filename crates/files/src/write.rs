//! The one way to write a file, which does not lose the old one when it fails.
//!
//! The bytes go to a draft beside the old file, which is given the old one's owner, mode and
//! attributes and then its name. Where that can't be done, or would change more than the contents,
//! the old file is written in place.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::draft::Draft;
use crate::root::{Mode, Privacy, Root};
use crate::{in_place, stream};

/// No system follows more links than this, so opening a longer chain fails.
const MOST_LINKS: usize = 64;

/// What a path leads to.
enum Target {
    /// A stream that was already open.
    Stream(File),
    /// A file that may be written, with its path once links have been followed.
    Old(File, PathBuf),
    /// Nothing yet, at this path.
    Vacant(PathBuf),
}

fn find(root: &Root, path: &Path) -> io::Result<Target> {
    let mut end = path.to_owned();
    for _ in 0..MOST_LINKS {
        if let Some(stream) = matches!(root, Root::Whole).then(|| stream::open(&end)).flatten() {
            return stream.map(Target::Stream);
        }
        let Ok(link) = root.link(&end) else { break };
        end.pop();
        end.push(link);
    }
    match root.open(path, Mode::Change) {
        Ok(file) => refuse_read_only(file).map(|file| Target::Old(file, end)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Target::Vacant(end)),
        Err(error) => Err(error),
    }
}

/// Refuses a file that is marked as read-only, which the system would let the superuser write.
fn refuse_read_only(file: File) -> io::Result<File> {
    match file.metadata() {
        Ok(about) if about.is_file() && about.permissions().readonly() => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "Permission denied (it is read-only)"))
        }
        _ => Ok(file),
    }
}

/// Opens and empties a file that is to be written in pieces. It refuses what [`write()`] refuses.
pub fn create(path: &Path) -> io::Result<File> {
    let root = &Root::Whole;
    match find(root, path)? {
        Target::Stream(stream) => Ok(stream),
        Target::Old(file, _) if !is_plain(&file) => Ok(file),
        _ => root.open(path, Mode::Create),
    }
}

/// Fails if [`write()`] would be refused, and changes nothing.
pub fn try_writing(path: &Path) -> io::Result<()> {
    let root = &Root::Whole;
    match find(root, path)? {
        Target::Vacant(end) => {
            root.open(&end, Mode::New(Privacy::OwnerOnly))?;
            root.remove_file(&end)
        }
        Target::Stream(_) | Target::Old(..) => Ok(()),
    }
}

/// Adds bytes to the end of a file, which is made if need be.
pub fn append(root: &Root, path: &Path, bytes: &[u8]) -> io::Result<()> {
    match find(root, path)? {
        Target::Stream(mut stream) => stream.write_all(bytes),
        Target::Old(mut file, _) if !is_plain(&file) => file.write_all(bytes),
        // On Windows, a file that was opened for appending can't be cut short.
        _ => in_place::append(&root.open(path, Mode::Append)?, bytes, |length| {
            root.open(path, Mode::Change)?.set_len(length)
        }),
    }
}

fn is_plain(file: &File) -> bool {
    file.metadata().is_ok_and(|about| about.is_file())
}

/// Makes a file hold these bytes. It does not wait for the disk, which can take a hundred times as
/// long as the rest, since a script may write in a loop.
pub fn write(root: &Root, path: &Path, bytes: &[u8]) -> io::Result<()> {
    Writing { root, bytes, privacy: Privacy::Usual, is_durable: false }.store(path)
}

/// Like [`write()`], but the bytes and the file's name are on the disk when it returns. `privacy` is
/// for a file that is new, since an old one keeps its mode.
pub fn write_durably(path: &Path, bytes: &[u8], privacy: Privacy) -> io::Result<()> {
    Writing { root: &Root::Whole, bytes, privacy, is_durable: true }.store(path)
}

/// One write of a whole file.
struct Writing<'a> {
    root: &'a Root,
    bytes: &'a [u8],
    privacy: Privacy,
    is_durable: bool,
}

impl Writing<'_> {
    fn store(&self, path: &Path) -> io::Result<()> {
        match find(self.root, path)? {
            Target::Stream(mut stream) => stream.write_all(self.bytes),
            Target::Old(mut file, _) if !is_plain(&file) => file.write_all(self.bytes),
            Target::Old(file, end) => {
                if !stream::is_shared(&file.metadata()?) && self.replace(&end, Some(&file))? {
                    return self.sync_folder(&end);
                }
                let reader = self.root.open(path, Mode::Read).ok();
                in_place::overwrite(&file, reader, self.bytes, |file| self.sync(file))
            }
            Target::Vacant(end) => {
                if !self.replace(&end, None)? {
                    self.create_directly(&end)?;
                }
                self.sync_folder(&end)
            }
        }
    }

    /// Puts a new file at a path in one step, and tells whether it could.
    fn replace(&self, path: &Path, old: Option<&File>) -> io::Result<bool> {
        // Nobody else may open the draft before it has the old file's mode.
        let privacy = if old.is_some() { Privacy::OwnerOnly } else { self.privacy };
        if let Some(draft) = Draft::unnamed(self.root, path, privacy)
            && self.complete(draft, old)?
        {
            return Ok(true);
        }
        match Draft::named(self.root, path, privacy) {
            Ok(draft) => self.complete(draft, old),
            Err(error) => fall_back(error),
        }
    }

    /// Fills a draft and publishes it, and tells whether the draft could replace the old file.
    fn complete(&self, mut draft: Draft, old: Option<&File>) -> io::Result<bool> {
        draft.file.write_all(self.bytes)?;
        if let Some(old) = old {
            let about = old.metadata()?;
            // A change of owner clears some bits of the mode, so it comes first.
            let copied = copy_attributes(old, &about, &draft.file);
            if let Err(error) =
                copied.and_then(|()| draft.file.set_permissions(about.permissions()))
            {
                return fall_back(error);
            }
        }
        // Otherwise a power cut could leave the name on a file whose bytes were never stored.
        self.sync(&draft.file)?;
        draft.publish().map(|()| true).or_else(fall_back)
    }

    /// Makes a new file where no draft can be renamed.
    fn create_directly(&self, path: &Path) -> io::Result<()> {
        let mut file = self.root.open(path, Mode::New(self.privacy))?;
        let written = file.write_all(self.bytes).and_then(|()| self.sync(&file));
        written.inspect_err(|_| _ = self.root.remove_file(path))
    }

    /// Waits for the disk, if this write must and the file system can.
    fn sync(&self, file: &File) -> io::Result<()> {
        if !self.is_durable {
            return Ok(());
        }
        file.sync_all().or_else(|error| match error.kind() {
            ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
            _ => Err(error),
        })
    }

    /// A file's name is stored in its folder. Only Unix can sync one, and only if it may be read.
    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        if !self.is_durable || !cfg!(unix) {
            return Ok(());
        }
        match self.root.open_parent(path) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
            folder => self.sync(&folder?),
        }
    }
}

/// Decides what follows a failed draft. Writing in place is tried next, unless the disk is full.
fn fall_back(error: io::Error) -> io::Result<bool> {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Err(error),
        _ => Ok(false),
    }
}

/// Copies the owner and the extended attributes, which hold access lists.
#[cfg(unix)]
fn copy_attributes(old: &File, about: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    use xattr::FileExt;

    let made = new.metadata()?;
    if (made.uid(), made.gid()) != (about.uid(), about.gid()) {
        fchown(new, Some(about.uid()), Some(about.gid()))?;
    }
    // The new file may have inherited some from its folder. Not every file system has any.
    let names = [old, new].into_iter().flat_map(|file| file.list_xattr().into_iter().flatten());
    // Writing to a program takes away its privileges.
    for name in names.filter(|name| name != "security.capability") {
        match old.get_xattr(&name)? {
            value if value == new.get_xattr(&name)? => {}
            Some(value) => new.set_xattr(&name, &value)?,
            None => new.remove_xattr(&name)?,
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn copy_attributes(_: &File, _: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}
