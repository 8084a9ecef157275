//! The errors for members that are missing, and their hints.

use crate::machine::{Fault, Machine, Slot, View};

pub(super) fn undefined_property(name: &str) -> Fault {
    Fault::runtime(format!("Undefined property '{name}'."))
}

impl Machine {
    #[cold]
    pub(super) fn missing_member(&self, receiver: Slot, name: &str) -> Fault {
        let view = self.get(receiver).view();
        let mut fault = match view {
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
            | View::Range(_)
            | View::Bytes(_)
            | View::Opaque(_)
            | View::Fiber
            | View::WeakRef => undefined_property(name),
            _ => Fault::runtime("Only instances have properties."),
        };
        fault = fault.suggesting(name, self.member_names(receiver));
        let habit = || match (view, name) {
            (View::List(_) | View::Map(_) | View::Text(_), "length" | "size" | "count") => {
                Some("Did you mean 'len()'?".to_owned())
            }
            (View::List(_), "append" | "add") => Some("Did you mean 'push'?".to_owned()),
            (View::Map(_), _) => Some(format!("To read an entry, write [\"{name}\"].")),
            (View::Nil | View::Bool(_), _) => {
                Some(format!("The value is {}.", self.get(receiver).described()))
            }
            _ => None,
        };
        fault.hint = fault.hint.take().or_else(habit);
        fault
    }
}
