//! Files that are reached in more than one way: by hard links, or by a path such as `/dev/stdout`,
//! which names a stream that is already open.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use crate::root::{Mode, Root};

/// If a path is an entry of `/dev/fd`, opens it so as to go on from what the stream has had. Linux
/// would open the stream's file afresh, at its start.
pub(crate) fn open(path: &Path) -> Option<io::Result<File>> {
    let number: u32 = path.file_name()?.to_str()?.parse().ok()?;
    let folder = fs::canonicalize(path.parent()?).ok()?;
    if !folder.ends_with("fd") || !["/dev", "/proc"].iter().any(|top| folder.starts_with(top)) {
        return None;
    }
    let is_ours = fs::canonicalize("/dev/fd").is_ok_and(|ours| ours == folder);
    let standard = is_ours.then(|| standard(number)).flatten();
    Some(standard.map_or_else(|| Root::Whole.open(path, Mode::Append), Ok))
}

/// Standard output or standard error, by its number.
#[cfg(unix)]
fn standard(number: u32) -> Option<File> {
    use std::os::fd::AsFd;
    let copy = match number {
        1 => io::stdout().as_fd().try_clone_to_owned(),
        2 => io::stderr().as_fd().try_clone_to_owned(),
        _ => return None,
    };
    copy.ok().map(File::from)
}

#[cfg(not(unix))]
fn standard(_: u32) -> Option<File> {
    None
}

/// Whether a file is also reached by another name, or by standard output or standard error. They
/// would be left with the old file if it were replaced.
#[cfg(unix)]
pub(crate) fn is_shared(file: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let mut streams = (1..=2).filter_map(|number| standard(number)?.metadata().ok());
    file.nlink() != 1 || streams.any(|it| (it.dev(), it.ino()) == (file.dev(), file.ino()))
}

#[cfg(not(unix))]
pub(crate) fn is_shared(_: &Metadata) -> bool {
    false
}

/// Whether a file has other hard links, so that writing to it changes what they hold too.
pub fn has_other_names(file: &File) -> bool {
    #[cfg(unix)]
    let names = file.metadata().map(|about| std::os::unix::fs::MetadataExt::nlink(&about));
    #[cfg(windows)]
    let names = winapi_util::file::information(file).map(|about| about.number_of_links());
    #[cfg(not(any(unix, windows)))]
    let names = file.metadata().map(|_| 1);
    names.is_ok_and(|count| count > 1)
}
