//! Finding the files of tests.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use walkdir::{DirEntry, WalkDir};

/// Lists the files among `paths`, and the `*_test.lox` files beneath the folders among them, each
/// once. Hidden files, hidden folders and links to folders are skipped.
pub fn test_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    for path in paths {
        let walk = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| it.depth() == 0 || !name(it).starts_with(b".")) {
            let entry = entry.map_err(|error| {
                let place = error.path().unwrap_or(path).display().to_string();
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                anyhow!("can't read {place}: {cause}")
            })?;
            let file = entry.path().strip_prefix(".").unwrap_or(entry.path());
            if (entry.depth() == 0 || name(&entry).ends_with(b"_test.lox"))
                && !entry.path().is_dir()
                && seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.to_owned()))
            {
                files.push(file.to_owned());
            }
        }
    }
    Ok(files)
}

fn name(entry: &DirEntry) -> &[u8] {
    entry.file_name().as_encoded_bytes()
}
