//! Messages, their places, and recovery.

use cheney_compiler::Mode;

use crate::{compile_in, errors, module, numbered, only_error, place, short_forms};

/// Each source has one error, on line 1.
#[rustfmt::skip]
const SINGLE_ERRORS: &[(&str, &str)] = &[
    ("print 1", " at end: Expect ';' after value."),
    ("f() g();", " at 'g': Expect ';' after expression."),
    ("var a = 1 2;", " at '2': Expect ';' after variable declaration."),
    ("var this = 1;", " at 'this': Expect variable name."),
    ("fun f() { return 1 }", " at '}': Expect ';' after return value."),
    ("(1;", " at ';': Expect ')' after expression."),
    ("f(1;", " at ';': Expect ')' after arguments."),
    ("a.1;", " at '1': Expect property name after '.'."),
    ("{ var a;", " at end: Expect '}' after block."),
    ("if a) b;", " at 'a': Expect '(' after 'if'."),
    ("if (a b) print 1; else print 2;", " at 'b': Expect ')' after condition."),
    ("while a { b; }", " at 'a': Expect '(' after 'while'."),
    ("for a;", " at 'a': Expect '(' after 'for'."),
    ("for (;a b; c) { break; }", " at 'b': Expect ';' after loop condition."),
    ("for (;;a b) {}", " at 'b': Expect ')' after for clauses."),
    ("for (;;) fun f() {}", " at 'fun': Expect expression."),
    ("fun 1() { return; }", " at '1': Expect function name."),
    ("fun f { }", " at '{': Expect '(' after function name."),
    ("fun f(1) {}", " at '1': Expect parameter name."),
    ("fun f() => 1;", " at '=>': Expect '{' before function body."),
    ("class { m() { this; } }", " at '{': Expect class name."),
    ("class A;", " at ';': Expect '{' before class body."),
    ("class A < 1 { m() { super.m(); } }", " at '1': Expect superclass name."),
    ("class A { 1 m() {} }", " at '1': Expect method name."),
    ("class A { m() {} var a; print a; }", " at 'var': Expect method name."),
    ("class A { m() {}", " at end: Expect '}' after class body."),
    ("class A { m() { this = 1; } }", " at '=': Invalid assignment target."),
    ("f() += 1;", " at '+=': Invalid assignment target."),
    ("a ? b : c = 1;", " at '=': Invalid assignment target."),
    ("fun f() { this; }", " at 'this': Can't use 'this' outside of a class."),
    ("class A < B { m() { class C { m() { super.m; } } } }", " at 'super': Can't use 'super' in a class with no superclass."),
    ("class A { init() { return 1; } }", " at 'return': Can't return a value from an initializer."),
    ("{ return; }", " at 'return': Can't return from top-level code."),
    ("{ var a = [a]; }", " at 'a': Can't read local variable in its own initializer."),
    ("{ var a = ; print a; }", " at ';': Expect expression."),
    ("for (var a, a in b) {}", " at 'a': Already a variable with this name in this scope."),
    ("{ class A < A {} }", " at 'A': A class can't inherit from itself."),
    ("a ? b;", " at ';': Expect ':' after then branch of '?'."),
    ("[1 2];", " at '2': Expect ']' after list items."),
    ("[,];", " at ',': Expect expression."),
    ("a[1;", " at ';': Expect ']' after index."),
    ("{ x = #{a 1}; y; }", " at '1': Expect ':' after map key."),
    ("x = #{+: 1};", " at '+': Expect map key."),
    ("x = #{[a: 1};", " at ':': Expect ']' after map key."),
    ("{ x = #{a: 1; y; }", " at ';': Expect '}' after map entries."),
    ("`a${b c}d`;", " at 'c': Expect '}' after template expression."),
    ("`a${}b`;", " at '}': Expect expression."),
    (r"`\q`;", ": Invalid escape sequence."),
    (r"`\u{d800}${a}`;", ": Invalid Unicode escape."),
    (r"`\u{1234567}`;", ": Invalid Unicode escape."),
    ("`a", ": Unterminated template."),
    ("/* a", ": Unterminated comment."),
    ("f(a @ b);", ": Unexpected character."),
    ("break;", " at 'break': Can't use 'break' outside of a loop."),
    ("while (a) { fun f() { continue; } }", " at 'continue': Can't use 'continue' outside of a loop."),
    ("while (a) break 1;", " at '1': Expect ';' after 'break'."),
    ("throw 1 2;", " at '2': Expect ';' after thrown value."),
    ("try {} a;", " at 'a': Expect 'catch' or 'finally' after try block."),
    ("try {} catch e {}", " at 'e': Expect '(' after 'catch'."),
    ("try {} catch (e f) {} finally {}", " at 'f': Expect ')' after catch variable."),
    ("import \"a\";", " at ';': Expect 'as' after import path."),
    ("{ import \"a\" as a; }", " at 'import': Can't import outside of top-level code."),
    ("if (a) import \"a\" as a;", " at 'import': Can't import outside of top-level code."),
    ("f(fun () { a b; }, 2);", " at 'b': Expect ';' after expression."),
    ("f(a b, fun () { return 1; }, 2);", " at 'b': Expect ')' after arguments."),
    ("}", " at '}': Expect expression."),
];

