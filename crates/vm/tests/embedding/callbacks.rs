//! Calls that a native function leaves for the VM to make.

use std::sync::Arc;
use std::thread;

use cheney_vm::{Call, Context, Error, ErrorKind, Rest, Result, Step, Suspend, Value, Vm};

use crate::fixture::{assert_works, eval, failure, finish, program, shown, spawn, stressed};

/// The sum of what a function gives for each number below `end`.
fn sum(function: Value, end: u32, total: f64) -> Call {
    let Some(last) = end.checked_sub(1) else { return Call::done(total) };
    Call::new(function.clone(), (last,)).then(move |context, term: Result<f64>| -> Result<Call> {
        Ok(sum(context.adopt(&function)?, last, total + term?))
    })
}

fn equip(mut vm: Vm) -> Vm {
    vm.register("apply", |callee: Value, Rest(all): Rest<Value>| Call::new(callee, all)).unwrap();
    vm.register("emit", |callees: Value, Rest(all): Rest<Value>| Call::each(callees, all)).unwrap();
    vm.register("sum", |function: Value, end: u32| sum(function, end, 0.0)).unwrap();
    vm.register("relay", |callee: Value| Call::new(callee, ()).then(|_, it: Result<Value>| it))
        .unwrap();
    vm.register("ask", |question: f64| Suspend::new(question)).unwrap();
    vm
}

