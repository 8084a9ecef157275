//! What an editor asks about Lox source, which may be half written.
//!
//! A [`Workspace`] has the open files, and reads the others through a [`Loader`]. It answers the
//! questions that are about a whole file. For a question about a place, it gathers a [`Project`]: the
//! file, its imports, and if need be its importers. A [`Cursor`] in that project has the answers.
//!
//! A file is parsed again when its text changes, and a project is analysed afresh when any of its
//! files has. That is fast enough, and leaves nothing to go out of date.

#![forbid(unsafe_code)]

mod comments;
mod completion;
mod cursor;
mod diagnostics;
mod document;
mod formatting;
mod gather;
mod item;
mod project;
mod references;
mod rename;
mod signatures;
mod symbols;
mod workspace;

pub use cheney_analysis::Environment;
pub use cheney_compiler::{Loader, NoImports};
pub use completion::{Completion, Rank};
pub use cursor::{Cursor, Hover};
pub use diagnostics::{Diagnostic, Severity};
pub use document::{Location, Position, Span};
pub use formatting::Edit;
pub use item::{Item, Kind};
pub use project::Project;
pub use rename::Renaming;
pub use signatures::Signature;
pub use symbols::{Found, Symbol};
pub use workspace::{Refusal, Workspace};
