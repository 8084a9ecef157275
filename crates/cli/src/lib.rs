//! The `vm` command. It uses the public API of `cheney_vm`, its hidden `inspect` module, and
//! `cheney_inspect`.

#![deny(unsafe_code)]

mod bench;
mod check;
mod completions;
mod dap;
mod debug;
mod declarations;
mod files;
mod format;
mod gc_log;
mod gc_stats;
mod grants;
mod heap;
mod jit;
mod lsp;
mod options;
mod profile;
mod repl;
mod report;
mod run;
mod saving;
mod signals;
mod size;
mod snippet;
mod streams;
mod test;
mod tools;
mod trace;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};

use crate::options::RunOptions;
use crate::report::{ErrorFormat, Reported};
use crate::run::Script;

const USAGE: &str =
    "vm <COMMAND> ...\n       vm [OPTIONS] [FILE [ARGS]...]\n       vm [OPTIONS] -e CODE [ARGS]...";

/// Run Lox programs on the Cheney virtual machine. With no FILE or CODE, start a prompt
#[derive(Parser)]
#[command(name = "vm", version, override_usage = USAGE)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    plain: Plain,
}

// The arguments that may be given without a subcommand. A doc comment would become the help.
#[derive(Parser)]
#[group(skip)]
struct Plain {
    /// A program or a saved state to run. Everything after FILE goes to the program
    #[arg(value_names = ["FILE", "ARGS"], num_args = 1.., trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::FilePath)]
    script: Vec<OsString>,

    /// Run CODE instead of a file. Its last semicolon is optional
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Option<String>,

    /// How to show errors
    #[arg(long, global = true, value_name = "FORMAT", default_value = "rich")]
    error_format: ErrorFormat,

    #[command(flatten)]
    options: RunOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Run source or bytecode, or resume a saved state
    Run(run::Run),
    /// Compile a program and its imports into one bytecode file
    Compile(tools::Compile),
    /// Report errors and likely mistakes without running anything
    Check(check::Check),
    /// Rewrite source files in the standard style
    Fmt(format::Format),
    /// Run the test...() functions in *_test.lox files
    Test(test::Test),
    /// Print a program's bytecode as text
    Disasm(tools::Disasm),
    /// Assemble the text form of bytecode into a bytecode file
    Asm(tools::Asm),
    /// Run a program, and record its garbage collections step by step
    Trace(trace::Trace),
    /// Report what is alive, and why, at a program's end or peak, or in a saved state
    Heap(heap::Heap),
    /// Run a program, and show where it spends its time and allocates
    Profile(profile::Profile),
    /// Run programs under each collector and several memory limits, and compare them
    Bench(bench::Bench),
    /// Run a program under the debugger, with breakpoints and steps
    Debug(debug::Debug),
    /// Serve an editor's debugger, by the Debug Adapter Protocol on the standard streams
    Dap,
    /// Serve an editor, by the Language Server Protocol on the standard streams
    Lsp(lsp::Lsp),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    signals::survive_file_size_limit();
    let (outcome, format) = match parse_arguments() {
        Ok(cli) => {
            let format = cli.plain.error_format;
            (execute(cli), format)
        }
        Err(answer) => (show_answer(&answer), ErrorFormat::Rich),
    };
    let status = outcome.as_ref().map_or_else(|error| report::report(error, format), |()| 0);
    signals::pass_on();
    if outcome.is_err_and(|error| report::is_closed_pipe(&error)) {
        signals::end_by_closed_pipe();
    }
    ExitCode::from(status)
}

/// Shows the help, the version or a usage error, all of which clap returns as errors.
fn show_answer(answer: &clap::Error) -> Result<()> {
    let shown = answer.print().context("can't write the output");
    if answer.use_stderr() { Err(Reported(answer.exit_code() as u8).into()) } else { shown }
}

fn parse_arguments() -> Result<Cli, clap::Error> {
    if let Some(plain) = parse_with_code() {
        return Ok(Cli { command: None, plain });
    }
    let mut parser = Cli::command();
    let matches = parser.try_get_matches_from_mut(std::env::args_os())?;
    // A run option before a command would be lost, since each command has its own.
    if let Some(command) = matches.subcommand_name() {
        let mut given = matches.ids().map(clap::Id::as_str).filter(|&id| id != "error_format");
        if given.any(|id| matches.value_source(id) == Some(ValueSource::CommandLine)) {
            let message = format!("put the options after '{command}'");
            return Err(parser.error(ErrorKind::ArgumentConflict, message));
        }
    }
    Cli::from_arg_matches(&matches)
}

/// Parses `vm -e CODE ARGS` on its own, because one of ARGS may be the name of a subcommand.
fn parse_with_code() -> Option<Plain> {
    std::env::args_os().find(|word| word == "-e")?;
    Plain::try_parse().ok().filter(|plain| plain.code.is_some())
}

fn execute(cli: Cli) -> Result<()> {
    let Plain { script, code, error_format, options } = cli.plain;
    let Some(command) = cli.command else {
        let mut words = script.into_iter();
        // Code has no file, so all the words are its arguments.
        let file = if code.is_some() { Some(OsString::new()) } else { words.next() };
        return match file {
            Some(file) => {
                let arguments = words.collect();
                Script { file: file.into(), arguments, options, code, is_input_the_rest: false }
                    .run(error_format)
            }
            None => repl::start(&options, error_format),
        };
    };
    match command {
        Command::Run(run) => run.run(error_format),
        Command::Compile(compile) => compile.run(),
        Command::Check(check) => check.run(error_format),
        Command::Fmt(format) => format.run(error_format),
        Command::Test(test) => test.run(error_format),
        Command::Disasm(disasm) => disasm.run(),
        Command::Asm(asm) => asm.run(),
        Command::Trace(trace) => trace.run(),
        Command::Profile(profile) => profile.run(),
        Command::Heap(heap) => heap.run(),
        Command::Bench(bench) => bench.run(error_format),
        Command::Debug(debug) => debug.run(),
        Command::Dap => dap::serve(error_format),
        Command::Lsp(lsp) => lsp.run(),
        Command::Completions(completions) => completions.run(),
    }
}
