//! Passing identifiers as strings.

use std::fmt::Display;
use std::str::FromStr;

use super::context::Place;
use super::convert::{from_value, into_value};
use super::{Error, Result};
use crate::runtime::Wanted;

/// An identifier that a script sees as a string, so that it comes back unchanged however many bits
/// it has.
///
/// Scripts can compare it, print it and use it as a key, but can't do arithmetic with it. `T` is
/// any type that can be displayed and parsed. With the `serde` feature, it may be a field of a
/// struct.
///
/// ```
/// use cheney_vm::{Id, Vm};
///
/// let mut vm = Vm::new()?;
/// let id = vm.value(Id(u64::MAX))?;
/// assert_eq!(vm.str(&id)?, "18446744073709551615");
/// assert_eq!(vm.convert::<Id>(&id)?, Id(u64::MAX));
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<T = u64>(pub T);

impl<T: FromStr<Err: Display>> Id<T> {
    pub(super) fn parse(text: &str) -> Result<Id<T>> {
        text.parse().map(Id).map_err(|why| Error::runtime(format!("This is not an id: {why}.")))
    }
}

into_value!([T: Display] Id<T> as "string", |Id(id), context| context.push(id.to_string())?);
from_value!([T: FromStr<Err: Display>] Id<T>, Wanted::Text, |context, slot| {
    Id::parse(&context.read::<String>(slot)?)
});
