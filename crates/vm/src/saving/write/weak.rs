//! Weak references.
//!
//! The heap needs a weak reference to be younger than its target, so the target is written in the
//! reference's shell. But only a complete walk shows whether anything else in the state holds the
//! target. So the first walk writes every weak reference as empty, and a second walk follows if any
//! target turns out to be held.

use cheney_gc::raw::Descriptor;
use foldhash::HashMap;

use super::{Hop, Writer};
use crate::runtime::descriptors::Entry;
use crate::runtime::object::{character_roots, kind};
use crate::runtime::{Result, Val};
use crate::saving::format::Tag;

#[derive(Clone, Copy)]
enum Survivor {
    Value,
    /// A string that its module holds, by its index there.
    Constant(Descriptor, usize),
}

#[derive(Default)]
pub(super) struct Targets<'m> {
    /// The targets that this walk has left out.
    left_out: Vec<Val<'m>>,
    /// The targets that the previous walk found to be held, by address.
    survivors: HashMap<usize, Survivor>,
}

impl<'m> Writer<'m> {
    /// Writes a weak reference that has no number yet. Its target may be a weak reference too, so
    /// this follows the chain in a loop.
    pub(super) fn weak(&mut self, weak: Val<'m>) -> Result<()> {
        let (runtime, mut chain, mut next) = (self.runtime, Vec::new(), weak);
        let survivor = loop {
            chain.push(next);
            self.out.code(Tag::Weak);
            let slot = next.push();
            next = runtime.weak_target(slot).expect("it is a weak reference");
            runtime.pop_to(slot);
            let survivor = match next.address() {
                Some(address) => self.targets.survivors.get(&address).copied(),
                None => Some(Survivor::Value),
            };
            if survivor.is_none() || next.header() != Some(kind::WEAK) || *self.entry(next) > 0 {
                break survivor;
            }
        };
        match survivor {
            Some(Survivor::Value) => self.value(next, || Hop::Unseen)?,
            Some(Survivor::Constant(module, index)) => {
                let module = self.tables.module(module);
                self.out.code(Tag::Constant).integer(module).integer(index);
            }
            None => {
                self.targets.left_out.push(next);
                self.out.code(Tag::Nil);
            }
        }
        chain.into_iter().rev().try_for_each(|weak| self.number(weak))
    }

    /// The targets that a second walk must write, or `None` if no second walk is needed.
    pub(super) fn surviving_targets(&mut self) -> Option<Targets<'m>> {
        let left_out = std::mem::take(&mut self.targets.left_out);
        let has_strings = left_out.iter().any(|target| target.as_text().is_some());
        let constants = if has_strings { self.constants() } else { HashMap::default() };
        let mut survivors = HashMap::default();
        for target in left_out {
            let address = target.address()?;
            let is_held = match (target.descriptor()?, target.entry()) {
                _ if self.directory.contains_key(&address) => true,
                (class, Some(Entry::Class(_))) => self.tables.classes.contains(&class),
                (module, Some(Entry::Module(_))) => self.tables.modules.contains(&module),
                (_, Some(Entry::Native(native))) => {
                    self.tables.functions.get(&*native.name) == Some(&address)
                }
                _ => *self.entry(target) > 0,
            };
            let survivor = constants.get(&address).copied().or(is_held.then_some(Survivor::Value));
            survivors.extend(survivor.map(|survivor| (address, survivor)));
        }
        (!survivors.is_empty()).then_some(Targets { left_out: Vec::new(), survivors })
    }

    /// The strings that the machine and the state's modules hold, by their addresses.
    fn constants(&self) -> HashMap<usize, Survivor> {
        let runtime = self.runtime;
        let literals = self.tables.modules.iter().flat_map(|&module| {
            let literals = runtime.realm.descriptors.module(module).literals.iter().enumerate();
            literals
                .filter_map(move |(index, &root)| Some((root?, Survivor::Constant(module, index))))
        });
        let all = literals.chain(character_roots().map(|root| (root, Survivor::Value)));
        all.filter_map(|(root, survivor)| Some((runtime.root_value(root).address()?, survivor)))
            .collect()
    }
}
