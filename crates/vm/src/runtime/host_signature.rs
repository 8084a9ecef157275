//! What the checker, editors and the JIT are told of a host's functions.

#![cfg_attr(not(feature = "declarations"), allow(dead_code))]

use std::any::TypeId;

use super::{HostType, Wanted};

/// What the Rust types of a host's function say about it.
pub(crate) struct HostSignature {
    /// The types of the parameters, including the object if the function is a method.
    pub wanted: &'static [Wanted],
    pub gives: Gives,
}

/// The type that a Rust value has once it is given to a script. Hosts can't name this.
#[derive(Clone, Copy)]
pub struct Gives {
    /// The name that the builtin `type` gives, if that is always the same.
    pub(crate) name: Option<&'static str>,
    /// Lists the members of a host type, which the VM may not have met yet.
    pub(crate) outline: Option<fn() -> HostType>,
    /// The key of that host type.
    pub(crate) host: Option<TypeId>,
    pub(crate) may_be_nil: bool,
}

impl Gives {
    pub(crate) const ANY: Gives =
        Gives { name: None, outline: None, host: None, may_be_nil: false };

    pub(crate) const fn named(name: &'static str) -> Gives {
        Gives { name: Some(name), ..Gives::ANY }
    }

    pub(crate) const fn object(
        name: &'static str,
        host: TypeId,
        outline: fn() -> HostType,
    ) -> Gives {
        Gives { outline: Some(outline), host: Some(host), ..Gives::named(name) }
    }

    pub(crate) const fn or_nil(self) -> Gives {
        Gives { may_be_nil: true, ..self }
    }
}

/// The help that a host has given for one of its names.
#[derive(Clone)]
pub(crate) struct Description {
    /// Such as `world.spawn(kind) -> Monster`.
    pub signature: String,
    pub help: String,
}

impl Description {
    pub fn new(signature: &str, help: &str) -> Description {
        Description { signature: signature.to_owned(), help: help.to_owned() }
    }
}
