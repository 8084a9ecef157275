//! The host's modules, and programs that are run as modules.

use cheney_vm::{ErrorKind, Program, Value, Vm};

use crate::fixture::{assert_works, eval, failure, program, shown, stressed};

#[test]
fn every_script_sees_a_host_module() {
    let mut vm = stressed();
    vm.register_in("world", "spawn", |name: &str| format!("{name}!")).unwrap();
    vm.register_value_in("world", "WIDTH", 80).unwrap();
    let mut loader = |_: &str| Ok("fun width() { return world.WIDTH; }".to_owned());
    vm.run(&Program::compile_with("main", r#"import "a" as a;"#, &mut loader).unwrap()).unwrap();
    let source =
        r#"var spawn = world.spawn; [world.spawn("a"), spawn("b"), a.width(), world, type(world)]"#;
    assert_eq!(shown(&mut vm, source), r#"["a!", "b!", 80, <module world>, "module"]"#);

    let error = failure(&mut vm, "world.spwan()");
    assert_eq!(error.message(), "Module 'world' has no member 'spwan'.");
    assert_eq!(error.hint(), Some("Did you mean 'spawn'?"));
    assert!(
        failure(&mut vm, "world.spawn(1)").message().starts_with("Argument 1 of world.spawn()")
    );
    failure(&mut vm, "world.WIDTH = 1;");

    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    fork.register_value_in("world", "WIDTH", 40).unwrap();
    assert_eq!([&mut vm, &mut fork].map(|vm| eval::<u8>(vm, "a.width()")), [80, 40]);
}

#[test]
fn a_member_that_is_registered_again_is_the_one_that_is_called() {
    let mut vm = Vm::new().unwrap();
    eval::<()>(&mut vm, "fun f() { var n = 0; for (var i in range(9)) n += world.f(); return n; }");
    for n in 1..4 {
        vm.register_in("world", "f", move || n).unwrap();
        assert_eq!(eval::<u8>(&mut vm, "f()"), 9 * n);
    }
}

#[test]
fn a_part_of_the_library_can_gain_members_but_a_value_cannot() {
    let mut vm = stressed();
    eval::<()>(&mut vm, "fun f() { return math.sqrt(9); } f();");
    vm.register_in("math", "half", |n: f64| n / 2.0).unwrap();
    assert_eq!(eval::<f64>(&mut vm, "math.half(f())"), 1.5);
    vm.register_value("LIMIT", 3).unwrap();
    for name in ["LIMIT", "range"] {
        let error = vm.register_value_in(name, "x", 1).unwrap_err();
        assert_eq!(error.message(), format!("'{name}' is a builtin that is not a module."));
    }
}

#[test]
fn a_program_that_is_run_as_a_module_has_its_own_globals() {
    let mut vm = stressed();
    vm.register_value("RATE", 2).unwrap();
    eval::<()>(&mut vm, "var secret = 1; fun total() { return 100; }");
    let tenant = program(
        "var count = 0; fun total() { return (count += RATE) + bonus; } fun peek() { return secret; }
         RATE = 3;",
    );
    let [first, second] = [(); 2].map(|()| vm.run_module(&tenant).unwrap());
    vm.set_field(&first, "bonus", 10).unwrap();
    assert_eq!(vm.call_method::<u8>(&first, "total", ()).unwrap(), 13);
    assert_eq!(vm.field::<u8>(&second, "count").unwrap(), 0);
    let error = vm.call_method::<()>(&second, "peek", ()).unwrap_err();
    assert_eq!(error.message(), "Undefined variable 'secret'.");
    vm.set_global("tenant", &first).unwrap();
    assert_eq!(eval::<Vec<u8>>(&mut vm, "[total(), RATE, tenant.total()]"), [100, 2, 16]);
    assert_eq!(vm.member_names(&first), ["bonus", "count", "peek", "total"]);
}

#[test]
fn modules_that_are_dropped_or_fail_take_no_memory() {
    let mut vm = Vm::builder().max_memory(2 << 20).build().unwrap();
    let tenant = program("var data = List.filled(1e4, 0); fun f() { return data; }");
    for _ in 0..200 {
        vm.run_module(&tenant).unwrap();
    }
    let endless = program("var data = List.filled(1e4, 0); while (true) {}");
    for _ in 0..200 {
        let error = vm.with_fuel(2000, |vm| vm.run_module(&endless)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfFuel);
    }
    assert_works(&mut vm);
}

#[test]
fn a_global_or_a_field_may_be_absent() {
    let mut vm = stressed();
    let source =
        "var n = 1; var none; fun f() { return later; } class A { m() {} } var a = A(); a.x = 2; a";
    let instance: Value = eval(&mut vm, source);
    failure(&mut vm, "f()");
    assert_eq!(vm.optional_global::<u8>("n").unwrap(), Some(1));
    assert_eq!(vm.optional_global::<Option<u8>>("none").unwrap(), Some(None));
    assert_eq!(vm.optional_global::<u8>("later").unwrap(), None);
    assert!(vm.optional_global::<Value>("range").unwrap().is_some());
    assert!(vm.optional_global::<String>("n").is_err());

    assert_eq!(vm.optional_field::<u8>(&instance, "x").unwrap(), Some(2));
    assert!(vm.optional_field::<Value>(&instance, "m").unwrap().is_some());
    assert!(vm.optional_field::<String>(&instance, "x").is_err());
    let module = vm.run_module(&program("var x = 3;")).unwrap();
    assert_eq!(vm.optional_field::<u8>(&module, "x").unwrap(), Some(3));
    for holder in [instance, module, Value::NIL] {
        assert_eq!(vm.optional_field::<u8>(&holder, "y").unwrap(), None);
    }
}
