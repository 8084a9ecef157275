//! Minor and major collections: what surrounds Cheney's loop.

use std::time::Duration;

use super::{Client, RawHeap};
use crate::{Cause, Collection, Report};

/// What a collection is to make room for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    /// A movable object of this many bytes.
    Halves(usize),
    /// A large object or a charge.
    Outside,
    /// Nothing: the client called for the collection itself.
    Explicit,
}

impl Request {
    pub(super) const NONE: Request = Request::Halves(0);

    pub(super) fn in_halves(self) -> usize {
        match self {
            Request::Halves(bytes) => bytes,
            Request::Outside | Request::Explicit => 0,
        }
    }
}

impl RawHeap {
    /// Collects now. A minor collection or a step becomes a major one if it would not be enough.
    pub fn collect(&mut self, kind: Collection, client: &mut dyn Client) {
        let wanted = self.cause_of_wanted().filter(|_| kind == Collection::Minor);
        self.collect_because(kind, wanted.unwrap_or(Cause::Request), client);
    }

    /// Like [`RawHeap::collect`], with the cause to report.
    pub fn collect_because(&mut self, kind: Collection, cause: Cause, client: &mut dyn Client) {
        // A program may fill the remembered set every time, and so never fill the nursery.
        let asked = self.wants_collection();
        if asked {
            self.sizing.raise_nursery_target(0);
        }
        let request = if kind == Collection::Major { Request::Explicit } else { Request::NONE };
        if kind != Collection::Major && !self.minor_suffices() {
            self.change_to_steps_if_large(0);
        }
        let kind = if self.minor_suffices() { kind } else { Collection::Major };
        self.collect_for(kind, request, cause, client);
        if asked && kind == Collection::Major {
            self.fail_soon_if_full();
        }
    }

    /// Grows the halves, as far as the limit allows, for about `bytes` of new objects that will all
    /// survive. Growing by doubling would copy those objects twice over, to fresh pages each time.
    pub fn expect_survivors(&mut self, bytes: usize, client: &mut dyn Client) {
        if bytes <= self.sizing.max_nursery || self.fixed_half().is_some() {
            return;
        }
        self.change_to_steps_if_large(0);
        if !self.is_incremental() {
            self.sizing.raise_nursery_target(bytes);
            self.collect_for(Collection::Major, Request::Halves(bytes), Cause::HalfFull, client);
            self.sizing.outside_trigger =
                self.sizing.outside_trigger.saturating_add(bytes.saturating_mul(4));
        }
    }

    /// Collects, and sizes the halves for `request`. A minor collection includes any due step.
    pub(super) fn collect_for(
        &mut self,
        kind: Collection,
        request: Request,
        cause: Cause,
        client: &mut dyn Client,
    ) {
        self.change_to_steps_for_test();
        let kind = if kind == Collection::Major { kind } else { self.minor_or_step(kind) };
        // An observer sees the minor collection and the step as two pauses.
        if kind == Collection::Step && self.observer.is_some() && !self.is_nursery_empty() {
            self.pause(Collection::Minor, request, cause, client);
        }
        let cause = if kind == Collection::Step { self.cause_of_step(cause) } else { cause };
        self.pause(kind, request, cause, client);
    }

    /// Stops the program for one collection, and reports it.
    fn pause(&mut self, kind: Collection, request: Request, cause: Cause, client: &mut dyn Client) {
        self.verify_if_asked(client);
        let started = (self.timer)();
        client.prepare(kind);
        let preparing = self.time_since(started);
        client.before_collection(kind, self);
        // A collection that stops halfway leaves the heap corrupt, so a panic must abort.
        let unwinding = AbortOnDrop;
        let started = (self.timer)();
        let before = self.in_use();
        self.stats.allocated += (before - self.survived) as u64;
        self.pause_allocation();

        let old = self.active.used();
        let pretenured = self.close_window();
        let is_major = kind == Collection::Major;
        let mut copied =
            if is_major { self.major(request, client) } else { self.minor(pretenured, client) };
        let gained = self.active.used().saturating_sub(old);
        let mut stage = None;
        if kind == Collection::Step {
            self.resume_allocation();
            let (step_stage, step_copied) = self.step(client);
            stage = Some(step_stage);
            copied += step_copied;
        }
        if self.is_incremental() {
            self.make_room_for_steps(request.in_halves());
            self.active.prefault(self.nursery.capacity().min(self.sizing.nursery_in_use));
        }
        self.open_window();
        self.resume_allocation();

        self.survived = self.in_use();
        client.finish();
        let report = Report {
            kind,
            cause,
            before,
            after: self.survived,
            copied,
            promoted: if self.is_generational() { gained } else { 0 },
            footprint: self.footprint(),
            pause: preparing + self.time_since(started),
            stage,
            is_forced: is_major && self.is_incremental() && !matches!(request, Request::Explicit),
        };
        self.stats.record(&report);
        std::mem::forget(unwinding);
        self.verify_if_asked(client);
        client.after_collection(&report, self);
    }

