//! The numbers that decide what is compiled, and when it is installed.
//!
//! There is one policy, and a mode only supplies its numbers. So a test under a seed takes the very
//! paths that a user's program does, but takes them early, often and repeatably.

use std::hash::BuildHasher;

use cheney_gc::raw::Descriptor;
use foldhash::quality::FixedState;

use super::JitMode;
use crate::runtime::fuel::{Count, LONGEST_SLICE};

/// No program reaches this much fuel or hotness.
const NEVER: u64 = 1 << 56;
/// The most fuel between samples. It is prime, so samples don't keep to one point of a short cycle.
const LONGEST_INTERVAL: u64 = 16_381;
const _: () = assert!(LONGEST_INTERVAL <= LONGEST_SLICE as u64);

/// The interval between samples grows by one each time that this much fuel has been used. Otherwise
/// a seed's short intervals would make long programs very slow.
const FUEL_PER_LONGER_INTERVAL: Count = 64;

/// What a mode allows for each number. A schedule draws from these by its seed.
struct Choices {
    sample_interval: &'static [u64],
    calls_per_sample: &'static [u32],
    entries_per_sample: &'static [u32],
    exits_per_sample: &'static [u32],
    profiled_runs: &'static [u8],
    max_overhead: &'static [u64],
    cost_per_review: &'static [u64],
    own_operations: &'static [usize],
    warmup_samples: &'static [u8],
    rounds: &'static [u8],
    /// The hotness that any unit needs, and how much more each of its operations adds.
    costs: &'static [(u64, u64)],
    /// The fuel before finished code may be installed, and the fuel before the VM waits for it.
    delays: &'static [(u64, u64)],
}

/// `on`. A unit is compiled once it has cost about as much as compiling it will.
const TUNED: Choices = Choices {
    sample_interval: &[LONGEST_INTERVAL],
    calls_per_sample: &[16],
    entries_per_sample: &[512],
    exits_per_sample: &[64],
    profiled_runs: &[8],
    max_overhead: &[20_000],
    cost_per_review: &[200_000],
    own_operations: &[400],
    warmup_samples: &[1],
    rounds: &[3],
    costs: &[(8_000, 250)],
    delays: &[(0, NEVER)],
};

/// `eager`. Whatever runs twice is compiled at once, and is never given back to the interpreter.
const LEAST: Choices = Choices {
    calls_per_sample: &[1],
    entries_per_sample: &[1],
    exits_per_sample: &[2],
    max_overhead: &[NEVER],
    cost_per_review: &[NEVER],
    warmup_samples: &[0],
    rounds: &[1],
    costs: &[(0, 0)],
    delays: &[(0, 0)],
    ..TUNED
};

/// A seed. Each function has its own threshold, so compiled and interpreted frames mix.
#[rustfmt::skip]
const MIXED: Choices = Choices {
    sample_interval: &[1, 2, 3, 5, 9, 17, 40, 100],
    calls_per_sample: &[1, 1, 2, 5, 16],
    entries_per_sample: &[1, 2, 7, 64],
    exits_per_sample: &[2, 2, 3, 8],
    profiled_runs: &[2, 3, 8, 8],
    max_overhead: &[30, 1_000, NEVER, NEVER],
    cost_per_review: &[500, 20_000, NEVER, NEVER],
    own_operations: &[0, 0, 40, 400],
    warmup_samples: &[0, 0, 0, 1, 2],
    rounds: &[1, 1, 1, 2],
    costs: &[(0, 0), (0, 0), (0, 0), (0, 0), (4, 0), (30, 1), (150, 4), (1_000, 30), (NEVER, 0)],
    delays: &[(0, 0), (0, 0), (0, 0), (0, 0), (1, 1), (3, 3), (12, 12), (70, 70)],
};

/// The numbers for one VM.
pub(super) struct Schedule {
    choices: &'static Choices,
    hasher: FixedState,
    /// One in this many calls from machine code to the interpreter raises the callee's hotness.
    pub calls_per_sample: u32,
    /// One in this many entries from the interpreter to a unit raises the caller's hotness.
    pub entries_per_sample: u32,
    /// One in this many failures of a guard raises the hotness of its unit.
    pub exits_per_sample: u32,
    /// How many runs of an operation are profiled at a time.
    pub profiled_runs: u8,
    /// The interpreter stops entering a unit once that has cost this much more fuel than it saved.
    pub max_overhead: u64,
    /// Runtime calls are reviewed each time that they have cost this much.
    pub cost_per_review: u64,
    /// The VM compiles this many operations itself before it turns to the compiler's thread. A short
    /// script would lose more by starting that thread and waiting for it than it would gain.
    pub own_operations: usize,
}

