//! Errors and warnings in half-written code, and formatting.

use cheney_editor::Location;

use crate::fixture::{Fixture, library};

/// Checks the places and the messages of a text's diagnostics.
#[track_caller]
fn reports(text: &str, fragments: &[&str]) {
    let mut fixture = Fixture::new(&text.replace(['«', '»'], ""));
    let found = fixture.workspace.project("main.lox", &[], &library()).unwrap().diagnostics();
    let places: Vec<_> =
        found.iter().map(|it| Location { file: "main.lox".into(), span: it.span }).collect();
    assert_eq!(fixture.marked(&places), text, "{found:?}");
    for (diagnostic, fragment) in found.iter().zip(fragments) {
        let shown = format!("{:?}: {}", diagnostic.severity, diagnostic.message);
        assert!(shown.contains(fragment), "{shown}");
    }
}

#[test]
fn places_count_utf16_units_whatever_ends_the_lines() {
    reports("print 1;\r\nprint \"😀é\" + «totl»;\r\nprint \"😀\" «\"😀\"»;", &["Error", "Warning"]);
    reports("\u{feff}«return» 1;", &["Error: Can't return"]);
}

#[test]
fn an_error_hides_the_warnings_of_its_own_declaration_only() {
    reports(
        "fun f() { var xs = []; xs.pu «}»\nfun g() { «missing»; }",
        &["Expect ';'", "Nothing defines"],
    );
    reports("fun g() { h(); } fun f() { \nfun h() {}«»", &["Expect '}'"]);
}

#[test]
fn the_errors_of_other_files_are_shown_at_their_imports() {
    reports("import «\"none.lox\"» as a; a.anything;", &["Can't import"]);
    let chain =
        "import «\"a.lox\"» as a;\n--- a.lox\nimport \"b.lox\" as b;\n--- b.lox\n\nprint; print;";
    reports(chain, &["In b.lox, line 2: Expect expression."]);
    reports("import «\"a.lox\"» as a;\n--- a.lox\nimport \"main.lox\" as main;", &["cycle"]);
    reports(
        "import \"a.lox\" as a; a.«g»();\n--- a.lox\nfun f() { missing; }",
        &["Module 'a.lox'"],
    );
}

#[test]
fn formatting_replaces_only_the_lines_that_change() {
    for (text, expected) in [
        ("var a;\r\nprint   \"😀\";\r\nvar b;\r\n", "var a;\r\n«print \"😀\";\r\n»var b;\r\n"),
        ("var a;\nprint \"😀\";", "var a;\n«print \"😀\";\n»"),
        ("\u{feff}var  a;\n", "«\u{feff}var a;\n»"),
    ] {
        let mut fixture = Fixture::new(text);
        let edit = fixture.workspace.format("main.lox").unwrap().unwrap();
        let place = Location { file: "main.lox".into(), span: edit.span };
        assert_eq!(fixture.edited(&[place], |_| format!("«{}»", edit.text)), expected);
    }
    assert_eq!(Fixture::new("var a;\n").workspace.format("main.lox"), Ok(None));
    assert!(Fixture::new("var  a").workspace.format("main.lox").is_err());
}
