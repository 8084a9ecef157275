//! What survives being saved and restored.

use cheney_vm::{Collector, Error, ErrorKind, HostError, Program, Step, Suspend, Task, Value, Vm};

use crate::fixture::{
    assert_works, eval, failure, finish, go_on, program, shown, spawn, stress, stressed,
};

pub fn state_of(vm: &mut Vm) -> Vec<u8> {
    let mut state = Vec::new();
    vm.save(&mut state).unwrap();
    state
}

/// Saves a VM, and restores it in one that moves everything at every allocation.
pub fn again(vm: &mut Vm, prepare: impl FnOnce(&mut Vm) -> Result<(), Error>) -> Vm {
    stress().restore(&state_of(vm)[..], prepare).unwrap()
}

/// A VM that has run some source, and has then been saved and restored twice.
fn after(source: &str) -> Vm {
    let mut vm = Vm::new().unwrap();
    vm.run(&program(source)).unwrap();
    again(&mut again(&mut vm, |_| Ok(())), |_| Ok(()))
}

#[test]
fn plain_values() {
    let list = r#"[nil, true, false, 0, -7, 0.1, 1/0, 0/0, 9007199254740993, -1e300, 5e-324, "", "a",
        "naïve ✓", range(1, 9, 2), "ab".encode(), [[]], #{1: #{}}]"#;
    let mut vm = after(&format!("var all = {list}; var zero = -0;"));
    assert_eq!(shown(&mut vm, "all"), shown(&mut Vm::new().unwrap(), list));
    assert_eq!(shown(&mut vm, "1 / zero"), shown(&mut vm, "-1 / 0"));
}

#[test]
fn the_stages_of_a_growing_string_take_linear_room() {
    for (piece, order) in
        [("ab", ""), ("é", "all.reverse();"), ("aé", "all.sortBy(fun (_) => math.random());")]
    {
        let mut vm = Vm::new().unwrap();
        let source = format!(
            "var all = [\"\"]; for (var i in range(5000)) all.push(all[i] + `{piece}${{i % 7}}`); {order}"
        );
        eval::<()>(&mut vm, &source);
        let state = state_of(&mut vm);
        assert!(state.len() < 250_000, "{} bytes", state.len());
        let mut restored =
            Vm::builder().max_memory(8 << 20).restore(&state[..], |_| Ok(())).unwrap();
        let check = "all.filter(fun (it) => it != \"\").map(fun (it) => `${it.len()} ${it[it.len() - 2]} ${(it + \"!\").slice(-9)}`)";
        assert_eq!(shown(&mut restored, check), shown(&mut vm, check));
    }
}

#[test]
fn sharing_cycles_and_object_keys() {
    let mut vm = after(
        "class Node {} var node = Node(); node.next = node; node.all = [node];
         var key = []; var map = #{[key]: 1, [node]: 2, [Node]: 3}; map[map] = map; var pair = [key, key];",
    );
    let checks = "[node.next == node, node.all[0] == node, pair[0] == pair[1], pair[0] == key,
                   map[key], map[node], map[Node], map[map] == map, map.has([])]";
    assert_eq!(shown(&mut vm, checks), "[true, true, true, true, 1, 2, 3, true, false]");
}

