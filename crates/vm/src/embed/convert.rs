//! Conversions between Rust's values and a script's.

use std::borrow::Cow;

use cheney_layout::value::Tag;

use super::callback::Continuation;
use super::context::Place;
use super::direct::{Direct, Erased, erase};
use super::{Context, Error, HostError, Result, Value};
use crate::library::leaf_text;
use crate::runtime::{Cause, Fault, Gives, Slot, Val, Wanted};

/// How deeply data may nest. Conversions recurse, and this is what stops a cycle.
pub(super) const MAX_NESTING: usize = 128;

/// The least that a value counts as when it is copied out: what it takes in a list.
pub(super) const VALUE_BYTES: usize = 8;

/// About what the allocator adds to each block.
pub(super) const BLOCK_BYTES: usize = 16;

/// The size from which a copy checks for an interrupt. A shorter copy leaves the interrupt to the
/// call that it was meant for.
pub(super) const LONG_COPY: usize = 64 << 10;

/// Estimates the memory of the `nth` key or value that is put in a Rust map. The first allocates a
/// B-tree's node, which has room for eleven, and either kind of map may be half empty.
pub(super) const fn entry_bytes<T>(nth: usize) -> usize {
    VALUE_BYTES + size_of::<T>() * if nth == 0 { 11 } else { 2 }
}

/// A Rust value that can be given to a script.
///
/// | Rust | Script |
/// | --- | --- |
/// | `()`, `None` | `nil` |
/// | `bool` | A boolean |
/// | Floats and integers | A number, or a bigint for an integer whose digits a number would change |
/// | `&str`, `String`, `char` | A string |
/// | `Vec`, slices, arrays, tuples | A new list |
/// | `HashMap`, `BTreeMap` | A new map, in the order of their iterators |
/// | A [`HostObject`](super::HostObject) | A new object that owns it |
/// | `Err` | A thrown error, as by [`Error::host`] |
///
/// Implement it for a type of your own by converting to one of those:
///
/// ```
/// use cheney_vm::{Context, FromValue, IntoValue, Result, Value, Vm};
///
/// struct Point(f64, f64);
///
/// impl IntoValue for Point {
///     fn into_value(self, context: &mut Context) -> Result<Value> {
///         context.value((self.0, self.1))
///     }
/// }
///
/// impl FromValue for Point {
///     fn from_value(value: &Value, context: &mut Context) -> Result<Point> {
///         context.convert(value).map(|(x, y)| Point(x, y))
///     }
/// }
///
/// let mut vm = Vm::new()?;
/// let flip = vm.function("flip", |point: Point| Point(point.1, point.0))?;
/// let flipped = vm.call(&flip, ([1, 2],))?;
/// assert_eq!(vm.show(&flipped)?, "[2, 1]");
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be given to a script",
    note = "implement `IntoValue` or `HostObject` for it, or wrap it in `Serde`"
)]
pub trait IntoValue: Sized {
    /// Makes the script's value.
    fn into_value(self, context: &mut Context) -> Result<Value>;

    /// The type of the script's value, for the checker and for editors.
    #[doc(hidden)]
    const GIVES: Gives = Gives::ANY;

    #[doc(hidden)]
    #[inline]
    fn push_value(self, context: &mut Context) -> Result<Place> {
        context.nested(|context| self.into_value(context))?.push_on(context.machine).map(Place)
    }

    /// Pushes it as a native function's result, which need not be a value.
    #[doc(hidden)]
    #[inline]
    fn push_result(self, context: &mut Context) -> Result<Returned> {
        self.push_value(context).map(Returned::Value)
    }

    /// Whether machine code can take it as a result. Only such a type has the next two functions.
    /// They take no `self`, which would hide a host type's own methods of the same names.
    #[doc(hidden)]
    const DIRECT: Direct = Direct(false);

    /// Pushes it, unless that would collect or fail.
    #[doc(hidden)]
    fn try_push(this: Self, _: &mut Context) -> Result<Place, Self> {
        Err(this)
    }

    #[doc(hidden)]
    fn erase(_: Self) -> Erased {
        unreachable!("only a direct result is deferred")
    }
}

/// What a native function has returned. Hosts can't name it.
pub enum Returned {
    Value(Place),
    /// A callee, whose arguments are all the slots above it.
    Call(Place),
    /// The same, and what to do with its result.
    CallThen(Place, Continuation),
}

/// A Rust value that can be made from a script's.
///
/// It reverses [`IntoValue`] for the types that own their data, and for a host object that is `Copy`.
/// It coerces nothing: a number with a fraction is no integer, and `nil` is no `bool`. `()` accepts
/// anything.
///
/// An implementation should read the parts of a value through the context's methods. Those stop
/// with an error 128 levels down, so that a recursive type is safe from a script's cyclic data.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be made from a script's value",
    note = "implement `FromValue` for it, or wrap it in `Serde`",
    note = "a host object that is not `Copy` is taken as a `Value`, and read by `Vm::object`"
)]
pub trait FromValue: Sized {
    /// Makes the Rust value.
    fn from_value(value: &Value, context: &mut Context) -> Result<Self>;

