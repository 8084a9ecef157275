//! The global functions that look into instances and errors.

use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::{Arguments, Instance, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Gives a new map of an instance's fields, in the order in which they were added.
        fields(instance) -> Map, Pure = Native(fields);
        /// Tells whether an instance has a field.
        hasField(instance, name) -> Bool, Pure, HasField = Native(has_field);
        /// Gives an instance's class.
        classOf(instance) -> Class, Pure = Native(class_of);
        /// Gives an error's trace as a list of maps, innermost call first.
        callsOf(error) -> List, Pure = Native(calls_of);
    }
}

fn instance_argument(machine: &Machine, arguments: Arguments) -> Result<Instance<'_>> {
    let slot = arguments.at(0);
    machine
        .get(slot)
        .as_instance()
        .ok_or_else(|| machine.wrong_type(arguments, "an instance", slot))
}

fn fields(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let count = instance_argument(machine, arguments)?.fields().count();
    machine.spend(count)?;
    let (map, mut position) = (machine.map(count)?, 0);
    while let Some((name, value)) = instance_argument(machine, arguments)?.field_from(&mut position)
    {
        let (name, value) = (name.to_owned(), value.push());
        let name = machine.text(&name)?;
        machine.map_set(map, name, value)?;
        machine.pop_to(value);
        position += 1;
    }
    Ok(map)
}

fn has_field(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let instance = instance_argument(machine, arguments)?;
    let name = machine.text_argument(arguments, 1)?.as_str();
    let has_it = instance.field(name).is_some();
    machine.runtime.spend_on_bytes(name.len())?;
    Ok(machine.boolean(has_it))
}

fn class_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.class_value(instance_argument(machine, arguments)?.class()).push())
}

fn calls_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if !machine.is_error(arguments.at(0))? {
        return Err(machine.wrong_type(arguments, "an Error", arguments.at(0)));
    }
    let frames = Vec::from_iter(machine.trace_of(arguments.at(0)).unwrap_or_default().frames());
    machine.spend(3 * frames.len())?;
    let calls = machine.list(frames.len())?;
    for frame in frames {
        let call = machine.map(3)?;
        let file = machine.text(&frame.module().name)?;
        let line = machine.count_or_nil(frame.position().map(|position| position.line as usize));
        let function = match frame.function() {
            Some(name) => machine.text(name)?,
            None => machine.nil(),
        };
        for (key, value) in [("file", file), ("line", line), ("function", function)] {
            let key = machine.text(key)?;
            machine.map_set(call, key, value)?;
        }
        machine.move_to_list(calls, call)?;
    }
    Ok(calls)
}
