//! `vm run --save`, and resuming a saved state.
//!
//! A *job* is a program across all its runs. It runs as a task, so that the end of its fuel, a
//! signal or the loss of its output pauses it.

mod extras;
mod hint;
mod pipe;
mod spool;
mod target;

use std::io::Write;
use std::mem;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use cheney_vm::{Builder, ErrorKind, Step, Task, TaskState, Value, Vm, inspect};

use self::extras::Extras;
use self::spool::Spool;
use self::target::Target;
use crate::files::{self, Input};
use crate::report::{self, ErrorFormat, Reported, Usage};
use crate::run::{Script, conclude};
use crate::signals::{self, Signal};
use crate::streams::{self, ErrorStream};

/// The name under which a state keeps the program's task.
const MAIN: &str = "main";

/// The most fuel that the task uses between checks for a signal. The checks are needed because the
/// task misses a signal that arrives just as it is resumed.
const MAX_TURN_FUEL: u64 = 1 << 26;

/// What to do when a job's input has been refused.
const INPUT_ADVICE: &str = "The state is unchanged. To go on, give the job its input again from the \
    start. If this input is the rest of it, or the job needs no more, add --rest-of-input.";

struct Job {
    vm: Vm,
    progress: Progress,
    arguments: Vec<String>,
    script_path: Option<String>,
    /// What the last run could not write to standard output, and to standard error.
    backlogs: [Vec<u8>; 2],
}

enum Progress {
    Unfinished(Task),
    /// The job has ended with this exit status.
    Finished(u8),
}

/// Runs a state to its end. Its file is only read, so one state can be run many times.
pub fn resume(script: &Script, state: Input, format: ErrorFormat) -> Result<()> {
    let mut job = Job::start(script, script.builder()?, state)?;
    let [output, errors] = &job.backlogs;
    files::print(output)?;
    ErrorStream.write_all(errors).context("can't write the output")?;
    signals::interrupt_on_signal(&job.vm);
    let outcome = match job.progress {
        Progress::Unfinished(_) => job.advance(None, || false),
        Progress::Finished(status) => return end_finished_job(script, status),
    };
    let finished = script.options.finish(&mut job.vm);
    // The short format is compared with stored transcripts, so it has no notes.
    let wants_note = format == ErrorFormat::Rich && script.file.is_file();
    if wants_note && outcome.is_ok() && finished.is_ok() {
        report::to_stderr(&format!(
            "The job has finished, but {} is unchanged, so running it again repeats this run. \
             Use --save to record that a job has finished.",
            script.file.display()
        ));
    }
    conclude([outcome, finished, job.exit_status()])
}

/// Runs a program or a state, and saves it if it is stopped.
pub fn run_and_save(script: &Script, path: &Path) -> Result<()> {
    if files::is_standard_stream(path) {
        bail!(Usage::new("--save needs a file, since standard output is the program's"));
    }
    let input = script.open()?;
    let target = Target::claim(path, &input)?;
    let is_resumed = matches!(input, Input::State(_));
    let spools = Spool::standard();
    let builder = script.builder()?.output(spools[0].clone()).error_output(spools[1].clone());
    script.options.gc_log.iter().try_for_each(|log| files::protect(path, log))?;

    let mut job = Job::start(script, builder, input)?;
    if let Progress::Finished(status) = job.progress
        && job.backlogs.iter().all(Vec::is_empty)
    {
        return end_finished_job(script, status);
    }
    let outcome = job.run_until_stopped(&spools);
    let has_ended = outcome.is_err() || matches!(job.progress, Progress::Finished(_));
    job.backlogs = spools.each_ref().map(|spool| spool.take_backlog(has_ended));
    let written = conclude(spools.each_ref().map(Spool::take_failure));
    let reports = script.options.report(&mut job.vm);
    if outcome.is_err() {
        // The old state stays, with the input where that left it, so the run can be tried again.
        return conclude([outcome, written, reports]);
    }

    let is_over = has_ended && job.backlogs.iter().all(Vec::is_empty);
    let status = job.exit_status();
    let saved = match is_over {
        // The old state must be replaced, since resuming it would repeat the job's effects.
        true if is_resumed && files::is_or_will_be_file(path) => job.save(&target).map(drop),
        true => streams::release_input(&job.vm),
        false => job.save(&target).and_then(|other| announce(&target, other.as_deref())),
    };
    // Lost output is in the state, so it is no error after a closed pipe or a signal. Hanging up a
    // terminal, for one, both sends a signal and breaks the output.
    let is_expected = |lost: &_| signals::received().is_some() || report::is_closed_pipe(lost);
    let written = written.or_else(|lost| if is_expected(&lost) { Ok(()) } else { Err(lost) });
    // Ending by the signal would hide the exit status, which tells whether the save worked.
    [Signal::Interrupt, Signal::Terminate].into_iter().for_each(signals::forget);
    let status = if is_over { status } else { Err(Reported(report::SAVED).into()) };
    conclude([saved, written, reports, status])
}

