//! Keeping replaced code alive for just as long as something may still run it.

use cheney_bytecode::FunctionKind;
use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use super::plan::Plan;
use crate::runtime::Runtime;
use crate::runtime::object::{Definition, Method};

/// What an update has left behind, whether or not it was undone.
pub(super) struct Aftermath {
    pub has_succeeded: bool,
    /// The new module of each part, up to the first that failed to load.
    pub modules: Vec<Descriptor>,
    /// The classes that were changed, each with its earlier definition.
    pub classes: Vec<(Descriptor, Definition)>,
    /// The classes that were made to hold the captures of others.
    pub holders: Vec<Descriptor>,
}

/// Gives bound methods the new code, and has each home keep the old code that is still in use.
pub(super) fn retire(runtime: &mut Runtime, plan: &Plan, aftermath: &Aftermath) {
    let changed = aftermath.classes.iter().filter(|_| aftermath.has_succeeded);
    let classes: HashMap<_, _> = changed.map(|&(class, before)| (before.owner, class)).collect();
    // The new code of the bound methods whose receivers don't keep it alive.
    let mut strays = HashSet::default();
    let (running, bound) = runtime.code_in_use(|runtime, receiver, Method { function, owner }| {
        let descriptors = &runtime.realm.descriptors;
        let function = descriptors.function(function);
        let module = descriptors.module(function.module);
        let name = module.string(module.source().functions[function.index].name);
        let class =
            runtime.root_value(descriptors.class(*classes.get(&owner)?).object).as_class()?;
        let method = class.method(name)?;
        if !receiver.as_instance().is_some_and(|it| it.class().inherits(class)) {
            strays.extend([method.owner, descriptors.function(method.function).module]);
        }
        Some(method)
    });

    let (mut needed, mut has_methods) = (HashSet::default(), false);
    for function in running.into_iter().chain(bound.iter().map(|method| method.function)) {
        let function = runtime.realm.descriptors.function(function);
        let module = runtime.realm.descriptors.module(function.module);
        has_methods |= module.source().functions[function.index].kind == FunctionKind::Method;
        needed.insert(function.module);
    }
    needed.extend(bound.iter().map(|method| method.owner));

    let owners = aftermath.classes.iter().map(|(_, before)| before.owner);
    let owners: Vec<_> =
        owners.chain(aftermath.holders.iter().copied()).filter(|it| needed.contains(it)).collect();
    for (part, &module) in plan.parts.iter().zip(&aftermath.modules) {
        let is_here = |class: &&Descriptor| {
            runtime.home_of(runtime.realm.descriptors.class(**class).definition().module)
                == part.home
        };
        // The latest version is what the next reload is compared with.
        let earlier = part.versions.last().copied();
        let latest = if aftermath.has_succeeded { Some(module) } else { earlier };
        let retired = &runtime.globals_of(part.home).retired;
        let candidates = retired
            .iter()
            .chain(&part.versions)
            .chain([&module])
            .chain(owners.iter().filter(is_here));
        let mut kept: Vec<_> =
            candidates.copied().filter(|it| needed.contains(it)).chain(latest).collect();
        kept.sort_unstable_by_key(|descriptor| descriptor.index());
        kept.dedup();
        runtime.globals_mut(part.home).retired = kept;
    }
    let retired = &mut runtime.realm.roots.globals.retired;
    retired.extend(strays);
    retired.sort_unstable_by_key(|descriptor| descriptor.index());
    retired.dedup();
    for &(class, _) in aftermath.classes.iter().filter(|_| !has_methods) {
        runtime.realm.descriptors.class_mut(class).former.clear();
    }
}
