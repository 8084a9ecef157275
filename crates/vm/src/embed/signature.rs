//! How each form of closure gets its arguments. Nothing here can be named by a host.

use super::convert::Returned;
use super::object::Loan;
use super::parameter::{Borrowed, Detached, Inputs, Need, Parameter, arity};
use super::{Context, HostObject, IntoValue, Result};
use crate::runtime::{Gives, Wanted};

/// A closure that can be given a script's arguments. `Form` spells out its parameters, which
/// keeps the implementations from overlapping.
pub trait Signature<Form> {
    /// The fewest arguments that it takes and the most, counting any receiver.
    const ARITY: [u8; 2];
    const WANTED: &[Wanted];
    const GIVES: Gives;

    fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Returned>;
}

pub struct Plain;
pub struct WithContext;
pub struct Mutating;
pub struct MutatingWithContext;

/// Calls a closure through the bound that lets its parameters be borrowed. Each form also has a
/// second bound, without which the parameters' types could not be inferred.
macro_rules! apply {
    ($body:expr, $(<$object:ident>)? ($($first:ident: $first_type:ty),*), $($name:ident: $type:ident),*) => {{
        #[allow(clippy::too_many_arguments, reason = "they are the host's")]
        #[inline(always)]
        fn apply<$($object,)? R, $($type),*>(
            body: impl Fn($($first_type,)* $($type),*) -> R,
            $($first: $first_type,)*
            $($name: $type),*
        ) -> R {
            body($($first,)* $($name),*)
        }
        apply::<$($object,)? R, $($type::Passed<'_>),*>($body, $($first,)* $($name),*)
    }};
}

/// Implements the four forms for one count of arguments.
macro_rules! signatures {
    ($($name:ident $type:ident $kind:ident $index:literal)*) => {
        impl<Body, R: IntoValue, $($kind, $type: Parameter<$kind>),*>
            Signature<(Plain, R, $(($type, $kind),)*)> for Body
        where
            Body: Fn($($type),*) -> R + for<'a> Fn($($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[$($type::NEED),*]);
            const WANTED: &[Wanted] = &[$($type::WANTED),*];
            const GIVES: Gives = R::GIVES;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, _inputs: Inputs) -> Result<Returned> {
                $(let $name = $type::prepare(context, _inputs.at($index))?;)*
                $(let $name = $type::pass(context, $name)?;)*
                let result = apply!(self, (), $($name: $type),*);
                $($type::finish(context, _inputs.at($index))?;)*
                result.push_result(context)
            }
        }

        impl<Body, R: IntoValue, $($kind, $type: Detached<$kind>),*>
            Signature<(WithContext, R, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut Context, $($type),*) -> R
                + for<'a> Fn(&mut Context, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[$($type::NEED),*]);
            const WANTED: &[Wanted] = &[$($type::WANTED),*];
            const GIVES: Gives = R::GIVES;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, _inputs: Inputs) -> Result<Returned> {
                $(let $name = &mut String::new();)*
                $(let $name = $type::detach(context, _inputs.at($index), $name)?;)*
                let result = context
                    .hand_over(|context| apply!(self, (context: &mut Context), $($name: $type),*));
                context.machine.flush_host_charges()?;
                result.push_result(context)
            }
        }

        impl<Body, T: HostObject, R: IntoValue, $($kind, $type: Parameter<$kind>),*>
            Signature<(Mutating, T, R, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut T, $($type),*) -> R + for<'a> Fn(&mut T, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[Need::One, $($type::NEED),*]);
            const WANTED: &[Wanted] = &[<&T as Parameter<Borrowed>>::WANTED, $($type::WANTED),*];
            const GIVES: Gives = R::GIVES;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Returned> {
                $(let $name = $type::prepare(context, inputs.at($index + 1))?;)*
                let result = Loan::of(context, inputs.at(0), |object, _context| {
                    $(let $name = $type::pass(_context, $name)?;)*
                    Ok(apply!(self, <T>(object: &mut T), $($name: $type),*))
                })?;
                $($type::finish(context, inputs.at($index + 1))?;)*
                result.push_result(context)
            }
        }

        impl<Body, T: HostObject, R: IntoValue, $($kind, $type: Detached<$kind>),*>
            Signature<(MutatingWithContext, T, R, $(($type, $kind),)*)> for Body
        where
            Body: Fn(&mut T, &mut Context, $($type),*) -> R
                + for<'a> Fn(&mut T, &mut Context, $($type::Passed<'a>),*) -> R,
        {
            const ARITY: [u8; 2] = arity(&[Need::One, $($type::NEED),*]);
            const WANTED: &[Wanted] = &[<&T as Parameter<Borrowed>>::WANTED, $($type::WANTED),*];
            const GIVES: Gives = R::GIVES;

            #[inline(always)]
            fn invoke(&self, context: &mut Context, inputs: Inputs) -> Result<Returned> {
                $(let $name = &mut String::new();)*
                $(let $name = $type::detach(context, inputs.at($index + 1), $name)?;)*
                let result = Loan::of(context, inputs.at(0), |object, context| {
                    Ok(context.hand_over(|context| {
                        apply!(self, <T>(object: &mut T, context: &mut Context), $($name: $type),*)
                    }))
                });
                result?.push_result(context)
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
