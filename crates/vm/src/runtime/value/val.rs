//! A borrowed value, which can't outlive the next collection.

use cheney_gc::raw::{Descriptor, Header, Object, SlotIndex, Word, WordIndex};
use cheney_layout::value::Tag;

use super::{ABSENT, Bits, FALSE, TRUE};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{BigInt, Class, Instance, List, Map, Opaque, Range, Text, kind};
use crate::runtime::realm::Realm;
use crate::runtime::{HostType, Slot};

/// A value. It borrows the runtime, so no collection can move its object: the value is *current*.
#[derive(Clone, Copy)]
pub(crate) struct Val<'m> {
    word: Word,
    realm: &'m Realm,
}

/// A value, by its type.
#[derive(Clone, Copy)]
pub(crate) enum View<'m> {
    Nil,
    Bool(bool),
    Number(f64),
    BigInt(BigInt<'m>),
    Text(Text<'m>),
    List(List<'m>),
    Map(Map<'m>),
    Range(Range),
    Bytes(&'m [u8]),
    Opaque(Opaque<'m>),
    Instance(Instance<'m>),
    Class(Class<'m>),
    /// A function or bound method of a script, with its name, which may be empty.
    Function(&'m str),
    /// A function or bound method of the library or the host, with its name.
    Native(&'m str),
    /// A module or a part of the library, with its name.
    Module(&'m str),
    Fiber,
    WeakRef,
    Host(&'m HostType),
    /// One of the VM's own objects, with the name of its kind. Only hand-written bytecode can
    /// pass one around, and there is nothing that it can do with it.
    Internal(&'static str),
}

impl<'m> Val<'m> {
    /// # Safety
    /// The word is current, and stays so for `'m`.
    #[inline(always)]
    pub(crate) unsafe fn new(word: Word, realm: &'m Realm) -> Val<'m> {
        Val { word, realm }
    }

    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        self.word
    }

    #[inline(always)]
    pub(crate) fn realm(self) -> &'m Realm {
        self.realm
    }

    /// Pushes the value, so that it can be kept across a collection.
    #[inline(always)]
    pub fn push(self) -> Slot {
        // SAFETY: a `Val` borrows the runtime, so no collection has moved its object.
        unsafe { self.realm.stack.push(self.word) }
    }

    /// Puts the value in a slot that is in use.
    #[inline(always)]
    pub fn store(self, slot: Slot) {
        // SAFETY: a `Val` borrows the runtime, so no collection has moved its object.
        unsafe { self.realm.stack.write(slot, self.word) }
    }

    #[inline(always)]
    pub(crate) fn header(self) -> Option<Header> {
        // SAFETY: a `Val` borrows the runtime, so no collection has moved its object.
        self.word.object().map(|object| unsafe { object.header() })
    }

    #[inline(always)]
    pub(crate) fn descriptor(self) -> Option<Descriptor> {
        self.header().map(Header::descriptor)
    }

    #[inline(always)]
    pub(crate) fn entry(self) -> Option<&'m Entry> {
        self.realm.descriptors.get(self.descriptor()?)
    }

    #[inline(always)]
    pub(crate) fn tag(self) -> Tag {
        match self.header() {
            Some(header) => Tag::Object(header),
            None if self.word.is_number() => Tag::Number,
            None if matches!(self.word, TRUE | FALSE) => Tag::Boolean,
            None => Tag::Nil,
        }
    }

    /// The value's object, if its header is `header`.
    #[inline(always)]
    pub(crate) fn object_with(self, header: Header) -> Option<Object> {
        let object = self.word.object()?;
        if self.header()? == header { Some(object) } else { None }
    }

    /// The value in a slot of the object.
    #[inline(always)]
    pub(crate) fn part(self, slot: SlotIndex) -> Val<'m> {
        let object = self.word.object().expect("only objects have slots");
        // SAFETY: a `Val` borrows the runtime, so no collection has moved its object.
        self.part_at(unsafe { object.layout() }.first_slot() + slot.0)
    }

    /// The value in a word of the object, which must be a slot.
    #[inline(always)]
    pub(crate) fn part_at(self, index: WordIndex) -> Val<'m> {
        let object = self.word.object().expect("only objects have slots");
        // SAFETY: the word is checked against the layout, and what a current object holds is
        // current.
        unsafe {
            assert!(object.layout().has_slot_at(index));
            Val::new(object.get(index), self.realm)
        }
    }

    #[inline(always)]
    pub(crate) fn is_absent(self) -> bool {
        self.word == ABSENT
    }

    #[inline]
    pub fn is_nil(self) -> bool {
        self.word == super::NIL
    }

    /// Whether it is anything but `nil` and `false`.
    #[inline]
    pub fn is_truthy(self) -> bool {
        !self.word.is_false()
    }

    #[inline]
    pub fn as_number(self) -> Option<f64> {
        // Machine code stores the NaN that the processor gives it, whose sign nothing may show.
        let number = self.word.float();
        if number.is_nan() { self.word.is_number().then_some(f64::NAN) } else { Some(number) }
    }

    /// The object's address, which identifies it until the next collection. Other values have none.
    #[inline]
    pub fn address(self) -> Option<usize> {
        self.word.object().map(Object::address)
    }

    /// The language's `==`.
    #[inline]
    pub fn equals(self, other: Val<'_>) -> bool {
        if let Some(number) = self.as_number() {
            return number == other.word.float();
        }
        self.word == other.word
            || self.as_text().zip(other.as_text()).is_some_and(|(a, b)| a.equals(b))
            || self.as_bigint().is_some_and(|bigint| Some(bigint) == other.as_bigint())
    }

    #[inline]
    pub fn view(self) -> View<'m> {
        let Some(header) = self.header() else {
            return match self.word {
                TRUE | FALSE => View::Bool(self.word == TRUE),
                _ => self.as_number().map_or(View::Nil, View::Number),
            };
        };
        self.as_text().map_or_else(|| self.view_object(header), View::Text)
    }

    fn view_object(self, header: Header) -> View<'m> {
        let descriptors = &self.realm.descriptors;
        match descriptors.get(header.descriptor()) {
            Some(Entry::Shape(shape)) => View::Instance(Instance::new(self, shape)),
            Some(Entry::Class(class)) => View::Class(Class::new(self.realm, class)),
            Some(Entry::Function(_)) => self.view_function(header.descriptor()),
            Some(Entry::Native(native)) => View::Native(&native.name),
            Some(Entry::Module(module)) => View::Module(&module.source().name),
            Some(Entry::Namespace(namespace)) => View::Module(namespace.name),
            Some(Entry::Host(host)) => View::Host(host),
            None => self.view_fixed_kind(header),
        }
    }

    fn view_fixed_kind(self, header: Header) -> View<'m> {
        let view = match header {
            kind::BIGINT => self.as_bigint().map(View::BigInt),
            kind::LIST => self.as_list().map(View::List),
            kind::MAP => self.as_map().map(View::Map),
            kind::RANGE => self.as_range().map(View::Range),
            kind::BYTES => self.as_bytes().map(View::Bytes),
            kind::FIBER => Some(View::Fiber),
            kind::WEAK => Some(View::WeakRef),
            kind::BOUND => self.as_bound().map(|bound| bound.view(self)),
            _ => self.as_opaque().map(View::Opaque),
        };
        view.unwrap_or_else(|| View::Internal(kind::name(header.descriptor())))
    }

    pub(crate) fn view_function(self, function: Descriptor) -> View<'m> {
        let descriptors = &self.realm.descriptors;
        let function = descriptors.function(function);
        let module = descriptors.module(function.module);
        let name = module.string(module.source().functions[function.index].name);
        if module.is_library { View::Native(name) } else { View::Function(name) }
    }

    /// The name that the builtin `type` returns.
    pub fn type_name(self) -> &'m str {
        self.fixed_type_name().unwrap_or_else(|host| &host.name)
    }

    /// The name of the type, or else the host's type, whose name the host chose.
    pub fn fixed_type_name(self) -> Result<&'static str, &'m HostType> {
        Ok(match self.view() {
            View::Nil => "nil",
            View::Bool(_) => "bool",
            View::Number(_) => "number",
            View::BigInt(_) => "bigint",
            View::Text(_) => "string",
            View::List(_) => "list",
            View::Map(_) => "map",
            View::Range(_) => "range",
            View::Bytes(_) => "bytes",
            View::Opaque(opaque) => opaque.kind.name(),
            View::Instance(_) => "instance",
            View::Class(_) => "class",
            View::Function(_) | View::Native(_) => "function",
            View::Module(_) if self.as_host_class().is_some() => "class",
            View::Module(_) => "module",
            View::Fiber => "fiber",
            View::WeakRef => "weakref",
            View::Host(host) => return Err(host),
            View::Internal(name) => name,
        })
    }

    /// The type as an error message names it: `nil`, `a number`, `an instance`.
    pub fn described(self) -> String {
        match self.type_name() {
            name @ ("nil" | "bytes") => name.to_owned(),
            name if name.starts_with(|first| "aeiouAEIOU".contains(first)) => format!("an {name}"),
            name => format!("a {name}"),
        }
    }
}
