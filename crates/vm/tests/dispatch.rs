//! A build that chose sibling calls keeps them: the guard on the native stack does not trip.

#![cfg(feature = "compiler")]

use cheney_vm::{Program, Vm};

const BUSY: &str = r#"
class Base { init(n) { this.n = n; } get() { return this.n; } }
class Derived < Base { get() { return super.get() + 1; } }
fun counter() { var count = 0; return fun () => count += 1; }
var next = counter();
var fiber = Fiber(fun () { while (true) yield(next()); });
var seen = #{};
for (var i in range(50000)) {
  var item = i % 2 == 0 ? Base(i) : Derived(i);
  var list = [item.get(), math.sqrt(i), fiber.resume()];
  seen["abc"[i % 3]] = list.pop() + seen.get("a", 0) % 7;
}
"#;

#[test]
fn the_back_end_that_was_built_is_the_one_that_runs() {
    Vm::new().unwrap().run(&Program::compile("busy.lox", BUSY).unwrap()).unwrap();
    assert_eq!(cheney_vm::dispatch(), if cfg!(sibling_calls) { "tail-call" } else { "match" });
}
