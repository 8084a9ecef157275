//! The methods of maps.

use super::definitions::native;
use crate::machine::Machine;
use crate::runtime::{Arguments, Definition, Result, Slot, Val};

pub(super) static METHODS: [Definition; 7] = [
    native("len", 0, 0, len),
    native("has", 1, 1, has),
    native("get", 1, 2, get),
    native("remove", 1, 1, remove),
    native("clear", 0, 0, clear),
    native("keys", 0, 0, |machine, arguments| column(machine, arguments, |(key, _)| key)),
    native("values", 0, 0, |machine, arguments| column(machine, arguments, |(_, value)| value)),
];

fn len(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.number(machine.map_at(arguments.this()).len() as f64))
}

fn has(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let value = machine.map_get(arguments.this(), arguments.at(0))?;
    Ok(machine.boolean(value.is_some()))
}

fn get(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let value = machine.map_get(arguments.this(), arguments.at(0))?;
    Ok(value.or(arguments.optional(1)).unwrap_or_else(|| machine.nil()))
}

fn remove(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.map_remove(arguments.this(), arguments.at(0))?.unwrap_or_else(|| machine.nil()))
}

fn clear(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    machine.map_clear(arguments.this());
    Ok(machine.nil())
}

/// Pushes a list of one side of each entry.
fn column(
    machine: &mut Machine,
    arguments: Arguments,
    side: impl for<'m> Fn((Val<'m>, Val<'m>)) -> Val<'m>,
) -> Result<Slot> {
    let map = machine.map_at(arguments.this());
    let (positions, length) = (map.positions(), map.len());
    machine.spend_on_values(positions.len())?;
    let list = machine.list(length)?;
    for position in positions {
        if let Some(entry) = machine.map_at(arguments.this()).entry(position) {
            machine.move_to_list(list, side(entry).push())?;
        }
    }
    Ok(list)
}
