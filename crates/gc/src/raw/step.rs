//! One step of a cycle's copying: Cheney's loop, until the budget is spent.

use std::ops::Range;

use super::cheney::{Copier, PREFETCH_DISTANCE};
use super::from_space::FromSpace;
use super::log::Span;
use super::replica::{Originals, REFERENCE_COST};
use super::{Client, Descriptor, Marks, Object, RootHandle, RootTable, Tracer, WORD, Word, os};
use crate::{Collection, Event, Observer};

/// The budget that tracing a descriptor uses.
const DESCRIPTOR_COST: usize = 128;
/// The budget that finding a span's original and replica uses.
const SPAN_COST: usize = 3 * REFERENCE_COST;
/// How many spans ahead to start loading.
const SPANS_AHEAD: usize = 8;

/// The root handles that a cycle has traced. None is freed before the flip.
#[derive(Debug, Default)]
pub(super) struct TracedRoots {
    /// Those whose objects may have no replicas yet.
    grey: Vec<RootHandle>,
    /// Those that the program may change, which must be looked at again.
    writable: Vec<RootHandle>,
    /// Those that it can't, each with the word that it will hold after the flip.
    sealed: Vec<(RootHandle, Word)>,
}

/// Pushes `item` and returns true, unless the system has no memory for it.
fn try_push<T>(list: &mut Vec<T>, item: T) -> bool {
    list.try_reserve(1).map(|()| list.push(item)).is_ok()
}

/// A [`Copier`] that makes replicas, and the tables that lead it to more objects.
///
/// Its unsafe methods have the same requirement as [`Copier`]'s, and the nursery must be empty.
pub(super) struct Step<'a, O: ?Sized> {
    pub(super) copier: Copier<'a, Originals<'a>, O>,
    pub(super) marks: &'a mut Marks,
    pub(super) root_table: &'a mut RootTable,
    pub(super) traced: &'a mut TracedRoots,
    /// Whether this step has traced all the roots that can change again, to end the cycle.
    pub(super) has_retraced_roots: bool,
}

