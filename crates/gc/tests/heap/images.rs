//! Starting heaps from an image.

use cheney_gc::raw::{Descriptor, Object, RawHeap, Word, WordIndex};
use cheney_gc::{Collection, Collector};

use crate::fixture::*;

const HASH: u32 = 1 << 31 | 77;
const CLEARED: Word = Word(1);

/// A root handle holds a pair of a large object and a weak reference to it. The large object has
/// a hash, refers back to the pair, and is registered for finalisation.
fn original(collector: Collector) -> Machine {
    let mut machine = Machine::new(verified(collector));
    machine.push(1, 300 * KIB);
    machine.push(2, 0);
    machine.heap.reserve_weak_entry(&mut machine.roots).unwrap();
    machine.heap.reserve_weak_entry(&mut machine.roots).unwrap();
    let layout = RawHeap::weak_layout(Descriptor(0));
    let weak = machine.heap.allocate(layout, Word(0), &mut machine.roots).unwrap();
    let (large, pair) = (machine.at(1), machine.at(2));
    // SAFETY: all three objects are current, and have these words.
    unsafe {
        machine.heap.make_weak(weak, Word::reference(large), CLEARED);
        machine.heap.register_finaliser(large, 5);
        machine.heap.set_hash(large, HASH);
        machine.heap.store(large, WordIndex(2), Word::reference(pair));
        machine.heap.store(pair, WordIndex(1), Word::reference(large));
        machine.heap.store(pair, WordIndex(2), weak.reference());
        machine.roots.root_table.push(machine.heap.new_root(Word::reference(pair)).unwrap());
    }
    machine.roots.stack.truncate(1);
    machine
}

fn pair(machine: &Machine) -> Object {
    machine.heap.root_value(machine.roots.root_table[0]).object().unwrap()
}

fn weak_target(machine: &Machine) -> Word {
    // SAFETY: the pair's second slot holds the weak reference.
    unsafe { machine.heap.weak_target((*back_door(pair(machine), 2)).object().unwrap(), CLEARED) }
}

fn assert_whole(machine: &mut Machine) {
    assert_eq!(machine.verify(), Ok(()));
    // SAFETY: the verifier has passed these objects, which have the words that `original` wrote.
    unsafe {
        let large = (*back_door(pair(machine), 1)).object().unwrap();
        assert_eq!((machine.heap.hash(large), large.layout().raw()), (HASH, 300 * KIB));
        assert_eq!(*back_door(large, 2), Word::reference(pair(machine)));
        assert_eq!(weak_target(machine), Word::reference(large));
    }
}

#[test]
fn heaps_from_one_image_are_whole_and_independent() {
    for collector in COLLECTORS {
        let mut original = original(collector);
        let image = original.heap.image(&mut original.roots).unwrap();
        assert_eq!(image.bytes(), original.heap.in_use());
        assert_whole(&mut original);
        let roots = original.roots;
        drop(original.heap);
        let start = || Machine { heap: image.start().unwrap(), roots: roots.clone() };
        let (mut changed, mut untouched) = (start(), start());
        assert_whole(&mut changed);

        let young = Word::reference(changed.allocate(0, 0).unwrap());
        // SAFETY: both objects are current.
        unsafe { changed.heap.store(pair(&changed), WordIndex(1), young) };
        changed.collect(Collection::Minor);
        changed.collect(Collection::Major);
        assert_eq!((weak_target(&changed), &changed.roots.deaths[..]), (CLEARED, &[5][..]));

        (0..20_000).for_each(|_| untouched.hold(0).unwrap());
        untouched.collect(Collection::Major);
        assert_whole(&mut untouched);
        assert_eq!(untouched.roots.deaths, []);
    }
}

#[test]
fn an_empty_heap_has_an_image() {
    for collector in COLLECTORS {
        let mut machine = Machine::new(verified(collector));
        machine.heap = machine.heap.image(&mut machine.roots).unwrap().start().unwrap();
        machine.hold(0).unwrap();
        machine.collect(Collection::Major);
        assert_eq!(machine.heap.stats().allocated, 24);
    }
}

#[test]
fn an_image_carries_the_limit_and_the_charges() {
    let mut machine = Machine::new(limited(Collector::Generational, MIB));
    machine.charge(MIB / 2).unwrap();
    machine.heap = machine.heap.image(&mut machine.roots).unwrap().start().unwrap();
    assert!(machine.charge(MIB / 2).is_err());
    machine.heap.refund(MIB / 2);
    assert_eq!(machine.charge(MIB / 2), Ok(()));
}
