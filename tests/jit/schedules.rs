//! A seed picks a schedule that repeats, and that mixes compiled and interpreted code.

use std::collections::BTreeSet;
use std::sync::mpsc;

use cheney_vm::{Jit, Vm};

use crate::subject::run;

const SOURCE: &str = "
    fun a(n) { return n + 1; }
    fun b(n) { return n * 2; }
    fun c(n) { return n - 3; }
    var all = [a, b, c];
    var sum = 0;
    for (var i in range(90)) sum += all[i % 3](i);";

/// The places that were compiled, in order, and the exits that were taken.
fn history(seed: u64) -> (Vec<String>, Vec<(String, u64)>) {
    let (sender, places) = mpsc::channel();
    let builder = Vm::builder().jit(Jit::Seeded(seed)).on_jit_event(move |event| {
        if event.code().is_some() {
            sender.send(event.place().to_owned()).unwrap();
        }
    });
    let mut vm = builder.build().unwrap();
    run(&mut vm, SOURCE);
    assert_eq!(vm.global::<u32>("sum").unwrap(), 5280);
    let exits = vm.jit_stats().exits().map(|(why, count)| (why.to_owned(), count)).collect();
    (places.try_iter().collect(), exits)
}

#[test]
fn a_seed_repeats_and_seeds_differ() {
    let histories = Vec::from_iter((0..12).map(history));
    assert_eq!(histories, Vec::from_iter((0..12).map(history)));
    let different = BTreeSet::from_iter(histories.iter().map(|(places, _)| places));
    assert!(different.len() >= 5, "{different:#?}");
}

#[test]
fn a_fork_chooses_its_own_setting() {
    // The snapshot's JIT is off, so only the snapshot can tell the fork's that `step` changes.
    let mut vm = Vm::builder().build().unwrap();
    run(
        &mut vm,
        "var step = 1;
         fun bump() { step += 1; }
         fun add(n) { return n + step; }
         fun work() { var sum = 0; for (var i in range(40000)) sum = add(sum); return sum; }
         bump();",
    );
    let snapshot = vm.snapshot().unwrap();
    let mut fork = Vm::builder().jit(Jit::Eager).fork(&snapshot).unwrap();
    assert_eq!(
        fork.eval::<Vec<u32>>("[work(), bump() or 0, work()];").unwrap(),
        [80000, 0, 120000]
    );
    assert!(fork.jit_stats().compiled() > 0);

    let snapshot = fork.snapshot().unwrap();
    for (builder, compiles) in [(Vm::builder(), true), (Vm::builder().jit(Jit::Off), false)] {
        let mut fork = builder.fork(&snapshot).unwrap();
        assert_eq!(fork.eval::<u32>("work();").unwrap(), 120000);
        assert_eq!(fork.jit_stats().inherited() > 0, compiles);
    }
}
