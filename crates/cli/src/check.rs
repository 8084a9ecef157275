//! `vm check`.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cheney_vm::{Checker, Diagnostic, FileLoader, ModuleLoader};
use clap::Args;

use crate::declarations::{self, DeclarationsOption};
use crate::files::{self, Contents, Recording};
use crate::report::{self, BAD_PROGRAM, ErrorFormat, Reported, Usage};

/// Programs whose errors and warnings are to be reported.
#[derive(Args)]
pub struct Check {
    /// Source, bytecode, a folder of .lox files, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Exit with 65 if there is a warning
    #[arg(long)]
    strict: bool,

    /// Declare a host's globals, such as player,spawn/2 (a value, and a function of two arguments)
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = parse_declaration)]
    declare: Vec<(String, Option<u8>)>,

    #[command(flatten)]
    declarations: DeclarationsOption,
}

/// What came of checking one file.
struct Outcome {
    /// The file's identity, if it was found in a folder.
    found_as: Option<String>,
    warnings: Result<Vec<Diagnostic>>,
}

impl Check {
    /// Reports on every file, and ends with the highest status among them.
    pub fn run(&self, format: ErrorFormat) -> Result<()> {
        let mut imported = HashSet::new();
        let outcomes = self.outcomes(&mut imported)?;
        let mut status = 0;
        let mut shown = HashSet::new();
        for Outcome { found_as, warnings } in outcomes {
            // More is known of a module as a part of its program than alone.
            if found_as.is_some_and(|file| imported.contains(&file)) {
                continue;
            }
            let warnings = warnings.unwrap_or_else(|error| {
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

    /// Checks each file, and adds to `imported` the modules of those that compile.
    fn outcomes(&self, imported: &mut HashSet<String>) -> Result<Vec<Outcome>> {
        let identity_of = |file: &Path| FileLoader.identity(&file.to_string_lossy());
        let mut checkers = HashMap::new();
        let mut outcomes = Vec::new();
        for path in &self.paths {
            let is_folder = !files::is_standard_stream(path) && path.is_dir();
            for file in if is_folder { sources_in(path) } else { vec![Ok(path.clone())] } {
                let file = match file {
                    Ok(file) => file,
                    Err(error) => {
                        outcomes.push(Outcome { found_as: None, warnings: Err(error) });
                        continue;
                    }
                };
                let checker = match checkers.entry(self.declarations.file_for(&file)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        let checker = self.checker(new.key().as_deref())?;
                        new.insert(checker)
                    }
                };
                let mut loader = Recording { loader: &mut FileLoader, files: Vec::new() };
                let warnings = warnings_of(&file, checker, &mut loader);
                if warnings.is_ok() {
                    imported.extend(loader.files.iter().map(|module| identity_of(module)));
                }
                outcomes
                    .push(Outcome { found_as: is_folder.then(|| identity_of(&file)), warnings });
            }
        }
        Ok(outcomes)
    }

    fn checker(&self, declarations: Option<&Path>) -> Result<Checker> {
        let checker = declarations.map(declarations::read).transpose()?.unwrap_or_default();
        Ok(self.declare.iter().fold(checker, |checker, (name, count)| match *count {
            Some(count) => checker.declare_function(name, count..=count),
            None => checker.declare(name),
        }))
    }
}

/// A folder with no source is an error, since checking nothing would seem to succeed.
fn sources_in(folder: &Path) -> Vec<Result<PathBuf>> {
    let mut sources: Vec<_> = files::beneath(&[folder.to_owned()], ".lox").collect();
    if sources.is_empty() {
        let message = format!("there is no .lox file in {}", folder.display());
        sources.push(Err(Usage::new(message).into()));
    }
    sources
}

/// Returns a file's warnings. Bytecode has none, and is only verified.
fn warnings_of(
    file: &Path,
    checker: &Checker,
    loader: &mut dyn ModuleLoader,
) -> Result<Vec<Diagnostic>> {
    Ok(match files::read_program(file)? {
        Contents::Source(source) => checker.check_with(&files::name_of(file), &source, loader)?,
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
