//! What `Checker` warns of, and what it must leave alone.

use cheney_vm::{Checker, Diagnostic, ErrorKind, Vm};

const SHAPES: &str = "var _secret = 1; var scale = 2; fun grow() { scale += 1; }
                      fun area(w, h) {} class Shape { init(name) {} }";

fn check(checker: &Checker, source: &str) -> Vec<Diagnostic> {
    let source = format!("import \"shapes.lox\" as shapes; {source}");
    checker.check_with("main.lox", &source, &mut |_: &str| Ok(SHAPES.to_owned())).unwrap()
}

/// Each source gives one warning, whose message or hint holds the fragment.
#[track_caller]
fn warns(cases: &[(&str, &str)]) {
    for (source, fragment) in cases {
        let warnings = check(&Checker::new(), source);
        let [warning] = &warnings[..] else { panic!("{source}: {warnings:#?}") };
        let text = format!("{} {}", warning.message(), warning.hint().unwrap_or_default());
        assert!(text.contains(fragment), "{source}: {text}");
    }
}

#[track_caller]
fn allows(sources: &[&str]) {
    for source in sources {
        assert_eq!(check(&Checker::new(), source), [], "{source}");
    }
}

#[test]
fn undefined_names() {
    warns(&[
        ("fun f(total) { return totl; }", "Nothing defines 'totl'. Did you mean 'total'?"),
        ("cuont = 1; var count;", "Did you mean 'count'?"),
        ("print `${rnage(3)}`;", "Did you mean 'range'?"),
        ("for (var item in []) {} print item;", "Nothing defines 'item'"),
        ("class A < Missing {}", "Nothing defines 'Missing'"),
        ("var a = null;", "Did you mean 'nil'?"),
        ("print area;", "Nothing defines 'area'"),
        ("_sort([]);", "Nothing defines '_sort'"),
        ("main();\nfun main() {}", "only on line 2"),
    ]);
    allows(&[
        "fun f() { return later; } var g = fun () => later; class A { m() { later = 1; } } var later;",
        "var old = clock; fun clock() {}",
        "var x = 1; print x; var x = 2;",
    ]);
}

#[test]
fn counts_of_arguments() {
    warns(&[
        ("fun f(a) {} f(1, 2);", "'f' takes 1 argument, but is given 2."),
        ("fun g() { f(); } fun f(a, b) {}", "takes 2 arguments, but is given 0"),
        ("{ var f = fun (a) => a; f(); }", "'f' takes 1 argument"),
        ("fun f() {} f(); fun f(a) {} f();", "'f' takes 1 argument"),
        ("class A {} A(1);", "'A' takes no arguments"),
        ("class A { init(a) {} } class B < A {} B();", "'B' takes 1 argument"),
        ("class B < shapes.Shape { init() { super.init(); } }", "'init' takes 1 argument"),
        ("class Oops < Error {} throw Oops();", "'Oops' takes 1 argument"),
        ("shapes.area(1);", "'area' takes 2 arguments"),
        ("range();", "1 to 3 arguments"),
        ("str(1, 2);", "'str' takes 1 argument"),
        ("var root = math.sqrt; root();", "'root' takes 1 argument"),
        ("var m = #{}; m.get();", "1 or 2 arguments"),
        ("[].reduce(fun (a, b) => a);", "'reduce' takes 2 arguments"),
        ("(fun (a) {})();", "This function takes"),
    ]);
    allows(&[
        "fun f(a) {} fun swap() { f = fun () {}; } f();",
        "fun f() {} f(); fun g() { f(); } fun f(a) {} f(1);",
        "str(1); fun str(a, b) {} str(1, 2);",
        "fun g(f) { f(1, 2); } fun f() {}",
        "{ fun f(a) {} f = clock; f(); }",
        "class A { m(a) { this.m(); } } class B < A { m() {} }",
        "fun make(Base) { class B < Base {} return B(1, 2); }",
    ]);
}

#[test]
fn missing_members() {
    warns(&[
        ("shapes.aera(1, 2);", "Module 'shapes.lox' has no member 'aera'. Did you mean 'area'?"),
        ("print shapes._secret;", "private"),
        ("print math.sqr(2);", "Module 'math' has no member 'sqr'"),
        ("var xs = []; fun f() { xs.append(1); }", "no method 'append'. Did you mean 'push'?"),
        ("var m = #{name: 1}; print m.name;", "[\"name\"]"),
        ("print `a${1}`.length;", "A string has no method 'length'"),
    ]);
    allows(&[
        "print shapes.scale + math.pi;",
        "fun f(math) { return math.anything; }",
        "var xs = []; xs = Error(1); print xs.message;",
    ]);
}

