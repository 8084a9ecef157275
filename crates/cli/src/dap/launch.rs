//! The arguments of `launch`, which say what `vm run`'s would.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::PathBuf;
use std::{env, iter};

use anyhow::{Context, Result, anyhow, ensure};
use cheney_vm::Builder;
use clap::Parser;
use serde::Deserialize;

use crate::files;
use crate::run::Script;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    program: String,
    args: Vec<String>,
    cwd: Option<PathBuf>,
    /// The file that is the program's standard input. Without one, that is empty.
    stdin: Option<PathBuf>,
    sandbox: bool,
    allow_read: Vec<String>,
    allow_write: Vec<String>,
    /// Any other options of `vm run`.
    options: Vec<String>,
    pub stop_on_entry: bool,
    pub no_debug: bool,
}

#[derive(Parser)]
#[command(name = "vm run", no_binary_name = true, disable_help_flag = true)]
struct CommandLine {
    #[command(flatten)]
    script: Script,
}

impl Launch {
    /// Moves to the working folder, and gives the program with its options.
    pub fn enter(&self) -> Result<Script> {
        ensure!(!self.program.is_empty(), "'launch' needs the path of a 'program'.");
        ensure!(!files::is_standard_stream(self.program.as_ref()), "The 'program' must be a file.");
        let mut words = self.options.clone();
        words.extend(self.sandbox.then(|| "--sandbox".to_owned()));
        words.extend(self.allow_read.iter().map(|folder| format!("--allow-read={folder}")));
        words.extend(self.allow_write.iter().map(|folder| format!("--allow-write={folder}")));
        let option_count = words.len();
        words.extend(
            iter::once("--".to_owned()).chain([self.program.clone()]).chain(self.args.clone()),
        );
        let script = CommandLine::try_parse_from(&words)
            .map_err(|error| {
                let report = error.to_string();
                anyhow!(
                    "The 'options' are wrong: {}",
                    report.lines().next().unwrap_or_default().trim_start_matches("error: ")
                )
            })?
            .script;
        ensure!(
            script.arguments.len() == self.args.len(),
            "The 'options' are wrong: {:?} has a word that belongs to no option.",
            &words[..option_count],
        );
        if let Some(folder) = &self.cwd {
            env::set_current_dir(folder)
                .with_context(|| format!("can't enter the folder {}", folder.display()))?;
        }
        Ok(script)
    }

    /// Gives the program its standard input.
    pub fn with_input(&self, builder: Builder) -> Result<Builder> {
        let Some(path) = &self.stdin else { return Ok(builder.input(io::empty())) };
        let file = File::open(path).with_context(|| format!("can't read {}", path.display()))?;
        Ok(builder.input(BufReader::new(file)))
    }
}
