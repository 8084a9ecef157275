//! What a careless host might do.

use std::cell::RefCell;
use std::future::pending;
use std::pin::pin;
use std::task::{self, Waker};

use cheney_vm::{
    Collector, Context, ErrorKind, HostObject, Result, Step, Suspend, Task, Value, Vm,
};

use crate::fixture::{assert_works, failure, shown, spawn, stressed};

#[test]
fn handles_outlive_their_vm() {
    let mut gone = stressed();
    let (list, task) = (gone.value([1]).unwrap(), spawn(&mut gone, "fun () {}"));
    let (thrown, interrupter) = (failure(&mut gone, "throw [2];"), gone.interrupter());
    drop(gone);
    interrupter.interrupt();

    let mut vm = stressed();
    let refusals = [
        vm.show(&list).err(),
        vm.show(&thrown.thrown().unwrap()).err(),
        vm.resume::<()>(&task, 1).err(),
        vm.value([&list]).err(),
        vm.adopt(&list).err(),
        vm.adopt_task(&task).err(),
    ];
    assert!(refusals.iter().flatten().map(|error| error.kind()).eq([ErrorKind::Runtime; 6]));
    vm.register("rethrow", move || Err::<(), _>(thrown.clone())).unwrap();
    let caught = "var caught; try { rethrow(); } catch (e) { caught = e.message; } caught";
    assert!(shown(&mut vm, caught).contains("[2]"));
    assert_works(&mut vm);
}

#[test]
fn a_native_function_may_replace_its_context() {
    thread_local!(static SPARE: RefCell<Option<Context<'static>>> = RefCell::default());
    SPARE.set(Some(Box::leak(Box::new(stressed())).context()));
    let mut vm = stressed();
    vm.register("elope", |context: &mut Context| -> Result<String> {
        *context = SPARE.take().unwrap();
        context.eval(r#""else" + "where""#)
    })
    .unwrap();
    assert_eq!(shown(&mut vm, "[1, elope(), 3]"), r#"[1, "elsewhere", 3]"#);
    assert_works(&mut vm);
}

#[test]
fn a_task_cannot_resume_itself() {
    let mut vm = stressed();
    vm.register("again", |context: &mut Context| -> Result<()> {
        let task = context.state::<Option<Task>>()?.take().unwrap();
        context.resume::<()>(&task, 10).map(drop)
    })
    .unwrap();
    let task = spawn(&mut vm, "fun () { try { again(); } catch (e) { return e.message; } }");
    let step = vm.lend(&mut Some(task.clone())).resume::<String>(&task, u64::MAX);
    assert!(matches!(&step, Ok(Step::Done(text)) if text == "Can't resume a running task."));
}

#[test]
fn a_request_is_no_value() {
    let mut vm = stressed();
    vm.register("ask", || Suspend::new(1)).unwrap();
    vm.register("swallow", |context: &mut Context| context.value(Suspend::new(2)).is_err())
        .unwrap();
    assert_eq!(vm.set_global("a", Suspend::new(3)).unwrap_err().kind(), ErrorKind::Runtime);
    let task = spawn(&mut vm, "fun () => swallow() and ask()");
    let Ok(Step::Suspended(request)) = vm.resume::<()>(&task, 100) else { panic!() };
    assert_eq!(request.downcast::<i32>().unwrap(), 1);
    assert!(vm.answer::<()>(&task, Suspend::new(4), 100).is_err());
    assert_works(&mut vm);
}

#[test]
fn a_task_whose_future_was_dropped_gets_an_error_and_not_nil() {
    let mut vm = stressed();
    vm.register("never", || Suspend::until(pending::<()>())).unwrap();
    let task = spawn(&mut vm, "fun () { try { never(); } catch (e) { return e.message; } }");
    let mut polling = task::Context::from_waker(Waker::noop());
    assert!(pin!(vm.drive::<()>(&task, 100, &mut ())).poll(&mut polling).is_pending());
    let message: String = pollster::block_on(vm.drive(&task, 0, &mut ())).unwrap();
    assert_eq!(message, "The host stopped waiting for this request.");
}

#[test]
fn every_extreme_setting_works_or_is_refused() {
    const SIZES: [usize; 6] = [0, 1, 4096, 1 << 20, usize::MAX / 2, usize::MAX];
    let collectors = [Collector::Generational, Collector::Semispace, Collector::Incremental];
    let mut builders = Vec::new();
    for collector in collectors.into_iter().chain(SIZES.map(Collector::Fixed)) {
        builders.extend(SIZES.map(|size| Vm::builder().collector(collector).max_memory(size)));
    }
    builders.extend(SIZES.map(|size| Vm::builder().max_depth(size)));
    builders.extend(SIZES.map(|size| Vm::builder().fuel(size as u64).seed(size as u64)));
    builders.push(Vm::builder().gc_stress(u32::MAX));
    let pauses = [std::time::Duration::ZERO, std::time::Duration::MAX];
    builders.extend(pauses.map(|it| Vm::builder().collector(Collector::Incremental).max_pause(it)));

    let work = |vm: &mut Vm| -> Result<u8> {
        let function = vm.eval("fun (n) => [n].map(fun (n) => n + 1)[0]")?;
        let task = vm.spawn(&function, (1,))?;
        let mut fork = vm.snapshot()?.fork()?;
        let task = fork.adopt_task(&task)?;
        pollster::block_on(fork.drive(&task, u64::MAX, &mut ()))
    };
    let mut working = 0;
    for builder in builders {
        match builder.gc_verify(true).build().and_then(|mut vm| work(&mut vm)) {
            Ok(result) => working += usize::from(result) / 2,
            Err(error) => {
                use ErrorKind::{OutOfFuel, OutOfMemory, StackOverflow};
                assert!(matches!(error.kind(), OutOfFuel | OutOfMemory | StackOverflow), "{error}");
            }
        }
    }
    assert!(working >= 15, "{working}");
}

#[test]
fn impossible_sizes_are_refused() {
    struct Huge<const SLOTS: usize>(usize);

    impl<const SLOTS: usize> HostObject for Huge<SLOTS> {
        const NAME: &str = "Huge";
        const SLOTS: usize = SLOTS;

        fn owned_bytes(&self) -> usize {
            self.0
        }
    }

    let mut vm = stressed();
    let errors = [
        vm.value(Huge::<{ usize::MAX }>(0)),
        vm.value(Huge::<0>(usize::MAX)),
        vm.value([(); usize::MAX]),
        vm.value([(); usize::MAX / 8 + 1]),
    ];
    assert_eq!(errors.map(|made| made.unwrap_err().kind()), [ErrorKind::OutOfMemory; 4]);
    let object: Value = vm.value(Huge::<200>(0)).unwrap();
    vm.set_slot(&object, 199, [7]).unwrap();
    assert!(vm.set_slot(&object, usize::MAX, ()).is_err());
    assert_eq!(vm.slot::<[u8; 1]>(&object, 199).unwrap(), [7]);
    assert_works(&mut vm);
}
