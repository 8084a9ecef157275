//! Source and data, saved as other systems save them.

use crate::sandbox::Sandbox;

/// The text as it is, with CRLF, with a byte order mark, and with both.
fn utf8_forms(text: &str) -> [String; 4] {
    let crlf = text.replace('\n', "\r\n");
    [text.to_owned(), format!("\u{feff}{text}"), format!("\u{feff}{crlf}"), crlf]
}

#[test]
fn source_means_the_same_however_it_was_saved() {
    let forms = utf8_forms("#!/usr/bin/env vm\nvar é = \"a\nb😀\";\nprint é.len();\n -é;\n");
    let utf16 = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|order| forms[2].encode_utf16().flat_map(order).collect());
    for bytes in forms.map(String::into_bytes).into_iter().chain(utf16) {
        let outcome = Sandbox::with(bytes).vm("main.lox").ends(70, &["main.lox:5:2", " -é;\n"]);
        assert_eq!(outcome.stdout, "4\n");
    }
}

#[test]
fn bad_characters_in_source_are_named_with_their_place() {
    Sandbox::with(b"\nprint \"caf\xe9\";").vm("main.lox").ends(65, &["UTF-8", "0xE9", ":2:11"]);
    for (source, cause) in [("print “a”;", "curly"), ("print \u{a0}1;", "non-breaking")] {
        let outcome = Sandbox::with(source).vm("main.lox").ends(65, &["main.lox:1:7"]);
        assert!(outcome.stderr.to_lowercase().contains(cause), "{}", outcome.stderr);
    }
}

#[test]
fn data_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::with(
        r#"var text = io.readFile("data");
           print text.lines();
           print json.parse(text);
           print [io.readLine(), io.readLine(), io.readLine()];"#,
    );
    for form in utf8_forms("[1,\n2]\n") {
        let outcome = sandbox.write("data", &form).input(&form).vm("main.lox");
        outcome.prints("[\"[1,\", \"2]\"]\n[1, 2]\n[\"[1,\", \"2]\", nil]\n");
    }
}

#[test]
fn undecodable_data_raises_an_error_that_names_the_cause() {
    for call in ["io.readFile(\"data\")", "io.readLine()", "io.readAll()"] {
        let sandbox = Sandbox::with(format!("{call};"));
        sandbox.write("data", b"caf\xe9\n").input(b"caf\xe9\n").vm("main.lox").ends(70, &["UTF-8"]);
    }
}

#[test]
fn a_bare_carriage_return_ends_a_line_of_input() {
    let sandbox = Sandbox::with(
        r#"for (var i in range(7)) try { print [io.readLine()]; } catch { print "undecodable"; }"#,
    );
    let outcome = sandbox.input(b"a\r\r\nb\r\xe9\rc\r\r").vm("main.lox");
    outcome.prints("[\"a\"]\n[\"\"]\n[\"b\"]\nundecodable\n[\"c\"]\n[\"\"]\n[nil]\n");
}
