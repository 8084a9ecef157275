//! `vm fmt`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cheney_format::Error;
use cheney_vm::{FileLoader, Program, decode_source};
use clap::Args;

use crate::report::{self, ErrorFormat, Reported};
use crate::{files, signals};

/// The status of `--check` when a file would change.
const UNFORMATTED: u8 = 1;

/// Files that are to be formatted.
#[derive(Args)]
pub struct Format {
    /// Source files, folders to search for .lox files, or - for standard input and output
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Change nothing, but list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

impl Format {
    /// Goes through every file, and ends with the highest status among them.
    pub fn run(&self, error_format: ErrorFormat) -> Result<()> {
        let mut status = 0;
        let (streams, paths): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| files::is_standard_stream(path));
        let input = streams.into_iter().take(1).map(Ok);
        for file in input.chain(files::beneath(&paths, ".lox")) {
            match file.and_then(|file| self.format_file(&file)) {
                Ok(()) => {}
                Err(error) if report::is_closed_pipe(&error) => return Err(error),
                Err(error) => status = status.max(report::report(&error, error_format)),
            }
            // Writing a file defers signals.
            if signals::received().is_some() {
                break;
            }
        }
        if status == 0 { Ok(()) } else { bail!(Reported(status)) }
    }

    fn format_file(&self, path: &Path) -> Result<()> {
        let name = files::name_of(path);
        let before = files::read_source(path)?;
        let after = encode_like(&before, &format(&name, &decode_source(&name, &before)?)?);
        if self.check {
            if after != before {
                files::print(format!("{name}\n").as_bytes())?;
                bail!(Reported(UNFORMATTED));
            }
        } else if after != before || files::is_standard_stream(path) {
            files::write(path, &after)?;
        }
        Ok(())
    }
}

fn format(name: &str, source: &str) -> Result<String> {
    let formatted = cheney_format::format(source);
    if let Err(Error::Syntax(_)) = formatted {
        // The compiler has the same parser, and its errors are the ones that can be shown in full.
        Program::compile_with(name, source, &mut FileLoader)?;
    }
    formatted.with_context(|| format!("can't format {name}"))
}

/// Encodes `text` as the file `original` was, with its byte order mark.
fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let marked = || format!("\u{feff}{text}");
    match original {
        [0xff, 0xfe, ..] => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => marked().into_bytes(),
        _ => text.into(),
    }
}
