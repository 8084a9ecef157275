//! The runs of one program: first to find each collector's least limit, and then to measure.

use std::time::Duration;

use anyhow::Result;
use cheney_inspect::bench::{Figures, Program, Setting, Timeline, Verdicts};

use super::one_run::Outcome;
use super::outputs::Outputs;
use super::progress::Progress;
use super::runner::Runner;
use super::{Bench, limits};
use crate::options::Gc;
use crate::size;

/// A limit counts as too low if it makes the program this many times slower, plus [`GRACE`].
const TOLERATED_SLOWDOWN: u32 = 10;
const GRACE: Duration = Duration::from_secs(2);
/// The time of a shorter run is mostly that of starting up.
const SHORT_RUN_NS: u64 = 20_000_000;
/// The machine counts as busy if the runs waited for a core for this fraction of their time.
const BUSY: f64 = 0.1;

/// A setting, and its runs so far.
struct Trial {
    gc: Gc,
    limit: usize,
    multiple: Option<f64>,
    runs: Vec<(Figures, Timeline)>,
}

pub struct Study<'b> {
    bench: &'b Bench,
    runner: &'b Runner,
    progress: Progress,
    /// The highest limit.
    top: usize,
    outputs: Outputs,
    /// The time of the runs so far, and the part of it in which they had no core.
    total_ns: u64,
    waited_ns: u64,
    notes: Vec<String>,
}

