//! What `vm` keeps in a state besides the program's task. `docs/state-format.md` lists the names.

use cheney_vm::{Bytes, FromValue, IntoValue, Result, Vm};

const FINISHED: &str = "vm.finished";
const INPUT: &str = "vm.input";
const BACKLOGS: [&str; 2] = ["vm.output", "vm.errors"];
const ARGUMENTS: &str = "vm.arguments";
const SCRIPT_PATH: &str = "vm.script";
const CLOCK: &str = "vm.clock";

/// What one run of a job hands to the next.
#[derive(Default)]
pub struct Extras {
    /// The job's exit status, if it has finished.
    pub finished: Option<u8>,
    /// How far standard input has been read.
    pub input: Option<Vec<u8>>,
    /// What could not be written to standard output, and to standard error.
    pub backlogs: [Vec<u8>; 2],
    /// The program's arguments.
    pub arguments: Vec<String>,
    /// The path by which the job's first run named the program.
    pub script_path: Option<String>,
    /// What `clock` gave when the job was saved.
    pub clock: f64,
}

impl Extras {
    /// Removes the extras from a restored VM. A state that a host saved has none.
    pub fn take_from(vm: &mut Vm) -> Result<Extras> {
        let [output, errors] = BACKLOGS.map(|name| take::<Bytes>(vm, name));
        Ok(Extras {
            finished: take(vm, FINISHED)?,
            input: take(vm, INPUT)?.map(|Bytes(bytes)| bytes),
            backlogs: [output?.unwrap_or_default().0, errors?.unwrap_or_default().0],
            arguments: take(vm, ARGUMENTS)?.unwrap_or_default(),
            script_path: take(vm, SCRIPT_PATH)?,
            clock: take(vm, CLOCK)?.unwrap_or_default(),
        })
    }

    /// Stores the extras in a VM that is about to be saved.
    pub fn keep_in(self, vm: &mut Vm) -> Result<()> {
        keep(vm, FINISHED, self.finished)?;
        keep(vm, INPUT, self.input.map(Bytes))?;
        for (name, backlog) in BACKLOGS.into_iter().zip(self.backlogs) {
            keep(vm, name, (!backlog.is_empty()).then_some(Bytes(backlog)))?;
        }
        keep(vm, ARGUMENTS, (!self.arguments.is_empty()).then_some(self.arguments))?;
        keep(vm, SCRIPT_PATH, self.script_path)?;
        keep(vm, CLOCK, (self.clock > 0.0).then_some(self.clock))
    }
}

/// Whether a restored job has finished, and all its output has been written.
pub fn has_nothing_left(vm: &Vm) -> bool {
    vm.kept_names() == [FINISHED]
}

fn take<T: FromValue>(vm: &mut Vm, name: &str) -> Result<Option<T>> {
    if !vm.kept_names().iter().any(|kept| kept == name) {
        return Ok(None);
    }
    let value = vm.kept(name)?;
    vm.stop_keeping(name)?;
    Ok(Some(value))
}

fn keep(vm: &mut Vm, name: &str, value: Option<impl IntoValue>) -> Result<()> {
    value.map_or(Ok(()), |value| vm.keep(name, value))
}
