//! The main comparison: every benchmark program on every engine.

use anyhow::{Context, Result};

use crate::catalogue::{self, Program};
use crate::engine::{Engine, Language};
use crate::measure::{Bench, Cost, Figure, Outcome};
use crate::peer::Peer;
use crate::results::{Ratios, Row};
use crate::startup;
use crate::table::{Table, mebibytes, milliseconds, times};

/// Some engines, and the rivals whose fastest they are set against on each program.
struct Contest<'a> {
    engines: &'a [Engine],
    rows: &'a [Row],
    entrants: Vec<usize>,
    rivals: Vec<usize>,
}

pub fn report(bench: &mut Bench, engines: &[Engine], names: &[String]) -> Result<String> {
    let programs = catalogue::select(names)?;
    let start_ups = startup::measure(bench, engines)?;
    let rows = programs
        .into_iter()
        .map(|program| measure(bench, engines, &start_ups, program))
        .collect::<Result<Vec<_>>>()?;

    let mut tables = Vec::new();
    for contest in contests(engines, &rows) {
        tables.extend(contest.summary_table());
        tables.push(contest.speed_table());
    }
    tables.push(time_table(engines, &rows));
    tables.push(memory_table(engines, &rows));
    tables.push(startup::table(engines, &start_ups));
    Ok(tables.iter().map(Table::to_string).collect::<Vec<_>>().join("\n"))
}

fn measure(
    bench: &mut Bench,
    engines: &[Engine],
    start_ups: &[Outcome],
    program: Program,
) -> Result<Row> {
    eprintln!("measuring {}", program.name);
    let path = program.expected_output();
    let expected = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let commands =
        engines.iter().map(|engine| Some(engine.command(&program.source(engine.language)?)));
    let mut outcomes = bench.interleave(commands, &expected);
    // Node takes as long to start as to run a short program, which says nothing of its JIT.
    for (index, engine) in engines.iter().enumerate() {
        if engine.language.is_peer() {
            outcomes[index] = outcomes[index].less(start_ups[index]);
        }
    }
    Ok(Row { program: program.name, outcomes })
}

/// Each build of vm against the peers' JITs. Then the interpreters against LuaJIT's, or without it,
/// the other Lox engines against vm itself.
fn contests<'a>(engines: &'a [Engine], rows: &'a [Row]) -> Vec<Contest<'a>> {
    let jits = Vec::from_iter(Peer::JITS.iter().filter_map(|peer| peer.among(engines)));
    let baseline = Peer::LuajitJoff.among(engines).unwrap_or(0);
    let builds = (0..engines.len()).filter(|&engine| engines[engine].language == Language::Lox);
    let others = (0..engines.len()).filter(|engine| *engine != baseline && !jits.contains(engine));
    let others = others.collect();
    let mut contests = vec![
        Contest { engines, rows, entrants: builds.collect(), rivals: jits },
        Contest { engines, rows, entrants: others, rivals: vec![baseline] },
    ];
    contests.retain(|contest| !contest.entrants.is_empty() && !contest.rivals.is_empty());
    contests
}

impl Contest<'_> {
    fn label(&self, engine: usize) -> String {
        self.engines[engine].label.clone()
    }

    fn caption(&self) -> String {
        let labels = Vec::from_iter(self.rivals.iter().map(|&rival| self.label(rival)));
        let choice = if labels.len() > 1 { "the fastest of " } else { "" };
        format!("Speed over {choice}`{}` (higher is faster)", labels.join("`, `"))
    }

    /// A row for each entrant on each set of programs that it ran whole, if there are any such.
    fn summary_table(&self) -> Option<Table> {
        let caption = format!("{}, as geometric means.", self.caption());
        let headings =
            ["engine", "by the clock", "by CPU time", "worst by the clock", "memory over bun's"];
        let mut table = Table::new(&caption, "programs", headings);
        for set in catalogue::sets() {
            let members = catalogue::members(set);
            for &engine in &self.entrants {
                if let Some(cells) = self.summary(&members, engine) {
                    table.push(&format!("{set} ({})", members.len()), cells);
                }
            }
        }
        (!table.is_empty()).then_some(table)
    }

    fn summary(&self, members: &[&str], engine: usize) -> Option<[String; 5]> {
        let speeds =
            |figure| Ratios::of(self.rows, members, |row| row.speed(engine, &self.rivals, figure));
        let (by_clock, by_cpu) = (speeds(Figure::Clock)?, speeds(Figure::Cpu)?);
        let (worst, least_speed) = by_clock.least()?;
        let bun = Peer::Bun.among(self.engines);
        let memory = Ratios::of(self.rows, members, |row| row.memory_ratio(engine, bun?));
        Some([
            self.label(engine),
            times(Some(by_clock.geometric_mean())),
            times(Some(by_cpu.geometric_mean())),
            format!("{worst} {}", times(Some(least_speed))),
            times(memory.map(|memory| memory.geometric_mean())),
        ])
    }

    fn speed_table(&self) -> Table {
        let caption = format!("{}, by the clock / by CPU time.", self.caption());
        let has_choice = self.rivals.len() > 1;
        let labels = self.entrants.iter().map(|&engine| self.label(engine));
        let headings = labels.chain(has_choice.then(|| "fastest peer".into()));
        let mut table = Table::new(&caption, "program", headings);
        for row in self.rows {
            let mut cells = Vec::new();
            for &engine in &self.entrants {
                cells.push(both_times(|figure| {
                    Some(times(Some(row.speed(engine, &self.rivals, figure)?)))
                }));
            }
            if has_choice {
                cells.push(both_times(|figure| {
                    Some(self.label(row.fastest(&self.rivals, figure)?))
                }));
            }
            table.push(row.program, cells);
        }
        table
    }
}

/// A cell with one text for the time by the clock, and one for CPU time.
fn both_times(text: impl Fn(Figure) -> Option<String>) -> String {
    match (text(Figure::Clock), text(Figure::Cpu)) {
        (Some(clock), Some(cpu)) => format!("{clock} / {cpu}"),
        _ => String::new(),
    }
}

fn time_table(engines: &[Engine], rows: &[Row]) -> Table {
    let caption =
        "Time by the clock / CPU time, in ms. The peers' times are without their start-up.";
    let mut table = Table::new(caption, "program", engines.iter().map(|engine| &engine.label));
    let cell = |cost: Cost| format!("{} / {}", milliseconds(cost.wall), milliseconds(cost.cpu));
    for row in rows {
        table.push(row.program, row.outcomes.iter().map(|outcome| outcome.show(cell)));
    }
    table
}

fn memory_table(engines: &[Engine], rows: &[Row]) -> Table {
    let bun = Peer::Bun.among(engines);
    let labels = engines.iter().map(|engine| engine.label.as_str());
    let headings = labels.chain(bun.map(|_| "vm over bun"));
    let mut table = Table::new("Peak memory in MiB.", "program", headings);
    for row in rows {
        let cell = |outcome: &Outcome| outcome.show(|cost| mebibytes(cost.peak_bytes));
        let ratio = bun.map(|bun| times(row.memory_ratio(0, bun)));
        table.push(row.program, row.outcomes.iter().map(cell).chain(ratio));
    }
    table
}
