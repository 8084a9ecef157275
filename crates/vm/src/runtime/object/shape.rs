//! Shapes: which fields an instance has, and where.
//!
//! Adding a field moves an instance to a child of its shape. A child keeps its parent alive, but
//! not the other way round, so shapes that no instance has any more are freed. Shapes along one
//! line of descent share a table of names, each seeing only as many as it has fields.

use cheney_gc::raw::{Descriptor, Header, Marks, Tracer, WordIndex};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::array::FIRST;
use super::dictionary;
use crate::runtime::code::Field;
use crate::runtime::descriptors::{Descriptors, Entry};
use crate::runtime::{Name, Result, Runtime};

/// What a name in a table is charged.
const NAME_COST: usize = 64;
/// The most branches in a tree of shapes before new fields go in dictionaries (see `dictionary.rs`).
const MOST_BRANCHES: usize = 256;

#[derive(Clone)]
pub(crate) struct Shape {
    pub class: Descriptor,
    /// The header of its instances, which says how many slots they have.
    pub header: Header,
    pub fields: usize,
    /// The shape before the last field was added, and that field.
    pub parent: Option<(Descriptor, Name)>,
    pub transitions: HashMap<Name, Descriptor>,
    /// This shape, or the ancestor whose `names` it shares.
    names_owner: Descriptor,
    names: IndexSet<Name, RandomState>,
    /// The ancestor that has no fields. It counts the shapes that were not their parent's only child.
    root: Descriptor,
    branches: usize,
    is_branch: bool,
    /// If its last field is a dictionary, the names that dictionaries have been given.
    pub dictionary_keys: Option<Box<IndexSet<Name, RandomState>>>,
}

/// Where a field is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In this slot of the instance.
    Inline(usize),
    /// In this slot of the array that the instance's last slot names.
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

    /// A place as a cache holds it.
    pub fn field_at(&self, place: Place) -> Field {
        match place {
            Place::Inline(slot) => Field::Inline(WordIndex(1 + slot)),
            Place::Overflow(slot) => {
                Field::Overflow { array: WordIndex(self.capacity()), item: FIRST + slot }
            }
        }
    }

    /// The names of its fields, in order.
    pub fn names<'a>(&self, all: &'a Descriptors) -> impl Iterator<Item = &'a Name> + use<'a> {
        all.shape(self.names_owner).names.iter().take(self.fields)
    }

    /// Whether a field of this name would need a new shape, in a tree that has enough.
    pub fn is_crowded_for(&self, name: &str, all: &Descriptors) -> bool {
        all.shape(self.root).branches >= MOST_BRANCHES && !self.transitions.contains_key(name)
    }

    pub fn dictionary_place(&self) -> Option<Place> {
        self.dictionary_keys.as_ref().map(|_| self.place(self.fields - 1))
    }

    pub fn number_in_dictionary(&self, name: &str) -> Option<usize> {
        self.dictionary_keys.as_ref()?.get_index_of(name)
    }

    /// Where a cache would find a field in the dictionary, if that is inline.
    pub fn field_in_dictionary(&self, name: &str) -> Option<Field> {
        let Field::Inline(dictionary) = self.field_at(self.dictionary_place()?) else {
            return None;
        };
        Some(Field::InDictionary { dictionary, number: self.number_in_dictionary(name)? })
    }

    pub fn find(&self, name: &str, all: &Descriptors) -> Option<Place> {
        let field = all.shape(self.names_owner).names.get_index_of(name)?;
        (field < self.fields && !dictionary::is_reserved(name)).then(|| self.place(field))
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
                names_owner: descriptor,
                names: IndexSet::default(),
                root: descriptor,
                branches: 0,
                is_branch: false,
                dictionary_keys: None,
            })))
        })
    }

    /// The shape that a reachable one becomes when it gains a field that it lacks. The result
    /// must be given an owner before anything can collect.
    pub(super) fn shape_with(&mut self, parent: Descriptor, name: &Name) -> Result<Descriptor> {
        let descriptors = &self.realm.descriptors;
        let before = descriptors.shape(parent);
        if let Some(&child) = before.transitions.get(name) {
            return Ok(child);
        }
        let (owner, fields, root) = (before.names_owner, before.fields, before.root);
        let is_branch = !before.transitions.is_empty();
        let shared = &descriptors.shape(owner).names;
        let is_listed = shared.get_index(fields).is_some_and(|next| next == name);
        let can_share = is_listed || shared.len() == fields;
        if can_share && !is_listed {
            self.charge_to(owner, NAME_COST + name.len())?;
            self.realm.descriptors.shape_mut(owner).names.insert(name.clone());
        }

        let own_names = if can_share { 0 } else { fields + 1 };
        let bytes = size_of::<Shape>() + (own_names + 3) * NAME_COST + name.len();
        let child = self.new_descriptor(bytes, |runtime, descriptor| {
            let descriptors = &runtime.realm.descriptors;
            let before = descriptors.shape(parent);
            Ok(Entry::Shape(Box::new(Shape {
                class: before.class,
                header: Header::short(descriptor, before.capacity()),
                fields: fields + 1,
                parent: Some((parent, name.clone())),
                transitions: HashMap::default(),
                names_owner: if can_share { owner } else { descriptor },
                names: before.names(descriptors).chain([name]).take(own_names).cloned().collect(),
                root,
                branches: 0,
                is_branch,
                dictionary_keys: None,
            })))
        })?;
        self.realm.descriptors.shape_mut(parent).transitions.insert(name.clone(), child);
        if is_branch {
            self.realm.descriptors.shape_mut(root).branches += 1;
        }
        Ok(child)
    }

    /// Like [`Runtime::shape_with`], for a field that is a dictionary.
    pub(super) fn shape_with_dictionary(&mut self, parent: Descriptor) -> Result<Descriptor> {
        let name =
            dictionary::reserved_name("dictionary", self.realm.descriptors.shape(parent).fields);
        let child = self.shape_with(parent, &name)?;
        self.realm.descriptors.shape_mut(child).dictionary_keys.get_or_insert_default();
        Ok(child)
    }

    /// The number of a name in the dictionaries of a reachable shape.
    pub(super) fn number_in_dictionary(&mut self, shape: Descriptor, name: &Name) -> Result<usize> {
        if let Some(number) = self.realm.descriptors.shape(shape).number_in_dictionary(name) {
            return Ok(number);
        }
        self.charge_to(shape, NAME_COST + name.len())?;
        let names = self.realm.descriptors.shape_mut(shape).dictionary_keys.as_mut();
        Ok(names.expect("the shape has a dictionary").insert_full(name.clone()).0)
    }
}

impl Descriptors {
    /// Takes a shape that has died out of its tree, as far as that is still alive.
    pub(crate) fn forget_shape(&mut self, dead: &Shape, marks: &Marks) {
        if let Some((parent, name)) = dead.parent.as_ref().filter(|edge| marks.is_marked(edge.0)) {
            self.shape_mut(*parent).transitions.remove(name);
        }
        if dead.is_branch && marks.is_marked(dead.root) {
            self.shape_mut(dead.root).branches -= 1;
        }
    }
}
