//! Maps, which keep their keys in the order of insertion.
//!
//! ```text
//! header | table or nil | length | entries used | first live entry | keys ever added
//! ```
//!
//! Entries move only when a key is added, so removing keys does not disturb an iteration, and the
//! last word lets an iteration notice an addition.

use cheney_gc::raw::{Layout, Object, Word};

use super::table::{self, Found, Table};
use super::{Hasher, kind, text};
use crate::machine::value::{ABSENT, Bits, NIL};
use crate::machine::{Fault, Machine, Result, Slot, Val};
use cheney_gc::raw::RawHeap;

const TABLE: usize = 1;
pub const LENGTH: usize = 2;
pub const USED: usize = 3;
pub const FIRST_LIVE: usize = 4;
pub const ADDITIONS: usize = 5;

const LEAST_CAPACITY: usize = 4;

/// The one form of a key, which makes `0` and `-0` the same. A NaN has none.
#[inline(always)]
pub fn canonical(key: Word) -> Option<Word> {
    match key.float() {
        number if number.is_nan() => (!key.is_number()).then_some(key),
        number => Some(Word((number + 0.0).to_bits())),
    }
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
pub unsafe fn find(map: Object, key: Word, hasher: &Hasher) -> Option<Found> {
    // SAFETY: as the caller promises.
    unsafe { table_of(map)?.find(key, hasher) }
}

/// Adds a key that the map lacks, unless its table is full.
///
/// # Safety
/// The object is a current map, the key and the value are current, and the key is canonical.
#[inline(always)]
pub unsafe fn add(
    map: Object,
    [key, value]: [Word; 2],
    hasher: &mut Hasher,
    heap: &mut RawHeap,
) -> Option<()> {
    // SAFETY: as the caller promises; and the entry is checked to be within the table.
    unsafe {
        let entry = (*map.word(USED)).count();
        let table = table_of(map).filter(|table| entry < table.capacity())?;
        table.index(entry, hasher.assign(key));
        heap.store(table.key(entry), key);
        heap.store(table.key(entry).add(1), value);
        (*map.word(USED)).0 += 1;
        (*map.word(LENGTH)).0 += 1;
        *map.word(ADDITIONS) = Word(((*map.word(ADDITIONS)).0 + 1) % (1 << 48));
    }
    Some(())
}

#[derive(Clone, Copy)]
pub(crate) struct Map<'m> {
    val: Val<'m>,
    object: Object,
}

impl<'m> Map<'m> {
    #[inline(always)]
    fn count(self, word: usize) -> usize {
        self.val.part(word - 1).word.count()
    }

    #[inline]
    pub fn len(self) -> usize {
        self.count(LENGTH)
    }

    /// The positions of its entries, some of which may have been removed. Going through the map
    /// costs as much as this is long.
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
            (*key != ABSENT).then(|| (self.val.roots.val(*key), self.val.roots.val(*key.add(1))))
        }
    }

    #[cfg(feature = "serde")]
    pub fn iter(self) -> impl Iterator<Item = (Val<'m>, Val<'m>)> {
        self.positions().filter_map(move |position| self.entry(position))
    }

    /// Changes whenever a key is added.
    pub(in crate::machine) fn additions(self) -> Word {
        self.val.part(ADDITIONS - 1).word
    }
}

impl<'m> Val<'m> {
    #[inline(always)]
    pub fn as_map(self) -> Option<Map<'m>> {
        self.object_with(kind::MAP).map(|object| Map { val: self, object })
    }
}

