//! The standard streams, as a script gets them.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

#[cfg(unix)]
pub use std::os::fd::AsFd as Standard;
#[cfg(windows)]
pub use std::os::windows::io::AsHandle as Standard;

use anyhow::{Context, Result};
use cheney_vm::{Vm, inspect};
use same_file::Handle;

/// How much output is gathered before it is written.
pub const OUTPUT_BUFFER: usize = 32 << 10;

/// A copy of a standard stream's descriptor, which has no buffer.
pub fn duplicate(stream: &impl Standard) -> Option<File> {
    #[cfg(unix)]
    let descriptor = stream.as_fd();
    #[cfg(windows)]
    let descriptor = stream.as_handle();
    descriptor.try_clone_to_owned().ok().map(File::from)
}

/// Whether standard output and standard error go to the same place.
pub fn are_merged() -> bool {
    Handle::stdout().is_ok_and(|output| Handle::stderr().is_ok_and(|errors| errors == output))
}

/// Leaves the rest of a file that is standard input to whoever reads it next.
pub fn release_input(vm: &Vm) -> Result<()> {
    inspect::release_input(vm).context("can't seek in standard input")
}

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
/// quietly. One that leaves only this stream has cut the work short, and that is a failure.
pub struct ErrorStream;

impl Write for ErrorStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stderr().write(bytes).map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe if !are_merged() => {
                io::Error::other("the reader of standard error has gone")
            }
            _ => error,
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
