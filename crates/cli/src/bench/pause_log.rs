//! The file in which a run records its pauses.
//!
//! Keeping them in memory would add to the peak that is being measured, and formatting them as
//! `--gc-log` does would add to the time. So each is a few binary words.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use cheney_inspect::bench::Pause;
use cheney_vm::CollectionReport;

const NAME: &str = "pauses";
const WORDS: usize = 7;

/// The writing end, shared between the VM's callback and the run that closes it.
#[derive(Clone)]
pub struct PauseLog(Arc<Mutex<State>>);

struct State {
    /// The file, until a write fails.
    file: io::Result<BufWriter<File>>,
    last_end_ns: u64,
}

impl PauseLog {
    pub fn create(folder: &Path) -> io::Result<PauseLog> {
        let file = BufWriter::new(File::create(folder.join(NAME))?);
        Ok(PauseLog(Arc::new(Mutex::new(State { file: Ok(file), last_end_ns: 0 }))))
    }

    /// Adds a collection that has just ended, in a run that began at `started`.
    pub fn record(&self, report: &CollectionReport, started: Instant) {
        let end_ns = started.elapsed().as_nanos() as u64;
        let mut state = self.state();
        let start_ns = end_ns.saturating_sub(report.pause().as_nanos() as u64);
        let words: [u64; WORDS] = [
            start_ns.max(state.last_end_ns),
            end_ns,
            report.before() as u64,
            report.after() as u64,
            report.promoted() as u64,
            report.footprint() as u64,
            report.is_major().into(),
        ];
        state.last_end_ns = end_ns;
        if let Ok(file) = &mut state.file
            && let Err(error) = file.write_all(words.map(u64::to_ne_bytes).as_flattened())
        {
            state.file = Err(error);
        }
    }

    /// Flushes the log, and reports any write that failed.
    pub fn finish(&self) -> io::Result<()> {
        std::mem::replace(&mut self.state().file, Err(io::ErrorKind::NotConnected.into()))?.flush()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads the log of the last run.
pub fn read(folder: &Path) -> io::Result<Vec<Pause>> {
    let file = File::open(folder.join(NAME))?;
    let count = file.metadata()?.len() / size_of::<[u64; WORDS]>() as u64;
    let mut file = BufReader::new(file);
    let read_one = |_| {
        let mut words = [[0; 8]; WORDS];
        file.read_exact(words.as_flattened_mut())?;
        let [start_ns, end_ns, before, after, promoted, footprint, is_major] =
            words.map(u64::from_ne_bytes);
        Ok(Pause { start_ns, end_ns, before, after, promoted, footprint, is_major: is_major == 1 })
    };
    (0..count).map(read_one).collect()
}
