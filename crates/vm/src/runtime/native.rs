//! Native functions, and how the library describes itself to the machine.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use cheney_bytecode::Verified;
use cheney_gc::raw::Descriptor;

use super::{Definition, Fault, HostSignature, Result, Runtime, Slot, Type, Val};
use crate::jit::HostRoutine;
use crate::machine::Machine;

/// A function of the library. It gives the slot of its result.
pub(crate) type LibraryFunction = fn(&mut Machine, Arguments) -> Result<Slot>;

/// A pure function of one or two numbers.
pub(crate) type NumericFunction = fn(f64, f64) -> f64;

/// A function of the host, which also gets the state that the host lent to the call.
pub(crate) type HostFunction =
    dyn Fn(&mut Machine, &mut dyn Any, Arguments) -> Result<Slot> + Send + Sync;

/// A function written in Rust.
pub(crate) struct Native {
    pub name: Cow<'static, str>,
    /// The fewest arguments that it takes, and the most.
    pub arity: (u8, u8),
    pub body: Body,
    /// The row that it was made from, if it is the library's.
    pub definition: Option<&'static Definition>,
    /// What its Rust types say, if it is the host's.
    pub signature: Option<&'static HostSignature>,
    /// How machine code calls it, if it is the host's and machine code can.
    pub routine: Option<HostRoutine>,
}

impl Native {
    /// The hint for a call with the wrong number of arguments.
    pub fn usage(&self) -> String {
        match self.definition {
            Some(definition) => definition.usage(&self.name),
            None => format!("This is a call of {}().", self.name),
        }
    }
}

pub(crate) enum Body {
    Library(LibraryFunction),
    Numeric(NumericFunction),
    /// It may call back into script. It must not unwind.
    Host(Box<HostFunction>),
    /// `fiber.resume`, which the interpreter does itself.
    Resume,
    /// `yield`, which the interpreter does itself.
    Yield,
    /// The start of `fiber.close`, which the interpreter does itself.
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

    /// In a debug build, asserts that a builtin's result has a type that its row declares.
    #[inline(always)]
    pub fn debug_check_result(&self, arguments: Arguments, result: Slot) {
        if cfg!(debug_assertions)
            && result != Slot::CALL_INSTEAD
            && let Some(definition) = self.realm.descriptors.native(arguments.native()).definition
        {
            let value = self.get(result);
            assert!(definition.may_give(value), "{} gave {}", definition.name, value.described());
        }
    }
}

impl Arguments {
    #[inline]
    pub(crate) fn new(base: Slot, count: u8, native: Descriptor) -> Arguments {
        Arguments { base, native_and_count: native.0 << 8 | u32::from(count) }
    }

    /// The function that is being called.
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
    /// Each area's table of globals.
    pub globals: &'static [&'static [Definition]],
    /// The globals that only the prelude sees.
    pub private: &'static [&'static [Definition]],
    /// The methods of a built-in type.
    pub methods: fn(Type) -> &'static [Definition],
    /// A method that only the compiler's own code invokes.
    pub reserved_method: fn(Type, &str) -> Option<&'static Definition>,
    /// The error for invoking such a method of a value that lacks it, if the name is that of one.
    pub reserved_misuse: fn(&Machine, Slot, &str) -> Option<Fault>,
    /// The part of the library that is written in Lox.
    pub prelude: fn() -> &'static Arc<Verified>,
    /// Checks the arguments of a [`Body::Numeric`], and calls it.
    pub call_numeric: fn(&Machine, Arguments, NumericFunction) -> Result<Slot>,
    /// Does the `print` statement.
    pub print: fn(&mut Machine, Slot) -> Result<()>,
    /// Pushes the string that a template makes of a number of values, from a slot on.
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
        let private = if with_private { self.private } else { &[] };
        self.globals.iter().chain(private).copied().flatten()
    }
}

impl Runtime {
    #[inline]
    pub(crate) fn library(&self) -> &'static Library {
        self.realm.roots.builtins.library
    }
}

impl Val<'_> {
    /// The methods that the library gives this value.
    pub(crate) fn library_methods(self) -> &'static [Definition] {
        (self.realm().roots.builtins.library.methods)(Type::of(self))
    }
}