#[test]
fn anything_callable_can_be_called() {
    let mut vm = equip(stressed());
    let source = r#"class A { init(x) { this.x = x; } add(y) { return this.x + y; } }
        [apply(fun () => 1), apply(A, 2).x, apply(A(1).add, 2), apply(math.max, 4, 1),
         apply([5].map, str), apply(apply, apply, fun (a, b) => a * b, 2, 3), sum(math.abs, 5),
         sum(nil, 0), Fiber(apply).resume(fun () => 7)]"#;
    assert_eq!(shown(&mut vm, source), r#"[1, 2, 3, 4, ["5"], 6, 10, 0, 7]"#);
    let (apply, double) = (vm.global("apply").unwrap(), eval::<Value>(&mut vm, "fun (n) => 2 * n"));
    assert_eq!(vm.call::<u8>(&apply, (&double, 4)).unwrap(), 8);
    assert_eq!(failure(&mut vm, "apply(1)").message(), "Can't call a number.");
    assert_eq!(failure(&mut vm, "apply(A)").message(), "A.init() takes 1 argument but got 0.");
}

#[test]
fn each_calls_a_list_of_functions_with_any_arguments() {
    let mut vm = equip(stressed());
    vm.register("both", |a: Value, b: Value| Call::each(vec![a, b], ("x",))).unwrap();
    let source = r#"var log = [];
        emit([fun () => log.push(0)]);
        emit([log.push, fun (a) => log.push(-a)], 1);
        emit([fun (a, b) => log.push(a + b), fun (a, b) => log.push(a * b)], 2, 3);
        both(log.push, log.push);
        try { emit([fun (a) => a(), log.push], nil); } catch (e) { log.push(emit([])); }
        log"#;
    assert_eq!(shown(&mut vm, source), r#"[0, 1, -1, 5, 6, "x", "x", nil]"#);
}

#[test]
fn a_callback_obeys_the_budget_of_its_task() {
    let mut vm = equip(Vm::new().unwrap());
    let spin = "fun (n) { while (true) {} }";
    for call in
        [format!("apply({spin}, 0)"), format!("emit([{spin}], 0)"), format!("sum({spin}, 1)")]
    {
        let task = spawn(&mut vm, &format!("fun () => {call}"));
        for _ in 0..3 {
            let before = vm.fuel_used();
            assert!(matches!(vm.resume::<()>(&task, 1000), Ok(Step::Paused)));
            assert_eq!(vm.fuel_used() - before, 1001);
        }
    }
}

#[test]
fn a_callback_can_pause_yield_and_suspend() {
    let mut vm = equip(stressed());
    let task =
        spawn(&mut vm, "fun () => sum(fun (a) => sum(fun (b) => apply(math.max, a, b), 3), 3)");
    assert!(matches!(finish::<u8>(&mut vm, &task, 0), (13, 30..)));

    let source = "var all = []; for (var n in Fiber(fun () => sum(fun (n) { emit([yield], n); return 0; }, 3))) all.push(n); all";
    assert_eq!(eval::<Vec<u8>>(&mut vm, source), [2, 1, 0]);

    let task = spawn(&mut vm, "fun () => sum(fun (n) => relay(fun () => apply(ask, n)), 4)");
    let mut step = vm.resume::<f64>(&task, 1000).unwrap();
    while let Step::Suspended(question) = step {
        step = vm.answer(&task, 10.0 * question.downcast::<f64>().unwrap(), 1000).unwrap();
    }
    assert!(matches!(step, Step::Done(60.0)));
}

#[test]
fn callbacks_nest_without_the_native_stack_and_repeat_without_either() {
    let work = || {
        let mut vm = equip(Vm::builder().max_depth(20_000).build().unwrap());
        let source = "fun down(n) { return n == 0 ? 0 : 1 + relay(fun () => apply(down, n - 1)); } down(5000)";
        assert_eq!(eval::<u32>(&mut vm, source), 5000);
        assert_eq!(eval::<u32>(&mut vm, "sum(fun (n) => 1, 30000)"), 30_000);
        vm.register("again", |own: Value| Call::new(own.clone(), (own,))).unwrap();
        assert_eq!(failure(&mut vm, "again(again)").kind(), ErrorKind::StackOverflow);
        assert_works(&mut vm);
    };
    thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_continuation_gets_an_error_whole_and_can_hand_it_on() {
    let mut vm = equip(stressed());
    vm.register("parse", |text: &str| text.parse::<u8>()).unwrap();
    vm.register("why", |callee: Value| {
        Call::new(callee, ()).then(|_, it: Result<u8>| format!("{:#}", it.unwrap_err()))
    })
    .unwrap();
    let thrower = "fun f() {\n  throw [1];\n}\n";
    let report = "test.lox:2:3: [1]\n[line 2] in f()\n[line 4] in script";
    vm.run(&program(&format!("{thrower}var report = why(f);"))).unwrap();
    assert_eq!(vm.global::<String>("report").unwrap(), report);
    assert_eq!(
        format!("{:#}", vm.run(&program(&format!("{thrower}relay(f);"))).unwrap_err()),
        report
    );

    assert_eq!(eval::<String>(&mut vm, "why(fun () => nil)"), "Expected a number, not nil.");
    let source =
        "var a = []; var got; try { relay(fun () { throw a; }); } catch (e) { got = e; } got == a";
    assert!(eval::<bool>(&mut vm, source));
    let error = failure(&mut vm, r#"relay(fun () => parse("x"))"#);
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
}

#[test]
fn continuations_compose_and_have_the_lent_state() {
    let mut vm = equip(stressed());
    vm.register("chain", |callee: Value| {
        let note = |context: &mut Context, n: Result<u8>| -> Result<u8> {
            context.state::<Vec<u8>>()?.push(n.clone()?);
            Ok(n? + 1)
        };
        let first = if callee.is_nil() { Call::done(5) } else { Call::new(callee, ()) };
        first.then(note).then(note).then(|_, n: Result<f64>| n.map(Suspend::new))
    })
    .unwrap();
    for (argument, expected) in [("fun () => 1", [1, 2]), ("nil", [5, 6])] {
        let (task, mut notes) =
            (spawn(&mut vm, &format!("fun () => -chain({argument})")), Vec::<u8>::new());
        assert!(matches!(vm.lend(&mut notes).resume::<()>(&task, 100), Ok(Step::Suspended(_))));
        assert!(matches!(vm.answer::<i8>(&task, 9, 100), Ok(Step::Done(-9))));
        assert_eq!(notes, expected);
    }
}

#[test]
fn a_fork_goes_on_inside_a_callback() {
    let mut vm = equip(stressed());
    let task = spawn(&mut vm, "fun () => sum(fun (n) => n == 2 ? ask(n) : n, 4)");
    assert!(matches!(vm.resume::<()>(&task, 1000), Ok(Step::Suspended(_))));
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    assert!(matches!(vm.answer::<u8>(&task, 10, 1000), Ok(Step::Done(14))));
    drop(vm);
    let task = fork.adopt_task(&task).unwrap();
    assert!(matches!(fork.answer::<u8>(&task, 20, 1000), Ok(Step::Done(24))));
}

#[test]
fn a_continuation_that_never_runs_is_dropped() {
    let (mut vm, token) = (stressed(), Arc::new(()));
    let weak = Arc::downgrade(&token);
    vm.register("guard", move |callee: Value| {
        let token = weak.upgrade();
        Call::new(callee, ()).then(move |_, _: Result<()>| -> bool { panic!("{token:?}") })
    })
    .unwrap();
    assert_eq!(failure(&mut vm, "guard(fun () => exit(3))").kind(), ErrorKind::Exit(3));
    assert_eq!(failure(&mut vm, "guard(fun () {})").kind(), ErrorKind::Panic);
    let task = spawn(&mut vm, "fun () => guard(fun () { while (true) {} })");
    assert!(matches!(vm.resume::<()>(&task, 100), Ok(Step::Paused)));
    drop(task);
    vm.collect_garbage();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_call_is_no_value() {
    let mut vm = stressed();
    vm.register("inList", || vec![Call::done(1)]).unwrap();
    vm.register("maybe", |it: Value| Ok::<_, Error>((!it.is_nil()).then(|| Call::new(it, ()))))
        .unwrap();
    let message = "Only a native function's result can be a Call.";
    assert_eq!(vm.value(Call::done(1)).unwrap_err().message(), message);
    assert!(failure(&mut vm, "inList()").message().ends_with(message));
    assert_eq!(shown(&mut vm, "[maybe(nil), maybe(fun () => 1)]"), "[nil, 1]");
}
