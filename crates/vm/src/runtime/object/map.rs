//! Maps. [`cheney_layout::map`] draws their layout.

use cheney_gc::raw::{Fresh, Layout, Object, RawHeap, Word, WordIndex};
pub use cheney_layout::map::*;

use super::table::{self, Found, Table, word_of_key};
use super::{Hasher, Vector, array, kind, text};
use crate::runtime::value::{ABSENT, Bits, NIL};
use crate::runtime::{Fault, Result, Runtime, Slot, Val};

/// The number of words from `LENGTH` on.
const COUNTS: usize = 4;

const MIN_CAPACITY: usize = 4;

/// The capacity of a table that can hold `room` entries.
#[inline(always)]
pub fn capacity_for(room: usize) -> Option<usize> {
    room.max(MIN_CAPACITY).checked_next_power_of_two()
}

/// The canonical form of a key, in which `0` and `-0` are the same. A NaN has none.
#[inline(always)]
pub fn canonical(key: Word) -> Option<Word> {
    match key.float() {
        number if number.is_nan() => (!key.is_number()).then_some(key),
        number => Some(Word((number + 0.0).to_bits())),
    }
}

/// A key in its canonical form, unless it is NaN or using it would cost fuel.
///
/// # Safety
/// The key is current.
#[inline(always)]
pub unsafe fn cheap_key(key: Word) -> Option<Word> {
    match key.object() {
        // SAFETY: the object is current, and its size is read only if it has one.
        Some(object) => unsafe {
            (!kind::is_compared_by_bytes(object.header()) || text::size(object).bytes < text::SHORT)
                .then_some(key)
        },
        None => canonical(key),
    }
}

/// Whether `other` is the same key as `key`. It makes no call.
///
/// # Safety
/// Both are current and canonical, and `key` is [cheap](cheap_key).
#[inline(always)]
unsafe fn is_same_cheap_key(key: Word, other: Word) -> bool {
    // SAFETY: both are current, and a cheap key that has bytes is short.
    other == key || unsafe { text::have_same_few_bytes(key, other) }
}

/// # Safety
/// The object is a current map.
#[inline(always)]
pub unsafe fn table_of(map: Object) -> Option<Table> {
    // SAFETY: that slot holds a table or `nil`.
    unsafe { (*map.word(TABLE)).object().map(|table| Table::new(table)) }
}

/// # Safety
/// The object is a current map, and the key is current and canonical.
#[inline(always)]
pub(super) unsafe fn find(
    map: Object,
    key: Word,
    hasher: &Hasher,
    heap: &RawHeap,
) -> Option<Found> {
    // SAFETY: the table of a current map is current, and so is the key.
    unsafe { table_of(map)?.find(key, hasher.known(heap, key)?) }
}

/// The value for a key, or `missing` if the map lacks it. It gives `ABSENT` if the key is not
/// [cheap](cheap_key).
///
/// # Safety
/// The object is a current map, and the key is current.
#[inline(always)]
pub unsafe fn get(map: Object, [key, missing]: [Word; 2], hasher: &Hasher, heap: &RawHeap) -> Word {
    // SAFETY: the table of a current map is current, and so is the key.
    unsafe {
        let Some(key) = cheap_key(key) else { return ABSENT };
        let Some(table) = table_of(map) else { return missing };
        // Mostly the first entry that has the key's hash is the right one. That case needs few
        // registers, so the rest is a function of its own.
        if let Some(hash) = hasher.at_hand(key) {
            match table.search(hash, |_| true) {
                None => return missing,
                Some(found) if is_same_cheap_key(key, found.key()) => return found.value(),
                Some(_) => {}
            }
        }
        get_by_comparing(map, key, missing, hasher, heap)
    }
}

/// The rest of [`get`], for a key whose hash is unknown or is shared. The function is `extern` so
/// that it can't unwind, which lets a helper end by jumping to it.
///
/// # Safety
/// As for [`find`].
#[inline(never)]
unsafe extern "C" fn get_by_comparing(
    map: Object,
    key: Word,
    missing: Word,
    hasher: &Hasher,
    heap: &RawHeap,
) -> Word {
    // SAFETY: the map and the key are current, and so is the entry that is found.
    unsafe { find(map, key, hasher, heap).map_or(missing, |found| found.value()) }
}

