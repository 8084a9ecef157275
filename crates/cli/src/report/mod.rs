//! Showing errors, and choosing the exit status.

mod excerpt;
mod rich;

use std::fmt;
use std::io::{self, IsTerminal, Write};

use cheney_vm::{Diagnostic, Error, ErrorKind};
use clap::ValueEnum;

pub use self::excerpt::{Excerpt, printable};
use self::rich::Painter;

const USAGE: u8 = 2;
// These are the codes of sysexits.h, which the book uses.
/// The status for a program that doesn't compile or verify, or a state that is refused.
pub const BAD_PROGRAM: u8 = 65;
/// The status for a program that fails as it runs.
pub const RUNTIME_ERROR: u8 = 70;
const IO_ERROR: u8 = 74;
/// The status for a program that has been saved, and is to be run again.
pub const SAVED: u8 = 75;
/// What a shell shows for a process that SIGPIPE has ended.
const CLOSED_PIPE: u8 = 141;

/// The choice that `--error-format` makes.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ErrorFormat {
    /// With the file, line, column and source
    Rich,
    /// The message and line numbers, as in Crafting Interpreters
    Short,
}

/// Wrong usage that the argument parser can't see.
#[derive(Debug)]
pub struct Usage(String);

impl Usage {
    /// Wrong usage with this explanation.
    pub fn new(message: impl Into<String>) -> Usage {
        Usage(message.into())
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// A failure that has been shown already, with its exit status.
#[derive(Debug)]
pub struct Reported(pub u8);

impl fmt::Display for Reported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "failed with status {}", self.0)
    }
}

impl std::error::Error for Reported {}

/// Shows an error on standard error, and gives the exit status that it calls for.
pub fn report(error: &anyhow::Error, format: ErrorFormat) -> u8 {
    if needs_showing(error) {
        to_stderr(&describe(error, format, io::stderr().is_terminal()));
    }
    status_of(error)
}

/// Whether an error has anything to say besides its status.
pub fn needs_showing(error: &anyhow::Error) -> bool {
    let is_exit = matches!(error.downcast_ref().map(Error::kind), Some(ErrorKind::Exit(_)));
    !(is_exit || error.is::<Reported>() || is_closed_pipe(error))
}

/// The exit status that an error calls for.
pub fn status_of(error: &anyhow::Error) -> u8 {
    if let Some(&Reported(status)) = error.downcast_ref() {
        return status;
    }
    match error.downcast_ref().map(Error::kind) {
        _ if is_closed_pipe(error) => CLOSED_PIPE,
        // The system keeps only the low byte.
        Some(ErrorKind::Exit(code)) => code as u8,
        Some(ErrorKind::Compile | ErrorKind::Bytecode | ErrorKind::State) => BAD_PROGRAM,
        None if error.is::<Usage>() => USAGE,
        None | Some(ErrorKind::Output) => IO_ERROR,
        Some(_) => RUNTIME_ERROR,
    }
}

/// The text of an error, which may have colours if it is for a terminal.
pub fn describe(error: &anyhow::Error, format: ErrorFormat, is_for_terminal: bool) -> String {
    let painter = Painter::for_errors(is_for_terminal);
    let Some(cause) = error.downcast_ref::<Error>() else {
        return painter.headline(&format!("{error:#}"));
    };
    let has_place = cause.location().is_some() || !cause.diagnostics().is_empty();
    let has_context = error.chain().next().is_some_and(|outermost| !outermost.is::<Error>());
    match format {
        // An error from a refused file has no location, so the context supplies the file's name.
        _ if has_context && !has_place => {
            painter.headline(&format!("{error}: {}", cause.message()))
        }
        ErrorFormat::Rich => painter.error(cause),
        ErrorFormat::Short => short(cause),
    }
}

/// Shows a warning on standard error.
pub fn warn(warning: &Diagnostic, format: ErrorFormat) {
    to_stderr(&match format {
        ErrorFormat::Rich => {
            Painter::for_warnings(io::stderr().is_terminal()).diagnostic(warning) + "\n"
        }
        ErrorFormat::Short => format!("{}: warning: {}", warning.location(), warning.message()),
    });
}

/// Whether the reader of our output has gone, as `head` does when it has seen enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let is_output = error.downcast_ref().is_none_or(|vm: &Error| vm.kind() == ErrorKind::Output);
    let mut failures = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    is_output && failures.any(|failure| failure.kind() == io::ErrorKind::BrokenPipe)
}

/// Replaces each character that is not [`printable`].
pub fn sanitize(text: &str) -> String {
    text.chars().map(printable).collect()
}

/// Writes a line on standard error. If that fails, there is nowhere left to say so.
pub fn to_stderr(text: &str) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

fn short(error: &Error) -> String {
    if !error.diagnostics().is_empty() {
        let lines: Vec<String> = error.diagnostics().iter().map(ToString::to_string).collect();
        return lines.join("\n");
    }
    match error.location() {
        _ if !error.trace().frames().is_empty() => {
            format!("{}\n{}", error.book_message(), error.trace())
        }
        Some(location) => format!("[line {}] Error: {}", location.line(), error.message()),
        None => error.message().to_owned(),
    }
}
