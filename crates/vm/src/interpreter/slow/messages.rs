//! The errors for values of the wrong type, missing members and wrong numbers of arguments.
//!
//! A message says what happened, and a hint says what to do about it. Where *Crafting Interpreters*
//! has a message for the same error, the fault carries that too, for the short error format.

use cheney_gc::raw::Descriptor;
use cheney_slots::{Comparison, Operand, Operation};

use crate::machine::Machine;
use crate::runtime::suggestion::Suggestion;
use crate::runtime::{Fault, Operator, Result, Slot, View};

const NOT_NUMBERS: &str = "Operands must be numbers.";

/// How many operations back to search for the one that computed an operand.
const LONGEST_SEARCH: usize = 32;

/// What a program does with `value.name`, which decides the advice if the member is missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Call,
}

/// The Lox method that does what `name` does in other languages.
pub(crate) fn method_for(type_name: &str, name: &str) -> Option<&'static str> {
    Some(match (type_name, name) {
        ("list" | "map" | "string", "length" | "size" | "count") => "len()",
        ("list", "append" | "add") => "push",
        ("list" | "string", "includes" | "has") => "contains",
        ("map", "contains" | "containsKey" | "includes") => "has",
        ("map", "clone") => "copy",
        ("map", "setdefault" | "computeIfAbsent") => "getOrAdd",
        ("list", "toSorted") => "sorted",
        ("list", "toReversed") => "reversed",
        ("map", "delete" | "pop") => "remove",
        ("string", "match" | "matches" | "test") => "contains",
        ("string", "find" | "search" | "index") => "indexOf",
        ("string", "substring" | "substr") => "slice",
        ("string", "strip") => "trim",
        ("string", "toUpperCase") => "upper",
        ("string", "toLowerCase") => "lower",
        _ => return None,
    })
}

/// What to write in place of a method that maps have in other languages.
fn map_idiom(name: &str) -> Option<&'static str> {
    Some(match name {
        "items" | "forEach" => "To go through the entries, write for (var key, value in map).",
        "set" | "put" | "insert" => "To store an entry, write [key] = value.",
        _ => return None,
    })
}

impl Fault {
    /// Fails unless the function called `name` takes `count` arguments.
    #[inline]
    pub(crate) fn check_arity(name: &str, arity: (u8, u8), count: u8) -> Result<()> {
        if (arity.0..=arity.1).contains(&count) {
            return Ok(());
        }
        Err(wrong_arity(name, arity, count))
    }
}

/// `name` is empty for an anonymous function.
#[cold]
fn wrong_arity(name: &str, (least, most): (u8, u8), count: u8) -> Fault {
    let (expected, last_number) = match most {
        _ if least == most => (least.to_string(), least),
        u8::MAX => (format!("at least {least}"), least),
        _ if most == least + 1 => (format!("{least} or {most}"), most),
        _ => (format!("{least} to {most}"), most),
    };
    let callee = if name.is_empty() { "The function".to_owned() } else { format!("{name}()") };
    let noun = if last_number == 1 { "argument" } else { "arguments" };
    Fault::runtime(format!("{callee} takes {expected} {noun} but got {count}."))
        .with_book_message(format!("Expected {expected} arguments but got {count}."))
}

#[cold]
fn bigint_arithmetic() -> Fault {
    Fault::runtime("Can't do arithmetic on a bigint. Use num(x) to round it to a number.")
}

fn undefined_property(name: &str) -> String {
    format!("Undefined property '{name}'.")
}

#[cold]
pub(super) fn missing_super_method(superclass: &str, name: &str) -> Fault {
    Fault::runtime(format!("Superclass {superclass} has no method '{name}'."))
        .with_book_message(undefined_property(name))
}

impl Machine {
    fn described(&self, value: Slot) -> String {
        self.get(value).described()
    }

