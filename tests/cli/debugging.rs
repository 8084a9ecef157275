//! `vm debug`. `editors/dap-tests` has the tests of `vm dap`.

use crate::sandbox::Sandbox;

const SHAPES: &str = "import \"lib/sums.lox\" as sums;
class Square {
  init(side) { this.side = side; }
  area() {
    var area = this.side * this.side;
    return area;
  }
}
var areas = [];
for (var n in range(1, 4))
  areas.push(Square(n).area());
print sums.total(areas);
";

const SUMS: &str = "fun total(items) {
  var sum = 0;
  items.forEach(fun (item) {
    sum += item;
  });
  return sum;
}";

fn shapes() -> Sandbox {
    let sandbox = Sandbox::with(SHAPES);
    sandbox.write("lib/sums.lox", SUMS);
    sandbox
}

/// What the debugger says after its first stop. The program must print `output`, and succeed.
#[track_caller]
fn answers(sandbox: &Sandbox, commands: &str, output: &str) -> String {
    let outcome = sandbox.input(commands).vm("debug main.lox").ends(0, &[]);
    assert_eq!(outcome.stdout, output, "{}", outcome.stderr);
    outcome.stderr.splitn(3, '\n').nth(2).unwrap().to_owned()
}

#[test]
fn a_session_stops_looks_assigns_and_steps() {
    let commands = "break 6 if area > 1\nc\nlocals\nbt\nup\nprint n\ndown\np area = 100\ndelete\nfinish\nnext 2\nglobals";
    let expected = "\
Breakpoint 1 is at main.lox:6:5.
Breakpoint 1
Square.area at main.lox:6:5
->    6 |     return area;
this = Square {side: 2}
area = 4
-> #0 Square.area at main.lox:6:5
   #1 script at main.lox:11:24
script at main.lox:11:24
->   11 |   areas.push(Square(n).area());
2
Square.area at main.lox:6:5
->    6 |     return area;
100
script at main.lox:11:9
->   11 |   areas.push(Square(n).area());
script at main.lox:11:3
->   11 |   areas.push(Square(n).area());
sums = <module lib/sums.lox>
Square = Square
areas = [1, 100]
";
    assert_eq!(answers(&shapes(), commands, "110\n"), expected);
}

#[test]
fn breakpoints_name_imports_and_functions_and_can_log() {
    let commands =
        "b sums.lox:4 after 2\nlog Square.init side {side}\nbreak\nc\nlocals\ndisplay sum\nn";
    let answers = answers(&shapes(), commands, "14\n");
    let expected = "\
1: lib/sums.lox:4 after 2
2: Square.init logging side {side}
side 1
side 2
side 3
Breakpoint 1
<fn> at lib/sums.lox:4:5
->    4 |     sum += item;
item = 9
sum (captured) = 5
sum = 5
<fn> at lib/sums.lox:5:3
->    5 |   });
sum = 14
";
    assert!(answers.ends_with(expected), "{answers}");
}

#[test]
fn each_wrong_command_gets_one_error() {
    let wrong = [
        "jump",
        "step 0",
        "step x",
        "b 99",
        "b nothing",
        "b none.lox:1",
        "b 2 when x",
        "b 2 if",
        "b",
        "d 7",
        "log 2",
        "errors some",
        "frame 4",
        "up",
        "down",
        "fiber 9",
        "list 4294967295",
        "p",
        "p 1 +",
        "p nil.x",
        "c 2",
    ];
    let answers = answers(&shapes(), &wrong.join("\n"), "14\n");
    assert!(answers.lines().all(|line| line.starts_with("error: ")), "{answers}");
    assert_eq!(answers.lines().count(), wrong.len());
}

#[test]
fn a_waiting_fiber_can_be_looked_at() {
    let source = "var f = Fiber(fun (seed) {\n  yield(seed);\n});\nf.resume(7);\nprint 1;";
    let expected = "\
-> 1: main at main.lox:5:1
   2: fiber 2, waiting in <fn> at main.lox:2:8
<fn> at main.lox:2:8 in fiber 2
->    2 |   yield(seed);
8
      1 | var f = Fiber(fun (seed) {
->    2 |   yield(seed);
      3 | });
      4 | f.resume(7);
      5 | print 1;
";
    let answers = answers(&Sandbox::with(source), "n 2\nfibers\nfiber 2\np seed + 1\nlist", "1\n");
    assert!(answers.ends_with(expected), "{answers}");
}

