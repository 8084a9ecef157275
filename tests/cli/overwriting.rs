//! The files that no option replaces.

use crate::sandbox::Sandbox;

/// Each command that writes a file, to be followed by the file's name.
const WRITERS: [&str; 8] = [
    "run main.lox --gc-log",
    "run main.lox --save",
    "--gc-log",
    "compile main.lox -o",
    "asm listing -o",
    "trace main.lox -o",
    "profile main.lox -o",
    "heap main.lox --snapshot",
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with("for (var i in range(9)) {} print 1;");
    sandbox.write("listing", sandbox.vm("disasm main.lox").output());
    sandbox
}

#[track_caller]
fn refuses(sandbox: &Sandbox, command: &str, name: &str, why: &str) {
    let before = sandbox.read(name);
    sandbox.vm(command).ends(2, &["would overwrite", why]).shows("");
    assert_eq!(sandbox.read(name), before, "{command}");
}

#[test]
fn no_option_replaces_source_or_standard_input() {
    let sandbox = sandbox();
    sandbox.write("a.lox", "print 2;").write("B.LOX", "print 3;").input("data");
    sandbox.write("script", "#!/usr/bin/env vm\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("a.lox", sandbox.path("link")).unwrap();
    let link = cfg!(unix).then_some("link");
    sandbox.write("far/c.lox", "fun unfinished() {\n  print 4");
    std::fs::hard_link(sandbox.path("a.lox"), sandbox.path("hard")).unwrap();
    std::fs::hard_link(sandbox.path("far/c.lox"), sandbox.path("harder")).unwrap();
    for writer in WRITERS {
        for name in ["a.lox", "B.LOX", "script", ".stdin", "hard", "harder"].into_iter().chain(link)
        {
            refuses(&sandbox, &format!("{writer} {name}"), name, name);
        }
    }
}

#[test]
fn what_vm_wrote_is_replaced_even_if_it_has_hard_links() {
    let sandbox = sandbox();
    sandbox.write("main.lox", "gc.collect(); print \"// {\";");
    for (number, writer) in WRITERS.iter().filter(|it| it.contains(' ')).enumerate() {
        let command = format!("{writer} out{number}");
        sandbox.write(&format!("out{number}"), "").vm(&command).ends(0, &[]);
        let twin = sandbox.path(&format!("twin{number}"));
        std::fs::hard_link(sandbox.path(&format!("out{number}")), twin).unwrap();
        sandbox.vm(&command).ends(0, &[]);
    }
}

#[test]
fn a_state_or_a_compiled_program_is_replaced_only_by_its_own_kind() {
    let sandbox = sandbox();
    sandbox.vm("run main.lox --fuel 1 --save state").ends(75, &[]);
    sandbox.vm("compile main.lox").prints("");
    for writer in WRITERS {
        refuses(&sandbox, &format!("{writer} state"), "state", "state");
        if !writer.starts_with("compile") && !writer.starts_with("asm") {
            refuses(&sandbox, &format!("{writer} main.bc"), "main.bc", "compiled program");
        }
    }
}

#[test]
fn a_default_name_replaces_only_what_vm_wrote() {
    let sandbox = sandbox();
    for (command, name) in [
        ("compile main.lox", "main.bc"),
        ("asm listing", "listing.bc"),
        ("trace main.lox", "trace.html"),
    ] {
        sandbox.write(name, "<!doctype html>\nsomeone's work");
        refuses(&sandbox, command, name, "-o");
        sandbox.vm(&format!("{command} -o {name}")).ends(0, &[]);
        sandbox.vm(command).ends(0, &[]);
    }
}

#[test]
#[cfg(unix)]
fn the_limit_on_a_files_size_is_an_ordinary_error() {
    let source = "try { io.writeFile(\"out\", \"x\".repeat(9e5)); } catch (e) { print e.message; }
        var big = Bytes(900000); for (var i in range(2e5)) print i;";
    let sandbox = Sandbox::with(source);
    let outcome = sandbox.write("out", "old").shell("ulimit -f 100; $VM main.lox");
    assert!(outcome.ends(74, &["too large"]).stdout.starts_with("Can't write 'out'"));
    assert_eq!(sandbox.read("out"), b"old");
    let saving = "ulimit -f 100; $VM run main.lox --fuel 60000 --save state >/dev/null";
    sandbox.shell(saving).ends(74, &["can't write state", "too large"]);
    sandbox.shell("ls -A | grep -v '^.std'").prints("main.lox\nout\n");
}
