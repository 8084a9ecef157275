//! Errors for values of the wrong kind and members that are missing. Scripts can read a message, so
//! it never changes, and what the VM saw goes in the hint.

use cheney_slots::{Comparison, Operand, Operation};

use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::suggestion::Suggestion;
use crate::runtime::{Fault, Slot, View};

pub(super) fn undefined_property(name: &str) -> Fault {
    Fault::runtime(format!("Undefined property '{name}'."))
}

#[cold]
pub(super) fn bigint_arithmetic() -> Fault {
    Fault::runtime("Can't do arithmetic on a bigint. Use num(x) to round it to a number.")
}

/// How far back an operand is followed to the operation that made it.
const MOST_STEPS_BACK: usize = 32;

/// The method for which other languages have this name.
pub(crate) fn method_for(type_name: &str, name: &str) -> Option<&'static str> {
    Some(match (type_name, name) {
        ("list" | "map" | "string", "length" | "size" | "count") => "len()",
        ("list", "append" | "add") => "push",
        ("list" | "string", "includes" | "has") => "contains",
        ("string", "match" | "matches" | "test") => "contains",
        ("string", "find" | "search" | "index") => "indexOf",
        ("string", "substring" | "substr") => "slice",
        ("string", "strip") => "trim",
        ("string", "toUpperCase") => "upper",
        ("string", "toLowerCase") => "lower",
        _ => return None,
    })
}

impl Machine {
    /// An error whose message does not say what the value in a slot is.
    #[cold]
    pub(crate) fn wrong_value(&self, message: &str, value: Slot) -> Fault {
        Fault::runtime(message).hinting(format!("The value is {}.", self.get(value).described()))
    }

    /// An error in comparing or combining two values.
    #[cold]
    pub(super) fn wrong_operands(&self, message: &str, [left, right]: [Slot; 2]) -> Fault {
        let [left, right] = [left, right].map(|slot| self.get(slot).described());
        Fault::runtime(message).hinting(format!("The operands are {left} and {right}."))
    }

    /// The same for the current operation's operands, which packing may have swapped.
    #[cold]
    pub(super) fn operator_failed(&self, message: &str) -> Fault {
        let (at, mut operands) = (self.here(), [self.left_operand(), self.right_operand()]);
        let is_greater = |it| matches!(it, Comparison::Greater | Comparison::GreaterEqual);
        let is_swapped = match at.operation() {
            Operation::Compare { operator, .. } => is_greater(operator),
            Operation::Branch { operator, when, .. } => is_greater(operator) == when,
            _ => false,
        };
        if is_swapped {
            operands.reverse();
        }
        let mut fault = self.wrong_operands(message, operands);
        let is_text = |&operand: &Slot| self.get(operand).as_text().is_some();
        let is_missing_entry = |(operand, slot): (Operand, Slot)| {
            let mut earlier =
                at.slot_code().operations()[..at.index.get()].iter().rev().take(MOST_STEPS_BACK);
            let maker = earlier.find(|it| it.target().map(Operand::Slot) == Some(operand));
            self.get(slot).is_nil() && matches!(maker, Some(Operation::GetIndex { .. }))
        };
        let advice = if at.operation().operands().zip(operands).any(is_missing_entry) {
            " A map gives nil for a key that it lacks; to give something else, use get(key, default)."
        } else if self.operation().family() == Family::Add && operands.iter().any(is_text) {
            " To put a value in a string, use str(x) or `${x}`."
        } else {
            ""
        };
        fault.hint.iter_mut().for_each(|hint| *hint += advice);
        fault
    }

    /// The same for an arithmetic operator, which a bigint may be all that is wrong with.
    #[cold]
    pub(super) fn arithmetic_failed(&self, message: &str) -> Fault {
        let operands =
            [self.left_operand(), self.right_operand()].map(|slot| self.get(slot).view());
        match operands {
            [View::BigInt(_), View::BigInt(_) | View::Number(_)]
            | [View::Number(_), View::BigInt(_)] => bigint_arithmetic(),
            _ => self.operator_failed(message),
        }
    }

    #[cold]
    pub(super) fn missing_member(&self, receiver: Slot, name: &str) -> Fault {
        let view = self.get(receiver).view();
        let fault = match view {
            View::Module(module) if name.starts_with('_') => {
                Fault::runtime(format!("'{name}' is private to module '{module}'."))
            }
            View::Module(module) => {
                Fault::runtime(format!("Module '{module}' has no member '{name}'."))
            }
            View::Instance(_)
            | View::Host(_)
            | View::List(_)
            | View::Map(_)
            | View::BigInt(_)
            | View::Range(_)
            | View::Bytes(_)
            | View::Opaque(_)
            | View::Fiber
            | View::WeakRef => undefined_property(name),
            _ => Fault::runtime("Only instances have properties."),
        };
        let names = self.member_names(receiver);
        let offer = method_for(self.get(receiver).type_name(), name)
            .map(|method| format!("Did you mean '{method}'?"));
        match (view, offer) {
            // For these, the message speaks only of instances.
            (View::Text(_) | View::Number(_), offer) => {
                let kind = if matches!(view, View::Text(_)) { "Strings" } else { "Numbers" };
                let hint = format!("{kind} have no method '{name}'.");
                match offer {
                    Some(offer) => fault.hinting(format!("{hint} {offer}")),
                    None => {
                        fault.hinting(hint).with_suggestion(Suggestion::nearest_to(name, names))
                    }
                }
            }
            (
                View::Nil | View::Bool(_) | View::Function(_) | View::Native(_) | View::Class(_),
                _,
            ) => self.wrong_value(&fault.message, receiver),
            (_, Some(offer)) => fault.hinting(offer),
            (View::Map(_), None) => fault
                .hinting(format!("To read an entry, write [\"{name}\"]."))
                .suggesting(name, names),
            (_, None) => fault.suggesting(name, names),
        }
    }
}
