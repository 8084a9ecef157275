//! Finds the operations for which the JIT is the slower choice, by timing each with it on and off.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::cases::{self, Case};
use crate::engine::Engine;
use crate::measure::{Bench, Job, Outcome, Output};
use crate::table::{Table, times};

/// No case should take more than this many times as long with the JIT on.
const JIT_LIMIT: f64 = 1.1;
/// No case should take more than this many times as long as its baseline.
const BASELINE_LIMIT: f64 = 2.0;

/// How long the interpreter runs each case. A case that is over the limit gets the next time, if
/// there is one, since compiling and noise weigh heavily in a short run.
const USUAL_TIMES: &[Duration] = &[Duration::from_millis(200)];
const QUICK_TIMES: &[Duration] = &[Duration::from_millis(12), Duration::from_millis(50)];

/// A run of this length is enough to estimate the time of a pass from.
const CALIBRATION_TIME: Duration = Duration::from_millis(2);

/// The places of the first two engines. Any others come from `--also`.
const OFF: usize = 0;
const ON: usize = 1;

struct Row {
    case: Case,
    /// The CPU time of one pass on each engine, unless it failed.
    nanoseconds: Vec<Option<f64>>,
}

pub fn report(
    bench: &mut Bench,
    engines: &[Engine],
    filters: &[String],
    is_quick: bool,
) -> Result<String> {
    let vm = &engines[0];
    let engines = [&[vm.with_flags("--jit off")], engines].concat();
    let program = tempfile::Builder::new().suffix(".lox").tempfile()?;
    let run_times = if is_quick { QUICK_TIMES } else { USUAL_TIMES };

    let mut rows = Vec::new();
    for case in cases::select(Case::all(|script| vm.output(&script, &[]))?, filters)? {
        eprintln!("measuring {}", case.name);
        std::fs::write(&program, vm.output(&case.script(), &[&case.name])?)?;
        rows.push(measure(bench, &engines, program.path(), case, run_times));
    }
    rows.sort_by(|a, b| b.badness().total_cmp(&a.badness()));
    let baselines = baseline_table(&rows).map(|table| format!("\n{table}"));
    Ok(jit_table(&engines, &rows).to_string() + &baselines.unwrap_or_default())
}

fn measure(
    bench: &mut Bench,
    engines: &[Engine],
    program: &Path,
    case: Case,
    run_times: &[Duration],
) -> Row {
    let mut row = Row { case, nanoseconds: vec![None; engines.len()] };
    let set_up = bench.interleave_jobs(vec![Some(job(&engines[OFF], program, 0))])[0];
    let Some(pass_time) = estimate_pass_time(bench, &engines[OFF], program, set_up) else {
        return row;
    };
    for &run_time in run_times {
        let seconds = run_time.max(row.case.least_time).as_secs_f64();
        let passes = (seconds / pass_time).ceil() as u64;
        let jobs = engines.iter().map(|engine| Some(job(engine, program, passes)));
        let outcomes = bench.interleave_jobs(jobs.collect());
        let per_pass = |outcome: Outcome| {
            Some(outcome.less(set_up).cost()?.cpu.as_nanos() as f64 / passes as f64)
        };
        row.nanoseconds = outcomes.into_iter().map(per_pass).collect();
        if !row.is_slower() {
            break;
        }
    }
    row
}

/// The seconds that one pass takes, from runs that grow until they are long enough to time.
fn estimate_pass_time(
    bench: &mut Bench,
    engine: &Engine,
    program: &Path,
    set_up: Outcome,
) -> Option<f64> {
    let mut passes = 100;
    loop {
        let time = bench.once(job(engine, program, passes)).less(set_up).cost()?.cpu;
        // A slow start can pass for work in one run, but seldom in two.
        if time >= CALIBRATION_TIME {
            let again = bench.once(job(engine, program, passes)).less(set_up).cost()?.cpu;
            if again >= CALIBRATION_TIME {
                return Some(time.min(again).as_secs_f64() / passes as f64);
            }
        }
        passes *= 5;
    }
}

