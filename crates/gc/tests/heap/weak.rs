//! Weak references and host values.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use cheney_gc::{Collection, Collector, Error, OutOfMemory, Value};

use crate::fixture::*;

#[test]
fn a_weak_reference_follows_its_target_and_is_cleared_when_it_dies() {
    for collector in COLLECTORS {
        for bytes in [0, MIB] {
            let mut heap = heap(verified(collector));
            let target = heap.allocate_blank(0, 0, bytes).unwrap();
            let weak = heap.allocate_weak(3, &target).unwrap();
            for kind in [Collection::Minor, Collection::Major, Collection::Minor] {
                heap.collect(kind);
                assert_eq!(heap.view(&weak).unwrap().target(), heap.view(&target).ok());
            }
            drop(target);
            heap.collect(Collection::Major);
            let weak = heap.view(&weak).unwrap();
            assert_eq!((weak.tag(), weak.target()), (3, None));
        }
    }
}

#[test]
fn a_minor_collection_finds_the_young_dead() {
    let mut heap = heap(verified(Collector::Generational));
    let owners = Rc::new(());
    let host = heap.allocate_host(0, owners.clone(), 0).unwrap();
    let weak = heap.allocate_weak(0, &host).unwrap();
    drop(host);
    heap.collect(Collection::Minor);
    assert_eq!(heap.stats().major_collections, 0);
    assert_eq!((heap.view(&weak).unwrap().target(), Rc::strong_count(&owners)), (None, 1));
}

#[test]
fn host_values_are_dropped_once_by_a_collection_a_refusal_or_the_heaps_end() {
    for collector in COLLECTORS {
        let mut heap = heap(limited(collector, 8 * MIB));
        let owners = Rc::new(());
        let mut hosts: Vec<_> =
            (0..1000).map(|_| heap.allocate_host(0, owners.clone(), 0).unwrap()).collect();
        let refusal = heap.allocate_host(0, owners.clone(), 8 * MIB).unwrap_err();
        assert_eq!(refusal, Error::OutOfMemory(OutOfMemory::Limit));
        assert_eq!(Rc::strong_count(&owners), 1 + 1000);

        hosts.truncate(400);
        for _ in 0..2 {
            heap.collect(Collection::Major);
            assert_eq!(Rc::strong_count(&owners), 1 + 400);
        }
        drop(heap);
        assert_eq!(Rc::strong_count(&owners), 1);
    }
}

#[test]
fn what_dead_hosts_and_weak_references_were_charged_is_given_back() {
    for collector in GROWING {
        let mut heap = heap(limited(collector, 256 * KIB));
        for size in (0..20_000).map(|turn| if turn % 100 == 0 { 150 * KIB } else { 0 }) {
            let host = heap.allocate_host(0, [0u8; 100], size).unwrap();
            heap.allocate_weak(0, &host).unwrap();
        }
        heap.collect(Collection::Major);
        assert!(heap.stats().footprint < 128 * KIB);
    }
}

struct Bomb(#[expect(dead_code, reason = "it is held to be counted")] Rc<()>);

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("a destructor panics");
    }
}

#[test]
fn a_destructor_that_panics_harms_nothing() {
    for collector in COLLECTORS {
        let mut config = verified(collector);
        config.stress = 1;
        let mut heap = heap(config);
        let owners = Rc::new(());
        let kept = heap.allocate(0, &[], b"kept").unwrap();
        let bombs: Vec<_> =
            (0..3).map(|_| heap.allocate_host(0, Bomb(owners.clone()), 0).unwrap()).collect();
        drop(bombs);
        let mut allocate = || catch_unwind(AssertUnwindSafe(|| node(&mut heap, &[&kept])));
        assert_eq!((0..20).filter(|_| allocate().is_err()).count(), 3);
        assert_eq!(Rc::strong_count(&owners), 1);
        assert_eq!(heap.view(&kept).unwrap().bytes(), b"kept");
    }
}

#[test]
fn a_host_value_may_own_a_root() {
    let mut heap = heap(verified(Collector::Generational));
    let inner = node(&mut heap, &[]);
    let weak = heap.allocate_weak(0, &inner).unwrap();
    let host = heap.allocate_host(0, inner, 0).unwrap();
    heap.collect(Collection::Major);
    assert!(heap.view(&weak).unwrap().target().is_some());
    drop(host);
    heap.collect(Collection::Major);
    heap.collect(Collection::Major);
    assert_eq!(heap.view(&weak).unwrap().target(), None);
}

#[test]
fn a_host_objects_slots_are_traced_and_a_cycle_through_them_is_collected() {
    for collector in COLLECTORS {
        for slots in [2, 100_000] {
            let (mut heap, alive) = (heap(verified(collector)), Rc::new(()));
            let host = heap.allocate_host_with_slots(0, alive.clone(), 0, slots).unwrap();
            heap.collect(Collection::Major);
            let child = heap.allocate(7, &[Value::Object(&host)], &[]).unwrap();
            heap.set(&host, slots - 1, Value::Object(&child)).unwrap();
            drop(child);
            for kind in [Collection::Minor, Collection::Major] {
                heap.collect(kind);
                let view = heap.view(&host).unwrap();
                assert_eq!(view.get(slots - 1).unwrap().object().unwrap().tag(), 7);
                assert!(Rc::ptr_eq(view.host().unwrap(), &alive));
            }
            drop(host);
            heap.collect(Collection::Major);
            assert_eq!(Rc::strong_count(&alive), 1);
        }
    }
}

#[test]
fn a_host_values_charge_can_grow_up_to_the_limit_and_is_refunded() {
    for collector in COLLECTORS {
        let mut heap = heap(limited(collector, 16 * MIB));
        let [first, second] = [(); 2].map(|()| heap.allocate_host(0, (), 0).unwrap());
        heap.set_owned_bytes(&first, 9 * MIB).unwrap();
        assert!(heap.stats().footprint >= 9 * MIB);
        let refusal = Err(Error::OutOfMemory(OutOfMemory::Limit));
        assert_eq!(heap.set_owned_bytes(&second, 9 * MIB), refusal);
        assert!(heap.set_owned_bytes(&second, usize::MAX).is_err());
        heap.set_owned_bytes(&first, 0).unwrap();
        heap.set_owned_bytes(&second, 9 * MIB).unwrap();
        drop(second);
        heap.set_owned_bytes(&first, 9 * MIB).unwrap();

        let plain = heap.allocate_blank(0, 0, 0).unwrap();
        assert_eq!(heap.set_owned_bytes(&plain, 1), Err(Error::NotHost));
    }
}
