//! Reading the programs, modules, classes and layouts.
//!
//! Packed code uses root handles and captures without checking them. So this file checks that the
//! home of a module owns its globals, and that the class whose captures a method uses has as many
//! as the method declares.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, FunctionKind, MAX_CAPTURES, Verified};
use cheney_gc::raw::{Descriptor, Header};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Reader;
use crate::loader::program_bytes;
use crate::runtime::object::class::Declaration;
use crate::runtime::object::{Definition, FieldKey};
use crate::runtime::program::{Globals, Module};
use crate::runtime::{Name, Result};
use crate::saving::format::{ClassKind, ModuleKind, Scope};

/// Roughly the memory that the reader takes for a program and a field's name, besides their
/// contents.
const PROGRAM_BYTES: usize = 256;
const FIELD_NAME_BYTES: usize = 64;

/// A class and a list of fields, which some instances share.
pub(super) struct Layout {
    pub class: Descriptor,
    pub fields: Arc<[FieldKey]>,
    /// The header of such an instance, once one has been made that has all its fields inline and in
    /// order.
    pub header: Option<Header>,
}

impl Reader<'_, '_> {
    pub(super) fn programs(&mut self) -> Result<()> {
        for _ in 0..self.charged_count(PROGRAM_BYTES)? {
            let program = self.program()?;
            self.charge(program_bytes(&program))?;
            // Sharing this release's prelude keeps a state that is saved many times from gathering
            // copies of it.
            let prelude = (self.machine.library().prelude)();
            let is_prelude = program.program() == prelude.program();
            self.programs.push(if is_prelude { prelude.clone() } else { Arc::new(program) });
        }
        Ok(())
    }

    fn program(&mut self) -> Result<Verified> {
        let decoded = bytecode::decode(self.input.bytes()?);
        let refuse = |reader: &Reader, error: bytecode::Error| {
            reader.input.error(format_args!("a program is refused ({})", error.message()))
        };
        let program = decoded.map_err(|error| refuse(self, error))?;
        let sources = program.program().modules.iter().map(|_| self.input.optional_text());
        let sources = sources.collect::<Result<Vec<_>>>()?;
        if sources.iter().all(Option::is_none) {
            return Ok(program);
        }
        let mut program = program.program().clone();
        for (module, source) in program.modules.iter_mut().zip(sources) {
            module.source = source.map(Into::into);
        }
        bytecode::verify(program).map_err(|error| refuse(self, error))
    }

    /// The module whose number comes next.
    #[inline]
    pub(super) fn module(&mut self) -> Result<Descriptor> {
        Ok(self.modules[self.input.index(self.modules.len(), "module")?])
    }

    fn loaded(&self, module: Descriptor) -> &Module {
        self.machine.realm.descriptors.module(module)
    }

    /// The function whose module and index come next, and its kind.
    pub(super) fn function(&mut self) -> Result<(Descriptor, FunctionKind)> {
        let module = self.module()?;
        let index = self.input.index(self.loaded(module).functions.len(), "function")?;
        let kind = self.loaded(module).source().functions[index].kind;
        Ok((self.machine.link_function(module, index as u32)?, kind))
    }

    pub(super) fn class(&mut self) -> Result<Descriptor> {
        Ok(self.classes[self.input.index(self.classes.len(), "class")?])
    }

    pub(super) fn modules(&mut self) -> Result<()> {
        let (mut programs, mut homes, mut latest) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.input.count()? {
            let kind = self.input.code()?;
            let (module, program) = self.new_module(kind, &programs)?;
            self.loadings.entry((program, self.loaded(module).index)).or_insert(module);
            self.modules.push(module);
            programs.push(program);
            if kind == ModuleKind::Prelude {
                self.make_prelude(module)?;
                continue;
            }
            let scope: Scope = self.input.code()?;
            let is_allowed = scope != Scope::Main || kind == ModuleKind::Entry;
            self.input.require(is_allowed, "an imported module has the main globals")?;
            if scope == Scope::Home {
                homes.push((module, self.input.integer()?));
            }
            let loaded = self.machine.realm.descriptors.module_mut(module);
            loaded.globals = (scope == Scope::Own).then(Globals::default);
            loaded.version = self.input.optional()?.map_or(Module::ABANDONED, |it| it as i64);
            latest.extend(self.input.code::<bool>()?.then_some(module));
        }
        for (module, number) in homes {
            let home = self.modules.get(number).copied().filter(|&home| {
                self.loaded(home).globals.is_some() && !self.loaded(home).is_library
            });
            let home = home.ok_or_else(|| self.input.error("a module's home has no globals"))?;
            self.machine.realm.descriptors.module_mut(module).home = Some(home);
        }
        for module in latest {
            self.machine.globals_mut(Some(module)).retired.push(module);
        }
        Ok(())
    }

