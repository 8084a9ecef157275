//! Finding the loaded modules that an edited program's modules replace.

use cheney_bytecode::Verified;
use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use crate::runtime::descriptors::Entry;
use crate::runtime::program::declarations::{Kind, declarations};
use crate::runtime::{Fault, Name, Result, Runtime};

/// The module that owns a set of globals, or `None` for the main globals. A home is the first
/// version of a module, and the one that scripts hold as a value.
pub(super) type Home = Option<Descriptor>;

/// Fails unless a program of the same name has run in `entry`. Otherwise a reload would give
/// one program's code to the functions of another.
pub(super) fn check_target(runtime: &Runtime, entry: Home, program: &Verified) -> Result<()> {
    let (descriptors, name) = (&runtime.realm.descriptors, &program.program().modules[0].name);
    if let Some(home) = entry {
        let module = descriptors.module(home);
        let loaded = &module.source().name;
        return match (module.is_host_defined, loaded == name) {
            (false, true) => Ok(()),
            (false, false) => Err(Fault::runtime(format!(
                "Can't reload '{name}' into the module '{loaded}', which is another program."
            ))),
            (true, _) => Err(Fault::runtime(format!(
                "Can't reload '{name}' into '{loaded}', which is the host's module."
            ))),
        };
    }
    let is_loaded = descriptors.entries().any(|entry| {
        matches!(entry, Entry::Module(module) if module.uses_main_globals() && module.source().name == *name)
    });
    if is_loaded || runtime.realm.roots.programs.contains(name) {
        return Ok(());
    }
    let message = format!("Can't reload '{name}', which has not run in this VM's globals.");
    let hint = "Run it first, or use reload_module if run_module ran it.";
    Err(Fault::runtime(message).hinting(hint.to_owned()))
}

/// The home of each module of `program`, or `None` for a module that is new. The search follows
/// imports from `entry`, and matches modules by their files' names.
pub(super) fn homes(runtime: &Runtime, entry: Home, program: &Verified) -> Vec<Option<Home>> {
    let (descriptors, modules) = (&runtime.realm.descriptors, &program.program().modules);
    let imports = declarations(program, 0).into_iter();
    let imports = imports.filter(|it| matches!(it.kind, Kind::Import(_)));
    let imports: HashSet<Name> = imports.map(|it| it.name).collect();

    let mut found = HashMap::<&Name, Descriptor>::default();
    let mut importers = vec![entry];
    while let Some(importer) = importers.pop() {
        for (name, root) in runtime.globals_of(importer).iter() {
            let value = runtime.root_value(root);
            let Some((home, Entry::Module(module))) = value.descriptor().zip(value.entry()) else {
                continue;
            };
            // The main globals also hold what other programs have imported, and any globals may
            // hold a module that the host has put there.
            let program = descriptors.module(module.entry);
            let is_own = runtime.home_of(module.entry) == entry
                && (entry.is_some() || program.source().name == modules[0].name)
                || importer != entry
                || imports.contains(name);
            if is_own
                && module.index > 0
                && Some(home) != entry
                && !found.contains_key(&module.source().name)
            {
                found.insert(&module.source().name, home);
                importers.push(Some(home));
            }
        }
    }
    let imported = modules[1..].iter().map(|module| found.remove(&module.name).map(Some));
    [Some(entry)].into_iter().chain(imported).collect()
}
