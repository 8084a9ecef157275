//! From Rust's data to a script's. Serializing anything gives a new slot.

use serde::ser::{self, Serialize};

use super::depth::Depth;
use super::failure::{Failure, Result};
use crate::embed::convert::text_of;
use crate::library::parse_json;
use crate::runtime::Slot;
use crate::{Context, Error, IntoValue};

/// With its feature `arbitrary_precision`, which any crate in a build can turn on, serde_json gives
/// a number as a struct whose one field holds its text. It gives a `RawValue` likewise.
const JSON_TEXT_FIELDS: [&str; 2] =
    ["$serde_json::private::Number", "$serde_json::private::RawValue"];

/// What structs become.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Structs {
    Maps,
    Records,
}

pub(super) fn push(
    context: &mut Context,
    data: &impl Serialize,
    structs: Structs,
) -> crate::Result<Slot> {
    let first = context.machine.top();
    let slot = data.serialize(Serializer { context, depth: Depth::default(), structs });
    let slot = slot.map_err(|failure| failure.0)?;
    // An implementation that discards an error, or gives a key no value, leaves more slots.
    Ok(context.machine.collapse(first, slot))
}

struct Serializer<'a, 'vm> {
    context: &'a mut Context<'vm>,
    depth: Depth,
    structs: Structs,
}

impl<'a, 'vm> Serializer<'a, 'vm> {
    fn open(self, slot: Slot, variant: Option<&'static str>) -> Result<Container<'a, 'vm>> {
        let Serializer { context, depth, structs } = self;
        Ok(Container {
            context,
            depth: depth.in_container()?,
            structs,
            slot,
            key: None,
            variant,
            json: None,
        })
    }

    fn push_struct(&mut self, name: &'static str) -> Result<Slot> {
        Ok(match self.structs {
            Structs::Maps => self.context.machine.map(0)?,
            Structs::Records => self.context.machine.record(name)?,
        })
    }

    fn push(self, value: impl IntoValue) -> Result<Slot> {
        Ok(self.context.push(value)?)
    }

    fn push_wrapped(self, value: &(impl Serialize + ?Sized)) -> Result<Slot> {
        value.serialize(Serializer { depth: self.depth.in_wrapper()?, ..self })
    }
}

