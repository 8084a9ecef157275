//! `compile`, `disasm` and `asm`.

use std::fs;

use walkdir::WalkDir;

use crate::sandbox::{Sandbox, project};

fn with_import() -> Sandbox {
    let sandbox = Sandbox::with("import \"part.lox\" as part; print part.answer;");
    sandbox.write("part.lox", "var answer = 42;");
    sandbox
}

#[test]
fn bytecode_runs_without_its_sources_under_any_name() {
    let sandbox = with_import();
    sandbox.vm("compile main.lox -o linked.lox").prints("");
    fs::remove_file(sandbox.path("main.lox")).unwrap();
    fs::remove_file(sandbox.path("part.lox")).unwrap();
    sandbox.vm("run linked.lox").prints("42\n");
    sandbox.input(sandbox.read("linked.lox")).vm("run -").prints("42\n");
}

#[test]
fn a_failure_leaves_the_old_output() {
    let sandbox = Sandbox::with("print;");
    sandbox.write("main.bc", "old");
    sandbox.vm("compile main.lox").ends(65, &["Expect expression."]);
    sandbox.vm("asm main.lox").ends(65, &["main.lox:1:"]);
    assert_eq!(sandbox.read("main.bc"), b"old");
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_halfway_leaves_the_old_output_and_nothing_else() {
    let sandbox = Sandbox::with("print 1;".repeat(10_000));
    sandbox.write("main.bc", "old");
    let line = "ulimit -f 1; exec \"$VM\" compile main.lox -o main.bc";
    sandbox.shell(line).ends(74, &["can't write main.bc"]);
    assert_eq!(sandbox.read("main.bc"), b"old");
    sandbox.shell("LC_ALL=C ls -A").prints(".stderr\n.stdin\n.stdout\nmain.bc\nmain.lox\n");
}

#[test]
fn no_source_is_overwritten() {
    let sandbox = with_import();
    for arguments in [
        "compile main.lox -o ./main.lox",
        "compile main.lox -o part.lox",
        "asm part.lox -o part.lox",
    ] {
        sandbox.vm(arguments).ends(2, &["overwrite"]);
    }
    #[cfg(unix)]
    sandbox.shell("\"$VM\" compile - -o main.lox < main.lox").ends(2, &["overwrite"]);
    sandbox.vm("main.lox").prints("42\n");
}

#[test]
fn a_damaged_or_newer_file_is_refused() {
    let sandbox = with_import();
    sandbox.vm("compile main.lox").prints("");
    let good = sandbox.read("main.bc");
    let changed = |index: usize| {
        let mut bytes = good.clone();
        bytes[index] += 1;
        bytes
    };
    let version_offset = 4;
    for (bytes, cause) in [
        (changed(good.len() - 1), "damaged"),
        (good[..good.len() / 2].to_vec(), "truncated"),
        (changed(version_offset), "version"),
    ] {
        sandbox.write("bad.bc", bytes).vm("run bad.bc").ends(65, &["bad.bc", cause]);
    }
}

#[test]
fn asm_turns_every_programs_disassembly_into_the_same_bytes() {
    let mut programs = 0;
    for entry in WalkDir::new(project("programs")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "lox") {
            // It is compiled where it is, since it may import its neighbours.
            let sandbox = Sandbox::new();
            let mut compile = sandbox.command(env!("CARGO_BIN_EXE_vm"));
            compile.arg("compile").arg(&path).args(["-o", "main.bc"]);
            sandbox.wait(compile.spawn().unwrap()).prints("");
            sandbox.write("again.txt", sandbox.vm("disasm main.bc").output());
            sandbox.vm("asm again.txt -o again.bc").prints("");
            assert!(sandbox.read("again.bc") == sandbox.read("main.bc"), "{}", path.display());
            programs += 1;
        }
    }
    assert!(programs > 30);
}

#[test]
fn the_manuals_assembly_runs() {
    let manual = fs::read_to_string(project("docs/bytecode.md")).unwrap();
    let blocks = manual.split("```asm").skip(1).map(|rest| rest.split("```").next().unwrap());
    let [counter, defaults, classes, clean_up] = blocks.collect::<Vec<_>>()[..] else {
        panic!("each of the manual's examples needs a check here");
    };
    let run = |text: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("example.txt", text).vm("asm example.txt").prints("");
        sandbox.vm("example.bc")
    };
    run(counter).prints("1: one\n2: two\ndone\n");
    // These return their results, so they are made to print them first.
    for (example, result) in [(defaults, "hello\n"), (classes, "a square!\n")] {
        run(&example.replacen("return ", "print\nnil\nreturn ", 1)).prints(result);
    }
    // `work` is undefined, so control reaches the handler, which fails in its turn.
    run(&format!(".script{clean_up}")).ends(70, &["Undefined variable 'clean_up'."]);
}

#[test]
fn asm_says_when_it_is_given_bytecode() {
    let sandbox = Sandbox::with("");
    sandbox.vm("compile main.lox").prints("");
    sandbox.vm("asm main.bc -o other.bc").ends(2, &["main.bc is bytecode already"]);
}

#[test]
fn disasm_prints_slot_code_from_source_and_from_bytecode() {
    let sandbox = Sandbox::with("fun scaled(x) { return 2 * x; }");
    sandbox.vm("compile main.lox").output();
    let text = sandbox.vm("disasm --slots main.lox").output();
    assert!(text.contains("function 1 scaled\n   0  s2 = 2 * s1 "), "{text}");
    assert!(text.contains("; at 2, live 0-1, s2 is 2, s3 is s1\n"), "{text}");
    assert_eq!(sandbox.vm("disasm --slots main.bc").output(), text);
}
