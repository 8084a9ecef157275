//! The hint of a run-time error says what the VM saw.

use cheney_vm::Vm;

/// Programs, each with the hint of its error.
const CASES: &[(&str, &str)] = &[
    (r#""a" < 1;"#, "The operands are a string and a number."),
    (r#""a" > 1;"#, "The operands are a string and a number."),
    ("var a = []; if (a < nil) {}", "The operands are a list and nil."),
    ("var a = []; if (a >= nil) {}", "The operands are a list and nil."),
    ("var a = []; if (!(a >= nil)) {}", "The operands are a list and nil."),
    ("var a = 1; while (a > 0) a = nil;", "The operands are nil and a number."),
    ("var a = 1; while (a < 2) a = nil;", "The operands are nil and a number."),
    ("var a = true; 2 * a;", "The operands are a number and a bool."),
    ("-[];", "The value is a list."),
    (
        r#"1 + "a";"#,
        "The operands are a number and a string. To put a value in a string, use str(x) or `${x}`.",
    ),
    (
        r#"var m = #{}; m["a"] += 1;"#,
        "The operands are nil and a number. A map gives nil for a key that it lacks; to give \
         something else, use get(key, default).",
    ),
    ("nil();", "The value is nil."),
    ("var a = 1; a.x = 1;", "The value is a number."),
    ("var a = 1; class B < a {}", "The value is a number."),
    ("nil.x;", "The value is nil."),
    (r#""abc".match("b");"#, "Strings have no method 'match'. Did you mean 'contains'?"),
    (r#""abc".uper();"#, "Strings have no method 'uper'. Did you mean 'upper'?"),
    (r#""abc".splitAll();"#, "Strings have no method 'splitAll'. Did you mean 'split'?"),
    (r#""abc".upperCased();"#, "Strings have no method 'upperCased'. The nearest is 'upper'."),
    ("[].length;", "Did you mean 'len()'?"),
    ("#{}.key;", "To read an entry, write [\"key\"]. Did you mean 'keys'?"),
    ("null;", "Did you mean 'nil'?"),
    ("None;", "Did you mean 'nil'?"),
    ("True;", "Did you mean 'true'?"),
    ("False;", "Did you mean 'false'?"),
    ("{ var Count = 1; count; }", "Did you mean 'Count'?"),
    // The names that were in reach are gone by the time that the hint is read.
    (
        "fun fail() { class C { init() { this.width = 1; } } C().widht; }
         var kept;
         try { fail(); } catch (error) { kept = error; }
         gc.collect();
         throw kept;",
        "Did you mean 'width'?",
    ),
];

#[test]
fn each_error_has_its_hint() {
    for &(source, hint) in CASES {
        let error = Vm::new().unwrap().eval::<()>(source).unwrap_err();
        assert_eq!(error.hint(), Some(hint), "{source}");
    }
}

#[test]
fn no_distant_name_is_offered() {
    let error = Vm::new().unwrap().eval::<()>("var width; thdiw;").unwrap_err();
    assert_eq!(error.hint(), None);
}
