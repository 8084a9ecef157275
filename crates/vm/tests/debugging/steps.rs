//! Stepping and pausing.

use cheney_vm::debug::Resume::{self, *};
use cheney_vm::debug::{Reason, Stop};
use cheney_vm::{ErrorKind, Program, Vm};

use crate::fixture::*;

/// The lines at which `program` stops, from its first. The last of `steps` is repeated.
fn lines_of(program: &Program, steps: &[Resume]) -> String {
    let mut steps = steps.to_vec();
    let mut debugged = Debugged::attach(stressed().build().unwrap(), move |stop| {
        (line(stop), if steps.len() > 1 { steps.remove(0) } else { steps[0] })
    });
    debugged.control.pause();
    debugged.vm.run(program).unwrap();
    debugged.notes().join(" ")
}

fn lines(source: &str, steps: &[Resume]) -> String {
    lines_of(&program(source), steps)
}

const CALLS: &str = "fun one() {
  var a = 1;
  return a;
}
fun two() {
  one();
}
var sum = [one(), two()];
print sum;";

#[test]
fn a_step_in_visits_each_call_and_comes_back_to_its_statement() {
    assert_eq!(lines(CALLS, &[StepIn]), "1 5 8 2 3 8 6 2 3 7 8 9");
}

#[test]
fn a_step_over_stays_in_its_frame() {
    assert_eq!(lines(CALLS, &[StepOver]), "1 5 8 9");
}

#[test]
fn a_step_out_ends_before_the_callers_next_call() {
    assert_eq!(
        lines(CALLS, &[StepOver, StepOver, StepIn, StepOut, StepIn, Continue]),
        "1 5 8 2 8 6"
    );
    assert_eq!(lines(CALLS, &[StepOut]), "1");
}

#[test]
fn a_step_over_a_recursive_call_stays_at_its_depth() {
    let source = "fun f(n) {\n if (n > 0)\n  f(n - 1);\n return n;\n}\nf(2);\nnil;";
    assert_eq!(lines(source, &[StepOver, StepIn, StepOver]), "1 6 2 3 4 7");
}

#[test]
fn a_loop_stops_at_its_heading_once_for_each_test() {
    let long_test = ["i < 2"; 12].join(" and ");
    for heading in
        ["var i = 0; i < 2; i += 1", "var i in [1, 2]", &format!("var i = 0; {long_test}; i += 1")]
    {
        assert_eq!(
            lines(&format!("for ({heading})\n i;\nnil;"), &[StepIn]),
            "1 2 1 2 1 3",
            "{heading}"
        );
    }
    assert_eq!(lines("var i = 0;\nwhile (i < 2) i += 1;\nnil;", &[StepIn]), "1 2 2 2 3");
}

#[test]
fn an_endless_loop_stops_at_its_heading_from_the_first_time() {
    let source =
        "var i = 0;\nwhile (true) {\n while (true)\n  break;\n if ((i += 1) == 2) break;\n}\nnil;";
    assert_eq!(lines(source, &[StepIn]), "1 2 3 4 5 2 3 4 5 7");
}

#[test]
fn a_step_follows_a_throw_and_a_callback() {
    let source =
        "try {\n [1].map(fun (x) {\n  throw x;\n });\n} catch (e) {\n e;\n} finally {\n nil;\n}";
    assert_eq!(lines(source, &[StepIn]), "2 3 6 8");
}

#[test]
fn a_step_enters_an_initializer_that_only_stores() {
    let source = "class P { init(x) {\n this.x = x; } }\nfor (var i in range(3))\n P(i);";
    assert_eq!(lines(source, &[StepIn]).matches('2').count(), 3);
}

#[test]
fn a_step_crosses_into_a_fiber_and_back() {
    let source =
        "var f = Fiber(fun () {\n yield(1);\n yield(2);\n});\nf.resume();\nf.resume();\nnil;";
    assert_eq!(lines(source, &[StepIn]), "1 5 2 6 3 7");
    assert_eq!(lines(source, &[StepOver]), "1 5 6 7");
}

#[test]
fn bytecode_without_source_is_stepped_by_line() {
    let stored =
        Program::from_bytes(&program("var a = 1;\nvar b = a;\n\nprint b;").to_bytes()).unwrap();
    assert_eq!(lines_of(&stored, &[StepIn]), "1 2 4");
}

#[test]
fn another_thread_pauses_a_loop_that_has_no_body() {
    let (started, has_started) = std::sync::mpsc::channel();
    let mut vm = Vm::new().unwrap();
    vm.register("started", move || started.send(()).unwrap()).unwrap();
    let mut debugged = Debugged::attach(vm, |stop: &mut Stop| {
        assert!(matches!(stop.reason(), Reason::Pause));
        (line(stop), Interrupt)
    });
    let control = debugged.control.clone();
    let pauser = std::thread::spawn(move || has_started.recv().map(|()| control.pause()));
    let error = debugged.vm.run(&program("started();\nwhile (true) {}")).unwrap_err();
    pauser.join().unwrap().unwrap();
    assert_eq!((error.kind(), debugged.notes()), (ErrorKind::Interrupted, vec!["2".to_owned()]));
}

#[test]
fn stepping_and_evaluating_use_none_of_the_programs_fuel() {
    let source = "class P { init(x) { this.x = x; } }\nvar all = [];\nfor (var i in range(9))\n all.push(P(i));";
    let mut alone = Vm::new().unwrap();
    alone.run(&program(source)).unwrap();
    let limited = stressed().fuel(alone.fuel_used()).build().unwrap();
    let mut debugged = Debugged::attach(limited, |stop| {
        (value(stop, "List.filled(50, 0).map(str).len()"), StepIn)
    });
    debugged.control.pause();
    assert!(debugged.run(source).iter().all(|note| note == "50"));
    assert_eq!(debugged.vm.fuel_used(), alone.fuel_used());
}
