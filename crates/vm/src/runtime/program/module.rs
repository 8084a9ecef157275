//! Loaded modules.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, Verified};
use cheney_gc::raw::{Descriptor, RootHandle, Tracer};
use cheney_slots::StringIndex;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Globals;
use crate::runtime::Name;

/// One module of one loading of a program. The modules of a loading live and die together, with
/// all their functions.
#[derive(Clone)]
pub(crate) struct Module {
    pub program: Arc<Verified>,
    pub index: usize,
    pub is_library: bool,
    /// The index of the library function whose `catch` acts as a `finally`. It hands a throw on to
    /// the host, so it needs the origin as well as the value.
    pub host_catcher: Option<usize>,
    /// Whether the host made the module, by registering members or a type.
    pub is_host_defined: bool,
    pub object: RootHandle,
    /// The host type whose class this module stands for. The builtins keep that type alive.
    pub host_type: Option<Descriptor>,
    /// The program's entry module, which alone fills `imports`.
    pub entry: Descriptor,
    pub imports: IndexMap<usize, Descriptor, RandomState>,
    /// The module's own globals. Without them it uses those of `home`, or else the main globals.
    pub globals: Option<Globals>,
    /// If a reload loaded the module, its first version. That is the object that scripts still
    /// hold.
    pub home: Option<Descriptor>,
    /// Increases with each reload.
    pub version: i64,
    /// The main globals that the module named before they were defined.
    pub awaited: Vec<Name>,
    /// For each string of the module, its copy in the heap, and the global of that name.
    pub literals: Vec<Option<RootHandle>>,
    pub variables: Vec<Option<RootHandle>>,
    pub functions: Vec<Option<Descriptor>>,
}

impl Module {
    /// The version of a module whose reload failed.
    pub const ABANDONED: i64 = -1;

    pub fn source(&self) -> &bytecode::Module {
        &self.program.program().modules[self.index]
    }

    pub fn uses_main_globals(&self) -> bool {
        self.globals.is_none() && self.home.is_none()
    }

    pub fn string(&self, index: u32) -> &Name {
        &self.source().strings[index as usize]
    }

    /// The root handle of a global, once a function that names it has been translated.
    pub fn global_root(&self, name: StringIndex) -> Option<RootHandle> {
        self.variables[name.get()]
    }

    /// The root handle of a string constant, once a function that uses it has been translated. All
    /// modules share the strings of one ASCII character.
    pub fn string_root(&self, index: StringIndex) -> Option<RootHandle> {
        match *self.string(index.0).as_bytes() {
            [character] => Some(RootHandle(character.into())),
            _ => self.literals[index.get()],
        }
    }

    /// The root handle of a global that other modules can see.
    pub fn member(&self, name: &str) -> Option<RootHandle> {
        self.globals.as_ref().filter(|_| !name.starts_with('_'))?.declared(name)
    }

    pub fn literals(&self) -> impl Iterator<Item = RootHandle> {
        self.literals.iter().flatten().copied()
    }

    pub fn root_handles(&self) -> impl Iterator<Item = RootHandle> {
        let globals = self.globals.iter().flat_map(Globals::root_handles);
        self.literals().chain(globals).chain([self.object])
    }

    pub fn trace(&self, tracer: &mut dyn Tracer) {
        self.literals().chain([self.object]).for_each(|root| tracer.root_handle(root));
        self.globals.iter().for_each(|globals| globals.trace(tracer));
        let kept = self.functions.iter().flatten().chain(self.imports.values());
        kept.chain([&self.entry]).chain(&self.home).for_each(|&kept| tracer.descriptor(kept));
    }
}
