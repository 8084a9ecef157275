//! Completion, from the code that `vm lsp` uses.

use cheney_editor::{NoImports, Position, Workspace};
use cheney_vm::Checker;
use serde::{Deserialize, Serialize};

/// Both count from 0, and the column is in UTF-16 units.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Cursor {
    line: u32,
    column: u32,
}

#[derive(Serialize)]
pub struct Completion {
    name: String,
    kind: String,
    label: String,
    help: String,
    /// The lower, the more likely it is to be wanted.
    rank: u8,
}

pub fn completions(name: &str, source: &str, Cursor { line, column }: Cursor) -> Vec<Completion> {
    let mut workspace = Workspace::new(NoImports);
    workspace.open(name, source);
    let environment = Checker::new().environment().into();
    let Ok(project) = workspace.project(name, &[], &environment) else { return Vec::new() };
    let found = project.cursor(Position { line, column }).completions();
    let converted = found.into_iter().map(|cheney_editor::Completion { item, rank }| Completion {
        name: item.name,
        kind: format!("{:?}", item.kind).to_lowercase(),
        label: item.label,
        help: item.help,
        rank: rank as u8,
    });
    converted.collect()
}
