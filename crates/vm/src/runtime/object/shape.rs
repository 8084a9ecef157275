//! Shapes. A shape says which fields an instance has, and where each is.
//!
//! Adding a field moves an instance to a child of its shape, so a class's shapes form a tree. A child
//! keeps its parent alive, but not the other way round, so shapes that no instance needs are freed.
//! The shapes along one line of descent share a table of keys, and each uses as much of the table as
//! it has fields.

use cheney_gc::raw::{Descriptor, Header, Tracer, WordIndex};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::array::FIRST;
use super::field_key::{FieldKey, Hidden, Lookup};
use crate::runtime::code::Field;
use crate::runtime::descriptors::{Descriptors, Entry};
use crate::runtime::{Result, Runtime};

/// The bytes that a key in a table is charged, besides its name.
const KEY_COST: usize = 64;
/// Once a tree has this many branches, instances enter dictionary mode and add no more.
const MAX_BRANCHES: usize = 256;

type Keys = IndexSet<FieldKey, RandomState>;

#[derive(Clone)]
pub(crate) struct Shape {
    pub class: Descriptor,
    /// The header of the shape's instances, which says how many slots they have.
    pub header: Header,
    pub fields: usize,
    /// The shape before the last field was added, and that field's key.
    pub parent: Option<(Descriptor, FieldKey)>,
    transitions: HashMap<FieldKey, Descriptor>,
    /// The shape whose `keys` this one uses: itself, or an ancestor.
    keys_owner: Descriptor,
    keys: Keys,
    /// The ancestor that has no fields.
    root: Descriptor,
    /// In the root, the number of branches in the tree.
    branches: usize,
    /// Whether the parent already had a child when this shape was made.
    is_branch: bool,
    /// In dictionary mode, every key that an instance of this shape has put in its dictionary.
    pub dictionary_keys: Option<Box<Keys>>,
}

/// Where a field is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In this slot of the instance.
    Inline(usize),
    /// In this slot of the array that the instance's last slot refers to.
    Overflow(usize),
}

impl Shape {
    pub fn trace(&self, tracer: &mut dyn Tracer) {
        tracer.descriptor(self.parent.as_ref().map_or(self.class, |&(parent, _)| parent));
    }

    pub fn capacity(&self) -> usize {
        self.header.short_slots()
    }

    pub fn place(&self, field: usize) -> Place {
        match field.checked_sub(self.capacity() - 1) {
            Some(index) if self.fields > self.capacity() => Place::Overflow(index),
            _ => Place::Inline(field),
        }
    }

    /// Converts `place` to the form that an inline cache holds.
    pub fn field_at(&self, place: Place) -> Field {
        match place {
            Place::Inline(slot) => Field::Inline(WordIndex(1 + slot)),
            Place::Overflow(slot) => {
                Field::Overflow { array: WordIndex(self.capacity()), item: FIRST + slot }
            }
        }
    }

    /// The keys of the shape's fields, in order.
    pub(super) fn keys<'a>(
        &self,
        all: &'a Descriptors,
    ) -> impl Iterator<Item = &'a FieldKey> + use<'a> {
        all.shape(self.keys_owner).keys.iter().take(self.fields)
    }

    pub fn find(&self, key: &(impl Lookup + ?Sized), all: &Descriptors) -> Option<Place> {
        let field = all.shape(self.keys_owner).keys.get_index_of(key)?;
        (field < self.fields).then(|| self.place(field))
    }

    /// The child that adds `key`, unless there is none or it is waiting to be freed.
    pub fn child(&self, key: &FieldKey, all: &Descriptors) -> Option<Descriptor> {
        self.transitions.get(key).copied().filter(|&child| all.find(child).is_some())
    }

    /// Whether adding `key` would need a new shape, in a tree that already has too many branches.
    pub(super) fn is_crowded_for(&self, key: &FieldKey, all: &Descriptors) -> bool {
        all.shape(self.root).branches >= MAX_BRANCHES && self.child(key, all).is_none()
    }

    /// In dictionary mode, the place of the dictionary, which is the last field.
    pub(super) fn dictionary_place(&self) -> Option<Place> {
        self.dictionary_keys.as_ref().map(|_| self.place(self.fields - 1))
    }

    pub fn number_in_dictionary(&self, key: &(impl Lookup + ?Sized)) -> Option<usize> {
        self.dictionary_keys.as_ref()?.get_index_of(key)
    }

    /// How an inline cache finds `name` in the dictionary. A dictionary in the overflow isn't cached.
    pub fn field_in_dictionary(&self, name: &str) -> Option<Field> {
        let Field::Inline(dictionary) = self.field_at(self.dictionary_place()?) else {
            return None;
        };
        Some(Field::InDictionary { dictionary, number: self.number_in_dictionary(name)? })
    }
}

