//! Runs seeded random programs through the `vm` binary in every configuration, and compares each
//! run with an independent evaluator. Those that are made for the JIT are compared with the
//! interpreter. `tests/README.md` says how to run more seeds.

#[path = "../robustness/generate/mod.rs"]
mod bytecode;
mod compiled;
mod evaluate;
mod generate;
#[path = "../harness/mod.rs"]
mod harness;
mod hot;
#[path = "../robustness/relay.rs"]
mod relay;
mod source;
mod tree;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, thread};

use libtest_mimic::{Arguments, Failed, Trial};

use crate::evaluate::Behaviour;
use crate::harness::{CONFIGURATIONS, Inputs, Outcome, first_difference, setting};

/// The evaluator recurses, and its frames are large in a debug build.
const EVALUATOR_STACK: usize = 256 << 20;
/// A program that prints less than this failed too early to show much.
const FEWEST_LINES: usize = 20;
const ATTEMPTS: usize = 200;
const ATTEMPTS_TO_COMPILE: usize = 9;
/// A debug build is slow to compile, so there by default only one seed in so many runs in the ways that compile.
const SEEDS_PER_COMPILED: u64 = 10;

type Check = fn(u64) -> Result<(), Failed>;

/// Each kind of program, with how many are run by default.
const KINDS: [(&str, u64, Check); 4] = [
    ("seed", if cfg!(debug_assertions) { 20 } else { 80 }, check),
    ("hot", if cfg!(debug_assertions) { 3 } else { 32 }, compiled::check_source),
    ("bytecode", if cfg!(debug_assertions) { 1 } else { 5 }, compiled::check_bytecode),
    ("saved", if cfg!(debug_assertions) { 2 } else { 20 }, check_saving),
];

fn main() -> ExitCode {
    let first = setting("CHENEY_FIRST_SEED", 0);
    let trials = KINDS.into_iter().flat_map(|(kind, count, check)| {
        let seeds = first..first + setting("CHENEY_SEEDS", count);
        seeds.map(move |seed| Trial::test(format!("{kind}_{seed}"), move || check(seed)))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// The first program from this seed that the evaluator can vouch for, and what it must do.
fn suitable_program(seed: u64) -> Option<(String, Behaviour)> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..ATTEMPTS).find_map(|_| {
        let program = generate::program(&mut random);
        let text = source::write(&program);
        let behaviour = evaluate::run(&program)?;
        (behaviour.output.len() >= FEWEST_LINES).then_some((text, behaviour))
    })
}

fn evaluated_program(seed: u64) -> Result<(String, Behaviour), Failed> {
    let evaluator =
        thread::Builder::new().stack_size(EVALUATOR_STACK).spawn(move || suitable_program(seed))?;
    let found = evaluator.join().map_err(|_| "the generator or the evaluator panicked")?;
    Ok(found.ok_or("the seed gave no suitable program")?)
}

/// A program of each kind does the same when it is saved and restored on the way.
fn check_saving(seed: u64) -> Result<(), Failed> {
    let texts = [evaluated_program(seed)?.0, hot::program(seed, 1, 1)];
    let stops = if cfg!(debug_assertions) { 10 } else { 50 };
    // A short program may end before any leg compiles, so it is tried from other first legs.
    for first_leg in seed as usize..seed as usize + ATTEMPTS_TO_COMPILE {
        let mut compiled = 0;
        for text in &texts {
            let program = cheney_vm::Program::compile("generated", text)?;
            let tally = relay::check(&program, 20_000, stops, first_leg);
            assert!(tally.stops > 0, "it never stopped");
            compiled += tally.compiled;
        }
        if compiled > 0 {
            return Ok(());
        }
    }
    Err("nothing was compiled".into())
}

fn check(seed: u64) -> Result<(), Failed> {
    let (text, expected) = evaluated_program(seed)?;
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("program.lox");
    fs::write(&program, &text)?;
    let (inputs, mut faults) = (Inputs { jit_seed: seed, ..Inputs::default() }, Vec::new());
    let compiles = !cfg!(debug_assertions)
        || env::var_os("CHENEY_SEEDS").is_some()
        || seed.is_multiple_of(SEEDS_PER_COMPILED);
    for configuration in CONFIGURATIONS.iter().filter(|it| compiles || !it.compiles()) {
        let fault = match harness::run(&program, configuration, &inputs, "short") {
            Ok(outcome) => disagreement(&expected, &outcome),
            Err(error) => Some(error.to_string()),
        };
        faults.extend(fault.map(|fault| format!("{}: {fault}", configuration.name)));
    }
    if faults.is_empty() {
        return Ok(());
    }

    let failures = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
    fs::create_dir_all(&failures)?;
    let saved = failures.join(format!("seed_{seed}.lox"));
    fs::write(&saved, text)?;
    fs::write(saved.with_extension("out"), expected.output.join("\n") + "\n")?;
    Err(format!("seed {seed}, saved as {}\n{}", saved.display(), faults.join("\n")).into())
}

fn disagreement(expected: &Behaviour, outcome: &Outcome) -> Option<String> {
    let Outcome { status, stdout, stderr } = outcome;
    let ends_alike = match &expected.error {
        Some((message, line)) => {
            *status == 70 && stderr.starts_with(&format!("{message}\n[line {line}] in "))
        }
        None => *status == 0 && stderr.is_empty(),
    };
    let ending = (!ends_alike).then(|| {
        format!("expected the error {:?}, got status {status} and {stderr:?}", expected.error)
    });
    let faults = Vec::from_iter(
        first_difference("stdout", &expected.output, stdout).into_iter().chain(ending),
    );
    (!faults.is_empty()).then(|| faults.join("\n"))
}
