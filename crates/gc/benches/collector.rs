//! What allocating and collecting cost: `cargo bench -p cheney-gc`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cheney_gc::raw::{
    Client, Descriptor, Header, Layout, Object, RawHeap, Tracer, Word, WordIndex,
};
use cheney_gc::{Collection, Collector, Config, Heap, Report, Value};
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};

const PAIR: Layout = Layout::short(Header::short(Descriptor(0), 2));
/// The number of objects in a major collection.
const LIVE: usize = 5_000_000;

#[derive(Default)]
struct Roots {
    slots: [Word; 2],
    last: Option<Report>,
}

// SAFETY: these slots are the only references that outlive a collection.
unsafe impl Client for Roots {
    fn trace_roots(&mut self, _: Collection, tracer: &mut dyn Tracer) {
        tracer.slots(&mut self.slots);
    }

    fn after_collection(&mut self, report: &Report, _: &RawHeap) {
        self.last = Some(*report);
    }
}

fn config(collector: Collector) -> Config {
    let mut config = Config::default();
    config.collector = collector;
    config
}

/// Adds `count` pairs to the list in one root.
fn extend_list(heap: &mut RawHeap, roots: &mut Roots, root: usize, count: usize) {
    for _ in 0..count {
        let pair = heap.allocate(PAIR, Word(0), roots).unwrap();
        // SAFETY: the pair is new.
        unsafe { pair.set(WordIndex(2), roots.slots[root]) };
        roots.slots[root] = pair.reference();
    }
}

/// Pairs that die at once, with the collections that they cause.
fn allocation(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("allocation");
    for collector in [Collector::Generational, Collector::Semispace] {
        let (mut heap, mut roots) = (RawHeap::new(config(collector)).unwrap(), Roots::default());
        group.bench_function(format!("raw/{collector:?}"), |bencher| {
            bencher.iter(|| heap.allocate(PAIR, Word(0), &mut roots).unwrap());
        });
        let mut heap = Heap::new(config(collector)).unwrap();
        group.bench_function(format!("safe/{collector:?}"), |bencher| {
            bencher.iter(|| heap.allocate(0, &[Value::Int(1), Value::Nil], &[]).unwrap());
        });
    }
}

/// The pause of a minor collection with 1,000 survivors, beside more and more old objects.
fn minor(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("minor");
    let (mut heap, mut roots) = (RawHeap::new(Config::default()).unwrap(), Roots::default());
    let mut old = 0;
    for wanted in [5_000, 50_000, 500_000, 5_000_000] {
        extend_list(&mut heap, &mut roots, 0, wanted - old);
        old = wanted;
        heap.collect(Collection::Major, &mut roots);
        let mut next_minor = || loop {
            roots.slots[1] = Word(0);
            extend_list(&mut heap, &mut roots, 1, 1000);
            heap.collect(Collection::Minor, &mut roots);
            if let Some(report) = roots.last.filter(|report| report.kind == Collection::Minor) {
                return report.pause;
            }
        };
        group.bench_function(BenchmarkId::new("old objects", old), |bencher| {
            bencher.iter_custom(|turns| (0..turns).map(|_| next_minor()).sum());
        });
    }
}

/// The numbers of the two objects that each object refers to, by its place in memory. Numbers
/// from `LIVE` up mean none.
struct Graph {
    root: usize,
    edges: Vec<[usize; 2]>,
}

impl Graph {
    fn list() -> Graph {
        Graph { root: 0, edges: (0..LIVE).map(|at| [LIVE, at + 1]).collect() }
    }

    /// A tree in breadth-first order, as a collection leaves it.
    fn collected_tree() -> Graph {
        Graph { root: 0, edges: (0..LIVE).map(|at| [2 * at + 1, 2 * at + 2]).collect() }
    }

    /// A tree with each node after its children, as a recursive program makes it.
    fn allocated_tree() -> Graph {
        fn build(number: usize, edges: &mut Vec<[usize; 2]>) -> usize {
            if number >= LIVE {
                return LIVE;
            }
            let children = [build(2 * number + 1, edges), build(2 * number + 2, edges)];
            edges.push(children);
            edges.len() - 1
        }
        let mut edges = Vec::new();
        Graph { root: build(0, &mut edges), edges }
    }

    /// The same tree, with its nodes in random places.
    fn shuffled() -> Graph {
        let mut places = Vec::from_iter(0..LIVE);
        fastrand::Rng::with_seed(1).shuffle(&mut places);
        let mut edges = vec![[LIVE; 2]; LIVE];
        for (children, &place) in Graph::collected_tree().edges.iter().zip(&places) {
            edges[place] = children.map(|child| places.get(child).copied().unwrap_or(LIVE));
        }
        Graph { root: places[0], edges }
    }

    /// Rewires the heap's `LIVE` pairs into this graph, since each collection reorders them.
    fn lay_out(&self, heap: &RawHeap) -> Word {
        let [_, half] = heap.ranges();
        assert_eq!(half.len(), LIVE * PAIR.bytes());
        let pair = |at: usize| Object::at(half.start + at * PAIR.bytes());
        let word = |at| if at < LIVE { Word::reference(pair(at)) } else { Word(0) };
        for (at, edges) in self.edges.iter().enumerate() {
            // SAFETY: the half holds just these pairs, and a semispace heap needs no barrier.
            unsafe { *pair(at).word(WordIndex(1)).cast_mut().cast() = edges.map(word) };
        }
        word(self.root)
    }
}

/// A major collection of each layout, and a `memcpy` of as many bytes. Both write to pages that
/// are resident already.
fn major(criterion: &mut Criterion) {
    let bytes = LIVE * PAIR.bytes();
    let mut group = criterion.benchmark_group("major");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::Bytes(bytes as u64));

    let (source, mut target) = (vec![1u8; bytes], vec![2u8; bytes]);
    group.bench_function("memcpy", |bencher| {
        bencher.iter(|| black_box(&mut target).copy_from_slice(black_box(&source)));
    });
    drop((source, target));

    let mut heap = RawHeap::new(config(Collector::Semispace)).unwrap();
    let mut roots = Roots::default();
    // As in a VM, each object's descriptor is checked for a mark.
    heap.declare_descriptors(1).unwrap();
    extend_list(&mut heap, &mut roots, 0, LIVE);
    for (name, graph) in [
        ("list", Graph::list as fn() -> Graph),
        ("tree collected before", Graph::collected_tree),
        ("tree in allocation order", Graph::allocated_tree),
        ("shuffled", Graph::shuffled),
    ] {
        let graph = graph();
        let mut collect = || -> Duration {
            roots.slots[0] = graph.lay_out(&heap);
            let started = Instant::now();
            heap.collect(Collection::Major, &mut roots);
            started.elapsed()
        };
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|turns| (0..turns).map(|_| collect()).sum());
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    allocation(&mut criterion);
    minor(&mut criterion);
    major(&mut criterion);
    criterion.final_summary();
}
