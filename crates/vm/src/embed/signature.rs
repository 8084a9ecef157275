//! How each form of closure gets its arguments. Nothing here can be named by a host.

use super::borrowed::Borrowed;
use super::object::Loan;
use super::outcome::Outcome;
use super::parameter::{Detached, Inputs, Need, Parameter, arity};
use super::{Context, HostObject, IntoValue, Result};
use crate::runtime::Wanted;

/// A closure that can be given a script's arguments. `Form` spells out its parameters and its
/// result, which keeps the implementations from overlapping.
pub trait Signature<Form> {
    /// The fewest arguments that it takes and the most, counting any receiver.
    const ARITY: [u8; 2];
    const WANTED: &[Wanted];
    /// Whether machine code can give it its arguments. `direct.rs` says what that takes.
    const IS_DIRECT: bool = false;
    type Output: IntoValue;

    fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Self::Output>;
}

pub struct Plain;
pub struct WithContext;
pub struct ContextSecond;
pub struct Mutating;
pub struct MutatingWithContext;

/// Calls a closure through the bound that lets its parameters be borrowed. Each form also has a
/// second bound, without which the parameters' types could not be inferred.
macro_rules! apply {
    ($body:expr $(, $name:ident: $type:ty)*) => {{
        #[allow(clippy::too_many_arguments, non_camel_case_types, reason = "they are the host's")]
        #[inline(always)]
        fn apply<R, $($name),*>(body: impl Fn($($name),*) -> R, $($name: $name),*) -> R {
            body($($name),*)
        }
        apply::<R, $($type),*>($body, $($name),*)
    }};
}

/// Implements the five forms for one count of arguments.
macro_rules! signatures {
    ($($name:ident $type:ident $kind:ident $index:literal)*) => {
        impl<Body, Rk, R: Outcome<Rk>, $($kind, $type: Parameter<$kind>),*>
            Signature<(Plain, R, Rk, $(($type, $kind),)*)> for Body
        where
            Body: Fn($($type),*) -> R + for<'a> Fn($($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[$($type::NEED),*]);
            const WANTED: &[Wanted] = &[$($type::WANTED),*];
            const IS_DIRECT: bool = true $(&& $type::IS_DIRECT)*;
            type Output = R::Value;

            #[inline(always)]
            fn invoke(&self, _context: &mut Context, _inputs: Inputs) -> Result<R::Value> {
                $(let $name = $type::prepare(_context, _inputs.at($index))?;)*
                $(let $name = $type::pass(_context, $name)?;)*
                let result = apply!(self $(, $name: $type::Passed<'_>)*);
                $($type::finish(_context, _inputs.at($index))?;)*
                Ok(result.into_outcome())
            }
        }

        impl<Body, Rk, R: Outcome<Rk>, $($kind, $type: Detached<$kind>),*>
            Signature<(WithContext, R, Rk, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut Context, $($type),*) -> R
                + for<'a> Fn(&mut Context, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[$($type::NEED),*]);
            const WANTED: &[Wanted] = &[$($type::WANTED),*];
            type Output = R::Value;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, _inputs: Inputs) -> Result<R::Value> {
                $(let $name = &mut $type::hold(context, _inputs.at($index))?;)*
                $(let $name = $type::lend($name);)*
                let result = context.hand_over(|context| {
                    apply!(self, context: &mut Context $(, $name: $type::Passed<'_>)*)
                });
                $($type::finish(context, _inputs.at($index))?;)*
                context.machine.flush_host_charges()?;
                Ok(result.into_outcome())
            }
        }

        impl<Body, Rk, R: Outcome<Rk>, Tk, T: Detached<Tk>, $($kind, $type: Detached<$kind>),*>
            Signature<(ContextSecond, R, Rk, (T, Tk), $(($type, $kind),)*)> for Body
        where
            Body: Fn(T, &mut Context, $($type),*) -> R
                + for<'a> Fn(T::Passed<'a>, &mut Context, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[T::NEED, $($type::NEED),*]);
            const WANTED: &[Wanted] = &[T::WANTED, $($type::WANTED),*];
            type Output = R::Value;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<R::Value> {
                let object = &mut T::hold(context, inputs.at(0))?;
                $(let $name = &mut $type::hold(context, inputs.at($index + 1))?;)*
                let object = T::lend(object);
                $(let $name = $type::lend($name);)*
                let result = context.hand_over(|context| {
                    apply!(self, object: T::Passed<'_>, context: &mut Context $(, $name: $type::Passed<'_>)*)
                });
                T::finish(context, inputs.at(0))?;
                $($type::finish(context, inputs.at($index + 1))?;)*
                context.machine.flush_host_charges()?;
                Ok(result.into_outcome())
            }
        }

        impl<Body, Rk, R: Outcome<Rk>, T: HostObject, $($kind, $type: Parameter<$kind>),*>
            Signature<(Mutating, R, Rk, T, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut T, $($type),*) -> R + for<'a> Fn(&mut T, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[Need::One, $($type::NEED),*]);
            const WANTED: &[Wanted] = &[<&T as Parameter<Borrowed>>::WANTED, $($type::WANTED),*];
            const IS_DIRECT: bool = true $(&& $type::IS_DIRECT)*;
            type Output = R::Value;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<R::Value> {
                $(let $name = $type::prepare(context, inputs.at($index + 1))?;)*
                if const { true $(&& $type::IS_OWNED)* } {
                    $(let $name = $type::pass_owned($name);)*
                    let result = Loan::in_place(context, inputs.at(0), |object| {
                        apply!(self, object: &mut T $(, $name: $type::Passed<'_>)*)
                    });
                    return result.map(R::into_outcome);
                }
                let result = Loan::of(context, inputs.at(0), |object, _context| {
                    $(let $name = $type::pass(_context, $name)?;)*
                    Ok(apply!(self, object: &mut T $(, $name: $type::Passed<'_>)*))
                })?;
                $($type::finish(context, inputs.at($index + 1))?;)*
                Ok(result.into_outcome())
            }
        }

        impl<Body, Rk, R: Outcome<Rk>, T: HostObject, $($kind, $type: Detached<$kind>),*>
            Signature<(MutatingWithContext, R, Rk, T, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut T, &mut Context, $($type),*) -> R
                + for<'a> Fn(&mut T, &mut Context, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[Need::One, $($type::NEED),*]);
            const WANTED: &[Wanted] = &[<&T as Parameter<Borrowed>>::WANTED, $($type::WANTED),*];
            type Output = R::Value;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<R::Value> {
                $(let $name = &mut $type::hold(context, inputs.at($index + 1))?;)*
                $(let $name = $type::lend($name);)*
                let result = Loan::of(context, inputs.at(0), |object, context| {
                    Ok(context.hand_over(|context| {
                        apply!(self, object: &mut T, context: &mut Context $(, $name: $type::Passed<'_>)*)
                    }))
                })?;
                $($type::finish(context, inputs.at($index + 1))?;)*
                Ok(result.into_outcome())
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