#[test]
fn each_mistake_gives_one_error() {
    for (source, expected) in SINGLE_ERRORS {
        assert_eq!(short_forms(&errors(source)), [format!("[line 1] Error{expected}")], "{source}");
    }
}

#[test]
fn errors_of_every_kind_come_in_order() {
    let source = "return;\nvar a = 1\nvar b = @;\nfun f(a b) {\n  print;\n}\nclass A {\n  m( {}\n  n() { super.n(); }\n}\n\"";
    assert_eq!(
        short_forms(&errors(source)),
        [
            "[line 1] Error at 'return': Can't return from top-level code.",
            "[line 3] Error at 'var': Expect ';' after variable declaration.",
            "[line 3] Error: Unexpected character.",
            "[line 4] Error at 'b': Expect ')' after parameters.",
            "[line 5] Error at ';': Expect expression.",
            "[line 8] Error at '{': Expect parameter name.",
            "[line 9] Error at 'super': Can't use 'super' in a class with no superclass.",
            "[line 11] Error: Unterminated string.",
        ]
    );
}

#[test]
fn there_may_be_255_arguments_and_parameters() {
    let names = |count| numbered(count, |index| format!("a{index},"));
    module(&format!("fun f({0}) {{ f({0}); }}", names(255)));
    assert_eq!(
        short_forms(&errors(&format!("fun f({0}) {{ f({0}); }}", names(300)))),
        [
            "[line 1] Error at 'a255': Can't have more than 255 parameters.",
            "[line 1] Error at 'a255': Can't have more than 255 arguments.",
        ]
    );
}

#[test]
fn places_count_code_points() {
    let source = "/* é\n */ print \"😀\" größe;";
    let error = only_error(source);
    assert_eq!(place(&error), (2, 15, 5));
    assert_eq!(error.file(), "test.lox");
    assert_eq!(&**error.source_text().unwrap(), source);
    assert_eq!(place(&only_error("print\n  `a\nb\\q`;")), (3, 2, 2));
}

#[test]
fn only_an_early_end_is_incomplete() {
    let incomplete = |source| {
        let errors = compile_in(Mode::Eval, source).unwrap_err();
        errors.iter().all(|error| error.is_incomplete())
    };
    for source in [
        "1 +",
        "f(1,",
        "{ { a;",
        "\"a",
        "`a${b",
        "`a${b}",
        "/*",
        "class A",
        "class A { m() {",
        "try {}",
        "try {} finally",
        "if (a) b",
        "for (;;",
        "#{a:",
        "var a = 1",
    ] {
        assert!(incomplete(source), "{source}");
    }
    for source in ["1 + )", "{ a b", "@", "return 1", "}"] {
        assert!(!incomplete(source), "{source}");
    }
}

#[test]
fn no_new_word_is_reserved() {
    module("var try; var catch; var finally; var import; var as; var in; try = import(as, in);");
    module("fun f() { break; continue(); throw.a = 1; } var break; fun continue(throw) {}");
    module("try {} catch (e) {} finally = 1; for (var in in in) {}");
    module("class A { throw() { throw 1; } }");
}
