//! `vm run --watch`.
//!
//! The program runs as a task. A second thread watches its files and compiles them, and has the
//! task pause when there is something to reload.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use cheney_vm::{ErrorKind, Program, Reload, Step, Value, Vm};

use crate::files;
use crate::report::{self, ErrorFormat, Usage};
use crate::run::{Script, conclude};

/// How often the files are polled.
const INTERVAL: Duration = Duration::from_millis(50);

/// The number of intervals after which source that failed to load is tried again, even if no
/// watched file has changed. The fault may be in a new import, which is not yet watched.
const RETRY_INTERVALS: u32 = 10;

/// Runs a program to its end, and reloads it whenever one of its files changes.
pub fn run(script: &Script, format: ErrorFormat) -> Result<()> {
    let is_special = fs::metadata(&script.file).is_ok_and(|it| !it.is_file());
    if is_special || files::is_standard_stream(&script.file) {
        bail!(Usage::new("--watch needs a file that can be read again"));
    }
    let (loaded, builder) = script.prepare()?;
    let mut vm = script.start(builder)?;
    let mut files = loaded.in_use;
    files.retain(|file| Some(file) != script.options.gc_log.as_ref());
    let mut watcher = Watcher { script, stamps: stamps(&files), files, failure: None };
    let pause = vm.pause_flag();

    let outcome = thread::scope(|scope| {
        let (send, edits) = mpsc::sync_channel(0);
        let (_alive, ended) = mpsc::channel();
        scope.spawn(move || watcher.watch(&send, &pause, &ended));
        run_with_edits(&mut vm, &loaded.program, &edits, format)
    });
    conclude([outcome, script.options.finish(&mut vm)])
}

fn run_with_edits(
    vm: &mut Vm,
    program: &Program,
    edits: &Receiver<Result<Program>>,
    format: ErrorFormat,
) -> Result<()> {
    let top_level: Value = vm.load(program)?;
    let task = vm.spawn(&top_level, ())?;
    while let Step::Paused = vm.resume::<()>(&task, u64::MAX)? {
        let Ok(edit) = edits.recv_timeout(2 * INTERVAL) else { continue };
        let outcome = edit.and_then(|program| Ok(vm.reload(&program)?));
        vm.flush()?;
        match outcome {
            Ok(reload) => report::to_stderr(&summary(&reload)),
            Err(error) if ends_the_run(&error) => return Err(error),
            Err(error) => {
                report::report(&error, format);
                report::to_stderr("watch: not reloaded; the program goes on as it was");
            }
        }
    }
    Ok(())
}

fn ends_the_run(error: &anyhow::Error) -> bool {
    use ErrorKind::{Exit, Interrupted, OutOfFuel, Output};
    let kind = error.downcast_ref().map(cheney_vm::Error::kind);
    matches!(kind, Some(Exit(_) | Interrupted | OutOfFuel | Output))
}

fn summary(reload: &Reload) -> String {
    let lists = [
        ("added", reload.added()),
        ("changed", reload.changed()),
        ("removed", reload.removed()),
        ("edited initialiser not applied to", reload.not_applied()),
    ];
    let lists = lists.iter().filter(|(_, names)| !names.is_empty());
    let lists: String =
        lists.map(|(what, names)| format!("; {what} {}", names.join(", "))).collect();
    format!("watch: reloaded{}", if lists.is_empty() { "; no code has changed" } else { &lists })
}

/// A file's modification time and length, or `None` if the file can't be found.
type Stamp = Option<(SystemTime, u64)>;

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |file| fs::metadata(file).and_then(|it| Ok((it.modified()?, it.len()))).ok();
    files.iter().map(stamp).collect()
}

struct Watcher<'a> {
    script: &'a Script,
    files: Vec<PathBuf>,
    /// The files' stamps when they were last read.
    stamps: Vec<Stamp>,
    /// The error from the last load, if it failed.
    failure: Option<String>,
}

impl Watcher<'_> {
    /// Polls the files and sends each edit, until the sender of `ended` is dropped. `pause` stays
    /// set while an edit is waiting, so that the task stops to receive it.
    fn watch(
        &mut self,
        send: &SyncSender<Result<Program>>,
        pause: &AtomicBool,
        ended: &Receiver<()>,
    ) {
        let mut seen = self.stamps.clone();
        let mut edit = None;
        let mut intervals = 0;
        let mut wait = INTERVAL;
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            let before = std::mem::replace(&mut seen, stamps(&self.files));
            intervals += 1;
            let is_retry = self.failure.is_some() && intervals % RETRY_INTERVALS == 0;
            // A file that is still changing may be half written.
            if seen == before && (seen != self.stamps || is_retry) {
                edit = self.load(seen.clone()).or(edit);
            }
            edit = edit.and_then(|edit| match send.try_send(edit) {
                Err(TrySendError::Full(edit)) => Some(edit),
                _ => None,
            });
            pause.store(edit.is_some(), Ordering::Relaxed);
            wait = if edit.is_some() { INTERVAL / 5 } else { INTERVAL };
        }
    }

    /// Loads the program again. Returns `None` if unchanged files fail with the same error, so that
    /// a retry doesn't repeat the message.
    fn load(&mut self, now: Vec<Stamp>) -> Option<Result<Program>> {
        let has_changed = std::mem::replace(&mut self.stamps, now) != self.stamps;
        let loaded = self.script.options.load(&self.script.file);
        let failure = loaded.as_ref().err().map(|error| format!("{error:#}"));
        let is_new = std::mem::replace(&mut self.failure, failure) != self.failure;
        (has_changed || is_new).then_some(loaded.map(|loaded| {
            if loaded.in_use != self.files {
                self.stamps = stamps(&loaded.in_use);
                self.files = loaded.in_use;
            }
            loaded.program
        }))
    }
}
