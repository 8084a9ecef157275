//! Small graphs for the passes' tests.

use cheney_layout::kind;
use cheney_slots::Arithmetic;

use super::{
    BlockId, Constant, End, Frame, Graph, Interval, Op, Snapshot, SnapshotId, Type, Value,
};
use crate::passes::Pass;
use crate::{Options, Site};

pub struct Fixture {
    pub graph: Graph,
    block: BlockId,
}

impl Fixture {
    /// A graph that starts by reading two slots, `v0` and `v1`.
    pub fn new() -> (Fixture, Value, Value) {
        let mut graph = Graph::default();
        let block = graph.add_block();
        graph.extent = 4;
        let mut fixture = Fixture { graph, block };
        let [first, second] = [0, 1].map(|slot| fixture.add(Op::Slot(slot), Type::Word, &[]));
        fixture.snapshot(&[first, second], 0);
        (fixture, first, second)
    }

    /// Gives later instructions a snapshot with these slots.
    pub fn snapshot(&mut self, slots: &[Value], owed: u32) {
        let frames = [Frame { site: Site::NOWHERE, base: 0 }][..].into();
        let slots = (0..).zip(slots.iter().copied()).collect();
        self.graph.snapshots.push(Snapshot { frames, slots, virtuals: Vec::new(), owed });
    }

    pub fn add(&mut self, op: Op, of_type: Type, args: &[Value]) -> Value {
        let value = self.graph.add(op, of_type, args, Site::NOWHERE);
        self.graph[value].snapshot =
            self.graph.snapshots.len().checked_sub(1).map(|last| SnapshotId(last as u32));
        self.graph[self.block].body.push(value);
        value
    }

    /// An instruction whose result was seen to be a small whole number.
    pub fn whole(&mut self, op: Op, of_type: Type, args: &[Value]) -> Value {
        let value = self.add(op, of_type, args);
        self.graph[value].interval = Some(Interval::NATURAL);
        value
    }

    pub fn number(&mut self, value: Value) -> Value {
        self.whole(Op::NUMBER_NOT_NAN, Type::Float, &[value])
    }

    pub fn sum(&mut self, of_type: Type, left: Value, right: Value) -> Value {
        self.whole(Op::Arithmetic(Arithmetic::Add), of_type, &[left, right])
    }

    pub fn list(&mut self, value: Value) -> Value {
        let lists = self.graph.set(&[kind::LIST], false);
        self.add(Op::Check(lists), Type::Object, &[value])
    }

    pub fn float(&mut self, number: f64) -> Value {
        self.graph.constant(Constant::Float(number.to_bits()))
    }

    pub fn int(&mut self, number: i64) -> Value {
        self.graph.constant(Constant::Int(number))
    }

    /// Ends the graph with an endless loop that carries one value, of the first's type.
    pub fn repeat(&mut self, first: Value, body: impl FnOnce(&mut Fixture, Value) -> Value) {
        self.add(Op::BeforeLoop, Type::None, &[]);
        let head = self.graph.add_block();
        let phi = self.graph.add(Op::Phi, self.graph[first].of_type, &[], Site::NOWHERE);
        self.graph[head].phis.push(phi);
        self.graph[self.block].end = End::Jump { to: head, args: vec![first], paid: 0 };
        self.block = head;
        let next = body(self, phi);
        self.graph[head].end = End::Jump { to: head, args: vec![next], paid: 0 };
    }

    pub fn finish(&mut self, value: Value) {
        self.graph[self.block].end = End::Return { value, paid: 0 };
    }

    /// Runs a pass, and verifies its result.
    pub fn after(mut self, pass: Pass) -> Fixture {
        let flow = self.graph.flow();
        pass(&mut self.graph, &flow, Options { has_nursery: true, ..Options::default() });
        assert_eq!(super::verify(&self.graph), Ok(()));
        self
    }

    /// Compares the text form, without the two slots and the snapshots.
    pub fn expect(&self, lines: &[&str]) {
        let text = self.graph.to_string();
        let code =
            text.lines().skip(1).filter(|line| !line.starts_with('s') && !line.contains("= Slot("));
        assert_eq!(code.map(str::trim).collect::<Vec<_>>(), lines);
    }
}
