//! A *cycle*: a major collection that is done in steps, while the program runs between them.
//!
//! This is Nettles and O'Toole's replicating collection (1993).
//!
//! 1. **Copying.** Cheney's loop builds a replica of the live objects in to-space. The program
//!    keeps using the originals, so its reads need no barrier. Its writes to originals that have
//!    a replica are logged, and each step replays them.
//! 2. **The flip.** When `scan` has met `free` and nothing is left to replay, the roots are pointed
//!    at the replicas, and the halves are swapped.
//! 3. **Sweeping.** From-space still records which objects survived. Weak references are updated
//!    from it, dead objects are finalised, and dead descriptors are freed. Then its pages are
//!    moved to where the next cycle needs them, or released.
//!
//! Until the flip the program uses only from-space, so a cycle can be abandoned at any time.

use super::buffer::Buffer;
use super::cheney::Copier;
use super::collect::Request;
use super::log::{Log, Span};
use super::replica::{Budget, LARGEST_TO_SPACE, Originals, Replicas};
use super::sizing::GENEROUS_ROOM;
use super::step::{Step, TracedRoots};
use super::{Client, RawHeap, os};
use crate::{Collector, Event, Observer, Stage};

/// The budget that sweeping one entry of the weak list uses, assuming a cheap destructor.
const WEAK_ENTRY_COST: usize = 256;
/// The bytes that can be released to the system in the time that it takes to copy one.
const RELEASED_PER_COST: usize = 6;
/// A long span is merged with a span of the same object among this many latest entries. A short
/// span is merged only with the last entry, and only if their words are close together.
const MERGE_DISTANCE: usize = 16;
const SHORTEST_TO_MERGE: u32 = 128;
/// How many budgets one step may spend to find something that an observer shows.
const MAX_ROUNDS_FOR_OBSERVER: usize = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Idle,
    Copying,
    /// Sweeping the weak list.
    Sweeping,
    /// Freeing what dead descriptors held.
    Freeing,
    /// Recycling memory, or releasing it to the system.
    Releasing,
}

#[derive(Debug, Default)]
pub(super) struct Cycle {
    pub(super) phase: Phase,
    pub(super) replicas: Replicas,
    /// Cheney's `scan` pointer. The `free` pointer is the spare half's.
    scan: usize,
    /// Spans yet to be copied to replicas: logged writes, and the unfilled parts of large objects.
    dirty: Vec<Span>,
    traced: TracedRoots,
    /// The bytes in the active half when the cycle began.
    used_at_start: usize,
    /// After the flip, an estimate of the live bytes. It leaves out what was promoted during the
    /// cycle, as nearly all of that is copied whether it is alive or not.
    live: usize,
    /// What the verifier found wrong at the flip.
    pub(super) fault: Option<String>,
}

impl RawHeap {
    /// Whether the heap collects in steps. It can't once a half is too large for replica numbers.
    pub(super) fn takes_steps(&self) -> bool {
        self.is_incremental() && self.sizing.half as u64 <= LARGEST_TO_SPACE
    }

    /// Does the next part of a cycle, starting one if need be. The nursery must be empty. Returns
    /// the stage reached and the bytes copied.
    pub(super) fn step(&mut self, client: &mut dyn Client) -> (Stage, usize) {
        let is_first = self.cycle.phase == Phase::Idle;
        if is_first {
            self.start_cycle(client);
        }
        if self.cycle.phase != Phase::Copying {
            self.sweep_step(client);
            return (Stage::Sweep, 0);
        }
        self.drain_log();
        self.log.overflowed |= !self.takes_steps() || !self.charge_for_root_replicas(client);
        if self.log.overflowed {
            return (Stage::Copy, 0);
        }
        let before = self.spare.used() + self.large.replica_bytes();
        let is_complete = match self.observer.take() {
            None => self.copy_some(client, &mut ()),
            Some(mut observer) => {
                let is_complete = self.copy_for_observer(client, &mut *observer);
                self.observer = Some(observer);
                is_complete
            }
        };
        let copied = self.spare.used() + self.large.replica_bytes() - before;
        if is_complete {
            self.flip_to_replicas(client);
            return (Stage::Flip, copied);
        }
        self.start_logging(client);
        (if is_first { Stage::Start } else { Stage::Copy }, copied)
    }