/// A key is new, and making room for it would take a collection.
pub struct Full;

/// Replaces the value for a key, or adds the key. To grow the map, it leaves `reserved` bytes.
///
/// # Safety
/// The object is a current map, the key and the value are current, and the key is canonical.
#[inline(always)]
pub unsafe fn put(
    map: Object,
    [key, value]: [Word; 2],
    hasher: &mut Hasher,
    heap: &mut RawHeap,
    reserved: usize,
) -> std::result::Result<(), Full> {
    // SAFETY: the map, the key and the value are current, `found` is an entry of the map's table,
    // and a key whose hash no entry has is new.
    unsafe {
        // As in `get`, the cases that need few registers come first.
        if let Some(table) = table_of(map)
            && let Some(hash) = hasher.at_hand(key)
        {
            match table.search(hash, |_| true) {
                None if !is_full(map) => {
                    add(map, [key, value], hash, heap);
                    return Ok(());
                }
                Some(found) if found.key() == key => {
                    found.set_value(heap, value);
                    return Ok(());
                }
                _ => {}
            }
        }
        put_by_comparing(map, key, value, hasher, heap, reserved)
    }
}

/// The rest of [`put`].
///
/// # Safety
/// As for [`put`].
#[inline(never)]
unsafe fn put_by_comparing(
    map: Object,
    key: Word,
    value: Word,
    hasher: &mut Hasher,
    heap: &mut RawHeap,
    reserved: usize,
) -> std::result::Result<(), Full> {
    // SAFETY: the map, the key and the value are current, and `found` is an entry of the map's
    // table.
    unsafe {
        let hash = hasher.assign(heap, key);
        if let Some(table) = table_of(map)
            && let Some(found) = table.find(key, hash)
        {
            found.set_value(heap, value);
            return Ok(());
        }
        if is_full(map) {
            try_grow(map, hasher, heap, reserved).ok_or(Full)?;
        }
        add(map, [key, value], hash, heap);
    }
    Ok(())
}

/// Whether a map's table has no unused entry.
///
/// # Safety
/// The object is a current map.
#[inline(always)]
pub(super) unsafe fn is_full(map: Object) -> bool {
    // SAFETY: a current map has these words, and its table is current.
    unsafe { map.get(USED).count() == table_of(map).map_or(0, Table::capacity) }
}

/// The layout of the table to which a full map of `length` entries moves.
#[inline(always)]
fn grown_layout(length: usize) -> Option<Layout> {
    table::layout(capacity_for(length + length / 2 + 1)?)
}

/// # Safety
/// The object is a current map that is full.
#[inline(always)]
unsafe fn try_grow(
    map: Object,
    hasher: &mut Hasher,
    heap: &mut RawHeap,
    reserved: usize,
) -> Option<()> {
    // SAFETY: the map is current and full, so one that has used `length` entries has no gaps.
    unsafe {
        // With a constant size, filling and copying a table take no loop and no call.
        match (map.get(LENGTH).count(), map.get(USED).count()) {
            (0, 0) => try_grow_small::<0>(map, heap, reserved),
            (4, 4) => try_grow_small::<4>(map, heap, reserved),
            (8, 8) => try_grow_small::<8>(map, heap, reserved),
            (length, _) => {
                let new = array::try_allocate(heap, grown_layout(length)?, reserved)?;
                adopt_table(map, new, hasher, heap);
                Some(())
            }
        }
    }
}

/// Moves a map's entries and their tags to a larger table that is still small.
///
/// # Safety
/// The object is a current map that has used `ENTRIES` entries, and removed none.
#[inline(always)]
unsafe fn try_grow_small<const ENTRIES: usize>(
    map: Object,
    heap: &mut RawHeap,
    reserved: usize,
) -> Option<()> {
    let layout = grown_layout(ENTRIES)?;
    let new = array::try_allocate(heap, layout, reserved)?;
    // SAFETY: both tables are small and have those entries, and the new one needs no barrier.
    unsafe {
        if let Some(old) = table_of(map) {
            let slots = ENTRIES * table::ENTRY_SLOTS;
            new.word(word_of_key(0)).copy_from_nonoverlapping(old.key(0), slots);
            new.word(layout.first_raw()).cast::<Vector>().write_unaligned(old.tags());
        }
        heap.store(map, TABLE, new.reference());
    }
    Some(())
}

