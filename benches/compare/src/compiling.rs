//! What compiling a long program costs.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

use crate::engine::{Engine, Language};
use crate::measure::{Bench, Outcome};
use crate::table::{Table, mebibytes, milliseconds, times};

/// The generated program repeats one of these, with each `@` replaced by a serial number.
const LOX_UNIT: &str = include_str!("../templates/unit.lox.in");
const LUA_UNIT: &str = include_str!("../templates/unit.lua.in");

/// `engines` holds `vm check`, and then Lua's compiler if it is installed.
pub fn report(bench: &mut Bench, engines: &[Engine]) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let headings = ["lines", "CPU ms", "CPU time over luac5.4's", "peak MiB"];
    let mut table = Table::new("Compiling a generated program.", "command", headings);
    for lines in [10_000, 100_000] {
        let mut commands = Vec::new();
        for engine in engines {
            let path = folder.path().join("long").with_extension(engine.language.extension());
            generate(&path, engine.language, lines)?;
            commands.push(Some(engine.command(&path)));
        }
        let outcomes = bench.interleave(commands, "");
        let luac = outcomes.get(1).copied().unwrap_or(Outcome::NotRun);
        for (engine, outcome) in engines.iter().zip(outcomes) {
            let cells = [
                lines.to_string(),
                outcome.show(|cost| milliseconds(cost.cpu)),
                times(outcome.cpu_ratio(luac)),
                outcome.show(|cost| mebibytes(cost.peak_bytes)),
            ];
            table.push(&engine.label, cells);
        }
    }
    Ok(table.to_string())
}

fn generate(path: &Path, language: Language, lines: usize) -> Result<()> {
    let unit = if language == Language::Lua { LUA_UNIT } else { LOX_UNIT };
    let mut file = BufWriter::new(File::create(path)?);
    for serial in 0..lines / unit.lines().count() {
        file.write_all(unit.replace('@', &serial.to_string()).as_bytes())?;
    }
    Ok(file.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_programs_have_the_lines_asked_for() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for language in [Language::Lox, Language::Lua] {
            generate(file.path(), language, 1000).unwrap();
            let text = std::fs::read_to_string(&file).unwrap();
            assert_eq!(text.lines().count(), 1000);
            assert!(text.contains("Account39") && !text.contains('@'));
        }
    }
}
