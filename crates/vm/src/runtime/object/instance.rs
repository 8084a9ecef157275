//! Instances. [`cheney_layout::instance`] draws their layout.

use cheney_gc::raw::{Descriptor, Layout, SlotIndex};

use super::field_key::{FieldKey, Lookup};
use super::{Class, Place, Shape, array};
use crate::runtime::descriptors::Entry;
use crate::runtime::{Name, Result, Runtime, Slot, Val};

#[derive(Clone, Copy)]
pub(crate) struct Instance<'m> {
    val: Val<'m>,
    pub(crate) shape: &'m Shape,
}

impl<'m> Instance<'m> {
    pub(crate) fn new(val: Val<'m>, shape: &'m Shape) -> Instance<'m> {
        Instance { val, shape }
    }

    pub fn class(self) -> Class<'m> {
        Class::new(self.val.realm(), self.val.realm().descriptors.class(self.shape.class))
    }

    fn find(self, key: &(impl Lookup + ?Sized)) -> Option<Place> {
        self.shape.find(key, &self.val.realm().descriptors)
    }

    pub(crate) fn at(self, place: Place) -> Val<'m> {
        match place {
            Place::Inline(slot) => self.val.part(SlotIndex(slot)),
            Place::Overflow(slot) => self.overflow().part(SlotIndex(slot)),
        }
    }

    fn overflow(self) -> Val<'m> {
        self.val.part(SlotIndex(self.shape.capacity() - 1))
    }

    pub fn field(self, name: &str) -> Option<Val<'m>> {
        self.look_up(name)
    }

    /// The object that says where this `Error` was first thrown, if it has been.
    pub fn origin(self) -> Option<Val<'m>> {
        self.look_up(&FieldKey::ORIGIN)
    }

    fn look_up(self, key: &(impl Lookup + ?Sized)) -> Option<Val<'m>> {
        match self.find(key) {
            Some(place) => Some(self.at(place)),
            None => self.dictionary_value(self.shape.number_in_dictionary(key)?),
        }
    }

    /// The fields that a program can see, in the order in which they were added.
    pub fn fields(self) -> impl Iterator<Item = (&'m str, Val<'m>)> {
        self.all_from(0).filter_map(|(_, key, value)| Some((key.name()?, value)))
    }

    /// The fields that a saved state holds: the visible ones, and an error's origin.
    #[inline]
    pub(crate) fn stored_fields(self) -> impl Iterator<Item = (&'m str, Val<'m>)> {
        self.all_from(0)
            .filter(|(_, key, _)| key.is_saved())
            .map(|(_, key, value)| (key.label(), value))
    }

    /// Finds the first visible field from `position` on, in constant time, and moves `position` to it.
    pub fn field_from(self, position: &mut usize) -> Option<(&'m str, Val<'m>)> {
        let mut fields = self.all_from(*position);
        let (found, name, value) =
            fields.find_map(|(found, key, value)| Some((found, key.name()?, value)))?;
        *position = found;
        Some((name, value))
    }

    /// The position, key and value of every field from `first` on, hidden or not.
    #[inline]
    fn all_from(self, first: usize) -> impl Iterator<Item = (usize, &'m FieldKey, Val<'m>)> {
        let keys = self.shape.keys(&self.val.realm().descriptors).enumerate().skip(first);
        let placed = keys.map(move |(field, key)| (field, key, self.at(self.shape.place(field))));
        let in_dictionary = (first.max(self.shape.fields)..).map_while(move |position| {
            let (key, value) = self.dictionary_entry(position - self.shape.fields)?;
            Some((position, key, value))
        });
        placed.chain(in_dictionary)
    }
}

impl<'m> Val<'m> {
    #[inline]
    pub fn as_instance(self) -> Option<Instance<'m>> {
        match self.entry()? {
            Entry::Shape(shape) => Some(Instance::new(self, shape)),
            _ => None,
        }
    }
}

