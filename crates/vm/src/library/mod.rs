//! The library.

use std::sync::{Arc, OnceLock};

use cheney_bytecode::Verified;

use crate::machine::{Builtin, Definition, Machine, Result, Slot, Val, View};

mod arguments;
mod decoding;
mod number;
mod output;
mod random;
mod scratch;
mod show;
mod walk;
mod world;

pub(crate) use number::number_text;
pub(crate) use output::{flush, print};
pub(crate) use random::Random;
pub(crate) use show::{show, show_quoted, uncaught_message};
pub(crate) use world::World;

const fn native(
    name: &'static str,
    least: u8,
    most: u8,
    body: fn(&mut Machine, crate::machine::Arguments) -> Result<Slot>,
) -> Definition {
    Definition { name, builtin: Builtin::Native(least, most, body) }
}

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

/// Pushes the values in a row of slots as one string, each as `print` shows it.
pub(crate) fn concat(machine: &mut Machine, first: Slot, count: usize) -> Result<Slot> {
    scratch::with_scratch(machine, |machine, scratch| {
        (0..count).try_for_each(|part| show::write_value(machine, scratch, first + part))?;
        scratch.finish(machine)
    })
}
