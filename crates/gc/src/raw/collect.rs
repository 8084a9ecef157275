//! Minor and major collections: what surrounds Cheney's loop.

use std::time::Instant;

use super::{Client, RawHeap};
use crate::{Collection, Report};

impl RawHeap {
    /// Collects now. A minor collection becomes a major one if it would not do.
    pub fn collect(&mut self, kind: Collection, client: &mut dyn Client) {
        // A program may fill the remembered set every time, and so never fill the nursery.
        let asked = self.wants_collection();
        if asked {
            self.sizing.lengthen_stride(0);
        }
        let kind = if self.minor_will_do() { kind } else { Collection::Major };
        self.collect_for(kind, 0, client);
        if asked && kind == Collection::Major {
            self.fail_soon_if_full();
        }
    }

    /// Collects, and sizes the halves for a request that is waiting.
    pub(super) fn collect_for(
        &mut self,
        kind: Collection,
        request: usize,
        client: &mut dyn Client,
    ) {
        self.verify_if_asked(client);
        let started = Instant::now();
        client.prepare(kind);
        let preparing = started.elapsed();
        client.before_collection(kind, self);
        // Half a collection is no heap at all, so nothing may run after one.
        let unwinding = AbortOnDrop;
        let started = Instant::now();
        let before = self.in_use();
        self.stats.allocated += (before - self.survived) as u64;
        self.pause_allocation();

        let old = self.active.used();
        let copied = match kind {
            Collection::Minor => self.minor(client),
            Collection::Major => self.major(request, client),
        };
        self.resume_allocation();

        self.survived = self.in_use();
        client.finish();
        let gained = self.active.used().saturating_sub(old);
        let report = Report {
            kind,
            before,
            after: self.survived,
            copied,
            promoted: if self.is_generational() { gained } else { 0 },
            footprint: self.footprint(),
            pause: preparing + started.elapsed(),
        };
        self.stats.record(&report);
        std::mem::forget(unwinding);
        self.verify_if_asked(client);
        client.after_collection(&report, self);
    }

    /// Copies what lives in the nursery to the end of the active half.
    fn minor(&mut self, client: &mut dyn Client) -> usize {
        let copied = self.evacuate(Collection::Minor, client);
        self.empty_nursery();
        copied
    }

    /// Flips the halves, and copies all that lives.
    fn major(&mut self, request: usize, client: &mut dyn Client) -> usize {
        self.prepare_to_space(request);
        self.marks.clear();
        let copied = self.evacuate(Collection::Major, client);

        self.large.sweep();
        self.cells.empty_unshown();
        self.sizing.charged -= client.sweep(&self.marks, &mut self.cells);
        let poison = self.poisons();
        // SAFETY: every reference to from-space that will be used again has been forwarded.
        unsafe { self.spare.clear(poison) };
        self.empty_nursery();
        self.resize_halves(request);
        copied
    }

    fn empty_nursery(&mut self) {
        let poison = self.poisons();
        // SAFETY: every reference to the nursery that will be used again has been forwarded.
        unsafe { self.nursery.clear(poison) };
        self.remembered.clear();
        self.large.age();
        self.resize_nursery();
    }

    fn poisons(&self) -> bool {
        cfg!(debug_assertions) || self.config.verify || self.config.stress > 0
    }

    /// Copies what lives, and sees to the watchlist. Gives the bytes copied.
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
        self.sizing.charged -= unsafe { self.watchlist.sweep(kind, condemned, client) };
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
