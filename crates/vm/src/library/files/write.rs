//! The one way to write a file, which does not lose the old one when it fails.
//!
//! The bytes go to a new file beside the old, which is given the old one's owner, mode and
//! attributes and then its name. Where that can't be done, or would change more than the contents,
//! the old file is written in place.

use std::fs::{File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::root::{Mode, Root};
use super::stream;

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

/// The system lets the superuser open a file that is marked as read-only.
fn refuse_read_only(file: File) -> io::Result<File> {
    match file.metadata() {
        Ok(about) if about.is_file() && about.permissions().readonly() => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "Permission denied (it is read-only)"))
        }
        _ => Ok(file),
    }
}

/// Opens a file to be written bit by bit, and empties it.
pub(crate) fn create(root: &Root, path: &Path) -> io::Result<File> {
    match find(root, path)? {
        Target::Stream(stream) => Ok(stream),
        Target::Old(file, _) if !is_plain(&file) => Ok(file),
        _ => root.open(path, Mode::Create),
    }
}

/// Fails if [`write`] would be refused, and changes nothing.
pub(crate) fn try_writing(root: &Root, path: &Path) -> io::Result<()> {
    match find(root, path)? {
        Target::Vacant(end) => {
            root.open(&end, Mode::New { is_private: true })?;
            root.remove_file(&end)
        }
        Target::Stream(_) | Target::Old(..) => Ok(()),
    }
}

/// Adds bytes to the end of a file, which is made if need be.
pub(crate) fn append(root: &Root, path: &Path, bytes: &[u8]) -> io::Result<()> {
    match find(root, path)? {
        Target::Stream(mut stream) => stream.write_all(bytes),
        Target::Old(mut file, _) if !is_plain(&file) => file.write_all(bytes),
        _ => root.open(path, Mode::Append)?.write_all(bytes),
    }
}

fn is_plain(file: &File) -> bool {
    file.metadata().is_ok_and(|about| about.is_file())
}

/// Makes a file hold these bytes. It does not wait for the disk, which can take a hundred times as
/// long as the rest, since a script may write in a loop.
pub(crate) fn write(root: &Root, path: &Path, bytes: &[u8]) -> io::Result<()> {
    store(root, path, Contents { bytes, must_reach_disk: false })
}

/// The same, but the bytes reach the disk before they replace a file's.
pub(crate) fn write_durably(root: &Root, path: &Path, bytes: &[u8]) -> io::Result<()> {
    store(root, path, Contents { bytes, must_reach_disk: true })
}

#[derive(Clone, Copy)]
struct Contents<'a> {
    bytes: &'a [u8],
    must_reach_disk: bool,
}

fn store(root: &Root, path: &Path, contents: Contents) -> io::Result<()> {
    let bytes = contents.bytes;
    match find(root, path)? {
        Target::Stream(mut stream) => stream.write_all(bytes),
        Target::Old(mut file, _) if !is_plain(&file) => file.write_all(bytes),
        Target::Old(file, end) => {
            let about = file.metadata()?;
            if stream::is_shared(&about) || !replace(root, &end, Some((&file, &about)), contents)? {
                overwrite(file, about.len(), bytes)?;
            }
            Ok(())
        }
        Target::Vacant(end) if replace(root, &end, None, contents)? => Ok(()),
        Target::Vacant(_) => root.open(path, Mode::Create)?.write_all(bytes),
    }
}

/// Puts a new file at a path in one step, and tells whether it could.
fn replace(
    root: &Root,
    path: &Path,
    old: Option<(&File, &Metadata)>,
    contents: Contents,
) -> io::Result<bool> {
    let random = foldhash::quality::RandomState::default().hash_one(path);
    let draft = path.with_file_name(format!(".{random:016x}.tmp"));
    let file = match root.open(&draft, Mode::New { is_private: old.is_some() }) {
        Ok(file) => file,
        Err(error) => return give_up(error),
    };
    let outcome = fill(file, old, contents).and_then(|is_ready| match is_ready {
        true => root.rename(&draft, root, path).map(|()| true).or_else(give_up),
        false => Ok(false),
    });
    if !matches!(outcome, Ok(true)) {
        // The failure that matters is the one before.
        let _ = root.remove_file(&draft);
    }
    outcome
}

/// Writing in place is worth a try after a refusal, but would meet a lack of room again.
fn give_up(error: io::Error) -> io::Result<bool> {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Err(error),
        _ => Ok(false),
    }
}

/// Writes the new file, and tells whether it can stand for the old.
fn fill(mut file: File, old: Option<(&File, &Metadata)>, contents: Contents) -> io::Result<bool> {
    file.write_all(contents.bytes)?;
    let Some((old, about)) = old else { return Ok(true) };
    // A change of owner clears some bits of the mode, so it comes first.
    let copied = copy_attributes(old, about, &file);
    if let Err(error) = copied.and_then(|()| file.set_permissions(about.permissions())) {
        return give_up(error);
    }
    // Otherwise a power cut could leave the name on a file whose bytes were never stored.
    match if contents.must_reach_disk { file.sync_data() } else { Ok(()) } {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => {}
        synced => synced?,
    }
    Ok(true)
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

/// Writes in place. What needs new room goes first, so that a full disk leaves the old bytes whole.
fn overwrite(mut file: File, old_length: u64, bytes: &[u8]) -> io::Result<()> {
    let (over, beyond) = bytes.split_at(old_length.min(bytes.len() as u64) as usize);
    if !beyond.is_empty() {
        file.seek(SeekFrom::Start(old_length))?;
        file.write_all(beyond).inspect_err(|_| _ = file.set_len(old_length))?;
        file.rewind()?;
    }
    file.write_all(over)?;
    if old_length > bytes.len() as u64 { file.set_len(bytes.len() as u64) } else { Ok(()) }
}
