//! Nothing that a script does makes the native stack grow with it.

#![cfg(feature = "compiler")]

use std::{env, thread};

#[cfg(feature = "jit")]
use cheney_vm::Jit;
use cheney_vm::{Builder, Context, Error, ErrorKind, Program, Value, Vm};

/// Gives a program's `result`, which must be the same with the JIT, if that is built.
fn on_small_stack(source: &str) -> Result<String, ErrorKind> {
    let result = built_by(Vm::builder, source);
    #[cfg(feature = "jit")]
    for jit in [Jit::On, Jit::Eager] {
        assert_eq!(built_by(|| Vm::builder().jit(jit), source), result, "{jit:?}");
    }
    result
}

/// Compiles, runs and drops a program on a thread with 256 KiB of stack.
fn built_by(builder: impl Fn() -> Builder + Sync, source: &str) -> Result<String, ErrorKind> {
    let work = || -> Result<String, Error> {
        let mut vm = builder().build()?;
        vm.register("callBack", |context: &mut Context, function: Value| {
            context.call::<Value>(&function, ())
        })?;
        vm.run(&Program::compile("deep", source)?)?;
        let result = vm.global("result")?;
        vm.show(&result)
    };
    let result = thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work);
        thread.expect("a thread starts").join().expect("it does not panic")
    });
    // A build that chose sibling calls must keep them: the guard on the stack has not tripped.
    let built = if cfg!(sibling_calls) { "tail-call" } else { "match" };
    let expected = env::var("CHENEY_EXPECTED_DISPATCH").unwrap_or(built.to_owned());
    assert_eq!(cheney_vm::dispatch(), expected);
    result.map_err(|error| error.kind())
}

fn gives(source: &str, expected: &str) {
    assert_eq!(on_small_stack(source).as_deref(), Ok(expected));
}

#[test]
fn a_long_loop() {
    gives(
        r#"class Base { init(n) { this.n = n; } get() { return this.n; } }
           class Derived < Base { get() { return super.get() + 1; } }
           fun counter() { var count = 0; return fun () => count += 1; }
           var next = counter();
           var fiber = Fiber(fun () { while (true) yield(next()); });
           var seen = #{};
           var result = 0;
           for (var i in range(100000)) {
             var item = i % 2 == 0 ? Base(i) : Derived(i);
             var list = [math.sqrt(i), item.get(), fiber.resume()];
             seen["abc"[i % 3]] = seen.get("a", 0) % 7;
             result += list.pop() - list.pop();
           }"#,
        "50000",
    );
}

#[test]
fn a_long_stretch_that_spends_no_fuel() {
    gives(&format!("var result = 0; {}", "result += 1;".repeat(30_000)), "30000");
}

#[test]
fn deep_recursion() {
    gives(
        "fun f(n) { if (n == 0) return 0; return f(n - 1) + 1; } var result = f(150000);",
        "150000",
    );
}

#[test]
fn an_error_thrown_through_many_frames() {
    gives(
        "var result = 0;
         fun f(d) { if (d == 0) throw 7; try { f(d - 1); } finally { result += 1; } }
         try { f(20000); } catch (e) { result += e; }",
        "20007",
    );
}

#[test]
fn fibers_within_fibers() {
    gives(
        "fun f(n) { if (n == 0) return 0; return Fiber(f).resume(n - 1) + 1; }
         var result = f(20000);",
        "20000",
    );
}

#[test]
fn endless_recursion_by_any_route() {
    for source in [
        "fun f() { f(); } f();",
        "class A { init() { A(); } } A();",
        "class A { toString() { return `${this}`; } } print `${A()}`;",
        "class A { toString() { return str(this); } } str(A());",
        "class A { iterator() { for (var x in this) {} } } for (var x in A()) {}",
        "fun f(x) { [x].map(f); } f(1);",
        "fun f(a, b) { [1, 2].sort(f); } f(1, 2);",
        "fun f() { Fiber(f).resume(); } f();",
        "fun f() { callBack(f); } f();",
    ] {
        assert_eq!(on_small_stack(source), Err(ErrorKind::StackOverflow), "{source}");
    }
}

#[test]
fn the_deepest_json() {
    gives(
        r#"var text = "[".repeat(128) + "]".repeat(128);
           var result = json.stringify(json.parse(text)) == text;"#,
        "true",
    );
}

#[test]
fn deeply_nested_source() {
    let nest = |open: &str, inner, close: &str| open.repeat(250) + inner + &close.repeat(250);
    gives(&format!("var result = {};", nest("(", "1", ")")), "1");
    gives(&format!("var result = {}.len();", nest("[", "", "]")), "1");
    gives(&format!("var result; {}", nest("{", "result = 1;", "}")), "1");
    gives(&format!("var result = 1; {}", nest("fun f() {", "result;", "}")), "1");
}

