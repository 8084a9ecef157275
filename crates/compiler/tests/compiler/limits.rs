//! What is allowed at each limit, and refused past it.

use cheney_bytecode::{Instruction, MAX_NAME};
use cheney_compiler::{MAX_ERRORS, MAX_NESTING, MAX_SOURCE_BYTES};

use crate::{errors, module, numbered, only_error};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    thread.spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_name_is_refused_past_the_limit() {
    module(&format!("var {};", "x".repeat(MAX_NAME)));
    let error = only_error(&format!("var {};", "é".repeat(MAX_NAME / 2 + 1)));
    assert!(error.to_string().ends_with("A name can't be longer than 4096 bytes."));
}

/// An opening, what is innermost, a closing, and what ends the statement.
const NESTINGS: &[[&str; 4]] = &[
    ["(", "1", ")", ";"],
    ["[", "1", "]", ";"],
    ["a or b and c == d < e + f * -g(", "1", ")", ";"],
    ["a[", "1", "]", ";"],
    ["#{a:", "1", "}", ";"],
    ["#{[", "1", "]:1}", ";"],
    ["`${", "1", "}`", ";"],
    ["a ? ", "1", " : 2", ";"],
    ["fun (a) => ", "1", "", ";"],
    ["{", "", "}", ""],
    ["if (a) ", "b;", "", ""],
    ["if (a) {} else if (b) {", "", "}", ""],
    ["for (var a = 0; a; a) {", "", "}", ""],
    ["for (var a in b) {", "", "}", ""],
    ["while (a) {", "", "}", ""],
    ["try {", "a;", "} finally { b; }", ""],
    ["try { a; } catch (e) {", "", "}", ""],
    ["try { a; } catch (e: A) {", "", "} catch (e: B) {}", ""],
    ["[", "a", "]", "= b;"],
    ["fun (a = ", "1", ") {}", ";"],
    ["fun f() {", "", "}", ""],
    ["var a = fun () {", "", "};", ""],
    ["a = fun () {", "", "};", ""],
    ["class A < B { m() {", "super.m();", "} }", ""],
];

#[test]
fn nesting_fits_a_small_stack_and_is_refused_past_the_limit() {
    on_small_stack(|| {
        for [open, inner, close, end] in NESTINGS {
            let nest = |depth| format!("{}{inner}{}{end}", open.repeat(depth), close.repeat(depth));
            module(&nest(MAX_NESTING));
            for depth in [MAX_NESTING + 1, 10 * MAX_NESTING] {
                let error = only_error(&nest(depth));
                assert!(error.message().starts_with("Too much nesting"), "{open}: {error}");
                assert!(!error.is_incomplete());
            }
        }
        assert_eq!(only_error(&"([".repeat(50_000)).position().column as usize, MAX_NESTING + 1);
    });
}

#[test]
fn recovery_fits_a_small_stack() {
    on_small_stack(|| {
        for open in ["a b() {", "class A { 1() {", "class 1 { m() {"] {
            assert_eq!(errors(&open.repeat(5000)).len(), MAX_ERRORS + 1);
        }
    });
}

#[test]
fn chains_are_not_nesting() {
    on_small_stack(|| {
        for link in [
            "a + ",
            "a and ",
            "a or b and ",
            "a.b().c[0].",
            "a ? b : ",
            "a = ",
            "-",
            "!",
            "if (a) b; else ",
        ] {
            let chain = link.repeat(20_000);
            assert!(module(&format!("{chain}a;")).functions[0].code.len() > 20_000);
            if !link.starts_with("if") {
                module(&format!("while ({chain}a) {{}}"));
            }
        }
    });
}

#[test]
fn literals_and_constants_have_no_limit() {
    let items = numbered(70_000, |index| format!("{index},"));
    assert_eq!(module(&format!("[{items}];")).numbers.len(), 70_000);
    module(&format!("#{{{}}};", "a: 1,".repeat(35_000)));
    module(&format!("`{}`;", "a${b}".repeat(35_000)));
}

fn variables(count: usize) -> String {
    numbered(count, |index| format!("var a{index};"))
}

