//! The host's handle to a script's value.

use std::fmt;

use super::{Error, Result};
use crate::machine::Machine;
use crate::runtime::{Handle, Slot, Val, View};

/// A script's value, kept alive wherever the collector moves it, until it is dropped.
///
/// `nil`, booleans and numbers are valid in any VM. Anything else belongs to one VM, and giving it
/// to another is an error. The default is `nil`.
#[derive(Clone, Default)]
pub struct Value(Form);

#[derive(Clone, Default)]
enum Form {
    #[default]
    Nil,
    Bool(bool),
    Number(f64),
    Object(Handle),
}

impl Value {
    /// `nil`.
    pub const NIL: Value = Value(Form::Nil);

    /// Whether it is `nil`.
    pub fn is_nil(&self) -> bool {
        matches!(self.0, Form::Nil)
    }

    /// Whether it is anything but `nil` and `false`.
    pub fn is_truthy(&self) -> bool {
        !matches!(self.0, Form::Nil | Form::Bool(false))
    }

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        if let Form::Number(number) = self.0 { Some(number) } else { None }
    }

    pub(super) fn from_handle(handle: Handle) -> Value {
        Value(Form::Object(handle))
    }

    pub(super) fn handle(&self) -> Option<&Handle> {
        if let Form::Object(handle) = &self.0 { Some(handle) } else { None }
    }

    /// The value, if it needs no handle.
    #[inline]
    pub(super) fn inline(value: Val) -> Option<Value> {
        value.address().is_none().then(|| match value.view() {
            View::Bool(value) => value.into(),
            View::Number(number) => number.into(),
            _ => Value::NIL,
        })
    }

    #[inline]
    pub(crate) fn hold(machine: &mut Machine, slot: Slot) -> Result<Value> {
        match Value::inline(machine.get(slot)) {
            Some(value) => Ok(value),
            None => Ok(Value::from_handle(machine.hold(slot)?)),
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub(crate) fn push_on(&self, machine: &Machine) -> Result<Slot> {
        Ok(match &self.0 {
            Form::Nil => machine.nil(),
            Form::Bool(value) => machine.boolean(*value),
            Form::Number(number) => machine.number(*number),
            Form::Object(handle) => machine.held(handle).ok_or_else(wrong_vm)?.push(),
        })
    }

    /// Borrows the value, and leaves the stack as it was.
    pub(super) fn look<'m>(&self, machine: &'m Machine) -> Result<Val<'m>> {
        let slot = self.push_on(machine)?;
        let value = machine.get(slot);
        machine.pop_to(slot);
        Ok(value)
    }
}

#[cold]
fn wrong_vm() -> Error {
    Error::runtime("This value belongs to another VM.")
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value(Form::Bool(value))
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Value {
        Value(Form::Number(number))
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Value {
        f64::from(number).into()
    }
}

/// Only its VM can look inside an object: see [`Vm::show`](super::Vm::show).
impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Form::Nil => formatter.write_str("nil"),
            Form::Bool(value) => value.fmt(formatter),
            Form::Number(number) => number.fmt(formatter),
            Form::Object(_) => formatter.write_str("<object>"),
        }
    }
}
