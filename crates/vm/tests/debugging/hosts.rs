//! The debugger beside the rest of the embedding API.

use cheney_vm::debug::{Resume, Stop};
use cheney_vm::{ErrorKind, Vm};

use crate::fixture::*;

const GAME: &str = "class Clock { init() { this.now = 0; } tick() {
  return this.now += 1; } }
var clock = Clock();
var waiting = Fiber(fun () { var n = 0; while (true) yield(n += 1); });
fun update() { for (var i in range(200)) clock.tick(); return waiting.resume(); }
update(); update();";

fn warmed_up() -> Vm {
    let builder = Vm::builder();
    #[cfg(feature = "jit")]
    let builder = builder.jit(cheney_vm::Jit::Eager);
    let mut vm = builder.build().unwrap();
    vm.run(&program(GAME)).unwrap();
    vm
}

/// Attaches to `vm`, in which the game has run, and checks one more update.
#[track_caller]
fn stops_in_the_next_update(vm: Vm) -> Debugged {
    let debugged = Debugged::attach(vm, |stop| (value(stop, "this.now"), Resume::Continue));
    let mut debugged = debugged.with(at(2).when("this.now % 200 == 50"));
    assert_eq!(debugged.vm.eval::<i32>("update()").unwrap(), 3);
    assert_eq!(debugged.notes(), ["450"]);
    debugged
}

#[test]
fn it_attaches_to_a_vm_that_has_run_and_detaches() {
    let mut debugged = stops_in_the_next_update(warmed_up());
    debugged.vm.detach_debugger();
    assert_eq!(debugged.vm.eval::<i32>("update()").unwrap(), 4);
    assert!(debugged.notes().is_empty());
}

#[test]
fn it_attaches_to_a_fork_and_to_a_restored_state() {
    let mut vm = warmed_up();
    stops_in_the_next_update(Vm::builder().fork(&vm.snapshot().unwrap()).unwrap());
    let mut state = Vec::new();
    vm.save(&mut state).unwrap();
    stops_in_the_next_update(Vm::builder().restore(&state[..], |_| Ok(())).unwrap());
}

#[test]
fn attached_before_a_state_is_read_it_stops_in_a_waiting_fiber() {
    let (mut state, (sender, seen)) = (Vec::new(), std::sync::mpsc::channel());
    warmed_up().save(&mut state).unwrap();
    let restored = stressed().restore(&state[..], |vm| {
        let control = vm.attach_debugger(move |stop: &mut Stop| {
            sender.send(value(stop, "n")).unwrap();
            Resume::Continue
        });
        control.add(at(4));
        Ok(())
    });
    assert_eq!(restored.unwrap().eval::<i32>("waiting.resume()").unwrap(), 3);
    assert_eq!(Vec::from_iter(seen.try_iter()), ["2"]);
}

#[test]
fn a_copy_of_a_debugged_vm_runs_without_the_debugger() {
    let mut debugged = stops_in_the_next_update(warmed_up());
    let builder = Vm::builder();
    #[cfg(feature = "jit")]
    let builder = builder.jit(cheney_vm::Jit::Eager);
    let fork = builder.fork(&debugged.vm.snapshot().unwrap()).unwrap();
    let mut state = Vec::new();
    debugged.vm.save(&mut state).unwrap();
    for mut copy in [fork, Vm::builder().restore(&state[..], |_| Ok(())).unwrap()] {
        assert_eq!(copy.eval::<i32>("update() + clock.now").unwrap(), 804);
    }
    debugged.vm.eval::<()>("update();").unwrap();
    assert_eq!(debugged.notes(), ["650"]);
}

#[test]
fn a_breakpoint_applies_to_reloaded_code() {
    let mut debugged = Debugged::noting(|stop| value(stop, "a")).with(at(2));
    debugged.run("fun f() { var a = 1;\n return a; }\nf();");
    debugged.vm.reload(&program("fun f() { var a = 2;\n return a; }\nf();")).unwrap();
    debugged.vm.eval::<()>("f();").unwrap();
    assert_eq!(debugged.notes(), ["2"]);
}

#[test]
fn a_debugger_sees_the_lent_state() {
    let mut debugged = Debugged::noting(|stop| stop.context().state::<u8>().unwrap().to_string());
    debugged.control.pause();
    debugged.vm.lend(&mut 7_u8).run(&program("1;")).unwrap();
    assert_eq!(debugged.notes(), ["7"]);
}

#[test]
fn a_debugger_that_panics_fails_only_that_call() {
    let mut vm = stressed().fuel(100).build().unwrap();
    vm.attach_debugger(|_: &mut Stop| panic!("oops")).pause();
    let error = vm.run(&program("try { 1; } catch {}")).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Panic, "The debugger panicked: oops"));
    assert_eq!(vm.eval::<i32>("1 + 1").unwrap(), 2);
    assert!(vm.fuel_left().is_some());
}
