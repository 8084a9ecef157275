//! Instances. [`cheney_layout::instance`] draws their layout.

use cheney_gc::raw::{Descriptor, Layout, SlotIndex};

use super::{Class, Place, Shape, array, dictionary};
use crate::runtime::descriptors::Entry;
use crate::runtime::{Fault, Name, Result, Runtime, Slot, Val};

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

    pub(crate) fn find(self, name: &str) -> Option<Place> {
        self.shape.find(name, &self.val.realm().descriptors)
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
        let bagged = || self.dictionary_value(self.shape.number_in_dictionary(name)?);
        self.find(name).map(|place| self.at(place)).or_else(bagged)
    }

    /// The fields in the order in which they were added, without those that the VM adds itself.
    pub fn fields(self) -> impl Iterator<Item = (&'m str, Val<'m>)> {
        self.fields_from(0).map(|(_, field)| field)
    }

    /// The same with the hidden ones, but for those that are only a part of its layout.
    #[inline]
    pub(crate) fn stored_fields(self) -> impl Iterator<Item = (&'m str, Val<'m>)> {
        self.all_from(0).map(|(_, field)| field).filter(|(name, _)| !dictionary::is_reserved(name))
    }

    /// The visible fields from a position on, each with its position.
    fn fields_from(self, first: usize) -> impl Iterator<Item = (usize, (&'m str, Val<'m>))> {
        self.all_from(first).filter(|(_, (name, _))| !Instance::is_hidden(name))
    }

    #[inline]
    fn all_from(self, first: usize) -> impl Iterator<Item = (usize, (&'m str, Val<'m>))> {
        let names = self.shape.names(&self.val.realm().descriptors).enumerate().skip(first);
        let placed =
            names.map(move |(field, name)| (field, (name, self.at(self.shape.place(field)))));
        let bagged = (first.max(self.shape.fields)..).map_while(move |position| {
            Some((position, self.dictionary_entry(position - self.shape.fields)?))
        });
        placed.chain(bagged).map(|(position, (name, value))| (position, (&**name, value)))
    }

    /// The first of those fields from a position on, in constant time. It moves the position there.
    pub fn field_from(self, position: &mut usize) -> Option<(&'m str, Val<'m>)> {
        let (found, field) = self.fields_from(*position).next()?;
        *position = found;
        Some(field)
    }

    /// Whether a field is one that the VM adds itself.
    pub fn is_hidden(name: &str) -> bool {
        name.starts_with('<')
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

    /// Stores to a field of the instance in a slot, adding it if need be. Gives its place, unless it
    /// is in the instance's dictionary.
    pub(crate) fn set_field(
        &mut self,
        instance: Slot,
        name: &Name,
        value: Slot,
    ) -> Result<Option<Place>> {
        let place = match self.instance_at(instance).find(name) {
            Some(place) => place,
            None if dictionary::is_reserved(name) => {
                return Err(Fault::runtime(format!("A field can't be named '{name}'.")));
            }
            None if self.set_in_dictionary(instance, name, value)? => return Ok(None),
            None => match self.instance_at(instance).find(name) {
                // It has come out of a dictionary that was spilt.
                Some(place) => place,
                None => self.add_field(instance, Some(name))?,
            },
        };
        self.store_field(instance, place, value);
        Ok(Some(place))
    }

    /// Stores to a place that the instance's shape gave.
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

    /// Adds a field that an instance lacks. One with no name is its dictionary.
    pub(super) fn add_field(&mut self, instance: Slot, name: Option<&Name>) -> Result<Place> {
        let &Shape { class, header, fields, .. } = self.instance_at(instance).shape;
        let (top, capacity) = (self.top(), header.short_slots());
        // All that can fail comes first, so that a failure leaves the instance as it was.
        let overflow = if fields >= capacity { self.roomier_overflow(instance)? } else { None };
        if fields >= capacity {
            self.expect_fields(class, fields + 1);
        }
        let shape = match name {
            Some(name) => self.shape_with(header.descriptor(), name)?,
            None => self.shape_with_dictionary(header.descriptor())?,
        };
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

    /// Pushes a copy of the overflow with room for one more field, unless it has that already.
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
