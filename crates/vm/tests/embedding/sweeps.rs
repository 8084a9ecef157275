//! Small programs, stopped at every step and starved at every allocation.

use cheney_vm::{Builder, Collector, Context, ErrorKind, HostObject, Members, Step, Value, Vm};

use crate::fixture::{Capture, assert_works, finish, program};

const PROGRAMS: [&str; 9] = [
    "fun fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } print fib(7);",
    "fun counter() { var n = 0; return fun () { n += 1; return n; }; }
     var next = counter(); for (var i = 0; i < 5; i += 1) print next();",
    "class A { init(x) { this.x = x; } toString() { return `A${this.x}`; } }
     class B < A { init(x) { super.init(x + 1); this.y = [x]; } }
     for (var i in range(4)) print `${A(i)} ${B(i)} ${B(i).y}`;",
    "var list = [5, 3, 8, 1, 9, 2, 7]; list.sort(fun (a, b) => a > b);
     print list.map(fun (n) => n * n).filter(fun (n) => n > 9).reduce(fun (a, b) => a + b, 0);",
    r#"var map = #{}; for (var word in "a b c a d e f g h i a".split(" ")) map[word] = map.get(word, 0) + 1;
       for (var key, count in map) print key.repeat(40 * count).upper() + "!";"#,
    "var inner = Fiber(fun () { for (var i in range(3)) yield([i]); });
     for (var item in Fiber(fun () { for (var x in inner) yield(x.concat(x)); })) print item;",
    r#"fun risky(n) { try { if (n == 1) throw "one"; if (n == 2) nil(); } finally { print n; } }
       for (var n in range(3)) try { risky(n); } catch (e) { print type(e); }"#,
    r#"print json.stringify(json.parse(`{"a": [1, 2, {"b": null}], "c": "d"}`), 2);"#,
    "var box = Box(); for (var i in range(3)) print box.apply(fun (names) => [i, names]);",
];

struct Container;

impl HostObject for Container {
    const NAME: &str = "Box";

    fn define(members: &mut Members<Self>) {
        members.method("apply", |_: &mut Container, context: &mut Context, function: Value| {
            context.call::<Value>(&function, (["one", "two"],))
        });
    }

    fn duplicate(&self) -> Option<Self> {
        Some(Container)
    }
}

fn start(builder: Builder) -> (Vm, Capture) {
    let (mut vm, output) = Capture::of(builder);
    vm.register("Box", || Container).unwrap();
    (vm, output)
}

/// What a program prints, and the fuel that it uses.
fn run(builder: Builder, source: &str) -> (String, u64) {
    let (mut vm, output) = start(builder);
    vm.run(&program(source)).unwrap();
    (output.take(), vm.fuel_used())
}

#[test]
fn fuel_is_the_same_in_every_configuration() {
    for source in PROGRAMS {
        let expected = run(Vm::builder(), source);
        assert!(!expected.0.is_empty() && expected.1 > 0);
        for collector in [
            Collector::Generational,
            Collector::Semispace,
            Collector::Fixed(1 << 20),
            Collector::Incremental,
        ] {
            for flags in 0..16 {
                let builder = Vm::builder().collector(collector).gc_stress(flags & 1);
                let builder = builder.match_dispatch(flags & 2 != 0).fusion(flags & 4 != 0);
                let found = run(builder.caches(flags & 8 != 0), source);
                assert_eq!(found, expected, "{collector:?} {flags:04b}: {source}");
            }
        }
    }
}

#[test]
fn pausing_at_any_step_changes_nothing_here_or_in_a_fork() {
    for source in PROGRAMS {
        let (expected, fuel) = run(Vm::builder(), source);
        for slice in 0..fuel {
            let (mut vm, output) = start(Vm::builder().gc_verify(true));
            let script = vm.load(&program(source)).unwrap();
            let task = vm.spawn(&script, ()).unwrap();
            assert!(matches!(vm.resume::<()>(&task, slice), Ok(Step::Paused)), "{slice}: {source}");
            let (before, snapshot) = (output.take(), vm.snapshot().unwrap());

            finish::<()>(&mut vm, &task, slice);
            assert_eq!(before.clone() + &output.take(), expected, "{slice}: {source}");
            assert_eq!(vm.fuel_used(), fuel, "{slice}: {source}");

            let mut fork = Vm::builder().output(output.clone()).fork(&snapshot).unwrap();
            let task = fork.adopt_task(&task).unwrap();
            finish::<()>(&mut fork, &task, u64::MAX);
            assert_eq!(before + &output.take(), expected, "fork at {slice}: {source}");
        }
    }
}

#[test]
fn running_out_of_fuel_at_any_step_is_clean() {
    for source in PROGRAMS {
        let (expected, fuel) = run(Vm::builder(), source);
        assert_eq!(run(Vm::builder().fuel(fuel), source).0, expected);
        for limit in 0..fuel {
            let (mut vm, output) = start(Vm::builder().fuel(limit));
            let error = vm.run(&program(source)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfFuel, "{limit}: {source}");
            assert!(expected.starts_with(&output.take()));
            vm.set_fuel(None);
            assert_works(&mut vm);
        }
    }
}

#[test]
fn failing_any_allocation_is_clean() {
    for source in PROGRAMS {
        let (expected, script) = (run(Vm::builder(), source).0, program(source));
        for collector in [Collector::Generational, Collector::Semispace, Collector::Incremental] {
            for nth in 1.. {
                let (mut vm, output) = start(Vm::builder().collector(collector).gc_verify(true));
                vm.fail_allocation(Some(nth));
                let Err(error) = vm.run(&script) else {
                    assert!(nth > 1 && output.take() == expected, "{nth}: {source}");
                    break;
                };
                assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{nth}: {source}");
                assert!(expected.starts_with(&output.take()));
                vm.fail_allocation(None);
                vm.verify_heap().unwrap();
                vm.collect_garbage();
                vm.run(&script).unwrap();
                assert_eq!(output.take(), expected, "{nth}: {source}");
            }
        }
    }
}
