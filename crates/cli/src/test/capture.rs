//! What a test prints, kept until it is known whether the test passed.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Only the last bytes are kept, up to this many, since a test may print for ever.
const MAX_BYTES: usize = 1 << 20;

/// Both of a test's output streams, in the order in which they were written.
#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    end: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// The output as whole lines, set off from the report around them.
    pub fn indented(&self) -> String {
        let Kept { end, dropped } = &mut *self.kept();
        let gap = (*dropped > 0).then(|| format!("    ... {dropped} earlier bytes ...\n"));
        let text = String::from_utf8_lossy(end.make_contiguous());
        gap.into_iter().chain(text.lines().map(|line| format!("    {line}\n"))).collect()
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.kept();
        let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
        let excess = (kept.end.len() + bytes.len()).saturating_sub(MAX_BYTES);
        kept.end.drain(..excess);
        kept.dropped += excess as u64;
        kept.end.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
