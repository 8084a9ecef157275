//! Memory limits, judged by the process's peak resident size.

use wait4::Wait4;

use crate::sandbox::{Outcome, Sandbox};

const MIB: u64 = 1 << 20;
const NODE: &str = "class Node { init(next) { this.next = next; this.x = 0; } } var list = nil;";

/// Runs a program, and gives its peak in bytes too.
fn measure(source: &str, options: &str) -> (Outcome, u64) {
    let sandbox = Sandbox::with(format!("{NODE}\n{source}"));
    let usage = sandbox.start(&format!("run main.lox {options}")).wait4().unwrap();
    (sandbox.outcome(usage.status.code()), usage.rusage.maxrss)
}

/// The peak of a script that does next to nothing. The process reports it itself, because the
/// figure from `wait4` is never less than the size of the parent.
/// Its loop brings in the compiler, which is a part of the process and not of any VM.
fn baseline() -> u64 {
    let source = "for (var i in range(3)) [i][0] % 2; print io.readFile(\"/proc/self/status\");";
    let status = Sandbox::with(source).vm("run main.lox --jit eager").output();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

#[test]
fn a_tiny_heap_takes_gigabytes_of_garbage() {
    let source = r#"var piece = "x".repeat(8000); for (var i in range(280000)) "y" + piece;"#;
    let (outcome, peak) = measure(source, "--heap 64K --gc-stats");
    let outcome = outcome.ends(0, &[]);
    let allocated = outcome.stderr.lines().find(|line| line.contains("allocated")).unwrap();
    assert!(allocated.ends_with("GiB"), "{allocated}");
    assert!(peak < 32 * MIB, "{peak}");
}

#[test]
fn live_data_that_outgrows_a_half_is_out_of_memory() {
    let (outcome, _) = measure("fun f() { while (true) list = Node(list); } f();", "--heap 64K");
    outcome.ends(70, &["Out of memory.", "in f()", "in script"]);
}

#[test]
fn nothing_takes_the_process_past_the_cap() {
    let limit = baseline() + (64 + 4) * MIB;
    for source in [
        "while (true) list = Node(list);",
        "list = []; while (true) list.push(1);",
        "list = #{}; for (var i = 0; ; i += 1) list[i] = i;",
        "var s = \"x\"; while (true) s = s + s;",
        "\"x\".repeat(1e9);",
        "List.filled(1e8, 0);",
        "fun f(n) { return f(n + 1) + 1; } f(0);",
        "while (true) { class C {} list = Node(list); list.x = C(); }",
        // The hint repeats the name.
        &format!(
            "while (true) try {{ #{{}}.{}; }} catch (e) {{ e.next = list; list = e; }}",
            "x".repeat(4000)
        ),
        // A method that uses a capture is entered by a little code of each class's own.
        "fun make(c) { class C { a() { c; } b() { c; } d() { c; } e() { c; } } return C(); }
         while (true) { var x = make(1); x.a(); x.b(); x.d(); x.e(); x.next = list; list = x; }",
        "while (true) { list = Node(list); list.x = Fiber(fun () => yield()); list.x.resume(); }",
    ] {
        for collector in ["adaptive", "generational", "semispace"] {
            let options = format!("--max-memory 64M --max-depth 1000000000 --gc {collector}");
            let (outcome, peak) = measure(source, &options);
            assert!(peak <= limit, "{peak} under {collector} for {source}");
            outcome.ends(70, &["Out of memory."]);
        }
    }
}

#[test]
fn a_huge_message_is_not_copied_past_the_cap() {
    for source in ["try { assert(false, s); } catch (e) { throw e; }", "throw s;"] {
        let source = format!("var s = \"x\".repeat(24e6); {source}");
        let (outcome, peak) = measure(&source, "--max-memory 64M");
        outcome.ends(70, &["xxx..."]);
        assert!(peak <= baseline() + 64 * MIB, "{peak} for {source}");
    }
}

#[test]
fn twenty_mebibytes_of_live_data_fit_under_a_cap_of_64() {
    // A node takes 24 bytes.
    let source = "for (var i = 0; i < 20 * 1024 * 1024 / 24; i += 1) list = Node(list);
        for (var i = 0; i < 3000000; i += 1) Node(nil);
        gc.collect();";
    for collector in ["adaptive", "generational", "semispace"] {
        measure(source, &format!("--max-memory 64M --gc {collector}")).0.prints("");
    }
}

#[test]
fn endless_classes_shapes_and_strings_run_in_flat_memory() {
    let bodies = ["class C { m() {} } var c = C(); c.a = 1; c.b = 2; c.m();", "`key ${i}`;"];
    // With the JIT merely on, only the longer run might bring in the compiler.
    for (body, jit) in bodies.into_iter().flat_map(|it| [(it, "--jit off"), (it, "--jit eager")]) {
        let [short, long] = [20_000, 200_000].map(|passes| {
            let (outcome, peak) =
                measure(&format!("for (var i in range({passes})) {{ {body} }}"), jit);
            outcome.prints("");
            peak
        });
        assert!(long <= short + 4 * MIB, "{short}, then {long}, for {body}");
    }
}

#[test]
fn a_refusal_by_the_system_is_out_of_memory() {
    for source in [
        "while (true) list = Node(list);",
        "var s = \"x\"; while (true) s = s + s;",
        // What these make lies mostly outside the heap.
        "while (true) { class C { m() {} } list = Node(list); list.x = C(); }",
        "while (true) try { nil.x; } catch (error) { list = Node(list); list.x = error; }",
    ] {
        let sandbox = Sandbox::with(format!("{NODE} print 1; {source}"));
        let outcome = sandbox.shell("ulimit -v 100000; exec \"$VM\" main.lox");
        assert_eq!(outcome.ends(70, &["Out of memory."]).stdout, "1\n");
    }
}

#[test]
fn a_hundred_thousand_suspended_fibers_fit_in_100_mebibytes() {
    let source = "list = [];
        for (var i in range(100000)) {
          list.push(Fiber(fun (n) { yield(); return n; }));
          list[i].resume(i);
        }
        print list.reduce(fun (sum, fiber) => sum + fiber.resume(), 0);";
    let (outcome, peak) = measure(source, "");
    outcome.prints("4999950000\n");
    assert!(peak <= 100 * MIB, "{peak}");
}
