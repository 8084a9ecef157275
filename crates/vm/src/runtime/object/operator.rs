//! The operators that a host type can have, and the choice among an operator's functions.

use std::any::TypeId;
use std::cmp::Ordering;

use cheney_gc::raw::Descriptor;

use super::HostType;
use crate::runtime::descriptors::Entry;
use crate::runtime::{Result, Runtime, Slot, Val, View};

/// What a script can write that a [host type](crate::Members::operator) may give a meaning to.
///
/// Comparisons come from [`equality`](crate::Members::equality) and
/// [`ordering`](crate::Members::ordering).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operator {
    /// `left + right`, where either may be the object.
    Add,
    /// `left - right`, likewise.
    Subtract,
    /// `left * right`, likewise.
    Multiply,
    /// `left / right`, likewise.
    Divide,
    /// `left % right`, likewise.
    Modulo,
    /// `-object`.
    Negate,
    /// `object[index]`.
    Index,
    /// `object[index] = value`.
    SetIndex,
    /// `object(arguments...)`.
    Call,
    /// `object.name`, where there is no such method or getter. It is given the name.
    Property,
    /// `object.name = value`, where there is no such member.
    SetProperty,
}

impl Operator {
    /// What the operator's functions are called in errors, after the type's name and a dot.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Operator::Add => "add",
            Operator::Subtract => "subtract",
            Operator::Multiply => "multiply",
            Operator::Divide => "divide",
            Operator::Modulo => "modulo",
            Operator::Negate => "negate",
            Operator::Index => "index",
            Operator::SetIndex => "setIndex",
            Operator::Call => "call",
            Operator::Property => "property",
            Operator::SetProperty => "setProperty",
        }
    }

    /// Whether the object may be either operand. The functions of the other operators are its
    /// methods.
    pub(crate) fn is_binary_arithmetic(self) -> bool {
        use Operator::*;
        matches!(self, Add | Subtract | Multiply | Divide | Modulo)
    }
}

/// What a function of a host type is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Operator(Operator),
    Construction,
}

/// The type of value that a parameter takes, as far as that is known without converting it.
#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    Any,
    Bool,
    /// A number, or a bigint.
    Number,
    Text,
    /// A list, or bytes.
    List,
    Bytes,
    Map,
    Host(TypeId),
}

impl Wanted {
    #[inline(always)]
    fn accepts(self, value: Val) -> bool {
        match self {
            Wanted::Any => true,
            Wanted::Bool => matches!(value.view(), View::Bool(_)),
            Wanted::Number => value.as_number().is_some() || value.as_bigint().is_some(),
            Wanted::Text => value.as_text().is_some(),
            Wanted::List => value.as_list().is_some() || value.as_bytes().is_some(),
            Wanted::Bytes => value.as_bytes().is_some(),
            Wanted::Map => value.as_map().is_some(),
            Wanted::Host(key) => value.as_host().is_some_and(|host| host.key == key),
        }
    }
}

/// One of the functions of an operator or a constructor.
pub(crate) struct Overload {
    pub(crate) used_for: Use,
    /// The types of the parameters, including the object if the function is a method.
    pub(crate) wanted: &'static [Wanted],
    pub(crate) arity: (u8, u8),
    /// The builtins keep the function alive, so it has this descriptor in every fork.
    pub(crate) native: Descriptor,
}

impl<'m> Val<'m> {
    #[inline]
    pub fn as_host(self) -> Option<&'m HostType> {
        match self.entry()? {
            Entry::Host(host) => Some(host),
            _ => None,
        }
    }

    /// The host type that this is the class of.
    pub fn as_host_class(self) -> Option<&'m HostType> {
        let Entry::Module(module) = self.entry()? else { return None };
        match self.realm().descriptors.get(module.host_type?)? {
            Entry::Host(host) => Some(host),
            _ => None,
        }
    }

    /// The type of two host objects, if they have the same.
    fn host_type_shared_with(self, other: Val) -> Option<&'m HostType> {
        self.as_host().filter(|_| self.header() == other.header())
    }

    /// Whether two objects are of a host type that says that they are equal.
    pub fn equals_as_host(self, other: Val) -> Result<bool> {
        let equality = self.host_type_shared_with(other).and_then(|host| host.equality);
        equality.map_or(Ok(false), |equality| equality(self, other))
    }

    /// The order of two objects, if they are of a host type that has one.
    pub fn order_as_host(self, other: Val) -> Option<Result<Option<Ordering>>> {
        Some(self.host_type_shared_with(other)?.ordering?(self, other))
    }
}

impl HostType {
    pub(crate) fn has(&self, operator: Operator) -> bool {
        self.overloads(Use::Operator(operator)).next().is_some()
    }

    pub(crate) fn overloads(&self, used_for: Use) -> impl Iterator<Item = &Overload> {
        self.overloads.iter().filter(move |overload| overload.used_for == used_for)
    }
}

impl Runtime {
    /// The first of `host`'s functions that accepts the `count` arguments above `base`. A method's
    /// object is in `base` itself.
    #[inline]
    pub(crate) fn suitable_overload(
        &self,
        host: &HostType,
        used_for: Use,
        base: Slot,
        count: u8,
    ) -> Option<Descriptor> {
        let is_method = matches!(used_for, Use::Operator(it) if !it.is_binary_arithmetic());
        'overloads: for Overload { wanted, arity, native, .. } in host.overloads(used_for) {
            if !(arity.0..=arity.1).contains(&count) {
                continue;
            }
            let wanted = wanted.get(is_method.into()..).unwrap_or_default();
            for (index, wanted) in (0..count.into()).zip(wanted) {
                if !wanted.accepts(self.get(base + 1 + index)) {
                    continue 'overloads;
                }
            }
            return Some(*native);
        }
        None
    }
}
