//! The files that no output may replace.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};
use cheney_vm::{Program, Vm};
use same_file::Handle;

use super::is_standard_stream;
use crate::report::Usage;

/// How many bytes are read to identify a file. They include a saved state's length and checksum.
const START_BYTES: u64 = 512;

/// How many bytes are read to tell whether a file may be source code.
const SAMPLE_BYTES: u64 = 64 << 10;

/// What a command is about to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// A `.bc` file.
    Bytecode,
    /// A saved state.
    State,
    /// A log, a trace, a profile or a heap snapshot.
    Report,
}

/// Refuses an output path that names the same file as `kept`, which may be standard input.
pub fn protect(kept: &Path, output: &Path) -> Result<()> {
    let kept = if is_standard_stream(kept) { Handle::stdin().ok() } else { plain_file(kept) };
    if kept.is_some() && kept == plain_file(output) {
        return Err(refusal(output, "which is in use"));
    }
    Ok(())
}

/// Refuses an output path that was probably meant as an input, as happens when an option's value is
/// left out. That is standard input's file, source code, or a compiled program or saved state that
/// `product` would replace with another kind of file.
pub fn check_output(output: &Path, product: Product) -> Result<()> {
    if !is_plain_file(output) {
        return Ok(());
    }
    protect(Path::new("-"), output)?;
    let start = start_of(output).unwrap_or_default();
    let real = fs::canonicalize(output).unwrap_or_default();
    let is_lox = |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("lox"));
    let what = if is_lox(output) || is_lox(&real) || start.starts_with(b"#!") {
        "which is source code"
    } else if Program::is_bytecode(&start) && product != Product::Bytecode {
        "which is a compiled program"
    } else if Vm::is_saved_state(&start) && product != Product::State {
        "which is a saved state"
    } else if may_be_link_to_source(output) {
        "which has other hard links and looks like source code; remove it, or choose another name"
    } else {
        return Ok(());
    };
    Err(refusal(output, what))
}

/// Whether writing to `path` might change a `.lox` file through a hard link. A file's other names
/// can't be listed, so this goes by its contents.
fn may_be_link_to_source(path: &Path) -> bool {
    let Some(file) = File::open(path).ok().filter(cheney_files::has_other_names) else {
        return false;
    };
    let mut sample = Vec::new();
    file.take(SAMPLE_BYTES).read_to_end(&mut sample).is_ok() && looks_like_source(&sample)
}

/// Every program has a comment, or a line that ends in `;` or a brace. What `vm` writes either has
/// neither, or starts as no program does.
fn looks_like_source(sample: &[u8]) -> bool {
    let is_report = sample.starts_with(b"<") || sample.starts_with(b"{\"");
    if is_report || Program::is_bytecode(sample) || Vm::is_saved_state(sample) {
        return false;
    }
    let is_code = |line: &str| {
        line.contains("//") || line.contains("/*") || line.trim_end().ends_with([';', '{', '}'])
    };
    // Source in UTF-16 has a zero beside each ASCII byte.
    String::from_utf8_lossy(sample).replace('\0', "").lines().any(is_code)
}

/// Refuses a default output name if a file is there whose first bytes `is_ours` doesn't recognise.
pub fn check_default_output(output: &Path, is_ours: fn(&[u8]) -> bool) -> Result<()> {
    if is_plain_file(output) && !start_of(output).is_ok_and(|it| it.is_empty() || is_ours(&it)) {
        bail!(Usage::new(format!(
            "the output would overwrite {}, which vm did not write; move it, or name the output \
             with -o",
            output.display()
        )));
    }
    Ok(())
}

/// The first bytes of a plain file.
pub fn start_of(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

fn refusal(output: &Path, why: &str) -> anyhow::Error {
    Usage::new(format!("the output would overwrite {}, {why}", output.display())).into()
}

fn is_plain_file(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_file()
}

/// Identifies a plain file. Other kinds are not opened, since opening a named pipe would block.
fn plain_file(path: &Path) -> Option<Handle> {
    is_plain_file(path).then(|| Handle::from_path(path).ok()).flatten()
}
