//! Lists. [`cheney_layout::list`] draws their layout.

use std::ops::Range;

use cheney_gc::raw::{Fresh, Layout, Object, RawHeap, Word};
pub use cheney_layout::list::*;

use super::array::{self, FIRST, follow};
use super::{kind, text};
use crate::runtime::value::{Bits, NIL};
use crate::runtime::{Result, Runtime, Slot, Val};

/// The most items for which a handler makes a list. Its array is then never a large object.
pub const MAX_INLINE_ITEMS: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct List<'m> {
    val: Val<'m>,
    object: Object,
    array: Object,
    length: usize,
}

impl<'m> List<'m> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<Val<'m>> {
        // SAFETY: the array has at least `length` slots, and what they hold is current.
        (index < self.length)
            .then(|| unsafe { self.val.realm().val(*self.array.word(FIRST + index)) })
    }

    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Val<'m>> {
        // SAFETY: the items of a current list are current.
        self.words().iter().map(move |&word| unsafe { self.val.realm().val(word) })
    }

    #[inline(always)]
    pub(super) fn room(self) -> Room {
        Room { list: self.object, array: self.array, positions: self.length..self.capacity() }
    }

    /// The first of `positions` whose item is `wanted`, by the language's `==` on built-in types.
    #[inline]
    pub fn find(self, wanted: Val, positions: Range<usize>) -> Option<usize> {
        let first = positions.start;
        let mut items = self.words().get(first..positions.end.min(self.length))?.iter();
        let word = wanted.word();
        let found = match (wanted.as_number(), wanted.compared_bytes()) {
            (Some(number), _) => items.position(|item| item.float() == number),
            (_, Some(_)) => items.position(|&item| {
                // SAFETY: a `Val` is current, and so are the items of a `List`.
                item == word || unsafe { text::have_same_bytes(word, item) }
            }),
            _ => items.position(|&item| item == word),
        };
        Some(first + found?)
    }

    #[inline(always)]
    fn words(self) -> &'m [Word] {
        // SAFETY: the array has at least `length` slots, which can't change while it is borrowed.
        unsafe { std::slice::from_raw_parts(self.array.word(FIRST), self.length) }
    }

    #[inline(always)]
    fn capacity(self) -> usize {
        // SAFETY: the array of a current list is current.
        unsafe { self.array.long_layout().slots() }
    }
}

/// The spare capacity of a list. It is good until the next collection, or change to the list.
pub(super) struct Room {
    list: Object,
    array: Object,
    positions: Range<usize>,
}

impl Room {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// # Safety
    /// The room is still good and is enough for the items, which are current.
    #[inline(always)]
    pub unsafe fn extend(self, heap: &mut RawHeap, items: &[Word]) {
        let first = self.positions.start;
        // SAFETY: the list and its array are current, and the array has those slots.
        unsafe {
            let copy = |slots: &mut [Word]| slots.copy_from_slice(items);
            heap.write_slots(self.array, FIRST + first, items.len(), copy);
            heap.store_plain(self.list, LENGTH, Word::from_count(first + items.len()));
        }
    }

    /// # Safety
    /// The room is still good and is not empty, and the item is current.
    #[inline(always)]
    pub unsafe fn push(self, heap: &mut RawHeap, item: Word) {
        let position = self.positions.start;
        // SAFETY: the list and its array are current, and the array has that slot.
        unsafe {
            heap.store(self.array, FIRST + position, item);
            heap.store_plain(self.list, LENGTH, Word::from_count(position + 1));
        }
    }
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub fn as_list(self) -> Option<List<'m>> {
        let object = self.object_with(kind::LIST)?;
        // SAFETY: the header says that it is a list.
        let (array, length) = unsafe { (follow(object, ARRAY), (*object.word(LENGTH)).count()) };
        Some(List { val: self, object, array, length })
    }
}

