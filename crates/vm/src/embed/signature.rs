//! How each form of closure gets its arguments. Nothing here can be named by a host.

use super::context::Place;
use super::convert::text_of;
use super::object::{Loan, object_in};
use super::{Context, Error, FromValue, HostObject, IntoValue, Result};
use crate::machine::Arguments;

/// The slots from which a closure's parameters come.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub(super) arguments: Arguments,
    pub(super) is_method: bool,
}

impl Inputs {
    /// The slot for a parameter. One that was left out is `nil`.
    #[inline(always)]
    fn place(self, context: &Context, parameter: usize) -> Place {
        Place(match parameter.checked_sub(self.is_method.into()) {
            Some(index) => self.arguments.optional(index).unwrap_or_else(|| context.machine.nil()),
            None => self.arguments.this(),
        })
    }

    #[cold]
    fn blame(self, context: &Context, parameter: usize, error: Error) -> Error {
        let name = context.machine.native_name(self.arguments);
        match parameter + 1 - usize::from(self.is_method) {
            0 => error,
            number => error.within(format_args!("Argument {number} of {name}()")),
        }
    }

    #[inline(always)]
    fn prepare<Kind, P: Parameter<Kind>>(
        self,
        context: &mut Context,
        parameter: usize,
    ) -> Result<P::Prepared> {
        P::prepare(context, self.place(context, parameter))
            .map_err(|error| self.blame(context, parameter, error))
    }

    #[inline(always)]
    fn pass<'a, Kind, P: Parameter<Kind>>(
        self,
        context: &'a Context,
        parameter: usize,
        prepared: P::Prepared,
    ) -> Result<P::Passed<'a>> {
        P::pass(context, prepared).map_err(|error| self.blame(context, parameter, error))
    }
}

/// A parameter's type. Making an owned value may move objects, so all are prepared before any is
/// borrowed. `Kind` keeps the implementations from overlapping.
pub trait Parameter<Kind> {
    const OPTIONAL: bool = false;
    type Prepared;
    type Passed<'a>;

    fn prepare(context: &mut Context, place: Place) -> Result<Self::Prepared>;
    fn pass<'a>(context: &'a Context, prepared: Self::Prepared) -> Result<Self::Passed<'a>>;
}

pub struct Owned;
pub struct Borrowed;

impl<T: FromValue> Parameter<Owned> for T {
    const OPTIONAL: bool = T::OPTIONAL;
    type Prepared = T;
    type Passed<'a> = T;

    #[inline(always)]
    fn prepare(context: &mut Context, place: Place) -> Result<T> {
        T::read_value(context, place)
    }

    #[inline(always)]
    fn pass(_: &Context, prepared: T) -> Result<T> {
        Ok(prepared)
    }
}

impl Parameter<Borrowed> for &str {
    type Prepared = Place;
    type Passed<'a> = &'a str;

    /// The function will presumably read the text, so it is paid for as if it were copied.
    #[inline]
    fn prepare(context: &mut Context, place: Place) -> Result<Place> {
        let bytes = text_of(context.machine.get(place.0))?.len();
        context.machine.spend_on_bytes(bytes)?;
        Ok(place)
    }

    #[inline]
    fn pass<'a>(context: &'a Context, place: Place) -> Result<&'a str> {
        text_of(context.machine.get(place.0))
    }
}

impl<T: HostObject> Parameter<Borrowed> for &T {
    type Prepared = Place;
    type Passed<'a> = &'a T;

    #[inline(always)]
    fn prepare(_: &mut Context, place: Place) -> Result<Place> {
        Ok(place)
    }

    #[inline(always)]
    fn pass<'a>(context: &'a Context, place: Place) -> Result<&'a T> {
        object_in(context.machine.get(place.0))
    }
}

/// A closure that can be given a script's arguments. `Form` spells out its parameters, which
/// keeps the implementations from overlapping.
pub trait Signature<Form> {
    /// The fewest arguments that it takes and the most, counting any receiver.
    const ARITY: [u8; 2];

    fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Place>;
}

const fn arity(optional: &[bool]) -> [u8; 2] {
    let mut required = optional;
    while let [rest @ .., true] = required {
        required = rest;
    }
    [required.len() as u8, optional.len() as u8]
}

