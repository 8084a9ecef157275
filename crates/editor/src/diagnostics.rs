//! A file's errors, from the compiler, and its warnings, from the checker.

use std::ops::Range;

use cheney_analysis::{FileId, warnings};
use cheney_syntax::{Problem, TokenKind};

use crate::document::{Document, Span};
use crate::gather::Module;
use crate::project::Project;

/// Whether a diagnostic stops the program from compiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It doesn't.
    Warning,
}

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The text that it is about.
    pub span: Span,
    /// Which it is.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What was probably meant.
    pub hint: Option<String>,
}

impl Project {
    /// What `vm check` finds in the main file. An error in an imported file is shown at the `import`.
    /// Where the file has errors, its other declarations still have their warnings.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let main = &self.modules()[self.main.index()];
        let mut problems: Vec<_> =
            errors_of(main).chain(self.errors_through_imports(main)).collect();
        // A brace that is missing moves names into the wrong scopes.
        if self.modules().iter().all(|module| has_matching_braces(&module.document)) {
            let broken = broken_statements(&main.document);
            let warnings =
                warnings(self.program(), [self.main]).into_iter().map(|(_, warning)| warning);
            problems.extend(
                warnings.filter(|it| !broken.iter().any(|bytes| bytes.contains(&it.bytes.start))),
            );
        }
        let diagnostics = problems.into_iter().map(|problem| Diagnostic {
            span: main.document.span(problem.bytes),
            severity: if problem.is_warning { Severity::Warning } else { Severity::Error },
            message: problem.message.into(),
            hint: problem.hint.map(Into::into),
        });
        diagnostics.collect()
    }

    /// The first error of each imported file, moved to the first import that leads to that file.
    fn errors_through_imports(&self, main: &Module) -> Vec<Problem> {
        let mut is_seen = vec![false; self.modules().len()];
        let mut errors = Vec::new();
        for (path, first) in main.document.import_paths().zip(&main.imports) {
            let mut pending: Vec<FileId> = first.iter().copied().collect();
            while let Some(file) = pending.pop() {
                if std::mem::replace(&mut is_seen[file.index()], true) {
                    continue;
                }
                let module = &self.modules()[file.index()];
                pending.extend(module.imports.iter().flatten());
                errors.extend(errors_of(module).next().map(
                    |Problem { position, message, .. }| {
                        let message = format!(
                            "In {}, line {}: {message}",
                            module.document.short_name(),
                            position.line
                        );
                        path.tree().tokens()[path.token()].problem(message)
                    },
                ));
            }
        }
        errors
    }
}

/// A file's own errors, and then those of its imports that can't be followed.
fn errors_of(Module { document, imports }: &Module) -> impl Iterator<Item = Problem> {
    let failures = document.import_paths().zip(imports).filter_map(|(path, import)| {
        let cause = import.as_ref().err()?.trim_end_matches('.');
        Some(
            path.tree().tokens()[path.token()]
                .problem(format!("Can't import {}: {cause}.", path.text())),
        )
    });
    document.errors().iter().cloned().chain(failures)
}

fn has_matching_braces(document: &Document) -> bool {
    let tree = document.tree();
    let count = |kind| tree.tokens().list.iter().filter(|token| token.kind == kind).count();
    let ends_in_text = || tree.problems().iter().any(|it| it.incomplete && !it.bytes.is_empty());
    tree.problems().is_empty()
        || (count(TokenKind::LeftBrace) + count(TokenKind::HashBrace)
            == count(TokenKind::RightBrace)
            && !ends_in_text())
}

/// The bytes of the top level's statements that have syntax errors. An error that is at the start of
/// one statement may be about the end of the one before.
fn broken_statements(document: &Document) -> Vec<Range<usize>> {
    let tree = document.tree();
    let has_error = |bytes: &Range<usize>| {
        let problems = tree.problems();
        let next =
            problems.get(problems.partition_point(|problem| problem.bytes.start < bytes.start));
        next.is_some_and(|problem| problem.bytes.start <= bytes.end)
    };
    let up_to_next =
        |node: cheney_syntax::Node| node.range().start..tree.tokens()[node.end()].start as usize;
    tree.root().children().map(up_to_next).filter(has_error).collect()
}
