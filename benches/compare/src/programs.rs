//! The main comparison: every benchmark program on every engine.

use anyhow::{Context, Result};

use crate::engine::{Engine, Language, Peer};
use crate::measure::{Bench, Outcome};
use crate::table::{Table, mebibytes, milliseconds, times};
use crate::{catalogue, startup};

/// One program's outcome on each engine.
struct Row {
    program: &'static str,
    outcomes: Vec<Outcome>,
}

impl Row {
    /// The faster of the baselines, if all were measured.
    fn fastest(&self, baselines: &[usize]) -> Option<usize> {
        baselines.iter().try_fold(*baselines.first()?, |best, &other| {
            let is_faster = self.outcomes[other].cpu_ratio(self.outcomes[best])? < 1.0;
            Some(if is_faster { other } else { best })
        })
    }

    fn speed(&self, engine: usize, baselines: &[usize]) -> Option<f64> {
        self.outcomes[self.fastest(baselines)?].cpu_ratio(self.outcomes[engine])
    }
}

pub fn report(bench: &mut Bench, engines: &[Engine], names: &[String]) -> Result<String> {
    let programs = catalogue::select_programs(names)?;
    let start_ups = startup::measure(bench, engines)?;
    let rows = programs
        .into_iter()
        .map(|program| measure(bench, engines, &start_ups, program))
        .collect::<Result<Vec<_>>>()?;
    let tables = [
        Some(time_table(engines, &rows)),
        jit_table(engines, &rows),
        Some(memory_table(engines, &rows)),
        Some(startup::table(engines, &start_ups)),
    ];
    Ok(tables.iter().flatten().map(Table::to_string).collect::<Vec<_>>().join("\n"))
}

fn measure(
    bench: &mut Bench,
    engines: &[Engine],
    start_ups: &[Outcome],
    program: &'static str,
) -> Result<Row> {
    eprintln!("measuring {program}");
    let path = catalogue::expected_output(program);
    let expected = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let commands = engines
        .iter()
        .map(|engine| Some(engine.command(&catalogue::source(program, engine.language)?)));
    let mut outcomes = bench.interleave(commands, &expected);
    // Node takes as long to start as to run a short program, which says nothing of its JIT.
    for (index, engine) in engines.iter().enumerate() {
        if engine.language == Language::JavaScript {
            outcomes[index] = outcomes[index].less(start_ups[index]);
        }
    }
    Ok(Row { program, outcomes })
}

fn time_table(engines: &[Engine], rows: &[Row]) -> Table {
    // Without LuaJIT's interpreter, speeds are relative to vm itself.
    let baseline = [Peer::LuajitJoff.among(engines).unwrap_or(0)];
    let has_node = engines.iter().any(|engine| engine.language == Language::JavaScript);
    let caption = format!(
        "CPU time in ms, and speed relative to `{}` (higher is faster).{}",
        engines[baseline[0]].label,
        if has_node { " Node's times are without its start-up." } else { "" },
    );
    let mut table = Table::new(&caption, "program", engines.iter().map(|engine| &engine.label));
    for row in rows {
        let cells = row.outcomes.iter().enumerate().map(|(engine, outcome)| {
            outcome.show(|cost| match row.speed(engine, &baseline) {
                None => milliseconds(cost.cpu),
                speed => format!("{} ({})", milliseconds(cost.cpu), times(speed)),
            })
        });
        table.push(row.program, cells);
    }
    for (label, means) in group_means(rows, &Vec::from_iter(0..engines.len()), &baseline) {
        table.push(&label, means);
    }
    table
}

