//! What a restore makes of the values that the old host and the new one have registered.

use cheney_vm::{Context, HostObject, Members, Result, Step, Suspend, Value, Vm};

use crate::fixture::{eval, failure, finish, program, shown, stressed};
use crate::saving::{again, state_of};

struct Bus<const SLOTS: usize, const CAN_BE_SAVED: bool>(u8);

impl<const SLOTS: usize, const CAN_BE_SAVED: bool> HostObject for Bus<SLOTS, CAN_BE_SAVED> {
    const NAME: &str = "Bus";
    const SLOTS: usize = SLOTS;

    fn define(members: &mut Members<Self>) {
        members.method("next", |bus: &mut Self| {
            bus.0 += 1;
            bus.0
        });
        members.getter("handler", |vm: &mut Context, this: Value| vm.slot::<Value>(&this, 0));
        members.setter("handler", |vm: &mut Context, this: Value, handler: Value| {
            vm.set_slot(&this, 0, handler)
        });
        if CAN_BE_SAVED {
            members.saving(|bus| Ok(vec![bus.0]), |bytes| Ok(Bus(bytes[0])));
        }
    }
}

fn config(version: u32) -> impl Fn(&mut Vm) -> Result<()> {
    move |vm| {
        vm.register_value("LIMIT", version)?;
        vm.register_value("ADMINS", [[version]])?;
        vm.register_value("KEY", cheney_vm::Bytes(format!("secret {version}").into()))?;
        vm.register_value_in("game", "NAME", format!("secret {version}"))?;
        vm.register_value_in("game", "seen", [version])
    }
}

fn configured(source: &str) -> Vm {
    let mut vm = stressed();
    config(1)(&mut vm).unwrap();
    eval::<()>(&mut vm, source);
    vm
}

fn missing(vm: &mut Vm, prepare: impl FnOnce(&mut Vm) -> Result<()>) -> Vec<String> {
    let restored = Vm::builder().restore(&state_of(vm)[..], prepare);
    restored.err().map_or_else(Vec::new, |error| error.missing_names().to_vec())
}

#[test]
fn the_new_hosts_values_win_wherever_they_are_held() {
    for change in ["", "ADMINS[0].push(5); game.seen.push(6);"] {
        let mut vm = configured(&format!("var held = [ADMINS, game.seen]; {change}"));
        let mut vm = again(&mut vm, config(2));
        let all = "[LIMIT, ADMINS, KEY.decode(), game.NAME, game.seen, held, held[0] == ADMINS]";
        let wanted = r#"[2, [[2]], "secret 2", "secret 2", [2], [[[2]], [2]], true]"#;
        assert_eq!(shown(&mut vm, all), wanted);
    }
}

#[cfg(feature = "serde")]
#[test]
fn so_do_its_records() {
    #[derive(serde::Serialize)]
    struct Config {
        limit: u32,
    }
    let register =
        |limit| move |vm: &mut Vm| vm.register_value("CONFIG", cheney_vm::Record(Config { limit }));
    let mut vm = stressed();
    register(1)(&mut vm).unwrap();
    assert_eq!(eval::<u32>(&mut again(&mut vm, register(2)), "CONFIG.limit"), 2);
    failure(&mut again(&mut vm, |_| Ok(())), "CONFIG");
}

#[test]
fn a_withdrawn_value_is_not_in_the_file_and_does_not_come_back() {
    let mut vm = configured("var lengths = [KEY.len(), game.NAME.len(), ADMINS.len(), LIMIT];");
    assert!(!state_of(&mut vm).windows(6).any(|bytes| bytes == b"secret"));
    let mut vm = again(&mut vm, |vm| vm.register_value_in("game", "other", 0));
    for name in ["LIMIT", "ADMINS", "KEY", "game.NAME", "game.seen"] {
        failure(&mut vm, name);
    }
}

#[test]
fn a_withdrawn_value_that_the_state_needs_is_named() {
    let mut vm = configured("var held = ADMINS; fun later() { return [LIMIT, game.NAME]; }");
    assert_eq!(missing(&mut vm, |_| Ok(())), ["ADMINS", "LIMIT", "game", "game.NAME"]);
}

#[test]
fn what_scripts_have_changed_or_made_is_stored_for_a_host_that_does_not_register_it() {
    let mut vm = configured("ADMINS[0].push(5); var n = 0; fun next() { return n += 1; }");
    let next: Value = vm.global("next").unwrap();
    vm.register_value("shared", next).unwrap();
    let mut vm = again(&mut again(&mut vm, |_| Ok(())), |_| Ok(()));
    assert_eq!(shown(&mut vm, "[ADMINS, shared(), next()]"), "[[[1, 5]], 1, 2]");
}

