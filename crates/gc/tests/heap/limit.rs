//! The memory limit. `Machine` checks the footprint against it at every request.

use cheney_gc::raw::{RawHeap, Word};
use cheney_gc::{Collection, Collector, Error, OutOfMemory};

use crate::fixture::*;

/// Repeats a request until it is refused.
fn exhaust(
    machine: &mut Machine,
    mut request: impl FnMut(&mut Machine) -> Result<(), OutOfMemory>,
) -> OutOfMemory {
    std::iter::repeat_with(|| request(machine)).find_map(Result::err).unwrap()
}

/// What reporting an error might take.
fn assert_small_requests_are_met(machine: &mut Machine) {
    (0..8).for_each(|_| machine.hold(64).unwrap());
    machine.charge(256).unwrap();
    machine.heap.refund(256);
}

#[test]
fn a_full_heap_fails_promptly_keeps_a_reserve_and_recovers() {
    for collector in GROWING {
        for limit in [64 * KIB, MIB, 32 * MIB] {
            for raw in [0, 900, limit / 100, limit / 20] {
                let mut machine = Machine::new(limited(collector, limit));
                for _ in 0..3 {
                    let majors = machine.heap.stats().major_collections;
                    // Nine tenths of what is made is garbage, so each collection gains a little.
                    let cause = exhaust(&mut machine, |machine| {
                        (0..9).try_for_each(|_| machine.allocate(2, raw).map(drop))?;
                        machine.hold(raw)
                    });
                    let case = format!("{collector:?} {limit} {raw}");
                    assert_eq!(cause, OutOfMemory::Limit, "{case}");
                    assert!(machine.heap.stats().major_collections - majors < 100, "{case}");
                    assert!(machine.heap.in_use() > limit / 4, "{case}");
                    assert_small_requests_are_met(&mut machine);
                    assert_eq!(machine.verify(), Ok(()));
                    machine.let_go();
                }
            }
        }
    }
}

#[test]
fn the_reserve_outlasts_collections_and_comes_back_after_a_partial_release() {
    for collector in [Collector::Generational, Collector::Semispace, Collector::Fixed(MIB / 2)] {
        let mut machine = Machine::new(limited(collector, MIB));
        (0..6000).for_each(|_| machine.hold(0).unwrap());
        let kept = machine.roots.stack[0];
        machine.roots.stack.push(kept);
        for _ in 0..3 {
            exhaust(&mut machine, |machine| machine.hold(0));
            machine.collect(Collection::Major);
            assert_small_requests_are_met(&mut machine);
            machine.roots.stack[0] = machine.roots.stack[1];
        }
    }
}

#[test]
fn a_program_that_ignores_failures_never_passes_the_limit() {
    for collector in GROWING {
        let mut machine = Machine::new(limited(collector, 128 * KIB));
        let held = (0..3000).filter(|_| machine.hold(0).is_ok()).count();
        assert!(held < 3000 && machine.held() == held);
        machine.let_go();
        (0..100_000).for_each(|_| _ = machine.allocate(2, 0).unwrap());
    }
}

#[test]
fn twenty_mebibytes_live_in_sixty_four() {
    for collector in GROWING {
        for raw in [0, 1000, 300 * KIB, 20 * MIB] {
            let mut machine = Machine::new(limited(collector, 64 * MIB));
            (0..(20 * MIB).div_ceil(raw + 24)).for_each(|_| machine.hold(raw).unwrap());
            (0..100 * KIB).for_each(|_| _ = machine.allocate(0, KIB).unwrap());
            assert!(machine.heap.stats().major_collections < 30);
        }
    }
}

#[test]
fn many_small_charges_reach_the_limit_in_few_collections() {
    for collector in [Collector::Generational, Collector::Semispace, Collector::Fixed(MIB)] {
        let mut machine = Machine::new(limited(collector, 4 * MIB));
        (0..10_000).for_each(|_| machine.hold(0).unwrap());
        for _ in 0..3 {
            let (majors, mut charged) = (machine.heap.stats().major_collections, 0);
            let cause = exhaust(&mut machine, |machine| machine.charge(13).map(|()| charged += 13));
            assert_eq!(cause, OutOfMemory::Limit);
            assert!(charged > 5 * MIB / 2, "{charged}");
            assert!(machine.heap.stats().major_collections - majors < 10);
            assert_small_requests_are_met(&mut machine);
            assert!(!machine.heap.try_charge(MIB));
            machine.heap.refund(charged);
        }
    }
}

#[test]
fn charges_do_not_crowd_out_the_nursery() {
    let mut machine = Machine::new(limited(Collector::Generational, 16 * MIB));
    machine.charge(12 * MIB).unwrap();
    machine.hold(200 * KIB).unwrap();
    (0..20 * KIB).for_each(|_| _ = machine.allocate(0, KIB).unwrap());
    let stats = machine.heap.stats();
    assert!(stats.minor_collections + stats.major_collections < 30, "{stats:?}");
}

