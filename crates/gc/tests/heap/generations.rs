//! The nursery, the write barrier and large objects.

use std::time::Duration;

use cheney_gc::raw::{Descriptor, Layout, Object, Word, WordIndex};
use cheney_gc::{Collection, Collector, Event, Value};

use crate::fixture::*;

const GENERATIONAL: Collector = Collector::Generational;

#[test]
fn a_minor_collections_work_does_not_grow_with_old_data() {
    let work = |old: usize| {
        let mut heap = heap(config(GENERATIONAL));
        let table = heap.allocate_blank(0, old, 0).unwrap();
        let mut handles = Vec::new();
        for index in 0..old {
            handles.push(node(&mut heap, &[&table]));
            heap.set(&table, index, Value::Object(&handles[index])).unwrap();
        }
        heap.collect(Collection::Major);
        let young = list(&mut heap, 50);
        heap.set(&table, old / 2, Value::Object(&young)).unwrap();
        drop(young);
        let minors = heap.stats().minor_collections;
        let events = events_of(&mut heap, Collection::Minor).len();
        assert_eq!(heap.stats().minor_collections, minors + 1);
        events
    };
    assert_eq!([work(10), work(1000), work(200_000)], [4 * 50 + 2; 3]);
}

#[test]
fn large_objects_stay_put_and_are_freed() {
    let mut heap = heap(verified(GENERATIONAL));
    let child = heap.allocate(7, &[], &[]).unwrap();
    let large = heap.allocate(0, &[Value::Object(&child)], &vec![9; MIB]).unwrap();
    drop(child);
    let address = heap.view(&large).unwrap().bytes().as_ptr();

    assert_eq!(copies(&events_of(&mut heap, Collection::Minor)), [8]);
    let events = events_of(&mut heap, Collection::Major);
    assert_eq!(copies(&events), [8]);
    assert!(events.iter().any(|event| matches!(event, Event::KeepLarge { .. })));
    let view = heap.view(&large).unwrap();
    assert_eq!((view.bytes().as_ptr(), view.bytes()), (address, &vec![9; MIB][..]));
    assert_eq!(view.get(0).unwrap().object().unwrap().tag(), 7);

    drop(large);
    heap.collect(Collection::Major);
    assert_eq!(heap.stats().in_use, 0);
}

#[test]
fn large_garbage_does_not_pile_up() {
    let mut machine = Machine::new(config(GENERATIONAL));
    for _ in 0..500 {
        machine.allocate(0, MIB).unwrap();
        assert!(machine.heap.footprint() < 16 * MIB);
    }
}

#[test]
fn objects_of_every_size_fit_a_new_heap() {
    for collector in COLLECTORS {
        for bytes in (0..21).flat_map(|bits| [(1 << bits) - 24, 1 << bits]) {
            let mut heap = heap(verified(collector));
            let bytes = usize::try_from(bytes).unwrap_or(0);
            let object = heap.allocate_blank(0, 0, bytes).unwrap();
            assert_eq!(heap.view(&object).unwrap().bytes(), vec![0; bytes]);
        }
    }
}

/// A machine with an old table of `slots` slots in stack slot 1, and a young object.
fn old_table_and_young_object(slots: usize) -> (Machine, Object, Word) {
    let mut machine = Machine::new(verified(GENERATIONAL));
    machine.push(slots, 0);
    machine.collect(Collection::Major);
    let young = Word::reference(machine.allocate(1, 0).unwrap());
    let table = machine.at(1);
    (machine, table, young)
}

#[test]
fn a_slot_is_remembered_once() {
    let (mut machine, table, young) = old_table_and_young_object(2);
    // SAFETY: both objects are current, and the table has this slot.
    (0..10_000).for_each(|_| unsafe { machine.heap.store(table, WordIndex(1), young) });
    assert_eq!(machine.heap.remembered(), [back_door(table, 1).addr()]);
}

#[test]
fn a_remembered_set_that_overflows_forces_a_major_collection() {
    let (mut machine, table, young) = old_table_and_young_object(100_000);
    // SAFETY: both objects are current.
    unsafe { slots(table).for_each(|slot| machine.heap.store(table, slot, young)) };
    assert!(machine.heap.wants_collection() && machine.heap.remembered().len() < 100_000);

    let majors = machine.heap.stats().major_collections;
    machine.collect(Collection::Minor);
    assert_eq!(machine.heap.stats().major_collections, majors + 1);
    let survivor = Word::reference(machine.heap.objects().next().unwrap());
    // SAFETY: the table is rooted.
    assert!(unsafe { slots(machine.at(1)).all(|slot| machine.at(1).get(slot) == survivor) });
    assert!(!machine.heap.wants_collection());
}

#[test]
fn try_store_stops_short_of_overflow() {
    let (mut machine, table, young) = old_table_and_young_object(100_000);
    // SAFETY: both objects are current.
    let refused = unsafe { slots(table).find(|&slot| !machine.heap.try_store(table, slot, young)) };
    // SAFETY: it is one of the table's slots.
    assert_eq!(unsafe { table.get(refused.unwrap()) }, Word(0));
    assert!(machine.heap.wants_collection());
    machine.collect(Collection::Minor);
    assert_eq!(machine.heap.stats().minor_collections, 1);
}

