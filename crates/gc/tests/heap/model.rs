//! Random programs, run on a heap and on a plain model that never frees anything.

use std::collections::HashMap;
use std::rc::Rc;

use cheney_gc::{Collection, Collector, Config, CopyOrder, Heap, Root, Value, View};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::fixture::*;

#[derive(Clone, Debug)]
enum Operation {
    Allocate {
        slots: usize,
        bytes: usize,
        first: Index,
    },
    AllocateWeak(Index),
    AllocateHost,
    Link {
        holder: Index,
        slot: Index,
        target: Index,
    },
    Number {
        holder: Index,
        slot: Index,
        number: i32,
    },
    /// Roots what a slot or a weak reference refers to.
    Load {
        holder: Index,
        slot: Index,
    },
    Hash(Index),
    Scribble(Index, u8),
    Unroot(Index),
    Collect(Collection),
}

fn operations() -> impl Strategy<Value = Operation> {
    let index = any::<Index>;
    // Either side of the longest short object and, under the limit below, of the least large one.
    let slots = prop_oneof![12 => 0..5usize, 1 => 125..129usize];
    let bytes = prop_oneof![12 => Just(0), 6 => 0..40usize, 1 => 65_480..65_560usize];
    prop_oneof![
        6 => (slots, bytes, index())
            .prop_map(|(slots, bytes, first)| Operation::Allocate { slots, bytes, first }),
        1 => index().prop_map(Operation::AllocateWeak),
        1 => Just(Operation::AllocateHost),
        6 => (index(), index(), index())
            .prop_map(|(holder, slot, target)| Operation::Link { holder, slot, target }),
        1 => (index(), index(), any::<i32>())
            .prop_map(|(holder, slot, number)| Operation::Number { holder, slot, number }),
        2 => (index(), index()).prop_map(|(holder, slot)| Operation::Load { holder, slot }),
        1 => index().prop_map(Operation::Hash),
        1 => (index(), any::<u8>()).prop_map(|(object, byte)| Operation::Scribble(object, byte)),
        7 => index().prop_map(Operation::Unroot),
        2 => select(&[Collection::Minor, Collection::Major, Collection::Step, Collection::Step][..]).prop_map(Operation::Collect),
    ]
}

/// An object of the model. Its number is the tag of its twin in the heap.
#[derive(Default)]
struct Node {
    slots: Vec<Value<u16>>,
    bytes: Vec<u8>,
    target: Option<u16>,
    host: Option<Rc<()>>,
    hash: Option<u32>,
}

impl Node {
    fn size(&self) -> usize {
        let hidden = if self.target.is_some() || self.host.is_some() { 8 } else { 0 };
        let raw = hidden + self.bytes.len().next_multiple_of(8);
        let long = raw > 0 || self.slots.len() > 126;
        8 * (1 + usize::from(long) + self.slots.len()) + raw
    }
}

struct Twins {
    heap: Heap,
    nodes: Vec<Node>,
    /// Never empty.
    roots: Vec<(Root, u16)>,
}

impl Twins {
    fn new(config: Config) -> Twins {
        let mut heap = heap(config);
        let roots = vec![(node(&mut heap, &[]), 0)];
        Twins { heap, nodes: vec![Node::default()], roots }
    }

    fn run(&mut self, operation: Operation) {
        let tag = self.nodes.len() as u16;
        match operation {
            Operation::Allocate { slots, bytes, first } => {
                let first = first.get(&self.roots);
                let mut values = vec![Value::Nil; slots];
                values.iter_mut().take(1).for_each(|value| *value = Value::Object(first));
                let bytes = Vec::from_iter((0..bytes).map(|at| (at + usize::from(tag)) as u8));
                let roots = Vec::from_iter(values.iter().map(|value| value.map(|twin| &twin.0)));
                let root = self.heap.allocate(tag, &roots, &bytes).unwrap();
                let slots = values.iter().map(|value| value.map(|twin| twin.1)).collect();
                self.add(root, Node { slots, bytes, ..Node::default() });
            }
            Operation::AllocateWeak(target) => {
                let (target, number) = target.get(&self.roots).clone();
                let root = self.heap.allocate_weak(tag, &target).unwrap();
                self.add(root, Node { target: Some(number), ..Node::default() });
            }
            Operation::AllocateHost => {
                let host = Rc::new(());
                let root = self.heap.allocate_host(tag, host.clone(), 0).unwrap();
                self.add(root, Node { host: Some(host), ..Node::default() });
            }
            Operation::Link { holder, slot, target } => {
                self.set(holder, slot, Value::Object(target.get(&self.roots).clone()));
            }
            Operation::Number { holder, slot, number } => {
                self.set(holder, slot, Value::Int(number))
            }
            Operation::Load { holder, slot } => self.load(holder, slot),
            Operation::Hash(object) => {
                let (root, number) = object.get(&self.roots);
                let hash = self.heap.view(root).unwrap().identity_hash();
                self.nodes[usize::from(*number)].hash.get_or_insert(hash);
            }
            Operation::Scribble(object, byte) => {
                let (root, number) = object.get(&self.roots);
                self.heap.bytes_mut(root).unwrap().fill(byte);
                self.nodes[usize::from(*number)].bytes.fill(byte);
            }
            Operation::Unroot(_) if self.roots.len() == 1 => {}
            Operation::Unroot(root) => drop(self.roots.swap_remove(root.index(self.roots.len()))),
            Operation::Collect(kind) => {
                self.heap.collect(kind);
                self.compare(kind == Collection::Major);
            }
        }
    }