    fn start_cycle(&mut self, client: &mut dyn Client) {
        let (soft_limit, capacity) = self.log_size();
        let spans = Buffer::new(soft_limit, capacity);
        self.log = Log { overflowed: spans.is_none(), spans: spans.unwrap_or_default() };
        self.marks.clear();
        client.start_marking();
        if self.config.collector == Collector::Adaptive {
            self.prepare_to_space(0);
        }
        let start = self.spare.start();
        self.cycle = Cycle {
            phase: Phase::Copying,
            replicas: Replicas::new(start),
            scan: start,
            used_at_start: self.active.used(),
            ..Cycle::default()
        };
        self.set_ratio();
    }

    /// Brings the charge for the client's replicas up to date. Returns whether the limit allows it.
    fn charge_for_root_replicas(&mut self, client: &mut dyn Client) -> bool {
        let (bytes, paid) = (client.root_replica_bytes(), self.sizing.root_replicas);
        if bytes > paid && !self.try_charge(bytes - paid) {
            return false;
        }
        self.sizing.charged -= paid.saturating_sub(bytes);
        self.sizing.root_replicas = bytes;
        true
    }

    /// Moves the write log's entries to the list of dirty spans.
    fn drain_log(&mut self) {
        let (logged, dirty) = (self.log.spans.entries(), &mut self.cycle.dirty);
        if dirty.try_reserve(logged.len()).is_err() {
            self.log.overflowed = true;
            return;
        }
        let mut work = 0;
        for &span in logged {
            let candidates = match dirty.last() {
                _ if span.count >= SHORTEST_TO_MERGE => MERGE_DISTANCE,
                Some(last) => usize::from(last.is_beside(span)),
                None => 0,
            };
            let near = dirty.len().saturating_sub(candidates);
            let added_words = match span.merge_into(&mut dirty[near..]) {
                Some(gained) => gained,
                None => {
                    dirty.push(span);
                    span.words().len()
                }
            };
            work += Span::work(added_words);
        }
        self.pace.owe_for_writes(logged.len(), work);
        self.log.spans.truncate(0);
    }

    /// A small start makes steps so short that many in a row would copy only what the observer
    /// hides. So the loop runs again until there is something to show.
    fn copy_for_observer(&mut self, client: &mut dyn Client, observer: &mut dyn Observer) -> bool {
        for _ in 0..MAX_ROUNDS_FOR_OBSERVER {
            if self.copy_some(client, observer) {
                return true;
            }
            if !self.is_still_small() || self.log.overflowed || !observer.has_nothing_to_show() {
                break;
            }
        }
        false
    }

    /// Runs Cheney's loop for one step's budget. Returns whether the replicas are complete.
    fn copy_some<O: Observer + ?Sized>(
        &mut self,
        client: &mut dyn Client,
        observer: &mut O,
    ) -> bool {
        let (start, scan, free) = (self.spare.start(), self.cycle.scan, self.spare.free);
        // No object is copied twice, so there is room for whatever this step copies.
        assert!(self.active.used() <= self.spare.capacity());
        os::asan_unpoison(start, self.active.used());
        observer.observe(Event::Step { start, scan, free });

        let (cost, progress) = self.plan_step();
        self.spare.prefault(progress);
        let position = (scan - start + (free - start)) as isize;
        let goal = position.saturating_add_unsigned(progress.saturating_mul(2));
        let (replica_bytes, allowance) = (self.large.replica_bytes(), self.room_for_replicas());
        let huge_pages = self.allows_huge_pages();
        let from = Originals {
            to_space: self.spare.region(),
            replicas: &mut self.cycle.replicas,
            dirty: &mut self.cycle.dirty,
            large: &mut self.large,
            large_threshold: self.sizing.large_threshold,
            allowance,
            huge_pages,
            budget: Budget { cost: cost as isize, goal },
            has_failed: false,
        };
        let mut step = Step {
            copier: Copier { scan, free, from, observer },
            marks: &mut self.marks,
            root_table: &mut self.root_table,
            traced: &mut self.cycle.traced,
            has_retraced_roots: false,
        };
        // SAFETY: the nursery is empty, and the room in to-space has been checked.
        let is_complete = unsafe { step.run(client) };
        if is_complete {
            // SAFETY: the nursery is still empty, and `run` has replicated all that is reachable.
            unsafe { step.forward_roots() };
            step.copier.observer.observe(Event::FlipToReplicas);
        }

        let Copier { scan, free, from: Originals { budget, has_failed, .. }, .. } = step.copier;
        let outside = if step.has_retraced_roots { 0 } else { goal - budget.goal };
        self.cycle.scan = scan;
        self.spare.free = free;
        let advance = (scan - start + (free - start)) as isize - position;
        self.pace.pay((advance + outside) as usize / 2);
        self.log.overflowed |= has_failed;
        if self.large.replica_bytes() > replica_bytes {
            self.log.overflowed |= !(self.fit_outside(0) && self.system_allows(0));
        }
        is_complete
    }

