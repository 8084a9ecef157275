//! The prompt.

mod completion;
mod entry;
mod input;
mod outline;
mod pipe;
mod terminal;

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use cheney_vm::{Error, ErrorKind, Program, Vm};

use self::entry::Entry;
pub use self::input::{Input, Line};
pub use self::terminal::Terminal;
use crate::options::RunOptions;
use crate::report::{self, ErrorFormat, Reported};
use crate::signals::{self, Signal};
use crate::{files, run};

/// What errors call the text typed at the prompt.
const NAME: &str = "<repl>";

/// The name of the last value that was shown. It is a builtin, so a global of this name hides it.
const LAST_VALUE: &str = "_";

struct Session<'a> {
    /// Shared with completion, which looks up names while a line is edited.
    vm: Arc<Mutex<Vm>>,
    input: Input,
    options: &'a RunOptions,
    format: ErrorFormat,
    /// The exit status that the first failed entry calls for.
    first_failure: Option<u8>,
}

/// Reads and runs entries until the input ends or one of them calls `exit`.
///
/// Nobody may be reading the errors of piped input, so the first one sets the exit status.
pub fn start(options: &RunOptions, format: ErrorFormat) -> Result<()> {
    options.validate()?;
    let builder = options.builder()?;
    let input = Input::open(Terminal::open)?;
    let vm = Arc::new(Mutex::new(input.share_with(builder).build()?));
    input.with_terminal(|terminal| terminal.serve(&vm));
    signals::interrupt_on_signal(&lock(&vm));
    let mut session = Session { vm, input, options, format, first_failure: None };
    let outcome = session.converse().and_then(|()| match session.first_failure {
        Some(status) if !io::stdin().is_terminal() => Err(Reported(status).into()),
        _ => Ok(()),
    });
    run::conclude([outcome, options.finish(&mut lock(&session.vm))])
}

fn lock(vm: &Mutex<Vm>) -> MutexGuard<'_, Vm> {
    vm.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session<'_> {
    fn converse(&mut self) -> Result<()> {
        let mut entry = Entry::default();
        let mut loader = self.options.grants.loader(None)?;
        while signals::received().is_none() {
            let prompt = if entry.is_empty() { "> " } else { ". " };
            let compiled = match self.input.read_line(prompt)? {
                Line::Text(line) => entry.add(&line, &mut *loader),
                Line::Undecodable(error) => {
                    self.report(&error);
                    entry = Entry::default();
                    None
                }
                Line::Cancelled => {
                    entry = Entry::default();
                    None
                }
                Line::End if entry.is_empty() => break,
                Line::End => return self.respond(entry.compile(&mut *loader)),
            };
            let Some(compiled) = compiled else { continue };
            self.input.with_terminal(|terminal| terminal.remember(entry.text()));
            entry = Entry::default();
            self.respond(compiled)?;
        }
        Ok(())
    }

    /// Runs an entry, and shows its value or its error. Fails only if the session must end.
    fn respond(&mut self, compiled: Result<Program, Error>) -> Result<()> {
        let outcome = compiled.and_then(|program| self.evaluate(&program));
        let was_signalled = signals::received().is_some();
        // A late Ctrl-C must not affect completion or the next entry.
        signals::forget(Signal::Interrupt);
        lock(&self.vm).interrupter().clear();
        self.input.with_terminal(Terminal::finish_line).transpose()?;
        match outcome {
            Ok(None) => {}
            Ok(Some(value)) => files::print(format!("{value}\n").as_bytes())?,
            Err(error) if matches!(error.kind(), ErrorKind::Exit(_) | ErrorKind::Output) => {
                return Err(error.into());
            }
            Err(error) => {
                if was_signalled && io::stderr().is_terminal() {
                    // Leave the line on which the terminal echoed `^C`.
                    report::to_stderr("");
                }
                self.report(&error.into());
            }
        }
        Ok(())
    }

    fn report(&mut self, error: &anyhow::Error) {
        let status = report::report(error, self.format);
        self.first_failure.get_or_insert(status);
    }

    fn evaluate(&self, program: &Program) -> Result<Option<String>, Error> {
        let vm = &mut *lock(&self.vm);
        vm.set_fuel(self.options.fuel);
        let shown = vm.run(program).and_then(|value| {
            if value.is_nil() {
                return Ok(None);
            }
            vm.register_value(LAST_VALUE, &value)?;
            vm.inspect(&value).map(Some)
        });
        // Completion evaluates code too, so it must not find the fuel used up.
        vm.set_fuel(None);
        vm.flush()?;
        shown
    }
}
