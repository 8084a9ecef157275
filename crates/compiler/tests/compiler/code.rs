//! The shape of the code, which the VM is tuned for.

use cheney_bytecode::{Instruction, Module, TryKind};
use cheney_compiler::Mode;

use crate::{compile_in, module};

/// A function's code, with constants and names written out and the final `Nil Return` left off.
fn listing(module: &Module, function: usize) -> String {
    let text = |index: u32| &module.strings[index as usize];
    let words = module.functions[function].code.iter().map(|&instruction| match instruction {
        Instruction::Number(index) => module.numbers[index as usize].to_string(),
        Instruction::String(index) => format!("{:?}", text(index)),
        Instruction::GetGlobal(name) => text(name).to_string(),
        Instruction::SetGlobal(name) => format!("={}", text(name)),
        Instruction::DefineGlobal(name) => format!(":={}", text(name)),
        Instruction::GetProperty(name) => format!(".{}", text(name)),
        Instruction::SetProperty(name) => format!(".{}=", text(name)),
        Instruction::Invoke(name, count) => format!(".{}({count})", text(name)),
        Instruction::InvokeSuper(name, count) => format!("super.{}({count})", text(name)),
        other => format!("{other:?}"),
    });
    let listing = words.collect::<Vec<_>>().join(" ");
    listing.trim_end_matches(" Nil Return").to_owned()
}

#[track_caller]
fn check(source: &str, functions: &[&str]) {
    let module = module(source);
    let listings: Vec<_> =
        (0..module.functions.len()).map(|index| listing(&module, index)).collect();
    assert_eq!(listings, functions, "{source}");
}

