//! Nothing that a script does makes the native stack grow with it.

use std::thread;

use cheney_vm::{ErrorKind, Program};

use crate::outcome::{Outcome, run};

/// Compiles, runs and drops a program on a thread with 256 KiB of stack.
fn on_small_stack(source: &str) -> Outcome {
    let work = || {
        let program = Program::compile("deep", source).expect("it compiles");
        run(&program, |builder| builder.fuel(50_000_000).max_memory(1 << 30).max_depth(200_000))
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work);
        thread.expect("a thread starts").join().expect("it does not panic")
    })
}

fn prints(source: &str, expected: &str) {
    let outcome = on_small_stack(source);
    assert_eq!((outcome.result, outcome.output.trim_end()), (Ok("nil".to_owned()), expected));
}

#[test]
fn a_long_loop() {
    prints(
        "class P { init(x) { this.x = x; } get() { return this.x; } }
         fun same(x) { return x; }
         var sum = 0;
         for (var i in range(300000)) sum += same([P(i)][0].get()) % 2;
         print sum;",
        "150000",
    );
}

#[test]
fn deep_recursion() {
    prints("fun f(n) { if (n == 0) return 0; return f(n - 1) + 1; } print f(150000);", "150000");
}

#[test]
fn an_error_thrown_through_many_frames() {
    prints(
        "var n = 0;
         fun f(d) { if (d == 0) throw 7; try { f(d - 1); } finally { n += 1; } }
         try { f(20000); } catch (e) { print e + n; }",
        "20007",
    );
}

#[test]
fn fibers_within_fibers() {
    prints(
        "fun f(n) { if (n == 0) return 0; return Fiber(f).resume(n - 1) + 1; } print f(20000);",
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
    ] {
        assert_eq!(on_small_stack(source).error_kind(), Some(ErrorKind::StackOverflow), "{source}");
    }
}

#[test]
fn deeply_nested_data() {
    prints(
        "var list = [];
         for (var i in range(100000)) list = [list];
         gc.collect();
         var depth = 0;
         for (var it = list; it.len() > 0; it = it[0]) depth += 1;
         print depth;
         try { str(list); json.stringify(list); } catch (e) {}
         try { json.parse(\"[\".repeat(100000)); } catch (e) { print \"refused\"; }",
        "100000\nrefused",
    );
}

#[test]
fn a_long_line_of_superclasses() {
    prints(
        "class Base { m() { return 1; } }
         var last = Base;
         for (var i in range(20000)) { class Next < last {} last = Next; }
         print last().m();",
        "1",
    );
}
