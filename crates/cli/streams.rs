//! The standard streams, as a script gets them.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use same_file::Handle;

const OUTPUT_BUFFER: usize = 32 << 10;

/// Standard output, buffered.
pub fn output() -> Box<dyn Write + Send> {
    if io::stdout().is_terminal() {
        // `Stdout` is line-buffered already.
        Box::new(io::stdout())
    } else {
        Box::new(BufWriter::with_capacity(OUTPUT_BUFFER, io::stdout()))
    }
}

/// Standard error. A reader that leaves standard output has all that it wanted, so the run ends
/// well. One that leaves only this stream has cut the work short, and that is a failure.
pub struct ErrorStream;

impl Write for ErrorStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stderr().write(bytes).map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe if Handle::stderr().ok() != Handle::stdout().ok() => {
                io::Error::other("the reader of standard error has gone")
            }
            _ => error,
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
