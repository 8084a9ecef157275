//! The one error type.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use super::convert::MAX_NESTING;
use super::host_error::Held;
use super::{Diagnostic, HostError, Location, Trace, Value};
use crate::machine::Machine;
use crate::runtime::{Cause, Fault};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Scripts can catch only [`ErrorKind::Runtime`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source has mistakes, which [`Error::diagnostics`] lists.
    Compile,
    /// Bytecode, or its text form, is damaged or fails verification.
    Bytecode,
    /// A runtime error, a thrown value, a failed conversion or the host's own error.
    Runtime,
    /// The memory limit was reached.
    OutOfMemory,
    /// The fuel ran out.
    OutOfFuel,
    /// Calls went too deep.
    StackOverflow,
    /// An [`Interrupter`](super::Interrupter) stopped the script.
    Interrupted,
    /// The script called `exit` with this code.
    Exit(i32),
    /// The script's output could not be written. The source is the [`std::io::Error`].
    Output,
    /// A native function panicked.
    Panic,
    /// A state could not be [saved](super::Vm::save) or [restored](super::Builder::restore). If
    /// writing or reading it failed, the source is the [`std::io::Error`]. A restored program also stops
    /// with this if it reads from another pipe than it was reading.
    State,
}

/// Why compiling, loading, running or converting failed.
///
/// It displays as its message or, for a compile error, as a line for each diagnostic. The alternate
/// form, `{:#}`, is a whole report, with the location, the hint and the trace.
#[derive(Clone)]
pub struct Error(Box<Contents>);

#[derive(Clone)]
struct Contents {
    kind: ErrorKind,
    fault: Fault,
    trace: Trace,
    location: Option<Location>,
    diagnostics: Vec<Diagnostic>,
    thrown: Option<Value>,
    /// Whether the message starts with the path to where a conversion failed.
    has_path: bool,
    missing: Vec<String>,
}

impl Error {
    /// An error for a native function to return. A script can catch it.
    #[cold]
    pub fn runtime(message: impl Into<String>) -> Error {
        Fault::runtime(message).into()
    }

    /// Wraps the host's own error. A script can catch it, and if it doesn't or throws it again,
    /// [`Error::downcast_ref`] gives it back. An [`Error`] is returned as it is.
    #[cold]
    pub fn host(error: impl Into<HostError>) -> Error {
        error.into().downcast::<Error>().map_or_else(
            |error| {
                let mut fault = Fault::runtime(error.to_string());
                fault.source_bytes = host_error_bytes(&*error, fault.message.len());
                fault.source = Some(Arc::new(Held::new(error)));
                fault.into()
            },
            |own| *own,
        )
    }

    #[cfg(feature = "compiler")]
    pub(super) fn compile(diagnostics: &[cheney_compiler::Diagnostic]) -> Error {
        let diagnostics: Vec<_> = diagnostics.iter().map(Diagnostic::new).collect();
        let first = diagnostics.first();
        let mut error = Error::runtime(first.map_or("", Diagnostic::message));
        error.0.kind = ErrorKind::Compile;
        error.0.fault.hint = first.and_then(Diagnostic::hint).map(str::to_owned);
        error.0.location = first.map(Diagnostic::location);
        error.0.diagnostics = diagnostics;
        error
    }

    pub(super) fn bytecode(message: &str, location: Option<Location>) -> Error {
        let mut error = Error::runtime(message);
        error.0.kind = ErrorKind::Bytecode;
        error.0.location = location;
        error
    }

    /// Makes a runtime error one of [`ErrorKind::State`].
    pub(super) fn about_state(mut self) -> Error {
        if self.kind() == ErrorKind::Runtime {
            self.0.kind = ErrorKind::State;
        }
        self
    }

    pub(super) fn missing(names: Vec<String>) -> Error {
        let message = format!("The saved state needs what this VM lacks: {}.", names.join(", "));
        let mut error = Error::runtime(message).about_state();
        error.0.missing = names;
        error
    }

    /// The sorted names of the functions, types and parts of the library whose absence made a
    /// [restore](super::Builder::restore) fail. A member's name has the form `world.area`.
    pub fn missing_names(&self) -> &[String] {
        &self.0.missing
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without a position. For a compile error it is the first diagnostic's.
    pub fn message(&self) -> &str {
        &self.0.fault.message
    }

    /// The message as *Crafting Interpreters* words it, for test suites that check that wording.
    /// For an error that the book lacks, it is the same as [`Error::message`].
    pub fn book_message(&self) -> &str {
        self.0.fault.book_message.as_deref().unwrap_or(self.message())
    }

    /// A suggestion, such as the name that was probably meant.
    pub fn hint(&self) -> Option<&str> {
        self.0.fault.hint.as_deref()
    }

    /// Where it happened, if that was in a script.
    pub fn location(&self) -> Option<Location> {
        self.0.location.clone()
    }

    /// The calls that were active. It is empty if no script was running.
    pub fn trace(&self) -> &Trace {
        &self.0.trace
    }

    /// Every mistake that the compiler found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The value that the script threw, if it did.
    pub fn thrown(&self) -> Option<Value> {
        self.0.thrown.clone()
    }

    /// Fills in [`Error::thrown`]. A fault holds even a thrown number by a handle, whereas a
    /// [`Value`] must hold a number inline.
    #[cold]
    pub(super) fn with_thrown_value(mut self, machine: &Machine) -> Error {
        if let Some(handle) = &self.0.fault.thrown
            && let Some(value) = machine.held(handle)
        {
            self.0.thrown =
                Value::inline(value).or_else(|| Some(Value::from_handle(handle.clone())));
        }
        self
    }

    /// The host's own error, if this began as one of that type.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        self.source()?.downcast_ref()
    }

