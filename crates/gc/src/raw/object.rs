//! Sizing and reading objects, which [`cheney_layout::object`] lays out.
//!
//! Once an object has been copied, its header word is a *broken heart*: the address of the copy.

use std::ptr;

use cheney_layout::object::Extent;

use super::{Descriptor, Header, SlotIndex, WORD, Word, WordIndex};

/// The header and size of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    header: Header,
    /// A short object has one here too. As two scalars, a layout is passed in registers.
    extent: Extent,
}

impl Layout {
    /// The short object that a header describes.
    #[inline(always)]
    pub const fn short(header: Header) -> Layout {
        debug_assert!(!header.is_long());
        Layout { header, extent: Extent::new(header.short_slots() as u32, 0) }
    }

    /// A long object, unless it is too large to describe.
    #[inline(always)]
    pub fn long(descriptor: Descriptor, slots: usize, raw: usize) -> Option<Layout> {
        let slots = i32::try_from(slots).ok()? as u32;
        let raw = u32::try_from(raw).ok()?;
        isize::try_from((u64::from(slots) + 3) * WORD as u64 + u64::from(raw)).ok()?;
        Some(Layout { header: Header::long(descriptor), extent: Extent::new(slots, raw) })
    }

    /// A short object if one will do, and otherwise a long one.
    #[inline]
    pub fn new(descriptor: Descriptor, slots: usize, raw: usize) -> Option<Layout> {
        if raw == 0 && slots <= Header::MAX_SLOTS {
            Some(Layout::short(Header::short(descriptor, slots)))
        } else {
            Layout::long(descriptor, slots, raw)
        }
    }

    #[inline(always)]
    pub fn header(self) -> Header {
        self.header
    }

    #[inline(always)]
    pub fn slots(self) -> usize {
        self.extent.slots() as usize
    }

    /// The number of raw bytes.
    #[inline(always)]
    pub fn raw(self) -> usize {
        self.extent.raw_bytes() as usize
    }

    /// The word that holds the first slot.
    #[inline(always)]
    pub fn first_slot(self) -> WordIndex {
        self.header.first_slot()
    }

    /// The word that holds a slot, if there is such a slot.
    #[inline(always)]
    pub fn word_of(self, slot: SlotIndex) -> Option<WordIndex> {
        (slot.0 < self.slots()).then(|| self.first_slot() + slot.0)
    }

    #[inline(always)]
    pub fn has_slot_at(self, index: WordIndex) -> bool {
        (self.first_slot()..self.first_raw()).contains(&index)
    }

    /// The word where the raw bytes start.
    #[inline(always)]
    pub fn first_raw(self) -> WordIndex {
        self.first_slot() + self.slots()
    }

    #[inline(always)]
    pub fn words(self) -> usize {
        self.first_raw().0 + self.raw().div_ceil(WORD)
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.words() * WORD
    }
}

/// The address of an object, through which it can be read. A collection leaves it dangling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Object(usize);

impl Object {
    #[inline(always)]
    pub const fn at(address: usize) -> Object {
        Object(address)
    }

    #[inline(always)]
    pub const fn address(self) -> usize {
        self.0
    }

    /// The address of a word, for reading. `write.rs` has the ways to write.
    #[inline(always)]
    pub fn word(self, index: WordIndex) -> *const Word {
        self.place(index.0)
    }

    /// # Safety
    /// The object is current, and has that word.
    #[inline(always)]
    pub unsafe fn get(self, index: WordIndex) -> Word {
        // SAFETY: a current object has not moved, and `index` lies within it.
        unsafe { *self.word(index) }
    }

    /// The address of a word, for the collector's own use.
    #[inline(always)]
    pub(super) fn place(self, index: usize) -> *mut Word {
        ptr::with_exposed_provenance_mut(self.0.wrapping_add(index.wrapping_mul(WORD)))
    }

    /// One half of the header word.
    #[inline(always)]
    fn half(self, high: bool) -> *mut u32 {
        self.place(0)
            .cast::<u32>()
            .wrapping_add(usize::from(high == cfg!(target_endian = "little")))
    }

    /// Writes the header, and the extent of a long object.
    ///
    /// # Safety
    /// `layout.bytes()` were just allocated here.
    #[inline(always)]
    pub(super) unsafe fn write_header(self, layout: Layout) {
        // SAFETY: both words lie within the layout's bytes.
        unsafe {
            self.place(0).write(Word(layout.header.0.into()));
            if layout.header.is_long() {
                self.place(1).write(Word(layout.extent.0));
            }
        }
    }

    /// # Safety
    /// The object is current.
    #[inline(always)]
    pub unsafe fn header(self) -> Header {
        // SAFETY: every object has a header.
        let header = Header(unsafe { *self.half(false) });
        debug_assert!(header.0 & 1 == 1, "a stale reference was followed");
        header
    }

