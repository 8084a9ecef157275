//! `vm check`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cheney_vm::{Checker, Diagnostic, FileLoader, ModuleLoader};
use clap::Args;

use crate::files::{self, Contents};
use crate::report::{self, BAD_PROGRAM, ErrorFormat, Reported};

/// Programs whose errors and warnings are to be reported.
#[derive(Args)]
pub struct Check {
    /// Source or bytecode, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Exit with 65 if there is a warning
    #[arg(long)]
    strict: bool,

    /// Declare a host's globals, such as player,spawn/2 (a value, and a function of two arguments)
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = parse_declaration)]
    declare: Vec<(String, Option<u8>)>,
}

impl Check {
    /// Reports on every file, and ends with the highest status among them.
    pub fn run(&self, format: ErrorFormat) -> Result<()> {
        let checker =
            self.declare.iter().fold(Checker::new(), |checker, (name, count)| match *count {
                Some(count) => checker.declare_function(name, count..=count),
                None => checker.declare(name),
            });
        let mut status = 0;
        let mut shown = HashSet::new();
        for file in &self.files {
            let warnings = warnings_of(file, &checker).unwrap_or_else(|error| {
                status = status.max(report::report(&error, format));
                Vec::new()
            });
            if self.strict && !warnings.is_empty() {
                status = status.max(BAD_PROGRAM);
            }
            // Several files may import one module.
            for warning in warnings.iter().filter(|it| shown.insert(identity(it))) {
                report::warn(warning, format);
            }
        }
        if status == 0 { Ok(()) } else { bail!(Reported(status)) }
    }
}

/// Returns a file's warnings. Bytecode has none, and is only verified.
fn warnings_of(file: &Path, checker: &Checker) -> Result<Vec<Diagnostic>> {
    Ok(match files::read_program(file)? {
        Contents::Source(source) => {
            checker.check_with(&files::name_of(file), &source, &mut FileLoader)?
        }
        Contents::Bytecode(_) => Vec::new(),
    })
}

/// A key that is equal for one warning, whichever path its file was imported by.
fn identity(warning: &Diagnostic) -> (String, u32, String) {
    let location = warning.location();
    (FileLoader.identity(location.file()), location.column(), warning.to_string())
}

fn parse_declaration(text: &str) -> Result<(String, Option<u8>), &'static str> {
    let (name, count) = text.split_once('/').map_or((text, None), |(name, it)| (name, Some(it)));
    let name = name.trim();
    if name.is_empty()
        || name.contains(|it: char| it.is_ascii() && !it.is_alphanumeric() && it != '_')
    {
        return Err("write a variable's name, such as player, or a function's, such as spawn/2");
    }
    let count = count.map(|count| count.trim().parse()).transpose();
    Ok((name.to_owned(), count.map_err(|_| "a count of arguments is from 0 to 255")?))
}
