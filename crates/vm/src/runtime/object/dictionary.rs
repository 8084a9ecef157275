//! Dictionaries, which hold the fields of instances that vary too much to have shapes for them all.
//!
//! ```text
//! dictionary:  header | extent | number | value | number | value | nil | nil...
//! ```
//!
//! Twenty optional fields could make a million shapes. So once a tree of shapes has many branches,
//! an instance that would need a new shape gets a last, hidden field instead. That is an array of all
//! the fields that it is given from then on, in order. Their names are in its shape, by number.
//!
//! No method's name goes in a dictionary, so that a header still tells which method is meant, and a shape
//! lists only so many names. For such a name the dictionary is *spilt*: its fields get shapes after all.

use cheney_gc::raw::{Layout, Object, SlotIndex, Word, WordIndex};

use super::Instance;
use super::array::{self, FIRST};
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Name, Result, Runtime, Slot, Val};

/// The most names that the dictionaries of one shape have between them. It bounds the search of a dictionary.
const MOST_NAMES: usize = 512;
/// The fields that a new dictionary has room for.
const FIRST_ROOM: usize = 4;

/// What the names of the fields that this file adds start with.
const RESERVED: &str = "<VM ";

/// Whether no program may have a field of this name. Source can't spell one, but bytecode can.
pub fn is_reserved(name: &str) -> bool {
    name.starts_with(RESERVED)
}

/// The name of a field that this file adds after so many others.
pub(super) fn reserved_name(purpose: &str, fields: usize) -> Name {
    format!("{RESERVED}{purpose} {fields}>").into()
}

/// The word of a dictionary that has the number of a name, or else its first free one, and which it is.
///
/// # Safety
/// The object is a current dictionary.
#[inline(always)]
pub unsafe fn search(dictionary: Object, number: usize) -> Option<(WordIndex, bool)> {
    // SAFETY: a dictionary is an array, with an even number of slots.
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

    /// The field at a position in its dictionary.
    pub(super) fn dictionary_entry(self, position: usize) -> Option<(&'m Name, Val<'m>)> {
        let (dictionary, names) = (self.dictionary()?, self.shape.dictionary_keys.as_ref()?);
        let slot = Some(2 * position).filter(|&slot| slot < slots_in(dictionary))?;
        let number = Some(dictionary.part(SlotIndex(slot))).filter(|number| !number.is_nil())?;
        Some((&names[number.word().count()], dictionary.part(SlotIndex(slot + 1))))
    }

    /// The field in its dictionary whose name has a number.
    pub(crate) fn dictionary_value(self, number: usize) -> Option<Val<'m>> {
        let dictionary = self.dictionary()?;
        // SAFETY: a `Val` is current, and the shape says that it is a dictionary.
        let (word, is_there) = unsafe { search(dictionary.word().object()?, number) }?;
        is_there.then(|| dictionary.part_at(word + 1))
    }
}

fn slots_in(dictionary: Val) -> usize {
    // SAFETY: a `Val` is current.
    dictionary.word().object().map_or(0, |array| unsafe { array.layout() }.slots())
}

impl Runtime {
    /// Stores a field that the shape of an instance has no place for, if it belongs in a dictionary. Tells
    /// whether it did. If not, the instance is left without a dictionary.
    pub(super) fn set_in_dictionary(
        &mut self,
        instance: Slot,
        name: &Name,
        value: Slot,
    ) -> Result<bool> {
        let (top, before) = (self.top(), self.instance_at(instance));
        let names = before.shape.dictionary_keys.as_ref();
        if names.is_none() && !before.shape.is_crowded_for(name, &self.realm.descriptors) {
            return Ok(false);
        }
        let is_listed = names.is_some_and(|names| names.len() < MOST_NAMES || names.contains(name));
        if before.class().method(name).is_some() || (names.is_some() && !is_listed) {
            if names.is_some() {
                self.spill(instance)?;
            }
            return Ok(false);
        }
        if names.is_none() {
            let dictionary = self.push_object(array::layout(2 * FIRST_ROOM))?;
            let place = self.add_field(instance, None)?;
            self.store_field(instance, place, dictionary);
        }
        let number =
            self.number_in_dictionary(self.instance_at(instance).shape.header.descriptor(), name)?;
        loop {
            let dictionary = self
                .instance_at(instance)
                .dictionary()
                .and_then(|dictionary| dictionary.word().object());
            let dictionary = dictionary.expect("it has just been given one");
            // SAFETY: the dictionary and the value are current, and the word after a number is its value's.
            unsafe {
                if let Some((word, _)) = search(dictionary, number) {
                    self.heap.store_plain(dictionary, word, Word::from_count(number));
                    self.heap.store(dictionary, word + 1, self.word(value));
                    break;
                }
            }
            self.grow_dictionary(instance)?;
        }
        self.pop_to(top);
        Ok(true)
    }

    fn grow_dictionary(&mut self, instance: Slot) -> Result<()> {
        let place =
            self.instance_at(instance).shape.dictionary_place().expect("it has a dictionary");
        let old = self.instance_at(instance).at(place).push();
        let slots = slots_in(self.get(old));
        let new = self.push_object(array::layout(2 * slots))?;
        self.copy_parts(old, new, slots);
        self.store_field(instance, place, new);
        Ok(())
    }

    /// Copies the first slots of an array or an instance to another.
    fn copy_parts(&mut self, source: Slot, target: Slot, count: usize) {
        for slot in (0..count).map(SlotIndex) {
            let part = self.get(source).part(slot).push();
            // SAFETY: every caller gives the target the layout that the source has.
            unsafe { self.set_part(target, slot, part) };
            self.pop_to(part);
        }
    }

    /// Gives the fields in an instance's dictionary places of their own. That is done to a copy, so that a
    /// failure leaves the instance as it was.
    #[cold]
    fn spill(&mut self, instance: Slot) -> Result<()> {
        let shape = self.instance_at(instance).shape;
        let (header, fields) = (shape.header, shape.fields);
        let copy = self.push_object(Some(Layout::short(header)))?;
        self.copy_parts(instance, copy, header.short_slots());
        // This keeps the names apart from those in the dictionaries of the instances that keep their shape.
        self.add_field(copy, Some(&reserved_name("spilt", fields)))?;
        for position in 0.. {
            let Some((name, value)) = self.instance_at(instance).dictionary_entry(position) else {
                break;
            };
            let (name, value) = (name.clone(), value.push());
            let place = self.add_field(copy, Some(&name))?;
            self.store_field(copy, place, value);
            self.pop_to(value);
        }
        let shape = self.instance_at(copy).shape;
        let (header, emptied) = (shape.header, shape.place(fields - 1));
        self.store_field(copy, emptied, self.nil());
        self.copy_parts(copy, instance, header.short_slots());
        let object = self.word(instance).object().expect("it is an instance");
        // SAFETY: it comes from a root, and now has the slots of an instance with that header.
        unsafe { self.heap.set_header(object, header) };
        self.pop_to(copy);
        Ok(())
    }
}
