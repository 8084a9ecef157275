//! The note under each report: the method, the hardware and the versions.

use std::env::consts::{ARCH, OS};

use crate::engine::Engine;

pub fn describe(engines: &[Engine], runs: u32) -> String {
    let processor = system_field("/proc/cpuinfo", "model name");
    let cores = std::thread::available_parallelism().ok();
    let hardware = [
        processor,
        cores.map(|cores| format!("{cores} logical cores")),
        memory_kibibytes().map(|size| format!("{:.0} GiB", size / (1024.0 * 1024.0))),
        Some(format!("{OS} on {ARCH}")),
    ];
    let hardware: Vec<_> = hardware.into_iter().flatten().collect();

    let mut note = format!(
        "- Method: the least time and the greatest resident memory of {runs} interleaved run(s). \
         CPU time is user and system time, of all threads. \
         Memory never reads below that of the measuring process, a few MiB.\n\
         - Machine: {}.\n",
        hardware.join(", ")
    );
    for engine in engines {
        note += &format!("- {}: {}\n", engine.label, engine.description);
    }
    note
}

fn memory_kibibytes() -> Option<f64> {
    system_field("/proc/meminfo", "MemTotal")?.strip_suffix(" kB")?.parse().ok()
}

/// Reads a `name: value` line of one of Linux's status files.
fn system_field(path: &str, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let line = text.lines().find(|line| line.starts_with(name))?;
    Some(line.split_once(':')?.1.trim().into())
}
