//! Runs `.lox` programs through the `vm` binary in every configuration, and checks each against
//! the expectations in its comments. `tests/README.md` describes them.

mod case;
mod discovery;
mod expectations;
#[path = "../harness/mod.rs"]
mod harness;
mod judge;
#[path = "../robustness/relay.rs"]
mod relay;

use std::env;
use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};

use crate::case::Case;
use crate::harness::{CONFIGURATIONS, Configuration};

const DEFAULT: Configuration = CONFIGURATIONS[0];
const MANUAL_PAGES: [&str; 3] = ["docs/tour.md", "docs/language.md", "docs/library.md"];
const HEAVY_FOLDERS: [&str; 4] = ["cases/", "gc/", "library/", "limits/"];
const SUITE: &str = "../shared/lox-suite";

fn main() -> ExitCode {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = trials_of("tests/lox", discovery::own_cases(&project.join("tests/lox")));
    for page in MANUAL_PAGES {
        trials.extend(trials_of(page, discovery::example_cases(project, page)));
    }
    let suite = project.join(SUITE);
    let is_required = env::var("CI").is_ok_and(|value| value == "true");
    // Cargo adds this file to a package, whose tests must need nothing outside it.
    let is_package = project.join("Cargo.toml.orig").exists();
    if !is_package && (is_required || suite.is_dir()) {
        trials.extend(trials_of(SUITE, discovery::suite_cases(&suite)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// A test for each case in each configuration, or one failing test if `origin` gave no cases.
fn trials_of(origin: &str, cases: io::Result<Vec<Case>>) -> Vec<Trial> {
    let problem = match cases {
        Ok(cases) if !cases.is_empty() => return cases.into_iter().flat_map(configured).collect(),
        Ok(_) => format!("{origin} has no programs"),
        Err(error) => format!("can't read {origin}: {error}"),
    };
    vec![Trial::test(format!("find::{origin}"), || Err(problem.into()))]
}

fn asks_for_rare_stress(line: &str) -> bool {
    let interval = line.strip_prefix("// stress interval: ");
    interval.and_then(|text| text.parse::<u32>().ok()).is_some_and(|interval| interval >= 100_000)
}

fn configured(case: Case) -> impl Iterator<Item = Trial> {
    let is_heavy = HEAVY_FOLDERS.iter().any(|folder| case.name.starts_with(folder))
        || case.source.contains("// stress interval:");
    let is_debug_build = cfg!(debug_assertions) && env::var_os("CHENEY_VM").is_none();
    let case = Arc::new(case);
    let configured = CONFIGURATIONS.map(|configuration| {
        let case = Arc::clone(&case);
        let name = format!("{}::{}", configuration.name, case.name);
        // A build with debug assertions is slow, and the release build runs everything.
        let is_slow = is_heavy || configuration.seeded && configuration.stressed;
        let is_sampled = !is_slow && crc32fast::hash(name.as_bytes()).is_multiple_of(3);
        let is_skipped = is_debug_build && !is_sampled && configuration.name != DEFAULT.name;
        // Verifying a huge heap at each of many steps takes minutes. `--include-ignored` does it.
        let is_too_slow = ["stress_incremental", "stress_adaptive"]
            .iter()
            .any(|ending| configuration.name.ends_with(ending))
            && case.source.lines().any(asks_for_rare_stress);
        Trial::ignorable_test(name, move || case.check(&configuration))
            .with_ignored_flag(is_skipped || is_too_slow)
    });
    let stepped = stepped(Arc::clone(&case), is_heavy, is_debug_build);
    // The figures of a heap start again in each VM, and a sleep would take minutes to use up the fuel.
    let is_unsuited = ["gc.stats", "time.sleep"].iter().any(|name| case.source.contains(name));
    let is_skipped = cfg!(debug_assertions) && is_heavy || is_unsuited;
    let saved = Trial::test(format!("saved::{}", case.name), move || case.check_saving());
    configured.into_iter().chain([stepped, saved.with_ignored_flag(is_skipped)])
}

/// The test that a program does the same when the debugger steps it. A debug build runs only a sample.
fn stepped(case: Arc<Case>, is_heavy: bool, is_debug_build: bool) -> Trial {
    let is_sampled = !is_heavy && crc32fast::hash(case.name.as_bytes()).is_multiple_of(8);
    let name = format!("{}::{}", Configuration::STEPPED.name, case.name);
    Trial::ignorable_test(name, move || case.check(&Configuration::STEPPED))
        .with_ignored_flag(is_debug_build && !is_sampled)
}
