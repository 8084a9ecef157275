//! The programs, names, modules, classes and layouts that a walk has met.

use std::any::TypeId;
use std::sync::Arc;

use cheney_bytecode::Verified;
use cheney_gc::raw::Descriptor;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use crate::runtime::descriptors::Entry;
use crate::runtime::program::{Globals, Module};
use crate::runtime::trace::TracedModule;
use crate::runtime::{Instance, Runtime};
use crate::saving::bytes::Output;
use crate::saving::format::{ClassKind, ModuleKind, Scope};
use crate::saving::names::Named;

pub(super) struct Tables<'m> {
    runtime: &'m Runtime,
    /// The programs, by address.
    programs: IndexMap<usize, &'m Verified, RandomState>,
    pub names: IndexSet<Named<'m>, RandomState>,
    /// An entry comes before the modules that it has imported.
    pub modules: IndexSet<Descriptor, RandomState>,
    /// For each prelude, the module that stands for all its copies.
    preludes: HashMap<usize, usize>,
    /// The modules that the next reload is to be compared with.
    latest: HashSet<Descriptor>,
    /// A superclass comes before its subclasses.
    pub classes: IndexSet<Descriptor, RandomState>,
    fields: IndexSet<&'m str, RandomState>,
    /// Each layout is the number of a class, and the numbers of an instance's fields.
    layouts: IndexSet<(usize, Vec<usize>), RandomState>,
    /// For each shape, by descriptor: the layout of its instances, if they all have the same one.
    shapes: Vec<Option<usize>>,
    /// The addresses of the host's unregistered functions, which a state knows only by their own
    /// names.
    pub functions: HashMap<&'m str, usize>,
    pub types: HashMap<&'m str, TypeId>,
}

fn address_of(program: &Verified) -> usize {
    std::ptr::from_ref(program.program()).addr()
}

impl<'m> Tables<'m> {
    pub fn new(runtime: &'m Runtime) -> Tables<'m> {
        Tables {
            runtime,
            programs: IndexMap::default(),
            names: IndexSet::default(),
            modules: IndexSet::default(),
            preludes: HashMap::default(),
            latest: HashSet::default(),
            classes: IndexSet::default(),
            fields: IndexSet::default(),
            layouts: IndexSet::default(),
            shapes: Vec::new(),
            functions: HashMap::default(),
            types: HashMap::default(),
        }
    }

    fn loaded(&self, module: Descriptor) -> &'m Module {
        self.runtime.realm.descriptors.module(module)
    }

    pub fn name(&mut self, named: Named<'m>) -> usize {
        self.names.insert_full(named).0
    }

    fn program(&mut self, program: &'m Verified) -> usize {
        self.programs.insert_full(address_of(program), program).0
    }

    /// The number of a module. The modules of one loaded program are added together, since they
    /// keep each other alive.
    pub fn module(&mut self, module: Descriptor) -> usize {
        if let Some(number) = self.modules.get_index_of(&module) {
            return number;
        }
        let loaded = self.loaded(module);
        self.program(&loaded.program);
        if loaded.is_library {
            let add = || self.modules.insert_full(module).0;
            return *self.preludes.entry(address_of(&loaded.program)).or_insert_with(add);
        }
        self.modules.insert(loaded.entry);
        self.modules.extend(self.loaded(loaded.entry).imports.values());
        self.modules.get_index_of(&module).expect("a module is its entry's, or is that")
    }

    /// The number of a program in a trace. An error keeps the modules of its trace alive.
    pub fn traced(&mut self, traced: &'m TracedModule) -> usize {
        if let Some(Entry::Module(module)) = self.runtime.realm.descriptors.find(traced.descriptor)
            && Arc::ptr_eq(&module.program, &traced.program)
        {
            self.module(traced.descriptor);
        }
        self.program(&traced.program)
    }

    pub fn keep_latest_version(&mut self, globals: &Globals, home: Option<Descriptor>) {
        let runtime = self.runtime;
        let versions = globals.retired.iter().filter_map(|&retired| {
            let Entry::Module(module) = runtime.realm.descriptors.get(retired)? else {
                return None;
            };
            (runtime.home_of(retired) == home).then_some((module.version, retired))
        });
        if let Some((_, latest)) = versions.max_by_key(|&(version, _)| version) {
            self.module(latest);
            self.latest.insert(latest);
        }
    }

