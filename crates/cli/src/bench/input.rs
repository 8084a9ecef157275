//! The same standard input for every run.
//!
//! A run reads a shared recording, and adds to it from the real input when it gets to the end. So
//! only what a program asks for is taken, and one that reads nothing never waits for a pipe.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

/// The limit on the recording, so that endless input can't fill the disk.
const MAX_BYTES: u64 = 1 << 30;

/// Reads the recording from its start. Only one may be in use at a time.
pub struct Replay {
    reader: File,
    writer: File,
    /// A file that exists once the real input has ended.
    end_mark: PathBuf,
}

impl Replay {
    /// Opens the recording in `folder`, or starts it.
    pub fn open(folder: &Path) -> io::Result<Replay> {
        let path = folder.join("input");
        let writer = File::options().create(true).append(true).open(&path)?;
        Ok(Replay { reader: File::open(path)?, writer, end_mark: folder.join("input-ended") })
    }

    fn record_more(&mut self) -> io::Result<()> {
        let mut real = io::stdin().lock();
        let bytes = real.fill_buf()?;
        let length = bytes.len();
        if length == 0 {
            return File::create(&self.end_mark).map(drop);
        }
        if self.writer.metadata()?.len() >= MAX_BYTES {
            return Err(crate::files::too_large(MAX_BYTES));
        }
        self.writer.write_all(bytes)?;
        real.consume(length);
        Ok(())
    }
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        if length > 0 || buffer.is_empty() || self.end_mark.exists() {
            return Ok(length);
        }
        self.record_more()?;
        self.reader.read(buffer)
    }
}
