//! Converting places between the VM and the editor.
//!
//! The VM counts lines and code points from 1. An editor counts UTF-16 code units, from 0 or 1 as it
//! chooses, so an emoji is two of its columns. Neither counts a line's ending or a byte order mark.

use std::fs;
use std::path::{self, Component, Path};

use anyhow::{Result, ensure};
use cheney_vm::Location;
use emmy_dap_types::requests::{InitializeArguments, PathFormat};
use emmy_dap_types::types::Source;

#[derive(Clone, Copy)]
pub struct Coordinates {
    first_line: i64,
    first_column: i64,
}

impl Default for Coordinates {
    fn default() -> Coordinates {
        Coordinates { first_line: 1, first_column: 1 }
    }
}

impl Coordinates {
    pub fn of(editor: &InitializeArguments) -> Result<Coordinates> {
        ensure!(
            matches!(editor.path_format, None | Some(PathFormat::Path)),
            "The pathFormat must be 'path'."
        );
        Ok(Coordinates {
            first_line: editor.lines_start_at1.unwrap_or(true).into(),
            first_column: editor.columns_start_at1.unwrap_or(true).into(),
        })
    }

    /// The editor's line and column.
    pub fn for_editor(self, at: &Location) -> (i64, i64) {
        let before = at.column().saturating_sub(1) as usize;
        let units = match line_of(at.source(), at.line()) {
            Some(text) => text.chars().take(before).map(char::len_utf16).sum(),
            None => before,
        };
        (i64::from(at.line()) - 1 + self.first_line, units as i64 + self.first_column)
    }

    /// The VM's number for one of the editor's lines.
    pub fn line_for_vm(self, line: i64) -> u32 {
        offset(line, self.first_line) + 1
    }

    /// The VM's number for one of the editor's columns, on the VM's `line` of `source`.
    pub fn column_for_vm(self, source: Option<&str>, line: u32, column: i64) -> u32 {
        let units = offset(column, self.first_column);
        let Some(text) = line_of(source, line) else { return units + 1 };
        let mut passed = 0;
        let before = text.chars().take_while(|character| {
            passed += character.len_utf16();
            passed <= units as usize
        });
        before.count() as u32 + 1
    }
}

/// How far `number` is past `first`. Any number that an editor sends has an answer.
fn offset(number: i64, first: i64) -> u32 {
    number.saturating_sub(first).clamp(0, i32::MAX.into()) as u32
}

fn line_of(source: Option<&str>, line: u32) -> Option<&str> {
    source?.split('\n').nth(line.checked_sub(1)? as usize)
}

/// The file that was compiled under `name`. Links are followed only to work out a `..`, because an
/// editor that has opened a file through a link knows it by that path.
pub fn source_named(name: &str) -> Source {
    let name = Path::new(name);
    let goes_up = name.components().any(|component| component == Component::ParentDir);
    let path = if goes_up { fs::canonicalize(name) } else { path::absolute(name) };
    Source {
        name: name.file_name().map(|name| name.to_string_lossy().into_owned()),
        path: path
            .ok()
            .filter(|path| path.exists())
            .map(|path| path.to_string_lossy().into_owned()),
        ..Source::default()
    }
}
