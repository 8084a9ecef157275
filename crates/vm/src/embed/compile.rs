//! Programs from source text.

use std::sync::Arc;

use cheney_compiler::{Loader, Mode, NoImports};

use super::{Error, HostError, Program, Result};

/// Supplies the modules that a program imports, while it is compiled.
///
/// An error should display as a phrase such as `no such file`, which is shown at the `import`. A
/// closure from a name to its source is a loader.
///
/// ```
/// use cheney_vm::{Program, Vm};
///
/// let mut loader = |name: &str| match name {
///     "answer.lox" => Ok("var value = 42;".to_owned()),
///     _ => Err("no such module".into()),
/// };
/// let source = r#"import "answer.lox" as answer; answer.value"#;
/// let program = Program::compile_eval_with("main.lox", source, &mut loader)?;
/// assert_eq!(Vm::new()?.run(&program)?.as_number(), Some(42.0));
/// # Ok::<(), cheney_vm::Error>(())
/// ```
pub trait ModuleLoader {
    /// The name of the module that `importer` means by `path`. Errors and traces show this name.
    ///
    /// By default, `path` is joined to the importer's directory, and `.` and `..` are worked out
    /// from the text alone.
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, HostError> {
        Ok(NoImports.resolve(importer, path)?)
    }

    /// Two names with one identity are one module. By default it is the normalised name.
    fn identity(&mut self, name: &str) -> String {
        NoImports.identity(name)
    }

    /// The source of the module with this name. It is asked for at most once for each identity.
    fn load(&mut self, name: &str) -> Result<String, HostError>;
}

impl<F: FnMut(&str) -> Result<String, HostError>> ModuleLoader for F {
    fn load(&mut self, name: &str) -> Result<String, HostError> {
        self(name)
    }
}

pub(super) struct Adapter<'a>(pub &'a mut dyn ModuleLoader);

impl Loader for Adapter<'_> {
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String> {
        self.0.resolve(importer, path).map_err(|error| error.to_string())
    }

    fn identity(&mut self, name: &str) -> String {
        self.0.identity(name)
    }

    fn load(&mut self, name: &str) -> Result<String, String> {
        self.0.load(name).map_err(|error| error.to_string())
    }
}

/// Turns the bytes of a source file into text. Errors show `name` as its file.
pub fn decode_source(name: &str, bytes: &[u8]) -> Result<String> {
    cheney_compiler::decode(name, bytes).map_err(|diagnostic| Error::compile(&[diagnostic]))
}

impl Program {
    /// Compiles a script that imports nothing. Errors and traces show `name` as its file.
    pub fn compile(name: &str, source: &str) -> Result<Program> {
        Program::compile_as(name, source, Mode::Script, &mut NoImports)
    }

    /// Compiles a script, and every module that it imports.
    pub fn compile_with(
        name: &str,
        source: &str,
        loader: &mut dyn ModuleLoader,
    ) -> Result<Program> {
        Program::compile_as(name, source, Mode::Script, &mut Adapter(loader))
    }

    /// Like [`Program::compile`], but if the last statement is an expression, its `;` is optional
    /// and running the program gives its value.
    pub fn compile_eval(name: &str, source: &str) -> Result<Program> {
        Program::compile_as(name, source, Mode::Eval, &mut NoImports)
    }

    /// Like [`Program::compile_eval`], for a script that imports modules.
    pub fn compile_eval_with(
        name: &str,
        source: &str,
        loader: &mut dyn ModuleLoader,
    ) -> Result<Program> {
        Program::compile_as(name, source, Mode::Eval, &mut Adapter(loader))
    }

    fn compile_as(
        name: &str,
        source: &str,
        mode: Mode,
        loader: &mut dyn Loader,
    ) -> Result<Program> {
        let verified = cheney_compiler::compile(name, source, mode, loader);
        Ok(Program(Arc::new(verified.map_err(|errors| Error::compile(&errors))?)))
    }
}
