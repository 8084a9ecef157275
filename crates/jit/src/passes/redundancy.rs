//! Global value numbering. It removes repeated guards, arithmetic and loads, forwards stores to
//! loads, and drops needless conversions.
//!
//! Each area of memory has a *version*, which changes whenever the area may have been written. A
//! load equals an earlier one only if both read the same version.

use cheney_slots::Arithmetic;
use foldhash::HashMap;

use super::loop_writes;
use crate::ir::{Area, BlockId, Constant, Graph, Interval, Op, Replacements, Type, Value, Values};
use crate::{Flow, Options};

#[derive(Clone, Default, PartialEq)]
struct Versions {
    /// The version of each area that `written` does not list.
    rest: u32,
    written: Vec<(Area, u32)>,
}

impl Versions {
    fn of(&self, area: Area) -> u32 {
        self.written.iter().find(|(own, _)| *own == area).map_or(self.rest, |&(_, version)| version)
    }

    fn set(&mut self, area: Area, version: u32) {
        self.written.retain(|(own, _)| *own != area);
        self.written.push((area, version));
    }
}

/// All that an instruction's result depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key(Op, Type, Values, Option<Interval>, u32);

pub fn run(graph: &mut Graph, flow: &Flow, _: Options) {
    let (writes, predecessors) = (loop_writes(graph, flow), graph.predecessors());
    let mut at_end: Vec<Option<Versions>> = vec![None; graph.blocks.len()];
    let mut known: HashMap<Key, (Value, u32)> = HashMap::default();
    let (mut replacements, mut last_version) = (Replacements::default(), 0);
    let mut fresh = || {
        last_version += 1;
        last_version
    };
    for &block in flow.order() {
        let before =
            predecessors[block as usize].iter().filter_map(|from| at_end[from.0 as usize].as_ref());
        let mut versions = join(before, fresh());
        if writes[block as usize].flushes_frames {
            versions = Versions { rest: fresh(), written: Vec::new() };
        }
        writes[block as usize].areas.iter().for_each(|&area| versions.set(area, fresh()));

        for value in graph[BlockId(block)].body.clone() {
            graph[value].args.iter_mut().for_each(|arg| *arg = replacements.of(*arg));
            let op = graph[value].op;
            if op.flushes_frames() {
                versions = Versions { rest: fresh(), written: Vec::new() };
            } else if !op.writes().is_empty() {
                let version = fresh();
                op.writes().into_iter().for_each(|area| versions.set(area, version));
                if let Some((load, loaded)) = stored(graph, value, version) {
                    known.insert(load, (loaded, block));
                }
            } else if let Some(simpler) = simplify(graph, value) {
                replacements.add(value, simpler);
            } else if !op.is_pinned() {
                let key = key_of(graph, value, &versions);
                match known.get(&key).filter(|&&(_, at)| flow.dominates(at, block)) {
                    Some(&(earlier, _)) => replacements.add(value, earlier),
                    None => drop(known.insert(key, (value, block))),
                }
            }
        }
        at_end[block as usize] = Some(versions);
    }
    graph.replace(&replacements);
}

/// The versions where paths meet. An area on which they differ gets a new one.
fn join<'a>(mut paths: impl Iterator<Item = &'a Versions>, new: u32) -> Versions {
    let mut joined = paths.next().cloned().unwrap_or_default();
    for path in paths {
        if path.rest != joined.rest {
            return Versions { rest: new, written: Vec::new() };
        }
        for (area, _) in [&joined.written[..], &path.written].concat() {
            if joined.of(area) != path.of(area) {
                joined.set(area, new);
            }
        }
    }
    joined
}

fn key_of(graph: &Graph, value: Value, versions: &Versions) -> Key {
    let instruction = &graph[value];
    let op = instruction.op;
    // A call may collect, and only slots are reloaded. So no other reference may be reused across one.
    let lasts_until_a_call = instruction.of_type.may_move() && !op.is_conversion();
    let area = op.reads().or(lasts_until_a_call.then_some(Area::Fixed));
    let checked = instruction.interval.filter(|_| op == Op::Integer);
    let version = area.map_or(0, |area| versions.of(area));
    Key(op, instruction.of_type, Values::from_slice(&instruction.args), checked, version)
}

