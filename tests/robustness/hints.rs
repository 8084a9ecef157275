//! A runtime error's message says what happened, and its hint says what to do about it.

use cheney_vm::Vm;

const NOT_NUMBERS: &str = "Operands must be numbers.";
const NO_PROPERTIES: &str = "Only instances have properties.";

/// Programs, each with the message of its error and the book's wording of that.
const MESSAGES: &[(&str, &str, &str)] = &[
    (r#""a" < 1;"#, "Can't compare a string with a number.", NOT_NUMBERS),
    (r#""a" > 1;"#, "Can't compare a string with a number.", NOT_NUMBERS),
    ("var a = []; if (a < nil) {}", "Can't compare a list with nil.", NOT_NUMBERS),
    ("var a = []; if (a >= nil) {}", "Can't compare a list with nil.", NOT_NUMBERS),
    ("var a = []; if (!(a >= nil)) {}", "Can't compare a list with nil.", NOT_NUMBERS),
    ("var a = 1; while (a > 0) a = nil;", "Can't compare nil with a number.", NOT_NUMBERS),
    ("var a = 1; while (a < 2) a = nil;", "Can't compare nil with a number.", NOT_NUMBERS),
    ("var a = true; 2 * a;", "Can't apply '*' to a number and a bool.", NOT_NUMBERS),
    ("nil();", "Can't call nil.", "Can only call functions and classes."),
    ("var a = 1; a.x = 1;", "Can't set 'x' on a number.", "Only instances have fields."),
    ("var a = 1; class B < a {}", "Can't inherit from a number.", "Superclass must be a class."),
    ("nil.x;", "Can't read 'x' of nil.", NO_PROPERTIES),
    (r#""a".uper();"#, "A string has no method 'uper'.", NO_PROPERTIES),
    ("#{}.items();", "A map has no method 'items'.", "Undefined property 'items'."),
    ("fun f(a) {} f();", "f() takes 1 argument but got 0.", "Expected 1 arguments but got 0."),
    // A rethrown error keeps the book's wording, unless the script has reworded it.
    ("try { nil.x; } catch (e) { throw e; }", "Can't read 'x' of nil.", NO_PROPERTIES),
    (r#"try { nil.x; } catch (e) { e.message = "No x."; throw e; }"#, "No x.", "No x."),
];

/// Programs, each with the hint of its error.
const HINTS: &[(&str, &str)] = &[
    ("-[];", "The value is a list."),
    (r#"1 + "a";"#, "To put a value in a string, use str(x) or `${x}`."),
    (
        r#"var m = #{}; m["a"] += 1;"#,
        "A map gives nil for a key that it lacks; to give something else, use get(key, default).",
    ),
    (r#""abc".match("b");"#, "Did you mean 'contains'?"),
    (r#""abc".uper();"#, "Did you mean 'upper'?"),
    (r#""abc".splitAll();"#, "Did you mean 'split'?"),
    (r#""abc".upperCased();"#, "The nearest is 'upper'."),
    ("[].length;", "Did you mean 'len()'?"),
    ("#{}.key;", "To read an entry, write [\"key\"]. Did you mean 'keys'?"),
    ("#{}.key();", "Did you mean 'keys'?"),
    ("#{}.items();", "To go through the entries, write for (var key, value in map)."),
    ("#{}.set(1, 2);", "To store an entry, write [key] = value."),
    ("#{}.delete(1);", "Did you mean 'remove'?"),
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
fn each_error_has_its_message() {
    for &(source, message, book_message) in MESSAGES {
        let error = Vm::new().unwrap().eval::<()>(source).unwrap_err();
        assert_eq!((error.message(), error.book_message()), (message, book_message), "{source}");
    }
}

#[test]
fn each_error_has_its_hint() {
    for &(source, hint) in HINTS {
        let error = Vm::new().unwrap().eval::<()>(source).unwrap_err();
        assert_eq!(error.hint(), Some(hint), "{source}");
    }
}

#[test]
fn no_distant_name_is_offered() {
    let error = Vm::new().unwrap().eval::<()>("var width; thdiw;").unwrap_err();
    assert_eq!(error.hint(), None);
}