#[test]
fn results_of_builtins() {
    warns(&[
        ("print `a b`.split().length;", "A list has no method 'length'"),
        ("var name = str(1); print name.uper();", "Did you mean 'upper'?"),
        ("var name = `a`; name.upper();", "The result of 'upper' is not used."),
        ("Error(`not thrown`);", "The result of 'Error' is not used."),
        ("fun root(x) { math.sqrt(x); }", "The result of 'sqrt' is not used."),
        ("try { clock(); } catch { math.abs(1); }", "The result of 'abs' is not used."),
    ]);
    allows(&[
        "print [].pop().anything; print json.parse(`1`).anything;",
        "var xs = [1]; xs.pop(); xs.map(str); math.random(); json.parse(`1`); Regex(`a`);",
        "try { math.sqrt(`a`); } catch (e) { print e; }",
        "fun fails(f) {} fails(fun () { chr(-1); });",
        "fun f(x) { x.upper(); }",
        "class Oops < Error { init() { super.init(`oops`); } }",
    ]);
}

#[test]
fn unused_locals() {
    warns(&[
        ("fun f() { var a = 1; }", "'a' is never used"),
        ("fun f() { var a; a = 1; }", "'a' is never read"),
        ("{ fun helper() {} }", "'helper' is never used"),
        ("{ class A {} }", "'A' is never used"),
        ("fun f() { var a = 1; { var a = 2; print a; } }", "'a' is never used"),
    ]);
    allows(&[
        "var global; fun f(parameter) { var _kept = []; }",
        "for (var i, x in range(3)) try {} catch (e) {}",
        "fun f() { var a = 1; return fun () => a += 1; }",
        "fun f() { var held = []; gc.collect(); held = nil; }",
    ]);
}

#[test]
fn code_that_cannot_be_reached() {
    warns(&[
        ("fun f() {\nreturn;\nprint 1; print 2; }", "past the statement on line 2"),
        ("for (var x in []) { continue; print x; }", "can't be reached"),
        ("fun f(a) { if (a) return; else if (!a) throw 1; else { return; } f(a); }", "reached"),
        ("while (true) { while (true) break; } print 1;", "reached"),
        ("fun f() { try { return; } catch { throw 1; } print 1; }", "reached"),
        ("fun f() { try { f(); } finally { return; } print 1; }", "reached"),
    ]);
    allows(&[
        "fun f(a) { if (a) return; else if (!a) return; print 1; }",
        "for (;;) { try { if (clock() > 1) break; } finally {} } print 1;",
        "while (true) { try { throw 1; } finally { break; } } print 1;",
        "fun f() { try { throw 1; } catch {} while (f()) return; for (var x in []) return; f(); }",
        "if (false) print 1;",
    ]);
}

