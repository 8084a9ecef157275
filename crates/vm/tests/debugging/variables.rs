//! Reading, assigning and evaluating.

use cheney_vm::debug::{FrameId, Scope};

use crate::fixture::*;

const METHOD: &str = "var global = [1];
{
  var copied = \"c\";
  var shared = 0;
  class Base { name() { return \"base\"; } }
  class Shape < Base {
    area(scale) {
      var side = 2;
      { var side = 3;
        shared += side * scale;
        return [super.name(), copied, shared];
      }
    }
  }
  global.push(Shape().area(10));
}";

/// What each of `texts` gives before line 10, and then what the method returns.
fn evaluated(texts: &'static [&str]) -> Vec<String> {
    let debugged = Debugged::noting(|stop| {
        Vec::from_iter(texts.iter().map(|text| value(stop, text))).join("\n")
    });
    let mut debugged = debugged.with(at(10));
    let mut notes = Vec::from_iter(debugged.run(METHOD)[0].lines().map(str::to_owned));
    notes.push(debugged.vm.eval("inspect(global[-1])").unwrap());
    notes
}

#[test]
fn each_scope_has_its_variables_by_name() {
    let debugged = Debugged::noting(|stop| {
        let frame = top(stop);
        let scopes = [Scope::Locals, Scope::Captures, Scope::Globals];
        let caller = variables(stop, FrameId { index: 1, ..frame }, Scope::Locals);
        scopes.map(|scope| variables(stop, frame, scope)).join(" | ") + " | " + &caller
    });
    assert_eq!(
        debugged.with(at(10)).run(METHOD),
        ["this=Shape {} scale=10 side=3 | shared=0 super=Base copied=\"c\" | global=[1] \
          | copied=\"c\" shared=0 Base=Base Shape=Shape"]
    );
}

#[test]
fn an_expression_sees_what_the_frame_sees() {
    let notes =
        evaluated(&["side * scale", "this", "super.name() + copied;", "global // note", "#{1: 2}"]);
    assert_eq!(notes, ["30", "Shape {}", "\"basec\"", "[1]", "#{1: 2}", "[\"base\", \"c\", 30]"]);
}

#[test]
fn an_evaluation_assigns_locals_and_shared_captures() {
    let notes = evaluated(&[
        "side = 5",
        "for (var n in [1, 2]) shared += n",
        "copied = 1",
        "var t = 1; return t;",
    ]);
    assert_eq!(
        notes,
        ["5", "nil", "Can't assign 'copied' from here.", "1", "[\"base\", \"c\", 53]"]
    );
}

#[test]
fn no_failure_of_an_evaluation_ends_the_program() {
    let notes =
        evaluated(&["side.x", "1 +", "", "}}", "throw \"up\"", "exit(3)", "yield(1)", "side"]);
    assert_eq!(notes[notes.len() - 2..], ["3", "[\"base\", \"c\", 30]"]);
    assert_eq!((&*notes[1], &*notes[4]), ("Expect expression.", "up"));
}

#[test]
fn an_evaluation_that_never_ends_is_cut_short() {
    let endless = "while (true) work();";
    let mut vm = cheney_vm::Vm::builder().max_depth(2000).build().unwrap();
    vm.register("work", |context: &mut cheney_vm::Context| context.spend_fuel(1_000_000)).unwrap();
    let mut debugged = Debugged::attach(vm, move |stop| {
        let notes = [endless, "fun f() { f(); } f();"].map(|text| value(stop, text));
        (notes.join(" "), cheney_vm::debug::Resume::Continue)
    });
    debugged.control.pause();
    assert_eq!(debugged.run("1;"), ["Out of fuel. Stack overflow."]);
}

#[test]
fn a_local_function_sees_itself() {
    let source = "{ fun f(n) {\n if (n > 0) f(n - 1); return n; }\n f(0); }";
    let mut debugged = Debugged::noting(|stop| value(stop, "f(3)")).with(at(2));
    assert_eq!(debugged.run(source), ["3"]);
}

#[test]
fn values_expand_and_their_parts_can_be_assigned() {
    let source = "class P { init() { this.x = 1; } } fun counter(n) { return fun () => n += 1; }
var list = [1, 2, 3, 4]; var map = #{\"k\": 1}; var p = P(); var next = counter(5); var b = Bytes([1]);
assertEqual([list, map, p.x, next(), b], [[1, 9, 3, 4], #{\"k\": 9}, 9, 10, Bytes([9])]);";
    let debugged = Debugged::noting(|stop| {
        let frame = top(stop);
        let expanded = [("list", 1..3), ("map", 0..9), ("p", 0..9), ("next", 0..9), ("b", 0..9)];
        let notes = expanded.map(|(name, range)| {
            let value = stop.evaluate(frame, name).unwrap();
            let children = stop.children(&value, range).unwrap();
            stop.assign(&children[0], &9.into()).unwrap();
            format!(
                "{}: {}",
                stop.count_children(&value).unwrap().count,
                listed(stop, Ok(children))
            )
        });
        notes.join(", ")
    });
    assert_eq!(
        debugged.with(at(3)).run(source),
        ["4: [1]=2 [2]=3, 1: [\"k\"]=1, 1: x=1, 1: n=5, 1: [0]=1"]
    );
}

#[test]
fn a_variable_of_a_deep_caller_can_be_assigned() {
    let source = "var g = 0; fun down(n) { if (n > 0) return down(n - 1); [n];\n return n; }
{ var kept = 1; down(60); assertEqual([kept, g], [[7], [7]]); }";
    let debugged = Debugged::noting(|stop| {
        let frame = FrameId { index: 61, ..top(stop) };
        for scope in [Scope::Locals, Scope::Globals] {
            let value = stop.evaluate(frame, "[7]").unwrap();
            let variable = stop.variables(frame, scope).unwrap().remove(0);
            stop.assign(&variable, &value).unwrap();
        }
        value_in(stop, FrameId { index: 62, ..frame }, "1")
    });
    assert_eq!(debugged.with(at(2)).run(source), ["There is no frame 62."]);
}
