//! Bags, which hold the fields of instances that vary too much to have shapes for them all.
//!
//! ```text
//! bag:  header | extent | number | value | number | value | nil | nil...
//! ```
//!
//! Twenty optional fields could make a million shapes. So once a tree of shapes has many branches,
//! an instance that would need a new shape gets a last, hidden field instead. That is an array of all
//! the fields that it is given from then on, in order. Their names are in its shape, by number.
//!
//! No method's name goes in a bag, so that a header still tells which method is meant, and a shape
//! lists only so many names. For such a name the bag is *spilt*: its fields get shapes after all.

use cheney_gc::raw::{Layout, Object, SlotIndex, Word, WordIndex};

use super::Instance;
use super::array::{self, FIRST};
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Name, Result, Runtime, Slot, Val};

/// The most names that the bags of one shape have between them. It bounds the search of a bag.
const MOST_NAMES: usize = 512;
/// The fields that a new bag has room for.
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

/// The word of a bag that has the number of a name, or else its first free one, and which it is.
///
/// # Safety
/// The object is a current bag.
#[inline(always)]
pub unsafe fn search(bag: Object, number: usize) -> Option<(WordIndex, bool)> {
    // SAFETY: a bag is an array, with an even number of slots.
    unsafe {
        let words = (0..bag.long_layout().slots() / 2).map(|pair| FIRST + 2 * pair);
        let mut keys = words.map(|word| (word, bag.get(word)));
        let (word, key) = keys.find(|&(_, key)| key == Word::from_count(number) || key == NIL)?;
        Some((word, key != NIL))
    }
}

impl<'m> Instance<'m> {
    fn bag(self) -> Option<Val<'m>> {
        self.shape.bag_place().map(|place| self.at(place))
    }

    /// The field at a position in its bag.
    pub(super) fn bagged_at(self, position: usize) -> Option<(&'m Name, Val<'m>)> {
        let (bag, names) = (self.bag()?, self.shape.bagged.as_ref()?);
        let slot = Some(2 * position).filter(|&slot| slot < slots_in(bag))?;
        let number = Some(bag.part(SlotIndex(slot))).filter(|number| !number.is_nil())?;
        Some((&names[number.word().count()], bag.part(SlotIndex(slot + 1))))
    }

    /// The field in its bag whose name has a number.
    pub(crate) fn bagged(self, number: usize) -> Option<Val<'m>> {
        let bag = self.bag()?;
        // SAFETY: a `Val` is current, and the shape says that it is a bag.
        let (word, is_there) = unsafe { search(bag.word().object()?, number) }?;
        is_there.then(|| bag.part_at(word + 1))
    }
}

fn slots_in(bag: Val) -> usize {
    // SAFETY: a `Val` is current.
    bag.word().object().map_or(0, |array| unsafe { array.layout() }.slots())
}

impl Runtime {
    /// Stores a field that the shape of an instance has no place for, if it belongs in a bag. Tells
    /// whether it did. If not, the instance is left without a bag.
    pub(super) fn set_in_bag(&mut self, instance: Slot, name: &Name, value: Slot) -> Result<bool> {
        let (top, before) = (self.top(), self.instance_at(instance));
        let names = before.shape.bagged.as_ref();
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
            let bag = self.push_object(array::layout(2 * FIRST_ROOM))?;
            let place = self.add_field(instance, None)?;
            self.store_field(instance, place, bag);
        }
        let number =
            self.number_in_bag(self.instance_at(instance).shape.header.descriptor(), name)?;
        loop {
            let bag = self.instance_at(instance).bag().and_then(|bag| bag.word().object());
            let bag = bag.expect("it has just been given one");
            // SAFETY: the bag and the value are current, and the word after a number is its value's.
            unsafe {
                if let Some((word, _)) = search(bag, number) {
                    self.heap.store_plain(bag, word, Word::from_count(number));
                    self.heap.store(bag, word + 1, self.word(value));
                    break;
                }
            }
            self.grow_bag(instance)?;
        }
        self.pop_to(top);
        Ok(true)
    }

    fn grow_bag(&mut self, instance: Slot) -> Result<()> {
        let place = self.instance_at(instance).shape.bag_place().expect("it has a bag");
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

    /// Gives the fields in an instance's bag places of their own. That is done to a copy, so that a
    /// failure leaves the instance as it was.
    #[cold]
    fn spill(&mut self, instance: Slot) -> Result<()> {
        let shape = self.instance_at(instance).shape;
        let (header, fields) = (shape.header, shape.fields);
        let copy = self.push_object(Some(Layout::short(header)))?;
        self.copy_parts(instance, copy, header.short_slots());
        // This keeps the names apart from those in the bags of the instances that keep their shape.
        self.add_field(copy, Some(&reserved_name("spilt", fields)))?;
        for position in 0.. {
            let Some((name, value)) = self.instance_at(instance).bagged_at(position) else { break };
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
