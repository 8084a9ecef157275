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

/// The size in bytes of the buffer for standard output.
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

/// If standard input is a file, seeks back over what was buffered and not consumed, so that the
/// next command reads it.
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

/// Standard error, on which a broken pipe is an ordinary failure. A broken pipe on standard output
/// ends the run quietly, because its reader has all it wanted. If only this stream's reader has
/// gone, the output has been cut short, and that must be reported.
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
