//! Compiles an entry and all that it imports into one program.

use std::sync::Arc;

use cheney_bytecode::{Instruction, MAX_NAME, Module, Program, Verified, verify};
use cheney_syntax::{Problem, SyntaxTree, Token, normalize};
use foldhash::HashMap;

use crate::codegen::generate;
use crate::diagnostic::Diagnostic;
use crate::errors::Errors;
use crate::limits::{MAX_ERRORS, MAX_MODULES, MAX_SOURCE_BYTES};
use crate::loader::Loader;
use crate::lower::{Lowered, lower, lower_syntax};

/// How the entry's top level ends. An imported module is always a [`Mode::Script`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// The top level gives `nil`.
    #[default]
    Script,
    /// If the last statement is an expression, its value is the result and its `;` is optional.
    Eval,
}

/// Compiles `source`, and every module that it imports, into one program.
///
/// Errors call the entry `name`, and its imports are resolved against that name. A byte order
/// mark is dropped, and CRLF reads as LF.
///
/// # Errors
///
/// Returns every error, up to [`MAX_ERRORS`]: the entry's first, and each file's in order.
pub fn compile(
    name: &str,
    source: &str,
    mode: Mode,
    loader: &mut dyn Loader,
) -> Result<Verified, Errors> {
    verify(link(name, source, mode, loader)?.into_program()).map_err(|error| {
        let message = format!("The compiler made invalid code, which is a bug in it: {error}");
        Errors(vec![Diagnostic::in_file(name.into(), message)])
    })
}

/// A module that has compiled.
pub struct Source {
    /// What errors call it.
    pub name: Arc<str>,
    /// Its text, with its line endings normalised.
    pub text: Arc<str>,
    /// For each of its imports, the index of an earlier source.
    pub imports: Vec<usize>,
}

/// For the checker: finds the errors that [`compile`] would. If there are none, it gives the
/// program's modules, with the entry last.
pub fn check(name: &str, source: &str, loader: &mut dyn Loader) -> Result<Vec<Source>, Errors> {
    let linker = link(name, source, Mode::Script, loader)?;
    let mut places = vec![0; linker.units.len()];
    let sources = linker.finished.iter().enumerate().map(|(place, &unit)| {
        places[unit] = place;
        let Unit { module, targets, .. } = &linker.units[unit];
        let name = module.name.clone();
        let text = module.source.clone().unwrap_or_default();
        Source { name, text, imports: targets.iter().map(|&target| places[target]).collect() }
    });
    Ok(sources.collect())
}

/// For editors: the errors of one file that has been parsed, apart from those of its imports.
pub fn errors_in(syntax: &SyntaxTree) -> Vec<Problem> {
    let (tree, mut problems) = lower_syntax(syntax);
    if problems.is_empty() {
        problems.extend(generate(syntax.tokens(), &tree).err());
    }
    problems.sort_by_key(|problem| problem.bytes.start);
    problems.truncate(MAX_ERRORS);
    problems
}

/// Compiles each module.
fn link<'a>(
    name: &str,
    source: &str,
    mode: Mode,
    loader: &'a mut dyn Loader,
) -> Result<Linker<'a>, Errors> {
    if name.len() > MAX_NAME {
        let message = format!("A module's name can't be longer than {MAX_NAME} bytes.");
        return Err(Errors(vec![Diagnostic::in_file(name.into(), message)]));
    }
    let identity = loader.identity(name);
    let mut linker = Linker {
        loader,
        units: Vec::new(),
        by_identity: HashMap::default(),
        chain: Vec::new(),
        finished: Vec::new(),
        errors: Vec::new(),
    };
    linker.add(name, identity, source, mode);
    linker.follow_imports();
    if !linker.errors.is_empty() {
        return Err(Errors(linker.into_diagnostics()));
    }
    Ok(linker)
}

/// A module whose `Import` operands are still indexes into its own `imports`.
#[derive(Default)]
struct Unit {
    module: Module,
    /// The path of each import, and the token that gave it.
    imports: Vec<(String, Token)>,
    /// The units that the imports followed so far have led to.
    targets: Vec<usize>,
}

struct Linker<'a> {
    loader: &'a mut dyn Loader,
    units: Vec<Unit>,
    /// The unit that each identity names, or why it could not be loaded.
    by_identity: HashMap<String, Result<usize, String>>,
    /// The units whose imports are being followed. Each imports the next.
    chain: Vec<usize>,
    /// The other units, each after all that it imports.
    finished: Vec<usize>,
    errors: Vec<(usize, Diagnostic)>,
}

