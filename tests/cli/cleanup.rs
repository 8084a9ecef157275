//! A signal or a closed pipe runs `finally` blocks before it ends the program.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use libc::{SIGHUP, SIGINT, SIGPIPE, SIGTERM};
use wait_timeout::ChildExt;

use crate::sandbox::{Outcome, PATIENCE, Sandbox, VM, closed_pipe, signal};
use crate::signals::{interrupt_until_it_ends, stop};

const BEGIN: &str = "fun begin() { io.writeFile(\"begun\", \"yes\"); }";

/// Signals a program once it has called `begin`. Its input never comes.
fn interrupted(source: &str, arguments: &str, number: i32) -> Outcome {
    let sandbox = Sandbox::with(format!("{BEGIN}\n{source}"));
    let mut command = sandbox.command(VM);
    command.args(arguments.split_whitespace()).arg("main.lox").stdin(Stdio::piped());
    stop(&sandbox, command.spawn().unwrap(), "begun", number)
}

#[test]
fn a_signal_runs_each_finally_and_no_catch() {
    let source = "fun work() { try { begin(); while (true) {} } finally { print 1; } }
        fun inner() { try { [0].map(fun (n) => work()); } catch { print 0; } finally { print 2; } }
        try { for (var item in Fiber(inner)) {} print 0; } finally { print 3; }
        print 0;";
    for (arguments, number) in [
        ("run", SIGINT),
        ("run --jit off", SIGTERM),
        ("run --jit eager", SIGHUP),
        ("run --gc-stress 1 --gc-verify", SIGINT),
        ("run --watch", SIGINT),
    ] {
        let outcome = interrupted(source, arguments, number);
        outcome.ends(0, &["Interrupted.", "main.lox:"]).shows("1\n2\n3\n");
    }
    assert!(interrupted(source, "profile", SIGINT).stdout.starts_with("1\n2\n3\nTime"));
}

#[test]
fn a_signal_ends_a_sleep() {
    for source in [
        "try { begin(); time.sleep(1e6); } catch { print 0; } finally { print 1; }",
        "try { clock(); } finally { begin(); time.sleep(1e6); print 1; } print 0;",
    ] {
        for arguments in ["run", "run --watch"] {
            interrupted(source, arguments, SIGINT).ends(0, &["Interrupted."]).shows("1\n");
        }
    }
}

#[test]
fn a_finally_sees_the_variables_of_machine_code() {
    let source = "fun step(n) { return n + 1; }
        fun work() {
          var count = 0; var double = 0;
          try {
            while (true) { count = step(count); double = count * 2; if (count == 3e6) begin(); }
          } finally { print count >= 3e6 and count * 2 - double <= 2; }
        }
        work();";
    for arguments in ["run", "run --jit eager"] {
        interrupted(source, arguments, SIGINT).shows("true\n");
    }
}

#[test]
fn a_signal_runs_finally_around_a_blocked_read() {
    for read in ["io.readLine()", "io.readBytes()", "List.from(io.lines(\"/dev/stdin\"))"] {
        let source = format!("try {{ begin(); {read}; }} finally {{ print 1; }}");
        interrupted(&source, "run", SIGINT).shows("1\n");
    }
}

#[test]
fn no_exit_from_a_finally_keeps_the_program_running() {
    for exit in ["return;", "break;", "continue;", "throw Error(\"oops\");", "-nil;", "yield();"] {
        let source = format!(
            "fun work() {{
               while (true) try {{
                 try {{ begin(); while (true) {{}} }} finally {{ print 1; {exit} }}
               }} catch {{ print 0; }}
               print 0;
             }}
             try {{ Fiber(work).resume(); print 0; }} catch {{ print 0; }} finally {{ print 2; }}"
        );
        interrupted(&source, "run", SIGINT).shows("1\n2\n");
    }
    let source = "fun work() {
          try { try { begin(); while (true) {} } finally { return; } } finally { print 1; }
        }
        try { work(); } finally { try { throw 2; } catch (e) { print e; } throw Error(\"oops\"); }";
    interrupted(source, "run", SIGINT).ends(0, &["oops"]).shows("1\n2\n");
}

#[test]
fn a_finally_that_is_running_is_finished() {
    let source = "try { try {} catch {} try { print 1; } finally {
          begin(); while (!fs.exists(\"go\")) {} print 2;
        } print 0; } finally { print 3; }";
    let sandbox = Sandbox::with(format!("{BEGIN}\n{source}"));
    let mut child = sandbox.start("main.lox");
    sandbox.await_file(&mut child, "begun");
    signal(&child, SIGINT);
    sandbox.write("go", "");
    assert_eq!(child.wait_timeout(PATIENCE).unwrap().unwrap().signal(), Some(SIGINT));
    sandbox.outcome(None).shows("1\n2\n3\n");
}

#[test]
fn a_second_signal_ends_a_finally() {
    let sandbox = Sandbox::with(format!(
        "{BEGIN} try {{ begin(); while (true) {{}} }}
         finally {{ io.writeFile(\"cleaning\", \"yes\"); while (true) {{}} }}"
    ));
    let mut child = sandbox.start("main.lox");
    sandbox.await_file(&mut child, "begun");
    signal(&child, SIGINT);
    sandbox.await_file(&mut child, "cleaning");
    interrupt_until_it_ends(child);
}

#[test]
fn a_closed_pipe_runs_finally_and_ends_quietly_by_sigpipe() {
    let cleanup = "print \"cleaning\"; io.appendFile(\"cleaned\", \"yes\");";
    for source in [
        format!("try {{ while (true) print 1; }} catch {{}} finally {{ {cleanup} }}"),
        // Here the loss is first noticed within the block.
        format!("try {{ print 1; }} finally {{ {cleanup} }} while (true) {{}}"),
        format!("try {{ while (true) print 1; }} finally {{ {cleanup} exit(0); }}"),
        format!(
            "try {{ try {{ print 1; }} finally {{ while (true) print 2; }} }} finally {{ {cleanup} }}"
        ),
    ] {
        let sandbox = Sandbox::with(&source);
        let mut child = sandbox.command(VM).arg("main.lox").stdout(closed_pipe()).spawn().unwrap();
        let status = child.wait_timeout(PATIENCE).unwrap().expect("it ends");
        assert_eq!(status.signal(), Some(SIGPIPE), "{source}");
        assert_eq!(sandbox.outcome(None).stderr, "");
        assert_eq!(sandbox.read("cleaned"), b"yes");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_runs_finally() {
    let sandbox = Sandbox::with("try { while (true) print 1; } finally { print_error(\"bye\"); }");
    sandbox.shell("$VM main.lox >/dev/full").ends(74, &["bye", "No space left"]);
}
