//! Dictionary mode, for instances whose fields vary too much to have a shape for each combination.
//!
//! ```text
//! dictionary:  header | extent | number | value | number | value | nil | nil...
//! ```
//!
//! Twenty optional fields could make a million shapes. So once a tree of shapes has many branches, an
//! instance that would need a new shape gets one last, hidden field instead. That field is its
//! dictionary: an array of all the fields that it is given from then on, in order. The shape numbers
//! their keys.
//!
//! A dictionary is not a map, because it seldom has more than a few fields. With room for four it
//! takes half the memory of a map and its table, and a handler that has cached a key's number can
//! find or add the field with no hashing.
//!
//! A dictionary never holds a field that is named like a method, so that an instance's header still
//! tells which method a name means. A shape also numbers at most [`MAX_KEYS`] keys. For any other key
//! the dictionary is *spilled*: its fields get shapes after all.

use cheney_gc::raw::{Layout, Object, SlotIndex, Word, WordIndex};

use super::array::{self, FIRST};
use super::field_key::{FieldKey, Hidden};
use super::{Instance, Shape};
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Result, Runtime, Slot, Val};

/// The most keys that a shape numbers. This bounds the time to search a dictionary.
const MAX_KEYS: usize = 512;
/// The fields that a new dictionary has room for.
const FIRST_CAPACITY: usize = 4;

/// Finds the word that holds `number`, or else the first free one, and tells whether the number was
/// there. Returns `None` if the dictionary is full and lacks the number.
///
/// # Safety
/// The object is a current dictionary.
#[inline(always)]
pub unsafe fn search(dictionary: Object, number: usize) -> Option<(WordIndex, bool)> {
    // SAFETY: a dictionary is a long object, and each word that is read is one of its slots.
    unsafe {
        let words = (0..dictionary.long_layout().slots() / 2).map(|pair| FIRST + 2 * pair);
        let mut keys = words.map(|word| (word, dictionary.get(word)));
        let (word, key) = keys.find(|&(_, key)| key == Word::from_count(number) || key == NIL)?;
        Some((word, key != NIL))
    }
}

impl<'m> Instance<'m> {
    fn dictionary(self) -> Option<Val<'m>> {
        self.shape.dictionary_place().map(|place| self.at(place))
    }

    /// The field at `position` in the instance's dictionary.
    pub(super) fn dictionary_entry(self, position: usize) -> Option<(&'m FieldKey, Val<'m>)> {
        let dictionary = self.dictionary()?;
        let keys = self.shape.dictionary_keys.as_ref()?;
        let slot = Some(2 * position).filter(|&slot| slot < dictionary.slot_count())?;
        let number = Some(dictionary.part(SlotIndex(slot))).filter(|number| !number.is_nil())?;
        Some((&keys[number.word().count()], dictionary.part(SlotIndex(slot + 1))))
    }

    /// The field in the instance's dictionary whose key has this `number`.
    pub(crate) fn dictionary_value(self, number: usize) -> Option<Val<'m>> {
        let dictionary = self.dictionary()?;
        // SAFETY: a `Val` is current, and the shape says that this field is a dictionary.
        let (word, is_present) = unsafe { search(dictionary.word().object()?, number) }?;
        is_present.then(|| dictionary.part_at(word + 1))
    }
}

impl Runtime {
    /// Decides whether a field that the shape has no place for belongs in a dictionary, and moves
    /// the instance into or out of dictionary mode to match.
    pub(super) fn choose_dictionary(&mut self, instance: Slot, key: &FieldKey) -> Result<bool> {
        let before = self.instance_at(instance);
        let is_method = || key.name().is_some_and(|name| before.class().method(name).is_some());
        if let Some(keys) = &before.shape.dictionary_keys {
            let fits = !is_method() && (keys.len() < MAX_KEYS || keys.contains(key));
            if !fits {
                self.spill(instance)?;
            }
            return Ok(fits);
        }
        if !before.shape.is_crowded_for(key, &self.realm.descriptors) || is_method() {
            return Ok(false);
        }
        let hidden = Hidden::Dictionary { position: before.shape.fields as u32 };
        let dictionary = self.push_object(array::layout(2 * FIRST_CAPACITY))?;
        let place = self.add_field(instance, &FieldKey::Hidden(hidden))?;
        self.store_field(instance, place, dictionary);
        self.pop_to(dictionary);
        Ok(true)
    }

