//! Whole programs give their output as users run them, and under seeds.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::subject::setting;

const COLLECTORS: [&str; 4] =
    ["adaptive --gc-steps-after 9", "generational", "semispace", "incremental"];
const CHECKED_IN_FULL: [&str; 6] =
    ["hamt", "markdown", "query", "sheet", "simulation", "typeinfer"];

/// Runs a program, checks what it prints, and gives its standard error.
fn run(program: &str, options: &str, expected: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vm"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(["run", program]);
    let output = command.args(options.split_whitespace()).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{program} {options}: {}\n{stderr}", output.status);
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected, "{program} {options}");
    stderr
}

/// Like [`run`], and also checks that the JIT compiled something and never failed.
fn run_compiled(program: &str, options: &str, expected: &str) {
    let stats = run(program, &format!("--jit-stats {options}"), expected);
    let has_compiled = !stats.starts_with("jit: 0 compiled") && stats.contains(" 0 failed\n");
    assert!(has_compiled, "{program} {options}: {stats}");
}

/// Runs a program under `CHENEY_SEEDS` seeds, or else `usual_count`. The collectors take turns.
fn run_seeded(program: &str, expected: &str, usual_count: u64, first_collector: usize) {
    let first = setting("CHENEY_FIRST_SEED", 0);
    for seed in first..first + setting("CHENEY_SEEDS", usual_count) {
        let collector = COLLECTORS[(first_collector + seed as usize) % COLLECTORS.len()];
        run_compiled(program, &format!("--jit-seed {seed} --gc {collector}"), expected);
    }
}

/// Runs a program with no options, under each other collector, and under a seed with each collector.
fn check(program: &str, expected: &str) {
    run(program, "", expected);
    for options in ["--gc generational", "--gc semispace", "--gc incremental"] {
        run_compiled(program, options, expected);
    }
    run_seeded(program, expected, 4, 0);
}

/// The path and the expected output of each program in a folder of `programs`, in order of name.
fn programs_in(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let mut programs = Vec::new();
    for file in fs::read_dir(root.join(folder)).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let expected = fs::read_to_string(root.join(format!("expected/{folder}/{name}.out")));
        programs.push((format!("programs/{folder}/{name}.lox"), expected.unwrap()));
    }
    assert!(programs.len() >= 6);
    programs.sort();
    programs
}

fn is_checked_in_full((program, _): &(String, String)) -> bool {
    CHECKED_IN_FULL.iter().any(|name| *program == format!("programs/apps/{name}.lox"))
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it takes minutes without --release")]
fn six_applications() {
    let programs = Vec::from_iter(programs_in("apps").into_iter().filter(is_checked_in_full));
    assert_eq!(programs.len(), CHECKED_IN_FULL.len());
    for (program, expected) in programs {
        check(&program, &expected);
    }
}

/// To save time, these share the collectors out between them, and have one seed each.
#[test]
#[cfg_attr(debug_assertions, ignore = "it takes minutes without --release")]
fn the_other_applications_and_the_held_out_programs() {
    let programs = ["apps", "held_out/apps", "held_out/kernels"].into_iter().flat_map(programs_in);
    for (index, (program, expected)) in programs.filter(|it| !is_checked_in_full(it)).enumerate() {
        run_compiled(&program, "", &expected);
        run_seeded(&program, &expected, 1, index);
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it takes minutes without --release")]
fn programs_that_compile_or_collect_in_the_middle_of_an_operation() {
    check("tests/jit/inputs/callback_with_constant_field.lox", "wrong: 0\n");
    check("tests/jit/inputs/recursion_with_constant_field.lox", "100000\n");
    check("tests/jit/inputs/loop_over_full_map.lox", "[0, 0, 0, 0, 0, 0, 0, 0]\n");
}