    /// Ends the copying phase. The root handles already point to the replicas.
    fn flip_to_replicas(&mut self, client: &mut dyn Client) {
        if self.config.verify {
            self.cycle.fault = self.compare_replicas().and(self.check_marks(client)).err();
        }
        client.adopt_replicas();
        let promoted = self.active.used() - self.cycle.used_at_start;
        std::mem::swap(&mut self.active, &mut self.spare);
        self.cycle.live = self.active.used() - promoted.min(self.active.used() / 2);
        self.cycle.phase = Phase::Sweeping;
        self.log = Log::default();

        self.large.sweep();
        self.large.hold_dead(true);
        self.weak_list.start_sweep();
        self.root_table.clear_untraced();
        self.sizing.charged -= client.sweep(&self.marks, &mut self.root_table);
        self.pace.clear_debt();
    }

    /// Takes a step after the flip, in which the phases follow each other while the budget lasts.
    fn sweep_step(&mut self, client: &mut dyn Client) {
        let (cost, progress) = self.plan_step();
        let cost = cost.min(progress.saturating_mul(2));
        self.pace.pay(cost / 2);
        os::merge_freed_blocks();
        if self.cycle.phase == Phase::Sweeping {
            let mut left = cost;
            self.sweep_weak_list(client, || {
                let has_budget = left > 0;
                left = left.saturating_sub(WEAK_ENTRY_COST);
                has_budget
            });
            if left < cost / 2 {
                return;
            }
        }
        if self.cycle.phase == Phase::Freeing {
            let freed = client.free_dead(&mut self.root_table, cost);
            self.sizing.charged -= freed.released;
            if freed.is_all {
                self.cycle.phase = Phase::Releasing;
            }
        }
        if self.cycle.phase == Phase::Releasing
            && self.release(cost.saturating_mul(RELEASED_PER_COST))
        {
            self.resize_halves(self.cycle.live, Request::NONE);
            self.large.trim_dead_to(self.slack(0));
            self.end_cycle();
        }
    }

    /// Sweeps the weak list while `may_go_on` returns true, and drops from-space at the list's end.
    fn sweep_weak_list(&mut self, client: &mut dyn Client, may_go_on: impl FnMut() -> bool) {
        if self.sweep_weak_list_after_flip(client, may_go_on) {
            let poison = self.poisons();
            // SAFETY: only the weak list still referred to from-space, and it has been swept.
            unsafe { self.spare.clear(poison) };
            self.large.hold_dead(false);
            self.cycle.phase = Phase::Freeing;
        }
    }

    /// Recycles or releases about `bytes` of pages that are not needed where they are. Returns true
    /// if none were left.
    fn release(&mut self, bytes: usize) -> bool {
        let bytes = bytes.max(os::MIN_RELEASE);
        let kept = GENEROUS_ROOM.min(self.slack(0));
        let surplus = self.large.dead_footprint().saturating_sub(kept);
        self.large.release_dead(surplus.min(bytes));
        let [active, spare] = self.pages_to_keep(self.half_for(self.cycle.live, 0));
        surplus == 0
            && !self.spare.give_pages(spare, &mut self.active, active, bytes.saturating_mul(4))
            && !self.spare.release_some(spare, bytes)
            && !self.active.release_some(active, bytes)
    }

    fn end_cycle(&mut self) {
        self.cycle = Cycle::default();
        self.log = Log::default();
        self.pace.clear_debt();
    }

    /// Ends the cycle under way, if any, so that a full major collection can run.
    pub(super) fn abandon_cycle(&mut self, client: &mut dyn Client) {
        client.forget_replicas();
        self.sizing.charged -= std::mem::take(&mut self.sizing.root_replicas);
        match self.cycle.phase {
            Phase::Idle => return,
            Phase::Copying => {
                self.unlink_replicas();
                self.large.forget_reached();
                self.root_table.forget_traced();
                let poison = self.poisons();
                // SAFETY: only other replicas refer to replicas.
                unsafe { self.spare.clear(poison) };
            }
            Phase::Sweeping => self.sweep_weak_list(client, || true),
            Phase::Freeing | Phase::Releasing => {}
        }
        self.end_cycle();
    }
}
