//! Closing a task, which runs its `finally` blocks.

use cheney_vm::{Context, ErrorKind, Step, Suspend, Task, TaskState, Vm};

use crate::fixture::{assert_works, eval, failure, shown, spawn, stress, stressed};

/// A VM with a task that has run until it stopped. `log` lists what scripts have noted.
fn stopped(body: &str) -> (Vm, Task) {
    let mut vm = stressed();
    vm.register("wait", || Suspend::new(())).unwrap();
    eval::<()>(&mut vm, "var log = []; fun note(it) { log.push(it); } var inner;");
    let task = spawn(&mut vm, &format!("fun () {{ {body} }}"));
    assert!(!matches!(vm.resume::<()>(&task, 200).unwrap(), Step::Done(())));
    (vm, task)
}

#[track_caller]
fn assert_ended(vm: &mut Vm, task: &Task, log: &str) {
    assert_eq!((vm.task_state(task).unwrap(), &*shown(vm, "log")), (TaskState::Done, log));
    assert_works(vm);
}

#[test]
fn blocks_run_innermost_first_through_calls_and_fibers_and_no_catch_does() {
    for stop in ["wait();", "while (true) {}"] {
        let (mut vm, task) = stopped(&format!(
            "fun deep() {{ try {{ {stop} note(0); }} catch {{ note(0); }} finally {{ note(1); }} }}
            inner = Fiber(fun () {{ try {{ [1].map(fun (_) => deep()); }} finally {{ note(2); }} }});
            try {{ inner.resume(); }} catch {{ note(0); }} finally {{ note(3); }}
            note(0);"
        ));
        vm.close(&task, 1000).unwrap();
        assert_ended(&mut vm, &task, "[1, 2, 3]");
        assert!(eval::<bool>(&mut vm, "inner.done()"));
        vm.close(&task, 1000).unwrap();
        assert_ended(&mut vm, &task, "[1, 2, 3]");
    }
}

#[test]
fn a_task_that_has_not_started_never_does() {
    let (mut vm, _) = stopped("wait();");
    let task = spawn(&mut vm, "fun () { try { note(0); } finally { note(0); } }");
    vm.close(&task, 1000).unwrap();
    assert_ended(&mut vm, &task, "[]");
}

#[test]
fn a_block_that_was_paused_is_finished_and_one_that_waits_is_left() {
    let nested = |stop| {
        format!(
            "try {{ try {{ log.len(); }} finally {{ {stop} note(1); }} note(0); }} finally {{ note(2); }}"
        )
    };
    for (stop, log) in [("for (var _ in range(300)) {}", "[1, 2]"), ("wait();", "[2]")] {
        let (mut vm, task) = stopped(&nested(stop));
        vm.close(&task, 1000).unwrap();
        assert_ended(&mut vm, &task, log);
    }
}

#[test]
fn no_block_can_keep_the_task_going() {
    let escapes = [
        ("return;", None),
        ("throw Error(\"broken\");", Some("broken")),
        ("wait();", Some("Can't suspend a task that is being cancelled.")),
    ];
    for (escape, message) in escapes {
        let (mut vm, task) = stopped(&format!(
            "fun stay() {{ try {{ wait(); }} finally {{ {escape} }} }}
            try {{ stay(); note(0); }} catch {{ note(0); }} finally {{ note(1); }}"
        ));
        let outcome = vm.close(&task, 1000);
        assert_eq!(outcome.as_ref().err().map(|error| error.message()), message);
        assert_ended(&mut vm, &task, "[1]");
    }
}

#[test]
fn the_budget_ends_a_block_that_never_does() {
    let (mut vm, task) = stopped(
        "try { try { wait(); } finally { note(1); while (true) {} } } finally { note(0); }",
    );
    let before = vm.fuel_used();
    assert_eq!(vm.close(&task, 500).unwrap_err().kind(), ErrorKind::OutOfFuel);
    assert!(vm.fuel_used() - before <= 501);
    assert_ended(&mut vm, &task, "[1]");
}

#[test]
fn a_block_that_an_interrupt_waits_for_may_run_a_task() {
    let mut vm = stress().cancel_on_stop(true).build().unwrap();
    let (task, interrupter) = (spawn(&mut vm, "fun () => 7"), vm.interrupter());
    vm.register("other", move |context: &mut Context| {
        interrupter.interrupt();
        context.resume::<u8>(&task, 100).map(|step| matches!(step, Step::Done(7)))
    })
    .unwrap();
    let source = "var ran; try { ran = false; } finally { ran = other(); } while (true) {}";
    assert_eq!(failure(&mut vm, source).kind(), ErrorKind::Interrupted);
    assert!(eval::<bool>(&mut vm, "ran"));
}

#[test]
fn a_block_may_run_and_close_other_tasks_but_not_its_own() {
    let (mut vm, task) = stopped("try { wait(); } finally { note(others()); } note(0);");
    let other = spawn(&mut vm, "fun () { try { while (true) {} } finally { note(1); } }");
    vm.register("others", |context: &mut Context| -> cheney_vm::Result<String> {
        let [own, other] = context.state::<[Task; 2]>()?.clone();
        assert!(matches!(context.resume::<()>(&other, 10)?, Step::Paused));
        context.close(&other, 100)?;
        Ok(context.close(&own, 100).unwrap_err().message().to_owned())
    })
    .unwrap();
    vm.lend(&mut [task.clone(), other]).close(&task, 1000).unwrap();
    assert_ended(&mut vm, &task, r#"[1, "Can't cancel a running task."]"#);
}
