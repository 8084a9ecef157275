//! `vm test`.

mod capture;
mod functions;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use cheney_vm::{Builder, Snapshot, Value};
use clap::{Arg, Args};

use self::capture::Capture;
use self::functions::Tests;
use crate::options::{self, RunOptions};
use crate::report::{self, ErrorFormat, Reported, Usage};
use crate::{files, run, signals};

const TESTS_FAILED: u8 = 1;

/// Tests to run, and how.
#[derive(Args)]
#[command(mut_args(adapt_help))]
pub struct Test {
    /// Test files, or folders to search for *_test.lox
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Run only the tests whose names contain TEXT
    #[arg(short, long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,

    /// Also show the output of the tests that pass
    #[arg(long)]
    show_output: bool,

    #[command(flatten)]
    options: RunOptions,
}

const NO_TEST: &str = "No test was found. A test is a function test...() in a *_test.lox file.";

/// Hides the reports that [`Test::run`] refuses, and says that fuel is for each test.
fn adapt_help(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        id if options::is_report(id) => argument.hide(true),
        "fuel" => argument.help("Limit each test's work to N units of fuel [default: unlimited]"),
        _ => argument,
    }
}

/// The tests that have run so far.
struct Tally {
    format: ErrorFormat,
    shows_all_output: bool,
    passed: usize,
    failed: usize,
    /// The first failure to print. The tests go on after it, so that the exit status is still true.
    printed: Result<()>,
}

impl Test {
    /// Runs every test, and fails if any did or there is none.
    pub fn run(&self, format: ErrorFormat) -> Result<()> {
        self.options.validate()?;
        if self.options.reports() {
            let message =
                "a report on the collector or the JIT is of one VM, and each test has its own";
            return Err(Usage::new(message).into());
        }
        let files = crate::files::beneath(&self.paths, "_test.lox").collect::<Result<Vec<_>>>()?;
        let shows_all_output = self.show_output;
        let mut tally = Tally { format, shows_all_output, passed: 0, failed: 0, printed: Ok(()) };
        for file in files.iter().take_while(|_| signals::received().is_none()) {
            self.run_file(file, &mut tally);
        }
        let is_empty = tally.passed + tally.failed == 0;
        if is_empty && self.filter.is_empty() {
            report::to_stderr(NO_TEST);
        } else if is_empty {
            report::to_stderr(&format!("No test was found with {:?} in its name.", self.filter));
        }
        tally.print(&format!("{} passed, {} failed\n", tally.passed, tally.failed));
        let has_passed = tally.failed == 0 && !is_empty;
        let verdict = if has_passed { Ok(()) } else { Err(Reported(TESTS_FAILED).into()) };
        run::conclude([tally.printed, verdict])
    }

    /// Runs one file's tests. A file that fails before they start counts as one failure.
    fn run_file(&self, file: &Path, tally: &mut Tally) {
        let name = files::name_of(file);
        let output = Capture::default();
        let (snapshot, tests) = match self.set_up(file, &output) {
            Ok(ready) => ready,
            Err(error) => return tally.record(&name, Err(error), &output),
        };
        if tests.is_empty() && self.filter.is_empty() {
            return tally.record(&name, Err(anyhow!(NO_TEST)), &output);
        }
        if self.show_output {
            tally.print(&output.indented());
        }
        for (test, hidden) in tests.iter().take_while(|_| signals::received().is_none()) {
            let output = Capture::default();
            let outcome = match hidden {
                Some(hidden) => Err(anyhow!(hidden.message(test))),
                None => self.run_test(file, &snapshot, test, &output),
            };
            tally.record(&format!("{name} {test}"), outcome, &output);
        }
    }

    /// Runs a file's top level, and returns a snapshot of the VM, with the tests in it.
    fn set_up(&self, file: &Path, output: &Capture) -> Result<(Snapshot, Tests)> {
        let loaded = self.options.load(file)?;
        let mut vm = run::start(for_test(self.options.builder()?, file, output))?;
        vm.run(&loaded.program)?;
        let mut tests = functions::tests(&loaded.program, &mut vm);
        tests.retain(|name, _| name.contains(&self.filter));
        Ok((vm.snapshot().context("can't copy the VM for each test")?, tests))
    }

    fn run_test(
        &self,
        file: &Path,
        snapshot: &Snapshot,
        name: &str,
        output: &Capture,
    ) -> Result<()> {
        let mut vm = for_test(self.options.builder_for_fork()?, file, output).fork(snapshot)?;
        signals::interrupt_on_signal(&vm);
        let test = vm.global(name)?;
        Ok(vm.call::<Value>(&test, ()).map(drop)?)
    }
}

/// Sends a VM's output to `output`, and gives it empty input so that a test never waits for any.
fn for_test(builder: Builder, file: &Path, output: &Capture) -> Builder {
    let builder = file.to_str().into_iter().fold(builder, Builder::script_path);
    builder.input(io::empty()).output(output.clone()).error_output(output.clone())
}

impl Tally {
    fn record(&mut self, name: &str, outcome: Result<()>, output: &Capture) {
        match outcome {
            Ok(()) => {
                self.passed += 1;
                let output = if self.shows_all_output { output.indented() } else { String::new() };
                self.print(&format!("ok    {name}\n{output}"));
            }
            Err(error) => {
                self.failed += 1;
                let error = report::describe(&error, self.format, io::stdout().is_terminal());
                self.print(&format!("FAIL  {name}\n{}{error}\n\n", output.indented()));
            }
        }
    }

    fn print(&mut self, text: &str) {
        if self.printed.is_ok() {
            self.printed = files::print(text.as_bytes());
        }
    }
}
