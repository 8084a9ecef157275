//! Bytes. [`cheney_layout::bytes`] draws their layout.

use std::ops::Range;

use cheney_gc::raw::{Layout, Object, WORD, Word};
pub use cheney_layout::bytes::*;

use super::array::{FIRST, follow};
use super::kind;
use super::text::MAX_TEXT;
use crate::runtime::value::Bits;
use crate::runtime::{Result, Runtime, Slot, Val};

/// The offset of a store's contents from the start of the object.
pub const START: usize = FIRST.0 * WORD;

/// The greatest length of a byte buffer.
const MAX_BYTES: usize = MAX_TEXT;

/// The smallest capacity that a buffer grows to.
const FIRST_CAPACITY: usize = 32;

fn store_layout(capacity: usize) -> Option<Layout> {
    let raw = (capacity <= MAX_BYTES).then(|| capacity.next_multiple_of(WORD));
    Layout::long(kind::BYTE_STORE.descriptor(), 0, raw?)
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        let object = self.object_with(kind::BYTES)?;
        // SAFETY: the header says that it has a store of at least that length. To change the
        // store takes the machine, which the `Val` borrows.
        Some(unsafe {
            let start = follow(object, STORE).word(FIRST).cast();
            std::slice::from_raw_parts(start, object.get(LENGTH).count())
        })
    }

    /// The number, if it is a whole one from 0 to 255.
    #[inline]
    pub fn as_byte(self) -> Option<u8> {
        self.as_number().filter(|&number| number == f64::from(number as u8)).map(|it| it as u8)
    }

    /// The contents of a byte buffer, or a string's UTF-8.
    #[inline]
    pub fn as_bytes_or_text(self) -> Option<&'m [u8]> {
        self.as_bytes().or_else(|| Some(self.as_text()?.as_str().as_bytes()))
    }
}

/// These panic unless their slots hold byte buffers and their ranges are in bounds. The caller pays
/// the fuel.
impl Runtime {
    #[inline(always)]
    pub fn bytes_at(&self, slot: Slot) -> &[u8] {
        self.get(slot).as_bytes().expect("the slot was known to hold bytes")
    }

    /// The object in a slot, and its store.
    #[inline(always)]
    fn bytes_objects(&self, slot: Slot) -> (Object, Object) {
        let object = self.get(slot).object_with(kind::BYTES);
        let object = object.expect("the slot was known to hold bytes");
        // SAFETY: the header says that it has a store.
        (object, unsafe { follow(object, STORE) })
    }

    /// Pushes a buffer of `length` zeros.
    pub fn zero_bytes(&mut self, length: usize) -> Result<Slot> {
        let store = self.push_object(store_layout(length))?;
        let length = self.immediate(Word::from_count(length));
        // SAFETY: the parts are a store, and a length that it has room for.
        let bytes = unsafe { self.push_record(kind::BYTES, &[store, length]) }?;
        Ok(self.collapse(store, bytes))
    }

    /// Pushes an empty buffer with room for `capacity` bytes.
    pub fn bytes(&mut self, capacity: usize) -> Result<Slot> {
        self.zero_bytes(capacity).inspect(|&bytes| self.bytes_truncate(bytes, 0))
    }

    #[inline]
    pub fn bytes_mut(&mut self, bytes: Slot, range: Range<usize>) -> &mut [u8] {
        assert!(range.start <= range.end && range.end <= self.bytes_at(bytes).len());
        let (_, store) = self.bytes_objects(bytes);
        // SAFETY: the store is current, and has those bytes.
        unsafe { self.heap.bytes_mut(store, START + range.start..START + range.end) }
    }

    /// Drops all but the first `kept` bytes.
    pub fn bytes_truncate(&mut self, bytes: Slot, kept: usize) {
        let length = Word::from_count(kept.min(self.bytes_at(bytes).len()));
        // SAFETY: the object is current, and its store has room for a shorter length.
        unsafe { self.heap.store_plain(self.bytes_objects(bytes).0, LENGTH, length) }
    }

    /// Empties the buffer, and releases its capacity.
    pub fn bytes_clear(&mut self, bytes: Slot) -> Result<()> {
        self.bytes_truncate(bytes, 0);
        self.move_bytes(bytes, 0)
    }

    /// Moves the contents to a new store of `capacity` bytes.
    fn move_bytes(&mut self, bytes: Slot, capacity: usize) -> Result<()> {
        let new = self.allocate_sized(store_layout(capacity))?;
        let old = self.bytes_at(bytes);
        assert!(old.len() <= capacity);
        // SAFETY: the new store has room for the old contents, which were read after the
        // allocation.
        unsafe {
            new.word(FIRST).cast::<u8>().copy_from_nonoverlapping(old.as_ptr(), old.len());
            self.heap.store(self.bytes_objects(bytes).0, STORE, new.reference());
        }
        Ok(())
    }

    /// Adds `more` bytes to the length, and returns their range for the caller to fill.
    #[inline]
    fn lengthen_bytes(&mut self, bytes: Slot, more: usize) -> Result<Range<usize>> {
        let before = self.bytes_at(bytes).len();
        // SAFETY: the store is current and long.
        let capacity = unsafe { self.bytes_objects(bytes).1.long_layout().raw() };
        let length = before.saturating_add(more);
        if length > capacity {
            // Past a few megabytes, memory matters more than the number of moves.
            let growth = if capacity < 1 << 21 { capacity } else { capacity / 2 };
            let roomier = (capacity + growth).clamp(FIRST_CAPACITY, MAX_BYTES);
            self.move_bytes(bytes, length.max(roomier))?;
        }
        let (object, _) = self.bytes_objects(bytes);
        // SAFETY: the store now has room for `length` bytes.
        unsafe { self.heap.store_plain(object, LENGTH, Word::from_count(length)) };
        Ok(before..length)
    }

    #[inline]
    pub fn bytes_append(&mut self, bytes: Slot, more: &[u8]) -> Result<()> {
        let end = self.lengthen_bytes(bytes, more.len())?;
        self.bytes_mut(bytes, end).copy_from_slice(more);
        Ok(())
    }

    /// Appends `part` of `source`, which is a string or a byte buffer, and may be `bytes` itself.
    pub fn bytes_extend(&mut self, bytes: Slot, source: Slot, part: Range<usize>) -> Result<()> {
        let start_of = |runtime: &Runtime| {
            let whole = runtime.get(source).as_bytes_or_text();
            whole.expect("the slot was known to hold bytes or a string")[part.clone()].as_ptr()
        };
        // This checks the part before anything changes.
        start_of(self);
        let end = self.lengthen_bytes(bytes, part.len())?;
        let from = start_of(self);
        // SAFETY: nothing has moved since `from` was found. The part lay within its source before
        // the bytes were lengthened, so it does not overlap their new end.
        unsafe {
            self.bytes_mut(bytes, end).as_mut_ptr().copy_from_nonoverlapping(from, part.len())
        };
        Ok(())
    }
}