/// These panic unless their slots hold lists and their indexes are in range. The caller pays the
/// fuel.
impl Runtime {
    #[inline(always)]
    pub fn list_at(&self, slot: Slot) -> List<'_> {
        self.get(slot).as_list().expect("the slot was known to hold a list")
    }

    /// Pushes an empty list with room for `capacity` items.
    #[inline]
    pub fn list(&mut self, capacity: usize) -> Result<Slot> {
        let array = self.push_object(array::layout(capacity))?;
        let length = self.immediate(Word::from_count(0));
        // SAFETY: the parts are an array, and a length that it has room for.
        let list = unsafe { self.push_record(kind::LIST, &[array, length]) }?;
        Ok(self.collapse(array, list))
    }

    /// Pushes a list of `length` items. `make` is given each index, and pushes that item.
    #[cfg(feature = "regex")]
    #[inline(always)]
    pub fn list_of(
        &mut self,
        length: usize,
        mut make: impl FnMut(&mut Runtime, usize) -> Result<Slot>,
    ) -> Result<Slot> {
        let array = self.push_object(array::layout(length))?;
        for index in 0..length {
            let item = make(self, index)?;
            let object = self.word(array).object().expect("it was pushed above");
            // SAFETY: both come from roots, and the array was made with that slot.
            unsafe { self.heap.store(object, FIRST + index, self.word(item)) };
            self.pop_to(array + 1);
        }
        let length = self.immediate(Word::from_count(length));
        // SAFETY: the parts are an array, and a length that it has room for.
        let list = unsafe { self.push_record(kind::LIST, &[array, length]) }?;
        Ok(self.collapse(array, list))
    }

    /// Pushes a list of some items of `source`.
    pub fn list_part(&mut self, source: Slot, items: Range<usize>) -> Result<Slot> {
        assert!(items.start <= items.end && items.end <= self.list_at(source).length);
        let fresh = self.allocate_sized(array::layout(items.len()))?;
        let first = self.list_at(source).array.word(FIRST + items.start);
        // SAFETY: both arrays have those slots, and the one that was just made needs no barrier.
        let array = unsafe {
            fresh.word(FIRST).copy_from_nonoverlapping(first, items.len());
            self.realm.stack.push(fresh.reference())
        };
        let length = self.immediate(Word::from_count(items.len()));
        // SAFETY: the parts are an array, and a length that it has room for.
        let list = unsafe { self.push_record(kind::LIST, &[array, length]) }?;
        Ok(self.collapse(array, list))
    }

    /// Pushes a list of `length` copies of `item`.
    pub fn list_filled(&mut self, length: usize, item: Slot) -> Result<Slot> {
        let list = self.list(0)?;
        let array = self.move_items(list, 0, length)?;
        let (object, item) = (self.list_at(list).object, self.word(item));
        // SAFETY: the array was just made with that many slots.
        unsafe {
            (0..length).for_each(|index| array.set(FIRST + index, item));
            self.heap.store_plain(object, LENGTH, Word::from_count(length));
        }
        Ok(list)
    }

    /// Moves the first `kept` items to a new array of `capacity` slots, and drops the rest.
    fn move_items(&mut self, list: Slot, kept: usize, capacity: usize) -> Result<Fresh> {
        let new = self.allocate_sized(array::layout(capacity))?;
        let List { object, length, .. } = self.list_at(list);
        assert!(kept <= length.min(capacity));
        // SAFETY: the list comes from a root, and both arrays have `kept` slots.
        unsafe { adopt_array(&mut self.heap, object, new, kept) };
        Ok(new)
    }

    /// Makes sure that an item can be added.
    #[inline(never)]
    pub(crate) fn list_make_room(&mut self, list: Slot) -> Result<()> {
        let before = self.list_at(list);
        if before.room().is_empty() {
            self.move_items(list, before.length, next_capacity(before.length))?;
        }
        Ok(())
    }

    /// Appends `more` `nil`s to a list, and returns its array and its previous length.
    #[inline]
    fn lengthen(&mut self, list: Slot, more: usize) -> Result<(Object, usize)> {
        let before = self.list_at(list);
        let (length, capacity) = (before.length.saturating_add(more), before.capacity());
        if length > capacity {
            self.move_items(list, before.length, length.max(next_capacity(capacity)))?;
        }
        let List { object, array, length: before, .. } = self.list_at(list);
        // SAFETY: the array now has that many slots.
        unsafe { self.heap.store_plain(object, LENGTH, Word::from_count(length)) };
        Ok((array, before))
    }

    #[inline]
    pub fn list_push(&mut self, list: Slot, item: Slot) -> Result<()> {
        let mut room = self.list_at(list).room();
        if room.is_empty() {
            self.list_make_room(list)?;
            room = self.list_at(list).room();
        }
        let item = self.word(item);
        // SAFETY: the room has just been found or made, and the item comes from a root.
        unsafe { room.push(&mut self.heap, item) };
        Ok(())
    }

    /// Appends `items` of `source` to `list`. They may be the same list.
    pub fn list_extend(&mut self, list: Slot, source: Slot, items: Range<usize>) -> Result<()> {
        assert!(items.start <= items.end && items.end <= self.list_at(source).length);
        let (array, end) = self.lengthen(list, items.len())?;
        let source = self.list_at(source).array;
        let (from, to) = ((source, FIRST + items.start), (array, FIRST + end));
        // SAFETY: both arrays are current and have those slots.
        unsafe { self.heap.copy_slots(from, to, items.len()) };
        Ok(())
    }

    /// Copies `items` of `source` over the items of `list` from `place` on.
    #[inline]
    pub fn list_copy(&mut self, list: Slot, place: usize, source: Slot, items: Range<usize>) {
        let (list, source) = (self.list_at(list), self.list_at(source));
        assert!(items.start <= items.end && items.end <= source.length);
        assert!(place <= list.length && items.len() <= list.length - place);
        let (from, to) = ((source.array, FIRST + items.start), (list.array, FIRST + place));
        // SAFETY: both arrays are current and have those slots.
        unsafe {
            match items.len() {
                1 => self.heap.store(to.0, to.1, from.0.get(from.1)),
                count => self.heap.copy_slots(from, to, count),
            }
        }
    }

    #[inline]
    pub fn list_set(&mut self, list: Slot, index: usize, item: Slot) {
        let List { array, length, .. } = self.list_at(list);
        assert!(index < length);
        // SAFETY: the array is current and has that slot, and the item comes from a root.
        unsafe { self.heap.store(array, FIRST + index, self.word(item)) }
    }

    pub fn list_insert(&mut self, list: Slot, index: usize, item: Slot) -> Result<()> {
        assert!(index <= self.list_at(list).length);
        let (array, end) = self.lengthen(list, 1)?;
        // SAFETY: the array is current, and has the slots up to `end`.
        unsafe { self.shift(array, index, index + 1, end - index) };
        self.list_set(list, index, item);
        Ok(())
    }

    /// Takes an item out, and pushes it.
    pub fn list_remove(&mut self, list: Slot, index: usize) -> Slot {
        let before = self.list_at(list);
        let item = before.get(index).expect("the index was known to be in range").push();
        let List { array, length, .. } = before;
        // SAFETY: the array is current, and has the slots below `length`.
        unsafe { self.shift(array, index + 1, index, length - index - 1) };
        self.list_truncate(list, length - 1);
        item
    }

    /// Moves `count` slots within `array`, which must be current and have both runs.
    unsafe fn shift(&mut self, array: Object, from: usize, to: usize, count: usize) {
        // SAFETY: the caller's array is current, and has both runs.
        unsafe { self.heap.copy_slots((array, FIRST + from), (array, FIRST + to), count) }
    }

    /// Drops all but the first `kept` items.
    pub fn list_truncate(&mut self, list: Slot, kept: usize) {
        let List { object, array, length, .. } = self.list_at(list);
        let kept = kept.min(length);
        // SAFETY: the array has the slots below `length`.
        unsafe {
            self.heap.fill_slots(array, FIRST + kept, length - kept, NIL);
            self.heap.store_plain(object, LENGTH, Word::from_count(kept));
        }
    }

    /// Empties a list, and releases its capacity if that is large.
    pub fn list_clear(&mut self, list: Slot) -> Result<()> {
        if self.list_at(list).capacity() > 64 {
            self.move_items(list, 0, FIRST_CAPACITY)?;
        }
        self.list_truncate(list, 0);
        Ok(())
    }

    pub fn list_reverse(&mut self, list: Slot) {
        let List { array, length, .. } = self.list_at(list);
        // SAFETY: the array is current, and has the slots below `length`.
        unsafe { self.heap.write_slots(array, FIRST, length, <[Word]>::reverse) }
    }
}

