//! `vm run`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use cheney_vm::{Builder, ErrorKind};
use clap::Args;

use crate::files::{self, Loaded};
use crate::options::RunOptions;
use crate::report::{self, Usage};

/// A program, and how to run it.
#[derive(Args)]
pub struct Script {
    /// Source or bytecode. `-` is standard input
    pub file: PathBuf,

    /// The program's arguments. Put `--` before any that look like options
    #[arg(value_name = "ARGS", allow_negative_numbers = true)]
    pub arguments: Vec<OsString>,

    #[command(flatten)]
    pub options: RunOptions,
}

impl Script {
    /// Loads the program, and sets up a builder for it.
    pub fn prepare(&self) -> Result<(Loaded, Builder)> {
        // Wrong usage is reported before anything is read or written.
        self.options.collector()?;
        let arguments = self.arguments.iter().map(text_of).collect::<Result<Vec<_>, _>>()?;
        let mut loaded = files::load(&self.file)?;
        if let Some(log) = &self.options.gc_log {
            loaded.protect_from(log)?;
            loaded.in_use.push(log.clone());
        }
        Ok((loaded, self.options.builder()?.arguments(arguments)))
    }

    /// Runs the program to its end.
    pub fn run(&self) -> Result<()> {
        let (loaded, builder) = self.prepare()?;
        let mut vm = builder.build()?;
        let outcome = vm.run(&loaded.program).map(drop);
        conclude(outcome.map_err(Into::into), self.options.finish(&mut vm))
    }
}

/// Chooses what to report, when both a run and the flush after it may have failed.
pub fn conclude(outcome: Result<()>, finished: Result<()>) -> Result<()> {
    let Err(error) = outcome else { return finished };
    match (error.downcast_ref().map(cheney_vm::Error::kind), finished) {
        // A script's own status must not hide that its output was lost.
        (Some(ErrorKind::Exit(_)), Err(lost)) if !report::is_closed_pipe(&lost) => Err(lost),
        _ => Err(error),
    }
}

fn text_of(argument: &OsString) -> Result<String, Usage> {
    let text = argument.to_str().map(str::to_owned);
    text.ok_or_else(|| Usage::new(format!("the argument {argument:?} is not valid Unicode")))
}
