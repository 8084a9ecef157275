//! The methods that the compiler calls for list patterns and typed `catch` clauses.
//!
//! Bytecode invokes each by a name in angle brackets, which no script can write or override. They
//! are in no type's table, so nothing lists them.

use cheney_gc::raw::SlotIndex;

use super::table::builtins;
use crate::machine::Machine;
use crate::runtime::object::kind;
use crate::runtime::{Arguments, Definition, Fault, Result, Slot, Type};

builtins! {
    static LIST {
        /// Gives the number of items.
        length() as "<length>" -> Number, Pure, ListLength = Native(super::list::len);
        /// Raises the error for a list that has too many or too few items for a pattern.
        mismatch(count, hasRest) as "<mismatch>" -> Nil, Validates = Native(mismatch);
    }

    static CLASS {
        /// Gives what was thrown if it is an instance of the class, or else nil.
        catches(thrown) as "<catches>" -> Any, Pure = Native(catches);
    }
}

/// The reserved method of this name that a value of the type `receiver` has.
pub(super) fn method(receiver: Type, name: &str) -> Option<&'static Definition> {
    let methods = match receiver {
        Type::List => LIST,
        // A host's class has no type of its own.
        Type::Class | Type::Any => CLASS,
        _ => &[],
    };
    methods.iter().find(|method| method.alias == Some(name))
}

/// The error for invoking a reserved method of a value that lacks it, if `name` is that of one.
pub(super) fn misuse(machine: &Machine, receiver: Slot, name: &str) -> Option<Fault> {
    if method(Type::List, name).is_some() {
        let found = machine.get(receiver).described();
        return Some(Fault::runtime(format!("Can't unpack {found}: a pattern needs a list.")));
    }
    method(Type::Class, name).map(|_| not_a_class(machine, receiver))
}

fn not_a_class(machine: &Machine, value: Slot) -> Fault {
    Fault::runtime(format!("A catch clause needs a class, not {}.", machine.get(value).described()))
}

fn mismatch(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let found = machine.list_at(arguments.this()).len();
    let wanted = machine.number_where(arguments, 0, "a number", f64::is_finite)?;
    let bound = if machine.get(arguments.at(1)).is_truthy() { "at least " } else { "" };
    let noun = if found == 1 { "item" } else { "items" };
    Err(Fault::runtime(format!(
        "The list has {found} {noun}, but the pattern needs {bound}{wanted}."
    )))
}

/// Its argument is a pending throw if no clause takes everything, and otherwise the value itself.
fn catches(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let caught = machine.get(arguments.at(0));
    let is_pending = caught.object_with(kind::PENDING).is_some();
    let thrown = if is_pending { caught.part(SlotIndex(0)) } else { caught }.push();
    match machine.is_instance_of_any_class(thrown, arguments.this())? {
        Some(true) => Ok(thrown),
        Some(false) => Ok(machine.nil()),
        None => Err(not_a_class(machine, arguments.this())),
    }
}