impl Runtime {
    pub(crate) fn instance_at(&self, slot: Slot) -> Instance<'_> {
        self.get(slot).as_instance().expect("the slot was known to hold an instance")
    }

    /// Pushes an instance with no fields, of a class that is reachable.
    pub(crate) fn push_instance(&mut self, class: Descriptor) -> Result<Slot> {
        let header = self.instance_header(class)?;
        self.push_object(Some(Layout::short(header)))
    }

    /// Sets a field, adding it if necessary. Returns its place, unless it is in a dictionary.
    pub(crate) fn set_field(
        &mut self,
        instance: Slot,
        name: &Name,
        value: Slot,
    ) -> Result<Option<Place>> {
        self.set_field_by_key(instance, &FieldKey::named(name)?, value)
    }

    /// Like [`Runtime::set_field`], for a field that may be an error's origin.
    pub(crate) fn set_field_by_key(
        &mut self,
        instance: Slot,
        key: &FieldKey,
        value: Slot,
    ) -> Result<Option<Place>> {
        assert!(key.is_saved());
        let place = match self.instance_at(instance).find(key) {
            Some(place) => place,
            None if self.choose_dictionary(instance, key)? => {
                self.set_in_dictionary(instance, key, value)?;
                return Ok(None);
            }
            None => match self.instance_at(instance).find(key) {
                // The field was in a dictionary that has just been spilled.
                Some(place) => place,
                None => self.add_field(instance, key)?,
            },
        };
        self.store_field(instance, place, value);
        Ok(Some(place))
    }

    /// Stores to a `place` that came from the instance's shape.
    pub(super) fn store_field(&mut self, instance: Slot, place: Place, value: Slot) {
        match place {
            // SAFETY: the shape has a field there, which may be any value.
            Place::Inline(slot) => unsafe { self.set_part(instance, SlotIndex(slot), value) },
            Place::Overflow(slot) => {
                let overflow = self.instance_at(instance).overflow().push();
                // SAFETY: an array may hold any value.
                unsafe { self.set_part(overflow, SlotIndex(slot), value) };
                self.pop_to(overflow);
            }
        }
    }

    /// Moves an instance to the shape that adds `key`, which it must lack.
    pub(super) fn add_field(&mut self, instance: Slot, key: &FieldKey) -> Result<Place> {
        let &Shape { class, header, fields, .. } = self.instance_at(instance).shape;
        let (top, capacity) = (self.top(), header.short_slots());
        // All that can fail comes first, so that a failure leaves the instance as it was.
        let overflow = if fields >= capacity { self.roomier_overflow(instance)? } else { None };
        if fields >= capacity {
            self.expect_fields(class, fields + 1);
        }
        let shape = self.shape_with(header.descriptor(), key)?;
        if let Some(overflow) = overflow {
            // SAFETY: the new shape has its overflow array there.
            unsafe { self.set_part(instance, SlotIndex(capacity - 1), overflow) };
        }
        self.pop_to(top);

        let shape = self.realm.descriptors.shape(shape);
        let object = self.word(instance).object().expect("it is an instance");
        // SAFETY: it comes from a root, and a shape has the same capacity as its parent.
        unsafe { self.heap.set_header(object, shape.header) };
        Ok(shape.place(fields))
    }

    /// Pushes a larger copy of the overflow array, unless that has room for one more field.
    fn roomier_overflow(&mut self, instance: Slot) -> Result<Option<Slot>> {
        let shape = self.instance_at(instance).shape;
        let (first, fields) = (shape.capacity() - 1, shape.fields);
        let held = fields - first;
        if !held.is_power_of_two() {
            return Ok(None);
        }
        let overflow = self.push_object(array::layout(2 * held))?;
        for index in 0..held {
            let before = self.instance_at(instance);
            let field = before.at(before.shape.place(first + index)).push();
            // SAFETY: an array may hold any value.
            unsafe { self.set_part(overflow, SlotIndex(index), field) };
            self.pop_to(field);
        }
        Ok(Some(overflow))
    }
}
