//! Reading and assigning the variables of a stopped program.

use super::{FrameId, Stop};
use crate::embed::{Result, Value};
use crate::machine::Machine;
use crate::runtime::{Fault, Slot};

/// A kind of variable that a frame can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// `this`, the parameters and the locals, but for those that are shadowed.
    Locals,
    /// The variables of enclosing functions that the function uses. It keeps no others.
    Captures,
    /// The globals that the function's file has defined so far.
    Globals,
}

/// A variable, or a part of a value, as it was when it was read.
#[derive(Clone, Debug)]
pub struct Variable {
    pub(super) name: String,
    pub(super) value: Value,
    pub(super) home: Home,
}

/// Where to store in order to assign a [`Variable`].
#[derive(Clone, Debug)]
pub(super) enum Home {
    Local(FrameId),
    Global(FrameId),
    Box(Value),
    /// A field of this instance, or a global of this module.
    Member(Value),
    Item {
        collection: Value,
        index: Value,
    },
    None,
}

impl Variable {
    /// Makes the variable for the value in `held`, which may be a box.
    pub(super) fn new(
        machine: &mut Machine,
        name: String,
        held: Slot,
        home: Home,
    ) -> Result<Variable> {
        let home =
            if machine.get(held).is_box() { Home::Box(Value::hold(machine, held)?) } else { home };
        let value = machine.get(held).unboxed().push();
        Ok(Variable { name, value: Value::hold(machine, value)?, home })
    }

    /// Its name. That of an item or an entry is its index or key in brackets.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its value.
    pub fn value(&self) -> &Value {
        &self.value
    }
}

impl Stop<'_> {
    /// The variables of one kind that `frame` can see.
    pub fn variables(&mut self, frame: FrameId, scope: Scope) -> Result<Vec<Variable>> {
        self.context.scoped(|context| {
            let machine = &mut *context.machine;
            let activation = frame.find(machine)?;
            let (bindings, home) = match scope {
                Scope::Locals => (machine.push_locals(activation), Home::Local(frame)),
                Scope::Captures => (machine.push_captures(activation), Home::None),
                Scope::Globals => {
                    let module = machine.locate_activation(activation).function.module;
                    (machine.push_globals(module), Home::Global(frame))
                }
            };
            let variables = bindings.into_iter().map(|binding| {
                Variable::new(machine, binding.name.to_string(), binding.held, home.clone())
            });
            variables.collect()
        })
    }

    /// Assigns a variable, a field, an item or an entry that was read during this stop.
    ///
    /// A closure copies a variable that the program never assigns. So such a capture can't be
    /// assigned, and assigning the local leaves the copies as they are. Nor can `this` be assigned,
    /// or a local of a waiting fiber.
    pub fn assign(&mut self, variable: &Variable, value: &Value) -> Result<()> {
        let name = variable.name();
        self.context.scoped(|context| {
            let slot = context.push(value)?;
            match &variable.home {
                Home::Local(frame) => {
                    let locals = context.machine.push_locals(frame.find(context.machine)?);
                    let local = locals.iter().find(|local| *local.name == *name);
                    let local = local.ok_or_else(|| Fault::unassignable(name))?;
                    Ok(context.machine.assign_binding(local, slot)?)
                }
                Home::Global(frame) => {
                    let frame = frame.find(context.machine)?;
                    let module = context.machine.locate_activation(frame).function.module;
                    Ok(context.machine.declare(Some(module), name, slot)?)
                }
                Home::Box(holder) => {
                    let holder = context.push(holder)?;
                    context.machine.set_box(holder, slot);
                    Ok(())
                }
                Home::Member(object) => context.set_field(object, name, value),
                Home::Item { collection, index } => context.set_item(collection, index, value),
                Home::None => Err(Fault::unassignable(name).into()),
            }
        })
    }
}
