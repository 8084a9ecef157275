//! Indexing of lists, bytes, maps and strings.

use cheney_layout::object::{Header, WordIndex};
use cheney_layout::{array, kind, list, text};
use cheney_slots::{Comparison, Operand, Slot};

use super::Builder;
use crate::ir::{Area, Constant, Interval, Op, Type, Value};
use crate::{Kinds, Reason, Work};

pub const BYTE: Interval = Interval { low: 0, high: u8::MAX as i64 };

/// The kinds of object that machine code can look into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    List,
    Bytes,
    Map,
    /// A string that is all ASCII.
    Text,
    /// Any string.
    WideText,
    Range,
    Fiber,
}

impl Builder<'_> {
    /// Classifies the first operand by its header.
    pub fn collection(&self, header: Header) -> Option<Collection> {
        let is_ascii = !self.feedback().operands[0].has_any(Kinds::NOT_ASCII);
        match header {
            kind::LIST => Some(Collection::List),
            kind::BYTES => Some(Collection::Bytes),
            kind::MAP => Some(Collection::Map),
            kind::RANGE => Some(Collection::Range),
            kind::FIBER => Some(Collection::Fiber),
            kind::TEXT | kind::PREFIX if is_ascii => Some(Collection::Text),
            kind::TEXT | kind::PREFIX => Some(Collection::WideText),
            _ => None,
        }
    }

    /// The length of a list, or of bytes.
    pub fn length(&mut self, list: Value) -> Value {
        let length = self.load(list, list::LENGTH, Area::Lengths);
        self.count(length)
    }

    pub fn storage(&mut self, list: Value) -> Value {
        let storage = self.load(list, list::ARRAY, Area::Lengths);
        self.address(storage)
    }

    pub fn half(&mut self, bits: Value, is_high: bool) -> Value {
        self.emit_int(Op::Half { is_high }, Interval::NATURAL, &[bits])
    }

    /// The number of characters in a string.
    pub fn characters(&mut self, text: Value) -> Value {
        let size = self.load_bits(text, text::SIZE);
        self.half(size, true)
    }

    /// The length of a string, which must be all ASCII.
    pub fn ascii_length(&mut self, text: Value) -> Value {
        let characters = self.characters(text);
        let bytes = self.size_in_bytes(text);
        let is_ascii = self.compare_unboxed(Comparison::Equal, bytes, characters);
        self.guard(is_ascii, true, Reason::NotAscii);
        characters
    }

    /// The item at a position that is known to be in range.
    pub fn item(&mut self, kind: Collection, object: Value, position: Value) -> Value {
        if kind == Collection::Text {
            let is_plain =
                self.known_headers(object).is_some_and(|known| known[..] == [kind::TEXT]);
            let holder =
                if is_plain { object } else { self.emit(Op::Storage, Type::Object, &[object]) };
            let code =
                self.emit(Op::Byte(text::BYTES, Area::Fixed), Type::Char, &[holder, position]);
            return self.made_character(code);
        }
        let storage = self.storage(object);
        match (kind, self.virtual_word(storage, position)) {
            (Collection::Bytes, _) => {
                self.emit_int(Op::Byte(array::FIRST, Area::Bytes), BYTE, &[storage, position])
            }
            (_, Some(word)) => self.load(storage, word, Area::Items),
            _ => self.emit(Op::Item(array::FIRST, Area::Items), Type::Word, &[storage, position]),
        }
    }

    pub fn set_item(&mut self, list: Value, position: Value, value: Value) {
        let storage = self.storage(list);
        let set = Op::SetItem(array::FIRST, Area::Items);
        match self.virtual_word(storage, position).filter(|_| !self.is_virtual(self.current(value)))
        {
            Some(word) => self.store(storage, word, Area::Items, value),
            None => drop(self.emit(set, Type::None, &[storage, position, value])),
        }
    }

    /// The word for a constant position in a virtual array.
    fn virtual_word(&self, array: Value, position: Value) -> Option<WordIndex> {
        let Constant::Int(position) = self.graph.as_constant(position)? else { return None };
        self.is_virtual(array).then(|| array::FIRST + position as usize)
    }

    /// Converts the second operand to a position, and guards that it is below `length`.
    pub fn position(&mut self, index: Value, length: Value) -> Value {
        let kinds = self.kinds(index, 1);
        let index = self.integer(index, kinds);
        match (self.graph.as_number(index), self.graph.as_number(length)) {
            (Some(at), Some(length)) if (0.0..length).contains(&at) => index,
            _ => self.checked_position(index, length, kinds.has_any(Kinds::NEGATIVE)),
        }
    }

    pub fn checked_position(&mut self, index: Value, length: Value, wraps: bool) -> Value {
        let interval = Interval { low: 0, high: self.graph.interval(length).high.max(1) - 1 };
        self.emit_int(Op::Index { wraps }, interval, &[index, length])
    }

    /// Guards that an operand is a whole number from 0 to 255.
    pub fn byte(&mut self, value: Value, operand: usize) -> Value {
        let (byte, end) =
            (self.integer(value, self.kinds(value, operand)), self.int(BYTE.high + 1));
        self.checked_position(byte, end, false)
    }

    /// Classifies an object, if machine code can index it with `index`.
    fn indexable(&self, header: Header, index: Value) -> Option<Collection> {
        let kinds = self.kinds(index, 1);
        self.collection(header).filter(|kind| match kind {
            Collection::Map => true,
            _ if self.feedback().avoids_exits => false,
            Collection::Range | Collection::Fiber => false,
            _ => kinds.has_any(Kinds::NUMBER),
        })
    }

    /// Whether the second operand is expected to be a key that is not NaN and costs no fuel.
    pub fn has_cheap_key(&self) -> bool {
        let seen = self.feedback();
        !seen.avoids_exits && !seen.operands[1].has_any(Kinds::LONG_TEXT)
    }

    pub fn entry(&mut self, map: Value, key: Value, missing: Value) -> Value {
        self.emit(Op::GetEntry(self.likely_entry(key)), Type::Word, &[map, key, missing])
    }

    fn likely_entry(&self, key: Value) -> Option<u8> {
        self.feedback().entry.filter(|_| self.short_text(key).is_some())
    }

    pub fn get_index(&mut self, target: Slot, collection: Operand, index: Operand) -> Option<()> {
        let (collection, index) = (self.operand(collection)?, self.operand(index)?);
        if let Some(result) = self.overloaded(&[collection, index]) {
            self.produce(target, result);
            return Some(());
        }
        let cases = self.cases(collection, |builder, header| builder.indexable(header, index));
        let known = |builder: &mut Self, object, kind| {
            let result = if kind == Collection::WideText {
                return builder.index_wide_text(target, object, index);
            } else if kind == Collection::Map && builder.has_cheap_key() {
                let nil = builder.nil();
                builder.entry(object, index, nil)
            } else if kind == Collection::Map {
                let Some(found) = builder.work_on(Work::GetEntry, &[object, index]) else {
                    return builder.call_runtime();
                };
                found
            } else {
                let length = match kind {
                    Collection::Text => builder.ascii_length(object),
                    _ => builder.length(object),
                };
                let position = builder.position(index, length);
                builder.item(kind, object, position)
            };
            builder.produce(target, result);
        };
        self.dispatch(collection, cases, known, None);
        Some(())
    }

    pub fn set_index(&mut self, collection: Operand, index: Operand, value: Slot) -> Option<()> {
        let collection = self.operand(collection)?;
        let index = self.operand(index)?;
        let value = self.get(value);
        if self.overloaded(&[collection, index, value]).is_some() {
            self.advance();
            return Some(());
        }
        let cases = self.cases(collection, |builder, header| {
            builder
                .indexable(header, index)
                .filter(|kind| !matches!(kind, Collection::Text | Collection::WideText))
        });
        let known = |builder: &mut Self, object, kind| {
            let value = builder.storable(value, 2);
            if kind == Collection::Map && !builder.has_cheap_key() {
                return match builder.work_on(Work::SetEntry, &[object, index, value]) {
                    Some(_) => builder.advance(),
                    None => builder.call_runtime(),
                };
            }
            if kind == Collection::Map {
                // Growing the map moves its entries, which a loop over it can notice. So an exit
                // after that must repeat only this store, and no earlier operation.
                builder.take_snapshot(builder.frame().at);
                let set = Op::SetEntry(builder.likely_entry(index));
                builder.emit(set, Type::None, &[object, index, value]);
                return builder.advance();
            }
            let length = builder.length(object);
            let position = builder.position(index, length);
            if kind == Collection::List {
                builder.set_item(object, position, value);
            } else {
                let byte = builder.byte(value, 2);
                let storage = builder.storage(object);
                let set = Op::SetByte(array::FIRST);
                builder.emit(set, Type::None, &[storage, position, byte]);
            }
            builder.advance();
        };
        self.dispatch(collection, cases, known, None);
        Some(())
    }
}
