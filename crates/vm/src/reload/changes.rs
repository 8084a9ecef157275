//! What differs between two versions of a module.

use cheney_bytecode::Module;
use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::outline::{Item, item_made_by};
use crate::runtime::program::declarations::{Declaration, Kind, split};

/// The names of declarations and methods, in the order of their source.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// The variables whose initialisers are not those that gave them their first values.
    pub not_applied: Vec<String>,
}

/// A declaration, and its module.
pub(super) type Declared<'a> = (&'a Module, &'a Declaration);

impl Changes {
    /// Notes how a function or a class differs from its last version.
    pub(super) fn compare(&mut self, label: &str, before: Declared, after: Declared) {
        let modules = [before.0, after.0];
        let differ = |old, new| !have_same_code(modules, Item::Function(old), Item::Function(new));
        match (before.1.kind, after.1.kind) {
            (Kind::Function(old), Kind::Function(new)) if differ(old, new) => {
                self.changed.push(label.to_owned());
            }
            (Kind::Class(old), Kind::Class(new)) => {
                if superclass(before) != superclass(after) {
                    self.changed.push(label.to_owned());
                }
                let mut old = methods(before.0, old);
                for (name, new) in methods(after.0, new) {
                    match old.shift_remove(name) {
                        Some(old) if !differ(old, new) => {}
                        Some(_) => self.changed.push(format!("{label}.{name}")),
                        None => self.added.push(format!("{label}.{name}")),
                    }
                }
                self.removed.extend(old.keys().map(|name| format!("{label}.{name}")));
            }
            _ => {}
        }
    }
}

/// The names in the expression for a class's superclass.
fn superclass<'a>((module, declaration): Declared<'a>) -> Vec<&'a str> {
    declaration.instructions(module).iter().filter_map(|&it| split(module, it).1).collect()
}

fn methods(module: &Module, class: usize) -> IndexMap<&str, usize, RandomState> {
    let indexes = module.classes[class].methods.iter().map(|&index| index as usize);
    indexes.map(|index| (&**Item::Function(index).name(module), index)).collect()
}

/// Whether two items, and the functions and classes nested in them, differ only in source
/// positions.
fn have_same_code([before, after]: [&Module; 2], old: Item, new: Item) -> bool {
    let (mut pending, mut seen) = (vec![(old, new)], HashSet::default());
    while let Some((old, new)) = pending.pop() {
        if !seen.insert((old, new)) {
            continue;
        }
        let is_same = match (old, new) {
            (Item::Function(old), Item::Function(new)) => {
                let (old, new) = (&before.functions[old], &after.functions[new]);
                let inner = |&instruction| Some(item_made_by(instruction)?.0);
                pending.extend(
                    old.code.iter().filter_map(inner).zip(new.code.iter().filter_map(inner)),
                );
                let shorter = |index: u32| Item::Function(index as usize);
                pending.extend(old.shorter.map(shorter).zip(new.shorter.map(shorter)));
                let old_code = old.code.iter().map(|&it| split(before, it));
                (old.arity, old.shorter.is_some(), &old.tries)
                    == (new.arity, new.shorter.is_some(), &new.tries)
                    && old_code.eq(new.code.iter().map(|&it| split(after, it)))
            }
            (Item::Class(old), Item::Class(new)) => {
                let (old, new) = (&before.classes[old].methods, &after.classes[new].methods);
                let method = |&index| Item::Function(index as usize);
                pending.extend(old.iter().map(method).zip(new.iter().map(method)));
                old.len() == new.len()
            }
            _ => false,
        };
        if !is_same || old.name(before) != new.name(after) {
            return false;
        }
    }
    true
}
