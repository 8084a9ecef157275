//! Signals, and readers that leave.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGTERM};
use wait_timeout::ChildExt;

use crate::sandbox::{Outcome, PATIENCE, Sandbox, VM, closed_pipe, signal};

/// Leaves a line in the buffer. Only a log that has outgrown its own buffer shows that it has begun.
const BUSY: &str =
    "print \"so far\";\nclass Node {} var kept = Node();\nwhile (true) gc.collect();";

/// Sends SIGINT until a run ends, and checks that the signal is what ends it.
pub fn interrupt_until_it_ends(mut child: Child) {
    let status = (0..1000).find_map(|_| {
        signal(&child, SIGINT);
        child.wait_timeout(Duration::from_millis(200)).unwrap()
    });
    assert_eq!(status.unwrap().signal(), Some(SIGINT));
}

/// Signals a run once a file has something in it, and checks that the signal is what ends it.
pub fn stop(sandbox: &Sandbox, mut child: Child, file: &str, number: i32) -> Outcome {
    sandbox.await_file(&mut child, file);
    // Waiting would close it, and so end a read.
    let _input = child.stdin.take();
    signal(&child, number);
    let status = child.wait_timeout(PATIENCE).unwrap().expect("it ends");
    let outcome = sandbox.outcome(Some(0));
    assert_eq!(status.signal(), Some(number), "{outcome:?}");
    outcome
}

#[test]
fn a_signal_flushes_shows_the_place_and_reports() {
    for number in [SIGINT, SIGTERM, SIGHUP] {
        let sandbox = Sandbox::with(BUSY);
        let child = sandbox.start("run main.lox --gc-stats --gc-log log");
        let outcome = stop(&sandbox, child, "log", number);
        let outcome = outcome.ends(0, &["Interrupted.", "main.lox:3:", "gc: longest pause"]);
        assert_eq!(outcome.stdout, "so far\n");
        let logged = String::from_utf8(sandbox.read("log")).unwrap().lines().count();
        assert!(outcome.stderr.contains(&format!("{logged} major)")), "{}", outcome.stderr);
    }
}

#[test]
fn heap_trace_and_profile_report_after_a_signal() {
    let sandbox = Sandbox::with(BUSY);
    let child = sandbox.start("heap main.lox --why Node --gc-log a");
    let report = stop(&sandbox, child, "a", SIGTERM).stdout;
    assert!(report.starts_with("so far\nAlive") && report.contains("global kept"), "{report}");
    let child = sandbox.start("trace main.lox --format text --gc-log b");
    let trace = stop(&sandbox, child, "b", SIGINT).ends(0, &["so far", "Interrupted."]).stdout;
    assert!(trace.contains("Copy Node"), "{trace}");
    let child = sandbox.start("profile main.lox --gc-log c");
    assert!(stop(&sandbox, child, "c", SIGINT).stdout.contains("script main.lox"));
}

#[test]
fn a_signal_ends_a_blocked_read() {
    for read in ["io.readLine()", "io.readAll()", "getc()", "io.readFile(\"/dev/stdin\")"] {
        let sandbox = Sandbox::with(format!("print 1;\ntry {{ {read}; }} catch {{ print 2; }}"));
        let mut command = sandbox.command(VM);
        let child = command.arg("main.lox").stdin(Stdio::piped()).spawn().unwrap();
        let outcome = stop(&sandbox, child, ".stdout", SIGINT);
        assert_eq!(outcome.ends(0, &["Interrupted.", "main.lox:2:"]).stdout, "1\n");
    }
}

#[test]
fn a_piped_prompt_that_waits_for_a_line_ends_with_its_summary() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(VM).arg("--gc-stats").stdin(Stdio::piped()).spawn().unwrap();
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), b"1\n").unwrap();
    stop(&sandbox, child, ".stdout", SIGTERM).ends(0, &["gc: longest pause"]);
}

#[test]
fn a_second_signal_ends_a_run_whose_output_is_blocked() {
    let sandbox = Sandbox::with("var long = \"x\".repeat(1e6); print [long];");
    let mut child = sandbox.command(VM).arg("main.lox").stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    signal(&child, SIGINT);
    assert_eq!(child.wait_timeout(Duration::from_millis(200)).unwrap(), None);
    interrupt_until_it_ends(child);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let sandbox = Sandbox::with("print 1; print io.readLine();");
    let mut command = sandbox.command("sh");
    command.args(["-c", "trap '' INT HUP; exec \"$0\" main.lox", VM]);
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    sandbox.await_file(&mut child, ".stdout");
    signal(&child, SIGINT);
    signal(&child, SIGHUP);
    drop(child.stdin.take());
    sandbox.wait(child).prints("1\nnil\n");
}

#[test]
fn losing_only_standard_error_is_a_failure() {
    let sandbox = Sandbox::with("print 1; while (true) print_error(2);");
    for arguments in ["run main.lox", "trace main.lox --format text", "heap main.lox --snapshot -"]
    {
        let mut command = sandbox.command(VM);
        command.args(arguments.split(' ')).stderr(closed_pipe());
        assert_ne!(sandbox.wait(command.spawn().unwrap()).ends(74, &[]).stdout, "");
    }
    let (sandbox, both) = (Sandbox::with("while (true) print_error(2);"), closed_pipe());
    let mut command = sandbox.command(VM);
    command.arg("main.lox").stdout(both.try_clone().unwrap()).stderr(both);
    assert_eq!(command.status().unwrap().signal(), Some(libc::SIGPIPE));
}

#[test]
fn a_reader_that_leaves_hides_no_other_failure() {
    let sandbox = Sandbox::with("-nil;");
    let mut command = sandbox.command(VM);
    command.args(["heap", "main.lox"]).stdout(closed_pipe());
    sandbox.wait(command.spawn().unwrap()).ends(70, &["must be a number"]);
    let outcome = sandbox.vm("heap main.lox --snapshot missing/out").ends(74, &["missing/out"]);
    assert!(outcome.stdout.starts_with("Alive"), "{}", outcome.stdout);
}
