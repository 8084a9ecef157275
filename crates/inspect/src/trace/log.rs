//! One collection's events, turned from addresses into acts on the visible objects of a census.

use std::collections::HashMap;

use cheney_gc::raw::WORD;
use cheney_gc::{Collection, Event};
use cheney_vm::inspect::{Census, Space};

use super::data::Act;
use super::folding::visible_objects;

/// A slot that holds a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    /// One of the census's roots.
    Root(usize),
    /// One of the census's fields, in an old object, which makes it a root of a minor collection.
    Remembered { holder: usize, field: usize },
    /// One of the census's fields, in an object that is being scanned.
    Field { holder: usize, field: usize },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub act: Act,
    pub object: Option<usize>,
    /// The slot that a `Root` or `Field` act forwards.
    pub slot: Option<Slot>,
    pub scan: usize,
    pub free: usize,
}

pub(super) struct Log {
    pub kind: Collection,
    pub census: Census,
    pub visible: Vec<bool>,
    pub entries: Vec<Entry>,
    /// How many more there would have been, but for the limit.
    pub omitted: usize,
    /// The new address of each visible object that was reached.
    pub reached: HashMap<usize, usize>,
    limit: usize,
    /// The visible objects, by the addresses of both the originals and the copies.
    objects: HashMap<usize, usize>,
    slots: HashMap<usize, Slot>,
    scan: usize,
    free: usize,
}

impl Log {
    pub fn new(kind: Collection, census: Census, limit: usize) -> Log {
        let visible = visible_objects(&census);
        let objects = census.objects.iter().map(|object| object.address).zip(0..);
        let roots = census.roots.iter().map(|root| root.address).zip((0..).map(Slot::Root));
        let mut log = Log {
            kind,
            objects: objects.filter(|&(_, index)| visible[index]).collect(),
            slots: roots.collect(),
            census,
            visible,
            entries: Vec::new(),
            omitted: 0,
            reached: HashMap::new(),
            limit,
            scan: 0,
            free: 0,
        };
        for object in 0..log.visible.len() {
            if log.stays_put(object) {
                log.place_fields(object, log.census.objects[object].address);
            }
        }
        if kind == Collection::Minor {
            log.mark_remembered();
        }
        log
    }

    pub fn stays_put(&self, object: usize) -> bool {
        match self.census.objects[object].space {
            Space::Nursery => false,
            Space::Half => self.kind == Collection::Minor,
            Space::Large => true,
        }
    }

    fn place_fields(&mut self, holder: usize, address: usize) {
        for field in self.census.objects[holder].fields.clone() {
            let slot = address + self.census.fields[field].word as usize * WORD;
            self.slots.insert(slot, Slot::Field { holder, field });
        }
    }

    fn mark_remembered(&mut self) {
        for address in &self.census.remembered {
            if let Some(&Slot::Field { holder, field }) = self.slots.get(address) {
                self.slots.insert(*address, Slot::Remembered { holder, field });
            }
        }
    }

    pub fn observe(&mut self, event: Event) {
        let (act, address) = match event {
            Event::Flip { .. } => return self.add(Act::Flip, None, None),
            Event::Finish { .. } => return self.add(Act::Finish, None, None),
            Event::Forward { slot, object, .. } => return self.forward(slot, object),
            Event::Copy { from, to, .. } => return self.copy(from, to),
            Event::LeaveBrokenHeart { from, .. } => (Act::Heart, from),
            Event::FollowBrokenHeart { from, .. } => (Act::Follow, from),
            Event::KeepLarge { object, .. } => (Act::Keep, object),
            Event::Push { object, .. } => (Act::Push, object),
            Event::Scanned { object, .. } => (Act::Advance, object),
            _ => return,
        };
        let Some(&object) = self.objects.get(&address) else { return };
        if self.stays_put(object) {
            self.reached.insert(object, address);
        } else if act == Act::Advance {
            self.scan += 1;
        }
        self.add(act, Some(object), None);
    }

    fn forward(&mut self, slot: usize, address: usize) {
        let Some(&object) = self.objects.get(&address) else { return };
        let slot = self.slots.get(&slot).copied();
        let act = if matches!(slot, Some(Slot::Field { .. })) { Act::Field } else { Act::Root };
        self.add(act, Some(object), slot);
    }

    fn copy(&mut self, from: usize, to: usize) {
        let Some(&object) = self.objects.get(&from) else { return };
        self.objects.insert(to, object);
        self.reached.insert(object, to);
        if self.omitted == 0 {
            self.place_fields(object, to);
        }
        self.free += 1;
        self.add(Act::Copy, Some(object), None);
    }

    fn add(&mut self, act: Act, object: Option<usize>, slot: Option<Slot>) {
        if self.entries.len() < self.limit {
            self.entries.push(Entry { act, object, slot, scan: self.scan, free: self.free });
        } else {
            self.omitted += 1;
        }
    }

    /// The visible objects, in the census's order.
    pub fn visible_objects(&self) -> impl Iterator<Item = usize> {
        (0..self.visible.len()).filter(|&object| self.visible[object])
    }
}
