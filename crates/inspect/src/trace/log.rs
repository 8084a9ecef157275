//! One collection's events, turned from addresses into acts on the visible objects of a census.

use std::collections::HashMap;
use std::ops::Range;

use cheney_gc::raw::WORD;
use cheney_gc::{Collection, Event, Stage};
use cheney_vm::inspect::{Census, Space, Value};

use super::data::Act;
use super::folding::visible_objects;
use super::replicas::Replicas;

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
    /// The slot that a `Root`, `Field` or `Repair` act forwards.
    pub slot: Option<Slot>,
    /// The first word that a `Replay` act copies, and the one after its last.
    pub words: (usize, usize),
    pub scan: usize,
    pub free: usize,
}

pub(super) struct Log {
    pub kind: Collection,
    pub census: Census,
    pub visible: Vec<bool>,
    pub entries: Vec<Entry>,
    /// How many entries were dropped because of `limit`.
    pub omitted: usize,
    /// The new address of each visible object that was reached.
    pub reached: HashMap<usize, usize>,
    /// The stage of a cycle's step, which is known only once the step is over.
    pub stage: Option<Stage>,
    /// The replicas as this step or minor collection found them, if a cycle is under way.
    pub earlier: Option<Replicas>,
    /// The replicas as they are now, if the cycle has been followed from its start.
    replicas: Option<Replicas>,
    /// All the objects, by address.
    indexes: HashMap<usize, usize>,
    /// Whether the slot being forwarded is a root whose target this cycle has already reached. Such
    /// a root adds no acts.
    is_idle: bool,
    /// The addresses in a replica that the latest replay has yet to forward.
    replaying: Range<usize>,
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
            // Only a cycle needs this map, and the last collection may be of a very large heap.
            indexes: objects.clone().filter(|_| kind != Collection::Major).collect(),
            objects: objects.filter(|&(_, index)| visible[index]).collect(),
            slots: roots.collect(),
            census,
            visible,
            entries: Vec::new(),
            omitted: 0,
            reached: HashMap::new(),
            stage: None,
            earlier: None,
            replicas: None,
            is_idle: false,
            replaying: 0..0,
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

    /// Continues a cycle with the `replicas` that the previous step left, if there was one.
    pub fn begin_step(&mut self, replicas: Option<Replicas>) {
        let Some(replicas) = replicas else { return };
        let replicas = self.find_replicas(replicas).clone();
        for &object in replicas.kept.iter().filter(|&&object| self.visible[object]) {
            self.reached.insert(object, self.census.objects[object].address);
        }
        for (&address, replica) in &replicas.by_address {
            if self.visible[replica.original] {
                self.place_copy(replica.original, address);
                self.scan += usize::from(replica.is_scanned);
            }
        }
        self.replicas = Some(replicas);
    }

    /// Notes the replicas that the last step left, and finds their originals in the census.
    pub fn find_replicas(&mut self, mut replicas: Replicas) -> &Replicas {
        replicas.renumber(|address| self.indexes[&address]);
        self.earlier.insert(replicas)
    }

    /// Whether none of the acts so far has been on a visible object.
    pub fn names_no_object(&self) -> bool {
        self.omitted == 0 && self.entries.iter().all(|entry| entry.object.is_none())
    }

    /// Ends a step. Returns the replicas for the next one, if the copying goes on.
    pub fn end_step(&mut self, stage: Stage) -> Option<Replicas> {
        self.stage = Some(stage);
        let act = match stage {
            Stage::Flip => Act::Adopt,
            Stage::Sweep => Act::Sweep,
            _ => Act::Pause,
        };
        self.add(act, None, None);
        let mut replicas = self.replicas.clone().filter(|_| act == Act::Pause)?;
        replicas.renumber(|object| self.census.objects[object].address);
        Some(replicas)
    }

    /// Whether this step copies for a cycle that began before the trace did.
    pub fn lacks_replicas(&self) -> bool {
        self.replicas.is_none() && self.stage.is_some_and(|stage| stage != Stage::Sweep)
    }

