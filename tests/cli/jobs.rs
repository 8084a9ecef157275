//! A job that is saved and resumed loses no input, output or file, and repeats none of its effects.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use libc::{SIGINT, SIGKILL, SIGPIPE, SIGTERM};

use crate::sandbox::{Sandbox, VM, closed_pipe, signal};

const SAVED: i32 = 75;

const ECHO: &str = "for (var line = io.readLine(); line != nil; line = io.readLine()) print line;";
const ECHO_PATH: &str = "for (var line in io.lines(\"/dev/stdin\")) print line;";
const ECHO_FILE: &str = "for (var line in io.lines(\"in.txt\")) print line;";

/// A sandbox with a program, and with more lines in `in.txt` than a buffer holds.
fn job(source: &str) -> (Sandbox, String) {
    let lines: String = (0..6000).map(|number| format!("línea {number} 😀\n")).collect();
    let sandbox = Sandbox::with(source);
    sandbox.write("in.txt", &lines);
    (sandbox, lines)
}

/// A shell's command that runs `main.lox` to its end. Each run's command ends with `suffix`.
fn to_the_end(suffix: &str) -> String {
    format!(
        "{{ rm -f s; $VM run main.lox --save s {suffix}; [ $? = 75 ] && {{ (exit 75);
         while [ $? = 75 ]; do $VM run s --save s {suffix}; done; }} }} 2>/dev/null"
    )
}

/// Starts `vm` with a pipe as its input, and gives it some bytes.
fn start_reading(sandbox: &Sandbox, arguments: &str, bytes: &[u8]) -> Child {
    let mut command = sandbox.command(VM);
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(bytes).unwrap();
    let mut child = command.args(arguments.split(' ')).stdin(reader).spawn().unwrap();
    child.stdin = Some(std::os::fd::OwnedFd::from(writer).into());
    child
}

#[test]
fn each_byte_of_standard_input_is_read_once() {
    let by_character = "for (var c = getc(); c != -1; c = getc()) io.write(chr(c));";
    for (source, fuel) in [(ECHO, 2501), (by_character, 70_001), (ECHO_PATH, 7001)] {
        let (sandbox, lines) = job(source);
        let runs = to_the_end(&format!("--fuel {fuel}"));
        let same_file = to_the_end(&format!("--fuel {fuel} < in.txt"));
        for command in [format!("cat in.txt | {runs}"), format!("{runs} < in.txt"), same_file] {
            assert!(sandbox.shell(&command).stdout == lines, "{source} in {command}");
        }
    }
}

#[test]
fn a_pipeline_that_is_started_again_is_not_read_twice() {
    for source in [ECHO, ECHO_PATH] {
        let (sandbox, lines) = job(source);
        let mut printed = String::new();
        for command in [
            "cat in.txt | $VM run main.lox --fuel 2501 --save s",
            "cat in.txt | $VM run s --fuel 0 --save s",
            "cat in.txt | $VM run s --fuel 5001 --save s",
        ] {
            printed += &sandbox.shell(command).ends(SAVED, &[]).stdout;
        }
        for command in ["cat in.txt | $VM run s", "$VM run s < in.txt"] {
            assert!(printed.clone() + &sandbox.shell(command).stdout == lines, "{command}");
        }
        sandbox
            .shell("sed 's/ 999 / 998 /' in.txt | $VM run s")
            .ends(65, &["but differs"])
            .shows("");
    }
}

/// Checks that a command's input is refused before the job has any effect, with `s` untouched.
#[track_caller]
fn refuses_input(sandbox: &Sandbox, command: &str, why: &str) {
    let state = sandbox.read("s");
    sandbox.shell(command).ends(65, &[why, "again from the start", "--rest-of-input"]).shows("");
    assert!(sandbox.read("s") == state, "{command}");
}

