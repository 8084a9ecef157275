//! Faults: the errors that stop or unwind a running program.

use std::error::Error;
use std::sync::Arc;

use cheney_gc::OutOfMemory;

use super::suggestion::Suggestion;
use super::{Handle, Runtime, Trace};

pub(crate) type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A runtime error or a thrown value: the only cause that a script can catch.
    Runtime,
    OutOfMemory,
    OutOfFuel,
    StackOverflow,
    Interrupted,
    Exit(i32),
    /// The program's output could not be written.
    Output,
    /// A restored program's input is not the one that it was reading.
    WrongInput,
    /// A native function panicked.
    Panic,
    /// A native function asks for its task to be suspended. It never leaves the interpreter.
    Suspend,
    /// The host has closed the task. It never leaves the interpreter either.
    Closed,
}

/// The class of the instance that a script gets when it catches a fault.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ErrorClass {
    Plain,
    /// An `IoError`, with the value of its field `kind`.
    Io {
        kind: &'static str,
    },
    Parse,
}

impl ErrorClass {
    /// The class's name in the prelude.
    pub fn name(self) -> &'static str {
        match self {
            ErrorClass::Plain => "Error",
            ErrorClass::Io { .. } => "IoError",
            ErrorClass::Parse => "ParseError",
        }
    }
}

/// An error that is propagating. It is boxed, so that results stay small.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub cause: Cause,
    pub class: ErrorClass,
    pub message: String,
    /// How *Crafting Interpreters* words the same error, if it differs.
    pub book_message: Option<String>,
    pub hint: Option<String>,
    /// A "Did you mean" for the hint, which [`Fault::finish_hint`] works out.
    suggestion: Option<Suggestion>,
    /// The fuel for the suggestion, which is paid if a script catches the error.
    pub(crate) unpaid: usize,
    /// Where the fault happened. The interpreter fills this in when it first meets the fault.
    pub trace: Option<Trace>,
    /// The host's own error, if the fault began as one.
    pub source: Option<Arc<dyn Error + Send + Sync>>,
    /// An estimate of the memory that `source` owns.
    pub source_bytes: usize,
    /// What the script threw, if the fault began with `throw`.
    pub thrown: Option<Handle>,
}

impl Fault {
    #[cold]
    pub fn new(cause: Cause, message: impl Into<String>) -> Fault {
        let message = message.into();
        Fault(Box::new(Details {
            cause,
            class: ErrorClass::Plain,
            message,
            book_message: None,
            hint: None,
            suggestion: None,
            unpaid: 0,
            trace: None,
            source: None,
            source_bytes: 0,
            thrown: None,
        }))
    }

    /// An error that a script can catch.
    #[cold]
    pub fn runtime(message: impl Into<String>) -> Fault {
        Fault::new(Cause::Runtime, message)
    }

    pub fn hinting(mut self, hint: impl Into<String>) -> Fault {
        self.hint = Some(hint.into());
        self
    }

    /// Makes the hint suggest the candidate that is closest to `name`, if any is close.
    pub fn suggesting<'a>(self, name: &str, candidates: impl Iterator<Item = &'a str>) -> Fault {
        self.with_suggestion(Suggestion::close_to(name, candidates))
    }

    pub(crate) fn with_book_message(mut self, message: impl Into<String>) -> Fault {
        self.book_message = Some(message.into());
        self
    }

    pub(crate) fn with_suggestion(mut self, suggestion: Option<Suggestion>) -> Fault {
        self.unpaid = suggestion.as_ref().map_or(0, Suggestion::fuel);
        self.suggestion = suggestion;
        self
    }

    /// Works out the suggestion, and adds it to the hint. Most errors are caught by a script, which
    /// can't read hints, so this waits until one reaches the host.
    pub fn finish_hint(&mut self) {
        if let Some(offer) = self.suggestion.take().and_then(|it| it.offer()) {
            self.hint = Some(self.hint.iter().fold(offer, |offer, hint| format!("{hint} {offer}")));
        }
    }

    /// An estimate of the memory that the fault owns, not counting the programs in its trace.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Details>()
            + self.message.capacity()
            + self.book_message.as_ref().map_or(0, String::capacity)
            + self.hint.as_ref().map_or(0, String::capacity)
            + self.suggestion.as_ref().map_or(0, Suggestion::bytes)
            + self.trace.as_ref().map_or(0, Trace::bytes)
            + self.source_bytes
    }
}

impl std::ops::Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl From<OutOfMemory> for Fault {
    #[cold]
    fn from(reason: OutOfMemory) -> Fault {
        Fault::new(Cause::OutOfMemory, format!("Out of memory. {reason}"))
    }
}

impl Runtime {
    /// Returns `fault`. If no script may catch it, it also stays raised until the outermost call
    /// ends.
    #[cold]
    pub fn halt(&mut self, fault: impl Into<Fault>) -> Fault {
        let fault = fault.into();
        let is_fatal = !matches!(fault.cause, Cause::Runtime | Cause::Suspend | Cause::Closed);
        if is_fatal && self.is_running() && !self.is_attempting() {
            self.halted = Some(fault.clone());
        }
        fault
    }

    /// Raises again what [`Runtime::halt`] kept, if anything.
    #[inline]
    pub(crate) fn check_halted(&self) -> Result<()> {
        self.halted.as_ref().map_or(Ok(()), |fault| Err(fault.clone()))
    }
}
