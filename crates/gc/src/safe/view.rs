//! Reading objects.

use std::any::Any;
use std::fmt;

use super::value::unpack;
use super::{Error, Heap, Root, Value};
use crate::raw::{Descriptor, Layout, Object, RawHeap, Word};

/// What an object is to this layer. It lies above the tag in the descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// Its raw word is its target.
    Weak,
    /// Its raw word is its token in the side table.
    Host,
}

impl Kind {
    pub(super) fn with_tag(self, tag: u16) -> Descriptor {
        Descriptor((self as u32) << u16::BITS | u32::from(tag))
    }
}

/// An object, for as long as its heap is borrowed. Views are equal if they show the same object.
///
/// To keep an object across an allocation, [`root`](View::root) it:
///
/// ```
/// # use cheney_gc::{Config, Heap};
/// # let mut heap = Heap::new(Config::default())?;
/// # let first = heap.allocate(1, &[], &[])?;
/// let kept = heap.view(&first)?.root();
/// heap.allocate(2, &[], &[])?;
/// assert_eq!(heap.view(&kept)?.tag(), 1);
/// # Ok::<(), cheney_gc::Error>(())
/// ```
///
/// Keeping the view instead does not compile, since the object may move:
///
/// ```compile_fail,E0502
/// # use cheney_gc::{Config, Heap};
/// # let mut heap = Heap::new(Config::default())?;
/// # let first = heap.allocate(1, &[], &[])?;
/// let kept = heap.view(&first)?;
/// heap.allocate(2, &[], &[])?;
/// assert_eq!(kept.tag(), 1);
/// # Ok::<(), cheney_gc::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'heap> {
    pub(super) heap: &'heap Heap,
    /// Current, and it stays so while `heap` is borrowed.
    pub(super) object: Object,
}

impl<'heap> View<'heap> {
    /// The tag that the object was made with.
    pub fn tag(self) -> u16 {
        self.layout().header().descriptor().0 as u16
    }

    /// What a slot holds.
    ///
    /// # Errors
    /// [`Error::NoSuchSlot`].
    pub fn get(self, index: usize) -> Result<Value<View<'heap>>, Error> {
        let slot = self.slot(index)?;
        // SAFETY: the slot is one of a current object's.
        Ok(self.see(unsafe { *slot }))
    }

    /// What all the slots hold. Its `len` is their number.
    pub fn slots(self) -> impl ExactSizeIterator<Item = Value<View<'heap>>> {
        (0..self.layout().slots()).map(move |index| self.get(index).expect("it is in range"))
    }

    /// The object's bytes. A weak reference or a host object has none.
    pub fn bytes(self) -> &'heap [u8] {
        // SAFETY: bytes are set when they are allocated, and change only through `&mut Heap`.
        unsafe { &*self.raw_bytes() }
    }

    /// Keeps the object alive beyond this borrow of the heap.
    pub fn root(self) -> Root {
        self.heap.holdings.roots.add(self.object)
    }

    /// A hash that stays the same however the object moves or changes. It owes nothing to
    /// addresses, so it is also the same from run to run.
    ///
    /// ```
    /// # use cheney_gc::{Collection, Config, Heap};
    /// # let mut heap = Heap::new(Config::default())?;
    /// let key = heap.allocate(0, &[], &[])?;
    /// let hash = heap.view(&key)?.identity_hash();
    /// heap.collect(Collection::Major);
    /// assert_eq!(heap.view(&key)?.identity_hash(), hash);
    /// # Ok::<(), cheney_gc::Error>(())
    /// ```
    pub fn identity_hash(self) -> u32 {
        // SAFETY: the object is current, no Rust reference ever covers a header, and a heap is
        // not shared between threads.
        unsafe {
            while self.object.hash() == 0 {
                self.object.set_hash(self.heap.next_hash());
            }
            self.object.hash()
        }
    }

    /// The target, if this was made by [`Heap::allocate_weak`] and no collection has found the
    /// target dead.
    pub fn target(self) -> Option<View<'heap>> {
        // SAFETY: the object is current, and only `allocate_weak` makes this kind.
        let word = self.is(Kind::Weak).then(|| unsafe { RawHeap::weak_target(self.object) })?;
        self.see(word).object()
    }

    /// The value, if this was made by [`Heap::allocate_host`] from a `T`.
    pub fn host<T: Any>(self) -> Option<&'heap T> {
        self.heap.holdings.hosts.get(self.host_token()?)?.downcast_ref()
    }

    pub(super) fn host_token(self) -> Option<u32> {
        // SAFETY: the object is current, and this kind has a raw word.
        self.is(Kind::Host).then(|| unsafe { (*self.first_raw_word()).0 as u32 })
    }

    pub(super) fn slot(self, index: usize) -> Result<*mut Word, Error> {
        let layout = self.layout();
        if index >= layout.slots() {
            return Err(Error::NoSuchSlot { index, slots: layout.slots() });
        }
        Ok(self.object.word(layout.first_slot() + index))
    }

    pub(super) fn raw_bytes(self) -> *mut [u8] {
        let length = if self.is(Kind::Plain) { self.layout().raw() } else { 0 };
        std::ptr::slice_from_raw_parts_mut(self.first_raw_word().cast(), length)
    }

    pub(super) fn first_raw_word(self) -> *mut Word {
        self.object.word(self.layout().first_slot() + self.layout().slots())
    }

    fn is(self, kind: Kind) -> bool {
        self.layout().header().descriptor() == kind.with_tag(self.tag())
    }

    fn layout(self) -> Layout {
        // SAFETY: the object is current.
        unsafe { self.object.layout() }
    }

    fn see(self, word: Word) -> Value<View<'heap>> {
        unpack(word).map(|object| View { object, ..self })
    }
}

impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.object == other.object
    }
}

impl Eq for View<'_> {}

impl fmt::Debug for View<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("View")
            .field("tag", &self.tag())
            .field("slots", &self.slots().len())
            .field("bytes", &self.bytes().len())
            .finish()
    }
}
