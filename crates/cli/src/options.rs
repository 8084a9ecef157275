//! The options of every command that runs a program.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use cheney_vm::{Builder, Collector, Vm, inspect};
use clap::{Args, ValueEnum, value_parser};
use serde::{Deserialize, Serialize};

use crate::files::{self, Loaded, Product};
use crate::gc_log::GcLog;
use crate::grants::Grants;
use crate::jit::JitOptions;
use crate::report::Usage;
use crate::{gc_stats, run, size, streams};

const MIN_NURSERY: usize = 16 << 10;

/// The choice that `--gc` makes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, ValueEnum, Deserialize, Serialize)]
pub enum Gc {
    /// Generational, and in steps once the heap is large
    #[default]
    Adaptive,
    /// A nursery, and an old space of two halves
    Generational,
    /// Cheney's two halves, with no nursery
    Semispace,
    /// Generational, with major collections done in small steps
    Incremental,
}

impl Gc {
    fn has_nursery(self) -> bool {
        self != Gc::Semispace
    }

    fn has_pause_goal(self) -> bool {
        self == Gc::Incremental
    }
}

impl fmt::Display for Gc {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.write_str(value.get_name()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Dispatch {
    Auto,
    Match,
}

/// Reads a time such as `1ms`, `0.5 ms` or `250us`.
fn parse_pause(text: &str) -> Result<Duration, String> {
    let units = [("ms", 1e-3), ("us", 1e-6), ("µs", 1e-6), ("μs", 1e-6), ("s", 1.0)];
    let text = text.trim().to_lowercase();
    let seconds = units.iter().find_map(|(unit, seconds)| {
        Some(text.strip_suffix(unit)?.trim_end().parse::<f64>().ok()? * seconds)
    });
    let pause = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    pause
        .filter(|pause| !pause.is_zero())
        .ok_or_else(|| "expected a time above zero with its unit, such as 500us or 2ms".to_owned())
}

/// How a VM is set up.
#[derive(Args)]
#[command(next_help_heading = "Run options")]
pub struct RunOptions {
    /// The garbage collector [default: adaptive]
    #[arg(long, value_name = "COLLECTOR")]
    pub gc: Option<Gc>,

    /// Aim for pauses of at most TIME under --gc incremental, such as 500us [default: 1ms]
    #[arg(long, value_name = "TIME", value_parser = parse_pause)]
    max_pause: Option<Duration>,

    /// Use the semispace collector, with two fixed halves of SIZE/2
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    pub heap: Option<usize>,

    /// Use a nursery of SIZE, from 16K to a quarter of the memory limit [default: up to 1MiB]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    pub nursery: Option<usize>,

    /// Limit all of the VM's memory to SIZE, such as 64K or 1.5g [default: 4GiB, or less in a
    /// container or on a 32-bit machine]
    #[arg(long, value_name = "SIZE", value_parser = size::parse)]
    pub max_memory: Option<usize>,

    /// Limit the depth of calls to N
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(default_value = "200000")]
    pub max_depth: u32,

    /// Limit the program's work to N units of fuel [default: unlimited]
    #[arg(long, value_name = "N")]
    pub fuel: Option<u64>,

    /// Print a summary of the collections on standard error
    #[arg(long)]
    pub gc_stats: bool,

    /// Write a line of JSON for each collection to FILE, or - for standard output
    #[arg(long, value_name = "FILE")]
    pub gc_log: Option<PathBuf>,

    /// Collect at every Nth allocation, to test the VM
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub gc_stress: Option<u32>,

    /// Make the default collector change to steps after N collections, to test the VM
    #[arg(long, value_name = "N")]
    gc_steps_after: Option<u64>,

    /// Check the heap before and after each collection, to test the VM
    #[arg(long)]
    pub gc_verify: bool,

    #[command(flatten)]
    jit: JitOptions,

    #[arg(long, hide = true, default_value = "auto")]
    dispatch: Dispatch,

    #[arg(long, hide = true)]
    no_fusion: bool,

    #[arg(long, hide = true)]
    no_caches: bool,

    #[command(flatten)]
    pub grants: Grants,

    #[arg(skip)]
    started: OnceLock<Instant>,

    #[arg(skip)]
    log: OnceLock<GcLog>,
}

/// Whether the option with this `id` asks for one of [`RunOptions::reports`].
pub fn is_report(id: &str) -> bool {
    matches!(id, "gc_stats" | "gc_log" | "jit_stats" | "jit_log" | "jit_dump" | "jit_perf_map")
}

impl RunOptions {
    /// Refuses options that don't go together, and a `--gc-log` that would overwrite a protected
    /// file.
    pub fn validate(&self) -> Result<()> {
        self.collector()?;
        self.nursery()?;
        self.gc_log.iter().try_for_each(|log| files::check_output(log, Product::Report))
    }

    /// Like [`RunOptions::validate`], for a command that tries each collector unless it is told one.
    pub fn validate_for_each_collector(&self) -> Result<()> {
        self.grants.builder(self.started()).map(drop)?;
        if self.gc.is_some() { self.validate() } else { self.nursery().map(drop) }
    }

