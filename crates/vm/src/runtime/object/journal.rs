//! Journals: copies of objects' contents, from which a failed reload restores them.

use cheney_gc::Collection;
use cheney_gc::raw::{Header, Object, WORD, Word};

use super::array::{self, FIRST};
use crate::runtime::{Result, Runtime, Slot, Val};

/// Every descriptor that was alive when the journal was opened must be kept alive until it is
/// closed.
pub(crate) struct Journal {
    /// An array that holds each object, followed by the contents of its slots.
    slots: Slot,
    headers: Vec<Header>,
    /// The objects' raw words, one after another.
    raw: Vec<Word>,
    charged: usize,
}

impl Runtime {
    /// Every object. Unless the heap has just been collected, some may be dead, and the values in
    /// their slots must not be looked at.
    pub(super) fn objects(&self) -> impl Iterator<Item = (Object, Val<'_>)> {
        // SAFETY: the heap gives current objects, and is borrowed.
        self.heap.objects().map(|it| (it, unsafe { self.realm.val(Word::reference(it)) }))
    }

    /// Copies the objects that `is_chosen` accepts. This pushes a slot, which must outlive the
    /// journal.
    pub(crate) fn open_journal(&mut self, is_chosen: impl Fn(Val) -> bool) -> Result<Journal> {
        let (mut count, mut slots, mut raw) = (0, 0, 0);
        for (object, _) in self.objects().filter(|&(_, value)| is_chosen(value)) {
            // SAFETY: the object is current.
            let layout = unsafe { object.layout() };
            count += 1;
            slots += 1 + layout.slots();
            raw += layout.words() - layout.first_raw().0;
        }
        let slots = self.push_object(array::layout(slots))?;
        let charged = count * (size_of::<Header>() + size_of::<Object>()) + raw * WORD;
        self.charge(charged)?;
        let (headers, raw) = (Vec::with_capacity(count), Vec::with_capacity(raw));
        let mut journal = Journal { slots, headers, raw, charged };

        // Nothing else has been allocated since the count, so the array has room for the survivors.
        self.collect(Collection::Major);
        let array = self.word(slots).object().expect("it was pushed above");
        let chosen = self.objects().filter(|&(it, value)| it != array && is_chosen(value));
        let mut next = FIRST;
        for object in Vec::from_iter(chosen.map(|(object, _)| object)) {
            // SAFETY: nothing collects here, and the array's room is checked.
            unsafe {
                let layout = object.layout();
                assert!(array.layout().has_slot_at(next + layout.slots()));
                self.heap.store(array, next, Word::reference(object));
                self.heap.copy_slots(
                    (object, layout.first_slot()),
                    (array, next + 1),
                    layout.slots(),
                );
                let raw = layout.words() - layout.first_raw().0;
                journal.raw.extend((0..raw).map(|index| object.get(layout.first_raw() + index)));
                journal.headers.push(layout.header());
                next = next + 1 + layout.slots();
            }
        }
        Ok(journal)
    }

    /// Restores the journal's objects to the contents that it recorded.
    pub(crate) fn undo(&mut self, journal: &Journal) {
        let array = self.word(journal.slots).object().expect("the slot has outlived the journal");
        let (mut next, mut raw) = (FIRST, journal.raw.iter());
        for &header in &journal.headers {
            // SAFETY: an object never changes its size, so this retraces `open_journal`. Each gets
            // back a header and contents that belonged together, whose descriptors are alive.
            unsafe {
                let object = array.get(next).object().expect("an object was saved here");
                self.heap.set_header(object, header);
                let layout = object.layout();
                self.heap.copy_slots(
                    (array, next + 1),
                    (object, layout.first_slot()),
                    layout.slots(),
                );
                let count = layout.words() - layout.first_raw().0;
                let edit = self.heap.edit(object, layout.first_raw(), count);
                for (index, &word) in raw.by_ref().take(count).enumerate() {
                    edit.set(layout.first_raw() + index, word);
                }
                next = next + 1 + layout.slots();
            }
        }
    }

    pub(crate) fn close_journal(&mut self, journal: Journal) {
        self.get(self.nil()).store(journal.slots);
        self.refund(journal.charged);
    }
}
