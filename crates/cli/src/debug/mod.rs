//! `vm debug`, the debugger for a terminal. `vm dap` is the one for editors, and shares `describe`.

mod command;
mod console;
pub mod describe;
mod looking;
mod session;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use cheney_vm::ErrorKind;
use clap::Args;

use self::console::Console;
use self::session::Session;
use crate::files::{self, Product};
use crate::report::Usage;
use crate::run::{self, Script, conclude};
use crate::signals;

/// A program to run under the debugger.
#[derive(Args)]
#[command(mut_arg("file", run::program_only))]
pub struct Debug {
    /// Take commands from FILE, and leave standard input to the program
    #[arg(short = 'x', long, value_name = "FILE")]
    commands: Option<PathBuf>,

    /// Write what the debugger says to FILE, and leave standard error to the program
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,

    #[command(flatten)]
    script: Script,
}

impl Debug {
    /// Runs the program, which stops before its first statement.
    pub fn run(&self) -> Result<()> {
        let commands = self.commands.as_deref().filter(|path| !files::is_standard_stream(path));
        if commands.is_none() && files::is_standard_stream(&self.script.file) {
            let message =
                "the program is standard input, so give the commands with --commands FILE";
            return Err(Usage::new(message).into());
        }
        let (mut loaded, builder) = self.script.prepare()?;
        loaded.in_use.extend(commands.map(PathBuf::from));
        if let Some(transcript) = &self.transcript {
            files::check_output(transcript, Product::Report)?;
            loaded.protect_from(transcript)?;
        }
        let console = Console::open(commands, self.transcript.as_deref())?;
        let mut vm = match console.shared_input() {
            Some(input) => run::start(input.share_with(builder))?,
            None => self.script.start(builder)?,
        };

        let (input, has_quit) = (console.shared_input(), Arc::new(AtomicBool::new(false)));
        let session = Session::new(loaded.program.clone(), console, has_quit.clone());
        let control = vm.attach_debugger(session);
        signals::pause_on_interrupt(control.pauser());
        if let Some(input) = input {
            input.with_terminal(|terminal| terminal.cancel_reads_with(control.pauser()));
        }
        control.pause();
        let outcome = match vm.run(&loaded.program) {
            Err(error)
                if error.kind() == ErrorKind::Interrupted && has_quit.load(Ordering::Relaxed) =>
            {
                Ok(())
            }
            outcome => outcome.map(drop).map_err(Into::into),
        };
        conclude([outcome, self.script.options.finish(&mut vm)])
    }
}