    /// Whether a script may leave it out, as one of a native function's last arguments.
    #[doc(hidden)]
    const OPTIONAL: bool = false;

    /// The operands for which an operator's function with this parameter is chosen.
    #[doc(hidden)]
    const WANTED: Wanted = Wanted::Any;

    /// Whether reading it runs none of the host's code, and changes nothing in the VM.
    #[doc(hidden)]
    const DIRECT: Direct = Direct(false);

    #[doc(hidden)]
    #[inline]
    fn read_value(context: &mut Context, place: Place) -> Result<Self> {
        context.pay_to_copy(VALUE_BYTES)?;
        let value = Value::hold(context.machine, place.0)?;
        context.nested(|context| Self::from_value(&value, context))
    }
}

/// Implements [`IntoValue`] by an expression that pushes one slot. After `as` comes the name of the
/// type that scripts see, if that is always the same.
macro_rules! into_value {
    ([$($generics:tt)*] $type:ty $(as $name:literal)?, |$value:pat_param, $context:ident| $push:expr $(, $more:item)*) => {
        impl<$($generics)*> $crate::IntoValue for $type {
            $(const GIVES: $crate::runtime::Gives = $crate::runtime::Gives::named($name);)?

            fn into_value(self, context: &mut $crate::Context) -> $crate::Result<$crate::Value> {
                context.value(self)
            }

            #[cfg_attr(optimised, inline(always))]
            fn push_value(self, $context: &mut $crate::Context) -> $crate::Result<Place> {
                let $value = self;
                Ok(Place($push))
            }

            $($more)*
        }
    };
}

/// Implements [`FromValue`] by an expression that reads a slot.
macro_rules! from_value {
    ([$($generics:tt)*] $type:ty, $wanted:expr, |$context:ident, $slot:ident| $read:expr $(, $more:item)*) => {
        impl<$($generics)*> $crate::FromValue for $type {
            const WANTED: $crate::runtime::Wanted = $wanted;

            fn from_value(
                value: &$crate::Value,
                context: &mut $crate::Context,
            ) -> $crate::Result<Self> {
                context.convert(value)
            }

            #[cfg_attr(optimised, inline(always))]
            fn read_value(
                $context: &mut $crate::Context,
                Place($slot): Place,
            ) -> $crate::Result<Self> {
                $read
            }

            $($more)*
        }
    };
}

/// Makes a type one that machine code can take as a result. `$push` pushes a borrowed value.
macro_rules! direct_result {
    (|$value:pat_param, $machine:ident| $push:expr) => {
        const DIRECT: Direct = Direct(true);

        #[inline(always)]
        fn try_push(this: Self, context: &mut Context) -> Result<Place, Self> {
            let ($value, $machine) = (&this, &mut *context.machine);
            let pushed: Option<Slot> = $push;
            pushed.map(Place).ok_or(this)
        }

        fn erase(this: Self) -> Erased {
            erase(this)
        }
    };
}

/// Implements [`IntoValue`] for a type whose values need no memory.
macro_rules! immediate {
    ($type:ty as $name:literal, |$value:pat_param, $machine:ident| $push:expr) => {
        into_value!(
            [] $type as $name,
            |$value, context| {
                let $machine = &context.machine;
                $push
            },
            direct_result! { |&$value, $machine| Some($push) }
        );
    };
}
pub(super) use {from_value, into_value};

#[cold]
pub(super) fn expected(wanted: &str, found: Val) -> Error {
    Error::runtime(format!("Expected {wanted}, not {}.", found.described()))
}

/// The depth one level down, if that is within `most`.
#[inline]
pub(super) fn deeper(depth: usize, most: usize) -> Result<usize> {
    if depth < most { Ok(depth + 1) } else { Err(too_deep()) }
}

#[cold]
fn too_deep() -> Error {
    Error::runtime(format!("The data contains itself, or nests more than {MAX_NESTING} deep."))
}

#[inline]
pub(super) fn text_of(value: Val<'_>) -> Result<&str> {
    value.as_text().map(|text| text.as_str()).ok_or_else(|| expected("a string", value))
}

#[inline]
fn number_of(value: Val) -> Result<f64> {
    value.as_number().ok_or_else(|| not_a_number(value))
}

#[cold]
pub(super) fn not_a_number(value: Val) -> Error {
    match value.as_bigint() {
        Some(_) => {
            Error::runtime("Expected a number, not a bigint. Use num(x) to round it to a number.")
        }
        None => expected("a number", value),
    }
}

impl Context<'_> {
    /// Charges fuel for copying `bytes` out of the heap, and holds the whole copy to the memory
    /// limit. A script can put one list into another many times over, so a small value can make a
    /// vast copy.
    pub(super) fn pay_to_copy(&mut self, bytes: usize) -> Result<()> {
        self.copied = self.copied.saturating_add(bytes);
        self.machine.spend_on_bytes(bytes)?;
        if self.copied >= LONG_COPY {
            self.machine.poll_interrupt()?;
        }
        if self.copied <= self.machine.options().heap.max_memory {
            return Ok(());
        }
        let message = "Out of memory. A copy of this value would pass the memory limit.";
        Err(self.machine.halt(Fault::new(Cause::OutOfMemory, message)).into())
    }

    fn push_text(&mut self, text: &str) -> Result<Slot> {
        Ok(self.machine.text(text)?)
    }
}