    /// The error for calling a script's function, or a method of `class`, with `count` arguments.
    #[cold]
    pub(super) fn wrong_count(
        &self,
        function: Descriptor,
        class: Option<Descriptor>,
        count: u8,
    ) -> Fault {
        let arities = self.realm.descriptors.arities(function);
        let function = self.realm.descriptors.function(function);
        let module = self.realm.descriptors.module(function.module);
        let name = module.string(module.source().functions[function.index].name);
        let name = match class {
            Some(class) => format!("{}.{name}", self.realm.descriptors.class(class).name),
            None => name.to_string(),
        };
        wrong_arity(&name, arities, count)
    }

    /// The error for an operand that only hand-written bytecode can get wrong.
    #[cold]
    pub(super) fn expected(&self, wanted: &str, got: Slot) -> Fault {
        Fault::runtime(format!("Expected {wanted}, not {}.", self.described(got)))
    }

    #[cold]
    pub(super) fn not_callable(&self, callee: Slot) -> Fault {
        Fault::runtime(format!("Can't call {}.", self.described(callee)))
            .with_book_message("Can only call functions and classes.")
    }

    #[cold]
    pub(super) fn not_a_superclass(&self, value: Slot) -> Fault {
        let message = match self.get(value).as_host_class() {
            Some(host) => format!("Can't inherit from the host's type {}.", host.name),
            None => format!("Can't inherit from {}.", self.described(value)),
        };
        Fault::runtime(message).with_book_message("Superclass must be a class.")
    }

    #[cold]
    pub(super) fn not_indexable(&self, value: Slot) -> Fault {
        Fault::runtime(format!("Can't index {}.", self.described(value)))
    }

    #[cold]
    pub(super) fn not_iterable(&self, value: Slot) -> Fault {
        let fault = Fault::runtime(format!("Can't iterate over {}.", self.described(value)));
        match self.get(value).view() {
            View::Instance(_) => fault.hinting(
                "It needs an iterator() method that returns a list, a map, a string, a range or a \
                 fiber.",
            ),
            View::Number(_) => fault.hinting("To count, use range(n)."),
            _ => fault,
        }
    }

    /// The message is the book's in every format, because a stored program of the format tests
    /// prints it.
    #[cold]
    pub(super) fn not_negatable(&self, value: Slot) -> Fault {
        if self.get(value).as_bigint().is_some() {
            return bigint_arithmetic();
        }
        Fault::runtime("Operand must be a number.")
            .hinting(format!("The value is {}.", self.described(value)))
    }

    #[cold]
    pub(super) fn not_comparable(&self, operands: [Slot; 2]) -> Fault {
        let [left, right] = operands.map(|operand| self.described(operand));
        Fault::runtime(format!("Can't compare {left} with {right}.")).with_book_message(NOT_NUMBERS)
    }

    /// The error for the current operation, a comparison whose operands have no order.
    #[cold]
    pub(super) fn comparison_failed(&self) -> Fault {
        let is_greater = |it| matches!(it, Comparison::Greater | Comparison::GreaterEqual);
        // Packing swaps the operands to turn `>` into `<`. The message has them in source order.
        let is_swapped = match self.here().operation() {
            Operation::Compare { operator, .. } => is_greater(operator),
            Operation::Branch { operator, when, .. } => is_greater(operator) == when,
            _ => false,
        };
        let mut operands = [self.left_operand(), self.right_operand()];
        if is_swapped {
            operands.reverse();
        }
        self.hint_at_missing_entry(self.not_comparable(operands), operands)
    }

    /// The error for the current operation, which applies `operator` to unsuitable operands.
    #[cold]
    pub(super) fn arithmetic_failed(&self, operator: Operator) -> Fault {
        let operands = [self.left_operand(), self.right_operand()];
        let views = operands.map(|operand| self.get(operand).view());
        if let [View::BigInt(_), View::BigInt(_) | View::Number(_)]
        | [View::Number(_), View::BigInt(_)] = views
        {
            return bigint_arithmetic();
        }
        let (symbol, book_message) = match operator {
            Operator::Add => ('+', "Operands must be two numbers or two strings."),
            Operator::Subtract => ('-', NOT_NUMBERS),
            Operator::Multiply => ('*', NOT_NUMBERS),
            Operator::Divide => ('/', NOT_NUMBERS),
            _ => ('%', NOT_NUMBERS),
        };
        let [left, right] = operands.map(|operand| self.described(operand));
        let mut fault = Fault::runtime(format!("Can't apply '{symbol}' to {left} and {right}."))
            .with_book_message(book_message);
        if operator == Operator::Add && views.iter().any(|view| matches!(view, View::Text(_))) {
            fault = fault.hinting("To put a value in a string, use str(x) or `${x}`.");
        }
        self.hint_at_missing_entry(fault, operands)
    }

