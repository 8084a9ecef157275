//! Conversions by serde.

mod depth;
mod deserializer;
mod failure;
mod serializer;

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::serializer::Structs;
use super::context::Place;
use super::convert::{from_value, into_value};
use super::{Bytes, Id};
use crate::runtime::Wanted;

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

/// Like [`Serde`], but each struct that goes to a script is a record that reads with a dot.
///
/// A record is an instance of a class that has the struct's name and no methods. Maps stay maps,
/// and so does a struct with a flattened field.
/// Both this and [`Serde`] read a struct from a record or a map.
///
/// ```
/// use cheney_vm::{Record, Vm};
///
/// #[derive(serde::Serialize)]
/// struct Order {
///     qty: u32,
/// }
///
/// let mut vm = Vm::new()?;
/// vm.set_global("order", Record(Order { qty: 3 }))?;
/// # #[cfg(feature = "compiler")]
/// assert_eq!(vm.eval::<u32>("order.qty")?, 3);
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record<T>(pub T);

into_value!([T: Serialize] Record<T>, |Record(data), context| {
    serializer::push(context, &data, Structs::Records)?
});
into_value!([T: Serialize] Serde<T>, |Serde(data), context| {
    serializer::push(context, &data, Structs::Maps)?
});
from_value!([T: DeserializeOwned] Serde<T>, Wanted::Any, |context, slot| {
    deserializer::read(context, slot).map(Serde)
});
from_value!([T: DeserializeOwned] Record<T>, Wanted::Any, |context, slot| {
    deserializer::read(context, slot).map(Record)
});

impl<T: Display> Serialize for Id<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Id<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Id<T>, D::Error> {
        Id::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        deserializer.deserialize_byte_buf(BytesVisitor)
    }
}

struct BytesVisitor;

impl<'de> de::Visitor<'de> for BytesVisitor {
    type Value = Bytes;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
        Ok(Bytes(bytes.to_vec()))
    }

    /// Formats such as JSON write bytes as a list.
    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Bytes, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Bytes)
    }
}
