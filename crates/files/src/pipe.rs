//! A pipe that is being read, and how a later run finds its place in it.
//!
//! A job that is resumed as `zcat data.gz | vm run STATE` is sent what it has read already. So a
//! pipe keeps a summary of its bytes, and a new pipe that starts in the same way has those skipped.
//! Any other pipe is refused, unless the job had used up the old one.

use std::error::Error;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::Fingerprint;
use crate::identity::{self, Relation};

/// How long a save waits to learn whether a pipe's writer has finished, as `echo` soon does.
const WRITER_TIMEOUT: Duration = Duration::from_millis(200);

/// A new pipe that starts with this many of an earlier one's bytes is taken to repeat it.
pub const HEAD_BYTES: usize = 4096;

/// A summary of the bytes that have come from one pipe.
#[derive(Clone, Default)]
pub struct History {
    /// What a later run recognises the pipe by.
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

/// Where the part of a pipe is that a program has yet to use.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Remainder {
    /// The pipe has ended, and the program has used all of it.
    #[default]
    Nothing,
    /// The pipe has ended, and the saved state holds the rest.
    InState,
    /// The pipe may have more.
    InPipe,
}

/// What a saved state holds of a pipe.
#[derive(Clone, Default)]
pub struct PipeMark {
    /// The history of the pipe itself.
    pub own: History,
    /// The history of an earlier pipe, while this one has done nothing but repeat it.
    pub earlier: Option<History>,
    /// What is left of the earlier pipe if there is one, and otherwise of this one.
    pub remainder: Remainder,
}

impl PipeMark {
    /// What another source must start with in order to be a repeat. `None` if the pipe had no bytes.
    pub fn repeatable(&self) -> Option<&History> {
        let had_bytes = self.own.length > 0 || self.remainder == Remainder::InPipe;
        self.earlier.as_ref().or(had_bytes.then_some(&self.own))
    }

    /// The error for a source that neither continues the pipe nor repeats it.
    pub fn refusal(&self) -> io::Error {
        other_source(self.repeatable().unwrap_or(&self.own))
    }
}

/// A pipe that keeps a history of its bytes, and skips any that repeat an earlier run's.
pub struct Pipe {
    file: File,
    own: History,
    earlier: Option<History>,
    /// What was left of the `earlier` pipe.
    remainder: Remainder,
    /// Whether the pipe has outlived an earlier run.
    is_inherited: bool,
    /// Whether bytes have been taken since the last mark.
    is_ahead: AtomicBool,
}

impl Pipe {
    /// Wraps a pipe or a socket. Any other file is given back as the error.
    pub fn new(file: File) -> Result<Pipe, File> {
        if !is_pipe(&file) {
            return Err(file);
        }
        Ok(Pipe {
            file,
            own: History::default(),
            earlier: None,
            remainder: Remainder::Nothing,
            is_inherited: false,
            is_ahead: AtomicBool::new(false),
        })
    }

    /// Goes on from where an earlier run left this pipe or another. With `is_rest`, the user says
    /// that this pipe starts there.
    pub fn resume(&mut self, mark: &PipeMark, is_rest: bool) -> io::Result<()> {
        let relation = identity::relation(&self.file, mark.own.identity);
        let is_same =
            |old: &History| identity::relation(&self.file, old.identity) == Relation::Same;
        self.remainder = mark.remainder;
        if relation == Relation::Same {
            self.own = mark.own.clone();
            self.earlier = mark.earlier.clone();
        } else if is_rest || mark.earlier.as_ref().is_some_and(is_same) {
            self.own = mark.repeatable().cloned().unwrap_or_default();
        } else if relation == Relation::Overtaken {
            return Err(wrong_input(
                "a run that was not saved has read from this pipe since the program was saved",
            ));
        } else {
            self.earlier = mark.repeatable().cloned();
        }
        self.is_inherited = relation == Relation::Same;
        Ok(())
    }

    /// Whether it must repeat an earlier pipe that may have had more, and has yet to do so.
    pub fn is_unproven(&self) -> bool {
        self.earlier.is_some() && self.remainder == Remainder::InPipe
    }

    /// Whether the pipe is empty and its writer has gone. It takes no bytes, and may wait a little.
    pub fn has_ended(&self) -> bool {
        let is_awaited = self.own.length > 0 && !self.is_inherited;
        is_at_end(&self.file, if is_awaited { WRITER_TIMEOUT } else { Duration::ZERO })
    }

