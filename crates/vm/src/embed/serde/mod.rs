//! Conversions by serde.

mod depth;
mod deserializer;
mod failure;
mod serializer;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Place;
use super::convert::{from_value, into_value};

/// Converts what it wraps by serde, wherever an [`IntoValue`](super::IntoValue) or a
/// [`FromValue`](super::FromValue) is wanted.
///
/// Sequences and tuples are lists, and maps and structs are maps; a struct can also be read from
/// an instance's fields. A variant is its name, or a map from its name to its contents. Data may
/// nest 128 deep. An error starts with its path, such as `items[0].qty`.
///
/// ```
/// use cheney_vm::{Serde, Vm};
///
/// let mut vm = Vm::new()?;
/// let pair = vm.value(Serde(("pi", 3.5)))?;
/// let Serde((name, number)) = vm.convert::<Serde<(String, f64)>>(&pair)?;
/// assert_eq!((name.as_str(), number), ("pi", 3.5));
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

into_value!([T: Serialize] Serde<T>, |Serde(data), context| serializer::push(context, &data)?);
from_value!([T: DeserializeOwned] Serde<T>, |context, slot| {
    deserializer::read(context, slot).map(Serde)
});
