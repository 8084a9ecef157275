//! What the runs print, which is not shown, but is compared.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::options::Gc;

/// How many bytes from the end of a stream are kept, to explain a failure.
const TAIL_BYTES: usize = 1000;

/// The length and the checksum of all that was written to a stream.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Digest(u64, u32);

/// A stream that keeps only a digest and a tail. Its clones share them.
#[derive(Clone, Default)]
pub struct Sink(Arc<Mutex<Written>>);

#[derive(Default)]
struct Written {
    length: u64,
    checksum: crc32fast::Hasher,
    tail: Vec<u8>,
}

impl Sink {
    pub fn digest(&self) -> Digest {
        let written = self.written();
        Digest(written.length, written.checksum.clone().finalize())
    }

    /// The last of what was written.
    pub fn tail(&self) -> String {
        String::from_utf8_lossy(&self.written().tail).into_owned()
    }

    fn written(&self) -> MutexGuard<'_, Written> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = self.written();
        written.length += bytes.len() as u64;
        written.checksum.update(bytes);
        written.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        let surplus = written.tail.len().saturating_sub(TAIL_BYTES);
        written.tail.drain(..surplus);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The different outputs of a program's runs, for each collector and limit.
#[derive(Default)]
pub struct Outputs(HashMap<(Gc, usize), HashSet<[Digest; 2]>>);

impl Outputs {
    pub fn add(&mut self, gc: Gc, limit: usize, streams: [Digest; 2]) {
        self.0.entry((gc, limit)).or_default().insert(streams);
    }

    /// A warning, if the runs did not all print the same.
    pub fn difference(&self) -> Option<String> {
        let kinds = self.0.values().flatten().collect::<HashSet<_>>().len();
        let how = match self.0.values().any(|outputs| outputs.len() > 1) {
            true => "even under one setting, as when a program prints a time",
            false => "from one setting to another, as when a program looks at the collector",
        };
        (kinds > 1).then(|| {
            format!(
                "The runs' outputs differ {how}. There were {kinds} versions, so the runs may not \
                 have done the same work."
            )
        })
    }
}
