//! What a script may use of the outside world: all of it, or what a sandbox's options allow.

use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Instant, UNIX_EPOCH};

use anyhow::{Context, Result};
use cheney_vm::{Builder, FileLoader, Folder, FolderLoader, ModuleLoader, Vm};
use clap::{Args, ValueHint};

use crate::files;
use crate::streams::{self, ErrorStream};

/// The options that turn the sandbox on, and grant folders within it.
#[derive(Args)]
#[command(next_help_heading = "Sandbox options")]
pub struct Grants {
    /// Allow only the standard streams, ARGS, and imports from the program's folder
    #[arg(long)]
    sandbox: bool,

    /// Use the sandbox, and allow reading and importing in DIR. May be repeated
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    allow_read: Vec<PathBuf>,

    /// Use the sandbox, and allow reading, importing and writing in DIR. May be repeated
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    allow_write: Vec<PathBuf>,

    #[arg(skip)]
    writes_only_where_granted: bool,
}

impl Grants {
    /// Takes away writing even outside the sandbox, except in the folders of `--allow-write`.
    pub fn write_only_where_granted(&mut self) {
        self.writes_only_where_granted = true;
    }

    /// Granting a folder implies `--sandbox`, since the grant would otherwise restrict nothing.
    fn is_sandbox(&self) -> bool {
        let limits_writing = !self.allow_write.is_empty() && !self.writes_only_where_granted;
        self.sandbox || !self.allow_read.is_empty() || limits_writing
    }

    /// A builder with these grants, whose `clock` counts from `started`.
    pub fn builder(&self, started: Instant) -> Result<Builder> {
        let builder = Vm::builder()
            .output(streams::output())
            .error_output(ErrorStream)
            .input(BufReader::new(io::stdin()));
        let builder = self.folders()?.into_iter().fold(builder, Builder::allow_folder);
        if self.is_sandbox() {
            return Ok(builder);
        }
        let builder = match self.writes_only_where_granted {
            true => builder.allow_reading_files(),
            false => builder.allow_files(),
        };
        Ok(builder
            .clock(move || started.elapsed().as_secs_f64())
            .time_of_day(|| UNIX_EPOCH.elapsed().map_or(0.0, |since| since.as_secs_f64()))
            .arguments(Vec::new())
            .allow_environment())
    }

    /// Returns the loader for the imports of `script`, or of code that is in no file.
    pub fn loader(&self, script: Option<&Path>) -> Result<Box<dyn ModuleLoader>> {
        if !self.is_sandbox() {
            return Ok(Box::new(FileLoader));
        }
        let mut folders = self.folders()?;
        if let Some(script) = script.filter(|it| !files::is_standard_stream(it)) {
            folders.extend(own_folder(script));
        }
        Ok(Box::new(FolderLoader::new(folders)))
    }

    fn folders(&self) -> Result<Vec<Folder>> {
        let readable = self.allow_read.iter().map(|path| (path, Folder::read_only(path)));
        let writable = self.allow_write.iter().map(|path| (path, Folder::writable(path)));
        let opened = readable.chain(writable).map(|(path, folder)| {
            folder.with_context(|| format!("can't open the folder {}", path.display()))
        });
        opened.collect()
    }
}

/// The folder that holds `script` once links are followed. A device or a pipe has none.
fn own_folder(script: &Path) -> Option<Folder> {
    let real = fs::canonicalize(script).ok().filter(|real| real.is_file())?;
    Folder::read_only(real.parent()?).ok()
}