impl Runtime {
    /// Makes a shape with no fields. It must be given an owner before anything can collect.
    pub(super) fn root_shape(&mut self, class: Descriptor, capacity: usize) -> Result<Descriptor> {
        self.new_descriptor(size_of::<Shape>(), |_, descriptor| {
            Ok(Entry::Shape(Box::new(Shape {
                class,
                header: Header::short(descriptor, capacity.max(1)),
                fields: 0,
                parent: None,
                transitions: HashMap::default(),
                keys_owner: descriptor,
                keys: Keys::default(),
                root: descriptor,
                branches: 0,
                is_branch: false,
                dictionary_keys: None,
            })))
        })
    }

    /// Finds or makes the child of `parent` that adds `key`. The parent must be reachable and lack
    /// that key, and the child must be given an owner before anything can collect.
    pub(super) fn shape_with(&mut self, parent: Descriptor, key: &FieldKey) -> Result<Descriptor> {
        let descriptors = &self.realm.descriptors;
        let before = descriptors.shape(parent);
        if let Some(child) = before.child(key, descriptors) {
            return Ok(child);
        }
        let &Shape { keys_owner, fields, root, .. } = before;
        let is_branch = !before.transitions.is_empty();
        let shared = &descriptors.shape(keys_owner).keys;
        let is_listed = shared.get_index(fields) == Some(key);
        let can_share = is_listed || shared.len() == fields;
        if can_share && !is_listed {
            self.charge_to(keys_owner, KEY_COST + key.label().len())?;
            self.realm.descriptors.shape_mut(keys_owner).keys.insert(key.clone());
        }

        let own_keys = if can_share { 0 } else { fields + 1 };
        let bytes = size_of::<Shape>() + (own_keys + 3) * KEY_COST + key.label().len();
        let is_dictionary = matches!(key, FieldKey::Hidden(Hidden::Dictionary { .. }));
        let child = self.new_descriptor(bytes, |runtime, descriptor| {
            let descriptors = &runtime.realm.descriptors;
            let before = descriptors.shape(parent);
            Ok(Entry::Shape(Box::new(Shape {
                class: before.class,
                header: Header::short(descriptor, before.capacity()),
                fields: fields + 1,
                parent: Some((parent, key.clone())),
                transitions: HashMap::default(),
                keys_owner: if can_share { keys_owner } else { descriptor },
                keys: before.keys(descriptors).chain([key]).take(own_keys).cloned().collect(),
                root,
                branches: 0,
                is_branch,
                dictionary_keys: is_dictionary.then(Box::default),
            })))
        })?;
        self.realm.descriptors.shape_mut(parent).transitions.insert(key.clone(), child);
        if is_branch {
            self.realm.descriptors.shape_mut(root).branches += 1;
        }
        Ok(child)
    }

    /// Finds or assigns the number of `key` in the dictionaries of `shape`, which must be reachable.
    pub(super) fn number_for_key(&mut self, shape: Descriptor, key: &FieldKey) -> Result<usize> {
        if let Some(number) = self.realm.descriptors.shape(shape).number_in_dictionary(key) {
            return Ok(number);
        }
        self.charge_to(shape, KEY_COST + key.label().len())?;
        let keys = self.realm.descriptors.shape_mut(shape).dictionary_keys.as_mut();
        Ok(keys.expect("the shape is in dictionary mode").insert_full(key.clone()).0)
    }
}

impl Descriptors {
    /// Removes a dead shape from what is still alive of its tree.
    pub(crate) fn forget_shape(&mut self, descriptor: Descriptor, dead: &Shape) {
        // The parent may have a new child for the same key by now.
        if let Some((parent, key)) = &dead.parent
            && self.find(*parent).is_some()
            && self.shape(*parent).transitions.get(key) == Some(&descriptor)
        {
            self.shape_mut(*parent).transitions.remove(key);
        }
        if dead.is_branch && self.find(dead.root).is_some() {
            self.shape_mut(dead.root).branches -= 1;
        }
    }
}
