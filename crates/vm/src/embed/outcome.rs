//! What a native function may return besides a value. Nothing here can be named by a host.

use super::context::Place;
use super::convert::into_value;
use super::{HostError, IntoValue, Suspend};

/// A native function's result. `Kind` keeps the implementations from overlapping.
#[diagnostic::on_unimplemented(
    message = "a native function can't return `{Self}`",
    note = "it returns an `IntoValue`, an iterator or a future of those, or a `Result` of any of them"
)]
pub trait Outcome<Kind> {
    type Value: IntoValue;

    fn into_outcome(self) -> Self::Value;
}

/// A result that must be wrapped to be a value.
pub trait Wrapped<Kind> {
    type Value: IntoValue;

    fn wrap(self) -> Self::Value;
}

pub struct AsIs;
pub struct Bare<Kind>(Kind);
pub struct Fallible<Kind>(Kind);
pub struct Iterated;
pub struct Awaited;

impl<T: IntoValue> Outcome<AsIs> for T {
    type Value = T;

    #[inline(always)]
    fn into_outcome(self) -> T {
        self
    }
}

impl<Kind, T: Wrapped<Kind>> Outcome<Bare<Kind>> for T {
    type Value = T::Value;

    fn into_outcome(self) -> T::Value {
        self.wrap()
    }
}

impl<Kind, T: Wrapped<Kind>, E: Into<HostError>> Outcome<Fallible<Kind>> for Result<T, E> {
    type Value = Result<T::Value, E>;

    fn into_outcome(self) -> Self::Value {
        self.map(T::wrap)
    }
}

/// An iterator, as a list of its items.
pub struct Items<I>(I);

into_value!([I: Iterator<Item: IntoValue>] Items<I> as "list", |Items(items), context| {
    context.push_items(items)?
});

impl<I: Iterator<Item: IntoValue>> Wrapped<Iterated> for I {
    type Value = Items<I>;

    fn wrap(self) -> Items<I> {
        Items(self)
    }
}

impl<F: Future<Output: IntoValue + Send + 'static> + Send + 'static> Wrapped<Awaited> for F {
    type Value = Suspend;

    fn wrap(self) -> Suspend {
        Suspend::until(self)
    }
}