#[test]
fn an_uncaught_error_stops_and_is_then_reported_as_usual() {
    let sandbox =
        Sandbox::with("fun f(x) {\n  return x.size;\n}\ntry { f(3); } finally { print \"end\"; }");
    let outcome = sandbox.input("c\np x\nc").vm("debug main.lox");
    let fragments = [
        "Uncaught error: ",
        "f at main.lox:2:12\n->    2 |   return x.size;\n3\nerror: ",
        "in f() at",
    ];
    outcome.ends(70, &fragments).shows("end\n");
}

#[test]
fn quitting_runs_the_finally_blocks() {
    let sandbox = Sandbox::with("try {\n  print 1;\n  print 2;\n} finally {\n  print \"end\";\n}");
    answers(&sandbox, "b 5\nn\nquit", "1\nend\n");
}

#[test]
fn the_program_shares_standard_input_unless_the_commands_have_a_file() {
    let sandbox = Sandbox::with("var line = io.readLine();\nprint line + os.args()[0];");
    let outcome = sandbox.input("next\nfirst\np line").vm("debug main.lox !");
    outcome.ends(0, &["\n\"first\"\n"]).shows("first!\n");
    sandbox.input("next\n").write("commands", "next\r\np line\r\n");
    sandbox.vm("debug -x commands --transcript said main.lox ?").prints("next?\n");
    assert!(sandbox.read("said").ends_with(b"\"next\"\n"));
    sandbox.vm("debug -x commands --transcript commands main.lox").ends(2, &["overwrite"]);
    sandbox.vm("debug -").ends(2, &["--commands"]);
}

#[test]
fn evaluation_has_the_programs_grants() {
    let sandbox = Sandbox::with("1;");
    let outcome = sandbox.input("p io.readFile(\"main.lox\")").vm("debug --sandbox main.lox");
    assert!(!outcome.ends(0, &["error: "]).stderr.contains("\"1;\""));
}

#[test]
fn bytecode_has_lines_and_names_but_no_source() {
    let sandbox = shapes();
    sandbox.vm("compile main.lox").prints("");
    let outcome = sandbox.input("b 6\nc\np area + this.side\nlist\nd").vm("debug main.bc");
    outcome
        .ends(0, &["Square.area at main.lox:6:12\n2\nerror: The program has no source.\n"])
        .shows("14\n");
}

#[cfg(unix)]
#[test]
fn ctrl_c_pauses_and_another_signal_ends_the_program() {
    use crate::sandbox::signal;

    let source = "var spins = true;
for (var name in [\"first\", \"second\"]) try {
  io.writeFile(name, \"!\");
  while (spins) {}
  spins = true;
} finally { print name; }";
    let sandbox = Sandbox::with(source);
    let mut child = sandbox.input("c\np spins = false\nc\n").start("debug main.lox");
    for (file, number) in [("first", libc::SIGINT), ("second", libc::SIGTERM)] {
        sandbox.await_file(&mut child, file);
        signal(&child, number);
    }
    let outcome = sandbox.wait(child);
    assert_eq!((outcome.status, &*outcome.stdout), (None, "first\nsecond\n"));
}

#[test]
fn a_method_with_defaults_stops_however_many_are_passed() {
    let source = "class A {\n  m(a = 1, b = [a, 2]) {\n    var [x, y] = b;\n    print x + y;\n  }\n}\n\
                  A().m();\nA().m(3);\nA().m(4, [5, 6]);\n";
    let commands = format!("break 4\n{}continue\n", "continue\nprint [a, x, y]\n".repeat(3));
    let said = answers(&Sandbox::with(source), &commands, "3\n5\n11\n");
    for expected in ["A.m", "[1, 1, 2]", "[3, 3, 2]", "[4, 5, 6]"] {
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn an_error_that_no_clause_takes_stops_where_it_is_raised() {
    let source = "class Mine < Error {}
fun guard(Local, work) {
  try { work(); } catch (e: Mine) { print 1; } catch (e: Local) { print 2; }
}
guard(Mine, fun () { throw Mine(\"a\"); });
guard(ParseError, fun () => json.parse(\"\"));
guard(IoError, fun () {
  var secret = 42;
  RAISE;
});";
    for raise in ["throw Error(\"b\")", "secret.size"] {
        let sandbox = Sandbox::with(source.replace("RAISE", raise));
        let outcome = sandbox.input("c\np secret + 1\nc").vm("debug main.lox");
        outcome.ends(70, &["Uncaught error: ", "<fn> at main.lox:9:", "\n43\n"]).shows("1\n2\n");
    }
}
