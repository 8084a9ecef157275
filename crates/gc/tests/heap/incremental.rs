//! Collecting in steps. What a step does is measured by its events, not by the clock.

use std::rc::Rc;
use std::time::Duration;

use cheney_gc::raw::{Word, WordIndex};
use cheney_gc::{Collection, Collector, Config, Event, Heap, Root, Value};

use crate::fixture::*;

const INCREMENTAL: Collector = Collector::Incremental;

/// Settings under which a step copies 25 KiB.
fn short_steps() -> Config {
    let mut config = config(INCREMENTAL);
    config.max_pause = Duration::from_micros(100);
    config
}

fn step_until_flip(heap: &mut Heap) {
    let flips = heap.stats().major_collections;
    while heap.stats().major_collections == flips {
        heap.collect(Collection::Step);
    }
}

fn finish_cycle(heap: &mut Heap) {
    while heap.collect_while_idle(Duration::from_secs(1)) {}
}

/// A table that refers to `count` small objects.
fn table(heap: &mut Heap, count: usize) -> Root {
    let table = heap.allocate_blank(0, count, 0).unwrap();
    for index in 0..count {
        let item = heap.allocate(1, &[Value::Int(index as i32)], &[]).unwrap();
        heap.set(&table, index, Value::Object(&item)).unwrap();
    }
    table
}

#[test]
#[cfg_attr(
    any(feature = "portable", not(target_os = "linux")),
    ignore = "without mappings, outgrowing the halves forces a collection"
)]
fn no_step_grows_with_the_heap() {
    type Shape = fn(&mut Heap) -> Vec<Root>;
    let shapes: [Shape; 3] = [
        |heap| vec![list(heap, 100_000)],
        |heap| vec![table(heap, 100_000)],
        |heap| (0..100_000).map(|_| node(heap, &[])).collect(),
    ];
    for shape in shapes {
        let mut heap = heap(short_steps());
        let _kept = shape(&mut heap);
        heap.collect(Collection::Major);
        let majors = heap.stats().major_collections;
        while heap.stats().major_collections == majors {
            let events = events_of(&mut heap, Collection::Step);
            let forwards = events.iter().filter(|it| matches!(it, Event::Forward { .. })).count();
            assert!(forwards < 2000, "{forwards}");
        }
        assert_eq!(heap.stats().forced_collections, 0);
    }
}

#[test]
#[cfg_attr(
    any(feature = "portable", not(target_os = "linux")),
    ignore = "without mappings, outgrowing the halves forces a collection"
)]
fn a_queue_never_outruns_the_steps() {
    let mut heap = heap(short_steps());
    let mut head = heap.allocate_blank(0, 1, 100).unwrap();
    let mut tail = head.clone();
    for turn in 0..300_000 {
        let next = heap.allocate_blank(0, 1, 100).unwrap();
        heap.set(&tail, 0, Value::Object(&next)).unwrap();
        tail = next;
        if turn >= 30_000 {
            head = heap.view(&head).unwrap().get(0).unwrap().object().unwrap().root();
        }
    }
    let stats = heap.stats();
    assert!(stats.major_collections >= 3 && stats.forced_collections == 0, "{stats:?}");
    assert!(stats.in_use < 20 * MIB, "{stats:?}");
}

#[test]
fn writes_and_hashes_outlast_a_flip_or_an_abandoned_cycle() {
    for ending in [step_until_flip, |heap: &mut Heap| heap.collect(Collection::Major)] {
        let mut config = short_steps();
        config.verify = true;
        let mut heap = heap(config);
        let objects = [(2, 8), (40_000, 8)].map(|it| heap.allocate_blank(0, it.0, it.1).unwrap());
        let early = heap.view(&objects[0]).unwrap().identity_hash();
        let _ballast = list(&mut heap, 20_000);
        heap.collect(Collection::Major);
        (0..3).for_each(|_| heap.collect(Collection::Step));

        let late = heap.view(&objects[1]).unwrap().identity_hash();
        for object in &objects {
            let young = heap.allocate(7, &[], &[]).unwrap();
            heap.set(object, 0, Value::Object(&young)).unwrap();
            heap.set(object, 1, Value::Int(5)).unwrap();
            heap.bytes_mut(object).unwrap()[7] = 9;
        }
        ending(&mut heap);
        for (object, hash) in objects.iter().zip([early, late]) {
            let view = heap.view(object).unwrap();
            assert_eq!(view.get(0).unwrap().object().unwrap().tag(), 7);
            assert_eq!((view.get(1).unwrap(), view.bytes()[7]), (Value::Int(5), 9));
            assert_eq!(view.identity_hash(), hash);
        }
    }
}

