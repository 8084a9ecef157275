//! The style. Each `cases/NAME.lox` must format to `cases/NAME.expected`.

use std::fs;
use std::path::Path;

use cheney_format::{Error, format};
use cheney_syntax::{MAX_NESTING, normalize};

#[test]
fn each_case_gives_what_is_expected() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let read = |path: &Path| normalize(&fs::read_to_string(path).unwrap()).into_owned();
    let mut count = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "lox") {
            let formatted = format(&read(&path)).unwrap();
            assert!(formatted == read(&path.with_extension("expected")), "{path:?}:\n{formatted}");
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    for (source, expected) in [
        ("", ""),
        (" \n\n", ""),
        ("a ;", "a;\n"),
        ("\u{feff}a ;\r\n\"b\r\nc\"; // d\r\n", "\u{feff}a;\r\n\"b\r\nc\"; // d\r\n"),
        ("a ; // b\rc;", "a; // b\rc;\r"),
        ("a;\r\nb;\n", "a;\r\nb;\r\n"),
        ("a;\n\"b\r\r\nc\";\r\n", "a;\n\"b\r\r\nc\";\n"),
    ] {
        assert_eq!(format(source).unwrap(), expected, "{source:?}");
    }
}

#[test]
fn only_a_syntax_error_is_refused() {
    let error = format("a;\nprint 1 +;").unwrap_err();
    assert_eq!(error.to_string(), "[line 2] Error: Expect expression.");
    assert_eq!(format("return  this;").unwrap(), "return this;\n");
}

#[test]
fn width_is_counted_in_columns() {
    let call = |text: &str, count| format(&format!("f(a, \"{}\");", text.repeat(count))).unwrap();
    assert_eq!(call("é", 91).lines().count(), 1);
    assert_eq!(call("é", 92).lines().count(), 4);
    assert_eq!(call("語", 46).lines().count(), 4);
}

/// Unoptimised, that is the stack of a new thread. Optimised, it is WebAssembly's.
#[test]
fn nesting_and_chains_fit_the_stack() {
    let test = || {
        for [open, inner, close] in [
            ["a = b ? c : d or e and f == g < h + i * -j.k(", "1", ")"],
            ["#{a:", "1", "}"],
            ["`${", "1", "}`"],
            ["a = fun () { if (b) c; else ", "d", "; }"],
        ] {
            let depth = if open.contains("fun") { MAX_NESTING / 2 } else { MAX_NESTING };
            format(&format!("{}{inner}{};", open.repeat(depth), close.repeat(depth))).unwrap();
        }
        for link in
            ["a + ", "a or b and ", "a.b().c[0].", "a ? b : ", "a = ", "-", "if (a) b; else "]
        {
            format(&format!("{}a;", link.repeat(3000))).unwrap();
        }
    };
    let stack = if cfg!(debug_assertions) { 2 << 20 } else { 1 << 20 };
    std::thread::Builder::new().stack_size(stack).spawn(test).unwrap().join().unwrap();
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow without optimisation")]
fn a_result_that_could_not_be_compiled_is_refused() {
    let source = format!("{}{}{}", "{".repeat(250), "a;".repeat(70_000), "}".repeat(250));
    assert_eq!(format(&source), Err(Error::TooLarge));
}
