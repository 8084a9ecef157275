//! Definitions, references and symbols.

use cheney_editor::Symbol;

use crate::fixture::{Fixture, finds};

#[test]
fn definitions() {
    for text in [
        "var a; fun f(«a») { { var a; } return ‸a; }",
        "var «x»; for (var x in x‸) {}",
        "print `😀`;\r\nprint \"😀é\"; var «é» = \"😀\"; print é‸;\r\n",
        "\u{feff}var «a»; ‸a;",
        "class A { «m»() {} } class B < A { f() { super.‸m(); } m() {} } class C { m() {} }",
        "class A { «m»() { this.m‸(); } } class B < A { «m»() {} }",
        "class A { f() { this.x = 2; } init() { this.«x» = 1; } } A().‸x;",
        "class A { «m»() {} } class B { «m»() {} } fun f(it) { it.‸m(",
        "import \"lib/a.lox\" as a; a.b.‸f();\n--- lib/a.lox\nimport \"../b.lox\" as b;\n--- b.lox\nfun «f»() {}",
        "import \"a.‸lox\" as a;\n--- a.lox\n«»var x;",
        "var old = ‸clock; fun clock() {}",
        "var [clock, old] = [1, ‸clock];",
        "var «a»; fun f(a = ‸a) {}",
    ] {
        finds(text, |cursor| cursor.definitions());
    }
}

#[test]
fn references() {
    for text in [
        "var «a»; fun f(a) { return a; } print `${«‸a»}` + #{a: «a»}.a;",
        "import \"a.lox\" as a; a.«f»(); fun f() {}\n--- a.lox\nfun «f‸»() { «f»(); }
--- other.lox\nimport \"a.lox\" as b; var alias = b; alias.«f»;\n--- apart.lox\nfun g(it) { it.f(); }",
        "class A { «‸m»() {} } class B { m() {} } A().«m»(); B().m(); fun f(it) { it.«m»(); }",
        "math.«‸abs»(1); math.«abs»(2); fun abs() {}",
    ] {
        finds(text, |cursor| cursor.references(true));
    }
    finds("var a; «‸a» = 1;", |cursor| cursor.references(false));
}

#[test]
fn symbols() {
    fn outline(symbols: &[Symbol]) -> String {
        symbols
            .iter()
            .map(|it| format!("{:?} {}({})", it.kind, it.name, outline(&it.children)))
            .collect()
    }
    let text = "var a; var f = fun () {}; class Cart { init() { this.n = 0; this.n = 1; } addItem() {} } fun g( var";
    let mut fixture = Fixture::new(text);
    assert_eq!(
        outline(&fixture.workspace.symbols("main.lox").unwrap()),
        "Variable a()Function f()Class Cart(Method init()Field n()Method addItem())Function g()"
    );
    let mut patterns =
        Fixture::new("var [a, ...b] = []; class C { init(p) { [this.x] = this.y; } }");
    assert_eq!(
        outline(&patterns.workspace.symbols("main.lox").unwrap()),
        "Variable a()Variable b()Class C(Method init()Field x())"
    );
    let found = fixture.workspace.search(&["main.lox".to_owned()], "ADi");
    let found: Vec<_> = found.iter().map(|it| (&*it.name, it.container.as_deref())).collect();
    assert_eq!(found, [("addItem", Some("Cart"))]);
}
