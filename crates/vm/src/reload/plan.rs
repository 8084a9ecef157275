//! Working out what a reload is to do, without doing any of it.

use std::sync::Arc;

use cheney_bytecode::{self as bytecode, Verified};
use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use super::changes::{Changes, Declared};
use super::homes::{Home, homes};
use super::outline::{Item, Outline, Paths};
use crate::runtime::descriptors::Entry;
use crate::runtime::program::Module;
use crate::runtime::program::declarations::{Declaration, Kind};
use crate::runtime::{Fault, Result, Runtime};

pub(super) struct Plan {
    /// The new program, with a function added for each action that needs one.
    pub program: Arc<Verified>,
    /// One for each module that has been loaded before. A module comes after those that it imports.
    pub parts: Vec<Part>,
    /// Whether any action may run other code, or change what exists.
    pub has_effects: bool,
    pub changes: Changes,
}

/// What is to be done for one module.
pub(super) struct Part {
    pub index: usize,
    pub home: Home,
    /// The live modules that have that home.
    pub versions: Vec<Descriptor>,
    /// The old functions, each with the index of its replacement. `inner_classes` has the same for
    /// the classes that are not globals.
    pub functions: Vec<(Descriptor, u32)>,
    pub inner_classes: Vec<(Descriptor, usize)>,
    pub actions: Vec<Action>,
}

/// A declaration that is to be run.
pub(super) struct Action {
    pub declaration: Declaration,
    pub source: Source,
    /// The live classes that take on the definition of the class which the declaration makes.
    pub classes: Vec<Descriptor>,
    /// Whether the global is to be assigned.
    pub defines: bool,
    pub has_effects: bool,
}

/// Where an action's value comes from: the index of a function to call, or of a module to import.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Function(u32),
    Import(usize),
}

/// A loaded version of a module.
struct Version<'m> {
    descriptor: Descriptor,
    module: &'m Module,
    outline: Outline,
}

/// What is known while one part is planned.
struct Planner<'m> {
    runtime: &'m Runtime,
    home: Home,
    source: &'m bytecode::Module,
    outline: Outline,
    /// The loaded versions of the module, the latest last.
    versions: Vec<Version<'m>>,
}

/// Plans the reload of `program` into `entry`. The heap must just have been collected, so that only
/// live modules and classes count.
pub(super) fn plan(runtime: &Runtime, entry: Home, program: &Verified) -> Result<Plan> {
    let homes = homes(runtime, entry, program);
    let mut modules = modules_by_home(runtime);
    let classes = classes_by_module(runtime);

    let mut extended = program.program().clone();
    let mut parts = Vec::<Part>::new();
    let mut changes = Changes::default();
    for (index, &home) in homes.iter().enumerate() {
        let Some(home) = home else { continue };
        let planner =
            Planner::new(runtime, home, program, index, modules.remove(&home).unwrap_or_default());
        let (inner_classes, mut global_classes) = planner.classes(&classes);
        let prefix = if index == 0 { String::new() } else { format!("{}: ", planner.source.name) };
        let mut actions = Vec::new();
        for (declaration, mut defines) in planner.declarations(&prefix, &mut changes) {
            let classes =
                declaration.item().and_then(|it| global_classes.remove(&it)).unwrap_or_default();
            let has_effects = match declaration.kind {
                Kind::Import(imported) => homes[imported].is_none(),
                Kind::Class(_) => false,
                _ => !declaration.is_inert(planner.source),
            };
            defines |= classes.is_empty();
            let source = match declaration.kind {
                Kind::Import(imported) => Source::Import(imported),
                _ => match actions.last() {
                    Some(Action { declaration: last, source, .. })
                        if last.shares_code_with(declaration) =>
                    {
                        *source
                    }
                    _ => Source::Function(declaration.extract(&mut extended.modules[index])),
                },
            };
            actions.push(Action {
                declaration: declaration.clone(),
                source,
                classes,
                defines,
                has_effects,
            });
        }
        let versions = planner.versions.iter().map(|version| version.descriptor).collect();
        parts.push(Part {
            index,
            home,
            versions,
            functions: planner.functions(),
            inner_classes,
            actions,
        });
    }
    parts.reverse();
    let has_effects = parts.iter().flat_map(|part| &part.actions).any(|action| action.has_effects);
    let program = bytecode::verify(extended).map(Arc::new).map_err(|_| {
        Fault::runtime("Can't reload this bytecode, since its declarations can't be told apart.")
    })?;
    Ok(Plan { program, parts, has_effects, changes })
}

fn modules_by_home(runtime: &Runtime) -> HashMap<Home, Vec<Descriptor>> {
    let descriptors = &runtime.realm.descriptors;
    let mut modules = HashMap::<_, Vec<_>>::default();
    for descriptor in descriptors.all() {
        if let Some(Entry::Module(_)) = descriptors.get(descriptor) {
            modules.entry(runtime.home_of(descriptor)).or_default().push(descriptor);
        }
    }
    modules
}

fn classes_by_module(runtime: &Runtime) -> ClassesByModule {
    // A class that only holds another's captures is not changed itself.
    let owners = runtime.classes().map(|class| (class.descriptor, class.definition().owner));
    let holders: HashSet<_> =
        owners.filter(|(class, owner)| class != owner).map(|(_, owner)| owner).collect();
    let mut classes = ClassesByModule::default();
    for class in runtime.classes().filter(|class| !holders.contains(&class.descriptor)) {
        let definition = class.definition();
        classes.entry(definition.module).or_default().push((class.descriptor, definition.index));
    }
    classes
}

