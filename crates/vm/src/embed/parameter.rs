//! How each type of parameter gets its argument. Nothing here can be named by a host.

use super::{Context, Error, FromValue, Rest, Result};
use crate::machine::Machine;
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

    /// It passes on no reference to the context, so that the context can stay in registers.
    #[inline(always)]
    pub(super) fn blame(self, context: &Context, error: Error) -> Error {
        match self.index {
            Some(index) => blame_argument(context.machine, self.arguments, index, error),
            None => error,
        }
    }

    #[inline(always)]
    pub(super) fn read<T: FromValue>(self, context: &mut Context) -> Result<T> {
        context.read(self.slot(context)).map_err(|error| self.blame(context, error))
    }
}

#[cold]
fn blame_argument(machine: &Machine, arguments: Arguments, index: usize, error: Error) -> Error {
    error.within(format_args!("Argument {} of {}()", index + 1, machine.native_name(arguments)))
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
#[diagnostic::on_unimplemented(
    message = "a native function can't take `{Self}`",
    note = "it takes a `FromValue`, a `Rest`, or a reference to a `str`, a `[u8]` or a `HostObject`"
)]
pub trait Parameter<Kind> {
    const NEED: Need = Need::One;
    const WANTED: Wanted;
    /// Whether machine code can pass it.
    const IS_DIRECT: bool;
    type Prepared;
    type Passed<'a>;

    fn prepare(context: &mut Context, input: Input) -> Result<Self::Prepared>;
    fn pass<'a>(context: &'a Context, prepared: Self::Prepared) -> Result<Self::Passed<'a>>;

    /// Whether it borrows nothing from the heap, so that it has [`Parameter::pass_owned`].
    const IS_OWNED: bool = false;

    fn pass_owned<'a>(_: Self::Prepared) -> Self::Passed<'a> {
        unreachable!("a reference needs the context")
    }

    /// Runs after the function has returned.
    #[inline(always)]
    fn finish(_: &mut Context, _: Input) -> Result<()> {
        Ok(())
    }
}

/// How a parameter is passed beside a context, where it can't borrow the heap.
pub trait Detached<Kind>: Parameter<Kind> {
    /// What the call keeps while the function runs.
    type Held;

    fn hold(context: &mut Context, input: Input) -> Result<Self::Held>;
    fn lend(held: &mut Self::Held) -> Self::Passed<'_>;
}

/// A parameter that owns its data.
pub trait Own<Kind>: Sized {
    const NEED: Need;
    const WANTED: Wanted;
    const IS_DIRECT: bool = false;

    fn take(context: &mut Context, input: Input) -> Result<Self>;
}

pub struct Owned<Kind>(Kind);
pub struct Single;
pub struct Variadic;

impl<T: FromValue> Own<Single> for T {
    const NEED: Need = if T::OPTIONAL { Need::Optional } else { Need::One };
    const WANTED: Wanted = T::WANTED;
    const IS_DIRECT: bool = T::DIRECT.0;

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
    const IS_DIRECT: bool = T::IS_DIRECT;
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

    const IS_OWNED: bool = true;

    #[inline(always)]
    fn pass_owned<'a>(prepared: T) -> Self::Passed<'a> {
        prepared
    }
}

impl<Kind, T: Own<Kind>> Detached<Owned<Kind>> for T {
    type Held = Option<T>;

    #[inline(always)]
    fn hold(context: &mut Context, input: Input) -> Result<Option<T>> {
        T::take(context, input).map(Some)
    }

    #[inline(always)]
    fn lend(held: &mut Option<T>) -> T {
        held.take().expect("a parameter is passed once")
    }
}
