//! Making a class from its declaration.

use cheney_gc::raw::Descriptor;
use cheney_slots::ClassIndex;

use crate::machine::object::class::Declaration;
use crate::machine::{Machine, Result, Slot};

impl Machine {
    /// Pushes a class of a module, with the captures from a slot on. The module and the
    /// superclass must be reachable.
    pub(in crate::machine) fn load_class(
        &mut self,
        module: Descriptor,
        index: ClassIndex,
        superclass: Option<Descriptor>,
        captures: Slot,
    ) -> Result<Slot> {
        let loaded = self.roots.descriptors.module(module);
        let (program, source) = (loaded.program.clone(), loaded.index);
        let source = &program.program().modules[source];
        let class = &source.classes[index.get()];
        let name = |index: u32| source.strings[index as usize].clone();
        let methods = class.methods.iter().map(|&method| {
            Ok((name(source.functions[method as usize].name), self.link_function(module, method)?))
        });
        let methods = methods.collect::<Result<Vec<_>>>()?;
        let declaration = Declaration {
            name: name(class.name),
            module,
            superclass,
            captures: class.captures as usize,
            methods,
        };
        self.push_class(declaration, captures)
    }
}