    /// Where an object is once the collection is over, if it is still anywhere.
    pub fn address_after(&self, object: usize) -> Option<usize> {
        let is_exempt = match self.stage {
            Some(stage) => stage != Stage::Flip,
            None => self.kind == Collection::Minor && self.stays_put(object),
        };
        let address = self.census.objects[object].address;
        if is_exempt { Some(address) } else { self.reached.get(&object).copied() }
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
        if let Some(replicas) = &mut self.replicas {
            replicas.observe(event, &self.census, &self.indexes);
        }
        let (act, address) = match event {
            // The collector extends a step that has had nothing to show, and then sends this event
            // again.
            Event::Step { .. } if !self.entries.is_empty() => return,
            Event::Step { start, free, .. } => {
                if free == start {
                    self.replicas.get_or_insert_default();
                }
                return self.add(Act::Resume, None, None);
            }
            Event::Replay { object, replica, first_word, words, .. } => {
                self.replaying = replica + first_word * WORD..replica + (first_word + words) * WORD;
                return self.replay(object, replica, (first_word, first_word + words));
            }
            Event::FollowBrokenHeart { .. } | Event::KeepLarge { .. } if self.is_idle => return,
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
            self.reached.entry(object).or_insert(address);
        } else if act == Act::Advance {
            self.scan += 1;
        }
        self.add(act, Some(object), None);
    }

    fn forward(&mut self, slot: usize, address: usize) {
        let is_replayed = self.replaying.contains(&slot);
        if is_replayed {
            self.replaying.start = slot + WORD;
        }
        let Some(&object) = self.objects.get(&address) else { return };
        let mut slot = self.slots.get(&slot).copied();
        // A step forwards scratch copies of the roots, whose addresses the census doesn't have, so
        // the root is found by its target. Every step does that again, so repeats are left out.
        let is_scratch = self.kind == Collection::Step && !matches!(slot, Some(Slot::Field { .. }));
        self.is_idle = is_scratch && self.reached.contains_key(&object);
        if self.is_idle {
            return;
        } else if is_scratch {
            let root = self.census.roots.iter().position(|it| it.value == Value::Object(object));
            slot = root.map(Slot::Root);
        }
        let act = match slot {
            Some(Slot::Field { .. }) if is_replayed => Act::Repair,
            Some(Slot::Field { .. }) => Act::Field,
            _ => Act::Root,
        };
        self.add(act, Some(object), slot);
    }

    fn copy(&mut self, from: usize, to: usize) {
        let Some(&object) = self.objects.get(&from) else { return };
        self.place_copy(object, to);
        self.add(Act::Copy, Some(object), None);
    }

    fn place_copy(&mut self, object: usize, address: usize) {
        self.objects.insert(address, object);
        self.reached.insert(object, address);
        if self.omitted == 0 {
            self.place_fields(object, address);
        }
        self.free += usize::from(!self.stays_put(object));
    }

    fn replay(&mut self, original: usize, replica: usize, words: (usize, usize)) {
        let Some(&object) = self.objects.get(&original) else { return };
        // A large object's replica has no `Copy` event, so its first replay introduces it.
        if !self.objects.contains_key(&replica) && self.stays_put(object) {
            self.place_copy(object, replica);
        }
        // A loop that writes to one field logs it each time round.
        let is_same = |it: &Entry| it.object == Some(object) && it.words == words;
        if self.entries.last().is_some_and(is_same) {
            return;
        }
        self.add(Act::Replay, Some(object), None);
        if let Some(entry) = self.entries.last_mut().filter(|_| self.omitted == 0) {
            entry.words = words;
        }
    }

    fn add(&mut self, act: Act, object: Option<usize>, slot: Option<Slot>) {
        if self.entries.len() < self.limit {
            self.entries.push(Entry {
                act,
                object,
                slot,
                words: (0, 0),
                scan: self.scan,
                free: self.free,
            });
        } else {
            self.omitted += 1;
        }
    }

    /// The visible objects, in the census's order.
    pub fn visible_objects(&self) -> impl Iterator<Item = usize> {
        (0..self.visible.len()).filter(|&object| self.visible[object])
    }
}
