//! Weak references, and objects whose death the client wants to hear of.
//!
//! Both are on one list that is gone through once copying is over, when a broken heart tells that an
//! object lived. The list has its old entries first, so a minor collection can skip them.

use super::large::LargeSpace;
use super::space::Region;
use super::{Client, Descriptor, Fresh, Layout, Object, RawHeap, WORD, Word};
use crate::{Collection, OutOfMemory};

/// The word of a weak reference that holds its target. It is raw, so the collector passes it by.
pub(super) const TARGET: usize = 2;

/// What each entry is charged, allowing for its list's spare room.
const ENTRY_COST: usize = 2 * size_of::<(Object, Role)>();

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    /// A weak reference, and what its target becomes when it dies.
    Weak { cleared: Word },
    /// An object that the client watches.
    Watched { token: u32 },
}

/// The objects that need attention after a collection.
#[derive(Clone, Debug, Default)]
pub(super) struct Watchlist {
    pub(super) entries: Vec<(Object, Role)>,
    /// How many entries were there at the last collection.
    old: usize,
}

impl Watchlist {
    /// Updates or drops each entry that the collection concerns, and gives the bytes released.
    ///
    /// # Safety
    /// Copying is over, and from-space and the large objects are as it left them.
    pub(super) unsafe fn sweep(
        &mut self,
        kind: Collection,
        condemned: Region,
        large: &LargeSpace,
        client: &mut dyn Client,
    ) -> usize {
        // SAFETY: the entries, and the targets of those that live, were current before the flip.
        let survivor = |object: Object| unsafe {
            if !condemned.is_target_of(Word::reference(object)) {
                return Some(object);
            }
            let stays = || (object.is_large() && large.is_reached(object)).then_some(object);
            object.broken_heart().or_else(stays)
        };
        // A weak reference is younger than its target, so an old one has an old target.
        let first = if kind == Collection::Minor { self.old } else { 0 };
        let mut kept = first;
        for index in first..self.entries.len() {
            let (object, role) = self.entries[index];
            let Some(object) = survivor(object) else {
                if let Role::Watched { token } = role {
                    client.died(token);
                }
                continue;
            };
            if let Role::Weak { cleared } = role {
                // SAFETY: `make_weak` checked that the object has this word.
                let target = unsafe { &mut *object.place(TARGET) };
                if let Some(before) = target.object() {
                    *target = survivor(before).map_or(cleared, Word::reference);
                }
            }
            self.entries[kept] = (object, role);
            kept += 1;
        }
        let released = (self.entries.len() - kept) * ENTRY_COST;
        self.entries.truncate(kept);
        self.entries.shrink_to(2 * kept + 16);
        self.old = kept;
        released
    }
}

impl RawHeap {
    /// The layout of a weak reference.
    pub fn weak_layout(descriptor: Descriptor) -> Layout {
        Layout::long(descriptor, 0, WORD).expect("one word is not too large")
    }

    /// Makes room for one call of [`RawHeap::make_weak`] or [`RawHeap::watch`]. It may collect,
    /// so call it before allocating their object.
    pub fn reserve_watch(&mut self, client: &mut dyn Client) -> Result<(), OutOfMemory> {
        self.charge(ENTRY_COST, client)?;
        let reserved = self.watchlist.entries.try_reserve(1);
        reserved.map_err(|_| OutOfMemory::System).inspect_err(|_| self.refund(ENTRY_COST))
    }

    /// Gives up the room that [`RawHeap::reserve_watch`] made.
    pub fn cancel_watch(&mut self) {
        self.refund(ENTRY_COST);
    }

    /// Makes an object a weak reference, whose target becomes `cleared` when it dies.
    ///
    /// # Safety
    /// The object was just allocated with [`RawHeap::weak_layout`], the target is current, and
    /// `cleared` is no reference.
    pub unsafe fn make_weak(&mut self, fresh: Fresh, target: Word, cleared: Word) {
        let object = fresh.object();
        // SAFETY: that layout has this word.
        unsafe {
            debug_assert_eq!(object.layout(), RawHeap::weak_layout(object.header().descriptor()));
            object.place(TARGET).write(target);
        }
        self.watchlist.entries.push((object, Role::Weak { cleared }));
    }

    /// # Safety
    /// The object is current, and a weak reference.
    pub unsafe fn weak_target(&self, object: Object) -> Word {
        // SAFETY: a weak reference has this word.
        unsafe { *object.place(TARGET) }
    }

    /// Has [`Client::died`] called once, after the collection that finds the object dead.
    ///
    /// # Safety
    /// The object is current.
    pub unsafe fn watch(&mut self, object: Object, token: u32) {
        self.watchlist.entries.push((object, Role::Watched { token }));
    }
}
