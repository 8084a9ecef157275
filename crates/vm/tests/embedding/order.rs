//! Expressions go from left to right, even when a host's property or operator assigns a global.

use cheney_vm::{Builder, Context, HostObject, Members, Operator, Result, Value, Vm};

use crate::fixture::{eval, shown};

/// Each use of one adds 100 to `g`, gives `f` another function, and yields 0.
struct Meddler;

fn meddle(context: &mut Context) -> Result<u32> {
    let (g, other) = (context.global::<u32>("g")?, context.global::<Value>("other")?);
    context.set_global("g", g + 100)?;
    context.set_global("f", other).map(|()| 0)
}

impl HostObject for Meddler {
    const NAME: &str = "Meddler";

    fn define(members: &mut Members<Self>) {
        let unary = |context: &mut Context, _: Value| meddle(context);
        let binary = |context: &mut Context, _: Value, _: Value| meddle(context);
        let ternary = |context: &mut Context, _: Value, _: Value, _: Value| meddle(context);
        members.getter("p", unary).setter("p", binary).operator(Operator::Negate, unary);
        for operator in [Operator::Add, Operator::Multiply, Operator::Index, Operator::Property] {
            members.operator(operator, binary);
        }
        members.operator(Operator::SetIndex, ternary).operator(Operator::SetProperty, ternary);
    }
}

/// Statements that must each return 1, which is what `g` was at first.
const CASES: [&str; 17] = [
    "return g + m.p;",
    "return g + m.unknown;",
    "return g + m[0];",
    "return g + (m + 1);",
    "return g + 2 * m;",
    "return g + -m;",
    "return g + (m.p = 0);",
    "return g + (m.unknown = 0);",
    "return g + (m[0] = 0);",
    "return m.p = g;",
    "return m[g] = g;",
    "var before = g; m.p; return before;",
    "g += m.p; return g;",
    "return (g = g * 1) + m.p;",
    "return g + (m.p + g) - 101;",
    "return g == m.p + 1 ? 1 : 0;",
    "return f(m.p);",
];

fn check(builder: fn() -> Builder, runs: u32) {
    for case in CASES {
        let mut vm = builder().build().unwrap();
        let source = format!(
            "var g; var m; var f; fun own(_) {{ return 1; }} fun other(_) {{ return 2; }}
             fun test() {{ {case} }}
             // It is translated before the VM has heard of the type.
             try {{ test(); }} catch {{}}"
        );
        eval::<()>(&mut vm, &source);
        vm.set_global("m", Meddler).unwrap();
        let source = format!(
            "var seen = #{{}};
             for (var i in range({runs})) {{ g = 1; f = own; seen[test()] = true; }}
             seen.keys()"
        );
        assert_eq!(shown(&mut vm, &source), "[1]", "{case}");
    }
}

#[test]
fn a_global_is_read_before_the_hosts_code_to_its_right_runs() {
    check(|| Vm::builder().gc_stress(1).gc_verify(true), 3);
}

#[cfg(feature = "jit")]
#[test]
fn so_it_is_in_machine_code() {
    check(|| Vm::builder().jit(cheney_vm::Jit::Eager), 30);
}

#[test]
fn a_vm_that_does_not_allow_for_it_refuses_such_a_type() {
    let mut vm = Vm::builder().host_objects(false).build().unwrap();
    let error = vm.set_global("m", Meddler).unwrap_err();
    assert!(error.message().starts_with("Can't use the type Meddler"), "{error}");
}
