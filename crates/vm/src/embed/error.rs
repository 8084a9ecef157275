//! The one error type.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use super::{Diagnostic, Location, Trace, Value};
use crate::machine::{Cause, Fault, Machine};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Scripts can catch only [`ErrorKind::Runtime`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

/// Why compiling, loading, running or converting failed.
///
/// It displays as its message or, for a compile error, as a line for each diagnostic.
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
    pub fn host(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Error {
        error.into().downcast::<Error>().map_or_else(
            |error| {
                let mut fault = Fault::runtime(error.to_string());
                fault.source = Some(Arc::from(error));
                fault.into()
            },
            |own| *own,
        )
    }

    #[cfg(feature = "compiler")]
    pub(super) fn compile(diagnostics: Vec<cheney_compiler::Diagnostic>) -> Error {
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
        (error.0.kind, error.0.location) = (ErrorKind::Bytecode, location);
        error
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without a position. For a compile error it is the first diagnostic's.
    pub fn message(&self) -> &str {
        &self.0.fault.message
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

    /// The machine holds even a thrown number by a handle, and a [`Value`] holds one inline.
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

    /// Says where in a larger thing a conversion failed. Limits are left as they are.
    #[cold]
    pub(super) fn within(mut self, place: fmt::Arguments<'_>) -> Error {
        if self.kind() == ErrorKind::Runtime {
            self.0.fault.message = format!("{place}: {}", self.message());
        }
        self
    }

    /// The form in which it passes through a script.
    #[cold]
    pub(super) fn into_fault(self) -> Fault {
        if matches!(self.kind(), ErrorKind::Compile | ErrorKind::Bytecode) {
            let mut fault = Fault::runtime(self.to_string());
            fault.source = Some(Arc::new(self));
            return fault;
        }
        self.0.fault
    }
}

#[doc(hidden)]
impl From<Fault> for Error {
    #[cold]
    fn from(fault: Fault) -> Error {
        let kind = match fault.cause {
            Cause::Runtime | Cause::Suspend => ErrorKind::Runtime,
            Cause::OutOfMemory => ErrorKind::OutOfMemory,
            Cause::OutOfFuel => ErrorKind::OutOfFuel,
            Cause::StackOverflow => ErrorKind::StackOverflow,
            Cause::Interrupted => ErrorKind::Interrupted,
            Cause::Exit(code) => ErrorKind::Exit(code),
            Cause::Output => ErrorKind::Output,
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
        }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.diagnostics().split_first() else {
            return formatter.write_str(self.message());
        };
        first.fmt(formatter)?;
        rest.iter().try_for_each(|diagnostic| write!(formatter, "\n{diagnostic}"))
    }
}

/// For people, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {self}", self.kind())?;
        match self.trace().frames() {
            [] => Ok(()),
            _ => write!(formatter, "\n{}", self.trace()),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.fault.source.as_deref().map(|source| source as _)
    }
}
