//! Writing a state: the walk, and the roots that it starts from.
//!
//! Nothing here allocates in the heap, so addresses stay as they are throughout.

mod frames;
mod numbers;
mod objects;
mod runnable;
mod tables;
mod trail;
mod values;
mod weak;

use std::collections::VecDeque;

use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use self::numbers::Numbers;
use self::runnable::Runnable;
use self::tables::Tables;
use self::trail::{Hop, Trail};
use self::values::RecentKeys;
use self::weak::Targets;
use super::bytes::Output;
use super::format::{NameKind, Root};
use super::header::Header;
use super::kept::all_kept;
use super::names::{Named, directory, made_for};
use super::registered::{Registration, all_registered, has_script_data};
use crate::library::Random;
use crate::runtime::program::Globals;
use crate::runtime::{Fault, Result, Runtime, Val};

struct Writer<'m> {
    runtime: &'m Runtime,
    /// The roots and the objects. The tables come before these in the file, but are complete only
    /// after the walk.
    out: Output,
    tables: Tables<'m>,
    directory: HashMap<usize, Named<'m>>,
    runnable: Runnable,
    /// The addresses of the fibers that stopped along with a task which is in the state.
    held_fibers: HashSet<usize>,
    numbers: Numbers,
    keys: RecentKeys<'m>,
    /// For each string buffer, by address: the number and length of its longest prefix written so
    /// far.
    buffers: HashMap<usize, (u32, usize)>,
    strings: u32,
    objects: u32,
    /// The objects whose shells have been written, and whose contents have not.
    queue: VecDeque<Val<'m>>,
    targets: Targets<'m>,
    trail: Option<Trail<'m>>,
}

/// Saves the runtime and the state of `math.random`. Gives the parts of the file, in order.
pub(crate) fn save(runtime: &Runtime, random: &Random) -> Result<[Vec<u8>; 3]> {
    let mut writer = walk_to_save(runtime, Targets::default())?;
    if let Some(targets) = writer.surviving_targets() {
        drop(writer);
        writer = walk_to_save(runtime, targets)?;
    }
    writer.random_and_history(random);
    writer.out.code(Root::End);
    let mut front = Output::default();
    front.bits(if random.is_seeded { random.state } else { 0 });
    writer.name_what_code_reads();
    writer.tables.write(&mut front, &writer.directory);
    front.wide(writer.strings.into()).wide(writer.objects.into());
    let parts = [front.0, writer.out.0];
    let header = Header::write(&parts);
    let [front, objects] = parts;
    Ok([header, front, objects])
}

fn walk_to_save<'m>(runtime: &'m Runtime, targets: Targets<'m>) -> Result<Writer<'m>> {
    let mut writer = Writer::new(runtime, targets, None);
    let Err(fault) = writer.roots() else { return Ok(writer) };
    drop(writer);
    Err(Writer::new(runtime, Targets::default(), Some(Trail::default()))
        .roots()
        .err()
        .unwrap_or(fault))
}

