//! The operators that a host type can have, and the choice among an operator's functions.

use std::any::TypeId;
use std::cmp::Ordering;

use cheney_gc::raw::Descriptor;
use cheney_layout::value::Tag;

use super::{HostType, kind};
use crate::runtime::descriptors::{Descriptors, Entry};
use crate::runtime::{Result, Val};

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

impl Use {
    /// Whether its functions get the object as their receiver.
    pub(crate) fn is_method(self) -> bool {
        matches!(self, Use::Operator(operator) if !operator.is_binary_arithmetic())
    }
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
    fn accepts(self, tag: Tag, descriptors: &Descriptors) -> bool {
        match self {
            Wanted::Any => true,
            Wanted::Bool => tag == Tag::Boolean,
            Wanted::Number => matches!(tag, Tag::Number | Tag::Object(kind::BIGINT)),
            Wanted::Text => matches!(tag, Tag::Object(kind::TEXT | kind::PREFIX)),
            Wanted::List => matches!(tag, Tag::Object(kind::LIST | kind::BYTES)),
            Wanted::Bytes => tag == Tag::Object(kind::BYTES),
            Wanted::Map => tag == Tag::Object(kind::MAP),
            Wanted::Host(key) => descriptors.host(tag).is_some_and(|host| host.key == key),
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
        self.realm().descriptors.host(self.tag())
    }

    /// The host type that this is the class of.
    pub fn as_host_class(self) -> Option<&'m HostType> {
        let (host, used_for) = self.realm().descriptors.host_callee(self.tag())?;
        (used_for == Use::Construction).then_some(host)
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

    /// The only function for a use, if there is exactly one. It is called whatever the arguments
    /// are, since its own error about them is more exact.
    pub(crate) fn lone_overload(&self, used_for: Use) -> Option<Descriptor> {
        let mut all = self.overloads(used_for);
        all.next().filter(|_| all.next().is_none()).map(|overload| overload.native)
    }
}

impl Descriptors {
    /// The type of the values with a tag, if they are host objects.
    #[inline(always)]
    pub(crate) fn host(&self, tag: Tag) -> Option<&HostType> {
        let Tag::Object(header) = tag else { return None };
        match self.get(header.descriptor())? {
            Entry::Host(host) => Some(host),
            _ => None,
        }
    }

    /// The host type whose overloads a call of a value with this tag chooses among, and which set of
    /// them.
    pub(crate) fn host_callee(&self, tag: Tag) -> Option<(&HostType, Use)> {
        let Tag::Object(header) = tag else { return None };
        match self.get(header.descriptor())? {
            Entry::Host(host) => Some((host, Use::Operator(Operator::Call))),
            Entry::Module(module) => match self.get(module.host_type?)? {
                Entry::Host(host) => Some((host, Use::Construction)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The first of `host`'s functions that accepts arguments with these tags. A method's object is
    /// not among them.
    #[inline(always)]
    pub(crate) fn suitable_overload(
        &self,
        host: &HostType,
        used_for: Use,
        tags: impl ExactSizeIterator<Item = Tag> + Clone,
    ) -> Option<Descriptor> {
        'overloads: for Overload { wanted, arity, native, .. } in host.overloads(used_for) {
            if !(arity.0.into()..=arity.1.into()).contains(&tags.len()) {
                continue;
            }
            let wanted = wanted.get(used_for.is_method().into()..).unwrap_or_default();
            for (wanted, tag) in wanted.iter().zip(tags.clone()) {
                if !wanted.accepts(tag, self) {
                    continue 'overloads;
                }
            }
            return Some(*native);
        }
        None
    }

    /// The function for a binary operator, which is the left operand's if that has a suitable one.
    #[inline]
    pub(crate) fn arithmetic_overload(
        &self,
        operator: Operator,
        tags: [Tag; 2],
    ) -> Option<Descriptor> {
        for host in tags.iter().filter_map(|&tag| self.host(tag)) {
            let found = self.suitable_overload(host, Use::Operator(operator), tags.iter().copied());
            if found.is_some() {
                return found;
            }
        }
        None
    }
}
