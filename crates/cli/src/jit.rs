//! The options for the JIT, and its log and summary.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use cheney_vm::{Builder, Jit, JitEvent, Vm};
use clap::{Args, ValueEnum, value_parser};

use crate::size;
use crate::streams::ErrorStream;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    /// Compile what has run for a while
    On,
    /// Interpret everything
    Off,
    /// Compile whatever runs twice and wait for it, to test the VM
    Eager,
}

#[derive(Args)]
pub struct JitOptions {
    /// When to compile to machine code
    #[arg(long, value_name = "MODE", default_value = "on")]
    jit: Mode,

    /// Compile by a repeatable schedule that N picks, to test the VM
    #[arg(long, value_name = "N", conflicts_with = "jit")]
    jit_seed: Option<u64>,

    /// Print a summary of the JIT's work on standard error
    #[arg(long)]
    jit_stats: bool,

    /// Print each compilation, dropped unit and deoptimisation on standard error
    #[arg(long)]
    jit_log: bool,

    /// Print the code after PASS on standard error. May be repeated
    #[arg(long, value_name = "PASS", value_parser = PASSES)]
    jit_dump: Vec<String>,

    /// Write symbols for perf to /tmp/perf-PID.map
    #[arg(long)]
    jit_perf_map: bool,

    /// Fail every Nth guard in machine code, to test the VM
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    jit_stress: Option<u32>,
}

const PASSES: [&str; 13] = [
    "all",
    "build",
    "phis",
    "redundancy",
    "globals",
    "hoist",
    "integers",
    "intervals",
    "dead",
    "nans",
    "needs",
    "lower",
    "registers",
];

impl JitOptions {
    /// Whether any report on the compiling has been asked for.
    pub fn reports(&self) -> bool {
        self.jit_stats || self.jit_log || self.jit_perf_map || !self.jit_dump.is_empty()
    }

    pub fn configure(&self, builder: Builder) -> Result<Builder> {
        let jit = match self.jit {
            Mode::On => Jit::On,
            Mode::Off => Jit::Off,
            Mode::Eager => Jit::Eager,
        };
        let jit = self.jit_seed.map_or(jit, Jit::Seeded);
        let builder = builder.jit(jit).jit_stress(self.jit_stress.unwrap_or(0));
        let logs = self.jit_log;
        let passes = self.jit_dump.clone();
        let mut symbols = self.jit_perf_map.then(perf_map).transpose()?;
        if !logs && passes.is_empty() && symbols.is_none() {
            return Ok(builder);
        }
        // Write errors are ignored, since a diagnostic is not worth stopping the program for.
        Ok(builder.jit_passes(!passes.is_empty()).on_jit_event(move |event| {
            let _ = ErrorStream.write_all(text_of(event, logs, &passes).as_bytes());
            if let Some((file, code)) = symbols.as_mut().zip(event.code()) {
                let name = event.place().replace(char::is_control, " ");
                let _ = file
                    .write_all(format!("{:x} {:x} {name}\n", code.start, code.len()).as_bytes());
            }
        }))
    }

    /// Prints the summary, if it was asked for.
    pub fn finish(&self, vm: &Vm) {
        if !self.jit_stats {
            return;
        }
        let stats = vm.jit_stats();
        let mut text = format!(
            "jit: {} compiled, {} dropped, {} failed\njit: {} of machine code in {:.2?}\n",
            stats.compiled(),
            stats.dropped(),
            stats.failed(),
            size::show(stats.code_bytes()),
            stats.compile_time(),
        );
        for (reason, count) in stats.exits() {
            let _ = writeln!(text, "jit: deoptimised {count} times for {reason}");
        }
        let _ = ErrorStream.write_all(text.as_bytes());
    }
}

fn text_of(event: &JitEvent, logs: bool, passes: &[String]) -> String {
    let mut text = if logs { format!("jit: {event}\n") } else { String::new() };
    for (pass, code) in event.passes() {
        if passes.iter().any(|wanted| wanted == pass || wanted == "all") {
            let _ = writeln!(text, "== {} after {pass}\n{code}", event.place());
        }
    }
    text
}

/// Creates the file in which `perf` looks for symbols. Anyone can write in `/tmp`, so an existing
/// file or link is removed rather than opened.
fn perf_map() -> Result<File> {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let _ = std::fs::remove_file(&path);
    File::create_new(&path).with_context(|| format!("can't write {path}"))
}