    /// What to save of the pipe, given what the caller knows of its `remainder`.
    pub fn mark(&self, remainder: Remainder) -> PipeMark {
        self.is_ahead.store(false, Ordering::Relaxed);
        let remainder = match self.earlier {
            Some(_) => self.remainder,
            None if self.own.length == 0 && waiting_bytes(&self.file) == 0 => Remainder::Nothing,
            None => remainder,
        };
        PipeMark {
            own: History { identity: identity::stamp(&self.file), ..self.own.clone() },
            earlier: self.earlier.clone(),
            remainder,
        }
    }

    /// Notes that the last mark could not be stored.
    pub fn discard_mark(&self) {
        self.is_ahead.store(true, Ordering::Relaxed);
    }

    fn take_bytes(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.own.add(&buffer[..count]);
        *self.is_ahead.get_mut() |= count > 0;
        Ok(count)
    }

    /// Takes some of the bytes that should repeat `earlier`. Gives the result of the read if that is
    /// settled, and `None` if they were skipped.
    fn skip(&mut self, earlier: &History, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        if earlier.length == 0 {
            // Any input repeats one that was never begun, but an empty one has lost its bytes.
            let count = self.take_bytes(buffer)?;
            self.earlier.take_if(|_| count > 0).ok_or_else(|| other_source(earlier))?;
            return Ok(Some(count));
        }
        let is_in_head = self.own.length < earlier.head.len() as u64;
        let end = if is_in_head { earlier.head.len() as u64 } else { earlier.length };
        let wanted = end.saturating_sub(self.own.length).min(buffer.len() as u64) as usize;
        let count = self.take_bytes(&mut buffer[..wanted])?;
        if self.own.length == 0 && self.remainder != Remainder::InPipe {
            return Ok(Some(0));
        }
        if is_in_head && (count == 0 || !earlier.head.starts_with(&self.own.head)) {
            if self.remainder != Remainder::Nothing {
                return Err(other_source(earlier));
            }
            // It is new input, so the bytes that were held back are the program's after all.
            self.earlier = None;
            return (&self.own.head[..]).read(buffer).map(Some);
        }
        if (self.own.length, self.own.checksum) == (earlier.length, earlier.checksum) {
            self.earlier = None;
        } else if count == 0 {
            return Err(wrong_input(format!(
                "it starts as it did before the program was saved, but differs within the {} \
                 bytes that had been read",
                earlier.length
            )));
        }
        Ok(None)
    }
}

/// A buffer must have room for [`HEAD_BYTES`]. After skipping some bytes, a read fails with
/// `Interrupted`, so that the caller can check for an interrupt before it tries again.
impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.earlier.clone() {
            None => self.take_bytes(buffer),
            Some(earlier) => self.skip(&earlier, buffer)?.ok_or(ErrorKind::Interrupted.into()),
        }
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        if *self.is_ahead.get_mut() {
            identity::overtake(&self.file);
        }
    }
}

#[derive(Debug)]
struct WrongInput(String);

impl fmt::Display for WrongInput {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Error for WrongInput {}

/// The error for a source that is not the one that a saved program was reading.
pub fn wrong_input(why: impl Into<String>) -> io::Error {
    io::Error::other(WrongInput(why.into()))
}

/// Whether [`wrong_input`] made an error.
pub fn is_wrong_input(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<WrongInput>())
}

fn other_source(old: &History) -> io::Error {
    if old.length == 0 {
        return wrong_input("the program was saved with input that it had yet to read");
    }
    wrong_input(format!(
        "the program was saved at byte {} of a pipe, and this is neither that pipe nor a repeat of it",
        old.length
    ))
}

#[cfg(unix)]
fn is_pipe(file: &File) -> bool {
    use std::os::unix::fs::FileTypeExt;
    file.metadata().is_ok_and(|about| about.file_type().is_fifo() || about.file_type().is_socket())
}

#[cfg(windows)]
fn is_pipe(file: &File) -> bool {
    winapi_util::file::typ(file).is_ok_and(|kind| kind.is_pipe())
}

#[cfg(not(any(unix, windows)))]
fn is_pipe(_: &File) -> bool {
    false
}

/// A pipe is at its end if a read would not wait, and yet there are no bytes.
#[cfg(unix)]
fn is_at_end(file: &File, timeout: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let timeout = timeout.try_into().unwrap_or_default();
    poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&timeout)) == Ok(1)
        && waiting_bytes(file) == 0
}

#[cfg(not(unix))]
fn is_at_end(_: &File, _: Duration) -> bool {
    false
}

/// The bytes in a pipe that nobody has read. If the system doesn't say, there may be one.
fn waiting_bytes(file: &File) -> u64 {
    #[cfg(unix)]
    return rustix::io::ioctl_fionread(file).unwrap_or(1);
    #[cfg(not(unix))]
    file.metadata().map_or(1, |about| about.len())
}
