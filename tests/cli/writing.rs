//! Writing a file loses nothing, whether a script does it or a command.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use crate::sandbox::Sandbox;

/// Each of these writes over 20,000 bytes to `out`.
const WRITERS: [&str; 2] = ["$VM run main.lox", "$VM compile long.lox -o out"];

/// Runs a check for each writer, in a folder where `out` holds `old`.
fn for_each_writer(check: impl Fn(&Sandbox, &str)) {
    for writer in WRITERS {
        let sandbox = Sandbox::with(r#"io.writeFile("out", "new".repeat(10000));"#);
        sandbox.write("long.lox", format!("print \"{}\";", "new".repeat(10000)));
        check(sandbox.write("out", "old"), writer);
        let names = fs::read_dir(sandbox.path("")).unwrap().map(|it| it.unwrap().file_name());
        let drafts = names.filter(|name| name.to_string_lossy().ends_with(".tmp"));
        assert_eq!(drafts.count(), 0, "{writer}");
    }
}

fn is_new(sandbox: &Sandbox, name: &str) -> bool {
    String::from_utf8_lossy(&sandbox.read(name)).contains(&"new".repeat(10000))
}

#[track_caller]
fn fails_for_lack_of_room(sandbox: &Sandbox, writer: &str) {
    let outcome = sandbox.shell(&format!("trap '' XFSZ; ulimit -f 8; {writer}"));
    assert!(outcome.status != Some(0) && outcome.stderr.contains("too large"), "{outcome:?}");
}

#[test]
fn a_failure_leaves_the_old_file_or_none() {
    for_each_writer(|sandbox, writer| {
        fails_for_lack_of_room(sandbox, writer);
        assert_eq!(sandbox.read("out"), b"old");
        fs::remove_file(sandbox.path("out")).unwrap();
        fails_for_lack_of_room(sandbox, writer);
        assert!(!sandbox.path("out").exists());
    });
}

#[test]
fn hard_links_stay_one_file() {
    for_each_writer(|sandbox, writer| {
        fs::hard_link(sandbox.path("out"), sandbox.path("twin")).unwrap();
        fails_for_lack_of_room(sandbox, writer);
        assert_eq!(sandbox.read("twin"), b"old");
        sandbox.shell(writer).prints("");
        let written = sandbox.read("twin");
        assert!(is_new(sandbox, "twin"));
        sandbox.write("out", "old".repeat(50000)).shell(writer).prints("");
        assert_eq!(sandbox.read("twin"), written);
    });
}

#[test]
fn a_failure_leaves_no_mix_in_a_file_with_hard_links() {
    for_each_writer(|sandbox, writer| {
        fs::hard_link(sandbox.path("out"), sandbox.path("twin")).unwrap();
        for length in [1000, 5000, 10000, 50000] {
            let old = "old".repeat(length);
            fails_for_lack_of_room(sandbox.write("out", &old), writer);
            assert!(sandbox.read("twin") == old.as_bytes(), "{writer} over {length}");
        }
    });
}

#[test]
fn a_failed_append_adds_nothing() {
    let sandbox = Sandbox::with(r#"io.appendFile("out", "new".repeat(10000));"#);
    fails_for_lack_of_room(sandbox.write("out", "old"), "$VM run main.lox");
    assert_eq!(sandbox.read("out"), b"old");
}

#[test]
fn writers_of_one_file_do_not_disturb_each_other() {
    let sandbox = Sandbox::with(
        r#"for (var round in range(100)) {
             io.writeFile("out", os.args()[0].repeat(5000));
             var text = io.readFile("out");
             assertEqual(text.count(text[0]), 5000);
           }"#,
    );
    sandbox.shell("for it in a b c; do $VM run main.lox $it & done; wait").prints("");
    sandbox.shell("ls -A | grep -c tmp").shows("0\n");
}

#[test]
fn symbolic_links_stay_even_if_they_dangle() {
    for_each_writer(|sandbox, writer| {
        sandbox.shell("rm out; mkdir sub; ln -s sub/next out; ln -s ../end sub/next").prints("");
        for _ in 0..2 {
            sandbox.shell(writer).prints("");
            assert!(sandbox.path("out").is_symlink() && sandbox.path("sub/next").is_symlink());
            assert!(is_new(sandbox, "end"));
            fails_for_lack_of_room(sandbox.write("end", "old"), writer);
            assert_eq!(sandbox.read("end"), b"old");
        }
        fs::remove_file(sandbox.path("end")).unwrap();
        symlink("out", sandbox.path("end")).unwrap();
        assert!(sandbox.shell(writer).stderr.contains("symbolic links"));
    });
}

#[test]
fn the_mode_and_owner_stay() {
    for_each_writer(|sandbox, writer| {
        let out = sandbox.path("out");
        // Only the superuser can give a file away.
        let _ = chown(&out, Some(1234), Some(5678));
        fs::set_permissions(&out, Permissions::from_mode(0o751)).unwrap();
        let about = || fs::metadata(&out).map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
        let before = about();
        sandbox.shell(writer).prints("");
        assert!(is_new(sandbox, "out"));
        assert_eq!(about(), before);
    });
}

#[test]
fn a_read_only_file_is_refused() {
    for_each_writer(|sandbox, writer| {
        let outcome = sandbox.shell(&format!("chmod 444 out; {writer}"));
        assert!(outcome.stderr.contains("Permission denied"), "{outcome:?}");
        assert_eq!(sandbox.read("out"), b"old");
    });
}

#[test]
fn a_file_in_a_read_only_folder_is_written() {
    for_each_writer(|sandbox, writer| {
        sandbox.shell(&format!("chmod 555 .; {writer}; chmod 755 .")).prints("");
        assert!(is_new(sandbox, "out"));
    });
}

#[test]
fn a_pipe_is_written_to() {
    for_each_writer(|sandbox, writer| {
        let line = format!("rm out; mkfifo out; cat out > got & {writer}; wait; test -p out");
        sandbox.shell(&line).prints("");
        assert!(is_new(sandbox, "got"));
    });
}

#[test]
fn an_open_stream_goes_on_from_where_it_is() {
    for (path, redirect) in [("/dev/stdout", ">>"), ("/dev/stderr", "2>>"), ("/dev/fd/3", "3>>")] {
        for_each_writer(|sandbox, writer| {
            let line = format!("mv out log; ln -s {path} out; {writer} {redirect} log");
            sandbox.shell(&line).prints("");
            assert!(sandbox.read("log").starts_with(b"old") && is_new(sandbox, "log"));
        });
    }
    let sandbox = Sandbox::with(r#"print "a"; io.writeFile("/dev/stdout", "b"); print "c";"#);
    sandbox.vm("main.lox").prints("a\nbc\n");
}
