//! The file that `--save` names, and what it may replace.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cheney_vm::Vm;

use super::{extras, hint};
use crate::files::{self, Input, Product};
use crate::report::Usage;

/// A state that says only that its job has finished is far smaller than this.
const MAX_FINISHED_STATE_BYTES: u64 = 4096;

/// Where a run saves its job.
pub struct Target {
    path: PathBuf,
    /// The file's first bytes when the run began. For a state they include its checksum.
    found: Vec<u8>,
    /// A lock that keeps a second run from resuming the same state and repeating its work.
    _lock: Option<File>,
}

impl Target {
    /// Checks and locks `path` before anything runs, since a refusal at the end would lose the
    /// work.
    pub fn claim(path: &Path, input: &Input) -> Result<Target> {
        let name = path.display();
        if let Input::Program(loaded) = input {
            loaded.protect_from(path)?;
        }
        files::check_output(path, Product::State)?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if path.is_dir() || folder.is_some_and(|folder| !folder.is_dir()) {
            let why = if path.is_dir() { "it is a folder" } else { "there is no such folder" };
            bail!("can't write {name}: {why}");
        }
        // A named pipe is not tried, since its reader would take the trial for the real write.
        if files::is_or_will_be_file(path) {
            cheney_files::try_writing(path).with_context(|| format!("can't write {name}"))?;
        }
        let lock = lock(path)?;
        let found = start_of(path)?;
        let is_resumed = matches!(input, Input::State(state) if state.starts_as(&found));
        if !found.is_empty() && !is_resumed && !is_finished_state(path) {
            bail!(Usage::new(match Vm::is_saved_state(&found) {
                true => format!(
                    "--save would overwrite {name}, whose job has not finished; to start again, \
                     remove it, and to go on with that job: {}",
                    hint::command_to_resume(path)
                ),
                false => format!(
                    "--save would overwrite {name}, which is not a saved state; choose another \
                     name, or remove it"
                ),
            }));
        }
        Ok(Target { path: path.to_owned(), found, _lock: lock })
    }

    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes `state`. If something else has written the file since the run began, the file is left
    /// alone, and this returns the path that the state was written to instead.
    pub fn write(&self, state: &[u8]) -> Result<Option<PathBuf>> {
        if start_of(&self.path).is_ok_and(|now| now.is_empty() || now == self.found) {
            return files::write_private(&self.path, state).map(|()| None);
        }
        let mut others = (1_u64..).map(|number| self.path.with_added_extension(number.to_string()));
        let other = others.find(|other| other.symlink_metadata().is_err()).expect("one is free");
        files::write_private(&other, state).map(|()| Some(other))
    }
}

/// The first bytes of a plain file. They are empty if `path` is missing or is any other kind.
fn start_of(path: &Path) -> Result<Vec<u8>> {
    match if path.is_file() { files::start_of(path) } else { Ok(Vec::new()) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        start => start.with_context(|| format!("can't read {}", path.display())),
    }
}

/// Locks the file, where the system can. On Windows a lock would also keep this run from reading it.
fn lock(path: &Path) -> Result<Option<File>> {
    let file = (cfg!(unix) && path.is_file()).then(|| File::open(path).ok()).flatten();
    if let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock) {
        let name = path.display();
        bail!(Usage::new(format!("{name} is in use by another run; wait for that to end")));
    }
    Ok(file)
}

fn is_finished_state(path: &Path) -> bool {
    let is_small =
        |file: &File| file.metadata().is_ok_and(|it| it.len() < MAX_FINISHED_STATE_BYTES);
    let Some(file) = File::open(path).ok().filter(is_small) else { return false };
    Vm::builder().fuel(0).restore(file, |_| Ok(())).is_ok_and(|vm| extras::has_nothing_left(&vm))
}
