//! How each type of parameter gets its argument. Nothing here can be named by a host.

use std::any::TypeId;

use super::convert::text_of;
use super::object::object_in;
use super::{Context, Error, FromValue, HostObject, Rest, Result};
use crate::runtime::{Arguments, Slot, Wanted};

/// The slots from which a closure's parameters come.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub(super) arguments: Arguments,
    pub(super) is_method: bool,
}

impl Inputs {
    #[inline(always)]
    pub(super) fn at(self, parameter: usize) -> Input {
        let index = parameter.checked_sub(self.is_method.into());
        Input { arguments: self.arguments, index }
    }
}

/// Where one parameter comes from.
#[derive(Clone, Copy)]
pub struct Input {
    arguments: Arguments,
    /// The argument's index, or `None` for the receiver.
    index: Option<usize>,
}

impl Input {
    /// An argument that was left out is `nil`.
    #[inline(always)]
    pub(super) fn slot(self, context: &Context) -> Slot {
        match self.index {
            Some(index) => self.arguments.optional(index).unwrap_or_else(|| context.machine.nil()),
            None => self.arguments.this(),
        }
    }

    #[cold]
    pub(super) fn blame(self, context: &Context, error: Error) -> Error {
        let Some(index) = self.index else { return error };
        let name = context.machine.native_name(self.arguments);
        error.within(format_args!("Argument {} of {name}()", index + 1))
    }

    #[inline(always)]
    fn read<T: FromValue>(self, context: &mut Context) -> Result<T> {
        context.read(self.slot(context)).map_err(|error| self.blame(context, error))
    }

    #[inline]
    fn text<'a>(self, context: &'a Context) -> Result<&'a str> {
        text_of(context.machine.get(self.slot(context))).map_err(|error| self.blame(context, error))
    }
}

/// How many arguments a parameter takes.
pub enum Need {
    One,
    Optional,
    Rest,
}

/// The fewest arguments that parameters take, and the most.
pub(super) const fn arity(needs: &[Need]) -> [u8; 2] {
    let (mut index, mut least, mut most) = (0, 0, 0);
    while index < needs.len() {
        assert!(most < u8::MAX, "`Rest` must be the last parameter");
        most += 1;
        match needs[index] {
            Need::One => least = most,
            Need::Optional => {}
            Need::Rest => most = u8::MAX,
        }
        index += 1;
    }
    [least, most]
}

/// A parameter's type. Making an owned value may move objects, so all are prepared before any is
/// borrowed. `Kind` keeps the implementations from overlapping.
pub trait Parameter<Kind> {
    const NEED: Need = Need::One;
    const WANTED: Wanted;
    type Prepared;
    type Passed<'a>;

    fn prepare(context: &mut Context, input: Input) -> Result<Self::Prepared>;
    fn pass<'a>(context: &'a Context, prepared: Self::Prepared) -> Result<Self::Passed<'a>>;

    /// Runs after the function has returned.
    #[inline(always)]
    fn finish(_: &mut Context, _: Input) -> Result<()> {
        Ok(())
    }
}

/// A parameter that need not borrow the heap, and so can be passed beside a context.
pub trait Detached<Kind>: Parameter<Kind> {
    fn detach<'a>(
        context: &mut Context,
        input: Input,
        buffer: &'a mut String,
    ) -> Result<Self::Passed<'a>>;
}

/// A parameter that owns its data.
pub trait Own<Kind>: Sized {
    const NEED: Need;
    const WANTED: Wanted;

    fn take(context: &mut Context, input: Input) -> Result<Self>;
}

pub struct Owned<Kind>(Kind);
pub struct Single;
pub struct Variadic;
pub struct Borrowed;

impl<T: FromValue> Own<Single> for T {
    const NEED: Need = if T::OPTIONAL { Need::Optional } else { Need::One };
    const WANTED: Wanted = T::WANTED;

    #[inline(always)]
    fn take(context: &mut Context, input: Input) -> Result<T> {
        input.read(context)
    }
}

impl<T: FromValue> Own<Variadic> for Rest<T> {
    const NEED: Need = Need::Rest;
    const WANTED: Wanted = T::WANTED;

    fn take(context: &mut Context, input: Input) -> Result<Rest<T>> {
        let indexes = (input.index.unwrap_or(0)..input.arguments.count()).map(Some);
        let values = indexes.map(|index| Input { index, ..input }.read(context));
        values.collect::<Result<_>>().map(Rest)
    }
}

impl<Kind, T: Own<Kind>> Parameter<Owned<Kind>> for T {
    const NEED: Need = T::NEED;
    const WANTED: Wanted = T::WANTED;
    type Prepared = T;
    type Passed<'a> = T;

    #[inline(always)]
    fn prepare(context: &mut Context, input: Input) -> Result<T> {
        T::take(context, input)
    }

    #[inline(always)]
    fn pass(_: &Context, prepared: T) -> Result<T> {
        Ok(prepared)
    }
}

impl<Kind, T: Own<Kind>> Detached<Owned<Kind>> for T {
    #[inline(always)]
    fn detach(context: &mut Context, input: Input, _: &mut String) -> Result<T> {
        T::take(context, input)
    }
}

impl Parameter<Borrowed> for &str {
    const WANTED: Wanted = Wanted::Text;
    type Prepared = Input;
    type Passed<'a> = &'a str;

    /// The function will presumably read the text, so it is paid for as if it were copied.
    #[inline]
    fn prepare(context: &mut Context, input: Input) -> Result<Input> {
        let bytes = input.text(context)?.len();
        context.machine.spend_on_bytes(bytes)?;
        Ok(input)
    }

    #[inline]
    fn pass<'a>(context: &'a Context, input: Input) -> Result<&'a str> {
        input.text(context)
    }
}

impl Detached<Borrowed> for &str {
    #[inline]
    fn detach<'a>(context: &mut Context, input: Input, buffer: &'a mut String) -> Result<&'a str> {
        *buffer = input.read(context)?;
        Ok(buffer)
    }
}

impl<T: HostObject> Parameter<Borrowed> for &T {
    const WANTED: Wanted = Wanted::Host(TypeId::of::<T>());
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
        if context.object_at::<T>(object).is_some_and(|value| value.owned_bytes() > 0) {
            context.machine.note_host_change(object);
            context.machine.flush_host_charges()?;
        }
        Ok(())
    }
}
