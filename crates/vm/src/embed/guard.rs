//! Keeps the host's panics from unwinding through the interpreter.

use std::any::Any;
use std::io::{self, BufRead, Read, Write};
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the host's code, and gives the message of its panic if it has one.
#[inline(always)]
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(message_of)
}

#[cold]
fn message_of(payload: Box<dyn Any + Send>) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let message = text.or(payload.downcast_ref().copied()).unwrap_or("no message").to_owned();
    // The payload is the host's value too, so dropping it may panic. A second payload is leaked,
    // since dropping that might panic again.
    catch_unwind(AssertUnwindSafe(|| drop(payload))).unwrap_or_else(std::mem::forget);
    message
}

/// Drops a host's value, and swallows any panic. The panic hook has reported it, and no caller
/// could handle it.
pub(super) fn discard<T>(value: T) {
    let _ = catch_panic(|| drop(value));
}

/// A host's value that can't unwind when it is dropped. If it is a reader or a writer, its other
/// panics become I/O errors.
pub(super) struct Guarded<T>(Option<T>);

impl<T> Guarded<T> {
    pub fn new(value: T) -> Guarded<T> {
        Guarded(Some(value))
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        discard(self.0.take());
    }
}

impl<T> Deref for Guarded<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl<T> DerefMut for Guarded<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it is there until it is dropped")
    }
}

fn guard<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    catch_panic(work).unwrap_or_else(|message| Err(io::Error::other(format!("panic: {message}"))))
}

impl<T: Write> Write for Guarded<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        guard(|| self.deref_mut().write(bytes))
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        guard(|| self.deref_mut().write_all(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        guard(|| self.deref_mut().flush())
    }
}

impl<T: Read> Read for Guarded<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        guard(|| self.deref_mut().read(buffer))
    }
}

impl<T: BufRead> BufRead for Guarded<T> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        guard(|| self.deref_mut().fill_buf())
    }

    fn consume(&mut self, count: usize) {
        // `consume` can't return an error, and the panic hook has reported the panic.
        let _ = catch_panic(|| self.deref_mut().consume(count));
    }
}