    /// Gives `fault` a hint if one of the current operation's operands is a `nil` that came from
    /// indexing.
    fn hint_at_missing_entry(&self, fault: Fault, operands: [Slot; 2]) -> Fault {
        let at = self.here();
        let earlier = &at.slot_code().operations()[..at.index.get()];
        let is_missing_entry = |(operand, slot): (Operand, Slot)| {
            let mut recent = earlier.iter().rev().take(LONGEST_SEARCH);
            let producer = recent.find(|it| it.target().map(Operand::Slot) == Some(operand));
            self.get(slot).is_nil() && matches!(producer, Some(Operation::GetIndex { .. }))
        };
        if !at.operation().operands().zip(operands).any(is_missing_entry) {
            return fault;
        }
        fault.hinting(
            "A map gives nil for a key that it lacks; to give something else, use get(key, default).",
        )
    }

    /// The error for assigning to a property of a value that is no instance or host object.
    #[cold]
    pub(super) fn has_no_fields(&self, receiver: Slot, name: &str) -> Fault {
        let fault = Fault::runtime(format!("Can't set '{name}' on {}.", self.described(receiver)))
            .with_book_message("Only instances have fields.");
        match self.get(receiver).as_map() {
            Some(_) => fault.hinting(format!("To store an entry, write [\"{name}\"] = value.")),
            None => fault,
        }
    }

    /// The error for `receiver.name`, with the member that was probably meant as its hint.
    #[cold]
    pub(super) fn missing_member(&self, receiver: Slot, name: &str, access: Access) -> Fault {
        let fault = self.missing_member_message(receiver, name);
        let value = self.get(receiver);
        if let Some(method) = method_for(value.type_name(), name) {
            return fault.hinting(format!("Did you mean '{method}'?"));
        }
        let names = self.member_names(receiver);
        match value.view() {
            View::Text(_) | View::Number(_) => {
                fault.with_suggestion(Suggestion::nearest_to(name, names))
            }
            View::Map(_) if access == Access::Read => fault
                .hinting(format!("To read an entry, write [\"{name}\"]."))
                .suggesting(name, names),
            View::Map(_) if let Some(idiom) = map_idiom(name) => fault.hinting(idiom),
            _ => fault.suggesting(name, names),
        }
    }

    fn missing_member_message(&self, receiver: Slot, name: &str) -> Fault {
        let view = self.get(receiver).view();
        let described = self.described(receiver);
        let subject = described[..1].to_ascii_uppercase() + &described[1..];
        let message = match view {
            View::Module(module) if name.starts_with('_') => {
                return Fault::runtime(format!("'{name}' is private to module '{module}'."));
            }
            View::Module(module) => {
                return Fault::runtime(format!("Module '{module}' has no member '{name}'."));
            }
            View::Instance(instance) => {
                let class = instance.class().name();
                format!("An instance of {class} has no field or method '{name}'.")
            }
            View::Host(_) | View::Opaque(_) => {
                format!("{subject} has no property or method '{name}'.")
            }
            View::Bytes(_) => format!("Bytes have no method '{name}'."),
            View::Nil | View::Bool(_) | View::Function(_) | View::Native(_) | View::Class(_) => {
                format!("Can't read '{name}' of {described}.")
            }
            _ => format!("{subject} has no method '{name}'."),
        };
        Fault::runtime(message).with_book_message(match view {
            View::Nil
            | View::Bool(_)
            | View::Number(_)
            | View::Text(_)
            | View::Function(_)
            | View::Native(_)
            | View::Class(_) => "Only instances have properties.".to_owned(),
            _ => undefined_property(name),
        })
    }
}
