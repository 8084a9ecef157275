//! Warnings about source that compiles.

use std::ops::RangeInclusive;

use cheney_analysis::{
    Advice, Arity, Declaration, Declarations, Environment, FileId, Program, Source, warnings,
};
use cheney_compiler::{Loader, NoImports};

use super::compile::Adapter;
use super::declarations::{host_declarations, library_declarations};
use super::{Diagnostic, Error, ModuleLoader, Result, Vm};
use crate::interpreter::method_for;
use crate::loader::word_for;
use crate::runtime::Fault;

/// Finds mistakes that the compiler lets through, as `vm check` does. It runs nothing.
///
/// It knows the library. The host's own names must be declared, or each use is a warning.
///
/// ```
/// use cheney_vm::{Checker, Vm};
///
/// let mut vm = Vm::new()?;
/// vm.register("shout", |text: &str| text.to_uppercase())?;
/// let checker = Checker::new().declare_from(&vm).declare("player");
///
/// let warnings = checker.check("greet.lox", "shout(player.name, 3);")?;
/// assert_eq!(warnings[0].message(), "'shout' takes 1 argument, but is given 2.");
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Checker {
    host: Declarations,
}

impl Checker {
    /// A checker that knows only the library.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// Declares a name that every module may use, and that may hold anything.
    pub fn declare(mut self, name: &str) -> Checker {
        self.host.builtins.insert(name.to_owned(), Declaration::default());
        self
    }

    /// Declares a function that every module may call with a number of arguments in this range.
    pub fn declare_function(mut self, name: &str, arguments: RangeInclusive<u8>) -> Checker {
        let arity = Arity::from_bytes(arguments.into_inner());
        self.host.builtins.insert(name.to_owned(), Declaration::function(arity, &[]));
        self
    }

    /// Declares all that has been registered with a VM, and its globals, which imported modules
    /// don't see.
    pub fn declare_from(mut self, vm: &Vm) -> Checker {
        self.host.extend(host_declarations(&vm.machine).0);
        self
    }

    /// Declares all that is in the text of a file that [`Vm::declarations`] wrote.
    #[cfg(feature = "declarations")]
    pub fn declare_from_json(mut self, text: &str) -> Result<Checker> {
        let declarations = Declarations::from_json(text)
            .map_err(|cause| Error::runtime(format!("These are not declarations: {cause}.")))?;
        self.host.extend(declarations);
        Ok(self)
    }

    /// Gives the warnings of a script that imports nothing. It fails as
    /// [`Program::compile`](super::Program::compile) would.
    pub fn check(&self, name: &str, source: &str) -> Result<Vec<Diagnostic>> {
        self.check_by(name, source, &mut NoImports)
    }

    /// Gives the warnings of a script, and then of every module that it imports.
    pub fn check_with(
        &self,
        name: &str,
        source: &str,
        loader: &mut dyn ModuleLoader,
    ) -> Result<Vec<Diagnostic>> {
        self.check_by(name, source, &mut Adapter(loader))
    }

    fn check_by(
        &self,
        name: &str,
        source: &str,
        loader: &mut dyn Loader,
    ) -> Result<Vec<Diagnostic>> {
        let modules = cheney_compiler::check(name, source, loader);
        let modules = modules.map_err(|errors| Error::compile(&errors))?;
        let trees: Vec<_> =
            modules.iter().map(|module| cheney_syntax::parse(&module.text)).collect();
        let sources =
            modules.iter().zip(&trees).enumerate().map(|(index, (module, tree))| Source {
                name: &module.name,
                tree,
                imports: module.imports.iter().map(|&import| Some(FileId::new(import))).collect(),
                is_entry: index + 1 == modules.len(),
            });
        let environment = self.environment();
        let program = Program::new(sources.collect(), &environment);
        let located =
            warnings(&program, program.files().rev()).into_iter().map(|(file, problem)| {
                let module = &modules[file.index()];
                cheney_compiler::Diagnostic::new(
                    module.name.clone(),
                    Some(module.text.clone()),
                    problem,
                )
            });
        Ok(located.map(|warning| Diagnostic::new(&warning)).collect())
    }

    /// For the editor's services: all that a program can use without defining it.
    #[doc(hidden)]
    pub fn environment(&self) -> Environment {
        let advice = Advice { word_for, method_for, nearest };
        Environment::new(library_declarations(), self.host.clone(), advice)
    }
}

fn nearest(name: &str, names: &mut dyn Iterator<Item = &str>) -> Option<String> {
    let mut fault = Fault::runtime("").suggesting(name, names);
    fault.finish_hint();
    fault.hint.take()
}