    /// Loads a module, and gives it with the number of its program. `programs` has that number for
    /// each earlier module.
    fn new_module(&mut self, kind: ModuleKind, programs: &[usize]) -> Result<(Descriptor, usize)> {
        if kind != ModuleKind::Imported {
            let program = self.input.index(self.programs.len(), "program")?;
            let (object, module) = self.machine.push_entry_module(&self.programs[program])?;
            self.hold(object)?;
            return Ok((module, program));
        }
        let number = self.input.index(self.modules.len(), "module")?;
        let (entry, program) = (self.modules[number], programs[number]);
        let index = self.input.index(self.programs[program].program().modules.len(), "module")?;
        self.input.require(index > 0, "a program imports its entry")?;
        let (module, is_new) = self.machine.import(entry, index)?;
        self.input.require(is_new, "a module is imported twice").map(|()| (module, program))
    }

    /// Sets up a stored prelude, which calls its own private functions and this release's native
    /// ones.
    fn make_prelude(&mut self, module: Descriptor) -> Result<()> {
        let loaded = self.machine.realm.descriptors.module_mut(module);
        loaded.mark_as_library();
        let program = loaded.program.clone();
        let source = &program.program().modules[0];
        for (index, function) in (0..).zip(&source.functions) {
            let name = &source.strings[function.name as usize];
            if function.kind == FunctionKind::Function
                && function.captures == 0
                && name.starts_with('_')
            {
                let function = self.machine.link_function(module, index)?;
                let closure = self.machine.runtime.push_closure(function, self.machine.top())?;
                self.machine.declare(Some(module), name, closure)?;
                self.machine.pop_to(closure);
            }
        }
        Ok(())
    }

    /// How many captures the object of a class has.
    pub(super) fn captures_of(&self, class: Descriptor) -> Option<usize> {
        self.machine.root_value(self.machine.realm.descriptors.class(class).object).class_captures()
    }

    pub(super) fn classes(&mut self) -> Result<()> {
        let mut owners = Vec::new();
        for _ in 0..self.input.count()? {
            let kind = self.input.code()?;
            let object = match kind {
                ClassKind::Named => self.named()?,
                ClassKind::Declared => self.new_class()?,
            };
            let class = self.machine.get(object).as_class().map(|class| class.info.descriptor);
            let class = class.ok_or_else(|| self.input.error("a name is not that of a class"))?;
            self.hold(object)?;
            self.classes.push(class);
            if kind == ClassKind::Declared {
                owners.push((class, self.input.integer()?));
            }
        }
        let mut reloaded = Vec::new();
        for (class, number) in owners {
            let owner =
                *self.classes.get(number).ok_or_else(|| self.input.no_such("class", number))?;
            let definition = self.machine.realm.descriptors.class(class).definition();
            let declared =
                self.loaded(definition.module).source().classes[definition.index].captures;
            let fits = self.captures_of(owner) == Some(declared as usize);
            self.input.require(fits, "a class has the wrong number of captures")?;
            reloaded
                .extend((owner != class).then_some((class, Definition { owner, ..definition })));
        }
        self.machine.redefine(&reloaded);
        Ok(())
    }

    /// Pushes a class, whose captures are `nil`.
    fn new_class(&mut self) -> Result<crate::runtime::Slot> {
        let module = self.module()?;
        let index = self.input.index(self.loaded(module).source().classes.len(), "class")?;
        let superclass = self.input.optional()?.map(|number| {
            self.classes.get(number).copied().ok_or_else(|| self.input.no_such("class", number))
        });
        let (superclass, captures) = (superclass.transpose()?, self.input.count()?);
        self.input.require(captures <= MAX_CAPTURES as usize, "a class has too many captures")?;
        let loaded = self.loaded(module);
        let name = loaded.string(loaded.source().classes[index].name).clone();
        let methods = self.machine.link_methods(module, index)?;
        let first = self.nils(captures)?;
        let declaration = Declaration { name, module, index, superclass, captures, methods };
        let class = self.machine.push_class(declaration, first)?;
        Ok(self.machine.collapse(first, class))
    }

    pub(super) fn layouts(&mut self) -> Result<()> {
        let count = self.charged_count(FIELD_NAME_BYTES)?;
        let names = (0..count).map(|_| self.input.text().map(Name::from));
        let names: IndexSet<Name, RandomState> = names.collect::<Result<_>>()?;
        self.input.require(names.len() == count, "a field's name is repeated")?;
        for _ in 0..self.charged_count(2 * size_of::<Layout>())? {
            let (class, count) = (self.class()?, self.charged_count(size_of::<Name>())?);
            let fields = (0..count).map(|_| self.input.index(names.len(), "field"));
            let fields: IndexSet<usize, RandomState> = fields.collect::<Result<_>>()?;
            self.input.require(fields.len() == count, "an instance has a field twice")?;
            let fields =
                fields.into_iter().map(|field| FieldKey::from_saved(&names[field])).collect();
            self.layouts.push(Layout { class, fields, header: None });
        }
        Ok(())
    }
}
