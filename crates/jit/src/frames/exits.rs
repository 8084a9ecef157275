//! Turns a snapshot into the recipe that the VM follows at a side exit.
//!
//! The machine code of a side exit only saves the values that are in registers, unboxed. The VM
//! boxes them, materialises objects and pushes frames, so exits are small and quick to compile.

use cheney_layout::value;

use crate::ir::{Constant, Graph, Op, Snapshot, Type, Value};
use crate::{Exit, Representation, Source};

/// Returns the recipe, and the values that the machine code must save.
pub fn plan(graph: &Graph, snapshot: &Snapshot, homes: &[Option<Value>]) -> (Exit, Vec<Value>) {
    let mut exit = Exit { owed: snapshot.owed, ..Exit::default() };
    let mut saved = Vec::new();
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
    for object in &snapshot.virtuals {
        exit.objects.push((object.header, object.slots.iter().copied().map(&mut source).collect()));
    }
    for &(slot, value) in &snapshot.slots {
        if homes[slot as usize] != Some(graph.origin(value)) {
            exit.slots.push((slot, source(value)));
        }
    }
    (exit, saved)
}

/// Adds a value to `saved` unless it is there already, and returns its slot.
pub fn save(
    graph: &Graph,
    value: Value,
    saved: &mut Vec<Value>,
    held: &mut Vec<Representation>,
) -> u32 {
    let index = saved.iter().position(|&other| other == value).unwrap_or_else(|| {
        saved.push(value);
        held.push(match graph[value].of_type {
            Type::Object => Representation::Object,
            Type::Int => Representation::Int,
            Type::Bool => Representation::Bool,
            Type::Char => Representation::Char,
            Type::Word | Type::Float | Type::None => Representation::Word,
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
        Constant::Char(code) => Source::Handle(code.into()),
        Constant::Handle(handle) => Source::Handle(handle),
    }
}