    /// Replaces or adds a field of an instance that is in dictionary mode.
    pub(super) fn set_in_dictionary(
        &mut self,
        instance: Slot,
        key: &FieldKey,
        value: Slot,
    ) -> Result<()> {
        let shape = self.instance_at(instance).shape.header.descriptor();
        let number = self.number_for_key(shape, key)?;
        loop {
            let dictionary = self.instance_at(instance).dictionary();
            let dictionary = dictionary.and_then(|dictionary| dictionary.word().object());
            let dictionary = dictionary.expect("the instance is in dictionary mode");
            // SAFETY: the dictionary and the value were just read through roots. A dictionary has
            // an even number of slots, so the word after a number is a slot too.
            unsafe {
                if let Some((word, _)) = search(dictionary, number) {
                    self.heap.store_plain(dictionary, word, Word::from_count(number));
                    self.heap.store(dictionary, word + 1, self.word(value));
                    return Ok(());
                }
            }
            self.grow_dictionary(instance)?;
        }
    }

    fn grow_dictionary(&mut self, instance: Slot) -> Result<()> {
        let place = self.instance_at(instance).shape.dictionary_place();
        let place = place.expect("the instance is in dictionary mode");
        let old = self.instance_at(instance).at(place).push();
        let slots = self.get(old).slot_count();
        let new = self.push_object(array::layout(2 * slots))?;
        self.copy_parts(old, new, slots);
        self.store_field(instance, place, new);
        self.pop_to(old);
        Ok(())
    }

    /// Copies the first `count` slots of an array or an instance to another of the same kind.
    fn copy_parts(&mut self, source: Slot, target: Slot, count: usize) {
        for slot in (0..count).map(SlotIndex) {
            let part = self.get(source).part(slot).push();
            // SAFETY: an array may hold any value. An instance gets all the slots of another, and
            // either has that one's header or is given it before anything reads them.
            unsafe { self.set_part(target, slot, part) };
            self.pop_to(part);
        }
    }

    /// Takes an instance out of dictionary mode, by giving each field in its dictionary a place of
    /// its own. The work is done on a copy, so that a failure leaves the instance as it was.
    #[cold]
    fn spill(&mut self, instance: Slot) -> Result<()> {
        let &Shape { header, fields, .. } = self.instance_at(instance).shape;
        let copy = self.push_object(Some(Layout::short(header)))?;
        self.copy_parts(instance, copy, header.short_slots());
        // The marker keeps the spilled keys from becoming transitions of the dictionary's shape,
        // whose other instances keep those keys in their dictionaries.
        self.add_field(copy, &FieldKey::Hidden(Hidden::Spilled { position: fields as u32 }))?;
        for position in 0.. {
            let Some((key, value)) = self.instance_at(instance).dictionary_entry(position) else {
                break;
            };
            let key = key.clone();
            let value = value.push();
            let place = self.add_field(copy, &key)?;
            self.store_field(copy, place, value);
            self.pop_to(value);
        }
        let shape = self.instance_at(copy).shape;
        let header = shape.header;
        self.store_field(copy, shape.place(fields - 1), self.nil());
        self.copy_parts(copy, instance, header.short_slots());
        let object = self.word(instance).object().expect("it is an instance");
        // SAFETY: the instance comes from a root, and now has the slots that go with that header.
        unsafe { self.heap.set_header(object, header) };
        self.pop_to(copy);
        Ok(())
    }
}