    fn add(&mut self, root: Root, node: Node) {
        self.roots.push((root, self.nodes.len() as u16));
        self.nodes.push(node);
    }

    fn set(&mut self, holder: Index, slot: Index, value: Value<(Root, u16)>) {
        let (root, number) = holder.get(&self.roots);
        let slots = &mut self.nodes[usize::from(*number)].slots;
        if !slots.is_empty() {
            let slot = slot.index(slots.len());
            self.heap.set(root, slot, value.as_ref().map(|twin| &twin.0)).unwrap();
            slots[slot] = value.map(|twin| twin.1);
        }
    }

    fn load(&mut self, holder: Index, slot: Index) {
        let (root, number) = holder.get(&self.roots);
        let (view, node) = (self.heap.view(root).unwrap(), &self.nodes[usize::from(*number)]);
        let loaded = if node.slots.is_empty() {
            view.target().zip(node.target)
        } else {
            let slot = slot.index(node.slots.len());
            view.get(slot).unwrap().object().zip(node.slots[slot].object())
        };
        self.roots.extend(loaded.map(|(view, number)| (view.root(), number)));
    }

    /// Checks that the two graphs are the same, and gives the twin of each reachable node.
    fn walk(&self) -> HashMap<u16, View<'_>> {
        let twin = |(root, number): &(Root, u16)| (self.heap.view(root).unwrap(), *number);
        let mut pending = Vec::from_iter(self.roots.iter().map(twin));
        let mut twins = HashMap::new();
        while let Some((view, number)) = pending.pop() {
            assert_eq!(view.tag(), number);
            if let Some(earlier) = twins.insert(number, view) {
                assert_eq!(earlier, view, "an object was copied twice");
                continue;
            }
            let node = &self.nodes[usize::from(number)];
            assert_eq!(Vec::from_iter(view.slots().map(|slot| slot.map(View::tag))), node.slots);
            assert!(view.bytes() == node.bytes);
            assert!(node.hash.is_none_or(|hash| hash == view.identity_hash()));
            assert_eq!(view.host().map(Rc::<()>::as_ptr), node.host.as_ref().map(Rc::as_ptr));
            pending.extend(view.slots().filter_map(Value::object).map(|to| (to, to.tag())));
        }
        twins
    }

    /// After a major collection the heap must also hold nothing else.
    fn compare(&self, exact: bool) {
        let twins = self.walk();
        let mut size = 0;
        for (number, node) in (0..).zip(&self.nodes) {
            if let Some(view) = twins.get(&number) {
                size += node.size();
                let target = node.target.and_then(|target| twins.get(&target).copied());
                if exact || target.is_some() {
                    assert_eq!(view.target(), target);
                }
            } else if let Some(host) = node.host.as_ref().filter(|_| exact) {
                assert_eq!(Rc::strong_count(host), 1);
            }
        }
        let in_use = self.heap.stats().in_use;
        assert!(if exact { in_use == size } else { in_use >= size }, "{in_use} for {size}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_kind_of_heap_agrees_with_the_model(program in prop::collection::vec(operations(), 0..250)) {
        for collector in [Collector::Adaptive, Collector::Generational, Collector::Semispace, Collector::Fixed(3 * MIB), Collector::Incremental] {
            for order in [CopyOrder::BreadthFirst, CopyOrder::DepthFirst] {
                for (stress, verify) in [(0, false), (0, true), (1, false), (3, true)] {
                    let mut config = limited(collector, 4 * MIB);
                    (config.order, config.stress, config.verify) = (order, stress, verify);
                    config.steps_after = (collector == Collector::Adaptive).then_some(program.len() as u64 % 16);
                    config.max_pause = std::time::Duration::ZERO;
                    let mut twins = Twins::new(config);
                    program.iter().for_each(|operation| twins.run(operation.clone()));
                    twins.compare(false);
                    twins.run(Operation::Collect(Collection::Major));
                }
            }
        }
    }
}
