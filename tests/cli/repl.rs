//! The prompt, with piped input.

use crate::sandbox::{Outcome, Sandbox};

fn converse(input: &str) -> Outcome {
    Sandbox::new().input(input).vm("")
}

#[test]
fn values_of_expressions_are_printed() {
    converse("1 + 2\nvar s = \"a\";\n\ns;\nprint s;\nnil\n[s]").prints("3\n\"a\"\na\n[\"a\"]\n");
}

#[test]
fn an_entry_may_span_lines() {
    converse("\u{feff}fun f(x) {\r\n\r\n  return x +\r\n 1;\r\n}\r\nf(\n2)\n\"a\nb\".len()\n")
        .prints("3\n3\n");
    converse(&format!("fun f(x) {{\n{}return x; }}\nf(0)\n", "x += 1;\n".repeat(20_000)))
        .prints("20000\n");
}

#[test]
fn errors_keep_what_was_defined() {
    let outcome = converse("var a = 1;\nprint ;\na = 2; -nil; a = 3;\na\nfun unfinished() {");
    let outcome = outcome.ends(65, &["Expect expression.", "must be a number", "Expect '}'"]);
    assert_eq!(outcome.stdout, "2\n");
}

#[test]
fn each_entry_has_its_own_fuel() {
    let sandbox = Sandbox::new();
    sandbox.input("while (true) {}\nfun f() { return 7; }\nf()");
    assert_eq!(sandbox.vm("--fuel 1000").ends(70, &["Out of fuel."]).stdout, "7\n");
}

#[test]
fn the_first_error_sets_the_status_unless_an_entry_calls_exit() {
    converse("-nil\nprint ;\n1").ends(70, &["must be a number", "Expect expression."]).shows("1\n");
    converse("1\nfun unfinished() {").ends(65, &["Expect '}'"]).shows("1\n");
    converse("-nil\nexit(0)").ends(0, &["must be a number"]);
    converse("try { -nil; } catch (e) {}").prints("");
}

#[test]
fn exit_ends_the_session() {
    assert_eq!(converse("print 1; exit(4);\n2").ends(4, &[]).stdout, "1\n");
}

#[test]
fn a_script_reads_the_lines_after_its_entry() {
    converse("var line = io.readLine();\nhello\nline\n").prints("\"hello\"\n");
}

#[test]
#[cfg(unix)]
fn an_interrupt_stops_the_code_and_keeps_what_was_defined() {
    let sandbox = Sandbox::new();
    sandbox.input("var a = 5;\nio.writeFile(\"running\", \"!\"); while (true) {}\na\n");
    let mut child = sandbox.start("");
    sandbox.await_file(&mut child, "running");
    crate::sandbox::signal(&child, libc::SIGINT);
    assert_eq!(sandbox.wait(child).ends(70, &["Interrupted"]).stdout, "5\n");
}

#[test]
fn a_long_entry_runs_at_its_last_line_whatever_its_strings_hold() {
    let (text, sum) = ("a ( line\n".repeat(2000), "1 +\n".repeat(2000));
    converse(&format!("\"{text}\".len()\n{sum}0\n7\n")).prints("18000\n2000\n7\n");
}

#[test]
fn each_entry_reads_its_imports_afresh() {
    let sandbox = Sandbox::new();
    sandbox.write("part.lox", "var version = 1;").input(
        r#"import "part.lox" as a; import "part.lox" as b;
           io.writeFile("part.lox", "var version = 2;");
           import "part.lox" as c;
           [a == b, a.version, c.version]"#,
    );
    sandbox.vm("").prints("[true, 1, 2]\n");
}

#[test]
fn the_last_semicolon_is_optional() {
    let input = "var a = 1\nvar b // none\nvar f = fun (x) {\nreturn x\n+ 1;\n}\nprint [f(a), b]\n\
                 if (a > 0)\nprint \"yes\"\nfor (var i = 0\n; i < 1; i += 1) print i";
    converse(input).prints("[2, nil]\nyes\n0\n");
    converse("import \"missing.lox\" as part\n7").ends(65, &["no such file"]);
}

#[test]
fn an_underscore_is_the_last_value_unless_it_is_declared() {
    converse("6\nfun twice() { return 2 * _; }\n_ * 7\nnil\n-nil\ntwice()\nvar _ = 1\n5\n_")
        .ends(70, &["must be a number"])
        .shows("6\n42\n84\n5\n1\n");
}

#[test]
fn utf_16_is_read_to_its_end_by_the_prompt_and_by_scripts() {
    // Each of these letters has a byte 10.
    let input = "\u{feff}1\r\n\r\n\"\u{10a}\u{a05}\u{100}\u{a0a}\"\nio.readLine()\nlíne\r\n2";
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = input.encode_utf16().flat_map(order).collect();
        let expected = "1\n\"\u{10a}\u{a05}\u{100}\u{a0a}\"\n\"líne\"\n2\n";
        Sandbox::new().input(bytes).vm("").prints(expected);
    }
}

#[test]
fn a_line_that_is_not_text_is_reported_and_skipped() {
    Sandbox::new().input(b"1\n\"caf\xe9\"\n2\n").vm("").ends(65, &["0xE9"]).shows("1\n2\n");
}

#[test]
fn an_instance_is_shown_with_its_fields() {
    let shown =
        converse("class Point { init(x) { this.x = x; } }\nPoint(7)\nprint inspect(_)").output();
    let lines: Vec<_> = shown.lines().collect();
    assert!(lines[0].contains("x: 7") && lines[0] == lines[1], "{shown}");
}
