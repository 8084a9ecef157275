//! One program under test: puts it on disk, runs it and reports its faults.

use std::env;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use cheney_vm::{FileLoader, Program};
use libtest_mimic::{Completion, Failed};

use crate::expectations::Expectations;
use crate::harness::{self, Configuration, Outcome};
use crate::{DEFAULT, judge, relay};

/// Stress collects at every allocation, so a few are as good as a full nursery.
const LOW_CHURN: &str = "var CHURN = 12;";

/// With this status, a stand-in for `vm` says that its platform lacks what the test needs.
const UNSUPPORTED: i32 = 77;

/// A test of the JIT runs under at least the first of these many seeds, and under at most the second.
const SEEDS: std::ops::Range<u64> = 3..24;

/// A program with expectations in its comments.
pub struct Case {
    pub name: String,
    pub source: String,
    pub location: Location,
}

/// Where a program runs.
pub enum Location {
    /// Where it lies, at this path.
    InPlace(PathBuf),
    /// In a temporary folder, so that it can be altered and can write files.
    Copied { file_name: PathBuf, companions: Vec<Companion> },
}

/// A file that a program may import or read.
#[derive(Clone)]
pub struct Companion {
    /// Relative to the program's folder.
    pub path: PathBuf,
    pub contents: Vec<u8>,
}

impl Case {
    /// Runs the program and fails with all that it did wrong.
    pub fn check(&self, configuration: &Configuration) -> Result<Completion, Failed> {
        let mut expected = Expectations::parse(&self.source)?;
        let own_seed = u64::from(crc32fast::hash(self.name.as_bytes())) << 32;
        expected.inputs.jit_seed = own_seed + harness::setting("CHENEY_FIRST_SEED", 0);
        if configuration.compiles() && self.name.starts_with("jit/") {
            return self.check_compiled(configuration, expected);
        }
        let outcome = self.run(configuration, &expected, "short")?;
        if is_unsupported(&outcome) {
            return Ok(Completion::ignored_with("not on this platform"));
        }
        short_verdict(configuration, &expected, &outcome)?;
        if configuration.name == DEFAULT.name && !expected.rich_fragments.is_empty() {
            let outcome = self.run(configuration, &expected, "rich")?;
            if !is_unsupported(&outcome) {
                verdict(&judge::rich_faults(&expected, &outcome), &outcome)?;
            }
        }
        Ok(Completion::Completed)
    }

    /// Runs a test of the JIT, which fails unless something is compiled. A seed may compile nothing,
    /// so it tries several.
    fn check_compiled(
        &self,
        configuration: &Configuration,
        mut expected: Expectations,
    ) -> Result<Completion, Failed> {
        let (mut compiled, runs) = (0, if configuration.seeded { SEEDS } else { 1..1 });
        for run in 1..=runs.end {
            let (outcome, count) = self.on_disk(configuration.stressed, |program| {
                harness::run_counting(program, configuration, &expected.inputs)
            })?;
            short_verdict(configuration, &expected, &outcome)?;
            compiled += count;
            if compiled > 0 && run >= runs.start {
                return Ok(Completion::Completed);
            }
            expected.inputs.jit_seed += 1;
        }
        Err("nothing was compiled".into())
    }

    fn run(
        &self,
        configuration: &Configuration,
        expected: &Expectations,
        error_format: &str,
    ) -> io::Result<Outcome> {
        self.on_disk(configuration.stressed, |program| {
            harness::run(program, configuration, &expected.inputs, error_format)
        })
    }

    /// Panics unless the program does the same when it is saved and restored on the way.
    pub fn check_saving(&self) -> Result<(), Failed> {
        let (most_fuel, stops) = if cfg!(debug_assertions) { (5000, 3) } else { (200_000, 25) };
        let compile = |path: &Path| {
            let source = fs::read_to_string(path)?;
            Ok(Program::compile_with(&path.to_string_lossy(), &source, &mut FileLoader))
        };
        // The other configurations see to it that those which should compile do.
        if let Ok(program) = self.on_disk(true, compile)? {
            relay::check(&program, most_fuel, stops, self.source.len());
        }
        Ok(())
    }

    fn on_disk<T>(
        &self,
        lowers_churn: bool,
        run: impl Fn(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let (file_name, companions) = match &self.location {
            Location::InPlace(path) => return run(path),
            Location::Copied { file_name, companions } => (file_name, companions),
        };
        let folder = tempfile::tempdir()?;
        for companion in companions {
            let path = folder.path().join(&companion.path);
            fs::create_dir_all(path.parent().expect("a companion is in a folder"))?;
            fs::write(path, &companion.contents)?;
        }
        let program = folder.path().join(file_name);
        let lowered = lowers_churn.then(|| lower_churn(&self.source)).flatten();
        fs::write(&program, lowered.as_ref().unwrap_or(&self.source))?;
        run(&program)
    }
}

fn is_unsupported(outcome: &Outcome) -> bool {
    outcome.status == UNSUPPORTED && env::var_os("CHENEY_VM").is_some()
}

fn lower_churn(source: &str) -> Option<String> {
    let (before, rest) = source.split_once("var CHURN = ")?;
    let (_, after) = rest.split_once(';')?;
    Some([before, LOW_CHURN, after].concat())
}

fn short_verdict(
    configuration: &Configuration,
    expected: &Expectations,
    outcome: &Outcome,
) -> Result<(), Failed> {
    let mut faults = judge::short_faults(expected, outcome);
    if !faults.is_empty() {
        faults.push(format!("options: {}", configuration.options(&expected.inputs).join(" ")));
    }
    verdict(&faults, outcome)
}

fn verdict(faults: &[String], outcome: &Outcome) -> Result<(), Failed> {
    if faults.is_empty() {
        return Ok(());
    }
    let stderr: Vec<&str> = outcome.stderr.lines().take(20).collect();
    Err(format!("{}\nstderr:\n{}", faults.join("\n"), stderr.join("\n")).into())
}
