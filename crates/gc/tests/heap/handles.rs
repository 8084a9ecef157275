//! No use of the safe API damages a heap.

use std::cell::RefCell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use cheney_gc::{Collection, Collector, Error, Event, Heap, Root, Value};

use crate::fixture::*;

#[test]
fn a_root_of_another_heap_is_refused_everywhere() {
    let foreign = node(&mut heap(config(Collector::Generational)), &[]);
    let mut heap = heap(verified(Collector::Generational));
    let own = heap.allocate_blank(0, 1, 0).unwrap();
    let refusals = [
        heap.view(&foreign).err(),
        heap.allocate(0, &[Value::Nil, Value::Object(&foreign)], &[]).err(),
        heap.allocate_weak(0, &foreign).err(),
        heap.set(&foreign, 0, Value::Nil).err(),
        heap.set(&own, 0, Value::Object(&foreign)).err(),
        heap.bytes_mut(&foreign).err(),
        heap.host_mut::<u8>(&foreign).err(),
    ];
    assert_eq!(refusals, [Some(Error::ForeignRoot); 7]);
    assert_eq!(heap.stats().in_use, 16);
}

#[test]
fn an_object_lives_until_the_last_clone_of_its_root_is_dropped() {
    let mut heap = heap(verified(Collector::Generational));
    let first = node(&mut heap, &[]);
    let mut roots = vec![heap.view(&first).unwrap().root(), first.clone(), first];
    for in_use in [8, 8, 0] {
        roots.pop();
        heap.collect(Collection::Major);
        assert_eq!(heap.stats().in_use, in_use);
    }
}

#[test]
fn slots_out_of_range_are_refused() {
    let mut heap = heap(config(Collector::Generational));
    let object = heap.allocate_blank(0, 2, 8).unwrap();
    for index in [2, usize::MAX] {
        let refusal = Error::NoSuchSlot { index, slots: 2 };
        assert_eq!(heap.view(&object).unwrap().get(index), Err(refusal));
        assert_eq!(heap.set(&object, index, Value::Nil), Err(refusal));
    }
}

#[test]
fn immediates_come_back_as_they_went_in() {
    let mut values = vec![Value::Nil, Value::Bool(true), Value::Bool(false)];
    values.extend([0, -1, i32::MIN, i32::MAX].map(Value::Int));
    values.extend([0.0, -0.0, 5e-324, f64::MAX, f64::INFINITY, -f64::INFINITY].map(Value::Float));
    // NaNs whose bits are those of nil, an integer and a reference.
    let disguises = [0x7FFC << 48, 0x7FFD << 48, 0x7FFF << 48 | 0x1000, u64::MAX];
    values.extend(disguises.map(|bits| Value::Float(f64::from_bits(bits))));

    let mut heap = heap(verified(Collector::Generational));
    let object = heap.allocate(u16::MAX, &values, &[]).unwrap();
    heap.collect(Collection::Major);
    let object = heap.view(&object).unwrap();
    assert_eq!(format!("{:?}", Vec::from_iter(object.slots())), format!("{values:?}"));
    assert_eq!(object.tag(), u16::MAX);
}

#[test]
fn kinds_of_object_cannot_be_confused() {
    let mut heap = heap(verified(Collector::Generational));
    let plain = heap.allocate(0, &[], &[0; 8]).unwrap();
    let host = heap.allocate_host(0, 1u8, 0).unwrap();
    let weak = heap.allocate_weak(0, &plain).unwrap();
    for (root, expected) in
        [(plain, (8, false, false)), (host, (0, true, false)), (weak, (0, false, true))]
    {
        let writable = heap.bytes_mut(&root).unwrap().len();
        let view = heap.view(&root).unwrap();
        assert_eq!((writable, view.host::<u8>().is_some(), view.target().is_some()), expected);
    }
}

#[test]
fn identity_hashes_differ() {
    let mut heap = heap(config(Collector::Generational));
    let mut hash = |_| {
        let object = node(&mut heap, &[]);
        heap.view(&object).unwrap().identity_hash()
    };
    assert_eq!(HashSet::<u32>::from_iter((0..10_000).map(&mut hash)).len(), 10_000);
}

#[test]
fn an_observers_panic_arrives_after_the_collection() {
    for collector in COLLECTORS {
        let mut heap = heap(verified(collector));
        let kept = list(&mut heap, 100);
        heap.set_observer(|event| assert!(!matches!(event, Event::Scanned { .. }), "boom"));
        let panic = catch_unwind(AssertUnwindSafe(|| heap.collect(Collection::Major)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"boom"));

        heap.collect(Collection::Major);
        let links = std::iter::successors(heap.view(&kept).ok(), |link| link.get(0).ok()?.object());
        assert_eq!(links.count(), 100);
    }
}

#[test]
fn an_observer_may_clone_and_drop_roots_in_mid_collection() {
    thread_local!(static ROOTS: RefCell<Vec<Root>> = RefCell::default());
    let mut heap = heap(verified(Collector::Generational));
    ROOTS.set((0..20).map(|tag| heap.allocate(tag, &[], &[]).unwrap()).collect());
    heap.set_observer(|event| {
        if let Event::Copy { .. } = event {
            ROOTS.with_borrow_mut(|roots| *roots = roots[roots.len().min(11) / 11..].to_vec());
        }
    });
    heap.collect(Collection::Major);
    heap.collect(Collection::Major);
    let tags = Vec::from_iter(ROOTS.take().iter().map(|root| heap.view(root).unwrap().tag()));
    assert_eq!((tags, heap.stats().in_use), (Vec::from_iter(10..20), 80));
}

#[test]
fn many_destructors_may_panic_as_the_heap_is_dropped() {
    struct Bomb(Rc<()>);

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("{} are left", Rc::strong_count(&self.0) - 1);
        }
    }

    let (mut heap, alive) = (heap(verified(Collector::Generational)), Rc::new(()));
    let roots = [(); 3].map(|()| heap.allocate_host(0, Bomb(alive.clone()), 0).unwrap());
    let panic = catch_unwind(AssertUnwindSafe(|| drop(heap))).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), "3 are left");
    assert_eq!(Rc::strong_count(&alive), 1);
    drop(roots.clone());
}

#[test]
fn every_extreme_setting_and_size_works_or_is_refused() {
    const EXTREMES: [usize; 7] = [0, 1, 9, 1 << 20, usize::MAX / 8, usize::MAX / 2, usize::MAX];
    let mut working = 0;
    for collector in GROWING.into_iter().chain(EXTREMES.map(Collector::Fixed)) {
        for max_memory in EXTREMES {
            let mut config = limited(collector, max_memory);
            (config.stress, config.verify) = (1, true);
            let Ok(mut heap) = Heap::new(config) else { continue };
            let Ok(kept) = heap.allocate(7, &[], &[]) else { continue };
            for &size in &EXTREMES[4..] {
                assert!(heap.allocate_blank(0, size, 0).is_err());
                assert!(heap.allocate_blank(0, 0, size).is_err());
                drop(heap.allocate_host(0, (), size));
            }
            heap.collect(Collection::Minor);
            assert_eq!(heap.view(&kept).unwrap().tag(), 7);
            assert!(heap.stats().footprint <= max_memory);
            working += 1;
        }
    }
    assert!(working >= 8, "{working}");
}