/// The live classes of each module, with the indexes of their declarations.
type ClassesByModule = HashMap<Descriptor, Vec<(Descriptor, usize)>>;
type ClassesByItem = HashMap<Item, Vec<Descriptor>>;

impl<'m> Planner<'m> {
    fn new(
        runtime: &'m Runtime,
        home: Home,
        program: &'m Verified,
        index: usize,
        loaded: Vec<Descriptor>,
    ) -> Planner<'m> {
        let (source, mut paths) = (&program.program().modules[index], Paths::default());
        let version = |descriptor| {
            let module = runtime.realm.descriptors.module(descriptor);
            Version {
                descriptor,
                module,
                outline: Outline::new(&module.program, module.index, &mut paths),
            }
        };
        let mut versions: Vec<_> = loaded.into_iter().map(version).collect();
        versions.sort_by_key(|it| (it.module.version, it.module.source().name == source.name));
        Planner {
            runtime,
            home,
            source,
            outline: Outline::new(program, index, &mut paths),
            versions,
        }
    }

    /// The new item that has the path of `old`, and whether the two have the same captures.
    fn successor(&self, version: &Version, old: Item) -> Option<(Item, bool)> {
        let new = self.outline.item(version.outline.path(old)?)?;
        let captures = version.outline.captures(version.module.source(), old);
        Some((new, captures.is_some() && captures == self.outline.captures(self.source, new)))
    }

    fn functions(&self) -> Vec<(Descriptor, u32)> {
        let mut replaced = Vec::new();
        for version in &self.versions {
            for (old, &function) in version.module.functions.iter().enumerate() {
                if let Some(function) = function
                    && let Some((Item::Function(new), true)) =
                        self.successor(version, Item::Function(old))
                {
                    replaced.push((function, new as u32));
                }
            }
        }
        replaced
    }

    /// The live classes that are to change: the inner ones, and those whose declarations are run.
    fn classes(&self, by_module: &ClassesByModule) -> (Vec<(Descriptor, usize)>, ClassesByItem) {
        let globals = self.outline.declarations.iter().filter_map(Declaration::item);
        let (mut inner, mut globals) =
            (Vec::new(), ClassesByItem::from_iter(globals.map(|it| (it, Vec::new()))));
        for version in &self.versions {
            for &(class, old) in by_module.get(&version.descriptor).into_iter().flatten() {
                let Some((new, fits)) = self.successor(version, Item::Class(old)) else { continue };
                match (globals.get_mut(&new), new) {
                    (Some(classes), _) => classes.push(class),
                    (None, Item::Class(new)) if fits => inner.push((class, new)),
                    _ => {}
                }
            }
        }
        (inner, globals)
    }

    /// Chooses the declarations to run, and records in `changes` what differs. Each comes with a
    /// flag that says whether it must assign its global even if it changes a class in place.
    fn declarations(&self, prefix: &str, changes: &mut Changes) -> Vec<(&Declaration, bool)> {
        let earlier =
            self.versions.iter().filter(|version| version.module.version != Module::ABANDONED);
        let mut before = HashMap::<&str, Declared>::default();
        for version in earlier.clone() {
            let declared = version.outline.declarations.iter();
            before.extend(declared.map(|it| (&*it.name, (version.module.source(), it))));
        }
        let all = &self.outline.declarations;
        let last: HashMap<&str, &Declaration> = all.iter().map(|it| (&*it.name, it)).collect();

        let mut chosen = Vec::new();
        for declaration in all {
            let (name, label) = (&*declaration.name, || format!("{prefix}{}", declaration.name));
            let is_last = std::ptr::eq(last[name], declaration);
            if self.runtime.globals_of(self.home).declared(name).is_none() {
                changes.added.extend(is_last.then(label));
                chosen.push((declaration, true));
                continue;
            }
            let old = before.get(name).copied();
            // A global that no loaded version declares is taken for a variable, of the host or of a
            // program that has been collected.
            let old_kind = old.map_or(Kind::Variable, |(_, old)| old.kind);
            match (old, declaration.kind) {
                _ if !is_last => {}
                (_, kind) if std::mem::discriminant(&kind) != std::mem::discriminant(&old_kind) => {
                    if old.is_some() || !matches!(kind, Kind::Import(_)) {
                        changes.changed.push(label());
                    }
                    chosen.push((declaration, true));
                }
                (Some(old), Kind::Function(_)) => {
                    changes.compare(&label(), old, (self.source, declaration))
                }
                (Some(old), Kind::Class(_)) => {
                    changes.compare(&label(), old, (self.source, declaration));
                    chosen.push((declaration, false));
                }
                (_, Kind::Import(_)) => chosen.push((declaration, true)),
                (_, Kind::Variable) => {
                    let noted = self.runtime.globals_of(self.home).variables[name].initializer;
                    // A state of format 1 has no checksums.
                    let ran = noted.or_else(|| old.map(|(module, old)| old.checksum(module)));
                    if ran.is_some_and(|ran| ran != declaration.checksum(self.source)) {
                        changes.not_applied.push(label());
                    }
                }
                _ => {}
            }
        }
        let mut same_file =
            earlier.filter(|it| self.home.is_some() || it.module.source().name == self.source.name);
        let mut seen: HashSet<&str> = last.into_keys().collect();
        let gone =
            same_file.next_back().into_iter().flat_map(|latest| &latest.outline.declarations);
        changes.removed.extend(
            gone.filter(|it| seen.insert(&it.name)).map(|it| format!("{prefix}{}", it.name)),
        );
        chosen
    }
}