/// The capacity to which a full list grows.
fn next_capacity(capacity: usize) -> usize {
    // Past a few megabytes, memory matters more than the number of moves.
    let growth = if capacity < 1 << 18 { capacity } else { capacity / 2 };
    (capacity + growth).max(FIRST_CAPACITY)
}

/// Gives a list a new array, with its first `kept` items.
///
/// # Safety
/// The list is current, the array has just been made, and both have room for `kept` items.
#[inline(always)]
unsafe fn adopt_array(heap: &mut RawHeap, list: Object, new: Fresh, kept: usize) {
    // SAFETY: both arrays have `kept` slots, and the new one needs no barrier.
    unsafe {
        new.word(FIRST).copy_from_nonoverlapping(follow(list, ARRAY).word(FIRST), kept);
        heap.store(list, ARRAY, new.reference());
        heap.store_plain(list, LENGTH, Word::from_count(kept));
    }
}

/// Grows a list, if that needs no collection and leaves `reserved` bytes to allocate.
///
/// # Safety
/// The object is a current list.
#[cfg_attr(not(feature = "jit"), allow(dead_code))]
#[inline(always)]
pub unsafe fn try_grow(heap: &mut RawHeap, list: Object, reserved: usize) -> Option<()> {
    // SAFETY: a current list has a current array, and the new one is larger.
    unsafe {
        let capacity = next_capacity(follow(list, ARRAY).long_layout().slots());
        let new = array::try_allocate(heap, array::layout(capacity)?, reserved)?;
        adopt_array(heap, list, new, list.get(LENGTH).count());
    }
    Some(())
}

/// The layouts of a new list and its array, which a handler allocates together.
#[inline(always)]
pub fn layouts(items: u8) -> Option<(Layout, Layout)> {
    let capacity = if items == 0 { FIRST_CAPACITY } else { items.into() };
    Some((Layout::short(kind::LIST), array::layout(capacity)?))
}
