//! Profiles. The tests of time supply the ticks themselves, so they don't depend on any clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cheney_inspect::Profile;
use cheney_vm::inspect::{Cost, Samples, start_sampling, stop_sampling};
use cheney_vm::{Builder, Jit, Program, Step, Value, Vm};

use crate::semispace;

/// An eager JIT has compiled the code whatever the machine's load.
fn builders() -> [Builder; 2] {
    [Jit::Off, Jit::Eager].map(|jit| Vm::builder().jit(jit))
}

fn compile(source: &str) -> Program {
    Program::compile("test.lox", source).unwrap()
}

/// The share of some cost, in percent, that each line has as the innermost of a stack.
fn shares(samples: &Samples, cost: fn(&Cost) -> u64) -> BTreeMap<u32, u64> {
    let mut lines = BTreeMap::new();
    for (stack, sampled) in samples.stacks.iter().filter(|it| cost(&it.1) > 0) {
        let line = stack.last().and_then(|&place| samples.places[place as usize].line);
        *lines.entry(line.unwrap_or(0)).or_default() += cost(sampled);
    }
    let total: u64 = lines.values().sum();
    lines.into_iter().map(|(line, part)| (line, 100 * part / total)).collect()
}

#[track_caller]
fn is_near(shares: &BTreeMap<u32, u64>, line: u32, expected: u64) {
    let share = shares.get(&line).copied().unwrap_or(0);
    assert!(share.abs_diff(expected) <= 7, "line {line} of {shares:?}");
}

/// Runs a program that never ends, with a tick between each two parts of it.
fn tick_through(builder: Builder, source: &str) -> Samples {
    let (mut vm, ticks) = (builder.build().unwrap(), Arc::new(AtomicU32::new(0)));
    let script = vm.load(&compile(source)).unwrap();
    let task = vm.spawn(&script, ()).unwrap();
    start_sampling(&mut vm, ticks.clone());
    for _ in 0..600 {
        ticks.fetch_add(1, Ordering::Relaxed);
        assert!(matches!(vm.resume::<Value>(&task, 1024).unwrap(), Step::Paused));
    }
    stop_sampling(&mut vm)
}

#[test]
fn lines_that_spend_no_fuel_get_their_share_of_the_time() {
    let work = |steps| "x = x * x + x;".repeat(steps);
    let source = format!(
        "fun leaf(x) {{\n{}\n{}\nreturn x; }}\nvar y = 0; while (true) y = leaf(y) + [y].indexOf(0);",
        work(60),
        work(20)
    );
    for builder in builders() {
        let samples = tick_through(builder, &source);
        let shares = shares(&samples, |cost| cost.ticks);
        is_near(&shares, 2, 71);
        is_near(&shares, 3, 24);
        let deepest = samples.stacks.iter().map(|it| &it.0).max_by_key(|it| it.len()).unwrap();
        let names = deepest.iter().map(|&place| &samples.places[place as usize].function);
        assert_eq!(names.collect::<Vec<_>>(), ["script", "leaf()"]);
    }
}

#[test]
fn a_native_functions_time_goes_to_the_line_that_called_it() {
    let (mut vm, ticks) = (Vm::new().unwrap(), Arc::new(AtomicU32::new(0)));
    let clock = ticks.clone();
    vm.register("wait", move |count: u32| clock.fetch_add(count, Ordering::Relaxed)).unwrap();
    start_sampling(&mut vm, ticks);
    vm.run(&compile("for (var i in range(50)) {\nwait(1);\n[3].map(wait);\nstr(i); }")).unwrap();
    assert_eq!(shares(&stop_sampling(&mut vm), |cost| cost.ticks), [(2, 25), (3, 75)].into());
}

