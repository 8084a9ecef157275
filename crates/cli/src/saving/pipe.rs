//! Recovering the output that a reader left unread in a pipe.
//!
//! Ctrl-C ends every command of a pipeline at once, so a job's last writes often succeed and are
//! never read. Only Linux tells a writer how much is left.

use std::collections::VecDeque;
use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

/// The most that a pipe can hold, unless the superuser has enlarged it.
const LARGEST_PIPE: usize = 1 << 20;

/// How long to wait for a reader to drain the pipe or exit, when it may have had the same signal.
const READER_TIMEOUT: Duration = Duration::from_millis(500);

/// The writing end of a pipe, with the last bytes that were written to it.
pub struct Pipe {
    file: File,
    latest: VecDeque<u8>,
}

struct Status {
    unread: usize,
    has_reader: bool,
}

impl Pipe {
    /// Returns `None` unless `file` is a pipe whose unread bytes the system can count.
    pub fn new(file: File) -> Option<Pipe> {
        status_of(&file).map(|_| Pipe { file, latest: VecDeque::new() })
    }

    /// Records bytes that have been written to the pipe.
    pub fn record(&mut self, bytes: &[u8]) {
        self.latest.extend(bytes);
        self.latest.drain(..self.latest.len().saturating_sub(LARGEST_PIPE));
    }

    /// Returns the bytes that will never be read because the reader has gone. If the reader
    /// `may_be_exiting`, this waits a little to find out.
    pub fn abandoned_bytes(mut self, may_be_exiting: bool) -> Vec<u8> {
        let start = Instant::now();
        while let Some(status) = status_of(&self.file).filter(|status| status.unread > 0) {
            if !status.has_reader {
                let first = self.latest.len().saturating_sub(status.unread);
                return self.latest.split_off(first).into();
            }
            if !may_be_exiting || start.elapsed() > READER_TIMEOUT {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Vec::new()
    }
}

#[cfg(target_os = "linux")]
fn status_of(file: &File) -> Option<Status> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

    file.metadata().ok().filter(|about| about.file_type().is_fifo())?;
    let mut polled = [PollFd::new(file.as_fd(), PollFlags::empty())];
    // If a signal interrupts the poll, no event is set, and the reader is assumed to be there.
    let _ = poll(&mut polled, PollTimeout::ZERO);
    let has_reader = !polled[0].revents()?.contains(PollFlags::POLLERR);
    let unread = rustix::io::ioctl_fionread(file).ok()?.try_into().ok()?;
    Some(Status { unread, has_reader })
}

#[cfg(not(target_os = "linux"))]
fn status_of(_: &File) -> Option<Status> {
    None
}