#[test]
fn escapes_and_holes_in_plain_strings() {
    warns(&[
        (r#"fun f(line) { return line.split("\t"); }"#, "`\\t`"),
        (r#"[].join(",\n");"#, "\\n is two characters"),
        (r#"print "a".replace("\r\n", " ");"#, "no escapes"),
        (r#"io.write("done\n");"#, "no escapes"),
        (r#"print "a" + "\t" + "b";"#, "no escapes"),
        (r#"var x; print "x is ${x}";"#, "'x' is not filled in"),
        (r#"class A { m() { return "${HOME} ${ this.size }"; } }"#, "'this' is not filled in"),
    ]);
    allows(&[
        r#"print ["a".split(`\t`), "a".split("\"), "a".split(`\\n`)];"#,
        r#"print "C:\new\n"; print "use \n to end a line"; io.readFile("C:\temp");"#,
        r#"print "a".replace("\n", `\n`).replace(`\t`, "\t").contains("\n");"#,
        r#"fun f(x) { return x; } print "${x} ${HOME} ${} ${f"; print `\${f}`;"#,
        r#"var name = "Ada"; print "Dear ${name}".replace("${name}", name);"#,
    ]);
}

#[test]
fn functions_that_are_not_called() {
    warns(&[
        ("fun f(xs) { return xs.len == 0; }", "Write 'len()'"),
        ("fun f(a, i) { return i < a.items.len; }", "Write 'len()'"),
        ("class A { init() { this.len = 0; } } var xs = []; print xs.len - 1;", "Write 'len()'"),
        ("print math.random < 0.5;", "Write 'random()'"),
    ]);
    allows(&[
        "fun f(xs) { return xs.len() == 0 or xs.len == nil or xs.size > 0; }",
        "class Rope { init() { this.len = 0; } } fun f(rope) { return rope.len == 0; }",
        "fun f(g) { return g == clock; }",
    ]);
}

#[test]
fn index_of_never_gives_minus_one() {
    for test in ["!= -1", "== -1", "> -1", ">= 0", "< 0"] {
        warns(&[(&format!("fun f(xs) {{ return xs.indexOf(1) {test}; }}"), "never -1")]);
    }
    warns(&[
        ("fun f(xs) { return 0 <= xs.indexOf(1); }", "never -1"),
        ("fun f(s) { var at = s.indexOf(1); return at == -1; }", "never -1"),
    ]);
    allows(&[
        "fun f(xs) { return xs.indexOf(1) != nil and xs.indexOf(1) > 0 or xs.indexOf(1) == 0; }",
        "fun f(xs) { return (xs.indexOf(1) or -1) == -1; }",
        "fun f(xs) { var at = xs.indexOf(1); while (at >= 0) at -= 1; }",
        "class Deck { indexOf(card) { return -1; } } fun f(deck) { return deck.indexOf(1) == -1; }",
    ]);
}

#[test]
fn members_that_an_instance_lacks() {
    let till = "class Till { init() { this.total = 0; this.items = []; } add(x) { return this; } }";
    let cases = [
        ("Till().ad(1);", "Till has no method 'ad'. Did you mean 'add'?"),
        ("var till = Till(); fun f() { till.empty(); }", "no method 'empty'"),
        ("var till; fun f() { till.empty(); } till = Till();", "no method 'empty'"),
        (
            "print Till().add(1).totl;",
            "Nothing stores the field 'totl' of Till. Did you mean 'total'?",
        ),
        ("fun make() { return Till(); } make().add();", "'add' takes 1 argument"),
        (
            "class Shop { init() { this.till = Till(); } f() { this.till.items.append(1); } }",
            "'push'",
        ),
        (
            "class Big < Till { f() { return fun () => this.nope; } } print Big;",
            "field 'nope' of Big",
        ),
        ("class Big < Till { f() { super.empty(); } }", "Till has no method 'empty'"),
        ("class Big < Till { f() { super.add(); } }", "'add' takes 1 argument"),
        ("class Big < Till { f() { this.add(1, 2); } }", "'add' takes 1 argument"),
        (
            "class Big < Till { f() { this.totl = 1; } } print Till().total;",
            "never read. Did you mean 'total'?",
        ),
        ("class Big < Till { more() {} } Till().more();", "no method 'more'"),
        ("class Other { init() { this.nope = 1; } } print Till().nope;", "field 'nope'"),
        ("shapes.Shape(1).draw();", "Shape has no method 'draw'"),
        ("class Oops < Error {} print Oops(1).mesage;", "Did you mean 'message'?"),
        ("class Big < Till { f() { return total; } }", "Did you mean 'this.total'?"),
    ];
    for (source, fragment) in cases {
        warns(&[(&format!("{till} {source}"), fragment)]);
    }
    for source in [
        "class A { f() { return this.g() + this.x; } } class B < A { init() { this.x = 1; } g() {} } B();",
        "class Abstract { f() { return this.area() + this.name; } } print isInstance(1, Abstract);",
        "fun tag(it) { it.label = 1; } print Till().label;",
        "var till = Till(); till.hook = clock; till.hook();",
        "fun mixin(Base) { class M < Base { extra() { this.any(); } } return M; }
         class A { f() { this.extra(); } } mixin(A)().f();",
        "var it = Till(); it = Error(1); print it.message;",
        "var till = Till(); if (hasField(till, `note`)) print till.note;",
        "try { Till().nope; } catch (e) { print e.anything; }",
        "fun f(till) { return till.nope; } f(Till());",
        "class Oops < Error { f() { return this.message + this.trace; } } Oops(1).f();",
        "class P { init() { this.minX = 0; this.item = 0; } f() { this.minY = 1; this.items = 2; } }",
        "class A { init() { this.v = []; } f() { return this.v.add(1); } } A().v = Till();",
        "class A { n() { return 0; } f() { if (this.n()) print 1; } } class B < A { n() {} } B();",
    ] {
        allows(&[&format!("{till} {source}")]);
    }
}

#[test]
fn classes_in_a_cycle_or_a_long_line_are_left_alone() {
    let line: String = (1..200).map(|n| format!("class C{n} < C{} {{}}", n - 1)).collect();
    allows(&[
        "fun f() { class A < B { m() { this.x(); } } return A; } var B = f();",
        &format!("class C0 {{ m() {{}} }} {line} C199().m();"),
    ]);
    warns(&[("class A < B {} class B < A {} A().m();", "'B' is used before it is defined")]);
}

#[test]
fn things_that_are_given_twice() {
    warns(&[
        ("class A { m() {}\nm(a) {} }", "'m' is declared twice. This replaces the one on line 1."),
        ("fun f() { f(); } print 1; fun f() {}", "'f' is declared twice"),
        ("class A {} class A {}", "'A' is declared twice"),
        ("print #{a: 1, \"a\": 2};", "The key \"a\" is given twice"),
        ("print #{16: 1, 0x10: 2};", "given twice"),
    ]);
    allows(&[
        "fun f() {} fun g() { f(); } g(); fun f() {}",
        "fun f() {} var old = f; fun f() { old(); }",
        "print #{1: 1, -1: 2, \"1\": 3, nil: 4, \"nil\": 5, [clock()]: 6, [clock()]: 7};",
    ]);
}

#[test]
fn conditions_and_comparisons_with_one_answer() {
    warns(&[
        ("fun f(xs) { return xs == []; }", "always false. To tell whether one is empty"),
        ("fun f(m) { return #{a: 1} != m; }", "always true. To compare what they hold"),
        ("var n = 1; print n == `1`;", "A number never equals a string"),
        ("fun f(xs) { if (xs.len()) print 1; }", "This is a number, so it is always true."),
        ("fun f(a, xs) { while (a and !xs.len()) {} }", "always true"),
        ("var n = 3; while (n) n -= 1;", "Even 0 counts as true"),
        ("fun f(n) { return n % 2 ? 1 : 0; } f(1);", "always true"),
        ("print str(1).trim() or `none`;", "This is a string"),
        ("var n; if (n = 1) print n;", "To compare, write '=='."),
        ("class A { ok() {} } if (A().ok) print 1;", "Write 'ok()'."),
    ]);
    allows(&[
        "while (1) { if (``) break; } print 1 == `1`;",
        "fun f(xs) { if (xs.indexOf(1) and num(`1`)) print xs.len() > 0 and 1 or 2; }",
        "var n; fun f() { n = 1; } if (n) print n or 2;",
        "class Rope { len() {} } fun f(rope) { if (rope.len()) print 1; }",
        "class A { init() { this.next = nil; } f() { if (this.next) this.next = []; } }",
    ]);
}

#[test]
fn operations_that_always_fail() {
    warns(&[
        ("print `n = ` + 1;", "'+' always fails on a string and a number. Use a template"),
        ("fun f(xs) { return `n = ` + xs.len(); }", "always fails"),
        ("var total = 0; total += `1`;", "'+=' always fails on a number and a string"),
        ("print `-` * 3;", "Use 'repeat'."),
        ("print [1] + [2];", "Use 'concat'"),
        ("print 1 < 2 < 3;", "on a bool and a number"),
        ("print [3, 1].sort()[0];", "'sort' gives nil"),
        ("fun f(xs) { var sorted = xs.sort(); return sorted; } f([]);", "'sort' gives nil"),
    ]);
    allows(&[
        "fun f(a) { return `n = ` + a; } f(1);",
        "try { print `a` + 1; } catch {}",
        "var xs = []; [1].forEach(fun (x) => xs.push(x)); assertEqual(xs.sort(), nil);",
        // A module may be given objects of classes that it never sees.
        "fun f(stack, v) { var top = stack.push(1); return (v * 2).length() + top; }",
    ]);
}

#[test]
fn a_hosts_names_can_be_declared() {
    let mut vm = Vm::new().unwrap();
    vm.register("range", |a: f64, b: f64, c: f64, d: f64| a + b + c + d).unwrap();
    vm.set_global("level", 3).unwrap();
    let checker = Checker::new().declare_from(&vm).declare("world").declare_function("find", 1..=2);
    let source = "range(1, 2, 3, level); print world.rows.len == find(1).indexOf(2) < 0;
                  var row = find(1, 2); print row.len > 0; fun f(it) { return it.len > 0; }";
    assert_eq!(check(&checker, source), []);
    let messages: Vec<_> =
        check(&checker, "range(1); find();").iter().map(|it| it.to_string()).collect();
    assert_eq!(
        messages,
        [
            "[line 1] Warning at 'range': 'range' takes 4 arguments, but is given 1.",
            "[line 1] Warning at 'find': 'find' takes 1 or 2 arguments, but is given 0.",
        ]
    );
    vm.register_in("math", "twice", |x: f64| 2.0 * x).unwrap();
    let extended =
        check(&Checker::new().declare_from(&vm), "math.twice(math.pi); math.twice(); math.twic;");
    let messages: Vec<_> = extended.iter().map(Diagnostic::message).collect();
    assert_eq!(
        messages,
        ["'twice' takes 1 argument, but is given 0.", "Module 'math' has no member 'twic'."]
    );
    // A module sees what is registered, and not the globals.
    let loader = &mut |_: &str| Ok("print world + level;".to_owned());
    let warnings = checker.check_with("main.lox", "import \"a.lox\" as a;", loader).unwrap();
    assert_eq!((warnings.len(), warnings[0].location().to_string()), (1, "a.lox:1:15".into()));
    assert_eq!(checker.check("main.lox", "print;").unwrap_err().kind(), ErrorKind::Compile);
}

#[test]
fn long_chains_need_no_stack_and_warnings_have_a_limit() {
    let chains = format!(
        "fun f(a) {{ {} return; {} print a{}; print a{}; }}",
        "if (a) return; else ".repeat(20_000),
        "{".repeat(250) + &"}".repeat(250),
        ".indexOf(1)".repeat(20_000),
        " + a".repeat(20_000),
    );
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let warnings = thread.spawn(move || check(&Checker::new(), &chains)).unwrap().join().unwrap();
    assert_eq!(warnings.len(), 1);
    let warnings = check(&Checker::new(), &"missing;".repeat(20_000));
    assert_eq!(warnings.len(), 101);
    assert!(warnings[100].to_string().contains("Warning: Too many warnings"));
}

#[test]
fn defaults_patterns_and_the_classes_of_clauses_are_followed() {
    warns(&[
        ("fun f(a, b = 1) {} f();", "takes 1 or 2 arguments, but is given 0"),
        ("fun f(a = a) {} f();", "Nothing defines 'a'"),
        ("var [a, ...b] = [1, 2]; b.append(a);", "no method 'append'"),
        ("[nope] = [1];", "Nothing defines 'nope'"),
        ("try { print 1; } catch (e: Missing) { print e; }", "Nothing defines 'Missing'"),
        ("class A { m() {} } try { throw A(); } catch (e: A) { e.m(1); }", "but is given 1"),
        ("var [a, b] = [1];", "The list has 1 item, but the pattern needs 2."),
        ("var a; [a, ...a] = [];", "0 items, but the pattern needs at least 1."),
        ("var [a, b] = #{};", "A map can't be unpacked"),
        ("class A < IoError {} try {} catch (e: Error) {} catch (e: A) {}", "can't be reached"),
        ("class A {} class B < A {} try {} catch (e: A) {} catch (e: B) {}", "can't be reached"),
    ]);
    allows(&[
        "fun f(a, b = a) { return b.len(); } print f([]) + f(1, \"b\");",
        "fun f(a = 1) { return a.upper(); } print f(\"a\");",
        "var a = 1; var b = 2; [a, ...b] = [\"x\"]; print a.upper() + str(b.len());",
        "class A { init() { [this.x, [this.y]] = [1, [2]]; } } print A().x + A().y;",
        "class A { init() { this.x = 1; } } var a = A(); [a.x] = [\"s\"]; print a.x.upper();",
        "for (var [k, v] in [[1, 2]]) print k + v;",
        "var [str, ...rest] = [str(1), 2, 3]; var [a, b] = str.split(\",\");",
        "class A < Error {} try {} catch (e: A) {} catch (e: IoError) { print e.kind; } catch (e: Error) {}",
        "class A < IoError {} try {} catch (e: IoError) { print e.more; } print A(\"\").kind;",
    ]);
}
