//! Work is paid for, and grows with the program. Both are judged by fuel, which repeats exactly.

use cheney_vm::{Context, ErrorKind, Program, Step, Suspend, Vm};

use crate::outcome::{Outcome, run};

fn outcome_of(source: &str) -> Outcome {
    let program = Program::compile("costs", source).expect("it compiles");
    let outcome = run(&program, |builder| builder.fuel(1 << 24));
    assert_eq!(outcome.error_kind(), None, "{:?}", outcome.result);
    outcome
}

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
fn a_line_of_classes_shares_its_methods() {
    // Each class adds a method, and overrides one of an ancestor's that lies in a lower layer.
    let [short, long] = [200, 2000].map(|count| {
        let classes = repeated(count, |n| {
            let (next, half) = (n + 1, n / 2);
            format!("class C{next} < C{n} {{ m{n}() {{ return 0; }} m{half}() {{ return {n}; }} }}")
        });
        let calls = repeated(count, |n| format!("print it.m{n}();"));
        let outcome = outcome_of(&format!("class C0 {{}} {classes} var it = C{count}(); {calls}"));
        let expected = |n| format!("{}\n", if n < count / 2 { 2 * n + 1 } else { 0 });
        assert_eq!(outcome.output, repeated(count, expected));
        outcome.fuel
    });
    assert!(long < 15 * short, "{short}, then {long}");
}

#[test]
fn a_subclass_of_a_large_class_is_cheap() {
    let methods = repeated(1000, |n| format!("m{n}() {{ return {n}; }}"));
    let outcome = outcome_of(&format!(
        "class Large {{ {methods} }}
         for (var i in range(1000)) {{ class Sub < Large {{ m1() {{}} }} }}"
    ));
    assert!(outcome.fuel < 5000, "{}", outcome.fuel);
}

#[test]
fn a_script_that_catches_an_error_pays_for_its_hint() {
    let globals = repeated(1000, |n| format!("var a_rather_long_name_{n};"));
    let outcome = outcome_of(&format!("{globals} try {{ a_rather_long_name; }} catch (e) {{}}"));
    assert!(outcome.fuel > 1000, "{}", outcome.fuel);
}

#[test]
fn an_interrupt_is_noticed_as_soon_as_a_native_function_returns() {
    let mut vm = Vm::new().unwrap();
    let interrupter = vm.interrupter();
    vm.register("interrupt", move |_: &mut Context| interrupter.interrupt()).unwrap();
    let program = Program::compile("main", "var n = 0; interrupt(); n = 1;").unwrap();
    assert_eq!(vm.run(&program).unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(vm.global::<f64>("n").unwrap(), 0.0);
}

#[test]
fn a_task_pays_for_the_frames_that_suspending_it_copies() {
    let mut vm = Vm::new().unwrap();
    vm.register("wait", || Suspend::new(())).unwrap();
    let source = "fun f(n) { if (n > 0) f(n - 1); else while (true) wait(); }";
    vm.run(&Program::compile("main", source).unwrap()).unwrap();
    let function = vm.global("f").unwrap();
    let task = vm.spawn(&function, (16_000,)).unwrap();
    assert!(matches!(vm.resume::<()>(&task, u64::MAX), Ok(Step::Suspended(_))));
    let first = vm.fuel_used();
    assert!(matches!(vm.answer::<()>(&task, (), u64::MAX), Ok(Step::Suspended(_))));
    let second = vm.fuel_used();
    assert!(second - first > 1000, "{first}, then {second}");
}

#[test]
fn a_host_may_charge_any_amount() {
    let mut vm = Vm::new().unwrap();
    vm.register("spend", |context: &mut Context, units: f64| context.spend_fuel(units as u64))
        .unwrap();
    let compile = |source| Program::compile("main", source).unwrap();
    vm.set_fuel(Some(10_000_000_000));
    assert_eq!(vm.run(&compile("spend(1e12);")).unwrap_err().kind(), ErrorKind::OutOfFuel);
    vm.set_fuel(None);
    vm.run(&compile("for (var i in range(100)) spend(1e30);")).unwrap();
    assert_eq!(vm.fuel_used(), 1 << 62);
}
