//! Conversions between Rust's values and a script's.

use super::context::Place;
use super::{Context, Error, Result, Value};
use crate::library::number_text;
use crate::machine::{Slot, Val, View};

/// A Rust value that can be given to a script.
///
/// | Rust | Script |
/// | --- | --- |
/// | `()`, `None` | `nil` |
/// | `bool` | A boolean |
/// | Floats and integers | A number. An integer that a double can't hold is an error |
/// | `&str`, `String`, `char` | A string |
/// | `Vec`, arrays | A new list |
/// | `HashMap`, `BTreeMap` | A new map |
/// | A [`HostObject`](super::HostObject) | A new object that owns it |
/// | `Err` | A thrown error, as by [`Error::host`] |
pub trait IntoValue: Sized {
    /// Makes the script's value.
    fn into_value(self, context: &mut Context) -> Result<Value>;

    #[doc(hidden)]
    #[inline]
    fn push_value(self, context: &mut Context) -> Result<Place> {
        self.into_value(context)?.push_on(context.machine).map(Place)
    }
}

/// A Rust value that can be made from a script's.
///
/// It reverses [`IntoValue`] for the types that own their data, and coerces nothing: a number with
/// a fraction is no integer, and `nil` is no `bool`. `()` accepts anything.
pub trait FromValue: Sized {
    /// Makes the Rust value.
    fn from_value(value: &Value, context: &mut Context) -> Result<Self>;

    /// Whether a script may leave it out, as one of a native function's last arguments.
    #[doc(hidden)]
    const OPTIONAL: bool = false;

    #[doc(hidden)]
    #[inline]
    fn read_value(context: &mut Context, place: Place) -> Result<Self> {
        Self::from_value(&Value::hold(context.machine, place.0)?, context)
    }
}

/// Implements [`IntoValue`] by an expression that pushes one slot.
macro_rules! into_value {
    ([$($generics:tt)*] $type:ty, |$value:pat_param, $context:ident| $push:expr) => {
        impl<$($generics)*> $crate::IntoValue for $type {
            fn into_value(self, context: &mut $crate::Context) -> $crate::Result<$crate::Value> {
                context.value(self)
            }

            #[inline]
            fn push_value(self, $context: &mut $crate::Context) -> $crate::Result<Place> {
                let $value = self;
                Ok(Place($push))
            }
        }
    };
}

/// Implements [`FromValue`] by an expression that reads a slot.
macro_rules! from_value {
    ([$($generics:tt)*] $type:ty, |$context:ident, $slot:ident| $read:expr $(, $more:item)?) => {
        impl<$($generics)*> $crate::FromValue for $type {
            fn from_value(
                value: &$crate::Value,
                context: &mut $crate::Context,
            ) -> $crate::Result<Self> {
                context.convert(value)
            }

            #[inline]
            fn read_value(
                $context: &mut $crate::Context,
                Place($slot): Place,
            ) -> $crate::Result<Self> {
                $read
            }

            $($more)?
        }
    };
}
pub(super) use {from_value, into_value};

#[cold]
pub(super) fn expected(wanted: &str, found: Val) -> Error {
    Error::runtime(format!("Expected {wanted}, not {}.", found.described()))
}

#[inline]
pub(super) fn text_of(value: Val<'_>) -> Result<&str> {
    value.as_text().map(|text| text.as_str()).ok_or_else(|| expected("a string", value))
}

#[inline]
fn number_of(value: Val) -> Result<f64> {
    value.as_number().ok_or_else(|| expected("a number", value))
}

impl Context<'_> {
    fn push_text(&mut self, text: &str) -> Result<Slot> {
        Ok(self.machine.text(text)?)
    }
}

into_value!([] Value, |value, context| value.push_on(context.machine)?);
into_value!([] & Value, |value, context| value.push_on(context.machine)?);
into_value!([](), |(), context| context.machine.nil());
into_value!([] bool, |value, context| context.machine.boolean(value));
into_value!([] f64, |number, context| context.machine.number(number));
into_value!([] f32, |number, context| context.machine.number(number.into()));
into_value!([] & str, |text, context| context.push_text(text)?);
into_value!([] & String, |text, context| context.push_text(text)?);
into_value!([] String, |text, context| context.push_text(&text)?);
into_value!([] char, |letter, context| context.push_text(letter.encode_utf8(&mut [0; 4]))?);
into_value!([T: IntoValue] Option<T>, |option, context| match option {
    Some(value) => context.push(value)?,
    None => context.machine.nil(),
});
into_value!(
    [T: IntoValue, E: Into<Box<dyn std::error::Error + Send + Sync>>] Result<T, E>,
    |result, context| context.push(result.map_err(Error::host)?)?
);

