//! Describing the objects.

use std::convert::Infallible;
use std::sync::Arc;

use cheney_gc::raw::{self, Header, RawHeap, SlotIndex};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::births::Births;
use super::{Census, Field, Kind, Label, Object, Space, Value};
use crate::runtime::object::{Edge, FieldStorage, Role, kind};
use crate::runtime::realm::Realm;
use crate::runtime::value::NIL;
use crate::runtime::{Val, View};

/// How many characters of a string or a name are kept. Each object and frame has its own copy.
const MOST_CHARACTERS: usize = 60;

/// A census in the making.
pub(super) struct Taker<'m> {
    pub realm: &'m Realm,
    pub heap: &'m RawHeap,
    pub census: Census,
    /// Each object's address and index, in the order of the addresses.
    indexes: Vec<(usize, usize)>,
    names: IndexSet<Arc<str>, RandomState>,
    /// The arrays that hold the fields of instances, by address.
    field_storage: HashMap<usize, FieldStorage<'m>>,
    plain_fields: usize,
}

/// The object that is being described.
struct Subject<'m> {
    val: Val<'m>,
    layout: raw::Layout,
    plain_fields: usize,
    omitted: u32,
}

pub(super) fn take_census(
    realm: &Realm,
    heap: &RawHeap,
    births: &Births,
    plain_fields: usize,
) -> Census {
    let mut indexes: Vec<_> = heap.objects().map(raw::Object::address).zip(0..).collect();
    indexes.sort_unstable();
    let mut taker = Taker {
        realm,
        heap,
        census: Census::default(),
        indexes,
        names: IndexSet::default(),
        field_storage: HashMap::default(),
        plain_fields,
    };
    taker.census.objects.reserve_exact(taker.indexes.len());
    heap.objects().for_each(|object| taker.note_field_storage(object));
    heap.objects().for_each(|object| taker.add_object(object, births.line_of(object.address())));
    taker.add_roots();
    Census {
        names: taker.names.into_iter().collect(),
        lines: births.lines.iter().cloned().collect(),
        remembered: heap.remembered().to_vec(),
        ..taker.census
    }
}

