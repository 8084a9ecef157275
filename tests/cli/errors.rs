//! How errors are shown.

use crate::sandbox::Sandbox;

const MISSPELT: &str = "var total = 1;\nfun f() {\n  return totl;\n}\nf();\n";

#[test]
fn a_rich_error_has_its_place_source_hint_and_trace() {
    let outcome = Sandbox::with(MISSPELT).vm("run main.lox").ends(70, &[]);
    let expected = "\
error: Undefined variable 'totl'.
 --> main.lox:3:10
  |
3 |   return totl;
  |          ^
  |
  = help: Did you mean 'total'?
  in f() at main.lox:3:10
  in script at main.lox:5:2
";
    assert_eq!(outcome.stderr, expected);
}

#[test]
fn a_short_error_is_the_books() {
    let outcome = Sandbox::with(MISSPELT).vm("run --error-format short main.lox").ends(70, &[]);
    assert_eq!(outcome.stderr, "Undefined variable 'totl'.\n[line 3] in f()\n[line 5] in script\n");
    let sandbox = Sandbox::with("print;\nvar 1;");
    for command in ["run", "compile", "check", "disasm", ""] {
        let outcome = sandbox.vm(&format!("{command} --error-format short main.lox")).ends(65, &[]);
        sandbox
            .vm(&format!("--error-format short {command} main.lox"))
            .ends(65, &[&outcome.stderr]);
        let expected = "[line 1] Error at ';': Expect expression.\n\
                        [line 2] Error at '1': Expect variable name.\n";
        assert_eq!(outcome.stderr, expected);
    }
}

#[test]
fn bytecode_keeps_its_places() {
    let sandbox = Sandbox::with(MISSPELT);
    sandbox.vm("compile main.lox").prints("");
    sandbox.vm("run main.bc").ends(70, &["--> main.lox:3:10", "in f()"]);
}

#[test]
fn check_reports_every_file_and_runs_none() {
    let sandbox = Sandbox::with("print 1;");
    sandbox.vm("check main.lox").prints("");
    sandbox.write("a.lox", "print;").write("b.lox", "\n{");
    sandbox.vm("check a.lox main.lox b.lox").ends(65, &["a.lox:1:6", "b.lox:2:2"]);
}

#[test]
fn an_unreadable_file_is_named() {
    let sandbox = Sandbox::new();
    for command in ["run", "compile", "check", "disasm", "asm", ""] {
        sandbox.vm(&format!("{command} absent.lox")).ends(74, &["can't read absent.lox"]);
    }
    sandbox.vm("run .").ends(74, &["can't read ."]);
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let sandbox = Sandbox::new();
    let lengthen = |name, bytes| {
        let file = std::fs::File::options().write(true).open(sandbox.path(name)).unwrap();
        file.set_len(bytes).unwrap();
    };
    sandbox.write("huge.lox", "").vm("compile huge.lox").prints("");
    lengthen("huge.lox", (32 << 20) + 1);
    sandbox.vm("run huge.lox").ends(74, &["huge.lox", "limit of 32 MiB"]);
    lengthen("huge.bc", (512 << 20) + 1);
    for command in ["run", "asm -o out.bc"] {
        sandbox.vm(&format!("{command} huge.bc")).ends(74, &["huge.bc", "limit of 512 MiB"]);
    }
}

#[test]
#[cfg(unix)]
fn endless_input_is_refused() {
    for arguments in ["/dev/zero", "- < /dev/zero", "< /dev/zero"] {
        Sandbox::new().shell(&format!("\"$VM\" {arguments}")).ends(74, &["limit of 32 MiB"]);
    }
}

#[test]
fn a_huge_message_is_whole_only_in_the_short_form() {
    let sandbox = Sandbox::with("throw `é\\n`.repeat(100000);");
    let outcome = sandbox.vm("main.lox").ends(70, &["... (290001 more bytes)", "main.lox:1:1"]);
    assert!(outcome.stderr.len() < 100_000);
    sandbox.vm("--error-format short main.lox").ends(70, &[&"é\n".repeat(100_000)]);
}

#[test]
fn endless_recursion_gets_a_shortened_trace() {
    let outcome = Sandbox::with("fun f() { f(); } f();").vm("main.lox");
    let outcome = outcome.ends(70, &["Stack overflow.", "more calls", "in script"]);
    assert!(outcome.stderr.lines().count() < 60);
}

#[test]
fn very_deep_nesting_is_a_compile_error() {
    for bracket in ["(", "[", "{"] {
        Sandbox::with(bracket.repeat(100_000)).vm("main.lox").ends(65, &["nest", "main.lox:1:"]);
    }
}

#[test]
fn a_huge_line_is_cut_around_the_error() {
    let padding = "1;".repeat(50_000);
    let outcome = Sandbox::with(format!("{padding}print;{padding}")).vm("main.lox");
    let outcome = outcome.ends(65, &["main.lox:1:100006", "1;print;1;"]);
    assert!(outcome.stderr.len() < 1000);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let outcome = Sandbox::with("\tthrow \"\u{1b}[2J\u{9b}\u{7}日本\";").vm("main.lox");
    let outcome = outcome.ends(70, &["␛[2J", "日本"]);
    assert!(!outcome.stderr.contains(['\u{1b}', '\u{9b}', '\u{7}']));
}