    pub(super) fn time_since(&self, start: Duration) -> Duration {
        (self.timer)().saturating_sub(start)
    }

    /// Runs `work`, which the last collection left to do, and adds its time to that pause.
    pub(crate) fn prolong_pause(&mut self, work: impl FnOnce()) {
        let started = (self.timer)();
        work();
        self.stats.prolong_last(self.time_since(started));
    }

    /// Copies what lives in the nursery to the end of the active half.
    fn minor(&mut self, pretenured: usize, client: &mut dyn Client) -> usize {
        let allocated = self.nursery.used();
        let is_needless = allocated == 0 && self.is_incremental();
        let copied = if is_needless { 0 } else { self.evacuate(Collection::Minor, client) };
        self.note_survival(allocated, copied);
        self.empty_nursery();
        if self.is_incremental() {
            self.pace_after_minor(allocated + pretenured, copied + pretenured);
        }
        copied
    }

    /// Flips the halves, and copies all that lives.
    fn major(&mut self, request: Request, client: &mut dyn Client) -> usize {
        self.abandon_cycle(client);
        if matches!(request, Request::Explicit) {
            self.pretenuring.stop();
        }
        self.pace.is_step_due = false;
        self.large.trim_dead_to(0);
        self.large.clear_fresh();
        self.prepare_to_space(request.in_halves());
        self.marks.clear();
        client.start_marking();
        let copied = self.evacuate(Collection::Major, client);

        self.large.sweep();
        self.root_table.clear_untraced();
        self.sizing.charged -= client.sweep(&self.marks, &mut self.root_table);
        self.sizing.charged -= client.free_dead(&mut self.root_table, usize::MAX).released;
        let poison = self.poisons();
        // SAFETY: every reference to from-space that will be used again has been forwarded.
        unsafe { self.spare.clear(poison) };
        self.empty_nursery();
        self.resize_halves(self.active.used(), request);
        // A program that makes large objects is likely to make more, so keep dead blocks to reuse.
        let expected = match request {
            Request::Outside => 2 * (self.sizing.outside_trigger - self.outside()),
            Request::Halves(_) | Request::Explicit => 0,
        };
        self.large.trim_dead_to(expected.min(self.slack(0)));
        self.trim_allocator();
        copied
    }

    fn empty_nursery(&mut self) {
        let poison = self.poisons();
        // SAFETY: every reference to the nursery that will be used again has been forwarded.
        unsafe { self.nursery.clear(poison) };
        self.remembered.clear();
        self.large.clear_fresh();
        self.resize_nursery();
    }

    pub(super) fn poisons(&self) -> bool {
        cfg!(debug_assertions) || self.config.verify || self.config.stress > 0
    }

    /// Copies the live objects, and sweeps the weak list. Returns the bytes copied.
    fn evacuate(&mut self, kind: Collection, client: &mut dyn Client) -> usize {
        let start = if kind == Collection::Minor { self.active.free } else { self.spare.free };
        match self.observer.take() {
            None => self.copy_live(kind, client, &mut ()),
            Some(mut observer) => {
                self.copy_live(kind, client, &mut *observer);
                self.observer = Some(observer);
            }
        }
        let condemned = self.condemned(kind);
        // SAFETY: copying is over, and nothing has been freed yet.
        self.sizing.charged -=
            unsafe { self.weak_list.sweep(kind, condemned, &self.large, client) };
        self.sizing.charged -= client.take_released();
        self.active.free - start
    }
}

struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
    }
}
