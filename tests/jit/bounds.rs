//! No program makes the JIT work, or hold memory, without bound.

use std::sync::mpsc;

use cheney_vm::{Jit, Vm};

use crate::subject::{heat, heated, hot, run, setting};

fn eager() -> Vm {
    Vm::builder().jit(Jit::Eager).build().unwrap()
}

#[test]
fn code_that_is_always_outdated_is_not_compiled_without_end() {
    let mut vm = eager();
    run(
        &mut vm,
        "fun fresh() { class Fresh { get() { return 1; } } return Fresh(); }
         fun ask(it) { return it.get(); }",
    );
    let mut compiles_in = |rounds| {
        let before = vm.jit_stats().compiled();
        for _ in 0..rounds {
            run(&mut vm, "{ var it = fresh(); ask(it); ask(it); ask(it); }");
            vm.collect_garbage();
        }
        vm.jit_stats().compiled() - before
    };
    assert!(compiles_in(60) > 2, "the code was not outdated");
    assert_eq!(compiles_in(60), 0);
}

#[test]
fn guards_that_keep_failing_are_not_compiled_without_end() {
    let mut vm = eager();
    let classes: String = (0..30)
        .map(|n| format!("class C{n} {{ get() {{ return {n}; }} }} all.push(C{n}());"))
        .collect();
    run(&mut vm, &format!("var all = []; {classes} fun hot(n) {{ return all[n].get(); }}"));
    for n in (0..30).flat_map(|n| [f64::from(n); 6]) {
        assert_eq!(hot(&mut vm, n).unwrap(), n);
    }
    // Each method is compiled once too.
    let compiled = vm.jit_stats().compiled();
    assert!((3..45).contains(&compiled), "there were {compiled} compilations");
}

#[test]
fn a_function_that_meets_its_branches_late_is_compiled_whole() {
    let mut vm = eager();
    let branches: String = (0..20).map(|n| format!("if (n == {n}) return {n};")).collect();
    run(&mut vm, &format!("fun hot(n) {{ {branches} return n; }}"));
    let exits = |vm: &Vm| vm.jit_stats().exits().map(|(_, count)| count).sum::<u64>();
    let mut failures_in_a_pass = || {
        let before = exits(&vm);
        for n in (0..20).flat_map(|n| [f64::from(n); 6]) {
            assert_eq!(hot(&mut vm, n).unwrap(), n);
        }
        exits(&vm) - before
    };
    assert!(failures_in_a_pass() > 12);
    assert_eq!(failures_in_a_pass(), 0);
    assert_eq!(vm.jit_stats().compiled() - vm.jit_stats().dropped(), 1);
}

/// The time that compiling takes goes by the code that it makes, which unlike time can be tested.
fn is_compiled_within_bounds(source: &str, expected: f64) {
    let mut vm = eager();
    run(&mut vm, source);
    (0..3).for_each(|_| assert_eq!(hot(&mut vm, 1.0).unwrap(), expected));
    let stats = vm.jit_stats();
    assert_eq!(stats.failed(), 0);
    assert!(stats.code_bytes() <= stats.compiled() * (256 << 10), "{stats:?}");
}

#[test]
fn a_huge_function() {
    for count in [8_000, 40_000] {
        let source = format!("fun hot(n) {{ {} return n; }}", "n += 1;".repeat(count));
        is_compiled_within_bounds(&source, count as f64 + 1.0);
    }
}

#[test]
fn deeply_nested_loops() {
    let loops =
        "for (var i = 0; i < n; i += 1) ".repeat(if cfg!(debug_assertions) { 8 } else { 60 });
    is_compiled_within_bounds(
        &format!("fun hot(n) {{ var sum = 0; {loops} sum += 1; return sum; }}"),
        1.0,
    );
}

#[test]
fn deeply_nested_branches() {
    let (open, close) = ("if (n > 0) { try { ".repeat(40), "} finally { n += 1; } }".repeat(40));
    is_compiled_within_bounds(&format!("fun hot(n) {{ {open} {close} return n; }}"), 41.0);
}

#[test]
fn calls_that_would_inline_to_an_exponential_size() {
    let source = "
        fun fan(n) { if (n == 0) return 1; return fan(n - 1) + fan(n - 1) + fan(n - 1) + fan(n - 1); }
        fun hot(n) { return fan(n * 7); }";
    is_compiled_within_bounds(source, 16_384.0);
}

#[test]
fn many_hot_scripts_stay_in_flat_memory() {
    let mut vm = Vm::builder().jit(Jit::Eager).max_memory(2 << 20).build().unwrap();
    let (count, mut first_footprint) = (setting("CHENEY_SCRIPTS", 60), None);
    for script in 1..=count {
        run(&mut vm, &format!("fun hot(n) {{ return n + {script}; }}"));
        heat(&mut vm, Jit::Eager);
        assert_eq!(hot(&mut vm, 1.0).unwrap(), script as f64 + 1.0);
        if script % 20 == 0 {
            vm.collect_garbage();
            let (stats, footprint) = (vm.jit_stats(), vm.gc_stats().footprint());
            assert_eq!(stats.compiled() - stats.dropped(), 1, "dead code was kept");
            assert!(footprint <= *first_footprint.get_or_insert(footprint) + 4096, "{footprint}");
        }
    }
}

#[test]
fn code_outlives_the_instances_that_it_made() {
    let mut vm = eager();
    run(&mut vm, "class Bag {} var kept; fun hot(n) { kept = Bag(); kept.x = n; return kept.x; }");
    heat(&mut vm, Jit::Eager);
    run(&mut vm, "kept = nil;");
    let before = vm.jit_stats().dropped();
    vm.collect_garbage();
    assert_eq!(vm.jit_stats().dropped(), before);
    assert_eq!(hot(&mut vm, 7.0).unwrap(), 7.0);
}

#[test]
fn code_that_only_makes_runtime_calls_is_given_back_to_the_interpreter() {
    let (sender, events) = mpsc::channel();
    let builder = Vm::builder().on_jit_event(move |it| sender.send(it.to_string()).unwrap());
    let source = "fun hot(n) { for (var i in range(n)) { gc.stats(); gc.stats(); } return n; }";
    let mut vm = heated(Jit::On, builder, source);
    assert_eq!(hot(&mut vm, 50_000.0).unwrap(), 50_000.0);
    let log: Vec<_> = events.try_iter().collect();
    assert!(log.iter().any(|it| it.contains("the interpreter does most of its work")), "{log:?}");
}

#[test]
fn many_live_values_at_many_safepoints_are_compiled_within_bounds() {
    let locals: String = (0..240).map(|n| format!("var v{n} = all[{}];", n % 2)).collect();
    let pushes: String = (0..600).map(|n| format!("all.push(v{});", n % 240)).collect();
    let uses: String = (0..240).map(|n| format!("all.push(v{n});")).collect();
    let body = format!("var all = [[n], [n]].slice(); {locals} {pushes} {uses} return all.len();");
    let mut vm = eager();
    run(&mut vm, &format!("fun hot(n) {{ {body} }}"));
    (0..3).for_each(|_| assert_eq!(hot(&mut vm, 1.0).unwrap(), 842.0));
    let stats = vm.jit_stats();
    assert!(stats.compiled() > 0 && stats.code_bytes() < 1 << 20, "{stats:?}");
}