    /// # Safety
    /// The object is current, and the new header gives it the same size.
    #[inline(always)]
    pub(super) unsafe fn set_header(self, header: Header) {
        // SAFETY: every object has a header.
        unsafe {
            debug_assert_eq!(self.header().short_slots(), header.short_slots());
            *self.half(false) = header.0;
        }
    }

    /// The upper half of the header word. It holds zero, a hash (top bit set) or a replica number.
    #[inline(always)]
    pub(super) fn upper_half(self) -> *mut u32 {
        self.half(true)
    }

    /// The object's hash, unless it has none yet or its replica has it.
    ///
    /// # Safety
    /// The object is current.
    #[inline(always)]
    pub unsafe fn own_hash(self) -> Option<u32> {
        // SAFETY: every object has a header.
        Some(unsafe { *self.upper_half() }).filter(|&half| (half as i32) < 0)
    }

    #[inline(always)]
    pub(super) unsafe fn has_replica(self) -> bool {
        // SAFETY: the caller's object is current, and every object has a header.
        unsafe { *self.upper_half() as i32 > 0 }
    }

    /// # Safety
    /// The object is current.
    #[inline(always)]
    pub unsafe fn layout(self) -> Layout {
        // SAFETY: the extent is read only if the header says that there is one.
        unsafe {
            let header = self.header();
            if header.is_long() { self.long_layout() } else { Layout::short(header) }
        }
    }

    /// # Safety
    /// The object is current and long.
    #[inline(always)]
    pub unsafe fn long_layout(self) -> Layout {
        // SAFETY: a long object has an extent.
        let (header, extent) = unsafe { (self.header(), Extent((*self.place(1)).0)) };
        debug_assert!(header.is_long());
        let header = Header::long(header.descriptor());
        Layout { header, extent: Extent::new(extent.slots(), extent.raw_bytes()) }
    }

    /// The addresses of the slots.
    ///
    /// # Safety
    /// The object is current.
    #[inline(always)]
    pub(super) unsafe fn slots(self) -> impl Iterator<Item = *mut Word> {
        // SAFETY: a current object has a header, and an extent if it is long.
        unsafe { self.slots_and_size().0 }
    }

    /// The addresses of the slots, and the size in bytes. Short objects are much the commonest, so
    /// they get a path of their own.
    #[inline(always)]
    pub(super) unsafe fn slots_and_size(self) -> (impl Iterator<Item = *mut Word>, usize) {
        // SAFETY: the caller's object is current.
        let (mut next, end, bytes) = unsafe {
            let words = 1 + self.header().short_slots();
            if self.header().is_long() {
                std::hint::cold_path();
                let layout = self.long_layout();
                (self.place(2), self.place(2 + layout.slots()), layout.bytes())
            } else {
                (self.place(1), self.place(words), words * WORD)
            }
        };
        let slots = std::iter::from_fn(move || {
            let slot = next;
            next = slot.wrapping_add(1);
            (slot != end).then_some(slot)
        });
        (slots, bytes)
    }

    /// Copies the object to `copy`, and returns its size in bytes.
    #[inline(always)]
    pub(super) unsafe fn copy_to(self, copy: Object) -> usize {
        // SAFETY: the object is current, and `copy` has room for it and does not overlap it.
        unsafe {
            if self.header().is_long() {
                std::hint::cold_path();
                let layout = self.long_layout();
                copy.place(0).copy_from_nonoverlapping(self.place(0), layout.words());
                return layout.bytes();
            }
            // Copy word by word, with volatile reads to prevent vectorising. The scan soon loads
            // these words, and a load from part of a wider store is slower.
            let words = 1 + self.header().short_slots();
            let mut index = 0;
            while index < words {
                copy.place(index).write(self.place(index).read_volatile());
                index += 1;
            }
            words * WORD
        }
    }

    /// Whether the object lives outside the spaces, and is never moved.
    #[inline(always)]
    pub(super) unsafe fn is_large(self) -> bool {
        // SAFETY: the caller's object is current, and a long one has an extent.
        unsafe { self.header().is_long() && (*self.place(1)).0 & Extent::LARGE != 0 }
    }

    pub(super) unsafe fn set_large(self, large: bool) {
        // SAFETY: the caller's object is current and long.
        let extent = unsafe { &mut (*self.place(1)).0 };
        *extent = if large { *extent | Extent::LARGE } else { *extent & !Extent::LARGE };
    }

    /// The copy, if the header is a broken heart.
    #[inline(always)]
    pub(super) unsafe fn broken_heart(self) -> Option<Object> {
        // SAFETY: the caller's object is in from-space, which stays mapped while it collects.
        let header = unsafe { (*self.place(0)).0 };
        (header & 1 == 0).then_some(Object(header as usize))
    }

    #[inline(always)]
    pub(super) unsafe fn leave_broken_heart(self, copy: Object) {
        // SAFETY: the caller's object is in from-space, and has been copied.
        unsafe { self.place(0).write(Word(copy.0 as u64)) }
    }
}
