//! Forks run their snapshot's machine code, and share nothing else through it.

use std::thread;

use cheney_vm::{Collector, Jit, Snapshot, Vm};

use crate::subject::{MODES, failure, forced_exits, heat, heated, hot, run};

/// It has a constant, a variable, inlined and real calls, a megamorphic site and a throw.
const SERVICE: &str = "
    var step = 1;
    var total = 0;
    class Base { weight() { return 1; } }
    fun kind() { class Kind < Base {} return Kind(); }
    var things = [];
    for (var _ in range(12)) things.push(kind());
    fun depth(n) { if (n == 0) return step; return depth(n - 1); }
    fun check(i) { if (i == 777) return depth(3) + nil; return depth(3); }
    fun hot(n) {
      var sum = 0;
      for (var i = 0; i < n; i += 1) sum += [check(i), things[i % 12].weight()][0];
      total += 1;
      return sum;
    }";

fn warmed(jit: Jit, builder: cheney_vm::Builder) -> Snapshot {
    heated(jit, builder, SERVICE).snapshot().unwrap()
}

#[test]
fn a_fork_starts_in_machine_code_and_outlives_its_origin() {
    for jit in MODES {
        let mut fork = warmed(jit, Vm::builder().jit_stress(50)).fork().unwrap();
        assert!(fork.jit_stats().inherited() > 0);
        assert_eq!(hot(&mut fork, 60.0).unwrap(), 60.0);
        assert!(forced_exits(&fork) > 0);
        assert!(jit == Jit::Eager || fork.jit_stats().compiled() == 0);
        fork.verify_heap().unwrap();
    }
}

#[test]
fn a_snapshot_leaves_its_vm_compiled() {
    let mut vm = heated(Jit::On, Vm::builder().jit_stress(50), SERVICE);
    vm.snapshot().unwrap();
    let before = forced_exits(&vm);
    assert_eq!(hot(&mut vm, 60.0).unwrap(), 60.0);
    assert!(forced_exits(&vm) > before);
}

#[test]
fn traces_and_fuel_in_shared_code_are_the_interpreters() {
    for collector in [Collector::default(), Collector::Semispace, Collector::Incremental] {
        let snapshot = warmed(Jit::Eager, Vm::builder().collector(collector));
        let [interpreted, compiled] = [Jit::Off, Jit::Eager].map(|jit| {
            let mut fork = Vm::builder().jit(jit).fork(&snapshot).unwrap();
            assert_eq!(fork.jit_stats().inherited() > 0, jit != Jit::Off);
            (failure(hot(&mut fork, 1000.0).unwrap_err()), fork.fuel_used())
        });
        assert_eq!(compiled, interpreted);
    }
}

#[test]
fn forks_on_many_threads_change_only_themselves() {
    for jit in MODES {
        let mut vm = heated(jit, Vm::builder(), SERVICE);
        let (snapshot, total) = (&vm.snapshot().unwrap(), vm.global::<u32>("total").unwrap());
        let serve = move |request: u32| {
            let mut fork = snapshot.fork().unwrap();
            assert_eq!(hot(&mut fork, 100.0).unwrap(), 100.0);
            match request % 4 {
                0 => fork.set_global("step", request).unwrap(),
                1 => drop(run(&mut fork, &format!("fun depth(_) {{ return {request}; }}"))),
                2 => drop(run(
                    &mut fork,
                    "things = [Base()]; for (var _ in range(11)) things.push(Base()); gc.collect();",
                )),
                _ => {}
            }
            let step = if request % 4 < 2 { request } else { 1 };
            assert_eq!(hot(&mut fork, 100.0).unwrap(), f64::from(100 * step));
            assert_eq!(fork.global::<u32>("total").unwrap(), total + 2);
        };
        thread::scope(|scope| {
            for first in 0..8 {
                scope.spawn(move || (first..first + 4).for_each(serve));
            }
        });
        assert_eq!(hot(&mut vm, 100.0).unwrap(), 100.0);
    }
}

#[test]
fn a_fork_of_a_fork_has_the_code_too() {
    let mut fork = warmed(Jit::On, Vm::builder()).fork().unwrap();
    let mut second = fork.snapshot().unwrap().fork().unwrap();
    assert_eq!(second.jit_stats().inherited(), fork.jit_stats().inherited());
    drop(fork);
    assert_eq!(hot(&mut second, 500.0).unwrap(), 500.0);
}

#[test]
fn a_fork_that_cannot_use_the_code_is_not_charged_for_it() {
    let [cold, warm] = [Jit::Off, Jit::Eager].map(|jit| warmed(jit, Vm::builder()));
    let least = |snapshot: &Snapshot| {
        let starts = |&kibibytes: &usize| {
            let fork = Vm::builder().jit(Jit::On).max_memory(kibibytes << 10).fork(snapshot);
            fork.is_ok_and(|mut fork| hot(&mut fork, 10.0).is_ok())
        };
        (16..4096).step_by(16).find(starts).unwrap()
    };
    assert!(least(&warm) <= least(&cold) + 16);
    let mut forced = Vm::builder().jit(Jit::On).jit_stress(5).fork(&warm).unwrap();
    assert_eq!((forced.jit_stats().inherited(), hot(&mut forced, 9.0).unwrap()), (0, 9.0));
}

#[test]
fn a_fork_knows_which_globals_are_assigned() {
    for jit in MODES {
        let mut vm = Vm::builder().jit(jit).build().unwrap();
        run(&mut vm, &format!("{SERVICE} fun change(to) {{ step = to; }} change(1);"));
        let mut fork = vm.snapshot().unwrap().fork().unwrap();
        heat(&mut fork, jit);
        run(&mut fork, "change(5);");
        assert_eq!(hot(&mut fork, 100.0).unwrap(), 500.0);
    }
}
