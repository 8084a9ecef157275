//! From a snapshot to the map that the VM follows at an exit.
//!
//! The code of an exit only saves the values that are in registers, just as they are held. Boxing
//! them, making objects and pushing frames is left to the VM, so exits are small and quick to compile.

use cheney_layout::value;

use crate::ir::{Constant, Graph, Op, Snapshot, Type, Value};
use crate::{Exit, Held, Source};

/// Gives the map, and the values to save.
pub fn plan(graph: &Graph, snapshot: &Snapshot, homes: &[Option<Value>]) -> (Exit, Vec<Value>) {
    let (mut exit, mut saved) = (Exit { owed: snapshot.owed, ..Exit::default() }, Vec::new());
    exit.frames = snapshot.frames.iter().map(|frame| (frame.site, frame.base)).collect();
    let mut source = |value: Value| {
        let origin = graph.origin(value);
        match (graph[origin].op, homes.iter().position(|&held| held == Some(origin))) {
            (Op::Constant(constant), _) => of_constant(constant),
            (Op::Virtual, _) => {
                let index = snapshot.virtuals.iter().position(|object| object.name == value);
                Source::Object(index.expect("a snapshot has the objects that it names") as u32)
            }
            (_, Some(home)) => Source::Slot(home as u32),
            (_, None) => Source::Slot(save(graph, value, &mut saved, &mut exit.saved)),
        }
    };
    let objects = snapshot.virtuals.iter();
    exit.objects =
        objects.map(|it| (it.header, it.slots.iter().map(|&it| source(it)).collect())).collect();
    let unwritten =
        snapshot.slots.iter().filter(|&&(slot, it)| homes[slot as usize] != Some(graph.origin(it)));
    exit.slots = unwritten.map(|&(slot, value)| (slot, source(value))).collect();
    (exit, saved)
}

/// Adds a value to those that are saved unless it is there, and gives its slot.
pub fn save(graph: &Graph, value: Value, saved: &mut Vec<Value>, held: &mut Vec<Held>) -> u32 {
    let index = saved.iter().position(|&other| other == value).unwrap_or_else(|| {
        saved.push(value);
        held.push(match graph[value].of_type {
            Type::Object => Held::Object,
            Type::Int => Held::Int,
            Type::Bool => Held::Bool,
            Type::Char => Held::Char,
            Type::Word | Type::Float | Type::None => Held::Word,
        });
        saved.len() - 1
    });
    graph.extent + index as u32
}

pub fn of_constant(constant: Constant) -> Source {
    match constant {
        Constant::Word(bits) | Constant::Float(bits) => Source::Word(bits),
        Constant::Int(number) => Source::Word((number as f64).to_bits()),
        Constant::Bool(truth) => Source::Word(value::boolean(truth)),
        Constant::Char(code) => Source::Cell(code.into()),
        Constant::Cell(cell) => Source::Cell(cell),
    }
}