pub struct Plain;
pub struct WithContext;
pub struct Mutating;
pub struct MutatingWithContext;

/// Implements the four forms for one count of arguments. Where a closure has two bounds, the first
/// lets its parameters be inferred, the second lets them be borrowed, and `apply` picks the second.
macro_rules! signatures {
    ($($name:ident $type:ident $kind:ident $index:literal)*) => {
        impl<Body, R: IntoValue, $($kind, $type: Parameter<$kind>),*>
            Signature<(Plain, R, $(($type, $kind),)*)> for Body
        where
            Body: Fn($($type),*) -> R + for<'a> Fn($($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[$($type::OPTIONAL),*]);

            #[inline(always)]
            fn invoke(&self, context: &mut Context, _inputs: Inputs) -> Result<Place> {
                fn apply<R, $($type),*>(
                    body: impl Fn($($type),*) -> R,
                    ($($name,)*): ($($type,)*),
                ) -> R {
                    body($($name),*)
                }
                $(let $name = _inputs.prepare::<$kind, $type>(context, $index)?;)*
                let passed = ($(_inputs.pass::<$kind, $type>(context, $index, $name)?,)*);
                apply::<R, $($type::Passed<'_>),*>(self, passed).push_value(context)
            }
        }

        impl<Body, R: IntoValue, $($type: FromValue),*>
            Signature<(WithContext, R, $($type,)*)> for Body
        where
            Body: Fn(&mut Context, $($type),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[$(<$type as FromValue>::OPTIONAL),*]);

            #[inline(always)]
            fn invoke(&self, context: &mut Context, _inputs: Inputs) -> Result<Place> {
                $(let $name = _inputs.prepare::<Owned, $type>(context, $index)?;)*
                self(context, $($name),*).push_value(context)
            }
        }

        impl<Body, T: HostObject, R: IntoValue, $($kind, $type: Parameter<$kind>),*>
            Signature<(Mutating, T, R, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut T, $($type),*) -> R + for<'a> Fn(&mut T, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[false, $($type::OPTIONAL),*]);

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Place> {
                fn apply<T, R, $($type),*>(
                    body: impl Fn(&mut T, $($type),*) -> R,
                    object: &mut T,
                    ($($name,)*): ($($type,)*),
                ) -> R {
                    body(object, $($name),*)
                }
                $(let $name = inputs.prepare::<$kind, $type>(context, $index + 1)?;)*
                let result = Loan::of(context, inputs.place(context, 0).0, |object, _context| {
                    let passed = ($(inputs.pass::<$kind, $type>(_context, $index + 1, $name)?,)*);
                    Ok(apply::<T, R, $($type::Passed<'_>),*>(self, object, passed))
                });
                result?.push_value(context)
            }
        }

        impl<Body, T: HostObject, R: IntoValue, $($type: FromValue),*>
            Signature<(MutatingWithContext, T, R, $($type,)*)> for Body
        where
            Body: Fn(&mut T, &mut Context, $($type),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[false, $(<$type as FromValue>::OPTIONAL),*]);

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Place> {
                $(let $name = inputs.prepare::<Owned, $type>(context, $index + 1)?;)*
                let result = Loan::of(context, inputs.place(context, 0).0, |object, context| {
                    Ok(self(object, context, $($name),*))
                });
                result?.push_value(context)
            }
        }
    };
}

signatures!();
signatures!(a A Ak 0);
signatures!(a A Ak 0 b B Bk 1);
signatures!(a A Ak 0 b B Bk 1 c C Ck 2);
signatures!(a A Ak 0 b B Bk 1 c C Ck 2 d D Dk 3);
signatures!(a A Ak 0 b B Bk 1 c C Ck 2 d D Dk 3 e E Ek 4);
signatures!(a A Ak 0 b B Bk 1 c C Ck 2 d D Dk 3 e E Ek 4 f F Fk 5);
signatures!(a A Ak 0 b B Bk 1 c C Ck 2 d D Dk 3 e E Ek 4 f F Fk 5 g G Gk 6);
signatures!(a A Ak 0 b B Bk 1 c C Ck 2 d D Dk 3 e E Ek 4 f F Fk 5 g G Gk 6 h H Hk 7);
