//! Making a class from its declaration.

use cheney_gc::raw::Descriptor;
use cheney_slots::ClassIndex;

use crate::runtime::object::class::Declaration;
use crate::runtime::{Name, Result, Runtime, Slot};

impl Runtime {
    /// Pushes a class of `module`, whose captures are in the slots from `captures` on. The module
    /// and the superclass must be reachable.
    pub(crate) fn load_class(
        &mut self,
        module: Descriptor,
        index: ClassIndex,
        superclass: Option<Descriptor>,
        captures: Slot,
    ) -> Result<Slot> {
        let methods = self.link_methods(module, index.get())?;
        let loaded = self.realm.descriptors.module(module);
        let class = &loaded.source().classes[index.get()];
        let declaration = Declaration {
            name: loaded.string(class.name).clone(),
            module,
            index: index.get(),
            superclass,
            captures: class.captures as usize,
            methods,
        };
        self.push_class(declaration, captures)
    }

    /// The names and functions of a class's own methods.
    pub(crate) fn link_methods(
        &mut self,
        module: Descriptor,
        class: usize,
    ) -> Result<Vec<(Name, Descriptor)>> {
        let loaded = self.realm.descriptors.module(module);
        let (program, source) = (loaded.program.clone(), loaded.index);
        let source = &program.program().modules[source];
        let methods = source.classes[class].methods.iter().map(|&method| {
            let name = source.strings[source.functions[method as usize].name as usize].clone();
            Ok((name, self.link_function(module, method)?))
        });
        methods.collect()
    }
}
