//! The library.

use std::sync::{Arc, OnceLock};

use cheney_bytecode::Verified;

use crate::machine::{Builtin, Definition, Machine, Result, Slot, Val, View};

/// What the host has granted.
#[derive(Default)]
pub(crate) struct World {}

static GLOBALS: [Definition; 4] = [
    Definition { name: "Error", builtin: Builtin::Prelude },
    Definition { name: "str", builtin: Builtin::Prelude },
    Definition { name: "yield", builtin: Builtin::Yield },
    Definition {
        name: "clock",
        builtin: Builtin::Native(0, 0, |machine, _| Ok(machine.number(0.0))),
    },
];

static PRIVATE: [Definition; 1] = [Definition {
    name: "_hasIterator",
    builtin: Builtin::Native(1, 1, |machine, arguments| {
        Ok(machine.boolean(machine.has_member(arguments.at(0), "iterator")))
    }),
}];

/// The library's globals, with or without those that only the prelude sees. Tables of definitions
/// are statics, since the machine knows a definition by its address.
pub(crate) fn globals(with_private: bool) -> impl Iterator<Item = &'static Definition> {
    GLOBALS.iter().chain(PRIVATE.iter().filter(move |_| with_private))
}

/// The methods of a value that is not an instance, a module or a host object.
pub(crate) fn methods(_: Val) -> &'static [Definition] {
    &[]
}

pub(crate) fn prelude() -> &'static Arc<Verified> {
    static PRELUDE: OnceLock<Arc<Verified>> = OnceLock::new();
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/prelude.bc"));
    PRELUDE.get_or_init(|| Arc::new(cheney_bytecode::decode(bytes).expect("the build made it")))
}

pub(crate) fn number_text(number: f64) -> String {
    number.to_string().to_lowercase()
}

fn show(value: Val) -> String {
    match value.view() {
        View::Bool(value) => value.to_string(),
        View::Number(number) => number_text(number),
        View::Text(text) => text.as_str().to_owned(),
        View::Instance(instance) => format!("{} instance", instance.class().name()),
        View::Class(class) => class.name().to_owned(),
        View::Function(name) => format!("<fn {name}>"),
        View::Native(_) => "<native fn>".to_owned(),
        _ => value.type_name().to_owned(),
    }
}

/// The `print` statement.
pub(crate) fn print(machine: &mut Machine, value: Slot) -> Result<()> {
    println!("{}", show(machine.get(value)));
    Ok(())
}

/// Pushes the values in a row of slots as one string, each as `print` shows it.
pub(crate) fn concat(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    machine.text(&(0..count).map(|part| show(machine.get(first + part))).collect::<String>())
}

/// The message for a thrown value that nothing caught.
pub(crate) fn uncaught_message(machine: &mut Machine, value: Slot) -> Result<String> {
    let is_error = machine.is_error(value)?;
    let value = machine.get(value);
    let message = value.as_instance().filter(|_| is_error).and_then(|error| error.field("message"));
    Ok(show(message.unwrap_or(value)))
}
