//! From the log of a collection to the roots, objects and steps that a trace shows.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use cheney_gc::{Collection, Config, Stage};
use cheney_vm::inspect::{Group, Label, Space, Value};

use super::data::{self, Act, Cycle, Field, Object, Place, Replica, ReplicaField, Root, ShownAct};
use super::log::{Entry, Log, Slot};
use super::replicas;
use crate::wording;

/// The fields that one collection shows, shared equally among its objects. Beyond its share, an
/// object shows only the fields that an act forwards.
const MAX_FIELDS: usize = 5000;
/// The bounds on one object's share of [`MAX_FIELDS`].
pub(super) const FIELD_SHARE: RangeInclusive<usize> = 24..=500;
/// Once this many roots are shown, only those that an act forwards are added.
const MAX_ROOTS: usize = 100;

pub(super) struct Scene<'a> {
    pub log: &'a Log,
    pub config: &'a Config,
    /// The ids of the objects that are shown, by their indexes in the census.
    ids: &'a BTreeMap<usize, usize>,
    forwarded: HashSet<Slot>,
    /// Each shown slot's index among the roots, or among its holder's fields.
    positions: HashMap<Slot, usize>,
}

impl<'a> Scene<'a> {
    pub fn new(log: &'a Log, config: &'a Config, ids: &'a BTreeMap<usize, usize>) -> Scene<'a> {
        let forwarded = log.entries.iter().filter_map(|entry| entry.slot).collect();
        Scene { log, config, ids, forwarded, positions: HashMap::new() }
    }

    pub fn build(
        mut self,
        number: usize,
        reason: String,
        place: Option<Place>,
    ) -> data::Collection {
        let objects = self.ids.iter().map(|(&object, &id)| self.object(object, id)).collect();
        data::Collection {
            number,
            kind: data::kind_name(self.log.kind),
            reason,
            place,
            roots: self.roots(),
            objects,
            cycle: self.log.stage.map(|stage| self.cycle(stage)),
            replicas: self.leaves_replicas_alone().then(|| self.shown_replicas()),
            steps: self.log.entries.iter().map(|entry| self.act(entry)).collect(),
        }
    }

    fn cycle(&self, stage: Stage) -> Cycle {
        let kept = self.log.earlier.iter().flat_map(|earlier| &earlier.kept);
        Cycle {
            stage: data::stage_name(stage),
            replicas: self.shown_replicas(),
            kept: kept.filter_map(|object| self.ids.get(object).copied()).collect(),
        }
    }

    /// Whether this is a minor collection between two steps of a cycle that has replicas.
    pub fn leaves_replicas_alone(&self) -> bool {
        self.log.kind == Collection::Minor && !self.replicas().is_empty()
    }

    fn shown_replicas(&self) -> Vec<Replica> {
        self.replicas().into_iter().map(|replica| self.replica(replica)).collect()
    }

    /// The replicas that the collection found, and that are shown.
    pub fn replicas(&self) -> Vec<&replicas::Replica> {
        let all = self.log.earlier.iter().flat_map(|earlier| earlier.by_address.values());
        let mut shown: Vec<_> = all.filter(|it| self.ids.contains_key(&it.original)).collect();
        // Large objects are sorted by index, since their addresses differ from run to run.
        let is_large = |object: usize| self.log.census.objects[object].space == Space::Large;
        shown.sort_by_key(|it| is_large(it.original).then_some(it.original));
        shown
    }

    fn replica(&self, replica: &replicas::Replica) -> Replica {
        let census = &self.log.census;
        let field = |(field, _): (usize, usize)| {
            let held = replica.fields.get(&census.fields[field].word);
            let field = Field {
                name: self.field_name(field),
                text: held.map_or("(not copied yet)".into(), |held| self.text(held.value)),
                target: held.and_then(|held| self.target(held.value)),
            };
            ReplicaField { field, forwarded: held.is_some_and(|held| held.is_forwarded) }
        };
        Replica {
            object: self.ids[&replica.original],
            scanned: replica.is_scanned,
            text: wording::contents_as(census.objects[replica.original].kind, &replica.text),
            fields: self.shown_fields(replica.original).map(field).collect(),
        }
    }

    /// An object's fields that are shown: their indexes in the census, and their positions.
    pub fn shown_fields(&self, holder: usize) -> impl Iterator<Item = (usize, usize)> {
        let fields = self.log.census.objects[holder].fields.clone();
        fields.filter_map(move |field| {
            Some((field, *self.positions.get(&Slot::Field { holder, field })?))
        })
    }

    /// The shown fields that `entry` copies, if it is a replay.
    pub fn replayed(&self, entry: &Entry) -> Option<Vec<(usize, usize)>> {
        let fields = self.shown_fields(entry.object.filter(|_| entry.act == Act::Replay)?);
        let words = entry.words.0..entry.words.1;
        let word = |field: usize| self.log.census.fields[field].word as usize;
        Some(fields.filter(|&(field, _)| words.contains(&word(field))).collect())
    }

    pub fn target(&self, value: Value) -> Option<usize> {
        self.ids.get(&value.object()?).copied()
    }

    /// An object as sentences name it: `Node #3`.
    pub fn name(&self, object: usize) -> String {
        format!("{} #{}", self.log.census.class_of(object), self.ids[&object])
    }

    pub fn text(&self, value: Value) -> String {
        match value.object().filter(|object| self.ids.contains_key(object)) {
            Some(object) => self.name(object),
            None => wording::value(&self.log.census, value),
        }
    }

    /// Lists the ordinary roots, and then the remembered slots in the order in which they were
    /// forwarded.
    fn roots(&mut self) -> Vec<Root> {
        let mut slots = Vec::new();
        for index in 0..self.log.census.roots.len() {
            let slot = Slot::Root(index);
            let is_shown = match self.forwarded.contains(&slot) {
                true => !self.is_remembered(slot),
                false => slots.len() < MAX_ROOTS && self.shows_idle_root(index),
            };
            slots.extend(is_shown.then_some(slot));
        }
        let forwarded = self.log.entries.iter().filter_map(|entry| entry.slot);
        slots.extend(forwarded.filter(|&slot| self.is_remembered(slot)));
        self.positions.extend(slots.iter().copied().zip(0..));
        slots.into_iter().map(|slot| self.root(slot)).collect()
    }

    /// Whether `slot` was found through the remembered set, as a minor collection finds every root
    /// that is not on the stack.
    pub fn is_remembered(&self, slot: Slot) -> bool {
        match slot {
            Slot::Root(root) => {
                let group = self.log.census.roots[root].group;
                self.log.kind == Collection::Minor
                    && !matches!(group, Group::Local | Group::Temporary)
                    && self.forwarded.contains(&slot)
            }
            Slot::Remembered { .. } => true,
            Slot::Field { .. } => false,
        }
    }

    /// Whether to show a root that no act forwards.
    fn shows_idle_root(&self, root: usize) -> bool {
        let root = &self.log.census.roots[root];
        let is_variable = matches!(root.group, Group::Global | Group::Local);
        match root.value.object() {
            None => is_variable,
            Some(object) if self.log.visible[object] => {
                // In any other case the collector would have forwarded it. So its module has died,
                // and it is no longer a root.
                self.log.omitted > 0
                    || self.log.kind == Collection::Step
                    || (self.log.kind == Collection::Minor && self.log.stays_put(object))
            }
            Some(object) => is_variable && self.log.census.class_of(object) == "string",
        }
    }

    fn root(&self, slot: Slot) -> Root {
        let (group, frame, value) = match slot {
            Slot::Root(root) => {
                let root = &self.log.census.roots[root];
                let group = match root.group {
                    Group::Local | Group::Temporary => "stack",
                    Group::Global => "global",
                    Group::Host | Group::Vm => "vm",
                };
                (group, root.frame.as_deref().map(str::to_owned), root.value)
            }
            Slot::Remembered { field, .. } | Slot::Field { field, .. } => {
                ("remembered", None, self.log.census.fields[field].value)
            }
        };
        let (holder, field) = match slot {
            Slot::Remembered { holder, field } => {
                (Some(self.ids[&holder]), Some(self.positions[&Slot::Field { holder, field }]))
            }
            _ => (None, None),
        };
        Root {
            name: self.slot_name(slot),
            group: if self.is_remembered(slot) { "remembered" } else { group },
            frame,
            holder,
            field,
            text: self.text(value),
            target: self.target(value),
        }
    }

    pub fn slot_name(&self, slot: Slot) -> String {
        match slot {
            Slot::Root(root) => self.log.census.roots[root].name.to_string(),
            Slot::Remembered { holder, field } | Slot::Field { holder, field } => {
                self.name(holder) + &wording::access(&self.field_name(field))
            }
        }
    }

    fn field_name(&self, field: usize) -> String {
        let fields = &self.log.census.fields;
        match fields[field].label {
            Label::Entry => format!("[{}]", self.text(fields[field - 1].value)),
            _ => wording::field(&self.log.census, field),
        }
    }

    fn object(&mut self, index: usize, id: usize) -> Object {
        let census = &self.log.census;
        let object = &census.objects[index];
        let space = match object.space {
            Space::Nursery => "nursery",
            Space::Half if self.config.collector.has_nursery() => "old",
            Space::Half => "from",
            Space::Large => "large",
        };
        Object {
            id,
            space,
            class: census.class_of(index).into(),
            text: wording::contents(census, index),
            bytes: object.bytes,
            line: object.line.map(|line| census.lines[line as usize].number),
            fields: self.fields(index),
        }
    }

    fn fields(&mut self, holder: usize) -> Vec<Field> {
        let census = &self.log.census;
        let share = (MAX_FIELDS / self.ids.len()).clamp(*FIELD_SHARE.start(), *FIELD_SHARE.end());
        let (mut fields, mut omitted) = (Vec::new(), census.objects[holder].omitted);
        for field in census.objects[holder].fields.clone() {
            let (value, slot) = (census.fields[field].value, Slot::Field { holder, field });
            let target = self.target(value);
            if census.fields[field].label == Label::Key && target.is_none() {
                // The key is already shown in the name of its map entry.
                continue;
            }
            let is_forwarded = [slot, Slot::Remembered { holder, field }]
                .iter()
                .any(|it| self.forwarded.contains(it));
            if fields.len() < share || is_forwarded {
                self.positions.insert(slot, fields.len());
                fields.push(Field { name: self.field_name(field), text: self.text(value), target });
            } else {
                omitted += 1;
            }
        }
        if omitted > 0 {
            fields
                .push(Field { name: "…".into(), text: format!("{omitted} more"), target: None });
        }
        fields
    }

    fn act(&self, entry: &Entry) -> ShownAct {
        let position = entry.slot.map(|slot| self.positions[&slot]);
        let (root, holder, field) = match entry.slot {
            Some(Slot::Field { holder, .. }) => (None, Some(self.ids[&holder]), position),
            _ => (position, None, None),
        };
        ShownAct {
            act: entry.act,
            object: entry.object.map(|object| self.ids[&object]),
            root,
            holder,
            field,
            replayed: self.replayed(entry).map(|fields| fields.iter().map(|it| it.1).collect()),
            scan: entry.scan,
            free: entry.free,
            text: self.sentence(entry),
        }
    }
}
