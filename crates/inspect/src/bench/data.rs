//! What a benchmark found. The JSON has these fields, and sizes are in bytes.

use serde::{Deserialize, Serialize};

use super::{Timeline, Verdicts};

/// The results for one or more programs.
#[derive(Serialize)]
pub struct Benchmark {
    /// The version of `vm`.
    pub version: &'static str,
    /// The words of the command that made it.
    pub command: Vec<String>,
    /// How many times each setting was run.
    pub runs: u32,
    /// What [`Figures::peak_memory`] measures on this system.
    pub memory: Memory,
    /// Each program, in the order given.
    pub programs: Vec<Program>,
}

/// A measure of memory.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Memory {
    /// The resident size of the whole process.
    Resident,
    /// What counts against the memory limit.
    Footprint,
}

/// The results for one program.
#[derive(Default, Serialize)]
pub struct Program {
    /// Its file.
    pub name: String,
    /// Why it could not be measured. It then has no settings.
    pub error: Option<String>,
    /// Whether two runs printed different things.
    pub outputs_differ: bool,
    /// Sentences about whatever affects how the figures should be read.
    pub notes: Vec<String>,
    /// The settings of each collector together, by rising limit.
    pub settings: Vec<Setting>,
    /// Which settings are best.
    pub verdicts: Option<Verdicts>,
}

/// A collector and a memory limit, with the runs that were made under them.
#[derive(Serialize)]
pub struct Setting {
    /// The collector, as `--gc` names it.
    pub collector: String,
    /// The memory limit.
    pub max_memory: usize,
    /// The limit as `--max-memory` takes it, or `default`.
    pub limit: String,
    /// About how many times the collector's least limit it is. The highest limit has none.
    pub multiple: Option<f64>,
    /// The options that choose this setting.
    pub options: String,
    /// Whether this is the default collector under the default limit.
    pub is_default: bool,
    /// The median of each figure over the runs.
    pub median: Figures,
    /// Each run, in order.
    pub runs: Vec<Figures>,
    /// The course of the run that took the median time.
    pub timeline: Timeline,
}

/// The totals of a run.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Figures {
    /// The time by the clock, from making the VM to the program's end.
    pub time_ns: u64,
    /// The sum of the pauses.
    pub collector_ns: u64,
    /// How many pauses there were. Each incremental step is one.
    pub pauses: u64,
    /// The pause that half of them did not exceed.
    pub median_pause_ns: u64,
    /// The pause that 99% of them did not exceed.
    pub p99_pause_ns: u64,
    /// The longest pause.
    pub longest_pause_ns: u64,
    /// All that was allocated.
    pub allocated: u64,
    /// All that collections copied.
    pub copied: u64,
    /// The peak by the benchmark's measure of [`Memory`].
    pub peak_memory: u64,
    /// The peak of what counts against the limit.
    pub peak_footprint: u64,
    /// The most that a major collection found alive.
    pub peak_live: u64,
}

impl Figures {
    /// The median of each figure. There must be at least one run.
    pub fn median_of(runs: &[Figures]) -> Figures {
        let middle = |figure: fn(&Figures) -> u64| {
            median(runs.iter().map(|run| figure(run) as f64).collect()) as u64
        };
        Figures {
            time_ns: middle(|run| run.time_ns),
            collector_ns: middle(|run| run.collector_ns),
            pauses: middle(|run| run.pauses),
            median_pause_ns: middle(|run| run.median_pause_ns),
            p99_pause_ns: middle(|run| run.p99_pause_ns),
            longest_pause_ns: middle(|run| run.longest_pause_ns),
            allocated: middle(|run| run.allocated),
            copied: middle(|run| run.copied),
            peak_memory: middle(|run| run.peak_memory),
            peak_footprint: middle(|run| run.peak_footprint),
            peak_live: middle(|run| run.peak_live),
        }
    }
}

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
