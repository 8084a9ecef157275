//! `vm completions`.

use std::sync::LazyLock;

use anyhow::Result;
use clap::builder::{Resettable, Str};
use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;

use crate::{Cli, files};

/// The parser is static because a [`Command`] borrows its name for good.
static PARSER: LazyLock<Command> = LazyLock::new(Cli::command);

/// The arguments of `vm completions`.
#[derive(Args)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    /// Prints the script.
    pub fn run(&self) -> Result<()> {
        // `generate` panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut self.offered(&PARSER), "vm", &mut script);
        if self.shell == Shell::Zsh {
            script = adapt_for_zsh(&String::from_utf8_lossy(&script)).into();
        }
        files::print(&script)
    }

    /// Copies `command` without the hidden options, which the generators would offer.
    ///
    /// For zsh it also leaves out the top-level FILE. That generator expects FILE to come before a
    /// subcommand rather than in its place, so it would take `run` for FILE.
    fn offered(&self, command: &'static Command) -> Command {
        let omits_file = self.shell == Shell::Zsh && command.has_subcommands();
        let arguments = command
            .get_arguments()
            .filter(|argument| !(argument.is_hide_set() || omits_file && argument.is_positional()));
        Command::new(command.get_name())
            .about(command.get_about().cloned().unwrap_or_default())
            .version(Resettable::from(command.get_version().map(Str::from)))
            .args(arguments)
            .subcommands(command.get_subcommands().map(|subcommand| self.offered(subcommand)))
    }
}

/// Makes a zsh script offer files in place of a subcommand, and after a word that isn't one. It
/// also lets options follow a subcommand's operands, which the generator's `*::` forbids.
fn adapt_for_zsh(script: &str) -> String {
    let names: Vec<&str> = PARSER.get_subcommands().map(Command::get_name).collect();
    let dispatch = "case $line[1] in";
    let after_file = format!("{dispatch}\n(^({}|help))\n_files && ret=0\n;;", names.join("|"));
    script
        .replacen(":: :_vm_commands", ":: :{_vm_commands; _files}", 1)
        .replacen(dispatch, &after_file, 1)
        .replace("\n'*::", "\n'*:")
}
