//! Pausing, suspending and awaiting.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{self, Poll, Wake, Waker};

use cheney_vm::{Context, ErrorKind, Result, Step, Suspend, TaskState, Value, Vm};

use crate::fixture::{assert_works, eval, failure, finish, spawn, stressed};

struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

fn asking() -> Vm {
    let mut vm = stressed();
    vm.register("ask", |question: String| Suspend::new(question)).unwrap();
    vm.register("callBack", |context: &mut Context, f: Value| context.call::<Value>(&f, ()))
        .unwrap();
    vm
}

fn question(step: Result<Step<Value>>) -> String {
    match step.unwrap() {
        Step::Suspended(request) => request.downcast().unwrap(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_task_pauses_inside_sort() {
    let mut vm = stressed();
    let source = "var compared = 0; fun () {
        var list = [5, 3, 8, 1, 9, 2];
        list.sort(fun (a, b) { compared += 1; return a < b; });
        return list;
    }";
    let task = spawn(&mut vm, source);
    while vm.global::<u32>("compared").unwrap() < 3 {
        assert!(matches!(vm.resume::<()>(&task, 1), Ok(Step::Paused)));
        assert_works(&mut vm);
    }
    assert_eq!(finish::<Vec<u8>>(&mut vm, &task, 1).0, [1, 2, 3, 5, 8, 9]);
    assert_eq!(vm.resume::<()>(&task, 1).unwrap_err().message(), "Can't resume a finished task.");
}

#[test]
fn a_task_waits_for_answers_even_in_a_fiber() {
    let mut vm = asking();
    let source = r#"fun () {
        var name = Fiber(fun () => ask("name")).resume();
        try { ask("age"); } catch (e) { return `${name}: ${e.message}`; }
    }"#;
    let task = spawn(&mut vm, source);
    assert_eq!(question(vm.resume(&task, u64::MAX)), "name");
    assert_eq!(question(vm.answer(&task, "Ada", u64::MAX)), "age");
    let step = vm.answer::<String>(&task, Err::<(), _>(io::Error::other("private")), u64::MAX);
    assert!(matches!(&step, Ok(Step::Done(text)) if text == "Ada: private"), "{step:?}");
}

#[test]
fn the_wrong_way_to_go_on_is_an_error_that_leaves_a_task_as_it_was() {
    let body = r#"for (var i in range(100)) {} return ask("Pay?");"#;
    for source in
        [format!("fun () {{ {body} }}"), format!("fun () => Fiber(fun () {{ {body} }}).resume()")]
    {
        let mut vm = asking();
        let task = spawn(&mut vm, &source);
        for (state, fuel) in [(TaskState::New, 10), (TaskState::Paused, 1000)] {
            let used = vm.fuel_used();
            assert!(
                vm.answer::<()>(&task, true, 1000).unwrap_err().message().ends_with("resume it.")
            );
            assert_eq!((vm.task_state(&task).unwrap(), vm.fuel_used()), (state, used));
            let _ = vm.resume::<()>(&task, fuel).unwrap();
        }
        let error = vm.resume::<()>(&task, 1000).unwrap_err();
        assert_eq!(error.message(), "Can't resume a suspended task: it needs an answer.");
        assert_eq!(vm.task_state(&task).unwrap(), TaskState::Suspended);
        assert!(matches!(vm.answer(&task, 7, 1000), Ok(Step::Done(7))));
        assert_eq!(vm.task_state(&task).unwrap(), TaskState::Done);
        assert!(asking().task_state(&task).is_err());
    }
}

#[test]
fn only_a_task_can_be_suspended() {
    let mut vm = asking();
    assert_eq!(failure(&mut vm, r#"ask("")"#).message(), "Can't suspend outside a task.");
    let task = spawn(&mut vm, r#"fun () => callBack(fun () => ask(""))"#);
    let error = vm.resume::<()>(&task, 1000).unwrap_err();
    assert!(error.message().starts_with("Can't suspend beneath"), "{error}");
}

#[test]
fn a_pause_waits_for_a_native_function_to_return() {
    let mut vm = asking();
    let source =
        "var n = 0; fun () { callBack(fun () { while (n < 500) n += 1; }); while (true) n += 1; }";
    let task = spawn(&mut vm, source);
    assert!(matches!(vm.resume::<()>(&task, 10), Ok(Step::Paused)));
    assert!((500..=501).contains(&eval::<u32>(&mut vm, "n")));
}

#[test]
fn the_vms_fuel_limit_ends_a_task() {
    let mut vm = asking();
    for source in ["fun () { while (true) {} }", "fun () => callBack(fun () { while (true) {} })"] {
        vm.set_fuel(Some(100));
        let task = spawn(&mut vm, source);
        let error = (0..100).find_map(|_| vm.resume::<()>(&task, 10).err()).unwrap();
        assert_eq!(error.kind(), ErrorKind::OutOfFuel);
    }
}

#[test]
fn a_driven_task_gives_way_and_wakes_itself() {
    fn sendable<T: Send>(value: T) -> T {
        value
    }

    let mut vm = asking();
    vm.register("double", |n: f64| Suspend::until(async move { 2.0 * n })).unwrap();
    let source = r#"fun () {
        for (var i in range(100)) {}
        try { ask(""); } catch (e) { return double(21); }
    }"#;
    let (task, mut state) = (spawn(&mut vm, source), ());
    let mut future = pin!(sendable(vm.drive::<u8>(&task, 10, &mut state)));
    let wakes = Arc::new(Wakes(AtomicUsize::new(0)));
    let waker = Waker::from(wakes.clone());
    for polls in 0.. {
        assert_eq!(wakes.0.load(Ordering::Relaxed), polls);
        if let Poll::Ready(result) = future.as_mut().poll(&mut task::Context::from_waker(&waker)) {
            assert_eq!(result.unwrap(), 42);
            assert!(polls >= 10);
            break;
        }
    }
}

#[test]
fn an_interrupt_wakes_a_task_that_is_waiting() {
    let mut vm = asking();
    vm.register("never", || Suspend::until(std::future::pending::<()>())).unwrap();
    let task = spawn(&mut vm, "fun () { try { never(); } catch (e) { return e.message; } }");
    let (interrupter, mut state) = (vm.interrupter(), ());
    let wakes = Arc::new(Wakes(AtomicUsize::new(0)));
    {
        let waker = Waker::from(wakes.clone());
        let mut future = pin!(vm.drive::<String>(&task, 1000, &mut state));
        let mut poll = || future.as_mut().poll(&mut task::Context::from_waker(&waker));
        assert!(poll().is_pending());
        assert_eq!(wakes.0.load(Ordering::Relaxed), 0);
        interrupter.interrupt();
        assert_eq!(wakes.0.load(Ordering::Relaxed), 1);
        assert!(matches!(poll(), Poll::Ready(Err(it)) if it.kind() == ErrorKind::Interrupted));
    }
    let message = pollster::block_on(vm.drive::<String>(&task, 1000, &mut state)).unwrap();
    assert_eq!(message, "The host stopped waiting for this request.");
}

#[test]
fn a_panic_in_what_a_task_awaits_is_an_error() {
    struct Unconvertible;

    impl cheney_vm::IntoValue for Unconvertible {
        fn into_value(self, _: &mut Context) -> Result<Value> {
            panic!("boom")
        }
    }

    let mut vm = asking();
    vm.register("polled", || {
        Suspend::until(std::future::poll_fn(|_| -> Poll<()> { panic!("boom") }))
    })
    .unwrap();
    vm.register("converted", || Suspend::until(async { Unconvertible })).unwrap();
    for name in ["polled", "converted"] {
        let task = spawn(&mut vm, &format!("fun () {{ try {{ {name}(); }} catch (e) {{}} }}"));
        let error = pollster::block_on(vm.drive::<()>(&task, 1000, &mut ())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Panic);
        assert_eq!(error.message(), "A native function's future panicked: boom");
        assert_works(&mut vm);
    }
}
