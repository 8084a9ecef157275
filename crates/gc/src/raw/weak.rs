//! Weak references, and objects whose death the client wants to hear of.
//!
//! Both are on one list that is gone through once copying is over, when a broken heart tells that an
//! object lived. The list has its old entries first, so a minor collection can skip them.
//!
//! A cycle goes through the list in steps, after its flip. Until then a weak reference may name an
//! original, so reading one looks for the replica.

use std::ops::Range;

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
    /// After a cycle's flip, what lies between the entries that have been swept and the rest.
    gap: Option<Range<usize>>,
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
        let mut gap = first..first;
        // SAFETY: as the caller promises.
        unsafe { self.sweep_some(&mut gap, survivor, client, || true) };
        self.close(gap) * ENTRY_COST
    }

    /// Goes through the entries after a gap, and moves those that live to before it.
    ///
    /// # Safety
    /// `survivor` gives the current address of an entry or a target, unless it has died.
    unsafe fn sweep_some(
        &mut self,
        gap: &mut Range<usize>,
        survivor: impl Fn(Object) -> Option<Object>,
        client: &mut dyn Client,
        mut may_go_on: impl FnMut() -> bool,
    ) {
        while gap.end < self.entries.len() && may_go_on() {
            let (object, role) = self.entries[gap.end];
            gap.end += 1;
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
            self.entries[gap.start] = (object, role);
            gap.start += 1;
        }
    }

    /// Drops a gap that has reached the end, and gives its length.
    fn close(&mut self, gap: Range<usize>) -> usize {
        self.entries.truncate(gap.start);
        self.entries.shrink_to(2 * gap.start + 16);
        self.old = gap.start;
        gap.len()
    }

    /// At a cycle's flip, which leaves every entry stale.
    pub(super) fn start_sweep(&mut self) {
        self.gap = Some(0..0);
        self.old = self.entries.len();
    }

    /// The entries that are known to be current.
    pub(super) fn settled(&self) -> &[(Object, Role)] {
        &self.entries[..self.gap.as_ref().map_or(self.entries.len(), |gap| gap.start)]
    }
}

impl RawHeap {
    /// While a cycle sweeps: where an object is now, unless it died at the flip.
    ///
    /// # Safety
    /// The object is current, or was so just before the flip.
    unsafe fn survivor_of_flip(&self, object: Object) -> Option<Object> {
        // SAFETY: from-space and the dead large objects are kept until the sweep is over.
        unsafe {
            let is_stale = self.spare.region().is_target_of(Word::reference(object))
                || object.is_large() && !self.large.is_alive(object);
            if is_stale { self.cycle.replicas.of(object) } else { Some(object) }
        }
    }

    /// Goes on with a cycle's sweep for as long as `may_go_on` says. Tells whether it is over.
    pub(super) fn sweep_watchlist_after_flip(
        &mut self,
        client: &mut dyn Client,
        may_go_on: impl FnMut() -> bool,
    ) -> bool {
        let mut list = std::mem::take(&mut self.watchlist);
        let mut gap = list.gap.take().expect("a cycle is sweeping");
        // SAFETY: each entry and target is current, or was so just before the flip.
        unsafe { list.sweep_some(&mut gap, |it| self.survivor_of_flip(it), client, may_go_on) };
        let is_over = gap.end == list.entries.len();
        if is_over {
            self.sizing.charged -= list.close(gap) * ENTRY_COST;
        } else {
            (list.old, list.gap) = (list.entries.len(), Some(gap));
        }
        self.watchlist = list;
        self.sizing.charged -= client.take_released();
        is_over
    }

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

    /// The target, which is current, or else `cleared`.
    ///
    /// # Safety
    /// The object is current, and was made a weak reference with the same `cleared`.
    pub unsafe fn weak_target(&self, object: Object, cleared: Word) -> Word {
        // SAFETY: a weak reference has this word, and only a sweep leaves it stale.
        unsafe {
            let target = *object.place(TARGET);
            match target.object().filter(|_| self.watchlist.gap.is_some()) {
                Some(before) => self.survivor_of_flip(before).map_or(cleared, Word::reference),
                None => target,
            }
        }
    }

    /// Has [`Client::died`] called once, after the collection that finds the object dead.
    ///
    /// # Safety
    /// The object is current.
    pub unsafe fn watch(&mut self, object: Object, token: u32) {
        self.watchlist.entries.push((object, Role::Watched { token }));
    }
}
