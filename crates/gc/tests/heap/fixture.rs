//! What the tests share.

use std::sync::mpsc::{Receiver, channel};

use cheney_gc::raw::{
    Client, Descriptor, Layout, Object, RawHeap, RootHandle, Tracer, Word, WordIndex,
};
use cheney_gc::{Collection, Collector, Config, Event, Heap, OutOfMemory, Root, Value};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
pub const GROWING: [Collector; 4] =
    [Collector::Adaptive, Collector::Generational, Collector::Semispace, Collector::Incremental];
pub const COLLECTORS: [Collector; 5] = [
    Collector::Adaptive,
    Collector::Generational,
    Collector::Semispace,
    Collector::Fixed(4 * MIB),
    Collector::Incremental,
];

pub fn config(collector: Collector) -> Config {
    let mut config = Config::default();
    config.collector = collector;
    config
}

pub fn limited(collector: Collector, max_memory: usize) -> Config {
    let mut config = config(collector);
    config.max_memory = max_memory;
    config
}

pub fn verified(collector: Collector) -> Config {
    let mut config = config(collector);
    config.verify = true;
    config
}

pub fn heap(config: Config) -> Heap {
    Heap::new(config).unwrap()
}

/// An object whose slots refer to `children`.
pub fn node(heap: &mut Heap, children: &[&Root]) -> Root {
    let slots: Vec<_> = children.iter().map(|&child| Value::Object(child)).collect();
    heap.allocate(0, &slots, &[]).unwrap()
}

/// A list of `length` objects that take 16 bytes each, but for the last, which takes 8.
pub fn list(heap: &mut Heap, length: usize) -> Root {
    (1..length).fold(node(heap, &[]), |tail, _| node(heap, &[&tail]))
}

/// Starts to record a heap's events.
pub fn record(heap: &mut Heap) -> Receiver<Event> {
    let (sender, events) = channel();
    heap.set_observer(move |event| sender.send(event).unwrap());
    events
}

/// The events of one collection.
pub fn events_of(heap: &mut Heap, kind: Collection) -> Vec<Event> {
    let events = record(heap);
    heap.collect(kind);
    heap.remove_observer();
    events.into_iter().collect()
}

/// The size of each copy, in order.
pub fn copies(events: &[Event]) -> Vec<usize> {
    let size =
        |event: &Event| if let Event::Copy { bytes, .. } = *event { Some(bytes) } else { None };
    events.iter().filter_map(size).collect()
}

/// The words of a current object that are slots.
pub unsafe fn slots(object: Object) -> impl Iterator<Item = WordIndex> {
    // SAFETY: a current object has not moved, so its header can be read.
    let layout = unsafe { object.layout() };
    (0..layout.slots()).map(move |slot| layout.first_slot() + slot)
}

/// The address of a word, to write to it behind the heap's back.
pub fn back_door(object: Object, word: usize) -> *mut Word {
    object.word(WordIndex(word)).cast_mut()
}

/// A client of the raw layer.
#[derive(Clone, Default)]
pub struct Roots {
    pub stack: Vec<Word>,
    pub root_table: Vec<RootHandle>,
    pub deaths: Vec<u32>,
    /// The replica of the stack, if this step has made one.
    replica: Option<Vec<Word>>,
}

// SAFETY: it traces each root once, and the tests keep no other reference across a collection,
// except to see the verifier refuse it.
unsafe impl Client for Roots {
    fn trace_roots(&mut self, kind: Collection, tracer: &mut dyn Tracer) {
        if kind != Collection::Step {
            tracer.slots(&mut self.stack);
        }
        if kind != Collection::Minor {
            self.root_table.iter().for_each(|&root| tracer.root_handle(root));
        }
    }

    fn prepare(&mut self, _: Collection) {
        self.replica = None;
    }

    fn replicate_roots(&mut self, tracer: &mut dyn Tracer) -> Option<usize> {
        self.replica.is_none().then(|| {
            tracer.slots(self.replica.insert(self.stack.clone()));
            0
        })
    }

    fn adopt_replicas(&mut self) {
        self.stack = self.replica.take().unwrap();
    }

    fn finalise(&mut self, token: u32) {
        self.deaths.push(token);
    }
}

/// A raw heap, with a stack whose first slot holds a list.
pub struct Machine {
    pub heap: RawHeap,
    pub roots: Roots,
}

impl Machine {
    pub fn new(config: Config) -> Machine {
        let roots = Roots { stack: vec![Word(0)], ..Roots::default() };
        Machine { heap: RawHeap::new(config).unwrap(), roots }
    }

    /// Allocates, and checks the limit whether that works or not.
    pub fn allocate(&mut self, slots: usize, raw: usize) -> Result<Object, OutOfMemory> {
        let layout = Layout::new(Descriptor(0), slots, raw).unwrap();
        let object = self.heap.allocate(layout, Word(0), &mut self.roots);
        let (footprint, config) = (self.heap.footprint(), self.heap.config());
        assert!(footprint <= config.max_memory, "{footprint} after {raw} bytes, with {config:?}");
        object.map(|fresh| fresh.object())
    }

    /// Charges, and checks the limit whether that works or not.
    pub fn charge(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let outcome = self.heap.charge(bytes, &mut self.roots);
        assert!(self.heap.footprint() <= self.heap.config().max_memory);
        outcome
    }

    /// Adds an object of two slots and `raw` bytes to the list.
    pub fn hold(&mut self, raw: usize) -> Result<(), OutOfMemory> {
        let object = self.allocate(2, raw)?;
        // SAFETY: the object is new, and has two slots.
        unsafe { self.heap.store(object, object.layout().first_slot(), self.roots.stack[0]) };
        self.roots.stack[0] = Word::reference(object);
        Ok(())
    }

    pub fn let_go(&mut self) {
        self.roots.stack[0] = Word(0);
    }

    /// The length of the list.
    pub fn held(&self) -> usize {
        // SAFETY: the list is rooted, and each of its objects has two slots.
        let next = |object: &Object| unsafe { object.get(object.layout().first_slot()) }.object();
        std::iter::successors(self.roots.stack[0].object(), next).count()
    }

    /// Allocates an object and pushes it.
    pub fn push(&mut self, slots: usize, raw: usize) -> Object {
        let object = self.allocate(slots, raw).unwrap();
        self.roots.stack.push(Word::reference(object));
        object
    }

    /// The object in a slot of the stack.
    pub fn at(&self, index: usize) -> Object {
        self.roots.stack[index].object().unwrap()
    }

    pub fn collect(&mut self, kind: Collection) {
        self.heap.collect(kind, &mut self.roots);
    }

    pub fn verify(&mut self) -> Result<(), String> {
        self.heap.verify(&mut self.roots)
    }
}