/// Moves a map's live entries to a new table.
///
/// # Safety
/// The map is current, and the table has just been made with room for those entries.
#[inline(never)]
unsafe fn adopt_table(map: Object, new: Fresh, hasher: &mut Hasher, heap: &mut RawHeap) {
    // SAFETY: the old table has the entries that are used, and the new one needs no barrier.
    unsafe {
        let positions = map.get(FIRST_LIVE).count()..map.get(USED).count();
        let (table, mut used) = (Table::new(new.object()), 0);
        if let Some(old) = table_of(map) {
            for key in positions.map(|entry| old.key(entry)).filter(|&key| *key != ABSENT) {
                table.index(heap, used, hasher.assign(heap, *key));
                new.word(word_of_key(used)).copy_from_nonoverlapping(key, table::ENTRY_SLOTS);
                used += 1;
            }
        }
        heap.store(map, TABLE, new.reference());
        if used != map.get(USED).count() {
            let counts = heap.edit(map, LENGTH, COUNTS);
            counts.set(USED, Word::from_count(used));
            counts.set(FIRST_LIVE, Word::from_count(0));
            counts.set(ADDITIONS, next_count(map));
        }
    }
}

/// The map's count of additions plus one, wrapped so that it can't be mistaken for a reference.
///
/// # Safety
/// The object is a current map.
#[inline(always)]
unsafe fn next_count(map: Object) -> Word {
    // SAFETY: a map has that word.
    Word((unsafe { map.get(ADDITIONS) }.0 + 1) % (1 << 48))
}

