//! `--gc-log`: a line of JSON for each collection.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use cheney_vm::{CollectionCause, CollectionReport, Stage};

use crate::files;

/// The log file, shared between the VM's callback and the command that closes it.
#[derive(Clone)]
pub struct GcLog {
    path: PathBuf,
    started: Instant,
    state: Arc<Mutex<State>>,
}

struct State {
    file: BufWriter<Box<dyn Write + Send>>,
    collections: u64,
    /// The first failed write. A collection can't return an error, so [`GcLog::finish`] reports it.
    failure: Option<io::Error>,
}

impl GcLog {
    /// Starts an empty log, whose times count from `started`. `-` is standard output.
    pub fn create(path: &Path, started: Instant) -> Result<GcLog> {
        let file: Box<dyn Write + Send> = match files::is_standard_stream(path) {
            true => Box::new(io::stdout()),
            false => Box::new(
                cheney_files::create(path)
                    .with_context(|| format!("can't write {}", path.display()))?,
            ),
        };
        let state = State { file: BufWriter::new(file), collections: 0, failure: None };
        Ok(GcLog { path: path.to_owned(), started, state: Arc::new(Mutex::new(state)) })
    }

    /// Adds a collection's line.
    pub fn record(&self, report: &CollectionReport) {
        let mut state = self.state();
        if state.failure.is_some() {
            return;
        }
        state.collections += 1;
        let (kind, note) = match report.stage() {
            Some(Stage::Start) => ("step", ",\"stage\":\"start\""),
            Some(Stage::Flip) => ("major", ",\"stage\":\"flip\""),
            Some(Stage::Sweep) => ("step", ",\"stage\":\"sweep\""),
            Some(_) => ("step", ",\"stage\":\"copy\""),
            None if report.is_forced() => ("major", ",\"forced\":true"),
            None => (if report.is_major() { "major" } else { "minor" }, ""),
        };
        // Each line is one write, so that the buffer is flushed only between lines and the
        // program's output can't land inside one.
        let line = format!(
            "{{\"collection\":{},\"kind\":\"{kind}\",\"time_ns\":{},\"pause_ns\":{},\"before\":{},\
             \"after\":{},\"copied\":{},\"promoted\":{},\"footprint\":{},\"cause\":\"{}\"{note}}}\n",
            state.collections,
            self.started.elapsed().as_nanos(),
            report.pause().as_nanos(),
            report.before(),
            report.after(),
            report.copied(),
            report.promoted(),
            report.footprint(),
            cause_name(report.cause()),
        );
        state.failure = state.file.write_all(line.as_bytes()).err();
    }

    /// Flushes the log, and reports any write that failed.
    pub fn finish(&self) -> Result<()> {
        let mut state = self.state();
        let written = state.failure.take().map_or_else(|| state.file.flush(), Err);
        written.with_context(|| format!("can't write {}", self.path.display()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The word for a cause in the log.
fn cause_name(cause: CollectionCause) -> &'static str {
    match cause {
        CollectionCause::NurseryFull => "nursery-full",
        CollectionCause::HalfFull => "half-full",
        CollectionCause::Limit => "limit",
        CollectionCause::Outside => "outside",
        CollectionCause::Writes => "writes",
        CollectionCause::Turnover => "turnover",
        CollectionCause::Pacing => "pacing",
        CollectionCause::Idle => "idle",
        CollectionCause::Request => "request",
        CollectionCause::Stress => "stress",
        _ => "other",
    }
}
