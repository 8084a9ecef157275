//! What errors tell the host.

use std::num::ParseIntError;
use std::{fmt, thread};

use cheney_vm::{Context, Error, ErrorKind, Program, Value, Vm};

use crate::fixture::{assert_works, eval, failure, program, stressed};

#[test]
fn a_runtime_error_has_a_position_and_a_trace() {
    let error = stressed().run(&program("fun f() {\n  return -nil;\n}\nf();")).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Runtime, "Operand must be a number."));
    assert_eq!(error.location().unwrap().to_string(), "test.lox:2:10");
    assert_eq!(error.trace().to_string(), "[line 2] in f()\n[line 4] in script");
    assert_eq!(error.trace().frames()[0].function(), Some("f"));
}

#[test]
fn a_compile_error_lists_every_mistake() {
    let error = Program::compile("bad.lox", "print;\nvar 1;").unwrap_err();
    assert_eq!((error.kind(), error.diagnostics().len()), (ErrorKind::Compile, 2));
    assert_eq!(error.location().unwrap().to_string(), "bad.lox:1:6");
    assert!(error.to_string().starts_with("[line 1] Error at ';': Expect expression.\n[line 2]"));
}

#[test]
fn the_hosts_error_survives_a_catch_and_a_rethrow() {
    let mut vm = stressed();
    vm.register("parse", |text: &str| text.parse::<i32>()).unwrap();
    let original = "x".parse::<i32>().unwrap_err();
    let source =
        r#"var seen; try { parse("x"); } catch (e) { seen = e.message; throw e; } finally {}"#;
    assert_eq!(failure(&mut vm, source).downcast_ref::<ParseIntError>(), Some(&original));
    assert_eq!(vm.global::<String>("seen").unwrap(), original.to_string());
}

#[test]
fn the_host_gets_what_was_thrown() {
    let mut vm = stressed();
    let thrown = failure(&mut vm, "throw [1, 2];").thrown().unwrap();
    assert_eq!(vm.convert::<Vec<u8>>(&thrown).unwrap(), [1, 2]);
    assert_eq!(failure(&mut vm, "throw 7;").thrown().unwrap().as_number(), Some(7.0));
}

#[test]
fn a_closure_that_escaped_before_an_error_keeps_its_variables() {
    for ending in ["nil();", "exit(0);", "while (true) {}", "fun g() { g(); } g();"] {
        let mut vm = Vm::builder().fuel(10_000).max_depth(50).gc_stress(1).build().unwrap();
        let escape = "var n = [41]; next = fun () { n = [n[0] + 1]; return n[0]; };";
        failure(&mut vm, &format!("var next; fun f() {{ {escape} {ending} }} f();"));
        vm.set_fuel(None);
        assert_works(&mut vm);
        assert_eq!(eval::<Vec<u8>>(&mut vm, "[next(), next()]"), [42, 43]);
    }
}

#[test]
fn the_alternate_form_is_a_whole_report() {
    let error = stressed().run(&program("var count;\nprint cuont;")).unwrap_err();
    assert_eq!(error.to_string(), "Undefined variable 'cuont'.");
    assert_eq!(
        format!("{error:#}"),
        "test.lox:2:7: Undefined variable 'cuont'. Did you mean 'count'?\n[line 2] in script"
    );
    let error = Program::compile("bad.lox", "print;\nvar 1;").unwrap_err();
    assert_eq!(
        format!("{error:#}"),
        "bad.lox:1:6: Expect expression.\nbad.lox:2:5: Expect variable name."
    );
}

#[test]
fn a_long_chain_of_wrapped_errors_is_dropped_without_recursion() {
    #[derive(Debug)]
    struct Wrapper(#[expect(dead_code, reason = "it is only dropped")] Option<Error>);

    impl fmt::Display for Wrapper {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("It failed.")
        }
    }

    impl std::error::Error for Wrapper {}

    let mut vm = Vm::new().unwrap();
    vm.register("wrap", |context: &mut Context, function: Value| {
        Err::<(), _>(Wrapper(context.call::<()>(&function, ()).err()))
    })
    .unwrap();
    let source = "var last;
        for (var i in range(5000)) try { wrap(fun () { throw last; }); } catch (e) { last = e; }
        throw last;";
    let error = failure(&mut vm, source);
    assert!(error.downcast_ref::<Wrapper>().is_some());
    let dropping = thread::Builder::new().stack_size(64 << 10).spawn(|| drop((vm, error)));
    dropping.unwrap().join().unwrap();
}

#[test]
fn a_report_names_the_file_of_each_call() {
    let mut loader = |_: &str| Ok("fun f(n) {\n  return n == 0 ? -nil : f(n - 1);\n}".to_owned());
    let mut report = |depth: u32| {
        let source = format!("import \"deep.lox\" as deep;\n\ndeep.f({depth});");
        let program = Program::compile_with("main.lox", &source, &mut loader).unwrap();
        format!("{:#}", Vm::new().unwrap().run(&program).unwrap_err())
    };
    let calls = "\n[line 2] in f() of deep.lox\n[line 3] in script of main.lox";
    assert!(report(0).ends_with(calls));
    let deep = report(100);
    assert!(
        deep.ends_with(calls) && deep.contains("of deep.lox\n... 60 more calls ...\n"),
        "{deep}"
    );
}