impl<'m> Taker<'m> {
    fn subject(&self, object: raw::Object) -> Subject<'m> {
        // SAFETY: the heap listed the object and is borrowed, so the object has not moved. Even a
        // dead object refers only to objects and descriptors that are still there: a major
        // collection frees it along with them, and a minor one treats its remembered slots as
        // roots.
        let (val, layout) =
            unsafe { (self.realm.val(raw::Word::reference(object)), object.layout()) };
        Subject { val, layout, plain_fields: self.plain_fields, omitted: 0 }
    }

    pub fn value(&self, val: Val) -> Value {
        let find = |address| self.indexes.binary_search_by_key(&address, |entry| entry.0);
        match val.address() {
            Some(address) => {
                Value::Object(self.indexes[find(address).expect("the heap lists every object")].1)
            }
            None => match val.view() {
                View::Bool(value) => Value::Bool(value),
                View::Number(value) => Value::Number(value),
                _ => Value::Nil,
            },
        }
    }

    fn name(&mut self, name: &str) -> u32 {
        let known = self.names.get_index_of(name);
        known.unwrap_or_else(|| self.names.insert_full(name.into()).0) as u32
    }

    fn note_field_storage(&mut self, object: raw::Object) {
        for (array, storage) in self.subject(object).val.field_storage() {
            self.field_storage.extend(array.address().map(|address| (address, storage)));
        }
    }

    fn add_object(&mut self, object: raw::Object, line: Option<u32>) {
        let address = object.address();
        let mut subject = self.subject(object);
        let storage = self.field_storage.get(&address).copied();
        let (class, text) = match storage {
            Some(_) => ("more fields", String::new()),
            None => class_and_text(subject.val, subject.layout.header()),
        };
        let kind = match subject.val.description().role {
            Role::Text => Kind::Text,
            Role::Data => Kind::Data,
            Role::Code => Kind::Code,
            Role::Storage => Kind::Part,
        };
        let space = match self.heap.ranges().map(|range| range.contains(&address)) {
            [true, _] => Space::Nursery,
            [_, true] => Space::Half,
            _ => Space::Large,
        };
        let first = self.census.fields.len();
        let Ok(()) = subject.val.try_for_each_slot::<Infallible>(storage, &mut |slot, edge| {
            self.add_slot(&mut subject, slot.0, edge);
            Ok(())
        });
        if subject.layout.header() == kind::WEAK {
            // SAFETY: the header says that it is a weak reference, and the collector keeps its
            // target current for as long as the heap lists it.
            let target = unsafe { self.realm.val(self.heap.weak_target(object, NIL)) };
            let (weak, target) = (self.census.objects.len(), self.value(target).object());
            self.census.weak.extend(target.map(|target| (weak, target)));
        }
        let object = Object {
            address,
            bytes: subject.layout.bytes(),
            class: self.name(class),
            line,
            kind,
            space,
            text: text.into(),
            fields: first..self.census.fields.len(),
            omitted: subject.omitted,
        };
        self.census.objects.push(object);
    }

    fn add_slot(&mut self, subject: &mut Subject, slot: usize, edge: Edge) {
        let position = Label::Index(slot as u32);
        match edge {
            Edge::Item(_) if subject.admits(&[slot]) => self.add_field(subject, slot, position),
            // A key and its value are listed together or not at all.
            Edge::Key if subject.admits(&[slot, slot + 1]) => {
                self.add_field(subject, slot, Label::Key);
                self.add_field(subject, slot + 1, Label::Entry);
            }
            Edge::Item(_) | Edge::Key | Edge::Entry(_) => {}
            Edge::Field(name) => self.add_named(subject, slot, name),
            Edge::Capture(name) => self.add_named(subject, slot, name.unwrap_or("capture")),
            Edge::Boxed => self.add_named(subject, slot, "value"),
            // Every other slot is listed only if it holds a reference.
            _ if !subject.has_reference(slot) => {}
            Edge::Receiver => self.add_named(subject, slot, "this"),
            Edge::Thrown => self.add_named(subject, slot, "thrown"),
            Edge::Origin => self.add_named(subject, slot, "origin"),
            Edge::Internal(name) => self.add_named(subject, slot, name),
            Edge::ClassCapture { .. } | Edge::HostSlot(_) | Edge::Unnamed => {
                self.add_field(subject, slot, position);
            }
        }
    }

    fn add_named(&mut self, subject: &mut Subject, slot: usize, name: &str) {
        if subject.admits(&[slot]) {
            let label = Label::Name(self.name(name));
            self.add_field(subject, slot, label);
        }
    }

    fn add_field(&mut self, subject: &Subject, slot: usize, label: Label) {
        let word = (subject.layout.first_slot() + slot).0 as u32;
        let value = self.value(subject.val.part(SlotIndex(slot)));
        self.census.fields.push(Field { label, word, value });
    }
}

impl Subject<'_> {
    fn has_reference(&self, slot: usize) -> bool {
        self.val.part(SlotIndex(slot)).address().is_some()
    }

    /// Whether to list `slots`, which belong together. References are always listed, and other
    /// values only while the object's allowance lasts. The rest are counted as omitted.
    fn admits(&mut self, slots: &[usize]) -> bool {
        if slots.iter().any(|&slot| self.has_reference(slot)) {
            return true;
        }
        let Some(left) = self.plain_fields.checked_sub(slots.len()) else {
            self.omitted += 1;
            return false;
        };
        self.plain_fields = left;
        true
    }
}

/// The [`Object::class`] and [`Object::text`] of an object.
fn class_and_text<'m>(val: Val<'m>, header: Header) -> (&'m str, String) {
    let class = match (header, val.as_instance()) {
        (kind::ARRAY, _) => "list items",
        (kind::BOUND, _) => "bound method",
        (_, Some(instance)) => instance.class().name(),
        _ => val.type_name(),
    };
    let text = match val.view() {
        View::Text(text) => start_of(text.as_str()),
        View::BigInt(bigint) => start_of(bigint.digits()),
        View::List(list) => format!("length {}", list.len()),
        View::Bytes(bytes) => format!("length {}", bytes.len()),
        View::Map(map) => format!("length {}", map.len()),
        View::Range(range) => {
            let number_text = val.realm().roots.builtins.library.number_text;
            format!("{} to {}", number_text(range.start), number_text(range.end))
        }
        View::Class(class) => start_of(class.name()),
        View::Function(name) | View::Native(name) | View::Module(name) => start_of(name),
        _ => String::new(),
    };
    (class, text)
}

pub(super) fn start_of(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