    /// Whether a script could catch it. A request to suspend is not such an error.
    pub(super) fn is_catchable(&self) -> bool {
        self.0.fault.cause == Cause::Runtime
    }

    /// Prefixes the message with `whole`, the thing whose conversion failed. A limit's error is
    /// unchanged.
    #[cold]
    pub(super) fn within(mut self, whole: fmt::Arguments<'_>) -> Error {
        self.0.has_path = false;
        let mut error = self.beneath(whole);
        error.0.has_path = false;
        error
    }

    /// Adds `segment` to the start of the message's path. A limit's error is unchanged.
    #[cold]
    pub(super) fn beneath(mut self, segment: fmt::Arguments<'_>) -> Error {
        if self.kind() == ErrorKind::Runtime {
            let joint = match std::mem::replace(&mut self.0.has_path, true) {
                false => ": ",
                true if self.message().starts_with('[') => "",
                true => ".",
            };
            self.0.fault.message = format!("{segment}{joint}{}", self.message());
            self.0.fault.book_message = None;
        }
        self
    }

    /// Converts the error to a fault, which can pass through a script.
    #[cold]
    pub(super) fn into_fault(self) -> Fault {
        if matches!(self.kind(), ErrorKind::Compile | ErrorKind::Bytecode | ErrorKind::State) {
            let mut fault = Fault::runtime(self.to_string());
            fault.source_bytes = self.held_bytes();
            fault.source = Some(Arc::new(self));
            return fault;
        }
        self.0.fault
    }

    /// About how much memory it keeps alive, which a script that catches it must pay for.
    fn held_bytes(&self) -> usize {
        let Contents { fault, trace, location, diagnostics, .. } = &*self.0;
        // The diagnostics of one file come together, and share its source.
        let places: Vec<_> = diagnostics.iter().map(Diagnostic::location).collect();
        let places = if places.is_empty() { location.as_slice() } else { &places };
        let files = places.chunk_by(|first, second| first.file() == second.file());
        size_of::<Contents>()
            + fault.message.len()
            + fault.source_bytes
            + 2 * size_of_val(trace.frames())
            + diagnostics.iter().map(Diagnostic::bytes).sum::<usize>()
            + files.filter_map(|file| file[0].source()).map(str::len).sum::<usize>()
    }
}

/// Estimates the memory that a host's error holds: its message, and any [`Error`] among its
/// sources.
fn host_error_bytes(error: &(dyn StdError + 'static), message: usize) -> usize {
    let sources = std::iter::successors(Some(error), |&error| error.source());
    let own = sources.take(MAX_NESTING).find_map(|source| source.downcast_ref::<Error>());
    size_of_val(error) + message + own.map_or(0, Error::held_bytes)
}

#[doc(hidden)]
impl From<Fault> for Error {
    #[cold]
    fn from(mut fault: Fault) -> Error {
        fault.finish_hint();
        let kind = match fault.cause {
            Cause::Runtime | Cause::Suspend | Cause::Closed => ErrorKind::Runtime,
            Cause::OutOfMemory => ErrorKind::OutOfMemory,
            Cause::OutOfFuel => ErrorKind::OutOfFuel,
            Cause::StackOverflow => ErrorKind::StackOverflow,
            Cause::Interrupted => ErrorKind::Interrupted,
            Cause::Exit(code) => ErrorKind::Exit(code),
            Cause::Output => ErrorKind::Output,
            Cause::WrongInput => ErrorKind::State,
            Cause::Panic => ErrorKind::Panic,
        };
        let trace = Trace::new(fault.trace.clone().unwrap_or_default());
        let location = trace.frames().first().and_then(|frame| frame.location());
        Error(Box::new(Contents {
            kind,
            fault,
            trace,
            location,
            diagnostics: Vec::new(),
            thrown: None,
            has_path: false,
            missing: Vec::new(),
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        match (self.diagnostics(), formatter.alternate()) {
            ([], false) => return formatter.write_str(self.message()),
            ([], true) => {
                lines.push(entry(self.location(), self.message(), self.hint()));
                lines.extend(self.trace().frames().first().map(|_| self.trace().report()));
            }
            (all, false) => lines.extend(all.iter().map(Diagnostic::to_string)),
            (all, true) => {
                lines.extend(
                    all.iter().map(|it| entry(Some(it.location()), it.message(), it.hint())),
                );
            }
        }
        formatter.write_str(&lines.join("\n"))
    }
}

/// `file:line:column: Message. Hint.`
fn entry(location: Option<Location>, message: &str, hint: Option<&str>) -> String {
    let location = location.map(|location| format!("{location}: ")).unwrap_or_default();
    let hint = hint.map(|hint| format!(" {hint}")).unwrap_or_default();
    format!("{location}{message}{hint}")
}

/// For people, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {self:#}", self.kind())
    }
}

/// The source is the host's own error, or the failure to write the output.
impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        let source = self.0.fault.source.as_deref()?;
        Some(source.downcast_ref().map_or(source, Held::error))
    }
}
