//! From a script's data to Rust's. It allocates nothing in the heap, so it reads values in place.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::value::{MapAccessDeserializer, StrDeserializer, U8Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use super::depth::Depth;
use super::failure::{Failure, Result};
use crate::embed::convert::{
    BLOCK_BYTES, LONG_COPY, VALUE_BYTES, entry_bytes, expected, not_a_number, out_of_range,
};
use crate::runtime::{BYTES_PER_UNIT, Slot, Val, View};
use crate::{Context, Error};

pub(super) fn read<T: DeserializeOwned>(context: &mut Context, slot: Slot) -> crate::Result<T> {
    let machine = &*context.machine;
    let fuel = machine.fuel.left().filter(|_| machine.is_running()).unwrap_or(u64::MAX);
    let affordable = usize::try_from(fuel.saturating_add(1)).unwrap_or(usize::MAX);
    let allowance = machine.options().heap.max_memory.saturating_sub(context.copied);
    let meter = Meter {
        copied: Cell::new(0),
        most: allowance.min(affordable.saturating_mul(BYTES_PER_UNIT)),
        interrupt: machine.fuel.signals.interrupt_flag(),
    };
    let data = T::deserialize(Deserializer {
        value: machine.get(slot),
        depth: Depth::default(),
        meter: &meter,
    });
    context.pay_to_copy(meter.copied.get())?;
    data.map_err(|failure| failure.0)
}

/// Counts the bytes copied, and stops the conversion at a limit. The machine is borrowed during the
/// conversion, so the limit's own error is raised afterwards.
struct Meter<'m> {
    copied: Cell<usize>,
    most: usize,
    interrupt: &'m AtomicBool,
}

impl Meter<'_> {
    fn count(&self, bytes: usize) -> Result<()> {
        self.copied.set(self.copied.get().saturating_add(bytes));
        let is_interrupted =
            self.copied.get() >= LONG_COPY && self.interrupt.load(Ordering::Relaxed);
        if self.copied.get() > self.most || is_interrupted {
            return Err(Error::runtime("The conversion was stopped.").into());
        }
        Ok(())
    }
}

/// Where Rust keeps the parts of a value.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// In the value itself, whose size has been counted by whatever holds it.
    Fixed,
    /// In memory of their own, which is counted as they are read.
    Collection,
}

#[derive(Clone, Copy)]
struct Deserializer<'m> {
    value: Val<'m>,
    depth: Depth,
    meter: &'m Meter<'m>,
}

impl<'m> Deserializer<'m> {
    fn inside(self, value: Val<'m>) -> Result<Deserializer<'m>> {
        Ok(Deserializer { value, depth: self.depth.in_container()?, ..self })
    }

    fn unwrapped(self) -> Result<Deserializer<'m>> {
        Ok(Deserializer { depth: self.depth.in_wrapper()?, ..self })
    }

    fn entries(self, shape: Shape) -> Result<Entries<'m>> {
        let rest: Box<dyn Iterator<Item = _>> = match self.value.view() {
            View::Map(map) => {
                self.meter.count(map.positions().len() * 2 * VALUE_BYTES)?;
                Box::new(map.iter().map(|(key, value)| (Key::Value(key), value)))
            }
            View::Instance(instance) => {
                self.meter.count(instance.fields().count() * VALUE_BYTES)?;
                Box::new(instance.fields().map(|(name, value)| (Key::Field(name), value)))
            }
            _ => return Err(expected("data", self.value).into()),
        };
        Ok(Entries { parent: self, rest, current: None, shape, count: 0 })
    }

    fn visit<'de, V: Visitor<'de>>(self, shape: Shape, visitor: V) -> Result<V::Value> {
        match self.value.view() {
            View::Nil => visitor.visit_unit(),
            View::Bool(value) => visitor.visit_bool(value),
            View::Number(number) => visit_number(self.value, number, visitor),
            View::BigInt(_) => visit_integer(self.value, visitor),
            View::Text(text) => {
                self.meter.count(BLOCK_BYTES + text.size().bytes)?;
                visitor.visit_str(text.as_str())
            }
            View::List(list) => self.visit_list(list.len(), shape, visitor),
            View::Bytes(bytes) => self.visit_list(bytes.len(), shape, visitor),
            _ => visitor.visit_map(self.entries(shape)?),
        }
    }

    fn visit_list<'de, V: Visitor<'de>>(
        self,
        length: usize,
        shape: Shape,
        visitor: V,
    ) -> Result<V::Value> {
        self.meter.count(length.saturating_mul(VALUE_BYTES))?;
        let mut items = Items { parent: self, length, next: 0, shape };
        let data = visitor.visit_seq(&mut items)?;
        if items.next < length {
            return Err(de::Error::invalid_length(length, &"fewer items"));
        }
        Ok(data)
    }
}

