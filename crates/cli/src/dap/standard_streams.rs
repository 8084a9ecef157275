//! Keeping the standard streams for the protocol alone.

use std::fs::File;
use std::io;

use crate::streams;

/// Gives standard input and output. On Unix, a program could also open those as `/dev/stdin` and
/// `/dev/stdout`, so the first is made empty and the second becomes standard error.
pub fn take() -> io::Result<(File, File)> {
    let taken = streams::duplicate(&io::stdin()).zip(streams::duplicate(&io::stdout()));
    let taken = taken.ok_or_else(io::Error::last_os_error)?;
    #[cfg(unix)]
    {
        nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
        nix::unistd::dup2_stdout(io::stderr())?;
    }
    Ok(taken)
}
