//! Arguments, options, streams and exit statuses.

use crate::sandbox::{Sandbox, VM};

const GARBAGE: &str = "for (var i = 0; i < 100000; i += 1) [i, i];";

#[test]
fn options_may_follow_the_file_and_stop_at_two_dashes() {
    let sandbox = Sandbox::with("print os.args();");
    sandbox
        .vm("run main.lox a --gc semispace -1 -- --fuel b")
        .prints("[\"a\", \"-1\", \"--fuel\", \"b\"]\n");
}

#[test]
fn without_a_command_all_after_the_file_goes_to_the_script() {
    let sandbox = Sandbox::with("#!/usr/bin/env vm\nprint os.args().join(\" \");");
    for words in ["--help", "run x", "-- a --fuel 1 -V"] {
        sandbox.vm(&format!("main.lox {words}")).prints(&format!("{words}\n"));
    }
    sandbox.vm("--gc semispace main.lox a").prints("a\n");
}

#[test]
fn a_dash_is_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.input("print 1 + 2;").vm("run -").prints("3\n");
    sandbox.vm("-").prints("3\n");
    sandbox.input("print;").vm("run -").ends(65, &["<stdin>:1:6"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::with("print 1;");
    for (arguments, fragment) in [
        ("run", "<FILE>"),
        ("run main.lox --frobnicate", "--frobnicate"),
        ("run main.lox --heap lots", "64K"),
        ("run main.lox --gc-stress 0", "--gc-stress"),
        ("run main.lox --heap 1M --gc generational", "--max-memory"),
        ("run main.lox --gc-log main.lox", "overwrite"),
        ("trace main.lox --gc-log out -o out", "overwrite"),
        ("run main.lox --heap 64M --max-memory 16M", "--max-memory of 16.0 MiB"),
        ("--fuel 5 run main.lox", "after 'run'"),
        ("compile -", "-o"),
    ] {
        assert_eq!(sandbox.vm(arguments).ends(2, &[fragment]).stdout, "");
    }
}

#[test]
fn exit_flushes_and_sets_the_status() {
    let outcome = Sandbox::with("print 1; exit(3); print 2;").vm("main.lox").ends(3, &[]);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("1\n", ""));
}

#[test]
fn limits_exit_with_70() {
    Sandbox::with("while (true) {}").vm("run main.lox --fuel 1000").ends(70, &["Out of fuel."]);
    let sandbox = Sandbox::with("fun f(n) { if (n > 0) f(n - 1); } f(100);");
    sandbox.vm("run main.lox --max-depth 50").ends(70, &["Stack overflow."]);
    sandbox.vm("run main.lox --max-depth 150").prints("");
}

#[test]
fn each_run_has_its_own_random_numbers() {
    let sandbox = Sandbox::with("print math.random();");
    assert_ne!(sandbox.vm("main.lox").output(), sandbox.vm("main.lox").output());
}

#[test]
#[cfg(unix)]
fn output_comes_before_the_error() {
    let sandbox = Sandbox::with("print 1; print_error(\"2\"); print 3; -nil;");
    let outcome = sandbox.shell("\"$VM\" main.lox 2>&1").ends(70, &[]);
    assert!(outcome.stdout.starts_with("1\n2\n3\nerror: "), "{}", outcome.stdout);
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_ends_the_program_quietly() {
    let sandbox = Sandbox::with("while (true) try { print 1; } catch (e) {}");
    sandbox
        .shell("{ \"$VM\" main.lox; echo $? >status; } | head -n 1; cat status")
        .prints("1\n141\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_exits_with_74() {
    for source in ["print 1;", "print 1; exit(0);", "while (true) print 1;"] {
        Sandbox::with(source).shell("\"$VM\" main.lox >/dev/full").ends(74, &["No space left"]);
    }
    let sandbox = Sandbox::with(GARBAGE);
    sandbox.shell("\"$VM\" disasm main.lox >/dev/full").ends(74, &["No space left"]);
    sandbox.vm("run main.lox --gc-log /dev/full").ends(74, &["/dev/full"]);
}

#[test]
fn the_log_and_the_summary_agree_even_after_an_error() {
    let sandbox = Sandbox::with(format!("{GARBAGE} gc.collect(); -nil;"));
    let outcome = sandbox.vm("run main.lox --gc-stats --gc-log log");
    let log = String::from_utf8(sandbox.read("log")).unwrap();
    let lines: Vec<serde_json::Value> =
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let count = |kind: &str| lines.iter().filter(|line| line["kind"] == kind).count();
    assert!(count("minor") > 0 && count("major") > 0, "{log}");
    assert!(lines[0]["after"].as_u64().unwrap() < lines[0]["before"].as_u64().unwrap());
    let counts = format!("{} ({} minor, {} major)", lines.len(), count("minor"), count("major"));
    outcome
        .ends(70, &[&counts, "allocated", "copied", "promoted", "%", "median", "p99", "longest"]);
    sandbox.vm("run main.lox --gc-stats --gc semispace").ends(70, &["(0 minor"]);
}

#[test]
fn the_version_is_the_packages() {
    let sandbox = Sandbox::new();
    sandbox.vm("--version").prints(concat!("vm ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn a_dash_sends_the_log_to_standard_output() {
    let sandbox = Sandbox::with("gc.collect();");
    assert!(sandbox.vm("--gc-log - main.lox").output().starts_with("{\"collection\":1,"));
    assert!(!sandbox.path("-").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn help_that_is_lost_is_an_error() {
    Sandbox::new().shell("\"$VM\" --help > /dev/full").ends(74, &["can't write the output"]);
}

#[test]
fn code_may_be_given_on_the_command_line() {
    let sandbox = Sandbox::with("var answer = 42;");
    let run = |words: &[&str]| sandbox.wait(sandbox.command(VM).args(words).spawn().unwrap());
    run(&["-e", "import \"main.lox\" as m; print m.answer // ends here"]).prints("42\n");
    run(&["-e", "-1"]).prints("");
    run(&["-e", "print os.args();", "run", "-x"]).prints("[\"run\", \"-x\"]\n");
    run(&["-e", "while (true) {}", "--fuel", "10"]).ends(70, &["Out of fuel.", "<code>:1:"]);
    run(&["-e", "print (1"]).ends(65, &["Expect ')'"]);
    run(&["-e"]).ends(2, &["CODE"]);
    sandbox.input("line").write("args.lox", "print os.args();");
    run(&["-e", "print io.readLine()"]).prints("line\n");
    run(&["args.lox", "-e", "1"]).prints("[\"-e\", \"1\"]\n");
}
