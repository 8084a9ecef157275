//! Warnings about source that compiles.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_compiler::{Loader, Meaning, Members, NoImports, Surroundings};

use super::compile::Adapter;
use super::{Diagnostic, Error, ModuleLoader, Result, Vm};
use crate::interpreter::method_for;
use crate::library::LIBRARY;
use crate::loader::{Registered, word_for};
use crate::runtime::{Builtin, Definition, Fault};

type Names = BTreeMap<String, Meaning>;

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
    builtins: Names,
    globals: Names,
}

impl Checker {
    /// A checker that knows only the library.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// Declares a name that every module may use, and that may hold anything.
    pub fn declare(mut self, name: &str) -> Checker {
        self.builtins.insert(name.to_owned(), Meaning::Foreign);
        self
    }

    /// Declares a function that every module may call with so many arguments.
    pub fn declare_function(mut self, name: &str, arguments: RangeInclusive<u8>) -> Checker {
        let (least, most) = arguments.into_inner();
        self.builtins.insert(name.to_owned(), Meaning::ForeignFunction(least, most));
        self
    }

    /// Declares all that has been registered with a VM, and its globals, which imported modules
    /// don't see.
    pub fn declare_from(mut self, vm: &Vm) -> Checker {
        let registered = vm.machine.registered();
        self.builtins.extend(registered.map(|(name, it)| (name.to_owned(), foreign(name, it))));
        let globals = vm.machine.global_names();
        self.globals.extend(globals.map(|name| (name.to_owned(), Meaning::Foreign)));
        self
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
        let warnings = cheney_compiler::check(name, source, loader, &self.surroundings()?);
        Ok(warnings
            .map_err(|errors| Error::compile(&errors))?
            .iter()
            .map(Diagnostic::new)
            .collect())
    }

    /// The library is described from its own tables, so the two can't come to differ.
    fn surroundings(&self) -> Result<Surroundings> {
        let machine = &mut Vm::new()?.machine;
        let values = [machine.list(0)?, machine.map(0)?, machine.text("")?];
        let [list, map, string] = values.map(|slot| {
            let value = machine.get(slot);
            object(format!("A {}", value.type_name()), false, (LIBRARY.methods)(value))
        });
        let mut builtins = names(LIBRARY.globals);
        builtins.extend(self.builtins.clone());
        let globals = self.globals.clone();
        Ok(Surroundings {
            builtins,
            has_host: !self.builtins.is_empty() || !globals.is_empty(),
            globals,
            list,
            map,
            string,
            variable_advice,
            member_advice,
        })
    }
}

fn variable_advice(name: &str, names: &mut dyn Iterator<Item = &str>) -> Option<String> {
    word_for(name).map(|word| format!("Did you mean '{word}'?")).or_else(|| nearest(name, names))
}

fn member_advice(name: &str, members: &Members) -> Option<String> {
    let method = members.owner.strip_prefix("A ").and_then(|type_name| method_for(type_name, name));
    let offer = method.map(|method| format!("Did you mean '{method}'?"));
    offer.or_else(|| nearest(name, &mut members.names.keys().map(String::as_str)))
}

fn nearest(name: &str, names: &mut dyn Iterator<Item = &str>) -> Option<String> {
    let mut fault = Fault::runtime("").suggesting(name, names);
    fault.finish_hint();
    fault.hint.take()
}

fn foreign(name: &str, registered: Registered) -> Meaning {
    match registered {
        Registered::Function(least, most) => Meaning::ForeignFunction(least, most),
        Registered::Module(members) => {
            let names = members.into_iter().map(|(name, it)| (name.to_owned(), foreign(name, it)));
            let owner = format!("Module '{name}'");
            Meaning::Object(Arc::new(Members { owner, is_module: true, names: names.collect() }))
        }
        Registered::Other => Meaning::Foreign,
    }
}

fn names(definitions: &[Definition]) -> Names {
    definitions.iter().map(|it| (it.name.to_owned(), meaning(it))).collect()
}

fn object(owner: String, is_module: bool, members: &'static [Definition]) -> Meaning {
    Meaning::Object(Arc::new(Members { owner, is_module, names: names(members) }))
}

fn meaning(definition: &Definition) -> Meaning {
    match definition.builtin {
        Builtin::Native(least, most, _) | Builtin::PreludeMethod(_, least, most) => {
            Meaning::Function(least, most)
        }
        Builtin::Resume | Builtin::Yield => Meaning::Function(0, 1),
        Builtin::Close => Meaning::Function(0, 0),
        Builtin::Number(_) | Builtin::Getter(_) => Meaning::Unknown,
        Builtin::Namespace(members) => {
            object(format!("Module '{}'", definition.name), true, members)
        }
        Builtin::Prelude => {
            prelude_arity(definition.name).map_or(Meaning::Unknown, |it| Meaning::Function(it, it))
        }
    }
}

/// The parameters of a function of the prelude, or of a class's `init`.
fn prelude_arity(name: &str) -> Option<u8> {
    let prelude = &(LIBRARY.prelude)().program().modules[0];
    let is = |index: u32, name: &str| &*prelude.strings[index as usize] == name;
    let mut functions = prelude.functions.iter();
    let function = match prelude.classes.iter().find(|class| is(class.name, name)) {
        Some(class) => {
            let mut methods = class.methods.iter().map(|&it| &prelude.functions[it as usize]);
            methods.find(|method| is(method.name, "init"))
        }
        None => functions.find(|it| it.kind == FunctionKind::Function && is(it.name, name)),
    };
    Some(function?.arity)
}
