//! A plain file that is being read, and how it is recognised in a later run.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};
use std::time::UNIX_EPOCH;

use crate::{HEAD_BYTES, History};

/// A file of up to this size is always read in order to recognise it. A larger one is read only if
/// its stamp has changed, or a long job would read all of it again at each save.
const ALWAYS_READ_BYTES: u64 = 16 << 20;

const PIECE_BYTES: usize = 64 << 10;

/// Identifies a file's contents. It detects accidental changes, but not forged ones.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    /// How many bytes it covers.
    pub length: u64,
    /// The CRC-32 of that many bytes.
    pub checksum: u64,
    /// A digest of the metadata that any write changes.
    pub stamp: u64,
}

/// How a file compares with a fingerprint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// It has the same contents.
    Same,
    /// It has only been added to.
    Longer,
    /// Some of the bytes that the fingerprint covers have changed.
    Different,
}

/// A file that is read at given offsets. On Unix, its descriptor's own offset stays where it is.
pub struct PlainFile {
    file: File,
    latest: Mutex<Option<Fingerprint>>,
}

impl PlainFile {
    /// Gives the file with its descriptor's offset. A pipe or a device is given back.
    pub fn new(mut file: File) -> Result<(PlainFile, u64), File> {
        if !file.metadata().is_ok_and(|about| about.is_file()) {
            return Err(file);
        }
        // On Windows, the metadata of a pipe or a console is like a file's.
        #[cfg(windows)]
        if !winapi_util::file::typ(&file).is_ok_and(|kind| kind.is_disk()) {
            return Err(file);
        }
        match file.stream_position() {
            Ok(offset) => Ok((PlainFile { file, latest: Mutex::default() }, offset)),
            Err(_) => Err(file),
        }
    }

    /// Reads from an offset, and gives the number of bytes read.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(&self.file, buffer, offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(&self.file, buffer, offset);
        #[cfg(not(any(unix, windows)))]
        self.move_to(offset).and_then(|()| io::Read::read(&mut &self.file, buffer))
    }

    /// Sets the descriptor's offset, for whoever else reads through it.
    pub fn move_to(&self, offset: u64) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(offset)).map(drop)
    }

    /// Whether the file has no bytes.
    pub fn is_empty(&self) -> io::Result<bool> {
        Ok(self.file.metadata()?.len() == 0)
    }

    /// The fingerprint of the whole file. It covers at least the bytes that have been `read`, since
    /// the files of `/proc` claim to be empty.
    pub fn fingerprint(&self, read: u64) -> io::Result<Fingerprint> {
        let about = self.file.metadata()?;
        self.fingerprint_of_start(about.len().max(read), &about)
    }

    /// The history that a pipe would have after the bytes that `fingerprint` covers.
    pub fn history(&self, fingerprint: Fingerprint) -> io::Result<History> {
        let mut head = vec![0; fingerprint.length.min(HEAD_BYTES as u64) as usize];
        self.read_at(&mut head, 0)?;
        let Fingerprint { length, checksum, .. } = fingerprint;
        Ok(History { identity: 0, length, checksum: checksum as u32, head })
    }

    /// Compares the file with a fingerprint from an earlier run.
    pub fn compare(&self, old: Fingerprint) -> io::Result<Likeness> {
        let about = self.file.metadata()?;
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(old);
        let now = self.fingerprint_of_start(old.length, &about)?;
        Ok(if now.length != old.length || now.checksum != old.checksum {
            Likeness::Different
        } else if about.len() > old.length {
            Likeness::Longer
        } else {
            Likeness::Same
        })
    }

    /// The fingerprint of the first `most` bytes, or of as many as there are.
    fn fingerprint_of_start(&self, most: u64, about: &Metadata) -> io::Result<Fingerprint> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = stamp(about);
        let is_current = |known: &Fingerprint| known.stamp == stamp && known.length == most;
        if let Some(known) = latest.filter(is_current).filter(|_| most > ALWAYS_READ_BYTES) {
            return Ok(known);
        }
        let mut hasher = crc32fast::Hasher::new();
        let mut buffer = vec![0; PIECE_BYTES];
        let mut length = 0;
        while length < most {
            let wanted = (most - length).min(PIECE_BYTES as u64) as usize;
            match self.read_at(&mut buffer[..wanted], length) {
                Ok(0) => break,
                Ok(count) => {
                    hasher.update(&buffer[..count]);
                    length += count as u64;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(*latest.insert(Fingerprint { length, checksum: hasher.finalize().into(), stamp }))
    }
}

fn stamp(about: &Metadata) -> u64 {
    let mut hasher = crc32fast::Hasher::new();
    let modified = about.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    hasher.update(&modified.unwrap_or_default().as_nanos().to_le_bytes());
    hasher.update(&about.len().to_le_bytes());
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        hasher.update(&about.ino().to_le_bytes());
        hasher.update(&about.ctime().to_le_bytes());
        hasher.update(&about.ctime_nsec().to_le_bytes());
    }
    hasher.finalize().into()
}
