//! The definition of a builtin: all that the interpreter, the JIT and the checker know of it.
//!
//! The library writes its definitions as rows of the macro in `library/table.rs`.

use super::native::{LibraryFunction, NumericFunction};
use super::{OpaqueKind, Val, View};

/// One row of a table of the library. The object that it describes is made on first use.
pub(crate) struct Definition {
    pub name: &'static str,
    /// For a private builtin, the name that its errors use: that of the method that it serves.
    pub alias: Option<&'static str>,
    pub parameters: &'static [&'static str],
    /// The fewest and the most arguments that it takes.
    pub arity: (u8, u8),
    /// The types that a call may give. For a constant, a getter or a namespace, its own type.
    pub result: &'static [Type],
    pub effects: Effects,
    pub intrinsic: Option<Intrinsic>,
    /// One sentence for users.
    pub help: &'static str,
    pub builtin: Builtin,
}

impl Definition {
    /// The hint for a call with the wrong number of arguments: the signature, and then the help.
    #[cold]
    pub fn usage(&self, name: &str) -> String {
        let (least, most) = self.arity;
        let (required, optional) = self.parameters.split_at(least.into());
        let mut list = required.join(", ");
        for parameter in optional {
            list += if list.is_empty() { "[" } else { "[, " };
            list += parameter;
        }
        list += &"]".repeat(optional.len());
        if most == u8::MAX {
            list += ", ...";
        }
        format!("{name}({list}): {}", self.help)
    }

    /// Whether a call may give this value.
    pub fn may_give(&self, value: Val) -> bool {
        self.result.iter().any(|&wanted| match wanted {
            Type::Any => true,
            Type::Position => Type::of(value) == Type::Number,
            _ => Type::of(value) == wanted,
        })
    }
}

/// The body of a builtin.
#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    /// A function written in Rust.
    Native(LibraryFunction),
    /// A pure function of one or two numbers, which machine code calls without going through the
    /// interpreter. A function of one number ignores its second argument.
    Numeric(NumericFunction),
    /// `fiber.resume`. This and the next two switch fibers, so the interpreter does them itself.
    Resume,
    Yield,
    Close,
    /// A property, which a function of the receiver gives. It may also be called as a method.
    #[cfg_attr(not(feature = "regex"), allow(dead_code))]
    Getter(LibraryFunction),
    Constant(f64),
    /// An object such as `math`, with these members.
    Namespace(&'static [Definition]),
    /// The prelude's function or class of the same name.
    Prelude,
    /// A method of this class of the prelude. The class has a method for each number of arguments,
    /// whose name ends in that number.
    PreludeMethod(&'static str),
}

/// What a call does besides giving its result. Any call may allocate, or refuse an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effects {
    /// Nothing, so the checker warns if the result is unused.
    Pure,
    /// It changes nothing, but a script may call it just for the error that bad data raises.
    Validates,
    /// It changes nothing that a script can see, but fills a cache, which costs fuel only once.
    Caches,
    /// It changes a list, a map, bytes or the sequence of random numbers. It does so last, after it
    /// has checked its arguments, paid its fuel and allocated, so if it fails it has changed nothing.
    Edits,
    /// It changes its receiver, an argument or the library's state, and may fail halfway.
    Mutates,
    /// It runs script code, which may do anything.
    Calls,
    /// It uses the outside world.
    Io,
    /// It shows what has been allocated or collected, so the JIT must stop removing allocations.
    SeesCollector,
}

#[cfg_attr(not(feature = "jit"), allow(dead_code))]
impl Effects {
    /// Whether a call that has failed can be made again, with the same outcome as a single call.
    /// Machine code calls such a builtin directly, as an attempt. The builtin must leave its
    /// arguments in their slots, and reserve slots if it pushes more than a few dozen values.
    pub fn allows_attempt(self) -> bool {
        matches!(self, Effects::Pure | Effects::Validates | Effects::Edits)
    }
}

/// A builtin whose common case the interpreter or the JIT does inline, in place of calling its body.
///
/// Each tier maps these to its own operations in one exhaustive `match`. Those operations read
/// their arguments unchecked, so an intrinsic belongs only to the builtin that it is named for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    Length,
    /// The length of a list and of nothing else, for a pattern.
    ListLength,
    Push,
    PushByte,
    Pop,
    Has,
    Get,
    Slice,
    Ord,
    Chr,
    Range,
    ExpectFunction,
    Type,
    IsInstance,
    HasField,
    Resume,
    Yield,
    Sqrt,
    Floor,
    Ceil,
    Round,
    Trunc,
    Abs,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    BitMultiply,
    ShiftLeft,
    ShiftRight,
    ShiftSigned,
}

/// The type of a builtin's result or receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    /// Any value. It is also the type of the values that no other variant names.
    Any,
    Nil,
    Bool,
    Number,
    /// A number that says where a search found something.
    Position,
    BigInt,
    String,
    List,
    Map,
    Range,
    Bytes,
    Regex,
    Match,
    OpenFile,
    Instance,
    Class,
    Module,
    Fiber,
    WeakRef,
}

impl Type {
    pub fn of(value: Val) -> Type {
        match value.view() {
            View::Nil => Type::Nil,
            View::Bool(_) => Type::Bool,
            View::Number(_) => Type::Number,
            View::BigInt(_) => Type::BigInt,
            View::Text(_) => Type::String,
            View::List(_) => Type::List,
            View::Map(_) => Type::Map,
            View::Range(_) => Type::Range,
            View::Bytes(_) => Type::Bytes,
            View::Opaque(opaque) => match opaque.kind {
                OpaqueKind::Regex => Type::Regex,
                OpaqueKind::Match => Type::Match,
                OpaqueKind::OpenFile => Type::OpenFile,
            },
            View::Instance(_) => Type::Instance,
            View::Class(_) => Type::Class,
            View::Module(_) => Type::Module,
            View::Fiber => Type::Fiber,
            View::WeakRef => Type::WeakRef,
            _ => Type::Any,
        }
    }
}
