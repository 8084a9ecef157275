//! What stays alive is just what can be reached, and all of it is charged.

use cheney_vm::{Context, ErrorKind, Step, Suspend, Value, Vm};

#[test]
fn a_stopped_task_keeps_nothing_alive_in_a_dead_slot() {
    let source = "
        class Thing {}
        var watched;
        fun idle() {}
        fun work() {
          while (true) {
            { var thing = Thing(); watched = WeakRef(thing); }
            var n = 0;
            reached = true;
            idle();
            [n].len();
            wait();
            reached = false;
          }
        }
        var reached = false;";
    let mut vm = Vm::new().unwrap();
    vm.register("wait", || Suspend::new(())).unwrap();
    vm.eval::<()>(source).unwrap();
    let work = vm.global("work").unwrap();
    let task = vm.spawn(&work, ()).unwrap();
    let (mut pauses, mut suspensions) = (0, 0);
    for _ in 0..30 {
        let step = match vm.task_state(&task).unwrap() {
            cheney_vm::TaskState::Suspended => vm.answer::<()>(&task, (), 0).unwrap(),
            _ => vm.resume(&task, 0).unwrap(),
        };
        if vm.global("reached").unwrap() {
            vm.collect_garbage();
            assert!(vm.eval::<bool>("watched.get() == nil").unwrap(), "{step:?}");
            *if matches!(step, Step::Paused) { &mut pauses } else { &mut suspensions } += 1;
        }
    }
    assert!(pauses > 0 && suspensions > 0);
}

#[test]
fn a_kept_error_pays_for_the_programs_in_its_trace() {
    let mut vm = Vm::builder().max_memory(4 << 20).build().unwrap();
    let fail = format!("// {}\nnil();", "x".repeat(200_000));
    vm.register("fail", move |context: &mut Context| context.eval::<Value>(&fail)).unwrap();
    vm.eval::<()>("for (var i in range(40)) try { fail(); } catch {}").unwrap();
    let keep =
        "var kept = []; for (var i in range(40)) try { fail(); } catch (e) { kept.push(e); }";
    assert_eq!(vm.eval::<()>(keep).unwrap_err().kind(), ErrorKind::OutOfMemory);
}