impl<'b> Study<'b> {
    pub fn new(bench: &'b Bench, runner: &'b Runner, progress: Progress) -> Study<'b> {
        Study {
            bench,
            runner,
            progress,
            top: bench.options.max_memory(),
            outputs: Outputs::default(),
            total_ns: 0,
            waited_ns: 0,
            notes: Vec::new(),
        }
    }

    /// Makes all the runs. A failure of the program is a part of the result.
    pub fn measure(mut self, name: String) -> Result<Program> {
        let mut trials = Vec::new();
        let mut error = None;
        for gc in self.bench.collectors() {
            self.progress.begin_stage(format!("finding the least limit for {gc}"));
            match self.run(gc, self.top)? {
                Outcome::Finished(first) => trials.extend(self.plan(gc, &first.figures)?),
                // Another collector could mend only a lack of memory.
                Outcome::Failed(failure) if trials.is_empty() && !failure.is_out_of_memory => {
                    return Ok(Program {
                        name,
                        error: Some(failure.details),
                        ..Program::default()
                    });
                }
                Outcome::Failed(failure) => {
                    self.note_failure(gc, self.top, &failure.summary);
                    error = Some(failure.details);
                }
            }
        }
        // Each round runs every setting, so that a slow spell of the machine is shared among them.
        for round in 1..=self.bench.runs {
            if trials.is_empty() {
                break;
            }
            self.progress.begin_stage(format!("round {round} of {}", self.bench.runs));
            let mut working = Vec::new();
            for trial in trials {
                working.extend(self.repeat(trial, round as usize)?);
            }
            trials = working;
        }
        if trials.is_empty() {
            let error = error.unwrap_or_else(|| self.notes.join("\n"));
            return Ok(Program { name, error: Some(error), ..Program::default() });
        }
        Ok(self.summarise(name, trials))
    }

    fn run(&mut self, gc: Gc, limit: usize) -> Result<Outcome> {
        self.progress.begin_run(&format!("{gc}, {}", self.limit_text(limit)));
        let outcome = self.runner.run(gc, limit)?;
        if let Outcome::Finished(run) = &outcome {
            self.outputs.add(gc, limit, run.outputs);
            self.total_ns += run.figures.time_ns;
            self.waited_ns += run.waited_ns;
        }
        Ok(outcome)
    }

    /// Chooses a collector's limits, given a `first` run under the highest.
    fn plan(&mut self, gc: Gc, first: &Figures) -> Result<Vec<Trial>> {
        let trial = |limit, multiple| Trial { gc, limit, multiple, runs: Vec::new() };
        let mut trials = Vec::new();
        if let Some(least) = self.least_limit(gc, first)? {
            for multiple in limits::MULTIPLES {
                let limit = limits::round_up((least as f64 * multiple) as usize, self.top);
                trials.extend(limit.map(|limit| trial(limit, Some(multiple))));
            }
        }
        trials.push(trial(self.top, None));
        Ok(trials)
    }

    fn least_limit(&mut self, gc: Gc, first: &Figures) -> Result<Option<usize>> {
        let patience = Duration::from_nanos(first.time_ns) * TOLERATED_SLOWDOWN + GRACE;
        // An incremental cycle's figure for the live data includes some garbage.
        let bottom = (first.peak_live as usize / 2).max(self.bench.options.least_memory(gc));
        // A search's failures come in rising order, so this is the one just below its answer.
        let mut last_failure_was_slow = false;
        let least = limits::least(bottom, first.peak_footprint as usize, self.top, |limit| {
            self.progress.begin_run(&size::exact(limit));
            let outcome = self.runner.run_within(gc, limit, patience)?;
            let works = matches!(outcome, Some(Outcome::Finished(_)));
            if !works {
                last_failure_was_slow = outcome.is_none();
            }
            Ok(works)
        })?;
        if last_failure_was_slow {
            self.notes.push(format!(
                "Below {}, {gc} was stopped for being over {TOLERATED_SLOWDOWN} times as slow. It \
                 may work in less.",
                size::exact(least.unwrap_or(self.top)),
            ));
        }
        Ok(least)
    }

    /// Runs a setting until it has `count` runs, or drops it if it fails.
    fn repeat(&mut self, mut trial: Trial, count: usize) -> Result<Option<Trial>> {
        while trial.runs.len() < count {
            let failure = match self.run(trial.gc, trial.limit)? {
                Outcome::Finished(run) => {
                    trial.runs.push((run.figures, self.runner.timeline(&run)?));
                    continue;
                }
                Outcome::Failed(failure) => failure,
            };
            // What a program needs varies a little with the JIT's timing, so the least limit may
            // not always work. It then starts again one rung higher.
            let next = limits::round_up(trial.limit + 1, self.top);
            match next.filter(|_| failure.is_out_of_memory && trial.multiple == Some(1.0)) {
                Some(limit) => trial = Trial { limit, runs: Vec::new(), ..trial },
                None => {
                    self.note_failure(trial.gc, trial.limit, &failure.summary);
                    return Ok(None);
                }
            }
        }
        Ok(Some(trial))
    }

    fn note_failure(&mut self, gc: Gc, limit: usize, summary: &str) {
        let options = self.options_text(gc, limit);
        self.notes.push(format!("A run with {options} failed, so that is left out: {summary}"));
    }

    fn summarise(mut self, name: String, trials: Vec<Trial>) -> Program {
        let settings: Vec<_> = trials.into_iter().map(|trial| self.setting_of(trial)).collect();
        if settings.iter().any(|setting| setting.median.time_ns < SHORT_RUN_NS) {
            let note = "Some runs took under 20 ms, which is too short to say much of a collector.";
            self.notes.push(note.to_owned());
        }
        let waited = self.waited_ns as f64 / self.total_ns.max(1) as f64;
        if waited > BUSY {
            self.notes.push(format!(
                "The machine was busy. The runs waited for a core for {:.0}% of their time, which \
                 lengthens their times and pauses.",
                100.0 * waited.min(1.0),
            ));
        }
        let difference = self.outputs.difference();
        Program {
            name,
            error: None,
            outputs_differ: difference.is_some(),
            notes: difference.into_iter().chain(self.notes).collect(),
            verdicts: Verdicts::of(&settings),
            settings,
        }
    }

    fn setting_of(&self, trial: Trial) -> Setting {
        let Trial { gc, limit, multiple, runs: mut by_time } = trial;
        let runs: Vec<Figures> = by_time.iter().map(|(figures, _)| *figures).collect();
        by_time.sort_by_key(|(figures, _)| figures.time_ns);
        let (_, timeline) = by_time.swap_remove((runs.len() - 1) / 2);
        Setting {
            collector: gc.to_string(),
            max_memory: limit,
            limit: self.limit_text(limit),
            multiple,
            options: self.options_text(gc, limit),
            is_default: gc == Gc::default() && self.is_default(limit),
            median: Figures::median_of(&runs),
            runs,
            timeline,
        }
    }

    fn is_default(&self, limit: usize) -> bool {
        limit == self.top && self.bench.options.max_memory.is_none()
    }

    fn limit_text(&self, limit: usize) -> String {
        if self.is_default(limit) { "default".to_owned() } else { size::exact(limit) }
    }

    fn options_text(&self, gc: Gc, limit: usize) -> String {
        match self.is_default(limit) {
            true => format!("--gc {gc}"),
            false => format!("--gc {gc} --max-memory {}", size::exact(limit)),
        }
    }
}
