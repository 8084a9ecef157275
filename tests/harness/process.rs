//! Runs the `vm` binary on one program and collects what it did.

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

use super::Configuration;

/// Only a hung run comes near this, even in a debug build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(300);

/// How many of the debugger's steps show variables and evaluate.
const LOOKING_STEPS: usize = 100;

/// What a program is given besides its source.
#[derive(Clone)]
pub struct Inputs {
    /// All of standard input.
    pub stdin: String,
    /// The script's arguments.
    pub arguments: Vec<String>,
    /// More options for `vm run`.
    pub flags: Vec<String>,
    /// How many allocations pass between collections under stress.
    pub stress_interval: u32,
    /// The JIT's seed, in a configuration that has one.
    pub jit_seed: u64,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            stdin: String::new(),
            arguments: Vec::new(),
            flags: Vec::new(),
            stress_interval: 1,
            jit_seed: 0,
        }
    }
}

/// What a run did.
pub struct Outcome {
    /// The exit status.
    pub status: i32,
    /// All of standard output.
    pub stdout: String,
    /// All of standard error.
    pub stderr: String,
}

/// Runs `program` from its own folder, so that messages name it and its modules by short paths.
pub fn run(
    program: &Path,
    configuration: &Configuration,
    inputs: &Inputs,
    error_format: &str,
) -> io::Result<Outcome> {
    let scratch = tempfile::tempdir()?;
    let folder = program.parent().expect("a program is in a folder");
    let mut file = Path::new(program.file_name().expect("a program has a name"));
    let vm = |subcommand: &str| {
        let mut command = vm_command();
        command.current_dir(folder).env("NO_COLOR", "1");
        command.args([subcommand, "--error-format", error_format]);
        command
    };

    let bytecode = scratch.path().join("program.bc");
    if configuration.precompiled {
        let compiled =
            finish(vm("compile").arg(file).arg("-o").arg(&bytecode), "", scratch.path())?;
        if compiled.status != 0 {
            return Ok(compiled);
        }
        file = &bytecode;
    }

    let mut command = vm(if configuration.stepped { "debug" } else { "run" });
    let [commands, transcript] = ["commands", "transcript"].map(|name| scratch.path().join(name));
    if configuration.stepped {
        fs::write(&commands, stepping_commands())?;
        command.arg("--commands").arg(commands).arg("--transcript").arg(&transcript);
    }
    command.args(configuration.options(inputs)).arg(file);
    if !inputs.arguments.is_empty() {
        command.arg("--").args(&inputs.arguments);
    }
    let outcome = finish(&mut command, &inputs.stdin, scratch.path())?;
    if configuration.stepped && transcript.exists() {
        let transcript = fs::read_to_string(transcript)?;
        if transcript.lines().any(|line| line == "\"the last command\"") {
            return Err(io::Error::other(
                "the debugger's commands ran out before the program ended",
            ));
        }
    }
    Ok(outcome)
}

/// Commands that look around at each of a program's first steps, and then take the rest in silence.
/// An uncaught error ends a run of steps, so there are several.
fn stepping_commands() -> String {
    let looking = "locals\nbacktrace 3\nprint [0].len()\nstep\n".repeat(LOOKING_STEPS);
    looking + &format!("step {}\nlocals\n", u64::MAX).repeat(50) + "print \"the last command\""
}

/// Like [`run`], and also gives how many times the JIT compiled. It is an error if compiling failed.
#[allow(dead_code, reason = "not every test target counts")]
pub fn run_counting(
    program: &Path,
    configuration: &Configuration,
    inputs: &Inputs,
) -> io::Result<(Outcome, u64)> {
    let mut inputs = inputs.clone();
    inputs.flags.push("--jit-stats".to_owned());
    let mut outcome = run(program, configuration, &inputs, "short")?;
    let (stats, rest): (Vec<_>, Vec<_>) =
        outcome.stderr.split_inclusive('\n').partition(|line| line.starts_with("jit: "));
    let totals = stats.first().unwrap_or(&"");
    if outcome.status != 65 && !totals.ends_with(" 0 failed\n") {
        return Err(io::Error::other(format!("the JIT failed: {}", outcome.stderr)));
    }
    let compiled = totals.split(' ').nth(1).and_then(|count| count.parse().ok()).unwrap_or(0);
    outcome.stderr = rest.concat();
    Ok((outcome, compiled))
}

/// The number in an environment variable.
#[allow(dead_code, reason = "not every test target has settings")]
pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| {
        text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number"))
    })
}

/// The `vm` that was built with the tests, or the command in `CHENEY_VM`, a word to a line.
fn vm_command() -> Command {
    let words = env::var("CHENEY_VM").unwrap_or(env!("CARGO_BIN_EXE_vm").into());
    let mut words = words.lines();
    let mut command = Command::new(words.next().expect("CHENEY_VM names a command"));
    command.args(words);
    command
}

/// The streams are files, which unlike pipes never fill up and block the child.
fn finish(command: &mut Command, input: &str, scratch: &Path) -> io::Result<Outcome> {
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| scratch.join(name));
    fs::write(&stdin, input)?;
    let mut child = command
        .stdin(File::open(&stdin)?)
        .stdout(File::create(&stdout)?)
        .stderr(File::create(&stderr)?)
        .spawn()?;
    let Some(status) = child.wait_timeout(PATIENCE)? else {
        child.kill()?;
        child.wait()?;
        return Err(io::Error::other(format!("hung, and was killed: {command:?}")));
    };
    let stderr = fs::read_to_string(stderr)?;
    let Some(status) = status.code() else {
        return Err(io::Error::other(format!("crashed with {status}: {command:?}\n{stderr}")));
    };
    Ok(Outcome { status, stdout: fs::read_to_string(stdout)?, stderr })
}
