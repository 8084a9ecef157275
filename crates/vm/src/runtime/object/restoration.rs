//! Access to objects' insides for saved states, whose reader makes objects first and fills them in
//! later.

use cheney_gc::raw::{Header, Layout, SlotIndex, WORD, Word};

use super::array::FIRST;
use super::class::CLASS_HEADERS;
use super::fiber::{self, Fiber, State};
use super::table::word_of_key;
use super::{bound, kind, list, map};
use crate::runtime::code::Ip;
use crate::runtime::descriptors::Entry;
use crate::runtime::value::{ABSENT, Bits};
use crate::runtime::{Result, Runtime, Slot, Val};

impl Val<'_> {
    /// The number of captures, if the value is a class. A reload doesn't change it.
    pub(crate) fn class_captures(self) -> Option<usize> {
        self.as_class().map(|_| self.slot_count() - CLASS_HEADERS)
    }
}

impl Runtime {
    /// Pushes a list of `length` `nil`s.
    #[inline]
    pub(crate) fn list_of_nils(&mut self, length: usize) -> Result<Slot> {
        let slot = self.list(length)?;
        let object = self.word(slot).object().expect("it is a list");
        // SAFETY: its array was just made with that many slots, which are `nil`.
        unsafe { self.heap.store_plain(object, list::LENGTH, Word::from_count(length)) };
        Ok(slot)
    }

    /// Pushes an instance of a reachable shape whose fields are all in its own slots.
    #[inline]
    pub(crate) fn push_instance_with(&mut self, header: Header) -> Result<Slot> {
        let shape = self.realm.descriptors.shape(header.descriptor());
        assert!(
            shape.header == header
                && shape.fields <= shape.capacity()
                && shape.dictionary_keys.is_none()
        );
        self.push_object(Some(Layout::short(header)))
    }

    /// Stores to a field of an instance that has no dictionary, by its position.
    #[inline]
    pub(crate) fn set_field_at(&mut self, instance: Slot, field: usize, value: Slot) {
        let shape = self.instance_at(instance).shape;
        assert!(field < shape.fields && shape.dictionary_keys.is_none());
        self.store_field(instance, shape.place(field), value);
    }

    /// Stores to a capture of a closure or a class, or to a slot of a box or a pending throw. No code
    /// may have read it yet.
    pub(crate) fn set_capture(&mut self, holder: Slot, index: usize, value: Slot) {
        let first = match (self.get(holder).entry(), self.get(holder).header()) {
            (Some(Entry::Class(_)), _) => CLASS_HEADERS,
            (Some(Entry::Function(_)), _) | (_, Some(kind::BOX | kind::PENDING)) => 0,
            _ => unreachable!("it was known to have captures"),
        };
        // SAFETY: a capture, a box and a pending throw may each hold any value.
        unsafe { self.set_part(holder, SlotIndex(first + index), value) }
    }

    /// Copies the bound method `source` over `target`.
    pub(crate) fn rebind(&mut self, target: Slot, source: Slot) {
        let [target, source] = [target, source]
            .map(|slot| self.get(slot).object_with(kind::BOUND).expect("it is a bound method"));
        for word in [bound::RECEIVER, bound::FUNCTION, bound::OWNER] {
            // SAFETY: both are current, and have these slots.
            unsafe { self.heap.store(target, word, source.get(word)) };
        }
    }

    /// Adds an entry to a map that has room for it, unless the key is there already or is NaN.
    #[inline]
    pub(crate) fn map_add_new(&mut self, holder: Slot, key: Slot, value: Slot) -> bool {
        let object = self.get(holder).object_with(kind::MAP).expect("it is a map");
        let Some(key) = map::canonical(self.word(key)) else { return false };
        let entry = [key, self.word(value)];
        // SAFETY: all three come from roots.
        unsafe {
            let is_new =
                !map::is_full(object) && map::find(object, key, &self.hasher, &self.heap).is_none();
            if is_new {
                map::add(object, entry, self.hasher.assign(&self.heap, key), &mut self.heap);
            }
            is_new
        }
    }

    /// Appends a removed entry to a map that has room for it, so that later entries keep their
    /// positions.
    pub(crate) fn map_add_gap(&mut self, holder: Slot) {
        let object = self.get(holder).object_with(kind::MAP).expect("it is a map");
        let positions = self.map_at(holder).positions();
        let after = Word::from_count(positions.end + 1);
        // SAFETY: the map is current, and its table is checked to have the entry.
        unsafe {
            let table = map::table_of(object).filter(|table| positions.end < table.capacity());
            let table = table.expect("the map has room").object();
            self.heap.store_plain(table, word_of_key(positions.end), ABSENT);
            self.heap.store_plain(object, map::USED, after);
            if positions.is_empty() {
                self.heap.store_plain(object, map::FIRST_LIVE, after);
            }
        }
    }

    /// Sets how many keys have ever been added to a map.
    #[inline]
    pub(crate) fn set_additions(&mut self, holder: Slot, additions: u64) {
        let object = self.get(holder).object_with(kind::MAP).expect("it is a map");
        // SAFETY: the map is current, and that count is only ever compared.
        unsafe { self.heap.store_plain(object, map::ADDITIONS, Word(additions % (1 << 48))) }
    }

    /// The return address of each of a suspended fiber's frames, outermost first.
    pub(crate) fn return_addresses_of(&self, fiber: Fiber) -> Vec<Ip> {
        // SAFETY: a `Fiber` is current, and its frames keep their code alive.
        unsafe { self.saved_addresses(fiber.object) }.collect()
    }

    /// Gives a fiber its frames. `slots` are indexes into the list `values`, and the innermost
    /// frame starts at `base`.
    ///
    /// # Safety
    /// The frames are ones that could have been saved from the stack in `state`.
    pub(crate) unsafe fn set_frames(
        &mut self,
        holder: Slot,
        state: State,
        values: Slot,
        slots: &[usize],
        addresses: &[Ip],
        base: usize,
    ) -> Result<()> {
        let layout = Layout::long(kind::FRAMES.descriptor(), slots.len(), addresses.len() * WORD);
        let frames = self.allocate_sized(layout)?;
        let (object, values) = (self.fiber_at(holder).object, self.list_at(values));
        let slots = slots.iter().map(|&index| values.get(index).expect("it is in range").word());
        let counts =
            [(fiber::SLOTS, slots.len()), (fiber::CALLS, addresses.len()), (fiber::BASE, base)];
        // SAFETY: the frames were just made with that many words, and are filled from current ones.
        unsafe {
            let words = slots.chain(addresses.iter().map(|ip| ip.word()));
            words.enumerate().for_each(|(index, word)| frames.set(FIRST + index, word));
            self.heap.store(object, fiber::FRAMES, frames.reference());
            self.heap.store_plain(object, fiber::STATE, state.word());
            for (word, count) in counts {
                self.heap.store_plain(object, word, Word::from_count(count));
            }
        }
        Ok(())
    }
}
