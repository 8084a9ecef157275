//! Keeps the host's panics from unwinding through the interpreter.

use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the host's code, and gives the message of its panic if it has one.
#[inline]
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
    })
}

/// A reader or writer whose panics become I/O errors.
pub(super) struct Guarded<T>(pub T);

fn guard<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    catch_panic(work).unwrap_or_else(|message| Err(io::Error::other(format!("panic: {message}"))))
}

impl<T: Write> Write for Guarded<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        guard(|| self.0.write(bytes))
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        guard(|| self.0.write_all(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        guard(|| self.0.flush())
    }
}

impl<T: Read> Read for Guarded<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        guard(|| self.0.read(buffer))
    }
}

impl<T: BufRead> BufRead for Guarded<T> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        guard(|| self.0.fill_buf())
    }

    fn consume(&mut self, count: usize) {
        // It has no way to fail, and the panic hook has reported it.
        let _ = catch_panic(|| self.0.consume(count));
    }
}
