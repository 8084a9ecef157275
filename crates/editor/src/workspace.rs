//! The files that are open, and those that have been read.

use std::rc::Rc;

use cheney_compiler::Loader;
use foldhash::HashMap;

use crate::document::Document;
use crate::project::Project;

/// Why a question has no answer, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

/// The files that questions are about. Each is named by its [identity](Loader::identity).
pub struct Workspace {
    loader: Box<dyn Loader>,
    open: HashMap<String, Rc<Document>>,
    /// A file that is not open is read for each question, but parsed only if it has changed.
    read: HashMap<String, Rc<Document>>,
    /// The diagnostics after an edit, and the questions until the next, mostly share this.
    pub(crate) latest: Option<Rc<Project>>,
}

impl Workspace {
    /// A workspace with no open files.
    pub fn new(loader: impl Loader + 'static) -> Workspace {
        Workspace {
            loader: Box::new(loader),
            open: HashMap::default(),
            read: HashMap::default(),
            latest: None,
        }
    }

    /// Gives a file the text that the editor has, in place of what the loader would read.
    pub fn open(&mut self, name: &str, text: &str) {
        self.open.insert(name.to_owned(), Rc::new(Document::new(name, text.to_owned())));
    }

    /// Goes back to reading a file through the loader.
    pub fn close(&mut self, name: &str) {
        self.open.remove(name);
    }

    pub(crate) fn document(&mut self, name: &str) -> Result<Rc<Document>, Refusal> {
        self.find(name).map_err(|cause| Refusal(format!("Can't read {name}: {cause}.")))
    }

    /// The name of the file that an import means. An error is a phrase.
    pub(crate) fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        let name = self.loader.resolve(importer, path)?;
        Ok(self.loader.identity(&name))
    }

    pub(crate) fn find(&mut self, name: &str) -> Result<Rc<Document>, String> {
        if let Some(document) = self.open.get(name) {
            return Ok(document.clone());
        }
        let known = self.read.remove(name);
        let text = self.loader.load(name)?;
        let document = known.filter(|known| known.original == text);
        let document = document.unwrap_or_else(|| Rc::new(Document::new(name, text)));
        self.read.insert(name.to_owned(), document.clone());
        Ok(document)
    }
}
