//! How the compiler finds the files that a program imports.

use std::path::{Component, Path, PathBuf};

/// Supplies imported modules. The compiler itself never touches the file system.
///
/// An error is a phrase such as `no such file`, which the compiler shows at the `import`.
pub trait Loader {
    /// The name of the module that `importer` means by `path`. Errors and traces show this name.
    ///
    /// By default, `path` is joined to the importer's directory, and `.` and `..` are worked out
    /// from the text alone.
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        let directory = Path::new(importer).parent().unwrap_or(Path::new(""));
        Ok(normalize(&directory.join(path)))
    }

    /// Two names with one identity are one module. By default it is the normalised name.
    fn identity(&mut self, name: &str) -> String {
        normalize(Path::new(name))
    }

    /// The source of the module with this name. It is asked for at most once for each identity.
    fn load(&mut self, name: &str) -> Result<String, String>;
}

/// A loader that refuses every import.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoImports;

impl Loader for NoImports {
    fn load(&mut self, _name: &str) -> Result<String, String> {
        Err("imports are not allowed here".to_owned())
    }
}

fn normalize(path: &Path) -> String {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal.to_string_lossy().into_owned()
}
