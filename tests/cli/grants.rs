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
    sandbox.vm("--sandbox").ends(65, &[OUTSIDE]).shows("");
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

/// Makes the folders `data` and `out` with links of every kind, beside a `private` one.
#[cfg(unix)]
fn plant_tree(top: &std::path::Path) {
    let _ = std::fs::remove_dir_all(top);
    for folder in ["data/sub", "data/empty", "out", "private"] {
        std::fs::create_dir_all(top.join(folder)).unwrap();
    }
    for file in ["data/a.txt", "out/b.txt"] {
        std::fs::write(top.join(file), file).unwrap();
    }
    for (link, target) in [
        ("way", ".".into()),
        ("data/absolute", top.join("data/a.txt")),
        ("data/roundabout", top.join("way/out")),
        ("data/probe", top.join("private/../data/a.txt")),
        ("data/across", "../out".into()),
        ("data/near", "a.txt".into()),
        ("data/folder", "empty".into()),
        ("data/dangling", "missing".into()),
        ("data/slashed", "gone/".into()),
        ("data/loop", "loop".into()),
    ] {
        std::os::unix::fs::symlink(target, top.join(link)).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn a_granted_path_behaves_as_it_does_with_no_sandbox() {
    let paths = "a.txt a.txt/ a.txt/. a.txt/../a.txt new new/ new/. new/../a.txt empty empty/ empty/. \
        empty// ../data/a.txt .//sub/../a.txt ../out/b.txt ../out/new sub/../../out/new/ absolute \
        absolute/ across across/ across/b.txt across/../data/a.txt roundabout/b.txt near near/ folder \
        folder/ folder/. dangling dangling/ dangling/new slashed loop";
    let sandbox = Sandbox::new();
    for call in [
        "[fs.isLink(PATH), fs.exists(PATH), fs.isFile(PATH), fs.isFolder(PATH)]",
        "io.readFile(PATH)",
        "fs.list(PATH)",
        "io.writeFile(PATH, `written`)",
        "io.appendFile(PATH, `appended`)",
        "fs.makeFolder(PATH)",
        "fs.remove(PATH)",
        "fs.rename(PATH, `TOP/out/moved`)",
        "fs.rename(`TOP/out/b.txt`, PATH)",
        "fs.rename(`TOP/data/sub`, PATH)",
    ] {
        // Each path has a tree of its own, so that one run can try them all.
        let [free, granted] = [false, true].map(|is_sandbox| {
            let (mut script, mut options) = (String::new(), String::new());
            for (number, path) in paths.split_whitespace().enumerate() {
                let top = format!("trees/{number}");
                plant_tree(&sandbox.path(&top));
                let call = call.replace("PATH", &format!("`TOP/data/{path}`")).replace("TOP", &top);
                script += &format!(
                    "try {{ print [{call:?}, {call}]; }} catch (e) {{ print e.message; }}\n"
                );
                if is_sandbox {
                    options += &format!(" --allow-write {top}/data --allow-write {top}/out");
                }
            }
            let listing = "find trees | sort; find trees -type f | sort | xargs grep .";
            sandbox.write("main.lox", script);
            sandbox.shell(&format!("$VM run main.lox {options}; {listing}")).output()
        });
        let differences: Vec<_> =
            free.lines().zip(granted.lines()).filter(|(a, b)| a != b).collect();
        assert!(free == granted, "{call}: {differences:#?}");
    }
}

#[test]
#[cfg(unix)]
fn a_path_tells_nothing_of_a_folder_that_is_not_granted() {
    let sandbox = Sandbox::new();
    plant_tree(&sandbox.path("top"));
    for path in [
        "private/../data/a.txt",
        "absent/../data/a.txt",
        "data/probe",
        "way/data/a.txt",
        "data/across/b.txt",
    ] {
        sandbox.write("main.lox", format!("io.readFile(`top/{path}`);"));
        sandbox.vm("run main.lox --allow-read top/data").ends(70, &[OUTSIDE]);
    }
    sandbox.write("main.lox", "io.writeFile(`top/data/across/b.txt`, ``);");
    let outcome = sandbox.vm("run main.lox --allow-write top/data --allow-read top/out");
    outcome.ends(70, &["only for reading"]);
}

#[test]
#[cfg(unix)]
fn an_import_may_pass_from_one_granted_folder_to_another() {
    let sandbox = folders();
    sandbox
        .shell("ln -s \"$PWD/lib/far.lox\" app/absolute.lox; ln -s ../lib app/across")
        .prints("");
    for path in ["absolute.lox", "across/far.lox", "parts/../../lib/far.lox"] {
        sandbox.write("app/main.lox", format!("import {path:?} as far; print far.name;"));
        sandbox.vm("run app/main.lox --allow-read lib").prints("far\n");
        sandbox.vm("run app/main.lox --sandbox").ends(65, &[OUTSIDE]);
    }
}

#[test]
fn what_the_sandbox_forbids_is_denied() {
    let sandbox = Sandbox::with("print assertThrows(fun () => io.readFile(\"main.lox\")).kind;");
    sandbox.write("data/a", "").vm("run main.lox --allow-read data").prints("denied\n");
    sandbox.vm("run main.lox --sandbox").prints("denied\n");
}

#[test]
fn the_scripts_path_goes_with_its_arguments() {
    let sandbox = Sandbox::with("print os.scriptPath();");
    sandbox.vm("main.lox").prints("main.lox\n");
    sandbox.vm("run main.lox --sandbox").ends(70, &["needs the command line"]);
    sandbox.vm("run main.lox --sandbox word").prints("main.lox\n");
    sandbox.vm("-e print(os.scriptPath());").prints("nil\n");
    sandbox.input(sandbox.read("main.lox")).vm("-").prints("nil\n");
    sandbox.write("a_test.lox", "fun test() { assertEqual(os.scriptPath(), \"a_test.lox\"); }");
    sandbox.vm("test a_test.lox").ends(0, &[]);
}
