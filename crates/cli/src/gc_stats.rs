//! `--gc-stats`: a summary of a run's collections.

use std::time::Duration;

use cheney_vm::GcStats;

use crate::{report, size};

/// Prints the summary of a run that took `elapsed`, on standard error.
pub fn print(stats: &GcStats, elapsed: Duration) {
    let (minor, major) = (stats.minor_collections(), stats.major_collections());
    let share = 100.0 * stats.total_pause().div_duration_f64(elapsed.max(Duration::from_nanos(1)));
    let total = milliseconds(stats.total_pause());
    let steps = stats.steps();
    let forced = stats.forced_collections();
    let mut kinds = format!("{minor} minor, {major} major");
    if steps > 0 || forced > 0 {
        kinds += &format!(", {steps} steps");
    }
    let peak_live = match major {
        0 => "unknown, as no major collection measured it".to_owned(),
        _ => format!("{} or more, up to the peak heap", size::show(stats.peak_live() as u64)),
    };
    let rows = [
        ("collections", format!("{} ({kinds})", minor + major + steps)),
        ("allocated", size::show(stats.allocated())),
        ("copied", size::show(stats.copied())),
        ("promoted", size::show(stats.promoted())),
        ("peak live data", peak_live),
        ("peak heap", format!("{} with garbage", size::show(stats.peak_in_use() as u64))),
        ("peak footprint", size::show(stats.peak_footprint() as u64)),
        ("collector time", format!("{total} of {} ({share:.1}%)", milliseconds(elapsed))),
        ("median pause", milliseconds(stats.pause_quantile(0.5))),
        ("p99 pause", milliseconds(stats.pause_quantile(0.99))),
        ("longest pause", milliseconds(stats.longest_pause())),
    ];
    report::to_stderr(&rows.map(|(name, value)| format!("gc: {name:<15} {value}")).join("\n"));
    if forced > 0 {
        report::to_stderr(&format!(
            "gc: {forced} of the major collections had to be done at once, as the program outran \
             the steps or came near its --max-memory"
        ));
    }
}

fn milliseconds(duration: Duration) -> String {
    format!("{:.3} ms", duration.as_secs_f64() * 1000.0)
}
