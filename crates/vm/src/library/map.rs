//! The methods of maps.

use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot, Val};

builtins! {
    pub(super) static METHODS {
        /// Gives the number of entries.
        len() -> Number, Pure, Length = Native(len);
        /// Tells whether the key is there, even with the value nil.
        has(key) -> Bool, Pure, Has = Native(has);
        /// Gives the key's value, or the default if the key is not there.
        get(key [, default]) -> Any, Pure, Get = Native(get);
        /// Removes an entry and gives its value, or nil.
        remove(key) -> Any, Edits = Native(remove);
        /// Removes every entry.
        clear() -> Nil, Edits = Native(clear);
        /// Gives a new list of the keys, in the order of insertion.
        keys() -> List, Pure =
            Native(|machine, arguments| column(machine, arguments, |(key, _)| key));
        /// Gives a new list of the values, in the order of insertion.
        values() -> List, Pure =
            Native(|machine, arguments| column(machine, arguments, |(_, value)| value));
        /// Gives a new list of a [key, value] pair for each entry.
        entries() -> List, Pure = Native(entries);
        /// Gives a new map with the same keys and values.
        copy() -> Map, Pure = Native(copy);
        /// Gives the key's value, after storing make() if the key is not there.
        getOrAdd(key, make) -> Any, Calls = PreludeMethod("MapMethods");
    }
}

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

fn entries(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let list = machine.runtime.list(machine.map_at(arguments.this()).len())?;
    for_each_entry(machine, arguments.this(), |machine, key, _| {
        let pair = machine.list_of_slots(key)?;
        machine.list_push(list, pair)
    })?;
    Ok(list)
}

fn copy(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let copy = machine.runtime.map(machine.map_at(arguments.this()).len())?;
    for_each_entry(machine, arguments.this(), |machine, key, value| {
        machine.map_set(copy, key, value)
    })?;
    Ok(copy)
}

/// Calls `action` with each key and value in the two topmost slots, for a unit of fuel each.
fn for_each_entry(
    machine: &mut Machine,
    map: Slot,
    action: impl Fn(&mut Machine, Slot, Slot) -> Result<()>,
) -> Result<()> {
    let positions = machine.map_at(map).positions();
    machine.spend_on_values(positions.len())?;
    for position in positions {
        let Some((key, value)) = machine.map_at(map).entry(position) else { continue };
        let (key, value) = (key.push(), value.push());
        machine.spend(1)?;
        action(machine, key, value)?;
        machine.pop_to(key);
    }
    Ok(())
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