    /// Sets the collector and the memory limit, and drops the options that are for other collectors.
    pub fn choose(&mut self, gc: Gc, max_memory: usize) {
        self.gc = Some(gc);
        self.max_memory = Some(max_memory);
        self.nursery = self.nursery.filter(|_| gc.has_nursery());
        self.max_pause = self.max_pause.filter(|_| gc.has_pause_goal());
    }

    /// The lowest memory limit that [`RunOptions::choose`] may be given with `gc`.
    pub fn least_memory(&self, gc: Gc) -> usize {
        self.nursery.filter(|_| gc.has_nursery()).map_or(0, |bytes| 4 * bytes)
    }

    /// The memory limit.
    pub fn max_memory(&self) -> usize {
        self.max_memory.unwrap_or_else(inspect::default_max_memory)
    }

    /// Whether any report on a VM has been asked for.
    pub fn reports(&self) -> bool {
        self.gc_stats || self.gc_log.is_some() || self.jit.reports()
    }

    /// Loads a program, and the imports that the sandbox options allow.
    pub fn load(&self, script: &Path) -> Result<Loaded> {
        files::load(script, &mut *self.grants.loader(Some(script))?)
    }

    /// The collector that the options ask for.
    fn collector(&self) -> Result<Collector> {
        if self.max_pause.is_some() && !self.gc.unwrap_or_default().has_pause_goal() {
            bail!(Usage::new("only --gc incremental can keep to a --max-pause; add that too"));
        }
        Ok(match (self.gc, self.heap) {
            (Some(gc), Some(_)) if gc != Gc::Semispace => bail!(Usage::new(format!(
                "--heap fixes the halves of the semispace collector, so it can't be used with \
                 --gc {gc}; use --max-memory to cap any collector"
            ))),
            (_, Some(bytes)) if bytes >= self.max_memory() => bail!(Usage::new(format!(
                "a --heap of {} leaves no room under the --max-memory of {}; raise that too",
                size::show(bytes as u64),
                size::show(self.max_memory() as u64),
            ))),
            (_, Some(bytes)) => Collector::Fixed(bytes),
            (Some(Gc::Semispace), None) => Collector::Semispace,
            (Some(Gc::Generational), None) => Collector::Generational,
            (Some(Gc::Incremental), None) => Collector::Incremental,
            (Some(Gc::Adaptive) | None, None) => Collector::Adaptive,
        })
    }

    /// The size of nursery that the options ask for. The library would adjust one that is out of
    /// range, which would mislead whoever is comparing sizes.
    fn nursery(&self) -> Result<Option<usize>> {
        let Some(bytes) = self.nursery else { return Ok(None) };
        if !self.gc.unwrap_or_default().has_nursery() || self.heap.is_some() {
            bail!(Usage::new("the semispace collector has no --nursery; choose another with --gc"));
        }
        if bytes < MIN_NURSERY {
            bail!(Usage::new("a --nursery must be at least 16K"));
        }
        if bytes > self.max_memory() / 4 {
            bail!(Usage::new(format!(
                "a --nursery of {} is over a quarter of the --max-memory of {}; raise that too",
                size::show(bytes as u64),
                size::show(self.max_memory() as u64),
            )));
        }
        Ok(Some(bytes))
    }

    /// Returns a builder with these options. Call [`RunOptions::finish`] when its VM has run.
    pub fn builder(&self) -> Result<Builder> {
        let mut builder = self
            .builder_for_fork()?
            .collector(self.collector()?)
            .max_memory(self.max_memory())
            .max_depth(self.max_depth as usize)
            .gc_verify(self.gc_verify)
            .cancel_on_stop(true)
            .match_dispatch(self.dispatch == Dispatch::Match)
            .fusion(!self.no_fusion)
            .caches(!self.no_caches)
            .host_objects(false);
        if let Some(pause) = self.max_pause {
            builder = builder.max_pause(pause);
        }
        if let Some(bytes) = self.nursery()? {
            builder = builder.nursery(bytes);
        }
        if let Some(collections) = self.gc_steps_after {
            builder = builder.gc_steps_after(collections);
        }
        if let Some(interval) = self.gc_stress {
            builder = builder.gc_stress(interval);
        }
        if let Some(path) = &self.gc_log {
            let log = GcLog::create(path, self.started())?;
            let log = self.log.get_or_init(|| log).clone();
            builder = builder.on_collection(move |report| log.record(report));
        }
        self.jit.configure(builder)
    }

    /// A builder with just the grants and the fuel, which is all that a fork may be given.
    pub fn builder_for_fork(&self) -> Result<Builder> {
        let builder = self.grants.builder(self.started())?;
        Ok(self.fuel.into_iter().fold(builder, Builder::fuel))
    }

    fn started(&self) -> Instant {
        *self.started.get_or_init(Instant::now)
    }

    /// Flushes the program's output, rewinds standard input over what the program didn't read, and
    /// prints the summaries.
    pub fn finish(&self, vm: &mut Vm) -> Result<()> {
        let flushed = vm.flush().map_err(Into::into);
        run::conclude([flushed, streams::release_input(vm), self.report(vm)])
    }

    /// Flushes the log, and prints the summaries that were asked for.
    pub fn report(&self, vm: &mut Vm) -> Result<()> {
        if self.gc_stats {
            gc_stats::print(&vm.gc_stats(), self.started().elapsed());
        }
        self.jit.finish(vm);
        self.log.get().map_or(Ok(()), GcLog::finish)
    }
}
