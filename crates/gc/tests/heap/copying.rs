//! Cheney's algorithm itself.

use cheney_gc::raw::{
    Client, Descriptor, Layout, Marks, RawHeap, RootHandle, RootTable, Tracer, Word,
};
use cheney_gc::{Collection, Collector, CopyOrder, Event, Heap, Root, Value};

use crate::fixture::*;

/// A tree of seven objects. Number N has children 2N and 2N + 1, and takes N + 4 words.
fn numbered_tree(heap: &mut Heap, number: usize) -> Root {
    let children = [2 * number, 2 * number + 1].map(|child| {
        if child < 8 { Value::Object(numbered_tree(heap, child)) } else { Value::Nil }
    });
    heap.allocate(0, &children.each_ref().map(Value::as_ref), &vec![0; 8 * number]).unwrap()
}

#[test]
fn objects_are_copied_in_the_order_asked_for() {
    for (order, expected) in [
        (CopyOrder::BreadthFirst, [1, 2, 3, 4, 5, 6, 7]),
        (CopyOrder::DepthFirst, [1, 2, 4, 5, 3, 6, 7]),
    ] {
        for collector in COLLECTORS {
            let mut config = verified(collector);
            config.order = order;
            let mut heap = heap(config);
            let _tree = numbered_tree(&mut heap, 1);
            for kind in [Collection::Minor, Collection::Major] {
                let mut sizes = copies(&events_of(&mut heap, kind));
                // Without mappings, an incremental heap may copy again to reach a larger half.
                if cfg!(feature = "portable") && collector == Collector::Incremental {
                    sizes.truncate(expected.len());
                }
                assert_eq!(sizes, expected.map(|number| 8 * (number + 4)));
            }
        }
    }
}

#[test]
fn scan_follows_free_until_they_meet() {
    let mut heap = heap(config(Collector::Semispace));
    let _tree = numbered_tree(&mut heap, 1);
    let events = events_of(&mut heap, Collection::Major);
    let Event::Flip { start, .. } = events[0] else { panic!("a flip comes first") };
    let (mut scan, mut free) = (start, start);
    for event in &events {
        match *event {
            Event::Copy { to, bytes, .. } => free = assert_at(free, to) + bytes,
            Event::Scanned { object, bytes, .. } => scan = assert_at(scan, object) + bytes,
            _ => assert!(scan <= free),
        }
    }
    assert_eq!((scan, free - start), (free, heap.stats().in_use));
    assert!(matches!(events.last(), Some(&Event::Finish { free: end, .. }) if end == free));
}

fn assert_at(expected: usize, address: usize) -> usize {
    assert_eq!(address, expected);
    address
}

#[test]
fn sharing_and_cycles_are_kept() {
    for collector in COLLECTORS {
        let mut heap = heap(verified(collector));
        let shared = heap.allocate_blank(0, 1, 0).unwrap();
        let top = node(&mut heap, &[&shared, &shared]);
        heap.set(&shared, 0, Value::Object(&top)).unwrap();
        drop(shared);

        let events = events_of(&mut heap, Collection::Major);
        assert_eq!(copies(&events), [24, 16]);
        let followed = events.iter().filter(|e| matches!(e, Event::FollowBrokenHeart { .. }));
        assert_eq!(followed.count(), 2);
        let top = heap.view(&top).unwrap();
        assert_eq!(top.get(0), top.get(1));
        assert_eq!(top.get(0).unwrap().object().unwrap().get(0), Ok(Value::Object(top)));
    }
}

#[test]
fn ten_million_nodes_are_copied_on_a_small_native_stack() {
    const LENGTH: usize = 10_000_000;
    let copy = || {
        for collector in GROWING {
            let mut machine = Machine::new(config(collector));
            (0..LENGTH).for_each(|_| machine.hold(0).unwrap());
            let before = machine.heap.stats().copied;
            machine.collect(Collection::Major);
            assert_eq!(machine.heap.stats().copied - before, 24 * LENGTH as u64);
            assert_eq!(machine.held(), LENGTH);
        }
    };
    std::thread::Builder::new().stack_size(64 * KIB).spawn(copy).unwrap().join().unwrap();
}

