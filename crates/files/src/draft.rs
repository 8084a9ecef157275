//! Drafts: new files that are filled out of sight, and then take a path in one step.
//!
//! A process that is killed can't remove its draft. So on Linux a draft has no name until it is
//! complete. Wherever a draft does have a name, that name follows from the target's, and the writer
//! holds a lock on the file. The system drops the lock with the process, so the next write to the
//! same target can tell an abandoned draft from one in use, and removes it.

use std::fs::{File, TryLockError};
use std::hash::BuildHasher;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::root::{Kind, Mode, Privacy, Root};

/// How many writers of one target get a name that a later write will look at.
const PREDICTABLE_NAMES: u64 = 16;

pub(crate) struct Draft<'a> {
    pub file: File,
    root: &'a Root,
    target: &'a Path,
    /// The draft's path while it has one. Dropping the draft removes that.
    name: Option<PathBuf>,
}

impl<'a> Draft<'a> {
    /// Starts a draft with no name, if the system and the file system have such files.
    #[cfg(target_os = "linux")]
    pub fn unnamed(root: &'a Root, target: &'a Path, privacy: Privacy) -> Option<Draft<'a>> {
        use rustix::fs::{Mode, OFlags, openat};

        // The file can be given a name only through this folder.
        if !Path::new("/proc/self/fd").is_dir() {
            return None;
        }
        let folder = root.open_parent(target).ok()?;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let mode = Mode::from_raw_mode(privacy.unix_mode());
        let file = File::from(openat(folder, ".", flags, mode).ok()?);
        // Where there are no locks, no draft is ever taken to be abandoned.
        let _ = file.try_lock();
        Some(Draft { file, root, target, name: None })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn unnamed(_: &'a Root, _: &'a Path, _: Privacy) -> Option<Draft<'a>> {
        None
    }

    /// Starts a draft under a hidden name beside the target.
    pub fn named(root: &'a Root, target: &'a Path, privacy: Privacy) -> io::Result<Draft<'a>> {
        let (name, file) = claim_name(root, target, |name| {
            let file = root.open(name, Mode::New(privacy))?;
            // Until the file is locked, another writer may take it to be abandoned.
            match file.try_lock() {
                Ok(()) if is_at(root, name, &file) => Ok(file),
                Err(TryLockError::Error(_)) => Ok(file),
                _ => Err(ErrorKind::AlreadyExists.into()),
            }
        })?;
        Ok(Draft { file, root, target, name: Some(name) })
    }

    /// Puts the draft at its target's path, in place of any file that is there.
    pub fn publish(mut self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.name.is_none() {
            let (name, ()) = claim_name(self.root, self.target, |name| self.link(name))?;
            self.name = Some(name);
        }
        let name = self.name.as_ref().expect("the draft has a name by now");
        self.root.rename(name, self.root, self.target)?;
        self.name = None;
        Ok(())
    }

    /// Gives a name to a draft that has none.
    #[cfg(target_os = "linux")]
    fn link(&self, name: &Path) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD, linkat};
        use std::os::fd::AsRawFd;

        let source = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let folder = self.root.open_parent(name)?;
        let entry = name.file_name().unwrap_or_default();
        Ok(linkat(CWD, source, folder, entry, AtFlags::SYMLINK_FOLLOW)?)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // The failure to report is the one that stopped the write.
            let _ = self.root.remove_file(name);
        }
    }
}

/// Calls `create` with each name for a draft of `target`, until it finds one that is not taken.
fn claim_name<T>(
    root: &Root,
    target: &Path,
    create: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<(PathBuf, T)> {
    // The target's own name may be too long to add to.
    let checksum = crc32fast::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
    let random = foldhash::quality::RandomState::default().hash_one(target);
    for number in (0..PREDICTABLE_NAMES).chain([random]) {
        let name = target.with_file_name(format!(".cheney-{checksum:08x}-{number:x}.tmp"));
        remove_if_abandoned(root, &name);
        match create(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|created| (name, created)),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

/// Only the holder of a draft's lock moves or removes it, so the name can't pass to another file
/// between the check and the removal.
fn remove_if_abandoned(root: &Root, name: &Path) {
    if let Ok(Kind::File { .. }) = root.look(name)
        && root.link(name).is_err()
        && let Ok(file) = root.open(name, Mode::Change)
        && file.try_lock().is_ok()
        && is_at(root, name, &file)
    {
        // If it stays, the next name is used.
        let _ = root.remove_file(name);
    }
}

/// Whether a path leads to an open file.
fn is_at(root: &Root, path: &Path, file: &File) -> bool {
    let identity = |file: io::Result<File>| file.and_then(Handle::from_file).ok();
    let own = identity(file.try_clone());
    own.is_some() && own == identity(root.open(path, Mode::Change))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    fn draft_of<'a>(target: &'a Path, text: &str) -> Draft<'a> {
        let mut draft = Draft::named(&Root::Whole, target, Privacy::Usual).unwrap();
        draft.file.write_all(text.as_bytes()).unwrap();
        draft
    }

    #[test]
    fn the_next_write_removes_an_abandoned_draft() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("state");
        let abandoned = draft_of(&target, "half").name.take().unwrap();
        assert!(abandoned.exists());
        crate::write(&Root::Whole, &target, b"whole").unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"whole");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn drafts_that_are_in_use_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("state");
        let drafts: Vec<_> = (0..20).map(|number| draft_of(&target, &number.to_string())).collect();
        for (number, draft) in drafts.into_iter().enumerate() {
            draft.publish().unwrap();
            assert_eq!(fs::read_to_string(&target).unwrap(), number.to_string());
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
