//! The benchmark programs, the groups that they are averaged in, and where their files are.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::engine::Language;

const ALLOCATING: &[&str] = &["trees", "cons", "closures", "vectors", "rbmap"];
const COMPUTING: &[&str] = &["fib", "dispatch", "mandel"];
const LARGE_HEAP: &[&str] = &["biglive"];
const GENERAL: &[&str] = &[
    "nbody",
    "fannkuch",
    "spectral",
    "sieve",
    "sort",
    "nummap",
    "wordfreq",
    "strings",
    "jsonparse",
    "fibers",
    "treewalk",
    "richards",
    "beginner",
];
const ALGORITHMS: &[&str] = &[
    "paths", "editdist", "matrix", "checksum", "stackvm", "records", "solver", "life", "lzw",
    "bignum",
];

pub fn programs() -> Vec<&'static str> {
    [ALLOCATING, COMPUTING, LARGE_HEAP, GENERAL, ALGORITHMS].concat()
}

/// The name and members of each group that has a geometric mean.
pub const GROUPS: [(&str, &[&str]); 4] = [
    ("allocating", ALLOCATING),
    ("computing", COMPUTING),
    ("general", GENERAL),
    ("algorithms", ALGORITHMS),
];

/// The programs that are named, alone or by their group, or all of them if none is.
pub fn select_programs(names: &[String]) -> Result<Vec<&'static str>> {
    let groups = GROUPS.iter().map(|&(name, _)| name);
    let chosen = select(programs().into_iter().chain(groups).collect(), names)?;
    let is_in_chosen_group = |program| {
        GROUPS.iter().any(|(name, members)| chosen.contains(name) && members.contains(&program))
    };
    Ok(programs().into_iter().filter(|it| chosen.contains(it) || is_in_chosen_group(*it)).collect())
}

pub fn workspace_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// The program's source in `language`, if it has one.
pub fn source(program: &str, language: Language) -> Option<PathBuf> {
    let is_plain = [ALLOCATING, COMPUTING, LARGE_HEAP, &["beginner"]].concat().contains(&program);
    let (folder, extension) = match language {
        Language::PlainLox if !is_plain => return None,
        Language::Lox | Language::PlainLox => ("programs", "lox"),
        // The two dialects of Lua write operations on bits differently.
        Language::LuaJit if program == "checksum" => ("benches/twins", "luajit.lua"),
        _ => ("benches/twins", language.extension()),
    };
    Some(workspace_root().join(format!("{folder}/{program}.{extension}")))
}

pub fn expected_output(program: &str) -> PathBuf {
    workspace_root().join(format!("programs/expected/{program}.out"))
}

/// Those of `known` that are `wanted`, or all of them if none is.
pub fn select(mut known: Vec<&'static str>, wanted: &[String]) -> Result<Vec<&'static str>> {
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("nothing is named '{unknown}'; choose from {}", known.join(", "));
    }
    known.retain(|name| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name));
    Ok(known)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_has_its_twins_and_its_expected_output() {
        for program in programs() {
            assert!(expected_output(program).is_file(), "{program}");
            for language in [Language::Lox, Language::Lua, Language::LuaJit, Language::JavaScript] {
                assert!(source(program, language).unwrap().is_file(), "{program}");
            }
        }
    }

    #[test]
    fn other_lox_interpreters_get_only_plain_lox() {
        assert!(source("beginner", Language::PlainLox).is_some());
        assert!(source("fibers", Language::PlainLox).is_none());
    }

    #[test]
    fn a_group_stands_for_its_programs() {
        let chosen = select_programs(&["lzw".into(), "computing".into(), "fib".into()]).unwrap();
        assert_eq!(chosen, ["fib", "dispatch", "mandel", "lzw"]);
        assert_eq!(select_programs(&[]).unwrap(), programs());
    }

    #[test]
    fn selection_refuses_an_unknown_name() {
        assert_eq!(select(vec!["a", "b"], &[]).unwrap(), ["a", "b"]);
        assert_eq!(select(vec!["a", "b"], &["b".into()]).unwrap(), ["b"]);
        let error = select(vec!["a", "b"], &["c".into()]).unwrap_err();
        assert_eq!(error.to_string(), "nothing is named 'c'; choose from a, b");
    }
}