impl Job {
    fn start(script: &Script, builder: Builder, input: Input) -> Result<Job> {
        let name = files::name_of(&script.file);
        let refuse = |why: &dyn std::fmt::Display| {
            failure(&anyhow!("can't run {name}: {why}"), report::BAD_PROGRAM)
        };
        let is_resumed = matches!(input, Input::State(_));
        let mut vm = match input {
            Input::Program(loaded) => {
                let mut vm = builder.build()?;
                let top_level: Value = vm.load(&loaded.program)?;
                let task = vm.spawn(&top_level, ())?;
                vm.keep_task(MAIN, &task)?;
                vm
            }
            Input::State(stored) => {
                builder.restore(stored, |_| Ok(())).map_err(|it| refusal(&script.file, it))?
            }
        };
        // Reading the extras uses fuel, which is given back because it is not the program's work.
        let fuel = vm.fuel_left();
        let extras = Extras::take_from(&mut vm).map_err(|error| refuse(&error))?;
        let progress = match (extras.finished, vm.kept_task(MAIN)) {
            (Some(status), _) => Progress::Finished(status),
            // A host may have run the task to its end.
            (_, Ok(task)) if vm.task_state(&task)? == TaskState::Done => Progress::Finished(0),
            (_, Ok(task)) => Progress::Unfinished(task),
            (_, Err(_)) => return Err(refuse(&format!("it keeps no task as '{MAIN}'"))),
        };
        vm.set_fuel(fuel);
        if let Err(error) = script.attach_input(&mut vm, extras.input.as_deref()) {
            let refusal = refuse(&format!("can't read standard input: {error}"));
            if cheney_files::is_wrong_input(&error) {
                report::to_stderr(INPUT_ADVICE);
            }
            return Err(refusal);
        }
        let mut arguments = script.arguments()?;
        if arguments.is_empty() && !extras.arguments.is_empty() {
            arguments = extras.arguments;
            inspect::set_arguments(&mut vm, arguments.clone());
        }
        let script_path =
            if is_resumed { extras.script_path } else { script.path().map(Into::into) };
        inspect::set_script_path(&mut vm, script_path.clone());
        inspect::advance_clock(&mut vm, extras.clock);
        Ok(Job { vm, progress, arguments, script_path, backlogs: extras.backlogs })
    }

    /// Runs until the job ends, its fuel is used, a signal comes or its output can't be written.
    fn run_until_stopped(&mut self, spools: &[Spool; 2]) -> Result<()> {
        let fuel = self.vm.fuel_left();
        let pauser = self.vm.pauser();
        self.vm.set_fuel(None);
        signals::direct_to(&pauser);
        for (spool, backlog) in spools.iter().zip(&self.backlogs) {
            spool.set_pauser(&pauser);
            spool.catch_up(backlog)?;
        }
        self.advance(fuel, || signals::received().is_some() || spools.iter().any(Spool::has_failed))
    }

