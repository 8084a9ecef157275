//! The host's modules, and the classes of its types and records.
//!
//! Each is backed by a program with no code, so the rest of the VM treats it as any other module or
//! class.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, Instruction, Verified};
use cheney_gc::raw::Descriptor;
use cheney_slots::ClassIndex;

use crate::runtime::descriptors::Entry;
use crate::runtime::object::Overload;
use crate::runtime::program::Key;
use crate::runtime::{Fault, HostTypeId, Native, Result, Runtime, Slot, Use, Wanted};

/// A program with one module called `name`, which declares an empty class of that name.
fn empty_program(name: &str) -> Result<Arc<Verified>> {
    let (mut program, mut module) = (bytecode::Program::default(), bytecode::Module::default());
    let mut script = bytecode::Function::default();
    script.code = vec![Instruction::Nil, Instruction::Return];
    module.name = name.into();
    module.strings = vec![name.into()];
    module.functions = vec![script];
    module.classes = vec![bytecode::Class::default()];
    program.modules.push(module);
    let verified = bytecode::verify(program);
    verified.map(Arc::new).map_err(|_| Fault::runtime("This name is too long."))
}

impl Runtime {
    /// Defines a member of a builtin module, which is made if there is none.
    pub fn register_in(&mut self, module: &str, name: &str, value: Slot) -> Result<()> {
        let module = self.builtin_module(module)?;
        self.declare(Some(module), name, value)
    }

    /// Makes the builtin module `name` also stand for the host type `of`.
    pub fn register_type(&mut self, name: &str, of: HostTypeId) -> Result<()> {
        let module = self.builtin_module(name)?;
        self.realm.descriptors.module_mut(module).host_type = Some(of.0);
        Ok(())
    }

    /// Finds or makes the builtin module `name`. A part of the library is immutable, so it is
    /// replaced by a module with the same members.
    fn builtin_module(&mut self, name: &str) -> Result<Descriptor> {
        let present = self.builtin(name, false)?.map(|present| self.get(present));
        let members = match present.map(|present| present.descriptor().zip(present.entry())) {
            None => &[],
            Some(Some((module, Entry::Module(_)))) => return Ok(module),
            Some(Some((_, Entry::Namespace(namespace)))) => namespace.members,
            Some(_) => {
                return Err(Fault::runtime(format!("'{name}' is a builtin that is not a module.")));
            }
        };
        let (object, module) = self.push_own_module(&empty_program(name)?)?;
        self.realm.descriptors.module_mut(module).is_host_defined = true;
        for definition in members {
            let member = self.defined(Some(name), definition)?;
            self.declare(Some(module), definition.name, self.root_value(member).push())?;
        }
        self.register(name, object)?;
        Ok(module)
    }

    /// Defines a global of `module`. Returns false if that value is not a module that can have
    /// globals.
    pub fn set_module_global(&mut self, module: Slot, name: &str, value: Slot) -> Result<bool> {
        let module = self.get(module);
        match module.descriptor().zip(module.entry()) {
            Some((module, Entry::Module(_))) => {
                self.declare(Some(module), name, value).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Makes one of the functions of a host type's operator or constructor.
    pub fn overload(
        &mut self,
        used_for: Use,
        wanted: &'static [Wanted],
        native: Arc<Native>,
    ) -> Result<Overload> {
        let (arity, root) = (native.arity, self.host_member(native)?);
        let native = self.root_value(root).descriptor().expect("it is a native function");
        Ok(Overload { used_for, wanted, arity, native })
    }

    /// Pushes an instance with no fields, of the record class `name`.
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only serde makes records"))]
    pub fn record(&mut self, name: &'static str) -> Result<Slot> {
        let class = self.made(Key::Record(name), |runtime| runtime.record_class(name))?;
        self.push_instance(self.root_value(class).descriptor().expect("it is a class"))
    }

    /// Pushes the record class `name`, making it if necessary. A saved state may name one before
    /// the host does.
    pub(crate) fn record_class(&mut self, name: &str) -> Result<Slot> {
        let classes = self.made(Key::RecordClasses, |runtime| runtime.map(0))?;
        let (classes, key) = (self.root_value(classes).push(), self.text(name)?);
        if let Some(class) = self.map_get(classes, key)? {
            return Ok(self.collapse(classes, class));
        }
        let (_, module) = self.push_own_module(&empty_program(name)?)?;
        let class = self.load_class(module, ClassIndex(0), None, self.top())?;
        self.map_set(classes, key, class)?;
        Ok(self.collapse(classes, class))
    }
}
