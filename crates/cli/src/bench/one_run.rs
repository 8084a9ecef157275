//! The process that makes one run. It finds its job in a folder, and leaves its outcome there.

use std::fs;
use std::io::{BufReader, BufWriter};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cheney_inspect::bench::{Figures, Memory};
use cheney_vm::{Error, ErrorKind, GcStats, Program, Vm};
use serde::{Deserialize, Serialize};

use super::Bench;
use super::input::Replay;
use super::outputs::{Digest, Sink};
use super::pause_log::PauseLog;
use super::process::{peak_resident, time_waited};
use crate::files;
use crate::options::Gc;
use crate::report::{self, ErrorFormat};
use crate::run::Script;
use crate::streams::OUTPUT_BUFFER;

pub const JOB: &str = "job.json";
pub const PROGRAM: &str = "program.bc";
pub const OUTCOME: &str = "outcome.json";

const WRITING_HINT: &str = "vm bench runs a program many times, so it may write only in a folder \
                            that --allow-write names.";

/// What to run. The other options are on the command line.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Job {
    /// The program's index among the files.
    pub file: usize,
    pub gc: Gc,
    pub limit: usize,
}

/// How a run ended.
#[derive(Deserialize, Serialize)]
pub enum Outcome {
    Finished(Measurement),
    Failed(Failure),
}

#[derive(Deserialize, Serialize)]
pub struct Measurement {
    pub figures: Figures,
    /// Standard output and standard error.
    pub outputs: [Digest; 2],
    /// For how long the run had no core, if the system tells.
    pub waited_ns: u64,
    /// The bytes of all objects at the end.
    pub in_use: u64,
    /// The footprint at the end.
    pub footprint: u64,
}

#[derive(Deserialize, Serialize)]
pub struct Failure {
    pub is_out_of_memory: bool,
    /// What happened, in one line.
    pub summary: String,
    /// The same, with the place and whatever else explains it.
    pub details: String,
}

/// Does the job in `folder`.
pub fn perform(bench: Bench, folder: &Path, format: ErrorFormat) -> Result<()> {
    let job: Job = serde_json::from_slice(&fs::read(folder.join(JOB))?)?;
    let file = bench.files().nth(job.file).context("no such program")?.to_owned();
    let arguments = bench.arguments().cloned().collect();
    let mut options = bench.options;
    options.choose(job.gc, job.limit);
    let script = Script { file, arguments, options, code: None, is_input_the_rest: false };
    let program = load(&script, &fs::read(folder.join(PROGRAM))?)?;

    let [output, errors] = [Sink::default(), Sink::default()];
    let input = BufReader::new(Replay::open(folder)?);
    let log = PauseLog::create(folder)?;
    let listener = log.clone();
    let builder = script.builder()?;
    let waited_before = time_waited().unwrap_or(0);
    let started = Instant::now();
    // Fixed seeds give each run the same random numbers, and the same collisions in its maps.
    let builder = builder
        .seed(0)
        .hash_seed(0)
        .input(input)
        .output(BufWriter::with_capacity(OUTPUT_BUFFER, output.clone()))
        .error_output(errors.clone())
        .on_collection(move |report| listener.record(report, started));

    let outcome = match builder.build().and_then(|vm| run_to_end(vm, &program, started)) {
        Ok((stats, time)) => Outcome::Finished(Measurement {
            figures: figures_of(&stats, time),
            outputs: [output.digest(), errors.digest()],
            waited_ns: time_waited().unwrap_or(0).saturating_sub(waited_before),
            in_use: stats.in_use() as u64,
            footprint: stats.footprint() as u64,
        }),
        Err(error) => Outcome::Failed(failure_of(error, &errors, format)),
    };
    log.finish().context("can't record the pauses")?;
    Ok(fs::write(folder.join(OUTCOME), serde_json::to_vec(&outcome)?)?)
}

/// Loads the script as `vm run` would, since its source counts against the memory limit and is shown
/// in errors. If it was read from a stream or has since been edited, `bytecode` is used instead.
fn load(script: &Script, bytecode: &[u8]) -> Result<Program> {
    let can_read_again = !files::is_standard_stream(&script.file) && script.file.is_file();
    match can_read_again.then(|| script.options.load(&script.file)) {
        Some(Ok(loaded)) if loaded.program.to_bytes() == bytecode => Ok(loaded.program),
        _ => Ok(Program::from_bytes(bytecode)?),
    }
}

fn run_to_end(
    mut vm: Vm,
    program: &Program,
    started: Instant,
) -> Result<(GcStats, Duration), Error> {
    match vm.run(program) {
        Err(error) if error.kind() != ErrorKind::Exit(0) => return Err(error),
        _ => vm.flush()?,
    }
    Ok((vm.gc_stats(), started.elapsed()))
}

fn figures_of(stats: &GcStats, time: Duration) -> Figures {
    let nanoseconds = |time: Duration| time.as_nanos() as u64;
    Figures {
        time_ns: nanoseconds(time),
        collector_ns: nanoseconds(stats.total_pause()),
        pauses: stats.minor_collections() + stats.major_collections() + stats.steps(),
        median_pause_ns: nanoseconds(stats.pause_quantile(0.5)),
        p99_pause_ns: nanoseconds(stats.pause_quantile(0.99)),
        longest_pause_ns: nanoseconds(stats.longest_pause()),
        allocated: stats.allocated(),
        copied: stats.copied(),
        peak_memory: peak_resident().unwrap_or(stats.peak_footprint() as u64),
        peak_footprint: stats.peak_footprint() as u64,
        peak_live: stats.peak_live() as u64,
    }
}

fn failure_of(error: Error, errors: &Sink, format: ErrorFormat) -> Failure {
    if let ErrorKind::Exit(status) = error.kind() {
        let summary = format!("It exited with status {status}.");
        let tail = errors.tail();
        let lines = tail.lines().map(|line| format!("{}\n", report::sanitize(line)));
        let details = lines.collect::<String>() + &summary;
        return Failure { is_out_of_memory: false, summary, details };
    }
    let is_out_of_memory = error.kind() == ErrorKind::OutOfMemory;
    let is_refused = error.message().ends_with("that the host has granted.");
    let summary = report::sanitize(error.message().lines().next().unwrap_or(""));
    let mut details = report::describe(&error.into(), format, false);
    if is_refused {
        details += &format!("\n{WRITING_HINT}");
    }
    Failure { is_out_of_memory, summary, details }
}

/// The measure of memory that runs have on this system.
pub fn memory_measure() -> Memory {
    peak_resident().map_or(Memory::Footprint, |_| Memory::Resident)
}
