//! The files that the editor has open, and the others that they can reach.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cheney_editor::{Loader, Workspace};
use cheney_vm::{FileLoader, ModuleLoader};
use lsp_types::Uri;

use super::uri::{path_of, uri_of};
use crate::files;

/// Finds imports as `vm run` does.
struct Disk;

impl Loader for Disk {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        FileLoader.resolve(importer, path).map_err(|error| error.to_string())
    }

    fn identity(&mut self, name: &str) -> String {
        FileLoader.identity(name)
    }

    fn load(&mut self, name: &str) -> Result<String, String> {
        FileLoader.load(name).map_err(|error| error.to_string())
    }
}

/// A file that is open in the editor.
pub struct Document {
    pub uri: Uri,
    pub version: i32,
}

/// A file's name here is its identity, so that every path to it finds its open text.
pub struct Documents {
    pub workspace: Workspace,
    pub folders: Vec<PathBuf>,
    open: BTreeMap<String, Document>,
}

impl Documents {
    pub fn new(folders: Vec<PathBuf>) -> Documents {
        Documents { workspace: Workspace::new(Disk), folders, open: BTreeMap::new() }
    }

    /// The name of the file at a URI. An open file keeps the name that it was opened under, even
    /// once saving it has given it a real path.
    pub fn name_of(&self, uri: &Uri) -> String {
        if let Some((name, _)) = self.open.iter().find(|(_, document)| document.uri == *uri) {
            return name.clone();
        }
        match path_of(uri) {
            Some(path) => Disk.identity(&path.to_string_lossy()),
            None => Disk.identity(uri.as_str()),
        }
    }

    /// The URI by which the editor knows a file, or would.
    pub fn uri_of(&self, name: &str) -> Option<Uri> {
        self.open.get(name).map(|document| document.uri.clone()).or_else(|| uri_of(name))
    }

    pub fn get(&self, name: &str) -> Option<&Document> {
        self.open.get(name)
    }

    /// Opens a document or replaces its text, and gives its name.
    pub fn set(&mut self, document: Document, text: &str) -> String {
        let name = self.name_of(&document.uri);
        self.workspace.open(&name, text);
        self.open.insert(name.clone(), document);
        name
    }

    pub fn close(&mut self, uri: &Uri) {
        let name = self.name_of(uri);
        self.workspace.close(&name);
        self.open.remove(&name);
    }

    pub fn open_names(&self) -> Vec<String> {
        self.open.keys().cloned().collect()
    }

    /// The open files, and all the sources in the editor's folders that can be listed.
    pub fn all_names(&self) -> Vec<String> {
        let on_disk = files::beneath(&self.folders, ".lox").filter_map(Result::ok);
        let mut names = self.open_names();
        names.extend(on_disk.map(|path| Disk.identity(&path.to_string_lossy())));
        names
    }
}
