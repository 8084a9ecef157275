//! Some files, together with their analysis.

use std::rc::Rc;

use cheney_analysis::{Environment, FileId, Program, Source};

use crate::cursor::Cursor;
use crate::document::{Document, Position};
use crate::gather::{Module, Modules};
use crate::workspace::{Refusal, Workspace};

struct Inputs {
    modules: Modules,
    environment: Rc<Environment>,
}

self_cell::self_cell!(
    struct Analysed {
        owner: Inputs,
        #[covariant]
        dependent: Program,
    }
);

/// A file that is being asked about, and the files around it.
pub struct Project {
    analysed: Analysed,
    pub(crate) main: FileId,
}

impl Workspace {
    /// Analyses a file and all that it imports. Those of `others` that import any of these are
    /// added, with their own imports.
    pub fn project(
        &mut self,
        name: &str,
        others: &[String],
        environment: &Rc<Environment>,
    ) -> Result<Rc<Project>, Refusal> {
        let modules = Modules::around(name, others, self)?;
        let latest = self.latest.take().filter(|latest| {
            let inputs = latest.analysed.borrow_owner();
            inputs.modules.is_same(&modules) && Rc::ptr_eq(&inputs.environment, environment)
        });
        let project = latest.unwrap_or_else(|| {
            let main = modules.main;
            let inputs = Inputs { modules, environment: environment.clone() };
            Rc::new(Project { analysed: Analysed::new(inputs, analyse), main })
        });
        Ok(self.latest.insert(project).clone())
    }
}

fn analyse(Inputs { modules, environment }: &Inputs) -> Program<'_> {
    let mut sources: Vec<Source> = Vec::new();
    for Module { document, imports } in &modules.list {
        for import in imports.iter().flatten() {
            sources[import.index()].is_entry = false;
        }
        let imports = imports.iter().map(|import| import.clone().ok()).collect();
        sources.push(Source {
            name: document.short_name(),
            tree: document.tree(),
            imports,
            is_entry: true,
        });
    }
    Program::new(sources, environment)
}

impl Project {
    /// A place in the main file, to ask about.
    pub fn cursor(&self, position: Position) -> Cursor<'_> {
        let offset = self.document(self.main).offset(position);
        Cursor { project: self, program: self.program(), offset }
    }

    pub(crate) fn program(&self) -> &Program<'_> {
        self.analysed.borrow_dependent()
    }

    pub(crate) fn modules(&self) -> &[Module] {
        &self.analysed.borrow_owner().modules.list
    }

    pub(crate) fn document(&self, file: FileId) -> &Document {
        &self.modules()[file.index()].document
    }
}