#[test]
fn deeply_nested_data() {
    gives(
        r#"var list = [];
           for (var i in range(100000)) list = [list];
           gc.collect();
           var result = 0;
           for (var it = list; it.len() > 0; it = it[0]) result += 1;
           try { str(list); json.stringify(list); } catch (e) { result += 1; }
           try { json.parse("[".repeat(100000)); } catch (e) { result += 1; }"#,
        "100002",
    );
}

#[test]
fn a_long_line_of_superclasses() {
    gives(
        "class Base { m() { return 1; } }
         var last = Base;
         for (var i in range(20000)) { class Next < last {} last = Next; }
         var result = last().m();",
        "1",
    );
}

#[test]
fn deep_values_are_compared_and_inspected() {
    gives(
        "fun nest() { var x = []; for (var i in range(20000)) x = [#{k: x}]; return x; }
         var result = equal(nest(), nest()) and inspect(nest()).len() < 100;",
        "true",
    );
}

#[cfg(feature = "regex")]
#[test]
fn the_deepest_patterns() {
    let result = built_by(
        Vm::builder,
        r#"var result = 0;
           var repeated = "[é-語]" + "{1,}".repeat(8);
           for (var parts in [
             ["(", repeated, ")"], ["(b|c", repeated, ")"], ["(?:", "é", ")*"], ["[b", "é", "]"], ["", "é", "{1,2}"],
           ]) {
             try {
               for (var n in range(1, 99)) Regex(parts[0].repeat(n) + parts[1] + parts[2].repeat(n));
             } catch (error) {
               if (error.message.contains("nested")) result += 1;
             }
           }"#,
    );
    assert_eq!(result.as_deref(), Ok("5"));
}

#[cfg(feature = "regex")]
#[test]
fn the_deepest_pattern_beneath_machine_code() {
    gives(
        r#"fun nested(n) { return Regex("(b|c".repeat(n) + "é{1,}" + ")".repeat(n)); }
           var most = 0;
           try { while (nested(most + 1)) most += 1; } catch (error) {}
           fun dive(n) { if (n == 0) return nested(most) and 1; return dive(n - 1) + 0; }
           var result = 0;
           for (var depth in range(0, 1500, 60)) result += dive(depth);"#,
        "25",
    );
}

#[test]
fn compiling_below_deep_calls_and_callbacks() {
    // Each of these is first hot at the bottom, with machine code and the host's frames above it.
    let chain: String =
        (1..10).map(|n| format!("fun f{n}(x) {{ return f{}(x) + 1; }}", n - 1)).collect();
    gives(
        &format!(
            "fun f0(x) {{ return x; }} {chain}
             fun bottom() {{ var sum = 0; for (var i in range(50000)) sum += f9(0); return sum; }}
             fun dive(n, then) {{ if (n == 0) return then(); return dive(n - 1, then) + 0; }}
             fun nest(n) {{ return dive(2000, n == 0 ? bottom : fun () => callBack(fun () => nest(n - 1))); }}
             var result = nest(7);"
        ),
        "450000",
    );
}

#[test]
fn saving_and_restoring_what_is_deep() {
    let source = "var list = nil; for (var i in range(1000000)) list = [list];
        var weak = [WeakRef(list)]; for (var i in range(20000)) weak.push(WeakRef(weak[i]));
        weak.reverse();
        class Root {} fun extend(parent) { class Child < parent {} return Child; }
        var last = Root; for (var i in range(20000)) last = extend(last);
        fun dive(n) { return n == 0 ? yield() : dive(n - 1) + 1; }
        var fiber = Fiber(dive); fiber.resume(100000);";
    let check = "var depth = 0; for (var at = list; at != nil; at = at[0]) depth += 1;
        [depth, weak[0].get() == weak[1], isInstance(last(), Root), fiber.resume(0)]";
    let work = move || -> Result<String, Error> {
        let (mut vm, mut state) = (Vm::new()?, Vec::new());
        vm.run(&Program::compile("deep", source)?)?;
        vm.save(&mut state)?;
        let mut vm = Vm::builder().restore(&state[..], |_| Ok(()))?;
        let result = vm.eval(check)?;
        vm.show(&result)
    };
    let thread = thread::Builder::new().stack_size(256 << 10).spawn(work).expect("a thread starts");
    assert_eq!(thread.join().unwrap().unwrap(), "[1000000, true, true, 100000]");
}
