//! Partial escape analysis: an allocation is deferred until something needs the object itself.
//!
//! A new object starts out *virtual*: a list of values in the builder's state, which loads and
//! stores use directly. It is *materialised* when it escapes, as when it is stored in a real object
//! or passed to a call that is not inlined. A side exit materialises those in its snapshot.

use cheney_layout::object::{Header, WordIndex};

use super::Builder;
use super::state::State;
use crate::ir::{Area, Op, Type, Value, Virtual};

/// The most virtual objects on one path, which keeps snapshots small.
const MAX_VIRTUALS: usize = 24;

impl State {
    pub fn virtual_named(&self, name: Value) -> &Virtual {
        self.virtuals.iter().find(|object| object.name == name).expect("the object is virtual")
    }

    fn virtual_mut(&mut self, name: Value) -> &mut Virtual {
        self.virtuals.iter_mut().find(|object| object.name == name).expect("the object is virtual")
    }
}

impl Builder<'_> {
    pub fn is_virtual(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Virtual)
    }

    /// Allocates an object, which starts out virtual if it can.
    pub fn allocate(&mut self, header: Header, slots: &[Value]) -> Value {
        let name = self.graph.add(Op::Virtual, Type::Object, &[], self.site());
        let slots = slots.iter().map(|&slot| self.current(slot)).collect();
        self.allocation_sites.insert(name, self.site());
        self.state.virtuals.push(Virtual { name, header, slots });
        let must_exist =
            self.graph.allocations_are_visible || self.state.virtuals.len() > MAX_VIRTUALS;
        if must_exist { self.materialise(name) } else { name }
    }

    /// A value, or its real object if the current operation has materialised it.
    pub fn current(&self, value: Value) -> Value {
        let found = self.state.materialised.iter().find(|(name, _)| *name == value);
        found.map_or(value, |&(_, made)| made)
    }

    /// Allocates a virtual object now, and redirects its uses. Any other value is returned unchanged.
    pub fn materialise(&mut self, value: Value) -> Value {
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
        state.materialised.push((name, made));
        let headers = self.header_set(&[header]);
        self.record_fact(made, Some(headers))
    }

    /// Materialises every virtual object that a slot holds.
    pub fn materialise_all(&mut self) {
        for slot in 0..self.state.slots.len() {
            self.state.slots[slot].map(|held| self.materialise(held));
        }
    }

    /// The virtual objects that the slots lead to. An object comes after those that it refers to.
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
        let slot = word.0 - WordIndex::FIRST_SHORT_SLOT.0;
        let first = made.args.get(slot).filter(|_| matches!(made.op, Op::New(_)));
        // Only numbers are forwarded. A reference would have to be kept current across calls.
        match first.filter(|&&arg| area == Area::Fixed && self.graph[arg].of_type.is_number()) {
            Some(&number) => number,
            None => self.emit(Op::Load(word, area), Type::Word, &[object]),
        }
    }

    /// Writes a word of an object whose header has been checked.
    pub fn store(&mut self, object: Value, word: WordIndex, area: Area, value: Value) {
        let object = self.current(object);
        let value = self.current(value);
        let mut inside = Vec::new();
        self.gather(&self.state, value, &mut inside);
        // Virtual objects must form no cycles, so that there is an order in which to materialise them.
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
            let bits = self.int(header.0);
            self.emit(Op::SetHeader, Type::None, &[instance, bits]);
            self.state.forget_shapes();
            let headers = self.header_set(&[header]);
            self.record_fact(instance, Some(headers));
        }
    }
}
