//! The interpreters under comparison, and how to find and start each.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::catalogue::workspace_root;

/// These give a peer work to do as it starts. Node parses every certificate that the first names.
const START_UP_VARIABLES: [&str; 5] =
    ["NODE_EXTRA_CA_CERTS", "NODE_OPTIONS", "BUN_OPTIONS", "LUA_INIT", "LUA_INIT_5_4"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Lox,
    /// Lox as *Crafting Interpreters* defines it, with no additions.
    PlainLox,
    Lua,
    LuaJit,
    JavaScript,
}

impl Language {
    pub fn is_peer(self) -> bool {
        !matches!(self, Self::Lox | Self::PlainLox)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Lox | Self::PlainLox => "lox",
            Self::Lua | Self::LuaJit => "lua",
            Self::JavaScript => "js",
        }
    }
}

/// A command that takes a script as its next argument.
#[derive(Clone, Debug)]
pub struct Engine {
    pub label: String,
    pub language: Language,
    /// The version that it reports, or failing that the command that it was given as.
    pub description: String,
    executable: OsString,
    flags: Vec<String>,
}

impl Engine {
    pub fn vm(path: &Path) -> Result<Self> {
        Self::vm_subcommand("vm", path, "run")
    }

    pub fn vm_check(path: &Path) -> Result<Self> {
        Self::vm_subcommand("vm check", path, "check")
    }

    fn vm_subcommand(label: &str, path: &Path, subcommand: &str) -> Result<Self> {
        Ok(Self {
            label: label.into(),
            language: Language::Lox,
            description: version(path, "--version")?,
            executable: anchored(path)?,
            flags: vec![subcommand.into()],
        })
    }

    pub fn plain_lox(path: &Path) -> Self {
        Self {
            label: path.file_name().unwrap_or_default().display().to_string(),
            language: Language::PlainLox,
            description: format!("`{}`", path.display()),
            executable: path.into(),
            flags: Vec::new(),
        }
    }

    /// Reads `LABEL=COMMAND`, where the command is quoted as in a shell.
    pub fn parse_variant(text: &str) -> Result<Self> {
        let (label, command) = text.split_once('=').context("expected LABEL=COMMAND")?;
        Self::from_command(label, command, Language::Lox)
    }

    fn from_command(label: &str, command: &str, language: Language) -> Result<Self> {
        let words = shlex::split(command).context("the command has an unclosed quote")?;
        let (executable, flags) = words.split_first().context("the command is empty")?;
        Ok(Self {
            label: label.into(),
            language,
            description: format!("`{command}`"),
            executable: anchored(executable.as_ref())?,
            flags: flags.to_vec(),
        })
    }

    /// Another language's command. `path` says where its program is, if not on the search path.
    pub fn installed(command: &str, language: Language, path: Option<&Path>) -> Result<Self> {
        let mut engine = Self::from_command(command, command, language)?;
        if let Some(path) = path {
            engine.executable = anchored(path)?;
        }
        engine.description = version(engine.executable.as_ref(), "-v")?;
        Ok(engine)
    }

    /// The program alone, without the engine's flags.
    pub fn bare_command(&self) -> Command {
        let mut command = Command::new(&self.executable);
        for variable in START_UP_VARIABLES {
            command.env_remove(variable);
        }
        // This keeps Bun from sending reports.
        command.env("DO_NOT_TRACK", "1");
        command
    }

    pub fn command(&self, script: &Path) -> Command {
        let mut command = self.bare_command();
        command.args(&self.flags).arg(script);
        command
    }

    /// Runs a script without measuring it, and gives what it prints.
    pub fn output(&self, script: &Path, arguments: &[&str]) -> Result<String> {
        let output = self.command(script).args(arguments).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "{} ended with {}", script.display(), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    /// The same engine with more flags, which are separated by spaces.
    pub fn with_flags(&self, flags: &str) -> Self {
        let mut engine = self.clone();
        engine.label = format!("{} {flags}", self.label);
        engine.flags.extend(flags.split(' ').map(Into::into));
        engine
    }
}

/// A path that names the same program from any folder. A bare name is left to the search path.
fn anchored(program: &Path) -> Result<OsString> {
    let is_bare = program.parent() == Some(Path::new(""));
    Ok(if is_bare { program.into() } else { std::path::absolute(program)?.into() })
}

/// What `executable` says of its version, without the copyright notice that Lua adds.
fn version(executable: &Path, flag: &str) -> Result<String> {
    let output = Command::new(executable)
        .arg(flag)
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}", executable.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split("Copyright").next().unwrap_or_default();
    Ok(version.trim_end_matches([' ', '-', '\r', '\n']).into())
}

/// Builds the release `vm` in the target directory that holds this program.
pub fn build_vm() -> Result<PathBuf> {
    let this = std::env::current_exe()?;
    let target = this.ancestors().nth(2).context("cannot find the target directory; pass --vm")?;
    let status = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "cheney", "--bin", "vm", "--target-dir"])
        .arg(target)
        .current_dir(workspace_root())
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "cannot build vm");
    Ok(target.join(format!("release/vm{}", std::env::consts::EXE_SUFFIX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_is_split_at_the_first_equals_sign_and_unquoted() {
        let engine = Engine::parse_variant("small='my builds/vm' run --heap=1M").unwrap();
        let command = engine.command(Path::new("a.lox"));
        assert_eq!(engine.label, "small");
        assert_eq!(command.get_program(), std::path::absolute("my builds/vm").unwrap());
        assert!(command.get_args().eq(["run", "--heap=1M", "a.lox"]));
    }

    #[test]
    fn no_engine_loads_extra_certificates() {
        let command = Engine::parse_variant("node=node").unwrap().command(Path::new("a.js"));
        assert!(command.get_envs().any(|pair| pair == ("NODE_EXTRA_CA_CERTS".as_ref(), None)));
    }

    #[test]
    fn a_malformed_variant_is_refused() {
        for text in ["vm run", "empty=", "open='vm run"] {
            assert!(Engine::parse_variant(text).is_err(), "{text}");
        }
    }
}
