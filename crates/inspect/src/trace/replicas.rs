//! The replicas of an incremental cycle. A census has only the originals, so these are built up
//! from the events, and carried from each step to the next.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use cheney_gc::Event;
use cheney_gc::raw::WORD;
use cheney_vm::inspect::{Census, Value};

#[derive(Clone, Default)]
pub(super) struct Replicas {
    pub by_address: BTreeMap<usize, Replica>,
    /// The large objects that have been reached.
    pub kept: BTreeSet<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Replica {
    /// The object that this copies: an address or an index, as [`Replicas::renumber`] explains.
    pub original: usize,
    pub is_scanned: bool,
    pub text: Box<str>,
    /// What each field held when it was last copied, by its word.
    pub fields: HashMap<u32, Held>,
}

#[derive(Clone, Copy)]
pub(super) struct Held {
    pub value: Value,
    pub is_forwarded: bool,
}

impl Replicas {
    /// Maps each reference to an original through `new`. Between steps the references are
    /// addresses, which stay the same throughout a cycle. Within a step they are indexes into its
    /// census.
    pub fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        self.kept = self.kept.iter().map(|&object| new(object)).collect();
        for replica in self.by_address.values_mut() {
            replica.original = new(replica.original);
            for held in replica.fields.values_mut() {
                if let Value::Object(object) = &mut held.value {
                    *object = new(*object);
                }
            }
        }
    }

    /// Applies one event of the collector. `indexes` maps addresses to the census's objects.
    pub fn observe(&mut self, event: Event, census: &Census, indexes: &HashMap<usize, usize>) {
        match event {
            Event::Copy { from, to, .. } => self.fill(to, census, indexes[&from], 0..usize::MAX),
            Event::Replay { object, replica, first_word, words, .. } => {
                self.fill(replica, census, indexes[&object], first_word..first_word + words);
            }
            Event::KeepLarge { object, .. } => self.kept.extend(indexes.get(&object)),
            Event::Forward { slot, .. } => {
                if let Some(held) = self.held_at(slot) {
                    held.is_forwarded = true;
                }
            }
            Event::Scanned { object, .. } => {
                self.by_address.entry(object).and_modify(|replica| replica.is_scanned = true);
            }
            _ => {}
        }
    }

    fn fill(&mut self, address: usize, census: &Census, original: usize, words: Range<usize>) {
        let replica = self.by_address.entry(address).or_default();
        replica.original = original;
        replica.text = census.objects[original].text.clone();
        for field in census.fields_of(original) {
            if words.contains(&(field.word as usize)) {
                replica.fields.insert(field.word, Held { value: field.value, is_forwarded: false });
            }
        }
    }

    fn held_at(&mut self, slot: usize) -> Option<&mut Held> {
        let (address, replica) = self.by_address.range_mut(..=slot).next_back()?;
        replica.fields.get_mut(&u32::try_from((slot - address) / WORD).ok()?)
    }
}
