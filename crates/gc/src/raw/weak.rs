//! Weak references and finalisation.
//!
//! Weak references and finalisable objects are on one *weak list*. It is swept once copying is
//! over, when a broken heart shows that an object survived. Old entries come first, so that a minor
//! collection can skip them.
//!
//! A cycle sweeps the list in steps, after its flip. Until the sweep ends, a weak reference may
//! point to an original, so reading one looks for the replica.

use std::ops::Range;

use super::large::LargeSpace;
use super::space::Region;
use super::{Client, Descriptor, Fresh, Layout, Object, RawHeap, WORD, Word};
use crate::{Collection, OutOfMemory};

/// The word of a weak reference that holds its target. It is raw, so tracing skips it.
pub(super) const TARGET: usize = 2;

/// What each entry is charged, allowing for its list's spare room.
const ENTRY_CHARGE: usize = 2 * size_of::<(Object, Role)>();

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    /// A weak reference. `cleared` replaces its target when the target dies.
    Weak { cleared: Word },
    /// An object whose death is reported to [`Client::finalise`] with `token`.
    Finalisable { token: u32 },
}

#[derive(Clone, Debug, Default)]
pub(super) struct WeakList {
    pub(super) entries: Vec<(Object, Role)>,
    /// How many entries were there at the last collection.
    old: usize,
    /// While a cycle sweeps, the unused entries between the swept ones and the unswept ones.
    gap: Option<Range<usize>>,
}

impl WeakList {
    /// Updates or drops each entry that the collection affects. Returns the charged bytes released.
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
        // SAFETY: from-space is intact, so `survivor` finds the current address of each object.
        unsafe { self.sweep_some(&mut gap, survivor, client, || true) };
        self.close(gap) * ENTRY_CHARGE
    }

    /// Sweeps the entries after `gap`, and moves the survivors to before it.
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
                if let Role::Finalisable { token } = role {
                    client.finalise(token);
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

    /// Drops a gap that has reached the end, and returns its length.
    fn close(&mut self, gap: Range<usize>) -> usize {
        self.entries.truncate(gap.start);
        self.entries.shrink_to(2 * gap.start + 16);
        self.old = gap.start;
        gap.len()
    }

    /// Starts a sweep at a cycle's flip, which leaves every entry stale.
    pub(super) fn start_sweep(&mut self) {
        self.gap = Some(0..0);
        self.old = self.entries.len();
    }

    /// The entries that are known to be current.
    pub(super) fn current_entries(&self) -> &[(Object, Role)] {
        &self.entries[..self.gap.as_ref().map_or(self.entries.len(), |gap| gap.start)]
    }
}

impl RawHeap {
    /// While a cycle sweeps, the current address of `object`, or `None` if it died at the flip.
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

    /// Continues a cycle's sweep while `may_go_on` returns true. Returns whether the sweep is over.
    pub(super) fn sweep_weak_list_after_flip(
        &mut self,
        client: &mut dyn Client,
        may_go_on: impl FnMut() -> bool,
    ) -> bool {
        let mut list = std::mem::take(&mut self.weak_list);
        let mut gap = list.gap.take().expect("a cycle is sweeping");
        // SAFETY: each entry and target is current, or was so just before the flip.
        unsafe {
            list.sweep_some(&mut gap, |object| self.survivor_of_flip(object), client, may_go_on)
        };
        let is_over = gap.end == list.entries.len();
        if is_over {
            self.sizing.charged -= list.close(gap) * ENTRY_CHARGE;
        } else {
            list.old = list.entries.len();
            list.gap = Some(gap);
        }
        self.weak_list = list;
        self.sizing.charged -= client.take_released();
        is_over
    }

    pub fn weak_layout(descriptor: Descriptor) -> Layout {
        Layout::long(descriptor, 0, WORD).expect("one word is not too large")
    }

    /// Makes room for one call of [`RawHeap::make_weak`] or [`RawHeap::register_finaliser`]. It may collect,
    /// so call it before allocating their object.
    pub fn reserve_weak_entry(&mut self, client: &mut dyn Client) -> Result<(), OutOfMemory> {
        self.charge(ENTRY_CHARGE, client)?;
        let reserved = self.weak_list.entries.try_reserve(1);
        reserved.map_err(|_| OutOfMemory::System).inspect_err(|_| self.refund(ENTRY_CHARGE))
    }

    /// Gives up the room that [`RawHeap::reserve_weak_entry`] made.
    pub fn cancel_weak_entry(&mut self) {
        self.refund(ENTRY_CHARGE);
    }

    /// Makes an object a weak reference, whose target becomes `cleared` when it dies.
    ///
    /// # Safety
    /// `fresh` was just allocated with [`RawHeap::weak_layout`], `target` is current, and `cleared`
    /// is not a reference.
    pub unsafe fn make_weak(&mut self, fresh: Fresh, target: Word, cleared: Word) {
        let object = fresh.object();
        // SAFETY: that layout has this word.
        unsafe {
            debug_assert_eq!(object.layout(), RawHeap::weak_layout(object.header().descriptor()));
            object.place(TARGET).write(target);
        }
        self.weak_list.entries.push((object, Role::Weak { cleared }));
    }

    /// A weak reference's target, which is current, or `cleared` if the target has died.
    ///
    /// # Safety
    /// The object is current, and was made a weak reference with the same `cleared`.
    pub unsafe fn weak_target(&self, object: Object, cleared: Word) -> Word {
        // SAFETY: a weak reference has this word, and only a sweep leaves it stale.
        unsafe {
            let target = *object.place(TARGET);
            match target.object().filter(|_| self.weak_list.gap.is_some()) {
                Some(before) => self.survivor_of_flip(before).map_or(cleared, Word::reference),
                None => target,
            }
        }
    }

    /// Registers `object` for finalisation: [`Client::finalise`] is called once when it is found dead.
    ///
    /// # Safety
    /// The object is current.
    pub unsafe fn register_finaliser(&mut self, object: Object, token: u32) {
        self.weak_list.entries.push((object, Role::Finalisable { token }));
    }
}
