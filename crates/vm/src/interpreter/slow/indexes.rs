//! Indexing, and list and map literals.

use std::any::Any;

use crate::interpreter::driver::Control;
use crate::machine::Machine;
use crate::runtime::code::Family;
use crate::runtime::object::{kind, list};
use crate::runtime::value::whole;
use crate::runtime::{Fault, Operator, Result, Slot, View};

impl Machine {
    /// The position that `index` names in a sequence of `length` items. A negative index counts
    /// from the end. `of` names the sequence's type in errors.
    pub fn position(&self, index: Slot, length: usize, of: &str) -> Result<usize> {
        let index = self.get(index);
        let Some(number) =
            index.as_number().filter(|&number| whole(number).is_some() || number.fract() == 0.0)
        else {
            let got =
                index.as_number().map_or_else(|| index.described(), self.library().number_text);
            return Err(Fault::runtime(format!("{of} index must be a whole number, not {got}.")));
        };
        let position = whole(if number < 0.0 { number + length as f64 } else { number });
        let position = position.and_then(|position| usize::try_from(position).ok());
        position.filter(|&position| position < length).ok_or_else(|| {
            let index = (self.library().number_text)(number);
            Fault::runtime(format!("{of} index {index} is out of range for length {length}."))
        })
    }

    /// Converts a value that is to be stored in bytes.
    #[inline]
    pub fn byte(&self, value: Slot) -> Result<u8> {
        let value = self.get(value);
        value.as_byte().ok_or_else(|| {
            let got =
                value.as_number().map_or_else(|| value.described(), self.library().number_text);
            Fault::runtime(format!("A byte must be a whole number from 0 to 255, not {got}."))
        })
    }

    /// Pushes `collection[index]`.
    pub fn get_index(
        &mut self,
        collection: Slot,
        index: Slot,
        state: &mut dyn Any,
    ) -> Result<Slot> {
        match self.get(collection).view() {
            View::List(list) => {
                let item = list.get(self.position(index, list.len(), "List")?);
                Ok(item.expect("the position is in range").push())
            }
            View::Bytes(bytes) => {
                Ok(self.number(bytes[self.position(index, bytes.len(), "Bytes")?].into()))
            }
            View::Map(_) => Ok(self.map_get(collection, index)?.unwrap_or_else(|| self.nil())),
            View::Text(text) => self
                .character_at(collection, self.position(index, text.size().characters, "String")?),
            _ => self
                .host_operator(Operator::Index, &[collection, index], state)?
                .ok_or_else(|| self.not_indexable(collection)),
        }
    }

    /// Pushes the character at a position of a string, which must have one there.
    pub(super) fn character_at(&mut self, string: Slot, position: usize) -> Result<Slot> {
        let text = self.text_at(string);
        let start = text.offset(position);
        self.runtime.substring(string, start..text.as_str().ceil_char_boundary(start + 1))
    }

    /// Does `collection[index] = value`.
    pub fn set_index(
        &mut self,
        collection: Slot,
        index: Slot,
        value: Slot,
        state: &mut dyn Any,
    ) -> Result<()> {
        match self.get(collection).view() {
            View::List(list) => {
                self.runtime.list_set(collection, self.position(index, list.len(), "List")?, value);
                Ok(())
            }
            View::Bytes(bytes) => {
                let position = self.position(index, bytes.len(), "Bytes")?;
                let byte = self.byte(value)?;
                self.bytes_mut(collection, position..position + 1)[0] = byte;
                Ok(())
            }
            View::Map(_) => self.map_set(collection, index, value),
            View::Text(_) => Err(Fault::runtime("Strings are immutable.")),
            View::Host(host) if host.has(Operator::SetIndex) => {
                self.host_operator(Operator::SetIndex, &[collection, index, value], state).map(drop)
            }
            View::Host(host) if host.has(Operator::Index) => Err(Fault::runtime(format!(
                "Can't assign to an item of {}.",
                self.get(collection).described()
            ))),
            _ => Err(self.not_indexable(collection)),
        }
    }

    /// Specialises an indexing operation. It starts in the family `first`, which is for lists, and
    /// moves once to the `wanted` family. If it meets yet another type, it moves to `any` for good.
    fn adapt_index(&mut self, [first, any]: [Family; 2], wanted: Family) {
        let family = self.operation().family();
        if family != wanted {
            self.specialise(if family == first { wanted } else { any });
        }
    }

    pub(super) fn get_indexed(&mut self, state: &mut dyn Any) -> Result<Control> {
        let collection = self.left_operand();
        let wanted = match self.get(collection).view() {
            View::Map(_) => Family::GetEntry,
            View::Text(text) if text.size().is_ascii() => Family::GetCharacter,
            View::Text(_) => Family::GetWideCharacter,
            View::Bytes(_) => Family::GetByte,
            _ => Family::GetItem,
        };
        self.adapt_index([Family::GetItem, Family::GetAnyIndex], wanted);
        let value = self.get_index(collection, self.right_operand(), state)?;
        self.deliver(value)
    }

    pub(super) fn set_indexed(&mut self, state: &mut dyn Any) -> Result<Control> {
        let collection = self.left_operand();
        let wanted = match self.get(collection).header() {
            Some(kind::MAP) => Family::SetEntry,
            Some(kind::BYTES) => Family::SetByte,
            _ => Family::SetItem,
        };
        self.adapt_index([Family::SetItem, Family::SetAnyIndex], wanted);
        self.set_index(
            collection,
            self.right_operand(),
            self.local(self.operation().stored()),
            state,
        )?;
        self.advance()
    }

    /// Adds items to a new list, or to the one in the slot before them.
    pub(super) fn fill_list(&mut self, is_new: bool) -> Result<Control> {
        let (first, count) = (self.operation_base(), usize::from(self.operation().count()));
        let below = Slot(first.0 - 1);
        let list = match is_new {
            true => self.list(if count == 0 { list::FIRST_CAPACITY } else { count })?,
            false if self.get(below).as_list().is_some() => below,
            false => return Err(self.expected("a list", below)),
        };
        (0..count).try_for_each(|item| self.list_push(list, first + item))?;
        self.deliver(list)
    }

    /// Adds entries to a new map, or to the one in the slot before them.
    pub(super) fn fill_map(&mut self, is_new: bool) -> Result<Control> {
        let (first, count) = (self.operation_base(), usize::from(self.operation().count()));
        let below = Slot(first.0 - 1);
        let map = match is_new {
            true => self.map(count)?,
            false if self.get(below).as_map().is_some() => below,
            false => return Err(self.expected("a map", below)),
        };
        self.add_entries(map, first, count)?;
        self.deliver(map)
    }

    /// Stores in a map `count` keys and values, which are in the slots from `first` on, by turns.
    pub(crate) fn add_entries(&mut self, map: Slot, first: Slot, count: usize) -> Result<()> {
        (0..count).try_for_each(|entry| self.map_set(map, first + 2 * entry, first + 2 * entry + 1))
    }
}
