//! What is kept for each function that has been watched.

use cheney_gc::raw::{Descriptor, Header};
use cheney_jit::{Flow, Function, Observed, Site};
use cheney_slots::OperationIndex;
use foldhash::HashMap;

use super::Jit;
use super::schedule::Thresholds;

pub(super) struct Profile {
    pub function: Function,
    pub operations: Box<[Watched]>,
    pub thresholds: Thresholds,
    /// The key of its first operation in the table of lookups, unless the keys have run out.
    pub first_lookup_key: Option<u32>,
    /// How many times all its operations have been watched.
    pub rounds: u8,
    /// The fuel that it has used in the interpreter since it was last compiled.
    pub heat: u64,
    /// Its first operation and the heads of its loops, once they have been chosen for compiling.
    pub starts: HashMap<OperationIndex, Start>,
    /// The method of the prelude that each operation has called for a header.
    pub prelude_methods: HashMap<(OperationIndex, Header), Descriptor>,
}

#[derive(Clone, Default)]
pub(super) struct Watched {
    pub observed: Observed,
    /// How many more of its runs to watch. It is trapped until this is zero.
    pub samples: u8,
    /// Whether it has started or stopped a fiber.
    pub switches: bool,
    /// The number of jobs that had been started when it last showed something new.
    pub news: u32,
}

/// A place at which machine code can be entered.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    pub unit: Option<u32>,
    pub is_compiling: bool,
    pub compiles: u8,
    /// The heat at which it will be worth compiling, if it has been found to be larger than it looks.
    pub due: u64,
    /// Whether it is never to be compiled.
    pub is_refused: bool,
    /// What entering it from the interpreter has cost beyond what it gained, in units of fuel.
    pub debt: u64,
}

impl Profile {
    /// What one is charged, for so many operations.
    pub fn cost(operations: usize) -> usize {
        512 + operations * (size_of::<Watched>() + Flow::BYTES_PER_NODE + 16)
    }

    pub fn start(&self, index: OperationIndex) -> Start {
        self.starts.get(&index).copied().unwrap_or_default()
    }

    pub fn runs(&self, index: u32) -> u8 {
        self.operations[index as usize].observed.runs
    }

    /// The operations that a start covers: a loop's, or the whole function's.
    pub fn region(&self, start: OperationIndex) -> impl Iterator<Item = u32> {
        let flow = &self.function.flow;
        (0..self.operations.len() as u32)
            .filter(move |&it| start.0 == 0 || flow.is_within(it, start.0))
    }

    pub fn prelude_method(&self, index: OperationIndex, header: Header) -> Option<Descriptor> {
        self.prelude_methods.get(&(index, header)).copied()
    }
}

impl Jit {
    pub(super) fn profile_mut(&mut self, site: Site) -> Option<&mut Profile> {
        self.profiles.get_mut(&site.function)
    }

    pub(super) fn start_mut(&mut self, site: Site) -> Option<&mut Start> {
        Some(self.profile_mut(site)?.starts.entry(site.index).or_default())
    }
}