#[test]
#[rustfmt::skip]
fn expressions() {
    for (source, code) in [
        ("a - b - c * d % e", "a b Subtract c d Multiply e Modulo Subtract"),
        ("!a == b < -c.d", "a Not b c .d Negate Less Equal"),
        ("-1 - -0 - --2 - a--b", "-1 -0 Subtract 2 Subtract a Subtract b Negate Subtract"),
        ("[1_000, 1e3, 2.5E-1, 0xfF, 1e999,]", "1000 1000 0.25 255 inf NewList(5)"),
        ("1or 2", "1 JumpIfTrueOrPop(3) 2"),
        ("a and b and c", "a JumpIfFalseOrPop(5) b JumpIfFalseOrPop(5) c"),
        ("a ? b : c ? d : e", "a JumpIfFalse(4) b Jump(9) c JumpIfFalse(8) d Jump(9) e"),
        ("a = b += 1", "b 1 Add =b =a"),
        ("a.b *= 2", "a Dup .b 2 Multiply .b="),
        ("a[b] %= 2", "a b Dup2 GetIndex 2 Modulo SetIndex"),
        ("a.m(b,)", "a b .m(1)"),
        ("(a.m)(b)", "a .m b Call(1)"),
        ("forêt + 名前", "forêt 名前 Add"),
        (r#"#{a: 1, "b": 2, -3: 4, [c]: 5, class: 6, nil: 7}"#, r#""a" 1 "b" 2 -3 4 c 5 "class" 6 Nil 7 NewMap(6)"#),
        (r#""a\n""#, r#""a\\n""#),
        (r"`$\$\`\u{e9}\t\\`", r#""$$`é\t\\""#),
        ("`a${#{}}${`${b}`}`", r#""a" NewMap(0) ToString b ToString Concat(1) ToString Concat(3)"#),
        ("`${a}${a.pop()}`", "a ToString Concat(1) a .pop(0) ToString Concat(2)"),
    ] {
        check(&format!("{source};"), &[&format!("{code} Pop")]);
    }
}

#[test]
fn long_hexadecimals_round_once() {
    let numbers = module("0x20000000000001000000000001;").numbers;
    assert_eq!(numbers, [0x0020_0000_0000_0001_0000_0000_0001_u128 as f64]);
}

#[test]
#[rustfmt::skip]
fn conditions_and_loops() {
    for (source, code) in [
        ("if (a < b and !(c or d)) e;", "a b Less JumpIfFalse(10) c JumpIfTrue(10) d JumpIfTrue(10) e Pop"),
        ("if (a or b) c; else d;", "a JumpIfTrue(4) b JumpIfFalse(7) c Pop Jump(9) d Pop"),
        ("while (true) a;", "a Pop Jump(0)"),
        ("while (a) b;", "a JumpIfFalse(6) b Pop a JumpIfTrue(2)"),
        ("for (a; b; c) continue;", "a Pop b JumpIfFalse(9) Jump(5) c Pop b JumpIfTrue(4)"),
        ("for (;;) { var a; break; }", "Nil Pop Jump(3)"),
        ("for (var k, v in a) print v;", "a IterStart Jump(7) GetLocal(5) Print Pop Pop IterNextPair(3) Pop Pop Pop"),
    ] {
        check(source, &[code]);
    }
    check("while (fun () {}) a;", &["Jump(3) a Pop Closure(1, 0) JumpIfTrue(1)", "Nil Return"]);
}

#[test]
fn only_variables_that_can_change_are_in_cells() {
    check(
        "fun f(a, b, c) { a = 1; return fun () => a + b; }",
        &[
            "Closure(1, 0) :=f",
            "GetLocal(1) NewCell SetLocal(1) Pop 1 SetCell(1) Pop GetLocal(1) GetLocal(2) Closure(2, 2) Return",
            "GetCaptureCell(0) GetCapture(1) Add Return",
        ],
    );
}

#[test]
fn a_function_can_name_the_variable_that_it_initialises() {
    check("{ fun f() { f; } }", &["Closure(1, 0) Pop", "GetLocal(0) Pop"]);
    check(
        "{ var f = fun () => fun () => f; }",
        &["Closure(1, 0) Pop", "GetLocal(0) Closure(2, 1) Return", "GetCapture(0) Return"],
    );
    check(
        "{ fun f() { f = 1; } }",
        &["Nil NewCell GetLocal(1) Closure(1, 1) SetCell(1) Pop Pop", "1 SetCaptureCell(0) Pop"],
    );
    check(
        "{ var f = [fun () => f]; }",
        &[
            "Nil NewCell GetLocal(1) Closure(1, 1) NewList(1) SetCell(1) Pop Pop",
            "GetCaptureCell(0) Return",
        ],
    );
}

#[test]
fn methods_share_their_captures() {
    check(
        "{ var a; class A < m.B { init() { a; return; } m() { super.m(a); } } }",
        &[
            "Nil m .B GetLocal(1) GetLocal(2) Subclass(0, 2) Pop Pop",
            "GetCapture(0) Pop GetLocal(0) Return",
            "GetLocal(0) GetCapture(0) GetCapture(1) super.m(1) Pop",
        ],
    );
    check("class A < B {}", &["B Subclass(0, 0) :=A"]);
}

#[test]
fn a_break_leaves_a_try_range_before_popping_what_it_keeps() {
    let module = module("while (true) { var a; try { var b; break; } catch (e) {} }");
    assert_eq!(listing(&module, 0), "Nil Nil Pop Jump(4) Pop Jump(9) Pop Pop Jump(0)");
    let range = module.functions[0].tries[0];
    assert_eq!((range.start, range.end, range.handler, range.depth), (1, 4, 6, 2));
}

#[test]
fn finally_is_written_once() {
    let module = module("fun f() { try { return a; } finally { b; } }");
    assert_eq!(
        listing(&module, 1),
        "Nil Nil a SetLocal(1) Pop Jump(6) 2 SetLocal(2) Pop Jump(15) \
         SetLocal(1) Pop 3 SetLocal(2) Pop b Pop GetLocal(2) JumpIfFalse(27) \
         GetLocal(2) 2 Equal JumpIfFalse(25) GetLocal(1) Return GetLocal(1) Rethrow Pop Pop"
    );
    let range = module.functions[1].tries[0];
    assert_eq!((range.handler, range.depth, range.kind), (10, 3, TryKind::Finally));
}

#[test]
fn evaluation_gives_the_last_expression() {
    for (source, code) in [
        ("a; b", "a Pop b Return"),
        ("a;", "a Return"),
        ("a; var b;", "a Pop Nil :=b"),
        ("{ a; }", "a Pop"),
    ] {
        assert_eq!(listing(&compile_in(Mode::Eval, source).unwrap(), 0), code);
    }
}

#[test]
fn instructions_point_at_their_operators_and_names() {
    let module = module("a.b(c)\n  + d[e](f);");
    let positions = module.functions[0].positions.iter().take(9);
    let places: Vec<_> = positions.map(|position| (position.line, position.column)).collect();
    assert_eq!(places, [(1, 1), (1, 5), (1, 3), (2, 5), (2, 7), (2, 6), (2, 10), (2, 9), (2, 3)]);
}

#[test]
fn functions_variables_and_captures_have_names() {
    let module = module("class A { m(a) { var b = fun () => this; f(fun () => a); } }");
    let text = |name: u32| &*module.strings[name as usize];
    let names: Vec<_> = module.functions.iter().map(|function| text(function.name)).collect();
    assert_eq!(names, ["", "m", "b", ""]);
    let variables = module.functions[1].variables.iter();
    let variables: Vec<_> = variables.map(|it| (text(it.name), it.slot, it.start)).collect();
    assert_eq!(variables, [("this", 0, 0), ("a", 1, 0), ("b", 2, 2)]);
    assert_eq!(text(module.functions[2].capture_names[0]), "this");
}

#[test]
fn a_swap_makes_no_list() {
    let module = crate::module(
        "[a, b.c] = [b.c, a]; for (;; [a, [b]] = [b, a]) {} var [c, [d]] = ([a, [b]]);",
    );
    let is_list = |instruction| matches!(instruction, &cheney_bytecode::Instruction::NewList(_));
    assert!(!module.functions[0].code.iter().any(is_list));
}