fn job(engine: &Engine, program: &Path, passes: u64) -> Job<'static> {
    let mut command = engine.command(program);
    command.arg(passes.to_string());
    Job { command, input: None, status: 0, output: Output::Agreed }
}

impl Row {
    /// The time with the JIT on over the time with it off.
    fn ratio(&self) -> Option<f64> {
        Some(self.nanoseconds[ON]? / self.nanoseconds[OFF]?)
    }

    fn is_slower(&self) -> bool {
        self.ratio().is_some_and(|ratio| ratio > JIT_LIMIT)
    }

    /// The order of the rows, in which a failure is worst.
    fn badness(&self) -> f64 {
        self.ratio().unwrap_or(f64::INFINITY)
    }
}

fn jit_table(engines: &[Engine], rows: &[Row]) -> Table {
    let slower = rows.iter().filter(|row| row.is_slower()).count();
    let caption = format!(
        "CPU time of one pass in ns, worst first. \
         With the JIT on, {slower} of {} cases take over {JIT_LIMIT} times as long.",
        rows.len()
    );
    let labels = engines.iter().map(|engine| engine.label.as_str());
    let headings = ["suite"].into_iter().chain(labels).chain(["on / off"]);
    let mut table = Table::new(&caption, "case", headings);
    for row in rows {
        let mut cells = vec![row.case.suite.to_owned()];
        for time in &row.nanoseconds {
            cells.push(time.map_or("failed".into(), |time| format!("{time:.1}")));
        }
        cells.push(marked(row.ratio(), JIT_LIMIT));
        table.push(&row.case.name, cells);
    }
    table
}

/// The cases that have baselines, if any were run.
fn baseline_table(rows: &[Row]) -> Option<Table> {
    let caption = format!(
        "Time over that of the same work in an easier form, which should be at most {BASELINE_LIMIT}."
    );
    let mut table = Table::new(&caption, "case", ["baseline", "JIT off", "JIT on"]);
    for row in rows {
        let is_baseline = |other: &&Row| row.case.baseline.as_ref() == Some(&other.case.name);
        let Some(baseline) = rows.iter().find(is_baseline) else { continue };
        let ratio = |engine: usize| Some(row.nanoseconds[engine]? / baseline.nanoseconds[engine]?);
        let [off, on] = [OFF, ON].map(|engine| marked(ratio(engine), BASELINE_LIMIT));
        table.push(&row.case.name, [baseline.case.name.clone(), off, on]);
    }
    (!table.is_empty()).then_some(table)
}

fn marked(ratio: Option<f64>, limit: f64) -> String {
    let mark = if ratio.is_some_and(|ratio| ratio > limit) { "(over) " } else { "" };
    format!("{mark}{}", times(ratio))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(name: &str, baseline: Option<&str>, off: f64, on: Option<f64>) -> Row {
        let baseline = baseline.map(Into::into);
        let case = Case { suite: "text", name: name.into(), least_time: Duration::ZERO, baseline };
        Row { case, nanoseconds: vec![Some(off), on] }
    }

    #[test]
    fn only_a_case_over_the_limit_is_marked_and_a_failure_is_worst() {
        let rows = [
            row("failed", None, 10.0, None),
            row("slow", None, 10.0, Some(12.0)),
            row("level", None, 10.0, Some(10.5)),
        ];
        assert!(rows.is_sorted_by(|a, b| a.badness() > b.badness()));
        let engines = ["off=vm", "on=vm"].map(|text| Engine::parse_variant(text).unwrap());
        let table = jit_table(&engines, &rows).to_string();
        assert!(table.contains("1 of 3 cases") && table.contains("(over) 1.20×"), "{table}");
        assert_eq!(table.matches("(over)").count(), 1);
    }

    #[test]
    fn a_case_is_set_against_its_baseline() {
        let rows =
            [row("hard", Some("easy"), 15.0, Some(10.0)), row("easy", None, 10.0, Some(2.0))];
        let table = baseline_table(&rows).unwrap().to_string();
        assert!(table.ends_with("| hard |     easy |   1.50× | (over) 5.00× |\n"), "{table}");
        assert!(baseline_table(&rows[1..]).is_none());
    }
}
