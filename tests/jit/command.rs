//! What the `vm` command tells of the JIT.

use std::fs;
use std::process::{Command, Stdio};

const PROGRAM: &str = r#"fun twice(x) { return x + x; }
twice(1); twice(2); twice(3);
print twice("a");
"#;

/// Runs the program with some options. Gives its standard error, and the process's number.
fn run(options: &str) -> (String, u32) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("twice.lox"), PROGRAM).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_vm"));
    command.current_dir(&folder).arg("run").args(options.split(' ')).arg("twice.lox");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (process, output) = (child.id(), child.wait_with_output().unwrap());
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    assert_eq!(output.stdout, b"aa\n");
    (stderr, process)
}

#[test]
fn it_says_nothing_unless_it_is_asked() {
    assert_eq!(run("--jit eager").0, "");
}

#[test]
fn stats_count_what_was_compiled_and_why_it_deoptimised() {
    let (stats, _) = run("--jit eager --jit-stats");
    assert!(stats.starts_with("jit: 1 compiled, 0 dropped, 0 failed\n"), "{stats}");
    assert!(stats.contains(" of machine code in "), "{stats}");
    assert!(stats.ends_with(" for not a number\n"), "{stats}");
    for options in ["--jit off --jit-stats", "--jit-stats"] {
        assert!(run(options).0.starts_with("jit: 0 compiled"), "{options}");
    }
}

#[test]
fn the_log_names_each_place() {
    let (log, _) = run("--jit eager --jit-log");
    let lines = Vec::from_iter(log.lines());
    assert_eq!(lines.len(), 2, "{log}");
    assert!(lines[0].starts_with("jit: twice (twice.lox:1): compiled this function: "), "{log}");
    assert!(lines[1].starts_with("jit: twice (twice.lox:1): deoptimised "), "{log}");
    assert!(lines[1].ends_with(": not a number"), "{log}");
}

#[test]
fn each_pass_can_be_printed_by_itself() {
    let heading = "== twice (twice.lox:1) after ";
    let (all, _) = run("--jit eager --jit-dump all");
    let passes = Vec::from_iter(all.lines().filter_map(|line| line.strip_prefix(heading)));
    assert!(passes.len() > 3, "{all}");
    for pass in passes {
        let (dump, _) = run(&format!("--jit eager --jit-dump {pass}"));
        let headings = Vec::from_iter(dump.lines().filter_map(|line| line.strip_prefix(heading)));
        assert!(!headings.is_empty() && headings.iter().all(|&it| it == pass), "{dump}");
        assert!(dump.lines().count() > 3, "{dump}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn perf_is_given_an_address_a_size_and_a_name() {
    let (_, process) = run("--jit eager --jit-perf-map");
    let path = format!("/tmp/perf-{process}.map");
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let [address, size, name] = Vec::from_iter(map.splitn(3, ' '))[..] else { panic!("{map}") };
    assert!([address, size].iter().all(|it| u64::from_str_radix(it, 16).is_ok_and(|it| it > 0)));
    assert_eq!(name, "twice (twice.lox:1)\n");
}
