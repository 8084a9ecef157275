//! The parameters that are references.
//!
//! Without a context nothing can move, so they point into the heap. Beside a context, a string or
//! bytes are copied, and a host object is shared.

use std::any::TypeId;

use super::bytes::bytes_of;
use super::convert::text_of;
use super::object::{Shared, object_in, value_in};
use super::parameter::{Detached, Input, Need, Parameter};
use super::{Bytes, Context, HostObject, Result};
use crate::runtime::Wanted;

pub struct Borrowed;

/// Implements a reference to the bytes in the heap that `$view` finds. `$held` is a copy of them.
macro_rules! borrowed_bytes {
    ($type:ty, $wanted:expr, $view:ident, $held:ty, |$copy:ident| $lend:expr) => {
        impl Parameter<Borrowed> for &$type {
            const WANTED: Wanted = $wanted;
            const IS_DIRECT: bool = true;
            type Prepared = Input;
            type Passed<'a> = &'a $type;

            /// The function will presumably read the bytes, so they are paid for as if copied.
            #[inline]
            fn prepare(context: &mut Context, input: Input) -> Result<Input> {
                let bytes = Self::pass(context, input)?.len();
                context.machine.spend_on_bytes(bytes)?;
                Ok(input)
            }

            #[inline]
            fn pass<'a>(context: &'a Context, input: Input) -> Result<&'a $type> {
                let value = context.machine.get(input.slot(context));
                $view(value).map_err(|error| input.blame(context, error))
            }
        }

        impl Detached<Borrowed> for &$type {
            type Held = $held;

            #[inline]
            fn hold(context: &mut Context, input: Input) -> Result<$held> {
                input.read(context)
            }

            #[inline]
            fn lend($copy: &mut $held) -> &$type {
                $lend
            }
        }
    };
}

borrowed_bytes!(str, Wanted::Text, text_of, String, |copy| copy);
borrowed_bytes!([u8], Wanted::Bytes, bytes_of, Bytes, |copy| &copy.0);

impl<T: HostObject> Parameter<Borrowed> for &T {
    const WANTED: Wanted = Wanted::Host(TypeId::of::<T>());
    const IS_DIRECT: bool = true;
    type Prepared = Input;
    type Passed<'a> = &'a T;

    #[inline(always)]
    fn prepare(_: &mut Context, input: Input) -> Result<Input> {
        Ok(input)
    }

    #[inline(always)]
    fn pass<'a>(context: &'a Context, input: Input) -> Result<&'a T> {
        let value = context.machine.get(input.slot(context));
        object_in(value).map_err(|error| input.blame(context, error))
    }

    /// Charges for any growth of the object through a `RefCell` or a lock. A value that owns no
    /// memory is skipped, and a type with no destructor can own none.
    #[inline(always)]
    fn finish(context: &mut Context, input: Input) -> Result<()> {
        if !std::mem::needs_drop::<T>() {
            return Ok(());
        }
        let object = input.slot(context);
        let owned = value_in::<T>(context.machine.get(object)).map(T::owned_bytes);
        if let Some(owned @ 1..) = owned {
            context.machine.note_host_size(object, owned);
            context.machine.flush_host_charges()?;
        }
        Ok(())
    }
}

impl<T: HostObject> Detached<Borrowed> for &T {
    type Held = Shared<T>;

    #[inline]
    fn hold(context: &mut Context, input: Input) -> Result<Shared<T>> {
        let value = context.machine.get(input.slot(context));
        Shared::of(value).map_err(|error| input.blame(context, error))
    }

    #[inline]
    fn lend(shared: &mut Shared<T>) -> &T {
        shared.get()
    }
}

fn is_given(context: &Context, input: Input) -> bool {
    !context.machine.get(input.slot(context)).is_nil()
}

impl<'p, T: ?Sized> Parameter<Borrowed> for Option<&'p T>
where
    &'p T: Parameter<Borrowed>,
{
    const NEED: Need = Need::Optional;
    const WANTED: Wanted = Wanted::Any;
    const IS_DIRECT: bool = true;
    type Prepared = Option<<&'p T as Parameter<Borrowed>>::Prepared>;
    type Passed<'a> = Option<<&'p T as Parameter<Borrowed>>::Passed<'a>>;

    #[inline]
    fn prepare(context: &mut Context, input: Input) -> Result<Self::Prepared> {
        is_given(context, input).then(|| <&T>::prepare(context, input)).transpose()
    }

    #[inline]
    fn pass<'a>(context: &'a Context, prepared: Self::Prepared) -> Result<Self::Passed<'a>> {
        prepared.map(|prepared| <&T>::pass(context, prepared)).transpose()
    }

    #[inline]
    fn finish(context: &mut Context, input: Input) -> Result<()> {
        <&T>::finish(context, input)
    }
}

impl<'p, T: ?Sized> Detached<Borrowed> for Option<&'p T>
where
    &'p T: Detached<Borrowed>,
{
    type Held = Option<<&'p T as Detached<Borrowed>>::Held>;

    #[inline]
    fn hold(context: &mut Context, input: Input) -> Result<Self::Held> {
        is_given(context, input).then(|| <&T>::hold(context, input)).transpose()
    }

    #[inline]
    fn lend(held: &mut Self::Held) -> Self::Passed<'_> {
        held.as_mut().map(<&T>::lend)
    }
}