into_value!([] Value, |value, context| value.push_on(context.machine)?);
into_value!([] & Value, |value, context| value.push_on(context.machine)?);
immediate!(() as "nil", |(), machine| machine.nil());
immediate!(bool as "bool", |value, machine| machine.boolean(value));
immediate!(f64 as "number", |number, machine| machine.number(number));
immediate!(f32 as "number", |number, machine| machine.number(number.into()));
into_value!([] &str as "string", |text, context| context.push_text(text)?);
into_value!([] &String as "string", |text, context| context.push_text(text)?);
into_value!(
    [] String as "string",
    |text, context| context.push_text(&text)?,
    direct_result! { |text, machine| machine.attempt(|machine| machine.text(text)) }
);
into_value!([] Cow<'_, str> as "string", |text, context| context.push_text(&text)?);
into_value!([] char as "string", |letter, context| context.push_text(letter.encode_utf8(&mut [0; 4]))?);
into_value!(
    [T: IntoValue] Option<T>,
    |option, context| match option {
        Some(value) => context.push(value)?,
        None => context.machine.nil(),
    },
    const GIVES: Gives = T::GIVES.or_nil();,
    #[inline]
    fn push_result(self, context: &mut Context) -> Result<Returned> {
        match self {
            Some(result) => result.push_result(context),
            None => ().push_result(context),
        }
    },
    const DIRECT: Direct = T::DIRECT;,
    #[inline(always)]
    fn try_push(this: Self, context: &mut Context) -> Result<Place, Self> {
        match this {
            Some(value) => T::try_push(value, context).map_err(Some),
            None => Ok(Place(context.machine.nil())),
        }
    },
    fn erase(this: Self) -> Erased {
        this.map_or_else(|| erase(()), T::erase)
    }
);
into_value!(
    [T: IntoValue, E: Into<HostError>] Result<T, E>,
    |result, context| context.push(result.map_err(Error::host)?)?,
    const GIVES: Gives = T::GIVES;,
    #[inline]
    fn push_result(self, context: &mut Context) -> Result<Returned> {
        self.map_err(Error::host)?.push_result(context)
    },
    const DIRECT: Direct = T::DIRECT;,
    #[inline(always)]
    fn try_push(this: Self, context: &mut Context) -> Result<Place, Self> {
        T::try_push(this.map_err(Err)?, context).map_err(Ok)
    },
    fn erase(this: Self) -> Erased {
        this.map_or_else(|error| erase(Err::<(), HostError>(error.into())), T::erase)
    }
);

from_value!([] Value, Wanted::Any, |context, slot| Value::hold(context.machine, slot));
from_value!([](), Wanted::Any, |_context, _slot| Ok(()));

/// Implements [`FromValue`] by an expression that only looks at a value.
macro_rules! direct_parameter {
    ([$($generics:tt)*] $type:ty, $wanted:expr, |$value:ident| $read:expr) => {
        from_value!(
            [$($generics)*] $type,
            $wanted,
            |context, slot| {
                let $value = context.machine.get(slot);
                $read
            },
            const DIRECT: Direct = Direct(true);
        );
    };
}
pub(super) use direct_parameter;

direct_parameter!([] f64, Wanted::Number, |value| number_of(value));
direct_parameter!([] f32, Wanted::Number, |value| Ok(number_of(value)? as f32));
direct_parameter!([] bool, Wanted::Bool, |value| match value.tag() {
    Tag::Boolean => Ok(value.is_truthy()),
    _ => Err(expected("a bool", value)),
});
from_value!([] String, Wanted::Text, |context, slot| {
    let text = text_of(context.machine.get(slot))?.to_owned();
    context.pay_to_copy(BLOCK_BYTES + text.len())?;
    Ok(text)
});
direct_parameter!([] char, Wanted::Text, |value| {
    text_of(value)?.parse().map_err(|_| Error::runtime("Expected a string of one character."))
});
from_value!(
    [T: FromValue] Option<T>,
    Wanted::Any,
    |context, slot| match context.machine.get(slot).is_nil() {
        true => Ok(None),
        false => context.read(slot).map(Some),
    },
    const OPTIONAL: bool = true;,
    const DIRECT: Direct = T::DIRECT;
);

#[cold]
pub(super) fn out_of_range(value: Val, of: &str) -> Error {
    if value.as_number().is_none() && value.as_bigint().is_none() {
        return expected("a number", value);
    }
    Error::runtime(format!("Expected an integer that fits in {of}, not {}.", leaf_text(value)))
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        into_value!(
            [] $type as "number",
            |integer, context| context.machine.integer(integer)?,
            direct_result! { |&integer, machine| machine.plain_integer(integer) }
        );
        direct_parameter!([] $type, Wanted::Number, |value| {
            value.as_integer().ok_or_else(|| out_of_range(value, stringify!($type)))
        });
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
