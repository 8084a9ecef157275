//! The paths that scripts give to `io` and `fs`.

use std::io;
use std::path::{Path, PathBuf};

use cheney_files::{Access, Root};
use cheney_gc::Collection;

use super::flush;
use super::os::name_argument;
use crate::machine::Machine;
use crate::runtime::{Arguments, Fault, Result};

/// The fuel for one use of a path.
pub(super) const PATH_FUEL: usize = 100;

/// A path that the host's grants cover.
pub(super) struct Place {
    /// The path as the script gave it.
    pub name: String,
    /// What the script is doing, as in "Can't read".
    verb: &'static str,
    pub root: Root,
    /// The path from the root.
    pub path: PathBuf,
}

impl Place {
    pub fn from_argument(
        machine: &mut Machine,
        arguments: Arguments,
        index: usize,
        verb: &'static str,
        access: Access,
    ) -> Result<Place> {
        if !machine.world.grants.files.reach_any_file() {
            return Err(machine.io_not_granted(arguments, "access to files"));
        }
        machine.spend(PATH_FUEL)?;
        // The file may be the terminal, so what has been printed goes out first.
        flush(machine)?;
        let name = name_argument(machine, arguments, index)?;
        if name.contains('\0') {
            let why = "file name contained an unexpected NUL byte";
            return Err(failure(verb, &name, io::Error::new(io::ErrorKind::InvalidFilename, why)));
        }
        let reached = machine.world.grants.files.reach(name.as_ref(), access);
        let (root, path) = reached.map_err(|error| failure(verb, &name, error))?;
        Ok(Place { name, verb, root, path })
    }

    #[cold]
    pub fn failure(&self, reason: io::Error) -> Fault {
        failure(self.verb, &self.name, reason)
    }

    /// Runs an `action` that opens a file. If too many files are open, it collects, which closes
    /// those that the script no longer refers to, and tries once more.
    pub fn open<T>(
        &self,
        machine: &mut Machine,
        action: impl Fn(&Machine, &Root, &Path) -> io::Result<T>,
    ) -> Result<T> {
        let mut has_collected = false;
        loop {
            match action(machine, &self.root, &self.path) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if is_out_of_files(&error) && !has_collected => {
                    machine.collect(Collection::Major);
                    has_collected = true;
                }
                outcome => return outcome.map_err(|error| self.failure(error)),
            }
            machine.poll_interrupt()?;
        }
    }
}

fn failure(verb: &str, name: &str, reason: io::Error) -> Fault {
    Fault::io(&format!("Can't {verb} '{name}'"), &reason)
}

fn is_out_of_files(error: &io::Error) -> bool {
    const TOO_MANY_OPEN_FILES: i32 = if cfg!(windows) { 4 } else { 24 };
    error.raw_os_error() == Some(TOO_MANY_OPEN_FILES)
}
