//! Describing the objects.

use std::sync::Arc;

use cheney_gc::raw::{self, Header, RawHeap};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::births::Births;
use super::{Census, Field, Kind, Label, Object, Space, Value};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{Place, Shape, kind};
use crate::runtime::program::Function;
use crate::runtime::realm::Realm;
use crate::runtime::value::NIL;
use crate::runtime::{Val, View};

/// How many characters of a string or a name are kept, as each object and frame has a copy.
const MOST_CHARACTERS: usize = 60;

/// A census in the making.
pub(super) struct Taker<'m> {
    pub realm: &'m Realm,
    pub heap: &'m RawHeap,
    pub census: Census,
    /// Each object's address and index, in the order of the addresses.
    indexes: Vec<(usize, usize)>,
    names: IndexSet<Arc<str>, RandomState>,
    /// The shape of the instance that owns each overflow array, by the array's address.
    overflows: HashMap<usize, &'m Shape>,
    /// The same for each bag.
    bags: HashMap<usize, &'m Shape>,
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
    let (census, names, overflows, bags) = Default::default();
    let mut taker = Taker { realm, heap, census, indexes, names, overflows, bags, plain_fields };
    taker.census.objects.reserve_exact(taker.indexes.len());
    heap.objects().for_each(|object| taker.note_overflow(object));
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
        // SAFETY: the heap is borrowed and listed the object. Even a dead one refers only to
        // objects and descriptors that are still there: a major collection removes it along with
        // them, and to a minor one its remembered slots are roots.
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

    fn note_overflow(&mut self, object: raw::Object) {
        let val = self.subject(object).val;
        if let Some(Entry::Shape(shape)) = val.entry()
            && shape.fields > shape.capacity()
            && let Some(array) = val.part(raw::SlotIndex(shape.capacity() - 1)).address()
        {
            self.overflows.insert(array, shape);
        }
        if let Some(instance) = val.as_instance()
            && let Some(bag) = instance.shape.bag_place().and_then(|it| instance.at(it).address())
        {
            self.bags.insert(bag, instance.shape);
        }
    }

    fn add_object(&mut self, object: raw::Object, line: Option<u32>) {
        let (address, mut subject) = (object.address(), self.subject(object));
        let (kind, class, text) =
            match self.overflows.contains_key(&address) || self.bags.contains_key(&address) {
                true => (Kind::Part, "more fields", String::new()),
                false => describe(subject.val, subject.layout.header()),
            };
        let space = match self.heap.ranges().map(|range| range.contains(&address)) {
            [true, _] => Space::Nursery,
            [_, true] => Space::Half,
            _ => Space::Large,
        };
        let first = self.census.fields.len();
        self.add_fields(&mut subject, address);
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

    fn add_fields(&mut self, subject: &mut Subject<'m>, address: usize) {
        if let Some(shape) = self.overflows.get(&address) {
            return self.add_named_fields(subject, shape, true);
        }
        if let Some(names) = self.bags.get(&address).and_then(|shape| shape.bagged.as_ref()) {
            for slot in (0..subject.layout.slots()).step_by(2) {
                let number = subject.val.part(raw::SlotIndex(slot));
                if !number.is_nil() {
                    self.add_named(subject, slot + 1, &names[number.word().0 as usize]);
                }
            }
            return;
        }
        match (subject.val.entry(), subject.layout.header()) {
            (Some(Entry::Shape(shape)), _) => self.add_named_fields(subject, shape, false),
            (Some(Entry::Function(function)), _) => self.add_captures(subject, function),
            (_, kind::ARRAY) => self.add_items(subject),
            (_, kind::TABLE) => self.add_entries(subject),
            (_, kind::BOX) => self.add_named(subject, 0, "value"),
            (_, kind::LIST) => self.add_references(subject, &["items"]),
            (_, kind::BYTES) => self.add_references(subject, &["store"]),
            (_, kind::REGEX) => self.add_references(subject, &["pattern", "compiled"]),
            (_, kind::MATCH) => self.add_references(subject, &["regex", "text"]),
            (_, kind::MAP) => self.add_references(subject, &["table"]),
            (_, kind::PREFIX) => self.add_references(subject, &["buffer"]),
            (_, kind::BOUND) => self.add_references(subject, &["this", "function", "class"]),
            (_, kind::FIBER | kind::TASK) => self.add_references(subject, &["state", "frames"]),
            (_, kind::PENDING) => self.add_references(subject, &["thrown", "origin"]),
            _ => self.add_references(subject, &[]),
        }
    }

    fn add_named_fields(&mut self, subject: &mut Subject, shape: &Shape, is_overflow: bool) {
        for (field, name) in shape.names(&self.realm.descriptors).enumerate() {
            match (shape.place(field), is_overflow) {
                (Place::Inline(slot), false) | (Place::Overflow(slot), true) => {
                    self.add_named(subject, slot, name);
                }
                (Place::Overflow(_), false) => {
                    return self.add_named(subject, shape.capacity() - 1, "more");
                }
                (Place::Inline(_), true) => {}
            }
        }
    }

    fn add_captures(&mut self, subject: &mut Subject, function: &Function) {
        let module = self.realm.descriptors.module(function.module);
        let names = &module.source().functions[function.index].capture_names;
        for slot in 0..subject.layout.slots() {
            self.add_named(
                subject,
                slot,
                names.get(slot).map_or("capture", |&it| module.string(it)),
            );
        }
    }

    /// The spare room at the end of an array is `nil`, and is left out.
    fn add_items(&mut self, subject: &mut Subject) {
        let last = (0..subject.layout.slots())
            .rfind(|&slot| !subject.val.part(raw::SlotIndex(slot)).is_nil());
        for slot in 0..last.map_or(0, |last| last + 1) {
            if subject.admits(&[slot]) {
                self.add_field(subject, slot, Label::Index(slot as u32));
            }
        }
    }

    fn add_entries(&mut self, subject: &mut Subject) {
        for slot in (0..subject.layout.slots()).step_by(2) {
            let (key, value) = (
                subject.val.part(raw::SlotIndex(slot)),
                subject.val.part(raw::SlotIndex(slot + 1)),
            );
            let is_unused = (key.is_absent() || key.is_nil()) && value.is_nil();
            if !is_unused && subject.admits(&[slot, slot + 1]) {
                self.add_field(subject, slot, Label::Key);
                self.add_field(subject, slot + 1, Label::Entry);
            }
        }
    }

    /// For objects whose other slots mean something only to the VM.
    fn add_references(&mut self, subject: &mut Subject, names: &[&str]) {
        for slot in 0..subject.layout.slots() {
            match (subject.val.part(raw::SlotIndex(slot)).address(), names.get(slot)) {
                (None, _) => {}
                (_, Some(name)) => self.add_named(subject, slot, name),
                (_, None) => self.add_field(subject, slot, Label::Index(slot as u32)),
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
        let value = self.value(subject.val.part(raw::SlotIndex(slot)));
        self.census.fields.push(Field { label, word, value });
    }
}

impl Subject<'_> {
    /// Whether slots that belong together are to be described. If not, they count as left out.
    fn admits(&mut self, slots: &[usize]) -> bool {
        if slots.iter().any(|&slot| self.val.part(raw::SlotIndex(slot)).address().is_some()) {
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

/// An object's kind, class and text.
fn describe<'m>(val: Val<'m>, header: Header) -> (Kind, &'m str, String) {
    let class = val.type_name();
    match (header, val.view()) {
        (kind::ARRAY, _) => (Kind::Part, "list items", String::new()),
        (kind::TABLE | kind::BUFFER | kind::BYTE_STORE | kind::FRAMES | kind::BOX, _) => {
            (Kind::Part, class, String::new())
        }
        (kind::BOUND, View::Function(name) | View::Native(name)) => {
            (Kind::Data, "bound method", start_of(name))
        }
        (_, View::Instance(instance)) => (Kind::Data, instance.class().name(), String::new()),
        (_, View::Text(text)) => (Kind::Text, class, start_of(text.as_str())),
        (_, View::BigInt(bigint)) => (Kind::Data, class, start_of(bigint.digits())),
        (_, View::List(list)) => (Kind::Data, class, format!("length {}", list.len())),
        (_, View::Bytes(bytes)) => (Kind::Data, class, format!("length {}", bytes.len())),
        (_, View::Map(map)) => (Kind::Data, class, format!("length {}", map.len())),
        (_, View::Range(range)) => {
            let [start, end] =
                [range.start, range.end].map(val.realm().roots.builtins.library.number_text);
            (Kind::Data, class, format!("{start} to {end}"))
        }
        (_, View::Class(it)) => (Kind::Code, class, start_of(it.name())),
        (_, View::Function(name) | View::Native(name) | View::Module(name)) => {
            (Kind::Code, class, start_of(name))
        }
        _ if header.descriptor() == kind::UNNAMED => (Kind::Code, class, String::new()),
        _ => (Kind::Data, class, String::new()),
    }
}

pub(super) fn start_of(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
