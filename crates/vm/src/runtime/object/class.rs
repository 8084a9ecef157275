//! Classes, which only a reload changes once they are made.
//!
//! ```text
//! header | extent | header of a new instance | header of a built one | captures...
//! ```
//!
//! Each class has a descriptor of its own, which holds its methods and leads back to this object. A
//! *new* instance has no fields, and a *built* one has those that `init` stores. The two headers
//! are `nil` until an instance is needed, and again whenever instances turn out to need more slots.

use std::sync::Arc;

use cheney_gc::raw::{
    Descriptor, Header, Layout, RootHandle, RootTable, SlotIndex, Tracer, Word, WordIndex,
};

use crate::runtime::code::Thunks;
use crate::runtime::descriptors::Entry;
use crate::runtime::realm::Realm;
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Name, Result, Runtime, Slot, Val};

use super::array::FIRST;
use super::initializer::Initializer;
use super::methods::{Method, Methods};

pub const NEW_HEADER: WordIndex = FIRST;
pub const BUILT_HEADER: WordIndex = WordIndex(FIRST.0 + 1);
pub const CAPTURES: WordIndex = WordIndex(FIRST.0 + CLASS_HEADERS);
/// The number of slots that come before the captures.
pub(super) const CLASS_HEADERS: usize = 2;

/// An instance that outgrows its slots makes later instances larger, but only up to this many
/// slots.
const MAX_LEARNED_SLOTS: usize = 32;
/// The bytes that a method in a class's table is charged.
const METHOD_COST: usize = 64;

/// What a class is made from. Its descriptors must be reachable.
pub(crate) struct Declaration {
    pub name: Name,
    pub module: Descriptor,
    pub index: usize,
    pub superclass: Option<Descriptor>,
    pub captures: usize,
    /// The names and functions of the class's own methods.
    pub methods: Vec<(Name, Descriptor)>,
}

#[derive(Clone)]
pub(crate) struct ClassInfo {
    pub descriptor: Descriptor,
    pub name: Name,
    /// The module that declares the class, and the class's index there.
    pub(super) module: Descriptor,
    pub(super) index: usize,
    pub object: RootHandle,
    pub(super) superclass: Option<Descriptor>,
    /// The class whose captures this class's own methods use. Until a reload, that is the class
    /// itself.
    pub(super) owner: Descriptor,
    /// The superclasses that the class had before reloads. Their methods may still be running.
    pub former: Vec<Descriptor>,
    /// The number of ancestors.
    pub(super) depth: usize,
    pub methods: Arc<Methods>,
    pub initializer: Arc<Initializer>,
    /// The number of slots that new instances get.
    pub(super) capacity: usize,
    /// The shapes of a new instance and of a built one.
    shapes: Option<[Descriptor; 2]>,
    pub thunks: Thunks,
}

impl ClassInfo {
    pub fn trace(&self, tracer: &mut dyn Tracer) {
        tracer.root_handle(self.object);
        let kept = [self.module, self.owner]
            .into_iter()
            .chain(self.superclass)
            .chain(self.former.iter().copied());
        kept.chain(self.shapes.into_iter().flatten()).for_each(|kept| tracer.descriptor(kept));
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Class<'m> {
    realm: &'m Realm,
    pub(crate) info: &'m ClassInfo,
}

impl PartialEq for Class<'_> {
    fn eq(&self, other: &Class) -> bool {
        self.info.descriptor == other.info.descriptor
    }
}

impl<'m> Class<'m> {
    pub(crate) fn new(realm: &'m Realm, info: &'m ClassInfo) -> Class<'m> {
        Class { realm, info }
    }

    pub fn name(self) -> &'m str {
        &self.info.name
    }

    pub fn method_names(self) -> impl Iterator<Item = &'m str> {
        self.info.methods.names()
    }

    pub(crate) fn method(self, name: &str) -> Option<Method> {
        self.info.methods.get(name)
    }

    /// Whether the class is `ancestor`, or descends from it.
    pub fn inherits(self, ancestor: Class<'_>) -> bool {
        let superclass = |class: &&ClassInfo| Some(self.realm.descriptors.class(class.superclass?));
        let mut line = std::iter::successors(Some(self.info), superclass);
        line.nth(self.distance_to(ancestor))
            .is_some_and(|class| class.descriptor == ancestor.info.descriptor)
    }

    /// How many levels up `ancestor` would be, if it is an ancestor.
    pub(crate) fn distance_to(self, ancestor: Class<'_>) -> usize {
        self.info.depth.saturating_sub(ancestor.info.depth)
    }
}

impl<'m> Val<'m> {
    #[inline]
    pub fn as_class(self) -> Option<Class<'m>> {
        match self.entry()? {
            Entry::Class(info) => Some(Class::new(self.realm(), info)),
            _ => None,
        }
    }
}

