//! What the collector has done.

use std::time::Duration;

use cheney_gc::{Collection, Report, Stage, Stats};

use super::CollectionCause;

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

    /// The bytes that have been allocated.
    pub fn allocated(&self) -> u64 {
        self.0.allocated
    }

    /// The bytes that collections have copied.
    pub fn copied(&self) -> u64 {
        self.0.copied
    }

    /// The bytes that have moved out of the nursery.
    pub fn promoted(&self) -> u64 {
        self.0.promoted
    }

    /// The bytes that objects take now, alive or dead.
    pub fn in_use(&self) -> usize {
        self.0.in_use
    }

    /// The bytes that count against the memory limit now.
    pub fn footprint(&self) -> usize {
        self.0.footprint
    }

    /// The most bytes that a major collection has found alive, or zero if there has been none. More
    /// may have been alive between two of them, but never more than [`GcStats::peak_in_use`].
    /// An incremental cycle also counts some of what died during it.
    pub fn peak_live(&self) -> usize {
        self.0.peak_live
    }

    /// The most bytes that objects have taken, alive or dead.
    pub fn peak_in_use(&self) -> usize {
        self.0.peak_in_use
    }

    /// The most bytes that have counted against the memory limit.
    pub fn peak_footprint(&self) -> usize {
        self.0.peak_footprint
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
    /// Whether the collection covered the whole heap, and not only the nursery. In an incremental
    /// cycle, only the step that flips counts as major.
    pub fn is_major(&self) -> bool {
        self.0.kind == Collection::Major || self.0.stage == Some(Stage::Flip)
    }

    /// Why the collection happened.
    pub fn cause(&self) -> CollectionCause {
        self.0.cause
    }

    /// The stage of the cycle, if this was a step of the incremental collector.
    pub fn stage(&self) -> Option<Stage> {
        self.0.stage
    }

    /// Whether the incremental collector had to collect the whole heap at once, because the program
    /// outran it or memory ran short.
    pub fn is_forced(&self) -> bool {
        self.0.is_forced
    }

    /// The bytes that all objects, alive or dead, took before the collection.
    pub fn before(&self) -> usize {
        self.0.before
    }

    /// The bytes that objects took after the collection.
    pub fn after(&self) -> usize {
        self.0.after
    }

    /// The bytes that the collection copied.
    pub fn copied(&self) -> usize {
        self.0.copied
    }

    /// The bytes that the collection moved out of the nursery.
    pub fn promoted(&self) -> usize {
        self.0.promoted
    }

    /// The bytes that count against the memory limit after the collection.
    pub fn footprint(&self) -> usize {
        self.0.footprint
    }

    /// How long the collection took.
    pub fn pause(&self) -> Duration {
        self.0.pause
    }
}