#[test]
fn weak_references_are_right_and_the_dead_are_dropped_a_few_at_a_time() {
    let mut heap = heap(short_steps());
    let owners = Rc::new(());
    let hosts =
        Vec::from_iter((0..5000).map(|_| heap.allocate_host(0, owners.clone(), 0).unwrap()));
    let mut targets = Vec::new();
    for (slots, bytes) in [(1, 0), (40_000, 0), (0, 400_000)].repeat(2) {
        targets.push(heap.allocate_blank(0, slots, bytes).unwrap());
    }
    let weak = Vec::from_iter(targets.iter().map(|it| heap.allocate_weak(0, it).unwrap()));
    heap.collect(Collection::Major);
    drop(hosts);
    targets.truncate(3);

    step_until_flip(&mut heap);
    while Rc::strong_count(&owners) > 1 {
        for (index, weak) in weak.iter().enumerate() {
            let target = targets.get(index).map(|target| heap.view(target).unwrap());
            assert_eq!(heap.view(weak).unwrap().target(), target);
        }
        let before = Rc::strong_count(&owners);
        heap.collect(Collection::Step);
        assert!((1..500).contains(&(before - Rc::strong_count(&owners))));
    }
    finish_cycle(&mut heap);
    assert_eq!(heap.view(&weak[1]).unwrap().target(), heap.view(&targets[1]).ok());
    assert_eq!(heap.view(&weak[4]).unwrap().target(), None);
}

#[test]
fn a_minor_collection_leaves_a_cycles_large_objects_alone() {
    let mut heap = heap(short_steps());
    let _table = table(&mut heap, 100_000);
    heap.collect(Collection::Major);
    heap.collect(Collection::Step);
    let _young = node(&mut heap, &[]);
    let events = events_of(&mut heap, Collection::Minor);
    let minor = events.iter().take_while(|it| !matches!(it, Event::Finish { .. }));
    assert_eq!(minor.filter(|it| matches!(it, Event::Scanned { .. })).count(), 1);
}

#[test]
fn a_heap_that_is_too_full_for_a_replica_says_that_it_collected_at_once() {
    let mut heap = heap(limited(INCREMENTAL, 16 * MIB));
    let table = heap.allocate_blank(0, 10 * MIB / 8, 0).unwrap();
    heap.set(&table, 5, Value::Int(5)).unwrap();
    step_until_flip(&mut heap);
    assert_eq!(heap.stats().forced_collections, 1);
    assert_eq!(heap.view(&table).unwrap().get(5).unwrap(), Value::Int(5));
}

#[test]
fn idle_time_is_kept_to_even_if_the_timer_stands_still() {
    let mut heap = heap(short_steps());
    heap.set_timer(|| Duration::ZERO);
    let _kept = list(&mut heap, 200_000);
    heap.collect(Collection::Major);
    assert!(!heap.collect_while_idle(Duration::from_secs(1)), "no cycle is due");
    heap.collect(Collection::Step);
    let before = heap.stats().steps;
    assert!(heap.collect_while_idle(Duration::from_micros(100)));
    assert!((1..=40).contains(&(heap.stats().steps - before)));
}

/// Writes a number to an object that has a replica, and goes on to the flip.
fn flip_after_a_write(is_logged: bool) {
    let mut config = short_steps();
    config.verify = true;
    let mut machine = Machine::new(config);
    machine.push(1, 0);
    (0..5000).for_each(|_| machine.hold(0).unwrap());
    machine.collect(Collection::Major);
    machine.collect(Collection::Step);
    let object = machine.at(1);
    // SAFETY: the object is rooted and has that slot, and the value is no reference.
    unsafe {
        match is_logged {
            true => machine.heap.store_plain(object, WordIndex(1), Word(7)),
            false => *back_door(object, 1) = Word(7),
        }
    }
    while machine.heap.is_in_cycle() {
        machine.collect(Collection::Step);
    }
    // SAFETY: as above.
    assert_eq!(unsafe { machine.at(1).get(WordIndex(1)) }, Word(7));
}

#[test]
fn a_logged_write_is_replayed() {
    flip_after_a_write(true);
}

#[test]
#[should_panic = "a write to word 1 of an object with descriptor 0 was not logged"]
fn a_write_that_is_not_logged_is_caught_at_the_flip() {
    flip_after_a_write(false);
}
