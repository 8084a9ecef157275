//! Renaming, which must change only what it is sure of.

use crate::fixture::{Fixture, finds};

#[test]
fn what_is_sure_is_changed() {
    for text in [
        "var a; fun f(«‸a») { var g = fun () => «a» += 1; return #{a: `${«a»}`}; }",
        "var old = clock; fun «‸clock»() {} «clock»();",
        "fun f() { var new; return new; } fun g(«‸a») { { var new; } return «a»; }",
        "import \"a.lox\" as a; class B < a.«‸A» {} fun f(it) { it.A; }\n--- a.lox\nclass «A» {}",
        "class A { «‸m»() {} } class B < A { «m»() { super.«m»(); } } class C { m() { this.m(); } }",
        "var a; fun f(«‸a» = a, b = «a») { [«a», ...b] = [b, «a»]; }",
        "var [a, [«b»]] = x; for (var [b] in «‸b») print b;",
        "class «A» {} try {} catch (A: «‸A») { print A; }",
        "class A { init() { [this.«‸x»] = [1]; } } A().«x»;",
        // No other member has the name, so any receiver that works has this one.
        "class A { init() { this.«size» = 1; } } var size; fun f(it) { it.«‸size» += 1; }",
    ] {
        finds(text, |cursor| {
            let renaming = cursor.rename("new").unwrap();
            assert_eq!(renaming.left, [], "{text}");
            renaming.changed
        });
    }
}

#[test]
fn what_is_not_sure_is_left_and_listed() {
    for text in [
        "class A { ‸m() {} } class B { m() {} } A().m(); fun f(it) { it.«m»(); } f(A());",
        "class A { ‸len() {} } fun f(it) { it.«len»() + [].len(); }",
        "class A { init() { this.‸x = 1; } } hasField(A(), «\"x\"»); print \"x\";",
        "import \"a.lox\" as a; fun g(it) { it.«f»(); } g(a);\n--- a.lox\nfun ‸f() {}",
        "class A { ‸m() {} } fun mix(Base) { class M < Base { «m»() {} } return M; }",
    ] {
        finds(text, |cursor| cursor.rename("new").unwrap().left);
    }
}

#[test]
fn a_name_that_would_change_the_program_is_refused() {
    for (text, new_name, reason) in [
        ("var ‸a;", "1x", "can't be a name"),
        ("var ‸a;", "b c", "can't be a name"),
        ("var ‸a;", "throw", "can't be a name"),
        ("var ‸a;", "", "can't be a name"),
        ("var ‸a;\nvar b;", "b", "'b' on line 2 of main.lox"),
        ("var ‸a; print str(1);", "str", "clash"),
        ("var ‸a; fun f(b) { return a; }", "b", "clash"),
        ("var b; fun f(‸a) { return b; }", "b", "clash"),
        ("fun f(‸a, b) {}", "b", "clash"),
        ("var b; fun f(‸a, c = b) {}", "b", "clash"),
        ("var [‸a, b] = x;", "b", "clash"),
        ("import \"a.lox\" as a; a.‸f;\n--- a.lox\nvar f;", "_f", "private"),
        ("class A { ‸m() {} } class B < A { f() { this.n = 1; } }", "n", "clash"),
        ("class A { ‸m() {} }", "init", "already has a meaning"),
        ("class A { ‸init() {} }", "b", "The language calls"),
        ("class A < Error { f() { this.‸message = 1; } }", "b", "library"),
        ("[].‸push(1);", "b", "library"),
        ("print ‸missing;", "b", "no name here"),
        ("class A { m() {} } class B { m() {} } fun f(it) { it.‸m(); }", "b", "Can't tell"),
    ] {
        let refusal = Fixture::new(text).ask(|cursor| cursor.rename(new_name)).expect_err(text);
        assert!(refusal.0.contains(reason), "{text}: {refusal:?}");
    }
}
