//! What scripts meet in real files and folders.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::sandbox::Sandbox;

/// Checks that a script can catch the error of a call, and that the message holds each fragment.
#[track_caller]
fn assert_raises(sandbox: &Sandbox, call: &str, fragments: &[&str]) {
    sandbox.write("main.lox", format!("try {{ {call}; }} catch (e) {{ print e.message; }}"));
    let message = sandbox.vm("main.lox").output();
    assert!(fragments.iter().all(|fragment| message.contains(fragment)), "{call}: {message}");
}

#[test]
fn errors_name_the_path_and_the_cause() {
    let sandbox = Sandbox::new();
    for read in ["io.readFile", "io.readBytes", "io.lines", "fs.size", "fs.list", "fs.remove"] {
        assert_raises(&sandbox, &format!("{read}(`absent`)"), &["'absent'", "No such file"]);
    }
    sandbox.shell("touch locked; chmod 000 locked").prints("");
    for write in ["io.writeFile", "io.writeBytes", "io.appendFile"] {
        let call = |path| format!("{write}(`{path}`, Bytes(1))");
        assert_raises(&sandbox, &call("locked"), &["'locked'", "Permission denied"]);
        assert_raises(&sandbox, &call("/dev/full"), &["'/dev/full'", "No space left"]);
    }
    fs::create_dir(sandbox.path("old")).unwrap();
    fs::write(sandbox.path("old").join(OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    assert_raises(&sandbox, "fs.list(`old`)", &["'old'", r"caf\xE9", "not valid Unicode"]);
}

#[test]
fn undecodable_text_says_that_an_encoding_can_be_named() {
    for call in ["io.readFile(`old`)", "List.from(io.lines(`old`))", "io.readAll()"] {
        let sandbox = Sandbox::with(format!("{call};"));
        sandbox.write("old", b"caf\xe9\n").input(b"caf\xe9\n");
        sandbox.vm("run main.lox --error-format rich").ends(70, &["An encoding can be named"]);
    }
}

#[test]
fn lines_are_read_in_constant_memory() {
    let sandbox =
        Sandbox::with("var n = 0; for (var line in io.lines(`big`)) n += line.len(); print n;");
    sandbox.write("big", format!("{}\r\n", "x".repeat(400)).repeat(25_000));
    sandbox.vm("run main.lox --max-memory 2M").prints("10000000\n");
}

#[test]
fn files_are_closed_at_their_end_or_when_collected() {
    let source = "var kept = [];
        for (var n in range(100)) {
          kept.push(io.lines(`main.lox`));
          if (n % 2 == 0) List.from(kept[-1]); else { kept[-1].resume(); kept[-1].close(); }
          for (var line in io.lines(`main.lox`)) break;
        }
        print kept.len();";
    Sandbox::with(source).shell("ulimit -n 24; $VM main.lox").prints("100\n");
}

#[test]
fn bytes_pass_through_the_standard_streams_unchanged() {
    let sandbox = Sandbox::with("io.readLine(); io.write(io.readBytes());");
    let data: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    sandbox.input([b"P6\n", &data[..]].concat()).shell("$VM main.lox > out").prints("");
    assert!(sandbox.read("out") == data);
}
