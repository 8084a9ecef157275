//! A profile as text.

use std::fmt;
use std::time::Duration;

use super::{Profile, milliseconds, percent};
use crate::wording::count;

/// A table shows this many of the rows that take the most time, and of those that allocate most.
const MAX_ROWS: usize = 15;

#[derive(Clone, Default)]
struct Row<'a> {
    name: &'a str,
    own: Duration,
    /// The time including callees, and the collections that they triggered.
    total: Duration,
    bytes: u64,
}

pub(super) fn write(profile: &Profile, out: &mut fmt::Formatter) -> fmt::Result {
    let of_time = |time: Duration| percent(time.as_secs_f64(), profile.elapsed.as_secs_f64());
    let samples = count(profile.ticks as usize, "sample");
    writeln!(out, "Time: {}, in {samples}", milliseconds(profile.elapsed))?;
    let collecting = profile.collecting;
    writeln!(out, "Collector: {} ({})", milliseconds(collecting), of_time(collecting))?;
    writeln!(out, "Allocated: {}", size(profile.allocated))?;

    let (functions, lines) = rows(profile);
    for (heading, rows, has_total) in [("Function", functions, true), ("Line", lines, false)] {
        let total = |text: String| if has_total { format!("{text:>8}") } else { String::new() };
        let all = total("Total".into());
        writeln!(out, "\n{:>12}{:>8}{all}{:>12}  {heading}", "Own time", "Own", "Allocated")?;
        let (shown, others) = choose(rows);
        let name = format!("({})", count(others.len(), "other"));
        let rest = (!others.is_empty()).then(|| Row {
            name: &name,
            own: others.iter().map(|row| row.own).sum(),
            total: Duration::ZERO,
            bytes: others.iter().map(|row| row.bytes).sum(),
        });
        for Row { name, own, total: all, bytes } in shown.into_iter().chain(rest) {
            let all = total(if all < own { String::new() } else { of_time(all) });
            let time = milliseconds(own);
            writeln!(out, "{time:>12}{:>8}{all}{:>12}  {name}", of_time(own), size(bytes))?;
        }
    }
    Ok(())
}

/// The rows of the functions, and of the lines.
fn rows(profile: &Profile) -> (Vec<Row<'_>>, Vec<Row<'_>>) {
    let [mut functions, mut lines] = [&profile.functions, &profile.lines]
        .map(|names| names.iter().map(|name| Row { name, ..Row::default() }).collect::<Vec<_>>());
    for stack in &profile.stacks {
        // A recursive function is counted once for each stack.
        let mut active = stack.functions.clone();
        active.sort_unstable();
        active.dedup();
        active.iter().for_each(|&it| functions[it].total += stack.running + stack.collecting);
        let innermost = stack.functions.last().map(|&it| &mut functions[it]);
        for row in innermost.into_iter().chain([&mut lines[stack.line]]) {
            row.own += stack.running;
            row.bytes += stack.bytes;
        }
    }
    (functions, lines)
}

/// Splits `rows` into those to show and the others, each in order of falling own time.
fn choose(mut rows: Vec<Row<'_>>) -> (Vec<Row<'_>>, Vec<Row<'_>>) {
    rows.retain(|row| !(row.own + row.total).is_zero() || row.bytes > 0);
    rows.sort_by(|a, b| (b.own, b.total, b.bytes, a.name).cmp(&(a.own, a.total, a.bytes, b.name)));
    let mut by_bytes: Vec<_> = (0..rows.len()).filter(|&index| rows[index].bytes > 0).collect();
    by_bytes.sort_by_key(|&index| std::cmp::Reverse(rows[index].bytes));
    by_bytes.truncate(MAX_ROWS);
    let mut indexes = 0..;
    rows.into_iter()
        .partition(|_| indexes.next().is_some_and(|it| it < MAX_ROWS || by_bytes.contains(&it)))
}

fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} B"),
        _ => {
            let power = (bytes.ilog2() / 10).min(4);
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / f64::from(1024_u16).powi(power as i32))
        }
    }
}