impl<O: Observer + ?Sized> Step<'_, O> {
    /// Works until the budget is spent, or returns true once all replicas are up to date.
    pub(super) unsafe fn run(&mut self, client: &mut dyn Client) -> bool {
        // SAFETY: the nursery is empty, so every reference is to an original or a replica, and
        // to-space has room for all the originals. `scan` runs only while there is a grey copy.
        unsafe {
            while !self.must_stop() {
                if let Some(span) = self.copier.from.dirty.pop() {
                    self.replay(span);
                } else if self.copier.scan < self.copier.free {
                    self.scan();
                } else if !self.follow_an_outside_edge(client) && !self.follow_roots(client) {
                    return !self.copier.from.has_failed;
                }
            }
        }
        false
    }

    fn must_stop(&self) -> bool {
        self.copier.from.must_stop(self.copier.scan, self.copier.free)
    }

    unsafe fn scan(&mut self) {
        // SAFETY: `run` calls this only while `scan` is below `free`, so a whole copy is there.
        unsafe {
            self.marks.mark(Object::at(self.copier.scan).header().descriptor());
            let marks = &*self.marks;
            self.copier.scan::<true>(|object| marks.is_marked(object.header().descriptor()));
        }
    }

    /// Copies a span from an original to its replica, or as much of it as the budget allows.
    unsafe fn replay(&mut self, span: Span) {
        let (object, words) = (span.object, span.words());
        // SAFETY: every dirty span is of an original that has a replica.
        unsafe { self.prefetch_spans() };
        let from = &mut self.copier.from;
        from.budget.spend(SPAN_COST);
        // The filling of a large replica will get to these words. Writing them now could fault in
        // pages all over it.
        // SAFETY: every dirty span is of a current object.
        if unsafe { from.replicas.filled(object) }.is_some_and(|filled| words.start > *filled) {
            from.budget.goal -= 2 * Span::work(words.len()) as isize;
            return;
        }
        // SAFETY: a span is of an original that has a replica, and lies within both.
        let reached = unsafe {
            let replica = from.replicas.of(object).expect("only objects with replicas are logged");
            self.copier.observer.observe(Event::Replay {
                object: object.address(),
                replica: replica.address(),
                first_word: words.start,
                words: words.len(),
            });
            self.copy_words(object, replica, words.clone())
        };
        let from = &mut self.copier.from;
        from.budget.goal -= 2 * Span::work(reached.min(words.end) - words.start) as isize;
        // SAFETY: the object is still current.
        if let Some(filled) = unsafe { from.replicas.filled(object) } {
            *filled = reached.max(*filled);
        }
        if reached < words.end {
            let rest = Span { first: reached as u32, count: (words.end - reached) as u32, object };
            from.has_failed |= !try_push(from.dirty, rest);
        }
    }

    /// Prefetches for later spans in two stages: the original of a distant span, and then the
    /// replica and the referents of a nearer span, whose original has been loaded by now.
    unsafe fn prefetch_spans(&self) {
        let from = &self.copier.from;
        let ahead = |count| from.dirty.len().checked_sub(count).map(|at| from.dirty[at]);
        if let Some(Span { object, first, .. }) = ahead(2 * SPANS_AHEAD) {
            os::prefetch(object.address());
            os::prefetch(object.place(first as usize).addr());
        }
        let Some(span) = ahead(SPANS_AHEAD) else { return };
        // SAFETY: a span lies within an original that has a replica. A raw word may look like a
        // reference, but a prefetch never faults.
        unsafe {
            if let Some(replica) = from.replicas.of(span.object) {
                os::prefetch(replica.place(span.first as usize).addr());
            }
            for index in span.words().take(4) {
                if let Some(target) = (*span.object.place(index)).object() {
                    os::prefetch(target.address());
                }
            }
        }
    }

    /// Copies at least one of `words`, and returns the index of the first word not copied.
    unsafe fn copy_words(&mut self, object: Object, replica: Object, words: Range<usize>) -> usize {
        // SAFETY: `words` lies within both objects. The original's slots are current, and refer
        // only to old or large objects, as the nursery is empty.
        unsafe {
            let layout = object.layout();
            if words.start == 0 {
                replica.set_header(layout.header());
                self.marks.mark(layout.header().descriptor());
            }
            let mut index = words.start.max(layout.first_slot().0);
            let slots_end = words.end.min(layout.first_raw().0);
            if index < slots_end {
                index = self.copier.replicate_slots(object, replica, index..slots_end);
                if self.copier.from.is_spent() {
                    return index;
                }
            }
            let budget = &mut self.copier.from.budget;
            let count = words.end.saturating_sub(index).min(budget.cost.max(0) as usize / WORD + 1);
            replica.place(index).copy_from_nonoverlapping(object.place(index), count);
            budget.spend(count * WORD);
            index + count
        }
    }

    /// Traces one pending descriptor, large object or root handle. Returns false if none is left.
    unsafe fn follow_an_outside_edge(&mut self, client: &mut dyn Client) -> bool {
        if let Some(descriptor) = self.marks.take_untraced() {
            self.copier.from.budget.spend(DESCRIPTOR_COST);
            client.trace_descriptor(descriptor, self);
        } else if let Some(object) = self.copier.from.large.take_grey() {
            // SAFETY: a grey large object is current, or is a replica whose header is written.
            self.marks.mark(unsafe { object.header() }.descriptor());
            self.copier.from.budget.spend(REFERENCE_COST);
        } else if let Some(root) = self.traced.grey.pop() {
            let mut word = self.root_table.get(root);
            // SAFETY: every root handle holds a current word. This forwards a copy of that word, as
            // the handle itself changes only at the flip.
            unsafe { self.copier.forward(&mut word) };
            self.copier.from.has_failed |= !match self.root_table.is_writable(root) {
                true => try_push(&mut self.traced.writable, root),
                false => try_push(&mut self.traced.sealed, (root, word)),
            };
        } else {
            return false;
        }
        true
    }

    /// When no other work is left, traces the roots. Returns whether that may have found more work.
    ///
    /// Roots have no write barrier, so copying can end only in a step that has traced them all.
    unsafe fn follow_roots(&mut self, client: &mut dyn Client) -> bool {
        if let Some(slots) = client.replicate_roots(self) {
            let budget = &mut self.copier.from.budget;
            budget.spend(slots * REFERENCE_COST);
            budget.goal -= (2 * slots * WORD) as isize;
            return true;
        }
        if let Some(descriptor) = client.take_changed_descriptor() {
            self.copier.from.budget.spend(DESCRIPTOR_COST);
            if self.marks.is_marked(descriptor) {
                client.trace_descriptor(descriptor, self);
            }
            return true;
        }
        if std::mem::replace(&mut self.has_retraced_roots, true) {
            return false;
        }
        // Copying may be about to end, so drop the goal and let the step use its whole budget.
        self.copier.from.budget.goal = isize::MAX;
        for index in 0..self.traced.writable.len() {
            if !self.must_stop() {
                self.slots(&mut [self.root_table.get(self.traced.writable[index])]);
            }
        }
        client.trace_roots(Collection::Step, self);
        true
    }

    /// Once [`Step::run`] has returned true, points the traced root handles at the replicas.
    pub(super) unsafe fn forward_roots(&mut self) {
        for &root in &self.traced.writable {
            // SAFETY: `run` gave each traced handle's object a replica, so nothing is copied.
            unsafe { self.copier.forward(self.root_table.slot(root)) }
        }
        for &(root, word) in &self.traced.sealed {
            self.root_table.words[root.0 as usize] = word;
        }
    }
}

