//! The main comparison: every benchmark program on every engine.

use anyhow::{Context, Result};

use crate::catalogue;
use crate::engine::{Engine, Peer};
use crate::measure::{Bench, Outcome};
use crate::table::{Table, mebibytes, milliseconds, times};

/// One program's outcome on each engine.
struct Row {
    program: &'static str,
    outcomes: Vec<Outcome>,
}

impl Row {
    fn speed(&self, engine: usize, baseline: usize) -> Option<f64> {
        self.outcomes[baseline].cpu_ratio(self.outcomes[engine])
    }
}

pub fn report(bench: &mut Bench, engines: &[Engine], names: &[String]) -> Result<String> {
    let rows = catalogue::select(catalogue::programs(), names)?
        .into_iter()
        .map(|program| measure(bench, engines, program))
        .collect::<Result<Vec<_>>>()?;
    Ok(format!("{}\n{}", time_table(engines, &rows), memory_table(engines, &rows)))
}

fn measure(bench: &mut Bench, engines: &[Engine], program: &'static str) -> Result<Row> {
    eprintln!("measuring {program}");
    let path = catalogue::expected_output(program);
    let expected = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let commands = engines
        .iter()
        .map(|engine| Some(engine.command(&catalogue::source(program, engine.language)?)));
    let outcomes = bench.interleave(commands, &expected);
    Ok(Row { program, outcomes })
}

fn time_table(engines: &[Engine], rows: &[Row]) -> Table {
    let labels = || engines.iter().map(|engine| &engine.label);
    // Without LuaJIT's interpreter, speeds are relative to vm itself.
    let baseline = labels().position(|label| label == Peer::LuajitJoff.label()).unwrap_or(0);
    let caption = format!(
        "CPU time in ms, and speed relative to `{}` (higher is faster).",
        engines[baseline].label
    );
    let mut table = Table::new(&caption, "program", labels());
    for row in rows {
        let cells = row.outcomes.iter().enumerate().map(|(engine, outcome)| {
            outcome.show(|cost| match row.speed(engine, baseline) {
                None => milliseconds(cost.cpu),
                speed => format!("{} ({})", milliseconds(cost.cpu), times(speed)),
            })
        });
        table.push(row.program, cells);
    }
    for (label, members) in catalogue::groups() {
        let means: Vec<_> =
            (0..engines.len()).map(|engine| mean_speed(rows, &members, engine, baseline)).collect();
        if means.iter().any(Option::is_some) {
            table.push(&format!("**geometric mean**, {label}"), means.into_iter().map(times));
        }
    }
    table
}

/// The geometric mean over a whole group. One over part of it would mislead, so there is none.
fn mean_speed(rows: &[Row], members: &[&str], engine: usize, baseline: usize) -> Option<f64> {
    let logarithms = members.iter().map(|member| {
        let row = rows.iter().find(|row| row.program == *member)?;
        Some(row.speed(engine, baseline)?.ln())
    });
    Some((logarithms.sum::<Option<f64>>()? / members.len() as f64).exp())
}

fn memory_table(engines: &[Engine], rows: &[Row]) -> Table {
    let labels = engines.iter().map(|engine| &engine.label);
    let mut table = Table::new("Peak memory in MiB.", "program", labels);
    for row in rows {
        let cell = |outcome: &Outcome| outcome.show(|cost| mebibytes(cost.peak_bytes));
        table.push(row.program, row.outcomes.iter().map(cell));
    }
    table
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::measure::Cost;

    fn row(program: &'static str, seconds: [u64; 2]) -> Row {
        let outcome = |cpu| Outcome::Measured(Cost { cpu, wall: cpu, peak_bytes: 0 });
        let outcomes = seconds.map(Duration::from_secs).map(outcome).to_vec();
        Row { program, outcomes }
    }

    #[test]
    fn the_mean_is_geometric_and_needs_the_whole_group() {
        let mut rows = [row("a", [1, 2]), row("b", [1, 8])];
        let mean = mean_speed(&rows, &["a", "b"], 0, 1).unwrap();
        assert!((mean - 4.0).abs() < 1e-9, "{mean}");
        assert_eq!(mean_speed(&rows, &["a", "c"], 0, 1), None);
        rows[1].outcomes[0] = Outcome::Failed;
        assert_eq!(mean_speed(&rows, &["a", "b"], 0, 1), None);
    }
}
