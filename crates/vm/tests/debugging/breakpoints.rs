//! Breakpoints.

use cheney_vm::Program;
use cheney_vm::debug::{Breakpoint, BreakpointId, Reason};

use crate::fixture::*;

const COUNT: &str = "var total = 0;
for (var n in range(6)) {

  // Add it.
  total += n;
}";

fn values_of_n(breakpoint: Breakpoint) -> Vec<String> {
    Debugged::noting(|stop| value(stop, "n")).with(breakpoint).run(COUNT)
}

#[test]
fn a_breakpoint_moves_to_the_next_statement() {
    assert_eq!(values_of_n(at(3)).len(), 6);
    assert_eq!(program(COUNT).locate(&at(3)).unwrap().to_string(), "test.lox:5:3");
    assert_eq!(program(COUNT).locate(&at(7)), None);
    assert_eq!(program(COUNT).locate(&Breakpoint::line("other.lox", 1)), None);
}

#[test]
fn a_condition_and_a_count_choose_the_hits() {
    assert_eq!(values_of_n(at(5).when("n % 2 == 1")), ["1", "3", "5"]);
    assert_eq!(values_of_n(at(5).ignoring(4)), ["4", "5"]);
    assert_eq!(values_of_n(at(5).when("total > 0").ignoring(3)), ["5"]);
}

#[test]
fn a_condition_that_fails_stops_with_its_error() {
    let debugged = Debugged::noting(|stop| match stop.reason() {
        Reason::BadCondition(_, error) => error.message().to_owned(),
        other => panic!("{other:?}"),
    });
    let notes = debugged.with(at(1).when("nothing")).with(at(2).when("1 +")).run("1;\n2;");
    assert_eq!(notes, ["Undefined variable 'nothing'.", "Expect expression."]);
}

#[test]
fn a_breakpoint_logs_without_stopping() {
    let breakpoint = at(5).when("n == 2").logging("{n} of {#{\"a\": total}} {\"x\"} {m} {");
    assert_eq!(values_of_n(breakpoint), ["log: 2 of #{\"a\": 1} x <Undefined variable 'm'.> {"]);
}

#[test]
fn a_column_picks_one_statement_of_a_line() {
    let source = "var a = \"😀\"; a = 2; a = 3;";
    let columns = program(source).statements(FILE).into_iter().map(|start| start.column());
    assert!(columns.eq([1, 14, 21]));
    let mut debugged =
        Debugged::noting(|stop| value(stop, "a")).with(Breakpoint::statement(FILE, 1, 23));
    assert_eq!(debugged.run(source), ["2"]);
}

#[test]
fn a_name_picks_functions_and_methods() {
    let source =
        "class A { f() {} } class B { f() {} } fun f() {} fun g() {} A().f(); B().f(); f(); g();";
    let names = |name: &str| {
        let debugged = Debugged::noting(|stop| stop.innermost_frame().unwrap().name().to_owned());
        debugged.with(Breakpoint::function(name)).run(source)
    };
    assert_eq!(names("f"), ["A.f", "B.f", "f"]);
    assert_eq!(names("B.f"), ["B.f"]);
}

#[test]
fn a_function_that_starts_with_a_loop_stops_once_for_each_call() {
    let source = "fun f(n) { while (true) if ((n -= 1) == 0) return; } f(3);";
    let debugged = Debugged::noting(|stop| value(stop, "n"));
    assert_eq!(debugged.with(Breakpoint::function("f")).run(source), ["3"]);
}

#[test]
fn breakpoints_change_while_the_program_is_stopped() {
    let debugged = Debugged::noting(|stop| {
        if let &Reason::Breakpoint(id @ BreakpointId(1)) = stop.reason() {
            assert!(stop.control().remove(id) && !stop.control().remove(id));
            stop.control().add(at(5).when("n == 4"));
        }
        value(stop, "n")
    });
    assert_eq!(debugged.with(at(5)).run(COUNT), ["0", "4"]);
}

#[test]
fn an_imported_module_has_its_own_breakpoints_and_globals() {
    let mut loader = |_: &str| Ok("var _own = 1;\nfun f() {\n  return _own;\n}".to_owned());
    let source = "import \"lib.lox\" as lib;\nvar _own = 2;\nassert(lib.f() == 7);";
    let program = Program::compile_with(FILE, source, &mut loader).unwrap();
    assert!(program.files().map(|(name, _)| name).eq([FILE, "lib.lox"]));
    let debugged = Debugged::noting(|stop| value(stop, "_own += 6"));
    let mut debugged = debugged.with(Breakpoint::line("lib.lox", 3));
    debugged.vm.run(&program).unwrap();
    assert_eq!(debugged.notes(), ["7"]);
}
