//! Completion, hover and signatures.

use cheney_editor::Rank;

use crate::fixture::Fixture;

const TILL: &str = "// Counts money.
class Till {
  init(start) {
    this.total = start; // In cents.
    this.items = [];
  }
  /* Adds a sale.
   * It gives the till. */
  add(price, count) { return this; }
}
";

fn offers(text: &str, most: Rank) -> String {
    let found = Fixture::new(text).ask(|cursor| cursor.completions());
    let names = found.iter().filter(|it| it.rank <= most).map(|it| &*it.item.name);
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn variables_that_are_in_scope_come_nearest_first() {
    for (text, expected) in [
        ("var z; fun f(b) { var a; { var gone; } ‸ var later; }", "a b f z"),
        ("fun f(b) { var a; }‸", "f"),
        ("fun f(b) { for (var i, x in b) { print x + ‸", "b i x f"),
        ("fun f(b) { var a; ‸", "a b f"),
        ("fun f(a) { for (var x in ‸) {} }", "a f"),
        ("[].map(fun (item) => ‸);", "item"),
        ("var a; fun f(a) { try {} catch (e) { print `${e‸}`; } }", "a e f"),
        ("‸ var a;", "a"),
        ("fun f(a, b = ‸, c = 1) {}", "a f"),
        ("fun f(p) { var [a, [b], ...c] = p; [a, ‸] = p; }", "a b c p f"),
        ("class A {} fun f() { try {} catch (e: ‸) {} }", "A"),
    ] {
        assert_eq!(offers(text, Rank::Own), expected, "{text}");
    }
    let all = offers("pr‸", Rank::Keyword);
    assert!(all.contains(" math ") && all.contains(" print ") && !all.contains("_sort"), "{all}");
}

#[test]
fn members_follow_the_class_of_the_receiver() {
    for text in [
        "Till(1).‸",
        "var till = Till(1);\nif (till.add(1, 2).a‸",
        "fun f(till) { till.‸ } f(Till(1));",
        "class Shop { init() { this.till = nil; } open() { this.till = Till(0); this.till.‸\nprint 1; } }",
        "class Big < Till { init() { print `${this.‸}`; } }",
    ] {
        assert_eq!(offers(&format!("{TILL}{text}"), Rank::Keyword), "add items total", "{text}");
    }
    assert_eq!(offers(&format!("{TILL}class B < Till {{ f() {{ super.‸"), Rank::Own), "add init");
    assert!(offers(&format!("{TILL}Till(1).items.‸"), Rank::Declared).starts_with("all any clear"));
    assert_eq!(offers("json.‸", Rank::Keyword), "parse stringify");
    assert_eq!(offers("try {} catch (e) { e.‸ }", Rank::Keyword), "message trace");
    assert_eq!(offers("try {} catch (e: IoError) { e.‸ }", Rank::Keyword), "kind message trace");
    let caught = format!("{TILL}try {{}} catch (e: Till) {{ e.‸ }}");
    assert_eq!(offers(&caught, Rank::Keyword), "add items total");
    assert_eq!(offers("Regex(`a`).find(`a`).‸", Rank::Keyword), "end group groups start text");
    let module = "import \"a.lox\" as a; a.‸\n--- a.lox\nvar _own; fun f() {} class C {";
    assert_eq!(offers(module, Rank::Keyword), "C f");
    let unknown = offers(&format!("{TILL}fun f(it) {{ it.‸ }}"), Rank::Keyword);
    assert!(unknown.starts_with("add items total ") && unknown.contains("upper"), "{unknown}");
}

#[test]
fn nothing_is_offered_in_text_or_for_a_new_name() {
    for text in [
        "// a.‸",
        "/* ‸ */",
        "print \"a.‸\";",
        "print `‸${1}`;",
        "\"a‸",
        "1.‸",
        "var ‸",
        "fun f(a‸) {}",
        "var [a, ‸",
        "for (var [a, ...‸] in []) {}",
    ] {
        assert_eq!(offers(text, Rank::Keyword), "", "{text}");
    }
}

#[test]
fn hover_shows_a_signature_or_a_type_and_the_help() {
    for (text, label, help) in [
        ("Ti‸ll(1);", "class Till(start)", "Counts money."),
        ("Till(1).add‸;", "Till.add(price, count) -> Till", "Adds a sale.\nIt gives the till."),
        ("Till(1).‸total;", "Till.total: probably number", "In cents."),
        ("class B < Till { f() { th‸is; } }", "class B(start) < Till", ""),
        ("// Not this.\n\nvar ‸till; till = Till(1);", "var till: Till | nil", ""),
        ("var a; // Of a.\nvar b‸ = 1;", "var b: number", ""),
        ("var [a, ...b‸] = [1]; // Of both.", "var b: list", "Of both."),
        ("fun ‸f(a=1, b = [\n2]) {}", "fun f(a = 1, b = …)", ""),
        ("var ‸root = math.sqrt;", "var root(x) -> number", ""),
        ("math.sq‸rt", "math.sqrt(x) -> number", "Gives the square root."),
        ("[].pu‸sh(", "list.push(item)", "Adds an item to the end."),
        ("ma‸th", "module math", "Functions of numbers."),
    ] {
        let hover =
            Fixture::new(&format!("{TILL}{text}")).ask(|cursor| cursor.hover()).expect(text);
        let shown: Vec<_> = hover.items.iter().map(|item| (&*item.label, &*item.help)).collect();
        assert_eq!(shown, [(label, help)], "{text}");
    }
    assert_eq!(Fixture::new("print 1 ‸+ nothing;").ask(|cursor| cursor.hover()), None);
}

#[test]
fn a_signature_marks_the_parameter_that_is_being_written() {
    for (text, expected) in [
        ("Till(‸", "class Till(«start»)"),
        ("Till(1).add([1, 2‸], 3);", "Till.add(«price», count) -> Till"),
        ("Till(1).add(str(1, 2), ‸", "Till.add(price, «count») -> Till"),
        ("Till(1).add(1, str(2)‸);", "Till.add(price, «count») -> Till"),
        ("math.max(1, 2, 3, 4‸", "math.max(x, y, «...more») -> number"),
        ("`é`.padEnd(1, ‸);", "string.padEnd(width, «fill?») -> string"),
        ("(fun (é) {})(‸", "fun («é»)"),
        ("fun f(a, b = [1, 2]) {} f(1, ‸", "fun f(a, «b = [1, 2]»)"),
        ("Till(1)‸", ""),
        ("[].map(fun (x) { ‸ });", ""),
    ] {
        let signatures = Fixture::new(&format!("{TILL}{text}")).ask(|cursor| cursor.signatures());
        let shown = signatures.iter().map(|signature| {
            let (label, bytes) = (
                &signature.item.label,
                &signature.item.parameters.as_ref().unwrap()[signature.active],
            );
            format!("{}«{}»{}", &label[..bytes.start], &label[bytes.clone()], &label[bytes.end..])
        });
        assert_eq!(shown.collect::<String>(), expected, "{text}");
    }
}
