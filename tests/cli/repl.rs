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
    let outcome = outcome.ends(0, &["Expect expression.", "must be a number", "Expect '}'"]);
    assert_eq!(outcome.stdout, "2\n");
}

#[test]
fn each_entry_has_its_own_fuel() {
    let sandbox = Sandbox::new();
    sandbox.input("while (true) {}\nfun f() { return 7; }\nf()");
    assert_eq!(sandbox.vm("--fuel 1000").ends(0, &["Out of fuel."]).stdout, "7\n");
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
    sandbox.input("var a = 5;\nio.writeFile(\"running\", \"\"); while (true) {}\na\n");
    let mut child = sandbox.start("");
    while !sandbox.path("running").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    Sandbox::new().shell(&format!("kill -INT {}", child.id())).prints("");
    assert_eq!(sandbox.wait(child).ends(0, &["Interrupted"]).stdout, "5\n");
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