impl Linker<'_> {
    fn add(&mut self, name: &str, identity: String, source: &str, mode: Mode) -> usize {
        let index = self.units.len();
        let name: Arc<str> = name.into();
        let mut unit = Unit::default();
        if source.len() > MAX_SOURCE_BYTES {
            self.errors.push((index, Diagnostic::new(name.clone(), None, Problem::too_large())));
        } else {
            let source: Arc<str> = normalize(source).into();
            for mut problem in unit.compile(&source, mode) {
                // More input can be added only to the entry.
                problem.incomplete &= index == 0;
                let error = Diagnostic::new(name.clone(), Some(source.clone()), problem);
                self.errors.push((index, error));
            }
            unit.module.source = Some(source);
        }
        unit.module.name = name;
        self.units.push(unit);
        self.by_identity.insert(identity, Ok(index));
        self.chain.push(index);
        index
    }

    fn follow_imports(&mut self) {
        while let Some(&importer) = self.chain.last()
            && self.errors.len() <= MAX_ERRORS
        {
            let unit = &self.units[importer];
            let Some((path, token)) = unit.imports.get(unit.targets.len()).cloned() else {
                self.finished.extend(self.chain.pop());
                continue;
            };
            let target = self.import(importer, &path).unwrap_or_else(|cause| {
                let module = &self.units[importer].module;
                let cause = cause.trim_end_matches('.');
                let problem = token.problem(format!("Can't import \"{path}\": {cause}."));
                let error = Diagnostic::new(module.name.clone(), module.source.clone(), problem);
                self.errors.push((importer, error));
                importer
            });
            self.units[importer].targets.push(target);
        }
    }

    fn import(&mut self, importer: usize, path: &str) -> Result<usize, String> {
        let importer = &self.units[importer].module.name;
        let name = self.loader.resolve(importer, path)?;
        if name.len() > MAX_NAME {
            return Err(format!("a module's name can't be longer than {MAX_NAME} bytes"));
        }
        let identity = self.loader.identity(&name);
        if let Some(known) = self.by_identity.get(&identity) {
            return self.refuse_cycle(known.clone()?);
        }
        if self.units.len() == MAX_MODULES {
            return Err(format!("a program can have at most {MAX_MODULES} modules"));
        }
        match self.loader.load(&name) {
            Ok(source) => Ok(self.add(&name, identity, &source, Mode::Script)),
            Err(cause) => {
                self.by_identity.insert(identity, Err(cause.clone()));
                Err(cause)
            }
        }
    }

    fn refuse_cycle(&self, target: usize) -> Result<usize, String> {
        // Units are numbered as they join the chain, so it is sorted.
        let Ok(start) = self.chain.binary_search(&target) else {
            return Ok(target);
        };
        let cycle = self.chain[start..].iter().chain([&target]);
        let names: Vec<&str> = cycle.map(|&unit| &*self.units[unit].module.name).collect();
        Err(format!("it makes an import cycle, {}", names.join(" -> ")))
    }

    fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        self.errors.sort_by_key(|(unit, error)| {
            let position = error.position();
            (*unit, position.line, position.column)
        });
        self.errors.truncate(MAX_ERRORS + 1);
        if let Some((_, extra)) = self.errors.get_mut(MAX_ERRORS) {
            extra.reword(format!("Too many errors: only the first {MAX_ERRORS} are shown."));
        }
        self.errors.into_iter().map(|(_, error)| error).collect()
    }

    fn into_program(mut self) -> Program {
        self.finished.reverse();
        let mut places = vec![0; self.units.len()];
        for (place, &unit) in (0..).zip(&self.finished) {
            places[unit] = place;
        }
        let mut program = Program::default();
        for &unit in &self.finished {
            let mut unit = std::mem::take(&mut self.units[unit]);
            for instruction in &mut unit.module.functions[0].code {
                if let Instruction::Import(import) = instruction {
                    *import = places[unit.targets[*import as usize]];
                }
            }
            program.modules.push(unit.module);
        }
        program
    }
}

impl Unit {
    fn compile(&mut self, source: &str, mode: Mode) -> Vec<Problem> {
        let Lowered { tokens, tree, mut problems } = lower(source, mode);
        for &path in &tree.imports {
            let token = tokens[path];
            let path = tokens.symbols.text(token.symbol).to_owned();
            self.imports.push((path, token));
        }
        if problems.is_empty() {
            match generate(&tokens, &tree) {
                Ok(module) => self.module = module,
                Err(problem) => problems.push(problem),
            }
        }
        problems
    }
}