/// A whole number of up to 64 bits goes as an integer, which visitors of floats accept too.
fn visit_number<'de, V: Visitor<'de>>(value: Val, number: f64, visitor: V) -> Result<V::Value> {
    let is_whole = number.fract() == 0.0 && number.to_bits() != (-0.0f64).to_bits();
    if is_whole && (i64::MIN as f64..u64::MAX as f64).contains(&number) {
        visit_integer(value, visitor)
    } else {
        visitor.visit_f64(number)
    }
}

/// Gives a number or a bigint as the first type of integer that holds it.
fn visit_integer<'de, V: Visitor<'de>>(value: Val, visitor: V) -> Result<V::Value> {
    if let Some(integer) = value.as_integer() {
        visitor.visit_u64(integer)
    } else if let Some(integer) = value.as_integer() {
        visitor.visit_i64(integer)
    } else if let Some(integer) = value.as_integer() {
        visitor.visit_u128(integer)
    } else if let Some(integer) = value.as_integer() {
        visitor.visit_i128(integer)
    } else if let Some(number) = value.as_number() {
        visitor.visit_f64(number)
    } else {
        Err(out_of_range(value, "128 bits").into())
    }
}

/// Where an integer is asked for, `-0` is one, and so is a whole number beyond 64 bits.
macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.value.as_number() {
                Some(_) => visit_integer(self.value, visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

/// A bigint is refused where a float is asked for, since the visitor would round it silently.
macro_rules! floats {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.value.as_bigint() {
                Some(_) => Err(not_a_number(self.value).into()),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.visit(Shape::Collection, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.visit(Shape::Fixed, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.visit(Shape::Fixed, visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(bytes) = self.value.as_bytes() else { return self.deserialize_any(visitor) };
        self.meter.count(BLOCK_BYTES + bytes.len())?;
        visitor.visit_bytes(bytes)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    /// A field's name is only compared, not kept.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(name) = self.value.as_text() else { return self.deserialize_any(visitor) };
        self.meter.count(name.size().bytes)?;
        visitor.visit_str(name.as_str())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.is_nil() {
            true => visitor.visit_none(),
            false => visitor.visit_some(self.unwrapped()?),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped()?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.value.view() {
            View::Text(name) => {
                self.meter.count(name.size().bytes)?;
                visitor.visit_enum(StrDeserializer::new(name.as_str()))
            }
            View::Map(map) if map.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(Shape::Fixed)?))
            }
            _ => Err(expected("a string or a map of one entry", self.value).into()),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    floats! { deserialize_f32 deserialize_f64 }

    serde::forward_to_deserialize_any! {
        bool char str string unit unit_struct seq tuple_struct map
    }
}

struct Items<'m> {
    /// The deserializer of the list or the bytes.
    parent: Deserializer<'m>,
    length: usize,
    next: usize,
    shape: Shape,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Failure;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let index = self.next;
        if index == self.length {
            return Ok(None);
        }
        self.next += 1;
        if self.shape == Shape::Collection {
            // A vector starts with room for four, and doubles whenever it is full.
            let room = if index == 0 {
                4
            } else if index >= 4 && index.is_power_of_two() {
                index
            } else {
                0
            };
            self.parent.meter.count(room * size_of::<T::Value>().saturating_sub(VALUE_BYTES))?;
        }
        let list = self.parent.value;
        let item = match list.as_list().and_then(|list| list.get(index)) {
            Some(item) => seed.deserialize(self.parent.inside(item)?),
            None => {
                seed.deserialize(U8Deserializer::new(list.as_bytes().unwrap_or_default()[index]))
            }
        };
        item.map(Some).map_err(|Failure(error)| error.at_index(index).into())
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.length - self.next)
    }
}

#[derive(Clone, Copy)]
enum Key<'m> {
    Field(&'m str),
    Value(Val<'m>),
}

/// The entries of a map, or the fields of an instance.
struct Entries<'m> {
    parent: Deserializer<'m>,
    rest: Box<dyn Iterator<Item = (Key<'m>, Val<'m>)> + 'm>,
    current: Option<(Key<'m>, Val<'m>)>,
    shape: Shape,
    /// How many entries have been read.
    count: usize,
}

impl Entries<'_> {
    fn count_part<T>(&self) -> Result<()> {
        match self.shape {
            Shape::Fixed => Ok(()),
            Shape::Collection => self.parent.meter.count(entry_bytes::<T>(self.count)),
        }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Failure;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.current = self.rest.next();
        let Some((key, _)) = self.current else { return Ok(None) };
        self.count_part::<K::Value>()?;
        let key = match key {
            Key::Field(name) => {
                self.parent.meter.count(name.len())?;
                seed.deserialize(StrDeserializer::new(name))
            }
            Key::Value(key) => seed.deserialize(self.parent.inside(key)?),
        };
        key.map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (key, value) =
            self.current.ok_or_else(|| Error::runtime("A map's value has no key."))?;
        self.count_part::<V::Value>()?;
        self.count += 1;
        seed.deserialize(self.parent.inside(value)?).map_err(|Failure(error)| match key {
            Key::Field(name) => error.at_field(name).into(),
            Key::Value(key) => error.at_key(key).into(),
        })
    }
}
