//! Memory, depth, fuel and interrupts.

use std::sync::mpsc;
use std::thread;

use cheney_vm::{Context, ErrorKind, Value, Vm};

use crate::fixture::{assert_works, eval, failure, finish, spawn};

/// Runs code under a handler for everything, which must not get its turn.
#[track_caller]
fn assert_stops(vm: &mut Vm, body: &str, kind: ErrorKind) {
    let source =
        format!("var ran = 0; try {{ {body} }} catch (e) {{ ran = 1; }} finally {{ ran = 2; }}");
    assert_eq!(failure(vm, &source).kind(), kind);
    assert_eq!(vm.global::<u8>("ran").unwrap(), 0);
    vm.set_fuel(None);
    assert_works(vm);
}

#[test]
fn scripts_cannot_catch_a_limit() {
    let mut vm = Vm::builder().max_memory(2 << 20).max_depth(100).fuel(1000).build().unwrap();
    assert_stops(&mut vm, "while (true) {}", ErrorKind::OutOfFuel);
    assert_stops(&mut vm, "fun f() { f(); } f();", ErrorKind::StackOverflow);
    assert_stops(&mut vm, "var l; while (true) l = [l];", ErrorKind::OutOfMemory);
    assert_stops(&mut vm, "exit(7);", ErrorKind::Exit(7));
    assert!(vm.gc_stats().footprint() <= 2 << 20);
}

#[test]
fn another_thread_can_interrupt() {
    let mut vm = Vm::new().unwrap();
    let (interrupter, (started, wait)) = (vm.interrupter(), mpsc::channel());
    vm.register("started", move || started.send(())).unwrap();
    let watchdog = thread::spawn(move || wait.recv().map(|()| interrupter.interrupt()));
    assert_stops(&mut vm, "started(); while (true) {}", ErrorKind::Interrupted);
    watchdog.join().unwrap().unwrap();

    vm.interrupter().interrupt();
    vm.interrupter().clear();
    assert_works(&mut vm);
}

#[test]
fn work_is_charged_by_its_size() {
    let cost = |size: usize, work: &str| {
        let mut vm = Vm::new().unwrap();
        vm.register("count", |items: Vec<f64>| items.len()).unwrap();
        vm.set_global("text", "a".repeat(size)).unwrap();
        vm.set_global("list", vec![1; size]).unwrap();
        let before = vm.fuel_used();
        eval::<()>(&mut vm, work);
        vm.fuel_used() - before
    };
    for work in
        ["text + text", "text.upper()", "print text;", "print list;", "list.sort()", "count(list)"]
    {
        assert!(cost(100_000, work) > 20 * cost(1000, work), "{work}");
    }
}

#[test]
fn a_native_function_can_charge_fuel() {
    let mut vm = Vm::builder().fuel(1000).build().unwrap();
    vm.register("work", |context: &mut Context| context.spend_fuel(600)).unwrap();
    eval::<()>(&mut vm, "work();");
    assert_eq!(vm.fuel_left(), Some(1000 - vm.fuel_used()));
    assert_stops(&mut vm, "work();", ErrorKind::OutOfFuel);
}

#[test]
fn no_charge_is_so_great_that_it_switches_fuel_off() {
    let mut vm = Vm::new().unwrap();
    vm.register("work", |context: &mut Context, units: f64| context.spend_fuel(units as u64))
        .unwrap();
    for limit in [1000, 1000, 5 << 60, 1000] {
        vm.set_fuel(Some(limit));
        assert_stops(&mut vm, "work(1e19);", ErrorKind::OutOfFuel);
    }
    eval::<()>(&mut vm, "for (var i in range(100)) work(1e300);");
    assert_eq!(vm.fuel_used(), u64::MAX);

    let task = spawn(&mut vm, "fun () { work(1e19); for (var i in range(25)) {} }");
    assert_eq!(finish(&mut vm, &task, 10), ((), 3));
    vm.set_fuel(Some(1000));
    assert_eq!(vm.fuel_left(), Some(1000));
    assert_stops(&mut vm, "for (var i in range(2000)) {}", ErrorKind::OutOfFuel);
}

#[test]
fn a_call_can_have_a_budget_of_its_own() {
    let mut vm = Vm::builder().fuel(10_000).build().unwrap();
    let spin: Value = eval(&mut vm, "fun () { while (true) try { while (true) {} } finally {} }");
    let before = vm.fuel_left().unwrap();
    let error = vm.with_fuel(1000, |vm| vm.call::<()>(&spin, ())).unwrap_err();
    assert_eq!((error.kind(), vm.fuel_left()), (ErrorKind::OutOfFuel, Some(before - 1001)));
    assert_eq!(vm.with_fuel(1000, |vm| vm.eval::<u8>("1 + 1")).unwrap(), 2);

    // A native function may outlive its callback's budget, but not the VM's limit.
    vm.register("finishes", |context: &mut Context, function: Value, fuel: u64| {
        context.with_fuel(fuel, |context| context.call::<()>(&function, ())).is_ok()
    })
    .unwrap();
    vm.set_global("spin", &spin).unwrap();
    let source = "[finishes(spin, 100), finishes(fun () => finishes(spin, 1e9), 100), finishes(fun () {}, 9)]";
    assert_eq!(eval::<Vec<bool>>(&mut vm, source), [false, false, true]);
    assert_stops(&mut vm, "finishes(spin, 1e9);", ErrorKind::OutOfFuel);
    assert!(vm.fuel_used() < 10_100);
}

#[test]
fn a_small_value_that_stands_for_a_vast_one_is_not_copied_out() {
    let mut vm = Vm::builder().max_memory(2 << 20).build().unwrap();
    let source = "List.filled(1000, List.filled(1000, List.filled(1000, 0)))";
    let error = vm.eval::<Vec<Vec<Vec<f64>>>>(source).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_works(&mut vm);
}

#[test]
fn a_limit_too_small_for_a_vm_is_an_error() {
    assert_eq!(Vm::builder().max_memory(100).build().unwrap_err().kind(), ErrorKind::OutOfMemory);
}

/// Set `CHENEY_LONG_TESTS` to run a million.
#[test]
fn many_different_scripts_run_in_flat_memory() {
    let count = if std::env::var_os("CHENEY_LONG_TESTS").is_some() { 1_000_000 } else { 20_000 };
    let mut vm = Vm::new().unwrap();
    let mut peaks = [0; 2];
    for n in 0..count {
        let source = format!(
            "class C {{ m{n}() {{ this.f{n} = \"s{n}\"; return {n}; }} }}
             fun f() {{ return undefined{n}; }}
             C().m{n}()"
        );
        assert_eq!(eval::<usize>(&mut vm, &source), n);
        let peak = &mut peaks[2 * n / count];
        *peak = vm.gc_stats().footprint().max(*peak);
    }
    assert!(peaks[1] <= peaks[0] + peaks[0] / 10, "{peaks:?}");
}
