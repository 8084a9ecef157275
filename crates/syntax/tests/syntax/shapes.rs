//! The trees of whole and half-written code.

use cheney_syntax::{Event, NodeKind, parse, parse_snippet};

/// A leaf shows as its text, `Missing` as `?`, `Empty` as `_`, and the rest as `Kind(children)`.
fn outline(source: &str) -> String {
    let tree = parse(source);
    let mut text = String::new();
    for event in tree.root().children().flat_map(|statement| statement.walk()) {
        let (Event::Enter(node) | Event::Leave(node)) = event;
        let is_leaf = node.children().next().is_none();
        text += &match (event, node.kind()) {
            (Event::Leave(_), _) => if is_leaf { "" } else { ")" }.to_owned(),
            (_, kind) if !is_leaf => format!(" {kind:?}("),
            (_, NodeKind::Missing) => " ?".to_owned(),
            (_, NodeKind::Empty) => " _".to_owned(),
            (_, NodeKind::Error) => format!(" Error<{}>", node.text()),
            _ => format!(" {}", node.text()),
        };
    }
    text.replace("( ", "(").replace("ExpressionStatement", "Do").trim_start().to_owned()
}

#[rustfmt::skip]
const WHOLE: &[(&str, &str)] = &[
    ("a = b = -c * d + e;", "Do(Assign(a Assign(b Binary(Binary(Unary(c) d) e))))"),
    ("a or b or c ? d : e ? f : g;", "Do(Conditional(Binary(a Binary(b c)) d Conditional(e f g)))"),
    ("a.b(c)[d];", "Do(Index(Call(Property(a) Arguments(c)) d))"),
    ("print #{if: 1, -2: [3,], [a]: `${b}c${d}`};", "Print(Map(Entry(if 1) Entry(Unary(2) List(3)) Entry(ComputedKey(a) Template(b d))))"),
    ("var f = fun (a) => (a);", "Var(f Lambda(Parameters(Parameter(a)) Group(a)))"),
    ("class A < m.B { f() { super.f; } }", "Class(A Property(m) Methods(Method(f () Block(Do(super.f)))))"),
    ("if (a) b; else if (c) {} else d;", "If(a Do(b) If(c {} Do(d)))"),
    ("for (;;) break;", "For(_ _ _ break;)"),
    ("for (var i = 0; i; i) {}", "For(Var(i 0) i i {})"),
    ("for (var k, v in m) {}", "ForIn(k v m {})"),
    ("try {} catch (e) {} finally {}", "Try({} Catch(e {}) Finally({}))"),
    ("import \"a\" as a; throw a;", "Import(\"a\" a) Throw(a)"),
    ("var [a, [b], ...c] = d;", "Var(Pattern(a Pattern(b) Rest(c)) d)"),
    ("[a.b, [c], ...d] = [e];", "Do(Assign(Pattern(Property(a) Pattern(c) Rest(d)) List(e)))"),
    ("for (var k, [v] in m) {}", "ForIn(k Pattern(v) m {})"),
    ("fun f(a = b) {}", "Function(f Parameters(Parameter(a b)) {})"),
    ("try {} catch (e: m.A) {} catch {}", "Try({} Catch(e Property(m) {}) Catch({}))"),
    ("throw (a); var throw;", "Do(Call(throw Arguments(a))) Var(throw)"),
];

/// Each has one error.
#[rustfmt::skip]
const HALF_WRITTEN: &[(&str, &str)] = &[
    ("foo.", "Do(Property(foo))"),
    ("foo.\nthis.a = 1;", "Do(Property(foo)) Do(Assign(Property(this) 1))"),
    ("foo\nbar();", "Do(foo) Do(Call(bar ()))"),
    ("f(a, ", "Do(Call(f Arguments(a ?)))"),
    ("f(a,\nvar b;", "Do(Call(f Arguments(a ?))) Var(b)"),
    ("f(a., b).c;", "Do(Property(Call(f Arguments(Property(a) b))))"),
    ("f(a b, => c, d);", "Do(Call(f Arguments(a b ? Error<=> c> d)))"),
    ("fun f(a) { var b = a +", "Function(f Parameters(Parameter(a)) Block(Var(b Binary(a ?))))"),
    ("fun f(a b, c) { c; }", "Function(f Parameters(Parameter(a) Error<b> Parameter(c)) Block(Do(c)))"),
    ("fun f\nvar a;", "Function(f ? ?) Var(a)"),
    ("if (a.) { b; } else c;", "If(Property(a) Block(Do(b)) Do(c))"),
    ("if (a && b) c;", "If(a Error<&& b> Do(c))"),
    ("while (a { b; }", "While(a Block(Do(b)))"),
    ("for (var a in ) { a; }", "ForIn(a ? Block(Do(a)))"),
    ("for (a of b) {}", "For(Do(a Error<of b>) _ _ {})"),
    ("class A { f() { this. } g() {} }", "Class(A Methods(Method(f () Block(Do(Property(this)))) Method(g () {})))"),
    ("class A {\n  na\n  g() {}\n}", "Class(A Methods(Method(na ? ?) Method(g () {})))"),
    ("class A {\n  f() {}\nfun g() {}", "Class(A Methods(Method(f () {}))) Function(g () {})"),
    ("for (;; a; b) c;", "For(_ _ a Error<; b> Do(c))"),
    ("class A extends B { f() {} }", "Class(A Error<extends B> Methods(Method(f () {})))"),
    ("print `a${b.}c${d}`;", "Print(Template(Property(b) d))"),
    ("x = #{a: , b: 1};", "Do(Assign(x Map(Entry(a ?) Entry(b 1))))"),
    ("function f() { a; }\nb;", "Do(function Error(Block(Do(a)))) Do(b)"),
    (") a; b;", "Error<) a;> Do(b)"),
];

#[test]
fn whole_code_has_the_shape_of_the_grammar() {
    for (source, expected) in WHOLE {
        assert_eq!(parse(source).problems(), [], "{source}");
        assert_eq!(outline(source), *expected, "{source}");
    }
}

#[test]
fn half_written_code_keeps_its_nodes() {
    for (source, expected) in HALF_WRITTEN {
        assert_eq!(outline(source), *expected, "{source}");
        assert_eq!(parse(source).problems().len(), 1, "{source}");
    }
}

#[test]
fn only_a_snippet_may_leave_out_its_last_semicolon() {
    assert_eq!(parse_snippet("a; b").problems(), []);
    assert_eq!(parse_snippet("if (a) b").problems().len(), 1);
    assert_eq!(parse("a; b").problems().len(), 1);
}
