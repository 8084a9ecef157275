//! `vm test`.

use crate::sandbox::Sandbox;

const COUNTER: &str = "import \"counter.lox\" as counter;
var items = [];
var testData = 1;
print \"setting up\";
fun change() { items.push(1); assert(items.len() == 1 and counter.next() == 1); print \"quiet\"; }
fun testFirst() { change(); }
fun testSecond() { change(); }";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a/b/counter.lox", "var count = 0; fun next() { return count += 1; }");
    sandbox.write("a/b/counter_test.lox", COUNTER).write("a/other.lox", "fun testNamed() {}");
    sandbox.write(".hidden/skipped_test.lox", "oops");
    sandbox
}

#[test]
fn each_test_starts_from_what_the_top_level_left() {
    let report = "ok    a/b/counter_test.lox testFirst\nok    a/b/counter_test.lox testSecond\n\
                  2 passed, 0 failed\n";
    for paths in ["", "a", "a/b/counter_test.lox ./a", "--gc-stress 1 --gc-verify"] {
        project()
            .vm(&format!("test {paths}"))
            .prints(&report.replace('/', std::path::MAIN_SEPARATOR_STR));
    }
}

#[test]
fn tests_can_be_chosen() {
    let sandbox = project();
    sandbox.vm("test a/other.lox").prints("ok    a/other.lox testNamed\n1 passed, 0 failed\n");
    let report = sandbox.vm("test --filter Sec --show-output").output();
    assert!(report.starts_with("    setting up\n"), "{report}");
    assert!(report.ends_with("testSecond\n    quiet\n1 passed, 0 failed\n"), "{report}");
    sandbox.vm("test missing").ends(74, &["can't read missing: "]).shows("");
    sandbox.vm("test --gc-stats").ends(2, &["each test has its own"]);
}

#[test]
fn finding_no_test_is_a_failure() {
    let sandbox = project();
    sandbox.write("empty/notes.txt", "").write("bare_test.lox", "fun checkSum() {}");
    for arguments in ["empty", "-f nothing"] {
        let outcome = sandbox.vm(&format!("test {arguments}"));
        outcome.ends(1, &["No test was found"]).shows("0 passed, 0 failed\n");
    }
    // A misspelt test must not go unnoticed beside a file that passes.
    sandbox.write("good_test.lox", "fun testSum() {}");
    let outcome = sandbox.vm("test bare_test.lox good_test.lox");
    assert!([&outcome.stdout, &outcome.stderr].iter().any(|it| it.contains("No test was found")));
    assert!(outcome.ends(1, &[]).stdout.ends_with("1 passed, 1 failed\n"));
}

#[test]
fn a_hidden_test_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("other.lox", "");
    let others =
        "var testData = 1; var testData = 2; fun help() {} fun help() {} fun testFine() {}";
    for (hider, reason) in [
        ("fun testSum() {}", "declared more than once"),
        ("var testSum = fun () {};", "declared more than once"),
        ("var testSum;", "declared more than once"),
        ("class testSum {}", "declared more than once"),
        ("import \"other.lox\" as testSum;", "declared more than once"),
        ("testSum = 0;", "assigned another value"),
    ] {
        sandbox.write("a.lox", format!("{others} fun testSum() {{ assert(false); }} {hider}"));
        sandbox.vm("compile a.lox -o a.bc").ends(0, &[]);
        for file in ["a.lox", "a.bc"] {
            let report = sandbox.vm(&format!("test {file}")).ends(1, &[]).stdout;
            assert!(report.contains(&format!("FAIL  {file} testSum\n")), "{report}");
            assert!(
                report.contains(reason) && report.ends_with("1 passed, 1 failed\n"),
                "{report}"
            );
        }
        sandbox.vm("test a.lox -f Fine").ends(0, &[]);
    }
}

#[test]
fn a_failure_shows_its_output_and_stops_no_other_test() {
    let sandbox = Sandbox::new();
    sandbox.write("a_test.lox", "print;").write("b_test.lox", "print \"early\"; -nil;").write(
        "c_test.lox",
        "fun testAssert() { print 1; print_error(2); io.write(3); assert(false, \"wrong\"); }
         fun testExit() { exit(0); }
         fun testFlood() { while (true) print \"x\".repeat(1000); }
         fun testInput() { assert(io.readLine() == nil); }",
    );
    let report = sandbox.input("line").vm("test --fuel 100000").ends(1, &[]).stdout;
    for fragment in [
        "FAIL  a_test.lox\nerror: Expect expression.",
        "FAIL  b_test.lox\n    early\nerror: Operand must be a number.",
        "FAIL  c_test.lox testAssert\n    1\n    2\n    3\nerror: ",
        "in testAssert() at c_test.lox:1:",
        "FAIL  c_test.lox testExit\nerror: The script exited with status 0.",
        " earlier bytes ...\n",
        "Out of fuel.",
    ] {
        assert!(report.contains(fragment), "no {fragment:?} in {report:.2000}");
    }
    assert!(report.ends_with("ok    c_test.lox testInput\n1 passed, 5 failed\n"));
}

#[test]
#[cfg(unix)]
fn a_signal_names_the_test_that_was_running() {
    let sandbox = Sandbox::new();
    let hang = "fun testA() { io.writeFile(\"running\", \"!\"); while (true) {} } fun testB() {}";
    let mut child = sandbox.write("a_test.lox", hang).start("test");
    sandbox.await_file(&mut child, "running");
    crate::sandbox::signal(&child, libc::SIGINT);
    let outcome = sandbox.wait(child);
    assert_eq!(outcome.status, None);
    assert!(outcome.stdout.starts_with("FAIL  a_test.lox testA\nerror: Interrupted."));
    assert!(outcome.stdout.ends_with("0 passed, 1 failed\n"), "{}", outcome.stdout);
}

#[test]
fn a_file_does_not_hide_the_command_of_its_name() {
    for (name, status, fragment) in [("test", 1, "No test was found"), ("profile", 2, "<FILE>")] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "print os.args();");
        sandbox.vm(name).ends(status, &[fragment]);
        sandbox.vm(&format!("./{name} a --help")).prints("[\"a\", \"--help\"]\n");
        sandbox.vm(&format!("run {name}")).prints("[]\n");
    }
    let sandbox = Sandbox::new();
    sandbox.write("test/a_test.lox", "fun testA() {}");
    assert!(sandbox.vm("test").output().ends_with("1 passed, 0 failed\n"));
}

#[test]
fn each_fork_has_the_librarys_error_classes_and_bound_methods() {
    let source = "var early = assertThrows(fun () => io.readFile(\"absent\"));
        var counts = #{}; var getOrAdd = counts.getOrAdd;
        fun check(value) {
          assertEqual(getOrAdd(1, fun () => value), value);
          assertEqual(classOf(assertThrows(fun () => fs.size(\"absent\"))), classOf(early));
          assert(isInstance(assertThrows(fun () => json.parse(\"\")), Error));
        }
        fun testFirst() { check(1); }
        fun testSecond() { check(2); }";
    let outcome = Sandbox::with(source).vm("test main.lox --gc-stress 1 --gc-verify");
    assert!(outcome.ends(0, &[]).stdout.contains("2 passed"));
}
