//! The global functions that belong to no larger area.

use super::show::message_of;
use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::program::Key;
use crate::runtime::{Arguments, Fault, Range, Result, Slot};

builtins! {
    pub(super) static GLOBALS {
        /// Gives the text that print shows, or an instance's toString().
        str(value) -> String, Calls = Prelude;
        /// Gives the name of a value's type.
        type(value) -> String, Pure, Type = Native(type_of);
        /// Tells whether a value is an instance of a class, or of one that inherits from it.
        isInstance(value, class) -> Bool, Pure, IsInstance = Native(is_instance);
        /// Gives the numbers from a start (0) by a step (1) that come before an end.
        range(startOrEnd [, end, step]) -> Range, Pure, Range = Native(range);
        /// Raises an error if ok is false or nil.
        assert(ok [, message]) -> Nil, Validates = Native(assert);
        /// Gives what action() throws, and raises an error if it throws nothing.
        assertThrows(action) -> Any, Calls = Prelude;
        /// Gives an error to throw, with the fields message and trace.
        Error(message) -> Instance, Pure = Prelude;
        /// Gives a fiber that will call a function.
        Fiber(function) -> Fiber, Pure = Native(fiber);
        /// Suspends the running fiber, and gives the value of the next resume.
        yield([value]) -> Any, Calls, Yield = Yield;
    }

    pub(super) static FIBER_METHODS {
        /// Runs the fiber, and gives what it yields or returns.
        resume([value]) -> Any, Calls, Resume = Resume;
        /// Finishes the fiber, and runs its finally blocks.
        close() -> Nil, Calls = PreludeMethod("FiberMethods");
        /// Tells whether the fiber has returned, failed or been closed.
        done() -> Bool, Pure = Native(done);
    }

    pub(super) static PRIVATE {
        /// Calls the first item of a list, with the other items as arguments.
        _apply(call) -> Any, Calls = Native(|machine, arguments| machine.apply(arguments));
        /// Tells whether a value has a member named iterator.
        _hasIterator(value) -> Bool, Pure = Native(has_iterator);
        /// Raises the error of assertThrows unless a value can be called with no arguments.
        _expectAction(value) -> Nil, Validates = Native(expect_action);
        /// Unwinds a suspended fiber.
        _close(fiber) -> Any, Calls = Close;
    }
}

fn expect_action(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let action = arguments.at(0);
    if machine.takes_count(action, 0) {
        return Ok(machine.nil());
    }
    let described = machine.get(action).described();
    let got = if machine.is_callable(action) { "one that needs arguments" } else { &described };
    Err(Fault::runtime(format!("assertThrows() expects a function, not {got}.")))
}

fn type_of(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    match machine.get(arguments.at(0)).fixed_type_name() {
        Ok(name) => {
            let root = machine.made(Key::TypeName(name), |runtime| runtime.text(name))?;
            Ok(machine.root_value(root).push())
        }
        Err(host) => {
            let name = host.name.to_string();
            machine.text(&name)
        }
    }
}

impl Machine {
    /// Whether `value` is an instance of a script's class or a host's, if `class` is either.
    pub(crate) fn is_instance_of_any_class(
        &mut self,
        value: Slot,
        class: Slot,
    ) -> Result<Option<bool>> {
        if let Some(class) = self.get(class).as_host_class() {
            return Ok(Some(self.get(value).as_host().is_some_and(|host| host.key == class.key)));
        }
        if self.get(class).as_class().is_none() {
            return Ok(None);
        }
        self.is_instance(value, class).map(Some)
    }
}

fn is_instance(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    match machine.is_instance_of_any_class(arguments.at(0), arguments.at(1))? {
        Some(is_instance) => Ok(machine.boolean(is_instance)),
        None => Err(machine.wrong_type(arguments, "a class", arguments.at(1))),
    }
}

fn range(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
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

fn assert(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if machine.get(arguments.at(0)).is_truthy() {
        return Ok(machine.nil());
    }
    Err(match arguments.optional(1) {
        Some(message) => Fault::runtime(message_of(machine, message)?),
        None => Fault::runtime("Assertion failed."),
    })
}

fn fiber(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    if !machine.is_callable(arguments.at(0)) {
        return Err(machine.wrong_type(arguments, "a function", arguments.at(0)));
    }
    machine.fiber(arguments.at(0))
}

fn done(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let is_done = machine.is_fiber_done(arguments.this());
    Ok(machine.boolean(is_done))
}

fn has_iterator(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    Ok(machine.boolean(machine.has_member(arguments.at(0), "iterator")))
}
