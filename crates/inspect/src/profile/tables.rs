//! A profile as text.

use std::fmt;
use std::time::Duration;

use super::{Profile, milliseconds, percent};
use crate::wording::count;

/// A table shows this many of the rows that take the most time, and of those that allocate most.
const MOST_ROWS: usize = 15;

#[derive(Clone, Default)]
struct Row<'a> {
    name: &'a str,
    own: Duration,
    /// With all that it calls, and the collections that they set off.
    total: Duration,
    bytes: u64,
}

pub(super) fn write(profile: &Profile, out: &mut fmt::Formatter) -> fmt::Result {
    let of_time = |time: Duration| percent(time.as_secs_f64(), profile.elapsed.as_secs_f64());
    let (elapsed, samples) =
        (milliseconds(profile.elapsed), count(profile.ticks as usize, "sample"));
    writeln!(out, "Time: {elapsed}, in {samples}")?;
    writeln!(
        out,
        "Collector: {} ({})",
        milliseconds(profile.collecting),
        of_time(profile.collecting)
    )?;
    writeln!(out, "Allocated: {}", size(profile.allocated))?;

    let (functions, lines) = rows(profile);
    for (heading, rows, has_total) in [("Function", functions, true), ("Line", lines, false)] {
        let total = |text: String| if has_total { format!("{text:>8}") } else { String::new() };
        writeln!(
            out,
            "\n{:>12}{:>8}{}{:>12}  {heading}",
            "Own time",
            "Own",
            total("Total".into()),
            "Allocated"
        )?;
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
            writeln!(
                out,
                "{:>12}{:>8}{all}{:>12}  {name}",
                milliseconds(own),
                of_time(own),
                size(bytes)
            )?;
        }
    }
    Ok(())
}

/// The rows of the functions, and of the lines.
fn rows(profile: &Profile) -> (Vec<Row<'_>>, Vec<Row<'_>>) {
    let [mut functions, mut lines] = [&profile.functions, &profile.lines]
        .map(|names| names.iter().map(|name| Row { name, ..Row::default() }).collect::<Vec<_>>());
    for stack in &profile.stacks {
        // A function that is active many times over has the time once.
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

/// The rows to show, those with the most time of their own first, and the others.
fn choose(mut rows: Vec<Row<'_>>) -> (Vec<Row<'_>>, Vec<Row<'_>>) {
    rows.retain(|row| !(row.own + row.total).is_zero() || row.bytes > 0);
    rows.sort_by(|a, b| (b.own, b.total, b.bytes, a.name).cmp(&(a.own, a.total, a.bytes, b.name)));
    let mut by_bytes: Vec<_> = (0..rows.len()).filter(|&index| rows[index].bytes > 0).collect();
    by_bytes.sort_by_key(|&index| std::cmp::Reverse(rows[index].bytes));
    by_bytes.truncate(MOST_ROWS);
    let mut indexes = 0..;
    rows.into_iter()
        .partition(|_| indexes.next().is_some_and(|it| it < MOST_ROWS || by_bytes.contains(&it)))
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