#[test]
fn a_function_can_capture_65_000_locals() {
    let (variables, uses) = (variables(65_000), numbered(65_000, |index| format!("a{index};")));
    let module = module(&format!(
        "{{ {variables} fun f() {{ {uses} }} class A < B {{ m() {{ {uses} super.m; }} }} }}"
    ));
    assert_eq!(module.functions[1].captures, 65_000);
    assert_eq!(module.classes[0].captures, 65_001);
}

#[test]
fn too_many_locals_or_captures_are_refused() {
    let error = only_error(&format!("{{ {} }}", variables(65_500)));
    assert_eq!(
        error.to_string(),
        "[line 1] Error at 'a65499': Too many local variables in function."
    );

    let uses = numbered(33_000, |index| format!("a{index}; b{index};"));
    let outer = variables(33_000);
    let inner = outer.replace(" a", " b");
    let error = only_error(&format!("{{ {outer} fun f() {{ {inner} fun g() {{ {uses} }} }} }}"));
    assert_eq!(error.message(), "Too many closure variables in function.");
}

#[test]
fn exits_past_many_variables_share_their_pops() {
    let body = numbered(1000, |index| format!("var a{index}; if (b) break; if (c) continue;"));
    let module = module(&format!("while (a) {{ try {{ {body} }} finally {{}} {body} }}"));
    let code = &module.functions[0].code;
    assert!(code.iter().filter(|&&instruction| instruction == Instruction::Pop).count() < 10_000);
}

#[test]
fn a_pattern_has_limits() {
    let names = |count| numbered(count, |index| format!("a{index},"));
    module(&format!("var [{}] = b;", names(255)));
    let error = only_error(&format!("var [a, [{}]] = b;", names(255)));
    assert_eq!(error.message(), "Can't have more than 255 targets in a pattern.");
    on_small_stack(|| {
        let nest = |depth| format!("var {}a{} = b;", "[".repeat(depth), "]".repeat(depth));
        module(&nest(MAX_NESTING));
        assert!(only_error(&nest(MAX_NESTING + 1)).message().starts_with("Too much nesting"));
    });
}

#[test]
fn defaults_do_not_copy_code_without_end() {
    let parameters = numbered(255, |index| format!("a{index} = {index},"));
    assert_eq!(module(&format!("fun f({parameters}) {{}}")).functions.len(), 257);
    let error = only_error(&format!("fun f({parameters}) {{ {} }}", "b;".repeat(8000)));
    assert_eq!(error.message(), "Too much code in functions with default parameters.");
}

#[test]
fn errors_are_capped() {
    assert_eq!(errors(&"print;".repeat(MAX_ERRORS)).len(), MAX_ERRORS);
    for mistake in ["print;", "é @ ", "“ ", r"`\q`;"] {
        let errors = errors(&mistake.repeat(20_000));
        assert_eq!(errors.len(), MAX_ERRORS + 1);
        assert_eq!(errors[MAX_ERRORS].message(), "Too many errors: only the first 100 are shown.");
    }
}

#[test]
fn nothing_past_endless_brackets_is_read() {
    let source = format!("{} @", "(".repeat(5000));
    assert!(only_error(&source).message().starts_with("Too much nesting"));
    // Recovery skips these, so the error before them is the only one.
    let source = format!("a b {} @", "(".repeat(5000));
    assert_eq!(only_error(&source).message(), "Expect ';' after expression.");
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let error = only_error(&" ".repeat(MAX_SOURCE_BYTES + 1));
    assert_eq!(error.message(), "Source file is too large: the limit is 32 MiB.");
}

#[test]
fn the_names_of_captures_are_not_copied_without_end() {
    let (variables, uses) = (variables(200), numbered(200, |index| format!("a{index};")));
    let methods = numbered(1000, |index| format!("m{index}() {{}}"));
    let module = module(&format!("{{ {variables} class A {{ m() {{ {uses} }} {methods} }} }}"));
    let names = module.functions.iter().map(|function| function.capture_names.len());
    assert!((200..5000).contains(&names.sum::<usize>()));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow without optimisation")]
fn captures_through_many_functions_count_against_the_file() {
    let (variables, uses) = (variables(20_000), numbered(20_000, |index| format!("a{index},")));
    let nest = |depth| format!("{{ {variables} {} [{uses}]; }}", "fun () => ".repeat(depth));
    module(&nest(200));
    assert_eq!(only_error(&nest(201)).message(), "Too many closure variables in file.");
}
