//! Programs, grants, handles and conversions.

use std::collections::BTreeMap;
use std::thread;

use cheney_vm::{Builder, Error, Interrupter, Program, Result, Snapshot, Task, Value, Vm};

use crate::fixture::{Capture, eval, failure, program, stressed};

#[test]
fn types_can_cross_threads() {
    fn sent<T: Send>() {}
    fn shared<T: Send + Sync>() {}
    sent::<(Vm, Builder)>();
    shared::<(Program, Value, Task, Snapshot, Error, Interrupter)>();
}

#[test]
fn one_program_runs_on_many_threads() {
    let program = program("var square = n * n;");
    let squares = thread::scope(|scope| {
        let threads = [1, 2, 3].map(|n| {
            let (mut vm, program) = (Vm::new().unwrap(), &program);
            scope.spawn(move || {
                vm.set_global("n", n)?;
                vm.run(program)?;
                vm.global::<u32>("square")
            })
        });
        threads.map(|thread| thread.join().unwrap().unwrap())
    });
    assert_eq!(squares, [1, 4, 9]);
}

#[test]
fn a_vm_has_no_outside_world_until_it_is_granted() {
    let mut vm = Vm::new().unwrap();
    for call in [
        "clock()",
        "getc()",
        "io.readLine()",
        "io.write(1)",
        r#"io.readFile("Cargo.toml")"#,
        "os.args()",
        r#"os.env("CARGO_PKG_NAME")"#,
        "print_error(1)",
    ] {
        let error = failure(&mut vm, call);
        assert!(error.message().contains("grant"), "{call}: {error}");
    }
    assert!(Program::compile("main.lox", r#"import "a.lox" as a;"#).is_err());
}

#[test]
fn the_host_supplies_the_outside_world() {
    let builder = Vm::builder().clock(|| 7.5).input(&b"line\n"[..]).arguments(vec!["x".into()]);
    let (mut vm, output) = Capture::of(builder);
    vm.run(&program("print [clock(), io.readLine(), os.args()];")).unwrap();
    assert_eq!(output.take(), "[7.5, \"line\", [\"x\"]]\n");

    let draw = |seed| eval::<f64>(&mut Vm::builder().seed(seed).build().unwrap(), "math.random()");
    assert_eq!(draw(1), draw(1));
    assert_ne!(draw(1), draw(2));
}

#[test]
fn the_host_supplies_modules() {
    let mut loader = |name: &str| match name {
        "lib/two.lox" => Ok("var value = two();".to_owned()),
        _ => Err("no such module".into()),
    };
    let source = r#"import "two.lox" as m; m.value"#;
    let mut vm = stressed();
    vm.register("two", || 2).unwrap();
    let program = Program::compile_eval_with("lib/main.lox", source, &mut loader).unwrap();
    assert_eq!(vm.run(&program).unwrap().as_number(), Some(2.0));
    let error = Program::compile_eval_with("main.lox", source, &mut loader).unwrap_err();
    assert!(error.message().contains("no such module"), "{error}");
}

#[test]
fn handles_survive_moves_and_unroot_on_drop() {
    let mut vm = stressed();
    let list: Value =
        eval(&mut vm, "var weak; fun f() { var l = [`a${1}`]; weak = WeakRef(l); return l; } f()");
    let copy = list.clone();
    drop(list);
    vm.collect_garbage();
    assert_eq!(vm.item::<String>(&copy, 0).unwrap(), "a1");
    assert!(eval::<bool>(&mut vm, "weak.get() != nil"));
    drop(copy);
    vm.collect_garbage();
    assert!(eval::<bool>(&mut vm, "weak.get() == nil"));
}

#[test]
fn a_handle_is_refused_by_another_vm() {
    let (mut first, mut second) = (stressed(), stressed());
    let text = first.value("mine").unwrap();
    for error in [
        second.set_global("x", &text).unwrap_err(),
        second.str(&text).unwrap_err(),
        second.call::<()>(&text, ()).unwrap_err(),
    ] {
        assert_eq!(error.message(), "This value belongs to another VM.");
    }
    drop(first);
    assert!(second.show(&text).is_err());
    assert_eq!(second.show(&Value::from(1.5)).unwrap(), "1.5");
}

#[test]
fn fields_items_entries_and_methods() -> Result<()> {
    let mut vm = stressed();
    let class = vm.eval("class P { init(x) { this.x = x; } plus(n) { return this.x + n; } } P")?;
    let point: Value = vm.call(&class, (1,))?;
    vm.set_field(&point, "x", 40)?;
    assert_eq!(vm.field::<u8>(&point, "x")?, 40);
    assert_eq!(vm.call_method::<u8>(&point, "plus", &[Value::from(2.0)][..])?, 42);
    assert_eq!(vm.member_names(&point), ["init", "plus", "x"]);
    assert_eq!(vm.type_name(&point)?, "instance");

    let (list, map) = (vm.value(["a", "b"])?, vm.value(BTreeMap::from([("k", 1)]))?);
    vm.set_item(&list, -1, &map)?;
    vm.set_item(&map, 2, [true])?;
    vm.call_method::<()>(&list, "push", ('é',))?;
    assert_eq!(vm.show(&list)?, r#"["a", #{"k": 1, 2: [true]}, "é"]"#);
    assert_eq!((vm.length(&list)?, vm.item::<Option<u8>>(&map, "none")?), (3, None));
    let second = vm.item(&list, 1)?;
    assert!(vm.equals(&second, &map)? && !vm.equals(&second, &list)?);
    assert!(vm.item::<Value>(&list, 3).is_err());
    Ok(())
}

#[test]
fn a_file_whose_lines_end_in_a_bare_carriage_return_is_not_one_comment() {
    let sum: f64 = cheney_vm::Vm::new().unwrap().eval("// A sum.\rvar a = 1;\ra + 2").unwrap();
    assert_eq!(sum, 3.0);
}

#[test]
fn each_run_has_its_own_modules_which_see_what_is_registered() {
    let mut loader = |_: &str| Ok("runs.push(1); var count = runs.len();".to_owned());
    let source = r#"import "m.lox" as a; import "m.lox" as b; b.count"#;
    let program = Program::compile_eval_with("main.lox", source, &mut loader).unwrap();
    let mut vm = stressed();
    vm.register_value("runs", Vec::<u8>::new()).unwrap();
    let counts = [(); 2].map(|()| vm.run(&program).unwrap().as_number());
    assert_eq!(counts, [Some(1.0), Some(2.0)]);
}