#[test]
fn allocation_is_shared_out_by_bytes() {
    let source = "class Pair { init(a, b) { this.a = a; this.b = b; } }
                  var kept; for (var i in range(100000)) {
                    kept = Pair(i, i);
                    kept = Pair(Pair(i, i), i);
                    if (i % 10000 == 0) kept = List.filled(30000, 0);
                  }";
    for builder in builders().into_iter().chain([semispace()]) {
        let mut vm = builder.build().unwrap();
        start_sampling(&mut vm, Arc::default());
        vm.run(&compile(source)).unwrap();
        let (samples, stats) = (stop_sampling(&mut vm), vm.gc_stats());
        let shares = shares(&samples, |cost| cost.bytes);
        [(3, 25), (4, 50), (5, 25)].into_iter().for_each(|it| is_near(&shares, it.0, it.1));
        let bytes: u64 = samples.stacks.iter().map(|it| it.1.bytes).sum();
        assert!(bytes.abs_diff(stats.allocated()) < bytes / 50);
        assert!(samples.stacks.iter().any(|it| !it.1.collecting.is_zero()));
    }
}

#[test]
fn sampling_changes_neither_results_nor_fuel_nor_collections() {
    let source = "fun walk(n) { if (n == 0) throw [n]; yield(`${n}`); walk(n - 1); }
                  var all = [];
                  for (var i in range(300)) {
                    try { for (var it in Fiber(fun () => walk(i % 130))) all.push(it); } catch {}
                  }
                  all.sort(fun (a, b) => a < b);
                  var result = all.join().len();";
    let run = |is_sampled: bool, stress: u32, jit: Jit| {
        let mut vm =
            Vm::builder().jit(jit).gc_stress(stress).gc_verify(stress > 0).build().unwrap();
        let ticks = Arc::new(AtomicU32::new(1));
        let script = vm.load(&compile(source)).unwrap();
        let task = vm.spawn(&script, ()).unwrap();
        if is_sampled {
            start_sampling(&mut vm, ticks.clone());
        }
        let mut pauses = 0;
        while matches!(vm.resume::<Value>(&task, 300).unwrap(), Step::Paused) {
            pauses += 1;
            ticks.fetch_add(1, Ordering::Relaxed);
        }
        let sampled: u64 = stop_sampling(&mut vm).stacks.iter().map(|it| it.1.ticks).sum();
        assert_eq!(sampled > pauses / 2, is_sampled);
        let stats = vm.gc_stats();
        let collections = (stats.minor_collections(), stats.major_collections());
        ((vm.global::<u32>("result").unwrap(), vm.fuel_used(), pauses), collections)
    };
    for stress in [0, 2000] {
        assert_eq!(run(true, stress, Jit::Off), run(false, stress, Jit::Off));
    }
    // The interpreter makes objects that machine code would have left out.
    assert_eq!(run(true, 0, Jit::Eager).0, run(false, 0, Jit::Off).0);
}

#[test]
fn names_stay_text_in_every_form() {
    let source = "class A { m() { gc.collect(); List.filled(9000, 0); } } (fun () => A().m())();";
    let program = Program::compile("<b>&;\n.lox", source).unwrap();
    let (_, profile) =
        Profile::of(&mut Vm::new().unwrap(), |vm| vm.run(&program).unwrap()).unwrap();
    let stack = r"script <b>&,\n.lox;<fn>() <b>&,\n.lox:1;A.m() <b>&,\n.lox:1;(collector) ";
    assert!(profile.to_folded().contains(stack), "{}", profile.to_folded());
    let image = profile.to_flame_graph();
    assert!(image.contains("<title>(collector): ") && !image.contains("<b>"), "{image}");

    let file: serde_json::Value = serde_json::from_str(&profile.to_speedscope()).unwrap();
    let allocation = &file["profiles"][1];
    let weights = allocation["weights"].as_array().unwrap();
    let most = (0..weights.len()).max_by_key(|&index| weights[index].as_u64()).unwrap();
    let innermost = allocation["samples"][most][2].as_u64().unwrap() as usize;
    assert_eq!(file["shared"]["frames"][innermost]["name"], r"A.m() <b>&;\n.lox:1");
}
