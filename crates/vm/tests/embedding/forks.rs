//! Snapshots and forks.

use std::thread;

use cheney_vm::{Collector, ErrorKind, HostObject, Members, Step, Suspend, Value, Vm};

use crate::fixture::{Capture, assert_works, eval, failure, finish, spawn, stressed};

#[derive(Clone)]
struct Tally(u32);

impl HostObject for Tally {
    const NAME: &str = "Tally";

    fn define(members: &mut Members<Self>) {
        members.method("bump", |tally: &mut Tally| {
            tally.0 += 1;
            tally.0
        });
    }

    fn duplicate(&self) -> Option<Self> {
        Some(self.clone())
    }
}

#[test]
fn forks_are_independent_on_any_thread() {
    for collector in [
        Collector::Generational,
        Collector::Semispace,
        Collector::Fixed(1 << 20),
        Collector::Incremental,
    ] {
        let mut vm = Vm::builder().collector(collector).gc_verify(true).build().unwrap();
        vm.register("twice", |n: u32| 2 * n).unwrap();
        vm.set_global("tally", Tally(10)).unwrap();
        let source = "var key = []; var seen = #{[key]: 1};
                      fun visit() { seen[key] += 1; return [twice(seen[key]), tally.bump()]; }
                      visit();";
        eval::<()>(&mut vm, source);
        let snapshot = vm.snapshot().unwrap();
        assert_eq!(eval::<Vec<u32>>(&mut vm, "visit(); visit()"), [8, 13]);
        drop(vm);
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    let mut fork = snapshot.fork().unwrap();
                    assert_eq!(eval::<Vec<u32>>(&mut fork, "gc.collect(); visit()"), [6, 12]);
                    assert_works(&mut fork);
                });
            }
        });
    }
}

#[test]
fn a_fork_adopts_the_handles_that_were_alive() {
    let mut vm = stressed();
    let before = vm.value([1]).unwrap();
    let snapshot = vm.snapshot().unwrap();
    let after = vm.value([2]).unwrap();
    let mut fork = snapshot.fork().unwrap();
    assert!(fork.show(&before).is_err() && fork.adopt(&after).is_err());
    let adopted = fork.adopt(&before).unwrap();
    fork.set_item(&adopted, 0, 5).unwrap();
    assert_eq!([vm.show(&before).unwrap(), fork.show(&adopted).unwrap()], ["[1]", "[5]"]);

    let mut second = fork.snapshot().unwrap().fork().unwrap();
    let again = second.adopt(&before).unwrap();
    assert_eq!(second.show(&again).unwrap(), "[5]");
}

#[test]
fn a_fork_goes_on_with_paused_and_suspended_tasks() {
    let mut vm = stressed();
    vm.register("ask", || Suspend::new(())).unwrap();
    let paused =
        spawn(&mut vm, "fun () { var n = 0; for (var i in range(100)) n += i; return n; }");
    let waiting = spawn(&mut vm, "fun () => 100 + ask()");
    assert!(matches!(vm.resume::<()>(&paused, 60), Ok(Step::Paused)));
    assert!(matches!(vm.resume::<()>(&waiting, 60), Ok(Step::Suspended(_))));
    let snapshot = vm.snapshot().unwrap();
    assert_eq!(finish(&mut vm, &paused, 60), (4950, 0));
    drop(vm);
    for answer in [1, 2] {
        let mut fork = snapshot.fork().unwrap();
        let [paused, waiting] = [&paused, &waiting].map(|task| fork.adopt_task(task).unwrap());
        assert_eq!(finish(&mut fork, &paused, 60), (4950, 0));
        let step = fork.answer::<u8>(&waiting, answer, 60);
        assert!(matches!(step, Ok(Step::Done(sum)) if sum == 100 + answer));
    }
}

#[test]
fn a_fork_keeps_the_limits_and_the_random_state_but_no_grants() {
    let (mut vm, output) = Capture::of(Vm::builder().max_depth(20).fuel(5000).seed(9));
    let snapshot = vm.snapshot().unwrap();
    let mut fork = snapshot.fork().unwrap();
    assert_eq!(
        eval::<f64>(&mut fork, "print 1; math.random()"),
        eval::<f64>(&mut vm, "math.random()")
    );
    assert_eq!(output.take(), "");
    assert_eq!(failure(&mut fork, "fun f() { f(); } f();").kind(), ErrorKind::StackOverflow);
    assert_eq!(failure(&mut fork, "while (true) {}").kind(), ErrorKind::OutOfFuel);

    let mut fork = Vm::builder().output(output.clone()).fuel(7).fork(&snapshot).unwrap();
    assert_eq!(fork.fuel_left(), Some(7));
    eval::<()>(&mut fork, "print 2;");
    assert_eq!(output.take(), "2\n");
    assert!(Vm::builder().max_depth(10).fork(&snapshot).is_err());
}

#[test]
fn a_fork_can_have_its_own_memory_limit() {
    let mut vm = Vm::builder().max_memory(8 << 20).build().unwrap();
    eval::<()>(&mut vm, "var kept = List.filled(2e4, 0);");
    let snapshot = vm.snapshot().unwrap();
    let fork = |limit| Vm::builder().max_memory(limit).fork(&snapshot);
    let holds = |mut vm: Vm, items: f64| vm.eval::<()>(&format!("List.filled({items}, 0)")).is_ok();
    assert!(holds(snapshot.fork().unwrap(), 3e5) && !holds(snapshot.fork().unwrap(), 3e6));
    assert!(holds(fork(2 << 20).unwrap(), 3e4) && !holds(fork(2 << 20).unwrap(), 3e5));
    assert!(holds(fork(64 << 20).unwrap(), 3e6));
    assert!(holds(fork(64 << 20).unwrap().snapshot().unwrap().fork().unwrap(), 3e6));
    assert_eq!(fork(200_000).unwrap_err().kind(), ErrorKind::OutOfMemory);
}

#[test]
fn an_object_that_cannot_be_cloned_fails_the_snapshot() {
    struct Connection;

    impl HostObject for Connection {
        const NAME: &str = "Connection";
    }

    let mut vm = stressed();
    let connection: Value = vm.value(Connection).unwrap();
    let error = vm.snapshot().unwrap_err();
    assert!(error.message().ends_with("type Connection, which can't be cloned."), "{error}");
    assert_works(&mut vm);
    drop(connection);
    assert_works(&mut vm.snapshot().unwrap().fork().unwrap());
}
