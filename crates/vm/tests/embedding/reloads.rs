//! Reloading edited source.

use cheney_vm::{Context, ErrorKind, Program, Reload, Result, Step, Suspend, Value, Vm};

use crate::fixture::{
    Capture, assert_works, eval, failure, finish, program, shown, spawn, stressed,
};
use crate::saving::again;

fn running(source: &str) -> Vm {
    let mut vm = stressed();
    vm.register("wait", || Suspend::new(())).unwrap();
    vm.run(&program(source)).unwrap();
    vm
}

/// Gives the added, the changed and the removed, and frees all the code that can be freed.
#[track_caller]
fn reload(vm: &mut Vm, source: &str) -> [String; 3] {
    let reload = vm.reload(&program(source)).unwrap();
    vm.collect_garbage();
    summary(&reload)
}

fn summary(reload: &Reload) -> [String; 3] {
    [reload.added(), reload.changed(), reload.removed()].map(|names| names.join(", "))
}

fn with_imports(main: &str, files: &[(&str, &str)]) -> Program {
    let mut loader =
        |name: &str| Ok(files.iter().find(|file| file.0 == name).unwrap().1.to_owned());
    Program::compile_with("test.lox", main, &mut loader).unwrap()
}

#[test]
fn variables_keep_their_values_and_only_declarations_run() {
    let (mut vm, output) = Capture::of(Vm::builder().gc_stress(1).gc_verify(true));
    vm.run(&program("var score = 0; var none; var old = 1; fun f() {} score = 7; print 1;"))
        .unwrap();
    let source = r#"var score = 100; var none = 1; print 2; score = 8;
        for (var i in range(3)) { var local = i; print local; }
        var bonus = score > 5 and !none ? [score, "high"] : nil;
        if (score) print 3; else print 4;
        try { print 5; } finally { print 6; }
        var twice = 1; var twice = twice + bonus[0];
        fun f() {}
        while (true) {}"#;
    assert_eq!(reload(&mut vm, source), ["bonus, twice", "", "old"]);
    assert_eq!(
        shown(&mut vm, "[score, none, old, bonus, twice]"),
        r#"[7, nil, 1, [7, "high"], 8]"#
    );
    assert_eq!(reload(&mut vm, source), ["", "", ""]);
    assert_eq!(output.take(), "1\n");
}

#[test]
fn a_program_that_has_not_run_there_is_refused() {
    let named = |name, result| {
        Program::compile(name, &format!("fun update() {{ return {result}; }}")).unwrap()
    };
    let mut vm = stressed();
    vm.register_in("world", "update", || 0).unwrap();
    vm.run(&named("core.lox", 1)).unwrap();
    let (module, world) =
        (vm.run_module(&named("mod.lox", 2)).unwrap(), vm.global("world").unwrap());
    let refusals = [
        vm.reload(&named("mod.lox", 3)),
        vm.reload_module(&module, &named("core.lox", 3)),
        vm.reload_module(&world, &named("world", 3)),
    ];
    let messages = [
        "Can't reload 'mod.lox', which has not run in this VM's globals.",
        "Can't reload 'core.lox' into the module 'mod.lox', which is another program.",
        "Can't reload 'world' into 'world', which is the host's module.",
    ];
    assert_eq!(refusals.map(|it| it.unwrap_err().message().to_owned()), messages);
    assert_eq!(shown(&mut vm, "[update(), world.update()]"), "[1, 0]");
    assert_eq!(vm.call_method::<u32>(&module, "update", ()).unwrap(), 2);
}

