//! Writing results, without losing what is already there.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use cheney_vm::inspect::write_file;
use same_file::Handle;

use super::is_standard_stream;
use crate::report::Usage;
use crate::signals;
use crate::streams::ErrorStream;

/// Refuses an output path that names the same file as `kept`, which may be standard input.
pub fn protect(kept: &Path, output: &Path) -> Result<()> {
    let kept = if is_standard_stream(kept) { Handle::stdin().ok() } else { plain_file(kept) };
    if kept.is_some() && kept == plain_file(output) {
        bail!(Usage::new(format!(
            "the output would overwrite {}, which is in use",
            output.display()
        )));
    }
    Ok(())
}

/// Nothing else is opened, since that would block on a named pipe.
fn plain_file(path: &Path) -> Option<Handle> {
    (!is_standard_stream(path) && path.is_file()).then(|| Handle::from_path(path).ok()).flatten()
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).context("can't write the output")
}

/// Prints a report: on standard error, if the command's other output goes to standard output.
pub fn print_beside(other: Option<&Path>, report: &str) -> Result<()> {
    match other.is_some_and(is_standard_stream) {
        true => ErrorStream.write_all(report.as_bytes()).context("can't write the report"),
        false => print(report.as_bytes()),
    }
}

/// Writes a file whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_stream(path) {
        return print(bytes);
    }
    // A signal waits for the write, so that no part of a file is left. A pipe might never take it.
    if path.is_file() || !path.exists() {
        signals::catch();
    }
    write_file(path, bytes).with_context(|| format!("can't write {}", path.display()))
}
