//! A program's results as text.

use cheney_inspect::bench::{Memory, Program, Setting, Verdict, Verdicts};

use crate::{report, size};

const COLUMNS: usize = 10;
const HEADINGS: [&str; COLUMNS] = [
    "Collector",
    "Limit",
    "Time  ",
    "Spread",
    "In GC",
    "Pauses",
    "Median",
    "p99",
    "Longest  ",
    "Peak memory  ",
];

/// The table, the verdicts and the notes of a program that was measured.
pub fn of(program: &Program, runs: u32) -> String {
    let Some(verdicts) = &program.verdicts else { return String::new() };
    let name = report::sanitize(&program.name);
    let mut text = match runs {
        1 => format!("{name}, from one run of each setting\n\n"),
        _ => format!("{name}, by the median of {runs} runs\n\n"),
    };
    let mut rows = vec![HEADINGS.map(String::from)];
    rows.extend(program.settings.iter().enumerate().map(|(at, it)| row(at, it, verdicts)));
    text += &aligned(&rows);
    text += "\n";
    for (title, verdict) in [
        ("Fastest", &verdicts.fastest),
        ("Leanest", &verdicts.leanest),
        ("Pauses least", &verdicts.pauses_least),
    ] {
        let Setting { options, median, is_default, .. } = &program.settings[verdict.best];
        text += &format!(
            "{title:<14}{options}{}: {}, {}, longest pause {}\n{:14}{}\n",
            if *is_default { " (the default)" } else { "" },
            duration(median.time_ns),
            size::show(median.peak_memory),
            duration(median.longest_pause_ns),
            "",
            verdict.remark,
        );
    }
    for note in &program.notes {
        text += &format!("\nNote: {note}\n");
    }
    text + "\n"
}

/// Explains the tables.
pub fn legend(memory: Memory) -> String {
    let measure = match memory {
        Memory::Resident => "the whole process's resident size",
        Memory::Footprint => "what counts against the limit",
    };
    format!(
        "* is the best, and ~ is within noise of it. Spread is the range of the runs' times.\n\
         Each collector's first limit is the least that works. Peak memory is {measure}.\n"
    )
}

fn row(index: usize, setting: &Setting, verdicts: &Verdicts) -> [String; COLUMNS] {
    let marked = |text: String, verdict: &Verdict| match index {
        _ if index == verdict.best => text + " *",
        _ if verdict.ties.contains(&index) => text + " ~",
        _ => text + "  ",
    };
    let median = &setting.median;
    let of_time = |part: u64| format!("{:.0}%", 100.0 * part as f64 / median.time_ns.max(1) as f64);
    let times = || setting.runs.iter().map(|run| run.time_ns);
    let range = times().max().unwrap_or(0) - times().min().unwrap_or(0);
    [
        setting.collector.clone(),
        setting.limit.clone(),
        marked(duration(median.time_ns), &verdicts.fastest),
        if setting.runs.len() > 1 { of_time(range) } else { "-".to_owned() },
        of_time(median.collector_ns),
        median.pauses.to_string(),
        duration(median.median_pause_ns),
        duration(median.p99_pause_ns),
        marked(duration(median.longest_pause_ns), &verdicts.pauses_least),
        marked(size::show(median.peak_memory), &verdicts.leanest),
    ]
}

/// Aligns the first column on the left, and the others on the right.
fn aligned(rows: &[[String; COLUMNS]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut text = String::new();
    for row in rows {
        let mut line = format!("{:1$}", row[0], widths[0]);
        for (cell, width) in row.iter().zip(widths).skip(1) {
            line += &format!("  {cell:>width$}");
        }
        text += line.trim_end();
        text += "\n";
    }
    text
}

/// A time to three significant digits, in the unit that suits it.
fn duration(nanoseconds: u64) -> String {
    let (amount, unit) = match nanoseconds {
        0 => return "0".to_owned(),
        1..999_500 => (nanoseconds as f64 / 1e3, "µs"),
        999_500..999_500_000 => (nanoseconds as f64 / 1e6, "ms"),
        _ => (nanoseconds as f64 / 1e9, "s"),
    };
    let places = match amount {
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{amount:.places$} {unit}")
}