impl<'m> Writer<'m> {
    fn new(runtime: &'m Runtime, targets: Targets<'m>, trail: Option<Trail<'m>>) -> Writer<'m> {
        let held_fibers = all_kept(runtime).flat_map(|(_, task)| task.held_fibers());
        Writer {
            runtime,
            out: Output::default(),
            tables: Tables::new(runtime),
            directory: directory(runtime),
            runnable: Runnable::default(),
            held_fibers: held_fibers.filter_map(Val::address).collect(),
            numbers: Numbers::new(runtime.heap.ranges()),
            keys: RecentKeys::default(),
            buffers: HashMap::default(),
            strings: 0,
            objects: 0,
            queue: VecDeque::new(),
            targets,
            trail,
        }
    }

    /// The error for the value that is being written.
    #[cold]
    fn refuse(&self, what: &str, why: &str) -> Fault {
        let path = self.trail.as_ref().map(|trail| format!(" at {}", trail.path()));
        Fault::runtime(format!("Can't save {what}{}: {why}.", path.unwrap_or_default()))
    }

    fn roots(&mut self) -> Result<()> {
        let runtime = self.runtime;
        self.mark_named_data();
        all_registered(runtime).try_for_each(|registration| self.registered(registration))?;
        self.globals(&runtime.realm.roots.globals, None)?;
        for (name, value) in all_kept(runtime) {
            self.out.code(Root::Kept).text(name);
            self.root(value, Hop::Kept(name))?;
        }
        let (mut modules, mut classes) = (0, 0);
        loop {
            if let Some(&class) = self.tables.classes.get_index(classes) {
                self.captures(class, classes)?;
                classes += 1;
            } else if let Some(&module) = self.tables.modules.get_index(modules) {
                let loaded = runtime.realm.descriptors.module(module);
                if let Some(home) = loaded.home {
                    self.tables.module(home);
                }
                if let Some(globals) = loaded.globals.as_ref().filter(|_| !loaded.is_library) {
                    self.globals(globals, Some((module, modules)))?;
                }
                modules += 1;
            } else {
                return Ok(());
            }
        }
    }

    /// Writes what scripts have put in a registered value. The host that restores the state
    /// supplies the rest.
    fn registered(&mut self, registration: Registration<'m>) -> Result<()> {
        let Registration { named, value, .. } = registration;
        let known_as = value.address().and_then(|address| self.directory.get(&address));
        if known_as == Some(&named) && value.host_slots().any(|slot| !slot.is_nil()) {
            let name = self.tables.name(named);
            self.out.code(Root::Slots).integer(name).integer(value.host_slots().count());
            self.trail.iter_mut().for_each(|trail| trail.enter(Hop::Registered(named)));
            self.children(value)?;
            return self.scan();
        }
        match named.kind {
            _ if !has_script_data(self.runtime, registration) => return Ok(()),
            NameKind::Registered => self.out.code(Root::Registered),
            // A module that adds to a part of the library has the library's members too.
            _ if known_as.is_some() => return Ok(()),
            _ => self.out.code(Root::RegisteredMember).text(named.owner),
        };
        self.out.text(named.name);
        self.root(value, Hop::Registered(named))
    }

    fn random_and_history(&mut self, random: &Random) {
        if !random.is_seeded {
            self.out.code(Root::Unseeded);
        }
        if let Some(seed) = random.host_seed {
            self.out.code(Root::Seed).bits(seed);
        }
        for checksum in self.runtime.realm.roots.programs.checksums() {
            self.out.code(Root::Program).wide(checksum.into());
        }
    }

    /// Writes a value, and all that it leads to.
    fn root(&mut self, value: Val<'m>, hop: Hop<'m>) -> Result<()> {
        self.value(value, || hop)?;
        self.scan()
    }

    /// Writes the contents of each queued object, which may queue more. This is Cheney's loop.
    fn scan(&mut self) -> Result<()> {
        loop {
            self.trail.iter_mut().for_each(Trail::dequeue);
            let Some(object) = self.queue.pop_front() else { return Ok(()) };
            self.contents(object)?;
        }
    }

    fn globals(&mut self, globals: &'m Globals, of: Option<(Descriptor, usize)>) -> Result<()> {
        let (runtime, home) = (self.runtime, of.map(|(module, _)| module));
        let file = home.map(|home| &*runtime.realm.descriptors.module(home).source().name);
        self.tables.keep_latest_version(globals, home);
        for (name, root, is_declared) in globals.all() {
            let value = runtime.root_value(root);
            if value.is_absent() || (!is_declared && self.is_builtin(name, value)) {
                continue;
            }
            match of {
                Some((_, number)) => self.out.code(Root::ModuleGlobal).integer(number),
                None => self.out.code(Root::Global),
            };
            self.out.text(name).code(is_declared);
            self.root(value, Hop::Global { name, file })?;
            if let Some(checksum) = globals.variables[name].initializer {
                let module = of.map(|(_, number)| number);
                self.out.code(Root::Initializer).optional(module).text(name).wide(checksum.into());
            }
        }
        Ok(())
    }

    /// Whether `value` is the builtin called `name`. A global that merely caches a builtin is not
    /// stored.
    fn is_builtin(&self, name: &str, value: Val) -> bool {
        let runtime = self.runtime;
        let registered =
            runtime.realm.roots.builtins.registered.get(name).map(|&it| runtime.root_value(it));
        let library =
            || made_for(runtime, runtime.library().globals(false).find(|it| it.name == name)?);
        registered.or_else(library).is_some_and(|builtin| builtin.word() == value.word())
    }

    fn captures(&mut self, class: Descriptor, number: usize) -> Result<()> {
        let info = self.runtime.realm.descriptors.class(class);
        let object = self.runtime.root_value(info.object);
        if object.address().is_some_and(|address| self.directory.contains_key(&address)) {
            return Ok(());
        }
        let definition = info.definition();
        self.tables.module(definition.module);
        self.tables.class(definition.owner);
        if object.class_captures().is_some_and(|count| count > 0) {
            self.out.code(Root::Captures).integer(number);
        }
        self.children(object)?;
        self.scan()
    }
}
