//! What an empty script costs.

use std::process::Command;

use anyhow::Result;

use crate::engine::{Engine, Language};
use crate::measure::{Bench, Outcome};
use crate::table::{Table, mebibytes, milliseconds, times};

pub fn report(bench: &mut Bench, engines: &[Engine]) -> Result<String> {
    let script = tempfile::NamedTempFile::new()?;
    let mut labels: Vec<_> = engines.iter().map(|engine| engine.label.as_str()).collect();
    let mut commands: Vec<_> = engines.iter().map(|engine| engine.command(script.path())).collect();
    if cfg!(unix) {
        // A child's peak memory starts from its parent's, so show what doing nothing measures.
        labels.push("true (the least that can be measured)");
        commands.push(Command::new("true"));
    }
    let outcomes = bench.interleave(commands.into_iter().map(Some), "");
    let lua = engines.iter().position(|engine| engine.language == Language::Lua);
    let lua = lua.map_or(Outcome::NotRun, |lua| outcomes[lua]);

    let headings = ["wall ms", "CPU ms", "CPU time over lua5.4's", "peak MiB"];
    let mut table = Table::new("Running an empty script.", "command", headings);
    for (label, outcome) in labels.into_iter().zip(outcomes) {
        let cells = [
            outcome.show(|cost| milliseconds(cost.wall)),
            outcome.show(|cost| milliseconds(cost.cpu)),
            times(outcome.cpu_ratio(lua)),
            outcome.show(|cost| mebibytes(cost.peak_bytes)),
        ];
        table.push(label, cells);
    }
    Ok(table.to_string())
}
