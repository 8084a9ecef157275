//! The library's and the host's names for each script, which are read again when their file changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use cheney_editor::Environment;
use cheney_vm::Checker;

use crate::declarations::{self, DeclarationsOption};

/// A file's time and size, which tell whether it has changed.
type Stamp = Option<(SystemTime, u64)>;

pub struct Environments {
    option: DeclarationsOption,
    without_host: Rc<Environment>,
    by_file: HashMap<PathBuf, (Stamp, Rc<Environment>)>,
    /// Why files could not be used, for the user to be told once.
    pub complaints: Vec<String>,
}

impl Environments {
    pub fn new(option: DeclarationsOption) -> Environments {
        let without_host = Rc::new(Checker::new().environment());
        Environments { option, without_host, by_file: HashMap::new(), complaints: Vec::new() }
    }

    pub fn for_script(&mut self, script: &str) -> Rc<Environment> {
        let Some(path) = self.option.file_for(Path::new(script)) else {
            return self.without_host.clone();
        };
        let stamp = path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())));
        if let Some((_, environment)) = self.by_file.get(&path).filter(|(seen, _)| *seen == stamp) {
            return environment.clone();
        }
        let environment = match declarations::read(&path) {
            Ok(checker) => Rc::new(checker.environment()),
            Err(error) => {
                self.complaints.push(format!("{error:#}"));
                self.without_host.clone()
            }
        };
        self.by_file.insert(path, (stamp, environment.clone()));
        environment
    }
}
