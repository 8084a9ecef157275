//! Native functions, and how the library describes itself to the machine.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use cheney_bytecode::Verified;
use cheney_gc::raw::Descriptor;

use super::{Result, Runtime, Slot, Val};
use crate::machine::Machine;

/// A function of the library. It gives the slot of its result.
pub(crate) type LibraryFunction = fn(&mut Machine, Arguments) -> Result<Slot>;

/// A function of the host, which also gets the state that the host lent to the call.
pub(crate) type HostFunction =
    dyn Fn(&mut Machine, &mut dyn Any, Arguments) -> Result<Slot> + Send + Sync;

/// A function written in Rust.
pub(crate) struct Native {
    pub name: Cow<'static, str>,
    /// The fewest arguments that it takes, and the most.
    pub arity: (u8, u8),
    pub body: Body,
}

pub(crate) enum Body {
    Library(LibraryFunction),
    /// It may call back into script. It must not unwind.
    Host(Box<HostFunction>),
    /// `fiber.resume`, which the interpreter does itself.
    Resume,
    /// `yield`, likewise.
    Yield,
    /// The start of `fiber.close`, likewise.
    Close,
}

/// The slots of a native function's arguments. With just two fields, it is passed in registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arguments {
    base: Slot,
    /// The function's descriptor, above a byte that counts the arguments.
    native_and_count: u32,
}

impl Runtime {
    /// The name of the function that was given these arguments, such as `list.push`.
    pub fn native_name(&self, arguments: Arguments) -> &str {
        &self.realm.descriptors.native(arguments.native()).name
    }
}

impl Arguments {
    #[inline]
    pub(crate) fn new(base: Slot, count: u8, native: Descriptor) -> Arguments {
        Arguments { base, native_and_count: native.0 << 8 | u32::from(count) }
    }

    /// The function that was given them.
    #[inline]
    pub(crate) fn native(self) -> Descriptor {
        Descriptor(self.native_and_count >> 8)
    }

    /// The receiver, if the function was called as a method.
    #[inline]
    pub fn this(self) -> Slot {
        self.base
    }

    #[inline]
    pub fn count(self) -> usize {
        usize::from(self.native_and_count as u8)
    }

    /// An argument that the function's arity guarantees.
    #[inline]
    pub fn at(self, index: usize) -> Slot {
        self.optional(index).expect("the arity has been checked")
    }

    #[inline]
    pub fn optional(self, index: usize) -> Option<Slot> {
        (index < self.count()).then(|| self.base + 1 + index)
    }
}

/// All that the machine knows of the library, which is handed to it when it is made.
pub(crate) struct Library {
    pub globals: &'static [Definition],
    /// How many of those, from the start, the first release had.
    pub first_globals: usize,
    /// The globals that only the prelude sees.
    pub private: &'static [Definition],
    /// The methods of a value that is not an instance, a module or a host object.
    pub methods: fn(Val) -> &'static [Definition],
    /// The part of the library that is written in Lox.
    pub prelude: fn() -> &'static Arc<Verified>,
    /// Does the `print` statement.
    pub print: fn(&mut Machine, Slot) -> Result<()>,
    /// Pushes the string that a template makes of so many values from a slot on.
    pub concat: fn(&mut Machine, Slot, usize) -> Result<Slot>,
    /// The message for a thrown value that nothing catches.
    pub uncaught_message: fn(&mut Machine, Slot) -> Result<String>,
    /// A number as `print` shows it.
    pub number_text: fn(f64) -> String,
    /// What a saved state holds of the data in an open file.
    pub stored_file: fn(Val) -> std::io::Result<Vec<u8>>,
}

impl Library {
    /// The globals, with or without the private ones.
    pub(crate) fn globals(
        &self,
        with_private: bool,
    ) -> impl Iterator<Item = &'static Definition> + use<> {
        self.globals.iter().chain(if with_private { self.private } else { &[] })
    }
}

impl Runtime {
    #[inline]
    pub(crate) fn library(&self) -> &'static Library {
        self.realm.roots.builtins.library
    }
}

impl Val<'_> {
    /// The methods that the library gives it.
    pub(crate) fn library_methods(self) -> &'static [Definition] {
        (self.realm().roots.builtins.library.methods)(self)
    }
}

/// One name in a table of the library. What it names is made on first use.
pub(crate) struct Definition {
    pub name: &'static str,
    pub builtin: Builtin,
}

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    /// A native function, with the fewest and the most arguments that it takes.
    Native(u8, u8, LibraryFunction),
    Resume,
    Yield,
    Close,
    /// A property, which a function of the receiver gives. It may also be called as a method.
    #[cfg_attr(not(feature = "regex"), allow(dead_code))]
    Getter(LibraryFunction),
    Number(f64),
    /// An object such as `math`, with these members.
    Namespace(&'static [Definition]),
    /// The prelude's function or class of this name.
    Prelude,
    /// A method of the prelude's class `.0`. Each count of arguments that it takes, from `.1` to
    /// `.2`, has a method of its own there, whose name ends in that count.
    PreludeMethod(&'static str, u8, u8),
}
