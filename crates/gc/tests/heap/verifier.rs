//! The verifier catches a client's mistakes.

use cheney_gc::raw::{Object, Word, WordIndex};
use cheney_gc::{Collection, Collector};

use crate::fixture::*;

fn assert_fault(machine: &mut Machine, words: &str) {
    let fault = machine.verify().unwrap_err();
    assert!(fault.contains(words), "{fault}");
}

/// Stores a young object in an old one.
fn after_a_store(with_barrier: bool) -> Machine {
    let mut machine = Machine::new(verified(Collector::Generational));
    machine.push(1, 0);
    machine.collect(Collection::Minor);
    let young = Word::reference(machine.allocate(0, 0).unwrap());
    let (old, slot) = (machine.at(1), back_door(machine.at(1), 1));
    // SAFETY: both objects are current, and the verifier runs before the next collection does.
    unsafe {
        if with_barrier { machine.heap.store(old, WordIndex(1), young) } else { *slot = young }
    }
    machine
}

#[test]
fn a_skipped_barrier_is_caught() {
    assert_eq!(after_a_store(true).verify(), Ok(()));
    assert_fault(&mut after_a_store(false), "went round the write barrier");
}

#[test]
#[should_panic = "the heap is damaged: the store to"]
fn a_heap_that_verifies_panics_rather_than_collect_a_damaged_graph() {
    after_a_store(false).collect(Collection::Minor);
}

#[test]
fn a_missed_root_is_caught_wherever_it_is_put() {
    for collector in COLLECTORS {
        let mut machine = Machine::new(verified(collector));
        machine.push(1, 0);
        let missed = Word::reference(machine.allocate(1, 0).unwrap());
        machine.collect(Collection::Minor);
        assert_eq!(machine.verify(), Ok(()));

        machine.roots.stack[0] = missed;
        assert_fault(&mut machine, "a root refers to");
        machine.let_go();
        // SAFETY: the object is rooted and has a slot, and the heap never collects again.
        unsafe { *back_door(machine.at(1), 1) = missed };
        assert_fault(&mut machine, "a field or root handle refers to");
    }
}

#[test]
fn a_reference_into_an_object_is_caught() {
    let mut machine = Machine::new(config(Collector::Semispace));
    let inside = back_door(machine.push(2, 0), 1).addr();
    machine.roots.stack[0] = Word::reference(Object::at(inside));
    assert_fault(&mut machine, "where there is no object");
}

#[test]
fn a_damaged_header_is_caught() {
    // A broken heart, an object longer than the space, and a long one without its extent.
    for header in [0x1000, 0x21, 0xFF] {
        let mut machine = Machine::new(config(Collector::Semispace));
        let object = machine.push(0, 0);
        // SAFETY: every object has a header, and only the verifier reads this one again.
        unsafe { *back_door(object, 0) = Word(header) };
        assert_fault(&mut machine, "has a bad header");
    }
}

#[test]
#[cfg(not(cheney_asan))]
fn from_space_is_poisoned() {
    let mut machine = Machine::new(verified(Collector::Fixed(64 * KIB)));
    let original = machine.push(1, 0);
    machine.collect(Collection::Major);
    // SAFETY: a fixed heap keeps both halves mapped.
    let left_behind = unsafe { [*back_door(original, 0), *back_door(original, 1)] };
    assert!(left_behind.iter().all(|word| word.object().is_some_and(|to| to.address() < 4096)));
}
