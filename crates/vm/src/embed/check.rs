//! Warnings about source that compiles.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use cheney_compiler::{Environment, Loader, Members, NoImports, Owner, Returns, StaticType};

use super::compile::Adapter;
use super::{Diagnostic, Error, ModuleLoader, Result, Vm};
use crate::interpreter::method_for;
use crate::library::LIBRARY;
use crate::loader::{Registered, word_for};
use crate::runtime::{Builtin, Definition, Effects, Fault, Type};

type Names = BTreeMap<String, StaticType>;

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
        self.builtins.insert(name.to_owned(), StaticType::Foreign);
        self
    }

    /// Declares a function that every module may call with a number of arguments in this range.
    pub fn declare_function(mut self, name: &str, arguments: RangeInclusive<u8>) -> Checker {
        let (least, most) = arguments.into_inner();
        self.builtins.insert(name.to_owned(), StaticType::ForeignFunction(least, most));
        self
    }

    /// Declares all that has been registered with a VM, and its globals, which imported modules
    /// don't see.
    pub fn declare_from(mut self, vm: &Vm) -> Checker {
        let registered = vm.machine.registered();
        self.builtins.extend(registered.map(|(name, it)| (name.to_owned(), foreign(name, it))));
        let globals = vm.machine.global_names();
        self.globals.extend(globals.map(|name| (name.to_owned(), StaticType::Foreign)));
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
        let warnings = cheney_compiler::check(name, source, loader, &self.environment());
        Ok(warnings
            .map_err(|errors| Error::compile(&errors))?
            .iter()
            .map(Diagnostic::new)
            .collect())
    }

    /// Describes the library from its own tables, so that the two can't come to differ.
    fn environment(&self) -> Environment {
        let methods = |name, receiver| object(Owner::Type(name), (LIBRARY.methods)(receiver));
        let mut builtins = names(LIBRARY.globals(false));
        builtins.extend(self.builtins.clone());
        Environment {
            builtins,
            has_host: !self.builtins.is_empty() || !self.globals.is_empty(),
            globals: self.globals.clone(),
            list: methods("list", Type::List),
            map: methods("map", Type::Map),
            string: methods("string", Type::String),
            variable_advice,
            member_advice,
        }
    }
}

fn variable_advice(name: &str, names: &mut dyn Iterator<Item = &str>) -> Option<String> {
    word_for(name).map(|word| format!("Did you mean '{word}'?")).or_else(|| nearest(name, names))
}

fn member_advice(name: &str, members: &Members) -> Option<String> {
    let method = match members.owner {
        Owner::Type(type_name) => method_for(type_name, name),
        Owner::Module(_) => None,
    };
    let offer = method.map(|method| format!("Did you mean '{method}'?"));
    offer.or_else(|| nearest(name, &mut members.names.keys().map(String::as_str)))
}

fn nearest(name: &str, names: &mut dyn Iterator<Item = &str>) -> Option<String> {
    let mut fault = Fault::runtime("").suggesting(name, names);
    fault.finish_hint();
    fault.hint.take()
}

fn foreign(name: &str, registered: Registered) -> StaticType {
    match registered {
        Registered::Function(least, most) => StaticType::ForeignFunction(least, most),
        Registered::Module(members) => {
            let names = members.into_iter().map(|(name, it)| (name.to_owned(), foreign(name, it)));
            let owner = Owner::Module(name.to_owned());
            StaticType::Object(Arc::new(Members { owner, names: names.collect() }))
        }
        Registered::Other => StaticType::Foreign,
    }
}

fn names<'a>(definitions: impl IntoIterator<Item = &'a Definition>) -> Names {
    definitions.into_iter().map(|it| (it.name.to_owned(), static_type(it))).collect()
}

fn object(owner: Owner, members: &[Definition]) -> StaticType {
    StaticType::Object(Arc::new(Members { owner, names: names(members) }))
}

fn static_type(definition: &Definition) -> StaticType {
    match definition.builtin {
        Builtin::Constant(_) | Builtin::Getter(_) => StaticType::Unknown,
        Builtin::Namespace(members) => object(Owner::Module(definition.name.to_owned()), members),
        _ => StaticType::Builtin {
            arity: definition.arity,
            returns: match definition.result {
                [Type::List] => Returns::List,
                [Type::Map] => Returns::Map,
                [Type::String] => Returns::String,
                [Type::Position, Type::Nil] => Returns::Position,
                _ => Returns::Unknown,
            },
            is_pure: definition.effects == Effects::Pure,
        },
    }
}
