//! Finding the builtins that a state's code may yet read.
//!
//! A state lists those builtins, so that a missing one fails the restore, and not the program some
//! time later. Only code that can still run counts. A host may withdraw a function that is named
//! only by code which a reload has replaced, or by the part of a top level that has already run.

use cheney_bytecode::{self as bytecode, Instruction};
use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use super::Writer;
use crate::runtime::program::Function;
use crate::runtime::{Builtin, Runtime};
use crate::saving::format::NameKind;
use crate::saving::names::Named;
use crate::saving::registered::{Registration, all_registered, has_script_data};

/// The entry points into code that the writer has met: closures, frames and classes.
#[derive(Default)]
pub(super) struct Runnable {
    /// A module, the index of one of its functions, and the instruction at which that may go on.
    starts: HashSet<(Descriptor, usize, u32)>,
    classes: HashSet<Descriptor>,
}

impl Runnable {
    pub fn add_function(&mut self, function: &Function, offset: u32) {
        self.starts.insert((function.module, function.index, offset));
    }

    pub fn add_class(&mut self, class: Descriptor) {
        self.classes.insert(class);
    }
}

/// A function of one loading of a program. Its module may be yet to be imported.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FunctionId {
    entry: Descriptor,
    module: usize,
    function: usize,
}

/// A search through all the code that can be reached from those entry points.
struct Search<'m> {
    runtime: &'m Runtime,
    pending: Vec<(FunctionId, u32)>,
    /// For each function, the instructions that have been reached.
    reached: HashMap<FunctionId, Vec<bool>>,
    /// By an entry and a module's index, the globals that the module's top level defines.
    defined: HashMap<(Descriptor, usize), HashSet<&'m str>>,
    builtins: HashSet<&'m str>,
    members: HashSet<&'m str>,
}

impl<'m> Search<'m> {
    fn start(&mut self, module: Descriptor, function: usize, offset: u32) {
        let loaded = self.runtime.realm.descriptors.module(module);
        if !loaded.is_library {
            let id = FunctionId { entry: loaded.entry, module: loaded.index, function };
            self.pending.push((id, offset));
        }
    }

    /// Starts at the methods of some classes and of their ancestors.
    fn start_classes(&mut self, classes: impl Iterator<Item = Descriptor>) {
        let descriptors = &self.runtime.realm.descriptors;
        let mut seen = HashSet::default();
        for class in classes {
            let mut next = Some(class);
            while let Some(class) = next.filter(|&class| seen.insert(class)) {
                let definition = descriptors.class(class).definition();
                let source = descriptors.module(definition.module).source();
                for &method in &source.classes[definition.index].methods {
                    self.start(definition.module, method as usize, 0);
                }
                next = definition.superclass;
            }
        }
    }

    fn run(&mut self) {
        while let Some((id, offset)) = self.pending.pop() {
            let program = &self.runtime.realm.descriptors.module(id.entry).program;
            let source = &program.program().modules[id.module];
            let function = &source.functions[id.function];
            if let Some(shorter) = function.shorter.filter(|_| offset == 0) {
                self.pending.push((FunctionId { function: shorter as usize, ..id }, 0));
            }
            let reached =
                self.reached.entry(id).or_insert_with(|| vec![false; function.code.len()]);
            let found = reach(function, offset, reached);
            found.into_iter().for_each(|instruction| self.visit(id, source, instruction));
        }
    }

    fn visit(&mut self, id: FunctionId, source: &'m bytecode::Module, instruction: Instruction) {
        let string = |index: u32| &*source.strings[index as usize];
        let start = |function: u32| (FunctionId { function: function as usize, ..id }, 0);
        match instruction {
            Instruction::GetGlobal(name) if !self.is_variable(id, source, string(name)) => {
                self.builtins.insert(string(name));
            }
            Instruction::GetProperty(name) | Instruction::Invoke(name, _) => {
                self.members.insert(string(name));
            }
            Instruction::Closure(function, _) => self.pending.push(start(function)),
            Instruction::Class(class, _) | Instruction::Subclass(class, _) => {
                self.pending
                    .extend(source.classes[class as usize].methods.iter().copied().map(start));
            }
            // The top level of a module runs only once.
            Instruction::Import(module) if self.loaded(id.entry, module as usize).is_none() => {
                self.pending.push((FunctionId { module: module as usize, function: 0, ..id }, 0));
            }
            _ => {}
        }
    }

