//! A pipe that is being read, and how a later run notices that it has been started again.
//!
//! A job that is resumed as `zcat data.gz | vm run STATE` is sent what it has read already. So a
//! pipe keeps a summary of its bytes, and a new pipe that starts in the same way has those skipped.

use std::fs::File;
use std::io::{self, ErrorKind, Read};

use crate::Fingerprint;

/// A new pipe that starts with this many of an earlier one's bytes is taken to repeat it.
pub const HEAD_BYTES: usize = 4096;

/// A summary of the bytes that have come from one pipe.
#[derive(Clone, Default)]
pub struct History {
    /// A digest of the pipe's device and inode numbers.
    pub identity: u64,
    /// How many bytes have been read from the pipe.
    pub length: u64,
    /// The CRC-32 of those bytes.
    pub checksum: u32,
    /// The first [`HEAD_BYTES`] of them, or all if there are fewer.
    pub head: Vec<u8>,
}

impl History {
    fn add(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.checksum);
        hasher.update(bytes);
        self.checksum = hasher.finalize();
        self.length += bytes.len() as u64;
        self.head.extend(bytes.iter().take(HEAD_BYTES - self.head.len()));
    }

    /// The fingerprint that a plain file with the same bytes would have.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint { length: self.length, checksum: self.checksum.into(), stamp: 0 }
    }
}

/// What a saved state holds of a pipe.
#[derive(Clone, Default)]
pub struct PipeMark {
    /// The history of the pipe itself.
    pub own: History,
    /// The history of an earlier pipe, while this one has done nothing but repeat it.
    pub earlier: Option<History>,
    /// Whether a new pipe with the same start would be a repeat, and not the same answer again.
    pub may_be_repeated: bool,
}

impl PipeMark {
    /// What another source must start with in order to be a repeat.
    pub fn repeatable(&self) -> Option<&History> {
        let own = Some(&self.own).filter(|own| self.may_be_repeated && own.length > 0);
        self.earlier.as_ref().or(own)
    }
}

/// A pipe that keeps a history of its bytes, and skips any that repeat an earlier run's.
pub struct Pipe {
    file: File,
    own: History,
    earlier: Option<History>,
}

impl Pipe {
    /// Wraps a Unix pipe or socket. Any other file is given back as the error.
    pub fn new(file: File) -> Result<Pipe, File> {
        match identity_of(&file) {
            Some(identity) => {
                Ok(Pipe { file, own: History { identity, ..History::default() }, earlier: None })
            }
            None => Err(file),
        }
    }

    /// Goes on from where an earlier run left this pipe or another.
    pub fn resume(&mut self, mark: &PipeMark) {
        if mark.own.identity == self.own.identity {
            self.own = mark.own.clone();
            self.earlier = mark.earlier.clone();
        } else {
            self.earlier = mark.repeatable().cloned();
        }
    }

    /// What to save of the pipe. `has_lines_left` tells whether some of its bytes are yet to be used.
    pub fn mark(&self, has_lines_left: bool) -> PipeMark {
        let may_be_repeated = has_lines_left || self.own.head.len() == HEAD_BYTES;
        PipeMark { own: self.own.clone(), earlier: self.earlier.clone(), may_be_repeated }
    }
}

/// A buffer must have room for [`HEAD_BYTES`]. After skipping some bytes, a read fails with
/// `Interrupted`, so that the caller can check for an interrupt before it tries again.
impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(earlier) = &self.earlier else {
            return self.file.read(buffer).inspect(|&count| self.own.add(&buffer[..count]));
        };
        let is_in_head = self.own.length < earlier.head.len() as u64;
        let end = if is_in_head { earlier.head.len() as u64 } else { earlier.length };
        let wanted = end.saturating_sub(self.own.length).min(buffer.len() as u64) as usize;
        let count = self.file.read(&mut buffer[..wanted])?;
        self.own.add(&buffer[..count]);
        if self.own.length == 0 {
            return Ok(0);
        }
        if is_in_head && (count == 0 || !earlier.head.starts_with(&self.own.head)) {
            // It is new input, so the bytes that were held back are the program's after all.
            self.earlier = None;
            return (&self.own.head[..]).read(buffer);
        }
        if (self.own.length, self.own.checksum) == (earlier.length, earlier.checksum) {
            self.earlier = None;
        } else if count == 0 {
            return Err(io::Error::other(format!(
                "it starts as it did before the program was saved, but differs within the {} \
                 bytes that had been read",
                earlier.length
            )));
        }
        Err(ErrorKind::Interrupted.into())
    }
}

#[cfg(unix)]
fn identity_of(file: &File) -> Option<u64> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let about = file.metadata().ok()?;
    let numbers = [about.dev().to_le_bytes(), about.ino().to_le_bytes()];
    let is_pipe = about.file_type().is_fifo() || about.file_type().is_socket();
    is_pipe.then(|| crc32fast::hash(numbers.as_flattened()).into())
}

#[cfg(not(unix))]
fn identity_of(_: &File) -> Option<u64> {
    None
}
