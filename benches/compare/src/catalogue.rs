//! The benchmark programs, the groups that they are averaged in, and where their files are.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::engine::Language;

struct Group {
    name: &'static str,
    /// The larger set that it belongs to, which is `APPS` or `KERNELS`.
    family: &'static str,
    /// Where its files are, under each of `programs`, `programs/expected` and `benches/twins`.
    folder: &'static str,
    members: &'static [&'static str],
}

const APPS: &str = "apps";
const KERNELS: &str = "kernels";

/// The VM is not tuned on the held-out groups, so they show how it does on other people's programs.
const GROUPS: &[Group] = &[
    Group {
        name: "tuned-apps",
        family: APPS,
        folder: "apps",
        members: &[
            "chess",
            "hamt",
            "ledger",
            "markdown",
            "merge",
            "query",
            "render",
            "search",
            "sheet",
            "simulation",
            "templates",
            "typeinfer",
        ],
    },
    Group {
        name: "held-out-apps",
        family: APPS,
        folder: "held_out/apps",
        members: &["compiler", "exchange", "logistics", "packages", "store", "widgets"],
    },
    Group {
        name: "held-out-kernels",
        family: KERNELS,
        folder: "held_out/kernels",
        members: &["fft", "filters", "hulls", "keywords", "percolate", "splay"],
    },
    Group {
        name: "allocating",
        family: KERNELS,
        folder: "",
        members: &["trees", "cons", "closures", "vectors", "rbmap"],
    },
    Group {
        name: "computing",
        family: KERNELS,
        folder: "",
        members: &["fib", "dispatch", "mandel"],
    },
    Group { name: "large-heap", family: KERNELS, folder: "", members: &["biglive"] },
    Group {
        name: "general",
        family: KERNELS,
        folder: "",
        members: &[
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
        ],
    },
    Group {
        name: "algorithms",
        family: KERNELS,
        folder: "",
        members: &[
            "paths", "editdist", "matrix", "checksum", "stackvm", "records", "solver", "life",
            "lzw", "bignum",
        ],
    },
];

/// The groups and programs that use nothing beyond *Crafting Interpreters*.
const PLAIN_LOX: &[&str] = &["allocating", "computing", "large-heap", "beginner"];

/// The applications that have no Lua twin.
const WITHOUT_LUA: &[&str] = &["query", "sheet", "ledger", "templates", "held-out-apps"];

#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    group: &'static Group,
}

impl Program {
    /// Whether `name` is its own, its group's or its family's.
    pub fn answers_to(self, name: &str) -> bool {
        [self.name, self.group.name, self.group.family].contains(&name)
    }

    /// Its source in `language`, if it has one.
    pub fn source(self, language: Language) -> Option<PathBuf> {
        let is_among = |names: &[&str]| names.iter().any(|name| self.answers_to(name));
        let (root, extension) = match language {
            Language::PlainLox if !is_among(PLAIN_LOX) => return None,
            Language::Lox | Language::PlainLox => ("programs", "lox"),
            // The applications' twins are in LuaJIT's dialect.
            Language::Lua if self.group.family == APPS => return None,
            Language::LuaJit if is_among(WITHOUT_LUA) => return None,
            // The two dialects of Lua write operations on bits differently.
            Language::LuaJit if self.name == "checksum" => ("benches/twins", "luajit.lua"),
            _ => ("benches/twins", language.extension()),
        };
        Some(self.file(root, extension))
    }

    pub fn expected_output(self) -> PathBuf {
        self.file("programs/expected", "out")
    }

    fn file(self, root: &str, extension: &str) -> PathBuf {
        workspace_root()
            .join(root)
            .join(self.group.folder)
            .join(format!("{}.{extension}", self.name))
    }
}

fn programs() -> impl Iterator<Item = Program> {
    GROUPS.iter().flat_map(|group| group.members.iter().map(move |name| Program { name, group }))
}

/// The names of the families, each followed by those of its groups.
pub fn sets() -> Vec<&'static str> {
    let mut names = Vec::new();
    for family in [APPS, KERNELS] {
        names.push(family);
        names.extend(GROUPS.iter().filter(|group| group.family == family).map(|group| group.name));
    }
    names
}

/// The programs of a group or a family.
pub fn members(set: &str) -> Vec<&'static str> {
    programs().filter(|program| program.answers_to(set)).map(|program| program.name).collect()
}

/// The programs that answer to any of `names`, or all of them if there are no names.
pub fn select(names: &[String]) -> Result<Vec<Program>> {
    if let Some(unknown) = names.iter().find(|name| members(name).is_empty()) {
        let known =
            Vec::from_iter(sets().into_iter().chain(programs().map(|program| program.name)));
        bail!("nothing is named '{unknown}'; choose from {}", known.join(", "));
    }
    let is_wanted = |program: &Program| names.iter().any(|name| program.answers_to(name));
    Ok(programs().filter(|program| names.is_empty() || is_wanted(program)).collect())
}

pub fn workspace_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Program {
        select(&[name.into()]).unwrap()[0]
    }

    #[test]
    fn every_program_has_its_twins_and_its_expected_output() {
        for program in programs() {
            assert_eq!(members(program.name).len(), 1, "{}", program.name);
            let languages = [Language::Lox, Language::Lua, Language::LuaJit, Language::JavaScript];
            let sources = languages.into_iter().filter_map(|language| program.source(language));
            for path in sources.chain([program.expected_output()]) {
                assert!(path.is_file(), "{}", path.display());
            }
        }
    }

    #[test]
    fn every_program_in_a_groups_folder_is_in_the_catalogue() {
        let known = Vec::from_iter(programs().filter_map(|program| program.source(Language::Lox)));
        for group in GROUPS {
            for entry in workspace_root().join("programs").join(group.folder).read_dir().unwrap() {
                let path = entry.unwrap().path();
                let is_program = path.extension().is_some_and(|extension| extension == "lox");
                assert!(!is_program || known.contains(&path), "{}", path.display());
            }
        }
    }

    #[test]
    fn other_lox_interpreters_get_only_plain_lox() {
        assert!(named("beginner").source(Language::PlainLox).is_some());
        assert!(named("trees").source(Language::PlainLox).is_some());
        assert!(named("fibers").source(Language::PlainLox).is_none());
    }

    #[test]
    fn a_group_stands_for_its_programs() {
        let chosen = select(&["lzw".into(), "computing".into(), "fib".into()]).unwrap();
        assert!(chosen.iter().map(|program| program.name).eq(["fib", "dispatch", "mandel", "lzw"]));
        assert_eq!(select(&[]).unwrap().len(), members(APPS).len() + members(KERNELS).len());
    }

    #[test]
    fn selection_refuses_an_unknown_name() {
        let error = select(&["fib".into(), "fob".into()]).err().unwrap().to_string();
        assert!(error.starts_with("nothing is named 'fob'; choose from apps, "), "{error}");
    }
}
