//! Stopping where an error is thrown.

use cheney_vm::debug::{ErrorStops, Reason, Resume, Scope, Stop};
use cheney_vm::{Context, ErrorKind, Value, Vm};

use crate::fixture::*;

fn describe(stop: &mut Stop) -> String {
    let Reason::Error { error, is_caught } = stop.reason().clone() else { panic!("{stop:?}") };
    let frame = top(stop);
    let locals = variables(stop, frame, Scope::Locals);
    format!(
        "{} {}{} {locals}",
        line(stop),
        error.message(),
        if is_caught { " (caught)" } else { "" }
    )
}

/// The stops of `source`, and whether it failed.
fn stops(errors: ErrorStops, source: &str) -> (Vec<String>, bool) {
    let mut debugged = Debugged::noting(describe);
    let call = |context: &mut Context, callee: Value| context.call::<Value>(&callee, ());
    debugged.vm.register("call", call).unwrap();
    debugged.control.stop_at_errors(errors);
    let has_failed = debugged.vm.run(&program(source)).is_err();
    (debugged.notes(), has_failed)
}

#[test]
fn an_uncaught_error_stops_once_before_any_finally_runs() {
    for (failure, message) in
        [("throw Error(\"no\")", "no"), ("throw \"no\"", "no"), ("assert(false, \"no\")", "no")]
    {
        for call in ["f(1)", "Fiber(f).resume(1)", "call(fun () => f(1))", "[1].map(f)"] {
            let source =
                format!("fun f(x) {{\n {failure};\n}}\ntry {{ {call}; }} finally {{ nil; }}");
            let (notes, has_failed) = stops(ErrorStops::Uncaught, &source);
            assert!(has_failed && notes.len() == 1, "{source}: {notes:?}");
            assert!(
                notes[0].starts_with("2 ") && notes[0].ends_with(&format!("{message} x=1")),
                "{notes:?}"
            );
        }
    }
}

#[test]
fn a_caught_error_stops_only_if_that_is_asked_for() {
    let source = "try { try { call(fun () {\n throw \"no\"; }); } finally {} } catch {}";
    assert_eq!(stops(ErrorStops::Uncaught, source), (vec![], false));
    assert_eq!(stops(ErrorStops::All, source), (vec!["2 no (caught) ".to_owned()], false));
    assert_eq!(stops(ErrorStops::Never, "-nil;"), (vec![], true));
    assert_eq!(stops(ErrorStops::All, "exit(1);"), (vec![], true));
}

#[test]
fn a_limit_stops_the_program_and_still_ends_it() {
    let limits = [
        (Vm::builder().max_depth(50), ErrorKind::StackOverflow),
        (Vm::builder().fuel(50), ErrorKind::OutOfFuel),
    ];
    for (builder, kind) in limits {
        let note = |stop: &mut Stop| (value(stop, "[n].map(fun (n) => n > 40)"), Resume::Continue);
        let mut debugged = Debugged::attach(builder.build().unwrap(), note);
        let source = "fun f(n) { f(n + 1); } try { f(0); } catch {}";
        assert_eq!(debugged.vm.run(&program(source)).unwrap_err().kind(), kind);
        assert_eq!(debugged.notes(), ["[true]"]);
    }
}