/// The load that would find what a store has just stored, and that value.
fn stored(graph: &Graph, store: Value, version: u32) -> Option<(Key, Value)> {
    let load = match graph[store].op {
        Op::Store(word, area) => Op::Load(word, area),
        Op::SetItem(word, area) => Op::Item(word, area),
        Op::SetGlobal(handle) => Op::Global(handle),
        _ => return None,
    };
    let (&value, place) = graph[store].args.split_last()?;
    Some((Key(load, Type::Word, place.into(), None, version), value))
}

/// A value that is the same as an instruction's result, and needs no work.
fn simplify(graph: &Graph, value: Value) -> Option<Value> {
    let (instruction, &first) = (&graph[value], graph[value].args.first()?);
    let is_int = |value, number| graph.as_constant(value) == Some(Constant::Int(number));
    match (instruction.op, graph[first].of_type, &instruction.args[..]) {
        (Op::Character, Type::Char, _) | (Op::Address, Type::Object, _) => Some(first),
        (Op::Check(set), ..) if !set.may_change => match graph[first].op {
            Op::New(header) => graph[set].contains(&header).then_some(first),
            other => (other == instruction.op).then_some(first),
        },
        (Op::Count, ..) if graph[first].op == Op::Raw => Some(graph[first].args[0]),
        (Op::Arithmetic(Arithmetic::Add), Type::Int, &[zero, other] | &[other, zero])
            if instruction.of_type == Type::Int && is_int(zero, 0) =>
        {
            Some(other)
        }
        (Op::Arithmetic(Arithmetic::Subtract), Type::Int, &[_, zero])
            if instruction.of_type == Type::Int && is_int(zero, 0) =>
        {
            Some(first)
        }
        // A range over a list's positions has the list's length.
        (Op::Max, Type::Int, &[_, zero])
            if instruction.of_type == Type::Int
                && graph[first].op == Op::Count
                && is_int(zero, 0) =>
        {
            Some(first)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use cheney_layout::object::WordIndex;

    use super::*;
    use crate::ir::Preserved;
    use crate::ir::fixture::Fixture;

    #[test]
    fn a_check_is_made_once_and_a_load_finds_what_was_stored() {
        let (mut unit, first, second) = Fixture::new();
        let list = unit.list(first);
        unit.add(Op::Store(WordIndex(1), Area::Field(1)), Type::None, &[list, second]);
        unit.add(Op::Store(WordIndex(2), Area::Field(2)), Type::None, &[list, first]);
        let again = unit.list(first);
        let found = unit.add(Op::Load(WordIndex(1), Area::Field(1)), Type::Word, &[again]);
        unit.finish(found);
        unit.after(run).expect(&[
            "v2: Object = Check[305] v0 @s0",
            "Store(1, Field(1)) v2, v1",
            "Store(2, Field(2)) v2, v0",
            "return v1",
        ]);
    }

    #[test]
    fn a_store_to_another_object_may_be_to_the_same_one() {
        let (mut unit, first, second) = Fixture::new();
        let (one, other) = (unit.list(first), unit.list(second));
        unit.add(Op::Load(WordIndex(1), Area::Boxes), Type::Word, &[one]);
        unit.add(Op::Store(WordIndex(1), Area::Boxes), Type::None, &[other, first]);
        let found = unit.add(Op::Load(WordIndex(1), Area::Boxes), Type::Word, &[one]);
        unit.finish(found);
        unit.after(run).expect(&[
            "v2: Object = Check[305] v0 @s0",
            "v3: Object = Check[305] v1 @s0",
            "v4: Word = Load(1, Boxes) v2",
            "Store(1, Boxes) v3, v0",
            "v6: Word = Load(1, Boxes) v2",
            "return v6",
        ]);
    }

    #[test]
    fn after_a_call_even_what_never_changes_is_read_again() {
        let (mut unit, first, _) = Fixture::new();
        let list = unit.list(first);
        unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[list]);
        unit.add(
            Op::RuntimeCall {
                preserved: Preserved { below: 2, target: None },
                service: crate::ir::Service::Operation,
            },
            Type::None,
            &[],
        );
        let found = unit.add(Op::Load(WordIndex(1), Area::Fixed), Type::Word, &[list]);
        unit.finish(found);
        unit.after(run).expect(&[
            "v2: Object = Check[305] v0 @s0",
            "v3: Word = Load(1, Fixed) v2",
            "RuntimeCall @s0",
            "v5: Word = Load(1, Fixed) v2",
            "return v5",
        ]);
    }
}