impl Runtime {
    /// The value by which scripts know a class.
    pub fn class_value(&self, class: Class) -> Val<'_> {
        self.root_value(class.info.object)
    }

    /// Whether `value` is an instance of `class` or of a subclass. It pays fuel for the ancestors
    /// that it visits.
    pub fn is_instance(&mut self, value: Slot, class: Slot) -> Result<bool> {
        let own = self.get(value).as_instance().map(|instance| instance.class());
        let Some((own, class)) = own.zip(self.get(class).as_class()) else { return Ok(false) };
        let (distance, inherits) = (own.distance_to(class), own.inherits(class));
        self.spend_on_values(distance)?;
        Ok(inherits)
    }

    /// Pushes a class whose captures are in the slots from `captures` on.
    pub(crate) fn push_class(&mut self, declaration: Declaration, captures: Slot) -> Result<Slot> {
        let Declaration { name, module, index, superclass, captures: count, methods: own } =
            declaration;
        let inherited =
            superclass.map_or(0, |class| self.realm.descriptors.class(class).methods.len());
        let initializer = self.realm.descriptors.initializer_of(&own, superclass);
        let bytes = size_of::<ClassInfo>()
            + RootTable::COST
            + (own.len() + inherited + 4) * METHOD_COST
            + initializer.bytes();

        let layout = |descriptor| Layout::long(descriptor, CLASS_HEADERS + count, 0);
        let (class, _) = self.push_unique(layout, bytes, |runtime, descriptor, class| {
            let object = runtime.new_sealed_root(class)?;
            let classes = &runtime.realm.descriptors;
            let parent = superclass.map(|superclass| classes.class(superclass));
            let own = own.into_iter();
            let own = own.map(|(name, function)| (name, Method { function, owner: descriptor }));
            let methods = Arc::new(Methods::new(own, parent.map(|parent| &*parent.methods)));
            Ok(Entry::Class(Box::new(ClassInfo {
                descriptor,
                name,
                module,
                index,
                object,
                superclass,
                owner: descriptor,
                former: Vec::new(),
                depth: parent.map_or(0, |parent| parent.depth + 1),
                methods,
                capacity: initializer.fields.len(),
                initializer,
                shapes: None,
                thunks: Thunks::default(),
            })))
        })?;
        for index in 0..count {
            // SAFETY: a capture may be any value.
            unsafe { self.set_part(class, SlotIndex(CLASS_HEADERS + index), captures + index) };
        }
        Ok(class)
    }

    /// The header of a new instance of a reachable class.
    pub(crate) fn instance_header(&mut self, class: Descriptor) -> Result<Header> {
        if self.class_header(class, NEW_HEADER).is_none() {
            self.make_shapes(class)?;
        }
        Ok(self.class_header(class, NEW_HEADER).expect("it was just set"))
    }

    /// One of the two headers in a class object.
    pub(crate) fn class_header(&self, class: Descriptor, word: WordIndex) -> Option<Header> {
        let header = self.root_value(self.realm.descriptors.class(class).object).part_at(word);
        (!header.is_nil()).then_some(Header(header.word().0 as u32))
    }

    fn make_shapes(&mut self, class: Descriptor) -> Result<()> {
        let info = self.realm.descriptors.class(class);
        let initializer = info.initializer.clone();
        let new = self.root_shape(class, info.capacity)?;
        let mut built = new;
        self.realm.descriptors.class_mut(class).shapes = Some([new, built]);
        for key in initializer.fields.iter().filter(|_| initializer.has_plan()) {
            built = self.shape_with(built, key)?;
            self.realm.descriptors.class_mut(class).shapes = Some([new, built]);
        }
        let header =
            |shape| Word::from_count(self.realm.descriptors.shape(shape).header.0 as usize);
        self.set_class_headers(class, [header(new), header(built)]);
        Ok(())
    }

    pub(super) fn set_class_headers(&mut self, class: Descriptor, headers: [Word; 2]) {
        let object = self.root_value(self.realm.descriptors.class(class).object).push();
        for (slot, header) in headers.into_iter().enumerate() {
            // SAFETY: all callers give `nil`, or the header of a shape that the class keeps alive.
            unsafe { self.set_part(object, SlotIndex(slot), self.immediate(header)) };
        }
        self.pop_to(object);
    }

    /// Notes that an instance needs `fields` slots, so that later instances are made large enough.
    pub(crate) fn expect_fields(&mut self, class: Descriptor, fields: usize) {
        let info = self.realm.descriptors.class_mut(class);
        if fields > info.capacity && fields <= MAX_LEARNED_SLOTS {
            info.capacity = fields;
            if let Some(shapes) = info.shapes {
                self.tiering.note_outgrown(class, shapes);
            }
            self.set_class_headers(class, [NIL; 2]);
        }
    }
}