#[test]
fn a_loop_over_a_map_keeps_its_place_and_still_notices_a_new_key() {
    let source = "var map = #{}; for (var i in range(9)) map[`k${i}`] = i;
         for (var i in [0, 1, 4]) map.remove(`k${i}`);
         var keys = Fiber(fun () { for (var key in map) yield(key); });
         keys.resume(); keys.resume();";
    let mut vm = after(source);
    assert_eq!(shown(&mut vm, r#"map.remove("k6"); List.from(keys)"#), r#"["k5", "k7", "k8"]"#);
    assert_eq!(shown(&mut vm, "map[0] = 0; map.keys()"), r#"["k2", "k3", "k5", "k7", "k8", 0]"#);
    let mut vm = after(&format!("{source} map[0] = 0; map.remove(0);"));
    assert!(failure(&mut vm, "keys.resume()").message().starts_with("Can't add a key"));
}

#[test]
fn closures_share_their_variables_and_classes_their_captures() {
    let mut vm = after(
        "fun make(n) {
           class Base { init() { this.a = 1; } add() { return n += 1; } }
           class Derived < Base { add() { return super.add() * 10; } plain() { return super.add; } }
           return [Derived(), fun () => n];
         }
         var one = make(1); var two = make(5); var bound = one[0].plain(); var push = two.push;",
    );
    let checks = "push(0); [one[0].add(), bound(), one[1](), two[0].add(), two.len(),
                  classOf(one[0]) == classOf(two[0])]";
    assert_eq!(shown(&mut vm, checks), "[20, 3, 3, 60, 3, false]");
}

#[test]
fn instances_keep_the_order_of_their_fields_however_they_are_laid_out() {
    // So many optional fields make some instances overflow, and put others in dictionary mode.
    let sets: String = (0..70).map(|n| format!("if (math.random() < 0.5) o.f{n} = {n};")).collect();
    let mut vm = Vm::new().unwrap();
    eval::<()>(&mut vm, &format!("class O {{}} fun make(_) {{ var o = O(); {sets} return o; }}"));
    eval::<()>(&mut vm, "var all = List.filled(400, nil).map(make);");
    let mut restored = Vm::builder().restore(&state_of(&mut vm)[..], |_| Ok(())).unwrap();
    assert_eq!(shown(&mut restored, "all.map(fields)"), shown(&mut vm, "all.map(fields)"));
    assert_works(&mut restored);
}

#[test]
fn a_weak_reference_keeps_its_target_only_if_the_state_holds_that() {
    let mut vm = Vm::new().unwrap();
    let unnamed: Value = eval(
        &mut vm,
        r#"class A {} var lost = [0]; var held = [1]; 
           var inner = WeakRef(held);
           var weak = [held, lost, inner, WeakRef(held), A, math, "a constant", 4].map(WeakRef);
           var last = lost; lost = nil; fun take() { var it = last; last = nil; return it; } take()"#,
    );
    let mut vm = again(&mut vm, |_| Ok(()));
    drop(unnamed);
    let wanted = shown(&mut vm, r#"[held, nil, inner, nil, A, math, "a constant", 4]"#);
    assert_eq!(shown(&mut vm, "gc.collect(); weak.map(fun (it) => it.get())"), wanted);
    let checks =
        "var same = weak[2].get().get() == held; held = nil; gc.collect(); [same, inner.get()]";
    assert_eq!(shown(&mut vm, checks), "[true, nil]");
}

#[test]
fn an_error_keeps_its_class_its_trace_its_hint_and_its_source_line() {
    let source = "var total = 1;\nfun fail() { return totl; }\nvar error;\ntry { fail(); } catch (e) { error = e; }";
    let mut original = Vm::new().unwrap();
    original.run(&program(source)).unwrap();
    let mut vm = after(source);
    assert!(eval::<bool>(&mut vm, "isInstance(error, Error)"));
    let [wanted, got] = [&mut original, &mut vm].map(|vm| failure(vm, "throw error;"));
    assert_eq!(format!("{got:?}"), format!("{wanted:?}"));
    assert_eq!(
        (got.hint(), got.location().unwrap().source()),
        (Some("Did you mean 'total'?"), Some(source))
    );
}

#[cfg(feature = "regex")]
#[test]
fn regexes_and_matches() {
    let mut vm = after(r#"var regex = Regex("(?<x>é+)|(b)"); var found = regex.find("aééb");"#);
    let checks = r#"[found.start, found.group("x"), found.group(2), regex.replace("bé", "-")]"#;
    assert_eq!(shown(&mut vm, checks), r#"[1, "éé", nil, "--"]"#);
}

#[test]
fn a_builtin_that_was_assigned_stays_so_and_the_library_is_the_new_vms_own() {
    let mut vm = after("var root = math.sqrt; var all = [str, List.from, math]; chr = 5;");
    let checks = "[root == math.sqrt, all[0] == str, all[1] == List.from, all[2] == math, chr]";
    assert_eq!(shown(&mut vm, checks), "[true, true, true, true, 5]");
}

struct Files;

impl cheney_vm::ModuleLoader for Files {
    fn resolve(&mut self, _: &str, path: &str) -> Result<String, HostError> {
        Ok(path.to_owned())
    }

    fn load(&mut self, name: &str) -> Result<String, HostError> {
        Ok(match name {
            "counter" => "var _count = 0; fun next() { return _count += 1; } next();",
            _ => "import \"counter\" as counter; ask(); var first = counter.next();",
        }
        .to_owned())
    }
}

fn asking(vm: &mut Vm) -> Result<(), Error> {
    vm.register("ask", || Suspend::new(()))
}

fn kept(vm: &mut Vm, name: &str) -> Task {
    vm.kept_task(name).unwrap()
}

#[test]
fn a_module_runs_once_even_if_it_is_saved_in_the_middle_of_an_import() {
    let source = r#"import "slow" as slow; import "counter" as counter; var all = [slow.first, counter.next()];"#;
    let mut vm = stressed();
    asking(&mut vm).unwrap();
    let script = vm.load(&Program::compile_with("main", source, &mut Files).unwrap()).unwrap();
    let task = vm.spawn(&script, ()).unwrap();
    assert!(matches!(vm.resume::<()>(&task, 100).unwrap(), Step::Suspended(_)));
    vm.keep_task("main", &task).unwrap();
    let own = vm.run_module(&program("var count = 7; fun next() { return count += 1; }")).unwrap();
    vm.keep("own", own).unwrap();

    let mut vm = again(&mut vm, asking);
    let (task, own) = (kept(&mut vm, "main"), vm.kept("own").unwrap());
    finish::<()>(&mut vm, &task, 100);
    assert_eq!(shown(&mut vm, "all"), "[2, 3]");
    assert_eq!(vm.call_method::<u32>(&own, "next", ()).unwrap(), 8);
    assert!(vm.global::<Value>("count").is_err());
}

#[test]
fn tasks_go_on_from_every_state() {
    let mut vm = stressed();
    asking(&mut vm).unwrap();
    let nested = "fun () => Fiber(fun () => [1].map(fun (n) => n + Fiber(ask).resume())).resume()";
    for (name, source) in [("nested", nested), ("native", "ask"), ("ended", "fun () {}")] {
        let task = spawn(&mut vm, source);
        let _ = vm.resume::<()>(&task, 100).unwrap();
        vm.keep_task(name, &task).unwrap();
    }
    // This one pauses when its callee has returned.
    let upper = eval(&mut vm, r#""ab".upper"#);
    let (late, add) = (vm.spawn(&upper, ()).unwrap(), eval(&mut vm, "fun (a, b) => a + b"));
    assert!(matches!(vm.resume::<()>(&late, 0).unwrap(), Step::Paused));
    let new = vm.spawn(&add, (1, 2)).unwrap();
    vm.keep_task("late", &late).and(vm.keep_task("new", &new)).unwrap();

    let mut vm = again(&mut again(&mut vm, asking), asking);
    for (name, wanted) in [("nested", "[42]"), ("native", "41"), ("late", "AB"), ("new", "3")] {
        let task = kept(&mut vm, name);
        let Step::Done(result) = go_on(&mut vm, &task, 41, 100) else { panic!("{name}") };
        assert_eq!(vm.show(&result).unwrap(), wanted);
    }
    let ended = kept(&mut vm, "ended");
    assert_eq!(vm.resume::<()>(&ended, 1).unwrap_err().message(), "Can't resume a finished task.");
}

#[test]
fn a_task_stops_at_each_unit_of_fuel_in_sort_finally_and_closing() {
    let source = r#"fun () {
        var log = [];
        class Bag { iterator() { return Fiber(fun () { yield(3); yield(1); yield(2); }); } }
        var fiber = Fiber(fun () { try { yield(); } finally { for (var x in Bag()) log.push(x); } });
        fiber.resume();
        fiber.close();
        try { try { throw "up"; } finally { log.sort(fun (a, b) => a < b); } } catch (e) { log.push(e); }
        return log.join(" ");
    }"#;
    let mut vm = Vm::new().unwrap();
    let task = spawn(&mut vm, source);
    vm.keep_task("it", &task).unwrap();
    for stops in 0.. {
        let task = kept(&mut vm, "it");
        if let Step::Done::<String>(log) = vm.resume(&task, 0).unwrap() {
            assert_eq!((&*log, stops > 40), ("1 2 3 up", true), "{stops} stops");
            return;
        }
        vm = Vm::builder().restore(&state_of(&mut vm)[..], |_| Ok(())).unwrap();
    }
}

#[test]
fn a_state_that_is_saved_again_and_again_does_not_grow() {
    let mut vm = Vm::new().unwrap();
    let source = "var all = [];
        fun more() {
          all = all.slice(-9);
          all.push(Fiber([1, 2].forEach));
          all[all.len() - 1].resume(yield);
        }";
    eval::<()>(&mut vm, source);
    let sizes = Vec::from_iter((0..16).map(|_| {
        let more = vm.global("more").unwrap();
        vm.call::<()>(&more, ()).unwrap();
        let state = state_of(&mut vm);
        vm = Vm::builder().restore(&state[..], |_| Ok(())).unwrap();
        state.len()
    }));
    assert!(sizes[10..].iter().all(|&size| size == sizes[10]), "{sizes:?}");
    assert!(sizes[10] < sizes[0] + 1000, "{sizes:?}");
}

#[test]
fn a_snapshot_is_saved_as_it_was_and_a_fork_has_what_is_kept() {
    let mut vm = stressed();
    let task = spawn(&mut vm, "fun () { var n = 0; while (n < 50) n += 1; return n; }");
    assert!(matches!(vm.resume::<()>(&task, 5).unwrap(), Step::Paused));
    vm.keep_task("count", &task).unwrap();
    let snapshot = vm.snapshot().unwrap();
    finish::<u32>(&mut vm, &task, 100);

    let mut state = Vec::new();
    std::thread::scope(|scope| scope.spawn(|| snapshot.save(&mut state)).join().unwrap()).unwrap();
    let restored = Vm::builder().restore(&state[..], |_| Ok(())).unwrap();
    for mut vm in [restored, snapshot.fork().unwrap()] {
        let task = kept(&mut vm, "count");
        assert_eq!(finish::<u32>(&mut vm, &task, 100).0, 50);
    }
}

#[test]
fn what_is_kept_can_be_listed_replaced_and_let_go() {
    let mut vm = stressed();
    let task = spawn(&mut vm, "fun () {}");
    vm.keep("b", 1).and(vm.keep_task("a", &task)).and(vm.keep("b", "two")).unwrap();
    let mut vm = again(&mut vm, |vm| vm.keep("c", 3));
    assert_eq!(vm.kept_names(), ["c", "b", "a"]);
    assert_eq!(vm.kept::<String>("b").unwrap(), "two");
    assert_eq!(vm.kept::<Value>("a").unwrap_err().message(), "What is kept as 'a' is a task.");
    assert_eq!(vm.kept_task("b").unwrap_err().message(), "What is kept as 'b' is no task.");
    assert_eq!([(); 2].map(|()| vm.stop_keeping("b").unwrap()), [true, false]);
    assert_eq!(vm.kept::<Value>("b").unwrap_err().message(), "Nothing is kept as 'b'.");
    assert_eq!(
        vm.keep_task("x", &task).unwrap_err().message(),
        "This value belongs to another VM."
    );
}

#[test]
fn a_restored_vm_takes_a_patch_and_so_does_one_that_had_been_patched() {
    let game = |version: u32| {
        program(&format!(
            "var score = 0; class Base {{ points() {{ return {version}; }} }}
             class Hero < Base {{ hit() {{ yield(); return score += super.points() * {version}; }} }}
             fun play() {{ yield(); return {version}; }}
             var hero = Hero(); var hit = hero.hit; var v{version} = {version};"
        ))
    };
    let start = "var a = Fiber(play); var b = Fiber(hit); a.resume(); b.resume();";
    let whole = |callee| format!("var f = Fiber({callee}); f.resume(); f.resume()");
    let mut vm = stressed();
    vm.run(&game(1)).unwrap();
    for version in 2..5 {
        eval::<()>(&mut vm, &format!("score = 0; {start}"));
        vm = again(&mut vm, |_| Ok(()));
        let reload = vm.reload(&game(version)).unwrap();
        assert_eq!(reload.changed(), ["Base.points", "Hero.hit", "play"]);
        assert_eq!((reload.added(), reload.removed().len()), (&[format!("v{version}")][..], 1));
        // Calls that were under way finish in the old code, even after another save.
        vm = again(&mut vm, |_| Ok(()));
        let old = version - 1;
        assert_eq!(eval::<[u32; 2]>(&mut vm, "[a.resume(), b.resume()]"), [old, old * version]);
        assert_eq!(eval::<u32>(&mut vm, &whole("play")), version);
        assert_eq!(eval::<u32>(&mut vm, &whole("hit")), (old + version) * version);
    }
}

#[test]
fn the_limits_and_the_grants_are_the_new_vms() {
    let mut vm = Vm::builder().allow_environment().clock(|| 1.0).build().unwrap();
    eval::<()>(
        &mut vm,
        "var now = clock; var big = List.filled(300000, `${now()}`.repeat(99)); fun f(n) { return n == 0 ? yield() : f(n - 1); } var deep = Fiber(f); deep.resume(50);",
    );
    let state = state_of(&mut vm);
    let small = Vm::builder().max_memory(2 << 20).restore(&state[..], |_| Ok(()));
    assert_eq!(small.unwrap_err().kind(), ErrorKind::OutOfMemory);

    let mut vm = Vm::builder().fuel(90).max_depth(20).restore(&state[..], |_| Ok(())).unwrap();
    assert_eq!(vm.fuel_left(), Some(90));
    for ungranted in ["now()", r#"os.env("PATH")"#] {
        assert!(failure(&mut vm, ungranted).message().contains("has not granted"));
    }
    assert_eq!(failure(&mut vm, "deep.resume()").kind(), ErrorKind::StackOverflow);
}

#[test]
fn a_state_goes_on_under_the_limits_that_it_was_saved_under() {
    let source = "class Link { init(next) { this.next = next; } } var chain;
        fun down(n) { if (n > 0) return 1 + down(n - 1); for (var _ in range(999)) {} return 0; }
        fun main() { for (var _ in range(50000)) chain = Link(chain); return down(8); }";
    for collector in [Collector::Generational, Collector::Semispace, Collector::Incremental] {
        let limited = |bytes| Vm::builder().collector(collector).max_memory(bytes).max_depth(10);
        let paused = |bytes| -> Result<Vec<u8>, Error> {
            let mut vm = limited(bytes).build()?;
            vm.run(&program(source))?;
            let main: Value = vm.global("main")?;
            let task = vm.spawn(&main, ())?;
            assert!(matches!(vm.resume::<u32>(&task, 100_500)?, Step::Paused));
            vm.keep_task("main", &task).map(|()| state_of(&mut vm))
        };
        let mut sizes = (12..).map(|eighths| eighths << 17);
        let (bytes, state) = sizes.find_map(|it| Some((it, paused(it).ok()?))).unwrap();
        let mut vm = limited(bytes).restore(&state[..], |_| Ok(())).unwrap();
        assert!(vm.gc_stats().footprint() <= bytes);
        let task = kept(&mut vm, "main");
        assert!(matches!(vm.resume(&task, 9999).unwrap(), Step::Done(8)));
        let refusal = limited(bytes / 4 * 3).restore(&state[..], |_| Ok(())).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::OutOfMemory);
    }
}

#[test]
fn a_restore_can_be_interrupted() {
    let state = state_of(&mut after(r#"var map = #{["key".repeat(9999)]: 1};"#));
    let interrupted = Vm::builder().restore(&state[..], |vm| {
        vm.interrupter().interrupt();
        Ok(())
    });
    assert_eq!(interrupted.unwrap_err().kind(), ErrorKind::Interrupted);
}

#[test]
fn any_allocation_of_a_restore_may_fail() {
    let source =
        "class A { m() { yield(WeakRef(this)); } } var f = Fiber(A().m); var w = f.resume();
                  var e; try { [#{1: range(2)}].map(nil); } catch (it) { e = it; }";
    let state = state_of(&mut after(source));
    let attempt = |nth| {
        Vm::builder().restore(&state[..], |vm| {
            vm.fail_allocation(Some(nth));
            Ok(())
        })
    };
    let failures = (1..).map_while(|nth| attempt(nth).err());
    assert!(
        failures.inspect(|error| assert_eq!(error.kind(), ErrorKind::OutOfMemory)).count() > 20
    );
}

#[test]
fn a_state_may_be_one_part_of_a_stream_and_a_stream_may_fail() {
    let mut vm = after("var x = 1;");
    let both = [state_of(&mut vm), b"more".to_vec()].concat();
    let mut rest = &both[..];
    Vm::builder().restore(&mut rest, |_| Ok(())).unwrap();
    assert_eq!(
        (rest, Vm::is_saved_state(&both), Vm::is_saved_state(rest)),
        (&b"more"[..], true, false)
    );

    let error = vm.save(&mut [0; 25][..]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::State);
    assert_eq!(error.downcast_ref().map(std::io::Error::kind), Some(std::io::ErrorKind::WriteZero));
    assert_works(&mut vm);
}