/// Adds a key that the map lacks.
///
/// # Safety
/// The object is a current map that is not full. The key and the value are current, the key is
/// canonical, and `hash` is its hash.
#[inline(always)]
pub(super) unsafe fn add(map: Object, [key, value]: [Word; 2], hash: u32, heap: &mut RawHeap) {
    // SAFETY: a map that is not full has a table. Its next entry has never been used, so it has no
    // bucket.
    unsafe {
        let (entry, table) = (map.get(USED).count(), Table::new(array::follow(map, TABLE)));
        table.index(heap, entry, hash);
        heap.store(table.object(), word_of_key(entry), key);
        heap.store(table.object(), table::word_of_value(entry), value);
        let counts = heap.edit(map, LENGTH, COUNTS);
        counts.set(USED, Word::from_count(entry + 1));
        counts.set(LENGTH, Word(map.get(LENGTH).0 + 1));
        counts.set(ADDITIONS, next_count(map));
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Map<'m> {
    val: Val<'m>,
    object: Object,
}

impl<'m> Map<'m> {
    #[inline(always)]
    fn count(self, word: WordIndex) -> usize {
        // SAFETY: a `Map` is current, and each caller names one of its words.
        unsafe { self.object.get(word) }.count()
    }

    #[inline]
    pub fn len(self) -> usize {
        self.count(LENGTH)
    }

    /// The positions of the entries, some of which may have been removed. Iterating over the map
    /// takes time in proportion to this range.
    #[inline]
    pub fn positions(self) -> std::ops::Range<usize> {
        self.count(FIRST_LIVE)..self.count(USED)
    }

    /// The key and the value at a position, unless they have been removed.
    #[inline]
    pub fn entry(self, position: usize) -> Option<(Val<'m>, Val<'m>)> {
        // SAFETY: the map is current, and its table has the entries that are used.
        unsafe {
            let key = table_of(self.object).filter(|_| position < self.count(USED))?.key(position);
            (*key != ABSENT)
                .then(|| (self.val.realm().val(*key), self.val.realm().val(*key.add(1))))
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (Val<'m>, Val<'m>)> {
        self.positions().filter_map(move |position| self.entry(position))
    }

    /// Changes whenever a key is added.
    pub(crate) fn additions(self) -> Word {
        self.val.part_at(ADDITIONS).word()
    }
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub fn as_map(self) -> Option<Map<'m>> {
        self.object_with(kind::MAP).map(|object| Map { val: self, object })
    }
}

/// These panic unless their slots hold maps. They pay the fuel for hashing and comparing long keys.
impl Runtime {
    #[inline(always)]
    pub fn map_at(&self, slot: Slot) -> Map<'_> {
        self.get(slot).as_map().expect("the slot was known to hold a map")
    }

    /// Pushes an empty map with room for `capacity` entries.
    pub fn map(&mut self, capacity: usize) -> Result<Slot> {
        let fresh = self.allocate(Layout::short(kind::MAP))?;
        // SAFETY: the map was just made with these slots.
        let map = unsafe {
            (0..COUNTS).for_each(|count| fresh.set(LENGTH + count, Word::from_count(0)));
            self.realm.stack.push(fresh.reference())
        };
        if capacity > 0 {
            self.rebuild_table(map, capacity_for(capacity).and_then(table::layout))?;
        }
        Ok(map)
    }

    /// The canonical form of the key in a slot. It pays to hash and compare the key.
    #[inline]
    fn paid_key(&mut self, key: Slot) -> Result<Word> {
        if let Some(bytes) = self.get(key).compared_bytes().filter(|&bytes| bytes >= text::SHORT) {
            self.spend_on_bytes(bytes)?;
        }
        canonical(self.word(key)).ok_or_else(|| Fault::runtime("A map key can't be NaN."))
    }

    #[inline]
    fn find_key(&mut self, map: Slot, key: Slot) -> Result<Option<Found>> {
        let key = self.paid_key(key)?;
        // SAFETY: both come from roots.
        Ok(unsafe { find(self.map_at(map).object, key, &self.hasher, &self.heap) })
    }

    /// Pushes the value for a key, if there is one.
    #[inline]
    pub fn map_get(&mut self, map: Slot, key: Slot) -> Result<Option<Slot>> {
        // SAFETY: what was found is in a current table.
        Ok(self.find_key(map, key)?.map(|found| unsafe { self.realm.stack.push(found.value()) }))
    }

    pub fn map_set(&mut self, map: Slot, key: Slot, value: Slot) -> Result<()> {
        self.paid_key(key)?;
        loop {
            let Map { object, .. } = self.map_at(map);
            let entry = [canonical(self.word(key)).unwrap_or(NIL), self.word(value)];
            // SAFETY: all three come from roots.
            if unsafe { put(object, entry, &mut self.hasher, &mut self.heap, 0) }.is_ok() {
                return Ok(());
            }
            self.map_make_room(map)?;
        }
    }

    /// Makes sure that a key can be added.
    pub(crate) fn map_make_room(&mut self, map: Slot) -> Result<()> {
        let before = self.map_at(map);
        // SAFETY: the map comes from a root.
        if unsafe { is_full(before.object) } {
            self.rebuild_table(map, grown_layout(before.len()))
        } else {
            Ok(())
        }
    }

    /// Moves the live entries to a new table, whose layout has room for them.
    fn rebuild_table(&mut self, map: Slot, layout: Option<Layout>) -> Result<()> {
        let new = self.allocate_sized(layout)?;
        // SAFETY: the map comes from a root, and each caller leaves room for its entries.
        unsafe { adopt_table(self.map_at(map).object, new, &mut self.hasher, &mut self.heap) };
        Ok(())
    }

    /// Takes a key out, and pushes the value that it had, if any.
    pub fn map_remove(&mut self, map: Slot, key: Slot) -> Result<Option<Slot>> {
        let Some(found) = self.find_key(map, key)? else { return Ok(None) };
        // SAFETY: what was found is in the map's table, and nothing stored here is a reference.
        unsafe {
            let value = self.realm.stack.push(found.value());
            found.remove(&mut self.heap);
            let map = self.map_at(map);
            // Skipping removed entries here lets a map that is used as a queue find its first key
            // at once.
            let first = map.positions().find(|&position| map.entry(position).is_some());
            let (first, length) = (first.unwrap_or(map.positions().end), map.len() - 1);
            let counts = self.heap.edit(map.object, LENGTH, COUNTS);
            counts.set(LENGTH, Word::from_count(length));
            counts.set(FIRST_LIVE, Word::from_count(first));
            Ok(Some(value))
        }
    }

    pub fn map_clear(&mut self, map: Slot) {
        let Map { object, .. } = self.map_at(map);
        // SAFETY: a map has these slots, and nothing stored here is a reference.
        unsafe {
            let edit = self.heap.edit(object, TABLE, 1 + COUNTS);
            edit.set(TABLE, NIL);
            for word in [LENGTH, USED, FIRST_LIVE] {
                edit.set(word, Word::from_count(0));
            }
        }
    }
}
