//! What can be known of a value without running the program.

use crate::environment::DeclaredId;
use crate::program::{ClassId, FileId, FunctionId};

/// A set of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Nothing is known.
    Unknown,
    /// Values of several types have been seen, so no one of them is a good guess.
    Mixed,
    /// `nil`.
    Nil,
    /// What `indexOf` gives when it finds something.
    Position,
    /// A value of a type of the library or the host, such as a list or a number.
    Object(DeclaredId),
    /// A function, module or class of the library or the host.
    Declared(DeclaredId),
    /// A function or a bound method of the program.
    Function(FunctionId),
    /// A class of the program.
    Class(ClassId),
    /// An instance of exactly this class.
    Instance(ClassId),
    /// An instance of this class or of a subclass, as `this` is.
    Descendant(ClassId),
    /// An imported file.
    Module(FileId),
}

impl Type {
    /// The class, if this is the type of instances.
    pub fn instance_class(self) -> Option<ClassId> {
        match self {
            Type::Instance(class) | Type::Descendant(class) => Some(class),
            _ => None,
        }
    }
}

/// How far a type can be trusted, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The type is a guess. No warning rests on one.
    Likely,
    /// The value has the type, or is `nil`.
    OrNil,
    /// The value has the type.
    Certain,
}

/// What an expression gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its type.
    pub of: Type,
    /// How far that can be trusted.
    pub certainty: Certainty,
}

impl Value {
    /// A value of which nothing is known.
    pub const UNKNOWN: Value = Value { of: Type::Unknown, certainty: Certainty::Likely };
    pub(crate) const NIL: Value = Value::certain(Type::Nil);

    pub(crate) const fn certain(of: Type) -> Value {
        Value { of, certainty: Certainty::Certain }
    }

    /// The same type, with no more than this certainty.
    pub(crate) fn at_most(self, certainty: Certainty) -> Value {
        Value { certainty: self.certainty.min(certainty), ..self }
    }

    pub(crate) fn as_guess(self) -> Value {
        self.at_most(Certainty::Likely)
    }

    /// The type that the value has if it is not `nil`, or [`Type::Unknown`] in place of a guess.
    /// That is the type that matters wherever `nil` would be an error, as before a dot.
    pub fn sure_type(self) -> Type {
        if self.certainty == Certainty::Likely { Type::Unknown } else { self.of }
    }

    /// What is known of a value that is either this one or the other.
    pub(crate) fn or(self, other: Value) -> Value {
        let certainty = self.certainty.min(other.certainty);
        let (of, most) = match (self.of, other.of) {
            (one, other) if one == other => (one, Certainty::Certain),
            (Type::Unknown, of) | (of, Type::Unknown) => (of, Certainty::Likely),
            (Type::Nil, of) | (of, Type::Nil) => (of, Certainty::OrNil),
            (one, other) => match one.instance_class() {
                Some(class) if other.instance_class() == Some(class) => {
                    (Type::Descendant(class), Certainty::Certain)
                }
                _ => (Type::Mixed, Certainty::Likely),
            },
        };
        Value { of, certainty }.at_most(most)
    }
}