impl<O: Observer + ?Sized> Copier<'_, Originals<'_>, O> {
    /// Copies slots to an object's replica and forwards them there, until the budget is spent.
    /// Returns the index of the first that it has not copied.
    #[inline(never)]
    unsafe fn replicate_slots(
        &mut self,
        object: Object,
        replica: Object,
        slots: Range<usize>,
    ) -> usize {
        for index in slots.clone() {
            // SAFETY: both objects have these slots, and the original's are current.
            unsafe {
                if index + PREFETCH_DISTANCE < slots.end
                    && let Some(ahead) = (*object.place(index + PREFETCH_DISTANCE)).object()
                {
                    os::prefetch(ahead.address());
                }
                *replica.place(index) = *object.place(index);
                self.forward(replica.place(index));
            }
            self.from.budget.spend(WORD + 2);
            if self.from.is_spent() {
                return index + 1;
            }
        }
        slots.end
    }
}

impl<O: Observer + ?Sized> Tracer for Step<'_, O> {
    /// Charges the budget only for objects that it copies. Roots are traced again and again, and a
    /// step that spent its budget on those it had already seen would make no progress.
    fn slots(&mut self, slots: &mut [Word]) {
        for slot in slots {
            let from = &self.copier.from;
            // SAFETY: a `Client` traces only current words, and in a step only copies of its roots.
            unsafe {
                let is_known =
                    from.holds(*slot) && slot.object().is_some_and(|object| object.has_replica());
                self.copier.forward(slot);
                if is_known {
                    self.copier.from.budget.cost += REFERENCE_COST as isize;
                }
            }
        }
    }

    fn root_handle(&mut self, root: RootHandle) {
        if self.root_table.mark_traced(root) {
            self.copier.from.has_failed |= !try_push(&mut self.traced.grey, root);
        }
    }

    fn descriptor(&mut self, descriptor: Descriptor) {
        self.marks.mark(descriptor);
    }
}
