//! Whole programs give their output as users run them, and under seeds.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::subject::setting;

const COLLECTORS: [&str; 3] = ["generational", "semispace", "incremental"];

/// Runs a program with no options, under each other collector, and under a seed with each collector.
fn check(program: &str, expected: &str) {
    let first = setting("CHENEY_FIRST_SEED", 0);
    let plain = ["", "--gc semispace", "--gc incremental"].map(str::to_owned);
    let seeded = (first..first + setting("CHENEY_SEEDS", 3))
        .map(|seed| format!("--jit-seed {seed} --gc {}", COLLECTORS[seed as usize % 3]));
    let run = |options: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vm"));
        command.current_dir(env!("CARGO_MANIFEST_DIR")).args(["run", program]);
        let output = command.args(options.split_whitespace()).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{program} {options}: {}\n{stderr}", output.status);
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected, "{program} {options}");
        stderr
    };
    run("");
    for options in plain.into_iter().chain(seeded) {
        let stats = run(&format!("--jit-stats {options}"));
        let has_compiled = !stats.starts_with("jit: 0 compiled") && stats.contains(" 0 failed\n");
        assert!(has_compiled, "{program} {options}: {stats}");
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it takes minutes without --release")]
fn the_applications() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = Vec::from_iter(fs::read_dir(root.join("programs/apps")).unwrap());
    assert!(files.len() >= 6);
    for file in files {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let expected = fs::read_to_string(root.join(format!("programs/expected/apps/{name}.out")));
        check(&format!("programs/apps/{name}.lox"), &expected.unwrap());
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it takes minutes without --release")]
fn programs_that_compile_or_collect_in_the_middle_of_an_operation() {
    check("tests/jit/inputs/callback_with_constant_field.lox", "wrong: 0\n");
    check("tests/jit/inputs/recursion_with_constant_field.lox", "100000\n");
    check("tests/jit/inputs/loop_over_full_map.lox", "[0, 0, 0, 0, 0, 0, 0, 0]\n");
}