#[test]
fn only_the_same_pipe_or_a_repeat_may_follow_a_pipe_that_has_more() {
    // No `catch` may hide the refusal.
    let by_path = "print List.from(io.lines(\"/dev/stdin\")).join(chr(10));";
    for (source, name) in [(ECHO, "standard input"), (by_path, "'/dev/stdin'")] {
        let (sandbox, lines) = job(&format!("try {{ {source} }} catch (e) {{}}"));
        let first = sandbox.shell("cat in.txt | $VM run main.lox --fuel 500 --save s");
        let start = first.ends(SAVED, &[]).stdout;
        sandbox.write("other.txt", "other\n");
        for command in [
            "$VM run s --save s < /dev/null",
            "$VM run s --save s",
            "$VM run s --save s < other.txt",
            ": | $VM run s --save s",
            "cat other.txt | $VM run s --save s",
            "head -n 9 in.txt | $VM run s --save s",
            "cat other.txt | $VM run s",
        ] {
            refuses_input(&sandbox, command, name);
        }
        assert!(start + &sandbox.shell("cat in.txt | $VM run s --save s").output() == lines);
    }
}

const TWO_READS: &str = "print io.readLine(); for (var i in range(99)) {} print io.readAll();";

/// Saves `main.lox` as `s`, with a pipe as its input that has had `bytes` and is still open.
fn save_with_open_pipe(sandbox: &Sandbox, bytes: &[u8]) {
    let mut child = start_reading(sandbox, "run main.lox --fuel 20 --save s", bytes);
    let _input = child.stdin.take();
    sandbox.wait(child).ends(SAVED, &[]);
}

#[test]
fn the_user_can_say_that_other_input_is_the_rest() {
    let sandbox = Sandbox::with(TWO_READS);
    save_with_open_pipe(&sandbox, b"1\n2\n");
    sandbox.shell("echo 1 | $VM run s --rest-of-input").prints_unsaved("2\n1\n\n");
    sandbox.input("3\n").vm("run s --rest-of-input").prints_unsaved("2\n3\n\n");

    // That holds for one run, and the job then knows its input as a whole.
    let saved = sandbox.shell("echo 3 | $VM run s --rest-of-input --fuel 0 --save s");
    assert!(!saved.ends(SAVED, &[]).stderr.contains("--rest-of-input"));
    refuses_input(&sandbox, "$VM run s --save s < /dev/null", "byte 4 of a pipe");
    sandbox.shell("seq 3 | $VM run s").prints_unsaved("2\n3\n\n");

    sandbox.input("1\n2\n").vm("run main.lox --fuel 20 --save t").ends(SAVED, &[]);
    sandbox.input("5\n").vm("run t --rest-of-input").prints_unsaved("5\n\n");
}

#[test]
fn a_job_that_has_read_all_it_wants_needs_no_input() {
    let sandbox = Sandbox::with(
        "print io.readLine(); for (var i in range(99)) {}
        try { if (os.args().len() > 0) io.readLine(); } catch (e) {} print \"done\";",
    );
    save_with_open_pipe(&sandbox, b"1\n");
    sandbox.vm("run s --fuel 0 --save s").ends(SAVED, &[]);
    refuses_input(&sandbox, "$VM run s --save s more", "byte 2 of a pipe");
    sandbox.vm("run s --save s").prints("done\n");
}

/// Saves `main.lox` as `s`, with a pipe as its input that has had `bytes` and has ended.
fn save_with_ended_pipe(sandbox: &Sandbox, bytes: &[u8]) {
    sandbox.write("s", "").write("bytes", bytes);
    let after_end =
        "{ cat bytes; exec >&-; : > ended; } | { until [ -e ended ]; do sleep 0.01; done;
        rm ended; $VM run main.lox --fuel 20 --save s; }";
    sandbox.shell(after_end).ends(SAVED, &[]);
}

#[test]
fn a_state_has_the_rest_of_a_pipe_that_had_ended() {
    let sandbox = Sandbox::with(TWO_READS);
    save_with_ended_pipe(&sandbox, b"1\n2\n");
    sandbox.shell("$VM run s --fuel 0 --save s < /dev/null").ends(SAVED, &[]);
    for command in ["$VM run s", ": | $VM run s", "seq 2 | $VM run s"] {
        sandbox.shell(command).prints_unsaved("2\n\n");
    }
    sandbox.shell("seq 3 | $VM run s").prints_unsaved("2\n3\n\n");
    refuses_input(&sandbox, "seq 1 2 3 | $VM run s --save s", "byte 4 of a pipe");
}

