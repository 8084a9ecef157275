//! Starting the process of a run, and waiting for it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use cheney_inspect::bench::Timeline;
use cheney_vm::Program;
use tempfile::TempDir;

use super::one_run::{Failure, JOB, Job, Measurement, OUTCOME, Outcome, PROGRAM};
use super::pause_log;
use crate::options::Gc;
use crate::report::{self, Reported};
use crate::signals;

/// The file that takes the process's own standard error, which is not the program's.
const COMPLAINTS: &str = "complaints";
/// A wait looks for the end of a run and for signals at least this often.
const LONGEST_NAP: Duration = Duration::from_millis(25);

/// Makes runs, one at a time.
pub struct Runner {
    /// What passes between the processes. Only its owner can open it, as it holds the input.
    folder: TempDir,
    vm: PathBuf,
    file: usize,
}

impl Runner {
    /// From now on a signal only makes a run fail, so that the folder is always removed.
    pub fn new() -> Result<Runner> {
        signals::catch();
        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Runner {
            folder: folder
                .prefix("vm-bench-")
                .tempdir()
                .context("can't make a temporary folder")?,
            vm: std::env::current_exe().context("can't find the vm command's own file")?,
            file: 0,
        })
    }

    /// Makes later runs use `program`, so that they are alike even if its source is edited.
    pub fn set_program(&mut self, file: usize, program: &Program) -> Result<()> {
        self.file = file;
        self.write(PROGRAM, &program.to_bytes())
    }

    /// Runs the program to its end.
    pub fn run(&self, gc: Gc, limit: usize) -> Result<Outcome> {
        self.run_within(gc, limit, Duration::MAX)?.context("a run never ended")
    }

    /// Runs the program, and gives `None` if it had to be stopped after `patience`.
    pub fn run_within(&self, gc: Gc, limit: usize, patience: Duration) -> Result<Option<Outcome>> {
        self.write(JOB, &serde_json::to_vec(&Job { file: self.file, gc, limit })?)?;
        let mut child = self.start().context("can't start a run")?;
        let status = wait(&mut child, patience).context("can't wait for a run")?;
        if signals::received().is_some() {
            bail!(Reported(report::RUNTIME_ERROR));
        }
        status.map(|status| self.outcome(status)).transpose()
    }

    /// The course of the last run.
    pub fn timeline(&self, run: &Measurement) -> Result<Timeline> {
        let pauses = pause_log::read(self.folder.path()).context("can't read a run's pauses")?;
        Ok(Timeline::of(&pauses, run.figures.time_ns, run.in_use, run.footprint))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path(name);
        fs::write(&path, bytes).with_context(|| format!("can't write {}", path.display()))
    }

    fn start(&self) -> io::Result<Child> {
        let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
        let after_command = words.iter().position(|word| word == "bench").map_or(0, |at| at + 1);
        words.splice(after_command..after_command, ["--one-run".into(), self.folder.path().into()]);
        // Nobody would see a program's prompts, so it must not wait for typing.
        let input = if io::stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() };
        let complaints = File::create(self.path(COMPLAINTS))?;
        let mut command = Command::new(&self.vm);
        command.args(words).stdin(input).stdout(Stdio::null()).stderr(complaints).spawn()
    }

    fn outcome(&self, status: ExitStatus) -> Result<Outcome> {
        if status.success() {
            let outcome = fs::read(self.path(OUTCOME)).context("can't read a run's outcome")?;
            return Ok(serde_json::from_slice(&outcome)?);
        }
        let complaints = fs::read_to_string(self.path(COMPLAINTS)).unwrap_or_default();
        let summary = format!("Its process ended with {status}.");
        let details = complaints + &summary;
        Ok(Outcome::Failed(Failure { is_out_of_memory: false, summary, details }))
    }
}

/// Gives the child's status, or kills it if `patience` runs out or a signal comes.
fn wait(child: &mut Child, patience: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < patience && signals::received().is_none() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), LONGEST_NAP));
    }
    child.kill()?;
    child.wait().map(|_| None)
}
