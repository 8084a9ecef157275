//! The global functions that belong to no larger area.

use super::definitions::native;
use super::scratch::with_scratch;
use super::show::message_of;
use crate::machine::Machine;
use crate::runtime::{Arguments, Builtin, Definition, Fault, Range, Result, Slot};

pub(super) static FIBER_METHODS: [Definition; 3] = [
    Definition { name: "resume", builtin: Builtin::Resume },
    Definition { name: "close", builtin: Builtin::PreludeMethod("FiberMethods", 0, 0) },
    native("done", 0, 0, done),
];

pub(super) fn type_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    with_scratch(machine, |machine, scratch| {
        scratch.text.push_str(machine.get(arguments.at(0)).type_name());
        scratch.finish(machine)
    })
}

pub(super) fn is_instance(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if let Some(class) = machine.get(arguments.at(1)).as_host_class() {
        let host = machine.get(arguments.at(0)).as_host();
        return Ok(machine.boolean(host.is_some_and(|host| host.key == class.key)));
    }
    if machine.get(arguments.at(1)).as_class().is_none() {
        return Err(machine.wrong_type(arguments, "a class", arguments.at(1)));
    }
    let is_instance = machine.is_instance(arguments.at(0), arguments.at(1))?;
    Ok(machine.boolean(is_instance))
}

pub(super) fn range(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let end = |index| machine.number_where(arguments, index, "a number", |end| !end.is_nan());
    let mut range = Range { start: 0.0, end: 0.0, step: 1.0 };
    if arguments.count() == 1 {
        range.end = end(0)?;
    } else {
        range.start = machine.number_where(arguments, 0, "a finite start", f64::is_finite)?;
        range.end = end(1)?;
    }
    if arguments.count() == 3 {
        let is_valid = |step: f64| step.is_finite() && step != 0.0;
        range.step = machine.number_where(arguments, 2, "a finite step other than 0", is_valid)?;
    }
    machine.range(range)
}

pub(super) fn assert(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.get(arguments.at(0)).is_truthy() {
        return Ok(machine.nil());
    }
    Err(match arguments.optional(1) {
        Some(message) => Fault::runtime(message_of(machine, message)?),
        None => Fault::runtime("Assertion failed."),
    })
}

pub(super) fn fiber(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if !machine.is_callable(arguments.at(0)) {
        return Err(machine.wrong_type(arguments, "a function", arguments.at(0)));
    }
    machine.fiber(arguments.at(0))
}

fn done(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let is_done = machine.is_fiber_done(arguments.this());
    Ok(machine.boolean(is_done))
}

pub(super) fn has_iterator(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.boolean(machine.has_member(arguments.at(0), "iterator")))
}