#[test]
fn input_that_was_not_begun_may_be_replaced_but_not_left_out() {
    let sandbox = Sandbox::with("for (var i in range(99)) {} print io.readAll();");
    let check = || {
        for input in ["< /dev/null", "< bytes"] {
            sandbox.shell(&format!("$VM run s --fuel 0 --save s {input}")).ends(SAVED, &[]);
        }
        refuses_input(&sandbox, "$VM run s --save s < /dev/null", "yet to read");
        refuses_input(&sandbox, ": | $VM run s --save s", "yet to read");
        sandbox.shell("echo 2 | $VM run s").prints_unsaved("2\n\n");
        sandbox.input("3").vm("run s").prints_unsaved("3\n");
    };
    save_with_ended_pipe(&sandbox, b"1\n");
    check();
    sandbox.write("s", "").vm("run main.lox --fuel 20 --save s").ends(SAVED, &[]);
    check();
}

#[test]
fn input_that_was_used_up_may_be_followed_by_more_but_is_not_read_twice() {
    let sandbox = Sandbox::with(TWO_READS);
    let check = || {
        sandbox.shell("$VM run s --fuel 0 --save s < /dev/null").ends(SAVED, &[]);
        sandbox.shell("echo no | $VM run s").prints_unsaved("no\n\n");
        sandbox.shell("echo yes | $VM run s").prints_unsaved("\n");
        sandbox.input("yes\n").vm("run s").prints_unsaved("\n");
        sandbox.shell("echo yes | $VM run s --rest-of-input").prints_unsaved("yes\n\n");
    };
    save_with_ended_pipe(&sandbox, b"yes\n");
    check();
    sandbox.write("s", "").vm("run main.lox --fuel 20 --save s").ends(SAVED, &[]);
    check();
}

#[test]
#[cfg(target_os = "linux")]
fn a_named_pipe_is_the_same_only_while_it_stays_open() {
    let (sandbox, lines) = job(ECHO);
    let shared = format!("mkfifo f; cat in.txt > f & {} < f", to_the_end("--fuel 2501"));
    assert!(sandbox.shell(&shared).stdout == lines);
    let first = "rm s; cat in.txt > f & $VM run main.lox --fuel 50 --save s < f; wait";
    let start = sandbox.shell(first).stdout;
    refuses_input(&sandbox, ": > f & $VM run s --save s < f", "of a pipe");
    assert!(start + &sandbox.shell("cat in.txt > f & $VM run s --save s < f").output() == lines);
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_is_refused_once_a_run_has_read_from_it_and_was_not_saved() {
    let (sandbox, _) = job("var count = 0;
        while (io.readLine() != nil) if ((count += 1) == 4000) clock(); print count;");
    for (fuel, unsaved) in [
        (0, "--save s --sandbox"),
        (50, "--save s --sandbox"),
        (50, "--fuel 6000"),
        (50, "--fuel 6000 --save /dev/full"),
    ] {
        let runs = format!(
            "rm -f s; cat in.txt | {{ $VM run main.lox --fuel {fuel} --save s; $VM run s {unsaved};
             $VM run s --save s; }}"
        );
        sandbox.shell(&runs).ends(65, &["a run that was not saved"]).shows("");
        sandbox.shell("cat in.txt | $VM run s --save s").prints("6000\n");
    }
}

