//! `--sandbox`, `--allow-read` and `--allow-write`.

use crate::sandbox::Sandbox;

const OUTSIDE: &str = "outside the folders";

fn folders() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app/parts/near.lox", "import \"../side.lox\" as side;");
    sandbox
        .write("app/side.lox", "var name = \"side\";")
        .write("lib/far.lox", "var name = \"far\";");
    sandbox.write("data/in.txt", "in").write("out/old.txt", "old").write("secret.lox", "hidden");
    sandbox
}

/// What each expression gives, or that it failed.
fn attempt(sandbox: &Sandbox, options: &str, expressions: &[&str]) -> String {
    let line = |it| format!("try {{ print {it}; }} catch {{ print \"refused\"; }}\n");
    sandbox.write("app/main.lox", expressions.iter().map(line).collect::<String>());
    sandbox.vm(&format!("run app/main.lox {options}")).output().replace('\n', " ")
}

#[test]
fn the_sandbox_has_only_the_standard_streams() {
    let sandbox = folders();
    let outside = [
        "io.readFile(\"app/side.lox\")",
        "io.writeFile(\"app/new\", \"\")",
        "fs.exists(\"app\")",
        "os.env(\"PATH\")",
        "os.args()",
        "clock()",
        "time.now()",
    ];
    assert_eq!(attempt(&sandbox, "--sandbox", &outside), "refused ".repeat(outside.len()));
    assert!(!attempt(&sandbox, "", &outside).contains("refused"));
    sandbox.input("line");
    assert_eq!(attempt(&sandbox, "--sandbox a", &["io.readLine()", "os.args()"]), "line [\"a\"] ");
}

#[test]
fn folders_are_granted_for_reading_or_for_writing() {
    let sandbox = folders();
    let expressions = [
        "io.readFile(\"data/in.txt\")",
        "fs.list(\"data\")",
        "io.writeFile(\"data/in.txt\", \"\")",
        "io.writeFile(\"out/new.txt\", io.readFile(\"out/old.txt\"))",
        "io.readFile(\"data/../secret.lox\")",
    ];
    for options in ["--sandbox ", ""].map(|it| format!("{it}--allow-read data --allow-write out")) {
        assert_eq!(
            attempt(&sandbox, &options, &expressions),
            "in [\"in.txt\"] refused nil refused "
        );
    }
    assert_eq!(sandbox.read("out/new.txt"), b"old");
    sandbox.vm("run app/main.lox --allow-read missing").ends(74, &["the folder missing"]);
}

#[test]
fn imports_stay_in_the_scripts_folder_and_those_that_are_granted() {
    let sandbox = folders();
    let import = |path: &str, options: &str| {
        sandbox.write("app/main.lox", format!("import {path:?} as module; print 1;"));
        sandbox.vm(&format!("run app/main.lox --sandbox {options}"))
    };
    import("parts/near.lox", "").prints("1\n");
    import("../app/side.lox", "").prints("1\n");
    import("../lib/far.lox", "--allow-read lib").prints("1\n");
    import("missing.lox", "").ends(65, &["no such file"]);
    import("parts", "").ends(65, &["not a file"]);
    let absolute = sandbox.path("secret.lox").display().to_string();
    for path in ["../lib/far.lox", "../missing.lox", "parts/../../secret.lox", &absolute] {
        assert!(!import(path, "").ends(65, &[OUTSIDE]).stderr.contains("hidden"));
    }
}

#[test]
fn every_way_to_run_code_keeps_the_sandbox() {
    let sandbox = folders();
    let import = "import \"../lib/far.lox\" as far;";
    sandbox.write("app/a_test.lox", import).write("app/b_test.lox", "fun testClock() { clock(); }");
    for command in ["heap", "trace"] {
        sandbox.vm(&format!("{command} app/a_test.lox --sandbox")).ends(65, &[OUTSIDE]);
    }
    assert!(sandbox.vm("test --sandbox").ends(1, &[]).stdout.ends_with("0 passed, 2 failed\n"));
    // Code that is in no file has no folder of its own.
    sandbox.input("import \"lib/far.lox\" as far; print far.name;");
    sandbox.vm("--sandbox").ends(0, &[OUTSIDE]).shows("");
    sandbox.vm("--sandbox -").ends(65, &[OUTSIDE]);
    sandbox.vm("--sandbox -e import\"lib/far.lox\"as/**/far").ends(65, &[OUTSIDE]);
    sandbox.vm("--allow-read lib").prints("far\n");
}

#[test]
#[cfg(unix)]
fn a_link_leads_no_import_out_of_the_sandbox() {
    let sandbox = folders();
    let links = "ln -s ../secret.lox app/out.lox; ln -s .. app/up; ln -s side.lox app/in.lox
                 ln -s app/main.lox tool; ln -s app linked";
    sandbox.shell(links).prints("");
    for script in ["app/main.lox", "tool", "linked/main.lox"] {
        let import = |path: &str| {
            sandbox.write("app/main.lox", format!("import {path:?} as module; print module.name;"));
            sandbox.vm(&format!("--sandbox {script}"))
        };
        import("in.lox").prints("side\n");
        import("missing.lox").ends(65, &["no such file"]);
        for path in ["out.lox", "up/secret.lox", "up/missing.lox", "../secret.lox"] {
            import(path).ends(65, &[OUTSIDE]);
        }
    }
}
