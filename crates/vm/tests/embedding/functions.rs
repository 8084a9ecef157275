//! Native functions, and their calls back into script.

use cheney_vm::{Context, ErrorKind, Rest, Result, Value, Vm};

use crate::fixture::{assert_works, eval, failure, shown, stressed};

fn call_back(context: &mut Context, function: Value) -> Result<Value> {
    context.call(&function, ())
}

#[test]
fn arguments_are_typed_and_counted() {
    let mut vm = stressed();
    vm.register("repeat", |text: &str, times: Option<usize>| text.repeat(times.unwrap_or(2)))
        .unwrap();
    assert_eq!(shown(&mut vm, r#"[repeat("ab"), repeat("c", 3)]"#), r#"["abab", "ccc"]"#);
    for (source, message) in [
        ("repeat()", "repeat() takes 1 or 2 arguments but got 0."),
        ("repeat(1)", "Argument 1 of repeat(): Expected a string, not a number."),
        (
            r#"repeat("", 0.5)"#,
            "Argument 2 of repeat(): Expected an integer that fits in usize, not 0.5.",
        ),
    ] {
        assert_eq!(failure(&mut vm, source).message(), message);
    }
}

#[test]
fn a_borrowed_argument_outlasts_the_making_of_the_others() {
    let mut vm = stressed();
    vm.register("label", |name: &str, parts: Vec<Value>| format!("{name}:{}", parts.len()))
        .unwrap();
    assert_eq!(eval::<String>(&mut vm, "label(`n${1}`, [[], []])"), "n1:2");
}

#[test]
fn a_function_can_be_passed_as_a_value() {
    let mut vm = stressed();
    let (double, list) =
        (vm.function("double", |n: f64| 2.0 * n).unwrap(), vm.value([1, 2]).unwrap());
    assert_eq!(vm.call_method::<Vec<u8>>(&list, "map", (&double,)).unwrap(), [2, 4]);
}

#[test]
fn state_is_lent_through_nested_calls() {
    let mut vm = stressed();
    vm.register("callBack", call_back).unwrap();
    vm.register("log", |context: &mut Context, n: u8| {
        context.state::<Vec<u8>>().map(|log| log.push(n))
    })
    .unwrap();
    let mut log: Vec<u8> = Vec::new();
    vm.lend(&mut log).eval::<()>("log(1); callBack(fun () => log(2));").unwrap();
    assert_eq!(log, [1, 2]);
    assert!(failure(&mut vm, "log(3)").message().starts_with("The host has lent no"));
}

#[test]
fn calls_back_into_script_nest_32_deep() {
    let mut vm = Vm::new().unwrap();
    vm.register("callBack", call_back).unwrap();
    eval::<()>(&mut vm, "fun nest(n) { return n == 1 ? 1 : 1 + callBack(fun () => nest(n - 1)); }");
    assert_eq!(eval::<u32>(&mut vm, "nest(32)"), 32);
    let error = failure(&mut vm, "try { nest(33); } catch (e) {}");
    assert_eq!(error.kind(), ErrorKind::StackOverflow);
    assert_works(&mut vm);
}

#[test]
fn a_thrown_value_passes_through_a_native_function() {
    let mut vm = stressed();
    vm.register("callBack", call_back).unwrap();
    let source =
        "var a = []; var b; try { callBack(fun () { throw a; }); } catch (e) { b = e; } a == b";
    assert!(eval::<bool>(&mut vm, source));
}

#[test]
fn yield_beneath_a_native_function_is_an_error() {
    let mut vm = stressed();
    vm.register("callBack", call_back).unwrap();
    let error = failure(&mut vm, "Fiber(fun () => callBack(fun () => yield(1))).resume()");
    assert!(error.message().starts_with("Can't yield beneath"), "{error}");
    assert_eq!(eval::<u8>(&mut vm, "callBack(fun () => Fiber(fun () => yield(1)).resume())"), 1);
}

#[test]
fn a_limit_stays_raised_when_a_native_function_discards_it() {
    for (body, kind) in [
        ("while (true) {}", ErrorKind::OutOfFuel),
        ("fun f() { f(); } f();", ErrorKind::StackOverflow),
        ("List.filled(1e6, 0);", ErrorKind::OutOfMemory),
        ("exit(3);", ErrorKind::Exit(3)),
    ] {
        let mut vm =
            Vm::builder().fuel(1_000_000).max_depth(100).max_memory(4 << 20).build().unwrap();
        vm.register("attempt", |context: &mut Context, f: Value| call_back(context, f).is_ok())
            .unwrap();
        let source = format!("var after = false; attempt(fun () {{ {body} }}); after = true;");
        assert_eq!(failure(&mut vm, &source).kind(), kind);
        assert!(!vm.global::<bool>("after").unwrap());
        vm.set_fuel(None);
        assert_works(&mut vm);
    }
}

#[test]
fn the_last_parameter_can_take_the_rest() {
    let mut vm = stressed();
    vm.register("sum", |first: u32, Rest(more): Rest<u32>| first + more.iter().sum::<u32>())
        .unwrap();
    vm.register("apply", |context: &mut Context, name: &str, Rest(arguments): Rest<Value>| {
        let function = context.global(name)?;
        context.call::<Value>(&function, arguments)
    })
    .unwrap();
    assert_eq!(shown(&mut vm, r#"[sum(1), sum(1, 2), apply("su" + "m", 1, 2, 3)]"#), "[1, 3, 6]");
    assert_eq!(
        failure(&mut vm, "sum(1, 2, nil)").message(),
        "Argument 3 of sum(): Expected a number, not nil."
    );
    assert_eq!(failure(&mut vm, "sum()").message(), "sum() takes at least 1 argument but got 0.");
    let sum = vm.global("sum").unwrap();
    assert_eq!(vm.call::<u32>(&sum, vec![1; 255]).unwrap(), 255);
    assert!(vm.call::<u32>(&sum, vec![1; 256]).is_err());
}

#[test]
fn compiling_for_a_script_costs_fuel() {
    let mut vm = Vm::builder().fuel(10_000).build().unwrap();
    vm.register("eval", |context: &mut Context, source: &str| context.eval::<Value>(source))
        .unwrap();
    assert_eq!(eval::<u8>(&mut vm, r#"eval("1 + 2")"#), 3);
    assert_eq!(failure(&mut vm, r#"eval("1;".repeat(10000))"#).kind(), ErrorKind::OutOfFuel);
}

#[test]
fn a_name_that_is_registered_again_changes_in_every_module() {
    let mut loader = |name: &str| match name {
        "own" => Ok("var USER = \"own\"; fun who() { return USER; }".to_owned()),
        _ => Ok("fun who() { return [USER, str(1), [2].map(fun (n) => `${n}`)[0]]; }".to_owned()),
    };
    let source = r#"import "user" as user; import "own" as own;"#;
    let mut vm = stressed();
    vm.register_value("USER", "alice").unwrap();
    vm.run(&cheney_vm::Program::compile_with("main", source, &mut loader).unwrap()).unwrap();
    assert_eq!(eval::<Vec<String>>(&mut vm, "user.who()"), ["alice", "1", "2"]);

    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    for (vm, name) in [(&mut vm, "bob"), (&mut fork, "carol")] {
        vm.register_value("USER", name).unwrap();
        vm.register("str", |_: f64| "hidden").unwrap();
        assert_eq!(eval::<Vec<String>>(vm, "user.who()"), [name, "hidden", "2"]);
        assert_eq!(eval::<Vec<String>>(vm, "[own.who(), USER]"), ["own", name]);
    }
}
