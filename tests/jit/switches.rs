//! Tasks and fibers stop inside machine code, and get back into it.

use cheney_vm::{Builder, Jit, Step, Suspend, Task, Value, Vm};

use crate::subject::{MODES, forced_exits, heat, heated, hot, run};

/// A pause finds it inside an inlined call, with an instance that has not been made.
const WALK: &str = "
    var count = 0;
    class Point { init(x) { this.x = x; } next() { count += 1; return Point(this.x + 2); } }
    fun hot(n) {
      var sum = 0;
      count = 0;
      for (var i = 0; i < n; i += 1) sum += Point(i).next().x;
      return sum;
    }";

/// The same sum, from two fibers that are inlined. The second yields from two depths.
const PIPELINE: &str = "
    var count = 0;
    fun give(x) { count += 1; yield(x); }
    fun hot(n) {
      var sum = 0;
      count = 0;
      var numbers = Fiber(fun () { for (var i in range(n)) yield([i]); });
      var sums = Fiber(fun () { for (var x in numbers) { yield(x[0]); give(2); } });
      for (var x in sums) sum += x;
      return sum;
    }";

/// Forces an exit now and then, by which a test can tell that machine code is running.
fn gauged() -> Builder {
    Vm::builder().jit_stress(101)
}

fn spawn(vm: &mut Vm, n: u32) -> Task {
    let function: Value = vm.global("hot").unwrap();
    vm.spawn(&function, (n,)).unwrap()
}

fn finish(vm: &mut Vm, task: &Task) -> f64 {
    let Step::Done(result) = vm.resume(task, u32::MAX.into()).unwrap() else {
        panic!("it stopped")
    };
    result
}

#[test]
fn a_task_pauses_at_the_same_steps() {
    let pauses = |jit, source| {
        let mut vm = heated(jit, Vm::builder(), source);
        let (task, before, mut pauses) = (spawn(&mut vm, 400), vm.fuel_used(), Vec::new());
        for fuel in (1..24).cycle() {
            if let Step::Done(sum) = vm.resume::<f64>(&task, fuel).unwrap() {
                assert_eq!(sum, 80_600.0);
                break;
            }
            vm.collect_garbage();
            pauses.push((vm.global::<f64>("count").unwrap(), vm.fuel_used() - before));
        }
        pauses
    };
    for source in [WALK, PIPELINE] {
        let expected = pauses(Jit::Off, source);
        MODES.into_iter().for_each(|jit| assert_eq!(pauses(jit, source), expected, "{jit:?}"));
    }
}

#[test]
fn a_paused_task_gets_back_into_machine_code() {
    for jit in MODES {
        let mut vm = heated(jit, gauged(), WALK);
        let (task, mut slices_in_code) = (spawn(&mut vm, u32::MAX), 0);
        // The loop may have to be compiled by itself first, on the other thread.
        for _ in 0..1_000_000 {
            let before = forced_exits(&vm);
            assert!(matches!(vm.resume::<f64>(&task, 5000).unwrap(), Step::Paused));
            slices_in_code = if forced_exits(&vm) > before { slices_in_code + 1 } else { 0 };
            if slices_in_code == 20 {
                break;
            }
        }
        assert_eq!(slices_in_code, 20, "{jit:?}");
    }
}

#[test]
fn a_paused_task_outlives_its_code_and_goes_on_in_a_fork() {
    for jit in MODES {
        let mut vm = heated(jit, Vm::builder(), WALK);
        let task = spawn(&mut vm, 400);
        assert!(matches!(vm.resume::<f64>(&task, 502).unwrap(), Step::Paused));
        let mut fork = vm.snapshot().unwrap().fork().unwrap();
        let copy = fork.adopt_task(&task).unwrap();
        assert_eq!(finish(&mut fork, &copy), 80_600.0);
        run(&mut vm, "Point = Point;");
        assert!(vm.jit_stats().dropped() > 0);
        assert_eq!(finish(&mut vm, &task), 80_600.0);
    }
}

#[test]
fn a_host_suspends_a_task_inside_an_inlined_call() {
    for jit in MODES {
        let mut vm = Vm::builder().jit(jit).build().unwrap();
        vm.register("wait", |i: u32| Suspend::new(i)).unwrap();
        run(
            &mut vm,
            "fun inlined(i) { return i % 50 == 49 ? wait(i) : 1; }
             fun hot(n) { var sum = 0; for (var i in range(n)) sum += inlined(i); return sum; }",
        );
        heat(&mut vm, jit);
        let task = spawn(&mut vm, 1000);
        let mut step = vm.resume::<f64>(&task, 100_000).unwrap();
        for expected in (49..1000).step_by(50) {
            let Step::Suspended(request) = step else { panic!("it went on") };
            assert_eq!(request.downcast::<u32>().ok(), Some(expected));
            step = vm.answer(&task, 101, 100_000).unwrap();
        }
        assert!(matches!(step, Step::Done(3000.0)));
    }
}

#[test]
fn a_fiber_gets_back_into_machine_code() {
    let source = "
        fun give(sum) { return yield(sum); }
        var fiber = Fiber(fun (n) {
          while (true) {
            var sum = 0;
            for (var i = 0; i < n; i += 1) sum += i;
            n = give(sum);
          }
        });
        fun hot(n) { return fiber.resume(n); }";
    for jit in MODES {
        let mut vm = heated(jit, gauged(), source);
        for _ in 0..10 {
            let before = forced_exits(&vm);
            assert_eq!(hot(&mut vm, 1000.0).unwrap(), 499_500.0);
            assert!(forced_exits(&vm) > before, "{jit:?}");
            vm.collect_garbage();
        }
    }
}

/// Two such lists don't fit, and the fiber's saved slots have the old one while it makes the new.
#[test]
fn an_inlined_fiber_keeps_nothing_that_it_has_let_go() {
    let source = "
        var fiber = Fiber(fun (size) {
          var list;
          while (true) {
            list = nil;
            list = List.filled(size, 0);
            size = yield(list.len());
          }
        });
        fun hot(n) { return fiber.resume(n); }";
    for jit in MODES {
        let mut vm = heated(jit, Vm::builder().max_memory(16 << 20), source);
        let dropped = vm.jit_stats().dropped();
        for _ in 0..4 {
            assert_eq!(hot(&mut vm, 1.2e6).unwrap(), 1.2e6, "{jit:?}");
        }
        assert_eq!(vm.jit_stats().dropped(), dropped, "{jit:?}");
    }
}