    /// Runs the task until it ends, it has used more than `fuel`, or `should_stop` returns true.
    fn advance(&mut self, fuel: Option<u64>, should_stop: impl Fn() -> bool) -> Result<()> {
        let start = self.vm.fuel_used();
        while let Progress::Unfinished(task) = &self.progress {
            let used = self.vm.fuel_used() - start;
            let left = fuel.map_or(Some(MAX_TURN_FUEL), |fuel| fuel.checked_sub(used));
            let Some(left) = left.filter(|_| !should_stop()) else { break };
            match self.vm.resume(task, left.min(MAX_TURN_FUEL)) {
                Ok(Step::Done(())) => self.progress = Progress::Finished(0),
                Ok(_) => {}
                Err(error) => match error.kind() {
                    ErrorKind::Exit(code) => self.progress = Progress::Finished(code as u8),
                    ErrorKind::State => {
                        let refusal = failure(&error.into(), report::BAD_PROGRAM);
                        report::to_stderr(INPUT_ADVICE);
                        return Err(refusal);
                    }
                    _ => return Err(error.into()),
                },
            }
        }
        Ok(())
    }

    fn exit_status(&self) -> Result<()> {
        match self.progress {
            Progress::Finished(status @ 1..) => Err(Reported(status).into()),
            _ => Ok(()),
        }
    }

    /// Writes the state. Returns its path if it had to go elsewhere than `target`.
    fn save(&mut self, target: &Target) -> Result<Option<PathBuf>> {
        let state = self.state().map_err(|error| failure(&error, report::RUNTIME_ERROR));
        let written = state.and_then(|state| target.write(&state));
        if written.is_err()
            && let Some(pipe) = inspect::input_pipe(&self.vm)
        {
            pipe.discard_mark();
        }
        let other = written?;
        streams::release_input(&self.vm).map(|()| other)
    }

    /// Encodes the state. That of a finished job holds none of the program or its data.
    fn state(&mut self) -> Result<Vec<u8>> {
        let mut extras = Extras { backlogs: mem::take(&mut self.backlogs), ..Extras::default() };
        let vm = match self.progress {
            Progress::Finished(status) => {
                extras.finished = Some(status);
                &mut Vm::new()?
            }
            Progress::Unfinished(_) => {
                let input = inspect::input_bookmark(&self.vm, is_input_drained(&self.vm));
                extras.input = input.context("can't read standard input")?;
                extras.arguments = mem::take(&mut self.arguments);
                extras.script_path = self.script_path.take();
                extras.clock = inspect::read_clock(&mut self.vm).unwrap_or(0.0);
                &mut self.vm
            }
        };
        let mut state = Vec::new();
        extras.keep_in(vm)?;
        vm.save(&mut state)?;
        Ok(state)
    }
}

/// Whether standard input is a pipe that has ended. Ctrl-C also kills a pipe's writer, so an end that
/// comes with a signal doesn't count.
fn is_input_drained(vm: &Vm) -> bool {
    let is_quiet = || signals::received().is_none();
    is_quiet() && inspect::input_pipe(vm).is_some_and(cheney_files::Pipe::has_ended) && is_quiet()
}

/// Says that there is nothing to run, and gives the status with which the job ended.
fn end_finished_job(script: &Script, status: u8) -> Result<()> {
    let name = files::name_of(&script.file);
    report::to_stderr(&format!(
        "The job in {name} has finished, with status {status}. Nothing was run."
    ));
    match status {
        // Status 75 becomes 0, or a shell loop that resumes the job would never end.
        0 | report::SAVED => Ok(()),
        _ => Err(Reported(status).into()),
    }
}

/// Prints the command that resumes the job. Fails if the state had to take the `other` name.
fn announce(target: &Target, other: Option<&Path>) -> Result<()> {
    let command = hint::command_to_resume(other.unwrap_or(target.path()));
    if other.is_some() {
        let name = target.path().display();
        bail!("{name} was written by something else, so the job has another name: {command}");
    }
    report::to_stderr(&format!("Saved. To go on: {command}"));
    Ok(())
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
