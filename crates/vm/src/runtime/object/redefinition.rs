//! Giving a class the methods of a later version of its declaration. Only a reload does that.

use std::sync::Arc;

use cheney_gc::raw::Descriptor;
use foldhash::{HashMap, HashSet};

use super::ClassInfo;
use super::methods::{Method, Methods};
use crate::runtime::descriptors::Entry;
use crate::runtime::value::bits::NIL;
use crate::runtime::{Name, Runtime};

/// All that a class's tables are made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Definition {
    /// The module and index of the declaration, whose methods have been linked.
    pub module: Descriptor,
    pub index: usize,
    pub superclass: Option<Descriptor>,
    /// The class whose captures those methods use: the class itself, or one that a reload made.
    pub owner: Descriptor,
}

impl ClassInfo {
    pub fn definition(&self) -> Definition {
        let &ClassInfo { module, index, superclass, owner, .. } = self;
        Definition { module, index, superclass, owner }
    }
}

impl Runtime {
    pub(crate) fn classes(&self) -> impl Iterator<Item = &ClassInfo> {
        self.realm.descriptors.entries().filter_map(|entry| match entry {
            Entry::Class(class) => Some(&**class),
            _ => None,
        })
    }

    /// Applies `changes`, and rebuilds the tables of those classes and all their subclasses. No
    /// class may come to descend from itself. The caller must keep the old methods alive for as
    /// long as any frame or bound method uses them.
    pub(crate) fn redefine(&mut self, changes: &[(Descriptor, Definition)]) {
        if changes.is_empty() {
            return;
        }
        for &(class, Definition { module, index, superclass, owner }) in changes {
            let class = self.realm.descriptors.class_mut(class);
            let left = class.superclass.filter(|&it| Some(it) != superclass);
            class.former.extend(left.filter(|left| !class.former.contains(left)));
            class.module = module;
            class.index = index;
            class.superclass = superclass;
            class.owner = owner;
        }
        let mut subclasses: HashMap<_, Vec<_>> = HashMap::default();
        for class in self.classes() {
            subclasses.entry(class.superclass).or_default().push(class.descriptor);
        }
        let changed: HashSet<_> = changes.iter().map(|&(class, _)| class).collect();
        let mut pending = vec![(None, false)];
        while let Some((superclass, has_changed)) = pending.pop() {
            for class in subclasses.remove(&superclass).unwrap_or_default() {
                let has_changed = has_changed || changed.contains(&class);
                if has_changed {
                    self.remake_tables(class);
                }
                pending.push((Some(class), has_changed));
            }
        }
        self.forget_caches();
    }

    /// Rebuilds the methods and the initializer of `class`. Those of its superclass must be up to
    /// date.
    fn remake_tables(&mut self, class: Descriptor) {
        let descriptors = &self.realm.descriptors;
        let Definition { module, index, superclass, owner } = descriptors.class(class).definition();
        let module = descriptors.module(module);
        let own = module.source().classes[index].methods.iter().map(|&method| {
            let name = module.string(module.source().functions[method as usize].name);
            (name.clone(), module.functions[method as usize].expect("it has been linked"))
        });
        let own: Vec<(Name, Descriptor)> = own.collect();
        let initializer = descriptors.initializer_of(&own, superclass);
        let own = own.into_iter().map(|(name, function)| (name, Method { function, owner }));
        let parent = superclass.map(|superclass| descriptors.class(superclass));
        let methods = Arc::new(Methods::new(own, parent.map(|parent| &*parent.methods)));
        let depth = parent.map_or(0, |parent| parent.depth + 1);

        let info = self.realm.descriptors.class_mut(class);
        let before = std::mem::replace(&mut info.initializer, initializer.clone());
        info.methods = methods;
        info.depth = depth;
        if before.fields != initializer.fields || before.has_plan() != initializer.has_plan() {
            info.capacity = info.capacity.max(initializer.fields.len());
            self.set_class_headers(class, [NIL; 2]);
        }
    }
}
