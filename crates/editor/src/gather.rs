//! Gathers the files on which an answer depends.

use std::rc::Rc;

use cheney_analysis::FileId;
use cheney_compiler::MAX_MODULES;
use foldhash::HashMap;

use crate::document::Document;
use crate::workspace::{Refusal, Workspace};

pub(crate) struct Module {
    pub document: Rc<Document>,
    /// The file of each import, or a phrase that says why it can't be imported.
    pub imports: Vec<Result<FileId, String>>,
}

/// Files, each after those that it imports.
pub(crate) struct Modules {
    pub list: Vec<Module>,
    /// The file that is being asked about.
    pub main: FileId,
}

impl Modules {
    /// A file and all that it imports. Those of `others` that import any of these are added, with
    /// their own imports.
    pub fn around(
        name: &str,
        others: &[String],
        workspace: &mut Workspace,
    ) -> Result<Modules, Refusal> {
        let all = Modules::gather(name, others, workspace)?;
        let mut is_linked = Vec::new();
        for (index, module) in all.list.iter().enumerate() {
            let imports_linked = module.imports.iter().flatten().any(|it| is_linked[it.index()]);
            is_linked.push(index <= all.main.index() || imports_linked);
        }
        if !is_linked.contains(&false) {
            return Ok(all);
        }
        let linked = all.list.iter().zip(is_linked).filter(|&(_, is_linked)| is_linked);
        let names: Vec<_> = linked.map(|(module, _)| module.document.name.clone()).collect();
        Modules::gather(name, &names, workspace)
    }

    fn gather(
        name: &str,
        others: &[String],
        workspace: &mut Workspace,
    ) -> Result<Modules, Refusal> {
        let mut gatherer = Gatherer { list: Vec::new(), ids: HashMap::default() };
        gatherer.add(workspace.document(name)?, workspace);
        let main = FileId::new(gatherer.list.len() - 1);
        for other in others {
            if !gatherer.ids.contains_key(other)
                && let Ok(document) = workspace.find(other)
            {
                gatherer.add(document, workspace);
            }
        }
        Ok(Modules { list: gatherer.list, main })
    }

    /// Whether these are the very same texts, joined in the same way.
    pub fn is_same(&self, other: &Modules) -> bool {
        let is_same = |(one, other): (&Module, &Module)| {
            Rc::ptr_eq(&one.document, &other.document) && one.imports == other.imports
        };
        self.main == other.main
            && self.list.len() == other.list.len()
            && self.list.iter().zip(&other.list).all(is_same)
    }
}

struct Gatherer {
    list: Vec<Module>,
    /// A file has no id while its imports are being followed.
    ids: HashMap<String, Option<FileId>>,
}

/// A file whose imports are being followed.
struct Visit {
    module: Module,
    /// The name of the file that each import leads to.
    targets: Vec<Result<String, String>>,
}

impl Gatherer {
    /// Adds a file after all that it imports, with no recursion.
    fn add(&mut self, document: Rc<Document>, workspace: &mut Workspace) {
        let most = self.ids.len() + MAX_MODULES;
        let mut chain = vec![self.begin(document, workspace)];
        while let Some(mut visit) = chain.pop() {
            let Some(target) = visit.targets.get(visit.module.imports.len()).cloned() else {
                self.ids
                    .insert(visit.module.document.name.clone(), Some(FileId::new(self.list.len())));
                self.list.push(visit.module);
                continue;
            };
            let mut new = None;
            match target.map(|name| (self.ids.get(&name), name)) {
                Ok((Some(id), _)) => {
                    visit.module.imports.push(id.ok_or("it makes an import cycle".to_owned()))
                }
                Ok(_) if self.ids.len() >= most => {
                    visit
                        .module
                        .imports
                        .push(Err(format!("a program can have at most {MAX_MODULES} modules")));
                }
                // This import is looked at again once the new file has its id.
                Ok((None, name)) => match workspace.find(&name) {
                    Ok(document) => new = Some(self.begin(document, workspace)),
                    Err(cause) => visit.module.imports.push(Err(cause)),
                },
                Err(cause) => visit.module.imports.push(Err(cause)),
            }
            chain.push(visit);
            chain.extend(new);
        }
    }

    fn begin(&mut self, document: Rc<Document>, workspace: &mut Workspace) -> Visit {
        self.ids.insert(document.name.clone(), None);
        let tokens = document.tree().tokens();
        let paths =
            document.import_paths().map(|path| tokens.symbols.text(tokens[path.token()].symbol));
        let targets = paths.map(|path| workspace.resolve(&document.name, path)).collect();
        Visit { module: Module { document, imports: Vec::new() }, targets }
    }
}
