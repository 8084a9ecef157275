//! Finding and reading the file in which a host has declared its names.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};
use cheney_vm::{Checker, decode_source};
use clap::Args;

use crate::files;
use crate::report::Usage;

/// What a file of declarations is called, for it to be found.
pub const FILE_NAME: &str = "lox-declarations.json";

/// The option that `vm check` and `vm lsp` share.
#[derive(Args)]
pub struct DeclarationsOption {
    /// Read a host's names from FILE [default: the nearest lox-declarations.json above each script]
    #[arg(long, value_name = "FILE")]
    declarations: Option<PathBuf>,
}

impl DeclarationsOption {
    /// The file of declarations that applies to a script, if any does.
    pub fn file_for(&self, script: &Path) -> Option<PathBuf> {
        self.declarations.clone().or_else(|| {
            let script = script.canonicalize().or_else(|_| path::absolute(script)).ok()?;
            let mut candidates = script.ancestors().skip(1).map(|folder| folder.join(FILE_NAME));
            candidates.find(|candidate| candidate.is_file())
        })
    }
}

/// A checker that knows the names in a file of declarations.
pub fn read(path: &Path) -> Result<Checker> {
    let name = files::name_of(path);
    let text = decode_source(&name, &files::read(path)?)?;
    match Checker::new().declare_from_json(&text) {
        Ok(checker) => Ok(checker),
        Err(error) => bail!(Usage::new(format!("can't use {name}: {}", error.message()))),
    }
}