#[test]
fn work_follows_live_data_and_not_garbage() {
    let work = |live, garbage| {
        let mut heap = heap(config(Collector::Fixed(8 * MIB)));
        let _live = list(&mut heap, live);
        list(&mut heap, garbage);
        assert_eq!(heap.stats().major_collections, 0);
        events_of(&mut heap, Collection::Major).len()
    };
    // Each live object is forwarded, copied, marked and scanned. Then the flip and the finish.
    assert_eq!(work(100, 1), 4 * 100 + 2);
    assert_eq!(work(100, 100_000), 4 * 100 + 2);
    assert_eq!(work(1000, 100_000), 4 * 1000 + 2);
}

#[test]
fn bytes_that_look_like_references_are_left_alone() {
    let mut machine = Machine::new(config(Collector::Semispace));
    // Enough for the collection to prefetch, which reads ahead without regard to layout.
    (0..200_000).for_each(|_| machine.hold(8).unwrap());
    let decoy = Word::reference(machine.allocate(1, 0).unwrap());
    // SAFETY: the head of the list has an extent, two slots and then a raw word.
    unsafe { *back_door(machine.at(0), 4) = decoy };
    machine.collect(Collection::Major);
    // SAFETY: as above.
    assert_eq!(unsafe { *back_door(machine.at(0), 4) }, decoy);
    assert_eq!(machine.heap.in_use(), 200_000 * 40);
}

#[test]
fn stress_collects_at_every_nth_allocation() {
    let mut config = config(Collector::Generational);
    config.stress = 3;
    let mut heap = heap(config);
    list(&mut heap, 48);
    let stats = heap.stats();
    assert_eq!((stats.minor_collections, stats.major_collections), (14, 2));
}

#[test]
fn stats_add_up() {
    let mut heap = heap(config(Collector::Generational));
    let _small = list(&mut heap, 10);
    list(&mut heap, 5);
    heap.collect(Collection::Minor);
    let _large = heap.allocate_blank(0, 0, MIB - 16).unwrap();
    heap.collect(Collection::Major);
    let stats = heap.stats();
    assert_eq!((stats.minor_collections, stats.major_collections), (1, 1));
    assert_eq!((stats.allocated, stats.in_use), (152 + 72 + MIB as u64, 152 + MIB));
    assert_eq!((stats.copied, stats.promoted), (2 * 152, 152));
    assert_eq!(stats.pause_quantile(1.0), stats.longest_pause);
}

/// A client in which each descriptor keeps one root handle alive, as a shape keeps its class.
struct Classes {
    root: [Word; 1],
    root_table: Vec<Option<RootHandle>>,
}

// SAFETY: it traces its root and each marked descriptor's root handle, and frees the other handles.
unsafe impl Client for Classes {
    fn trace_roots(&mut self, _: Collection, tracer: &mut dyn Tracer) {
        tracer.slots(&mut self.root);
    }

    fn trace_descriptor(&mut self, descriptor: Descriptor, tracer: &mut dyn Tracer) {
        tracer.root_handle(self.root_table[descriptor.index()].unwrap());
    }

    fn sweep(&mut self, marks: &Marks, root_table: &mut RootTable) -> usize {
        for (descriptor, root) in (0..).map(Descriptor).zip(&mut self.root_table) {
            if let Some(root) = root.take_if(|_| !marks.is_marked(descriptor)) {
                root_table.free(root);
            }
        }
        0
    }
}

#[test]
fn a_descriptor_keeps_its_root_alive_for_as_long_as_it_is_used() {
    for order in [CopyOrder::BreadthFirst, CopyOrder::DepthFirst] {
        let mut config = verified(Collector::Generational);
        config.order = order;
        let mut heap = RawHeap::new(config).unwrap();
        heap.declare_descriptors(5).unwrap();
        let mut client = Classes { root: [Word(0)], root_table: Vec::new() };
        // Descriptor N's root handle holds an object with descriptor N - 1. One object is large.
        for (descriptor, raw) in [(0, 0), (0, 0), (1, MIB), (2, 0), (3, 0)] {
            let layout = Layout::new(Descriptor(descriptor), 0, raw).unwrap();
            let object = heap.allocate(layout, Word(0), &mut client).unwrap().reference();
            // SAFETY: the object is new.
            client.root_table.push(Some(unsafe { heap.new_root(object) }.unwrap()));
        }
        heap.collect(Collection::Minor, &mut client);
        client.root = [heap.root_value(client.root_table[3].unwrap())];
        heap.collect(Collection::Major, &mut client);
        let alive: Vec<bool> = client.root_table.iter().map(Option::is_some).collect();
        assert_eq!(alive, [true, true, true, false, false]);
        assert_eq!(heap.objects().count(), 4);
    }
}
