//! What becomes of the fibers that a task was in when the host let go of it.

use cheney_vm::{Context, Result, Step, Suspend, Task, TaskState, Vm};

use crate::fixture::{assert_works, eval, failure, shown, spawn, stressed};
use crate::saving::again;

fn register(vm: &mut Vm) -> Result<()> {
    vm.register("wait", || Suspend::new(()))
}

/// A VM with a task that has stopped inside two fibers, by running `body`.
fn stopped(body: &str) -> (Vm, Task) {
    let mut vm = stressed();
    register(&mut vm).unwrap();
    let source = format!(
        "var inner = Fiber(fun () {{ {body} }});
         var outer = Fiber(fun () => inner.resume());
         fun () => outer.resume()"
    );
    let task = spawn(&mut vm, &source);
    assert!(!matches!(vm.resume::<()>(&task, 50).unwrap(), Step::Done(())));
    (vm, task)
}

const BODIES: [&str; 2] = ["while (true) {}", "wait();"];

#[track_caller]
fn assert_finished(vm: &mut Vm, are_finished: bool) {
    let wanted = format!("[{are_finished}, {are_finished}]");
    assert_eq!(shown(vm, "[inner.done(), outer.done()]"), wanted);
    assert_works(vm);
}

#[test]
fn dropping_the_last_handle_finishes_them_with_no_collection() {
    for body in BODIES {
        for first_use in ["inner.close();", "for (var item in outer) nil();", "outer.done();"] {
            let (mut vm, task) = stopped(body);
            let clone = task.clone();
            drop(task);
            assert_finished(&mut vm, false);
            drop(clone);
            eval::<()>(&mut vm, first_use);
            assert_finished(&mut vm, true);
        }
        let (mut vm, _) = stopped(body);
        assert_eq!(failure(&mut vm, "inner.resume()").message(), "Can't resume a finished fiber.");
    }
}

#[test]
fn a_kept_task_holds_them_until_it_is_let_go() {
    let (mut vm, task) = stopped("wait();");
    vm.keep_task("job", &task).unwrap();
    drop(task);
    assert_finished(&mut vm, false);
    let mut restored = again(&mut vm, register);
    assert_finished(&mut restored, false);
    restored.stop_keeping("job").unwrap();
    assert_finished(&mut restored, true);
}

#[test]
fn a_state_without_the_task_has_them_finished() {
    for body in BODIES {
        let (mut vm, _task) = stopped(body);
        assert_finished(&mut again(&mut vm, |_| Ok(())), true);
        assert_finished(&mut vm, false);
    }
}

#[test]
fn a_fork_holds_them_for_as_long_as_it_can_adopt_the_task() {
    let (mut vm, task) = stopped("wait();");
    let snapshot = vm.snapshot().unwrap();
    let (mut adopting, mut other) = (snapshot.fork().unwrap(), snapshot.fork().unwrap());
    assert_finished(&mut adopting, false);
    let adopted = adopting.adopt_task(&task).unwrap();
    drop(task);
    assert_finished(&mut other, true);
    assert_finished(&mut adopting, false);
    assert!(matches!(adopting.answer::<()>(&adopted, (), 100), Ok(Step::Done(()))));
}

#[test]
fn cancel_ends_a_task_that_is_still_held_but_not_one_that_is_running() {
    let (mut vm, task) = stopped("wait();");
    vm.cancel(&task).unwrap();
    assert_eq!(vm.task_state(&task).unwrap(), TaskState::Done);
    assert_finished(&mut vm, true);

    vm.register("quit", |context: &mut Context| {
        let own = context.kept_task("own")?;
        context.cancel(&own)
    })
    .unwrap();
    let task = spawn(&mut vm, "quit");
    vm.keep_task("own", &task).unwrap();
    assert_eq!(vm.resume::<()>(&task, 100).unwrap_err().message(), "Can't cancel a running task.");
}
