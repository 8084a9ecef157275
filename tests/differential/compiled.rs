//! Runs a program with the JIT off, and requires the same of it with the JIT on in several ways.

use std::fs;
use std::path::Path;

use cheney_vm::Program;
use libtest_mimic::Failed;

use crate::harness::{self, CONFIGURATIONS, Inputs, Outcome, first_difference};
use crate::{bytecode, hot};

/// One seed in this many gives a program that runs long enough for `--jit on` to compile it.
const LONG_ODDS: u64 = 16;
const LONG_STRETCH: usize = 600;
/// Ends a program. The last number that it prints tells exactly how much fuel the rest has used.
const FUEL_GAUGE: &str = "for (var left = 0;; left += 1) print left;\n";

/// Checks a program from the generator of hot loops.
pub fn check_source(seed: u64) -> Result<(), Failed> {
    let name = format!("hot_{seed}.lox");
    if seed % LONG_ODDS == LONG_ODDS - 1 {
        let ways = [
            "--jit on".to_owned(),
            "--jit on --gc semispace --jit-stress 1001".to_owned(),
            format!("--jit-seed {seed} --gc incremental"),
        ];
        let text = hot::program(seed, 2, LONG_STRETCH);
        return check(&name, text.as_bytes(), &[(20_000_000, &ways)], true);
    }
    let (text, ways) = (hot::program(seed, 2, 1) + FUEL_GAUGE, ways(seed));
    let little = fastrand::Rng::with_seed(seed).u64(100..1500);
    check(&name, text.as_bytes(), &[(30_000, &ways), (little, &ways[..1])], true)
}

/// Checks a program from the generator of bytecode.
pub fn check_bytecode(seed: u64) -> Result<(), Failed> {
    let text = bytecode::program(bytecode::Dice::new(&[], seed));
    let bytes = Program::assemble("generated", &text)?.to_bytes();
    let (ways, little) = (ways(seed), fastrand::Rng::with_seed(seed).u64(50..600));
    check(&format!("bytecode_{seed}.bc"), &bytes, &[(4000, &ways), (little, &ways[..1])], false)
}

/// Compiling is most of the cost, so a seed takes only two of the ways to press the collector.
fn ways(seed: u64) -> [String; 5] {
    let mut random = fastrand::Rng::with_seed(seed);
    let collectors = [
        "--gc-stress 1",
        "--gc-stress 3",
        "--gc-stress 7",
        "--gc-stress 1 --gc semispace",
        "--gc-stress 13 --jit-stress 29",
        "--gc-stress 1 --gc incremental",
        "--gc-stress 5 --gc incremental",
        "--heap 256K",
        &format!("--gc-stress 1 --gc-steps-after {}", random.u32(..300)),
        &format!("--gc-stress 5 --gc-steps-after {}", random.u32(..100)),
    ];
    let [one, other] = [(); 2].map(|()| collectors[random.usize(..collectors.len())]);
    let interval = if random.bool() { random.u32(1..12) } else { random.u32(12..200) };
    let [first, second, third, fourth] = [(); 4].map(|()| random.u32(..));
    [
        format!("--jit-seed {first}"),
        format!("--jit-seed {second} --jit-stress {interval}"),
        format!("--jit-seed {third} --gc-verify {one}"),
        format!("--jit-seed {fourth} {other}"),
        "--jit eager".to_owned(),
    ]
}

/// `plan` has amounts of fuel, each with the options to try.
fn check(
    name: &str,
    contents: &[u8],
    plan: &[(u64, &[String])],
    must_compile: bool,
) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join(name);
    fs::write(&program, contents)?;
    let Err(fault) = compare(&program, plan, must_compile) else { return Ok(()) };
    let failures = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
    fs::create_dir_all(&failures)?;
    fs::write(failures.join(name), contents)?;
    Err(format!("saved as {}\n{fault}", failures.join(name).display()).into())
}

fn compare(program: &Path, plan: &[(u64, &[String])], must_compile: bool) -> Result<(), String> {
    let mut compiled = 0;
    for &(fuel, ways) in plan {
        let limits = format!("--sandbox --max-depth 60 --max-memory 64M --fuel {fuel}");
        let (expected, _) = run(program, &format!("{limits} --jit off"))?;
        if expected.status == 65 {
            return Err(format!("it does not compile: {}", expected.stderr));
        }
        for way in ways {
            let options = format!("{limits} {way}");
            let (outcome, count) = run(program, &options)?;
            compiled += if way.contains("eager") { 0 } else { count };
            if let Some(fault) = difference(&expected, &outcome) {
                return Err(format!("with {options}: {fault}"));
            }
        }
    }
    if must_compile && compiled == 0 { Err("nothing was compiled".to_owned()) } else { Ok(()) }
}

/// What a run did, and how many times it compiled.
fn run(program: &Path, options: &str) -> Result<(Outcome, u64), String> {
    let inputs =
        Inputs { flags: options.split(' ').map(String::from).collect(), ..Inputs::default() };
    harness::run_counting(program, &CONFIGURATIONS[0], &inputs)
        .map_err(|error| format!("with {options}: {error}"))
}

fn difference(expected: &Outcome, actual: &Outcome) -> Option<String> {
    let lines = |text: &str| Vec::from_iter(text.split_terminator('\n').map(String::from));
    if [expected, actual].iter().any(|it| it.stderr.starts_with("Out of memory")) {
        let (one, other) = (&expected.stdout, &actual.stdout);
        let agree = one.starts_with(other) || other.starts_with(one);
        return first_difference("stdout", &lines(one), other).filter(|_| !agree);
    }
    let statuses = format!("the status is {}, not {}", actual.status, expected.status);
    first_difference("stdout", &lines(&expected.stdout), &actual.stdout)
        .or_else(|| first_difference("stderr", &lines(&expected.stderr), &actual.stderr))
        .or((expected.status != actual.status).then_some(statuses))
}