    pub fn class(&mut self, class: Descriptor) -> usize {
        if let Some(number) = self.classes.get_index_of(&class) {
            return number;
        }
        let descriptors = &self.runtime.realm.descriptors;
        let line =
            std::iter::successors(Some(class), |&it| descriptors.class(it).definition().superclass);
        let new: Vec<_> = line.take_while(|class| !self.classes.contains(class)).collect();
        self.classes.extend(new.into_iter().rev());
        self.classes.len() - 1
    }

    /// The classes that have instances.
    pub fn classes_with_instances(&self) -> impl Iterator<Item = Descriptor> {
        self.layouts.iter().map(|&(class, _)| self.classes[class])
    }

    #[inline]
    pub fn layout(&mut self, instance: Instance<'m>) -> usize {
        let shape = instance.shape.header.descriptor().index();
        self.shapes
            .get(shape)
            .copied()
            .flatten()
            .unwrap_or_else(|| self.new_layout(instance, shape))
    }

    #[inline(never)]
    fn new_layout(&mut self, instance: Instance<'m>, shape: usize) -> usize {
        let class = self.class(instance.shape.class);
        let fields =
            instance.stored_fields().map(|(name, _)| self.fields.insert_full(name).0).collect();
        let (layout, _) = self.layouts.insert_full((class, fields));
        if instance.shape.dictionary_keys.is_none() {
            self.shapes.resize(self.shapes.len().max(shape + 1), None);
            self.shapes[shape] = Some(layout);
        }
        layout
    }

    pub fn write(&mut self, out: &mut Output, directory: &HashMap<usize, Named<'m>>) {
        // The classes come after the names in the file, but writing them may add names.
        let mut classes = Output::default();
        self.write_classes(&mut classes, directory);

        out.integer(self.programs.len());
        for program in self.programs.values() {
            out.bytes(&cheney_bytecode::encode(program));
            for module in &program.program().modules {
                out.optional_text(module.source.as_deref());
            }
        }
        out.integer(self.names.len());
        for named in &self.names {
            out.code(named.kind).text(named.owner).text(named.name);
        }
        self.write_modules(out);
        out.0.extend(classes.0);
        out.integer(self.fields.len());
        self.fields.iter().for_each(|name| _ = out.text(name));
        out.integer(self.layouts.len());
        for (class, fields) in &self.layouts {
            out.integer(*class).integer(fields.len());
            fields.iter().for_each(|&field| _ = out.integer(field));
        }
    }

    fn write_modules(&mut self, out: &mut Output) {
        out.integer(self.modules.len());
        for module in self.modules.clone() {
            let loaded = self.loaded(module);
            if loaded.is_library {
                out.code(ModuleKind::Prelude).integer(self.program(&loaded.program));
                continue;
            }
            match loaded.index {
                0 => out.code(ModuleKind::Entry).integer(self.program(&loaded.program)),
                index => {
                    out.code(ModuleKind::Imported).integer(self.module(loaded.entry)).integer(index)
                }
            };
            match (&loaded.globals, loaded.home) {
                (Some(_), _) => out.code(Scope::Own),
                (None, Some(home)) => out.code(Scope::Home).integer(self.module(home)),
                (None, None) => out.code(Scope::Main),
            };
            out.optional(usize::try_from(loaded.version).ok()).code(self.latest.contains(&module));
        }
    }

    fn write_classes(&mut self, out: &mut Output, directory: &HashMap<usize, Named<'m>>) {
        out.integer(self.classes.len());
        for class in self.classes.clone() {
            let info = self.runtime.realm.descriptors.class(class);
            let (object, definition) = (self.runtime.root_value(info.object), info.definition());
            if let Some(&named) = object.address().and_then(|address| directory.get(&address)) {
                out.code(ClassKind::Named).integer(self.name(named));
                continue;
            }
            out.code(ClassKind::Declared).integer(self.module(definition.module));
            out.integer(definition.index).optional(definition.superclass.map(|it| self.class(it)));
            out.integer(object.class_captures().unwrap_or(0)).integer(self.class(definition.owner));
        }
    }
}
