//! What the operating system sees. These checks measure and limit the whole process, so they are
//! one test in a program of their own.

#![cfg(all(target_os = "linux", not(miri), not(cheney_asan)))]

use cheney_gc::{Collection, Collector, Config, Error, Heap, OutOfMemory, Root, Value};

const MIB: usize = 1 << 20;

/// A line of the process's status, in bytes.
fn status(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.trim_matches(|letter: char| !letter.is_ascii_digit()).parse::<usize>().unwrap() << 10
}

fn heap(collector: Collector, max_memory: usize) -> Heap {
    let mut config = Config::default();
    (config.collector, config.max_memory) = (collector, max_memory);
    Heap::new(config).unwrap()
}

/// Makes a list of objects of `bytes` each, until it holds `total` or the heap refuses.
fn fill(heap: &mut Heap, bytes: usize, total: usize) -> (Value<Root>, Option<Error>) {
    let mut list = Value::Nil;
    for _ in 0..total / bytes {
        match heap.allocate_blank(0, 1, bytes) {
            Ok(link) => {
                heap.bytes_mut(&link).unwrap().fill(1);
                heap.set(&link, 0, list.as_ref()).unwrap();
                list = Value::Object(link);
            }
            Err(error) => return (list, Some(error)),
        }
    }
    (list, None)
}

fn resident_memory_stays_under_the_limit(collector: Collector, baseline: usize) {
    let mut heap = heap(collector, 64 * MIB);
    // A heap that takes steps can hold all twelve of the largest objects.
    let total = if matches!(collector, Collector::Adaptive | Collector::Incremental) {
        128 * MIB
    } else {
        64 * MIB
    };
    for bytes in [1000, MIB, 1000, 5 * MIB, 100_000] {
        assert_eq!(fill(&mut heap, bytes, total).1, Some(OutOfMemory::Limit.into()));
    }
    let peak = status("VmHWM") - baseline;
    assert!(peak <= 65 * MIB, "{collector:?} took {peak}");
}

fn resident_memory_shrinks_with_the_live_data(collector: Collector) {
    let before = status("VmRSS");
    let mut heap = heap(collector, 1024 * MIB);
    let list = fill(&mut heap, 1000, 100 * MIB);
    assert!(status("VmRSS") > before + 90 * MIB);
    drop(list);
    heap.collect(Collection::Major);
    if cfg!(feature = "portable") {
        // It can only swap a half for a smaller one, and only while that half is empty.
        heap.collect(Collection::Major);
    }
    assert!(status("VmRSS") < before + 16 * MIB, "{collector:?}");
}

fn ten_thousand_idle_heaps_are_small() {
    let before = status("VmRSS");
    let mut heaps = Vec::from_iter((0..10_000).map(|_| heap(Collector::default(), 1024 * MIB)));
    heaps.iter_mut().for_each(|heap| drop(fill(heap, 100, 1000)));
    assert!(status("VmRSS") < before + 10_000 * (32 << 10));
}

fn with_address_space(bytes: usize, work: impl FnOnce()) {
    let mut before = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a whole `rlimit`.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut before) }, 0);
    // SAFETY: as above.
    let set = |limit| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    set(libc::rlimit { rlim_cur: bytes as libc::rlim_t, ..before });
    work();
    set(before);
}

fn a_refusal_by_the_system_is_an_error(collector: Collector) {
    let mut heap = heap(collector, usize::MAX);
    for bytes in [1000, 1000, 3 * MIB, 500 * MIB, 1000] {
        let (_list, error) = fill(&mut heap, bytes, 1024 * MIB);
        assert_eq!(error, Some(OutOfMemory::System.into()));
        assert!(bytes > 1000 || heap.stats().in_use > 16 * MIB);
        assert_eq!(fill(&mut heap, 100, 2000).1, None, "the reserve is gone");
    }
    assert!(heap.stats().major_collections < 100);
}

#[test]
fn memory_as_the_system_sees_it() {
    let collectors = [
        Collector::Generational,
        Collector::Semispace,
        Collector::Incremental,
        Collector::Adaptive,
    ];
    // Without `mmap`, pages that a half no longer needs stay resident until it is replaced.
    if !cfg!(feature = "portable") {
        let baseline = status("VmRSS");
        for collector in collectors {
            resident_memory_stays_under_the_limit(collector, baseline);
        }
    }
    collectors.into_iter().for_each(resident_memory_shrinks_with_the_live_data);
    with_address_space(status("VmSize") + 160 * MIB, || {
        collectors.into_iter().for_each(a_refusal_by_the_system_is_an_error);
    });
    // This must come last. It leaves the allocator with a gigabyte of address space, which that
    // gives back when it likes, so no later reading of the process's size can be relied on.
    ten_thousand_idle_heaps_are_small();
}
