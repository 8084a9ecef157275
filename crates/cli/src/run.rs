//! `vm run`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use anyhow::Result;
use cheney_vm::{Builder, ErrorKind, Vm, inspect};
use clap::{Arg, Args};

use crate::files::{self, Input, Loaded};
use crate::options::RunOptions;
use crate::report::{self, ErrorFormat, Usage};
use crate::{saving, signals, streams, watch};

/// The arguments of `vm run`.
#[derive(Args)]
pub struct Run {
    /// Reload the running program whenever one of its files changes
    #[arg(long)]
    watch: bool,

    /// Save the program to STATE and exit with 75 when fuel runs out, a signal comes or output fails
    #[arg(long, value_name = "STATE", conflicts_with = "watch")]
    save: Option<PathBuf>,

    /// Take a resumed job's input to start where it left off, even if it is another pipe or file
    #[arg(long, conflicts_with = "watch")]
    rest_of_input: bool,

    #[command(flatten)]
    script: Script,
}

impl Run {
    /// Runs the program in the mode that the options choose.
    pub fn run(mut self, format: ErrorFormat) -> Result<()> {
        self.script.is_input_the_rest = self.rest_of_input;
        match &self.save {
            Some(state) => saving::run_and_save(&self.script, state),
            None if self.watch => watch::run(&self.script, format),
            None => self.script.run(format),
        }
    }
}

/// A program, and how to run it.
#[derive(Args)]
pub struct Script {
    /// Source, bytecode or a saved state, or - for standard input
    // The indexes are explicit because `mut_arg` moves an argument to the end.
    #[arg(index = 1)]
    pub file: PathBuf,

    /// The program's arguments. Put -- before any that look like options
    #[arg(index = 2, value_name = "ARGS", allow_negative_numbers = true)]
    pub arguments: Vec<OsString>,

    #[command(flatten)]
    pub options: RunOptions,

    /// Source to run instead of the file.
    #[arg(skip)]
    pub code: Option<String>,

    /// Whether `--rest-of-input` was given.
    #[arg(skip)]
    pub is_input_the_rest: bool,
}

impl Script {
    /// Loads the program, and sets up a builder for it.
    pub fn prepare(&self) -> Result<(Loaded, Builder)> {
        let loaded = self.open()?.program(&self.file)?;
        Ok((loaded, self.builder()?))
    }

    /// Loads the program, or opens the saved state.
    pub fn open(&self) -> Result<Input> {
        // Wrong usage is reported before anything is read or written.
        self.options.validate()?;
        self.arguments()?;
        let grants = &self.options.grants;
        let mut input = match &self.code {
            Some(code) => Input::Program(files::load_code(code, &mut *grants.loader(None)?)?),
            None => files::open(&self.file, &mut *grants.loader(Some(&self.file))?)?,
        };
        match (&mut input, &self.options.gc_log) {
            (Input::Program(loaded), Some(log)) => {
                loaded.protect_from(log)?;
                loaded.in_use.push(log.clone());
            }
            (Input::State(_), Some(log)) => files::protect(&self.file, log)?,
            (_, None) => {}
        }
        Ok(input)
    }

    /// The program's arguments, as text.
    pub fn arguments(&self) -> Result<Vec<String>, Usage> {
        self.arguments.iter().map(text_of).collect()
    }

    /// The program's path as it was given, if it is in a file and the path is text.
    pub fn path(&self) -> Option<&str> {
        self.file.to_str().filter(|_| self.code.is_none() && !files::is_standard_stream(&self.file))
    }

    /// Returns a builder with the options and the program's arguments.
    pub fn builder(&self) -> Result<Builder> {
        // A sandbox has arguments only if the user gives it some.
        let builder = self.path().into_iter().fold(self.options.builder()?, Builder::script_path);
        let arguments = self.arguments()?;
        Ok(if arguments.is_empty() { builder } else { builder.arguments(arguments) })
    }

    /// Makes a VM that a signal interrupts, and that has standard input.
    pub fn start(&self, builder: Builder) -> Result<Vm> {
        let mut vm = start(builder)?;
        self.attach_input(&mut vm, None)?;
        Ok(vm)
    }

    /// Gives `vm` standard input. With a `bookmark`, reading resumes where an earlier run stopped.
    pub fn attach_input(&self, vm: &mut Vm, bookmark: Option<&[u8]>) -> io::Result<()> {
        // If the program itself was read from standard input, `Stdin` may hold bytes that the
        // descriptor has passed, so the descriptor can't be used directly.
        let is_untouched = !files::is_standard_stream(&self.file);
        let file = streams::duplicate(&io::stdin()).filter(|_| is_untouched);
        inspect::attach_input(vm, file, bookmark, self.is_input_the_rest)
    }

    /// Runs the program to its end.
    pub fn run(&self, format: ErrorFormat) -> Result<()> {
        let loaded = match self.open()? {
            Input::Program(loaded) => loaded,
            state => return saving::resume(self, state, format),
        };
        let mut vm = self.start(self.builder()?)?;
        let outcome = vm.run(&loaded.program).map(drop);
        conclude([outcome.map_err(Into::into), self.options.finish(&mut vm)])
    }
}

/// Changes the help of [`Script::file`], for a subcommand that refuses a saved state.
pub fn program_only(file: Arg) -> Arg {
    file.help("Source or bytecode, or - for standard input")
}

/// Makes a VM that a signal interrupts.
pub fn start(builder: Builder) -> Result<Vm> {
    Ok(builder.build().inspect(signals::interrupt_on_signal)?)
}

/// Picks which of a command's results to report. The first real failure wins, so that neither a
/// closed pipe nor the script's own exit status can hide that something was lost.
pub fn conclude(results: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let rank = |error: &anyhow::Error| match error.downcast_ref().map(cheney_vm::Error::kind) {
        _ if report::is_closed_pipe(error) => 2,
        Some(ErrorKind::Exit(0)) => 3,
        Some(ErrorKind::Exit(_)) => 1,
        _ => 0,
    };
    results.into_iter().filter_map(Result::err).min_by_key(rank).map_or(Ok(()), Err)
}

/// An argument for a program, as text.
pub fn text_of(argument: &OsString) -> Result<String, Usage> {
    let text = argument.to_str().map(str::to_owned);
    text.ok_or_else(|| Usage::new(format!("the argument {argument:?} is not valid Unicode")))
}
