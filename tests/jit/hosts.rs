//! Hosts that call back, fail, panic and change globals, around machine code.

use std::thread;

use cheney_vm::{Context, Error, ErrorKind, Jit, Result, Value, Vm};

use crate::subject::{MODES, failure, heat, heated, hot, run};

const SUM: &str = "
    var step = 1;
    fun hot(n) { var sum = 0; for (var i = 0; i < n; i += 1) sum += step; return sum; }";

const ASKING: &str = "
    var step = 1;
    fun inlined(i) { return ask(i) + step; }
    fun hot(n) { var sum = 0; for (var i = 0; i < n; i += 1) sum += inlined(i); return sum; }";

/// A VM whose hot loop calls the host, which does something only on the 100th pass.
fn asking(jit: Jit, act: fn(&mut Context) -> Result<f64>) -> Vm {
    let mut vm = Vm::builder().jit(jit).build().unwrap();
    let ask = move |context: &mut Context, i: f64| if i == 100.0 { act(context) } else { Ok(0.0) };
    vm.register("ask", ask).unwrap();
    run(&mut vm, ASKING);
    heat(&mut vm, jit);
    vm
}

#[test]
fn a_callback_runs_the_code_that_called_it_and_collects() {
    for jit in MODES {
        let mut vm = asking(jit, |context| {
            context.eval::<Value>("gc.collect()")?;
            let function: Value = context.global("hot")?;
            context.call(&function, (50,))
        });
        assert_eq!(hot(&mut vm, 200.0).unwrap(), 250.0);
        assert_eq!(hot(&mut vm, 200.0).unwrap(), 250.0);
    }
}

#[test]
fn a_callback_changes_a_constant_under_running_code() {
    for jit in MODES {
        let mut vm = asking(jit, |context| context.set_global("step", 10).map(|()| 0.0));
        assert_eq!(hot(&mut vm, 200.0).unwrap(), 1100.0);
    }
}

#[test]
fn a_host_changes_a_constant_between_calls() {
    for jit in MODES {
        let mut vm = heated(jit, Vm::builder(), SUM);
        vm.set_global("step", 2).unwrap();
        assert!(vm.jit_stats().dropped() > 0);
        assert_eq!(hot(&mut vm, 200.0).unwrap(), 400.0);
    }
}

#[test]
fn a_hosts_error_or_panic_has_the_same_trace_and_leaves_the_vm_sound() {
    type Act = fn(&mut Context) -> Result<f64>;
    let acts: [(Act, ErrorKind); 2] = [
        (|_| Err(Error::runtime("No.")), ErrorKind::Runtime),
        (|_| panic!("the host gives up"), ErrorKind::Panic),
    ];
    for (act, kind) in acts {
        let expected = failure(hot(&mut asking(Jit::Off, act), 200.0).unwrap_err());
        assert_eq!(expected.0, kind);
        for jit in MODES {
            let mut vm = asking(jit, act);
            assert_eq!(failure(hot(&mut vm, 200.0).unwrap_err()), expected);
            assert_eq!(hot(&mut vm, 100.0).unwrap(), 100.0);
            vm.verify_heap().unwrap();
        }
    }
}

#[test]
fn a_listener_that_panics_stops_nothing() {
    for jit in MODES {
        let builder = Vm::builder().on_jit_event(|_| panic!("the listener gives up"));
        let mut vm = heated(jit, builder, SUM);
        assert_eq!(hot(&mut vm, 200.5).unwrap(), 201.0);
    }
}

#[test]
fn code_goes_with_its_vm_to_another_thread() {
    for jit in MODES {
        let mut vm = heated(jit, Vm::builder(), SUM);
        assert_eq!(thread::spawn(move || hot(&mut vm, 5000.0).unwrap()).join().unwrap(), 5000.0);
    }
}