from_value!([] Value, |context, slot| Value::hold(context.machine, slot));
from_value!([](), |_context, _slot| Ok(()));
from_value!([] f64, |context, slot| number_of(context.machine.get(slot)));
from_value!([] f32, |context, slot| Ok(number_of(context.machine.get(slot))? as f32));
from_value!([] bool, |context, slot| match context.machine.get(slot).view() {
    View::Bool(value) => Ok(value),
    _ => Err(expected("a bool", context.machine.get(slot))),
});
from_value!([] String, |context, slot| {
    let text = text_of(context.machine.get(slot))?.to_owned();
    context.pay_to_copy(text.len())?;
    Ok(text)
});
from_value!([] char, |context, slot| {
    let text = text_of(context.machine.get(slot))?;
    text.parse().map_err(|_| Error::runtime("Expected a string of one character."))
});
from_value!(
    [T: FromValue] Option<T>,
    |context, slot| match context.machine.get(slot).is_nil() {
        true => Ok(None),
        false => context.read(slot).map(Some),
    },
    const OPTIONAL: bool = true;
);

/// Whether a double holds an integer of this size exactly.
#[inline]
fn is_exact(magnitude: u128) -> bool {
    magnitude.leading_zeros() + magnitude.trailing_zeros() >= u128::BITS - f64::MANTISSA_DIGITS
}

#[cold]
fn inexact(integer: impl std::fmt::Display) -> Error {
    Error::runtime(format!("A number can't hold {integer} exactly."))
}

#[cold]
fn out_of_range(number: f64, of: &str) -> Error {
    let number = number_text(number);
    Error::runtime(format!("Expected an integer that fits in {of}, not {number}."))
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        into_value!([] $type, |integer, context| match is_exact(integer.abs_diff(0) as u128) {
            true => context.machine.number(integer as f64),
            false => return Err(inexact(integer)),
        });
        from_value!([] $type, |context, slot| {
            let number = number_of(context.machine.get(slot))?;
            let integer = number as $type;
            // The cast saturates, and the largest 64-bit integers round back up to what saturated.
            match integer as f64 == number && is_exact(integer.abs_diff(0) as u128) {
                true => Ok(integer),
                false => Err(out_of_range(number, stringify!($type))),
            }
        });
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// The arguments of a call: a tuple of up to eight values, or a slice of [`Value`]s.
pub trait IntoArguments {
    #[doc(hidden)]
    fn push_arguments(self, context: &mut Context) -> Result<Count>;
}

/// How many arguments were pushed. Hosts can't name it, which seals [`IntoArguments`].
#[derive(Debug)]
pub struct Count(pub(super) u8);

impl IntoArguments for &[Value] {
    fn push_arguments(self, context: &mut Context) -> Result<Count> {
        let count = u8::try_from(self.len())
            .map_err(|_| Error::runtime("Can't have more than 255 arguments."))?;
        context.machine.reserve_slots(self.len())?;
        self.iter().try_for_each(|value| context.push(value).map(drop))?;
        Ok(Count(count))
    }
}

macro_rules! tuples {
    ($($count:literal: ($($type:ident $index:tt)*))*) => {$(
        impl<$($type: IntoValue),*> IntoArguments for ($($type,)*) {
            #[inline]
            fn push_arguments(self, _context: &mut Context) -> Result<Count> {
                $(_context.push(self.$index)?;)*
                Ok(Count($count))
            }
        }
    )*};
}
tuples! {
    0: ()
    1: (A 0)
    2: (A 0 B 1)
    3: (A 0 B 1 C 2)
    4: (A 0 B 1 C 2 D 3)
    5: (A 0 B 1 C 2 D 3 E 4)
    6: (A 0 B 1 C 2 D 3 E 4 F 5)
    7: (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    8: (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
