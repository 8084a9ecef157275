//! What each kind of object contains, for the census, saving and reloading.
//!
//! [`Val::description`] is the table of kinds, and [`Val::try_for_each_slot`] walks an object's
//! slots as they lie in the heap. [`Val::try_for_each_child`] is the program's view of the same
//! object: it looks through storage, such as a list's array, and skips the VM's own slots.

use cheney_gc::raw::SlotIndex;

use super::{ClassInfo, Place, Shape, kind};
use crate::runtime::Val;
use crate::runtime::descriptors::Entry;
use crate::runtime::program::Module;

/// What all the objects of one kind have in common.
pub(crate) struct Description {
    pub role: Role,
    pub mutability: Mutability,
    /// What the first slots hold, if that is the same in every object of the kind.
    slots: &'static [Edge<'static>],
}

/// What an object is to the program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Text,
    Data,
    /// A function, class or module.
    Code,
    /// The storage of another object, or the box of a captured variable.
    Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mutability {
    /// Running a script never changes the object in a way that a script can see.
    Immutable,
    /// The VM changes the object as a script runs, as it does a fiber or a map's table.
    Internal,
    /// Scripts store into the object, and tell it from others by its identity.
    Container,
}

/// How an object holds one of its values.
#[derive(Clone, Copy)]
pub(crate) enum Edge<'m> {
    Item(usize),
    /// The key of a map's entry. The entry's value comes next.
    Key,
    /// The value of a map's entry, which has this key.
    Entry(Val<'m>),
    Field(&'m str),
    /// A closure's capture, with its name if the program has kept that.
    Capture(Option<&'m str>),
    /// A capture that the methods of a class share.
    ClassCapture {
        name: Option<&'m str>,
        class: &'m str,
    },
    /// The variable in a box.
    Boxed,
    HostSlot(usize),
    /// The receiver of a bound method.
    Receiver,
    /// The value that is being thrown while a `finally` block runs.
    Thrown,
    /// Where that value was first thrown.
    Origin,
    /// A slot of the VM's own, with the name that heap reports give it.
    Internal(&'static str),
    /// A slot of the VM's own that has no name.
    Unnamed,
}

/// An array that holds fields of an instance. Only the instance's shape knows their names.
#[derive(Clone, Copy)]
pub(crate) enum FieldStorage<'m> {
    /// The fields that don't fit in the instance.
    Overflow(&'m Shape),
    /// The fields of an instance in dictionary mode.
    Dictionary(&'m Shape),
}

impl<'m> Val<'m> {
    /// Describes the value's kind. Numbers, booleans and `nil` are immutable data.
    pub(crate) fn description(self) -> Description {
        use Edge::{Boxed, Internal as Own, Origin, Receiver, Thrown};
        use Mutability::{Container, Immutable, Internal};
        use Role::{Code, Data, Storage, Text};

        let (role, mutability, slots): (_, _, &[Edge]) = match (self.entry(), self.header()) {
            (Some(Entry::Shape(_) | Entry::Host(_)), _) => (Data, Container, &[]),
            (Some(_), _) => (Code, Immutable, &[]),
            (None, None) => (Data, Immutable, &[]),
            (None, Some(header)) => match header {
                kind::TEXT => (Text, Immutable, &[]),
                kind::PREFIX => (Text, Immutable, &[Own("buffer")]),
                kind::BUFFER => (Storage, Immutable, &[]),
                kind::LIST => (Data, Container, &[Own("items")]),
                kind::MAP => (Data, Container, &[Own("table")]),
                kind::BYTES => (Data, Container, &[Own("store")]),
                kind::ARRAY | kind::TABLE | kind::BYTE_STORE => (Storage, Internal, &[]),
                kind::BOX => (Storage, Internal, &[Boxed]),
                kind::BOUND => (Data, Internal, &[Receiver, Own("function"), Own("class")]),
                kind::FIBER | kind::TASK => (Data, Internal, &[Own("state"), Own("frames")]),
                kind::FRAMES => (Storage, Internal, &[]),
                kind::PENDING => (Data, Immutable, &[Thrown, Origin]),
                kind::REGEX => (Data, Internal, &[Own("pattern"), Own("compiled")]),
                kind::MATCH => (Data, Internal, &[Own("regex"), Own("text")]),
                kind::BIGINT | kind::RANGE | kind::WEAK => (Data, Immutable, &[]),
                kind::ORIGIN | kind::OPEN_FILE => (Data, Immutable, &[]),
                _ if header.descriptor() == kind::UNNAMED => (Code, Internal, &[]),
                _ => (Data, Internal, &[]),
            },
        };
        Description { role, mutability, slots }
    }

    pub(crate) fn is_container(self) -> bool {
        self.description().mutability == Mutability::Container
    }

    /// The arrays in which an instance keeps fields outside itself. Any other value has none.
    pub(crate) fn field_storage(self) -> impl Iterator<Item = (Val<'m>, FieldStorage<'m>)> {
        self.as_instance().into_iter().flat_map(move |instance| {
            let shape = instance.shape;
            let overflow = (shape.fields > shape.capacity()).then(|| {
                (self.part(SlotIndex(shape.capacity() - 1)), FieldStorage::Overflow(shape))
            });
            let dictionary = shape
                .dictionary_place()
                .map(|place| (instance.at(place), FieldStorage::Dictionary(shape)));
            overflow.into_iter().chain(dictionary)
        })
    }

    /// Visits the values that the program has put in the object, in order, until `visit` fails.
    ///
    /// The frames of a fiber are left out, because only their code tells which slots are in use.
    /// So is the target of a weak reference, which the object doesn't keep alive.
    #[inline]
    pub(crate) fn try_for_each_child<E>(
        self,
        mut visit: impl FnMut(Edge<'m>, Val<'m>) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(list) = self.as_list() {
            list.iter().enumerate().try_for_each(|(index, item)| visit(Edge::Item(index), item))
        } else if let Some(instance) = self.as_instance() {
            instance.stored_fields().try_for_each(|(name, value)| visit(Edge::Field(name), value))
        } else if let Some(map) = self.as_map() {
            map.iter().try_for_each(|(key, value)| {
                visit(Edge::Key, key)?;
                visit(Edge::Entry(key), value)
            })
        } else {
            self.try_for_each_slot(None, &mut |slot, edge| match edge {
                Edge::Internal(_) | Edge::Unnamed => Ok(()),
                _ => visit(edge, self.part(slot)),
            })
        }
    }

    /// Visits the object's slots that are in use, in order, until `visit` fails. If the object is an
    /// instance's [`Val::field_storage`], `storage` must say so.
    pub(crate) fn try_for_each_slot<E>(
        self,
        storage: Option<FieldStorage<'m>>,
        visit: &mut dyn FnMut(SlotIndex, Edge<'m>) -> Result<(), E>,
    ) -> Result<(), E> {
        let descriptors = &self.realm().descriptors;
        let mut visit = |slot, edge| visit(SlotIndex(slot), edge);
        let mut slots = 0..self.slot_count();
        match (storage, self.entry(), self.header()) {
            (Some(FieldStorage::Overflow(shape)), ..) => {
                for (field, key) in shape.keys(descriptors).enumerate() {
                    if let Place::Overflow(slot) = shape.place(field) {
                        visit(slot, Edge::Field(key.label()))?;
                    }
                }
                Ok(())
            }
            (Some(FieldStorage::Dictionary(shape)), ..) => {
                let names =
                    shape.dictionary_keys.as_ref().expect("the shape is in dictionary mode");
                slots.step_by(2).try_for_each(|slot| match self.part(SlotIndex(slot)) {
                    number if number.is_nil() => Ok(()),
                    number => visit(slot + 1, Edge::Field(names[number.word().0 as usize].label())),
                })
            }
            (_, Some(Entry::Shape(shape)), _) => {
                for (field, key) in shape.keys(descriptors).enumerate() {
                    match shape.place(field) {
                        Place::Inline(slot) => visit(slot, Edge::Field(key.label()))?,
                        Place::Overflow(_) => return visit(field, Edge::Internal("more")),
                    }
                }
                Ok(())
            }
            (_, Some(Entry::Function(function)), _) => {
                let module = descriptors.module(function.module);
                let name = |slot| capture_name(module, function.index, slot);
                slots.try_for_each(|slot| visit(slot, Edge::Capture(name(slot))))
            }
            (_, Some(Entry::Class(class)), _) => {
                let first = slots.end - self.class_captures().unwrap_or(0);
                slots.try_for_each(|slot| match slot.checked_sub(first) {
                    Some(capture) => visit(slot, self.class_capture(class, capture)),
                    None => visit(slot, Edge::Unnamed),
                })
            }
            // The first slot is the object's index in the host table.
            (_, Some(Entry::Host(_)), _) => {
                slots.skip(1).try_for_each(|slot| visit(slot, Edge::HostSlot(slot - 1)))
            }
            // The spare room at the end of an array is `nil`.
            (.., Some(kind::ARRAY)) => {
                let last = slots.rfind(|&slot| !self.part(SlotIndex(slot)).is_nil());
                let length = last.map_or(0, |last| last + 1);
                (0..length).try_for_each(|slot| visit(slot, Edge::Item(slot)))
            }
            (.., Some(kind::TABLE)) => slots.step_by(2).try_for_each(|slot| {
                let key = self.part(SlotIndex(slot));
                if (key.is_absent() || key.is_nil()) && self.part(SlotIndex(slot + 1)).is_nil() {
                    return Ok(());
                }
                visit(slot, Edge::Key)?;
                visit(slot + 1, Edge::Entry(key))
            }),
            _ => {
                let edges = self.description().slots;
                slots.try_for_each(|slot| visit(slot, *edges.get(slot).unwrap_or(&Edge::Unnamed)))
            }
        }
    }

    pub(super) fn slot_count(self) -> usize {
        // SAFETY: a `Val` borrows the runtime, so no collection has moved its object.
        self.word().object().map_or(0, |object| unsafe { object.layout() }.slots())
    }

    /// All the methods of a class have the same captures, so the first method names them.
    fn class_capture(self, class: &ClassInfo, capture: usize) -> Edge<'m> {
        let definition = class.definition();
        let module = self.realm().descriptors.module(definition.module);
        let declaration = &module.source().classes[definition.index];
        let method = declaration.methods.first();
        let name = method.and_then(|&method| capture_name(module, method as usize, capture));
        Edge::ClassCapture { name, class: module.string(declaration.name) }
    }
}

fn capture_name(module: &Module, function: usize, capture: usize) -> Option<&str> {
    let name = module.source().functions[function].capture_names.get(capture)?;
    Some(module.string(*name))
}
