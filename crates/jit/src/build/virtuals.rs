//! Objects that are not made until something needs them to exist.
//!
//! A new object starts out *virtual*: a list of values in the builder's state, which loads and
//! stores use directly. It is made when it is stored in a real object, passed to code that is not
//! inlined, or the like. Many never are. An exit makes those that its snapshot names.

use cheney_layout::object::{Header, WordIndex};

use super::Builder;
use super::state::State;
use crate::ir::{Area, Op, Type, Value, Virtual};

/// A path keeps no more than this, so that snapshots stay small.
const MOST_VIRTUALS: usize = 24;

impl State {
    pub fn virtual_named(&self, name: Value) -> &Virtual {
        self.virtuals.iter().find(|object| object.name == name).expect("it has not been made")
    }

    fn virtual_mut(&mut self, name: Value) -> &mut Virtual {
        self.virtuals.iter_mut().find(|object| object.name == name).expect("it has not been made")
    }
}

impl Builder<'_> {
    pub fn is_virtual(&self, value: Value) -> bool {
        self.graph[value].op == Op::Virtual
    }

    /// Starts a new object.
    pub fn allocate(&mut self, header: Header, slots: &[Value]) -> Value {
        let name = self.graph.add(Op::Virtual, Type::Object, &[], self.site());
        let slots = slots.iter().map(|&slot| self.current(slot)).collect();
        self.births.insert(name, self.site());
        self.state.virtuals.push(Virtual { name, header, slots });
        let must_exist = self.graph.needs_every_object || self.state.virtuals.len() > MOST_VIRTUALS;
        if must_exist { self.real(name) } else { name }
    }

    /// A value, or the object that it has become during this operation.
    pub fn current(&self, value: Value) -> Value {
        self.state.made.iter().find(|(name, _)| *name == value).map_or(value, |&(_, made)| made)
    }

    /// A value that exists. If it is a virtual object, that is made now.
    pub fn real(&mut self, value: Value) -> Value {
        let name = self.current(value);
        if !self.is_virtual(name) {
            return name;
        }
        let Virtual { header, slots, .. } = self.state.virtual_named(name).clone();
        let made = self.emit(Op::New(header), Type::Object, &slots);
        let state = &mut self.state;
        state.virtuals.retain(|object| object.name != name);
        let inside = state.virtuals.iter_mut().flat_map(|object| &mut object.slots);
        let holders = state.slots.iter_mut().flatten().chain(inside);
        holders.filter(|held| **held == name).for_each(|held| *held = made);
        state.made.push((name, made));
        let headers = self.header_set(&[header]);
        self.learn(made, Some(headers))
    }

    /// Makes every virtual object that a slot holds.
    pub fn make_all_real(&mut self) {
        for slot in 0..self.state.slots.len() {
            self.state.slots[slot].map(|held| self.real(held));
        }
    }

    /// The virtual objects that the slots lead to, each after those that it names.
    pub fn reachable_virtuals(&self, state: &State) -> Vec<Virtual> {
        let mut found = Vec::new();
        if !state.virtuals.is_empty() {
            state.slots.iter().flatten().for_each(|&held| self.gather(state, held, &mut found));
        }
        found
    }

    fn gather(&self, state: &State, value: Value, found: &mut Vec<Virtual>) {
        if self.is_virtual(value) && found.iter().all(|object| object.name != value) {
            let object = state.virtual_named(value);
            object.slots.iter().for_each(|&held| self.gather(state, held, found));
            found.push(object.clone());
        }
    }

    /// The index among a virtual object's slots of one of its words.
    fn slot_index(&self, name: Value, word: WordIndex) -> usize {
        word.0 - self.state.virtual_named(name).header.first_slot().0
    }

    /// Reads a word of an object whose header has been checked.
    pub fn load(&mut self, object: Value, word: WordIndex, area: Area) -> Value {
        let object = self.current(object);
        if self.is_virtual(object) {
            return self.state.virtual_named(object).slots[self.slot_index(object, word)];
        }
        let made = &self.graph[self.graph.origin(object)];
        let first = made
            .args
            .get(word.0 - WordIndex::FIRST_SHORT_SLOT.0)
            .filter(|_| matches!(made.op, Op::New(_)));
        // A reference would have to be kept up to date across calls, so that is read again.
        match first.filter(|&&it| area == Area::Fixed && self.graph[it].of_type.is_number()) {
            Some(&number) => number,
            None => self.emit(Op::Load(word, area), Type::Word, &[object]),
        }
    }

    /// Writes a word of an object whose header has been checked.
    pub fn store(&mut self, object: Value, word: WordIndex, area: Area, value: Value) {
        let (object, value, mut inside) = (self.current(object), self.current(value), Vec::new());
        self.gather(&self.state, value, &mut inside);
        // Virtual objects form no cycles, so that there is an order in which to make them.
        if self.is_virtual(object) && inside.iter().all(|other| other.name != object) {
            let slot = self.slot_index(object, word);
            self.state.virtual_mut(object).slots[slot] = value;
        } else {
            self.emit(Op::Store(word, area), Type::None, &[object, value]);
        }
    }

    pub fn set_header(&mut self, instance: Value, header: Header) {
        let instance = self.current(instance);
        if self.is_virtual(instance) {
            self.state.virtual_mut(instance).header = header;
        } else {
            self.emit(Op::SetHeader(header), Type::None, &[instance]);
            self.state.forget_shapes();
            let headers = self.header_set(&[header]);
            self.learn(instance, Some(headers));
        }
    }
}