#[test]
fn a_registered_object_is_the_new_hosts_and_has_the_scripts_values_in_its_slots() {
    fn check<const CAN_BE_SAVED: bool>(change: &str) {
        let register = |count| {
            move |vm: &mut Vm| {
                vm.register_value("bus", Bus::<1, CAN_BE_SAVED>(count))?;
                vm.register_value_in("game", "bus", Bus::<1, CAN_BE_SAVED>(count))
            }
        };
        let mut vm = stressed();
        register(0)(&mut vm).unwrap();
        let source = "var held = bus; bus.handler = fun () => 42; game.bus.handler = [held];";
        eval::<()>(&mut vm, &format!("{source} {change}"));
        let mut restored = again(&mut again(&mut vm, register(10)), register(20));
        let all = "[bus.handler(), game.bus.handler[0] == bus, held.next(), game.bus.next()]";
        assert_eq!(shown(&mut restored, all), "[42, true, 21, 21]");

        let with_no_slots = |vm: &mut Vm| {
            register(0)(vm)?;
            vm.register_value("bus", Bus::<0, false>(0))
        };
        let error = Vm::builder().restore(&state_of(&mut vm)[..], with_no_slots).unwrap_err();
        assert!(error.message().ends_with("a value in slot 0, which it now lacks."), "{error}");
    }
    for change in ["", "bus.next(); game.bus.next();"] {
        check::<false>(change);
        check::<true>(change);
    }
}

#[test]
fn a_slot_that_cannot_be_saved_is_given_with_its_path() {
    let mut vm = stressed();
    vm.register_value("bus", Bus::<1, false>(0)).unwrap();
    let bus = vm.global("bus").unwrap();
    vm.set_slot(&bus, 0, [Bus::<0, false>(0)]).unwrap();
    let error = vm.save(Vec::new()).unwrap_err();
    assert!(error.message().contains(" at bus -> slot 0[0]: "), "{error}");
}

fn waiting(vm: &mut Vm) -> Result<()> {
    vm.register("wait", || Suspend::new(()))
}

/// A VM whose top level is kept as a task, and has run as far as its first `wait`.
fn at_first_wait(source: &str) -> Vm {
    let mut vm = stressed();
    waiting(&mut vm).and(vm.register("fax", || ())).unwrap();
    vm.register_in("math", "fax", || ()).unwrap();
    let top_level = vm.load(&program(source)).unwrap();
    let task = vm.spawn(&top_level, ()).unwrap();
    assert!(matches!(vm.resume::<()>(&task, 1000).unwrap(), Step::Suspended(_)));
    vm.keep_task("main", &task).unwrap();
    vm
}

#[test]
fn a_function_that_only_replaced_code_names_is_not_needed() {
    let source = |body| {
        format!(
            "fun notify() {{ {body} }}
             class Base {{ send() {{ {body} }} }}
             class Flow < Base {{ run() {{ wait(); notify(); super.send(); }} other() {{ {body} }} }}
             Flow().run();"
        )
    };
    let mut vm = at_first_wait(&source("fax();"));
    assert_eq!(missing(&mut vm, waiting), ["fax"]);
    vm.reload(&program(&source(""))).unwrap();
    let mut vm = again(&mut vm, waiting);
    let task = vm.kept_task("main").unwrap();
    finish::<()>(&mut vm, &task, 1000);
}

#[test]
fn a_function_is_needed_just_if_code_that_can_still_run_names_it() {
    for (source, wanted) in [
        ("fax(); math.fax(); wait(); math.sqrt(4);", ""),
        ("(fun () => fax())(); wait();", ""),
        ("try { nil; } catch { fax(); } wait();", ""),
        ("wait(); fax();", "fax"),
        ("wait(); math.fax();", "math.fax"),
        ("while (true) { fax(); wait(); }", "fax"),
        ("try { wait(); } finally { fax(); }", "fax"),
        ("while (true) { try { nil; } catch { fax(); } wait(); }", "fax"),
        ("wait(); class A { m() { return fun () => fax(); } }", "fax"),
        ("var a; { class A { m() { fax(); } } class B < A {} a = B(); } wait();", "fax"),
        ("var fiber = Fiber(fun () => fax()); wait();", "fax"),
    ] {
        assert_eq!(missing(&mut at_first_wait(source), waiting).join(", "), wanted, "{source}");
    }
}
