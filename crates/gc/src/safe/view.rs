//! Reading objects.

use std::any::Any;
use std::fmt;

use super::value::{NIL, unpack};
use super::{Error, Heap, Root, Value};
use crate::raw::{Descriptor, Layout, Object, SlotIndex, WORD, Word, WordIndex};

/// The safe layer's kind of object. It is stored above the tag in the descriptor.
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
        let word = self.word_of(index)?;
        // SAFETY: the slot is one of a current object's.
        Ok(self.unpack_word(unsafe { self.object.get(word) }))
    }

    /// What all the slots hold. Its `len` is their number.
    pub fn slots(self) -> impl ExactSizeIterator<Item = Value<View<'heap>>> {
        (0..self.layout().slots()).map(move |index| self.get(index).expect("it is in range"))
    }

    /// The object's bytes. A weak reference or a host object has none.
    pub fn bytes(self) -> &'heap [u8] {
        let first = self.object.word(self.layout().first_raw());
        // SAFETY: bytes are set when they are allocated, and change only through `&mut Heap`.
        unsafe { std::slice::from_raw_parts(first.cast(), self.byte_range().len()) }
    }

    /// Keeps the object alive beyond this borrow of the heap.
    pub fn root(self) -> Root {
        self.heap.client.roots.add(self.object)
    }

    /// A hash that stays the same however the object moves or changes. It does not depend on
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
        // The header stores a serial number. A hash there must have its top bit set.
        const TOP: u32 = 1 << 31;
        let raw = &self.heap.raw;
        // SAFETY: the object is current, and a heap is not shared between threads.
        let serial = unsafe {
            if raw.hash(self.object) == 0 {
                raw.set_hash(self.object, self.heap.next_serial() | TOP);
            }
            raw.hash(self.object) & !TOP
        };
        // Fibonacci hashing spreads consecutive serial numbers over all 32 bits.
        serial.wrapping_mul(0x9E37_79B9)
    }

    /// The target, if this was made by [`Heap::allocate_weak`] and no collection has found the
    /// target dead.
    pub fn target(self) -> Option<View<'heap>> {
        // SAFETY: the object is current, and only `allocate_weak` makes this kind.
        let word =
            self.is(Kind::Weak).then(|| unsafe { self.heap.raw.weak_target(self.object, NIL) })?;
        self.unpack_word(word).object()
    }

    /// The value, if this was made by [`Heap::allocate_host`] from a `T`.
    pub fn host<T: Any>(self) -> Option<&'heap T> {
        self.heap.client.hosts.get(self.host_token()?)?.downcast_ref()
    }

    pub(super) fn host_token(self) -> Option<u32> {
        // SAFETY: the object is current, and this kind has a raw word.
        self.is(Kind::Host).then(|| unsafe { self.object.get(self.layout().first_raw()).0 as u32 })
    }

    pub(super) fn word_of(self, index: usize) -> Result<WordIndex, Error> {
        let layout = self.layout();
        layout.word_of(SlotIndex(index)).ok_or(Error::NoSuchSlot { index, slots: layout.slots() })
    }

    /// Where its bytes are, counted from its start.
    pub(super) fn byte_range(self) -> std::ops::Range<usize> {
        let start = self.layout().first_raw().0 * WORD;
        start..start + if self.is(Kind::Plain) { self.layout().raw() } else { 0 }
    }

    fn is(self, kind: Kind) -> bool {
        self.layout().header().descriptor() == kind.with_tag(self.tag())
    }

    fn layout(self) -> Layout {
        // SAFETY: the view borrows the heap, so no collection has moved the object.
        unsafe { self.object.layout() }
    }

    fn unpack_word(self, word: Word) -> Value<View<'heap>> {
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
