//! The host's own errors, while a script has them.

use std::cell::{Cell, RefCell};
use std::error::Error;
use std::fmt;

use super::guard::discard;

/// Any error of the host's. In a function that returns `Result<T, HostError>`, `?` takes any error,
/// this crate's included.
pub type HostError = Box<dyn Error + Send + Sync>;

/// A host's error that is safe to drop anywhere.
///
/// A native function may wrap the error of a script that it called, and a script may repeat that
/// any number of times. Such a chain is dropped by a loop, so that it can't overflow the native
/// stack.
#[derive(Debug)]
pub(super) struct Held(Option<HostError>);

thread_local! {
    static IS_DROPPING: Cell<bool> = const { Cell::new(false) };
    /// The errors that were found inside the one that is being dropped.
    static INNER: RefCell<Vec<HostError>> = const { RefCell::new(Vec::new()) };
}

impl Held {
    pub fn new(error: HostError) -> Held {
        Held(Some(error))
    }

    pub fn error(&self) -> &(dyn Error + 'static) {
        self.0.as_deref().expect("it is there until it is dropped")
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // The list is gone only if the thread is ending.
        let is_listed = INNER.try_with(|inner| inner.borrow_mut().extend(self.0.take())).is_ok();
        if !is_listed {
            discard(self.0.take());
        } else if !IS_DROPPING.replace(true) {
            while let Some(error) = INNER.with_borrow_mut(Vec::pop) {
                discard(error);
            }
            IS_DROPPING.set(false);
        }
    }
}

impl fmt::Display for Held {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.error(), formatter)
    }
}

impl Error for Held {}
