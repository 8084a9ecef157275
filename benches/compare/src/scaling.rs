//! How time and memory grow when a workload is made ten times as large.

use std::process::Command;

use anyhow::Result;

use crate::catalogue::{select, workspace_root};
use crate::engine::Engine;
use crate::measure::{Bench, Outcome};
use crate::table::{Table, mebibytes, milliseconds, times};

/// A script in `benches/scaling`, which takes its size, checks its own work and prints `ok`.
struct Workload {
    name: &'static str,
    script: &'static str,
    n: u32,
    /// What follows the size on the command line.
    arguments: &'static [&'static str],
}

const WORKLOADS: &[Workload] = &[
    Workload::new("append", "append", 2_000_000, &[]),
    Workload::new("index_text", "index_text", 1_000_000, &[]),
    Workload::new("push", "push", 2_000_000, &[]),
    Workload::new("number_keys", "keys", 500_000, &["number"]),
    Workload::new("string_keys", "keys", 500_000, &["string"]),
    Workload::new("map_queue", "map_queue", 500_000, &[]),
    Workload::new("sort_sorted", "sort", 500_000, &["sorted"]),
    Workload::new("sort_reversed", "sort", 500_000, &["reversed"]),
    Workload::new("sort_equal", "sort", 500_000, &["equal"]),
    Workload::new("biglive", "biglive", 5_000_000, &["--max-memory", "16G"]),
];

impl Workload {
    const fn new(
        name: &'static str,
        script: &'static str,
        n: u32,
        arguments: &'static [&'static str],
    ) -> Self {
        Self { name, script, n, arguments }
    }

    fn command(&self, engine: &Engine, size: u32) -> Command {
        let script = workspace_root().join(format!("benches/scaling/{}.lox", self.script));
        let mut command = engine.command(&script);
        command.arg(size.to_string()).args(self.arguments);
        command
    }
}

pub fn report(
    bench: &mut Bench,
    engines: &[Engine],
    names: &[String],
    shrink: u32,
) -> Result<String> {
    let chosen = select(WORKLOADS.iter().map(|workload| workload.name).collect(), names)?;
    let headings =
        ["engine", "n", "ms at n", "ms at 10n", "growth", "MiB at n", "MiB at 10n", "growth"];
    let mut table = Table::new("CPU time and peak memory at two sizes.", "workload", headings);
    for workload in WORKLOADS.iter().filter(|workload| chosen.contains(&workload.name)) {
        eprintln!("measuring {}", workload.name);
        let n = workload.n.div_ceil(shrink);
        let commands = engines
            .iter()
            .flat_map(|engine| [n, 10 * n].map(|size| Some(workload.command(engine, size))));
        let outcomes = bench.interleave(commands, "ok");
        for (engine, pair) in engines.iter().zip(outcomes.chunks(2)) {
            let cells = [engine.label.clone(), n.to_string()].into_iter();
            table.push(workload.name, cells.chain(growth_cells(pair[0], pair[1])));
        }
    }
    Ok(table.to_string())
}

fn growth_cells(small: Outcome, large: Outcome) -> [String; 6] {
    [
        small.show(|cost| milliseconds(cost.cpu)),
        large.show(|cost| milliseconds(cost.cpu)),
        times(large.cpu_ratio(small)),
        small.show(|cost| mebibytes(cost.peak_bytes)),
        large.show(|cost| mebibytes(cost.peak_bytes)),
        times(large.ratio(small, |cost| cost.peak_bytes as f64)),
    ]
}
