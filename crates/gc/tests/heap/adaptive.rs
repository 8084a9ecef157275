//! The default collector's change to steps, and pretenuring.

use cheney_gc::{Collection, Collector, Heap, Root, Value};

use crate::fixture::*;

/// Makes a chain of `length` objects of 1 KiB, each of which holds its own number.
fn numbered_chain(heap: &mut Heap, length: i32) -> Root {
    (0..length).fold(node(heap, &[]), |rest, number| {
        heap.allocate(0, &[Value::Object(&rest), Value::Int(number)], &[7; 1000]).unwrap()
    })
}

fn assert_is_whole(heap: &Heap, chain: &Root, length: i32) {
    let mut link = heap.view(chain).unwrap();
    for number in (0..length).rev() {
        assert_eq!(link.get(1).unwrap(), Value::Int(number));
        assert_eq!(link.bytes(), [7; 1000]);
        let Value::Object(rest) = link.get(0).unwrap() else { panic!("the chain ends early") };
        link = rest;
    }
}

#[test]
fn a_small_heap_takes_no_steps() {
    let mut heap = heap(config(Collector::Adaptive));
    for _ in 0..200 {
        numbered_chain(&mut heap, 300);
    }
    heap.collect(Collection::Step);
    assert!(heap.stats().minor_collections > 50);
    assert_eq!(heap.stats().steps, 0);
}

/// Pages are moved between the halves all through this.
#[test]
#[cfg_attr(
    any(feature = "portable", not(target_os = "linux")),
    ignore = "without mappings, outgrowing the halves forces a collection"
)]
fn a_large_heap_is_never_collected_at_once() {
    for (collector, takes_steps) in [(Collector::Adaptive, true), (Collector::Generational, false)]
    {
        let mut heap = heap(config(collector));
        let kept = numbered_chain(&mut heap, 40_000);
        let majors = heap.stats().major_collections;
        for _ in 0..10 {
            let passing = numbered_chain(&mut heap, 30_000);
            assert_is_whole(&heap, &passing, 30_000);
        }
        assert_is_whole(&heap, &kept, 40_000);
        let stats = heap.stats();
        assert!(stats.major_collections >= majors + 2);
        assert_eq!((stats.steps > 100, stats.forced_collections), (takes_steps, 0));
    }
}

#[test]
fn objects_are_not_copied_out_of_the_nursery_while_all_survive() {
    let mut heap = heap(config(Collector::Generational));
    let _first = numbered_chain(&mut heap, 30_000);
    heap.collect(Collection::Major);

    let before = heap.stats();
    let chain = numbered_chain(&mut heap, 20_000);
    let after = heap.stats();
    assert_eq!(after.major_collections, before.major_collections);
    assert!(after.copied - before.copied < (after.promoted - before.promoted) / 3);
    assert_is_whole(&heap, &chain, 20_000);

    // Once objects die young again, at most one run of windows tenures garbage.
    for _ in 0..10_000 {
        numbered_chain(&mut heap, 10);
    }
    assert!(heap.stats().promoted - after.promoted < 20 * MIB as u64);
}