#[test]
fn collections_that_the_remembered_set_asks_for_do_not_hide_a_full_heap() {
    let mut machine = Machine::new(limited(Collector::Generational, MIB));
    machine.push(4000, 0);
    let cause = exhaust(&mut machine, |machine| {
        machine.hold(400)?;
        // SAFETY: the table and the list are rooted.
        unsafe {
            slots(machine.at(1))
                .for_each(|slot| machine.heap.store(machine.at(1), slot, machine.roots.stack[0]));
            machine.collect(Collection::Minor);
            slots(machine.at(1)).for_each(|slot| machine.heap.store(machine.at(1), slot, Word(0)));
        }
        Ok(())
    });
    assert_eq!(cause, OutOfMemory::Limit);
    assert!(machine.heap.footprint() > 9 * MIB / 10);
    assert!(machine.heap.half() - machine.heap.ranges()[1].len() > 20 * KIB);
}

#[test]
fn a_refused_request_leaves_the_heap_small() {
    for collector in GROWING {
        let mut machine = Machine::new(limited(collector, 256 * MIB));
        assert_eq!(machine.allocate(0, 300 * MIB), Err(OutOfMemory::Limit));
        assert_eq!(machine.charge(usize::MAX), Err(OutOfMemory::Limit));
        assert!(machine.heap.footprint() < 4 * MIB);
    }
}

#[test]
fn an_impossible_object_is_too_large() {
    let mut heap = heap(limited(Collector::Generational, usize::MAX));
    for (slots, bytes) in [(usize::MAX, 0), (0, usize::MAX), (1 << 31, 0)] {
        let refusal = heap.allocate_blank(0, slots, bytes).unwrap_err();
        assert_eq!(refusal, Error::OutOfMemory(OutOfMemory::TooLarge));
    }
    let refusal = heap.allocate_host(0, (), usize::MAX).unwrap_err();
    assert_eq!(refusal, Error::OutOfMemory(OutOfMemory::Limit));
}

#[test]
fn every_tiny_limit_works_or_is_refused() {
    for collector in GROWING {
        let mut working = 0;
        for limit in (0..40 * KIB).step_by(211) {
            if let Err(cause) = RawHeap::new(limited(collector, limit)) {
                assert_eq!((cause, working), (OutOfMemory::Limit, 0));
                continue;
            }
            let mut machine = Machine::new(limited(collector, limit));
            for raw in [0, 990, 3000] {
                assert_eq!(exhaust(&mut machine, |machine| machine.hold(raw)), OutOfMemory::Limit);
                working += machine.held();
                assert_eq!(machine.verify(), Ok(()));
                machine.let_go();
            }
        }
        assert!(working > 0);
    }
}

#[test]
fn a_fixed_heap_holds_exactly_one_half() {
    for both in [0, 7, 48, 1000, 64 * KIB] {
        let mut machine = Machine::new(config(Collector::Fixed(both)));
        assert_eq!(exhaust(&mut machine, |machine| machine.hold(0)), OutOfMemory::HalfFull);
        assert_eq!(machine.held(), both / 2 / 24);
    }
}

#[test]
fn a_fixed_heap_takes_any_amount_of_garbage() {
    let mut machine = Machine::new(config(Collector::Fixed(64 * KIB)));
    assert_eq!(machine.allocate(0, 32 * KIB), Err(OutOfMemory::HalfFull));
    (0..100).for_each(|_| machine.hold(0).unwrap());
    (0..100_000).for_each(|_| _ = machine.allocate(0, KIB).unwrap());
    assert_eq!((machine.held(), machine.heap.footprint()), (100, 64 * KIB));
}

#[test]
fn a_fixed_heap_must_fit_the_limit() {
    for both in [2 * MIB, usize::MAX] {
        let refusal = RawHeap::new(limited(Collector::Fixed(both), MIB)).err();
        assert_eq!(refusal, Some(OutOfMemory::Limit));
    }
}

#[test]
fn an_injected_failure_happens_once() {
    let mut machine = Machine::new(config(Collector::Generational));
    machine.heap.fail_allocation(Some(2));
    let outcomes = [machine.hold(0), machine.charge(1), machine.hold(0), machine.hold(0)];
    assert_eq!(outcomes, [Ok(()), Ok(()), Err(OutOfMemory::System), Ok(())]);
}

#[test]
fn random_requests_fail_only_near_the_limit() {
    for seed in 0..90 {
        let mut random = fastrand::Rng::with_seed(seed);
        let limit = random.usize(64 * KIB..4 * MIB);
        let mut config = limited(GROWING[if seed < 60 { seed as usize % 2 } else { 2 }], limit);
        config.stress = [0, 0, 50][seed as usize % 3];
        let (mut machine, mut charged) = (Machine::new(config), 0);
        for _ in 0..3000 {
            let bytes = random.usize(..limit) >> random.u32(1..20);
            let outcome = match random.u32(..100) {
                0 => {
                    machine.let_go();
                    continue;
                }
                1 => {
                    machine.heap.refund(std::mem::take(&mut charged));
                    continue;
                }
                2..10 => machine.charge(bytes).map(|()| charged += bytes),
                10..30 => machine.hold(bytes),
                _ => machine.allocate(1, bytes).map(drop),
            };
            if let Err(cause) = outcome {
                assert_eq!(cause, OutOfMemory::Limit, "seed {seed}");
                let wanted = 2 * (machine.heap.in_use() + bytes) + charged;
                assert!(wanted > limit / 3, "seed {seed}");
            }
        }
        assert_eq!(machine.verify(), Ok(()));
    }
}
