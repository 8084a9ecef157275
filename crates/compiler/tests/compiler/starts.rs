//! The places at which a debugger can stop.

use cheney_bytecode::StatementStart;
use cheney_compiler::statement_starts;

/// For each function, the first three characters of each place, in the order of the code.
fn places(source: &str) -> Vec<String> {
    let text_at = |start: &StatementStart| {
        let line = source.lines().nth(start.position.line as usize - 1).unwrap();
        line.chars().skip(start.position.column as usize - 1).take(3).collect::<String>()
    };
    let functions = statement_starts(source).unwrap();
    functions.iter().map(|starts| Vec::from_iter(starts.iter().map(text_at)).join("|")).collect()
}

#[test]
fn a_statement_starts_at_its_first_token() {
    let source =
        "import \"a\" as a; var b = \"😀\"; // note\nclass C {}\nb.c = 1; if (b) { print b; }";
    assert_eq!(places(source), ["imp|var|cla|b.c|if |pri"]);
}

#[test]
fn each_part_of_a_loops_heading_is_a_place() {
    assert_eq!(places("for (var i = 0; i < 9; i += 1) f();"), ["var|i <|f()|i +|i <"]);
    assert_eq!(places("for (var x in xs.all()) f();"), ["xs.|f()|xs."]);
    assert_eq!(places("while (true) try { f(); } catch { g(); }"), ["tru|f()|g()|tru"]);
}

#[test]
fn a_statement_with_no_code_is_not_a_place() {
    assert_eq!(places("if (a) { if (true) {} } f();"), ["if |f()"]);
}

#[test]
fn a_function_ends_at_its_brace_if_control_can_get_there() {
    let source = "fun f() { one(); fun g() { return 2; two(); } }\nvar h = fun () => 3;";
    assert_eq!(places(source), ["fun|var", "one|fun|}", "ret", "=> "]);
}

#[test]
fn source_that_does_not_compile_has_none() {
    assert_eq!(statement_starts("print 1 +;"), None);
}