    /// The module at `index` in the program that was loaded as `entry`, unless it is yet to be
    /// imported.
    fn loaded(&self, entry: Descriptor, index: usize) -> Option<Descriptor> {
        let imports = &self.runtime.realm.descriptors.module(entry).imports;
        if index == 0 { Some(entry) } else { imports.get(&index).copied() }
    }

    /// Whether a name means a global of the module's, and not a builtin.
    fn is_variable(&mut self, id: FunctionId, source: &'m bytecode::Module, name: &str) -> bool {
        let globals = self.loaded(id.entry, id.module).map(|it| self.runtime.globals_of(Some(it)));
        let defined = self.defined.entry((id.entry, id.module)).or_insert_with(|| {
            let names =
                source.functions[0].code.iter().filter_map(|instruction| match *instruction {
                    Instruction::DefineGlobal(name) => Some(&*source.strings[name as usize]),
                    _ => None,
                });
            names.collect()
        });
        defined.contains(name) || globals.is_some_and(|globals| globals.declared(name).is_some())
    }
}

/// The instructions that control can get to from `start`, and that were not `reached` before.
fn reach(function: &bytecode::Function, start: u32, reached: &mut [bool]) -> Vec<Instruction> {
    if reached[start as usize] {
        return Vec::new();
    }
    // A handler counts if its range is around the start, or once its range is entered.
    let mut handlers = HashMap::<u32, Vec<u32>>::default();
    let mut pending = vec![start];
    for range in &function.tries {
        handlers.entry(range.start).or_default().push(range.handler);
        pending.extend((range.start..range.end).contains(&start).then_some(range.handler));
    }
    let mut found = Vec::new();
    while let Some(offset) = pending.pop() {
        let Some(is_reached @ false) = reached.get_mut(offset as usize) else { continue };
        *is_reached = true;
        let instruction = function.code[offset as usize];
        pending.extend(instruction.target());
        pending.extend(instruction.falls_through().then_some(offset + 1));
        pending.extend(handlers.remove(&offset).unwrap_or_default());
        found.push(instruction);
    }
    found
}

impl<'m> Writer<'m> {
    /// Adds the builtins that runnable code reads to the state's names.
    pub(super) fn name_what_code_reads(&mut self) {
        let runtime = self.runtime;
        let mut search = Search {
            runtime,
            pending: Vec::new(),
            reached: HashMap::default(),
            defined: HashMap::default(),
            builtins: HashSet::default(),
            members: HashSet::default(),
        };
        for &(module, function, offset) in &self.runnable.starts {
            search.start(module, function, offset);
        }
        let classes = self.runnable.classes.iter().copied();
        search.start_classes(classes.chain(self.tables.classes_with_instances()));
        search.run();

        let registered = &runtime.realm.roots.builtins.registered;
        let names = &mut self.tables.names;
        for registration in all_registered(runtime) {
            let Registration { named, value, .. } = registration;
            let is_read = if named.kind == NameKind::Registered {
                // A module that extends a part of the library is needed only if one of the host's
                // members is read.
                let extends_library =
                    value.as_hosts_module().is_some() && library_has(runtime, named.name, None);
                search.builtins.contains(named.name) && !extends_library
            } else {
                let owner = Named::new(NameKind::Registered, named.owner);
                (search.builtins.contains(named.owner) || names.contains(&owner))
                    && search.members.contains(named.name)
                    && (value.is_hosts_own()
                        || !library_has(runtime, named.owner, Some(named.name)))
            };
            if is_read && !has_script_data(runtime, registration) {
                names.insert(named);
            }
        }
        let library = runtime.library().globals(false).map(|definition| definition.name);
        let read = library
            .filter(|&name| search.builtins.contains(name) && !registered.contains_key(name));
        names.extend(read.map(|name| Named::new(NameKind::Library, name)));
    }
}

/// Whether the library has a namespace called `part`, such as `math`, with `member` if one is
/// given.
fn library_has(runtime: &Runtime, part: &str, member: Option<&str>) -> bool {
    runtime.library().globals(false).any(|global| match global.builtin {
        Builtin::Namespace(members) if global.name == part => {
            member.is_none_or(|member| members.iter().any(|it| it.name == member))
        }
        _ => false,
    })
}
