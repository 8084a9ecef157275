//! Writing results, without losing what is already there.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use cheney_files::{Privacy, write_durably};

use super::{is_or_will_be_file, is_standard_stream};
use crate::signals;
use crate::streams::ErrorStream;

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).context("can't write the output")
}

/// Prints `report` on standard output, or on standard error if the command's `other` output is `-`.
pub fn print_beside(other: Option<&Path>, report: &str) -> Result<()> {
    match other.is_some_and(is_standard_stream) {
        true => ErrorStream.write_all(report.as_bytes()).context("can't write the report"),
        false => print(report.as_bytes()),
    }
}

/// Writes a file whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_as(Privacy::Usual, path, bytes)
}

/// Like [`write`], for what holds a program's data. Only its owner can open a new file.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    write_as(Privacy::OwnerOnly, path, bytes)
}

fn write_as(privacy: Privacy, path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_stream(path) {
        return print(bytes);
    }
    // Catching signals defers them until the write is done, so no partial file is left. That is not
    // done for a pipe, whose write might block for ever.
    if is_or_will_be_file(path) {
        signals::catch();
    }
    write_durably(path, bytes, privacy).with_context(|| format!("can't write {}", path.display()))
}
