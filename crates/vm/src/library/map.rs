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
        remove(key) -> Any, Mutates = Native(remove);
        /// Removes every entry.
        clear() -> Nil, Mutates = Native(clear);
        /// Gives a new list of the keys, in the order of insertion.
        keys() -> List, Pure =
            Native(|machine, arguments| column(machine, arguments, |(key, _)| key));
        /// Gives a new list of the values, in the order of insertion.
        values() -> List, Pure =
            Native(|machine, arguments| column(machine, arguments, |(_, value)| value));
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
