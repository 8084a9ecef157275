//! Finding the files in folders.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use walkdir::{DirEntry, WalkDir};

/// Lists the files among `paths`, and the files beneath the folders among them whose names end in
/// `suffix` in any case, each once. Hidden files, hidden folders and links to folders are skipped.
pub fn beneath(paths: &[PathBuf], suffix: &str) -> impl Iterator<Item = Result<PathBuf>> {
    let mut seen = HashSet::new();
    let mut is_new =
        move |file: &Path| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.to_owned()));
    paths.iter().flat_map(|path| walk(path)).filter_map(move |entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => return Some(Err(error)),
        };
        let file = entry.path().strip_prefix(".").unwrap_or(entry.path());
        let is_wanted =
            entry.depth() == 0 || name(&entry).to_ascii_lowercase().ends_with(suffix.as_bytes());
        (is_wanted && !entry.path().is_dir() && is_new(file)).then(|| Ok(file.to_owned()))
    })
}

fn walk(path: &Path) -> impl Iterator<Item = Result<DirEntry>> {
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    walk.filter_entry(|it| it.depth() == 0 || !name(it).starts_with(b".")).map(move |entry| {
        entry.map_err(|error| {
            let place = error.path().unwrap_or(path).display().to_string();
            let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
            anyhow!("can't read {place}: {cause}")
        })
    })
}

fn name(entry: &DirEntry) -> &[u8] {
    entry.file_name().as_encoded_bytes()
}