#[test]
fn the_nursery_grows_even_if_the_remembered_set_always_fills_first() {
    let mut heap = heap(config(GENERATIONAL));
    let table = heap.allocate_blank(0, 200_000, 0).unwrap();
    for index in 0..200_000 {
        let young = node(&mut heap, &[]);
        heap.set(&table, index, Value::Object(&young)).unwrap();
    }
    let stats = heap.stats();
    assert!(stats.minor_collections + stats.major_collections < 20, "{stats:?}");
}

#[test]
fn root_handles_are_remembered_while_their_table_moves() {
    let mut machine = Machine::new(verified(GENERATIONAL));
    for _ in 0..300 {
        let young = Word::reference(machine.allocate(1, 0).unwrap());
        // SAFETY: the object is new.
        machine.roots.root_table.push(unsafe { machine.heap.new_root(young) }.unwrap());
    }
    machine.collect(Collection::Minor);
    let stats = machine.heap.stats();
    assert_eq!((stats.minor_collections, stats.promoted), (1, 300 * 16));
}

#[test]
fn dead_old_data_is_noticed_by_a_program_that_makes_only_garbage() {
    let mut machine = Machine::new(config(GENERATIONAL));
    (0..8 * KIB).for_each(|_| machine.hold(KIB).unwrap());
    machine.let_go();
    (0..400 * KIB).for_each(|_| _ = machine.allocate(0, KIB).unwrap());
    assert!(machine.heap.footprint() < 8 * MIB);
}

#[test]
fn slots_that_are_written_together_are_remembered_together() {
    let (mut machine, table, young) = old_table_and_young_object(100_000);
    let first = WordIndex(2);
    // SAFETY: both objects are current, and the table has these slots.
    unsafe {
        machine.heap.fill_slots(table, first, 60_000, young);
        machine.heap.copy_slots((table, first + 50_000), (table, first + 70_000), 30_000);
    }
    assert!(!machine.heap.wants_collection());
    machine.collect(Collection::Minor);
    assert_eq!(machine.heap.stats().minor_collections, 1);
    // SAFETY: the table is rooted.
    let references = unsafe { slots(table).filter_map(|slot| table.get(slot).object()).count() };
    assert_eq!(references, 70_000);
}

#[test]
fn long_writes_to_many_objects_need_no_major_collection() {
    const SLOTS: usize = 40_000;
    for collector in [GENERATIONAL, Collector::Incremental] {
        let mut machine = Machine::new(config(collector));
        let tables = 1..=70;
        tables.clone().for_each(|_| _ = machine.push(SLOTS, 0));
        machine.collect(Collection::Major);
        let majors = machine.heap.stats().major_collections;
        for index in tables {
            let young = Word::reference(machine.allocate(0, 0).unwrap());
            let table = machine.at(index);
            // SAFETY: both objects are current, and the table has these slots.
            unsafe { machine.heap.fill_slots(table, table.layout().first_slot(), SLOTS, young) };
        }
        machine.collect(Collection::Minor);
        assert_eq!(machine.heap.stats().major_collections, majors, "{collector:?}");
        machine.verify().unwrap();
    }
}

#[test]
fn a_large_object_that_takes_over_a_dead_ones_block_starts_blank() {
    let mut heap = heap(verified(GENERATIONAL));
    for turn in 0..60 {
        let object = heap.allocate_blank(0, 0, 300 * KIB + turn % 7 * 20 * KIB).unwrap();
        let bytes = heap.bytes_mut(&object).unwrap();
        assert!(bytes.iter().step_by(509).all(|&byte| byte == 0));
        bytes.fill(1);
    }
}

#[test]
fn stress_leaves_room_to_bump_now_and_then() {
    let mut config = verified(GENERATIONAL);
    config.stress = 1;
    let mut machine = Machine::new(config);
    let layout = Layout::new(Descriptor(0), 0, 0).unwrap();
    let bumped = (0..100).filter(|_| {
        machine.allocate(0, 0).unwrap();
        // SAFETY: the room is filled with an object at once.
        unsafe {
            machine.heap.bump(layout.bytes()).map(|fresh| fresh.write_header(layout)).is_some()
        }
    });
    assert!((25..75).contains(&bumped.count()));
    let stats = machine.heap.stats();
    assert_eq!(stats.minor_collections + stats.major_collections, 100);
}

#[test]
fn a_pause_includes_the_destructors_that_it_runs() {
    thread_local!(static NOW: std::cell::Cell<Duration> = const { std::cell::Cell::new(Duration::ZERO) });
    struct Slow;
    impl Drop for Slow {
        fn drop(&mut self) {
            NOW.set(NOW.get() + Duration::from_secs(5));
        }
    }
    let mut heap = heap(config(GENERATIONAL));
    heap.set_timer(|| NOW.get());
    heap.allocate_host(0, Slow, 0).unwrap();
    heap.collect(Collection::Minor);
    let stats = heap.stats();
    assert_eq!([stats.total_pause, stats.pause_quantile(0.5)], [Duration::from_secs(5); 2]);
}
