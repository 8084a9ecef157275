//! `vm run --save`, and going on from a saved state.
//!
//! The program runs as a task, so that the end of its fuel or a signal pauses it.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use cheney_vm::inspect::try_writing_file;
use cheney_vm::{Step, Task, Value, Vm};

use crate::files::{self, Input};
use crate::report::{self, ErrorFormat, Reported, Usage};
use crate::run::{Script, conclude};
use crate::signals::{self, Signal};

/// The name under which a state keeps the program's task.
const MAIN: &str = "main";

/// The task pauses at least so often, since it misses a signal that comes just as it is resumed.
const LONGEST_TURN: u64 = 1 << 26;

/// Runs a program or a state, and saves it if it is stopped.
pub fn run_and_save(script: &Script, state: &Path) -> Result<()> {
    if files::is_standard_stream(state) {
        bail!(Usage::new("--save needs a file, since standard output is the program's"));
    }
    let input = script.open()?;
    if let Input::Program(loaded) = &input {
        loaded.protect_from(state)?;
    }
    // To find this out at the end would lose all the work.
    let folder = state.parent().filter(|folder| !folder.as_os_str().is_empty());
    if state.is_dir() || folder.is_some_and(|folder| !folder.is_dir()) {
        let why = if state.is_dir() { "it is a folder" } else { "there is no such folder" };
        bail!("can't write {}: {why}", state.display());
    }
    // A named pipe would take this for the writer that it waits for.
    if state.is_file() || !state.exists() {
        try_writing_file(state).with_context(|| format!("can't write {}", state.display()))?;
    }
    run(script, input, Some(state))
}

/// Runs to the end, or with somewhere to save it, until it is stopped.
pub fn run(script: &Script, input: Input, state: Option<&Path>) -> Result<()> {
    let (mut vm, task) = start(script, input, state)?;
    let fuel = vm.fuel_left().filter(|_| state.is_some());
    if state.is_some() {
        vm.set_fuel(None);
        signals::direct_to(&vm.pauser());
    } else {
        signals::watch(&vm);
    }
    let outcome = advance(&mut vm, &task, fuel, state.is_some());
    let finished = script.options.finish(&mut vm);
    match (outcome, state) {
        // Output that was lost would not be printed again, so then the old state is kept.
        (Ok(false), Some(state)) => finished.and_then(|()| save(&mut vm, state)),
        (outcome, _) => conclude([outcome.map(drop), finished]),
    }
}

fn start(script: &Script, input: Input, state: Option<&Path>) -> Result<(Vm, Task)> {
    if let Some((state, log)) = state.zip(script.options.gc_log.as_deref()) {
        files::protect(state, log)?;
    }
    let builder = script.builder()?;
    match input {
        Input::Program(loaded) => {
            let mut vm = builder.build()?;
            let top_level: Value = vm.load(&loaded.program)?;
            let task = vm.spawn(&top_level, ())?;
            vm.keep_task(MAIN, &task)?;
            Ok((vm, task))
        }
        Input::State(stored) => {
            let file = &script.file;
            let mut vm = builder.restore(stored, |_| Ok(())).map_err(|it| refusal(file, it))?;
            let task = vm.kept_task(MAIN).map_err(|_| {
                let name = files::name_of(file);
                failure(
                    &anyhow!("can't run {name}: it keeps no task as '{MAIN}'"),
                    report::BAD_PROGRAM,
                )
            })?;
            Ok((vm, task))
        }
    }
}

/// The error for a state that can't be restored.
pub fn refusal(file: &Path, error: cheney_vm::Error) -> anyhow::Error {
    anyhow::Error::new(error).context(format!("can't load {}", files::name_of(file)))
}

/// Shows an error that has no place in a program, and gives it a status of its own.
fn failure(error: &anyhow::Error, status: u8) -> anyhow::Error {
    report::report(error, ErrorFormat::Rich);
    Reported(status).into()
}

/// Runs the task, and tells whether it has ended.
fn advance(vm: &mut Vm, task: &Task, fuel: Option<u64>, stops_at_signal: bool) -> Result<bool> {
    let start = vm.fuel_used();
    loop {
        let left = fuel.map_or(Some(LONGEST_TURN), |fuel| fuel.checked_sub(vm.fuel_used() - start));
        let is_signalled = stops_at_signal && signals::received().is_some();
        let Some(left) = left.filter(|_| !is_signalled) else { return Ok(false) };
        if let Step::Done(()) = vm.resume(task, left.min(LONGEST_TURN))? {
            return Ok(true);
        }
    }
}

fn save(vm: &mut Vm, state: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    let saved = vm.save(&mut bytes).map_err(|error| failure(&error.into(), report::RUNTIME_ERROR));
    let written = saved.and_then(|()| files::write(state, &bytes));
    // Whether or not it worked, the status must tell.
    [Signal::Interrupt, Signal::Terminate].into_iter().for_each(signals::forget);
    written?;
    if io::stderr().is_terminal() {
        report::to_stderr(&format!("Saved. To go on: vm run {0} --save {0}", state.display()));
    }
    Err(Reported(report::SAVED).into())
}
