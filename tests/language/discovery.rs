//! Finds the programs to test: the project's own, the manual's examples and the public Lox suite.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::case::{Case, Companion, Location};

/// The programs under `root`, named by their paths.
pub fn own_cases(root: &Path) -> io::Result<Vec<Case>> {
    cases_under(root, "", |path| {
        Ok(Location::Copied {
            file_name: path.file_name().expect("a program has a name").into(),
            companions: companions_in(path.parent().expect("a program is in a folder"))?,
        })
    })
}

/// The programs of the public Lox suite, which are never copied.
pub fn suite_cases(root: &Path) -> io::Result<Vec<Case>> {
    cases_under(root, "lox-suite/", |path| Ok(Location::InPlace(path.into())))
}

/// The `lox` code blocks of a page of the manual, named by the lines where they begin.
pub fn example_cases(project: &Path, page: &str) -> io::Result<Vec<Case>> {
    let text = fs::read_to_string(project.join(page))?;
    let mut lines = text.lines().zip(1..);
    let mut companions = Vec::new();
    let mut cases = Vec::new();
    while let Some((_, start)) = lines.find(|(line, _)| *line == "```lox") {
        let block = lines.by_ref().take_while(|(line, _)| *line != "```");
        let source: String = block.flat_map(|(line, _)| [line, "\n"]).collect();
        match source.lines().next().and_then(|line| line.strip_prefix("// file: ")) {
            Some(path) => {
                companions.push(Companion { path: path.into(), contents: source.clone().into() })
            }
            None => cases.push(Case {
                name: format!("{page}:{start}"),
                source,
                location: Location::Copied {
                    file_name: "example.lox".into(),
                    companions: companions.clone(),
                },
            }),
        }
    }
    Ok(cases)
}

fn cases_under(
    root: &Path,
    prefix: &str,
    locate: impl Fn(&Path) -> io::Result<Location>,
) -> io::Result<Vec<Case>> {
    let mut cases = Vec::new();
    for relative in files_under(root, |_| true)? {
        let is_companion = relative.iter().any(|part| part.as_encoded_bytes().starts_with(b"_"));
        if is_companion || relative.extension().is_none_or(|extension| extension != "lox") {
            continue;
        }
        let path = root.join(&relative);
        let name = relative.with_extension("").display().to_string().replace('\\', "/");
        cases.push(Case {
            name: format!("{prefix}{name}"),
            source: fs::read_to_string(&path)?,
            location: locate(&path)?,
        });
    }
    Ok(cases)
}

fn companions_in(folder: &Path) -> io::Result<Vec<Companion>> {
    files_under(folder, |name| name.starts_with('_'))?
        .into_iter()
        .map(|path| Ok(Companion { contents: fs::read(folder.join(&path))?, path }))
        .collect()
}

/// The relative paths of the files in or under those of `root`'s entries whose names are `wanted`.
fn files_under(root: &Path, wanted: fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk
        .filter_entry(|entry| entry.depth() != 1 || wanted(&entry.file_name().to_string_lossy()))
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(
                entry.path().strip_prefix(root).expect("the walk stays under its root").into(),
            );
        }
    }
    Ok(files)
}
