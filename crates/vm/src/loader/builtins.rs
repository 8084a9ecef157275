//! The builtins: what the host has registered, and the library, whose objects are made on first use.

use std::borrow::Cow;
use std::sync::Arc;

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::{Descriptor, Layout, RootHandle, RootTable};
use cheney_slots::ClassIndex;

use crate::runtime::descriptors::Entry;
use crate::runtime::object::Method;
use crate::runtime::program::{Key, Namespace};
use crate::runtime::{
    Body, Builtin, Definition, Description, Effects, Fault, Native, Result, Runtime, Slot,
};

/// The memory charged for one entry in a table of builtins.
const ENTRY_COST: usize = RootTable::COST + 64;

impl Runtime {
    /// Gives every module a builtin of the host's, which hides any of the library's of that name.
    pub fn register(&mut self, name: &str, value: Slot) -> Result<()> {
        let root = match self.realm.roots.builtins.registered.get(name) {
            Some(&root) => root,
            None => self.new_root(ENTRY_COST + name.len())?,
        };
        let earlier = self.realm.roots.builtins.registered.insert(name.into(), root);
        self.set_root(root, value);
        // A global can only have fallen back on a builtin that already existed.
        if earlier.is_some() || self.library().globals(false).any(|it| it.name == name) {
            self.update_builtin_fallbacks(name, value);
        }
        Ok(())
    }

    /// Keeps the host's help for one of its builtins.
    pub fn describe_builtin(&mut self, description: Description) {
        self.realm.roots.builtins.descriptions.push(description);
    }

    /// The names of the builtins, in no order.
    pub fn builtin_names(&self) -> impl Iterator<Item = &str> {
        let registered = self.realm.roots.builtins.registered.keys().map(|name| &**name);
        self.library().globals(false).map(|definition| definition.name).chain(registered)
    }

    /// Pushes the builtin of a name. The prelude (`for_library`) sees the private builtins, and not
    /// the host's.
    pub(crate) fn builtin(&mut self, name: &str, for_library: bool) -> Result<Option<Slot>> {
        let root = match self.realm.roots.builtins.registered.get(name) {
            Some(&root) if !for_library => root,
            _ => {
                match self.library().globals(for_library).find(|definition| definition.name == name)
                {
                    Some(definition) => self.defined(None, definition)?,
                    None => return Ok(None),
                }
            }
        };
        Ok(Some(self.root_value(root).push()))
    }

    /// The root handle for a key. The first call fills it with what `make` pushes.
    pub(crate) fn made(
        &mut self,
        key: Key,
        make: impl FnOnce(&mut Runtime) -> Result<Slot>,
    ) -> Result<RootHandle> {
        if let Some(&root) = self.realm.roots.builtins.made.get(&key) {
            return Ok(root);
        }
        let top = self.top();
        let value = make(self)?;
        let root = self.new_root(ENTRY_COST)?;
        self.set_root(root, value);
        self.realm.roots.builtins.made.insert(key, root);
        self.pop_to(top);
        Ok(root)
    }

    /// The root handle of the object that a definition describes: a global, or a member of `owner`.
    pub(crate) fn defined(
        &mut self,
        owner: Option<&str>,
        definition: &'static Definition,
    ) -> Result<RootHandle> {
        let name = definition.name;
        if definition.effects == Effects::SeesCollector {
            self.tiering.note_visible_allocations();
        }
        let native = |runtime: &mut Runtime, body| {
            let name = match owner {
                Some(owner) => format!("{owner}.{name}").into(),
                None => Cow::Borrowed(definition.alias.unwrap_or(name)),
            };
            let arity = definition.arity;
            runtime.push_native(Arc::new(Native {
                name,
                arity,
                body,
                definition: Some(definition),
                signature: None,
                routine: None,
            }))
        };
        self.made(Key::of(definition), |runtime| match definition.builtin {
            Builtin::Native(body) | Builtin::Getter(body) => native(runtime, Body::Library(body)),
            Builtin::Numeric(function) => native(runtime, Body::Numeric(function)),
            Builtin::Resume => native(runtime, Body::Resume),
            Builtin::Yield => native(runtime, Body::Yield),
            Builtin::Close => native(runtime, Body::Close),
            Builtin::Constant(number) => Ok(runtime.number(number)),
            Builtin::Namespace(members) => {
                let entry = Entry::Namespace(Namespace { name, members });
                let layout = |descriptor| Layout::new(descriptor, 0, 0);
                Ok(runtime.push_unique(layout, 0, |_, _, _| Ok(entry))?.0)
            }
            Builtin::Prelude => runtime.prelude_item(name),
            Builtin::PreludeMethod(..) => unreachable!("a prelude method is not a value"),
        })
    }

    /// The root handle of a method, getter or setter of a host type.
    pub(crate) fn host_member(&mut self, native: Arc<Native>) -> Result<RootHandle> {
        self.made(Key::Address(Arc::as_ptr(&native).addr()), |runtime| runtime.push_native(native))
    }

    /// Pushes a function or class of the prelude. The prelude's top level never runs, so using the
    /// library costs no fuel, and its functions and classes can capture nothing.
    pub fn prelude_item(&mut self, name: &'static str) -> Result<Slot> {
        let root = self.made(Key::Prelude(name), |runtime| {
            let module = runtime.prelude()?;
            let source = &(runtime.library().prelude)().program().modules[0];
            let is_named = |index: u32| &*source.strings[index as usize] == name;
            if let Some(class) = source.classes.iter().position(|class| is_named(class.name)) {
                let superclass = runtime.prelude_superclass(name)?;
                let class = ClassIndex(class as u32);
                return runtime.load_class(module, class, superclass, runtime.top());
            }
            let mut functions = source.functions.iter();
            let index =
                functions.position(|it| it.kind == FunctionKind::Function && is_named(it.name));
            let function =
                runtime.link_function(module, index.expect("the prelude has it") as u32)?;
            runtime.push_closure(function, runtime.top())
        })?;
        Ok(self.root_value(root).push())
    }

    /// The superclass of a class of the prelude. Bytecode names one only in the top level, which
    /// never runs, so it goes by the name: that of each subclass of `Error` ends in "Error".
    fn prelude_superclass(&mut self, name: &str) -> Result<Option<Descriptor>> {
        if name == "Error" || !name.ends_with("Error") {
            return Ok(None);
        }
        let error = self.prelude_item("Error")?;
        Ok(self.get(error).as_class().map(|class| class.info.descriptor))
    }

    /// The method that a [`Builtin::PreludeMethod`] uses for a count of arguments.
    pub(crate) fn prelude_method(&mut self, definition: &Definition, count: u8) -> Result<Method> {
        let Builtin::PreludeMethod(class) = definition.builtin else {
            unreachable!("the definition was known to be a prelude method");
        };
        Fault::check_arity(definition.name, definition.arity, count)
            .map_err(|fault| fault.hinting(definition.usage(definition.name)))?;
        let class = self.prelude_item(class)?;
        let name = format!("{}{count}", definition.name);
        let method = self.get(class).as_class().and_then(|class| class.method(&name));
        self.pop_to(class);
        Ok(method.expect("the prelude has it"))
    }

    fn prelude(&mut self) -> Result<Descriptor> {
        if let Some(module) = self.realm.roots.builtins.prelude {
            return Ok(module);
        }
        let (object, module) = self.push_module((self.library().prelude)(), 0, None, 0)?;
        let loaded = self.realm.descriptors.module_mut(module);
        loaded.mark_as_library();
        self.realm.roots.builtins.prelude = Some(module);
        self.pop_to(object);
        Ok(module)
    }
}
