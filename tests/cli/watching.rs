//! `vm run --watch`.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::{PATIENCE, Sandbox, VM};

/// Waits until standard error has a text, doing something meanwhile.
fn await_report(
    sandbox: &Sandbox,
    child: &mut Child,
    text: &str,
    mut nudge: impl FnMut(&mut Child),
) {
    let start = Instant::now();
    while !sandbox.outcome(None).stderr.contains(text) {
        if child.try_wait().unwrap().is_some() || start.elapsed() > PATIENCE {
            child.kill().unwrap();
            return assert!(
                sandbox.outcome(None).stderr.contains(text),
                "{:?}",
                sandbox.outcome(None)
            );
        }
        nudge(child);
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_running_program_takes_edits_and_survives_bad_ones() {
    let main = |extra: &str| {
        format!(
            r#"import "rule.lox" as rule; var kept = "first"; {extra}
            kept = "second"; print_error("started");
            while (!rule.isOver()) {{}}
            print kept;"#
        )
    };
    let sandbox = Sandbox::with(main(""));
    sandbox.write("rule.lox", "fun isOver() { return false; }");
    let mut child = sandbox.start("run --watch main.lox");
    await_report(&sandbox, &mut child, "started", |_| {});
    for (file, source, report) in [
        ("rule.lox", "fun isOver() { return true }".to_owned(), "Expect ';'"),
        (
            "rule.lox",
            "fun isOver() { return true; } var bad = -nil;".to_owned(),
            "must be a number",
        ),
        (
            "rule.lox",
            "fun isOver() { return nil; }".to_owned(),
            "reloaded; changed rule.lox: isOver",
        ),
        ("main.lox", main(r#"import "new.lox" as new;"#), "no such file"),
        ("new.lox", "var x = 1;".to_owned(), "reloaded; added new"),
        ("new.lox", "var x = 1; var y = 2;".to_owned(), "reloaded; added new.lox: y"),
        ("new.lox", "var x = 30; var y = 2;".to_owned(), "initialiser not applied to new.lox: x"),
    ] {
        sandbox.write(file, source);
        await_report(&sandbox, &mut child, report, |_| {});
    }
    sandbox.write("rule.lox", "fun isOver() { return 1; }");
    let outcome = sandbox.wait(child).ends(0, &["not reloaded"]);
    assert_eq!((&*outcome.stdout, outcome.stderr.matches("started").count()), ("second\n", 1));
}

#[test]
fn a_program_that_waits_for_input_is_reloaded_when_some_comes() {
    let main = |reply| {
        format!(
            r#"fun reply() {{ print_error("{reply}"); }} reply(); while (io.readLine() != nil) reply();"#
        )
    };
    let sandbox = Sandbox::with(main("old"));
    let mut command = sandbox.command(VM);
    let mut child =
        command.args(["run", "main.lox", "--watch"]).stdin(Stdio::piped()).spawn().unwrap();
    await_report(&sandbox, &mut child, "old", |_| {});
    sandbox.write("main.lox", main("newer"));
    await_report(&sandbox, &mut child, "newer", |child| {
        child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    });
    drop(child.stdin.take());
    sandbox.wait(child).ends(0, &["watch: reloaded; changed reply"]);
}

#[test]
fn a_watched_program_ends_as_any_does() {
    Sandbox::with("print 1;").vm("run --watch main.lox").prints("1\n");
    Sandbox::with("exit(3);").vm("run --watch main.lox").ends(3, &[]);
    Sandbox::with("print -nil;").vm("run --watch main.lox").ends(70, &["must be a number"]);
    Sandbox::new().vm("run --watch -").ends(2, &["--watch needs a file"]);
}