/// These take slots that must hold maps. They pay for hashing and comparing long keys.
impl Machine {
    #[inline(always)]
    pub fn map_at(&self, slot: Slot) -> Map<'_> {
        self.get(slot).as_map().expect("the slot was known to hold a map")
    }

    /// Pushes an empty map with room for so many entries.
    pub fn map(&mut self, capacity: usize) -> Result<Slot> {
        let object = self.allocate(Layout::short(kind::MAP))?;
        // SAFETY: the map was just made with these slots.
        let map = unsafe {
            (LENGTH..=ADDITIONS).for_each(|word| object.word(word).write(Word::from_count(0)));
            self.roots.stack.push(Word::reference(object))
        };
        if capacity > 0 {
            self.rebuild_table(map, capacity)?;
        }
        Ok(map)
    }

    #[inline]
    fn find_key(&mut self, map: Slot, key: Slot) -> Result<Option<Found>> {
        if let Some(text) = self.get(key).as_text().filter(|key| key.size().bytes >= text::SHORT) {
            self.spend_on_bytes(text.size().bytes)?;
        }
        let key =
            canonical(self.word(key)).ok_or_else(|| Fault::runtime("A map key can't be NaN."))?;
        // SAFETY: both come from roots.
        Ok(unsafe { find(self.map_at(map).object, key, &self.hasher) })
    }

    /// Pushes the value for a key, if there is one.
    #[inline]
    pub fn map_get(&mut self, map: Slot, key: Slot) -> Result<Option<Slot>> {
        // SAFETY: what was found is in a current table.
        Ok(self.find_key(map, key)?.map(|found| unsafe { self.roots.stack.push(*found.value()) }))
    }

    pub fn map_set(&mut self, map: Slot, key: Slot, value: Slot) -> Result<()> {
        if let Some(found) = self.find_key(map, key)? {
            let value = self.word(value);
            // SAFETY: what was found is in a current table, and the value comes from a root.
            unsafe { self.heap.store(found.value(), value) };
            return Ok(());
        }
        loop {
            let Map { object, .. } = self.map_at(map);
            let entry = [canonical(self.word(key)).unwrap_or(NIL), self.word(value)];
            // SAFETY: all three come from roots.
            if unsafe { add(object, entry, &mut self.hasher, &mut self.heap) }.is_some() {
                return Ok(());
            }
            let length = self.map_at(map).len();
            self.rebuild_table(map, length + length / 2 + 1)?;
        }
    }

    /// Moves the live entries to a new table with room for so many.
    fn rebuild_table(&mut self, map: Slot, room: usize) -> Result<()> {
        let capacity = room.max(LEAST_CAPACITY).checked_next_power_of_two();
        let new = self.allocate_sized(capacity.and_then(table::layout))?;
        let before = self.map_at(map);
        let (object, positions) = (before.object, before.positions());
        // SAFETY: the new table has room for the live entries, and needs no barrier yet.
        unsafe {
            let (table, mut used) = (Table::new(new), 0);
            if let Some(old) = table_of(object) {
                for key in positions.map(|entry| old.key(entry)).filter(|&key| *key != ABSENT) {
                    table.index(used, self.hasher.assign(*key));
                    table.key(used).copy_from_nonoverlapping(key, 2);
                    used += 1;
                }
            }
            self.store(object, TABLE, Word::reference(new));
            object.word(USED).write(Word::from_count(used));
            object.word(FIRST_LIVE).write(Word::from_count(0));
        }
        Ok(())
    }

    /// Takes a key out, and pushes the value that it had, if any.
    pub fn map_remove(&mut self, map: Slot, key: Slot) -> Result<Option<Slot>> {
        let Some(found) = self.find_key(map, key)? else { return Ok(None) };
        let map = self.map_at(map);
        // SAFETY: what was found is in the map's table, and nothing stored here is a reference.
        unsafe {
            found.free_bucket();
            found.key.write(ABSENT);
            (*map.object.word(LENGTH)).0 -= 1;
            // So that a map which is used as a queue finds its first key at once.
            let first = map.positions().find(|&position| map.entry(position).is_some());
            map.object
                .word(FIRST_LIVE)
                .write(Word::from_count(first.unwrap_or(map.positions().end)));
            Ok(Some(self.roots.stack.push(found.value().replace(NIL))))
        }
    }

    pub fn map_clear(&mut self, map: Slot) {
        let Map { object, .. } = self.map_at(map);
        // SAFETY: a map has these slots, and nothing stored here is a reference.
        unsafe {
            object.word(TABLE).write(NIL);
            (LENGTH..=FIRST_LIVE).for_each(|word| object.word(word).write(Word::from_count(0)));
        }
    }
}
