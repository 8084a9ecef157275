//! Why running stopped short.

use std::error::Error;
use std::sync::Arc;

use cheney_gc::OutOfMemory;

use super::{Handle, Machine, Trace};

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// The most names that are compared with a misspelt one.
pub(super) const MOST_CANDIDATES: usize = 2000;
/// Longer names get no suggestion, since comparing them takes quadratic time.
const LONGEST_SUGGESTION: usize = 48;
/// The pairs of letters that one unit of fuel pays to compare.
const PAIRS_PER_UNIT: usize = 64;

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
    /// A native function panicked.
    Panic,
    /// A native function asks for its task to be suspended. It never leaves the interpreter.
    Suspend,
}

/// An error on its way up. It is boxed, so that results stay small.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub cause: Cause,
    pub message: String,
    pub hint: Option<String>,
    /// The fuel that finding the hint cost, which is paid if a script catches the error.
    pub(super) unpaid: usize,
    /// Where it happened. The interpreter fills this in when it first meets the fault.
    pub trace: Option<Trace>,
    /// The host's own error, if it began as one.
    pub source: Option<Arc<dyn Error + Send + Sync>>,
    /// About how much memory that holds.
    pub source_bytes: usize,
    /// What the script threw, if it began with `throw`.
    pub thrown: Option<Handle>,
}

impl Fault {
    #[cold]
    pub fn new(cause: Cause, message: impl Into<String>) -> Fault {
        let message = message.into();
        Fault(Box::new(Details {
            cause,
            message,
            hint: None,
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

    /// Adds a hint at the candidate that is closest to a name, if one is close.
    pub fn suggesting<'a>(
        mut self,
        name: &str,
        candidates: impl Iterator<Item = &'a str>,
    ) -> Fault {
        if name.len() > LONGEST_SUGGESTION {
            return self;
        }
        let allowed = name.len().div_ceil(3).min(name.len().saturating_sub(1));
        let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(name) {
            true => 0,
            false => strsim::osa_distance(name, candidate),
        };
        let mut count = 0;
        let closest = candidates
            .take(MOST_CANDIDATES)
            .inspect(|_| count += 1)
            .filter(|&candidate| {
                candidate != name && candidate.len().abs_diff(name.len()) <= allowed
            })
            .map(|candidate| (distance(candidate), candidate))
            .filter(|&(distance, _)| distance <= allowed)
            .min();
        self.unpaid = count * name.len().pow(2) / PAIRS_PER_UNIT;
        self.hint = closest.map(|(_, candidate)| format!("Did you mean '{candidate}'?"));
        self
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

impl Machine {
    /// Keeps a fault that no script may catch raised until the outermost call ends.
    #[cold]
    pub fn halt(&mut self, fault: impl Into<Fault>) -> Fault {
        let fault = fault.into();
        if self.is_running() && !matches!(fault.cause, Cause::Runtime | Cause::Suspend) {
            self.halted = Some(fault.clone());
        }
        fault
    }

    /// Raises again what [`Machine::halt`] kept, if anything.
    #[inline]
    pub(super) fn check_halted(&self) -> Result<()> {
        self.halted.as_ref().map_or(Ok(()), |fault| Err(fault.clone()))
    }
}