/// Implements the methods that start a list or a map, which may be the contents of a variant.
macro_rules! openers {
    ($($method:ident($($ignored:ty),* $(; $variant:ident, $length:ty)?) => $make:ident,)*) => {$(
        fn $method(
            self,
            $(_: $ignored,)*
            $($variant: &'static str, _: $length)?
        ) -> Result<Container<'a, 'vm>> {
            let slot = self.context.machine.$make(0)?;
            self.open(slot, None$(.or(Some($variant)))?)
        }
    )*};
}

macro_rules! primitives {
    ($($method:ident $type:ty,)*) => {$(
        fn $method(self, value: $type) -> Result<Slot> {
            self.push(value)
        }
    )*};
}

impl<'a, 'vm> ser::Serializer for Serializer<'a, 'vm> {
    type Ok = Slot;
    type Error = Failure;
    type SerializeSeq = Container<'a, 'vm>;
    type SerializeTuple = Container<'a, 'vm>;
    type SerializeTupleStruct = Container<'a, 'vm>;
    type SerializeTupleVariant = Container<'a, 'vm>;
    type SerializeMap = Container<'a, 'vm>;
    type SerializeStruct = Container<'a, 'vm>;
    type SerializeStructVariant = Container<'a, 'vm>;

    primitives! {
        serialize_bool bool, serialize_char char, serialize_str &str,
        serialize_f32 f32, serialize_f64 f64,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64,
        serialize_i128 i128, serialize_u128 u128,
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Slot> {
        Ok(self.context.push_bytes(bytes)?)
    }

    fn serialize_none(self) -> Result<Slot> {
        self.push(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Slot> {
        self.push_wrapped(value)
    }

    fn serialize_unit(self) -> Result<Slot> {
        self.push(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Slot> {
        self.push(())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result<Slot> {
        self.push(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Slot> {
        self.push_wrapped(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Result<Slot> {
        self.collect_map([(name, value)])
    }

    openers! {
        serialize_seq(Option<usize>) => list,
        serialize_tuple(usize) => list,
        serialize_tuple_struct(&'static str, usize) => list,
        serialize_tuple_variant(&'static str, u32; name, usize) => list,
        serialize_map(Option<usize>) => map,
    }

    fn serialize_struct(mut self, name: &'static str, _: usize) -> Result<Container<'a, 'vm>> {
        let slot = self.push_struct(name)?;
        self.open(slot, None)
    }

    fn serialize_struct_variant(
        mut self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Container<'a, 'vm>> {
        let slot = self.push_struct(name)?;
        self.open(slot, Some(name))
    }
}

/// A list, a map or a record that is being filled.
struct Container<'a, 'vm> {
    context: &'a mut Context<'vm>,
    depth: Depth,
    structs: Structs,
    slot: Slot,
    /// The key whose value comes next.
    key: Option<Slot>,
    /// The variant of which this is the contents.
    variant: Option<&'static str>,
    /// The value that the struct stands for, if it is one of serde_json's.
    json: Option<Slot>,
}

impl Container<'_, '_> {
    fn push(&mut self, part: &(impl Serialize + ?Sized)) -> Result<Slot> {
        self.context.machine.spend(1)?;
        part.serialize(Serializer {
            context: self.context,
            depth: self.depth,
            structs: self.structs,
        })
    }

    fn locate(&self, error: Error) -> Error {
        match self.variant {
            Some(name) => error.at_field(name),
            None => error,
        }
    }

    fn add_item(&mut self, item: &(impl Serialize + ?Sized)) -> Result<()> {
        let item = self.push(item).map_err(|Failure(error)| {
            self.locate(error.at_index(self.context.machine.list_at(self.slot).len()))
        })?;
        self.context.machine.list_push(self.slot, item)?;
        self.context.machine.pop_to(item);
        Ok(())
    }

    fn add_entry(&mut self, key: Slot, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let value = self.push(value);
        let value = value
            .map_err(|Failure(error)| self.locate(error.at_key(self.context.machine.get(key))))?;
        self.context.machine.map_set(self.slot, key, value)?;
        self.context.machine.pop_to(key);
        Ok(())
    }

    fn add_field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        if JSON_TEXT_FIELDS.contains(&name) {
            return self.become_json(value);
        }
        if self.structs == Structs::Maps {
            let key = self.push(name)?;
            return self.add_entry(key, value);
        }
        let value = self.push(value).map_err(|Failure(error)| self.locate(error.at_field(name)))?;
        self.context.machine.set_property(self.slot, &name.into(), value, self.context.state)?;
        self.context.machine.pop_to(value);
        Ok(())
    }

    /// Parses a JSON text, whose value takes the container's place when it is closed.
    fn become_json(&mut self, text: &(impl Serialize + ?Sized)) -> Result<()> {
        let text = self.push(text)?;
        let machine = &mut *self.context.machine;
        text_of(machine.get(text))?;
        let value = parse_json(machine, text)?;
        self.json = Some(value);
        Ok(())
    }

    fn close(self) -> Result<Slot> {
        if let Some(value) = self.json {
            return Ok(self.context.machine.collapse(self.slot, value));
        }
        let Some(variant) = self.variant else { return Ok(self.slot) };
        let machine = &mut *self.context.machine;
        let (tagged, name) = (machine.map(1)?, machine.text(variant)?);
        machine.map_set(tagged, name, self.slot)?;
        Ok(machine.collapse(self.slot, tagged))
    }
}

macro_rules! containers {
    ($($trait:ident::$method:ident($($name:ident)?) by $add:ident,)*) => {$(
        impl ser::$trait for Container<'_, '_> {
            type Ok = Slot;
            type Error = Failure;

            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<()> {
                self.$add($($name,)? value)
            }

            fn end(self) -> Result<Slot> {
                self.close()
            }
        }
    )*};
}

containers! {
    SerializeSeq::serialize_element() by add_item,
    SerializeTuple::serialize_element() by add_item,
    SerializeTupleStruct::serialize_field() by add_item,
    SerializeTupleVariant::serialize_field() by add_item,
    SerializeStruct::serialize_field(name) by add_field,
    SerializeStructVariant::serialize_field(name) by add_field,
}

impl ser::SerializeMap for Container<'_, '_> {
    type Ok = Slot;
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = Some(self.push(key)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.key.take().ok_or_else(|| Error::runtime("A map's value has no key."))?;
        self.add_entry(key, value)
    }

    fn end(self) -> Result<Slot> {
        self.close()
    }
}
