//! What collections cost.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// The kind of a collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Collection {
    /// Empties the nursery into the old space.
    Minor,
    /// Flips the halves and copies all that is alive.
    Major,
    /// Empties the nursery, and does a part of a major collection. Only an incremental heap takes
    /// steps. It starts a *cycle* of them if none is under way.
    Step,
}

/// What a step did for its cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The step began a cycle.
    Start,
    /// The step continued copying.
    Copy,
    /// The step finished copying, and flipped the halves. It may also have begun the cycle.
    Flip,
    /// After the flip, the step updated weak references, finalised dead objects or released memory.
    Sweep,
}

/// Why a collection happened. A step that starts a cycle has the cause of that cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// An allocation found the nursery full.
    NurseryFull,
    /// The half in use, which is the old space if there is a nursery, was full or soon would be.
    HalfFull,
    /// Memory was short, under the heap's limit or the system's.
    Limit,
    /// Large objects and the client's tables had grown enough to look for dead ones.
    Outside,
    /// Writes to old objects had filled the remembered set or the write log.
    Writes,
    /// So much had been allocated since the last major collection that old objects may have died.
    Turnover,
    /// An incremental heap collected early, to keep its cycle moving or its next pause short.
    Pacing,
    /// The host gave the collector idle time.
    Idle,
    /// The script, the host or a tool asked for it.
    Request,
    /// A testing aid provoked it, such as [`Config::stress`](crate::Config::stress).
    Stress,
}

/// The figures of one collection. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The kind of collection.
    pub kind: Collection,
    /// Why it happened.
    pub cause: Cause,
    /// The size of all objects, alive or dead, before the collection.
    pub before: usize,
    /// The size of all objects after the collection.
    pub after: usize,
    /// The bytes copied.
    pub copied: usize,
    /// The bytes moved out of the nursery. For a major collection, the old space's growth.
    pub promoted: usize,
    /// The bytes that count against the memory limit after the collection.
    pub footprint: usize,
    /// The length of the pause, including destructors but not the verifier.
    pub pause: Duration,
    /// What the collection did, if it was a step.
    pub stage: Option<Stage>,
    /// Whether an incremental heap had to fall back on a full major collection, because the program
    /// outran the steps or memory ran short.
    pub is_forced: bool,
}

/// Totals over a heap's life. Sizes are in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of minor collections.
    pub minor_collections: u64,
    /// The number of major collections. A cycle counts as one, at its flip.
    pub major_collections: u64,
    /// The number of steps, other than those that flipped.
    pub steps: u64,
    /// How many of the major collections were forced. See [`Report::is_forced`].
    pub forced_collections: u64,
    /// The bytes allocated.
    pub allocated: u64,
    /// The bytes that collections have copied.
    pub copied: u64,
    /// The bytes moved out of the nursery.
    pub promoted: u64,
    /// The present size of all objects, alive or dead.
    pub in_use: usize,
    /// The bytes that now count against the memory limit.
    pub footprint: usize,
    /// The most that a major collection has found alive, or zero if there has been none. More may
    /// have been alive between two of them.
    pub peak_live: usize,
    /// The most that `in_use` has been.
    pub peak_in_use: usize,
    /// The most that `footprint` has been.
    pub peak_footprint: usize,
    /// The time spent collecting.
    pub total_pause: Duration,
    /// The longest pause.
    pub longest_pause: Duration,
    /// A histogram of pauses in nanoseconds, rounded up to six significant bits so that it stays
    /// small however long the heap lives. The `Arc` makes cloning cheap.
    pauses: Arc<BTreeMap<u64, u64>>,
    last_pause: Duration,
}

impl Stats {
    /// The pause that `fraction` of all pauses did not exceed, to within about 3%: 0.5 gives
    /// the median. Zero if there has been no collection.
    pub fn pause_quantile(&self, fraction: f64) -> Duration {
        let rank = (fraction
            * (self.minor_collections + self.major_collections + self.steps) as f64)
            .ceil();
        let mut seen = 0;
        for (&nanoseconds, &count) in &*self.pauses {
            seen += count;
            if seen as f64 >= rank {
                return Duration::from_nanos(nanoseconds).min(self.longest_pause);
            }
        }
        self.longest_pause
    }

    pub(crate) fn record(&mut self, report: &Report) {
        match report.kind {
            Collection::Minor => self.minor_collections += 1,
            Collection::Step if report.stage != Some(Stage::Flip) => self.steps += 1,
            Collection::Major | Collection::Step => {
                self.major_collections += 1;
                self.peak_live = self.peak_live.max(report.after);
            }
        }
        self.peak_in_use = self.peak_in_use.max(report.before);
        self.peak_footprint = self.peak_footprint.max(report.footprint);
        self.forced_collections += u64::from(report.is_forced);
        self.copied += report.copied as u64;
        self.promoted += report.promoted as u64;
        self.add_pause(report.pause);
    }

    fn add_pause(&mut self, pause: Duration) {
        self.last_pause = pause;
        self.total_pause += pause;
        self.longest_pause = self.longest_pause.max(pause);
        *Arc::make_mut(&mut self.pauses).entry(rounded(pause)).or_default() += 1;
    }

    pub(crate) fn prolong_last(&mut self, more: Duration) {
        if let Some(count) = Arc::make_mut(&mut self.pauses).get_mut(&rounded(self.last_pause)) {
            *count -= 1;
            self.total_pause -= self.last_pause;
            self.add_pause(self.last_pause + more);
        }
    }
}

fn rounded(pause: Duration) -> u64 {
    let nanoseconds = pause.as_nanos() as u64;
    let dropped_bits = (nanoseconds >> 6).checked_ilog2().map_or(0, |top| top + 1);
    nanoseconds | ((1 << dropped_bits) - 1)
}
