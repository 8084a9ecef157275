//! The parts of a value, for a debugger to show as a tree. Finding them runs no script.

use std::convert::Infallible;
use std::ops::Range;

use super::variable::Home;
use super::{Stop, Variable};
use crate::embed::{Result, Value};
use crate::library;
use crate::machine::Machine;
use crate::runtime::descriptors::Entry;
use crate::runtime::object::Edge;
use crate::runtime::{Slot, Val, View};

/// How many parts a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Children {
    /// The count, which is 0 for a value with no parts.
    pub count: usize,
    /// Whether they are items or entries, which may be many, and not fields, captures or globals.
    pub are_indexed: bool,
}

impl Stop<'_> {
    /// How many parts `value` has.
    pub fn count_children(&mut self, value: &Value) -> Result<Children> {
        self.context.scoped(|context| {
            let value = context.push(value)?;
            let indexed = length(context.machine.get(value));
            let count = indexed.unwrap_or_else(|| push_members(context.machine, value).len());
            Ok(Children { count, are_indexed: indexed.is_some() })
        })
    }

    /// Those parts of `value` whose positions are in `range`: the items of a list or of bytes, the
    /// entries of a map, the fields of an instance, the captures of a closure or a class, the globals
    /// of a module, the receiver of a bound method, or the target of a weak reference.
    pub fn children(&mut self, value: &Value, range: Range<usize>) -> Result<Vec<Variable>> {
        self.context.scoped(|context| {
            let slot = context.push(value)?;
            let machine = &mut *context.machine;
            if length(machine.get(slot)).is_some() {
                let items = push_items(machine, slot, range).into_iter();
                return items.map(|(index, item)| indexed(machine, value, index, item)).collect();
            }
            let home = match machine.get(slot).view() {
                View::Instance(_) | View::Module(_) => Home::Member(value.clone()),
                _ => Home::None,
            };
            let members = push_members(machine, slot).into_iter().take(range.end).skip(range.start);
            members
                .map(|(name, member)| Variable::new(machine, name, member, home.clone()))
                .collect()
        })
    }
}

fn length(value: Val) -> Option<usize> {
    match value.view() {
        View::List(list) => Some(list.len()),
        View::Map(map) => Some(map.len()),
        View::Bytes(bytes) => Some(bytes.len()),
        _ => None,
    }
}

/// Pushes the index or key, and then the value, of each item of `collection` in `range`.
fn push_items(machine: &Machine, collection: Slot, range: Range<usize>) -> Vec<(Slot, Slot)> {
    let collection = machine.get(collection);
    let range = range.start..range.end.min(length(collection).unwrap_or(0));
    let number = |index: usize| machine.number(index as f64);
    match collection.view() {
        View::List(list) => {
            range.filter_map(|index| Some((number(index), list.get(index)?.push()))).collect()
        }
        View::Bytes(bytes) => {
            range.map(|index| (number(index), number(bytes[index].into()))).collect()
        }
        View::Map(map) => {
            let entries = map.iter().take(range.end).skip(range.start);
            entries.map(|(key, value)| (key.push(), value.push())).collect()
        }
        _ => Vec::new(),
    }
}

fn indexed(machine: &mut Machine, collection: &Value, index: Slot, item: Slot) -> Result<Variable> {
    let name = format!("[{}]", library::inspected(machine, index)?);
    let home = Home::Item { collection: collection.clone(), index: Value::hold(machine, index)? };
    Variable::new(machine, name, item, home)
}

/// Pushes the parts of a value that is not a collection, each with its name.
fn push_members(machine: &Machine, slot: Slot) -> Vec<(String, Slot)> {
    let value = machine.get(slot);
    if let Some(instance) = value.as_instance() {
        return instance.fields().map(|(name, field)| (name.to_owned(), field.push())).collect();
    }
    if let Some(target) = machine.weak_target(slot) {
        return vec![("target".to_owned(), target.push())];
    }
    if let Some((module, Entry::Module(_))) = value.descriptor().zip(value.entry()) {
        let globals = machine.push_globals(module).into_iter();
        return globals.map(|global| (global.name.to_string(), global.held)).collect();
    }
    let mut members = Vec::new();
    let Ok(()) = value.try_for_each_child(|edge, child| {
        let name = match edge {
            Edge::Capture(name) | Edge::ClassCapture { name, .. } => name.map(str::to_owned),
            Edge::Receiver => Some("this".to_owned()),
            Edge::HostSlot(index) => Some(format!("slot {index}")),
            _ => None,
        };
        members.extend(name.map(|name| (name, child.push())));
        Ok::<(), Infallible>(())
    });
    members
}
