//! What the collector has done.

use std::time::Duration;

use cheney_gc::{Collection, Report, Stage, Stats};

/// The collector's totals over a VM's life. Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct GcStats(pub(super) Stats);

impl GcStats {
    /// How many collections have emptied only the nursery.
    pub fn minor_collections(&self) -> u64 {
        self.0.minor_collections
    }

    /// How many collections have covered the whole heap. An incremental cycle counts as one.
    pub fn major_collections(&self) -> u64 {
        self.0.major_collections
    }

    /// How many steps the incremental collector has taken, other than the one of each cycle that
    /// counts as a major collection.
    pub fn steps(&self) -> u64 {
        self.0.steps
    }

    /// How many of the major collections were [forced](CollectionReport::is_forced).
    pub fn forced_collections(&self) -> u64 {
        self.0.forced_collections
    }

    /// All that has been allocated.
    pub fn allocated(&self) -> u64 {
        self.0.allocated
    }

    /// All that collections have copied.
    pub fn copied(&self) -> u64 {
        self.0.copied
    }

    /// All that has moved out of the nursery.
    pub fn promoted(&self) -> u64 {
        self.0.promoted
    }

    /// What objects take now, alive or dead.
    pub fn in_use(&self) -> usize {
        self.0.in_use
    }

    /// What counts against the memory limit now.
    pub fn footprint(&self) -> usize {
        self.0.footprint
    }

    /// The time spent collecting.
    pub fn total_pause(&self) -> Duration {
        self.0.total_pause
    }

    /// The longest pause.
    pub fn longest_pause(&self) -> Duration {
        self.0.longest_pause
    }

    /// The pause that `fraction` of all pauses did not exceed, to within about 3%: 0.5 gives the
    /// median. Zero if there has been no collection.
    pub fn pause_quantile(&self, fraction: f64) -> Duration {
        self.0.pause_quantile(fraction)
    }
}

/// The figures of one collection. Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct CollectionReport(pub(super) Report);

impl CollectionReport {
    /// Whether it covered the whole heap, and not only the nursery. Of an incremental cycle's steps,
    /// the one that flips counts as that.
    pub fn is_major(&self) -> bool {
        self.0.kind == Collection::Major || self.0.stage == Some(Stage::Flip)
    }

    /// What it did for its cycle, if it was a step of the incremental collector.
    pub fn stage(&self) -> Option<Stage> {
        self.0.stage
    }

    /// Whether the incremental collector had to collect the whole heap at once, because the program
    /// outran it or memory ran short.
    pub fn is_forced(&self) -> bool {
        self.0.is_forced
    }

    /// What all objects, alive or dead, took before it.
    pub fn before(&self) -> usize {
        self.0.before
    }

    /// What they took after it.
    pub fn after(&self) -> usize {
        self.0.after
    }

    /// What it copied.
    pub fn copied(&self) -> usize {
        self.0.copied
    }

    /// What it moved out of the nursery.
    pub fn promoted(&self) -> usize {
        self.0.promoted
    }

    /// What counts against the memory limit after it.
    pub fn footprint(&self) -> usize {
        self.0.footprint
    }

    /// How long it took.
    pub fn pause(&self) -> Duration {
        self.0.pause
    }
}