/// The numbers for one function.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    /// How many samples must find the function running before it is profiled.
    pub warmup_samples: u8,
    /// How many times the function is profiled before it is compiled.
    pub rounds: u8,
    least_cost: u64,
    operation_cost: u64,
}

impl Thresholds {
    /// The hotness at which a unit of this size is compiled. It doubles with every second compilation.
    pub fn cost(self, operations: usize, compiles: u8) -> u64 {
        (self.least_cost + self.operation_cost * operations as u64) << (compiles / 2)
    }
}

/// When a job's code is installed, in counts of fuel.
#[derive(Clone, Copy)]
pub(super) struct Installation {
    /// The code is not installed before this, even if it is ready.
    pub earliest: Count,
    /// From this count on, the VM waits for the code.
    pub latest: Count,
}

impl Installation {
    /// Whether the VM is ever going to wait for the code.
    pub fn is_awaited(self) -> bool {
        self.latest - self.earliest < NEVER.into()
    }
}

impl Default for Schedule {
    fn default() -> Schedule {
        Schedule::new(JitMode::Off)
    }
}

/// Picks one of the choices for a number. The same seed, name and key always pick the same one.
fn draw<T: Copy>(hasher: &FixedState, choices: &[T], name: &str, key: u64) -> T {
    match choices {
        [only] => *only,
        _ => choices[(hasher.hash_one((name, key)) % choices.len() as u64) as usize],
    }
}

impl Schedule {
    pub fn new(mode: JitMode) -> Schedule {
        let (choices, seed) = match mode {
            JitMode::Off | JitMode::On => (&TUNED, 0),
            JitMode::Eager => (&LEAST, 0),
            JitMode::Seeded(seed) => (&MIXED, seed),
        };
        let hasher = FixedState::with_seed(seed);
        Schedule {
            calls_per_sample: draw(&hasher, choices.calls_per_sample, "calls", 0),
            entries_per_sample: draw(&hasher, choices.entries_per_sample, "entries", 0),
            exits_per_sample: draw(&hasher, choices.exits_per_sample, "exits", 0),
            profiled_runs: draw(&hasher, choices.profiled_runs, "runs", 0),
            max_overhead: draw(&hasher, choices.max_overhead, "debt", 0),
            cost_per_review: draw(&hasher, choices.cost_per_review, "weighing", 0),
            own_operations: draw(&hasher, choices.own_operations, "own", 0),
            choices,
            hasher,
        }
    }

    /// The fuel until the next sample, when `used` has been used so far.
    pub fn sample_interval(&self, used: Count) -> u64 {
        let drawn = draw(&self.hasher, self.choices.sample_interval, "interval", used as u64);
        (Count::from(drawn) + used / FUEL_PER_LONGER_INTERVAL).min(LONGEST_INTERVAL.into()) as u64
    }

    /// Whether the event with this number is among the one in `calls_per_sample` that raise hotness.
    /// Events that come in a fixed cycle must not always be sampled at the same point of it.
    #[inline]
    pub fn samples_call(&self, number: u32) -> bool {
        u64::from(number.wrapping_mul(0x9E37_79B9)) * u64::from(self.calls_per_sample)
            <= u32::MAX.into()
    }

    pub fn thresholds(&self, function: Descriptor) -> Thresholds {
        let (hasher, key) = (&self.hasher, function.0.into());
        let (least_cost, operation_cost) = draw(hasher, self.choices.costs, "cost", key);
        Thresholds {
            warmup_samples: draw(hasher, self.choices.warmup_samples, "sightings", key),
            rounds: draw(hasher, self.choices.rounds, "rounds", key),
            least_cost,
            operation_cost,
        }
    }

    /// When to install the code of the VM's nth job, which starts when `used` fuel has been used.
    pub fn installation(&self, job: u32, used: Count) -> Installation {
        let (earliest, latest) = draw(&self.hasher, self.choices.delays, "delay", job.into());
        Installation { earliest: used + Count::from(earliest), latest: used + Count::from(latest) }
    }
}