#[test]
fn an_edited_initialiser_is_reported_even_once_its_program_has_been_freed() {
    let source = |speed, more| {
        format!("{more} var speed = {speed}; var same = speed > 0 ? [speed] : `${{speed}}`;")
    };
    let not_applied = |vm: &mut Vm, source: String| {
        vm.reload(&program(&source)).unwrap().not_applied().join(", ")
    };
    let mut vm = running(&source("1", ""));
    eval::<()>(&mut vm, "speed = 7;");
    vm.collect_garbage();
    let (mut fork, mut restored) =
        (vm.snapshot().unwrap().fork().unwrap(), again(&mut vm, |_| Ok(())));
    for vm in [&mut vm, &mut fork, &mut restored] {
        assert_eq!(not_applied(vm, source("1", "var f = [fun () => 1];")), "");
        assert_eq!(not_applied(vm, source("2", "var f = [fun () => 1];")), "speed");
        assert_eq!(not_applied(vm, source("2", "var f = [fun () => 2];")), "f, speed");
        assert_eq!(not_applied(vm, source("1", "")), "");
        assert_eq!(eval::<u32>(vm, "speed"), 7);
    }

    let game = |rules| with_imports(r#"import "rules" as rules;"#, &[("rules", rules)]);
    vm.run(&game("var limit = 1;")).unwrap();
    assert_eq!(vm.reload(&game("var limit = -1;")).unwrap().not_applied(), ["rules: limit"]);
}

#[test]
fn named_functions_get_the_new_code_wherever_they_are_held() {
    let version = |n| {
        format!(
            "fun f(x) {{ return x + {n}; }}
             fun counter() {{ var count = 0; fun next() {{ return count += {n}; }} return next; }}
             fun anonymous() {{ return fun () => {n}; }}
             fun same() {{ return 1; }}
             var held = #{{[f]: [f, counter(), anonymous()]}};
             fun all() {{ var it = held[f]; return [it[0](0), it[1](), it[2](), anonymous()()]; }}"
        )
    };
    let mut vm = running(&version(1));
    let f: Value = vm.global("f").unwrap();
    assert_eq!(eval::<Vec<u8>>(&mut vm, "all(); all()"), [1, 2, 1, 1]);
    assert_eq!(reload(&mut vm, &format!("\n{}", version(10))), ["", "f, counter, anonymous", ""]);
    assert_eq!(eval::<Vec<u8>>(&mut vm, "all()"), [10, 12, 1, 10]);
    reload(&mut vm, &version(20).replace("f(x) { return x +", "f(x, y) { return x * y +"));
    assert_eq!(vm.call::<u8>(&f, (2, 3)).unwrap(), 26);
}

#[test]
fn a_closure_whose_captures_differ_keeps_its_code() {
    let version = |body: &str| {
        format!("fun make(a, b) {{ fun inner() {{ {body} }} return inner; }} var it = make(1, 2);")
    };
    let mut vm = running(&version("return (fun () => a)();"));
    for (body, expected) in [
        ("return b;", 1),
        ("return a + b;", 1),
        ("return (fun () => a += 5)();", 1),
        ("return a + 8;", 9),
    ] {
        reload(&mut vm, &version(body));
        assert_eq!(eval::<u8>(&mut vm, "it()"), expected, "{body}");
    }
    let twins = |n| {
        format!(
            "fun pick(c) {{ if (c) {{ fun g() {{ return {n}; }} return g; }} fun g() {{ return 0; }} return g; }}"
        )
    };
    reload(&mut vm, &format!("{} var both = [pick(true), pick(false)];", twins(1)));
    reload(&mut vm, &twins(2));
    assert_eq!(eval::<Vec<u8>>(&mut vm, "both.map(fun (g) => g())"), [1, 0]);
}

#[test]
fn instances_and_bound_methods_get_the_new_methods() {
    let mut vm = running(
        "class Base { init(x) { this.x = x; } name() { return 1; } gone() { return 2; } }
         class Enemy < Base { hit() { return 3; } }
         var e = Enemy(4); var hit = e.hit; var gone = e.gone; var kinds = #{[Enemy]: 5};
         fun all() { return [e.name(), e.hit(), hit(), gone(), kinds[Enemy], Enemy(6).x]; }",
    );
    let source =
        "class Other < Enemy { own() { return super.hit(); } } var other = Other(0); all(); all()";
    assert_eq!(eval::<Vec<u8>>(&mut vm, source), [1, 3, 3, 2, 5, 6]);
    let edited = "class Base { init(x) { this.y = 1; this.x = 2 * x; } name() { return 10; } hit() { return 20; } }
         class Enemy < Base { hit() { return super.hit() + this.x; } }
         var e; var hit; var gone; var kinds; var fresh = Enemy(1).hit();
         fun all() { return [e.name(), e.hit(), hit(), gone(), kinds[Enemy], Enemy(6).x]; }";
    assert_eq!(
        reload(&mut vm, edited),
        ["Base.hit, fresh", "Base.init, Base.name, Enemy.hit", "Base.gone"]
    );
    for _ in 0..2 {
        assert_eq!(eval::<Vec<u8>>(&mut vm, "all(); all()"), [10, 24, 24, 2, 5, 12]);
        assert_eq!(
            eval::<Vec<u8>>(&mut vm, "[fresh, other.name(), other.own(), Other(1).y]"),
            [22, 10, 20, 1]
        );
        assert!(eval::<bool>(&mut vm, "isInstance(e, Enemy) and isInstance(other, Base)"));
        assert_eq!(
            failure(&mut vm, "e.gone()").message(),
            "An instance of Enemy has no field or method 'gone'."
        );
        assert_eq!(reload(&mut vm, edited), ["", "", ""]);
    }
}

#[test]
fn a_class_inside_a_function_gets_the_new_methods_too() {
    let version = |n| {
        format!(
            "fun make(k) {{ class C {{ m() {{ return k * {n}; }} }} return C(); }} var all = [make(1), make(2)];"
        )
    };
    let mut vm = running(&version(1));
    for n in 1..4 {
        reload(&mut vm, &version(n));
        assert_eq!(eval::<Vec<u8>>(&mut vm, "all.map(fun (it) => it.m())"), [n, 2 * n]);
    }
}

#[test]
fn a_class_can_change_its_superclass() {
    let mut vm = running("class A { m() { yield(); return 1; } } class B < A {} class C < B {}");
    eval::<()>(
        &mut vm,
        "var c = C(); var m = c.m; var fiber = Fiber(m); fiber.resume(); var former = WeakRef(A);",
    );
    let edited = "class Y {} class Z < Y { m() { return 2; } } class B < Z {} class C < B {}";
    assert_eq!(reload(&mut vm, edited), ["Y, Z", "B", "A"]);
    assert_eq!(
        shown(&mut vm, "[c.m(), isInstance(c, A), isInstance(c, Y), isInstance(c, B)]"),
        "[2, false, true, true]"
    );
    eval::<()>(&mut vm, "A = nil;");
    reload(&mut vm, edited);
    assert_eq!(eval::<u8>(&mut vm, "fiber.resume()"), 1);

    let error = vm.reload(&program("class Y < C {}")).unwrap_err();
    assert_eq!(error.message(), "This would make Y inherit from itself.");
    reload(&mut vm, "class C {} class B < C {}");
    assert!(eval::<bool>(&mut vm, "isInstance(B(), C) and !isInstance(c, B)"));
}

#[test]
fn a_name_that_is_declared_as_another_kind_of_thing_is_defined_again() {
    let mut vm = running(
        "var a = 1; fun b() {} class c {} fun d() { return 1; } var e = d; d = fun () => 1 + e();",
    );
    let changes = reload(&mut vm, "fun a() {} class b {} var c = 3; fun d() { return 5; } var e;");
    assert_eq!(changes, ["", "a, b, c, d", ""]);
    assert_eq!(shown(&mut vm, "[a, b, c, d()]"), "[<fn a>, b, 3, 6]");
}

#[test]
fn frames_finish_in_the_old_code_and_call_the_new() {
    let version = |n| {
        format!(
            "fun helper() {{ return {n}; }}
             fun work(stop) {{ stop(); return [{n}, helper()]; }}
             class Base {{ m() {{ return {n}; }} }}
             class A < Base {{ work(stop) {{ stop(); return [{n}, super.m()]; }} }}"
        )
    };
    let mut vm = running(&version(1));
    let mut waiting = Vec::new();
    for n in 1..4 {
        for callee in ["work", "A().work"] {
            let task = spawn(&mut vm, &format!("fun () => {callee}(wait)"));
            assert!(matches!(vm.resume::<()>(&task, 100), Ok(Step::Suspended(_))));
            let fiber: Value =
                eval(&mut vm, &format!("var f = Fiber(fun () => {callee}(yield)); f.resume(); f"));
            waiting.push((n, task, fiber));
        }
        reload(&mut vm, &version(n + 1));
    }
    let mut fork = vm.snapshot().unwrap().fork().unwrap();
    reload(&mut fork, &version(9));
    for (vm, latest) in [(&mut vm, 4), (&mut fork, 9)] {
        for (n, task, fiber) in &waiting {
            let (task, fiber) = (vm.adopt_task(task).unwrap(), vm.adopt(fiber).unwrap());
            assert_eq!(finish::<Vec<u8>>(vm, &task, 100).0, [*n, latest]);
            assert_eq!(vm.call_method::<Vec<u8>>(&fiber, "resume", ()).unwrap(), [*n, latest]);
        }
    }
}

#[test]
fn hot_code_is_replaced_even_beneath_a_native_function() {
    replace_hot_code(Vm::new().unwrap());
}

#[cfg(feature = "jit")]
#[test]
fn so_is_machine_code() {
    let vm = replace_hot_code(Vm::builder().jit(cheney_vm::Jit::Eager).build().unwrap());
    assert!(
        vm.jit_stats().compiled() >= 3 && vm.jit_stats().dropped() >= 2,
        "{:?}",
        vm.jit_stats()
    );
}

fn replace_hot_code(mut vm: Vm) -> Vm {
    let version = |n: u32| {
        format!(
            "class P {{ init() {{ this.n = {n}; }} m() {{ return {n}; }} }}
             fun f() {{ return {n}; }}
             var p = P();
             fun spin(at) {{
               var sum = 0;
               for (var i = 0; i < 4e5; i += 1) {{ if (i == at) edit(); sum += f() + p.m() + P().n; }}
               return sum;
             }}"
        )
    };
    vm.register("edit", move |context: &mut Context| -> Result<()> {
        context.reload(&program(&version(2)))?;
        context.eval("gc.collect();")
    })
    .unwrap();
    vm.run(&program(&version(1))).unwrap();
    assert_eq!(eval::<u32>(&mut vm, "spin(3e5)"), 3 * 300_000 + 6 * 100_000);

    let task = spawn(&mut vm, "fun () => spin(-1)");
    assert!(matches!(vm.resume::<()>(&task, 1_200_000), Ok(Step::Paused)));
    reload(&mut vm, &version(0));
    assert!((1_799_990..=1_800_006).contains(&finish::<u32>(&mut vm, &task, u64::MAX).0));
    vm
}

#[test]
fn imports_are_reloaded_and_new_ones_run() {
    let (mut vm, output) = Capture::of(Vm::builder().gc_stress(1).gc_verify(true));
    let main = r#"import "a" as a; var get = a.get;"#;
    let a = r#"import "b" as b; print "a"; fun get() { return b.next(); }"#;
    vm.run(&with_imports(main, &[("a", a), ("b", "var _n = 0; fun next() { return _n += 1; }")]))
        .unwrap();
    let stranger = Program::compile_with("other.lox", r#"import "b" as own;"#, &mut |_: &str| {
        Ok("fun next() { return 0; }".to_owned())
    });
    vm.run(&stranger.unwrap()).unwrap();
    assert_eq!(eval::<u8>(&mut vm, "var before = a; get()"), 1);

    let main = r#"import "c" as c; import "a" as renamed; var get; var seen = c.seen;"#;
    let b = "var _n = 50; var step = 10; fun next() { return _n += step; }";
    let edited = with_imports(
        main,
        &[("a", a), ("b", b), ("c", r#"import "b" as b; print "c"; var seen = b.next();"#)],
    );
    let changes = summary(&vm.reload(&edited).unwrap());
    assert_eq!(changes[..2], ["c, renamed, seen, b: step", "b: next"]);
    assert_eq!(summary(&vm.reload(&edited).unwrap()), ["", "", ""]);
    assert_eq!(
        shown(&mut vm, "[seen, get(), renamed == before, c.b == a.b, own.next()]"),
        "[11, 21, true, true, 0]"
    );
    assert_eq!(output.take(), "a\nc\n");
}

#[test]
fn a_module_is_reloaded_by_itself() {
    let mut vm = running("fun f() { return 0; }");
    let version = |n| {
        let part = format!("fun g() {{ return {n}; }}");
        with_imports(
            &format!(
                r#"import "part" as part; var n = 0; fun f() {{ return n += {n} * part.g(); }}"#
            ),
            &[("part", &part)],
        )
    };
    let [first, second] = [(); 2].map(|()| vm.run_module(&version(1)).unwrap());
    for (n, total) in [(2, 4), (3, 13)] {
        assert_eq!(
            summary(&vm.reload_module(&first, &version(n)).unwrap()),
            ["", "f, part: g", ""]
        );
        assert_eq!(vm.call_method::<u8>(&first, "f", ()).unwrap(), total);
    }
    assert_eq!((vm.call_method(&second, "f", ()).unwrap(), eval(&mut vm, "f()")), (1, 0));
    let error = vm.reload_module(&Value::NIL, &version(1)).unwrap_err();
    assert_eq!(error.message(), "Expected a script's module, not nil.");
}

const BEFORE: &str = "math.seed(1); var n = 1; var list = [1]; var map = #{a: 1}; var text = `a`;
    class A { m() { return 1; } } class B < A {} var b = B(); var m = b.m;
    fun f() { return 1; }
    var next = (fun () { var k = 0; return fun () => k += 1; })();
    var fiber = Fiber(fun () { for (var i in range(9)) yield(i); }); fiber.resume();
    fun peek() { return added; }
    fun state() { return [n, list, map, text, b.m(), m(), isInstance(b, A), f(), next(), fiber.resume(), math.random()]; }";

const AFTER: &str = "class A { m() { return 2; } } class Z { m() { return 3; } } class B < Z {}
    fun f() { return 2; }
    var added = [n += 1, b.x = 1, map.remove(`a`), text += `b`, next(), fiber.resume(), math.random()];
    var more = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(fun (i) => [list.push(i), map[i] = peek()]);
    var range = 1;";

#[track_caller]
fn assert_unchanged(vm: &mut Vm) {
    let mut untouched = Vm::new().unwrap();
    untouched.run(&program(BEFORE)).unwrap();
    assert_eq!(vm.global_names().len(), untouched.global_names().len() + 1);
    assert_eq!(shown(vm, "state()"), shown(&mut untouched, "state()"));
    assert_eq!(failure(vm, "peek()").message(), "Undefined variable 'added'.");
    assert_eq!(failure(vm, "b.x").message(), "An instance of B has no field or method 'x'.");
    assert_works(vm);
}

#[test]
fn a_reload_that_fails_leaves_the_vm_as_it_was() {
    for (ending, kind) in [
        ("var bad = nil + 1;", ErrorKind::Runtime),
        ("class Bad < n {}", ErrorKind::Runtime),
        ("var bad = exit(2);", ErrorKind::Exit(2)),
        ("var bad = (fun () { while (true) {} })();", ErrorKind::OutOfFuel),
    ] {
        let mut vm = running(BEFORE);
        let error = vm
            .with_fuel(10_000, |vm| vm.reload(&program(&format!("{AFTER}\n{ending}"))))
            .unwrap_err();
        assert_eq!((error.kind(), error.location().unwrap().line()), (kind, 6));
        assert_unchanged(&mut vm);
        assert_eq!(reload(&mut vm, AFTER)[..2], ["Z, added, more, range", "A.m, B, f"]);
    }
}

#[test]
fn so_does_one_during_which_the_collector_works_in_steps() {
    let builder = Vm::builder().collector(cheney_vm::Collector::Incremental);
    let mut vm = builder.gc_stress(1).gc_verify(true).build().unwrap();
    vm.register("wait", || ()).unwrap();
    vm.run(&program(BEFORE)).unwrap();
    vm.reload(&program(&format!("{AFTER} var bad = nil();"))).unwrap_err();
    assert_unchanged(&mut vm);
    reload(&mut vm, AFTER);
    assert_eq!(eval::<Vec<u8>>(&mut vm, "[f(), b.m(), m(), list.len()]"), [2, 3, 2, 10]);
}

#[test]
fn so_does_one_that_runs_out_of_memory_at_any_point() {
    let (before, after) = (program(BEFORE), program(AFTER));
    for countdown in 1.. {
        let mut vm = Vm::builder().gc_verify(true).build().unwrap();
        vm.register("wait", || ()).unwrap();
        vm.run(&before).unwrap();
        vm.fail_allocation(Some(countdown));
        let Err(error) = vm.reload(&after) else { return assert!(countdown > 50) };
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert_unchanged(&mut vm);
    }
}

#[test]
fn code_that_the_host_kept_from_a_failed_reload_still_runs() {
    let mut vm = running("fun f() { return 1; } class A { m() { return 1; } }");
    vm.register("keep", |context: &mut Context, it: Value| {
        context.state::<Vec<Value>>().map(|all| all.push(it))
    })
    .unwrap();
    let source = "fun f() { yield(); return 2; } class Z { m() { return 3; } } class A < Z { m() { return super.m(); } }
        var fiber = Fiber(f); var started = fiber.resume(); var a = keep(fiber.resume); var b = keep(A().m); var c = nil();";
    let mut kept = Vec::<Value>::new();
    vm.lend(&mut kept).reload(&program(source)).unwrap_err();
    vm.collect_garbage();
    assert_eq!(vm.call::<u8>(&kept[0], ()).unwrap(), 2);
    assert_eq!(
        vm.call::<u8>(&kept[1], ()).unwrap_err().message(),
        "'this' must be an instance of Z."
    );
    assert_eq!(eval::<Vec<u8>>(&mut vm, "[f(), A().m()]"), [1, 1]);
}

#[test]
fn reloads_do_not_nest_and_take_bytecode() {
    let mut vm = running("fun f() { return 1; } var held = f;");
    vm.register("again", |context: &mut Context| context.reload(&program("")).map(drop)).unwrap();
    let error = vm.reload(&program("var x = again();")).unwrap_err();
    assert_eq!(error.message(), "Can't reload in the middle of a reload.");
    let edited = program("fun f() { return 2; }");
    vm.reload(&Program::from_bytes(&edited.to_bytes()).unwrap()).unwrap();
    assert_eq!(eval::<u8>(&mut vm, "held()"), 2);
}

/// Set `CHENEY_LONG_TESTS` for ten thousand.
#[test]
fn many_reloads_run_in_flat_memory() {
    let count = if std::env::var_os("CHENEY_LONG_TESTS").is_some() { 10_000 } else { 500 };
    let version = |n: usize, ending: &str| {
        let main = format!(
            r#"import "part" as part;
            class A {{ init() {{ this.f{n} = "s{n}"; }} m() {{ return {n}; }} }}
            class B < A {{ m() {{ yield(); return super.m() + part.f(); }} }}
            var b = B(); var m = b.m; var fibers = [Fiber(m), nil, nil];
            fun step() {{ var it = Fiber(m); it.resume(); fibers[{n} % 3] = it; return B().f{n}; }} {ending}"#
        );
        with_imports(&main, &[("part", &format!("fun f() {{ return {n}; }}"))])
    };
    let mut vm = Vm::builder().max_memory(2 << 20).build().unwrap();
    vm.run(&version(0, "")).unwrap();
    let mut peaks = [(0, 0); 2];
    for n in 1..count {
        if n % 5 == 0 {
            vm.reload(&version(n, &format!("var bad{n} = step()();"))).unwrap_err();
        }
        vm.reload(&version(n, "")).unwrap();
        assert_eq!(eval::<String>(&mut vm, "step()"), format!("s{n}"));
        let (stats, peak) = (vm.gc_stats(), &mut peaks[2 * n / count]);
        *peak = (stats.footprint().max(peak.0), stats.in_use().max(peak.1));
    }
    assert!(peaks[1].0 <= peaks[0].0 + 1024 && peaks[1].1 <= peaks[0].1 + 64, "{peaks:?}");
}

#[test]
fn the_new_names_of_a_pattern_come_from_one_run_of_its_value() {
    let make = "fun make() { runs += 1; return [runs, [runs * 10, 3], 4]; }";
    let mut vm = running(&format!("var runs = 0; {make} var [old] = [7];"));
    let source = format!("var runs = 0; {make} var [first, [second, old], ...rest] = make();");
    assert_eq!(reload(&mut vm, &source), ["first, second, rest", "", ""]);
    assert_eq!(shown(&mut vm, "[runs, first, second, old, rest]"), "[1, 1, 10, 7, [4]]");
}

#[test]
fn a_default_can_be_added_and_changed() {
    let source = |default: &str| {
        format!(
            "fun f(a{default}) {{ return a; }} class A {{ m(a{default}) {{ return a; }} }} var m = A().m;"
        )
    };
    let mut vm = running(&source(""));
    for (default, expected) in [(" = 1", "[1, 1, 5]"), (" = 2", "[2, 2, 5]")] {
        assert_eq!(reload(&mut vm, &source(default)), ["", "f, A.m", ""]);
        assert_eq!(shown(&mut vm, "[f(), m(), f(5)]"), expected);
    }
}
