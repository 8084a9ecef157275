//! What an empty script costs.

use std::process::Command;

use anyhow::Result;

use crate::engine::Engine;
use crate::measure::{Bench, Outcome};
use crate::peer::Peer;
use crate::table::{Table, mebibytes, milliseconds, times};

pub fn report(bench: &mut Bench, engines: &[Engine]) -> Result<String> {
    Ok(table(engines, &measure(bench, engines)?).to_string())
}

/// An outcome for each engine, and then one for a command that does nothing.
pub fn measure(bench: &mut Bench, engines: &[Engine]) -> Result<Vec<Outcome>> {
    let folder = tempfile::tempdir()?;
    let mut commands = Vec::new();
    for engine in engines {
        // Bun chooses its parser by the extension.
        let script = folder.path().join("empty").with_extension(engine.language.extension());
        std::fs::write(&script, "")?;
        commands.push(Some(engine.command(&script)));
    }
    // A child's peak memory starts from its parent's, so show what doing nothing measures.
    let nothing = cfg!(unix).then(|| Command::new("true"));
    Ok(bench.interleave(commands.into_iter().chain([nothing]), ""))
}

pub fn table(engines: &[Engine], outcomes: &[Outcome]) -> Table {
    let labels = engines.iter().map(|engine| engine.label.as_str());
    let labels = labels.chain(["true (the least that can be measured)"]);
    let lua = Peer::Lua.among(engines).map_or(Outcome::NotRun, |lua| outcomes[lua]);

    let headings = ["wall ms", "CPU ms", "CPU time over lua5.4's", "peak MiB"];
    let mut table = Table::new("Running an empty script.", "command", headings);
    for (label, outcome) in labels.zip(outcomes) {
        let cells = [
            outcome.show(|cost| milliseconds(cost.wall)),
            outcome.show(|cost| milliseconds(cost.cpu)),
            times(outcome.cpu_ratio(lua)),
            outcome.show(|cost| mebibytes(cost.peak_bytes)),
        ];
        table.push(label, cells);
    }
    table
}