#[test]
fn input_in_utf_16_is_decoded_across_saves() {
    let (sandbox, lines) = job(ECHO);
    let text = format!("\u{feff}{}", lines.replace('\n', "\r\n"));
    sandbox.write("in.txt", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    let runs = to_the_end("--fuel 2501");
    assert!(sandbox.shell(&format!("cat in.txt | {runs}")).stdout == lines);
    assert!(sandbox.shell(&format!("{runs} < in.txt")).stdout == lines);
}

#[test]
fn a_shared_descriptor_is_left_just_after_what_was_read() {
    let sandbox =
        Sandbox::with("print io.readLine(); for (var i in range(99)) {} print io.readLine();");
    sandbox.input("1\n2\n3\n4\n").shell("$VM main.lox; cat").prints("1\n2\n3\n4\n");
    let shared = "$VM run main.lox --fuel 20 --save s; read x; echo got $x; $VM run s; cat";
    sandbox.shell(shared).shows("1\ngot 2\n3\n4\n");

    // A run that fails leaves the descriptor where the state has it.
    sandbox.write(
        "main.lox",
        "print io.readLine(); for (var i in range(99)) {}
        var line = io.readLine(); clock(); print line;",
    );
    let retried =
        "$VM run main.lox --fuel 20 --save t; $VM run t --save t --sandbox; $VM run t; cat";
    sandbox.shell(retried).ends(0, &["has not granted"]).shows("1\n2\n3\n4\n");
}

#[test]
fn another_file_is_refused_as_input_until_the_first_has_been_read() {
    let sandbox =
        Sandbox::with("print io.readLine(); for (var i in range(99)) {} print io.readLine();");
    sandbox.input("1\n2\n").vm("run main.lox --fuel 20 --save s").ends(SAVED, &[]);
    sandbox.input("3\n4\n").vm("run s").ends(65, &["standard input", "the same file"]).shows("");
    sandbox.shell("$VM run s < /dev/null").ends(65, &["at byte 2", "the same file"]).shows("");
    sandbox.input("1\n2\nmore\n").vm("run s").prints_unsaved("2\n");

    sandbox.input("1\n").vm("run main.lox --fuel 20 --save t").ends(SAVED, &[]);
    sandbox.input("next\n").vm("run t").prints_unsaved("next\n");
}

#[test]
fn a_signal_saves_a_read_that_has_only_a_part() {
    let cases: [(&str, &[u8], &[u8], &str); 6] = [
        ("io.readLine()", b"caf\xc3", b"\xa9\n", "café"),
        ("io.readLine() + io.readLine()", b"a\r", b"\nb\n", "ab"),
        ("io.readAll()", b"a\nb", b"c", "a\nbc"),
        ("io.readBytes().hex()", b"\xff\x00", b"\x01", "ff0001"),
        ("getc()", b"\xc3", b"\xa9", "233"),
        ("List.from(io.lines(\"/dev/stdin\"))", b"a\nb", b"c\n", "[\"a\", \"bc\"]"),
    ];
    for (read, first, second, wanted) in cases {
        let sandbox = Sandbox::with(format!("print \"ready\"; print {read};"));
        let mut child = start_reading(&sandbox, "run main.lox --save s", first);
        let input = child.stdin.take().unwrap();
        while rustix::io::ioctl_fionread(&input).unwrap() > 0 {
            std::thread::yield_now();
        }
        signal(&child, SIGINT);
        // Ctrl-C also ends the writer, which must not look like the end of the input.
        drop(input);
        sandbox.wait(child).ends(SAVED, &[]).shows("ready\n");
        refuses_input(&sandbox, "$VM run s < /dev/null", "of a pipe");
        let mut child = start_reading(&sandbox, "run s --rest-of-input", second);
        drop(child.stdin.take());
        sandbox.wait(child).prints_unsaved(&format!("{wanted}\n"));
    }
}

#[test]
fn an_open_file_is_reopened_at_its_place() {
    let (sandbox, lines) = job(ECHO_FILE);
    for options in ["", "--allow-read .", "--gc-stress 500 --gc-verify"] {
        assert!(sandbox.shell(&to_the_end(&format!("--fuel 7001 {options}"))).stdout == lines);
    }
    sandbox.write("in.txt", "1\n2\n3\n");
    sandbox.shell(&to_the_end("--fuel 0 --gc-stress 1 --gc-verify")).shows("1\n2\n3\n");
}

#[test]
fn an_open_file_must_be_granted_and_unchanged() {
    let (sandbox, lines) = job(ECHO_FILE);
    let start = sandbox.vm("run main.lox --fuel 500 --save s").ends(SAVED, &[]).stdout;
    let state = sandbox.read("s");
    let refused = |options: &str, why: &str| {
        let outcome = sandbox.vm(&format!("run s --save s {options}"));
        outcome.ends(65, &["Can't reopen 'in.txt'", why]).shows("");
        assert_eq!(sandbox.read("s"), state);
    };
    refused("--sandbox", "has not granted");
    sandbox.write("other/file", "");
    refused("--allow-read other", "outside");
    for changed in [lines.replace("5999", "5990"), format!("{lines}more\n"), start.clone()] {
        sandbox.write("in.txt", changed);
        refused("", "has changed");
    }
    fs::remove_file(sandbox.path("in.txt")).unwrap();
    refused("", "No such file");
    assert!(sandbox.vm("heap s").output().starts_with("Alive"));

    // The same contents will do, and so will another working folder.
    sandbox.write("in.txt", &lines);
    assert!(
        start + &sandbox.shell("cd other; $VM run ../s").ends(0, &["is unchanged"]).stdout == lines
    );
}

#[test]
fn output_that_could_not_be_written_comes_out_on_resuming() {
    for count in [3, 20_000] {
        let sandbox = Sandbox::with(format!("for (var i in range({count})) print i; exit(3);"));
        let into_closed_pipe = |file: &str| {
            let mut command = sandbox.command(VM);
            command.args(["run", file, "--save", "s"]).stdout(closed_pipe()).status().unwrap()
        };
        assert_eq!(into_closed_pipe("main.lox").code(), Some(SAVED));
        // A run that can write none of it ends a loop of runs.
        assert_eq!(into_closed_pipe("s").signal(), Some(SIGPIPE));
        let wanted: String = (0..count).map(|number| format!("{number}\n")).collect();
        assert!(sandbox.vm("run s --save s").ends(3, &[]).stdout == wanted);
        sandbox.vm("run s --save s").ends(3, &["has finished"]).shows("");
    }
    let sandbox = Sandbox::with("print 1; print_error(2); print 3;");
    sandbox.shell("$VM run main.lox --save s >/dev/full").ends(74, &["2\nSaved.", "No space left"]);
    sandbox.vm("run s").prints_unsaved("1\n3\n");
}

#[test]
fn a_signal_saves_what_the_reader_left_in_the_pipe() {
    let source = "print \"so far\"; io.writeFile(\"begun\", \"yes\");
        while (os.args().len() == 0) {} print \"the rest\";";
    let sandbox = Sandbox::with(source);
    let mut command = sandbox.command(VM);
    command.args(["run", "main.lox", "--save", "s"]).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    sandbox.await_file(&mut child, "begun");
    drop(child.stdout.take());
    signal(&child, SIGINT);
    sandbox.wait(child).ends(SAVED, &["Saved."]);
    sandbox.vm("run s enough").prints_unsaved("so far\nthe rest\n");
}

#[test]
fn a_signal_saves_a_job_whose_reader_has_stalled() {
    let sandbox = Sandbox::with("print \"x\".repeat(2e6);");
    let mut command = sandbox.command(VM);
    command.args(["run", "main.lox", "--save", "s"]).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut output = child.stdout.take().unwrap();
    std::io::Read::read_exact(&mut output, &mut [0]).unwrap();
    signal(&child, SIGTERM);
    sandbox.wait(child).ends(SAVED, &[]);
    let written = std::io::read_to_string(output).unwrap().len();
    assert_eq!(1 + written + sandbox.vm("run s").stdout.len(), 2_000_001);
}

const PAYING: &str = "for (var i in range(100)) {} io.appendFile(\"paid\", \"paid \");";

#[test]
fn save_replaces_only_the_state_that_was_resumed_or_a_finished_one() {
    let sandbox = Sandbox::with(PAYING);
    sandbox.write("data.csv", "1,2\n").vm("run main.lox --save data.csv").ends(2, &["not a saved"]);
    assert_eq!(sandbox.read("data.csv"), b"1,2\n");

    sandbox.write("s", "").vm("run main.lox --fuel 10 --save s").ends(SAVED, &[]);
    sandbox.write("old", sandbox.read("s")).vm("run s --fuel 10 --save s").ends(SAVED, &[]);
    let later = sandbox.read("s");
    for file in ["main.lox", "old"] {
        let outcome = sandbox.vm(&format!("run {file} --save s"));
        outcome.ends(2, &["has not finished", "remove it", "vm run s --save s"]);
        assert_eq!(sandbox.read("s"), later);
    }
    assert!(!sandbox.path("paid").exists());
    sandbox.vm("run s --save s").prints("");
    sandbox.vm("run main.lox --fuel 10 --save s").ends(SAVED, &[]);
}

#[test]
fn a_finished_job_runs_nothing() {
    for (ending, status) in [("", 0), ("exit(0);", 0), ("exit(9);", 9)] {
        let sandbox = Sandbox::with(format!("var key = \"secret\"; {PAYING} {ending}"));
        sandbox.vm("run main.lox --fuel 10 --save s").ends(SAVED, &[]);
        sandbox.vm("run s --save s").ends(status, &[]);
        for command in ["run s --save s", "run s", "s"] {
            sandbox.vm(command).ends(status, &["The job in s has finished"]);
        }
        assert_eq!(sandbox.read("paid"), b"paid ");
        assert!(!String::from_utf8_lossy(&sandbox.read("s")).contains("secret"));
    }
}

#[test]
fn a_state_is_resumed_by_one_run_at_a_time() {
    let sandbox = Sandbox::with("for (var i in range(99)) {} print 1; io.readLine();");
    sandbox.vm("run main.lox --fuel 10 --save s").ends(SAVED, &[]);
    let mut first = start_reading(&sandbox, "run s --save s", b"");
    sandbox.await_file(&mut first, ".stdout");
    sandbox.vm("run s --save s").ends(2, &["in use by another run"]);
    signal(&first, SIGKILL);
    first.wait().unwrap();
    sandbox.vm("run s --save s").prints("1\n");
}

#[test]
fn a_file_that_appears_during_the_run_is_not_replaced() {
    let sandbox =
        Sandbox::with("io.writeFile(\"s\", \"results\"); for (var i in range(999)) {} print 1;");
    sandbox.vm("run main.lox --fuel 500 --save s").ends(74, &["vm run s.1 --save s.1"]);
    assert_eq!(sandbox.read("s"), b"results");
    sandbox.vm("run s.1").prints_unsaved("1\n");
}

#[test]
fn a_save_says_how_to_go_on_with_the_same_sandbox() {
    let sandbox = Sandbox::with(PAYING);
    let saved = sandbox.shell("$VM run --allow-read . main.lox --save 'my job' a --fuel=10 -- --b");
    let line = "Saved. To go on: vm run 'my job' --save 'my job' --allow-read . --fuel=10\n";
    assert_eq!(saved.ends(SAVED, &[]).stderr, line);
}

#[test]
fn the_arguments_and_the_clock_carry_on() {
    let source = "while (clock() < 0.2) {} var before = clock(); io.writeFile(\"begun\", \"yes\");
        io.readLine(); print clock() >= before; print os.args();";
    let sandbox = Sandbox::with(source);
    let mut child = start_reading(&sandbox, "run main.lox a b --save s", b"");
    let _input = child.stdin.take();
    sandbox.await_file(&mut child, "begun");
    signal(&child, SIGTERM);
    sandbox.wait(child).ends(SAVED, &[]);
    sandbox.vm("run s --fuel 0 --save s").ends(SAVED, &[]).shows("");
    sandbox.vm("run s").prints_unsaved("true\n[\"a\", \"b\"]\n");
    sandbox.vm("run s c").prints_unsaved("true\n[\"c\"]\n");
}

#[test]
fn the_scripts_path_carries_on() {
    let sandbox = Sandbox::with("for (var i in range(99)) {} print os.scriptPath();");
    sandbox.vm("run ./main.lox --fuel 10 --save s").ends(SAVED, &[]);
    sandbox.vm("run s --fuel 10 --save s").ends(SAVED, &[]);
    sandbox.vm("run s").prints_unsaved("./main.lox\n");
}

#[test]
fn a_signal_saves_a_sleep_with_the_time_that_is_left() {
    let sandbox = Sandbox::with("print 1; time.sleep(1e6); print 2;");
    let mut child = sandbox.start("run main.lox --save s");
    sandbox.await_file(&mut child, ".stdout");
    signal(&child, SIGTERM);
    sandbox.wait(child).ends(SAVED, &[]).shows("1\n");
    // It sleeps again, which alone can use up this much fuel.
    sandbox.vm("run s --fuel 30").ends(70, &["Out of fuel"]).shows("");
    sandbox.vm("run s --sandbox").ends(70, &["time.sleep() needs a clock"]);
}

#[test]
fn new_states_and_heap_snapshots_are_private() {
    let sandbox = Sandbox::with(PAYING);
    sandbox.shell("umask 0; $VM run main.lox --fuel 10 --save s; $VM heap s --snapshot h");
    for name in ["s", "h"] {
        assert_eq!(fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
