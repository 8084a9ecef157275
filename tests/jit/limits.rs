//! Interrupts, and the limits on fuel, depth and memory.

use std::thread;
use std::time::Duration;

use cheney_vm::{ErrorKind, Jit, Vm};

use crate::subject::{MODES, failure, heated, hot, run};

const LOOP: &str = "
    var count = 0;
    fun step() { count += 1; }
    fun hot(n) { count = 0; while (count < n) step(); return count; }";

/// It has no loop, and `hot(400)` would never end.
const TREE: &str = "
    var count = 0;
    fun hot(n) { count += 1; if (n < 12) return 1; return hot(n - 1) + hot(n - 2); }";

#[test]
fn an_interrupt_stops_a_loop_or_a_recursion() {
    for jit in MODES {
        for (source, endless, expected) in [(LOOP, f64::INFINITY, 20.0), (TREE, 400.0, 89.0)] {
            let mut vm = heated(jit, Vm::builder(), source);
            let interrupter = vm.interrupter();
            let stopper = thread::spawn(move || {
                thread::sleep(Duration::from_millis(30));
                interrupter.interrupt();
            });
            assert_eq!(hot(&mut vm, endless).unwrap_err().kind(), ErrorKind::Interrupted);
            stopper.join().unwrap();
            vm.interrupter().clear();
            assert_eq!(hot(&mut vm, 20.0).unwrap(), expected);
        }
    }
}

#[test]
fn fuel_runs_out_at_the_same_step() {
    for source in [LOOP, TREE] {
        let stops = |jit| {
            let mut vm = heated(jit, Vm::builder(), source);
            let budgets = (1..40).chain([1000, 65_535, 65_536, 100_001]);
            Vec::from_iter(budgets.map(|fuel| {
                run(&mut vm, "count = 0;");
                vm.set_fuel(Some(fuel));
                let stop =
                    failure(hot(&mut vm, if source == LOOP { 1e9 } else { 50.0 }).unwrap_err());
                vm.set_fuel(None);
                assert_eq!(stop.0, ErrorKind::OutOfFuel);
                (stop, vm.global::<f64>("count").unwrap())
            }))
        };
        let expected = stops(Jit::Off);
        MODES.into_iter().for_each(|jit| assert_eq!(stops(jit), expected, "{jit:?}"));
    }
}

#[test]
fn long_strings_cost_the_same_fuel_in_code_that_has_met_only_short_ones() {
    let expressions = [
        "a == b",
        "a != b",
        "a < b",
        "a + b",
        "`${a}${b}`",
        "a[i % 2]",
        "a.slice(1)",
        "a.split(b)",
        "a.split(\",\")",
        "a.startsWith(b)",
        "a.contains(b)",
        "a.indexOf(\"z\")",
        "equal([a], [b])",
        "[a].contains(b)",
        "#{a: 1}.has(b)",
        "#{\"k\": 1}.get(a, 2)",
    ];
    let long = ["\"a\".repeat(640)", "\"b\".repeat(640)", "\"é\".repeat(320)", "\"ab\""];
    for expression in expressions {
        let source = format!(
            "var pair = [\"ab\", \"cd\"]; var last;
             fun hot(n) {{
               for (var i = 0; i < n; i += 1) {{ var [a, b] = pair; last = {expression}; }}
               return n;
             }}"
        );
        for [a, b] in [[0, 1], [0, 0], [2, 0], [3, 0], [0, 3]].map(|pair| pair.map(|it| long[it])) {
            let fuel_left = |jit| {
                let mut vm = heated(jit, Vm::builder(), &source);
                run(&mut vm, &format!("pair = [{a}, {b}];"));
                vm.set_fuel(Some(100_000));
                hot(&mut vm, 20.0).unwrap();
                vm.fuel_left()
            };
            assert_eq!(fuel_left(Jit::Eager), fuel_left(Jit::Off), "{expression}, of {a} and {b}");
        }
    }
}

#[test]
fn inlined_calls_count_towards_the_depth() {
    let source = "
        var count = 0;
        class Box { init(n) { count += 1; this.n = n; } open() { return hot(this.n - 1); } }
        fun pass(n) { return Box(n).open(); }
        fun hot(n) { if (n == 0) return 0; return pass(n) + 1; }";
    // Each of these makes another of the calls be the one that is too deep.
    for depth in [3000, 3001, 3002] {
        let overflow = |jit| {
            let mut vm = heated(jit, Vm::builder().max_depth(depth), source);
            run(&mut vm, "count = 0;");
            let error = failure(hot(&mut vm, 1e6).unwrap_err());
            assert_eq!(error.0, ErrorKind::StackOverflow);
            (error, vm.global::<f64>("count").unwrap(), hot(&mut vm, 900.0).unwrap())
        };
        let expected = overflow(Jit::Off);
        MODES.into_iter().for_each(|jit| assert_eq!(overflow(jit), expected, "{jit:?}"));
    }
}

#[test]
fn code_is_dropped_before_memory_is_refused() {
    const LIMIT: usize = 4 << 20;
    let growths = ["all = Link(all);", "list.push(i);", "map[i] = i;"];
    for (jit, growth) in MODES.into_iter().flat_map(|jit| growths.map(|growth| (jit, growth))) {
        let source = format!(
            "class Link {{ init(next) {{ this.next = next; }} }}
             fun hot(n) {{
               var all; var list = []; var map = #{{}};
               for (var i = 0; i < n; i += 1) {growth}
               return all == list ? 0 : n;
             }}"
        );
        let mut vm = heated(jit, Vm::builder().max_memory(LIMIT), &source);
        assert_eq!(hot(&mut vm, 1e9).unwrap_err().kind(), ErrorKind::OutOfMemory, "{growth}");
        let stats = vm.jit_stats();
        assert_eq!(stats.dropped(), stats.compiled(), "{jit:?} kept code, with {growth}");
        assert!(vm.gc_stats().footprint() <= LIMIT);
        assert_eq!(hot(&mut vm, 1000.0).unwrap(), 1000.0);
        vm.verify_heap().unwrap();
    }
}
