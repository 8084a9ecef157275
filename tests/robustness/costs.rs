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
fn a_subclass_pays_for_the_methods_that_it_inherits() {
    let methods = repeated(1000, |n| format!("m{n}() {{ return {n}; }}"));
    let outcome = outcome_of(&format!(
        "class Large {{ {methods} }}
         for (var i in range(10)) {{ class Sub < Large {{ m1() {{}} }} }}"
    ));
    assert!(outcome.fuel > 11 * 1000, "{}", outcome.fuel);
}

#[test]
fn a_test_of_an_instance_pays_for_the_ancestors_that_it_climbs() {
    let [near, far] = ["last", "Root"].map(|class| {
        let outcome = outcome_of(&format!(
            "class Root {{}}
             var last = Root;
             for (var i in range(1600)) {{ class Next < last {{}} last = Next; }}
             print isInstance(last(), {class});"
        ));
        assert_eq!(outcome.output, "true\n");
        outcome.fuel
    });
    assert_eq!(far - near, 100);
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
    assert_eq!(vm.fuel_used(), u64::MAX);
}
