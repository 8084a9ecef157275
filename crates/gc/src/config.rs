//! A heap's settings, and the error that a failed allocation returns.

use std::fmt;
use std::time::Duration;

/// Which collector manages a heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Collector {
    /// [`Collector::Generational`] while its major collections are short. Once the heap is large,
    /// they are done in steps of a few milliseconds.
    #[default]
    Adaptive,
    /// A nursery that empties into an old space of two halves. Large objects never move.
    Generational,
    /// Two halves that grow and shrink with the live data.
    Semispace,
    /// Two halves of a fixed size. The field is their combined size in bytes.
    Fixed(usize),
    /// The generational collector, with its major collections done in small steps. See
    /// [`Config::max_pause`].
    Incremental,
}

impl Collector {
    /// Whether new objects start in a nursery.
    pub fn has_nursery(self) -> bool {
        !matches!(self, Collector::Semispace | Collector::Fixed(_))
    }
}

/// The order in which a collection copies objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CopyOrder {
    /// Cheney's order, which needs no memory beyond to-space.
    #[default]
    BreadthFirst,
    /// Fenichel and Yochelson's order, which needs a stack. That stack is outside the memory
    /// limit, so this is for study only.
    DepthFirst,
}

/// The settings of a heap. Start from the default, and assign to the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config {
    /// The collector.
    pub collector: Collector,
    /// A cap in bytes on both halves, the nursery, large objects and all tables together. The
    /// default is 4 GiB, or 2 GiB on a 32-bit machine.
    pub max_memory: usize,
    /// The nursery's size in bytes, from 16 KiB up to a quarter of `max_memory`. By default it grows
    /// to 1 MiB, or to a sixteenth of `max_memory` if that is less. An incremental heap uses
    /// only as much of it as `max_pause` allows.
    pub nursery: Option<usize>,
    /// Collect at every Nth allocation. Zero turns this off.
    pub stress: u32,
    /// For tests: makes [`Collector::Adaptive`] change to steps after this many collections,
    /// however small the heap is. It also makes the heap pretenure at random.
    pub steps_after: Option<u64>,
    /// Check the whole heap before and after each collection, and panic if it is damaged.
    pub verify: bool,
    /// The order of copying. Incremental steps always copy breadth-first.
    pub order: CopyOrder,
    /// The target pause of [`Collector::Incremental`]. It is converted to a number of bytes for
    /// each step to copy. No clock is read, so a slow machine may miss the target. The default is a
    /// millisecond.
    pub max_pause: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            collector: Collector::default(),
            max_memory: usize::try_from(4u64 << 30).unwrap_or(2 << 30),
            nursery: None,
            stress: 0,
            steps_after: None,
            verify: false,
            order: CopyOrder::default(),
            max_pause: Duration::from_millis(1),
        }
    }
}

/// A request did not fit, even after a full collection. The heap is still sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OutOfMemory {
    /// The live data and the request leave too little room under [`Config::max_memory`].
    Limit,
    /// The live data and the request don't fit in one half of a [`Collector::Fixed`] heap.
    HalfFull,
    /// The system would give no more memory.
    System,
    /// No object can be that large.
    TooLarge,
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            OutOfMemory::Limit => "The memory limit has been reached.",
            OutOfMemory::HalfFull => "The live data does not fit in one half of the heap.",
            OutOfMemory::System => "The system would give no more memory.",
            OutOfMemory::TooLarge => "No single object can be that large.",
        })
    }
}

impl std::error::Error for OutOfMemory {}
