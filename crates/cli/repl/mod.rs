//! The prompt.

mod completion;
mod entry;
mod input;
mod outline;

use std::cell::RefCell;
use std::io::{self, BufReader, IsTerminal};
use std::process;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use cheney_vm::{Error, ErrorKind, Program, Vm};

use self::entry::Entry;
use self::input::{Input, Line};
use crate::options::RunOptions;
use crate::report::{self, ErrorFormat};
use crate::{files, run};

/// What errors call the text typed at the prompt.
const NAME: &str = "<repl>";

/// The status of a process that SIGINT ended.
const INTERRUPTED: i32 = 130;

struct Session {
    /// Shared with completion, which looks up names while a line is edited.
    vm: Rc<RefCell<Vm>>,
    fuel: Option<u64>,
    format: ErrorFormat,
    is_running: Arc<AtomicBool>,
}

/// Reads and runs entries until the input ends or one of them calls `exit`.
pub fn start(options: &RunOptions, format: ErrorFormat) -> Result<()> {
    // The prompt and the script share standard input, so the script must not read ahead.
    let vm = options.builder()?.input(BufReader::with_capacity(1, io::stdin())).build()?;
    let vm = Rc::new(RefCell::new(vm));
    let session = Session { vm, fuel: options.fuel, format, is_running: Arc::default() };
    session.catch_interrupts()?;
    let outcome = session.converse(&mut Input::open(&session.vm)?);
    run::conclude(outcome, options.finish(&mut session.vm.borrow_mut()))
}

impl Session {
    fn catch_interrupts(&self) -> Result<()> {
        let interrupter = self.vm.borrow().interrupter();
        let is_running = self.is_running.clone();
        ctrlc::set_handler(move || {
            if is_running.load(Ordering::SeqCst) {
                interrupter.interrupt();
            } else if !io::stdin().is_terminal() {
                process::exit(INTERRUPTED);
            }
        })
        .context("can't handle Ctrl-C")
    }

    fn converse(&self, input: &mut Input) -> Result<()> {
        let mut entry = Entry::default();
        loop {
            let compiled = match input.read(entry.is_empty())? {
                Line::Text(line) => match entry.add(&line) {
                    Some(compiled) => compiled,
                    None => continue,
                },
                Line::Undecodable(error) => Err(error),
                Line::Cancelled => {
                    entry = Entry::default();
                    continue;
                }
                Line::End if entry.is_empty() => return Ok(()),
                Line::End => return self.respond(entry.compile()),
            };
            input.remember(entry.text());
            entry = Entry::default();
            self.respond(compiled)?;
        }
    }

    /// Runs an entry, and shows its value or its error. Fails only if the session must end.
    fn respond(&self, compiled: Result<Program, Error>) -> Result<()> {
        match compiled.and_then(|program| self.evaluate(&program)) {
            Ok(None) => Ok(()),
            Ok(Some(value)) => files::print(format!("{value}\n").as_bytes()),
            Err(error) if matches!(error.kind(), ErrorKind::Exit(_) | ErrorKind::Output) => {
                Err(error.into())
            }
            Err(error) => {
                if error.kind() == ErrorKind::Interrupted && io::stderr().is_terminal() {
                    // Leave the line on which the terminal echoed `^C`.
                    report::to_stderr("");
                }
                report::report(&error.into(), self.format);
                Ok(())
            }
        }
    }

    fn evaluate(&self, program: &Program) -> Result<Option<String>, Error> {
        let vm = &mut *self.vm.borrow_mut();
        vm.set_fuel(self.fuel);
        self.is_running.store(true, Ordering::SeqCst);
        let shown = vm
            .run(program)
            .and_then(|value| (!value.is_nil()).then(|| vm.show_quoted(&value)).transpose());
        self.is_running.store(false, Ordering::SeqCst);
        // Neither a late Ctrl-C nor an empty tank may affect completion or the next entry.
        vm.interrupter().clear();
        vm.set_fuel(None);
        vm.flush()?;
        shown
    }
}
