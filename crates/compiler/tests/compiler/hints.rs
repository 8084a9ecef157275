//! Advice for habits from other languages, and for characters that can't be seen.

use crate::{errors, only_error, place};

#[test]
fn a_habit_gets_one_error_with_a_hint() {
    for (source, advice) in [
        ("let a = 1;", "'var'"),
        ("for (const a = 0; a < 1; a += 1) {}", "'var'"),
        ("function f(a) { return a; }", "'fun'"),
        ("var f = function (a) { return a; };", "'fun'"),
        ("def f(a):", "'fun'"),
        ("if (a) {} elif (f(b)) { c; } else { d; }", "'else if'"),
        ("if (a && b) {}", "'and'"),
        ("if (a || b) {}", "'or'"),
        ("a++;", "+= 1"),
        ("++a;", "+= 1"),
        ("for (var a = 0; a < 1; a--) {}", "-= 1"),
        ("print 'one; two';", "double quotes"),
        ("var m = {\"a\": 1, \"b\": {}};", "#{"),
        ("{\"a\": 1}", "#{"),
        ("a === b;", "'=='"),
        ("a !== b;", "'!='"),
        ("a ** b;", "math.pow"),
        ("var a = new A();", "call the class"),
        ("class A extends B { m() { super.m(); } }", "'<'"),
        ("class A { fun m() { return this; } }", "without 'fun'"),
        ("for (a in b) {}", "for (var item in"),
        ("for (var a of b) {}", "for (var item in"),
        ("for a in b {}", "for (var item in"),
        ("if (a in b) {}", "contains"),
        ("var found = val in b;", "contains"),
        ("for (var a in b) if (a in c) {}", "contains"),
        ("for (;a in b;) {}", "contains"),
        ("while (\"a\" not in b) {}", "!items.contains"),
        ("print [f(a) for a in b];", "map"),
        ("print a is nil;", "'=='"),
        ("print a instanceof B;", "isInstance"),
        ("f(a => a);", "fun (a) =>"),
        ("# it's a comment", "'//'"),
        ("import util;", "as util"),
        ("var throw; throw 1;", "declares a variable"),
        ("print .5;", "0.5"),
        ("print 5.;", "5.0"),
        ("print 1\nprint 2;", "line before"),
    ] {
        let error = only_error(source);
        assert!(error.hint().is_some_and(|hint| hint.contains(advice)), "{source}: {error:?}");
    }
}

#[test]
fn an_escaped_quote_points_to_templates() {
    for source in [
        r#"print "say \"hi\"";"#,
        r#"print "5\"";"#,
        "print \"5\\\"\";\nprint \"next\";",
        r#"print "\"" + a + "\"";"#,
        r#"f("{\"a\": 1}");"#,
        r#"f("a\", \"b");"#,
        r#"print "\"'\"";"#,
    ] {
        let errors = errors(source);
        assert!(errors[0].hint().is_some_and(|hint| hint.contains("template")), "{errors:?}");
    }
}

#[test]
fn an_ordinary_error_has_no_hint() {
    for source in ["print;", "a b;", "@", r#"print "C:\" b;"#, r#"f("C:\"); a "b";"#] {
        assert_eq!(only_error(source).hint(), None, "{source}");
    }
}

#[test]
fn confusing_characters_are_named() {
    for (source, name, column) in [
        ("print “a; b”;", "a curly quote (U+201C)", 7),
        ("var\u{a0}a = 1;", "a non-breaking space (U+00A0)", 4),
        ("var a\u{200b}b;", "a zero-width space (U+200B)", 6),
        ("var a\u{200d}b;", "an invisible character (U+200D)", 6),
        ("a;\u{feff}", "a byte order mark (U+FEFF)", 3),
        ("a \u{2212} b;", "a typographic dash (U+2212)", 3),
        ("a;\u{1a}", "a control character (U+001A)", 3),
        ("/\0/\0 \0a\0", "UTF-16 without a byte order mark", 2),
    ] {
        let error = only_error(source);
        assert!(error.message().contains(name), "{error:?}");
        assert_eq!(place(&error).1, column, "{error:?}");
    }
}
