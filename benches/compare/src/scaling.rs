//! How time and memory grow when a workload is made ten times as large.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::catalogue::workspace_root;
use crate::engine::Engine;
use crate::measure::{Bench, Figure, Job, Outcome, Output};
use crate::table::{Table, mebibytes, milliseconds, times};

/// The scripts in `benches/scaling`, and what is measured for each of their workloads.
const SUITES: [(&str, &[Action]); 8] = [
    ("large", &[Action::Work]),
    ("text", &[Action::Work]),
    ("collections", &[Action::Work]),
    ("heap", &[Action::Work]),
    ("control", &[Action::Work]),
    ("sources", &[Action::Run, Action::Compile, Action::Disasm, Action::Asm]),
    ("mistakes", &[Action::Check]),
    ("entries", &[Action::Prompt]),
];

const COMPILE_ERROR: i32 = 65;

/// All but the first act on the source that the workload writes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Work,
    Run,
    Compile,
    Disasm,
    Asm,
    Check,
    Prompt,
}

struct Workload {
    suite: &'static str,
    actions: &'static [Action],
    name: String,
    n: u32,
}

/// A workload at one size, in a folder of its own.
struct Trial<'a> {
    workload: &'a Workload,
    size: u32,
    folder: TempDir,
}

pub fn report(
    bench: &mut Bench,
    engines: &[Engine],
    names: &[String],
    shrink: u32,
) -> Result<String> {
    let headings =
        ["engine", "n", "ms at n", "ms at 10n", "growth", "MiB at n", "MiB at 10n", "growth"];
    let mut table = Table::new("CPU time and peak memory at two sizes.", "workload", headings);
    for workload in choose(&engines[0], names)? {
        eprintln!("measuring {}", workload.name);
        let n = workload.n.div_ceil(shrink);
        let [small, large] = [n, 10 * n].map(|size| Trial::new(&engines[0], &workload, size));
        let trials = [small?, large?];
        for &action in workload.actions {
            let jobs = |engine| trials.each_ref().map(|trial| Some(trial.job(engine, action)));
            let outcomes = bench.interleave_jobs(engines.iter().flat_map(jobs).collect());
            for (engine, pair) in engines.iter().zip(outcomes.chunks(2)) {
                let cells = [engine.label.clone(), n.to_string()].into_iter();
                table.push(&workload.label(action), cells.chain(growth_cells(pair[0], pair[1])));
            }
        }
    }
    Ok(table.to_string())
}

/// The workloads that are named, or whose suites are. No names means all.
fn choose(vm: &Engine, names: &[String]) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for (suite, actions) in SUITES {
        for line in vm.output(&script(suite), &[])?.lines() {
            let (name, n) = line.split_once(' ').context("expected a name and a size")?;
            workloads.push(Workload { suite, actions, name: name.into(), n: n.parse()? });
        }
    }
    for name in names {
        let is_known = workloads.iter().any(|workload| workload.answers_to(name));
        let suites = SUITES.map(|(suite, _)| suite).join(", ");
        ensure!(is_known, "nothing is named '{name}'; the suites are {suites}");
    }
    workloads.retain(|it| names.is_empty() || names.iter().any(|name| it.answers_to(name)));
    Ok(workloads)
}

fn script(suite: &str) -> PathBuf {
    workspace_root().join(format!("benches/scaling/{suite}.lox"))
}

impl Workload {
    fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.suite == name
    }

    fn label(&self, action: Action) -> String {
        match action {
            Action::Work => self.name.clone(),
            _ => format!("{}: {action:?}", self.name).to_lowercase(),
        }
    }
}

impl<'a> Trial<'a> {
    /// Makes the files that the workload's actions read.
    fn new(vm: &Engine, workload: &'a Workload, size: u32) -> Result<Self> {
        let trial = Trial { workload, size, folder: tempfile::tempdir()? };
        let prepare = |action, output: Stdio| {
            let status = trial.job(vm, action).command.stdout(output).status()?;
            ensure!(status.success(), "can't prepare {}", workload.label(action));
            Ok(())
        };
        if !workload.actions.contains(&Action::Work) {
            prepare(Action::Work, Stdio::null())?;
        }
        if workload.actions.contains(&Action::Asm) {
            prepare(Action::Compile, Stdio::null())?;
            prepare(Action::Disasm, File::create(trial.folder.path().join("listing.txt"))?.into())?;
        }
        Ok(trial)
    }

    fn job(&self, engine: &Engine, action: Action) -> Job<'static> {
        let tool = |arguments: &[&str], status, output| {
            let mut command = engine.bare_command();
            command.args(arguments);
            (command, status, output)
        };
        let (mut command, status, output) = match action {
            Action::Work => (self.work(engine), 0, Output::Exactly("ok")),
            Action::Run => (engine.command(Path::new("main.lox")), 0, Output::Exactly("ok")),
            Action::Compile => tool(&["compile", "main.lox"], 0, Output::Exactly("")),
            Action::Disasm => tool(&["disasm", "main.bc"], 0, Output::Any),
            Action::Asm => tool(&["asm", "listing.txt"], 0, Output::Exactly("")),
            Action::Check => tool(&["check", "main.lox"], COMPILE_ERROR, Output::Exactly("")),
            Action::Prompt => tool(&[], 0, Output::Exactly("ok")),
        };
        command.current_dir(&self.folder);
        let input = (action == Action::Prompt).then(|| self.folder.path().join("main.lox"));
        Job { command, input, status, output }
    }

    fn work(&self, engine: &Engine) -> Command {
        let mut command = engine.command(&script(self.workload.suite));
        command.args([&self.workload.name, &self.size.to_string()]);
        command.args(["--max-memory", "16G", "--max-depth", "100000000"]);
        command
    }
}

fn growth_cells(small: Outcome, large: Outcome) -> [String; 6] {
    [
        small.show(|cost| milliseconds(cost.cpu)),
        large.show(|cost| milliseconds(cost.cpu)),
        times(large.cpu_ratio(small)),
        small.show(|cost| mebibytes(cost.peak_bytes)),
        large.show(|cost| mebibytes(cost.peak_bytes)),
        times(large.ratio(small, Figure::Memory)),
    ]
}
