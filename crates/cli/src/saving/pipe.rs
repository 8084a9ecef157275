//! Getting back the output that a reader left in a pipe.
//!
//! Ctrl-C ends every command of a pipeline at once, so a job's last writes often succeed and are
//! never read. Only Linux tells a writer how much is left.

use std::collections::VecDeque;
use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

/// The most that a pipe can hold, unless the superuser has enlarged it.
const LARGEST_PIPE: usize = 1 << 20;

/// How long a reader that may have had the same signal is given to read on or to go.
const PATIENCE: Duration = Duration::from_millis(500);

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
    /// Gives nothing unless the file is a pipe that can be asked.
    pub fn new(file: File) -> Option<Pipe> {
        status_of(&file).map(|_| Pipe { file, latest: VecDeque::new() })
    }

    /// Takes note of bytes that have been written.
    pub fn record(&mut self, bytes: &[u8]) {
        self.latest.extend(bytes);
        self.latest.drain(..self.latest.len().saturating_sub(LARGEST_PIPE));
    }

    /// The bytes that will never be read, since the reader has gone.
    pub fn abandoned_bytes(mut self, may_be_going: bool) -> Vec<u8> {
        let start = Instant::now();
        while let Some(status) = status_of(&self.file).filter(|status| status.unread > 0) {
            if !status.has_reader {
                let first = self.latest.len().saturating_sub(status.unread);
                return self.latest.split_off(first).into();
            }
            if !may_be_going || start.elapsed() > PATIENCE {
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
    // A signal may cut this short, which leaves the reader taken to be there.
    let _ = poll(&mut polled, PollTimeout::ZERO);
    let has_reader = !polled[0].revents()?.contains(PollFlags::POLLERR);
    let unread = rustix::io::ioctl_fionread(file).ok()?.try_into().ok()?;
    Some(Status { unread, has_reader })
}

#[cfg(not(target_os = "linux"))]
fn status_of(_: &File) -> Option<Status> {
    None
}