/// Each build of vm against the better of the two JITs, if both were run.
fn jit_table(engines: &[Engine], rows: &[Row]) -> Option<Table> {
    let jits = [Peer::Luajit.among(engines)?, Peer::Node.among(engines)?];
    let ours: Vec<_> =
        (0..engines.len()).filter(|&engine| engines[engine].language == Language::Lox).collect();
    let label = |engine: usize| engines[engine].label.clone();
    let caption = "Speed over the faster of `luajit` and `node` (higher is faster).";
    let headings = ours.iter().copied().map(label).chain(["faster peer".into()]);
    let mut table = Table::new(caption, "program", headings);
    for row in rows {
        let speeds = ours.iter().map(|&engine| times(row.speed(engine, &jits)));
        table.push(row.program, speeds.chain([row.fastest(&jits).map(label).unwrap_or_default()]));
    }
    for (label, means) in group_means(rows, &ours, &jits) {
        table.push(&label, means.into_iter().chain([String::new()]));
    }
    let worst = ours.iter().map(|&engine| match worst_speed(rows, engine, &jits) {
        Some((speed, program)) => format!("{} ({program})", times(Some(speed))),
        None => String::new(),
    });
    table.push("**worst** of these", worst.chain([String::new()]));
    Some(table)
}

/// The label and the cells of a row for each group that was run whole.
fn group_means(rows: &[Row], engines: &[usize], baselines: &[usize]) -> Vec<(String, Vec<String>)> {
    let row = |(name, members): (&str, &[&str])| {
        let means: Vec<_> =
            engines.iter().map(|&engine| mean_speed(rows, members, engine, baselines)).collect();
        let label = format!("**geometric mean**, {name} ({} to {})", members[0], members.last()?);
        means.iter().any(Option::is_some).then(|| (label, means.into_iter().map(times).collect()))
    };
    catalogue::GROUPS.into_iter().filter_map(row).collect()
}

/// The geometric mean over a whole group. One over part of it would mislead, so there is none.
fn mean_speed(rows: &[Row], members: &[&str], engine: usize, baselines: &[usize]) -> Option<f64> {
    let logarithms = members.iter().map(|member| {
        let row = rows.iter().find(|row| row.program == *member)?;
        Some(row.speed(engine, baselines)?.ln())
    });
    Some((logarithms.sum::<Option<f64>>()? / members.len() as f64).exp())
}

/// The least speed, and its program. After a failure it is not known.
fn worst_speed(rows: &[Row], engine: usize, baselines: &[usize]) -> Option<(f64, &'static str)> {
    let speeds = rows.iter().map(|row| Some((row.speed(engine, baselines)?, row.program)));
    speeds.collect::<Option<Vec<_>>>()?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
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

    fn row<const N: usize>(program: &'static str, seconds: [u64; N]) -> Row {
        let outcome = |cpu| Outcome::Measured(Cost { cpu, wall: cpu, peak_bytes: 0 });
        let outcomes = seconds.map(Duration::from_secs).map(outcome).to_vec();
        Row { program, outcomes }
    }

    #[test]
    fn the_mean_is_geometric_and_needs_the_whole_group() {
        let mut rows = [row("a", [1, 2]), row("b", [1, 8])];
        let mean = mean_speed(&rows, &["a", "b"], 0, &[1]).unwrap();
        assert!((mean - 4.0).abs() < 1e-9, "{mean}");
        assert_eq!(mean_speed(&rows, &["a", "c"], 0, &[1]), None);
        rows[1].outcomes[0] = Outcome::Failed;
        assert_eq!(mean_speed(&rows, &["a", "b"], 0, &[1]), None);
    }

    #[test]
    fn each_program_is_set_against_its_faster_peer() {
        let mut rows = [row("a", [4, 2, 8]), row("b", [1, 9, 8])];
        assert_eq!(rows.each_ref().map(|row| row.fastest(&[1, 2])), [Some(1), Some(2)]);
        let mean = mean_speed(&rows, &["a", "b"], 0, &[1, 2]).unwrap();
        assert!((mean - 2.0).abs() < 1e-9, "{mean}");
        assert_eq!(worst_speed(&rows, 0, &[1, 2]), Some((0.5, "a")));
        rows[1].outcomes[1] = Outcome::Failed;
        assert_eq!(worst_speed(&rows, 0, &[1, 2]), None);
    }

    #[test]
    fn start_up_comes_off_only_if_it_was_measured() {
        let [run, start_up, rest] = row("a", [5, 2, 3]).outcomes[..] else { unreachable!() };
        assert_eq!(run.less(start_up).cpu_ratio(rest), Some(1.0));
        assert!(matches!(run.less(Outcome::Failed), Outcome::Failed));
    }
}
